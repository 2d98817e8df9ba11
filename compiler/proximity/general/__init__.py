"""The general block: whatever no other block takes, as an expression graph that is updated incrementally."""

from lsm.compiler.proximity.general.wiring import plan

__all__ = ["plan"]
