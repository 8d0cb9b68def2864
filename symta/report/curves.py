"""The gain against the tolerance, and the activation's slope where the units operate."""

from collections.abc import Callable, Sequence
from math import isfinite, log10
from typing import NamedTuple

import numpy as np

from symta.arithmetic.activations import Activation
from symta.certificates.model import Certificate
from symta.errors import InputError
from symta.networks.weights import HighOrderNetwork, Network
from symta.report import tikz
from symta.report.exhibits import Figure
from symta.report.latex import Tex
from symta.theory.gains import Optimum

WIDTH, HEIGHT = 6.1, 3.8
SAMPLES = 24
STEP = 1e-5  # Of a central difference.
LEAST_PLOTTED = 1e-320

Points = list[tuple[float, float]]  # Gains and tolerances.


class Bound(NamedTuple):
    """A general condition on the gain."""

    optimum: Optimum
    gain_at: Callable[[float], float]

    def points(self, leftmost: float) -> Points:
        """From 10**leftmost to the last admissible tolerance, closely where the curve is steep."""
        turn = max(log10(self.optimum.eps or 0.01), leftmost)
        gentle = np.linspace(leftmost, turn, SAMPLES, endpoint=False).tolist()
        points = []
        for eps in (10.0**k for k in (*gentle, *(turn + k / 15 for k in range(2 * SAMPLES)))):
            try:
                points.append((self.gain_at(eps), eps))
            except InputError:
                break
        return points


class Operation(NamedTuple):
    """The |z| of a unit at the edge of the tolerance, and with exact one-hot inputs."""

    g: Activation
    edge: float
    rest: float

    @classmethod
    def of(cls, g: Activation, eps: float, rest: float) -> "Operation":
        return cls(g, abs(float(g.inverse(np.array(eps)))), rest)

    def slope(self, z: float) -> float:
        return self.slopes([z])[0]

    def slopes(self, inputs: list[float]) -> list[float]:
        """By symmetry on the negative side, where nothing cancels."""
        below, above = self.g.value(np.subtract.outer([-STEP, STEP], inputs))
        return list(((above - below) / (2 * STEP)).tolist())


def resting_input(network: Network) -> float:
    """The largest |z| with exact one-hot inputs; in a first-order network, that of an output."""
    if isinstance(network, HighOrderNetwork):
        pairs = zip(network.symbols, network.weights, strict=True)
        z = [end + network.biases[symbol.rank] for symbol, w in pairs for end in w.extremes]
    else:
        z = [network.output_weights + network.output_biases[:, None]]
    return max((float(np.abs(part).max(initial=0)) for part in z), default=0.0)


def curves_figure(
    certificate: Certificate,
    equation: int,
    bounds: Sequence[Bound],
    ours: Operation,
    theirs: Operation,
) -> Figure:
    """`bounds` are the paper's `equation` and the sharper bound."""
    recorded = certificate.origin.curve
    searched = sorted((gain, eps) for gain, eps in recorded if gain > 0 and 0 < eps < 0.5)
    searched = searched[:: 1 + len(searched) // 200] if len(searched) > 1 else []
    left = _gain_plot(certificate, equation, bounds, searched)
    right = tikz.shifted(_slope_plot(ours, theirs), WIDTH + 1.8)
    caption = (
        "Left: the gain against the tolerance. The dot is this network"
        + ("; the blue line is where the search closed, which is not checked" if searched else "")
        + ("; at the dotted level the network is refuted" if certificate.breaks_at else "")
        + ". Right: the slope of the activation, from the edge of the tolerance (ring) to exact "
        f"one-hot inputs (dot), for this network in blue and for eq.~{equation} in orange."
    )
    return Figure(Tex(caption), tikz.picture([*left, *right]))


def _gain_plot(
    certificate: Certificate, equation: int, bounds: Sequence[Bound], searched: Points
) -> list[str]:
    gain, eps = certificate.gain or certificate.max_weight, certificate.eps or 0.5
    paper, sharper = bounds
    least = min((paper.optimum.eps or 0.01) / 30, eps / 3)
    x = tikz.Axis.around([max(least, LEAST_PLOTTED), 1], WIDTH)
    y = tikz.Axis(0, 1.6 * max(paper.optimum.gain, gain), HEIGHT)
    series = [
        (f"eq.~{equation}", f"thick,{tikz.THEIRS}", paper.points(x.least)),
        ("sharper", "thick,densely dashed,black!60", sharper.points(x.least)),
        ("search", f"thick,{tikz.OURS}", searched),
    ]
    lines = [
        tikz.line((complex(x.beyond(e), y.beyond(h)) for h, e in points), style)
        for _, style, points in series
        if points
    ]
    if certificate.breaks_at:
        level = 1j * y(certificate.breaks_at)
        lines.append(tikz.line([level, level + WIDTH], "densely dotted"))
    legend = [(title, style) for title, style, points in series if points]
    return [
        *tikz.clipped(lines, complex(WIDTH, HEIGHT)),
        tikz.dot(complex(x(eps), y(gain)), f"fill={tikz.OURS}"),
        *tikz.frame(x, y, r"tolerance $\varepsilon$", "gain $H$"),
        *tikz.legend(legend, 1j * (HEIGHT + 0.25)),
    ]


def _slope_plot(ours: Operation, theirs: Operation) -> list[str]:
    marked = list(filter(isfinite, (ours.edge, ours.rest, theirs.edge, theirs.rest)))
    least = min(filter(None, map(ours.slope, marked)), default=1)
    x = tikz.Axis(0, 1.12 * max(marked), WIDTH)
    y = tikz.Axis.around([max(least / 3, LEAST_PLOTTED), 0.1, 1], HEIGHT)

    def places(start: float, end: float) -> list[complex]:
        inputs = np.linspace(min(start, x.most), end, 2 * SAMPLES).tolist()
        return list(map(complex, map(x, inputs), map(y, ours.slopes(inputs))))

    commands = [tikz.line(places(0, x.most), "black!50")]
    for operation, colour in ((theirs, tikz.THEIRS), (ours, tikz.OURS)):
        span = places(operation.edge, operation.rest)
        commands.append(tikz.line(span, f"very thick,{colour}"))
        commands.append(tikz.dot(span[-1], f"fill={colour}"))
        commands.append(tikz.dot(span[0], f"thick,draw={colour},fill=white"))
    return [*commands, *tikz.frame(x, y, "input $|z|$", "slope $g'(z)$")]
