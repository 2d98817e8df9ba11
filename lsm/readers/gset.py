"""Gset edge lists: a line `NODES EDGES`, then a line `U V WEIGHT` for each edge."""

from lsm.readers.header import read_header
from lsm.readers.instance import Instance, graph_instance
from lsm.readers.numbers import Numbers, integers_if_whole
from lsm.readers.source import Source


def read(source: Source) -> Instance:
    header = read_header(source, "NODES EDGES", before="")
    numbers = Numbers(source, header.match.end(), real=True, comments=True)
    rows = numbers.rows((3, 2), "an edge of a Gset graph, of the form 'U V WEIGHT'")
    numbers.refuse_non_nodes(rows, slice(0, 2), header.size)
    header.check_entries(len(rows), "edges")
    weights = integers_if_whole(rows[:, 2]) if rows.shape[1] == 3 else None
    return graph_instance("maxcut", header.size, rows[:, :2], weights)
