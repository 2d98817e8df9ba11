"""Readers for standard instance files, one module a format."""

import re
from collections.abc import Callable
from typing import NamedTuple

from lsm.readers import cnf, dimacs_graph, gset, jobshop, networks, psplib, solomon, tsplib, vrplib, wcnf
from lsm.readers.instance import Instance
from lsm.readers.source import Source


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    opening: str
    """A pattern for how such a file starts, for when its name does not tell."""
    read: Callable[[Source], Instance]


_COMMENTS = r"(?:\s*c(?:[ \t].*)?\n)*+\s*"

FORMATS = (
    Format("DIMACS CNF", (".cnf",), _COMMENTS + r"p\s+cnf\s", cnf.read),
    Format("WCNF", (".wcnf",), _COMMENTS + r"(?:p\s+wcnf|h)\s", wcnf.read),
    Format("DIMACS graph", (".col", ".edge", ".clq"), _COMMENTS + r"p\s+(?:edge|col)", dimacs_graph.read),
    Format("job shop", (".jss", ".jsp"), jobshop.OPENING, jobshop.read),
    Format("Gset", (".gset",), r"\s*\d+[ \t]+\d+[ \t]*(?:\n|$)", gset.read),
    Format("VRPLIB", (".vrp",), r"(?:\s*\w+[ \t]*:.*\n)*?\s*TYPE\s*:\s*\w*VRP", vrplib.read),
    Format("TSPLIB", (".tsp", ".atsp", ".hcp"), r"\s*(?:NAME|TYPE|COMMENT|DIMENSION)\s*:", tsplib.read),
    Format("Solomon", (), solomon.OPENING, solomon.read),
    Format("PSPLIB", (".sm", ".mm"), r"\s*\*+\s*file with basedata", psplib.read),
    Format("GraphML", (".graphml",), r"\s*(?:<\?xml[^>]*>\s*)?<graphml\b", networks.read_graphml),
    Format("GML", (".gml",), r"\s*(?:Creator\s.*\s*)?graph\s*\[", networks.read_gml),
)


def find_format(source: Source) -> Format | None:
    """The format that the file's suffix names, or else the one that its first lines show."""
    by_suffix = (form for form in FORMATS if source.suffix in form.suffixes)
    by_opening = (form for form in FORMATS if re.match(form.opening, source.text))
    return next(by_suffix, None) or next(by_opening, None)
