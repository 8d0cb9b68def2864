"""Read a cell, which takes a symbol and its children's states to a state, and a head."""

from typing import Any

from symta.arithmetic.tensors import Tensor
from symta.interop.model import NONEMPTY, Model
from symta.interop.named_arrays import coarsest
from symta.interop.tracing.dispatch import Reading
from symta.interop.tracing.expressions import placeholder, substituted
from symta.interop.tracing.recurrence import logits_of, parts_of, refuse_softmax
from symta.interop.tracing.symbolic import LAST, Symbolic, Trace, Unreadable
from symta.networks.graph import Vector, concatenate
from symta.structures.symbol import START, Symbol

_ASSUMED = "Each node's state is cell(symbol, *children), and head(state) gives its logits."


def tree_model(cell: Any, head: Any, symbols: tuple[Symbol, ...], trace: Trace) -> Model:
    """A state is a tensor or a tuple of them, of the same shapes at every node."""

    def run(function: Any, *args: Any) -> Any:
        with Reading(trace):
            return function(*args)

    def tensors(state: Any, name: str) -> list[Symbolic]:
        parts = state if isinstance(state, tuple | list) else [state]
        if not parts or not all(isinstance(x, Tensor) for x in parts):
            raise Unreadable(f"gives {name!r} a state that is no tensor or tuple of tensors")
        return trace.operands(*parts)

    def unknown(state: Vector) -> Any:
        pairs = zip(layout, parts_of(state, sizes), strict=True)
        parts = [x.like(trace.entries(v).reshape(x.entries.shape), when=LAST) for x, v in pairs]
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
    z, more = logits_of(trace, run(head, unknown(root)))
    refuse_softmax(z, *results.values())

    def step(symbol: Symbol, states: list[Vector]) -> Vector:
        return substituted(results[symbol], dict(zip(children, states, strict=False)))

    def logits(state: Vector) -> Vector:
        return substituted(z, {root: state})

    assumed = (_ASSUMED, *more, *[NONEMPTY] * (START in symbols))
    dtype = coarsest(trace.types)
    return Model(None, len(root), step, logits, len(z), dtype, assumed, symbols=symbols)
