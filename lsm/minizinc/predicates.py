"""The built-in predicates and those of the solver library, each as relations."""

from collections.abc import Callable
from functools import partial

import numpy as np

from lsm.compiler.columns import Array, lengths, reduce_rows
from lsm.dsl.errors import suggest
from lsm.minizinc.cases import define_by_cases
from lsm.minizinc.circuits import arrange
from lsm.minizinc.parser import FALSE, TRUE, Calls, Flat
from lsm.minizinc.relations import Kind, Relations
from lsm.minizinc.system import Part, Request, System, Writer
from lsm.minizinc.tables import table

# A letter for each argument. Its capital stands for an array of those.
_SORTS = {"i": "integer", "b": "Boolean", "k": "constant", "s": "set"}
_PREDICATES: dict[str, dict[str, Callable[..., None]]] = {}


def relate(flat: Flat) -> tuple[System, Relations]:
    """Raises `ModelError` for a predicate that is unknown or wrongly called."""
    system, fits = System(flat), _fits(flat)
    for calls in sorted(flat.calls, key=lambda calls: calls.token[0]):
        _rule(flat, fits, calls)(Writer(system, calls), *calls.arguments.T)
    if system.requests:
        arrange(system, system.finish())
    if flat.is_leading[flat.declared_at >= 0].any():
        define_by_cases(system, system.finish())
    return system, system.finish()


def _fits(flat: Flat) -> dict[str, Array]:
    """For each letter, which slots may stand there."""
    is_number = np.isin(flat.sort, list(b"bi"))
    fits = {"i": is_number, "b": flat.sort == ord("b"), "k": is_number & (flat.low == flat.high)}
    for letter, mask in list(fits.items()):
        every = reduce_rows(np.logical_and, mask[flat.members.items], flat.members.offsets, True)
        fits[letter.upper()] = every & (flat.sort == ord("A"))
    return fits | {"s": flat.sort == ord("e")}


def _rule(flat: Flat, fits: dict[str, Array], calls: Calls) -> Callable[..., None]:
    name, arity = calls.name, calls.arguments.shape[1]
    if name not in _PREDICATES:
        hint = suggest(name, _PREDICATES, 0.9) or "; flatten the model with 'minizinc --solver lsm'"
        raise flat.text.error(calls.token[0], f"'{name}' is not supported{hint}")
    signature = next((signature for signature in _PREDICATES[name] if len(signature) == arity), None)
    if signature is None:
        wanted = " or ".join(str(len(signature)) for signature in _PREDICATES[name])
        raise flat.text.error(calls.token[0], f"{name} takes {wanted} arguments, not {arity}")
    for letter, slots, tokens in zip(signature, calls.arguments.T, calls.tokens.T, strict=True):
        if not (fit := fits[letter][slots]).all():
            noun = _SORTS[letter.lower()]
            what = f"an array of {noun}s" if letter.isupper() else f"a{'n' * (letter == 'i')} {noun}"
            raise flat.text.error(tokens[fit.argmin()], f"{name} takes {what} here")
    return _PREDICATES[name][signature]


def _declare(names: str, signature: str, rule: Callable[..., None]) -> None:
    for name in names.split():
        _PREDICATES.setdefault(name, {})[signature] = rule


def _condition(name: str, signature: str, rule: Callable[..., None]) -> None:
    """A predicate and its reification. The rule's last argument is the truth, which is optional."""
    _declare(name, signature, rule)
    _declare(f"{name}_reif", f"{signature}b", rule)


def _comparison(
    kind: Kind, gap: int, negated: bool, out: Writer, a: Array, b: Array, r: Array | int = TRUE
) -> None:
    out.add(kind, Part(a), Part(b, -1), Part(TRUE, gap), result=r, negated=negated)


def _linear(
    kind: Kind, negated: bool, out: Writer, k: Array, x: Array, c: Array, r: Array | int = TRUE
) -> None:
    factors, slots = out.alike(k, x)
    out.add(kind, Part(slots, out.flat.low[factors.items]), Part(c, -1), result=r, negated=negated)


def _clause(out: Writer, positive: Array, negative: Array, r: Array | int = TRUE) -> None:
    out.add(Kind.ANY, Part(out.list(positive)), Part(out.list(negative), -1), result=r)


def _connective(sign: int, out: Writer, a: Array, b: Array, r: Array | int = TRUE) -> None:
    out.add(Kind.ANY, Part(a, sign), Part(b, sign), result=r, negated=sign < 0)


def _quantifier(sign: int, out: Writer, x: Array, r: Array | int = TRUE) -> None:
    out.add(Kind.ANY, Part(out.list(x), sign), result=r, negated=sign < 0)


def _function(kind: Kind, datum: int, out: Writer, *slots: Array) -> None:
    out.add(kind, *map(Part, slots[:-1]), result=slots[-1], datum=datum)


def _division(kind: Kind, out: Writer, a: Array, b: Array, c: Array) -> None:
    out.add(kind, Part(a), Part(b), result=c)
    out.add(Kind.EQUAL, Part(b), negated=True)


def _power(out: Writer, a: Array, b: Array, c: Array) -> None:
    out.add(Kind.POWER, Part(a), Part(b), result=c)
    out.add(Kind.POLE, Part(a), Part(b), result=FALSE)


def _extreme(sign: int, out: Writer, m: Array, x: Array) -> None:
    out.require(lengths((items := out.list(x)).offsets) > 0, "takes an array that is not empty")
    out.add(Kind.EXTREME, Part(items), result=m, datum=sign)


def _element(out: Writer, index: Array, array: Array, result: Array) -> None:
    flat, (arrays, first, which) = out.flat, np.unique(array, return_index=True, return_inverse=True)
    items, offsets = out.list(arrays)
    out.confine(index, 1, lengths(offsets)[which])
    varies = reduce_rows(np.logical_or, flat.low[items] != flat.high[items], offsets)
    rows = (~varies & (lengths(offsets) > 0))[which]
    out.of(rows).add(Kind.LOOKUP, Part(index[rows]), Part(TRUE, -1), result=result[rows], datum=array[rows])
    vectors, rows = out.system.fresh(int(varies.sum())), varies[which]
    out.of(first[varies]).add(Kind.VECTOR, Part(out.list(arrays[varies])), result=vectors)
    vector = vectors[(varies.cumsum() - 1)[which[rows]]]
    out.of(rows).add(Kind.ELEMENT, Part(index[rows]), Part(vector), result=result[rows])


def _cases(out: Writer, c: Array, x: Array, y: Array) -> None:
    conditions, values = out.alike(c, x)
    out.require(lengths(values.offsets) > 0, "takes arrays that are not empty")
    out.add(Kind.CASES, Part(conditions), Part(values), result=y)


def _load(out: Writer, x: Array, w: Array, value: Array, load: Array) -> None:
    items, weights = out.alike(x, w)
    out.add(Kind.COUNT, Part(value, 0), Part(items, out.flat.low[weights.items]), result=load)


def _disjunctive(out: Writer, s: Array, d: Array) -> None:
    starts, durations = out.alike(s, d)
    out.confine_all(durations, 0)
    out.add(Kind.OVERLAP, Part(starts), Part(durations), result=FALSE)


def _cumulative(out: Writer, s: Array, d: Array, r: Array, capacity: Array) -> None:
    columns = out.alike(s, d, r)
    has_tasks = lengths(columns[0].offsets) > 0
    out.of(has_tasks).confine(capacity[has_tasks], 0)
    out.add(Kind.OVERLOAD, Part(capacity), *map(Part, columns), result=FALSE)


def _arrange(kind: str, out: Writer, *arguments: Array) -> None:
    half = len(arguments) // 2
    lists = out.alike(*arguments[:half])
    out.require(lengths(lists[0].offsets) > 0, "takes an array that is not empty")
    for row in range(len(arguments[0])):
        arrays = [items.row(row) for items in lists]
        firsts = [out.flat.low.item(column[row]) for column in arguments[half:]]
        out.system.requests.append(Request(kind, out.of(np.array([row])), arrays, firsts))


for _type in ("int", "bool"):
    _letter = _type[0]
    for _name, _kind, _gap in (("eq", Kind.EQUAL, 0), ("le", Kind.AT_MOST, 0), ("lt", Kind.AT_MOST, 1)):
        _condition(f"{_type}_{_name}", _letter * 2, partial(_comparison, _kind, _gap, False))
    _condition(f"{_type}_ne", _letter * 2, partial(_comparison, Kind.EQUAL, 0, True))
    for _name, _kind in (("eq", Kind.EQUAL), ("le", Kind.AT_MOST), ("ne", Kind.EQUAL)):
        _condition(f"{_type}_lin_{_name}", f"K{_letter.upper()}i", partial(_linear, _kind, _name == "ne"))
    _declare(f"array_{_type}_element", f"iK{_letter}", _element)
    _declare(f"array_var_{_type}_element", f"i{_letter.upper()}{_letter}", _element)
    _declare(f"fzn_table_{_type}", f"{_letter.upper()}K", table)
for _name, _sign in (("or", 1), ("and", -1)):
    _declare(f"bool_{_name}", "bbb", partial(_connective, _sign))
    _declare(f"array_bool_{_name}", "Bb", partial(_quantifier, _sign))
for _name, _sign in (("max", 1), ("min", -1)):
    _declare(f"int_{_name}", "iii", partial(_function, Kind.EXTREME, _sign))
    _declare(f"array_int_{_name}imum", "iI", partial(_extreme, _sign))

_declare("bool_xor", "bbb", partial(_comparison, Kind.EQUAL, 0, True))
_declare("bool_xor bool_not", "bb", lambda out, a, b: out.add(Kind.EQUAL, Part(a), Part(b), Part(TRUE, -1)))
_declare("bool2int", "bi", partial(_comparison, Kind.EQUAL, 0, False))
_condition("bool_clause", "BB", _clause)
_declare("array_bool_xor", "B", lambda out, x: out.add(Kind.ODD, Part(out.list(x))))
_condition("set_in", "is", lambda out, x, s, r=TRUE: out.add(Kind.MEMBER, Part(x), result=r, datum=s))
_declare("int_plus", "iii", lambda out, a, b, c: out.add(Kind.EQUAL, Part(a), Part(b), Part(c, -1)))
_declare("int_times", "iii", partial(_function, Kind.TIMES, 0))
_declare("int_abs", "ii", partial(_function, Kind.ABSOLUTE, 0))
_declare("int_div", "iii", partial(_division, Kind.DIVIDE))
_declare("int_mod", "iii", partial(_division, Kind.MODULO))
_declare("int_pow int_pow_fixed", "iii", _power)

_declare("fzn_all_different_int", "I", lambda out, x: out.add(Kind.REPEATS, Part(out.list(x)), result=FALSE))
_declare(
    "fzn_alldifferent_except",
    "Is",
    lambda out, x, s: out.add(Kind.REPEATS_EXCEPT, Part(out.list(x)), result=FALSE, datum=s),
)
_declare("fzn_among", "iIs", lambda out, n, x, s: out.add(Kind.AMONG, Part(out.list(x)), result=n, datum=s))
_declare(
    "fzn_count_eq", "Iii", lambda out, x, y, c: out.add(Kind.COUNT, Part(y, 0), Part(out.list(x)), result=c)
)
_declare("fzn_nvalue", "iI", lambda out, n, x: out.add(Kind.DISTINCT, Part(out.list(x)), result=n))
_declare("fzn_disjunctive", "II", _disjunctive)
_declare("fzn_cumulative", "IIIi", _cumulative)
_declare("lsm_diffn", "IIII", lambda out, *x: out.add(Kind.BOXES, *map(Part, out.alike(*x)), result=FALSE))
_declare("lsm_cases", "BIi", _cases)
_declare("lsm_load", "IKki", _load)
_declare("lsm_circuit", "Ik", partial(_arrange, "circuit"))
_declare("lsm_subcircuit", "Ik", partial(_arrange, "subcircuit"))
_declare("lsm_inverse", "IIkk", partial(_arrange, "inverse"))
