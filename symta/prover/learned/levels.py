"""The search for a proof up to a height: each level's images are merged into a few regions."""

from typing import NamedTuple

import numpy as np

from symta.arrays import Indices
from symta.checker.cells.images import MOST_NUMBERS, Cells, Images
from symta.checker.cells.obligations import has_leaves, hull_work, next_level, numbers_in, stacked
from symta.checker.schema import Levels
from symta.checker.setting import Rejected
from symta.prover.learned.splitting import ball

HIGHEST = 1000
FEWEST_REGIONS, GROWTH = 8, 6


class Climb(NamedTuple):
    targets: tuple[Indices, ...]
    margins: tuple[float, ...]  # For each height that is proved, from 0 on.
    work: int


def highest(cells: Cells, margin: float, budget: float) -> tuple[Levels, float] | None:
    """The best of ever finer climbs, with its margin. None if even a leaf lacks the margin."""
    best = last = _climb(cells, margin, count := FEWEST_REGIONS, budget)
    power = max(cells.rank, 1)
    while len(best.margins) <= HIGHEST and cells.rank:
        budget -= last.work
        # A finer climb has more levels too, and one that leaves less than its own cost is the last.
        affordable = budget / (1.3 * last.work)
        growth = affordable if affordable < GROWTH**2 / 2 else GROWTH
        if growth < 1.5 or count > MOST_NUMBERS:
            break
        last = _climb(cells, margin, count := int(count * growth ** (1 / power)) + 1, budget)
        best = max(best, last, key=lambda climb: len(climb.margins))
    if not best.margins:
        return None
    return Levels(cells.scales, best.targets[: len(best.margins) - 1]), min(best.margins)


def _climb(cells: Cells, margin: float, count: int, budget: float) -> Climb:
    regions, levels, margins, work = cells.no_regions(), list[Indices](), list[float](), 0
    while len(margins) <= HIGHEST:
        leaves, known = has_leaves(cells, len(margins)), len(regions.states)
        edges = sum(known**rank for rank in cells.setting.ranks if rank or leaves)
        work += edges * cells.work + len(cells.setting.ranks) * cells.overhead
        if (
            not edges
            or edges * numbers_in(cells) > MOST_NUMBERS // 2
            or (margins and work > budget)
        ):
            break
        try:
            images = stacked(cells.above(f, regions, t) for f, t in cells.edges(known, leaves))
            needed = ~cells.is_silent(images.states)
            if not (least := images.margins[needed].min(initial=np.inf)) > margin:
                break
            margins.append(float(least))
            levels.append(_merged(images, needed, count))
            work += edges * hull_work(cells) + min(count, edges) * (
                20_000 + edges * (3 + cells.width // 8)
            )
            regions = next_level(cells, images, levels[-1])
        except Rejected:
            break
    return Climb(tuple(levels), tuple(margins), work)


def _merged(images: Images, needed: Indices, count: int) -> Indices:
    """Targets by the farthest-point rule: about `count` groups, and at least one for each state."""
    edges, targets = np.flatnonzero(needed), np.full(len(needed), -1)
    # Far from 0, where ReLU units and LSTM cells may go, only relative distances matter.
    points, states = 4 * np.arcsinh(ball(images, edges)[0] / 4), images.states[edges]
    squares, gaps = (points**2).sum(axis=1), np.full(len(edges), np.inf)
    members = {state: np.flatnonzero(states == state) for state in np.unique(states)}
    near = {state: points[own].astype(np.float32) for state, own in members.items()}
    for group in range(len(edges)):
        if gaps[chosen := gaps.argmax()] < (np.inf if group >= count else 1e-8):
            break
        own, others = members[states[chosen]], near[states[chosen]]
        apart = squares[own] + squares[chosen] - 2 * (others @ points[chosen].astype(np.float32))
        nearer = apart < gaps[own]
        gaps[own[nearer]], targets[edges[own[nearer]]] = apart[nearer], group
        gaps[chosen], targets[edges[chosen]] = -np.inf, group
    return targets
