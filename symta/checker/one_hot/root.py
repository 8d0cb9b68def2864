"""Section 5 for the paper's architectures: one input's units, between exact endpoints."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache
from math import frexp

import numpy as np

from symta.checker.exact import Array, enclose, fixed
from symta.checker.one_hot.settings import FirstOrderSetting, HighOrderSetting
from symta.checker.setting import LONG_STEP, Numbered, Setting


def high_order_root(
    setting: HighOrderSetting, nodes: Numbered, ratio: Fraction, bits: int, less: int | None
) -> Array:
    """The ends of the root's inputs, states first."""
    network = setting.network

    @cache
    def layer(symbol: int) -> tuple[int, Array, list[Array]]:
        """T is a last product, with the default weights; those listed then add what they lack."""
        w = network.weights[symbol]
        scale, (b, d, values) = _exactly(network.biases[setting.ranks[symbol]], w.default, w.values)
        units = np.append(w.units, np.arange(len(d)))
        rows = np.append(w.rows, np.full(len(d), w.count))
        parts = np.hstack([_by_sign(values) - _by_sign(d)[:, w.units], _by_sign(d)])
        return scale, b, [units, rows, parts]

    def inputs(symbol: int, children: list[Array]) -> Array:
        (scale, b, entries), tuples = layer(symbol), network.weights[symbol].tuples
        f, f_bits = np.ones((2, len(tuples) + 1), object), bits * len(children)
        for column, x in zip(tuples.T, children, strict=True):
            f *= np.column_stack([x[:, column], x.sum(axis=1)])
        return _ends(_sums(b << f_bits, f, *entries), scale + f_bits, ratio, bits)

    terms = [len(w.values) + w.tuples.size for w in network.weights]
    return _root(setting, nodes, bits, inputs, terms)[0]


def first_order_root(
    setting: FirstOrderSetting, nodes: Numbered, ratio: Fraction, bits: int, less: int | None
) -> Array:
    """The ends of the root's inputs, states first. With `less`, outputs are taken less that one."""
    named, pool_of = setting.pools

    @cache
    def layer(m: int) -> tuple[int, Array, list[Array]]:
        w = setting.sums[m]
        scale, (b, U, values) = _exactly(w.biases, setting.network.label_weights, w.values)
        return scale, b.sum(0) + U, [w.units, w.pools * m + w.positions, _by_sign(values)]

    def inputs(symbol: int, children: list[Array]) -> Array:
        scale, biases, entries = layer(len(children))
        f = np.zeros((2, len(named), len(children)), object)
        for p, x in enumerate(children):
            np.add.at(f[:, :, p].T, pool_of, x.T)
        z = _sums(biases[symbol] << bits, f.reshape(2, -1), *entries)
        return _ends(z, scale + bits, ratio, bits)

    z, x = _root(setting, nodes, bits, inputs, [len(setting.sums[m].values) for m in setting.ranks])
    scale, (V, c) = _exactly(*setting.readout)
    if less is not None:
        V, c = V - V[less], c - c[less]
    units, features = np.indices(V.shape).reshape(2, -1)
    y = _sums(c << bits, x, units, features, _by_sign(V.ravel()))
    return np.hstack([z, _ends(y, scale + bits, ratio, bits)])


def _root(
    setting: Setting,
    nodes: Numbered,
    bits: int,
    inputs: Callable[[int, list[Array]], Array],
    terms: list[int],
) -> tuple[Array, Array]:
    """The ends of the root's z and x. `terms` counts each symbol's products."""
    n = setting.n
    g = lru_cache(2**14)(lambda z: enclose(setting.network.activation, z, 1 << bits, bits))
    for symbol, children in nodes:
        m = len(children)
        count = terms[symbol] + m * n + n + setting.outputs
        setting.spend(LONG_STEP * (8 * count * (1 + m * bits // 512) + n * bits + 1000))
    x: list[Array] = []
    for symbol, children in nodes:
        z = inputs(symbol, [x[child] for child in children])
        x.append(np.array([[g(v)[end] for v in z[end, :n]] for end in (0, 1)], object))
    return z, x[-1]


def _ends(z: Array, z_bits: int, ratio: Fraction, bits: int) -> Array:
    """`ratio` times exact ends, rounded outwards."""
    z, bottom = z * (ratio.numerator << bits), ratio.denominator << z_bits
    return np.stack([z[0] // bottom, -(-z[1] // bottom)])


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
