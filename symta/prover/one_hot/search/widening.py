"""Boxes around landmarks: how wide they must be, and which edges are to blame for that."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Floats, Indices
from symta.checker.schema import NO_PARTNER
from symta.prover.one_hot.bounds.architectures import Bounds, bounds_for
from symta.prover.one_hot.bounds.images import Enumerated, enumerated
from symta.prover.one_hot.bounds.regions import (
    SIDES,
    Ranges,
    output_margins,
    ranges_of,
    side_margins,
)
from symta.prover.one_hot.bounds.tuples import Tuples
from symta.prover.one_hot.search.closure import Goal, padded
from symta.prover.one_hot.search.landmarks import NO_CHILD, Landmarks

PASS_CELLS = 8_000  # The fixed cost of one symbol in a pass.
BLAME_STEPS = 60
TINY = 2.0**-60


@dataclass(frozen=True, eq=False)
class Pass:
    """A box for each landmark, and an image for each of `edges`, with the margins they leave."""

    signed: Floats
    ranges: Ranges
    region_margins: Floats
    edges: Indices
    images: Floats
    slack: Floats  # For each edge and state unit.
    edge_margins: Floats
    closed: bool

    @property
    def margin(self) -> float:
        return float(np.append(self.edge_margins, self.region_margins).min(initial=np.inf))


@dataclass(frozen=True, eq=False)
class Blame:
    """For the margin that a pass has lost."""

    on_gaps: Floats  # For each edge.
    on_noise: float  # For slack and padding together.
    widest: Indices  # For each landmark, the incoming edge that reaches farthest.


def pass_cells(landmarks: Landmarks, edges: int) -> int:
    n = landmarks.stepper.units
    return PASS_CELLS * (len(landmarks.ranks) + 2) + n * (3 * edges + 8 * len(landmarks))


def passes(landmarks: Landmarks, edges: Indices, goal: Goal, padding: float) -> Iterator[Pass]:
    """Start from the landmarks' own points, and widen each box to hold its incoming `edges`.

    With no padding, a box is replaced by those images instead.
    """
    problem, n, real = landmarks.stepper.problem, landmarks.stepper.units, landmarks.edges
    # `Enumerated` keeps this order.
    edges = edges[np.lexsort((real.outputs[edges], real.labels[edges], landmarks.symbols[edges]))]
    bounds = bounds_for(problem)
    sources, by_target = _enumerated(bounds, landmarks, edges), np.argsort(landmarks.targets[edges])
    starts = np.searchsorted(landmarks.targets[edges[by_target]], np.arange(len(landmarks)))
    labels, norm = real.labels[landmarks.origins], 0.0
    signed = np.full((len(labels), 2, n + 1), -np.inf)
    signed[..., :n] = SIDES * real.z[landmarks.origins, None]
    signed = padded(signed, padding) if padding else signed
    while True:
        ranges = ranges_of(signed, labels, NO_PARTNER, ACTIVATIONS[problem.network.activation])
        if max(ranges.norm, 1) > norm:
            norm = 1.05 * max(ranges.norm, 1)
            slack = bounds.load.slack(norm, 1.0, goal.conditions, on_grid=True)
            own = slack[landmarks.symbols[edges], :n]
        images = np.concatenate([source.signed_bounds(ranges, 1.0, slack)[0] for source in sources])
        on_edges = np.minimum(*output_margins(problem, images[..., n + 1 :], real.outputs[edges]))
        on_regions = _region_margins(bounds, signed, ranges, goal)
        reached = np.minimum.reduceat(images[by_target, :, : n + 1], starts)
        closed = bool((reached >= signed + padding / 4).all())
        yield Pass(signed, ranges, on_regions, edges, images[..., :n], own, on_edges, closed)
        signed = np.minimum(signed, padded(reached, padding)) if padding else reached


def blame(landmarks: Landmarks, last: Pass, padding: float, least_margin: float) -> Blame:
    """A box is as wide as its incoming edges reach. An edge's reach is its gap, plus its noise,
    plus what it inherits from its children's boxes, which passes the blame on to those."""
    g, real, edges = landmarks.stepper.activate, landmarks.edges, last.edges
    targets, children, gaps = landmarks.targets[edges], landmarks.children[edges], landmarks.gaps
    z, blur = real.z[edges], last.slack + padding
    noise = _half_width(g(z - blur), g(z + blur))
    inherited = np.maximum(_half_width(g(last.images[:, 0]), g(-last.images[:, 1])) - noise, 0)
    reach = gaps[edges] + noise + inherited + TINY
    share = reach**2 / np.bincount(targets, reach**3)[targets]  # For each unit of reach.
    widths = _half_width(*last.ranges.units.swapaxes(1, 2)) + TINY
    by_child = np.where(children == NO_CHILD, 0, widths[children])
    by_child /= by_child.sum(axis=1, keepdims=True) + TINY**2
    regions = children.ravel() % len(widths)

    def to_children(on_edges: Floats) -> Floats:
        shares = (on_edges[:, None] * by_child).ravel()
        return np.bincount(regions, shares, len(widths)).astype(float)

    held = _lost(real.margins[landmarks.origins], last.region_margins, least_margin)
    held += to_children(_lost(real.margins[edges], last.edge_margins, least_margin))
    through = np.zeros(len(gaps))
    for _ in range(BLAME_STEPS):
        flow = held[targets] * share
        through[edges] += flow
        held = to_children(flow * inherited)
    order = np.lexsort((-reach, targets))
    widest = edges[order[np.searchsorted(targets[order], np.arange(len(widths)))]]
    return Blame(through * gaps, float(through[edges] @ noise), widest)


def _enumerated(bounds: Bounds, landmarks: Landmarks, edges: Indices) -> list[Enumerated]:
    real, blocks = landmarks.edges, []
    for symbol, rank in sorted(landmarks.ranks.items()):
        rows = edges[landmarks.symbols[edges] == symbol]
        children = landmarks.children[rows, :rank]
        blocks.append(Tuples(symbol, children, real.labels[rows], real.outputs[rows]))
    return list(enumerated(bounds, blocks, NO_PARTNER, (), merged=False))


def _region_margins(bounds: Bounds, signed: Floats, ranges: Ranges, goal: Goal) -> Floats:
    sides = [np.full(len(signed), np.inf)]
    if bounds.problem.scope == "all-units":
        sides += side_margins(signed[..., :-1], ranges.labels)
    sides += bounds.readout_margins(ranges, 1.0, goal.conditions)
    return np.min(sides, axis=0)


def _half_width(low: Floats, high: Floats) -> Floats:
    return np.linalg.norm(high - low, axis=1) / 2


def _lost(real: Floats, bound: Floats, least: float) -> Floats:
    """Near 1 where a bound has used up all that the real margin has above `least`."""
    claimed = np.isfinite(real) & (bound < np.inf)
    real, bound = np.where(claimed, real, least + 1), np.where(claimed, bound, least + 1)
    return np.clip((real - bound) / (real - least), 0, 1) ** 6
