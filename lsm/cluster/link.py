"""The client's side of Dask. Whatever waits on the network has a thread, so the search never waits for it."""

from __future__ import annotations

import importlib.metadata
import platform
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from time import perf_counter
from typing import Any

from distributed import Client, KilledWorker

from lsm.cluster.connection import connect, disconnect
from lsm.cluster.island import Ending, News, Report, inhabit, visit
from lsm.compiler.columns import Array
from lsm.dsl.errors import Error

_CENSUS_SECONDS = 0.25
_SLOWEST_UPLOAD = 1e5  # bytes a second
_DISTRIBUTION = "lsm-solver"


class Link:
    """`workers` has each one's threads by its address, as of `heard`. `changed` is set at any news."""

    def __init__(self, cluster: Client | str, parcel: bytes, patience: float) -> None:
        self._is_own, self._parcel = isinstance(cluster, str), parcel
        self.client = connect(cluster, patience) if isinstance(cluster, str) else cluster
        if self.client.status != "running":
            raise Error("the Dask client is not connected to a scheduler")
        self.address: str = self.client.scheduler.address
        self.workers: dict[str, int] = {}
        self.heard, self.uploads = perf_counter(), 0
        self.changed, self.closed = threading.Event(), threading.Event()
        self._uploading = threading.Lock()
        self._uploaded: Any = None
        self._upload_due = 0.0
        threading.Thread(target=self._count_workers, daemon=True).start()

    @property
    def is_up(self) -> bool:
        return bool(self.client.status == "running")

    @property
    def is_uploading(self) -> bool:
        return self._uploading.locked() and perf_counter() < self._upload_due

    def wait(self, seconds: float) -> None:
        self.changed.wait(seconds)
        self.changed.clear()

    def parcel(self, worker: str) -> Any:
        """Workers fetch it from each other. It is sent again only if all that had it have died."""
        with self._uploading:
            if self._uploaded is None or self._uploaded.status != "finished":
                self._upload_due = perf_counter() + len(self._parcel) / _SLOWEST_UPLOAD
                self._uploaded = self.client.scatter(self._parcel, workers=[worker], hash=False)
                self.uploads += 1
            return self._uploaded

    def close(self) -> None:
        self.closed.set()
        self._uploaded = None
        if self._is_own:
            disconnect(self.client)

    def _count_workers(self) -> None:
        while not self.closed.is_set():
            with suppress(Exception, CancelledError):  # silence is how the search learns of a failure
                self.workers, self.heard = self.client.nthreads(), perf_counter()
                self.changed.set()
            self.closed.wait(_CENSUS_SECONDS)


class Envoy:
    """Starts one island and visits it, until it has an `ending`, a `failure` or a `refusal`, or `is_lost`.

    `news` gives what to tell it, and `round_seconds` how long to wait until the next visit.
    """

    def __init__(
        self,
        link: Link,
        worker: str,
        seed: int,
        threads: int,
        news: Callable[[Envoy], News],
        round_seconds: Callable[[], float],
    ) -> None:
        self.worker, self.seed, self.threads = worker, seed, threads
        self._link, self._news, self._round_seconds = link, news, round_seconds
        self.report, self.heard, self.has_begun = Report(), perf_counter(), False
        self.finds: list[tuple[Array, float]] = []  # the latest state and its time, until it is taken
        self.ending: Ending | None = None
        self.failure: BaseException | None = None
        self.refusal: str | None = None
        self.is_lost = self.is_over = False
        self._wake = threading.Event()
        threading.Thread(target=self._serve, daemon=True).start()

    @property
    def is_active(self) -> bool:
        return not (self.is_over or self.is_lost)

    def hurry(self) -> None:
        self._wake.set()

    def _serve(self) -> None:
        try:
            self.refusal = self._mismatch()
            if self.refusal is None:
                self._accompany()
        except (Exception, CancelledError):  # Dask has many ways to say that the other side is gone
            self.is_lost |= not self._link.closed.is_set()
        finally:
            self.is_over = True
            self._link.changed.set()

    def _mismatch(self) -> str | None:
        """Pickles of a model hold classes and bytecode. These questions need only the standard library."""
        theirs, own = self._ask(platform.python_version_tuple)[:2], platform.python_version_tuple()[:2]
        if tuple(theirs) != own:
            return f"it has Python {'.'.join(theirs)}, not {'.'.join(own)}"
        version = importlib.metadata.version(_DISTRIBUTION)
        try:
            found = self._ask(importlib.metadata.version, _DISTRIBUTION)
        except importlib.metadata.PackageNotFoundError:
            return f"it lacks {_DISTRIBUTION} {version}"
        return None if found == version else f"it has {_DISTRIBUTION} {found}, not {version}"

    def _accompany(self) -> None:
        link, name, pause = self._link, f"lsm-island-{uuid.uuid4().hex}", 0.005
        task = link.client.submit(
            inhabit, name, link.parcel(self.worker), self.seed, self.threads, key=name, workers=[self.worker]
        )
        task.add_done_callback(lambda _: self._wake.set())
        try:
            while not task.done():
                self._wake.wait(pause)
                self._wake.clear()
                if task.done():
                    break
                news = self._news(self)
                if report := self._ask(visit, name, news):
                    self._hear(report)
                if news.last_step == 0 and (link.closed.is_set() or not self.report.seconds):
                    return  # it has nothing to hand in, or nobody to hand it to
                pause = self._round_seconds() if self.has_begun else min(2 * pause, self._round_seconds())
            self._take_result(task)
        finally:
            task.release()

    def _take_result(self, task: Any) -> None:
        error = task.exception() if task.status == "error" else None
        if isinstance(error, ImportError) and not self.report.seconds:
            self.refusal = f"it cannot load the model: {error}"
        elif error and not isinstance(error, KilledWorker | MemoryError):
            self.failure = error
        elif (ending := task.result()) and not self.is_lost:
            self._hear(ending.report)
            self.ending = ending
        else:
            self.is_lost = True

    def _hear(self, report: Report) -> None:
        self.report, self.heard, self.has_begun = report, perf_counter(), True
        if report.find is not None:
            self.finds[:] = [(report.find, report.seconds)]
        self._link.changed.set()

    def _ask(self, function: Callable[..., Any], *arguments: object) -> Any:
        return self._link.client.run(function, *arguments, workers=[self.worker])[self.worker]
