"""The rule for each of PyTorch's functions that can be read. Any other is refused by name."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from symta.arithmetic.tensors import Tensor, torch
from symta.errors import InputError
from symta.interop.named_arrays import type_of
from symta.interop.tracing import layers, lengths
from symta.interop.tracing.indexing import MOVES, index_parts, moved
from symta.interop.tracing.loops import Collected, Steps, written
from symta.interop.tracing.refusals import Misfit, Unreadable
from symta.interop.tracing.symbolic import EACH, Symbolic, Trace, is_length, leaves

_RANDOM = re.compile(r"rand|normal$|uniform|bernoulli|multinomial|rrelu|gumbel")
_HARMLESS = ("dtype", "device", "is_cuda", "is_floating_point", "requires_grad")
_UNFILLED = ("empty", "empty_like", "new_empty", "new")
_COPIES = ("contiguous", "clone", "detach", "data", "cpu", "cuda")
_CASTS = ("to", "type", "type_as", "float", "double", "half", "bfloat16", "long", "int")
_FILLS = ("zeros", "ones", "new_zeros", "new_ones", "zeros_like", "ones_like")
_EXACT = (*MOVES, *_COPIES, *_CASTS, *_FILLS, "embedding", "new", "zero", "fill", "requires_grad")
_POOLS = ("mean", "max", "amax", "min", "amin", "cumsum", "logsumexp")
_ON_NUMBERS: dict[str, Callable[..., Any]] = {
    **layers.COMPUTATIONS,
    **dict.fromkeys(("softmax", "log_softmax"), layers.softmax),
    "div": layers.divide,
    "sum": layers.total,
}
_ON_ANY: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(_COPIES, lambda trace, x, *_, **__: trace.operands(x, kind=None)[0].like()),
    **dict.fromkeys(("size", "shape"), lengths.size),
    **{name: partial(lengths.filled, name) for name in _FILLS},
    **dict.fromkeys(("dim", "ndim"), lambda trace, x: len(lengths.size(trace, x))),
    "view_as": lambda trace, x, y: moved(trace, Tensor.view, x, lengths.size(trace, y)),
    "expand_as": lambda trace, x, y: moved(trace, Tensor.expand, x, lengths.size(trace, y)),
    "setitem": written,
    "len": lengths.first_size,
    "embedding": layers.embedding,
    "one_hot": layers.one_hot,
    "scatter": layers.scatter,
    "pack_padded_sequence": lengths.pack,
    "pad_packed_sequence": lengths.unpack,
}


class Reading(torch.overrides.TorchFunctionMode):
    """While it is active, every call of PyTorch's comes here.

    Each failure is kept: the model may catch it, where a real word would have raised none.
    """

    def __init__(self, trace: Trace) -> None:
        super().__init__()
        self.trace = trace

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        try:
            return _called(self.trace, func, args, kwargs or {})
        except Unreadable as refusal:
            self.trace.refuse(refusal)
        except Exception as error:
            if isinstance(error, InputError) or not _symbolic([args, kwargs]):
                raise
            self.trace.refuse(Misfit(f"fails with {type(error).__name__}: {error}"))


def _symbolic(value: Any) -> list[Symbolic]:
    return [x for x in leaves(value) if isinstance(x, Symbolic)]


def _called(trace: Trace, func: Any, args: Any, keywords: dict[str, Any]) -> Any:
    called = (func.__self__ if func.__name__ == "__get__" else func).__name__
    if "input" in keywords and not args:
        args = (keywords.pop("input"),)
    name, given = called.strip("_"), [*args, *map(keywords.get, sorted(keywords))]
    in_place = bool(re.search("[^_]_$", called) or keywords.get("inplace"))
    first = next(iter(_symbolic(given)), None)
    for x in _symbolic(given):
        trace.require_own(x)
    if hasattr(func, "overloads") or hasattr(func, "overloadpacket"):
        name = f"torch.ops.{func}"  # Whatever its name, it may do anything.
    if _RANDOM.match(name):
        raise Unreadable(f"draws random numbers with {name}()")
    if "dropout" in name:
        return layers.dropout(trace, *args, **keywords)
    if first is None or name in _HARMLESS:
        result = func(*args, **keywords)
        is_copy = name == "new" and isinstance(args[-1], list | Tensor)
        if name in _UNFILLED and _has_floats(result) and not is_copy:
            result.data.fill_(torch.nan)  # So that it is refused, unless it is filled first.
        if name not in layers.COMPUTATIONS or in_place or not _is_vector(next(leaves(result))):
            if name not in _EXACT and _has_floats(given) and _has_floats(result):
                trace.folded.add(f"{name}()")
            return result
    if torch.is_autocast_enabled(trace.device.type):
        raise Unreadable("runs under autocast, which chooses its own arithmetic")
    if keywords.pop("out", None) is not None:
        raise Unreadable(f"gives {name}() a tensor to write into; assign the result")
    if name in MOVES:
        result = _moved(trace, name, func, *args, **keywords)
    elif name in _CASTS:
        result = _cast(trace, func, *args, **keywords)
    elif name in _ON_ANY:
        result = _ON_ANY[name](trace, *args, **keywords)
    elif first is not None and first.kind != "numbers":
        others = given[1:] if first is given[0] else None
        result = lengths.counted(trace, name, first, others, at_most="max" in keywords)
    elif name in _ON_NUMBERS:
        result = _ON_NUMBERS[name](trace, *args, **keywords)
    elif name in ("bool", "item", "tolist", "numpy", "index", *lengths.COMPARISONS):
        raise Unreadable("branches on the data, or takes it out of PyTorch")
    else:
        pools = name in _POOLS and first is not None and first.when == EACH
        raise Unreadable(f"{'pools over time or units with' if pools else 'calls'} {name}()")
    return _overwritten(trace, args[0], result) if in_place else result


def _has_floats(value: Any) -> bool:
    return any(isinstance(x, Tensor) and x.is_floating_point() for x in leaves(value))


def _is_vector(x: Any) -> bool:
    """Arithmetic on constant vectors goes into the graph too, where it is not rounded."""
    return _has_floats(x) and (x.dim() != 2 or len(x) == 1)


def _overwritten(trace: Trace, x: Tensor, result: Symbolic) -> Symbolic:
    """Tensors that may share memory with `x` share its entries, and are unusable from here on."""
    if getattr(x, "kind", None) != "numbers" or x.shape != result.shape:
        raise Unreadable("changes a constant, a length or a shape in place; assign the result")
    assert isinstance(x, Symbolic)
    if not np.array_equal(x.entries, result.entries):
        is_looped = not trace.looped.isdisjoint(x.places)
        if trace.step and is_looped:
            raise Unreadable("overwrites its state in place; write `h = h + y` for `h += y`")
        trace.overwritten.update(trace.looped if is_looped else (), x.places)
    vars(x).update(vars(result.like()))
    return x


def _moved(trace: Trace, name: str, func: Any, x: Any, *args: Any, **keywords: Any) -> Any:
    axis, *_ = [*[*args, *keywords.values()][name in ("split", "chunk") :], 0]
    if isinstance(x, Collected) and x.added:
        return x.joined(name, axis)
    if name == "getitem" and getattr(args[0], "kind", None) == "letters":
        return layers.embedding(trace, args[0], x)
    if not isinstance(x, Symbolic) or (time := x.time) is None:
        return moved(trace, func, x, *args, **keywords)
    is_cut = name == "chunk" and is_length(next(iter(args), None))
    if (is_cut or name == "unbind" or (name, *args[:1]) == ("split", 1)) and time == x.axis(axis):
        before = (slice(None),) * time
        return Steps(trace, lambda t: x[*before, t if name == "unbind" else slice(t, t + 1)])
    for k, part in enumerate(index_parts(args) if name == "getitem" else ()):
        if part is None or part is ...:
            break
        if isinstance(part, int) and (x.kind, x.dim(), part) == ("mask", 1, 0):
            return torch.ones((), dtype=x.dtype)
        is_batch = k != time and k < x.dim() - 1 and x.entries.shape[k] == 1
        if isinstance(part, int) and part == -1 and is_batch:
            raise Unreadable("takes the last word of the batch, not the last step")
    return moved(trace, func, x, *args, **keywords)


def _cast(trace: Trace, func: Any, x: Any, *args: Any, **keywords: Any) -> Any:
    """Only a cast that changes no number can be read."""
    blank = partial(torch.zeros, (), device=trace.device)
    given = (blank(dtype=y.dtype) if isinstance(y, Symbolic) else y for y in (x, *args))
    result = func(*given, **keywords)
    if not isinstance(x, Symbolic) or not isinstance(result, Tensor):
        return result
    (x,), dtype = trace.operands(x, kind=None), result.dtype
    if x.kind == "mask" and dtype.is_floating_point:
        return lengths.cast_mask(trace, x, dtype)
    if x.kind == "numbers":
        widens = x.is_floating_point() and dtype.is_floating_point
        widens &= dtype.itemsize > x.dtype.itemsize
        is_exact = widens or dtype == x.dtype or (dtype.is_signed and x.is_constant_in(0, 1))
    else:
        is_exact = dtype in (torch.int32, torch.int64, x.dtype)
    if not is_exact:
        fault = Unreadable if x.kind == "numbers" else Misfit
        raise fault(f"converts the {x.kind} to {type_of(result)}")
    return x.like(dtype=dtype)
