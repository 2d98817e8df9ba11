"""Teaches Numba about structs and vectors.

They are bare pointers, so kernels count no references and test no signs. Type-based alias tags and invariant
loads let LLVM keep fields in registers across stores to items.
"""

# Numba has no types.
# mypy: allow-subclassing-any, allow-untyped-decorators

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr, signature
from numba.extending import models, register_model, type_callable

from lsm.compiler.native import primitives
from lsm.compiler.native.cache import BOUNDS_CHECK, FAULT_SYMBOL
from lsm.compiler.native.structs import Struct, Volatile, item_type

WORD = ir.IntType(64)
POINTER = WORD.as_pointer()
VECTOR = ir.LiteralStructType([POINTER, WORD])


class StructType(types.Type):
    def __init__(self, struct: type[Struct]) -> None:
        self.struct = struct
        super().__init__(f"{struct.__module__}.{struct.__name__}")


class VectorType(types.Type):
    def __init__(self, item: Any) -> None:
        self.stored = from_dtype(item) if isinstance(item, np.dtype) else StructType(item)
        self.read = types.int64 if isinstance(self.stored, types.Integer) else self.stored
        super().__init__(f"vector({self.stored})")


def numba_type(annotation: Any) -> Any:
    if (item := item_type(annotation)) is not None:
        return VectorType(item)
    if annotation in (int, Volatile, float, None):
        return {float: types.float64, None: types.void}.get(annotation, types.int64)
    return StructType(annotation)


register_model(StructType)(lambda manager, kind: models.PrimitiveModel(manager, kind, POINTER))
register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


@infer_getattr
class Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, owner: StructType, name: str) -> Any:
        field = owner.struct.fields.get(name)
        return field and numba_type(field.annotation)


def _tag(builder: Any, access: Any, name: str) -> Any:
    """Accesses with different names never touch the same memory."""
    module = builder.module
    kind = module.add_metadata([name, module.add_metadata(["lsm"]), WORD(0)])
    access.set_metadata("tbaa", module.add_metadata([kind, kind, WORD(0)]))
    return access


def _field_pointer(context: Any, builder: Any, owner: StructType, struct: Any, name: str) -> Any:
    field = owner.struct.fields[name]
    stored = context.get_value_type(numba_type(field.annotation))
    return builder.bitcast(builder.gep(struct, [WORD(field.word)], inbounds=True), stored.as_pointer())


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, owner: StructType, struct: Any, name: str) -> Any:
    pointer = _field_pointer(context, builder, owner, struct, name)
    annotation = owner.struct.fields[name].annotation
    if annotation == Volatile:
        return builder.load_atomic(pointer, "monotonic", 8)
    if annotation in (int, float):
        return _tag(builder, builder.load(pointer), f"field {name}")

    def constant(address: Any) -> Any:
        value = _tag(builder, builder.load(address), "constant")
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if item_type(annotation) is None:
        return constant(pointer)
    parts = [constant(cgutils.gep_inbounds(builder, pointer, 0, part)) for part in (0, 1)]
    return cgutils.make_anonymous_struct(builder, parts)


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, sig: Any, arguments: Any, name: str) -> None:
    (owner, given), (struct, value) = sig.args, arguments
    annotation = owner.struct.fields[name].annotation
    value = context.cast(builder, value, given, numba_type(annotation))
    pointer = _field_pointer(context, builder, owner, struct, name)
    if annotation == Volatile:
        builder.store_atomic(value, pointer, "monotonic", 8)
    else:
        _tag(builder, builder.store(value, pointer), f"field {name}")


def _item_pointer(context: Any, builder: Any, kind: VectorType, vector: Any, index: Any) -> Any:
    start = builder.extract_value(vector, 0)
    if BOUNDS_CHECK:
        # A stray access is counted in the fault word and lands in the spare words that follow it.
        fault = builder.module.globals.get(FAULT_SYMBOL) or ir.GlobalVariable(
            builder.module, WORD, FAULT_SYMBOL
        )
        stray = builder.icmp_unsigned(">=", index, builder.extract_value(vector, 1))
        with builder.if_then(stray, likely=False):
            builder.store(WORD(1), fault)
        start = builder.select(stray, builder.gep(fault, [WORD(1)]), start)
        index = builder.select(stray, WORD(0), index)
    if isinstance(kind.stored, StructType):
        return builder.gep(start, [builder.mul(index, WORD(kind.stored.struct.word_count))], inbounds=True)
    items = builder.bitcast(start, context.get_value_type(kind.stored).as_pointer())
    return builder.gep(items, [index], inbounds=True)


@type_callable(operator.getitem)
def _type_get_item(context: Any) -> Any:
    return lambda vector, index: (
        signature(vector.read, vector, types.int64)
        if isinstance(vector, VectorType) and isinstance(index, (types.Integer, types.Boolean))
        else None
    )


@lower_builtin(operator.getitem, VectorType, types.int64)
def _get_item(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
    kind = sig.args[0]
    pointer = _item_pointer(context, builder, kind, *arguments)
    if isinstance(kind.stored, StructType):
        return pointer
    return context.cast(
        builder, _tag(builder, builder.load(pointer), str(kind.stored)), kind.stored, kind.read
    )


@type_callable(operator.setitem)
def _type_set_item(context: Any) -> Any:
    return lambda vector, index, value: (
        signature(types.void, vector, types.int64, vector.read)
        if isinstance(vector, VectorType) and isinstance(index, (types.Integer, types.Boolean))
        else None
    )


@lower_builtin(operator.setitem, VectorType, types.int64, types.Number)
def _set_item(context: Any, builder: Any, sig: Any, arguments: Any) -> None:
    kind = sig.args[0]
    value = context.cast(builder, arguments[2], kind.read, kind.stored)
    _tag(
        builder, builder.store(value, _item_pointer(context, builder, kind, *arguments[:2])), str(kind.stored)
    )


@type_callable(len)
def _type_length(context: Any) -> Any:
    return lambda vector: types.int64 if isinstance(vector, VectorType) else None


@lower_builtin(len, VectorType)
def _length(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


@type_callable(primitives.call)
def _type_call(context: Any) -> Any:
    def typer(address: Any, a: Any, b: Any = None, c: Any = None, d: Any = None) -> Any:
        return signature(types.int64, *(types.unliteral(k) for k in (address, a, b, c, d) if k is not None))

    return typer


@lower_builtin(primitives.call, types.int64, types.VarArg(types.Any))
def _call(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
    address, *values = arguments
    function = ir.FunctionType(WORD, [value.type for value in values])
    return builder.call(builder.inttoptr(address, function.as_pointer()), values)


@type_callable(primitives.high_product)
def _type_high_product(context: Any) -> Any:
    return lambda left, right: signature(types.int64, types.int64, types.int64)


@lower_builtin(primitives.high_product, types.int64, types.int64)
def _high_product(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(*(builder.zext(value, wide) for value in arguments))
    return builder.trunc(builder.lshr(product, wide(64)), WORD)


@type_callable(primitives.lowest_bit)
def _type_lowest_bit(context: Any) -> Any:
    return lambda word: signature(types.int64, types.int64)


@lower_builtin(primitives.lowest_bit, types.int64)
def _lowest_bit(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], cgutils.false_bit)


@type_callable(primitives.prefetch)
def _type_prefetch(context: Any) -> Any:
    return lambda vector, index: signature(types.void, vector, types.int64)


@lower_builtin(primitives.prefetch, VectorType, types.int64)
def _prefetch(context: Any, builder: Any, sig: Any, arguments: Any) -> None:
    flag = ir.IntType(32)
    hint = ir.FunctionType(ir.VoidType(), [POINTER, flag, flag, flag])
    function = cgutils.get_or_insert_function(builder.module, hint, "llvm.prefetch.p0")
    pointer = builder.bitcast(_item_pointer(context, builder, sig.args[0], *arguments), POINTER)
    builder.call(function, [pointer, flag(0), flag(3), flag(1)])
