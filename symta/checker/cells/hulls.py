"""One region around several images. Nothing here is trusted: `holds` judges the result."""

import numpy as np

from symta.checker.cells.forms import diagonal, lengths
from symta.checker.cells.images import Images, Regions, rows
from symta.checker.records import Floats, Indices

_AT_ONCE = 2**16  # Numbers in a batch of matrices that stays in the cache.


def hulls(images: Images, groups: Indices, room: float, floor: float = 0.0) -> Regions:
    """A region for each group from 0 on, with a share `room` and a length `floor` to spare."""
    (firsts, rounds), (count, m) = _tournament(groups), images.centres.shape
    centres, radii = balls(images.centres, images.totals, groups)
    shapes, step = np.zeros((count, m, m), np.float32), max(1, _AT_ONCE // (m * m + 1))
    for part in (slice(start, start + step) for start in range(0, count, step)):
        about, squares = rows(images, part).about(centres[groups[part]]), radii[groups[part]] ** 2
        shapes[part] = about / squares.astype(about.dtype)[:, None, None]
    low, high = images.low.copy(), images.high.copy()
    for a, b in rounds:
        low[a], high[a] = np.minimum(low[a], low[b]), np.maximum(high[a], high[b])
        for part in (slice(start, start + step) for start in range(0, len(a) if m else 0, step)):
            shapes[a[part]] = _above_both(shapes[a[part]], shapes[b[part]])
    low, high, shapes = low[firsts], high[firsts], shapes[firsts] * (1 + room)
    diagonal(shapes)[:] += (8e-6 + room / (10 * m + 1)) * diagonal(shapes).sum(1, keepdims=True)
    diagonal(shapes)[:] += np.square(floor / radii[:, None]) / (m + 1)
    factors = np.linalg.cholesky(shapes) * radii.astype(images.shapes.dtype)[:, None, None]
    typical = lengths(high - low)[:, None] / (low.shape[1] + 1) ** 0.5
    spare = room * (high - low + typical / 4) + floor / 16
    return Regions(images.states[firsts], low - spare, high + spare, centres, factors)


def balls(centres: Floats, radii: Floats, groups: Indices) -> tuple[Floats, Floats]:
    """For each group, a small ball around its members' balls."""
    (firsts, rounds), centres, radii = _tournament(groups), centres.copy(), radii + 2.0**-30
    for a, b in rounds:
        d, known = centres[b] - centres[a], radii[a]
        gap = lengths(d) + 2.0**-60
        radii[a] = np.max([known, radii[b], (gap + known + radii[b]) / 2], axis=0)
        centres[a] += d * np.minimum((radii[a] - known) / gap, 1)[:, None]
    return centres[firsts], radii[firsts]


def _tournament(groups: Indices) -> tuple[Indices, list[tuple[Indices, Indices]]]:
    """Each group's first member, and rounds of pairs (a, b) in which a takes in b."""
    order = np.argsort(groups, kind="stable")
    places = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    strides = [2**k for k in range(int(places.max(initial=0)).bit_length())]
    taken = [(np.flatnonzero(places & (2 * stride - 1) == stride), stride) for stride in strides]
    return order[places == 0], [(order[b - stride], order[b]) for b, stride in taken]


def _above_both(a: Floats, b: Floats) -> Floats:
    """(a + b + |b - a|) / 2, with the sign of b - a from the scaled Newton-Schulz iteration."""
    d = b - a
    norms = lengths(lengths(d)) * 1.01 + 1e-20
    sign = d / norms[:, None, None]
    least = unresolved = 0.1 / max(d.shape[1], 20)  # Eigenvalues from here on tend to 1.
    while least < 0.98:
        rate = (3 / (1 + least + least**2)) ** 0.5
        factor = sign @ sign
        factor *= -(rate**3) / 2
        diagonal(factor)[:] += 1.5 * rate
        sign, least = sign @ factor, rate * least * (3 - (rate * least) ** 2) / 2
    d = sign @ d
    above = (a + b) / 2 + (d + d.mT) / (4 * least)
    diagonal(above)[:] += unresolved / 12 * norms[:, None]
    return above
