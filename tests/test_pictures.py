"""Which pictures a model gets, and the page that shows them."""

from html.parser import HTMLParser

import numpy as np
import pytest

import lsm
from lsm.export import page

POINTS = np.random.default_rng(1).integers(0, 100, (12, 2))
FAR = np.linalg.norm(POINTS[:, None] - POINTS, axis=2)
TOUR = "var t: permutation(C)  minimize sum(d[a, b] for (a, b) in cycle(t))"


def pictures(source, values=None, **data):
    model = lsm.compile(source, **data)
    result = model.check(values) if values else model.solve(steps=2000, threads=1)
    assert result.to_html().count("<svg") == len(result._pictures)
    return result._pictures


def test_a_tour_is_drawn_at_the_coordinates_whatever_they_are_called():
    source = f"param C: set  param d[C, C]: float  param load[C], p[C], q[C]: int  {TOUR}"
    tour, search = pictures(source, d=FAR, load=np.arange(12), p=POINTS[:, 0], q=POINTS[:, 1])
    assert np.array_equal(tour.points, POINTS[tour.stops])
    assert (len(tour.paths[0]), search.title) == (13, "The search")


@pytest.mark.parametrize(
    "tour", [TOUR, "var t[0..11]: C  minimize sum(d[t[i], t[(i + 1) % 12]] for i in 0..11)"]
)
def test_without_coordinates_it_is_laid_out_from_the_distances(tour):
    (drawn,) = pictures(f"param C: set  param d[C, C]: float  {tour}", {"t": list(range(12))}, d=FAR)
    apart = np.linalg.norm(drawn.points[:, None] - drawn.points, axis=2)
    assert np.allclose(apart / apart.max(), FAR / FAR.max(), atol=1e-6)


def test_routes_go_through_the_depot():
    source = """param stops: table(name: int, x: int, y: int)
        var r[1..3]: list(1..4)
        let way[k in 1..3] = [0] + r[k] + [0]
        minimize sum(abs(a - b) for k in 1..3 for (a, b) in pairwise(way[k]))"""
    stops = [(number, *point) for number, point in enumerate(POINTS.tolist())]
    (drawn,) = pictures(source, {"r": [[2, 1], [], [4, 3]]}, stops=stops)
    assert [[drawn.stops[at] for at in path] for path in drawn.paths] == [[0, 2, 1, 0], [0, 4, 3, 0]]
    assert [stop for stop, is_depot in zip(drawn.stops, drawn.depots, strict=True) if is_depot] == [0]


def test_routes_are_named_and_placed_however_the_model_reaches_them():
    source = """let x[p in 0..3] = p * p  let y[p in 0..3] = 5 - p  var r[{"van", "bike"}]: list(1..3)
        minimize sum(abs(x[a] - x[b]) + y[a] for way in r for (a, b) in pairwise([0] + way))"""
    (drawn,) = pictures(source, {"r": [[3], [1, 2]]})
    assert (drawn.labels, drawn.points.tolist()) == ([("van",), ("bike",)], [[0, 5], [9, 2], [1, 4], [4, 3]])


def test_a_graph_shows_chosen_edges_and_coloured_nodes():
    source = "let G = graph([(1, 2), (2, 3), (3, 1)])  var e[G.edges]: bool  var c[G.nodes]: 1..3"
    (drawn,) = pictures(source, {"e": [True, False, False], "c": [3, 1, 1]})
    assert (drawn.chosen.tolist(), len(drawn.edges), drawn.values) == ([[0, 1]], 2, [3, 1, 1])


def test_tasks_make_a_gantt_chart():
    source = """var s[{"a", "b"}, 1..2]: 0..20
        constraint busy: NoOverlap((s[j, m], m) for j in {"a", "b"}) for m in 1..2
        constraint power: Cumulative([(s["a", 1], 2, 3), (s["b", 1], 5, 1)], 3)"""
    packed, usage, gantt = pictures(source, {"s": [[0, 4], [1, 7]]})
    assert (gantt.boxes[:, [0, 2]].tolist(), gantt.labels) == ([[0, 1], [1, 1], [4, 2], [7, 2]], list("abab"))
    assert (gantt.lanes, len(packed.lanes), usage.resources[0][2]) == ([(1,), (2,)], 2, 3)


def test_rectangles_are_placed():
    source = """var x, y[{"a", "b"}]: 0..9  let box[n in {"a", "b"}] = (x, y[n], 2, 3)
        constraint NoOverlap2D(box)"""
    (drawn,) = pictures(source, {"x": 1, "y": [0, 4]})
    assert (drawn.boxes.tolist(), drawn.labels) == ([[1, 0, 2, 3], [1, 4, 2, 3]], ["a", "b"])


def test_booleans_with_one_true_among_the_last_index_make_one_grid():
    (grid,) = pictures('var x[1..2, 1..2, {"E", "L"}]: bool', {"x": [[[1, 0], [0, 1]], [[0, 0], [1, 0]]]})
    assert [[grid.kinds[cell] for cell in row] for row in grid.cells] == [["E", "L"], ["(none)", "E"]]


@pytest.mark.parametrize(
    "source",
    [
        "var x: bool",
        "var x: 1..0",
        "var x[1..0]: bool  var r[1..2]: list(1..0)",
        "var x[1..3]: 0..1000000  var y[1..2, 1..2]: 0..0  minimize 1 // x[1]",
        "var p: permutation({(1, 2), (2, 1)})  var q[1..2]: permutation(1..3)",
        "var x[i in 1..3, 1..i, 1..2]: 1..30  constraint x[1, 1, 1] > 40",
        "let G = graph([1], [])  var c[G.nodes]: bool",
    ],
)
def test_odd_models_have_a_page(source):
    pictures(source)


def test_a_large_result_makes_a_small_page():
    model = lsm.compile("var x[1..400, 1..400]: 0..99  soft x[i, j] < 0 for i in 1..400 for j in 1..400")
    assert len(model.solve(steps=0).to_html()) < 1_000_000


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts, self.links = set(), [], []
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.append(data)


def test_names_stay_text_and_the_page_needs_nothing_else(tmp_path):
    names = ["<script>x</script>", "$x$", r"\$\frac{", "_a & b", "李"]
    source = 'param N: set  var v[N, 1..2]: N  constraint v[n, 1] != "$x$" for n in N  output o = N'
    result = lsm.compile(source, N=names).check({"v": [[name, name] for name in names]})
    assert result.plot(tmp_path / "a.png")._repr_png_().startswith(b"\x89PNG")
    for markup in (result.to_html(), result._repr_html_()):
        picture = Page(markup[markup.index("<svg") : markup.index("</svg>")])
        assert set(names) <= set(picture.texts)
        assert "script" not in Page(markup).tags
        assert all(link.startswith(("#", "data:")) for link in Page(markup).links)


def test_without_matplotlib_the_page_says_so(monkeypatch):
    monkeypatch.setattr(page, "has_matplotlib", lambda: False)
    markup = lsm.load("queens").solve().to_html()
    assert ("<svg" in markup, "pip install matplotlib" in markup) == (False, True)
