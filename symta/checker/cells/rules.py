"""Lemma 7: for each operation, a form that holds its result as any covered runtime computes it."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from symta.checker import operations as ops
from symta.checker.arithmetics import ROUNDING
from symta.checker.cells.forms import SLOP, Blocks, Form, combined, crossed, joined, middle
from symta.checker.cells.functions import strip
from symta.checker.records import Floats, Indices
from symta.checker.schema import Conditions

_LARGEST = 2.0**100  # No square in the checker overflows below this.
_OWN_KEYS = 2**10  # Children's blocks have keys below this, and absorbed radii from it on.

_total: Callable[[Any], Floats] = partial(reduce, np.add)


class Bounds(NamedTuple):
    """An operation's exact result, before the runtime's `error` and the checker's rounding."""

    centre: Floats
    blocks: Blocks
    radius: Floats
    low: Floats
    high: Floats
    bulk: Floats  # At least 1, and at least the formula with every term made positive.
    error: Floats | float
    curved: bool = True


class Matrix(NamedTuple):
    values: Floats
    absolute: Floats
    summed: Floats  # At least the absolute values of what the runtime sums in each one's place.
    stored: bool  # Whether every arithmetic claimed holds it exactly.


class Run:
    """A graph's cells on forms, under the worst of some conditions."""

    def __init__(self, graph: ops.Graph, conditions: Sequence[Conditions], paper_rank: int) -> None:
        """`paper_rank` is m for the paper's networks, whose scheme rounds more, and otherwise 0."""
        self.graph, self.coarse = graph, paper_rank and 3 * paper_rank + 5
        self.additions = 4 + paper_rank * len(graph.states)
        self.types = types = [ROUNDING[each.arithmetic] for each in conditions]
        self.u, self.u_a, self.u_s, self.delta, self.eta = np.max([t[3:8] for t in types], axis=0)
        self.step = self.u + 2 * self.u_a  # An operation in the wide type, then stored.
        self.largest = min(_LARGEST, *(t.largest / 2 for t in types))
        self.weight_radius = max(each.weight_radius for each in conditions)
        self.valid = np.ones(1, bool)  # By row: whether no number has grown too large.
        self.matrices: dict[object, Matrix] = {}

    def __call__(self, cell: ops.Cell, children: Sequence[Form], turning: bool = True) -> Form:
        """With `turning`, a radius becomes a block before a matrix multiplies it."""
        forms: list[Form] = []
        for operation in cell:
            for k, matrix in zip(
                operation.inputs, getattr(operation, "matrices", ()), strict=False
            ):
                if turning and matrix is not None:
                    forms[k] = forms[k].absorbed(_OWN_KEYS + k)
            inputs = [forms[k] for k in operation.inputs]
            forms.append(_RULES[type(operation)](operation, inputs or children, self))
        return forms[-1]

    def form(self, bounds: Bounds) -> Form:
        centre, blocks, radius, low, high, bulk, error, curved = bounds
        error = (1 + SLOP) * error + (SLOP + 8 * self.eta) * bulk
        form = Form.of(centre, blocks, radius + error, low - error, high + error, curved)
        return self.bounded(form, bulk)

    def bounded(self, form: Form, bulk: Floats) -> Form:
        self.valid = self.valid & (bulk + form.size + form.magnitude <= self.largest).all(axis=1)
        return form

    def disturbed(self, x: Form, radius: float) -> Form:
        return self.form(Bounds(*x[:5], x.size, radius, x.curved)) if radius else x

    def matrix(self, key: object, dense: Callable[[], Floats], spare: Any = 0.0) -> Matrix:
        if key not in self.matrices:
            W = dense()
            self.matrices[key] = Matrix(W, abs(W), abs(W) + spare, self.holds(W))
        return self.matrices[key]

    def holds(self, values: Floats) -> bool:
        """Whether storing the values rounds none of them."""
        mantissas, exponents = np.frexp(values)
        least = max(t.least_exponent + t.bits for t in self.types)
        scaled = mantissas * 2.0 ** min(t.bits for t in self.types)
        return bool((scaled == np.rint(scaled)).all() and (exponents >= least).all())


def _growth(theta: float) -> float:
    """Relative errors that sum to theta compound to at most this."""
    return theta / (1 - theta) if theta <= 1 / 2 else np.inf


def _constant(values: Floats, run: Run) -> Form:
    x = values[None]
    error = run.weight_radius + (0 if run.holds(x) else run.step) * abs(x)
    return run.form(Bounds(x, {}, 0 * x, x, x, 1 + abs(x), error, curved=False))


def _sum(terms: Sequence[tuple[Matrix | None, Form]], run: Run) -> Form:
    exact, errors, blocks, count = [], [], [], run.additions + len(terms)
    for W, x in terms:
        if W is None:
            exact.append((x.centre, x.radius, x.low, x.high, x.size))
            errors.append((x.magnitude, x.magnitude, 0.0))
            blocks.append((None, x.blocks))
            continue
        (mean, half), magnitude = middle(x.low, x.high), x.magnitude
        centre, mean = np.array([x.centre, mean]) @ W.values.T
        radius, half = np.array([x.radius, half]) @ W.absolute.T
        summed, bulk = np.array([magnitude, x.size]) @ W.summed.T
        total = magnitude.sum(axis=1, keepdims=True)
        moved = run.weight_radius * total + (0 if W.stored else run.step * summed + run.eta * total)
        exact.append((centre, radius, mean - half, mean + half, bulk + summed))
        errors.append((summed + moved, abs(mean) + half + moved, moved))
        turned = {k: W.values.astype(b.dtype, copy=False) @ b for k, b in x.blocks.items()}
        blocks.append((None, turned))
        count += W.values.shape[1]
    centre, radius, low, high, bulk = map(_total, zip(*exact, strict=True))
    summed, kept, moved = map(_total, zip(*errors, strict=True))
    # Products are summed in the wide type. Each term, and each sum of terms, may be stored.
    wide = _growth(count * run.u_a + run.coarse * run.u) * summed
    stored = _growth(len(terms) * run.u) * (kept + wide)
    underflow = 4 * run.eta * (len(terms) + run.coarse * count) * (1 + bulk)
    error, curved = moved + wide + stored + underflow, any(x.curved for _, x in terms)
    return run.form(Bounds(centre, combined(*blocks), radius, low, high, 1 + bulk, error, curved))


def _affine(operation: ops.Affine, inputs: Sequence[Form], run: Run) -> Form:
    def matrix(m: str | ops.Sparse) -> Matrix:
        if isinstance(m, str):
            return run.matrix(m, lambda: run.graph.weights[m])
        return run.matrix(id(m), lambda: _dense(m))

    matrices = (None if m is None else matrix(m) for m in operation.matrices)
    return _sum(list(zip(matrices, inputs, strict=True)), run)


def _dense(sparse: ops.Sparse) -> Floats:
    matrix = np.zeros(sparse.shape)
    matrix[sparse.rows, sparse.columns] = sparse.values
    return matrix


def _add(a: Form, b: Form, run: Run) -> Form:
    low, high, blocks = a.low + b.low, a.high + b.high, combined((None, a.blocks), (None, b.blocks))
    exact = a.centre + b.centre, blocks, a.radius + b.radius, low, high, a.size + b.size
    return run.form(Bounds(*exact, run.step * np.maximum(-low, high), a.curved or b.curved))


def _multiply(a: Form, b: Form, run: Run) -> Form:
    shift, rest = crossed(a, b)
    blocks = combined((b.centre, a.blocks), (a.centre, b.blocks))
    radius = abs(b.centre) * a.radius + abs(a.centre) * b.radius + rest
    corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    exact = a.centre * b.centre + shift, blocks, radius, np.min(corners, 0), np.max(corners, 0)
    return run.form(Bounds(*exact, a.size * b.size, run.step * a.magnitude * b.magnitude))


def _blend(z: Form, a: Form, b: Form, run: Run) -> Form:
    """a + z d, where d = b - a. Only z's own distance from its centre meets both radii."""
    gap, stay, far = b.centre - a.centre, 1 - z.centre, np.full(1, np.inf)
    apart = combined((None, b.blocks), (-np.ones(1), a.blocks))
    shift, rest = crossed(z, Form.of(gap, apart, a.radius + b.radius, -far, far, True))
    blocks = combined((stay, a.blocks), (z.centre, b.blocks), (gap, z.blocks))
    radius = abs(stay) * a.radius + abs(z.centre) * b.radius + abs(gap) * z.radius + rest
    ends = [(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    corners = [x + t * (y - x) for t in (z.low, z.high) for x, y in ends]
    exact = (
        a.centre + z.centre * gap + shift,
        blocks,
        radius,
        np.min(corners, 0),
        np.max(corners, 0),
    )
    terms = a.magnitude + z.magnitude * (a.magnitude + b.magnitude)
    return run.form(Bounds(*exact, 2 * z.size * (a.size + b.size), _growth(3 * run.step) * terms))


def _activation(function: str, z: Form, run: Run) -> Form:
    slope, below, above, low, high = strip(function, z.low, z.high)
    centre, radius = slope * z.centre + (below + above) / 2, slope * z.radius + (above - below) / 2
    # relu is exact, but storing its result rounds an input that was kept wide.
    error = run.step * high if function == "relu" else run.delta + run.u_s * np.maximum(-low, high)
    blocks = combined((slope, z.blocks))
    return run.form(Bounds(centre, blocks, radius, low, high, 2 * z.size, error))


def _products(operation: ops.Products, inputs: Sequence[Form], run: Run) -> Form:
    """The dense formula. The one with a default d sums |d| + |w - d| in the place of |w|."""
    n, w = operation.states, operation.weights
    tuples = tuples_at(np.arange(n ** len(inputs)), n, len(inputs)).T
    factors = [x.entries(column) for x, column in zip(inputs, tuples, strict=True)]
    one = Form.of(ones := np.ones((1, 1)), {}, SLOP * ones, ones, ones, False)
    products = reduce(lambda a, b: _multiply(a, b, run), factors) if inputs else one
    if id(w) not in run.matrices:
        run.matrices.clear()  # Each symbol has its own, and a small file can name many.
    W = run.matrix(id(w), lambda: w.matrix(n).T, 2 * abs(w.default)[:, None])
    z = _sum([(W, products), (None, _constant(operation.biases, run))], run)
    return joined(
        [_activation(operation.function, z.entries(slice(n)), run), z.entries(slice(n, None))]
    )


def tuples_at(numbers: Indices, count: int, rank: int) -> Indices:
    """The tuples of numbers below `count` that have these places in lexicographic order."""
    return numbers[:, None] // count ** np.arange(rank)[::-1] % max(count, 1)


# An operation with no inputs is given the children's forms in their place.
_RULES: dict[type, Callable[[Any, Sequence[Form], Run], Form]] = {
    ops.Child: lambda op, x, run: x[op.position],
    ops.Constant: lambda op, x, run: _constant(op.of(run.graph.weights), run),
    ops.Affine: _affine,
    ops.Add: lambda op, x, run: _add(x[0], x[1], run),
    ops.Multiply: lambda op, x, run: _multiply(x[0], x[1], run),
    ops.Blend: lambda op, x, run: _blend(x[0], x[1], x[2], run),
    ops.Activation: lambda op, x, run: _activation(op.function, x[0], run),
    ops.Slice: lambda op, x, run: x[0].entries(slice(op.start, op.stop)),
    ops.Concatenate: lambda op, x, run: joined(x),
    ops.Products: _products,
}
