"""Random models over list variables: any expression on them, and routes as people write them."""

import math
from functools import partial

from random_models import random_model
from random_structures import structured_model


def lists(rng, grammar):
    """Two or three lists, on one set or on several, that a partition may link."""
    count = rng.choice([2, 2, 3])
    sets = [rng.sample(range(5), rng.randint(1, 5 - count))] * count
    if rng.random() < 0.4:
        sets = [rng.sample(range(4), rng.randint(0, 5 - count)) for _ in sets]
    lines = [f"let far = {[[rng.randint(0, 9) for _ in range(5)] for _ in range(5)]}", f"let sets = {sets}"]
    if rng.random() < 0.7:
        names, whole = [f"way[{k}]" for k in range(count)], "way"
        lines.append(f"var way[k in 0..{count - 1}]: list(set(sets[k]))")
        grammar.add_leaves("route", f"way[<var> % {count}]")
    else:
        names = [f"way{k}" for k in range(count)]
        whole = f"[{', '.join(names)}]"
        lines += [f"var way{k}: list(set(sets[{k}]))" for k in range(count)]
    grammar.add_leaves("lists", whole, whole, f"[{names[0]}, {names[-1]}]", f"[{names[1]}]")
    if rng.random() < 0.6:
        lines.append(grammar.fill(f"constraint {rng.choice(['Partition', 'Disjoint'])}(<lists>)"))
    grammar.add_leaves("plain", *names)
    grammar.add_leaves("route", *names * 2)
    grammar.add_leaves("stop", *map(str, range(5)))
    grammar.add_leaves("list", "<route>", "<route>", "(<route> + <route>)")
    grammar.add_leaves("arcs", "cycle(<route>)", "pairwise(<route>)", "pairwise([0] + <route> + [4])")
    grammar.add_leaves("arcs", "cycle([0] + <route>)", "pairwise(<route> + <route>)")
    grammar.add_leaves("int", "len(<route>)", "sum(<route>)")
    grammar.add_leaves("bool", "Partition(<lists>)", "Disjoint(<lists>)", "(<stop> in <route>)")
    grammar.add_leaves(
        "loops", "for $i in <route>", "for ($i, $j) in <arcs>", "for $i in 0..len(<route>) - 1"
    )
    grammar.add_forms(
        "bool",
        "Partition(<lists>)",
        "Disjoint([<plain>, <list>])",
        "(<route> == <route>)",
        "(<route> != [<stop>])",
        "((<stop>, <stop>) in <arcs>)",
        "<quantifier>(<bool:$a;$b> for ($a, $b) in <arcs>)",
        f"<quantifier>(<stop> in $r and <int> in $r for $r in {whole})",
        f"all(position($r, 1) < position($r, 2) for $r in {whole} if 1 in $r and 2 in $r)",
    )
    grammar.add_forms(
        "int",
        "sum(far[$a][$b] for ($a, $b) in <arcs>)",
        "sum(<int:$a;$b> for ($a, $b) in <arcs> if <bool:$a;$b>)",
        f"<extreme>(sum(far[$a][$b] for ($a, $b) in pairwise([0] + $r + [0])) for $r in {whole})",
        f"sum(<int:$c;position($r, $c);len($r)> for $r in {whole} for $c in $r)",
        f"sum(<int:$i;$r[$i]> for $r in {whole} for $i in 0..len($r) - 1)",
        f"sum(len($r) > 0 for $r in {whole})",
        "(<route> + [<int>])[0]",
    )
    for name in [name for name, members in zip(names, sets, strict=True) if members] * 2:
        grammar.partial += [
            (f"position({name}, $v)", f"$v in {name}"),
            (f"{name}[$v]", f"0 <= $v < len({name})"),
        ]
        grammar.partial.append((f"{name}[len({name}) - 1]", f"len({name}) > 0"))
    return lines, math.prod(sum(math.perm(len(s), k) for k in range(len(s) + 1)) for s in sets)


def routes(w):
    n, count = w.size((2, 3), (6, 14)), w.size((2, 2), (2, 4))
    each, stops = f"for k in 0..{count - 1}", f"for c in 1..{n}"
    allowed = w.pick(f"1..{n}", f"1..{n}", f"1..{n}", f"(1..{n}) - {{k}}")
    w.declare(f"r[k in 0..{count - 1}]: list({allowed})", "var", [f"len(r[{k}])" for k in range(count)])
    d, demand = w.let(w.matrix(n + 2)), w.let(w.numbers(n + 1, low=w.pick(1, 1, -2)))
    home = w.pick("[0]", "[0]", f"[{n + 1}]", f"[k % 2 * {n + 1}]")
    arcs = w.pick(
        *[f"pairwise({home} + r[k] + [0])"] * 3, "cycle([0] + r[k])", "cycle(r[k])", "pairwise(r[k])"
    )
    length = f"sum({d}[a][b] for (a, b) in {arcs})"
    if w.rng.random() < 0.7:
        w.require("Partition(r)", hard=0.9)
    else:
        w.require("Disjoint(r)", hard=0.9)
        w.cost(f"-sum({w.let(w.numbers(n + 1, high=15))}[c] {each} for c in r[k])")
    w.cost(w.pick(*[f"sum({length} {each})"] * 3, f"max({length} {each})", f"sum((k + 1) * {length} {each})"))
    first, second = w.rng.sample(range(1, n + 1), 2)

    def windows():
        most, low = (2, "0") if w.tiny else (12 * n, "c % 3")
        w.declare(f"at[c in 1..{n}]: {low}..{most} - c % 2", "var", [f"at[{c}]" for c in range(1, n + 1)])
        w.require(f"at[a] + floor({d}[a][b]) % {most} <= at[b]", f"{each} for (a, b) in pairwise(r[k])", 0.9)
        if w.rng.random() < 0.5:
            w.cost(w.pick("max(at)", "sum(at)", f"-at[{first}]", f"sum(abs(at[c] - c) {stops})"))

    w.several(
        lambda: w.require(f"sum({demand}[c] for c in r[k]) <= {7 * n // count}{w.pick('', ' + k')}", each),
        lambda: w.require(f"{length} <= {8 * n // count + 8}", each),
        lambda: w.require(f"len(r[k]) {w.pick('>= 1', f'<= {n // count + 1}')}", each),
        lambda: w.require(f"({first} in r[k]) {w.pick('==', '+ 1 <= 2 -')} ({second} in r[k])", each),
        lambda: w.require(
            f"position(r[k], {first}) < position(r[k], {second})",
            f"{each} if {first} in r[k] and {second} in r[k]",
        ),
        lambda: w.require(f"(a, b) != ({first}, {second})", f"{each} for (a, b) in {arcs}"),
        lambda: w.cost(f"sum({w.pick(4, 9, -2)} * (len(r[k]) > 0) {each})"),
        *[windows] * (n == 2 or not w.tiny),
    )


list_model = partial(random_model, always=lists)
route_model = partial(structured_model, families=[routes])
