"""The picture of a network's reachable states."""

from symta.certificates.display.portrait import portrait
from symta.certificates.model import Certificate
from symta.report import tikz
from symta.report.exhibits import Figure
from symta.report.latex import Tex, name

WIDTH, HEIGHT = 10.4, 5.6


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
    return Figure(Tex(caption), tikz.picture(commands))
