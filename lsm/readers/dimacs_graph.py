"""DIMACS graphs: `p edge NODES EDGES`, then a line `e U V` for each edge, perhaps with a weight."""

import re

import numpy as np

from lsm.readers.header import read_header
from lsm.readers.instance import Instance, graph_instance
from lsm.readers.numbers import Numbers, integers_if_whole
from lsm.readers.source import Source

_NODE_WEIGHT = re.compile(r"^[ \t]*n\s", re.MULTILINE)
_EDGE_FORM = "an edge of the form 'e U V', or 'e U V WEIGHT' on every line"


def read(source: Source) -> Instance:
    header = read_header(source, "p edge NODES EDGES", before=r"p\s+(?:edges?|col|clq)\s+")
    if node_weight := _NODE_WEIGHT.search(source.text):
        raise source.error(node_weight.end() - 2, "weights on nodes ('n' lines) are not supported")
    numbers = Numbers(source, header.match.end(), real=True, comments=True, tag="e")
    numbers.refuse_lines(~numbers.tagged, f"expected {_EDGE_FORM}")
    rows = numbers.rows((3, 4), _EDGE_FORM)
    numbers.refuse_non_nodes(rows, slice(1, 3), header.size)
    ends = rows[:, 1:3]

    # Some files list each edge in both directions, yet count it once.
    doubled = len(rows) == 2 * header.entries == 2 * len(np.unique(np.sort(ends), axis=0))
    if not doubled:
        header.check_entries(len(rows), "edges")
    weights = integers_if_whole(rows[:, 3]) if rows.shape[1] == 4 else None
    # The format serves many problems, and only the suffix `.col` names one that has a model.
    return graph_instance("coloring" if source.suffix == ".col" else None, header.size, ends, weights)
