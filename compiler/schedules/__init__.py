"""Finds a schedule in a model: points in time, the arcs between them, resources, and what lateness costs."""

from functools import partial

import numpy as np

from lsm.compiler.circuit import Terms
from lsm.compiler.circuit.operations import component_roots
from lsm.compiler.columns import Array, distinct, join
from lsm.compiler.routes.lags import find_lags
from lsm.compiler.routes.reading import Reading
from lsm.compiler.schedules import calendars, discovery, precedences, spacing
from lsm.compiler.schedules.charges import Charges, bends_of, charges_of
from lsm.compiler.schedules.clauses import clauses_of
from lsm.compiler.schedules.cliques import Disjunctions, machines_of
from lsm.compiler.schedules.points import Points
from lsm.compiler.schedules.precedences import Arcs
from lsm.compiler.schedules.resources import Resources, declared_resources
from lsm.compiler.schedules.schedule import Draft, Schedule, numbered
from lsm.compiler.schedules.sequences import sequences_of
from lsm.compiler.structure.outline import Outline
from lsm.compiler.tabular import TooLarge

__all__ = ["Schedule", "find"]


def find(outline: Outline) -> Schedule | None:
    try:
        return _find(outline) if discovery.may_have_schedule(outline) else None
    except TooLarge:
        return None


def _find(outline: Outline) -> Schedule | None:
    points, levels = Points(outline), [atoms.terms for atoms in outline.levels]
    along = find_lags(Reading(outline, outline.measures)) if outline.measures else []
    lags = next((lags for lags in along if lags.is_plain), None)
    if lags:
        points.add(points.circuit.variable_nodes[lags.start[lags.start >= 0]], np.ones(1))
    resources, declared = declared_resources(points, levels[0])
    clauses = clauses_of(points.support, levels[0], points.is_straight)
    discovery.add_contenders(points, clauses)
    if not points.stride.any():
        return None
    bends = [bends_of(points, atoms) for atoms in levels[1:]]
    maxima = discovery.add_followers(points, Terms.concat([clauses.conditions, *(b.argument for b in bends)]))
    definitions, is_broken = precedences.maximum_arcs(points, maxima)
    found = precedences.sort_clauses(points, clauses, len(levels[0]), is_broken)
    if precedences.merge_linked(points, found.arcs, resources.tasks.point):
        definitions, is_broken = precedences.maximum_arcs(points, maxima)
        found = precedences.sort_clauses(points, clauses, len(levels[0]), is_broken)
    flags, flagged, replaced = precedences.flagged_disjunctions(points, found.arcs, levels)
    arcs = found.arcs[np.delete(np.arange(len(found.arcs)), replaced)]
    is_faithful = bool((points.alias == np.arange(len(points.alias))).all())
    is_faithful &= bool(found.arcs.lag.waives[found.arcs.lag.offsets[replaced]].all())
    one_way, replaced = spacing.guarded_as_pairs(points, arcs, found.disjunctions)
    arcs = arcs[np.delete(np.arange(len(arcs)), replaced)]
    for pairs in (Disjunctions.concat([found.disjunctions, one_way]), flagged):
        if len(pairs):
            chains, leads = _chains(len(points.circuit), arcs), partial(spacing.least_leads, points, arcs)
            machines, is_stricter = machines_of(points.support, pairs, chains, leads)
            resources, is_faithful = resources + machines, is_faithful and not is_stricter
    if not (lags or resources.tasks.point.any()) or _is_timed(points, resources):
        return None
    sequences = None
    if outline.measures:
        sequences, machines = sequences_of(points.circuit, outline.measures.deals, lags)
        resources, is_faithful = machines + resources, is_faithful and not (lags and lags.deadline)

    charged = [charges_of(points, b, level, is_broken) for level, b in enumerate(bends, 1)]
    covered = [found.covered | (lags.covered if lags else False), *(mask for _, mask in charged)]
    covered[0][declared] = True
    late = arcs[arcs.target == 0]
    charges = Charges.concat([Charges.deadlines(late.source, late.lag), *(charges for charges, _ in charged)])
    arcs = arcs[arcs.target > 0]
    arcs = Arcs.concat([arcs, _needed(definitions, join([arcs.source, charges.point]))])
    calendar, bans = _calendars(points, outline, covered[0], found.windows)
    draft = Draft(covered, arcs, resources.merged(), charges, flags, sequences, calendar, bans, is_faithful)
    return numbered(points, outline, draft)


def _is_timed(points: Points, resources: Resources) -> bool:
    """Whether something that was taken for a choice has turned out to be a time."""
    choices = join([resources.tasks.first, resources.tasks.second])
    is_time = points.stride[points.circuit.variable_nodes[choices[choices >= 0]]].any()
    return bool(is_time or not points.is_part(resources.capacity.parts.node).all())


def _chains(size: int, arcs: Arcs) -> Array:
    """For each point a number that it shares with those on one chain of arcs, such as a job's."""
    source, target = np.divmod(distinct(arcs.source * size + arcs.target), size)
    inner = (source > 0) & (target > 0) & (np.bincount(target, minlength=size)[target] == 1)
    inner &= np.bincount(source[inner], minlength=size)[source] == 1
    return component_roots(size, np.column_stack([source[inner], target[inner]]))


def _needed(definitions: Arcs, used: Array) -> Arcs:
    """The arcs of those maxima that something depends on."""
    needed = np.isin(definitions.target, used)
    while (more := np.isin(definitions.target, definitions.source[needed]) & ~needed).any():
        needed |= more
    return definitions[needed]


def _calendars(
    points: Points, outline: Outline, covered: Array, windows: tuple[Array, Array, Array]
) -> tuple[Array, calendars.Calendars]:
    """Each variable's calendar. The constraints that they stand for are marked as covered."""
    circuit, support, atoms = points.circuit, points.support, outline.levels[0].terms
    is_unary = support.is_unary(atoms.node) & ~points.is_shuffled[support.first[atoms.node]]
    rows = (is_unary & ~covered).nonzero()[0]
    taken, calendar, bans = calendars.tabulated_bans(support, atoms[rows])
    covered[rows[taken]] = True
    leader = circuit.first[points.alias[circuit.variable_nodes]]
    variable = leader[support.first[atoms.node[rows[taken]]]]
    number, merged = calendars.combined(
        len(leader), variable, calendar, bans, (circuit.first[windows[0]], *windows[1:])
    )
    return number[leader], merged
