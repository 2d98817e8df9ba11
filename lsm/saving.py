"""Write a file so that it is either whole or untouched."""

import errno
import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lsm.dsl.errors import DataError

_STDOUT, _STDERR = 1, 2


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now what `write_whole` would raise later, without touching the file."""
    with _reporting(path):
        if not is_stream(path):
            with _draft_beside(Path(os.path.realpath(path))):
                pass


def write_whole(path: str | os.PathLike[str], content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    with _reporting(path):
        if is_stream(path):
            with open(path, "ab") as stream:
                stream.write(data)
            return
        target = Path(os.path.realpath(path))  # A link stays a link.
        with _draft_beside(target) as draft:
            if target.exists():
                shutil.copymode(target, draft)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)


def is_open_as(path: str | os.PathLike[str], descriptor: int = _STDOUT) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.fstat(descriptor))
    except OSError:
        return False


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Whether this is a device, pipe or redirection, which must be written to and never replaced."""
    if os.path.isdir(path) or not os.path.basename(path):
        raise OSError(errno.EISDIR, "this names a folder, not a file")
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        return False
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return not stat.S_ISREG(mode) or is_open_as(path, _STDOUT) or is_open_as(path, _STDERR)


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    # Unlike tempfile's, this file gets the permissions that the user's umask asks for.
    draft = target.with_name(f".lsm-{uuid.uuid4().hex}.tmp")
    try:
        draft.touch(exist_ok=False)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _reporting(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"cannot write {os.fspath(path)!r}: {error.strerror}") from None
