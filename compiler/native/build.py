"""Compiles an entry to object code that needs nothing of Numba at run time.

Numba only translates. Left to itself it would also optimise and assemble each kernel, and again in each
caller, which doubles the time of a first run.
"""

# Numba has no types.
# mypy: allow-subclassing-any, allow-untyped-decorators

import inspect
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import compiler
from numba.core.codegen import CPUCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global

from lsm.compiler.native.cache import target_machine
from lsm.compiler.native.lowering import numba_type

Function = Callable[..., Any]


def object_code(function: Function, kernels: Iterable[Function], symbol: str) -> bytes:
    declared = inspect.signature(function)
    parameters = tuple(numba_type(parameter.annotation) for parameter in declared.parameters.values())
    with global_compiler_lock:
        for kernel in kernels:
            _register(kernel)
        translated = _translate(function, parameters, numba_type(declared.return_annotation))
        translated.library.finalize()
        module = llvm.parse_assembly(translated.library.get_llvm_str())
    for item in (*module.functions, *module.global_variables):
        if item.name == translated.fndesc.llvm_cfunc_wrapper_name:
            item.name = symbol
        elif not item.is_declaration:
            item.linkage = "internal"
    machine = target_machine()
    _optimise(module, machine)
    needs = [item.name for item in module.functions if item.is_declaration]
    if runtime := [name for name in needs if name.startswith(("numba_", "NRT_", "Py"))]:
        raise TypeError(f"{function.__qualname__} may raise or allocate: it needs {', '.join(runtime)}")
    code: bytes = machine.emit_object(module)
    return code


def _optimise(module: Any, machine: Any) -> None:
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes = builder.getModulePassManager()
    # Only now is it plain that the entry cannot fail, so that its wrapper has no error to report.
    passes.add_ipsccp_pass()
    passes.add_simplify_cfg_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, builder)


class _Draft(CPUCodeLibrary):
    """A function and its callees, linked but neither optimised nor assembled."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _translate(function: Function, parameters: tuple[Any, ...], result: Any = None) -> Any:
    """Only an entry is given its `result` type, and gets a wrapper that C can call."""
    flags = compiler.Flags()
    flags.nrt, flags.error_model = False, "numpy"  # no reference counts, and `x // 0` is 0
    flags.no_compile = flags.no_cpython_wrapper = flags.forceinline = True
    flags.no_cfunc_wrapper = result is None
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _Draft(target.codegen(), function.__qualname__)
    return compiler.compile_extra(typing, target, function, parameters, result, flags, {}, library)


@cache
def _register(kernel: Function) -> None:
    """Let native code call the kernel, which is translated once for each tuple of argument types."""
    declared = inspect.signature(kernel)

    @infer_global(kernel)
    class Call(AbstractTemplate):
        def generic(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            parameters = tuple(map(types.unliteral, declared.bind(*arguments, **keywords).args))
            return _translate(kernel, parameters).signature.replace(pysig=declared)

    @lower_builtin(kernel, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        translated = _translate(kernel, signature.args)
        context.add_linking_libs([translated.library])
        return context.call_internal(builder, translated.fndesc, signature, arguments)
