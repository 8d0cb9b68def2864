"""A built network's weights beside those that the general conditions ask for. None is a claim."""

from dataclasses import replace
from fractions import Fraction
from itertools import takewhile
from math import isfinite, log10
from typing import NamedTuple

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS, Activation
from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.operations import complete
from symta.certificates.model import Certificate
from symta.encodings.costs import units
from symta.networks.weights import FirstOrderNetwork, GraphNetwork, PaperNetwork
from symta.report.latex import Figure, Table, Tex
from symta.report.numbers import ABSENT, about, eps_bound, fixed, size, whole
from symta.report.tikz import OURS, THEIRS, Axis, Series, picture, plot, shifted
from symta.theory.curve import MAX_UNITS, Curve
from symta.theory.gains import least_gain
from symta.theory.strategies import ENCODINGS, SCALINGS

NAMES = {"sima": "Šíma", "exclusive": "exclusive"}
WIDTH, HEIGHT = 6.1, 3.8
SAMPLES = 24
STEP = 1e-5  # Of a central difference.
LEAST_PLOTTED = 1e-320


class Operation(NamedTuple):
    """The |z| of a unit at the edge of the tolerance, and with exact one-hot inputs."""

    g: Activation
    edge: float
    rest: float

    def slope(self, z: float) -> float:
        """By symmetry on the negative side, where nothing cancels."""
        below, above = self.g.value(np.array([-STEP - z, STEP - z]))
        return float(above - below) / (2 * STEP)

    def slopes(self, start: float, end: float) -> list[tuple[float, float]]:
        return [(z, self.slope(z)) for z in np.linspace(start, end, 2 * SAMPLES).tolist()]


class Comparison(NamedTuple):
    table: Table
    equation: int  # The paper's best condition for this encoding.
    ratio: float | None  # Its largest weight over ours, where ours is proved.
    figure: Figure | None = None
    operations: tuple[Operation, Operation] | None = None  # Ours, and under that condition.


def compare(certificate: Certificate) -> Comparison | None:
    """None unless the network is one of the paper's: the conditions say nothing of any other."""
    own, network = certificate.origin.encoding, certificate.network
    automaton = certificate.automaton
    automaton = _before_completion(automaton) if own == "biasless" else automaton
    one_hot = own in ENCODINGS and certificate.problem.scope == "all-units"
    sizes = {x: n for x in ENCODINGS if one_hot and 0 < (n := units(automaton, x)) <= MAX_UNITS}
    if own not in sizes or isinstance(network, GraphNetwork):
        return None
    paper = Curve(own, "exclusive", sizes[own], automaton.max_rank, network.activation)
    best, equation = least_gain(*paper), ENCODINGS[own].equations["exclusive"]
    table, ratio = _table(certificate, paper, sizes), _ratio(certificate, _largest_weight(paper))
    # Below the first bound the condition admits any gain; past the second, floats lose the slope.
    if (eps := certificate.eps) is None or not 0 < best.gain < 1e6:
        return Comparison(table, equation, ratio)
    g = ACTIVATIONS[network.activation]
    edges = abs(g.inverse(np.array([eps, best.eps]))).tolist()
    ours = Operation(g, edges[0], _resting_input(network))
    theirs = Operation(g, edges[1], best.gain * ENCODINGS[own].margin)
    searched = [(e, h) for h, e in sorted(certificate.origin.curve) if h > 0 and 0 < e < 0.5]
    searched = searched[:: 1 + len(searched) // 200] if len(searched) > 1 else []
    gain, breaks_at = certificate.gain or certificate.max_weight, certificate.breaks_at
    least = max(min((best.eps or 0.01) / 30, eps / 3), LEAST_PLOTTED)
    x = Axis.around(r"tolerance $\varepsilon$", [least, 1], WIDTH)
    sharper = against_eps(paper._replace(scaling="sharp"), x)
    series = [
        Series(f"thick,{THEIRS}", against_eps(paper, x), title=f"eq.~{equation}"),
        Series("thick,densely dashed,black!60", sharper, title="sharper"),
        Series("densely dotted", [(0, breaks_at), (1, breaks_at)] if breaks_at else []),
        Series(f"thick,{OURS}", searched, [(eps, gain)], "search" * bool(searched)),
    ]
    left = plot(x, Axis("gain $H$", 0, 1.6 * max(best.gain, gain), HEIGHT), series)
    caption = (
        "Left: the gain against the tolerance. The dot is this network"
        + ("; the blue line is where the search closed, which is not checked" if searched else "")
        + ("; at the dotted level the network is refuted" if breaks_at else "")
        + ". Right: the slope of the activation, from the edge of the tolerance (ring) to exact "
        f"one-hot inputs (dot), for this network in blue and for eq.~{equation} of Carrasco and "
        "Forcada in orange."
    )
    figure = Figure(caption, picture([*left, *shifted(_slope_plot(ours, theirs), WIDTH + 1.8)]))
    return Comparison(table, equation, ratio, figure, (ours, theirs))


def against_eps(curve: Curve, x: Axis) -> list[tuple[float, float]]:
    """Its points from the axis's left to the last admissible tolerance, closely where it turns."""
    turn = max(log10(least_gain(*curve).eps or 0.01), x.least)
    powers = [*np.linspace(x.least, turn, SAMPLES), *(turn + k / 15 for k in range(1, 2 * SAMPLES))]
    admitted = takewhile(curve.admits, (Fraction(10.0**power) for power in powers))
    return [(float(eps), curve.gain_at(eps)) for eps in admitted]


def _slope_plot(ours: Operation, theirs: Operation) -> list[str]:
    marked = list(filter(isfinite, (ours.edge, ours.rest, theirs.edge, theirs.rest)))
    least = min(filter(None, map(ours.slope, marked)), default=1)
    x = Axis("input $|z|$", 0, 1.12 * max(marked), WIDTH)
    y = Axis.around("slope $g'(z)$", [max(least / 3, LEAST_PLOTTED), 0.1, 1], HEIGHT)
    series = [Series("black!50", ours.slopes(0, x.most))]
    for operation, colour in ((theirs, THEIRS), (ours, OURS)):
        span = ours.slopes(min(operation.edge, x.most), operation.rest)
        series.append(Series(f"very thick,{colour}", span, span[-1:]))
        series.append(Series(f"{colour},fill=white", [], span[:1]))
    return plot(x, y, series)


def _resting_input(network: PaperNetwork) -> float:
    """The largest |z| with exact one-hot inputs; in a first-order network, that of an output."""
    if isinstance(network, FirstOrderNetwork):
        z = [network.output_weights + network.output_biases[:, None]]
    else:
        pairs = zip(network.symbols, network.weights, strict=True)
        z = [end + network.biases[symbol.rank] for symbol, w in pairs for end in w.extremes]
    return max((float(np.abs(part).max(initial=0)) for part in z), default=0.0)


def _before_completion(automaton: Automaton) -> Automaton:
    """Without a sink that completion would restore: the other encodings need no unit for it."""
    if automaton.sink == UNDEFINED or automaton.sink != len(automaton.states) - 1:
        return automaton
    states, outputs = automaton.states[:-1], automaton.state_outputs[:-1]
    bare = replace(automaton, states=states, state_outputs=outputs, sink=UNDEFINED)
    restored = complete(bare)
    same = (restored.sink, restored.sink_output) == (automaton.sink, automaton.sink_output)
    return bare if same else automaton


def _largest_weight(curve: Curve) -> float:
    """At its infimum. A first-order bias is -(m + 1/2) H, which Šíma's scaling shifts by H/4."""
    bias = curve.rank + (0.25 if curve.scaling == "sima" else 0.5)
    return least_gain(*curve).gain * (1.0 if ENCODINGS[curve.encoding].products else max(1.0, bias))


def _ratio(certificate: Certificate, weight: float) -> float | None:
    proved = certificate.verdict == "proved" and certificate.max_weight > 0
    return weight / certificate.max_weight if proved else None


def _table(certificate: Certificate, paper: Curve, sizes: dict[str, int]) -> Table:
    rank, activation = paper.rank, paper.activation
    head = ["Encoding", "$n_X$", "Condition", r"$\varepsilon$", "$H$", "Largest weight"]
    head += ["Ratio"] * (_ratio(certificate, 1) is not None)

    def row(encoding: str, scaling: str) -> list[str]:
        curve = Curve(encoding, scaling, sizes[encoding], rank, activation)
        (gain, eps, attained), weight = least_gain(*curve), _largest_weight(curve)
        ratio, number = _ratio(certificate, weight), ENCODINGS[encoding].equations.get(scaling)
        return [
            *([encoding, whole(sizes[encoding])] if scaling == SCALINGS[0] else ["", ""]),
            f"{NAMES[scaling]}, eq. {number}" if number else "sharper",
            Tex(about(eps, 2) + ("" if attained else r"\rlap{$^*$}")),
            *(fixed(value) for value in (gain, weight, ratio) if value is not None),
        ]

    blocks = [[row(encoding, scaling) for scaling in SCALINGS] for encoding in sizes]
    caption = (
        "The infimum of the gain $H$ under the six strategies of Carrasco and Forcada, and under "
        f"the sharper general bound, at rank $M={rank}$, for the {activation} activation"
        + (" rescaled to $(0,1)$." if activation in ("tanh", "arctan", "softsign") else ".")
        + " The ratio is of largest weights, to this network's." * ("Ratio" in head)
        + " A star marks a limit that is not attained." * ("$^*$" in str(blocks))
    )
    own = [
        Tex(r"\textit{this network}"),
        whole(len(certificate.network.states)),
        certificate.verdict,
        ABSENT if certificate.eps is None else eps_bound(certificate.eps),
        ABSENT if certificate.gain is None else size(certificate.gain),
        size(certificate.max_weight),
    ]
    return Table(caption, "lrl".ljust(len(head), "r"), head, [*blocks, [own]])
