"""What values mean where the variables of an array have unlike domains.

A value is a rank in its variable's domain. Its *label* is the same wherever it stands for the same member.
"""

import numpy as np

from lsm.compiler.columns import owners, spans
from lsm.compiler.ground.keys import identity
from lsm.compiler.ground.model import Grounded
from lsm.compiler.native import Indices, Integers, Records, Struct, kernel


class Domain(Struct):
    origin: int  # the label of value 0 if the domain is a range, and else where it starts in `Labels.listed`
    size: int  # 0 for a range


class Labels(Struct):
    domains: Records[Domain]  # by variable; empty if each value is its own label
    listed: Integers
    rising: Indices  # each domain's values, in the order of their labels


@kernel
def label_of(labels: Labels, variable: int, value: int) -> int:
    if not len(labels.domains):
        return value
    domain = labels.domains[variable]
    return int(labels.listed[domain.origin + value] if domain.size else domain.origin + value)


@kernel
def value_of(labels: Labels, variable: int, label: int) -> int:
    """Outside of the variable's range if it has no such value."""
    if not len(labels.domains):
        return label
    domain = labels.domains[variable]
    if not domain.size:
        return label - domain.origin
    low, count = domain.origin, domain.size
    while count > 1:
        half = count >> 1
        low += half * (labels.listed[domain.origin + labels.rising[low + half]] <= label)
        count -= half
    return int(labels.rising[low] if labels.listed[domain.origin + labels.rising[low]] == label else -1)


def find_labels(grounded: Grounded, variables: int) -> Labels:
    arrays = [array for array in grounded.arrays if array.kind == "member" and not array.domain.shared]
    domains = Records(Domain, variables if arrays else 0)
    listed, rising, used = [np.empty(0, np.int64)], [np.empty(0, np.int64)], 0
    for array in arrays:
        domain, entries = array.domain, domains.columns[array.first :][: array.count]
        if domain.low is not None:
            entries["origin"] = domain.low if domain.step is None else domain.low // domain.step
        elif domain.members is not None and len(domain.members):
            listed.append(identity(grounded.world.fork(), domain.members).const)
            rising.append(
                spans(0 * domain.sizes, domain.sizes)[np.lexsort((listed[-1], owners(domain.offsets)))]
            )
            entries["origin"], entries["size"] = used + domain.offsets[:-1], domain.sizes
            used += len(listed[-1])
    if not (used or domains.columns["origin"].any()):
        return Labels(domains=0)
    return Labels(domains=domains, listed=np.concatenate(listed), rising=np.concatenate(rising))
