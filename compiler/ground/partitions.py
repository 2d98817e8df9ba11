"""`Partition` and `Disjoint`. Where `links` has put their lists in one deal, they hold by construction."""

from lsm.compiler.circuit import Terms
from lsm.compiler.circuit.deals import Fact
from lsm.compiler.columns import Array, has_repeats, is_uniform, lengths, offsets_of, owners, spans
from lsm.compiler.ground.bags import bag_of
from lsm.compiler.ground.frames import Frame
from lsm.compiler.ground.lists import ListVariables
from lsm.compiler.ground.logic import violation
from lsm.compiler.ground.registry import built_in
from lsm.compiler.ground.sequences import Items, as_collection, count_distinct, spread
from lsm.compiler.ground.values import Paths, Value, zeros
from lsm.compiler.ground.vectors import lookup, steps, total_by_row


@built_in(
    "Disjoint(lists)", h="shared: the number of items less the number of distinct ones, over all the lists"
)
def _disjoint(frame: Frame, value: Value) -> Value:
    return _shared_out(frame, spread(frame.world, as_collection(frame, value)), fully=False)


@built_in("Partition(lists)", h="misplaced: how far each member is from being in just one list, summed")
def _partition(frame: Frame, value: Value) -> Value:
    lists = spread(frame.world, as_collection(frame, value))
    is_plain = isinstance(lists.values, Paths) and lists.values.is_bare and lists.present is None
    if len(lists.values) and not is_plain:
        raise frame.world.error("Partition takes variables of type list(S), picked by data, to know S")
    return _shared_out(frame, lists, fully=True)


def _shared_out(frame: Frame, lists: Items, fully: bool) -> Value:
    world, algebra, paths = frame.world, frame.world.algebra, lists.values
    if isinstance(paths, Paths) and lists.present is None and _are_whole_deals(paths, lists.offsets, fully):
        return violation(world, _strays(paths.variables, paths.numbers, lists.offsets))
    inner = frame.child(lists.owner)
    each = spread(world, as_collection(inner, bag_of(inner, paths)))
    each = each.kept(world, None if lists.present is None else lists.present[each.owner])
    frame.absorb(inner, lists.present)
    items = Items(each.values, each.offsets[lists.offsets], each.present)
    different = count_distinct(world, items)
    h = algebra.subtract(items.count(world), different)
    if fully and isinstance(paths, Paths):
        h = algebra.add(
            h, algebra.subtract(paths.variables.union(paths.numbers, lists.offsets).count, different)
        )
    return violation(world, h)


def _are_whole_deals(paths: Paths, offsets: Array, fully: bool) -> bool:
    if paths.is_data or not paths.is_bare:
        return False
    deals, deal = paths.variables.deals, paths.variables.deal_of(paths.numbers)
    is_whole = (lengths(offsets)[owners(offsets)] == deals.lists[deal]) & (deals.spare[deal] * fully == 0)
    return bool(is_whole.all() and (is_uniform(deal, offsets) & ~has_repeats(paths.numbers, offsets)).all())


def _strays(variables: ListVariables, numbers: Array, offsets: Array) -> Terms:
    """For each deal, how many members are in a list whose own set lacks them."""
    world, deals, deal = variables.world, variables.deals, variables.deal_of(numbers)
    if (variables.dealt.axis == variables.declared.axis)[numbers].all():
        return zeros(len(offsets) - 1)
    rows = lengths(offsets).nonzero()[0]
    leading = numbers[offsets[rows]]
    members, seats = (counts[deal[offsets[rows]]] for counts in (deals.members, deals.lists + deals.spare))
    world.spend(members * seats)
    own = variables.everything(variables.declared[numbers])
    ranks = variables.find(variables.dealt[numbers[own.owner]], own.values)[0].const
    origins, row = offsets_of(members * seats), rows.searchsorted(owners(offsets))[own.owner]
    seat = (variables.places[numbers] - deals.list_offsets[deal])[own.owner]
    barred = spans(0 * members, members * seats) % seats.repeat(members * seats)
    barred = (barred < deals.lists[deal[offsets[rows]]].repeat(members * seats)) * 1
    barred[origins[row] + ranks * seats[row] + seat] = 0
    ends = offsets_of(members)
    row, rank = owners(ends), steps(ends)
    owner = variables.of_members(Fact.OWNER, leading[row], Terms.data(rank))
    astray = lookup(world, barred, world.algebra.affine(owner, shift=origins[row] + rank * seats[row]))
    return total_by_row(world, [(rows[row], astray)], len(offsets) - 1)
