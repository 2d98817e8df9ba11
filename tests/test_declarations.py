"""Keys, defaults, filters, assertions, totals of soft constraints, and warnings."""

import pytest

import lsm
from lsm.compiler.ground import ground
from lsm.dsl import parse

COVER = "param cover: table(day: int, shift: str, need: int = 1, most: int = need + 1) key(day, shift)\n"
ROWS = [{"day": 1, "shift": "a", "need": 3}, [1, "b"], {"day": 2, "shift": "a", "need": None, "most": 9}]


def outputs(source, **data):
    return lsm.compile(source, **data).check({}).outputs


def solve(source, **data):
    return lsm.compile(source, **data).solve(steps=20_000, threads=1)


def test_a_column_takes_its_default_where_it_has_no_value():
    found = outputs(COVER + "output it = [(c.need, c.most) for c in cover]", cover=ROWS)
    assert found["it"] == [[3, 4], [1, 2], [1, 9]]


def test_a_key_of_several_columns_names_rows():
    found = outputs(
        COVER
        + """param first: cover  let twice[c in cover] = 2 * c.need
        output it = [cover[1, "b"].most, cover[2].most, twice[1, "a"], first.most, (2, "b") in cover, first]
        output keys = [f"{d}{s}" for d, s in cover]""",
        cover=ROWS,
        first=[2, "a"],
    )
    assert found == {"it": [2, 9, 6, 9, False, [2, "a"]], "keys": ["1a", "1b", "2a"]}


def test_variables_choose_and_are_indexed_by_rows_with_such_keys():
    source = """var x[cover]: 0..9  var pick: cover  var spare: cover | {"none"}  var d: 1..3
        constraint x[c] == c.need for c in cover
        constraint spare != "none" and spare.most == 9
        maximize pick.need + cover[d, "a"].most"""
    model = lsm.compile(COVER + source, cover=ROWS)
    values = model.solve(steps=20_000, threads=1).values
    assert values == {
        "x": {"1": {"a": 3, "b": 1}, "2": {"a": 1}},
        "pick": [1, "a"],
        "spare": [2, "a"],
        "d": 2,
    }
    assert model.check(values).objective == [12]


def test_a_declared_key_must_be_unique():
    with pytest.raises(lsm.DataError, match=r"cover\[3\] repeats the key \(1, 'b'\)"):
        lsm.compile(COVER, cover=[*ROWS, [1, "b", 5]])


@pytest.mark.parametrize("size", [4, 10**6])
@pytest.mark.parametrize(("default", "gap"), [("7", 7), ("10 * i + j", 21)])
def test_the_missing_entries_of_an_array_take_its_default(size, default, gap):
    model = lsm.compile(
        f"param cost[i in 1..{size}, j in 1..{size}]: float = {default}  var a, b: 1..4"
        "  minimize cost[a, b]  output it = [cost[2, 1], cost[2, 3], cost[4, 4]]",
        cost={"2": {"3": 0.5, "1": None}, (4, 4): -1},
    )
    assert model.check({"a": 2, "b": 3}).outputs["it"] == [gap, 0.5, -1]
    costs = [model.check({"a": a, "b": b}).objective[0] for a, b in [(2, 1), (2, 3), (4, 4)]]
    assert costs == [gap, 0.5, -1]


def test_a_sparse_array_implies_all_the_keys_that_it_mentions():
    source = "param A, B: set  param w[A, B]: int = 0  output it = [B, [v for v in w]]"
    assert outputs(source, w={"p": {"x": 1}, "q": {"y": 2}})["it"] == [["x", "y"], [1, 0, 0, 2]]


@pytest.mark.parametrize(
    ("declaration", "given", "message"),
    [
        ("w[1..3]: int = 0", {"4": 1}, "has the key 4, which is repeated or not in"),
        ("w[1..3]: int = 0", {"3": "x"}, r"w\[3\] must be an integer"),
        ("w[1..3]: int = 0", [1, 2], "has 2 entries"),
        ("w[1..3]: int = [1, 2, 3]", {"1": 1}, r"w\[2\] has no value"),
        ("w[1..3]: int", {"1": 1}, "has no entry for 2"),
        ("w[graph([(1, 2)]).edges]: int = 0", {(1, 2): 1, (2, 1): 1}, "repeated"),
    ],
)
def test_a_sparse_array_is_still_checked(declaration, given, message):
    with pytest.raises(lsm.DataError, match=message):
        lsm.compile(f"param {declaration}", w=given)


def test_indices_are_filtered():
    result = solve(
        """let G = graph([(1, 2), (2, 3)])
        param w[a in 1..3, b in 1..3 if a < b]: int
        let twice[a in 1..3 if a != 2, b in 1..3 if a < b] = 2 * w[a, b]
        var x[a in 1..3, b in 1..3 if a < b], y[(u, v) in G.edges if u > 1]: bool
        constraint sum(x) == 1 and y[3, 2]
        maximize sum(w[a, b] * x[a, b] for a in 1..3 for b in a + 1..3) + sum(twice)""",
        w=[[1, 5], [2], []],
    )
    assert result.objective == [17]
    assert result.values == {"x": {"1": {"2": False, "3": True}, "2": {"3": False}}, "y": {"2": {"3": True}}}


@pytest.mark.parametrize(
    ("assertion", "message"),
    [
        (
            'assert c.need < 2, f"day {c.day} needs {c.need}" for c in cover',
            "day 1 needs 3 (where c = [1, 'a'])",
        ),
        ('assert k < 2 for k in 0..5, "too big"', "too big (where k = 2)"),
        ("assert len(cover) > 3", "the data breaks the assertion len(cover) > 3"),
    ],
)
def test_an_assertion_fails_with_its_place_and_turn(assertion, message):
    with pytest.raises(lsm.DataError) as caught:
        lsm.compile(COVER + assertion, cover=ROWS)
    assert (caught.value.message, caught.value.place.line) == (message, 2)


def test_an_assertion_is_about_data():
    lsm.compile("param n: int = 2  assert n > 1, 1 // 0")
    with pytest.raises(lsm.ModelError, match="'y' depends on a variable"):
        lsm.compile("var x: bool  let y = not x  assert y")


def test_the_new_words_are_still_names():
    source = """param assert, step, key, lambda, date, penalty: int = 2  let f = 1
        param T: table(key: int = key, step: date = "2027-01-01") key(key) = [[]]
        assert assert == 2
        output it = [0..step step step, sorted([f], key=lambda lambda: key), T[0].key + date + penalty]"""
    assert outputs(source)["it"] == [[0, 2], [1], 6]


WISHES = """var x: 0..9
    soft high: x >= k penalty k for k in {5, 8}
    soft low: x <= 2 penalty 100
"""


@pytest.mark.parametrize(
    ("rest", "objective"),
    [
        ("minimize penalty(high)  minimize penalty(low)", [0, 100]),
        ("minimize x  minimize penalty(high)", [0, 13]),
        ("let it = penalty(low)  maximize -x  minimize it", [-8, 100]),
        ("constraint penalty(high) <= 8  output it = penalty(low)", [100]),
    ],
)
def test_the_total_of_a_soft_constraint_counts_once(rest, objective):
    assert solve(WISHES + rest).objective == objective


def test_such_a_total_works_along_lists():
    source = """var route: list(1..4)  soft rising: a < b penalty a for a, b in zip(route, route[1:])
        maximize len(route)  maximize penalty(rising)"""
    assert solve(source).objective == [4, 9]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("minimize penalty(hihg)", r"did you mean 'penalty\(high\)'"),
        ("minimize high", r"its total is penalty\(high\)"),
        ("minimize penalty(low) soft low: x > 1", "before its constraint is complete"),
        ("soft own: x > penalty(own)", "before its constraint is complete"),
    ],
)
def test_a_total_needs_its_constraint(rest, message):
    with pytest.raises(lsm.ModelError, match=message):
        lsm.compile(WISHES + rest)


def test_warnings_have_their_places():
    source = """param n, spare, shown: int = 3
        var x[1..n], idle: bool
        let dead = spare + idle
        constraint never: x[i] for i in 1..n if i > n
        constraint x[i] for i in 1..n
        output it = shown"""
    assert [(w.place.line, w.message) for w in ground(parse(source), {}).warnings] == [
        (1, "nothing uses the parameter 'spare'"),
        (2, "nothing uses the variable 'idle'"),
        (4, "the loops of 'never' never turn, so it has no effect"),
    ]


def test_an_item_that_no_assignment_finds_is_undefined_and_not_refused():
    assert lsm.compile("var y: {5, 3}  output o = position([2, 0, 1], y)").check({"y": 3}).outputs == {
        "o": None
    }
