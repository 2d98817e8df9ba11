"""Whole states, for the methods that start afresh or keep several.

A state is stored as a row of *genes*: the values of the free variables, then those of the groups' members.
"""

from lsm.backends.engine.search import Search, assign, force
from lsm.backends.engine.worker import Worker
from lsm.compiler.columns import join
from lsm.compiler.native import Indices, Integers, Struct, call, entry, kernel
from lsm.compiler.proximity.state import below
from lsm.dsl.errors import Error

_USUAL_GENES, _MOST_GENES = 2**24, 2**28  # in all the rows of a run
_RESET_SHARE = 6  # if more than one gene in so many differs, a reset is quicker than a move


class States(Struct):
    variable: Indices  # by gene
    genes: Integers  # row after row
    load: int


def gene_count(worker: Worker) -> int:
    return len(worker.problem.space.free) + len(worker.problem.shuffled)


def affordable(worker: Worker, rows: int) -> int:
    """So many rows for each thread, or fewer if the model is huge."""
    return min(rows, _USUAL_GENES // (gene_count(worker) * worker.run.limits.threads))


def new_states(worker: Worker, rows: int) -> States:
    variable = join([worker.problem.space.free, worker.problem.shuffled])
    if rows * len(variable) > _MOST_GENES:
        raise Error(
            f"{rows:,} states of {len(variable):,} variables would take too much memory; ask for fewer"
        )
    return States(variable=variable, genes=rows * len(variable), load=load.load())


@kernel
def write(search: Search, variable: int, value: int) -> None:
    """Set a value behind the blocks' backs. A reset must follow."""
    search.value[variable] = value
    member = search.space.variables[variable]
    if member.group >= 0 and search.space.groups[member.group].inverse >= 0:
        group = search.space.groups[member.group]
        search.value[group.inverse + value] = member.position - group.start


@entry
def randomise(search: Search) -> None:
    """Go to a uniformly drawn state."""
    space = search.space
    for index in range(len(space.free)):
        domain = space.variables[space.free[index]]
        search.value[space.free[index]] = domain.low + below(search, domain.high - domain.low + 1)
    for index in range(len(space.groups)):
        group = space.groups[index]
        for position in range(group.start, group.stop):
            other = space.members[position + below(search, group.stop - position)]
            drawn, search.value[other] = search.value[other], search.value[space.members[position]]
            write(search, space.members[position], drawn)
    call(search.reset, search)


@kernel
def save(states: States, search: Search, row: int) -> None:
    width = len(states.variable)
    for gene in range(width):
        states.genes[row * width + gene] = search.value[states.variable[gene]]


@kernel
def restore(states: States, search: Search, row: int) -> None:
    call(states.load, states, search, row)


@entry
def load(states: States, search: Search, row: int) -> None:
    width, differing = len(states.variable), 0
    for gene in range(width):
        differing += states.genes[row * width + gene] != search.value[states.variable[gene]]
    if differing * _RESET_SHARE > width:
        for gene in range(width):
            write(search, states.variable[gene], states.genes[row * width + gene])
        call(search.reset, search)
    elif differing:
        for gene in range(width):
            if states.genes[row * width + gene] != search.value[states.variable[gene]]:
                assign(search, states.variable[gene], states.genes[row * width + gene])
        force(search)
