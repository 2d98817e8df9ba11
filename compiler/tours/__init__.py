"""Finds tours in a model."""

from lsm.compiler.structure.outline import Outline, Structure


def find(outline: Outline) -> Structure | None:
    return None
