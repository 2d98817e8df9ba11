"""The language's front end: grammar, syntax tree, name checks and located errors."""

from typing import TYPE_CHECKING

from lsm.dsl.errors import DataError, Error, ModelError, Place

if TYPE_CHECKING:
    from lsm.dsl.syntax import Program

__all__ = ["DataError", "Error", "ModelError", "Place", "parse"]


def parse(source: str, filename: str = "<model>") -> "Program":
    """Parse a model and check its names. Raises `ModelError`."""
    from lsm.dsl.parser import read_program  # Importing the errors alone must not load Lark.

    return read_program(source, filename)
