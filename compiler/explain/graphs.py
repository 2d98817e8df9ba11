"""The graph whose nodes or edges index an array."""

from lsm.compiler.ground.arrays import Stored
from lsm.compiler.ground.graphs import Graph
from lsm.compiler.ground.plain import to_python
from lsm.compiler.ground.values import Graphs
from lsm.compiler.ground.variables import VariableArray
from lsm.compiler.ground.world import World


def graphs_in(world: World) -> list[Graph]:
    columns = (array.entries for array in world.names.values() if isinstance(array, Stored))
    return [graph for column in columns if isinstance(column, Graphs) for graph in column.graphs]


def graph_of(world: World, array: VariableArray) -> tuple[Graph, bool] | None:
    """That graph, and whether the entries are its edges rather than its nodes. They are in its order."""
    if len(array.layout.axes) != 1 or not array.layout.size:
        return None
    for graph in graphs_in(world):
        for over_edges, members in ((True, graph.edges), (False, graph.nodes)):
            if members is array.layout.axes[0].members or (
                len(members) == array.layout.size and to_python(world, members, frozen=True) == array.keys()
            ):
                return graph, over_edges
    return None
