"""A `Chain` as plain text and as JSON."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from lsm.formatting import json_lines, show, table
from lsm.settings import MAX_MATRIX_STATES

if TYPE_CHECKING:
    from lsm.study.chain import Behaviour, Chain

_LISTED = 16  # With more states than this, the lowest local minima stand for them.


def as_text(chain: Chain) -> str:
    behaviours = {method: chain.behaviour(method) for method in chain.methods}
    paragraphs = [_landscape(chain), _states(chain, behaviours), _methods(chain, behaviours)]
    return "\n\n".join("\n".join(lines) for lines in paragraphs)


def as_json(chain: Chain) -> str:
    results = map(chain.state, range(len(chain)))
    states = [
        {
            "values": result.values,
            "proximity": result.proximity,
            "objective": result.objective,
            "energy": energy,
        }
        for result, energy in zip(results, chain.energy.tolist(), strict=True)
    ]
    named = ("solutions", "goals", "local_minima", "plateaus", "temperature", "noise")
    return json_lines(
        {"states": states, "edges": chain.edges.tolist()}
        | {name: getattr(chain, name) for name in named}
        | {"methods": {method: _method_fields(chain, method) for method in chain.methods}}
    )


def _method_fields(chain: Chain, method: str) -> dict[str, Any]:
    def finite(number: float) -> float | None:
        return number if math.isfinite(number) else None

    matrix, behaviour = chain.matrix(method), chain.behaviour(method)
    sources, ends = matrix.nonzero()
    chances = matrix[sources, ends].tolist()
    return {
        "transitions": list(zip(sources.tolist(), ends.tolist(), chances, strict=True)),
        "stationary": behaviour.stationary.tolist(),
        "hitting_times": list(map(finite, behaviour.hitting_times.tolist())),
        "expected_steps": finite(behaviour.expected_steps),
        "success": behaviour.success,
    }


def _landscape(chain: Chain) -> Iterator[str]:
    minima, plateaus = set(chain.local_minima), chain.plateaus
    yield f"states:       {len(chain):,}"
    yield f"edges:        {len(chain.edges):,}"
    optimal = f" ({len(chain.goals):,} optimal)" if chain.has_objective else ""
    yield f"solutions:    {len(chain.solutions):,}{optimal}"
    goal = "optimal" if chain.has_objective else "a solution"
    yield f"local minima: {len(minima):,} ({len(minima - set(chain.goals)):,} not {goal})"
    closed, largest = sum(map(minima.issuperset, plateaus)), max(map(len, plateaus), default=0)
    sizes = f" ({closed:,} with no way down; the largest has {largest:,} states)" if plateaus else ""
    yield f"plateaus:     {len(plateaus):,}{sizes}"


def _states(chain: Chain, behaviours: dict[str, Behaviour]) -> Iterator[str]:
    is_whole = len(chain) <= _LISTED
    shown = range(len(chain)) if is_whole else chain.local_minima[: _LISTED // 2]
    title = "The states" if is_whole else "The lowest local minima"
    yield title + (", and the share of the long run that each method spends there:" if behaviours else ":")
    shares = [behaviour.stationary for behaviour in behaviours.values()]
    rows = [[str(s), show(float(chain.energy[s])), *(f"{share[s]:.4f}" for share in shares)] for s in shown]
    values = ["values", *(", ".join(_brief(*item) for item in chain.state(s).values.items()) for s in shown)]
    for line, words in zip(table([["state", "E", *behaviours], *rows]), values, strict=True):
        yield f"  {line}  {words}".rstrip()


def _brief(name: str, value: object) -> str:
    """An array without its keys, and one of Booleans as bits."""

    def entries(item: object) -> list[object]:
        if not isinstance(item, dict):
            return [item]
        return [leaf for inner in item.values() for leaf in entries(inner)]

    if not isinstance(value, dict):
        return f"{name} = {show(value)}"
    items = entries(value)
    bits = items and all(isinstance(item, bool) for item in items)
    return f"{name} = {show(''.join('01'[bool(item)] for item in items) if bits else items)}"


def _methods(chain: Chain, behaviours: dict[str, Behaviour]) -> Iterator[str]:
    if not behaviours:
        yield f"The methods' chains are worked out for at most {MAX_MATRIX_STATES:,} states."
        return
    settings = {"anneal": f" at T = {chain.temperature:.6g}", "walksat": f" with noise {chain.noise:.6g}"}
    yield f"From a random start to {'an optimum' if chain.has_objective else 'a solution'}:"
    rows = [
        [
            method + settings.get(method, ""),
            f"{behaviour.success:.4f}",
            f"{behaviour.expected_steps:,.6g}" if math.isfinite(behaviour.expected_steps) else "infinite",
        ]
        for method, behaviour in behaviours.items()
    ]
    yield from (f"  {line}" for line in table([["method", "probability", "expected steps"], *rows]))
