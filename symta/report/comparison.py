"""The network's weights beside those that the general conditions ask for. Nothing here is a claim."""

from dataclasses import dataclass, replace
from math import isfinite

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS, Activation
from symta.arrays import Floats
from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.operations import complete
from symta.certificates.model import Certificate
from symta.encodings.costs import BOUNDS, units
from symta.encodings.threshold import ENCODINGS
from symta.errors import InputError
from symta.networks.weights import HighOrderNetwork
from symta.report import tikz
from symta.report.exhibits import Figure, Row, Table, heads
from symta.report.latex import Tex
from symta.report.numbers import ABSENT, about, eps_bound, fixed, size, whole
from symta.theory.curve import MAX_UNITS
from symta.theory.gains import Optimum, gain_for, least_gain

EQUATIONS = {"biased": (37, 42), "biasless": (38, 43), "first-order": (41, 45)}
BOUND_NAMES = {"sima": "Šíma", "exclusive": "exclusive", "sharp": "sharper"}
WIDTH, HEIGHT = 6.1, 4.0
STEP = 1e-5  # Of a central difference.


@dataclass(frozen=True)
class Comparison:
    table: Table
    figure: Figure | None
    equation: int  # The paper's best condition for this architecture and encoding.
    ratio: float | None  # Its largest weight over ours, where ours is proved.
    slopes: "Slopes | None"


@dataclass(frozen=True)
class Slopes:
    """g' at the edge of the tolerance and, where that is one number, with exact one-hot inputs."""

    edge: float
    paper_edge: float
    rest: float | None
    paper_rest: float


def compare(certificate: Certificate) -> Comparison | None:
    network, rank = certificate.network, certificate.automaton.max_rank
    own = _encoding(certificate)
    automaton = (
        _before_completion(certificate.automaton) if own == "biasless" else certificate.automaton
    )
    sizes = {encoding: units(automaton, encoding) for encoding in EQUATIONS}
    if not 0 < sizes[own] <= MAX_UNITS:
        return None
    activation = "tanh" if network.activation == "signed-tanh" else network.activation
    optima = {
        (encoding, bound): least_gain(encoding, bound, n, rank, activation)
        for encoding, n in sizes.items()
        if n <= MAX_UNITS
        for bound in BOUNDS
    }
    table, best = _table(certificate, sizes, optima), optima[own, "exclusive"]
    ratio = _ratio(certificate, _largest_weight(own, "exclusive", rank) * best.gain)
    # Below the first bound the condition admits any gain; past the second, floats lose the slope.
    plotted = certificate.eps and certificate.problem.scope == "all-units" and 0 < best.gain < 1e6
    if not plotted:
        return Comparison(table, None, EQUATIONS[own][1], ratio, None)
    curves = {
        bound: _curve(own, bound, sizes[own], rank, activation, optima[own, bound])
        for bound in ("exclusive", "sharp")
    }
    g = ACTIVATIONS[activation]
    ours = (_edge(g, certificate.eps or 0), _rest(certificate))
    theirs = (_edge(g, best.eps), best.gain * ENCODINGS[own].clearance)
    figure = _figure(certificate, EQUATIONS[own][1], curves, g, ours, theirs)
    edge, paper_edge, rest, paper_rest = _slope(
        g, np.array([ours[0], theirs[0], ours[1] or 0, theirs[1]])
    ).tolist()
    slopes = Slopes(edge, paper_edge, rest if ours[1] else None, paper_rest)
    return Comparison(table, figure, EQUATIONS[own][1], ratio, slopes)


def _encoding(certificate: Certificate) -> str:
    if not isinstance(certificate.network, HighOrderNetwork):
        return "first-order"
    return "biased" if certificate.origin.encoding == "biased" else "biasless"


def _before_completion(automaton: Automaton) -> Automaton:
    """Without a sink that completion would restore: the other encodings need no unit for it."""
    if automaton.sink == UNDEFINED or automaton.sink != len(automaton.states) - 1:
        return automaton
    states, outputs = automaton.states[:-1], automaton.state_outputs[:-1]
    partial = replace(automaton, states=states, state_outputs=outputs, sink=UNDEFINED)
    restored = complete(partial)
    same = (restored.sink, restored.sink_output) == (automaton.sink, automaton.sink_output)
    return partial if same else automaton


def _largest_weight(encoding: str, bound: str, rank: int) -> float:
    """At H = 1. A first-order unit's bias is -(m + 1/2), which Šíma's scaling shifts by 1/4."""
    bias = rank + (0.25 if bound == "sima" else 0.5)
    return max(1.0, bias) if encoding == "first-order" else 1.0


def _ratio(certificate: Certificate, weight: float) -> float | None:
    proved = certificate.verdict == "proved" and certificate.max_weight > 0
    return weight / certificate.max_weight if proved else None


def _table(
    certificate: Certificate, sizes: dict[str, int], optima: dict[tuple[str, str], Optimum]
) -> Table:
    proved, rank = certificate.verdict == "proved", certificate.automaton.max_rank
    blocks: dict[str, list[Row]] = {}
    for (encoding, bound), optimum in optima.items():
        weight = _largest_weight(encoding, bound, rank) * optimum.gain
        ratio, k = _ratio(certificate, weight), BOUNDS.index(bound)
        blocks.setdefault(encoding, []).append(
            [
                *((encoding, whole(sizes[encoding])) if k == 0 else ("", "")),
                BOUND_NAMES[bound]
                + ("" if bound == "sharp" else f", eq. {EQUATIONS[encoding][k]}"),
                Tex(about(optimum.eps, 2) + ("" if optimum.attained else r"\rlap{$^*$}")),
                fixed(optimum.gain),
                fixed(weight),
                ABSENT if ratio is None else fixed(ratio),
            ]
        )
    ours = [
        Tex(r"\textit{this network}"),
        whole(len(certificate.network.states)),
        certificate.verdict,
        ABSENT if certificate.eps is None else eps_bound(certificate.eps),
        ABSENT if certificate.gain is None else size(certificate.gain),
        size(certificate.max_weight),
        "",
    ]
    caption = (
        "The infimum of the gain $H$ under the six strategies of Carrasco and Forcada, and under "
        f"the sharper general bound, at rank $M={rank}$."
        + " The ratio is of largest weights, to this network's." * proved
        + " A star marks a limit that is not attained."
        * any(not o.attained for o in optima.values())
    )
    head = heads(
        "Encoding", "$n_X$", "Condition", r"$\varepsilon$", "$H$", "Largest weight", "Ratio"
    )
    end = len(head) - (not proved)
    rows = [[row[:end] for row in block] for block in (*blocks.values(), [ours])]
    return Table(Tex(caption.replace("eq. ", "eq.~")), "lrlrrrr"[:end], head[:end], rows)


Points = list[tuple[float, float]]  # Gains and tolerances.


def _curve(
    encoding: str, bound: str, states: int, rank: int, activation: str, optimum: Optimum
) -> Points:
    """From far below the best tolerance up to the last one that is admissible."""
    centre, points = optimum.eps or 1e-3, []
    factors = [10.0**-k for k in (60, 30, 12, 8, 5, 3, 2, 1.5)] + [
        10 ** (k / 8) for k in range(-8, 0)
    ]
    tolerances = [centre * factor for factor in factors] + [centre * 1.15**k for k in range(60)]
    for eps in filter(None, tolerances):
        try:
            points.append((gain_for(encoding, bound, states, rank, eps, activation), eps))
        except InputError:
            break
    return [(gain, eps) for gain, eps in points if isfinite(gain)]


def _edge(g: Activation, eps: float) -> float:
    return abs(float(g.inverse(np.array(eps))))


def _rest(certificate: Certificate) -> float | None:
    """The largest |z| with exact one-hot inputs; in a first-order network, that of an output."""
    network = certificate.network
    if not isinstance(network, HighOrderNetwork):
        z = [network.output_weights + network.output_biases[:, None]]
    else:
        pairs = zip(network.symbols, network.weights, strict=True)
        z = [end + network.biases[symbol.rank] for symbol, w in pairs for end in w.extremes]
    return max((float(np.abs(part).max(initial=0)) for part in z), default=0) or None


def _slope(g: Activation, z: Floats) -> Floats:
    """By symmetry on the negative side, where nothing cancels."""
    return (g.value(STEP - np.abs(z)) - g.value(-STEP - np.abs(z))) / (2 * STEP)


def _figure(
    certificate: Certificate,
    equation: int,
    curves: dict[str, Points],
    g: Activation,
    ours: tuple[float, float | None],
    theirs: tuple[float, float],
) -> Figure:
    searched = sorted(p for p in certificate.origin.curve if p[0] > 0 and 0 < p[1] < 0.5)
    left = _gain_plot(certificate, equation, curves, searched)
    right = tikz.shifted(_slope_plot(g, ours, theirs), WIDTH + 1.8)
    caption = (
        r"Left: the gain against the tolerance. The dot is this network"
        + ("; the blue line is where the search closed, which is not checked" if searched else "")
        + ("; at the dotted level the network is refuted" if certificate.breaks_at else "")
        + ". Right: the slope of the activation, from the edge of the tolerance (ring) to exact "
        f"one-hot inputs (dot), for this network in blue and for eq.~{equation} in orange."
    )
    return Figure(Tex(caption), tikz.picture([*left, *right]))


def _gain_plot(
    certificate: Certificate, equation: int, curves: dict[str, Points], searched: Points
) -> list[str]:
    ours = (certificate.gain or certificate.max_weight, certificate.eps or 0.5)
    best = min(curves["exclusive"])
    x = tikz.Axis.around([max(min(best[1] / 30, ours[1] / 3), 1e-320), 1], WIDTH)
    y = tikz.Axis(0, 1.6 * max(best[0], ours[0]), HEIGHT)

    def place(point: tuple[float, float]) -> complex:
        return complex(x.beyond(point[1]), y.beyond(point[0]))

    series = [
        (f"eq.~{equation}", curves["exclusive"], f"thick,{tikz.THEIRS}"),
        ("sharper", curves["sharp"], "thick,densely dashed,black!60"),
        ("search", searched, f"thick,{tikz.OURS}"),
    ]
    lines = [tikz.line(map(place, points), style) for _, points, style in series if len(points) > 1]
    if certificate.breaks_at:
        level = 1j * y(certificate.breaks_at)
        lines.append(tikz.line([level, level + WIDTH], "densely dotted"))
    legend = [(title, style) for title, points, style in series if len(points) > 1]
    return [
        *tikz.clipped(lines, complex(WIDTH, HEIGHT)),
        tikz.dot(place(ours), f"fill={tikz.OURS}"),
        *tikz.frame(x, y, r"tolerance $\varepsilon$", "gain $H$"),
        *tikz.legend(legend, 1j * (HEIGHT + 0.25)),
    ]


def _slope_plot(
    g: Activation, ours: tuple[float, float | None], theirs: tuple[float, float]
) -> list[str]:
    marked = np.array([z for z in (*ours, *theirs) if z is not None and isfinite(z)])
    x = tikz.Axis(0, 1.12 * marked.max(), WIDTH)
    slopes = [slope for slope in _slope(g, marked).tolist() if slope > 0]
    y = tikz.Axis.around([min(slopes, default=1) / 3, 0.1, 1], HEIGHT)

    def places(start: float, end: float) -> list[complex]:
        z = np.linspace(start, end, 25)
        return [complex(x(a), y(b)) for a, b in zip(z.tolist(), _slope(g, z).tolist(), strict=True)]

    commands = [tikz.line(places(0, x.most), "black!50")]
    for (edge, rest), colour in ((theirs, tikz.THEIRS), (ours, tikz.OURS)):
        span = places(min(edge, x.most), rest or min(edge, x.most))
        commands.append(tikz.line(span, f"very thick,{colour}"))
        commands.append(tikz.dot(span[-1], f"fill={colour}"))
        commands.append(tikz.dot(span[0], f"thick,draw={colour},fill=white"))
    return [*commands, *tikz.frame(x, y, "input $|z|$", "slope $g'(z)$")]
