"""A proof's invariant and obligations as tables, and the ranges of its units as a plot."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import ceil, inf, isfinite

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Floats
from symta.automata.machine import UNDEFINED
from symta.certificates.model import Problem
from symta.checker.schema import Bands, Boxes, Cover, Proof
from symta.networks.weights import by_argmax
from symta.prover.one_hot.obligations import Obligation, tested_obligations
from symta.report.latex import Figure, Table, Tex, name
from symta.report.numbers import ABSENT, about, lower, upper, whole
from symta.report.tikz import OURS, THEIRS, Axis, box, label, picture, side_axis
from symta.structures.symbol import START

MOST_ROWS, MOST_BARS = 9, 60
LONGEST_NAME, LONGEST_TICK = 24, 12
WIDTH, HEIGHT, THINNEST, NAMED_PITCH = 12.4, 3.8, 0.05, 0.27  # Centimetres.


def proof_exhibits(problem: Problem, proof: Proof) -> dict[str, Table | Figure | None]:
    invariant, exhibits = proof.invariant, dict[str, Table | Figure | None]()
    if isinstance(invariant, Boxes | Cover) and invariant.low.size:
        exhibits["invariant"] = invariant_table(problem, invariant)
    if isinstance(invariant, Bands | Boxes) and (tested := tested_obligations(problem, proof)):
        exhibits["obligations"] = obligations_table(problem, tested)
        if problem.scope == "all-units":
            exhibits["ranges"] = _ranges_figure(problem, proof, invariant, tested)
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

    def title(k: int) -> Tex:
        names = problem.automaton.states if by_states else problem.network.states
        if k == UNDEFINED or not (by_states or problem.scope == "all-units"):
            return name("(undefined)" if k == UNDEFINED else f"rule {k}")
        return name(names[k], LONGEST_NAME)

    def bounds(chosen: Sequence[int]) -> list[str]:
        among = np.isin(labels, chosen)
        ends = lower(lows[among].min()), upper(highs[among].max()), upper(last[among].max(), 3)
        return [whole(int(among.sum())), *ends]

    ranked = list(dict.fromkeys(labels[np.argsort(-looseness, kind="stable")].tolist()))
    blocks = _blocks(sorted(ranked), ranked, title, bounds)
    caption = f"The invariant{', tightest first' * (len(blocks) > 1)}. {meaning}"
    head = ["State" if by_states else "Rule", "Boxes", *head]
    return Table(caption, "lrrrr", head, blocks, wide=False)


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


def _ranges_figure(
    problem: Problem, proof: Proof, invariant: Bands | Boxes, obligations: list[Obligation]
) -> Figure:
    """A bar is the range of z where some units should be low, then where they should be high."""
    states = problem.network.states
    if isinstance(invariant, Bands):
        ends = np.broadcast_arrays(-inf, invariant.caps, invariant.floor, inf)
    else:
        own = invariant.labels[:, None] == np.arange(len(states))
        least = partial(invariant.low.reshape(own.shape).min, axis=0, initial=inf)
        most = partial(invariant.high.reshape(own.shape).max, axis=0, initial=-inf)
        ends = least(where=~own), most(where=~own), least(where=own), most(where=own)
    by_symbol = np.array([(-inf, each.highest_low, each.lowest_high, inf) for each in obligations])
    left, units = _merged("by state unit", states, np.column_stack(ends))
    right, symbols = _merged("by symbol", list(map(_title, obligations)), by_symbol)
    g, eps = ACTIVATIONS[problem.network.readout], min(claim.eps for claim in proof.claims)
    band = min(abs(float(g.inverse(np.array(eps)))), proof.margin)
    inner = [abs(z) for _, bar in units + symbols for z in bar[1:3] if isfinite(z)]
    top = 1.3 * max(band, float(np.quantile([band, *inner], 0.9)))
    y, pitch = Axis("input $z$", -top, top, HEIGHT), WIDTH / (len(units + symbols) + 2)
    commands = [box(1j * y(-band), WIDTH + 1j * y(band), "fill=black!12")]
    for k, (text, bar) in (*enumerate(units, 1), *enumerate(symbols, len(units) + 2)):
        commands += _bar(bar, k * pitch, min(0.33 * pitch, 0.14), y)
        if text and pitch > NAMED_PITCH:
            style = r"rotate=55,left,inner sep=1pt,font=\scriptsize"
            commands.append(label(k * pitch + 0.05 - 0.08j, name(text, LONGEST_TICK), style))
    z, low = band, r"\varepsilon"
    if y(band) - y(0) < 0.3:  # There is no room to name the ends of the band.
        z = max(y.steps())
        low = about(float(g.value(np.array(-z))), 2)
    marks = [(y(z), f"$1-{low}$"), (y(0), "$1/2$"), (y(-z), f"${low}$")]
    commands += [box(x, (len(units) + 1) * pitch + 1j * HEIGHT, "draw") for x in (0, WIDTH)]
    commands.append(label(1j * HEIGHT + 0.15j, left, "anchor=base west"))
    commands.append(label(WIDTH + 1j * HEIGHT + 0.15j, right, "anchor=base east"))
    commands += side_axis(y.title, HEIGHT, y.ticks())
    commands += side_axis("activation", HEIGHT, marks, WIDTH)
    caption = (
        "Where a unit can be on any input: blue when it should be high, orange when it should be "
        "low. No bar enters the grey band, in which its activation would lie between "
        rf"$\varepsilon$ and $1-\varepsilon$, for $\varepsilon\approx{about(eps)}$. "
        "A bar that meets the frame continues beyond it."
    )
    return Figure(caption, picture(commands))


def _merged(title: str, names: Sequence[str], bars: Floats) -> tuple[str, list[tuple[str, Floats]]]:
    """A title and named bars; where they are too many, the hulls of several, without names."""
    if (each := ceil(len(bars) / MOST_BARS)) <= 1:
        return title, list(zip(names, bars, strict=True))
    starts = range(0, len(bars), each)
    least, most = np.minimum.reduceat(bars, starts), np.maximum.reduceat(bars, starts)
    hulls = np.where([True, False, True, False], least, most)  # Lower and upper ends alternate.
    return f"{title}, {each} to a bar", [("", bar) for bar in hulls]


def _bar(bar: Floats, x: float, half: float, y: Axis) -> Iterator[str]:
    lowest, low, high, highest = bar.tolist()
    for inner, outer, outward, colour in (low, lowest, -1, THEIRS), (high, highest, 1, OURS):
        if isfinite(inner):  # Otherwise no unit is ever on that side.
            near = min(max(y(inner), THINNEST), HEIGHT - THINNEST)
            far = near + outward * max(outward * (y(outer) - near), THINNEST)
            yield box(complex(x - half, near), complex(x + half, far), f"fill={colour}")
