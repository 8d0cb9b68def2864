"""Lemmas 3 and 4: obligations met for all tuples at once.

Activations are nonnegative here, so rounding a weight down keeps a lower bound.
"""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil
from typing import NamedTuple

import numpy as np

from symta.checker import schema
from symta.checker.exact import LONG, ONE, Array, above, activations, fixed, gathered, signed, times
from symta.checker.one_hot.settings import FirstOrderSetting, HighOrderSetting
from symta.checker.one_hot.slack import Slack
from symta.checker.operations import ProductWeights
from symta.checker.records import largest
from symta.checker.setting import LONG_STEP, Rejected, Setting, require


class Children(NamedTuple):
    """What Lemma 3 knows of every child."""

    a: Fraction
    s: Fraction
    s0: Fraction
    totals: tuple[Fraction, Fraction]
    caps: Array


def _known(
    setting: Setting, proof: schema.Proof, bands: schema.Bands
) -> tuple[Slack, Children, Array]:
    """What the bands say of every child, and the signed bounds that each unit must reach."""
    require(setting.all_units, "bands need scope all-units")
    edges = np.array([[bands.floor] * setting.n, np.negative(bands.caps)])
    _hold(setting, edges < proof.margin, "is within the margin of 0 in the bands")
    require(bands.floor > 0, "the floor is not positive")  # There may be no unit to say so.
    low, high = activations(setting.network.activation, np.array([bands.floor, *bands.caps]))
    a, caps = Fraction(low[0], ONE), high[1:]
    s0 = Fraction(sum(caps), ONE)
    s = s0 - Fraction(min(caps, default=0), ONE)
    goals = above(np.hstack([edges, np.full((2, setting.outputs), proof.margin)]))
    return Slack(proof.claims, setting.n, 1 + s), Children(a, s, s0, (a, 1 + s), caps), goals


def lemma_3(w: ProductWeights, children: Children, least: Array) -> Iterator[Array]:
    """Signed bounds on z - b with defined children, and then with an undefined one.

    `least` is signed too: the least weight of the tuples of states in question.
    """
    (a, s, s0, (low, high), caps), m, units = children, w.tuples.shape[1], len(w.default)
    d, own, leak = signed(w.default), fixed(least), _leak(w, caps)
    v = fixed(
        [
            gathered(np.minimum, 0, units, w.units, sign * w.values).clip(max=sign * w.default)
            for sign in (1, -1)
        ]
    )
    by_ratio = times(own + times(v, 0, (1 + s / a) ** m - 1), a**m, 1)
    yield np.maximum(by_ratio, times(d, low**m, high**m) + times(own - d, a**m, 1) + leak)
    T0 = s0 * max(s0, high) ** max(m - 1, 0)
    yield np.maximum(times(v, 0, T0), times(d, 0, T0) + leak)


def _leak(w: ProductWeights, caps: Array) -> Array:
    """Lower bounds on Lemma 3's L and -L'. Terms with one unit and one cap are added up first.

    That is done in machine integers, with so few bits that all the terms add up to under 2^62.
    """
    levels, level = np.unique(np.append(caps, 0), return_inverse=True)  # Level 0 is the cap 0.
    keys = w.units * len(levels) + level[w.tuples].max(axis=1, initial=0)[w.rows]
    keys, group = np.unique(keys, return_inverse=True)
    bits = 62 - (2 * (ceil(largest([w.default, w.values])) + 1) * (len(group) + 1)).bit_length()
    leak = np.zeros((2, len(w.default)), object)
    for total, sign in zip(leak, (1, -1), strict=True):
        excess = fixed(sign * w.values, bits, np.int64)
        excess -= above(sign * w.default, bits, np.int64)[w.units]
        sums = gathered(np.add, 0, len(keys), group, np.minimum(excess, 0))
        units, places = np.divmod(keys[sums < 0], len(levels))
        np.add.at(total, units, sums[sums < 0].astype(object) * levels[places])
    return leak >> bits if bits > 0 else leak << -bits


def least_weights(w: ProductWeights, sign: int, among: Array, count: Array | int) -> Array:
    """Each unit's least weight, times `sign`, on a set of `count` tuples; 0 if the set is empty.

    `among` marks the listed entries that are in the set. Any other member has the default.
    """
    units, where = len(w.default), w.units[among]
    least = gathered(np.minimum, np.inf, units, where, sign * w.values[among])
    unlisted = np.bincount(where, minlength=units).astype(object) < count
    least = np.where(unlisted, np.minimum(least, sign * w.default), least)
    return np.where(least < np.inf, least, 0)


def high_order_bands(setting: HighOrderSetting, proof: schema.Proof, bands: schema.Bands) -> None:
    slack, children, goals = _known(setting, proof, bands)
    n, units = setting.n, setting.n + setting.outputs
    for symbols in setting.batches():
        w, m = setting.side_by_side(symbols), setting.ranks[symbols[0]]
        highs = np.concatenate([_highs(setting, symbol) for symbol in symbols])
        counts = np.stack([highs, n**m - highs])  # The tuples at which a unit is high, and low.
        steps = [setting.step(symbol, setting.network.weights[symbol].tuples) for symbol in symbols]
        (label, output), unit = np.hstack(steps).take(w.rows, axis=1), w.units % max(units, 1)
        is_high = np.where(unit < n, unit == label, unit - n == output)
        least = [least_weights(w, 1, is_high, counts[0]), least_weights(w, -1, ~is_high, counts[1])]
        bounds = lemma_3(w, children, np.stack(least))
        needed = np.tile(goals, len(symbols)) - slack.high_order(setting, symbols[0], w)
        fails = {"in some states": (counts > 0) & (next(bounds) < needed)}
        if m and setting.partial:
            fails["not all defined"] = _as_low(next(bounds)[1] < needed[1])
        for kind, failed in fails.items():
            for k in np.nonzero(failed)[1][:1] // max(units, 1):
                fault = f"may leave its band at {setting.node(symbols[k], kind)}"
                _hold(setting, failed[:, k * units : (k + 1) * units], fault)


def _highs(setting: HighOrderSetting, symbol: int) -> Array:
    """For each unit, the number of tuples of states at which it should be high."""
    n, rules = setting.n, setting.automaton.rules[symbol]
    lit = np.concatenate([rules.targets, n + rules.outputs[rules.outputs >= 0]])
    highs = np.bincount(lit, minlength=n + setting.outputs).astype(object)
    if setting.automaton.sink >= 0:
        highs[setting.automaton.sink] += setting.unruled[symbol]
    if setting.sink_output >= 0:
        highs[n + setting.sink_output] += setting.unruled[symbol]
    return highs


def first_order_bands(setting: FirstOrderSetting, proof: schema.Proof, bands: schema.Bands) -> None:
    """Lemma 4."""
    slack, children, goals = _known(setting, proof, bands)
    require(setting.by_rule, "first-order bands need labelling by rules")
    n, (named, pool_of) = setting.n, setting.pools
    target = gathered(np.maximum, 0, len(named), pool_of, setting.state_of[:n])
    require((target[pool_of] == setting.state_of[:n]).all(), "a pool has units with two targets")
    pool_caps = gathered(np.add, 0, len(target), pool_of, children.caps)
    pools_with = np.bincount(target, minlength=len(setting.automaton.states))
    for m, w in setting.sums.items():
        setting.spend(16 * LONG_STEP * m * n)
        wanted = np.zeros((m, n), int)  # Read only for the units of rules of this rank.
        for symbol in (symbol for symbol, rank in enumerate(setting.ranks) if rank == m):
            wanted[:, slice(*setting.first_rule[symbol : symbol + 2])] = setting.automaton.rules[
                symbol
            ].children.T
        p, i, pools, values = w.positions, w.units, w.pools, w.values
        terms = fixed(-abs(values)) * pool_caps[pools]
        noise = gathered(np.add, 0, (2, n), ((values > 0).astype(int), i), terms) >> LONG
        match = target[pools] == wanted[p, i]
        best = above(gathered(np.maximum, 0, (m, n), (p, i), values))
        other = above(gathered(np.maximum, 0, (m, n), (p[~match], i[~match]), values[~match]))
        least = gathered(np.minimum, np.inf, (m, n), (p[match], i[match]), values[match])
        unlisted = gathered(np.add, 0, (m, n), (p, i), match.astype(int)) < pools_with[wanted]
        least = np.where(unlisted, np.minimum(least, 0), least)
        possible = (least < np.inf).all(axis=0)  # Otherwise no unit has the state of some child.
        matched = times(fixed(np.where(possible, least, 0)), children.a, 1).sum(0)
        most, lost = best.sum(0), (best - other).min(0) if m else 0
        for symbol, offset in slack.first_order(setting, m):
            needed, own = goals[:, :n] - offset - noise, np.zeros(n, bool)
            own[slice(*setting.first_rule[symbol : symbol + 2])] = True
            too_low = own & possible & (matched < needed[0])
            too_high = np.where(own, (m > 0) & (lost - most < needed[1]), -most < needed[1])
            where = setting.node(symbol, "in some states")
            _hold(setting, np.stack([too_low, too_high]), f"may leave its band at {where}")
    V = signed(setting.readout[0])
    needed = goals[:, n:] - slack.readout(setting) - (np.minimum(V, 0) @ children.caps >> LONG)
    is_high = setting.output_of[:n] == np.arange(setting.outputs)[:, None]
    fails = (times(V, children.a, 1) < needed[:, :, None]) & np.stack([is_high, ~is_high])
    _hold(setting, fails.any(axis=2), "may come within the margin of 0", first=n)
    if setting.partial:
        _hold(setting, _as_low(needed[1] > 0), "may be too high at an undefined node", first=n)


def _as_low(fails: Array) -> Array:
    return np.stack([np.zeros_like(fails), fails])


def _hold(setting: Setting, fails: Array, fault: str, first: int = 0) -> None:
    for sign, unit in np.argwhere(fails)[:1].tolist():
        side = "low" if sign else "high"
        raise Rejected(f"{setting.unit(first + unit)}, where it should be {side}, {fault}")
