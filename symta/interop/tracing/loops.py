"""Read a `for` statement over the letters by induction, from two passes through its body.

The second pass starts from unknowns in the place of all that the first computed, and leaves the
rest of Python's state as it found it. Every later pass therefore computes the same expressions.
The first must be an instance of them, and the values of the unknowns there are the initial state.
"""

import ctypes
import dis
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partialmethod
from types import FrameType
from typing import Any

import numpy as np

from symta.arithmetic.tensors import Tensor, torch
from symta.checker.operations import Child
from symta.interop.model import child, letter_axis
from symta.interop.tracing.indexing import moved
from symta.interop.tracing.python_state import Path, first_change, named_by, reachable, summaries
from symta.interop.tracing.refusals import DependsOnLength, Unreadable
from symta.interop.tracing.symbolic import EACH, LAST, Symbolic, Trace, Variable, is_length
from symta.networks.graph import Vector, below


class Steps:
    """Stands for `item(t)` at each step t. Only a `for` statement may take it."""

    def __init__(self, trace: Trace, item: Callable[[Symbolic], Any]) -> None:
        self.trace, self.item = trace, item

    def __iter__(self) -> Iterator[Any]:
        frame: Any = inspect.currentframe()
        while frame.f_code.co_name == "__iter__":
            frame = frame.f_back
        if not _is_for_statement(frame):
            self._misused()
        if self.trace.step is not None:
            self.trace.refuse(Unreadable("has one loop over the letters inside another"))
        return _passes(self.trace, frame, self.item)

    def _misused(self, *_: Any) -> Any:
        self.trace.refuse(Unreadable("goes through the letters without a `for` statement"))

    __len__ = __getitem__ = __reversed__ = _misused


def _is_for_statement(frame: FrameType) -> bool:
    """A call such as zip(), a comprehension or a generator could count the passes unseen."""
    code = (op for op in dis.get_instructions(frame.f_code) if op.opname != "EXTENDED_ARG")
    start, loop, *rest = (op for op in code if op.offset >= frame.f_lasti)
    if (start.opname, loop.opname) != ("GET_ITER", "FOR_ITER"):
        return False
    last = {op.opname for op in [op for op in rest if op.offset < loop.argval][-2:]}
    collects = last & {"LIST_APPEND", "SET_ADD", "MAP_ADD"}
    return not (collects or frame.f_code.co_flags & inspect.CO_GENERATOR)


class Collected(list[Any]):
    """A list that was empty before a loop. If the loop adds to it, it has every step's value."""

    each: Symbolic | None = None  # Once that loop has ended.

    def __init__(self, trace: Trace) -> None:
        self.trace, self.added = trace, list[Symbolic]()

    def append(self, value: Any) -> None:
        if self.trace.step is None or self.each is not None:
            return self._used(list.append, value)
        (x,) = self.trace.operands(value)
        if x.when in (EACH, LAST):
            self.trace.refuse(DependsOnLength("repeats at each step what it got from the word"))
        self.added.append(x.like())
        return super().append(x.like())

    def __iadd__(self, values: Any) -> "Collected":  # type: ignore[misc]
        for value in values:
            self.append(value)
        return self

    def joined(self, how: str, dim: int) -> Symbolic:
        if self.each is None or how not in ("stack", "cat", "concat"):
            raise Unreadable("joins a list of the steps before it is complete")
        (each,) = self.trace.operands(self.each)
        entries = np.expand_dims(each.entries, dim) if how == "stack" else each.entries
        if entries.shape[dim] != 1:
            raise Unreadable("joins the steps along an axis of units")
        return each.like(entries, time=dim % entries.ndim)

    def _used(self, method: Any, *args: Any) -> Any:
        if self.added:
            if method is list.__getitem__ and args == (-1,) and self.each is not None:
                return self.each.like(when=LAST)
            self.trace.refuse(DependsOnLength("uses a list of the steps other than whole or last"))
        return method(self, *args)

    __radd__ = partialmethod(_used, lambda own, other: [*other, *own])


for _name in {*vars(list)} - {*vars(Collected), "__new__", "__getattribute__", "__repr__"}:
    if inspect.ismethoddescriptor(_method := getattr(list, _name)):
        setattr(Collected, _name, partialmethod(Collected._used, _method))


def written(trace: Trace, x: Any, index: Any, value: Any) -> None:
    """`x[index] = value`, where that sets all of the current step. `x` waits for the loop's end."""
    (value,) = trace.operands(value if isinstance(value, Tensor) else torch.tensor(value))
    fits = isinstance(x, Symbolic) and x.dtype == value.dtype and x.time is not None
    if fits and trace.step and x.entries.size == value.entries.size:
        blank = x.like(trace.entries(child(x.entries.size)).reshape(x.entries.shape))
        place = moved(trace, Symbolic.__getitem__, blank, index)
        if place.when is trace.step and np.array_equal(place.entries.flat, blank.entries.flat):
            trace.overwritten.update(x.places)
            steps = trace.buffers.setdefault(x, Collected(trace))
            return steps.append(value.like(value.entries.reshape(x.entries.shape)))
    raise Unreadable("assigns to a part of a tensor that is not the current step")


class _Pass:
    """What the frame can reach after one pass, and the rows of what that pass computed."""

    def __init__(self, trace: Trace, frame: FrameType) -> None:
        values = _within_reach(frame)
        self.summary = summaries(values)
        usable = (p for p, x in values.items() if isinstance(x, Symbolic) and x.is_intact)
        tensors = {path: values[path] for path in usable}
        self.computed = {
            path: x for path, x in tensors.items() if x.when is trace.step and x.kind == "numbers"
        }
        self.rows = {path: x.rows() for path, x in tensors.items() if x.kind == "numbers"}
        for path, x in tensors.items():
            offsets = x.entries.tolist() if x.kind != "numbers" else None
            self.summary[*path, ""] = "now" if x.when is trace.step else x.when, offsets


def _passes(trace: Trace, frame: FrameType, item: Callable[[Symbolic], Any]) -> Iterator[Any]:
    lists, trace.step = _collecting(trace, frame), object()
    yield item(trace.new(0, "step", when=trace.step))

    first, trace.step = _Pass(trace, frame), object()
    unknowns, counts = {}, [len(x.added) for x in (*lists, *trace.buffers.values())]
    for x in {id(x): x for x in first.computed.values()}.values():
        unknowns[id(x)] = [child(x.width) for _ in x.rows()]
        x.renumber(unknowns[id(x)], trace.step)
    yield item(trace.new(0, "step", when=trace.step))

    second, lists = _Pass(trace, frame), [x for x in (*lists, *trace.buffers.values()) if x.added]
    change = first_change(first.summary, second.summary)
    is_even = all(len(steps.added) == list.__len__(steps) == 2 for steps in lists)
    if change or not is_even or [n for n in counts if n] != [1] * len(lists):
        what = repr(change) if change else "a list"
        trace.refuse(Unreadable(f"has a loop over the letters that changes {what} as it goes"))
    pairs = [(steps.added[1].rows(), steps.added[0].rows()) for steps in lists]
    pairs += [(second.rows[path], rows) for path, rows in first.rows.items()]
    starts: dict[Vector, Any] = {before: None for own in unknowns.values() for before in own}
    is_alike, updates = all(_is_instance(*pair, starts) for pair in pairs), dict[Vector, Vector]()
    for path, x in first.computed.items():  # Two names for one tensor must stay equal.
        for before, row in zip(unknowns[id(x)], second.rows[path], strict=True):
            if starts[before] is not None:
                is_alike &= _is_instance([updates.setdefault(before, row)], [row], {})
    if not is_alike:
        trace.refuse(Unreadable("has a loop over the letters whose first pass is unlike the rest"))
    trace.variables += (Variable(x, starts[x], update) for x, update in updates.items())
    for x in trace.operands(*second.computed.values(), *(steps.added[1] for steps in lists)):
        x.renumber(x.rows(), LAST)
    for steps in lists:
        steps.each = steps.added[1].like(when=EACH)
    for x, steps in trace.buffers.items():
        x.entries = steps.each.entries
    trace.step, trace.buffers = None, {}


def _within_reach(frame: FrameType) -> dict[Path, Any]:
    return reachable(named_by(frame.f_code, frame.f_globals) | dict(frame.f_locals))


def _collecting(trace: Trace, frame: FrameType) -> list[Collected]:
    """Put a `Collected` in the place of each empty list that only one local variable holds."""
    holders, variables = Counter(map(id, _within_reach(frame).values())), frame.f_locals
    holders.update(id(variables.get(k)) for k in inspect.getargs(frame.f_code).args)  # Callers.
    empty = [k for k, x in variables.items() if type(x) is list and not x and holders[id(x)] == 1]
    variables.update({name: Collected(trace) for name in empty})
    if sys.version_info < (3, 13):  # Until then, f_locals was a copy.
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), ctypes.c_int(0))
    return [x for x in variables.values() if isinstance(x, Collected) and x.each is None]


def _is_instance(general: Sequence[Vector], special: Sequence[Vector], starts: dict) -> bool:
    """Whether constants for the keys of `starts` make the two equal. They are put there."""

    @cache
    def fits(a: Vector, b: Vector) -> bool:
        if a in starts:
            start = starts[a] = starts[a] or b
            used = [x.operation for x in below(b)]
            varies = any(isinstance(op, Child) or letter_axis(op) for op in used)
            return len(a) == len(b) and not varies and _is_instance([start], [b], {})
        if isinstance(a.operation, Child):
            return a is b
        is_same = (repr(a.operation), len(a.inputs)) == (repr(b.operation), len(b.inputs))
        return is_same and all(map(fits, a.inputs, b.inputs))

    return len(general) == len(special) and all(map(fits, general, special))


def _range(*bounds: Any) -> Any:
    given: Any = bounds if len(bounds) > 1 else (0, *bounds)
    start, stop, *step = given
    is_whole = is_length(stop) and [start, *step] in ([0], [0, 1])
    return Steps(stop.owner, lambda t: t) if is_whole else range(*bounds)


def _len(value: Any) -> Any:
    return value.size(0) if isinstance(value, Symbolic) else len(value)


def _enumerate(values: Any, start: int = 0) -> Any:
    steps = values.unbind(0) if isinstance(values, Symbolic) else values
    if isinstance(steps, Steps):
        return Steps(steps.trace, lambda t: (t + start, steps.item(t)))
    return enumerate(values, start)


def _doubting(test: Callable[..., Any]) -> Callable[..., Any]:
    """A test of type finds the length a tensor, where the model's caller would give it an int."""

    def doubting(value: Any, *others: Any) -> Any:
        if isinstance(value, Symbolic) and not value.entries.ndim:
            value.doubt("tests the type of the {}")
        return Tensor if test is type and isinstance(value, Symbolic) else test(value, *others)

    return doubting


# Those that could tell a symbolic length from an int.
BUILTINS: dict[str, Any] = {"range": _range, "len": _len, "enumerate": _enumerate}
BUILTINS |= {test.__name__: _doubting(test) for test in (isinstance, type, hasattr)}
BUILTINS["print"] = lambda *_, **__: None
