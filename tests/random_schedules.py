"""Random models with tasks: any expression in and around them, and schedules as people write them."""

from functools import partial

from random_models import random_model
from random_structures import structured_model


def tasks(rng, grammar):
    size = rng.randint(2, 3)
    grammar.add_leaves("var", "at[0]", "at[1]", "at[2]")
    grammar.add_leaves("task", "<var>, <count>", "<var>, <var>", "<int>, <int>", "<dyadic>, 0.75")
    grammar.add_leaves("bool", "NoOverlap([(<task>), (<task>), (<task>)])")
    grammar.add_leaves("bool", "Cumulative([(<task>, <count>), (<task>, <var>), (<task>, 2)], <digit>)")
    grammar.add_forms(
        "bool",
        *[
            "NoOverlap((at[$i], <int:$i>) for $i in 0..2 if <bool:$i>)",
            "NoOverlap((<int:$i>, 2) for $i in <list>)",
        ],
        "NoOverlap((<task>) for $i in <set>)",
        "Cumulative([(at[$i], <int:$i>, <int:$i>) for $i in 0..2 if <bool:$i>], abs(<int>))",
        "Cumulative([(<int:$i>, <count>, <dyadic>) for $i in <list>], 1.25)",
    )
    return [f"var at[0..2]: 0..{size - 1}"], size**3


def schedule(w):
    """If tiny, the starts' ranges are so short that they bind."""
    n = w.size((3, 3), (6, 14))
    is_flexible = w.rng.random() < 0.3
    top = (3 if is_flexible else 7) if w.tiny else w.pick(2, 4) * n
    longest = (2 if is_flexible else 3) if w.tiny else 5
    each, length = (
        f"for t in 0..{n - 1}",
        w.let([w.rng.randint(w.pick(0, 1, 1, 1), longest) for _ in range(n)]),
    )
    release, due = w.pick("0", "0", "t % 3", "-1"), w.pick("", "", " - t % 2")
    w.declare(f"s[t in 0..{n - 1}]: {release}..{top}{due}", "var", [f"s[{t}]" for t in range(n)])
    if is_flexible:
        w.declare(f"m[0..{n - 1}]: 0..1", "var", [f"m[{t}]" for t in range(n)])
    machine = "m" if is_flexible else w.let([w.pick(0, 0, 1) for _ in range(n)])
    w.lines.append(f"let p[t in 0..{n - 1}] = {length}[t]{w.pick('', ' + m[t]') * is_flexible}")
    w.lines.append(f"let end[t in 0..{n - 1}] = s[t] + p[t]")
    use, weight = w.let([w.rng.randint(0, 3) for _ in range(n)]), w.let(w.numbers(n, low=w.pick(0, 0, -3)))
    on, machines = f"{each} if {machine}[t] == k", w.pick("for k in 0..1", "for k in 0..1", "for k in 0..0")
    gap = w.pick("", "", " + 1", " + (a + b) % 2")
    resources = [
        (f"NoOverlap((s[t], p[t]) {on})", machines),
        (f"NoOverlap((s[t], p[t]) {on})", machines),
        (f"Cumulative([(s[t], p[t], {use}[t]) {each}], {w.pick(3, 4)})", ""),
        (f"Cumulative([(s[t], p[t], {use}[t]) {on}] + [(2, 1, 1)], 3)", machines),
        (
            f"end[a]{gap} <= s[b] or end[b] <= s[a]",
            f"for a in 0..{n - 1} for b in a + 1..{n - 1} if {machine}[a] == {machine}[b]",
        ),
    ]
    for resource in w.rng.sample(resources, w.pick(1, 1, 2)):
        w.require(*resource, hard=0.9)
    order = w.pick("end[a] <= s[b]", "s[b] - s[a] >= p[a]", "end[a] < s[b]", "s[a] <= s[b]", "end[a] == s[b]")
    w.require(order, f"for (a, b) in {w.let(w.pairs(n, w.size((1, 2), (2, 6))))}", hard=0.9)
    tardiness = f"sum({weight}[t] * max(0, end[t] - 2 * t) {each})"
    w.cost(w.pick("max(end)", "max(end)", "sum(end)", tardiness, f"sum(end[t] > t + 2 {each})"))
    a, b = w.rng.sample(range(n), 2)
    if w.rng.random() < 0.6:  # most of these make the earliest starts the wrong ones
        w.several(
            lambda: w.cost(
                w.pick(f"-2 * s[{a}]", f"3 * abs(end[{a}] - {top // 2})", "-min(s)", f"s[{a}] - s[{b}]")
            ),
            lambda: w.require(w.pick(f"s[{a}] % 2 == 1", f"s[{a}] != {a % 3}", f"s[{a}] + s[{b}] >= {top}")),
            lambda: w.require(f"s[{b}] <= s[{a}] + {w.pick(1, 3)}"),
            lambda: w.require(f"end[{a}] <= {top // 2 + 1}"),
            lambda: w.cost(f"sum({weight}[t] * {machine}[t] {each})"),
        )


task_model = partial(random_model, always=tasks)
schedule_model = partial(structured_model, families=[schedule])
