"""A proof's invariant and its obligations, as tables and a plot."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import inf, isfinite
from typing import TypeVar

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.automata.machine import UNDEFINED
from symta.certificates.model import Problem
from symta.checker.schema import Bands, Boxes, Cover, Proof
from symta.networks.weights import by_argmax
from symta.prover.one_hot.obligations import Obligation, tested_obligations
from symta.report.exhibits import Exhibit, Row, Table, heads
from symta.report.latex import Tex, name
from symta.report.numbers import ABSENT, lower, upper, whole
from symta.report.ranges import Bar, ranges_figure
from symta.structures.symbol import START

MOST_ROWS = 9
LONGEST_NAME = 24

T = TypeVar("T")


def proof_exhibits(problem: Problem, proof: Proof) -> dict[str, Exhibit | None]:
    invariant = proof.invariant
    one_hot = isinstance(invariant, Bands | Boxes)
    obligations = tested_obligations(problem, proof) if one_hot else []
    exhibits: dict[str, Exhibit | None] = {"obligations": obligations_table(problem, obligations)}
    if isinstance(invariant, Boxes | Cover):
        exhibits = {"invariant": invariant_table(problem, invariant), **exhibits}
    if problem.scope == "all-units" and isinstance(invariant, Bands | Boxes):
        bars = [Bar(_title(each), each.highest_low, each.lowest_high) for each in obligations]
        panels = {"by state unit": _unit_bars(problem, invariant), "by symbol": bars}
        g, eps = ACTIVATIONS[problem.network.readout], min(claim.eps for claim in proof.claims)
        exhibits["ranges"] = ranges_figure(panels, g, eps, proof.margin)
    return exhibits


def _unit_bars(problem: Problem, invariant: Bands | Boxes) -> list[Bar]:
    names = problem.network.states
    if isinstance(invariant, Bands):
        return [Bar(*pair, invariant.floor) for pair in zip(names, invariant.caps, strict=True)]
    own = invariant.labels[:, None] == np.arange(len(names))
    lowest = partial(invariant.low.reshape(own.shape).min, axis=0, initial=inf)
    highest = partial(invariant.high.reshape(own.shape).max, axis=0, initial=-inf)
    inner = highest(where=~own), lowest(where=own)
    return list(map(Bar, names, *inner, lowest(where=~own), highest(where=own)))


def invariant_table(problem: Problem, boxes: Boxes | Cover) -> Table | None:
    """For each label, the hull of its boxes."""
    cover = isinstance(boxes, Cover)  # It labels by states, and bounds the state x and not z.
    labels = boxes.states if isinstance(boxes, Cover) else boxes.labels
    problem, entry = (replace(problem, labelling="states"), "x") if cover else (problem, "z")
    if not boxes.low.size:
        return None
    if problem.scope == "all-units":
        own = labels[:, None] == np.arange(boxes.low.shape[1])
        lows = np.where(own, boxes.low, inf).min(axis=1)
        highs = np.where(own, -inf, boxes.high).max(axis=1)
        tightness = np.minimum(lows, -highs)
        head = heads("Own unit $z\\ge$", "Other units $z\\le$", "Error $\\le$")
        meaning = "The error is the greatest distance of an activation from its value."
    else:
        lows, highs = boxes.low.min(axis=1), boxes.high.max(axis=1)
        tightness = (boxes.low - boxes.high).min(axis=1)
        head = heads(f"Every ${entry}\\ge$", f"Every ${entry}\\le$", "Longest side $\\le$")
        meaning = "Each row bounds all the entries of all its boxes."

    def row(title: str, chosen: Sequence[int]) -> Row:
        among = np.isin(labels, chosen)
        least = tightness[among].min()
        if problem.scope == "all-units":
            last = ACTIVATIONS[problem.network.activation].enclose(*[np.array([-least])] * 2)[1][0]
        else:
            last = np.nextafter(-least, inf)
        bounds = _at_least(lows[among].min()), _at_most(highs[among].max())
        return [title, whole(int(among.sum())), *bounds, _at_most(last, 3)]

    ranked = labels[np.argsort(tightness, kind="stable")]
    shown, rest = _split(np.unique(labels).tolist(), list(dict.fromkeys(ranked.tolist())))
    blocks = [[row(name(_label_name(problem, label), LONGEST_NAME), [label]) for label in shown]]
    if rest:
        blocks.append([row(Tex(f"{whole(len(rest))} others"), rest)])
    what = "State" if problem.labelling == "states" else "Rule"
    caption = f"The invariant{', tightest first' * bool(rest)}. {meaning}"
    return Table(Tex(caption), "lrrrr", [what, "Boxes", *head], blocks, wide=False)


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
            # The checker's arithmetic is finer, so it may confirm what these bounds just miss.
            _at_least(min(each.room for each in group), 2)
            if all(each.holds for each in group)
            else ABSENT,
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
    high = "Lead $\\ge$" if by_argmax(problem.network) else "High $z\\ge$"
    caption = (
        f"The obligations by symbol{', nearest to zero first' * bool(rest)}, with bounds on the "
        "units that the claim covers. Room is the least distance by which a bound lies inside "
        "the invariant or beyond the margin."
    )
    head = heads("Symbol", "Rank", "Obligations", high, "Low $z\\le$", "Room $\\ge$")
    return Table(Tex(caption), "lrrrrr", head, blocks, wide=False)


def _split(in_order: list[T], ranked: list[T]) -> tuple[list[T], list[T]]:
    """All of them in their own order if they fit; otherwise the first by rank, and the rest."""
    if len(in_order) <= MOST_ROWS:
        return in_order, []
    return ranked[: MOST_ROWS - 3], ranked[MOST_ROWS - 3 :]


def _title(obligation: Obligation) -> str:
    if obligation.symbol is None:
        return "read-out"
    return "start" if obligation.symbol == START else obligation.symbol.name


def _label_name(problem: Problem, label: int) -> str:
    if label == UNDEFINED:
        return "(undefined)"
    if problem.labelling == "states":
        return problem.automaton.states[label]
    return problem.network.states[label] if problem.scope == "all-units" else f"rule {label}"


def _at_least(bound: float, digits: int = 4) -> Tex:
    return lower(bound, digits) if isfinite(bound) else ABSENT


def _at_most(bound: float, digits: int = 4) -> Tex:
    return upper(bound, digits) if isfinite(bound) else ABSENT
