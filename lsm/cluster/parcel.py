"""The ground model as bytes. Workers lower it themselves, since a lowered one is full of addresses."""

import io
import pickle
import pkgutil
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle
import numpy as np

from lsm.compiler.columns import Array, Pool
from lsm.compiler.native import Struct
from lsm.compiler.native.entries import Entry
from lsm.dsl.errors import Error
from lsm.dsl.nesting import room_to_recurse


def pack(*things: object) -> bytes:
    parcel = io.BytesIO()
    try:
        with room_to_recurse():
            _Packer(parcel).dump(things)
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise Error(f"the model cannot be sent to a cluster: {error}") from error
    return parcel.getvalue()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """Spare room, caches and machine code stay behind, and are made anew on the other side."""

    def reducer_override(self, thing: object) -> Any:
        match thing:
            case np.ndarray() if thing.strides == (0,) and len(thing) > 1:
                return np.broadcast_to, (thing[:1].copy(), len(thing))
            case Pool():
                return _pool, (thing.items,)
            case WeakKeyDictionary():
                return WeakKeyDictionary, ()
            case Entry() if thing.function.__module__ != "__main__":
                return pkgutil.resolve_name, (f"{thing.function.__module__}:{thing.function.__qualname__}",)
            case Entry() | Struct():
                raise TypeError("kernels and their structs must be made by a module that workers can import")
        return super().reducer_override(thing)


def _pool(items: Array) -> Pool:
    pool = Pool(items.dtype)
    pool.extend(items)
    return pool
