"""Compiles an entry to object code that needs nothing of Numba at run time."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

import llvmlite.binding as llvm
from numba import cfunc
from numba.extending import register_jitable

from lsm.compiler.native.cache import target_machine
from lsm.compiler.native.lowering import numba_type

# No reference counts, and arithmetic that never raises: `x // 0` is 0.
_FLAGS = {"_nrt": False, "error_model": "numpy"}
_registered: set[Callable[..., Any]] = set()


def object_code(function: Callable[..., Any], kernels: Iterable[Callable[..., Any]], symbol: str) -> bytes:
    for helper in set(kernels) - _registered:
        register_jitable(no_cfunc_wrapper=True, forceinline=True, **_FLAGS)(helper)
        _registered.add(helper)
    declared = inspect.signature(function)
    parameters = [numba_type(parameter.annotation) for parameter in declared.parameters.values()]
    compiled = cfunc(numba_type(declared.return_annotation)(*parameters), **_FLAGS)(function)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    for item in (*module.functions, *module.global_variables):
        if item.name == compiled.native_name:
            item.name = symbol
        elif not item.is_declaration:
            item.linkage = "internal"
    machine = target_machine()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    needs = [item.name for item in module.functions if item.is_declaration]
    if runtime := [name for name in needs if name.startswith(("numba_", "NRT_", "Py"))]:
        raise TypeError(f"{function.__qualname__} may raise or allocate: it needs {', '.join(runtime)}")
    code: bytes = machine.emit_object(module)
    return code
