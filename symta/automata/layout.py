"""Where the parts of a drawing go. Points are complex numbers, in centimetres."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np

MOST_STATES, MOST_EDGES, MOST_LINES = 16, 56, 3  # In a state diagram; the last, on one edge.
SPARSE = 18  # With more edges, a label lies on its own, since it would be beside others too.
LETTER, LINE = 0.15, 0.33  # The size of a character.
SAMPLES = 20  # Steps along an arc.
BULGE = 0.27  # Of an arc whose reverse is drawn too.
CLEAR = 0.3  # A label this far from all else needs no more room.

Rule = tuple[str, list[int], int]  # A label, the children and the target.


def even_rows(widths: list[float], page: float) -> list[slice]:
    """As few rows as the page allows, and as narrow as that many can be."""

    def fill(limit: float) -> list[slice]:
        starts, used = [0], 0.0
        for k, width in enumerate(widths):
            if used and used + width > limit:
                starts.append(k)
                used = 0
            used += width
        return list(map(slice, starts, [*starts[1:], len(widths)]))

    return min((fill(page * percent / 100) for percent in range(50, 101, 2)), key=len)


def places(states: list[int], edges: Iterable[tuple[int, int]], text: float) -> dict[int, complex]:
    """A chain lies on a line, and anything else on an ellipse, clockwise from the left.

    The first state is leftmost. `text` is the width of the longest label.
    """
    chords = {frozenset(pair) for pair in edges if pair[0] != pair[1]}
    order = _untangled(states, chords)
    if all(abs(order.index(p) - order.index(q)) == 1 for p, q in chords):
        return {q: complex(k * (1.6 + 1.6 * text)) for k, q in enumerate(order)}
    height = (0.3 * len(order) + 0.4) * (1 + text / 6)
    across = 1.4 * height + text
    turns = np.exp(1j * np.pi * (1 - 2 * np.arange(len(order)) / len(order)))
    points = (across * turns.real + 1j * height * turns.imag).round(2)
    return dict(zip(order, points.tolist(), strict=True))


def _untangled(order: list[int], chords: set[frozenset[int]]) -> list[int]:
    """A circular order with few crossings and short chords. The first state stays first."""

    def cost(order: list[int]) -> tuple[int, int]:
        spans = sorted(sorted(map(order.index, chord)) for chord in chords)
        crossings = sum(a < c < b < d for (a, b), (c, d) in combinations(spans, 2))
        return crossings, sum(min(b - a, len(order) - b + a) for a, b in spans)

    def moved(state: int, place: int) -> list[int]:
        rest = [q for q in order if q != state]
        return [*rest[:place], state, *rest[place:]]

    while True:
        nearby = (moved(q, place) for q in order[1:] for place in range(1, len(order)))
        if (best := min([order, *nearby], key=cost)) is order:
            return order
        order = best


def outline(centre: complex, size: complex) -> list[complex]:
    """Points that stand for a rectangle."""
    shares = (-0.5, -0.25, 0, 0.25, 0.5)
    return [centre + complex(x * size.real, y * size.imag) for x in shares for y in shares[::2]]


class Arc(NamedTuple):
    """An edge: straight, or a parabola that bends to its left."""

    start: complex
    end: complex
    bent: float  # In bulges.

    @property
    def normal(self) -> complex:
        return 1j * (self.end - self.start) / abs(self.end - self.start)

    def controls(self) -> list[complex]:
        return [self._at(t, 4 / 3) for t in (1 / 3, 2 / 3)]

    def points(self) -> list[complex]:
        return [self._at(t, 4 * t * (1 - t)) for t in (k / SAMPLES for k in range(SAMPLES + 1))]

    def label_place(self, size: complex, obstacles: list[complex], beside: bool) -> complex:
        """The centre of a label of that size: near the middle, and clear of all else."""
        points, normal, middle = self.points(), self.normal, SAMPLES // 2
        reach = 0.1 + 0.05 * bool(self.bent)
        reach += (abs(normal.real) * size.real + abs(normal.imag) * size.imag) / 2
        outward = 1 if (points[middle] * normal.conjugate()).real > -0.01 else -1
        sides = (np.sign(self.bent),) if self.bent else (outward, -outward)
        spread = SAMPLES // (4 if beside else 3)
        # Long edges cross at their middles.
        steps = sorted(range(-spread, spread + 1), key=lambda k: abs(k + 3 * (not beside)))
        reach *= beside
        centres = [points[middle + k] + side * reach * normal for k in steps for side in sides]
        apart = np.subtract.outer(centres, list(set(obstacles) - set(points[1:-1])))
        gaps = np.maximum(abs(apart.real) - size.real / 2, abs(apart.imag) - size.imag / 2)
        # Rounded, so that ties fall alike everywhere.
        return centres[int(gaps.min(axis=1, initial=CLEAR).round(2).argmax())]

    def _at(self, t: float, lift: float) -> complex:
        return self.start + t * (self.end - self.start) + lift * BULGE * self.bent * self.normal


class Edge(NamedTuple):
    lines: list[str]
    arc: Arc | None  # None for a loop.
    centre: complex  # Of an arc's label.


def state_diagram(
    labels: list[str], rules: list[Rule], sink: int, width: Callable[[str], int]
) -> tuple[dict[int, complex], dict[tuple[int, int], Edge]] | None:
    """The places of the states, of which the first is the start, and the edges, if legible."""
    states = {q: labels[q] for _, below, q in rules if not below}
    states |= {q: text for q, text in enumerate(labels) if q != sink}
    letters = defaultdict[tuple[int, int], list[str]](list)
    for text, below, q in rules:
        for p in below:
            letters[p, q].append(text)
    texts = {pair: _lines(own, width) for pair, own in letters.items()}
    crowded = any(len(lines) > MOST_LINES for lines in texts.values())
    if len(states) > MOST_STATES or len(texts) > MOST_EDGES or crowded:
        return None
    longest = max(map(width, [*states.values(), *(x for lines in texts.values() for x in lines)]))
    place = places(list(states), texts, LETTER * longest)
    arcs = {(p, q): _arc(place, p, q, (q, p) in texts) for p, q in texts if p != q}
    obstacles = [point for arc in arcs.values() for point in arc.points()]
    for q, text in states.items():
        obstacles += outline(place[q], complex(max(LETTER * width(text), 0.6), 0.6))
    edges = {pair: Edge(lines, None, 0j) for pair, lines in texts.items()}
    for pair, arc in arcs.items():
        size = complex(LETTER * max(map(width, texts[pair])), LINE * len(texts[pair]))
        edges[pair] = Edge(texts[pair], arc, arc.label_place(size, obstacles, len(texts) <= SPARSE))
        obstacles += outline(edges[pair].centre, size)
    return place, edges


def _arc(place: dict[int, complex], p: int, q: int, has_reverse: bool) -> Arc:
    """It bends to keep clear of its reverse, and of the other states."""
    others = [point for state, point in place.items() if state not in (p, q)]
    arcs = (Arc(place[p], place[q], bent) for bent in ((1, -2.4) if has_reverse else (0, 1, -1)))
    return max(arcs, key=lambda a: abs(np.subtract.outer(a.points(), others)).min(initial=0.55))


def _lines(texts: list[str], width: Callable[[str], int]) -> list[str]:
    """The labels of one edge, several to a line where they are short and hold no comma."""
    lines = texts[:1]
    for text in texts[1:]:
        if width(lines[-1] + text) < 10 and not any("," in each for each in texts):
            lines[-1] += f",{text}"
        else:
            lines.append(text)
    return lines
