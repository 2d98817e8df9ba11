"""Which pictures suit a result."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING, Any

from lsm.compiler.ground.model import Grounded
from lsm.compiler.ground.plain import to_python
from lsm.compiler.ground.variables import VariableArray
from lsm.dsl import syntax
from lsm.export.tables import Table
from lsm.pictures.convergence import Convergence
from lsm.pictures.grids import picture_of
from lsm.pictures.kinds import Picture
from lsm.pictures.networks import networks_of
from lsm.pictures.routes import routes_of
from lsm.pictures.tasks import tasks_of

if TYPE_CHECKING:
    from lsm.result import Result

_MOST_PICTURES, _MOST_PLAIN, _LARGEST_DOMAIN = 12, 4, 60


def pictures_of(result: Result, tables: dict[str, Table]) -> list[Picture]:
    """Those that the model's structure calls for, then plain ones of the other variables, then the search."""
    model, pictures, shown = result.grounded, list[Picture](), set[str]()
    if result.proximity is None:
        return []
    variables = {array.name: tables[array.name] for array in model.arrays}
    for names, picture in chain(tasks_of(result), routes_of(result, variables)):
        pictures.append(picture)
        shown |= names
    for names, picture in networks_of(
        model, [table for name, table in variables.items() if name not in shown]
    ):
        pictures.append(picture)
        shown |= names
    rest = [
        array for array in model.arrays if array.name not in shown and not variables[array.name].is_single
    ]
    for array in rest[:_MOST_PLAIN]:
        if plain := picture_of(variables[array.name], _domain(model, array), _blank(model, array)):
            pictures.append(plain)
    course = [Convergence("The search", result.trace, result.stats["search_seconds"])] if result.trace else []
    return [*pictures[:_MOST_PICTURES], *course]


def _domain(model: Grounded, array: VariableArray) -> list[Any] | None:
    if array.kind != "member" or not array.domain.shared or array.domain.sizes[0] > _LARGEST_DOMAIN:
        return None
    return to_python(model.world, array.domain.spelled_out(model.world), frozen=True)


def _blank(model: Grounded, array: VariableArray) -> Any:
    """The value that a domain such as `shifts | {"off"}` adds, which stands for nothing. Among numbers, 0."""
    lets = {n.name: n.value for n in model.program.statements if isinstance(n, syntax.Let)}
    written = array.node.type.of
    domain = lets.get(written.name) if isinstance(written, syntax.Name) else written
    for part in domain.operands if isinstance(domain, syntax.Chain) else ():
        match part:
            case syntax.Display(items=(syntax.Literal(value=value),)):
                return value
    return 0 if array.kind == "member" else None
