"""The network's weights as a table, and the picture of its reachable states."""

import numpy as np

from symta.arrays import Floats
from symta.certificates.display.equations import Equations
from symta.certificates.display.portrait import portrait
from symta.certificates.model import Certificate
from symta.networks.weights import HighOrderNetwork, PaperNetwork
from symta.report import tikz
from symta.report.latex import Figure, Table, Tex, name
from symta.report.numbers import about, whole

MOST_VALUES, MOST_ROWS, DIGITS = 3, 24, 6
WIDTH, HEIGHT = 10.4, 5.6
WEIGHTS = f"weights, to {DIGITS} digits. The certificate holds each one exactly."


def weights_table(network: PaperNetwork) -> Table:
    """By the signs of the paper's equations, which the architecture's template prints."""
    if isinstance(network, HighOrderNetwork):
        n, weights = len(network.states), network.weights
        state, output = (
            {
                "bias $b$": [bias[units] for bias in network.biases.values()],
                "default $d$": [w.default[units] for w in weights],
                "listed $w$": [w.values[(w.units >= n) == is_output] for w in weights],
            }
            for units, is_output in ((slice(n), False), (slice(n, None), True))
        )
    else:
        state = {
            "bias $b$": [w.biases for w in network.ranked_weights],
            "symbol $U$": [network.label_weights],
            "child $X$": [w.values for w in network.ranked_weights],
        }
        output = {"bias $c$": [network.output_biases], "state $V$": [network.output_weights]}
    blocks = [
        [
            [units * (not k), Tex(kind), whole(sum(a.size for a in parts)), _values(*parts)]
            for k, (kind, parts) in enumerate(kinds.items())
        ]
        for units, kinds in (("state", state), ("output", output))
    ]
    return Table(
        f"The {WEIGHTS}", "llrl", ["Units", "Kind", "Stored", "Values"], blocks, wide=False
    )


def arrays_table(equations: Equations) -> Table:
    """What the signs in a graph's equations stand for: matrices, then vectors."""
    rows, count = [], len(equations.arrays)
    for sign in sorted(equations.arrays, key=lambda sign: "W" not in sign)[:MOST_ROWS]:
        (first, *others), arrays = equations.arrays[sign], list(equations.arrays[sign].values())
        names = name(first, 28) + (f" and {whole(len(others))} more" if others else "")
        shape = r"\times".join(map(str, arrays[0].shape))
        rows.append([Tex(f"${sign}$"), Tex(names), Tex(f"${shape}$"), _values(*arrays)])
    which = f"The first {MOST_ROWS} of {count} arrays of" if count > MOST_ROWS else "The"
    return Table(f"{which} {WEIGHTS}", "llrl", ["", "Array", "Shape", "Values"], [rows])


def _values(*parts: Floats) -> Tex:
    """The distinct values if they are few, and otherwise their range."""
    values = np.unique(np.concatenate([[], *map(np.ravel, parts)]))
    if len(values) > MOST_VALUES:
        return Tex(f"from {about(values[0], DIGITS)} to {about(values[-1], DIGITS)}")
    return Tex(", ".join(dict.fromkeys(about(value, DIGITS) for value in values)))


def states_figure(certificate: Certificate) -> Figure | None:
    nodes = certificate.counterexample or certificate.closest
    if (drawn := portrait(certificate.automaton, certificate.network, nodes)) is None:
        return None
    low, high = drawn.points.min(axis=0), drawn.points.max(axis=0)
    rim = 0.06 * (high - low).clip(min=0.01 * (high - low).max())
    x, y = map(tikz.Axis, ("first axis", "second axis"), low - rim, high + rim, (WIDTH, HEIGHT))
    path = drawn.path.tolist()
    series = [tikz.Series("black!60", path)]
    for state, colour, points in drawn.clouds:
        style = "color={{rgb,255:red,{};green,{};blue,{}}}".format(*bytes.fromhex(colour))
        title = "others" if state is None else name(state, 12)
        series.append(tikz.Series(style, [], points.tolist(), title))
    commands = tikz.plot(x, y, series, per_row=4)
    caption = (
        "The network's state vectors on a sample of inputs, coloured by the automaton's state. "
        "They are projected on the two orthogonal axes along which the states' means differ most, "
        rf"which carry {100 * drawn.explained:.0f}\,\% of their variance. "
        "The picture is no part of any claim."
    )
    if path:
        end = tikz.at(complex(x(path[-1][0]), y(path[-1][1])))
        commands.append(rf"\draw[thick] {end} circle (4.5pt);")
        caption += (
            f" The line is {'the end of ' * drawn.cut}the path of the "
            f"{'counterexample' if certificate.counterexample else 'closest input'}"
            f"{'' if certificate.automaton.words else ' from its deepest leaf'}, up to the ring."
        )
    return Figure(caption, tikz.picture(commands))
