"""The gain against the tolerance, and the activation's slope where the units operate."""

from fractions import Fraction
from itertools import takewhile
from math import isfinite, log10
from typing import NamedTuple

import numpy as np

from symta.arithmetic.activations import Activation
from symta.report import tikz
from symta.report.tikz import OURS, THEIRS, Axis, Series
from symta.theory.curve import Curve
from symta.theory.gains import least_gain

WIDTH, HEIGHT = 6.1, 3.8
SAMPLES = 24
STEP = 1e-5  # Of a central difference.
LEAST_PLOTTED = 1e-320


def against_eps(curve: Curve, x: Axis) -> list[tuple[float, float]]:
    """Its points from the axis's left to the last admissible tolerance, closely where it turns."""
    turn = max(log10(least_gain(*curve).eps or 0.01), x.least)
    powers = [*np.linspace(x.least, turn, SAMPLES), *(turn + k / 15 for k in range(1, 2 * SAMPLES))]
    admitted = takewhile(curve.admits, (Fraction(10.0**power) for power in powers))
    return [(float(eps), curve.gain_at(eps)) for eps in admitted]


class Operation(NamedTuple):
    """The |z| of a unit at the edge of the tolerance, and with exact one-hot inputs."""

    g: Activation
    edge: float
    rest: float

    @classmethod
    def of(cls, g: Activation, eps: float, rest: float) -> "Operation":
        return cls(g, abs(float(g.inverse(np.array(eps)))), rest)

    def slope(self, z: float) -> float:
        """By symmetry on the negative side, where nothing cancels."""
        below, above = self.g.value(np.array([-STEP - z, STEP - z]))
        return float(above - below) / (2 * STEP)

    def slopes(self, start: float, end: float) -> list[tuple[float, float]]:
        return [(z, self.slope(z)) for z in np.linspace(start, end, 2 * SAMPLES).tolist()]


def gain_plot(paper: Curve, title: str, ours: Series, breaks_at: float | None) -> list[str]:
    """The paper's condition and the sharper bound, beside this network's dot."""
    best, ((eps, gain),) = least_gain(*paper), ours.dots
    least = max(min((best.eps or 0.01) / 30, eps / 3), LEAST_PLOTTED)
    x = Axis.around(r"tolerance $\varepsilon$", [least, 1], WIDTH)
    sharper = against_eps(paper._replace(scaling="sharp"), x)
    series = [
        Series(f"thick,{THEIRS}", against_eps(paper, x), title=title),
        Series("thick,densely dashed,black!60", sharper, title="sharper"),
        Series("densely dotted", [(0, breaks_at), (1, breaks_at)] if breaks_at else []),
    ]
    return tikz.plot(x, Axis("gain $H$", 0, 1.6 * max(best.gain, gain), HEIGHT), [*series, ours])


def slope_plot(ours: Operation, theirs: Operation) -> list[str]:
    marked = list(filter(isfinite, (ours.edge, ours.rest, theirs.edge, theirs.rest)))
    least = min(filter(None, map(ours.slope, marked)), default=1)
    x = Axis("input $|z|$", 0, 1.12 * max(marked), WIDTH)
    y = Axis.around("slope $g'(z)$", [max(least / 3, LEAST_PLOTTED), 0.1, 1], HEIGHT)
    series = [Series("black!50", ours.slopes(0, x.most))]
    for operation, colour in ((theirs, THEIRS), (ours, OURS)):
        span = ours.slopes(min(operation.edge, x.most), operation.rest)
        series.append(Series(f"very thick,{colour}", span, span[-1:]))
        series.append(Series(f"{colour},fill=white", [], span[:1]))
    return tikz.plot(x, y, series)
