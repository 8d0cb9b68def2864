"""From the checker's records to the bytes that it reads."""

from functools import partial
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from symta.checker import schema
from symta.checker.architectures import HighOrder
from symta.checker.operations import ProductWeights
from symta.checker.records import Packed

_FEW = 256  # An array of at most this many numbers stays a list, which people can read.
_TYPES = {"f": ("float16", "float32", "float64"), "i": ("int16", "int32")}


def file_of(record: schema.Certificate) -> bytes:
    """One line a field: the head is readable, and the long arrays cost no indentation."""
    if isinstance(network := record.network, HighOrder):
        network = replace(network, weights=tuple(map(_briefly, network.weights)))
        record = replace(record, network=network)
    compact = msgspec.json.encode(record, enc_hook=partial(_array, packs=record.version > 1))
    fields = msgspec.json.decode(compact, type=dict[str, msgspec.Raw])
    fields["about"] = msgspec.Raw(msgspec.json.format(bytes(fields["about"])))
    lines = (b'"%s": %s' % (name.encode(), bytes(value)) for name, value in fields.items())
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


def _briefly(w: ProductWeights) -> ProductWeights:
    """Where every weight is listed, row after row, nulls stand for their places."""
    places = w.rows * len(w.default) + w.units
    full = len(places) == w.count * len(w.default) and (np.diff(places) == 1).all()
    return replace(w, rows=None, units=None) if full else w


def _array(array: Any, packs: bool) -> Any:
    """A written array is frozen, so that it never differs from the bytes that are checked."""
    if isinstance(array, np.generic):
        return array.item()
    array.flags.writeable = False
    if array.dtype.kind == "i":
        array = array.ravel()
    for name in _TYPES[array.dtype.kind] if packs and array.size > _FEW else ():
        with np.errstate(over="ignore"):
            stored = array.astype(np.dtype(name).newbyteorder("<"))
        if np.array_equal(stored, array):
            return Packed(name, list(array.shape), stored.tobytes())  # type: ignore[arg-type]
    return array.tolist()
