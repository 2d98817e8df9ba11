"""The threads that search together. In a race with other methods, each is on its own."""

from typing import TypeVar

from lsm.backends.engine import legs
from lsm.backends.engine.worker import Worker

Post = TypeVar("Post")

_RACE_SHARE = 0.65  # of the run, that the winner of a race gets


class Team:
    """Times are in nanoseconds or, under a limit on steps, in work. They are as of the last meeting, so all
    threads plan alike."""

    def __init__(self, worker: Worker, is_alone: bool) -> None:
        self.worker, self._share = worker, 1 if is_alone else _RACE_SHARE
        self.size, self.index = (worker.run.limits.threads, worker.index) if is_alone else (1, 0)
        self.now = self.left = self.work = 0.0
        self.meet(None)

    def meet(self, post: Post) -> list[Post]:
        """Once a thread has left, each of the others goes on alone and gets only its own post."""
        run, work = self.worker.run, self.worker.search.work
        own = post, run.seconds * 1e9 if run.limits.steps is None else work, legs.left(self.worker), work
        rows = self.worker.exchange(own) if self.size > 1 else [own]
        if any(row is None for row in rows):
            self.size, self.index, rows = 1, 0, [own]
        posts, now, left, works = zip(*rows, strict=True)
        self.now, self.left, self.work = max(now), self._share * min(left), max(works)
        return list(posts)
