"""A proof's invariant and obligations as tables, and the ranges of its units as a plot."""

from collections.abc import Callable, Sequence
from math import ceil, inf, isfinite
from typing import Any

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Floats
from symta.automata.machine import UNDEFINED
from symta.certificates.model import Problem
from symta.checker.schema import Bands, Boxes, Cover, Proof
from symta.networks.weights import by_argmax
from symta.prover.one_hot.obligations import Obligation, tested_obligations
from symta.report import tikz
from symta.report.latex import Figure, Table, Tex, name
from symta.report.numbers import ABSENT, about, lower, upper, whole
from symta.report.tikz import OURS, THEIRS
from symta.structures.symbol import START

MOST_ROWS, MOST_BARS, MOST_NAMED_BARS = 9, 60, 32
LONGEST_NAME, LONGEST_TICK = 24, 12
WIDTH, HEIGHT, THINNEST = 12.4, 3.8, 0.05  # Centimetres.


def proof_exhibits(problem: Problem, proof: Proof) -> dict[str, Table | Figure | None]:
    invariant, exhibits = proof.invariant, dict[str, Table | Figure | None]()
    if isinstance(invariant, Boxes | Cover) and invariant.low.size:
        exhibits["invariant"] = invariant_table(problem, invariant)
    if isinstance(invariant, Bands | Boxes) and (tested := tested_obligations(problem, proof)):
        exhibits["obligations"] = obligations_table(problem, tested)
        if problem.scope == "all-units":
            bars = np.array([(-inf, each.highest_low, each.lowest_high, inf) for each in tested])
            by_unit = problem.network.states, _unit_bars(invariant, len(problem.network.states))
            panels = {"by state unit": by_unit, "by symbol": (list(map(_title, tested)), bars)}
            exhibits["ranges"] = _ranges_figure(problem, proof, panels)
    return exhibits


def invariant_table(problem: Problem, boxes: Boxes | Cover) -> Table:
    """For each label, the hull of its boxes."""
    # A cover labels by states, and bounds the state x and not z.
    labels, entry = (boxes.states, "x") if isinstance(boxes, Cover) else (boxes.labels, "z")
    by_states = entry == "x" or problem.labelling == "states"
    if problem.scope == "all-units":
        own = labels[:, None] == np.arange(boxes.low.shape[1])
        lows = np.where(own, boxes.low, inf).min(axis=1)
        highs = np.where(own, -inf, boxes.high).max(axis=1)
        looseness = np.maximum(-lows, highs)
        _, last = ACTIVATIONS[problem.network.activation].enclose(looseness, looseness)
        head = [r"Own unit $z\ge$", r"Other units $z\le$", r"Error $\le$"]
        meaning = "The error is the greatest distance of an activation from its value."
    else:
        lows, highs = boxes.low.min(axis=1), boxes.high.max(axis=1)
        last = looseness = np.nextafter((boxes.high - boxes.low).max(axis=1), inf)
        head = [rf"Every ${entry}\ge$", rf"Every ${entry}\le$", r"Longest side $\le$"]
        meaning = "Each row bounds all the entries of all its boxes."

    def title(label: int) -> Tex:
        if label == UNDEFINED or not (by_states or problem.scope == "all-units"):
            return name("(undefined)" if label == UNDEFINED else f"rule {label}")
        return name(
            (problem.automaton if by_states else problem.network).states[label], LONGEST_NAME
        )

    def bounds(chosen: Sequence[int]) -> list[str]:
        among = np.isin(labels, chosen)
        ends = lower(lows[among].min()), upper(highs[among].max()), upper(last[among].max(), 3)
        return [whole(int(among.sum())), *ends]

    ranked = list(dict.fromkeys(labels[np.argsort(-looseness, kind="stable")].tolist()))
    blocks = _blocks(sorted(ranked), ranked, title, bounds)
    caption = f"The invariant{', tightest first' * (len(blocks) > 1)}. {meaning}"
    return Table(
        caption, "lrrrr", ["State" if by_states else "Rule", "Boxes", *head], blocks, False
    )


def obligations_table(problem: Problem, obligations: list[Obligation]) -> Table:
    def title(each: Obligation) -> Tex:
        own = each.symbol not in (None, START)
        return name(_title(each), LONGEST_NAME) if own else Tex(rf"\textit{{{_title(each)}}}")

    def bounds(group: Sequence[Obligation]) -> list[str]:
        symbol, room = group[0].symbol, min(each.room for each in group)
        return [
            whole(symbol.rank) if len(group) == 1 and symbol and symbol != START else ABSENT,
            whole(sum(each.count for each in group)),
            lower(min(each.lowest_high for each in group)),
            upper(max(each.highest_low for each in group)),
            # The checker's arithmetic is finer, so it may confirm what these bounds just miss.
            lower(room, 2) if all(each.holds for each in group) else ABSENT,
        ]

    ranked = sorted(obligations, key=lambda x: round(min(x.lowest_high, -x.highest_low), 6))
    blocks = _blocks(obligations, ranked, title, bounds)
    high = r"Lead $\ge$" if by_argmax(problem.network) else r"High $z\ge$"
    caption = (
        f"The obligations by symbol{', nearest to zero first' * (len(blocks) > 1)}, with bounds on "
        "the units that the claim covers. Room is the least distance by which a bound lies inside "
        "the invariant or beyond the margin."
    )
    head = ["Symbol", "Rank", "Obligations", high, r"Low $z\le$", r"Room $\ge$"]
    return Table(caption, "lrrrrr", head, blocks, wide=False)


def _blocks(items: list, ranked: list, title: Callable, bounds: Callable) -> list[list[list[str]]]:
    """A row for each item if they fit; otherwise for the first by rank, and one for the rest."""
    if len(items) <= MOST_ROWS:
        return [[[title(item), *bounds([item])] for item in items]]
    shown, rest = ranked[: MOST_ROWS - 3], ranked[MOST_ROWS - 3 :]
    others = [Tex(f"{whole(len(rest))} others"), *bounds(rest)]
    return [*_blocks(shown, shown, title, bounds), [others]]


def _title(obligation: Obligation) -> str:
    if obligation.symbol is None:
        return "read-out"
    return "start" if obligation.symbol == START else obligation.symbol.name


def _unit_bars(invariant: Bands | Boxes, units: int) -> Floats:
    """A bar is a row: the range of z where a unit should be low, then where it should be high."""
    if isinstance(invariant, Bands):
        return np.column_stack(np.broadcast_arrays(-inf, invariant.caps, invariant.floor, inf))
    own = invariant.labels[:, None] == np.arange(units)
    low, high = invariant.low.reshape(own.shape), invariant.high.reshape(own.shape)
    ranges = [
        (low.min(0, initial=inf, where=x), high.max(0, initial=-inf, where=x)) for x in (~own, own)
    ]
    return np.column_stack([*ranges[0], *ranges[1]])


def _ranges_figure(problem: Problem, proof: Proof, panels: dict[str, Any]) -> Figure:
    """Each panel has a title, and names and bars."""
    g, eps = ACTIVATIONS[problem.network.readout], min(claim.eps for claim in proof.claims)
    band = min(abs(float(g.inverse(np.array(eps)))), proof.margin)
    inner = abs(np.vstack([bars[:, 1:3] for _, bars in panels.values()]))
    top = 1.3 * max(band, float(np.quantile([band, *inner[np.isfinite(inner)]], 0.9)))
    y = tikz.Axis("input $z$", -top, top, HEIGHT)
    shares = {
        title: min(len(names), MOST_BARS) + 4 for title, (names, _) in panels.items() if names
    }
    commands, left, total = tikz.side_axis(y.title, HEIGHT, y.ticks()), 0.0, sum(shares.values())
    for title, share in shares.items():
        width, (names, bars) = (WIDTH - 0.3 * (len(shares) - 1)) * share / total, panels[title]
        named = total - 4 * len(shares) <= MOST_NAMED_BARS or width / len(names) > 0.27
        commands += tikz.shifted(_panel(title, names if named else (), bars, width, y, band), left)
        left += width + 0.3
    z, low = band, r"\varepsilon"
    if y(band) - y(0) < 0.3:  # There is no room to name the ends of the band.
        z = max(y.steps())
        low = about(float(g.value(np.array(-z))), 2)
    marks = [(y(z), f"$1-{low}$"), (y(0), "$1/2$"), (y(-z), f"${low}$")]
    commands += tikz.shifted(tikz.side_axis("activation", HEIGHT, marks, outward=1), WIDTH)
    caption = (
        "Where a unit can be on any input: blue when it should be high, orange when it should be "
        "low. No bar enters the grey band, in which its activation would lie between "
        rf"$\varepsilon$ and $1-\varepsilon$, for $\varepsilon\approx{about(eps)}$. "
        "A bar that meets the frame continues beyond it."
    )
    return Figure(caption, tikz.picture(commands))


def _panel(
    title: str, names: Sequence[str], bars: Floats, width: float, y: tikz.Axis, band: float
) -> list[str]:
    if (each := ceil(len(bars) / MOST_BARS)) > 1:
        title, starts = f"{title}, {each} to a bar", range(0, len(bars), each)
        least, most = np.minimum.reduceat(bars, starts), np.maximum.reduceat(bars, starts)
        bars = np.where([True, False, True, False], least, most)
    pitch = width / (len(bars) + 0.5)
    half = min(0.33 * pitch, 0.14)
    commands = [tikz.box(1j * y(-band), complex(width, y(band)), "fill=black!12")]
    for k, (lowest, low, high, highest) in enumerate(bars.tolist()):
        x, sides = (k + 0.75) * pitch, ((low, lowest, -1, THEIRS), (high, highest, 1, OURS))
        for inner, outer, outward, colour in sides:
            if isfinite(inner):  # Otherwise no unit is ever on that side.
                near = min(max(y(inner), THINNEST), HEIGHT - THINNEST)
                far = near + outward * max(outward * (y(outer) - near), THINNEST)
                commands.append(
                    tikz.box(x - half + 1j * near, x + half + 1j * far, f"fill={colour}")
                )
        if names and each == 1:
            style = r"rotate=55,left,inner sep=1pt,font=\scriptsize"
            commands.append(tikz.label(x + 0.05 - 0.08j, name(names[k], LONGEST_TICK), style))
    commands.append(tikz.box(0, complex(width, HEIGHT), "draw"))
    return [*commands, tikz.label(complex(width / 2, HEIGHT + 0.15), title, "anchor=base")]
