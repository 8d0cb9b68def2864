"""Lemma 5: ellipsoids, for words. Every quantity here is a real number enclosed in an Arb ball,
and a comparison of balls is true only where that is certain."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx

from symta.checker import schema
from symta.checker.exact import LONG, ONE, Array
from symta.checker.one_hot.settings import FirstOrderSetting, HighOrderSetting
from symta.checker.one_hot.slack import Slack
from symta.checker.setting import LONG_STEP, Setting, require

# Each activation with its slope, which falls as |z| grows.
CURVES = {
    "logistic": (lambda z: (1 + (z / 2).tanh()) / 2, lambda z: (z / 2).sech() ** 2 / 4),
    "tanh": (lambda z: (1 + z.tanh()) / 2, lambda z: z.sech() ** 2 / 2),
    "signed-tanh": (lambda z: z.tanh(), lambda z: z.sech() ** 2),
}
TINY = 2.0**-40  # Keeps each of the lemma's weights p positive.


class Linear(NamedTuple):
    """Activations: x, plus a point of the ellipsoid with the shape S, plus errors up to e."""

    x: Array
    S: Array
    e: Array


def check_ellipsoids(
    setting: HighOrderSetting | FirstOrderSetting, proof: schema.Proof, found: schema.Ellipsoids
) -> None:
    n, regions, network = setting.n, found.regions, setting.network
    require(not setting.all_units and n, "ellipsoids need scope outputs, and a state unit")
    require(max(setting.ranks, default=0) <= 1, "ellipsoids need symbols of rank 0 and 1")
    require(network.activation in CURVES, f"ellipsoids do not take {network.activation}")
    edges = (len(regions) + 1) * (len(setting.distinct_symbols) + 1)
    setting.spend(4 * LONG_STEP * edges * (n + setting.outputs + 8) * (n + 8) ** 2)
    slack, labels = Slack(proof.claims, n, Fraction(n)), [r.label for r in regions]
    with ctx.workprec(LONG):
        shapes = [_symmetric(region.shape, n) for region in regions]
        sets = [
            _linear(network.activation, r.centre, Q) for r, Q in zip(regions, shapes, strict=True)
        ]
        leaf = Linear(_balls([1]), _balls([[0]]), _balls([0]))
        states = setting.state_of[labels].reshape(-1, 1)
        for symbol, W, offsets in _layers(setting, slack):
            rank = setting.ranks[symbol]
            reached = setting.step(symbol, states if rank else np.zeros((1, 0), int)).T.tolist()
            middle, s = (offsets[0, :n] - offsets[1, :n]) / 2, -offsets[:, :n].sum(axis=0) / 2
            gram = W[:n].T @ W[:n]
            for k, child in enumerate(sets if rank else [leaf]):
                node, target = setting.node(symbol, f"in region {k}"), int(found.targets[symbol][k])
                require(labels[target] == reached[k][0], f"{node}: its region has another label")
                d = middle + W[:n] @ child.x - _balls(regions[target].centre)
                inside = _positive(shapes[target] - _image(W[:n], gram, child, d, s))
                require(inside, f"{node}: it may leave region {target}")
                if isinstance(setting, HighOrderSetting):
                    right = _right(
                        setting, W[n:], offsets[:, n:], child, reached[k][1], proof.margin
                    )
                    require(right, f"{node}: an output may miss the margin")
        if isinstance(setting, FirstOrderSetting):
            V, offsets = _balls(setting.readout[0]), _balls(slack.readout(setting)) / ONE
            for k, own in enumerate(sets):
                right = _right(setting, V, offsets, own, setting.output_of[labels[k]], proof.margin)
                require(right, f"region {k}: an output may miss the margin")


def _layers(
    setting: HighOrderSetting | FirstOrderSetting, slack: Slack
) -> Iterator[tuple[int, Array, Array]]:
    """Each distinct symbol, its matrix and its offsets. A leaf's one input is the number 1."""
    n = setting.n
    if isinstance(setting, HighOrderSetting):
        for symbol in setting.distinct_symbols:
            w = setting.network.weights[symbol]
            W = np.tile(w.default[:, None], n ** setting.ranks[symbol])
            W[w.units, w.tuples.sum(axis=1)[w.rows]] = w.values
            yield symbol, _balls(W), _balls(slack.high_order(setting, symbol)) / ONE
    else:
        for rank, sums in setting.sums.items():
            W = np.zeros((n, len(setting.pools[0])))
            W[sums.units, sums.pools] = sums.values
            W = _balls(W[:, setting.pools[1] if rank else [0]])
            for symbol, offsets in slack.first_order(setting, rank):
                yield symbol, W, _balls(offsets) / ONE


def _balls(exact: Any) -> Array:
    return np.asarray(np.frompyfunc(arb, 1, 1)(exact))


def _symmetric(triangle: Array, n: int) -> Array:
    matrix, (rows, columns) = np.zeros((n, n)), np.tril_indices(n)
    matrix[rows, columns] = matrix[columns, rows] = triangle
    return _balls(matrix)


def _linear(activation: str, centre: Array, Q: Array) -> Linear:
    g, slope = CURVES[activation]
    c, r = _balls(centre), np.array([_root(q) for q in Q.diagonal()])
    nearest = [max((abs(cj) - rj).lower(), arb(0)) for cj, rj in zip(c, r, strict=True)]
    steepest, flattest = (np.array([*map(slope, z)]) for z in (nearest, abs(c) + r))
    D = (steepest + flattest) / 2
    return Linear(np.array([*map(g, c)]), D[:, None] * Q * D, (steepest - flattest) / 2 * r)


def _image(W: Array, gram: Array, child: Linear, d: Array, s: Array) -> Array:
    """The shape of an ellipsoid, about the target's centre, that holds the node's input."""
    n, omega = len(W), np.array([_root(square) for square in gram.diagonal()])
    p_S, p_d, size = _root((child.S * gram).sum()), _root(d @ d), _root(s @ s)
    p = p_S + p_d + child.e @ omega + arb(n).sqrt() * size
    matrix, inner = arb_mat(W.tolist()), child.S / p_S + np.diag(child.e / omega)
    through = np.array((matrix * arb_mat(inner.tolist()) * matrix.transpose()).tolist())
    return (through + np.outer(d / p_d, d) + np.diag([size / arb(n).sqrt()] * n)) * p


def _right(
    setting: Setting, V: Array, offsets: Array, child: Linear, output: int, margin: float
) -> bool:
    """Whether each output, or each lead of the right one, is `margin` on its side of 0."""
    if output < 0:
        return True
    others = np.arange(len(V)) != output
    if setting.network.readout == "argmax":
        rows, constants = V[output] - V[others], offsets[1, others] + offsets[0, output]
    else:
        rows, constants = np.where(others[:, None], -V, V), np.where(others, *offsets[::-1])
    return all(
        constant + v @ child.x - _root(v @ child.S @ v) - abs(v) @ child.e >= margin
        for v, constant in zip(rows, constants, strict=True)
    )


def _root(square: Any) -> arb:
    """An exact positive number that is at least the square root of |square|."""
    return (abs(square).upper().sqrt() + TINY).upper()


def _positive(matrix: Array) -> bool:
    """A symmetric matrix is positive definite if every pivot of its elimination is positive."""
    while len(matrix):
        if not matrix[0, 0] > 0:
            return False
        matrix = matrix[1:, 1:] - np.outer(matrix[1:, 0] / matrix[0, 0], matrix[1:, 0])
    return True
