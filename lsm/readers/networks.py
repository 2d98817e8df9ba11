"""GraphML and GML, through NetworkX. An edge's `weight` is read, and all other attributes are left."""

import re
from collections.abc import Callable
from typing import Any

from lsm.compiler.ground.nested import PLAIN_INTEGER
from lsm.dsl.errors import DataError
from lsm.readers.instance import Instance
from lsm.readers.source import Source


def read_graphml(source: Source) -> Instance:
    import networkx as nx

    graph = _parse(source, "GraphML", lambda text: nx.parse_graphml(text.lstrip()))
    if "weight" in (defaults := graph.graph.get("edge_default", {})):
        for *_, attributes in graph.edges(data=True):
            attributes.setdefault("weight", defaults["weight"])
    return _instance(graph, {node: node for node in graph})


def read_gml(source: Source) -> Instance:
    """Nodes go by their labels, if those tell them all apart, and otherwise by their ids."""
    import networkx as nx

    graph = _parse(source, "GML", lambda text: nx.parse_gml(text, label="id"))
    labels = {node: label for node, label in graph.nodes(data="label") if isinstance(label, str | int)}
    are_distinct = len(set(map(str, labels.values()))) == len(graph)
    return _instance(graph, labels if are_distinct else {node: node for node in graph})


def _parse(source: Source, form: str, parse: Callable[[str], Any]) -> Any:
    try:
        return parse(source.text)
    except MemoryError:
        raise
    except Exception as error:  # NetworkX lets errors of many kinds through.
        message = f"this is not valid {form}: {error}"
        if place := re.search(r"line (\d+), column \d+|at \((\d+), \d+\)", message):
            raise DataError(f"{source.name}:{place[1] or place[2]}: {message}") from None
        raise DataError(f"{source.name}: {message}") from None


def _instance(graph: Any, names: dict[Any, Any]) -> Instance:
    import networkx as nx

    if all(PLAIN_INTEGER.fullmatch(str(name)) for name in names.values()):
        names = {node: int(name) for node, name in names.items()}
    return Instance(None, {"G": lambda: nx.relabel_nodes(graph, names)})
