"""The `lsm` command."""

import gc
import sys

import click

from lsm import models
from lsm.commands import console
from lsm.commands.common import BAD_INPUT
from lsm.commands.signals import Signals
from lsm.commands.solve import check, solve
from lsm.commands.study import chain, compare, inspect
from lsm.dsl.errors import Error, suggest
from lsm.minizinc.command import minizinc


def main() -> None:
    signals = Signals()
    signals.install()
    console.set_up()
    try:
        cli(prog_name="lsm", obj=signals)
    except Error as error:
        console.note(f"error: {error}")
        sys.exit(BAD_INPUT)
    except OSError as error:  # as when click cannot print the help
        console.give_up_output()
        console.note(f"error: {error}")
        sys.exit(BAD_INPUT)
    except MemoryError:
        console.note("error: there is not enough memory for this model and its data")
        sys.exit(BAD_INPUT)
    finally:
        signals.ignore()
        gc.freeze()  # or Python would go through every object once more as it exits


@click.group(
    commands=[solve, check, compare, chain, inspect, minizinc],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="lsm-solver", message="lsm %(version)s")
def cli() -> None:
    """Solve constraint models by local search.

    \b
    Try:  lsm solve petersen
          lsm solve queens n=1000
          lsm solve model.lsm data.json --time 10

    The exit status is 0 for a solution, 1 if none was found, and 2 for bad input.
    """


@cli.command("models")
@click.argument("name", required=False)
def list_models(name: str | None) -> None:
    """List the bundled models, or print the one called NAME."""
    names = models.names()
    if name is None:
        width = max(map(len, names))
        console.write("".join(f"{name:{width}}  {models.summary(name)}\n" for name in names))
    elif name in names:
        console.write(models.source(name))
    else:
        raise Error(f"there is no bundled model {name!r}{suggest(name, names)}")
