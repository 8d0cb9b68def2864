"""The plot of the ranges that a proof leaves one-hot units, against the forbidden band."""

from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from symta.arithmetic.activations import Activation
from symta.report import tikz
from symta.report.exhibits import Figure
from symta.report.latex import Tex, name
from symta.report.numbers import about

MOST_BARS, MOST_NAMED_BARS = 60, 32
LONGEST_TICK = 12
WIDTH, HEIGHT = 12.4, 3.8
THINNEST = 0.05


class Bar(NamedTuple):
    """Where the inputs z of some units lie: when they should be low, and when high."""

    name: str
    highest_low: float
    lowest_high: float
    lowest: float = -inf
    highest: float = inf


def ranges_figure(
    panels: dict[str, list[Bar]], g: Activation, eps: float, margin: float
) -> Figure | None:
    panels = {title: bars for title, bars in panels.items() if bars}
    if not panels:
        return None
    band = min(abs(float(g.inverse(np.array(eps)))), margin)
    inner = [abs(z) for bars in panels.values() for bar in bars for z in bar[1:3]]
    top = 1.3 * max(band, float(np.quantile([band, *filter(isfinite, inner)], 0.9)))
    y = tikz.Axis("input $z$", -top, top, HEIGHT)
    shares = [min(len(bars), MOST_BARS) + 4 for bars in panels.values()]
    commands, left = tikz.side_axis(y.title, HEIGHT, y.ticks()), 0.0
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
    commands += tikz.shifted(_activation_axis(y, band, g), WIDTH)
    return Figure(Tex(caption), tikz.picture(commands))


def _activation_axis(y: tikz.Axis, band: float, g: Activation) -> list[str]:
    """The ends of the band if there is room to name them, and otherwise the outermost ticks."""
    z, low = band, r"\varepsilon"
    if y(band) - y(0) < 0.3:
        z = max(y.steps())
        low = about(float(g.value(np.array(-z))), 2)
    marks = [(y(z), f"$1-{low}$"), (y(0), "$1/2$"), (y(-z), f"${low}$")]
    return tikz.side_axis("activation", HEIGHT, marks, outward=1)


def _panel(
    title: str, bars: list[Bar], width: float, y: tikz.Axis, band: float, named: bool
) -> list[str]:
    each = -(-len(bars) // MOST_BARS)
    if each > 1:
        title += f", {each} to a bar"
        groups = (
            np.array([bar[1:] for bar in bars[k : k + each]]) for k in range(0, len(bars), each)
        )
        bars = [Bar("", *np.where([1, 0, 0, 1], a.max(axis=0), a.min(axis=0))) for a in groups]
    pitch = width / (len(bars) + 0.5)
    half = min(0.33 * pitch, 0.14)
    commands = [tikz.box(1j * y(-band), complex(width, y(band)), "fill=black!12")]
    for k, bar in enumerate(bars):
        x = (k + 0.75) * pitch
        for inner, outer, outward, colour in (
            (bar.highest_low, bar.lowest, -1, tikz.THEIRS),
            (bar.lowest_high, bar.highest, 1, tikz.OURS),
        ):
            if isfinite(inner):  # Otherwise no unit is ever on that side.
                near = min(max(y(inner), THINNEST), HEIGHT - THINNEST)
                far = near + outward * max(outward * (y(outer) - near), THINNEST)
                corners = complex(x - half, near), complex(x + half, far)
                commands.append(tikz.box(*corners, f"fill={colour}"))
        if named and each == 1:
            style = r"rotate=55,left,inner sep=1pt,font=\scriptsize"
            commands.append(tikz.label(x + 0.05 - 0.08j, name(bar.name, LONGEST_TICK), style))
    commands.append(tikz.box(0, complex(width, HEIGHT), "draw"))
    return [*commands, tikz.label(complex(width / 2, HEIGHT + 0.15), title, "anchor=base")]
