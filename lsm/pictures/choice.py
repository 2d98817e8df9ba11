"""Which pictures suit a result."""

from __future__ import annotations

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
    variables = [tables[array.name] for array in model.arrays]
    for names, picture in tasks_of(result):
        pictures.append(picture)
        shown |= names
    for array, table in zip(model.arrays, variables, strict=True):
        if (
            array.kind != "bool"
            and (table.keys or table.holds_lists)
            and (routes := routes_of(result, table))
        ):
            pictures.append(routes)
            shown.add(table.name)
    for names_, network in networks_of(
        model, [table for table in variables if table.name not in shown]
    ).items():
        pictures.append(network)
        shown.update(names_)
    rest = [
        array
        for array in model.arrays
        if array.name not in shown and (array.layout.axes or tables[array.name].holds_lists)
    ]
    for array in rest[:_MOST_PLAIN]:
        pictures += filter(
            None, [picture_of(tables[array.name], _domain(model, array), _blank(model, array))]
        )
    course = [Convergence("The search", result.trace, result.stats["search_seconds"])] if result.trace else []
    return [*pictures[:_MOST_PICTURES], *course]


def _domain(model: Grounded, array: VariableArray) -> list[Any] | None:
    if array.kind != "member" or not array.domain.shared or array.domain.sizes[0] > _LARGEST_DOMAIN:
        return None
    return to_python(model.world, array.domain.spelled_out(model.world), frozen=True)


def _blank(model: Grounded, array: VariableArray) -> Any:
    """The value that a domain such as `shifts | {"off"}` adds, which stands for nothing. Among numbers, 0."""
    node = next(n for n in model.program.statements if isinstance(n, syntax.Var) and n.name == array.name)
    lets = {n.name: n.value for n in model.program.statements if isinstance(n, syntax.Let)}
    domain = lets.get(node.type.of.name) if isinstance(node.type.of, syntax.Name) else node.type.of
    for part in domain.operands if isinstance(domain, syntax.Chain) else ():
        if (
            isinstance(part, syntax.Display)
            and len(part.items) == 1
            and isinstance(part.items[0], syntax.Literal)
        ):
            return part.items[0].value
    return 0 if array.kind == "member" else None
