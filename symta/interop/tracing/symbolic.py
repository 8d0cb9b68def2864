"""Tensors whose entries are expressions, and the record of one run on them.

A tensor may have one axis of time, along which the same expression stands at every step. The
length of that axis is never a number, so whatever is read holds for every length.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, NoReturn

import numpy as np

from symta.arithmetic.tensors import Tensor, torch
from symta.arrays import Indices
from symta.checker.operations import WIDEST, Concatenate, Constant, Slice
from symta.interop.named_arrays import NamedArrays, type_of
from symta.interop.tracing.refusals import DependsOnLength, Misfit, Unreadable, located
from symta.networks.graph import Array, Vector, below, concatenate

EACH, LAST = "each step", "the last step"
COUNTS = ("length", "step")

# Of a length or a step, the entries are what is added to it. A mask is true throughout.
Kind = Literal["numbers", "letters", "mask", "length", "step"]


class Variable(NamedTuple):
    """A part of the state. Its `update` reads the current letter, and each part `before` that."""

    before: Vector
    start: Vector
    update: Vector


class Symbolic(Tensor):
    owner: "Trace"
    entries: Indices  # With one place on the axis `time`.
    kind: Kind
    time: int | None = None
    when: object = None  # EACH, LAST, or a loop's step.
    ragged: bool = False  # A word of one letter would have lost the axis of time.

    __torch_function__: Any = torch._C._disabled_torch_function_impl

    @classmethod
    def __torch_dispatch__(cls, func: Any, *_: Any, **__: Any) -> NoReturn:  # type: ignore[override]
        raise Unreadable(f"runs {func} outside Python, where it cannot be read")

    def __format__(self, _: str = "") -> str:
        self.doubt("turns the {} into text")
        return f"<symbolic {self.kind}>"

    __repr__ = __format__  # type: ignore[assignment]

    def __hash__(self) -> int:
        self.doubt("looks the {} up in a set or a table")
        return id(self)

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self.unbind(0))

    def doubt(self, use: str) -> None:
        """A use that needs the number. Going on shows whether the model takes this call at all."""
        if self.kind in COUNTS and not self.owner.doubt:
            self.owner.doubt = located(DependsOnLength(use.format(self.kind)))

    def like(self, entries: Any = None, **changes: Any) -> "Symbolic":
        same = {name: getattr(self, name) for name in ("kind", "time", "when", "ragged", "dtype")}
        return self.owner.new(self.entries if entries is None else entries, **same | changes)

    def axis(self, dim: int) -> int:
        return range(self.entries.ndim)[dim]

    def whole(self) -> Vector:
        return self.owner.vector(self.entries.ravel())

    def rows(self) -> list[Vector]:
        """The vectors along the last axis."""
        return [self.owner.vector(row) for row in self.entries.reshape(-1, self.width)]

    def with_rows(self, rows: Sequence[Vector], **changes: Any) -> "Symbolic":
        entries = np.array([self.owner.entries(row) for row in rows])
        shape = (*self.entries.shape[:-1], -1) if self.entries.ndim else ()
        result = self.like(entries.reshape(shape), **changes)
        self.owner.types.add(type_of(result))
        return result

    def renumber(self, rows: Sequence[Vector], when: object) -> None:
        """Its entries then no longer show with which tensors it shares memory."""
        earlier, self.entries, self.when = self.places, self.with_rows(rows).entries, when
        self.owner.looped.update(earlier, self.places)

    def is_constant_in(self, *values: int) -> bool:
        """Whether, for any letter, each entry is a stored number and one of these."""
        parts = [v for v in below(*self.rows()) if not isinstance(v.operation, Slice | Concatenate)]
        are_stored = all(isinstance(v.operation, Constant) for v in parts)
        return are_stored and all(np.isin(v.arrays[0].values, values).all() for v in parts)

    @property
    def is_intact(self) -> bool:
        """No operation in place can have changed it."""
        return self.kind != "numbers" or self.owner.overwritten.isdisjoint(self.places)

    @property
    def places(self) -> list[int]:
        return self.entries.ravel().tolist()

    @property
    def width(self) -> int:
        return np.atleast_1d(self.entries).shape[-1]


@dataclass
class Trace:
    """Entry k of vector number v is known as v * WIDEST + k."""

    names: dict[object, str]  # Of the stored tensors, by `place_of`.
    dtype: torch.dtype
    device: torch.device
    vectors: list[Vector] = field(default_factory=list)
    arrays: dict[object, Array] = field(default_factory=dict)
    variables: list[Variable] = field(default_factory=list)
    overwritten: set[int] = field(default_factory=set)  # Entries, by operations in place.
    looped: set[int] = field(default_factory=set)  # Renumbered by a loop, so any may share memory.
    viewed: list[tuple[Tensor, Tensor]] = field(default_factory=list)  # Constants, with copies.
    types: set[str] = field(default_factory=set)  # Of the weights, and of all that is computed.
    alphabets: set[int] = field(default_factory=set)  # The sizes of the tables of letters.
    masked: set[int] = field(default_factory=set)  # Inputs that must stand for no letter.
    folded: set[str] = field(default_factory=set)  # Functions that PyTorch computed on constants.
    padding: int | None = None
    result_time: int | None = None  # The axis of time in what the model returned.
    batched: bool = False  # Whether the word is passed as a batch of one.
    step: object = None  # Of the loop over time that is running.
    buffers: dict[Symbolic, Any] = field(default_factory=dict)  # Filled by it, step by step.
    refusal: Unreadable | None = None  # Kept, since the model may catch it.
    doubt: Unreadable | None = None  # A refusal, unless the model turns out to misfit.

    def refuse(self, refusal: Unreadable) -> NoReturn:
        self.refusal = self.refusal or located(refusal)
        raise refusal

    def new(self, entries: Any, kind: Kind, dtype: Any = torch.int64, **timing: Any) -> Symbolic:
        entries = np.array(entries, dtype=np.int64)
        device = self.device if kind in ("numbers", "letters") else torch.device("cpu")
        x: Any = Tensor._make_wrapper_subclass(Symbolic, entries.shape, dtype=dtype, device=device)
        vars(x).update(timing, owner=self, entries=entries, kind=kind)
        return x

    def entries(self, vector: Vector) -> Indices:
        self.vectors.append(vector)
        return (len(self.vectors) - 1) * WIDEST + np.arange(len(vector))

    def vector(self, entries: Indices) -> Vector:
        runs = np.split(entries, np.flatnonzero(np.diff(entries) != 1) + 1)
        starts = [(*divmod(int(run[0]), WIDEST), len(run)) for run in runs]
        return concatenate([self.vectors[v][k : k + count] for v, k, count in starts])

    def array(self, tensor: Tensor) -> Array:
        """An exact copy, under its name if it is stored. Further axes are merged into the rows."""
        if isinstance(tensor, Symbolic):
            raise Unreadable("uses a matrix that it has computed, as attention does")
        if not (name := self.names.get(place_of(tensor))) and tensor.isnan().any():
            raise Unreadable("uses a tensor that was never filled, or that holds NaN")
        key, numbers = name or "constant", tensor.long() if tensor.dtype == torch.bool else tensor
        values = np.atleast_1d(NamedArrays({key: numbers}).weights(key))
        values = values.reshape(-1, values.shape[-1]) if values.ndim > 2 else values
        if name or not np.isin(values, (0, 1)).all():
            self.types.add(type_of(tensor))
        if name is None or any(array.name == name for array in self.arrays.values()):
            name = f"constant {len(self.arrays)}"
        return self.arrays.setdefault((key, values.shape, values.tobytes()), Array(name, values))

    def operands(self, *values: Any, kind: Kind | None = "numbers") -> list[Symbolic]:
        """As symbolic tensors that may be combined: of one kind, and about the same step."""
        parts = [x if isinstance(x, Symbolic) else self._constant(x) for x in values]
        for x in parts:
            self.require_own(x)
            if not x.is_intact:
                raise Unreadable("uses a tensor that an operation in place may have changed")
            if x.when not in (None, EACH, LAST, self.step):
                raise Unreadable("uses a value from an earlier pass of a loop over the letters")
            if x.kind != (kind or parts[0].kind):
                fault = DependsOnLength if x.kind in COUNTS else Misfit
                raise fault(f"computes with the {x.kind} as with numbers")
        if len({x.when for x in parts} - {None}) > 1:
            raise Unreadable("combines values from different steps")
        return parts

    def require_own(self, x: Symbolic) -> None:
        if x.owner is not self:
            raise DependsOnLength("carries a state over from one call to the next")

    def _constant(self, tensor: Tensor) -> Symbolic:
        array = self.array(tensor)
        self.viewed.append((tensor, tensor.clone()))
        rows = range(len(array.values)) if array.values.ndim == 2 else [None]
        entries = np.array([self.entries(array.vector(row)) for row in rows])
        return self.new(entries.reshape(tensor.shape), "numbers", tensor.dtype)


def when_of(parts: Iterable[Symbolic]) -> object:
    return next((x.when for x in parts if x.when is not None), None)


def is_length(value: Any) -> bool:
    return isinstance(value, Symbolic) and value.kind == "length" and not value.entries.any()


def place_of(tensor: Tensor) -> object:
    return tensor.data_ptr(), tensor.shape, tensor.stride(), tensor.dtype


def leaves(value: Any) -> Iterator[Any]:
    """What a call's arguments hold."""
    if isinstance(value, slice | dict):
        value = [*value.values()] if isinstance(value, dict) else [value.start, value.stop]
    if isinstance(value, list | tuple):
        for part in list.__iter__(value) if isinstance(value, list) else value:
            yield from leaves(part)
    else:
        yield value
