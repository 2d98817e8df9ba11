"""Tiny random models of rosters by date, and of rectangles."""

import random

from random_grammar import Grammar

RULES = [
    "constraint <count> <= r.length <= 3 for n in 1..2 for r in runs(on[n]) if r.value",
    "constraint r.length >= 2 for n in 1..2 for r in runs(on[n]) if r.inner",
    'constraint size != <count> for value, size in runs(duty[d] for d in Days) if value == "b"',
    "constraint not all(r.length <= <count> for r in runs(duty))",
    "constraint sum(duty[d] == c.shift for d in first..c.day) >= c.need - 1 for c in cover",
    'constraint duty[due] != "a" and due - first <comparison> <count>',
    'constraint "b" in duty[first + 1 : due] or weekday(due) == <digit>',
    "constraint extra[a, b] -> duty[first + a] == duty[first + b] for a in 0..1 for b in a + 1..1",
]
WISHES = [
    "soft wish: r.length <comparison> 2 penalty r.length for r in runs(duty)",
    'soft wish: r.length < 2 penalty 1.5 for r in runs(duty) if r.value != "off"',
    "soft wish: duty[c.day] == c.shift penalty c.need for c in cover",
    "soft wish: a != b penalty k for k, (a, b) in enumerate(zip(duty, duty[first + 1 :]), start=1)",
]
AIMS = [
    "",
    "minimize penalty(wish)  maximize due - first",
    "maximize len(runs(duty))  minimize penalty(wish)",
    "constraint penalty(wish) <= 3  minimize price[due]  output total = penalty(wish)",
]


def plan_model(seed):
    rng = random.Random(seed)
    statements = [
        f'param first: date = "2028-02-{rng.randint(25, 29)}"',
        f"let Days = first..first + {rng.randint(1, 3)}",
        "param price[d in Days]: int = day(d) % 4",
        "param cover: table(day: date, shift: str, need: int = 1 + weekday(day) % 2) key(day, shift)",
        '    = [(first, "a"), (first + 1, "a")]',
        'var duty[Days]: {"a", "b", "off"}',
        f"var due: first..first + 1 step {rng.randint(1, 2)}",
        "var extra[a in 0..1, b in 0..1 if a < b]: bool",
        'let on[n in 1..2] = [v != "off" if n == 1 else v == "a" for v in duty]',
        *rng.sample(RULES, rng.randint(1, 3)),
        rng.choice(WISHES),
        rng.choice(AIMS),
    ]
    return Grammar(rng).fill("\n".join(statements))


def packing_model(seed):
    rng = random.Random(seed)
    x = rng.choice(["x[i]", "2 * x[i]", "3 - x[i]", "x[i] * x[i]", "x[i] + t[i]"])
    size = rng.choice(["i, 2", "2, 4 - i", "i if t[i] else 2, 2 if t[i] else i", "2 * t[i], 1"])
    chosen = rng.choice(["", "", "if t[i]", "if x[i] != 1"])
    fixed = rng.choice(["", "", " + [(1, 1, 2, 1)]", " + [(x[1], y[2], 1, 1)]"])
    keyword = rng.choice(["constraint", "constraint", "constraint", "soft"])
    return f"""var x[1..3]: 0..2
        var y[i in 1..3]: 0..2 * (i > 1) step 2
        var t[1..3]: bool
        {keyword} NoOverlap2D([({x}, y[i], {size}) for i in 1..3 {chosen}]{fixed})
        minimize max(x) + sum(y) - {rng.randint(0, 3)} * sum(t)"""
