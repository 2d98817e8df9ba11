"""Sets, lists and graphs, whose cells have no declared type."""

from collections.abc import Collection
from typing import Any

import numpy as np

from lsm.compiler.columns import offsets_of
from lsm.compiler.ground.inputs import EdgeList, Ragged
from lsm.sheets.headers import below_titles, has_header, is_like, with_header, without_notes
from lsm.sheets.kinds import convert, narrowest
from lsm.sheets.sheet import Cells, Sheet, is_filled

_ENDS = (("from", "to"), ("source", "target"), ("tail", "head"), ("origin", "destination"), ("u", "v"))


def read_collection(sheet: Sheet, name: str, is_set: bool, arrays: Collection[str]) -> Any:
    """One column or one row of members; or else a tuple, or a list, in each row."""
    kind = "key" if is_set else "item"
    sheet = without_notes(below_titles(sheet, [name, "name", "id"], ragged=True), [name])
    if sheet.headings is None and len(sheet.rows) == 1 < sheet.width and not is_like(sheet.top[0], name):
        return convert(sheet.block(range(sheet.width)), kind)
    if has_header(sheet, [name, *arrays]):
        sheet = sheet.headed() if sheet.separator else with_header(sheet)
        sheet = sheet.only(range(sheet.has_spare_index, sheet.width))
        own = next((at for at, heading in enumerate(sheet.top) if is_like(heading, name)), None)
        if own is None and sheet.find(*arrays) is not None:
            taken = {sheet.find(array) for array in arrays}
            own = next((at for at in range(sheet.width) if at not in taken), None)
            if own is None:
                return range(len(sheet.rows))
        if own is not None:
            sheet = with_header(sheet).only([own])
    cells = sheet.block(range(sheet.width))
    filled = is_filled(cells.values)
    if sheet.width == 1:
        return convert(cells.take(np.flatnonzero(filled)), kind)
    if filled.all() or is_set:
        columns = (convert(sheet.column(at), kind).tolist() for at in range(sheet.width))
        return list(zip(*columns, strict=True))
    counts = filled.reshape(-1, sheet.width).sum(axis=1)
    return Ragged(offsets_of(counts), convert(cells.take(np.flatnonzero(filled)), kind))


def read_edges(sheet: Sheet) -> tuple[EdgeList, Cells]:
    """The graph, and a cell for each edge. A row with only one end names a node."""
    headings = [*(name for pair in _ENDS for name in pair), "weight"]
    sheet = without_notes(below_titles(sheet, [name for name in headings if len(name) > 1]), ())
    if sheet.width < 2:
        raise sheet.error("an edge list needs two columns of nodes")
    if _has_header(sheet, headings):
        sheet = with_header(sheet)
    tail, head, weight = _edge_columns(sheet)
    cells = sheet.block([tail, head])
    filled = is_filled(cells.values)
    nodes = convert(cells.take(np.flatnonzero(filled)), "key")
    is_edge = filled.reshape(-1, 2).all(axis=1)
    if weight is not None and (loose := is_filled(sheet.columns[weight]) & ~is_edge).any():
        raise sheet.column(weight).error(int(loose.argmax()), "this weight's edge lacks an end")
    edges, ends = np.flatnonzero(is_edge), nodes[is_edge.repeat(2)[filled]].reshape(-1, 2)
    weights = None if weight is None else narrowest(convert(sheet.column(weight).take(edges), "float"))
    return EdgeList(nodes, ends, weights), sheet.column(tail if weight is None else weight).take(edges)


def _has_header(sheet: Sheet, headings: list[str]) -> bool:
    if sheet.headings is not None:
        return True
    # Nodes may be called u and v, but then they come up again.
    cells = [cell for cell in sheet.top[:2] if cell != ""]
    is_node = any(np.equal(column[1:], cell).any() for cell in cells for column in sheet.columns[:2])
    return not is_node and has_header(sheet, headings)


def _edge_columns(sheet: Sheet) -> tuple[int, int, int | None]:
    columns = list(range(sheet.has_spare_index, sheet.width))
    weight = None if sheet.headings is None else sheet.find("weight")
    ends = [at for at in columns if at != weight][:2]
    for pair in _ENDS if sheet.headings is not None else ():
        if len(found := [at for name in pair if (at := sheet.find(name)) is not None]) == 2:
            ends = found
            break
    rest = [at for at in columns if at not in ends]
    if len(ends) < 2 or (weight is None and len(rest) > 1):
        raise sheet.error(f"expected the columns from, to and perhaps weight, but found {sheet.listing}")
    return ends[0], ends[1], rest[0] if weight is None and rest else weight
