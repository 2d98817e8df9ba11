"""A family's instances: files listed in a folder's `manifest.tsv`, or generated ones named `size-N`."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bench.family import Data, Family

_SUFFIX = re.compile(r"\.[a-z]+$")  # not the ".5" of DSJC250.5
_GENERATED = re.compile(r"size-(\d+)")


@dataclass(frozen=True)
class Instance:
    name: str
    best: float | None
    """The best-known value. If the goal is to satisfy, 0 says that a solution exists."""
    load: Callable[[], Data]


def generated(family: Family, size: int) -> Instance:
    # Generators plant a solution wherever one is all that is asked for.
    best = 0 if family.goal == "satisfy" else None
    return Instance(f"size-{size}", best, lambda: family.generate(np.random.default_rng(size), size))


def published(family: Family, folder: Path | None) -> dict[str, Instance]:
    if folder is None or family.read is None:
        return {}
    with (folder / "manifest.tsv").open(encoding="utf-8") as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t") if row["family"] == family.name]
    instances = {}
    for row in rows:
        path, known = folder / row["file"], row["best_known"]
        value = (
            None if known in ("", "UNSAT") else 0 if known == "SAT" else round(family.scale * float(known), 6)
        )
        best = 0 if family.goal == "satisfy" and value is not None else value
        name = _SUFFIX.sub("", path.name)
        instances[name] = Instance(name, best, partial(family.read, path, value))
    return instances


def select(
    family: Family, folder: Path | None, names: Sequence[str] = (), everything: bool = False
) -> list[Instance]:
    files = published(family, folder)
    if not names and not files:
        return [generated(family, size) for size in family.sizes]
    if not names:
        headline = family.headline or list(family.floors)
        names = list(files) if everything or "*" in headline else [name for name in headline if name in files]
    return [_named(family, files, name) for name in names]


def _named(family: Family, files: dict[str, Instance], name: str) -> Instance:
    if size := _GENERATED.fullmatch(name):
        return generated(family, int(size[1]))
    if name not in files:
        raise LookupError(f"{family.name} has no instance {name!r}; it has {', '.join([*files, 'size-N'])}")
    return files[name]
