"""Links lists that the constraints keep disjoint in other words than `Partition` or `Disjoint`."""

from dataclasses import replace

import numpy as np

from lsm.compiler.circuit.deals import Fact
from lsm.compiler.columns import Array, distinct, fingerprint, groups, is_uniform, lengths, reduce_rows
from lsm.compiler.ground import Grounded, ground_again
from lsm.compiler.presolve import first_stage
from lsm.compiler.structure.linear import linear_atoms


def relinked(model: Grounded) -> Grounded:
    if not (links := _implied_links(model)):
        return model
    model.world.implied_links = links
    again = ground_again(model, model.program.statements, {})
    return replace(again, program=model.program, warnings=model.warnings)


def _implied_links(model: Grounded) -> list[Array]:
    """Sets of lists, by number, such that each member has a linear constraint to be in at most one."""
    lists, deals = model.lists, model.circuit.deals
    if not (lists and deals and len(owners := deals.variables(Fact.OWNER))) or (deals.lists == 1).sum() < 2:
        return []
    stage = first_stage(model)
    linear = linear_atoms(stage.analysis, stage.hard.terms)
    forms = linear.forms
    offsets, member = forms.offsets, (forms.source - owners[0]).clip(0, len(owners) - 1)
    deal = deals.member_offsets.searchsorted(member, "right") - 1
    number, rank = lists.numbers[deals.list_offsets[deal]], member - deals.member_offsets[deal]
    # The owner of a member of a single list is 0 if it is in the list, and 1 if it is spare.
    is_owner = np.isin(forms.source, owners) & (deals.lists[deal] == 1) & (deals.spare[deal] == 1)
    fits = reduce_rows(np.logical_and, is_owner, offsets) & (lengths(offsets) > 1)
    for column in (forms.coef, rank, lists.declared.axis[number], lists.declared.parent[number]):
        fits &= is_uniform(column, offsets)
    coef = reduce_rows(np.maximum, forms.coef, offsets)
    with_two = coef * (lengths(offsets) - 2)
    fits &= np.where(coef > 0, with_two < linear.low, with_two > linear.high)
    rows = (fits & (linear.inside == 0) & (linear.outside + linear.slope > 0)).nonzero()[0]
    signatures = reduce_rows(np.add, fingerprint(number), offsets)[rows]
    leaders = (rows[alike] for _, alike in groups(np.unique(signatures, return_inverse=True)[1]))
    return [
        number[offsets[some[0]] : offsets[some[0] + 1]]
        for some in leaders
        if len(distinct(rank[offsets[some]])) == deals.members[deal[offsets[some[0]]]]
    ]
