"""Records hold NumPy arrays, which a file lists or, from version 2 on, may pack."""

from math import prod
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

Floats = np.ndarray[Any, np.dtype[np.float64]]
Indices = np.ndarray[Any, np.dtype[np.int64]]

NULL = np.array(-1)  # What a null in an array's place reads as. No field has its shape.

_INDICES = list[Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]]


class Malformed(ValueError):
    """The bytes are not a certificate."""


def need(condition: object, fault: str) -> None:
    if not condition:
        raise Malformed(fault)


class Record(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, frozen=True, eq=False):
    pass


class Packed(Record, frozen=True):
    """An array's numbers, little-endian and row after row. JSON holds the bytes in base 64."""

    dtype: Literal["float16", "float32", "float64", "int16", "int32"]
    shape: Annotated[list[Annotated[int, msgspec.Meta(ge=1)]], msgspec.Meta(max_length=8)]
    data: bytes


def largest(arrays: list[Floats]) -> float:
    """The largest absolute value in any of them."""
    joined = np.concatenate([[0.0], *arrays], axis=None)
    return float(max(joined.max(), -joined.min()))


def array_from(kind: object, value: Any) -> Floats | Indices:
    """Every number is finite, and binary64 holds it exactly."""
    array: Any
    dtype = np.dtype(np.float64 if kind == Floats else np.int64)
    if value is None:
        return NULL
    if isinstance(value, dict):
        packed = msgspec.convert(value, Packed)
        stored = np.frombuffer(packed.data, np.dtype(packed.dtype).newbyteorder("<"))
        need(stored.dtype.kind == dtype.kind, f"{packed.dtype} is not of this array's kind")
        need(stored.size == prod(packed.shape), "the data do not fill the shape")
        need(np.isfinite(stored).all(), "a number is not finite")
        array = stored.astype(dtype).reshape(packed.shape)
    elif dtype.kind == "i":
        array = np.array(msgspec.convert(value, _INDICES), dtype)
    elif isinstance(value, list) and value and isinstance(value[0], list):
        rows = msgspec.convert(value, list[list[float]])
        need(len(set(map(len, rows))) == 1, "the rows differ in their numbers of entries")
        array = np.array(rows, dtype)
    else:
        array = np.array(msgspec.convert(value, list[float]), dtype)
    array.flags.writeable = False
    return array
