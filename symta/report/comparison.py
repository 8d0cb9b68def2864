"""The network's weights beside those that the general conditions ask for. None is a claim."""

from dataclasses import dataclass, replace
from functools import partial

from symta.arithmetic.activations import ACTIVATIONS
from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.operations import complete
from symta.certificates.model import Certificate
from symta.encodings.costs import BOUNDS, units
from symta.encodings.threshold import ENCODINGS
from symta.networks.weights import HighOrderNetwork, by_argmax
from symta.report.curves import Bound, Operation, curves_figure, resting_input
from symta.report.exhibits import Figure, Row, Table, heads
from symta.report.latex import Tex
from symta.report.numbers import ABSENT, about, eps_bound, fixed, size, whole
from symta.theory.curve import MAX_UNITS
from symta.theory.gains import Optimum, gain_for, least_gain

EQUATIONS = {"biased": (37, 42), "biasless": (38, 43), "first-order": (41, 45)}


@dataclass(frozen=True)
class Comparison:
    table: Table
    figure: Figure | None
    equation: int  # The paper's best condition for this architecture and encoding.
    ratio: float | None  # Its largest weight over ours, where ours is proved.
    operations: tuple[Operation, Operation] | None  # Ours, and under that condition.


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
    table, best = _table(certificate, activation, sizes, optima), optima[own, "exclusive"]
    ratio = _ratio(certificate, _largest_weight(own, "exclusive", rank) * best.gain)
    # Below the first bound the condition admits any gain; past the second, floats lose the slope.
    plotted = certificate.eps and certificate.problem.scope == "all-units" and 0 < best.gain < 1e6
    equation = EQUATIONS[own][1]
    if not plotted:
        return Comparison(table, None, equation, ratio, None)
    curves = [
        Bound(
            optima[own, bound],
            partial(gain_for, own, bound, sizes[own], rank, activation=activation),
        )
        for bound in ("exclusive", "sharp")
    ]
    g = ACTIVATIONS[activation]
    ours = Operation.of(g, certificate.eps or 0, resting_input(network))
    theirs = Operation.of(g, best.eps, best.gain * ENCODINGS[own].clearance)
    figure = curves_figure(certificate, equation, curves, ours, theirs)
    return Comparison(table, figure, equation, ratio, (ours, theirs))


def _encoding(certificate: Certificate) -> str:
    if not isinstance(certificate.network, HighOrderNetwork):
        return "first-order"
    return "biased" if certificate.origin.encoding == "biased" else "biasless"


def _before_completion(automaton: Automaton) -> Automaton:
    """Without a sink that completion would restore: the other encodings need no unit for it."""
    if automaton.sink == UNDEFINED or automaton.sink != len(automaton.states) - 1:
        return automaton
    states, outputs = automaton.states[:-1], automaton.state_outputs[:-1]
    bare = replace(automaton, states=states, state_outputs=outputs, sink=UNDEFINED)
    restored = complete(bare)
    same = (restored.sink, restored.sink_output) == (automaton.sink, automaton.sink_output)
    return bare if same else automaton


def _largest_weight(encoding: str, bound: str, rank: int) -> float:
    """At H = 1. A first-order unit's bias is -(m + 1/2), which Šíma's scaling shifts by 1/4."""
    bias = rank + (0.25 if bound == "sima" else 0.5)
    return max(1.0, bias) if encoding == "first-order" else 1.0


def _ratio(certificate: Certificate, weight: float) -> float | None:
    proved = certificate.verdict == "proved" and certificate.max_weight > 0
    return weight / certificate.max_weight if proved else None


def _table(
    certificate: Certificate,
    activation: str,
    sizes: dict[str, int],
    optima: dict[tuple[str, str], Optimum],
) -> Table:
    proved, rank = certificate.verdict == "proved", certificate.automaton.max_rank
    blocks: dict[str, list[Row]] = {}
    for (encoding, bound), optimum in optima.items():
        weight = _largest_weight(encoding, bound, rank) * optimum.gain
        ratio, (sima, exclusive) = _ratio(certificate, weight), EQUATIONS[encoding]
        conditions = {"sima": f"Šíma, eq. {sima}", "exclusive": f"exclusive, eq. {exclusive}"}
        row = ["", ""] if encoding in blocks else [encoding, whole(sizes[encoding])]
        row += [
            conditions.get(bound, "sharper"),
            Tex(about(optimum.eps, 2) + ("" if optimum.attained else r"\rlap{$^*$}")),
            fixed(optimum.gain),
            fixed(weight),
            ABSENT if ratio is None else fixed(ratio),
        ]
        blocks.setdefault(encoding, []).append(row)
    blocks["ours"] = [_own_row(certificate)]
    caption = (
        "The infimum of the gain $H$ under the six strategies of Carrasco and Forcada, and under "
        f"the sharper general bound, at rank $M={rank}$, for the {activation} activation"
        + (" rescaled to $(0,1)$." if activation in ("tanh", "arctan", "softsign") else ".")
    )
    if proved:
        caption += " The ratio is of largest weights, to this network's."
    if not all(optimum.attained for optimum in optima.values()):
        caption += " A star marks a limit that is not attained."
    head = heads("Encoding", "$n_X$", "Condition", r"$\varepsilon$", "$H$", "Largest weight")
    head += ["Ratio"] if proved else []
    rows = [[row[: len(head)] for row in block] for block in blocks.values()]
    return Table(Tex(caption), "lrl".ljust(len(head), "r"), head, rows)


def _own_row(certificate: Certificate) -> Row:
    eps = None if by_argmax(certificate.network) else certificate.eps
    return [
        Tex(r"\textit{this network}"),
        whole(len(certificate.network.states)),
        certificate.verdict,
        ABSENT if eps is None else eps_bound(eps),
        ABSENT if certificate.gain is None else size(certificate.gain),
        size(certificate.max_weight),
    ]
