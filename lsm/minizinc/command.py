"""`lsm minizinc`: registering the solver, and the command that MiniZinc then runs."""

import json
import shutil
import subprocess
import sysconfig
import time
from pathlib import Path
from typing import Any

import click

from lsm.commands import console
from lsm.commands.signals import Signals
from lsm.dsl.errors import Error


@click.group()
def minizinc() -> None:
    """Be a solver for MiniZinc."""


@minizinc.command()
@click.option("--to", metavar="FOLDER", help="Write lsm.msc there, for use with MZN_SOLVER_PATH.")
def install(to: str | None) -> None:
    """Register lsm for this user, so that 'minizinc --solver lsm' works."""
    path = Path(to or _solver_folder()).expanduser() / "lsm.msc"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(configuration(), indent=2) + "\n", encoding="utf-8")
    except OSError as error:
        raise Error(f"cannot write {str(path)!r}: {error.strerror}") from None
    console.write(f"Wrote {path}\nTry:  minizinc --solver lsm model.mzn data.dzn\n")


def configuration() -> dict[str, Any]:
    from importlib.metadata import version

    return {
        "id": "lsm",
        "name": "lsm",
        "description": "Local search",
        "version": version("lsm-solver"),
        "mznlib": str(Path(__file__).resolve().with_name("library")),
        "executable": [_program(), "minizinc", "run"],
        "tags": ["cbls", "int"],
        "stdFlags": ["-a", "-i", "-n", "-f", "-p", "-r", "-s", "-t", "-v"],
        "supportsFzn": True,
        "needsSolns2Out": True,
    }


def _program() -> str:
    """Python itself will not do: MiniZinc follows links, and so would leave a virtual environment."""
    if program := shutil.which("lsm", path=sysconfig.get_path("scripts")) or shutil.which("lsm"):
        return str(Path(program).absolute())
    raise Error("the 'lsm' command is not on the PATH, so MiniZinc could not be told where it is")


def _solver_folder() -> str:
    if not (program := shutil.which("minizinc")):
        raise Error("there is no 'minizinc' on the PATH; install it, or name a folder with --to")
    try:
        answer = subprocess.run([program, "--config-dirs"], capture_output=True, check=True).stdout
        return str(json.loads(answer)["userSolverConfigDir"])
    except (OSError, subprocess.CalledProcessError, ValueError, KeyError):
        raise Error(f"{program} did not say where its solvers are; name a folder with --to") from None


@minizinc.command()
@click.argument("file")
@click.option(
    "-a", "all_solutions", is_flag=True, help="Print each better solution, or many if none is better."
)
@click.option("-i", "intermediate", is_flag=True, help="Print each better solution.")
@click.option("-n", "num_solutions", type=click.IntRange(0), default=0, help="Stop after so many solutions.")
@click.option("-f", is_flag=True, expose_value=False, help="Ignore search annotations, as is done anyway.")
@click.option("-p", "parallel", type=int, help="Search on so many threads.  [default: all cores]")
@click.option("-r", "random_seed", type=int, default=0, help="The random seed.")
@click.option("-s", "statistics", is_flag=True, help="Print statistics.")
@click.option("-t", "time_limit", type=click.IntRange(0), default=0, help="Stop after so many milliseconds.")
@click.option("-v", "verbose", is_flag=True, help="Report progress on standard error.")
@click.pass_obj
def run(signals: Signals, /, file: str, **flags: Any) -> None:
    """Solve a FlatZinc FILE, with MiniZinc's flags and output."""
    started = time.perf_counter()
    from lsm.minizinc.protocol import Flags, Run

    Run(file, Flags(**flags), signals, started).solve()
