"""Where the threads of a run trade what they have found."""

import threading
from typing import Any


class Meeting:
    """Threads meet in rounds, each at a count of its own work, so what they learn does not depend on load."""

    def __init__(self, threads: int) -> None:
        self._changed = threading.Condition()
        self._rounds = [0] * threads
        self._posts: list[list[Any]] = [[None, None] for _ in range(threads)]  # for even and odd rounds
        self._gone = [False] * threads

    def exchange(self, thread: int, post: Any, wait: bool = True) -> list[Any]:
        """Every thread's post for this round; None for one that left before it.

        Without `wait`, every thread's latest post, however old.
        """
        with self._changed:
            self._rounds[thread] = turn = self._rounds[thread] + 1
            self._posts[thread][turn % 2] = post
            if not wait:
                return [posts[rounds % 2] for posts, rounds in zip(self._posts, self._rounds, strict=True)]
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: all(gone or n >= turn for gone, n in zip(self._gone, self._rounds, strict=True))
            )
            return [
                posts[turn % 2] if n >= turn else None
                for posts, n in zip(self._posts, self._rounds, strict=True)
            ]

    def leave(self, thread: int) -> None:
        with self._changed:
            self._gone[thread] = True
            self._changed.notify_all()
