"""Lemma 5: where a word's next letter takes an ellipsoid.

A box must grow wherever the network turns its state, even if the network contracts. An ellipsoid
turns with it.

Error argument: the centre, slopes and offsets are off by under 2^-40 of B + W t, which the guard in
the slack absorbs, since radii past LARGEST_RADIUS are refused. The shapes are then sums of
products, and ROUNDING times the sum of their sizes bounds the error's norm: for a positive
semidefinite M, the norm of |W| |M| |W|' is at most n times its trace. A child's shape that is not
positive semidefinite holds no point, so its image does not matter.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Floats, Indices
from symta.automata.machine import UNDEFINED
from symta.certificates.model import Problem
from symta.checker.schema import Conditions
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork, by_argmax
from symta.prover.one_hot.bounds.architectures import bounds_for

# g'(z) = height * logistic'(rate * z).
SLOPES = {"logistic": (1.0, 1.0), "tanh": (2.0, 2.0), "signed-tanh": (4.0, 2.0)}
MOST_UNITS = 128
LARGEST_RADIUS = 2.0**10
ROUNDING = 2.0**-36  # Relative; no entry meets 2^10 roundings, and a norm gathers MOST_UNITS.
TINY = 2.0**-40  # Keeps each of the lemma's weights p positive.


class Linear(NamedTuple):
    """For each region: x, plus a point of the ellipsoid with the shape S, plus errors up to e."""

    x: Floats
    S: Floats
    e: Floats

    def at(self, regions: Indices) -> "Linear":
        return Linear(self.x[regions], self.S[regions], self.e[regions])


LEAF = Linear(np.ones((1, 1)), np.zeros((1, 1, 1)), np.zeros((1, 1)))


def takes_ellipsoids(problem: Problem) -> bool:
    network = problem.network
    small = 0 < len(network.states) <= MOST_UNITS and problem.automaton.max_rank <= 1
    return small and problem.scope == "outputs" and network.activation in SLOPES


def linear(activation: str, centres: Floats, shapes: Floats) -> Linear:
    height, rate = SLOPES[activation]
    r = _root(np.einsum("kii->ki", shapes)) * (1 + ROUNDING)
    r = np.where(r <= LARGEST_RADIUS, r, np.nan)
    z = -rate * np.array([np.maximum(abs(centres) - r, 0), abs(centres) + r])
    tail = ACTIVATIONS["logistic"].enclose(z, z)[0]
    steepest, flattest = height * tail * (1 - tail)
    slope = (steepest + flattest) / 2
    x = ACTIVATIONS[activation].enclose(centres, centres)[0]
    return Linear(x, slope[:, :, None] * shapes * slope[:, None], abs(steepest - flattest) / 2 * r)


class Letters:
    """The network at ranks 0 and 1, where each unit's input is W x + b, give or take its slack."""

    def __init__(self, problem: Problem, conditions: Sequence[Conditions]) -> None:
        network = self.network = problem.network
        n = self.n = len(network.states)
        self.biases, self.slack = (
            (bounds := bounds_for(problem)).biases,
            bounds.load.slack(n, 1, conditions),
        )
        if isinstance(network, FirstOrderNetwork):
            assert bounds.readout_load is not None
            self.readout_slack = bounds.readout_load.slack(n, 1, conditions)[0]

    def matrix(self, symbol: int) -> Floats:
        """A leaf's one input is the number 1."""
        network, rank = self.network, self.network.symbols[symbol].rank
        if isinstance(network, HighOrderNetwork):
            return network.weights[symbol].matrix(self.n).T
        w, pooled = network.weights[rank], np.zeros((self.n, network.pool_count))
        pooled[w.units, w.pools] = w.values
        return pooled[:, network.pool_of if rank else [0]]

    def images(self, symbol: int, children: Linear, centres: Floats) -> Floats:
        """The shapes of ellipsoids about `centres` that hold the nodes above `children`."""
        n, (x, S, e) = self.n, children
        W = self.matrix(symbol)[:n]
        gram, d = W.T @ W, self.biases[symbol, :n] + x @ W.T - centres
        omega, size = _root(gram.diagonal()), _root(np.square(self.slack[symbol, :n]).sum())
        p_S, p_d = _root((S * gram).sum(axis=(1, 2))), _root(np.square(d).sum(axis=1))
        p = p_S + p_d + e @ omega + np.sqrt(n) * size
        inner = S / p_S[:, None, None] + (e / omega)[:, :, None] * np.eye(len(omega))
        sizes = (abs(inner) * (abs(W.T) @ abs(W))).sum(axis=(1, 2)) + p
        ball = (size / np.sqrt(n) + ROUNDING * sizes)[:, None, None] * np.eye(n)
        shapes = W @ inner @ W.T + d[:, :, None] * (d / p_d[:, None])[:, None] + ball
        return p[:, None, None] * shapes

    def margins(self, symbol: int | None, sets: Linear, outputs: Indices) -> tuple[Floats, Floats]:
        """How far above 0 the right output stays, and how far below it the others.

        A high-order symbol reads the children's `sets`; a first-order read-out (None), its own.
        """
        network, n = self.network, self.n
        if symbol is not None:
            V, c, slack = self.matrix(symbol)[n:], self.biases[symbol, n:], self.slack[symbol, n:]
        else:
            assert isinstance(network, FirstOrderNetwork)
            V, c, slack = network.output_weights, network.output_biases, self.readout_slack
        high, low = np.full((2, len(outputs)), np.inf)
        for y in np.unique(outputs[outputs != UNDEFINED]):
            rows, others = np.flatnonzero(outputs == y), np.arange(len(c)) != y
            own = sets.at(rows)
            if by_argmax(network):
                leads = (c[y] - slack[y] - c - slack)[others]
                high[rows] = _least(V[y] - V[others], leads, own)
            else:
                high[rows] = _least(V[[y]], (c - slack)[[y]], own)
                low[rows] = _least(-V[others], (-c - slack)[others], own)
        return high, low


def room(shapes: Floats, images: Floats) -> Floats:
    """A lower bound on the least eigenvalue of each shape less its image.

    B B' is positive semidefinite whatever B is, so the eigensolver need not be trusted.
    """
    gaps = shapes - images
    gaps = (gaps + gaps.swapaxes(1, 2)) / 2
    values, vectors = np.linalg.eigh(np.nan_to_num(gaps, posinf=0, neginf=0))
    least = values[:, :1]
    B = vectors * np.sqrt(np.maximum(values - least, 0))[:, None]
    residual = gaps - least[:, :, None] * np.eye(gaps.shape[1]) - B @ B.swapaxes(1, 2)
    sizes = (abs(shapes) + abs(images) + B**2 + abs(residual)).sum(axis=(1, 2))
    return least[:, 0] - abs(residual).sum(axis=(1, 2)) - ROUNDING * sizes


def _least(rows: Floats, constants: Floats, sets: Linear) -> Floats:
    """The least of the affine forms on each set."""
    squares = ((rows @ sets.S) * rows).sum(axis=2)
    squares = abs(squares) + ROUNDING * ((abs(rows) @ abs(sets.S)) * abs(rows)).sum(axis=2)
    spread = (_root(squares) + sets.e @ abs(rows).T) * (1 + ROUNDING)
    return (constants + sets.x @ rows.T - spread).min(axis=1, initial=np.inf)


def _root(square: Floats) -> Floats:
    return np.sqrt(abs(square)) + TINY
