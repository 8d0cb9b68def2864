"""Analog networks that simulate threshold networks (section 4), with a proof of their weights."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import inf, nextafter
from typing import Any, NamedTuple

import numpy as np
from flint import arb, ctx

from symta.arithmetic.activations import ACTIVATIONS, Activation
from symta.arithmetic.balls import ARB
from symta.arrays import Floats
from symta.errors import InputError, LimitError
from symta.limits import MAX_WEIGHT
from symta.text import counted
from symta.theory.exact import Bounds, ball, exact
from symta.theory.strategies import REACHES, SCHEMES, choose
from symta.theory.threshold import Bits, ThresholdNetwork, ThresholdUnit, listed

BITS = 256
HEADROOM = 1 + 2.0**-20  # The conditions are strict, and the weights are rounded.


class Levels(NamedTuple):
    """The bit 0 stands for any number within `tolerance` of `low`, and the bit 1 of low + span."""

    low: Fraction
    span: Fraction
    tolerance: Fraction

    @property
    def bits(self) -> int:
        """A precision at which the tolerance is not lost beside the span."""
        return BITS + int(self.span / self.tolerance).bit_length()


class Layer(NamedTuple):
    units: Sequence[ThresholdUnit]
    codes: set[Bits] | None  # The inputs that reach it, or None for every binary vector.
    levels: Levels  # Of those inputs.


class UnitProof(NamedTuple):
    """Bounds on one analog unit's argument, and on its output's distance from the right limit."""

    least_high: Fraction | None  # Where the threshold unit fires, or None if it never does.
    greatest_low: Fraction | None
    error: float  # Rounded up.


@dataclass(frozen=True, eq=False)
class Simulation:
    """Analog weights, one (units, inputs) matrix a layer, and each unit's gain H.

    The claim: on the first layer's codes, every unit's output stands for its bit at `limits`.
    That output is low + span * g, where g is the activation on (0, 1).
    """

    layers: Sequence[Layer]
    activation: Activation
    limits: Levels
    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    gains: tuple[Floats, ...]

    @property
    def proof(self) -> list[list[UnitProof]]:
        """Bounds for these very weights, over the reals, derived afresh.

        By induction on the layers, the claim holds if every `error` is below eps.
        Trusts: Fraction, Arb, and that the activation is monotone. Not covered: rounding in `run`.
        """
        layers = zip(self.layers, self.weights, self.biases, self.gains, strict=True)
        return [
            [self._prove(layer, *unit) for unit in zip(layer.units, *arrays, strict=True)]
            for layer, *arrays in layers
        ]

    @property
    def proved(self) -> bool:
        """False means only that this argument does not prove the claim."""
        return all(unit.error < self.limits.tolerance for layer in self.proof for unit in layer)

    def run(self, inputs: Any) -> Floats:
        """The last layer's outputs in float64, for one input or for one in each row."""
        low, span, _ = map(float, self.limits)
        values = np.asarray(inputs, dtype=np.float64)
        if values.shape[-1:] != self.weights[0].shape[1:]:
            raise InputError(f"an input must have {counted(self.weights[0].shape[1], 'number')}")
        for weights, biases in zip(self.weights, self.biases, strict=True):
            values = low + span * self.activation.value(values @ weights.T + biases)
        return values

    def _prove(
        self, layer: Layer, unit: ThresholdUnit, weights: Floats, bias: float, gain: float
    ) -> UnitProof:
        """Bound the analog argument exactly, then its image in Arb."""
        w, (low, span, tolerance) = [exact(weight, "a weight") for weight in weights], layer.levels
        # On exact levels the analog argument is affine in the bits, like a threshold unit's.
        ideal = ThresholdUnit([span * x for x in w], exact(bias, "a bias") + low * sum(w))
        if layer.codes is None:
            highs, lows = _extremes(unit, ideal, abs(exact(gain, "a gain")))
        else:
            highs = [ideal.argument(code) for code in layer.codes if unit(code)]
            lows = [ideal.argument(code) for code in layer.codes if not unit(code)]
        drift = tolerance * sum(map(abs, w))
        ends = {1: min(highs) - drift if highs else None, 0: max(lows) + drift if lows else None}
        errors = [self._error(z, bit) for bit, z in ends.items() if z is not None]
        return UnitProof(ends[1], ends[0], max(errors))

    def _error(self, argument: Fraction, bit: int) -> float:
        """An upper bound on how far the output at this argument is from that bit's limit."""
        with ctx.workprec(self.limits.bits):
            image = self.activation.formula(ball(argument), ARB)
            # The last term keeps the exponent of a saturated unit's error small enough to write.
            distance = abs(image - bit) + arb((1, -self.limits.bits))
        if not distance.is_finite():
            return inf
        return nextafter(float(Bounds.of(distance).upper * self.limits.span), inf)


def _extremes(unit: ThresholdUnit, ideal: ThresholdUnit, gain: Fraction) -> tuple[list, list]:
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
    choose("activation", activation, REACHES)
    network = network if isinstance(network, ThresholdNetwork) else ThresholdNetwork([[network]])
    if codes is None and scheme == "exclusive":
        codes = np.eye(network.inputs, dtype=int).tolist()
    reaching = None if codes is None else set(map(network.code, listed(codes, "codes")))
    limits = ACTIVATIONS[activation].limits if limits is None else limits
    outputs = _levels(limits, "limits", exact(eps, "eps"))
    given = limits if input_levels is None else input_levels
    inputs = _levels(given, "input_levels", exact(delta, "delta"))
    if reaching == set():
        raise InputError("there is no input to cover")
    if inputs.tolerance < 0:
        raise InputError(f"delta must not be negative, not {delta}")
    if not 0 < outputs.tolerance < (half := outputs.span / 2):
        raise InputError(f"eps must lie between 0 and (b - a)/2 = {float(half):g}, not {eps}")
    with ctx.workprec(outputs.bits):
        reach = Bounds.of(REACHES[activation](ball(outputs.tolerance / outputs.span), arb)).upper
    layers, arrays = list[Layer](), []
    for depth, units in enumerate(network.layers):
        layers.append(Layer(units, reaching, outputs if depth else inputs))
        arrays.append(_construct(layers[-1], depth, scheme, reach * Fraction(HEADROOM)))
        reaching = reaching and {tuple(unit(code) for unit in units) for code in reaching}
    simulation = Simulation(layers, ACTIVATIONS[activation], outputs, *zip(*arrays, strict=True))
    if not simulation.proved:
        raise LimitError("float64 weights are too coarse for these margins and tolerances")
    return simulation


def _levels(pair: Any, meaning: str, tolerance: Fraction) -> Levels:
    values = [exact(value, f"each of {meaning}") for value in listed(pair, meaning)]
    if len(values) != 2 or values[0] >= values[1]:
        raise InputError(f"{meaning} must be a low number and a higher one, not {pair!r}")
    return Levels(values[0], values[1] - values[0], tolerance)


def _construct(layer: Layer, depth: int, scheme: str, reach: Fraction) -> list[Floats]:
    """The weights, biases and gains of eqs. 23-25, or of eq. 33, with delta / span for delta."""
    (low, span, tolerance), built = layer.levels, []
    for place, unit in enumerate(layer.units):
        name, margin = f"unit {place} of layer {depth}", unit.margin(layer.codes)
        if scheme == "exclusive" and any(unit.argument(code) == 0 for code in layer.codes or ()):
            raise InputError(f"{name} has an argument of zero; use Šíma's construction")
        drift = len(unit.weights) * max(map(abs, unit.weights), default=0) * tolerance / span
        if (slack := SCHEMES[scheme](margin, drift)) <= 0:
            raise InputError(
                f"{name} needs its inputs within less than about "
                f"{float(tolerance * (slack + drift) / drift):.6g} of their levels: "
                f"make {'eps' if depth else 'delta'} smaller"
            )
        gain = reach / slack
        row = [gain * weight / span for weight in unit.weights]
        bias = gain * (unit.bias + (margin / 2 if scheme == "sima" else 0)) - low * sum(row)
        if max(map(abs, (*row, bias))) > MAX_WEIGHT or gain > 2**1000:
            raise LimitError(f"{name} would need weights above the limit of {MAX_WEIGHT:g}")
        built.append((row, bias, gain))
    return [np.array(column, float) for column in zip(*built, strict=True)]
