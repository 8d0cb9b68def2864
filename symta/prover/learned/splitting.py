"""Which regions to split, and how. Here an image is only a ball."""

from collections.abc import Iterator

import numpy as np

from symta.arrays import Floats, Indices
from symta.checker.cells.forms import lengths
from symta.checker.cells.hulls import balls
from symta.checker.cells.images import Images, Regions
from symta.prover.learned.landmarks import Landmarks

SIZE_WEIGHT = 0.3  # How much a difference in size counts as distance.
NEARLY_FAILING = 0.7  # From this load on, an edge blames its children.
BLAME_STEPS, BLAME_KEPT = 12, 0.9


def splits(
    marks: Landmarks,
    edges: Indices,
    images: tuple[Floats, Floats],
    radii: Floats,
    loads: Floats,
    most: int,
) -> Iterator[tuple[int, Indices, int]]:
    """A region, the edges that should leave it, and the one to found their new region.

    Blame flows back from the failing edges' children along the images that reach farthest. A split
    gains the region's blame times the share of its radius that comes from merging.
    """
    (centres, own), count = images, len(marks)
    targets, children = marks.targets[edges], marks.children[edges]
    middles, needed = balls(centres, own, targets)
    reach = own + lengths(centres - middles[targets])
    shares = (reach / needed[targets]) ** 8 + 1e-30
    shares *= BLAME_KEPT * own / needed[targets] / np.bincount(targets, shares)[targets]
    parts = radii[children] + 1e-30
    parts /= parts.sum(axis=1, keepdims=True)
    largest, source = np.zeros(count), np.zeros(count + 1)  # The last entry is for no child.
    np.maximum.at(largest, targets, own)
    urgency = np.minimum(loads, 1) ** 4 * (loads > NEARLY_FAILING)
    np.maximum.at(source, children, urgency[:, None] * parts)
    blame, senders = source, children.ravel() % (count + 1)
    for _ in range(BLAME_STEPS):
        passed = (blame[targets] * shares)[:, None] * parts
        blame = source + np.bincount(senders, passed.ravel(), count + 1)
    gains = blame[:count] * (1.02 - largest / needed) * (np.bincount(targets) > 1)
    chosen = np.argsort(-gains)[:most]
    for region in chosen[gains[chosen] > gains.max() / 10]:
        members = np.flatnonzero(targets == region)
        points = places(centres[members], own[members])
        first = lengths(points - points[reach[members].argmax()])
        side = first < lengths(points - points[first.argmax()])
        if (side := side != side[edges[members] == marks.founders[region]]).any():
            leaving, points = edges[members[side]], points[side]
            yield region, leaving, leaving[lengths(points - points.mean(axis=0)).argmin()]


def ball(images: Images, chosen: Indices) -> tuple[Floats, Floats]:
    """The centres and the radii that stand for images."""
    if images.centres.shape[1]:
        return images.centres[chosen], images.totals[chosen]
    return centres_of(images, chosen), lengths(images.high[chosen] - images.low[chosen]) / 2


def centres_of(sets: Images | Regions, chosen: Indices) -> Floats:
    if sets.centres.shape[1]:
        return sets.centres[chosen]
    return (sets.low[chosen] + sets.high[chosen]) / 2


def places(centres: Floats, radii: Floats) -> Floats:
    """Points whose distances say how unlike two balls are."""
    return np.column_stack([centres, SIZE_WEIGHT * radii])
