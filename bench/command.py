"""The time and peak memory of the `lsm` command.

Linux counts a parent's memory in its child's peak, so the command starts from this file, run as a script.
"""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

_LSM = [sys.executable, "-m", "lsm"]


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    progress: str
    processor_seconds: float


def measured(*arguments: object, cache: Path | None = None) -> Usage:
    environment = os.environ | ({"LSM_CACHE_DIR": str(cache)} if cache else {})
    launcher = [sys.executable, "-P", __file__, *map(str, arguments)]
    return Usage(
        *json.loads(subprocess.run(launcher, env=environment, stdout=subprocess.PIPE, check=True).stdout)
    )


def imports(*arguments: str) -> set[str]:
    """The top-level packages that the command loads."""
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    log = subprocess.run([*_LSM, *arguments], env=environment, capture_output=True, text=True).stderr
    return {line.split()[-1].partition(".")[0] for line in log.splitlines()}


def seconds_to_stop(*arguments: object, after: float) -> float:
    """From Ctrl-C until the command has printed its result and ended."""
    with subprocess.Popen([*_LSM, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        time.sleep(after)
        began = time.perf_counter()
        process.send_signal(signal.SIGINT)
        if not process.communicate()[0]:
            raise RuntimeError("the interrupted command printed no result")
    return time.perf_counter() - began


def _launch(arguments: list[str]) -> Usage:
    began = time.perf_counter()
    ended = subprocess.run([*_LSM, *arguments], capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if not ended.stdout:  # status 1 could be a crash as well as a search that found nothing
        sys.exit(ended.stderr)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Usage(seconds, megabytes, ended.stderr, used.ru_utime + used.ru_stime)


if __name__ == "__main__":
    print(json.dumps(_launch(sys.argv[1:])))
