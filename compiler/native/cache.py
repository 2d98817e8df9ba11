"""Keeps object code on disk between runs, and loads it into this process."""

import contextlib
import ctypes
import hashlib
import os
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import platformdirs

BOUNDS_CHECK = os.environ.get("LSM_BOUNDS_CHECK") == "1"
FAULT_SYMBOL = "lsm_fault"
# With bounds checks, a stray index sets the first word and is turned aside into the others.
fault = (ctypes.c_int64 * 64)()
llvm.add_symbol(FAULT_SYMBOL, ctypes.addressof(fault))

_DIGEST_BYTES = 32


def directory() -> Path:
    return Path(os.environ.get("LSM_CACHE_DIR") or platformdirs.user_cache_path("lsm-solver"))


def fetch(symbol: str) -> bytes | None:
    """The stored code, unless it is missing or damaged."""
    try:
        stored = (directory() / symbol).read_bytes()
    except OSError:
        return None
    code = stored[_DIGEST_BYTES:]
    return code if hashlib.sha256(code).digest() == stored[:_DIGEST_BYTES] else None


def keep(symbol: str, code: bytes) -> None:
    """Store code for later runs, whole or not at all. A cache that cannot be written only costs time."""
    with contextlib.suppress(OSError):
        directory().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=directory()) as scratch:
            draft = Path(scratch, symbol)
            draft.write_bytes(hashlib.sha256(code).digest() + code)
            draft.replace(directory() / symbol)


@cache
def platform() -> tuple[str, str, str]:
    """What object code is specific to: the system, the processor and its features."""
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, cpu, features = platform()
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=3, jit=True)


@cache
def _engine() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())


def load(symbol: str, code: bytes) -> int:
    """Link the code into this process and return the symbol's address."""
    engine = _engine()
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    address: int = engine.get_function_address(symbol)
    return address
