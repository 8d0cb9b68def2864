"""What a model may do with the length, a loop's step, or a mask: only what needs no value."""

import operator
from typing import Any

import numpy as np

from symta.arithmetic.tensors import Tensor, torch
from symta.interop.tracing.indexing import moved
from symta.interop.tracing.refusals import DependsOnLength, Misfit, Unreadable
from symta.interop.tracing.symbolic import COUNTS, EACH, Symbolic, Trace, is_length, leaves

COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
# These take the batch's size, which is the length if the word is passed the wrong way round.
_FACTORIES = ("arange", "new", "full", "new_full", "empty", "new_empty", "repeat_interleave")


def size(trace: Trace, x: Tensor, dim: int | None = None) -> Any:
    if not isinstance(x, Symbolic):
        return x.size()
    if x.ragged:
        raise Unreadable("asks for a shape after a squeeze() that may have changed it")
    sizes: list[Any] = [*x.entries.shape]
    if x.time is not None:
        sizes[x.time] = trace.new(0, "length")
    return (torch.Size if x.time is None else tuple)(sizes) if dim is None else sizes[dim]


def first_size(trace: Trace, x: Symbolic) -> int:
    if x.time == 0:
        raise DependsOnLength("needs the length as an int; write size(0) for len()")
    return int(size(trace, x, 0))


def filled(name: str, trace: Trace, *args: Any, **keywords: Any) -> Tensor:
    """Zeros or ones, in a shape that may hold the length."""
    if "_" in name:
        keywords = {"dtype": args[0].dtype, "device": args[0].device} | keywords
        args = size(trace, args[0]) if name.endswith("like") else args[1:]
    sizes = [*leaves([args, keywords.pop("size", ())])]
    shape = [1 if isinstance(k, Symbolic) else k for k in sizes]
    constant = (torch.ones if "ones" in name else torch.zeros)(shape, **keywords)
    is_timed = any(isinstance(k, Symbolic) for k in sizes)
    return moved(trace, Tensor.expand, constant, sizes) if is_timed else constant


def pack(trace: Trace, x: Symbolic, lengths: Any, batch_first: bool) -> tuple[Symbolic, Symbolic]:
    """The data, and the batch's size at each step, which is 1."""
    if not is_length(lengths):
        raise DependsOnLength("packs the word with another length than its own")
    if x.time != batch_first:
        raise Misfit("packs the steps as a batch")
    sizes = trace.new([0], "mask", time=0, when=EACH)
    return moved(trace, torch.squeeze, x, 1 - batch_first), sizes


def unpack(trace: Trace, x: Symbolic, _: Any, batch_first: bool, __: float, length: Any) -> Any:
    if not is_length(length) or x.time != 0:
        raise DependsOnLength("pads the word to another length than its own")
    return moved(trace, torch.unsqueeze, x, 1 - batch_first), trace.new([0], "length")


def cast_mask(trace: Trace, mask: Symbolic, dtype: torch.dtype) -> Symbolic:
    (ones,) = trace.operands(torch.ones(mask.entries.shape, dtype=dtype))
    return mask.like(ones.entries, kind="numbers", dtype=dtype)


def _is_within(x: Symbolic, y: Any) -> bool:
    """Whether these are just the step and the length."""
    kinds = {x.kind, getattr(y, "kind", None)}
    return kinds == {"step", "length"} and not (x.entries.any() or y.entries.any())


def counted(trace: Trace, name: str, x: Symbolic, others: list[Any] | None, at_most: bool) -> Any:
    """`others` are the arguments after `x`, if that came first."""
    (x,) = trace.operands(x, kind=None)
    narrow = {k for k in others or () if isinstance(k, torch.dtype)} - {torch.int32, torch.int64}
    match x.kind, name, others:
        case "length" | "step", "add" | "sub", [int(k)]:
            return x.like(x.entries + (k if name == "add" else -k))
        case "length" | "step", "mul", [1]:
            return x.like()
        case "length", "tolist" | "numpy" | "as_tensor" | "tensor", [*_] if not narrow:
            return x.like()
        case "length", "item" | "max", []:
            return x.like(x.entries.reshape(()))
        case "length", "clamp" | "clamp_min", [int(k)] if not at_most and k <= x.entries.min() + 1:
            return x.like()
        case "length", "sort", [*_] if x.entries.shape == (1,):
            return x.like(), torch.zeros(1, dtype=torch.int64)
        case "length", _, [Symbolic(kind="length") as y] if name in COMPARISONS:
            return torch.tensor(getattr(operator, name)(x.entries, y.entries))
        case "length", _, [int(k)] if name in COMPARISONS:
            compare, least = getattr(operator, name), x.entries.item() + 1
            if len({compare(n, k) for n in (least, max(k, least), max(k, least) + 1)}) > 1:
                x.doubt("branches on the {}")
            return torch.tensor(compare(least + 1, k))
        case ("step", "lt", [y]) | ("length", "gt", [y]) if _is_within(x, y):
            shape = np.broadcast_shapes(x.entries.shape, y.entries.shape)
            return trace.new(np.zeros(shape), "mask", torch.bool)
        case "mask", "where", [a, b]:
            parts = trace.operands(a, b, cast_mask(trace, x, a.dtype))
            return moved(trace, lambda xs: torch.broadcast_tensors(*xs), parts)[0]
        case ("letters", "ne", [int(k)]) | ("letters", "gt", [0 as k]):
            trace.masked.add(k)
            return x.like(kind="mask", dtype=torch.bool)
        case "mask", "sum", [int(k)] if x.axis(k) == x.time:
            return trace.new(x.entries.sum(axis=k), "length")
    what = "number of the step" if x.kind == "step" else x.kind
    fault = Unreadable if name in _FACTORIES else DependsOnLength if x.kind in COUNTS else Misfit
    raise fault(f"depends on the {what}, through {name}()")
