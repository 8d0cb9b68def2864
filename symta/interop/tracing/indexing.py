"""Operations that only move entries about. PyTorch itself carries them out, on entries' numbers.

Each picks positions in time by affine functions of the length and the step, clamped to the axis.
Past every bound in its arguments no clamp acts, so two lengths and two steps there fix those
functions. They must keep every step, or just the last or the current one, and a word of one letter
shows that no clamp spoils this for short words.
"""

from collections.abc import Callable
from typing import Any

from symta.arithmetic.tensors import Tensor, torch
from symta.interop.tracing.refusals import DependsOnLength, Unreadable
from symta.interop.tracing.symbolic import COUNTS, EACH, LAST, Symbolic, Trace, leaves, when_of

MOVES = (
    *("getitem", "select", "narrow", "index_select", "gather", "chunk", "split", "unbind"),
    *("view", "reshape", "flatten", "unflatten", "squeeze", "unsqueeze", "expand", "repeat"),
    *("transpose", "swapaxes", "permute", "movedim", "t", "T", "mT", "cat", "concat", "stack"),
    *("hstack", "tile", "broadcast_to"),
)
_TIME = 2**41  # The entry at position p in time has (p + 1) * _TIME added to its number.
_LONGEST = 2**14


def moved(trace: Trace, move: Callable[..., Any], data: Any, *args: Any, **keywords: Any) -> Any:
    """`data` is a tensor or a list of them. The other arguments may hold lengths and steps."""
    is_list, others = isinstance(data, list | tuple), [*leaves([args, keywords])]
    if not any(isinstance(x, Symbolic) for x in leaves([data, others])):
        return move(data, *args, **keywords)  # A view of a constant shares its memory.
    parts = trace.operands(*(data if is_list else [data]), kind=None)
    if any(x.ragged for x in parts):
        raise Unreadable("goes on after a squeeze() that acts otherwise on a word of one letter")
    counters = [trace.operands(x, kind=None)[0] for x in others if isinstance(x, Symbolic)]
    if any(x.kind not in COUNTS for x in counters):
        raise Unreadable("chooses entries by the data")
    if any(isinstance(k, torch.dtype) for k in others):
        raise Unreadable("reads the bits of a tensor as another type")
    step, when = when_of(counters), when_of(parts)
    clamps = getattr(move, "__name__", "") in ("__getitem__", "split")
    literals = (k for k in others if hasattr(k, "__index__") and not isinstance(k, Symbolic))
    bound = max((int(abs(torch.as_tensor(k).long()).max()) for k in literals if clamps), default=0)
    bound += max((int(abs(x.entries).max()) for x in counters), default=0)
    varies = bool(counters) or any(x.time is not None for x in parts)
    if varies and bound > _LONGEST:
        raise DependsOnLength(f"cuts a tensor at {bound:,}")
    samples = [(2 * bound + k + 4, bound + k) for k in (1, 2) if varies] + [(1, 0)]

    def run(length: int, t: int) -> Any:
        numbered = [_at(torch.tensor(x.entries), x.time, length) for x in parts]
        given, named = _filled([args, keywords], {"length": length, "step": t})
        return move(numbered if is_list else numbered[0], *given, **named)

    def result(*found: Tensor) -> Symbolic:
        entries, sizes = found[0], zip(found[0].shape, found[varies].shape, strict=True)
        time = next((axis for axis, (a, b) in enumerate(sizes) if a != b), None)
        entries = entries if time is None else entries.narrow(time, 0, 1)
        positions = (entries + _TIME // 2) // _TIME
        entries, timed = entries - positions * _TIME, positions > 0
        for (length, t), actual in zip(samples, found, strict=True):
            kept = entries + timed * _TIME * (t + 1 if step else length)
            wanted = kept if time is None else _at(entries, time, length, timed)
            if not torch.equal(wanted.flatten(), actual.flatten()):
                is_cut = any(isinstance(k, slice) and k != slice(None) for k in index_parts(args))
                raise (DependsOnLength if is_cut else Unreadable)(
                    "cuts or reorders the word, or takes another step than the last"
                )
        if time is not None and when not in (None, EACH):
            raise Unreadable("spreads the value at one step over all of them")
        now = EACH if time is not None else (step or LAST) if when == EACH else when
        ragged = found[-1].dim() != entries.dim()
        dtype = next((x.dtype for x in parts if x.dtype.is_floating_point), parts[0].dtype)
        return parts[0].like(entries.numpy(), time=time, when=now, ragged=ragged, dtype=dtype)

    results = [run(*sample) for sample in samples[:2]]
    try:
        results += [run(*sample) for sample in samples[2:]]
    except (IndexError, RuntimeError):
        raise Unreadable("needs more than one letter") from None
    if isinstance(results[0], Tensor):
        return result(*results)
    if len({len(pieces) for pieces in results}) > 1:
        raise DependsOnLength("cuts the word into pieces")
    return tuple(map(result, *results))


def index_parts(args: tuple[Any, ...]) -> tuple[Any, ...]:
    return args[0] if args and isinstance(args[0], tuple) else args


def _at(entries: Tensor, time: int | None, length: int, timed: Any = 1) -> Tensor:
    if time is None:
        return entries
    shape = [length if axis == time else 1 for axis in range(entries.dim())]
    return (entries + timed * _TIME * torch.arange(1, length + 1).view(shape)).contiguous()


def _filled(value: Any, numbers: dict[str, int]) -> Any:
    """With a number for the length and for the step."""
    if isinstance(value, Symbolic):
        filled = torch.tensor(value.entries + numbers[value.kind])
        return filled if filled.dim() else int(filled)
    if isinstance(value, slice):
        return slice(*_filled([value.start, value.stop, value.step], numbers))
    if isinstance(value, dict):
        return {name: _filled(part, numbers) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(_filled(x, numbers) for x in value)
    return value.cpu() if isinstance(value, Tensor) else value
