"""The plot of the ranges that a proof leaves the units, against the forbidden band."""

from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS, Activation
from symta.arrays import Flags
from symta.certificates.model import Problem
from symta.checker.schema import Bands, Boxes, Proof
from symta.networks.weights import FirstOrderNetwork, by_argmax
from symta.prover.one_hot.bounds.images import readout_margins
from symta.prover.one_hot.bounds.regions import floors_of, ranges_of
from symta.prover.one_hot.bounds.tolerance import output_activation
from symta.prover.one_hot.obligations import Obligation
from symta.report import tikz
from symta.report.exhibits import Figure
from symta.report.latex import Tex, name
from symta.report.numbers import about
from symta.report.proof import label_name, title_of

MOST_BARS, MOST_NAMED_BARS = 60, 32
LONGEST_TICK = 12
WIDTH, HEIGHT = 12.4, 3.8


class Bar(NamedTuple):
    """Where the inputs z of some units lie: when they should be low, and when high."""

    name: str
    low: tuple[float, float]
    high: tuple[float, float]


def ranges_figure(problem: Problem, proof: Proof, obligations: list[Obligation]) -> Figure | None:
    by_symbol = [
        Bar(title_of(each), (-inf, each.highest_low), (each.lowest_high, inf))
        for each in obligations
        if isfinite(each.highest_low) or isfinite(each.lowest_high)
    ]
    panels = {"by symbol": by_symbol}
    if problem.scope == "all-units" and isinstance(proof.invariant, Bands | Boxes):
        panels = {"by state unit": _unit_bars(problem, proof.invariant), **panels}
    elif isinstance(problem.network, FirstOrderNetwork) and isinstance(proof.invariant, Boxes):
        panels = {"output units, by box": _readout_bars(problem, proof, proof.invariant)}
    panels = {title: bars for title, bars in panels.items() if bars}
    if not panels:
        return None
    g = output_activation(problem.network)
    eps = min(claim.eps for claim in proof.claims)
    band = min(abs(float(g.inverse(np.array(eps)))), proof.margin)
    inner = [abs(z) for bars in panels.values() for bar in bars for z in (bar.low[1], bar.high[0])]
    top = 1.3 * max(band, float(np.quantile([band, *filter(isfinite, inner)], 0.9)))
    y = tikz.Axis("lead" if by_argmax(problem.network) else "input $z$", -top, top, HEIGHT)
    shares = [min(len(bars), MOST_BARS) + 4 for bars in panels.values()]
    commands, left = tikz.left_axis(y), 0.0
    for (title, bars), share in zip(panels.items(), shares, strict=True):
        width = (WIDTH - 0.3 * (len(panels) - 1)) * share / sum(shares)
        named = sum(shares) - 4 * len(shares) <= MOST_NAMED_BARS or width / len(bars) > 0.27
        commands += tikz.shifted(_panel(title, bars, width, y, band, named), left)
        left += width + 0.3
    caption = (
        "Where a unit can be on any input: blue when it should be high, orange when it should be "
        "low. No bar enters the grey band, in which its activation would lie between "
        rf"$\varepsilon$ and $1-\varepsilon$, for $\varepsilon\approx{about(eps)}$. "
        "A bar that meets the frame continues beyond it."
    )
    if by_argmax(problem.network):
        caption = (
            "The lead of the right output over every other, on any input. It stays above the "
            "grey band, which contains a tie."
        )
    else:
        commands += tikz.shifted(_activation_axis(y, band, g), WIDTH)
    return Figure(Tex(caption), tikz.picture(commands))


def _activation_axis(y: tikz.Axis, band: float, g: Activation) -> list[str]:
    """The ends of the band if there is room to name them, and otherwise the outermost ticks."""
    z, low = band, r"\varepsilon"
    if y(band) - y(0) < 0.3:
        z = max(y.steps())
        low = about(float(g.value(np.array(-z))), 2)
    marks = {z: f"$1-{low}$", 0.0: "$1/2$", -z: f"${low}$"}
    commands = [tikz.label(1.05 + 0.5j * HEIGHT, "activation", "rotate=90")]
    for z, text in marks.items():
        commands.append(tikz.line([1j * y(z), 1j * y(z) + 0.08]))
        commands.append(tikz.label(1j * y(z) + 0.03, text, r"right,font=\scriptsize"))
    return commands


def _panel(
    title: str, bars: list[Bar], width: float, y: tikz.Axis, band: float, named: bool
) -> list[str]:
    each = -(-len(bars) // MOST_BARS)
    if each > 1:
        title += f", {each} to a bar"
        bars = [_hull(bars[k : k + each]) for k in range(0, len(bars), each)]
    pitch = width / (len(bars) + 0.5)
    half = min(0.33 * pitch, 0.14)
    commands = [tikz.box(1j * y(-band), complex(width, y(band)), "fill=black!12")]
    for k, bar in enumerate(bars):
        x = (k + 0.75) * pitch
        for (least, most), outward, colour in (
            (bar.low, -1, tikz.THEIRS),
            (bar.high, 1, tikz.OURS),
        ):
            if least <= most and (isfinite(least) or isfinite(most)):
                near, far = (y(z) for z in (least, most)[::outward])
                near = min(max(near, 0.05), HEIGHT - 0.05)
                far = near + outward * max(outward * (far - near), 0.05)  # Never too thin to see.
                corners = complex(x - half, near), complex(x + half, far)
                commands.append(tikz.box(*corners, f"fill={colour}"))
        if named and each == 1:
            style = r"rotate=55,left,inner sep=1pt,font=\scriptsize"
            commands.append(tikz.label(x + 0.05 - 0.08j, name(bar.name, LONGEST_TICK), style))
    commands.append(tikz.box(0, complex(width, HEIGHT), "draw"))
    return [*commands, tikz.label(complex(width / 2, HEIGHT + 0.15), title, "anchor=base")]


def _unit_bars(problem: Problem, invariant: Bands | Boxes) -> list[Bar]:
    names = problem.network.states
    if isinstance(invariant, Bands):
        pairs = zip(names, invariant.caps.tolist(), strict=True)
        return [Bar(unit, (-inf, cap), (invariant.floor, inf)) for unit, cap in pairs]
    own = invariant.labels[:, None] == np.arange(len(names))

    def hulls(among: Flags) -> list[tuple[float, float]]:
        least = invariant.low.min(axis=0, initial=inf, where=among)
        most = invariant.high.max(axis=0, initial=-inf, where=among)
        return list(zip(least.tolist(), most.tolist(), strict=True))

    return list(map(Bar, names, hulls(~own), hulls(own)))


def _readout_bars(problem: Problem, proof: Proof, boxes: Boxes) -> list[Bar]:
    g = ACTIVATIONS[problem.network.activation]
    ranges = ranges_of(floors_of(boxes), boxes.labels, boxes.partner, g)
    conditions = [claim.conditions for claim in proof.claims]
    above, below = (side.tolist() for side in readout_margins(problem, ranges, 1.0, conditions))
    return [
        Bar(label_name(problem, label), (-inf, -low), (high, inf))
        for label, high, low in zip(boxes.labels.tolist(), above, below, strict=True)
    ]


def _hull(bars: list[Bar]) -> Bar:
    low = min(bar.low[0] for bar in bars), max(bar.low[1] for bar in bars)
    return Bar("", low, (min(bar.high[0] for bar in bars), max(bar.high[1] for bar in bars)))
