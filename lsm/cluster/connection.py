"""Opening and closing a Dask client of our own, in bounded time whatever is at the address."""

import asyncio
import logging
import threading
from concurrent.futures import Future
from contextlib import suppress

from distributed import Client

from lsm.dsl.errors import Error

_CLOSING_SECONDS = 0.5


def connect(address: str, patience: float) -> Client:
    """Dask's own timeout does not cover a port that accepts and then says nothing, such as a dashboard's."""
    client, answer = Client.__new__(Client), Future[None]()  # one that fails half-way has to be closed too

    def dial() -> None:
        try:
            answer.set_result(client.__init__(address, timeout=patience, set_as_default=False))
        except BaseException as error:
            answer.set_exception(error)

    threading.Thread(target=dial, daemon=True).start()
    try:
        answer.result(patience)
    except BaseException as error:
        disconnect(client)
        if isinstance(error, OSError):
            raise Error(f"no Dask scheduler answered at {address!r} within {patience:g} s") from None
        if isinstance(error, Exception):
            raise Error(f"{address!r} is not a scheduler's address like tcp://HOST:8786: {error}") from None
        raise
    return client


def disconnect(client: Client) -> None:
    def is_news(record: logging.LogRecord) -> bool:
        """Closing cancels the attempts to reach a lost scheduler, which Dask logs with a traceback."""
        return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)

    def close() -> None:
        log = logging.getLogger("distributed.client")
        log.addFilter(is_news)
        with suppress(Exception):
            client.close()
        log.removeFilter(is_news)

    closing = threading.Thread(target=close, daemon=True)
    closing.start()
    closing.join(_CLOSING_SECONDS)
