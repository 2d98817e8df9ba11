"""A search on the workers of a Dask cluster, each of which is an island with a whole run of its own."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lsm.dsl.errors import DataError, Error

if TYPE_CHECKING:
    from lsm.cluster.archipelago import Archipelago


def islands_on(cluster: object, threads: float | None, solutions: object, history: object) -> Archipelago:
    """Check what was asked of a cluster. Nothing connects before the search."""
    for name, given in (("solutions", solutions), ("history", history)):
        if given is not None:
            raise DataError(f"{name} cannot be had from a cluster; leave out one of the two options")
    try:
        from distributed import Client
    except ImportError:
        raise Error("a cluster needs Dask: install lsm with its 'cluster' extra") from None
    from lsm.cluster.archipelago import Archipelago

    if isinstance(cluster, Client):
        if cluster.asynchronous:
            raise DataError("cluster must not be an asynchronous client; give its scheduler's address")
    elif not isinstance(cluster, str) or not cluster.strip():
        raise DataError(f"cluster must be a Dask client or a scheduler's address, not {cluster!r}")
    return Archipelago(cluster, None if threads is None else int(threads))
