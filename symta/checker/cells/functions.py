"""Lemma 6: each activation between two parallel lines, from + - * / and square roots alone."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from symta.checker.records import Floats


class Function(NamedTuple):
    """Nondecreasing with slope at most 1, convex below 0, and concave above it or broken."""

    value: Callable[[Floats], Floats]  # Within 2^-34.
    slope: Callable[[Floats, Floats], Floats] | None  # From z and the value; within 2^-32.
    turn: Callable[[Floats], Floats]  # A guess at |z| for a slope. With no `slope`: a kink.


class Strip(NamedTuple):
    """Over a range, g(z) - slope z is from `below` to `above`, and g from `low` to `high`."""

    slope: Floats
    below: Floats
    above: Floats
    low: Floats
    high: Floats


def strip(name: str, low: Floats, high: Floats) -> Strip:
    """The strip along the chord. Each bound errs by less than 2^-31 (1 + |low| + |high|)."""
    g, ends = FUNCTIONS[name], np.array([low, high])
    at_ends = g.value(ends)
    slope = np.clip((at_ends[1] - at_ends[0]) / np.maximum(high - low, 2.0**-60), 0, 1)
    turn = np.abs(g.turn(np.maximum(slope, 2.0**-60)))
    turns = np.clip([-turn, turn], low, high)
    at_turns = g.value(turns)
    outer, inner = at_ends - slope * ends, at_turns - slope * turns
    if g.slope is not None:
        # The convex part lies above its tangent, and the concave part below its own.
        tilt, middle = g.slope(turns, at_turns) - slope, np.clip(0, low, high)
        to_end, to_middle = tilt * (ends - turns), tilt * (middle - turns)
        inner[0] += np.minimum(to_end[0], to_middle[0])
        inner[1] += np.maximum(to_end[1], to_middle[1])
    extremes = np.concatenate([outer, inner])
    return Strip(slope, extremes.min(axis=0), extremes.max(axis=0), *at_ends)


def _tanh(z: Floats) -> Floats:
    """1 - 2 / (1 + exp 2|z|), with the exponential from seven terms and ten squarings."""
    y = np.minimum(abs(z), 20) / 512
    power = 1 + y / 6
    for k in range(5, 0, -1):
        power *= y
        power /= k
        power += 1
    for _ in range(10):
        power *= power
    return np.copysign(1 - 2 / (1 + power), z)


def _arctan(z: Floats) -> Floats:
    """Three halvings of the angle, then eight terms."""
    x = np.clip(z, -(2.0**60), 2.0**60)
    for _ in range(3):
        x = x / (1 + np.sqrt(1 + x * x))
    series = np.zeros_like(x)
    for k in range(15, 0, -2):
        series = 1 / k - x * x * series
    return 8 * x * series


def _tanh_turn(steepest: float, rate: float, slope: Floats) -> Floats:
    return np.arccosh(np.sqrt(np.maximum(steepest / slope, 1))) / rate


FUNCTIONS = {
    "signed-tanh": Function(_tanh, lambda z, g: 1 - g * g, partial(_tanh_turn, 1, 1)),
    "tanh": Function(
        lambda z: (1 + _tanh(z)) / 2, lambda z, g: 2 * g * (1 - g), partial(_tanh_turn, 1 / 2, 1)
    ),
    "logistic": Function(
        lambda z: (1 + _tanh(z / 2)) / 2,
        lambda z, g: g * (1 - g),
        partial(_tanh_turn, 1 / 4, 1 / 2),
    ),
    "arctan": Function(
        lambda z: 1 / 2 + _arctan(z) / np.pi,
        lambda z, g: 1 / (np.pi * (1 + z * z)),
        lambda slope: np.sqrt(np.maximum(1 / (np.pi * slope) - 1, 0)),
    ),
    "softsign": Function(
        lambda z: (1 + z / (1 + abs(z))) / 2,
        lambda z, g: 1 / (2 * (1 + abs(z)) * (1 + abs(z))),
        lambda slope: np.maximum(1 / np.sqrt(2 * slope) - 1, 0),
    ),
    "hard-sigmoid": Function(lambda z: np.clip(z / 6 + 1 / 2, 0, 1), None, lambda s: 3 + 0 * s),
    "relu": Function(lambda z: np.maximum(z, 0), None, np.zeros_like),
}
