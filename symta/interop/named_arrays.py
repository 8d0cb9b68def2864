"""Users' named arrays, handed out only once their type, shape and range are confirmed."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from symta.arrays import Floats, Indices
from symta.checker.arithmetics import ROUNDING, Arithmetic
from symta.checker.operations import ARGMAX, SIGMOIDS
from symta.errors import InputError, LimitError
from symta.limits import MAX_DENSE_WEIGHTS, MAX_STATES, MAX_WEIGHT
from symta.text import listed

READOUTS = (*SIGMOIDS, ARGMAX)
HASH = "certificate_sha256"  # Says where an export came from. No verdict rests on it.


class NamedArrays(dict[str, Any]):
    """Remembers which arrays were read, so that `finish` can refuse the rest."""

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        super().__init__(arrays)
        self._read, self.assumed = {HASH}, list[str]()
        self.types: set[str] = set()  # Of the weights that were read.
        self.settings: dict[str, str] = {}  # What a checkpoint records as a nonlinearity, by key.

    @property
    def dtype(self) -> Arithmetic | None:
        return coarsest(self.types)

    def state(self, name: str, given: list[str] | str | None) -> list[str] | None:
        """The names that are stored, or else those that the user gives in their place."""
        said = [given] if isinstance(given, str) else given
        if name not in self:
            if said:
                self[name] = np.array(said, dtype=object)
            return said
        stored = [*_texts(name, as_array(name, self[name]).ravel())]
        if said and said != stored:
            raise InputError(
                f"array {name!r} says {listed(stored, 12, repr)}, "
                f"but {listed(said, 12, repr)} was asked for"
            )
        return said or stored

    def shape(self, name: str) -> tuple[int, ...]:
        return self._array(name).shape

    def weights(self, name: str, *shape: int | None) -> Floats:
        """In this shape, if one is given. Below MAX_WEIGHT, every integer is a binary64 number."""
        array = self._array(name)
        self.types.add(type_of(self[name]))
        if array.dtype == bool or not np.can_cast(array.dtype, np.float64):
            raise InputError(f"array {name!r} holds {array.dtype}, not floats of at most 64 bits")
        with np.errstate(invalid="ignore"):  # A signalling NaN.
            array = _shaped(name, array, shape or array.shape).astype(np.float64)
        if not -MAX_WEIGHT <= array.min(initial=0) <= array.max(initial=0) <= MAX_WEIGHT:
            place = np.argwhere(~(np.abs(array) <= MAX_WEIGHT))[0].tolist()
            found = f"array {name!r} holds {array[tuple(place)]} at {place}"
            if np.isfinite(array[tuple(place)]):
                raise LimitError(f"{found}, past the limit of {MAX_WEIGHT:.3g}")
            raise InputError(f"{found}; every weight must be finite")
        return array

    def indices(self, name: str, length: int | None, bound: int | Indices) -> Indices:
        array = _shaped(name, self._array(name), (length,))
        if array.dtype.kind not in "iu" or ((array < 0) | (array >= bound)).any():
            raise InputError(f"array {name!r} must hold integers within the network's sizes")
        return array.astype(np.int64)

    def names(self, name: str, *, distinct: bool = True) -> tuple[str, ...]:
        array = _shaped(name, self._array(name), (None,))
        if len(array) > MAX_STATES:
            raise LimitError(f"array {name!r} has more than the limit of {MAX_STATES:,} names")
        names = _texts(name, array)
        if distinct and len(set(names)) < len(names):
            last = {text: k for k, text in enumerate(names)}
            twice = next(text for k, text in enumerate(names) if last[text] != k)
            raise InputError(f"array {name!r} lists {twice!r} twice")
        return names

    def text(self, name: str) -> str:
        return _texts(name, _shaped(name, self._array(name).ravel(), (1,)))[0]

    def choice(self, name: str, choices: Collection[str], usual: str = "logistic") -> str:
        """The stored name, or else the one that the layout prescribes."""
        if name not in self:
            self.assumed.append(f"The {name} is {usual}, as the arrays name no other.")
            return usual
        if (chosen := self.text(name)) not in choices:
            raise InputError(f"{name!r} cannot be {chosen!r} here; use {', '.join(choices)}")
        return chosen

    def finish(self, network: str, *known: str) -> None:
        if unread := [name for name in self if name not in self._read and name not in known]:
            raise InputError(f"unknown array {listed(unread, 12, repr)}: no part of {network}")

    def _array(self, name: str) -> np.ndarray:
        if name not in self:
            raise InputError(f"array {name!r} is missing; found {listed(self, 12, repr) or 'none'}")
        self._read.add(name)
        return as_array(name, self[name])


def type_of(value: Any) -> str:
    """Of an array or a tensor, by the name that NumPy and PyTorch share."""
    dtype = getattr(value, "dtype", None)
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def coarsest(types: Iterable[str]) -> Arithmetic | None:
    """The arithmetic whose proof covers each of these types."""
    floats: list[Any] = [name for name in ROUNDING if name in types]
    if {"float16", "bfloat16"} <= {*floats}:
        raise InputError("the weights mix float16 and bfloat16, and no one proof covers both")
    return floats[-1] if floats else None


def as_array(name: str, value: Any) -> np.ndarray:
    """A NumPy array of the same numbers as an array, a nested list or a PyTorch tensor."""
    try:
        if hasattr(value, "detach"):
            refuse_oversized(name, value.numel())  # A small file can hold a huge view.
            is_half = value.is_floating_point() and value.element_size() < 4
            return (value.float() if is_half else value).numpy(force=True)  # NumPy has no bfloat16.
        if np.ma.is_masked(value):
            raise ValueError("some entries are masked")
        array = np.asarray(value)
    except InputError:
        raise
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name!r} is not a plain array: {error}") from None
    refuse_oversized(name, array.size)
    return array


def refuse_oversized(name: str, count: int) -> None:
    if count > MAX_DENSE_WEIGHTS:
        raise LimitError(
            f"array {name!r} brings the size to {count:,} numbers; "
            f"the limit is {MAX_DENSE_WEIGHTS:,}"
        )


def _shaped(name: str, array: np.ndarray, shape: tuple[int | None, ...]) -> np.ndarray:
    """None stands for any length."""
    pairs = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(wanted not in (None, size) for wanted, size in pairs):
        wanted = str(shape).replace("None", "any")
        raise InputError(f"array {name!r} has shape {array.shape}, not {wanted}")
    return array


def _texts(name: str, array: np.ndarray) -> tuple[str, ...]:
    try:
        texts = [text.decode() if isinstance(text, bytes) else text for text in array.tolist()]
        "".join(texts).encode()
    except (TypeError, ValueError, SystemError):
        raise InputError(f"array {name!r} must hold text; its type is {array.dtype}") from None
    return tuple(texts)
