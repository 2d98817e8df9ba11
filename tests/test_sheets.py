"""A sheet in any layout gives what the same data gives in JSON, or says which cell is wrong."""

import itertools
import random

import pytest
from sheet_samples import IMPLIED, KNOWN, LONG, MATRIX, NARROW, PATH, ROWS, TABLE, bound, csv

import lsm


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "id,size,open\n007,1.5,true\nNew York,1200,false",
        "\ufeffid;size;open\r\n007;1,5;WAHR\r\nNew York;1.200;FALSCH\r\n",
        "sep=;\nid;size;open\n007;1,5;1\nNew York;1200;0\n",
        "id\tsize\topen\n007\t1.5\tyes\nNew York\t1200.0\tNo\n",
        'Sites, as of March\nMade by,someone\n\n ID , Size ,OPEN\n,,\n007, 1.5 ,Y\n\n"New York","1,200",N\n',
        ",open,notes,size,id,\n,TRUE,a;b,1.5,007,\n,FALSE,,1.2E3,New York,\n",
    ],
)
def test_untidy_tables(text):
    assert bound(TABLE, csv(text)) == ROWS


@pytest.mark.parametrize("declarations", [KNOWN, IMPLIED])
@pytest.mark.parametrize(
    "text",
    [
        ",p,q,r\nx,1,2,3\ny,4,5,6",
        "Costs\n\nv;p;q;r\nx;1;2;3,0\ny;4;5;6",
        "from,to,cost\n" + LONG,
        LONG,
        "v,note,b,a\n" + "".join(f"{n},hm,{b},{a}\n" for a, row in MATRIX.items() for b, n in row.items()),
    ],
)
def test_wide_and_long(declarations, text):
    assert bound(declarations, csv(text)) == MATRIX


@pytest.mark.parametrize(
    ("declarations", "text", "value"),
    [
        (KNOWN, "1,2,3\n4,5,6", MATRIX),
        (KNOWN, "p,q,r\n1,2,3\n4,5,6", MATRIX),
        (KNOWN, "a, R ,Q,P\ny,6,5,4\nx,3,2,1", MATRIX),
        (IMPLIED, "site,p,q\nx,1,2\ny,4,5", NARROW),
        ('param v[{"x", "y"}, {"p", "q"}]: int', "site,p,q\nx,1,2\ny,4,5", NARROW),
        (IMPLIED, "1,2\n3,4", {"0": {"0": 1, "1": 2}, "1": {"0": 3, "1": 4}}),
        (
            "param S: set param v[S, S]: int",
            "km,1,2\n1,0,7\n2,8,0",
            {"1": {"1": 0, "2": 7}, "2": {"1": 8, "2": 0}},
        ),
        ("param v[1..2, 1..2]: int", "1,2\n3,4", {"1": {"1": 1, "2": 2}, "2": {"1": 3, "2": 4}}),
        ("param v[1..2, 1..1]: int", "1,1,1\n2,1,9", {"1": {"1": 1}, "2": {"1": 9}}),
        ("param v[1..1, 1..1, 1..2]: int", "i,j,1,2\n1,1,8,9", {"1": {"1": {"1": 8, "2": 9}}}),
        ("param v[i in 1..2, 1..i]: int", ",1,2\n1,5,\n2,6,7", {"1": {"1": 5}, "2": {"1": 6, "2": 7}}),
        (
            "let G = graph([(1, 2), (2, 3)]) param v[G.edges]: int",
            "a,b,c\n3,2,9\n1,2,8",
            {"1": {"2": 8}, "2": {"3": 9}},
        ),
        ('param v[{"007", "7"}]: int', "id,n\n7,1\n007,2", {"007": 2, "7": 1}),
        ('param v[{"depot", 1}]: int', "1,5\ndepot,6", {"depot": 6, "1": 5}),
        ("param S: set param v[S]: str", "id,v\n01,007\n2,", {"01": "007", "2": ""}),
        ('param v[1..2]: {"on", "off"}', "day,state\n2.0,on\n1,off", {"1": "off", "2": "on"}),
        ("param v[1..2]: float", "v\n1.5\n2", {"1": 1.5, "2": 2}),
        ("param v[1..2]: float", "v\n1,5\n2,25", {"1": 1.5, "2": 2.25}),
        (KNOWN, "r,q,p,A,Remarks\n3,2,1,x,fine\n6,5,4,y,", MATRIX),
        (IMPLIED, "n,b,a,notes\n1,p,x,hm\n2,q,x,\n4,p,y,\n5,q,y,", NARROW),
        (IMPLIED, "from,to,km\nx,x,1\na,x,2\nx,b,3\na,b,4", {"x": {"x": 1, "b": 3}, "a": {"x": 2, "b": 4}}),
        ('param v[{"Zoë"}]: int', "Zoe\u0308,5", {"Zoë": 5}),
        ("param v: set", "Staff list\nName,Notes\nAnn,new", ["Ann"]),
        ("param v: set", "v\n\nName\nAnn", ["Ann"]),
        ("param v: set", "v\nID\nNY", ["ID", "NY"]),
        ("param v: set param n[v]: int = 0", "n,town\n5,Rome", ["Rome"]),
        ("param v: int", "value,name\n5,v", 5),
        ("param v[1..2]: int", "5\n6", {"1": 5, "2": 6}),
        ("param v[1..3]: int", "5,6,7", {"1": 5, "2": 6, "3": 7}),
        ("param S: set param v[S]: int", "Mo,Tu,We\n5,6,7", {"Mo": 5, "Tu": 6, "We": 7}),
        ("param v[1..3]: set", "task,after\n1,2\n1,3\n2,3", {"1": [2, 3], "2": [3], "3": []}),
        ("param v[1..3]: list", "1,3,2\n2,3\n3", {"1": [3, 2], "2": [3], "3": []}),
        (
            "param S: set param v[S]: set",
            'id,v,n\na,"2, 3",0\nb,4 5,0\nc,,0',
            {"a": [2, 3], "b": [4, 5], "c": []},
        ),
        (
            "param v: table(id: int, at: set)",
            "id,at\n1,New York;Rome\n2,",
            [{"id": 1, "at": ["New York", "Rome"]}, {"id": 2, "at": []}],
        ),
        (
            "param J: set param v[J]: table(t: int)",
            "job,t\na,1\nb,2\na,3",
            {"a": [{"t": 1}, {"t": 3}], "b": [{"t": 2}]},
        ),
        ("param v: table(id: str)", "id\n", []),
        ("param v: set", "Staff list\nv\nAnn\nBob", ["Ann", "Bob"]),
        ("param v: set", "name\n007\n8", ["007", "8"]),
        ("param v: set", "week\n1.0\n2", [1, 2]),
        ("param v: set", "id\n1.1\n1.10", ["1.1", "1.10"]),
        ("param v: set", "Mon,Tue", ["Mon", "Tue"]),
        ("param v: set", "who,day\na,1\nb,2", [["a", 1], ["b", 2]]),
        ("param v: list", "1\n2.5\n1", [1, 2.5, 1]),
        ("param v: list", "1\n1,-2\n3,4,5", [[1], [1, -2], [3, 4, 5]]),
        ("param v: graph", "1,2,5\n2,3,1", PATH),
        ("param v: graph", "Roads\nweight,note,to,from\n5,,2,1\n1,new,3,2", PATH),
        (
            "param v: graph",
            "u,v\nv,w\nz,",
            {"nodes": ["u", "v", "w", "z"], "edges": [["u", "v"], ["v", "w"]]},
        ),
        ("param v: int", "12", 12),
        ("param v: float", "name;value\nv;0,5", 0.5),
    ],
)
def test_layouts(declarations, text, value):
    assert bound(declarations, csv(text)) == value


@pytest.mark.parametrize(
    ("declarations", "text", "message"),
    [
        (
            TABLE,
            'id,size,open\n\na,"1,234",1',
            "v.csv, row 3, column 2 ('size'): '1,234' could mean 1234 or 1.234",
        ),
        (TABLE, "id;size;open\na;1.234;1", "row 2, column 2 ('size'): '1.234' could mean"),
        (TABLE, "id,size,open\na,1,maybe", "row 2, column 3 ('open'): expected true or false"),
        (TABLE, "id,size,open\na,,1", "row 2, column 2 ('size'): this cell is empty"),
        (TABLE, "id,size,open\na,nan,1", "expected a number, found 'nan'"),
        (TABLE, "id,size,open\na,1e999,1", "column 2 ('size'): size must be a finite number"),
        (TABLE, "id,size,open\na,1,1,0", "row 2, column 4: this cell has no heading"),
        (TABLE, "id,sise,open\na,1,1", "no column 'size' for v; did you mean 'sise'"),
        (TABLE, "id,size,open,size\na,1,1,2", "row 1, column 4: a second column is headed 'size'"),
        (TABLE, 'id,size,open\n"a,1,1\nb,2,0', "v.csv, row 2: unexpected end"),
        (TABLE, "", "there is no data"),
        (
            TABLE + " var x[v]: bool",
            "id,size,open\na,1,1\n\nb,1,1\na,2,0",
            "row 5, column 1 ('id'): this repeats the key 'a' of row 2",
        ),
        (
            'param v: table(who: {"Ann"})',
            "who\nAnn\nAnne",
            "row 3, column 1 ('who'): who is 'Anne', which is not in",
        ),
        (KNOWN, ",p,q,r\nx,1,2,3\ny,4,5.5,6", "row 3, column 3 ('q'): v['y', 'q'] must be an integer"),
        (KNOWN, ",p,q,s\nx,1,2,3\ny,4,5,6", "row 1, column 4: the key is 's', which is not in B"),
        (KNOWN, ",p,q,r\nx,1,2,3\nz,4,5,6", "row 3, column 1: the key is 'z', which is not in A"),
        (KNOWN, ",p,q,r\nx,1,2,3", "there is no value for v['y', 'p']"),
        (KNOWN, LONG + "x,q,9", "row 7, column 3: v['x', 'q'] is given twice; it is also in row 2"),
        (IMPLIED, "1,1,5\n1,2,6", "bare values, or keys and values"),
        (IMPLIED, "site,day,n\nx,1,5\ny,1,6", "could head the values, or be a key"),
        ("param S: set param v[S]: int", "id,n\na,1\nb,5\nTotal,6", "row 4, column 1: this row adds up"),
        ("param v[1..2]: int", "n\n1\n2\n3", "3 values stand in line without keys"),
        ("param v[1..2]: int", f"1,1\n2,{2**63}", "row 2, column 2"),
        ("param v: set", "Ann\nBob", "row 1, column 1: 'Ann' could be a heading or data"),
        ("param v: graph", "from,to,km\n1,2,5\n2,1,6", "row 3, column 3 ('km'): this row repeats the edge"),
        ("param v: graph", "from,to,km,min\n1,2,5,6", "expected the columns from, to and perhaps weight"),
        ("param v: set", "CA\nNY\nID\nTX", "'CA' could be a heading or data"),
        (IMPLIED, ",p,q,Total\nx,1,2,3", "row 1, column 4: this column adds up"),
        (
            "param v: table(a: int, b: int) key(a, b)",
            "a,b\n1,2\n1,3\n1,2",
            "row 4, column 1 ('a'): this repeats the key (1, 2) of row 2",
        ),
        ("param v: table(id: str, weight: int = 1)", "id,wieght\na,2", "did you mean 'wieght'"),
        (KNOWN + " = 0", "a,b,n\ny,q,5.5", "row 2, column 3 ('n'): v['y', 'q'] must be an integer"),
        ("param v: table(day: date)", "day\n03/04/2027", "row 2, column 1 ('day'): '03/04/2027' could mean"),
        ("param v: int", "1\n2", "expected one value"),
    ],
)
def test_refusals_name_the_cell(declarations, text, message):
    with pytest.raises(lsm.DataError) as caught:
        bound(declarations, csv(text))
    assert message in str(caught.value)


def random_array(rng):
    """A declaration, an array for it, and that array as an untidy file."""
    pools = [["Ann", "Bob", "Zoë", "Al, Jr"], [1, 2, 3, 4], ["007", "08", "9", "010"], [10, 30, 20, 0]]
    sets = [rng.choice(pools)[: rng.randint(1, 4)] for _ in range(rng.randint(1, 3))]
    names = ["Staff", "Cities", "Weeks"][: len(sets)]
    kind, cells = rng.choice(
        [("int", [0, 1, 2, 3]), ("float", [1.5, 2, -0.25]), ("bool", [True, False]), ("str", ["E", "L"])]
    )
    array = {key: rng.choice(cells) for key in itertools.product(*sets)}
    headings = rng.choice([["staff", "City", "WEEK"], ["who", "where", "when"]])[: len(sets)]
    if len(sets) > 1 and rng.random() < 0.5:
        rows = [[*key, *(array[*key, last] for last in sets[-1])] for key in itertools.product(*sets[:-1])]
        rows.insert(0, [*([""] if len(sets) == 2 and rng.random() < 0.5 else headings[:-1]), *sets[-1]])
    else:
        rows = [
            [*headings, rng.choice(["v", "Value", "amount"])],
            *([*key, cell] for key, cell in array.items()),
        ]
    rows = rng.choice([[], [["Plan"]], [["Plan, March"], []]]) + rows
    separator = rng.choice(",;\t")

    def spell(cell):
        return (
            str(cell)
            .replace(".", "," if separator == ";" else ".")
            .join('""' if "," in str(cell) else ("", ""))
        )

    text = "".join(separator.join(map(spell, row)) + "\n" for row in rows)
    given = "".join(f"param {name}: set = {members} " for name, members in zip(names, sets, strict=True))
    known = given.replace("'", '"') + f"param v[{', '.join(names)}]: {kind}"
    return known, f"param {', '.join(names)}: set param v[{', '.join(names)}]: {kind}", array, text


def test_random_arrays_are_read_right_or_refused():
    rng, refused = random.Random(0), []
    for _ in range(300):
        known, implied, array, text = random_array(rng)
        expected = bound(known, array)
        assert bound(known, csv(text)) == expected, (known, text)
        try:
            assert bound(implied, csv(text)) == expected, (implied, text)
        except lsm.DataError as error:
            refused.append(error.message)
    assert len(refused) < 40
    assert all("could " in message for message in refused)


@pytest.mark.parametrize(
    ("declarations", "text", "value"),
    [
        (
            "param v: table(id: str, n: int = 5, m: int = n + 1)",
            "id,n\na,\nb,1",
            [{"id": "a", "n": 5, "m": 6}, {"id": "b", "n": 1, "m": 2}],
        ),
        ('param v: table(id: int, tag: str = "none")', "id,tag\n1,", [{"id": 1, "tag": "none"}]),
        (KNOWN + " = 0", "a,b,n\ny,q,5", {"x": {"p": 0, "q": 0, "r": 0}, "y": {"p": 0, "q": 5, "r": 0}}),
        (KNOWN + " = 2", ",p,r,q\nx,1,3\ny,4,6,5", MATRIX),
        (IMPLIED + " = 2", "a,b,n\nx,p,1\ny,p,4\ny,q,5", NARROW),
        ("param v[1..2]: set = {9}", "id,to\n2,3", {"1": [9], "2": [3]}),
        (
            "param v: table(day: date)",
            "day\n03/04/2027\n13/04/2027",
            [{"day": "2027-04-03"}, {"day": "2027-04-13"}],
        ),
        ("param v: set", "3 Apr 2027\n04.04.2027", ["2027-04-03", "2027-04-04"]),
        ("param D: set param v[D]: int", "day,n\n03.04.2027,5", {"2027-04-03": 5}),
        (
            'param v[1..1, date("2027-04-03")..date("2027-04-04")]: int',
            "who,4 Apr 2027,3 Apr 2027\n1,6,5",
            {"1": {"2027-04-03": 5, "2027-04-04": 6}},
        ),
        ("param v: date", "v,3 April 2027", "2027-04-03"),
        ('param v: table(at: {("Mon", 3)})', 'at\n"Mon, 3"', [{"at": ["Mon", 3]}]),
        (
            'param T: table(a: str, b: int) key(a, b) = [("x", 1)] param v[T]: int',
            "b,a,v\n1,x,5",
            {"x": {"1": 5}},
        ),
    ],
)
def test_defaults_dates_and_keys(declarations, text, value):
    assert bound(declarations, csv(text)) == value
