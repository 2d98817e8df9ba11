"""The families of problems. Each is one file with a `FAMILY`, listed here."""

from bench.families import (
    binpacking,
    carseq,
    coloring,
    facility,
    frequency,
    gap,
    machines,
    maxcut,
    maxsat,
    mknap,
    partition,
    qap,
    quasigroup,
    queens,
    rostering,
    sat,
    setcover,
    tsp,
)

_MODULES = (
    sat,
    coloring,
    queens,
    maxcut,
    qap,
    setcover,
    gap,
    carseq,
    rostering,
    maxsat,
    mknap,
    binpacking,
    tsp,
    facility,
    machines,
    partition,
    frequency,
    quasigroup,
)

FAMILIES = {module.FAMILY.name: module.FAMILY for module in _MODULES}
