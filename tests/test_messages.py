"""A newcomer's mistakes are refused where they stand, with a form that works."""

import json

import pytest

import lsm

DECLARATIONS = """\
param T: table(id: str, size: int)
let S = 1..3  let L = [4, 5, 6]
var x[S], m[S, S], a, b: 0..3
"""
ROWS = [{"id": "p", "size": 1}, {"id": "q", "size": 2}]


def compiled(statement, rows=ROWS):
    return lsm.compile(DECLARATIONS + statement, T=rows)


# The mistake, with ^ at its place; what the message must show; and a model that follows that advice.
MISTAKES = [
    ("var y: 0.0^..1.0", "only integers", "var y: 0..100"),
    ("let top = 4 / 2 let R = 0^..top var y: R", "use //", "var y: 0..4 // 2"),
    ("constraint a / 2 in 0^..1.0", "only integers", None),
    ("minimize sum(x[i]) ^for i in S", "sum(x[i] for i in S)", "minimize sum(x[i] for i in S)"),
    ("minimize cost^: a", "let cost =", "let cost = a minimize cost"),
    ("maximize cost ^= a", "let cost =", None),
    ("minimize a^, b", "one statement for each", "minimize a minimize b"),
    ("minimize ^count(x)", "sum(v == 1 for v in x)", "minimize sum(v == 1 for v in x)"),
    ("minimize x.count^(1)", "sum(v == 1 for v in x)", None),
    ("minimize 1 + abs(math.sqrt^(a))", "sqrt(x)", None),
    ("minimize ^int(a > 1)", "already counts", "minimize a > 1"),
    ("minimize ^mean(x)", "sum(x) / len(x)", "minimize sum(x) / len(x)"),
    ("minimize ^sin(a)", "there are abs, all, AllDifferent", None),
    ("minimize ^summ(x)", "did you mean 'sum'", None),
    ("let o = ^combinations(S, 2)", "for i in S for j in S if i < j", None),
    ("minimize max(L, default^=0)", "+ [0]", "minimize max([x[i] for i in S] + [0])"),
    ("minimize max(x[i] for i in S^, default=0)", "+ [0]", None),
    ('let o = {"p"^: 1}', "no dicts", "let cost[k in S] = L[k - 1]"),
    ("let o = x[i] ^for i in S", "y[i in S]", None),
    ("var y: 0..9 ^by 3", "step 15", "var y: 0..9 step 3"),
    ("minimize sum(^groupby(x))", "runs(xs)", "minimize len(runs(x))"),
    (
        "minimize max(T, key^=lambda r: r.size)",
        "sorted(xs, key=...)",
        "let o = sorted(T, key=lambda r: r.size)",
    ),
    ('let o = f"{a^:3}"', "no format", None),
    ("minimize sum(^L[L[0] - 5 :])", "only a written one", "minimize sum(L[-1:])"),
    ("constraint a > 1 ^<-> b > 2", "(a > 1) == (b > 2)", "constraint (a > 1) == (b > 2)"),
    ("constraint ^for i in S: x[i] > 0", "loops follow", "constraint x[i] > 0 for i in S"),
    ("^for i in S: constraint x[i] > 0", "loops follow", None),
    ("constraint a > 0 for i in S^: constraint x[i] > 0", "loops follow", None),
    ("constraint c: ^if a > 1 then b > 1", "a -> b", "constraint a > 1 -> b > 1"),
    ("constraint c[i in S]^: x[i] > 0", "c: x[i] > 0 for i in S", "constraint c: x[i] > 0 for i in S"),
    ("constraint m[i, j] > 0 for i in S^, j in S", "for i in S for j in S", None),
    ("minimize sum(m[i, j] for i in S^, j in S)", "for i in S for j in S", None),
    ("constraint a > 0 ^penalty 3", "'soft'", None),
    ("soft x[i] > 0 for i in S ^penalty 3", "penalty 3 for i in S", "soft x[i] > 0 penalty 3 for i in S"),
    ("soft a > 0 ^weight 3", "penalty 3", None),
    ("output o^[i in S] = x[i]", "o = [x[i] for i in S]", "output o = [x[i] for i in S]"),
    ("output x^", "output name = value", None),
    ("output x ^minimize a", "output name = value", None),
    ("var y: ^{1, {2, 3}}", "a set or a float", 'var y: {1, "two"}'),
    ('var y: ^{"none", 0.5}', "a set or a float", None),
]


@pytest.mark.parametrize(("marked", "advice", "mended"), MISTAKES, ids=[row[0] for row in MISTAKES])
def test_a_mistake_is_shown_its_remedy(marked, advice, mended):
    with pytest.raises(lsm.ModelError) as caught:
        compiled(marked.replace("^", ""))
    assert advice in caught.value.message
    assert caught.value.place[1:3] == (4, marked.index("^") + 1)
    if mended:
        compiled(mended)


@pytest.mark.parametrize(
    ("statement", "ending"),
    [
        ("minimize abs(a for)", "expected a name, found ')'"),
        ("minimize abs(a, b for", "found 'for'"),
        ("constraint a > 1 else", "minimize, maximize, output"),
        ("minimize sum(x[i] if i > 1 for i in S)", "comes after a 'for'"),
        ("constraint x[a = 1]", "did you mean '=='?"),
    ],
)
def test_other_mistakes_get_no_stray_hint(statement, ending):
    with pytest.raises(lsm.ModelError) as caught:
        compiled(statement)
    assert caught.value.message.endswith(ending)


@pytest.mark.parametrize("form", ["var y: {}", "var y: permutation({})"])
@pytest.mark.parametrize(
    "domain",
    [
        '{1, "1", (2, 3)}',
        "{(r, 1) for r in T}",
        'T | {"off"}',
        '{(1, "a"), ("b", 2)}',
        "graph([(1, 2)]).edges",
    ],
)
def test_values_come_back_from_json(form, domain):
    model = compiled(form.format(domain))
    saved = json.loads(model.solve(steps=0).to_json())
    assert model.check(saved).values == saved["values"]


def test_rows_inside_a_domain_need_keys():
    with pytest.raises(lsm.DataError, match="repeats the key 'p'"):
        compiled("var y: {(r, 1) for r in T}", [ROWS[0], ROWS[0]])
