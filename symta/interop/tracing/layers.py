"""The operations that compute: PyTorch's layers and arithmetic, as vectors of a graph."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from symta.arithmetic.tensors import Tensor, torch
from symta.checker.operations import Affine
from symta.interop.model import LETTER, child
from symta.interop.tracing.indexing import moved
from symta.interop.tracing.refusals import DependsOnLength, Misfit, Unreadable
from symta.interop.tracing.symbolic import EACH, LAST, Symbolic, Trace, Variable, when_of
from symta.networks import cells
from symta.networks.graph import Array, OneHot, Vector, activate, concatenate

SOFTMAX = "softmax"  # No graph has it. It may only come last, where it changes no answer.
_ONE_HOT = "one-hot letters"
_CELLS: dict[str, Callable[..., Vector]] = {
    "rnn_tanh": cells.rnn,
    "rnn_relu": partial(cells.rnn, function="relu"),
    "gru": cells.gru,
    "lstm": cells.lstm,
}


def one_hot(trace: Trace, tensor: Symbolic, num_classes: int = -1) -> Symbolic:
    if num_classes < 0:
        raise Unreadable("calls one_hot without num_classes, which then depends on the word")
    return _looked_up(trace, tensor, Array(_ONE_HOT, np.eye(num_classes)), torch.int64)


def embedding(
    trace: Trace, x: Symbolic, weight: Tensor, padding_idx: int | None = None, **options: Any
) -> Symbolic:
    if options.get("max_norm") is not None or weight.dim() != 2:
        raise Unreadable("has an embedding with max_norm, or one that is no matrix")
    trace.padding = trace.padding if padding_idx is None else padding_idx % len(weight)
    return _looked_up(trace, x, trace.array(weight), weight.dtype)


def scatter(trace: Trace, x: Tensor, dim: int, index: Symbolic, value: Any) -> Symbolic:
    """Only as the older way to write one_hot."""
    (x,), is_one = trace.operands(x), not isinstance(value, Tensor) and value == 1
    result = one_hot(trace, moved(trace, torch.squeeze, index, -1), x.width)
    fits = (result.entries.shape, result.time) == (x.entries.shape, x.time)
    if not (fits and is_one and dim in (-1, x.dim() - 1) and x.is_constant_in(0)):
        raise Unreadable("calls scatter() other than to make letters one-hot")
    return result.like(dtype=x.dtype)


def _looked_up(trace: Trace, x: Symbolic, table: Array, dtype: torch.dtype) -> Symbolic:
    (x,) = trace.operands(x, kind="letters")
    trace.alphabets.add(len(table.values))
    entries = x.entries[..., None] + trace.entries(table.vector(LETTER))
    return x.like(entries, kind="numbers", dtype=dtype)


def _input(vector: Vector) -> Vector | OneHot:
    return OneHot(LETTER) if getattr(vector.operation, "array", None) == _ONE_HOT else vector


def linear(trace: Trace, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Symbolic:
    (x,), matrix = trace.operands(x), trace.array(weight)
    if weight.dim() != 2:
        raise Unreadable("multiplies by a tensor that is no matrix")
    if x.width != weight.shape[1] or x.time == x.entries.ndim - 1:
        raise Misfit(f"gives a layer of {weight.shape[1]} inputs a tensor of another shape")
    product = x.with_rows([matrix @ _input(row) for row in x.rows()], dtype=weight.dtype)
    return product if bias is None else add(trace, product, bias)


def matmul(trace: Trace, a: Tensor, b: Tensor) -> Symbolic:
    if not isinstance(a, Symbolic) and b.dim() == 1:
        return matmul(trace, trace.operands(b)[0], a.t())
    if not isinstance(a, Symbolic) and b.dim() == 2 and isinstance(b, Symbolic):
        return moved(trace, torch.t, linear(trace, moved(trace, torch.t, b), a))
    if isinstance(b, Symbolic) or b.dim() > 2:
        raise Unreadable("multiplies two matrices that it has computed, as attention does")
    product = linear(trace, a, b.t() if b.dim() == 2 else b[None])
    return product if b.dim() == 2 else moved(trace, torch.squeeze, product, -1)


def _entrywise(combine: Callable[[Vector, Vector], Vector], trace: Trace, *pair: Any) -> Symbolic:
    """PyTorch rounds a Python number to float32, unless the tensor is float64."""
    tensors = [x for x in pair if isinstance(x, Tensor)]
    dtype = torch.float64 if any(x.dtype == torch.float64 for x in tensors) else torch.float32
    width = max(x.entries.shape[-1:] if isinstance(x, Symbolic) else x.shape[-1:] for x in tensors)
    given = (x if isinstance(x, Tensor) else torch.full(width, x, dtype=dtype) for x in pair)
    a, b = moved(trace, lambda xs: torch.broadcast_tensors(*xs), parts := trace.operands(*given))
    dtype = next((x.dtype for x in tensors if x.dtype.is_floating_point), dtype)
    return a.with_rows([*map(combine, a.rows(), b.rows())], when=when_of(parts), dtype=dtype)


add, multiply = partial(_entrywise, Vector.__add__), partial(_entrywise, Vector.__mul__)


def subtract(trace: Trace, a: Any, b: Any) -> Symbolic:
    if isinstance(b, Symbolic):
        return add(trace, a, multiply(trace, b, -1))
    if isinstance(b, Tensor):  # An unsigned number has no negative.
        return add(trace, a, -(b if b.is_floating_point() else b.long()))
    return add(trace, a, -float(b))


def divide(trace: Trace, a: Any, b: Any) -> Symbolic:
    if isinstance(b, Tensor) or abs(np.frexp(b)[0]) != 0.5:
        raise Unreadable("divides by something other than a power of two")
    return multiply(trace, a, 1 / b)


def total(trace: Trace, x: Symbolic, dim: int, keepdim: bool = False) -> Symbolic:
    (x,) = trace.operands(x)
    if x.axis(dim) == x.time:
        raise DependsOnLength("pools over time with sum()")
    terms = moved(trace, torch.split, x, 1, dim)
    affine = Affine((), (None,) * len(terms))
    rows = zip(*(term.rows() for term in terms), strict=True)
    result = terms[0].with_rows([Vector(affine, row, terms[0].width) for row in rows])
    return result if keepdim else moved(trace, torch.squeeze, result, dim)


def activation(function: str, trace: Trace, x: Tensor, inplace: bool = False) -> Symbolic:
    (x,) = trace.operands(x)
    return x.with_rows([activate(function, row) for row in x.rows()])


def softmax(trace: Trace, x: Symbolic, dim: int | None = None, *_: Any, **__: Any) -> Symbolic:
    (x,), axes = trace.operands(x), x.entries.ndim
    dim = int(axes not in (0, 1, 3)) if dim is None else x.axis(dim)
    if not 1 < x.entries.shape[dim] == x.entries.size:
        raise Unreadable("takes a softmax along another axis than that of two or more classes")
    return x.like(trace.entries(activate(SOFTMAX, x.whole())).reshape(x.entries.shape))


def dropout(trace: Trace, x: Tensor, p: float = 0.5, training: bool = True, **_: Any) -> Tensor:
    if training and p:
        raise Unreadable("has dropout in training mode, which is random; call eval() on it first")
    return x


def _step(trace: Trace, kind: str, weights: Sequence[Any], x: Vector, state: Vector) -> Vector:
    """`weights` are those of the input and of the state, then their biases if there are any."""
    arrays: list[Any] = [w if w is None else trace.array(w) for w in weights]
    ih, hh = cells.Linear(*arrays[0::2]), cells.Linear(*arrays[1::2])
    units = hh.weight.values.shape[1] * (1 + (kind == "lstm"))
    if (len(x), len(state)) != (ih.weight.values.shape[1], units):
        raise Misfit("gives a recurrent layer a tensor of another shape")
    return _CELLS[kind](ih, hh, _input(x), state)


def cell(kind: str, trace: Trace, x: Tensor, hx: Any, *weights: Tensor | None) -> Any:
    x, *parts = operands = trace.operands(x, *(hx if kind == "lstm" else [hx]))
    if any(part.time is not None or part.entries.size != part.width for part in operands):
        raise Misfit("gives a cell several steps at once")
    state = _step(trace, kind, weights, x.rows()[0], concatenate([h.rows()[0] for h in parts]))
    results = [x.with_rows([part], when=when_of(operands)) for part in state.split(len(parts))]
    return tuple(results) if kind == "lstm" else results[0]


def layers(kind: str, trace: Trace, x: Tensor, *args: Any) -> tuple[Symbolic, ...]:
    """Over the whole word, each layer's state is a variable. A single step is a cell's."""
    is_packed = not isinstance(args[2], bool)
    hx, weights, biased, count, p, training, both_ways, *first = args[is_packed:]
    if both_ways or len(weights) != count * (2 + 2 * biased):
        raise Unreadable("has a bidirectional layer" if both_ways else "has a proj_size")
    dropout(trace, x, p, training and count > 1)
    (x,), parts = trace.operands(x), trace.operands(*(hx if kind == "lstm" else [hx]))
    is_whole = x.time is not None
    starts_fit = all(h.time is None and h.entries.shape[:-1] == (count, 1) for h in parts)
    if not starts_fit or x.time not in (None, int(any(first))) or x.entries.size != x.width:
        raise Misfit("gives a recurrent layer the steps as a batch")
    if is_whole and when_of(parts) is not None:
        raise Unreadable("starts a recurrent layer from a state that depends on the word")
    when = LAST if is_whole else when_of(trace.operands(x, *parts))
    (output,), states, each = x.rows(), [], len(weights) // count
    for k, rows in enumerate(zip(*(h.rows() for h in parts), strict=True)):
        before = child(sum(map(len, rows))) if is_whole else concatenate(rows)
        after = _step(trace, kind, weights[k * each : (k + 1) * each], output, before)
        if is_whole:
            trace.variables.append(Variable(before, concatenate(rows), after))
        states.append(after.split(len(parts)))
        output = states[-1][0]
    last = (h.with_rows([state[k] for state in states], when=when) for k, h in enumerate(parts))
    return x.with_rows([output], when=EACH if is_whole else when), *last


COMPUTATIONS: dict[str, Callable[..., Any]] = {
    "linear": linear,
    **dict.fromkeys(("matmul", "mm", "mv"), matmul),
    "addmm": lambda trace, bias, a, b: add(trace, matmul(trace, a, b), bias),
    "add": add,
    "sub": subtract,
    "rsub": lambda trace, a, b: subtract(trace, b, a),
    "mul": multiply,
    "neg": lambda trace, x: multiply(trace, x, -1),
    "tanh": partial(activation, cells.TANH),
    "sigmoid": partial(activation, "logistic"),
    "relu": partial(activation, "relu"),
    **{f"{kind}_cell": partial(cell, kind) for kind in _CELLS},
    **{kind: partial(layers, kind) for kind in _CELLS},
}
