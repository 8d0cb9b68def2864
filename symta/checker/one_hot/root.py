"""Section 5 for the paper's architectures: one input's units, between exact endpoints."""

from fractions import Fraction
from functools import cache, lru_cache
from math import frexp

import numpy as np

from symta.checker import schema
from symta.checker.exact import Array, enclose, fixed
from symta.checker.setting import LONG_STEP, Numbered, Setting


def root_of_one_hot(
    setting: Setting, nodes: Numbered, ratio: Fraction, bits: int, less: int | None
) -> Array:
    """The ends of the root's inputs, states first. With `less`, outputs are taken less that one."""
    network, n = setting.network, setting.n
    g = lru_cache(2**14)(lambda z: enclose(network.activation, z, 1 << bits, bits))

    def ends(z: Array, z_bits: int) -> Array:
        """`ratio` times exact ends, rounded outwards."""
        z, bottom = z * (ratio.numerator << bits), ratio.denominator << z_bits
        return np.stack([z[0] // bottom, -(-z[1] // bottom)])

    @cache
    def of_symbol(symbol: int) -> tuple[int, Array, Array, list[Array]]:
        """T is a last product, with the default weights; those listed then add what they lack."""
        assert isinstance(network, schema.HighOrder)
        w, biases = network.weights[symbol], network.biases[setting.ranks[symbol]]
        scale, (b, d, values) = _exactly(biases, w.default, w.values)
        units = np.append(w.units, np.arange(len(d)))
        rows = np.append(w.rows, np.full(len(d), len(w.tuples)))
        parts = np.hstack([_by_sign(values) - _by_sign(d)[:, w.units], _by_sign(d)])
        return scale, b, w.tuples, [units, rows, parts]

    @cache
    def of_rank(m: int) -> tuple[int, Array, list[Array]]:
        assert isinstance(network, schema.FirstOrder)
        w = setting.sums[m]
        scale, (b, U, values) = _exactly(w.biases, network.label_weights, w.values)
        return scale, b.sum(0) + U, [w.units, w.pools * m + w.positions, _by_sign(values)]

    for symbol, children in nodes:
        m = len(children)
        if isinstance(network, schema.HighOrder):
            terms = len(network.weights[symbol].values) + m * network.weights[symbol].count
        else:
            terms = len(setting.sums[m].values)
        terms += m * n + n + setting.outputs
        setting.spend(LONG_STEP * (8 * terms * (1 + m * bits // 512) + n * bits + 1000))
    x: list[Array] = []
    for symbol, children in nodes:
        if isinstance(network, schema.HighOrder):
            scale, b, tuples, entries = of_symbol(symbol)
            f, f_bits = np.ones((2, len(tuples) + 1), object), bits * len(children)
            for column, child in zip(tuples.T, children, strict=True):
                f *= np.column_stack([x[child][:, column], x[child].sum(axis=1)])
        else:
            (scale, biases, entries), (named, pool_of) = of_rank(len(children)), setting.pools
            b, f, f_bits = biases[symbol], np.zeros((2, len(named), len(children)), object), bits
            for p, child in enumerate(children):
                np.add.at(f[:, :, p].T, pool_of, x[child].T)
        z = ends(_sums(b << f_bits, f.reshape(2, -1), *entries), scale + f_bits)
        x.append(np.array([[g(v)[end] for v in z[end, :n]] for end in (0, 1)], object))
    if isinstance(network, schema.HighOrder):
        return z
    scale, (V, c) = _exactly(*setting.readout)
    if less is not None:
        V, c = V - V[less], c - c[less]
    units, features = np.indices(V.shape).reshape(2, -1)
    y = _sums(c << bits, x[-1], units, features, _by_sign(V.ravel()))
    return np.hstack([z, ends(y, scale + bits)])


def _sums(biases: Array, f: Array, units: Array, features: Array, parts: Array) -> Array:
    """The ends of b + Σ_e w[e] f[features[e]], where w's positive part meets the same end of f."""
    z, f = np.stack([biases, biases]), f[:, features]
    for end in (0, 1):
        np.add.at(z[end], units, parts[0] * f[end] + parts[1] * f[1 - end])
    return z


def _by_sign(values: Array) -> Array:
    return np.stack([np.maximum(values, 0), np.minimum(values, 0)])


def _exactly(*arrays: Array) -> tuple[int, list[Array]]:
    """A number of bits at which every value is an integer, and those integers."""
    least = min(abs(a[a != 0]).min(initial=1) for a in arrays)
    scale = 53 - frexp(least)[1]
    return scale, [fixed(a, scale) for a in arrays]
