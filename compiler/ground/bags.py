"""Calls whose argument is a bag: they do not heed its order, so lists in it can be walked by member."""

from lsm.compiler.columns import group_offsets, join, stable_order
from lsm.compiler.ground.arithmetic import operate
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.logic import quantify
from lsm.compiler.ground.loops import gather
from lsm.compiler.ground.merging import concat, concat_guards
from lsm.compiler.ground.registry import BUILT_INS
from lsm.compiler.ground.sequences import Items
from lsm.compiler.ground.totals import total
from lsm.compiler.ground.values import Numbers, Paths, Value
from lsm.compiler.ground.walks import walk_along
from lsm.dsl import syntax
from lsm.dsl.syntax import Expression


def call(node: syntax.Call, frame: Frame) -> Value | None:
    """None unless it is such a call."""
    assert frame.world.lists
    if frame.world.lists.known is not None or not node.arguments:
        return None
    source, others = node.arguments[0], node.arguments[1:]
    if isinstance(source, syntax.Comprehension) and source.kind != "set":
        if node.name == "sum":
            return Numbers(total(frame, source.item, source.clauses))
        if node.name == "len" and source.kind == "list":
            ones = syntax.Call(node.place, "len", (syntax.Display(node.place, "list", (source.item,)),))
            return Numbers(total(frame, ones, source.clauses))
        if node.name in ("any", "all"):
            # Order counts only where an item could be undefined.
            items, deferred = gather(frame, source.item, source.clauses, ordered=False)
            return None if deferred else quantify(frame, items, [], every=node.name == "all")
    built_in = BUILT_INS[node.name]
    if not built_in.takes_bag or (others and built_in.most is None):  # as in min(a, b)
        return None
    value = _bag(frame, source)
    first = value if node.name == "len" else bag_of(frame, value)
    return built_in.function(frame, first, *map(frame.evaluate, others))


def _bag(frame: Frame, node: Expression) -> Value:
    if isinstance(node, syntax.Comprehension):
        items, deferred = gather(frame, node.item, node.clauses, ordered=False)
        for part in deferred:
            frame.report(part.faults)
        return items.as_sets(frame.world) if node.kind == "set" else items.as_lists()
    if isinstance(node, syntax.Call) and node.name == "set" and node.arguments:
        return BUILT_INS["set"].function(frame, bag_of(frame, _bag(frame, node.arguments[0])))
    if isinstance(node, syntax.Chain) and node.operators == ("+",):
        left, right = (_bag(frame, operand) for operand in node.operands)
        frame.world.place = node.places[0]
        return operate(frame, "+", left, right)
    return frame.evaluate(node)


def bag_of(frame: Frame, value: Value) -> Value:
    """List variables as lists of their items in any order."""
    if not (isinstance(value, Paths) and (walk := walk_along(frame.world, value))):
        return value
    visits = [*walk.ends(), walk.members()]
    rows = join([visit.rows for visit in visits])
    order = stable_order(rows)
    present = concat_guards([(visit.present, len(visit.rows)) for visit in visits])
    items = concat(frame.world, [visit.items for visit in visits]).take(order)
    offsets = group_offsets(rows, len(value))
    return Items(items, offsets).kept(frame.world, None if present is None else present[order]).as_lists()
