"""Evaluates the judge's syntax trees in a scope, a dict from names to values."""

from naive_functions import binary, compare, condition, every, number, some, span
from naive_values import Array, Set, Undefined, force, keyed


def evaluate(node, scope):
    match node:
        case ("constant", value):
            return value
        case ("name", name):
            return force(scope[name])
        case ("call", ("name", "penalty"), [("name", label)]):
            return force(scope["penalty", label])
        case ("index", container, [("slice", start, stop, step)]):
            return sliced(evaluate(container, scope), start, stop, step, scope)
        case ("stepped", first, last, step):
            return span(*each([first, last, step], scope))
        case ("filtered", members, pattern, test):
            return [m for m in evaluate(members, scope) if evaluate(test, scope | unpack(pattern, m))]
        case ("lambda", name, body):
            return lambda value: evaluate(body, scope | {name: value})
        case ("index", container, keys):
            return index(evaluate(container, scope), tuple(each(keys, scope)))
        case ("binary", symbol, left, right):
            return binary(symbol, evaluate(left, scope), evaluate(right, scope))
        case ("compare", operands, symbols):
            return every(comparisons(each(operands, scope), symbols))
        case ("not", operand):
            return ~condition(evaluate(operand, scope))
        case ("and", operands):
            return every(each(operands, scope))
        case ("or", operands):
            return some(each(operands, scope))
        case ("choice", test, if_true, if_false):
            return evaluate(if_true if condition(evaluate(test, scope)) else if_false, scope)
        case ("call", function, arguments):
            named = {item[1]: evaluate(item[2], scope) for item in arguments if item[0] == "named"}
            given = [argument(item, scope) for item in arguments if item[0] != "named"]
            return evaluate(function, scope)(*given, **named)
        case ("field", owner, name):
            return evaluate(owner, scope).fields[name]
        case ("tuple", items):
            return tuple(each(items, scope))
        case ("list", items):
            return list(each(items, scope))
        case ("set", listed):
            return Set(evaluate(listed, scope))
        case ("gather", generator):
            return evaluate(generator, scope)
        case ("generator", _, _):
            return list(argument(node, scope))
    raise TypeError(f"not an expression: {node!r}")


def each(nodes, scope):
    return (evaluate(node, scope) for node in nodes)


def argument(node, scope):
    """A generator handed to a function stays lazy, which lets `any` and `all` guard its later items."""
    match node:
        case ("generator", item, loops):
            return (evaluate(item, scope | names) for names in turns(loops, scope))
    return evaluate(node, scope)


def comparisons(operands, symbols):
    left = next(operands)
    for symbol, right in zip(symbols, operands, strict=True):
        yield compare(symbol, left, right)
        left = right


def index(container, key):
    if isinstance(container, Array):
        return container[key]
    for place in map(number, key):
        if not 0 <= place < len(container):
            raise Undefined
        container = container[place]
    return container


def sliced(container, start, stop, step, scope):
    """Of a list, or of an array over a range of dates or of numbers from 0 up."""
    first = container.entries[0][0][0] if isinstance(container, Array) else 0

    def position(bound):
        match bound:
            case None:
                return None
            case ("binary", "-", ("constant", 0), ("constant", count)) if count:
                return -count
        place = binary("-", evaluate(bound, scope), first)
        if place < 0 and not isinstance(container, Array):
            raise Undefined
        return place if place >= 0 else -len(container) - 1

    return list(container)[position(start) : position(stop) : step and number(evaluate(step, scope))]


def unpack(pattern, value):
    match pattern:
        case None:
            return {}
        case ("name", name):
            return {name: value}
        case ("tuple", patterns):
            pairs = zip(patterns, value, strict=True)
            return {name: part for pair in pairs for name, part in unpack(*pair).items()}


def turns(loops, scope):
    """The loop variables at each turn that passes the filters."""
    match loops:
        case []:
            yield {}
        case [("if", test), *rest]:
            if condition(evaluate(test, scope)):
                yield from turns(rest, scope)
        case [("for", pattern, members), *rest]:
            for member in evaluate(members, scope):
                names = unpack(pattern, member)
                yield from (names | inner for inner in turns(rest, scope | names))


def index_keys(index_sets, scope):
    """Each key of a declared array, with the scope in which its indices have their names."""
    if not index_sets:
        yield (), scope
        return
    (_, pattern, members), *rest = index_sets
    for member in Set(keyed(evaluate(members, scope))):
        for key, inner in index_keys(rest, scope | unpack(pattern, member)):
            yield (member, *key), inner
