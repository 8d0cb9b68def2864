"""A proof as exhibits: its invariant, its obligations, and the ranges that they leave the units."""

from collections.abc import Sequence
from math import inf, isfinite
from typing import NamedTuple, TypeVar

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Flags
from symta.certificates.model import Bands, Boxes, Problem, Proof
from symta.networks.weights import ARGMAX, FirstOrderNetwork
from symta.prover.bounds.tolerance import output_activation
from symta.prover.obligations import Obligation
from symta.report import tikz
from symta.report.exhibits import Figure, Row, Table, heads
from symta.report.latex import Tex, name
from symta.report.numbers import ABSENT, about, lower, upper, whole
from symta.structures.symbol import START

MOST_ROWS = 9
MOST_BARS, MOST_NAMED_BARS = 60, 32
LONGEST_NAME, LONGEST_TICK = 24, 10
WIDTH, HEIGHT = 12.4, 4.0

T = TypeVar("T")


class Bar(NamedTuple):
    """Where the inputs z of some units lie: when they should be low, and when high."""

    name: str
    low: tuple[float, float]
    high: tuple[float, float]


def by_argmax(problem: Problem) -> bool:
    return isinstance(problem.network, FirstOrderNetwork) and problem.network.readout == ARGMAX


def invariant_table(problem: Problem, boxes: Boxes) -> Table | None:
    """For each label, the hull of its boxes."""
    labels = np.unique(boxes.labels)
    if not boxes.low.size:
        return None
    if problem.scope == "all-units":
        own = boxes.labels[:, None] == np.arange(boxes.low.shape[1])
        lows = np.where(own, boxes.low, inf).min(axis=1)
        highs = np.where(own, -inf, boxes.high).max(axis=1)
        tightness = np.minimum(lows, -highs)
        head = heads("Own unit $z\\ge$", "Other units $z\\le$", "Error $\\le$")
        meaning = "The error is the greatest distance of an activation from its value."
    else:
        lows, highs = boxes.low.min(axis=1), boxes.high.max(axis=1)
        tightness = (boxes.low - boxes.high).min(axis=1)
        head = heads("Every $z\\ge$", "Every $z\\le$", "Longest side $\\le$")
        meaning = "The state units need not be near $0$ or $1$."

    def row(title: str, chosen: Sequence[int]) -> Row:
        among = np.isin(boxes.labels, chosen)
        least = tightness[among].min()
        if problem.scope == "all-units":
            last = ACTIVATIONS[problem.network.activation].enclose(*[np.array([-least])] * 2)[1][0]
        else:
            last = np.nextafter(-least, inf)
        bounds = _at_least(lows[among].min()), _at_most(highs[among].max())
        return [title, whole(int(among.sum())), *bounds, upper(last, 3)]

    ranked = boxes.labels[np.argsort(tightness, kind="stable")]
    shown, rest = _split(labels.tolist(), list(dict.fromkeys(ranked.tolist())))
    blocks = [[row(_label(problem, label), [label]) for label in shown]]
    if rest:
        blocks.append([row(Tex(f"{whole(len(rest))} others"), rest)])
    what = "State" if problem.labelling == "states" else "Rule"
    caption = f"The invariant{', tightest first' * bool(rest)}. {meaning}"
    return Table(Tex(caption), "lrrrr", [what, "Boxes", *head], blocks)


def obligations_table(problem: Problem, obligations: list[Obligation]) -> Table | None:
    if not obligations:
        return None

    def row(title: str, rank: str, group: Sequence[Obligation]) -> Row:
        return [
            title,
            rank,
            whole(sum(each.count for each in group)),
            _at_least(min(each.lowest_high for each in group)),
            _at_most(max(each.highest_low for each in group)),
            _at_least(min(each.room for each in group), 2),
        ]

    def own_row(each: Obligation) -> Row:
        if each.symbol is None or each.symbol == START:
            return row(Tex(rf"\textit{{{_title(each)}}}"), ABSENT, [each])
        return row(name(each.symbol.name, LONGEST_NAME), whole(each.symbol.rank), [each])

    ranked = sorted(
        obligations, key=lambda each: round(min(each.lowest_high, -each.highest_low), 6)
    )
    shown, rest = _split(obligations, ranked)
    blocks = [list(map(own_row, shown))]
    if rest:
        blocks.append([row(Tex(f"{whole(len(rest))} others"), ABSENT, rest)])
    high = "Lead $\\ge$" if by_argmax(problem) else "High $z\\ge$"
    caption = (
        f"The obligations by symbol{', nearest to zero first' * bool(rest)}, with bounds on the "
        "units that the claim covers. Room is the least distance by which a bound lies inside "
        "the invariant or beyond the margin."
    )
    head = heads("Symbol", "Rank", "Obligations", high, "Low $z\\le$", "Room $\\ge$")
    return Table(Tex(caption), "lrrrrr", head, blocks)


def ranges_figure(problem: Problem, proof: Proof, obligations: list[Obligation]) -> Figure | None:
    by_symbol = [
        Bar(_title(each), (-inf, each.highest_low), (each.lowest_high, inf))
        for each in obligations
        if isfinite(each.highest_low) or isfinite(each.lowest_high)
    ]
    by_unit = _unit_bars(problem, proof.invariant) if problem.scope == "all-units" else []
    panels = {"by state unit": by_unit, "by symbol": by_symbol}
    panels = {title: bars for title, bars in panels.items() if bars}
    if not panels:
        return None
    g = output_activation(problem.network)
    eps = min(claim.eps for claim in proof.claims)
    band = min(abs(float(g.inverse(np.array(eps)))), proof.margin)
    inner = [abs(z) for bars in panels.values() for bar in bars for z in (bar.low[1], bar.high[0])]
    top = 1.3 * max(band, float(np.quantile([band, *filter(isfinite, inner)], 0.9)))
    y = tikz.Axis(-top, top, HEIGHT)
    shares = [min(len(bars), MOST_BARS) + 4 for bars in panels.values()]
    commands, left = tikz.left_axis(y, "lead" if by_argmax(problem) else "input $z$"), 0.0
    for (title, bars), share in zip(panels.items(), shares, strict=True):
        width = (WIDTH - 0.3 * (len(panels) - 1)) * share / sum(shares)
        named = sum(shares) - 4 * len(shares) <= MOST_NAMED_BARS or width / len(bars) > 0.27
        commands += tikz.shifted(_panel(title, bars, width, y, band, named), left)
        left += width + 0.3
    marks = {band: r"$1-\varepsilon$", 0.0: "$1/2$", -band: r"$\varepsilon$"}
    for z, text in marks.items():
        if z == 0 or y(band) - y(0) > 0.3:
            commands.append(tikz.label(complex(WIDTH, y(z)), text, r"right,font=\scriptsize"))
    commands.append(tikz.label(complex(WIDTH + 1.05, HEIGHT / 2), "activation", "rotate=90"))
    caption = (
        "Where a unit can be on any input: blue when it should be high, orange when it should be "
        rf"low. None enters the grey band, in which its activation would lie between $\varepsilon$ "
        rf"and $1-\varepsilon$, for $\varepsilon\approx{about(eps)}$. "
        "A bar that meets the frame continues beyond it."
    )
    if by_argmax(problem):
        caption = (
            "The lead of the right output over every other, on any input. It stays above the "
            "grey band, which contains a tie."
        )
    return Figure(Tex(caption), tikz.picture(commands))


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


def _hull(bars: list[Bar]) -> Bar:
    low = min(bar.low[0] for bar in bars), max(bar.low[1] for bar in bars)
    return Bar("", low, (min(bar.high[0] for bar in bars), max(bar.high[1] for bar in bars)))


def _split(in_order: list[T], ranked: list[T]) -> tuple[list[T], list[T]]:
    """All of them in their own order if they fit; otherwise the first by rank, and the rest."""
    if len(in_order) <= MOST_ROWS:
        return in_order, []
    return ranked[: MOST_ROWS - 3], ranked[MOST_ROWS - 3 :]


def _title(obligation: Obligation) -> str:
    if obligation.symbol is None:
        return "read-out"
    return "start" if obligation.symbol == START else obligation.symbol.name


def _label(problem: Problem, label: int) -> Tex:
    if label < 0:
        return Tex(r"\textit{undefined}")
    if problem.labelling == "states":
        return name(problem.automaton.states[label], LONGEST_NAME)
    if problem.scope == "all-units":
        return name(problem.network.states[label], LONGEST_NAME)
    return whole(label)


def _at_least(bound: float, digits: int = 4) -> Tex:
    return lower(bound, digits) if isfinite(bound) else ABSENT


def _at_most(bound: float) -> Tex:
    return upper(bound) if isfinite(bound) else ABSENT
