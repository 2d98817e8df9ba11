"""Decides which lists share a deal, which must be settled before any statement looks into one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.loops import Turns
from lsm.compiler.ground.sequences import as_collection, spread
from lsm.compiler.ground.values import Paths
from lsm.compiler.ground.world import World
from lsm.dsl import syntax
from lsm.dsl.errors import Place


@dataclass(frozen=True, eq=False)
class Link:
    """A `Partition` or `Disjoint` that must hold, once for each turn of some clauses."""

    place: Place
    call: syntax.Call
    clauses: tuple[syntax.Clause, ...]


def with_links_first(statements: Sequence[syntax.Statement]) -> list[syntax.Statement | Link]:
    """All variables, then the links, then the rest; and each let before its first use."""
    found = [found for node in statements for found in _links_in(node)]
    links = sorted(found, key=lambda link: link.call.name != "Partition")
    declared = _with_lets(
        statements, {s.name for s in statements if isinstance(s, syntax.Param | syntax.Var)}
    )
    needed = _with_lets(statements, {name for it in links for name in syntax.names_used(it.clauses, it.call)})
    return list(dict.fromkeys([*declared, *needed, *links, *statements]))


def _links_in(node: syntax.Statement) -> Iterator[Link]:
    if isinstance(node, syntax.Constraint) and node.penalty is None:
        is_joint = isinstance(node.condition, syntax.Logic) and node.condition.operator == "and"
        for part in syntax.children(node.condition) if is_joint else [node.condition]:
            if isinstance(part, syntax.Call) and part.name in ("Partition", "Disjoint"):
                yield Link(node.place, part, node.clauses)


def _with_lets(statements: Sequence[syntax.Statement], names: set[str]) -> list[syntax.Statement]:
    """The declarations of the names, and of all that they use."""
    needed: list[syntax.Statement] = []
    for node in reversed(statements):
        if isinstance(node, syntax.Param | syntax.Var | syntax.Let) and node.name in names:
            names |= node.free_names
            needed.append(node)
    return needed[::-1]


def link(world: World, required: Link) -> None:
    for frame in Turns(Frame(world), required.clauses):
        value, faults = frame.attempt(required.call.arguments[0])
        lists = spread(world, as_collection(frame, value))
        is_sure = frame.present is None and lists.present is None and not faults
        if is_sure and isinstance(paths := lists.values, Paths) and paths.is_bare:
            for start, stop in pairwise(lists.offsets.tolist()):
                if start < stop:
                    paths.variables.link(paths.numbers[start:stop], required.call.name == "Disjoint")


def chained_permutations(program: syntax.Program) -> set[str]:
    """The permutations along whose neighbours a constraint ties other variables, such as start times.

    As deals, they give one constraint for each member instead of one for each position.
    """
    sources: dict[str, frozenset[str]] = {}  # for each name, the variables that it rests on
    chained: set[str] = set()

    def variables_in(names: frozenset[str]) -> frozenset[str]:
        return frozenset[str]().union(*(sources.get(name, ()) for name in names))

    def pickers(node: syntax.Expression) -> frozenset[str]:
        if not isinstance(node, syntax.Index) or not (picked := variables_in(node.base.free_names)):
            return frozenset()
        return variables_in(syntax.names_used((), *node.indices)) - picked

    permutations = {
        s.name for s in program.statements if isinstance(s, syntax.Var) and s.type.kind == "permutation"
    }
    for node in program.statements if permutations else ():
        if isinstance(node, syntax.Var | syntax.Let):
            is_let = isinstance(node, syntax.Let)
            sources[node.name] = variables_in(node.free_names) if is_let else frozenset([node.name])
        elif isinstance(node, syntax.Constraint):
            tied = variables_in(node.condition.free_names)
            for loop in node.clauses:
                if isinstance(loop, syntax.Loop) and isinstance(call := loop.source, syntax.Call):
                    along = variables_in(call.free_names)
                    chained |= along if call.name == "pairwise" and tied - along else set()
            # By indices, that is a comparison of two entries which one permutation picks.
            for comparison in syntax.descendants(node.condition) if len(tied) > 1 else ():
                if isinstance(comparison, syntax.Comparison):
                    counts = Counter(
                        name for part in syntax.descendants(comparison) for name in pickers(part)
                    )
                    chained |= {name for name, count in counts.items() if count > 1}
    return chained & permutations
