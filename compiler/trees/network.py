"""The edges and nodes that trees are made of, and their variables."""

from dataclasses import dataclass, fields, replace

import numpy as np

from lsm.compiler.circuit.operations import count_components
from lsm.compiler.columns import Array, distinct, offsets_of
from lsm.compiler.structure.connectivity import CONSTANT, FORMULA, Connectivity
from lsm.compiler.structure.outline import Outline


@dataclass(frozen=True)
class Network:
    """Graphs side by side, each of which has one tree. All variables are Booleans, each used once."""

    # By edge that can be in a tree.
    ends: Array
    variable: Array  # or -1 if it must be
    on: Array  # the value that chooses it
    # By node.
    tree: Array
    required: Array
    node_variable: Array  # or negative
    node_on: Array
    # The variables of the other edges.
    idle: Array
    idle_value: Array

    @property
    def nodes(self) -> int:
        return len(self.tree)

    @property
    def held(self) -> Array:
        variables = np.concatenate([self.variable, self.node_variable, self.idle])
        return variables.compress(variables >= 0)


def network(outline: Outline, found: Connectivity, row: int) -> Network | None:
    """That of one atom, unless its switches are too entangled or it has no tree."""
    circuit = outline.analysis.circuit
    size, ends = circuit.graphs[circuit.argument(found.nodes[row : row + 1], 0).const[0]]
    switches, edges = slice(*found.offsets[row : row + 2]), len(ends)
    padding = (0, edges + size - len(found.variable[switches]))  # nodes without a switch are chosen
    variable = np.pad(found.variable[switches], padding, constant_values=CONSTANT)
    literal = np.pad(found.literal[switches], padding)
    live, on = variable[variable >= 0], literal >> 1 ^ literal & 1
    is_plain = (circuit.sizes[live] == 2).all() and len(distinct(live)) == len(live)
    if not is_plain or (variable[:edges] == FORMULA).any() or (variable[:edges] < 0).all():
        return None
    fixed, barred = ((variable == CONSTANT) & (on == value) for value in (0, 1))
    usable = ~barred[:edges] & ~barred[edges:][ends].any(axis=1) & (ends[:, 0] != ends[:, 1])
    required, backbone = fixed[edges:].copy(), ends[fixed[:edges]]
    required[backbone] = True
    terminals = required.nonzero()[0]
    tied = np.concatenate([ends[usable], np.column_stack([terminals[1:], terminals[:-1]])])
    is_joined = count_components(size, tied) == count_components(size, ends[usable])
    is_acyclic = usable[fixed[:edges]].all() and count_components(size, backbone) == size - len(backbone)
    idle = (~usable & (variable[:edges] >= 0)).nonzero()[0]
    if not (is_joined and is_acyclic and (usable & ~fixed[:edges]).any()):
        return None
    by_edge = ends[usable], variable[:edges][usable], on[:edges][usable]
    by_node = np.zeros(size, np.int64), required, variable[edges:], on[edges:]
    return Network(*by_edge, *by_node, variable[idle], 1 - on[idle])


def join_networks(parts: list[Network]) -> Network:
    firsts = offsets_of(np.array([part.nodes for part in parts]))
    parts = [replace(part, ends=part.ends + firsts[k], tree=part.tree + k) for k, part in enumerate(parts)]
    return Network(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Network)))
