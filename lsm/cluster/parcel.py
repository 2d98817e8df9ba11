"""The ground model as bytes. Workers lower it themselves, since a lowered one is full of addresses."""

import io
import pickle
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle

from lsm.dsl.errors import Error
from lsm.dsl.nesting import room_to_recurse


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: object) -> Any:
        """Weak dictionaries are caches, which are filled again on the other side."""
        is_cache = isinstance(thing, WeakKeyDictionary)
        return (WeakKeyDictionary, ()) if is_cache else super().reducer_override(thing)


def pack(*things: object) -> bytes:
    parcel = io.BytesIO()
    try:
        with room_to_recurse():
            _Packer(parcel).dump(things)
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise Error(f"the model cannot be sent to a cluster: {error}") from error
    return parcel.getvalue()
