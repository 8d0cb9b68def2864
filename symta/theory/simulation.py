"""Analog networks that simulate threshold networks (section 4), with a proof of their weights."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import inf, nextafter
from typing import Any

import numpy as np
from flint import arb, ctx

from symta.arithmetic.activations import ACTIVATIONS, Activation
from symta.arithmetic.balls import ARB
from symta.arrays import Floats
from symta.errors import InputError, LimitError
from symta.limits import MAX_WEIGHT
from symta.theory.curve import ball
from symta.theory.enclosure import Bounds
from symta.theory.strategies import REACHES, SCHEMES, choose
from symta.theory.threshold import Bits, ThresholdNetwork, ThresholdUnit, exact, listed

BITS = 256
HEADROOM = 1 + 2.0**-20  # The conditions are strict, and the weights are rounded.

Levels = tuple[Fraction, Fraction]


@dataclass(frozen=True)
class Specification:
    """The claim: inputs within `delta` of a code's levels put every unit within `eps` of its own.

    The activation is a + (b - a) g for `limits` (a, b), where g is the named one on (0, 1).
    """

    network: ThresholdNetwork
    codes: tuple[Bits, ...] | None  # The inputs covered, or None for every binary vector.
    delta: Fraction
    eps: Fraction
    activation: Activation
    limits: Levels
    input_levels: Levels

    def layers(
        self,
    ) -> Iterator[tuple[Sequence[ThresholdUnit], set[Bits] | None, Levels, Fraction]]:
        """Each layer with the codes that reach it, their levels and their tolerance."""
        codes = None if self.codes is None else set(self.codes)
        levels, tolerance = self.input_levels, self.delta
        for layer in self.network.layers:
            yield layer, codes, levels, tolerance
            codes = codes and {tuple(unit(code) for unit in layer) for code in codes}
            levels, tolerance = self.limits, self.eps


@dataclass(frozen=True)
class UnitProof:
    """Bounds on one analog unit's argument, and on its output's distance from the right limit."""

    least_high: Fraction | None  # Where the threshold unit fires, or None if it never does.
    greatest_low: Fraction | None
    error: float  # Rounded up.


@dataclass(frozen=True, eq=False)
class Simulation:
    """Analog weights, one (units, inputs) matrix a layer, and each unit's gain H."""

    specification: Specification
    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    gains: tuple[Floats, ...]

    @property
    def proof(self) -> list[list[UnitProof]]:
        """Bounds for these very weights, over the reals, derived afresh.

        By induction on the layers, the claim holds if every `error` is below eps.
        Trusts: Fraction, Arb, and that the activation is monotone. Not covered: rounding in `run`.
        """
        claim = self.specification
        layers = zip(claim.layers(), self.weights, self.biases, self.gains, strict=True)
        return [
            [
                _prove(claim, unit, row, bias, gain, codes, levels, tolerance)
                for unit, row, bias, gain in zip(units, weights, biases, gains, strict=True)
            ]
            for (units, codes, levels, tolerance), weights, biases, gains in layers
        ]

    @property
    def proved(self) -> bool:
        """False means only that this argument does not prove the claim."""
        return all(unit.error < self.specification.eps for layer in self.proof for unit in layer)

    def run(self, inputs: Any) -> Floats:
        """The last layer's outputs in float64, for one input or for one in each row."""
        a, b = map(float, self.specification.limits)
        values = np.asarray(inputs, dtype=np.float64)
        if values.shape[-1:] != self.weights[0].shape[1:]:
            raise InputError(f"an input must have {self.weights[0].shape[1]} numbers")
        for weights, biases in zip(self.weights, self.biases, strict=True):
            values = a + (b - a) * self.specification.activation.value(values @ weights.T + biases)
        return values


def simulate(
    network: ThresholdNetwork | ThresholdUnit,
    delta: float | Fraction,
    eps: float | Fraction,
    *,
    scheme: str = "sima",
    codes: Iterable[Sequence[int]] | None = None,
    activation: str = "logistic",
    limits: tuple[float, float] | None = None,
    input_levels: tuple[float, float] | None = None,
) -> Simulation:
    """Proved analog weights, by Šíma's construction or by the `exclusive` scheme.

    `codes` are the binary inputs to cover: by default all of them for Šíma's construction, and
    the one-hot ones for the exclusive scheme. `limits` are the activation's a and b, by default
    those of its usual form: tanh has -1 and 1, and arctan the floats nearest to -pi/2 and pi/2.
    An input bit stands for a number within `delta` of its level, by default a or b.
    """
    choose("scheme", scheme, SCHEMES)
    if not isinstance(network, ThresholdNetwork):
        network = ThresholdNetwork([[network]])
    if codes is None and scheme == "exclusive":
        codes = np.eye(network.inputs, dtype=int).tolist()
    g = choose("activation", activation, {name: ACTIVATIONS[name] for name in REACHES})
    ends = _levels(g.limits if limits is None else limits, "limits")
    claim = Specification(
        network,
        None if codes is None else tuple(map(network.code, listed(codes, "codes"))),
        exact(delta, "delta"),
        exact(eps, "eps"),
        g,
        ends,
        ends if input_levels is None else _levels(input_levels, "input_levels"),
    )
    if claim.codes == ():
        raise InputError("there is no input to cover")
    if claim.delta < 0:
        raise InputError(f"delta must not be negative, not {delta}")
    if not 0 < 2 * claim.eps < ends[1] - ends[0]:
        half = float(ends[1] - ends[0]) / 2
        raise InputError(f"eps must lie between 0 and (b - a)/2 = {half:g}, not {eps}")
    simulation = Simulation(claim, *zip(*_construct(claim, scheme), strict=True))
    if not simulation.proved:
        raise LimitError("float64 weights are too coarse for these margins and tolerances")
    return simulation


def _levels(pair: Any, meaning: str) -> Levels:
    values = [exact(value, f"each of {meaning}") for value in listed(pair, meaning)]
    if len(values) != 2 or values[0] >= values[1]:
        raise InputError(f"{meaning} must be a low number and a higher one, not {pair!r}")
    return values[0], values[1]


def _precision(claim: Specification) -> int:
    return BITS + int((claim.limits[1] - claim.limits[0]) / claim.eps).bit_length()


def _construct(claim: Specification, scheme: str) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Eqs. 23-25, or eq. 33, with tolerances as fractions of the distance between the levels."""
    with ctx.workprec(_precision(claim)):
        relative = ball(claim.eps / (claim.limits[1] - claim.limits[0]))
        needed = REACHES[claim.activation.name](relative, arb)
        distance = Bounds.of(needed).upper * Fraction(HEADROOM)
    for depth, (units, codes, (low, high), tolerance) in enumerate(claim.layers()):
        rows, biases, gains = [], [], []
        for place, unit in enumerate(units):
            name = f"unit {place} of layer {depth}"
            if scheme == "exclusive" and any(unit.argument(code) == 0 for code in codes or ()):
                raise InputError(f"{name} has an argument of zero; use Šíma's construction")
            margin = unit.margin(codes)
            largest = max(map(abs, unit.weights), default=Fraction(0))
            drift = len(unit.weights) * largest * tolerance / (high - low)
            slack = SCHEMES[scheme](margin, drift)
            if slack <= 0:
                raise InputError(
                    f"{name} needs its inputs within less than about "
                    f"{float(tolerance * (slack + drift) / drift):.6g} of their levels: "
                    f"make {'eps' if depth else 'delta'} smaller"
                )
            gain = distance / slack
            row = [gain * weight / (high - low) for weight in unit.weights]
            bias = gain * (unit.bias + (margin / 2 if scheme == "sima" else 0)) - low * sum(row)
            if max(map(abs, (*row, bias))) > MAX_WEIGHT or gain > 2**1000:
                raise LimitError(f"{name} would need weights above the limit of {MAX_WEIGHT:g}")
            rows.append(row)
            biases.append(bias)
            gains.append(gain)
        yield np.array(rows, float), np.array(biases, float), np.array(gains, float)


def _prove(
    claim: Specification,
    unit: ThresholdUnit,
    weights: Floats,
    bias: float,
    gain: float,
    codes: set[Bits] | None,
    levels: Levels,
    tolerance: Fraction,
) -> UnitProof:
    """Bound the analog argument exactly, then its image in Arb."""
    w = [exact(weight, "a weight") for weight in weights]
    drift = tolerance * sum(map(abs, w))
    # On exact levels the analog argument is affine in the bits, like a threshold unit's.
    span = levels[1] - levels[0]
    ideal = ThresholdUnit([span * x for x in w], exact(bias, "a bias") + levels[0] * sum(w))
    if codes is None:
        highs, lows = _extremes(unit, ideal, abs(exact(gain, "a gain")))
    else:
        highs = [ideal.argument(code) for code in codes if unit(code)]
        lows = [ideal.argument(code) for code in codes if not unit(code)]
    least_high = min(highs) - drift if highs else None
    greatest_low = max(lows) + drift if lows else None
    error = max(_error(claim, least_high, limit=1), _error(claim, greatest_low, limit=0))
    return UnitProof(least_high, greatest_low, error)


def _error(claim: Specification, argument: Fraction | None, limit: int) -> float:
    """An upper bound on how far the output at this argument is from its limit."""
    if argument is None:
        return 0.0
    bits = _precision(claim)
    with ctx.workprec(bits):
        image = claim.activation.formula(ball(argument), ARB)
        # The last term keeps the exponent of a saturated unit's error small enough to write out.
        distance = abs(image - limit) + arb((1, -bits))
    if not distance.is_finite():
        return inf
    return nextafter(float(Bounds.of(distance).upper * (claim.limits[1] - claim.limits[0])), inf)


def _extremes(
    unit: ThresholdUnit, ideal: ThresholdUnit, gain: Fraction
) -> tuple[list[Fraction], list[Fraction]]:
    """Bounds on `ideal` over all inputs that fire `unit`, and over all that do not.

    For any gain >= 0, ideal = gain * s + rest, where the unit's argument s is at least 0 or at
    most -margin, and the rest is affine in the bits.
    """
    rest = [x - gain * weight for x, weight in zip(ideal.weights, unit.weights, strict=True)]
    offset = ideal.bias - gain * unit.bias
    fires = unit([weight > 0 for weight in unit.weights])
    rests = not unit([weight < 0 for weight in unit.weights])
    least = offset + sum(x for x in rest if x < 0)
    greatest = offset + sum(x for x in rest if x > 0)
    return [least] if fires else [], [greatest - gain * unit.margin()] if rests else []
