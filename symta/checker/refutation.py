"""Section 5: evaluate one input between endpoints, until a unit is shown wrong, or all right."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache
from math import frexp
from typing import NamedTuple

import numpy as np

from symta.checker import schema
from symta.checker.exact import FINE, Array, enclose, fixed
from symta.checker.setting import LONG_STEP, Rejected, Setting, require

PRECISIONS = (64, 256, 1024, 4096, 16384)


class Layer(NamedTuple):
    """z = b + Σ_e (rising[e] + falling[e]) f[features[e]], term by term, with exact weights.

    For the lower end of z, `rising` meets the lower ends of f and `falling` the upper.
    """

    scale: int
    biases: Array
    units: Array
    features: Array
    rising: Array
    falling: Array

    def __call__(self, f: Array, f_bits: int, ratio: Fraction, bits: int) -> Array:
        """The ends of `ratio` times z, from the ends of f."""
        f, z = f[:, self.features], np.stack([self.biases << f_bits] * 2)
        for end in (0, 1):
            np.add.at(z[end], self.units, self.rising * f[end] + self.falling * f[1 - end])
        z, bottom = z * (ratio.numerator << bits), ratio.denominator << self.scale + f_bits
        return np.stack([z[0] // bottom, -(-z[1] // bottom)])


def check_refutation(setting: Setting, refutation: schema.Refutation, ratio: Fraction) -> str:
    """Name a unit that is wrong at the root, when every weight and bias is scaled by `ratio`."""
    require(0 < refutation.eps <= 0.5, "the refutation's eps is not above 0 and at most 1/2")
    number = {symbol: i for i, symbol in enumerate(setting.automaton.symbols)}
    nodes = [(number[name, len(children)], children) for name, children in refutation.nodes]
    states: list[int] = []
    for symbol, children in nodes:
        label, output = setting.step(symbol, np.array([[states[c] for c in children]], int))[:, 0]
        states.append(setting.state_of[label])
    require(setting.all_units or output >= 0, "the refutation's root has no output to get wrong")
    n, argmax = setting.n, setting.output_activation == "argmax"
    units = range(0 if setting.all_units else n, n + setting.outputs)
    high = {
        label if label >= 0 and setting.all_units else None,
        n + output if output >= 0 else None,
    }
    eps = 0.5 if argmax else refutation.eps

    def wrong(unit: int, lead: int, bits: int, end: int) -> bool:
        """Does an input this far on the wrong side of 0 miss by too much?"""
        if lead >= 0 or eps == 0.5:
            return lead >= 0 and not (argmax and unit in high)
        name = setting.network.activation if unit < n else setting.output_activation
        return enclose(name, lead, 1 << bits, FINE + bits)[end] > Fraction(eps) * 2 ** (FINE + bits)

    for bits in PRECISIONS:
        z = _root(setting, nodes, ratio, bits, output if argmax else None)
        leads = {unit: -z[::-1, unit] if unit in high else z[:, unit] for unit in units}
        for unit in units:
            if wrong(unit, leads[unit][0], bits, 0):
                return setting.unit(unit)
        doubt = any(wrong(unit, leads[unit][1], bits, 1) for unit in units)
        require(doubt, "the network is right on the refutation's input")
    raise Rejected(f"{PRECISIONS[-1]} bits do not show the network wrong on the refutation's input")


def _root(
    setting: Setting,
    nodes: list[tuple[int, list[int]]],
    ratio: Fraction,
    bits: int,
    less: int | None,
) -> Array:
    """The ends of the root's inputs, states first. With `less`, outputs are taken less that one."""
    network, n = setting.network, setting.n
    g = lru_cache(2**14)(lambda z: enclose(network.activation, z, 1 << bits, bits))
    step = _products(setting) if isinstance(network, schema.HighOrder) else _sums(setting)
    for symbol, children in nodes:
        m = len(children)
        listed = len(step(symbol)[0].units) + m * len(step(symbol)[1])
        setting.spend(LONG_STEP * (8 * listed * (1 + m * bits // 512) + n * bits + 1000))
    x: list[Array] = []
    for symbol, children in nodes:
        layer, index = step(symbol)
        if isinstance(network, schema.HighOrder):  # The listed products, then T.
            f, f_bits = np.ones((2, len(index) + 1), object), bits * len(children)
            for p, child in enumerate(children):
                f *= np.column_stack([x[child][:, index[:, p]], x[child].sum(axis=1)])
        else:  # Each child's pools.
            f, f_bits = np.zeros((2, len(children), index.max(initial=-1) + 1), object), bits
            for p, child in enumerate(children):
                np.add.at(f[:, p].T, index, x[child].T)
        z = layer(f.reshape(2, -1), f_bits, ratio, bits)
        x.append(np.array([[g(v)[end] for v in z[end, :n]] for end in (0, 1)], object))
    if isinstance(network, schema.HighOrder):
        return z
    scale, (V, c) = _exactly(*setting.readout)
    if less is not None:
        V, c = V - V[less], c - c[less]
    units, features = np.indices(V.shape).reshape(2, -1)
    layer = Layer(scale, c, units, features, np.maximum(V, 0).ravel(), np.minimum(V, 0).ravel())
    return np.hstack([z, layer(x[-1], bits, ratio, bits)])


def _products(setting: Setting) -> Callable[[int], tuple[Layer, Array]]:
    """Each symbol's layer and listed tuples. The others' products sum to T less the listed ones."""

    @cache
    def of(symbol: int) -> tuple[Layer, Array]:
        w = setting.products(symbol)
        scale, (b, d, values) = _exactly(w.biases, w.default, w.values)
        rising, falling = (
            np.concatenate([part(values, 0) - part(d, 0)[w.units], part(d, 0)])
            for part in (np.maximum, np.minimum)
        )
        units = np.concatenate([w.units, np.arange(len(d))])
        features = np.concatenate([w.rows, np.full(len(d), len(w.tuples))])
        return Layer(scale, b, units, features, rising, falling), w.tuples

    return of


def _sums(setting: Setting) -> Callable[[int], tuple[Layer, Array]]:
    """Each symbol's layer, and the units' pools."""
    network = setting.network
    assert isinstance(network, schema.FirstOrder)
    (named, pool_of), labels = setting.pools, np.array(network.label_weights)

    @cache
    def of_rank(m: int) -> tuple[Layer, Array]:
        w = setting.sums[m]
        scale, (b, U, values) = _exactly(w.biases, labels, w.values)
        features = w.positions * len(named) + w.pools
        rising, falling = np.maximum(values, 0), np.minimum(values, 0)
        return Layer(scale, b.sum(0), w.units, features, rising, falling), U

    @cache
    def of(symbol: int) -> tuple[Layer, Array]:
        layer, U = of_rank(setting.ranks[symbol])
        return layer._replace(biases=layer.biases + U[symbol]), pool_of

    return of


def _exactly(*arrays: Array) -> tuple[int, list[Array]]:
    """A number of bits at which every value is an integer, and those integers."""
    least = min(abs(a[a != 0]).min(initial=1) for a in arrays)
    scale = 53 - frexp(least)[1]
    return scale, [fixed(a, scale) for a in arrays]
