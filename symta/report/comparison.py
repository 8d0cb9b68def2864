"""A built network's weights beside those that the general conditions ask for. None is a claim."""

from dataclasses import dataclass, replace

from symta.arithmetic.activations import ACTIVATIONS
from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.operations import complete
from symta.certificates.model import Certificate
from symta.encodings.costs import units
from symta.report import tikz
from symta.report.curves import WIDTH, Operation, gain_plot, slope_plot
from symta.report.exhibits import Figure, Row, Table, heads
from symta.report.latex import Tex
from symta.report.network import resting_input
from symta.report.numbers import ABSENT, about, eps_bound, fixed, size, whole
from symta.theory.curve import MAX_UNITS, Curve
from symta.theory.gains import least_gain
from symta.theory.strategies import ENCODINGS, SCALINGS

NAMES = {"sima": "Šíma", "exclusive": "exclusive"}


@dataclass(frozen=True)
class Comparison:
    table: Table
    equation: int  # The paper's best condition for this encoding.
    ratio: float | None  # Its largest weight over ours, where ours is proved.
    figure: Figure | None = None
    operations: tuple[Operation, Operation] | None = None  # Ours, and under that condition.


def compare(certificate: Certificate) -> Comparison | None:
    """None unless the network is one of the paper's: the conditions say nothing of any other."""
    own, automaton = certificate.origin.encoding, certificate.automaton
    if own not in ENCODINGS or certificate.problem.scope != "all-units":
        return None
    automaton = _before_completion(automaton) if own == "biasless" else automaton
    sizes = {name: n for name in ENCODINGS if 0 < (n := units(automaton, name)) <= MAX_UNITS}
    if own not in sizes:
        return None
    condition = own, "exclusive", sizes[own], automaton.max_rank, certificate.network.activation
    best, equation = least_gain(*condition), ENCODINGS[own].equations["exclusive"]
    ratio = _ratio(certificate, _largest_weight(own, "exclusive", automaton.max_rank) * best.gain)
    table = _table(certificate, sizes)
    # Below the first bound the condition admits any gain; past the second, floats lose the slope.
    if certificate.eps is None or not 0 < best.gain < 1e6:
        return Comparison(table, equation, ratio)
    g = ACTIVATIONS[certificate.network.activation]
    ours = Operation.of(g, certificate.eps, resting_input(certificate.network))
    theirs = Operation.of(g, best.eps, best.gain * ENCODINGS[own].margin)
    searched = [(e, h) for h, e in sorted(certificate.origin.curve) if h > 0 and 0 < e < 0.5]
    searched = searched[:: 1 + len(searched) // 200] if len(searched) > 1 else []
    dot = certificate.eps, certificate.gain or certificate.max_weight
    series = tikz.Series(f"thick,{tikz.OURS}", searched, [dot], "search" * bool(searched))
    left = gain_plot(Curve(*condition), f"eq.~{equation}", series, certificate.breaks_at)
    caption = (
        "Left: the gain against the tolerance. The dot is this network"
        + ("; the blue line is where the search closed, which is not checked" if searched else "")
        + ("; at the dotted level the network is refuted" if certificate.breaks_at else "")
        + ". Right: the slope of the activation, from the edge of the tolerance (ring) to exact "
        f"one-hot inputs (dot), for this network in blue and for eq.~{equation} of Carrasco and "
        "Forcada in orange."
    )
    picture = tikz.picture([*left, *tikz.shifted(slope_plot(ours, theirs), WIDTH + 1.8)])
    return Comparison(table, equation, ratio, Figure(Tex(caption), picture), (ours, theirs))


def _before_completion(automaton: Automaton) -> Automaton:
    """Without a sink that completion would restore: the other encodings need no unit for it."""
    if automaton.sink == UNDEFINED or automaton.sink != len(automaton.states) - 1:
        return automaton
    states, outputs = automaton.states[:-1], automaton.state_outputs[:-1]
    bare = replace(automaton, states=states, state_outputs=outputs, sink=UNDEFINED)
    restored = complete(bare)
    same = (restored.sink, restored.sink_output) == (automaton.sink, automaton.sink_output)
    return bare if same else automaton


def _largest_weight(encoding: str, scaling: str, rank: int) -> float:
    """At H = 1. A first-order unit's bias is -(m + 1/2), which Šíma's scaling shifts by 1/4."""
    bias = rank + (0.25 if scaling == "sima" else 0.5)
    return 1.0 if ENCODINGS[encoding].products else max(1.0, bias)


def _ratio(certificate: Certificate, weight: float) -> float | None:
    proved = certificate.verdict == "proved" and certificate.max_weight > 0
    return weight / certificate.max_weight if proved else None


def _table(certificate: Certificate, sizes: dict[str, int]) -> Table:
    rank, activation = certificate.automaton.max_rank, certificate.network.activation
    head = heads("Encoding", "$n_X$", "Condition", r"$\varepsilon$", "$H$", "Largest weight")
    head += ["Ratio"] * (_ratio(certificate, 1) is not None)

    def row(encoding: str, scaling: str) -> Row:
        optimum = least_gain(encoding, scaling, sizes[encoding], rank, activation)
        weight = _largest_weight(encoding, scaling, rank) * optimum.gain
        ratio, number = _ratio(certificate, weight), ENCODINGS[encoding].equations.get(scaling)
        return [
            *([encoding, whole(sizes[encoding])] if scaling == SCALINGS[0] else ["", ""]),
            f"{NAMES[scaling]}, eq. {number}" if number else "sharper",
            Tex(about(optimum.eps, 2) + ("" if optimum.attained else r"\rlap{$^*$}")),
            *map(fixed, [optimum.gain, weight] if ratio is None else [optimum.gain, weight, ratio]),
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
    return Table(Tex(caption), "lrl".ljust(len(head), "r"), head, [*blocks, [own]])
