"""How a specialist shares out a run: among threads, and among its methods."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, TypeVar

from lsm.backends.engine import legs
from lsm.backends.engine.worker import Worker

Post = TypeVar("Post")
Method = TypeVar("Method")

_RACE_SHARE = 0.65  # of the run, that the winner of a race gets
_LEADER_SHARE = 0.75


class Team:
    """The threads that search together. In a race with other methods, each is on its own.

    Times are in nanoseconds or, under a limit on steps, in work. They are as of the last meeting, so all
    threads plan alike.
    """

    def __init__(self, worker: Worker, is_racing: bool = False) -> None:
        self.worker, self._share = worker, _RACE_SHARE if is_racing else 1
        self.size, self.index = (1, 0) if is_racing else (worker.run.limits.threads, worker.index)
        self.now = self.left = self.work = 0.0

    def meet(self, post: Post, wait: bool = True) -> list[Post]:
        """Each thread's post. Once one has left, each of the others goes on alone and gets only its own."""
        run, work = self.worker.run, self.worker.search.work
        own = post, run.seconds * 1e9 if run.limits.steps is None else work, legs.left(self.worker), work
        rows = self.worker.exchange(own, wait) if self.size > 1 else [own]
        if wait and None in rows:
            self.size, self.index, rows = 1, 0, [own]
        posts, now, left, works = zip(*filter(None, rows), strict=True)
        self.now, self.left, self.work = max(now), self._share * min(left), max(works)
        return list(posts)

    def best(self, cost: Any, state: Post, wait: bool = True) -> Post:
        """The state of the thread with the least cost."""
        return min(self.meet((cost, state), wait), key=itemgetter(0))[1]


def take_turns(methods: list[Method], work: float, improves: Callable[[Method, float], bool]) -> None:
    """Give each method a leg. The first in the list gets most, and the last to improve becomes the first."""
    leader, *others = methods
    turns = [(method, (1 - _LEADER_SHARE) / len(others)) for method in reversed(others)]
    for method, share in [*turns, (leader, _LEADER_SHARE if others else 1)]:
        if improves(method, share * work):
            methods.insert(0, methods.pop(methods.index(method)))
