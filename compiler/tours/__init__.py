"""Finds a tour: a permutation that is judged by the arcs between its neighbouring members."""

from dataclasses import dataclass

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.columns import Array, lengths
from lsm.compiler.structure.outline import Outline, Structure
from lsm.compiler.tours.candidates import Candidates, find_candidates
from lsm.compiler.tours.costs import Folded, fold, from_table
from lsm.compiler.tours.families import Family, Layout, within_limits
from lsm.compiler.tours.links import Links, find_links

_FEWEST = 11  # cities; with fewer, all tours are soon gone through
_MOST_GROUPS = 4  # that are looked at
_MOST_ASIDE = 4  # atoms for each city; with more, as where all pairs have a cost, neighbours say too little
_MOST_PINS = 64
_MANY_TIES = 64  # an objective whose arcs differ by no more leaves much to the next one


@dataclass(frozen=True)
class Positions:
    """A tour that the model has as a permutation."""

    variable: Array  # by position
    inverse: int  # the first of the position variables, or -1

    def write(self, values: Array, order: Array) -> None:
        values[self.variable] = order
        if self.inverse >= 0:
            values[self.inverse + order] = np.arange(len(order))

    def read(self, values: Array) -> Array:
        order: Array = values[self.variable]
        return order


@dataclass(frozen=True, eq=False)
class Tour(Structure):
    spelling: Positions | Links
    folded: Folded
    candidates: Candidates
    scales: Array  # by level: its weight in the costs; 0 for objectives that are left to other methods
    pin: tuple[int, int] | None  # of a closed tour: a member, and the position that it must have


def find(outline: Outline) -> Tour | None:
    groups = outline.groups
    sizes = lengths(groups.offsets)
    for group in np.argsort(-sizes, kind="stable")[:_MOST_GROUPS].tolist():
        stretch, size = slice(*groups.offsets[group : group + 2]), sizes[group]
        members = groups.members[stretch]
        is_whole = (outline.analysis.circuit.sizes[members] == size).all()
        if size >= _FEWEST and is_whole and np.array_equal(groups.values[stretch], np.arange(size)):
            position = np.full(len(outline.analysis.circuit.sizes) + 1, -2, np.int32)
            position[members] = np.arange(size)
            support = outline.analysis.support
            layouts = [Layout(support, a.terms, level, position) for level, a in enumerate(outline.levels)]
            if tour := _tour(outline, group, layouts):
                return tour
    links = find_links(outline)
    if links is None or len(links.cost) < _FEWEST:
        return None
    covered, folded = [np.ones(len(atoms), bool) for atoms in outline.levels], from_table(links.cost)
    return Tour("tour", covered, links, folded, find_candidates(folded.costs), np.ones(len(covered)), None)


def _tour(outline: Outline, group: int, layouts: list[Layout]) -> Tour | None:
    families = [family for layout in layouts for family in layout.arcs()]
    if not families:
        return None
    scales, size = _scales(outline, families), layouts[0].size
    covered = [np.full(len(atoms), not scale) for atoms, scale in zip(outline.levels, scales, strict=True)]
    families, layouts = [f for f in families if scales[f.level]], layouts[: np.count_nonzero(scales)]
    main = min((family.level for family in families if family.level), default=0)
    closed = any(len(family.closing) for family in families if family.level == main)
    families += [family for layout in layouts for family in layout.wishes()]

    pins, ends = _pins(outline, group, layouts[0]), np.zeros((2, size))
    end_atoms = [_end_costs(layout, scales[layout.level], ends) for layout in layouts]
    for side, position in enumerate((0, size - 1)):
        if position in pins:
            ends[side] += scales[0] * (np.arange(size) != pins[position][0])
            end_atoms[0] = np.append(end_atoms[0], pins[position][1])
    varies = np.ptp(ends, axis=1) > 1e-12 * np.abs(ends).max(axis=1)
    # With its first city known, a closed tour is a path whose last city pays for the way back.
    is_cut = 0 in pins and closed and (varies[1] or not all(len(family.closing) for family in families))
    is_path, pin = is_cut or not closed, None
    families = within_limits([family for family in families if is_path or len(family.closing)], size)
    for family in families:
        covered[family.level][family.atoms] = True
        covered[family.level][family.closing] = closed
        if is_cut and len(family.closing):
            back = family.costs(outline.analysis.support, np.arange(size), np.full(size, pins[0][0]))
            ends[1] += scales[family.level] * back
    if not is_path and pins:
        position, (member, atoms) = next(iter(pins.items()))
        pin, covered[0][atoms] = (member, position), True
    for mask, atoms, layout in zip(covered, end_atoms, layouts, strict=False):
        own = np.zeros((2, size))
        _end_costs(layout, 1, own)
        mask[atoms] |= is_path or (np.ptp(own) <= 1e-12 * np.abs(own).max() and bool(layout.level))
    if sum(np.count_nonzero(~mask) for mask in covered) > _MOST_ASIDE * size:
        return None
    folded = fold(outline.analysis.support, families, scales, ends if is_path else None, size)
    groups = outline.groups
    positions = Positions(groups.members[groups.offsets[group] :][:size], int(groups.inverse[group]))
    return Tour("tour", covered, positions, folded, find_candidates(folded.costs), scales, pin)


def _scales(outline: Outline, families: list[Family]) -> Array:
    """Weights that rank the levels, down to the first objective whose arcs seldom leave a tie."""

    def spread(terms: Terms) -> float:
        low, high = outline.analysis.circuit.bounds(terms)
        return float(np.minimum(high - low, 1e30).sum())

    levels, last = outline.levels, len(outline.levels) - 1
    for family in reversed(families):
        if family.level and (spread(family.term) > _MANY_TIES or not levels[family.level].is_whole.all()):
            last = family.level
    scales, later = np.zeros(len(levels)), 0.0
    for level in reversed(range(last + 1)):
        reach = spread(levels[level].terms) if level else 0
        finest = 1 if not level or levels[level].is_whole.all() else 1e-6 * reach or 1
        scales[level] = 2.0 ** np.ceil(np.log2(2 * later / finest)) if later else 1
        later += scales[level] * reach
    return scales


def _pins(outline: Outline, group: int, hard: Layout) -> dict[int, tuple[int, Array]]:
    """For each position that a constraint gives to one member: the member, and the constraint."""
    support, inverse = outline.analysis.support, outline.groups.inverse[group]
    variable = support.first[hard.terms.node]
    is_inverse = (inverse >= 0) & (inverse <= variable) & (variable < inverse + hard.size)
    atoms = np.flatnonzero(support.is_unary(hard.terms.node) & (is_inverse | (hard.first >= 0)))
    is_inner = (hard.first[atoms] > 0) & (hard.first[atoms] < hard.size - 1)
    pins = {}
    for atom in atoms[is_inner.argsort(kind="stable")][:_MOST_PINS, None]:
        if len(allowed := np.flatnonzero(hard.table(atom) <= 0)) == 1:
            is_of_member = is_inverse[atom[0]]
            pair = (
                (allowed[0], variable[atom[0]] - inverse)
                if is_of_member
                else (hard.first[atom[0]], allowed[0])
            )
            pins[int(pair[0])] = int(pair[1]), atom
    return pins


def _end_costs(layout: Layout, scale: float, ends: Array) -> Array:
    """Add what each member costs as the first and as the last, beyond its cost between. Returns the atoms."""
    stops = layout.stops() if layout.level else []
    atoms = [layout.unary(0), layout.unary(layout.size - 1)]
    between = sum(layout.table(family.atoms[:1]) for family in stops)
    for side in range(2):
        table = layout.table(atoms[side]) - between
        ends[side] += scale * (table if layout.level else table > 0)
    return np.concatenate([*atoms, *(family.atoms for family in stops)])
