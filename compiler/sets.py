"""Lists whose order nothing reads are sets. Each member then gets a plain variable: its list."""

from dataclasses import dataclass, replace

import numpy as np

from lsm.compiler.circuit import Circuit, Terms
from lsm.compiler.circuit.deals import Deals, Fact
from lsm.compiler.columns import Array, join, offsets_of, owners, spans
from lsm.compiler.presolve import Stage, Translation
from lsm.compiler.presolve.stage import Rewrite
from lsm.compiler.proximity.measures import measure

_MOST_TERMS = 1_000_000
_DROPPED_BITS = 16  # of a total of floats, so that doubles can hold it


@dataclass(frozen=True)
class SetTranslation(Translation):
    """The members' variables count as the model's last."""

    written: Circuit

    @property
    def deals(self) -> Deals:
        assert self.written.deals
        return self.written.deals

    @property
    def arrays(self) -> list[Array]:
        return np.split(self.stands_for[len(self.written.sizes) :], self.deals.member_offsets[1:-1])

    def to_model(self, values: Array) -> Array:
        deals, (assignment, seat) = self.deals, np.split(super().to_model(values), [len(self.written.sizes)])
        deal, member = owners(deals.member_offsets), spans(0 * deals.members, deals.members)
        is_listed = seat < deals.lists[deal]
        deals.write(assignment, (deals.list_offsets[deal] + seat)[is_listed], member[is_listed])
        self.written.complete(assignment)
        return assignment

    def from_model(self, assignment: Array, count: int) -> Array:
        deals, (lists, members) = self.deals, self.deals.read(assignment)
        seat, deal = deals.lists.repeat(deals.members), deals.deal_of[lists]
        seat[deals.member_offsets[deal] + members] = lists - deals.list_offsets[deal]
        return super().from_model(np.append(assignment[: len(self.written.sizes)], seat), count)


def as_sets(stage: Stage, written: Circuit) -> Stage:
    """The first stage without its deals, if no order matters and their sums are not too many to spell out."""
    deals, circuit, algebra = written.deals, stage.circuit, stage.rules.algebra
    if not deals or deals.facts.keys() - {Fact.OWNER, Fact.LENGTH} or any(t.of_pairs for t in deals.totals):
        return stage
    measures, lengths = measure(written), deals.variables(Fact.LENGTH)
    assert measures
    # A length is a total too, of a table of ones.
    table = np.append(measures.table, np.ones(deals.members.max(initial=0)))
    origin = np.append(np.full(len(lengths), len(measures.table)), measures.origin)
    place, unit = (
        np.append(np.arange(len(lengths)), measures.place),
        np.append(np.ones(len(lengths)), measures.unit),
    )
    deal, (cells,) = deals.deal_of[place], table.nonzero()
    first = cells.searchsorted(origin)
    counts = cells.searchsorted(origin + deals.members[deal]) - first
    if counts.sum() > _MOST_TERMS:
        return stage

    sizes, row, cell = deals.sizes(Fact.OWNER), owners(offsets_of(counts)), cells[spans(first, counts)]
    seats = circuit.variables(sizes)
    seat = seats[(deals.member_offsets[deal] - origin)[row] + cell]
    holds = stage.rules.is_zero(algebra.affine(seat, shift=(deals.list_offsets[deal] - place)[row]))
    step = np.where(unit == 1, 1, 2**_DROPPED_BITS)[row]
    weights = np.rint(table[cell] / unit[row] / step).astype(np.int64) * step
    sums = stage.rules.total(stage.rules.settle(algebra.affine(holds, weights)), offsets_of(counts))
    sums = algebra.affine(sums, shift=-np.append(0 * lengths, measures.least))

    circuit.deals = None
    dealt = set(deals.first[deals.tokens > 0].tolist())
    circuit.permutations = {first: kept for first, kept in circuit.permutations.items() if first not in dealt}
    widened = replace(
        stage,
        low=np.append(stage.low, 0 * sizes),
        high=np.append(stage.high, sizes - 1),
        stands_for=np.arange(len(circuit.sizes)),
    )
    facts = deals.variables(Fact.OWNER)
    variables, definitions = (
        join([facts, lengths, measures.variable]),
        Terms.concat([seats[: len(facts)], sums]),
    )
    return widened.rewritten(Rewrite([(variables, definitions)]))


def translation_of(stage: Stage, written: Circuit) -> Translation:
    translation = stage.translation()
    return (
        SetTranslation(**vars(translation), written=written)
        if written.deals and not stage.circuit.deals
        else translation
    )
