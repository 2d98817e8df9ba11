"""A report has the whole model judge a specialist's state. That is slow, so it is kept to a small share."""

from lsm.backends.engine.search import Search
from lsm.backends.engine.worker import Worker
from lsm.compiler.columns import Array
from lsm.compiler.native import Integers, Struct, call, kernel

_PATIENCE = 30  # the work between two reports, in multiples of that of one


class Reporter(Struct):
    search: Search  # of the whole model
    overhead: int  # the work that it takes Python to spell a state out
    due: int


@kernel
def is_due(reporter: Reporter) -> bool:
    return reporter.search.work >= reporter.due


@kernel
def postpone(reporter: Reporter, began: int) -> None:
    work = reporter.search.work
    reporter.due = work + _PATIENCE * (work - began + reporter.overhead)


@kernel
def report_natively(reporter: Reporter, values: Integers) -> None:
    search, began = reporter.search, reporter.search.work
    for variable in range(len(search.value)):
        search.value[variable] = values[variable]
    call(search.reset, search)
    postpone(reporter, began)


def report(reporter: Reporter, worker: Worker, values: Array) -> None:
    began = worker.search.work
    worker.load(values)
    postpone(reporter, began)
