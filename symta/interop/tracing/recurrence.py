"""From the expressions that a model of words or trees returned, to its states and its logits."""

from itertools import accumulate
from typing import Any

import numpy as np

from symta.arithmetic.tensors import Tensor
from symta.checker.operations import Affine, Slice
from symta.interop.model import ANY_LETTER, NO_START, NONEMPTY, Model, child, letter_axis
from symta.interop.named_arrays import coarsest
from symta.interop.tracing.dispatch import Reading
from symta.interop.tracing.layers import SOFTMAX
from symta.interop.tracing.python_state import first_change, reachable, spelled, summaries
from symta.interop.tracing.refusals import Misfit, Unreadable
from symta.interop.tracing.symbolic import LAST, Symbolic, Trace, Variable
from symta.networks.graph import Vector, below, concatenate, zeros
from symta.structures.symbol import START, Symbol

_TREES = "Each node's state is cell(symbol, *children), and head(state) gives its logits."


def word_model(trace: Trace, result: Any, called: str) -> Model:
    """The state holds the variables that the logits need, and the logits if they need more."""
    if trace.step is not None:
        raise Unreadable("leaves a loop over the letters early")
    z, more = _logits_of(trace, result)
    needed, used = below(z), list[Variable]()
    while used != (found := [v for v in trace.variables if v.before in needed]):
        needed, used = below(z, *(v.update for v in found)), found
    if not used:
        raise Misfit("has no recurrent state that its result depends on")
    _refuse_softmax(*needed, *(v.start for v in used))
    logits, earlier = _over_state(z, [v.update for v in used]), {v.before for v in used}
    if reads_more := any(letter_axis(x.operation) or x in earlier for x in below(logits)):
        used.append(Variable(child(len(z)), zeros(len(z)), z))
        logits = _over_state(z, [v.update for v in used])
    befores, starts, updates = zip(*used, strict=True)
    states = {START: concatenate(starts), ANY_LETTER: _over_state(concatenate(updates), befores)}
    assumed, inputs = (called, *more, NO_START if reads_more else NONEMPTY), min(trace.alphabets)
    padding = next((k for k in trace.masked if 0 <= k < inputs), trace.padding)
    return Model(states, logits, coarsest(trace.types), assumed, inputs, padding, trace.masked)


def _over_state(result: Vector, parts: Any) -> Vector:
    """The same expression, with `parts` read from a state in which they lie end to end."""
    ends = [*accumulate(map(len, parts))]
    state = child(ends[-1])
    known = {x: state[end - len(x) : end] for x, end in zip(parts, ends, strict=True)}

    def rewritten(x: Vector) -> Vector:
        if x.inputs and x not in known:
            known[x] = Vector(x.operation, (*map(rewritten, x.inputs),), x.width, x.arrays)
        return known.get(x, x)

    return rewritten(result)


def tree_model(trace: Trace, cell: Any, head: Any, symbols: tuple[Symbol, ...]) -> Model:
    """A state is a tensor or a tuple of them, of the same shapes at every node."""
    first, given = dict[Any, object](), set[int]()

    def run(function: Any, *args: Any) -> Any:
        """Nodes come in any order, so no call may leave anything for another."""
        with Reading(trace):
            result = function(*args)
        values = reachable({"cell": cell, "head": head})
        first.update({} if first else summaries(values))
        kept = (spelled(path) for path, x in values.items() if isinstance(x, Symbolic))
        if change := next(kept, None) or first_change(first, summaries(values)):
            raise Unreadable(f"keeps {change!r} from one node to the next")
        if given & trace.overwritten:
            raise Unreadable("overwrites a child's state in place; write `h = h + y` for `h += y`")
        return result

    def tensors(state: Any, name: str) -> list[Symbolic]:
        parts = state if isinstance(state, tuple | list) else [state]
        if not parts or not all(isinstance(x, Tensor) for x in parts):
            raise Unreadable(f"gives {name!r} a state that is no tensor or tuple of tensors")
        return trace.operands(*parts)

    def unknown(position: int) -> Any:
        given.update((numbers := trace.entries(child(int(ends[-1]), position))).tolist())
        pairs = zip(layout, np.split(numbers, ends[:-1]), strict=True)
        parts = [x.like(entries.reshape(x.entries.shape), when=LAST) for x, entries in pairs]
        return parts[0] if is_single else getattr(sample, "_make", type(sample))(parts)

    if (leaf := next((name for name, rank in symbols if not rank), None)) is None:
        raise Unreadable("has no leaf to start from")
    layout, states = tensors(sample := run(cell, leaf), leaf), {}
    ends, is_single = np.cumsum([x.entries.size for x in layout]), isinstance(sample, Tensor)
    for name, rank in symbols:
        parts = tensors(state := run(cell, name, *map(unknown, range(rank))), name)
        shapes = [[x.entries.shape for x in side] for side in (parts, layout)]
        if shapes[0] != shapes[1] or isinstance(state, Tensor) != is_single:
            raise Unreadable(f"gives {name!r} a state of another shape than {leaf!r}")
        states[Symbol(name, rank)] = concatenate([x.whole() for x in parts])
    z, more = _logits_of(trace, run(head, unknown(0)))
    _refuse_softmax(z, *states.values())
    assumed = _TREES, *more, *[NONEMPTY] * (START in symbols)
    return Model(states, z, coarsest(trace.types), assumed)


def logits_in(result: Any) -> Tensor:
    if isinstance(result, dict) and "logits" in result:
        result = result["logits"]
    elif isinstance(result, tuple | list) and result:
        result = result[0]
    if not isinstance(result, Tensor):
        raise Unreadable(f"returns a {type(result).__name__}, not a tensor of logits")
    return result


def _logits_of(trace: Trace, result: Any) -> tuple[Vector, list[str]]:
    """The logits in what the model returned, and what that takes for granted."""
    (x,), assumed = trace.operands(logits_in(result)), []
    if isinstance(result, tuple | list):
        assumed.append("The logits are the first of the model's results.")
    if x.entries.size not in (*x.entries.shape[-1 - (x.time == x.entries.ndim - 1) :], 1):
        raise Unreadable(f"returns several rows of logits, in the shape {x.entries.shape}")
    if how := ", ".join(sorted(trace.folded)):
        assumed.append(f"What the model derives from its weights by {how} is as rounded here.")
    if x.time is not None:
        assumed.append("Of the outputs at every step, the last is the word's.")
    z, trace.result_time = x.whole(), x.time
    whole, part = (z.inputs[0], z.operation) if isinstance(z.operation, Slice) else (z, None)
    if (last := _function_of(whole)) == "logistic" or (last == SOFTMAX and part is None):
        z = whole.inputs[0][part.start : part.stop] if part else whole.inputs[0]
        final = "sigmoid" if last == "logistic" else "softmax"
        assumed.append(f"The answer is read from the logits, before the final {final}.")
    elif len(z) == 1 and _is_probability(z):
        raise Unreadable("returns one number that is neither a logit nor the sigmoid of one")
    return z, assumed


def _is_probability(z: Vector) -> bool:
    """Whether a sigmoid comes after the last matrix, so that 0 may not be the threshold."""
    if isinstance(z.operation, Affine) and any(z.operation.matrices):
        return False
    return _function_of(z) == "logistic" or any(map(_is_probability, z.inputs))


def _refuse_softmax(*results: Vector) -> None:
    if SOFTMAX in map(_function_of, below(*results)):
        raise Unreadable("computes with the result of a softmax, or returns a part of it")


def _function_of(vector: Vector) -> str | None:
    return getattr(vector.operation, "function", None)
