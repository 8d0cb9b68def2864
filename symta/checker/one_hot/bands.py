"""Lemmas 3 and 4: obligations met for all tuples at once.

Activations are nonnegative here, so rounding a weight down keeps a lower bound.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from symta.checker import schema
from symta.checker.exact import LONG, ONE, Array, above, activations, fixed, gathered, signed, times
from symta.checker.one_hot.settings import FirstOrderSetting, HighOrderSetting
from symta.checker.one_hot.slack import Slack
from symta.checker.operations import ProductWeights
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


def lemma_3(w: ProductWeights, children: Children, least: Array) -> tuple[Array, Array]:
    """Signed bounds on z - b with defined children, and with an undefined one.

    `least` is signed too: the least weight of the tuples of states in question.
    """
    (a, s, s0, (low, high), caps), m, units = children, w.tuples.shape[1], len(w.default)
    d, own, v, leak = signed(w.default), fixed(least), [], []
    cap_of_row = caps[w.tuples].max(axis=1, initial=0)
    for sign, (values, default) in enumerate([(w.values, w.default), (-w.values, -w.default)]):
        v.append(gathered(np.minimum, 0, units, w.units, values).clip(max=default))
        below = values < default[w.units]
        terms = (fixed(values[below]) - d[sign, w.units[below]]) * cap_of_row[w.rows[below]]
        leak.append(gathered(np.add, 0, units, w.units[below], terms) >> LONG)
    rho, T0 = (1 + s / a) ** m - 1, s0 * max(s0, high) ** max(m - 1, 0)
    by_ratio = times(own + times(fixed(v), 0, rho), a**m, 1)
    by_total = times(d, low**m, high**m) + times(own - d, a**m, 1) + leak
    undefined = np.maximum(times(fixed(v), 0, T0), times(d, 0, T0) + leak)
    return np.maximum(by_ratio, by_total), undefined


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
    for symbol in setting.distinct_symbols:
        w, m = setting.network.weights[symbol], setting.ranks[symbol]
        rules = setting.automaton.rules[symbol]
        lit = np.append(rules.targets, n + rules.outputs[rules.outputs >= 0])
        highs = np.bincount(lit, minlength=units).astype(object)
        if setting.automaton.sink >= 0:
            highs[setting.automaton.sink] += setting.unruled[symbol]
        if setting.sink_output >= 0:
            highs[n + setting.sink_output] += setting.unruled[symbol]
        counts = np.stack([highs, n**m - highs])  # The tuples at which a unit is high, and low.
        label, output = setting.step(symbol, w.tuples)[:, w.rows]
        is_high = np.where(w.units < n, w.units == label, w.units - n == output)
        least = [least_weights(w, 1, is_high, counts[0]), least_weights(w, -1, ~is_high, counts[1])]
        defined, undefined = lemma_3(w, children, np.stack(least))
        needed = goals - slack.high_order(setting, symbol)
        where = setting.node(symbol, "in some states")
        _hold(setting, (counts > 0) & (defined < needed), f"may leave its band at {where}")
        if m and setting.partial:
            where = setting.node(symbol, "not all defined")
            _hold(setting, _as_low(undefined[1] < needed[1]), f"may leave its band at {where}")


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
