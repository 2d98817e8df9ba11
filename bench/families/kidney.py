"""Kidney exchange in rings of two or three pairs."""

import numpy as np
from numpy.random import Generator

from bench.family import MODELS, Answer, Data, Family, require, require_values
from bench.peers import linear


def generate(rng: Generator, pairs: int) -> Data:
    """After Saidman and others: blood groups must suit, and most patients reject most donors' tissue."""
    donor, patient = rng.choice(4, (2, pairs), p=[0.48, 0.34, 0.14, 0.04])  # antigens A and B as bits
    tolerance = rng.choice([0.4, 0.15, 0.05], pairs)
    suits = (donor[:, None] & ~patient == 0) & (rng.random((pairs, pairs)) < tolerance)
    np.fill_diagonal(suits, False)
    return {"benefit": suits * rng.integers(50, 101, suits.shape)}


def check(data: Data, answer: Answer) -> int:
    pairs = np.arange(len(data["benefit"]))
    require_values(answer, len(pairs), pairs)
    gives = np.array(answer)
    benefit = data["benefit"][pairs, gives]
    require(((benefit > 0) | (gives == pairs)).all(), "each kidney suits its patient")
    require(
        ((gives[gives] == pairs) | (gives[gives[gives]] == pairs)).all(), "rings have at most three pairs"
    )
    return int(benefit.sum())


def program(data: Data) -> linear.Program:
    """A column for each ring, written from its lowest pair."""
    benefit = data["benefit"]
    suits, rings = benefit > 0, []
    for a, b in np.argwhere(np.triu(suits)):
        rings += [[a, b]] * int(suits[b, a])
        rings += [[a, b, c] for c in np.flatnonzero(suits[b] & suits[:, a]) if c > a]
    onward = np.zeros((len(rings), len(benefit)), np.int16)
    for steps, ring in zip(onward, rings, strict=True):
        steps[ring] = np.roll(ring, -1) - ring
    costs = np.array([-benefit[ring, np.roll(ring, -1)].sum() for ring in rings])
    rows = [linear.Row(np.flatnonzero(steps), high=1) for steps in onward.T if steps.any()]
    return linear.Program(costs, rows, lambda x: np.arange(len(benefit)) + onward[x > 0].sum(axis=0))


FAMILY = Family(
    name="kidney",
    goal="maximize",
    model=MODELS / "kidney.lsm",
    answer="gives",
    check=check,
    generate=generate,
    sizes=(300,),
    peers=linear.peers(program),
)
