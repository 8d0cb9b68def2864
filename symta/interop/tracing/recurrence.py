"""From the expressions that a model of words or trees returned, to its cell and its head."""

from itertools import accumulate
from typing import Any

import numpy as np

from symta.arithmetic.tensors import Tensor
from symta.checker.operations import Affine, Slice
from symta.errors import InputError
from symta.interop.model import NO_START, NONEMPTY, Model
from symta.interop.named_arrays import coarsest
from symta.interop.tracing.dispatch import Reading
from symta.interop.tracing.expressions import (
    Variable,
    below,
    function_of,
    placeholder,
    reads_letter,
    substituted,
)
from symta.interop.tracing.layers import SOFTMAX
from symta.interop.tracing.python_state import first_change, reachable, spelled, summaries
from symta.interop.tracing.symbolic import LAST, Misfit, Symbolic, Trace, Unreadable
from symta.networks.graph import Vector, concatenate, zeros
from symta.structures.symbol import START, Symbol

_TREES = "Each node's state is cell(symbol, *children), and head(state) gives its logits."


def _logits_of(trace: Trace, result: Any) -> tuple[Vector, list[str]]:
    """The logits in what the model returned, and what that takes for granted."""
    assumed = []
    if isinstance(result, dict) and "logits" in result:
        result = result["logits"]
    elif isinstance(result, tuple | list) and result:
        result, assumed = result[0], ["The logits are the first of the model's results."]
    if not isinstance(result, Tensor):
        raise Unreadable(f"returns a {type(result).__name__}, not a tensor of logits")
    (x,) = trace.operands(result)
    if x.entries.size not in (*x.entries.shape[-1 - (x.time == x.entries.ndim - 1) :], 1):
        raise Unreadable(f"returns several rows of logits, in the shape {x.entries.shape}")
    if trace.folded:
        how = ", ".join(sorted(trace.folded))
        assumed.append(f"What the model derives from its weights by {how} is as rounded here.")
    if x.time is not None:
        assumed.append("Of the outputs at every step, the last is the word's.")
    z = trace.vector(x.entries.ravel())
    whole, part = (z.inputs[0], z.operation) if isinstance(z.operation, Slice) else (z, None)
    last = function_of(whole)
    if last == "logistic" or (last == SOFTMAX and part is None):
        z = whole.inputs[0][part.start : part.stop] if part else whole.inputs[0]
        final = "sigmoid" if last == "logistic" else "softmax"
        assumed.append(f"The answer is read from the logits, before the final {final}.")
    elif len(z) == 1 and _is_probability(trace, z):
        raise Unreadable("returns one number that is neither a logit nor the sigmoid of one")
    return z, assumed


def _is_probability(trace: Trace, z: Vector) -> bool:
    """Whether a sigmoid comes after the last matrix, so that 0 may not be the threshold."""
    z = next((v.update for v in trace.variables if v.after is z), z)
    if isinstance(z.operation, Affine) and any(z.operation.matrices):
        return False
    is_sigmoid = function_of(z) == "logistic"
    return is_sigmoid or any(_is_probability(trace, part) for part in z.inputs)


def _refuse_softmax(*results: Vector) -> None:
    if any(function_of(v) == SOFTMAX for v in below(*results)):
        raise Unreadable("computes with the result of a softmax, or returns a part of it")


def _parts_of(state: Vector, unknowns: list[Vector]) -> dict[Vector, Vector]:
    ends = accumulate(map(len, unknowns))
    return {x: state[end - len(x) : end] for x, end in zip(unknowns, ends, strict=True)}


def word_model(trace: Trace, result: Any, called: str) -> Model:
    """The state holds the variables that the logits need, and the logits if they need more."""
    if trace.step is not None:
        raise Unreadable("leaves a loop over the letters early")
    z, more = _logits_of(trace, result)
    needed, used = set(below(z)), list[Variable]()
    while found := [v for v in trace.variables if v not in used and {v.before, v.after} & needed]:
        used += found
        needed.update(below(*(v.update for v in found)))
    if not used:
        raise Misfit("has no recurrent state that its result depends on")
    used.sort(key=trace.variables.index)
    _refuse_softmax(*needed, *(v.start for v in used))
    has_start = not any(reads_letter(x) or x in (v.before for v in used) for x in below(z))
    if not has_start:
        used.append(kept := Variable(len(z)))
        kept.start, kept.update, z = zeros(len(z)), z, kept.after

    def cell(letter: int | None, children: list[Vector]) -> Vector:
        if letter is None:
            return concatenate([v.start for v in used])
        if letter in trace.masked:
            raise InputError(f"the model takes input {letter} for padding, so it is no letter")
        known = _parts_of(children[0], [v.before for v in used])
        for v in used:
            known[v.after] = substituted(v.update, known, letter)
        return concatenate([known[v.after] for v in used])

    def head(state: Vector) -> Vector:
        return substituted(z, _parts_of(state, [v.after for v in used]))

    sentences = (called, *more, NONEMPTY if has_start else NO_START)
    inputs, dtype = min(trace.alphabets), coarsest(trace.types)
    padding = next((k for k in trace.masked if 0 <= k < inputs), trace.padding)
    return Model(
        inputs, sum(len(v.before) for v in used), cell, head, len(z), dtype, sentences, padding
    )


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

    def unknown(state: Vector) -> Any:
        given.update((numbers := trace.entries(state)).tolist())
        pairs = zip(layout, np.split(numbers, np.cumsum(sizes)[:-1]), strict=True)
        parts = [x.like(entries.reshape(x.entries.shape), when=LAST) for x, entries in pairs]
        is_single = isinstance(sample, Tensor)
        return parts[0] if is_single else getattr(sample, "_make", type(sample))(parts)

    if (leaf := next((name for name, rank in symbols if not rank), None)) is None:
        raise Unreadable("has no leaf to start from")
    layout = tensors(sample := run(cell, leaf), leaf)
    sizes = [x.entries.size for x in layout]
    root, *children = (placeholder(sum(sizes)) for _ in range(1 + max(m for _, m in symbols)))
    results = {}
    for name, rank in symbols:
        parts = tensors(state := run(cell, name, *map(unknown, children[:rank])), name)
        shapes = [[x.entries.shape for x in side] for side in (parts, layout)]
        if shapes[0] != shapes[1] or isinstance(state, Tensor) != isinstance(sample, Tensor):
            raise Unreadable(f"gives {name!r} a state of another shape than {leaf!r}")
        results[name, rank] = concatenate([trace.vector(x.entries.ravel()) for x in parts])
    z, more = _logits_of(trace, run(head, unknown(root)))
    _refuse_softmax(z, *results.values())

    def step(symbol: Symbol, states: list[Vector]) -> Vector:
        return substituted(results[symbol], dict(zip(children, states, strict=False)))

    def logits(state: Vector) -> Vector:
        return substituted(z, {root: state})

    assumed = (_TREES, *more, *[NONEMPTY] * (START in symbols))
    dtype = coarsest(trace.types)
    return Model(None, len(root), step, logits, len(z), dtype, assumed, symbols=symbols)
