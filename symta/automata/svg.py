"""Small automata for a notebook: a state diagram for words, and a little tree for each rule."""

from html import escape
from typing import Any, NamedTuple

import numpy as np

from symta.automata.layout import LETTER, LINE, Rule, state_diagram

MOST_TILES, LONGEST = 40, 18  # Rules; characters in a label.
PIXELS, RADIUS = 44, 0.34  # In a centimetre; of a state, in centimetres.


class State(NamedTuple):
    text: str
    accepts: bool

    @property
    def corner(self) -> complex:
        """The lower right one, from its centre."""
        return complex(max(RADIUS, LETTER * len(self.text) / 2 + 0.15), -RADIUS)

    def at(self, centre: complex) -> str:
        borders = ""
        for corner in (self.corner, self.corner - (0.07 - 0.07j))[: 1 + self.accepts]:
            (x, y), (width, height) = _pixels(centre - corner), _pixels(2 * corner)
            size = f'width="{width}" height="{height}" rx="{height // 2}"'
            borders += f'<rect x="{x}" y="{y}" {size} fill="white" stroke="black"/>'
        return borders + _text(centre, self.text)


def drawing(states: list[State], rules: list[Rule], sink: int, words: bool) -> str:
    """Empty if the automaton is too large to be legible."""
    texts = [state.text for state in states]
    if not rules or max(map(len, [*texts, *(text for text, _, _ in rules)])) > LONGEST:
        return ""
    if not words:
        return "".join(_tile(states, *rule) for rule in rules) if len(rules) <= MOST_TILES else ""
    if (diagram := state_diagram(texts, rules, sink, len)) is None:
        return ""
    place, edges = diagram
    start, labels = next(iter(place)), []
    marks = [_arrow(place[start] - states[start].corner.real - np.array([0.55, 0]))]
    for (_, q), (lines, arc, centre) in edges.items():
        if arc is None:
            away = 1j if place[q].imag >= 0 else -1j
            path = away * (0.53 + 0.25 * np.exp(1j * np.linspace(-2.4, 2.4, 17)))
            centre = place[q] + away * (0.82 + LINE * len(lines) / 2)
        else:  # It stops on the target's border.
            path, corner = np.array(arc.points()) - place[q], states[q].corner
            path = path[(abs(path.real) > corner.real + 0.1) | (abs(path.imag) > RADIUS + 0.1)]
            back = path[-1] / abs(path[-1])
            path = np.append(path, complex(back.real * corner.real, back.imag * RADIUS))
        marks.append(_arrow(place[q] + path))
        top = centre + 0.5j * LINE * (len(lines) - 1)
        labels += [_text(top - 1j * LINE * k, line) for k, line in enumerate(lines)]
    marks += [states[q].at(point) for q, point in place.items()]
    return _picture(marks + labels, np.array([*place.values()]), 1.4 - 1.3j)


def _tile(states: list[State], text: str, below: list[int], target: int) -> str:
    widest = max(states[q].corner.real for q in (target, *below)) + 0.05
    places = (2 * np.arange(len(below)) + 1 - len(below)) * widest - 0.85j
    marks = [_text(0j, text), _arrow([0.2j, 0.5j]), states[target].at(0.85j)]
    marks += [_line(x, -0.2j) + states[q].at(x) for q, x in zip(below, places, strict=True)]
    rim = complex(max(widest, LETTER * len(text) / 2) + 0.25, -0.6)
    return _picture(marks, np.append(places, [0.85j, -0.85j]), rim)


def _picture(marks: list[str], points: Any, rim: complex) -> str:
    """`rim` leads from a point to the lower right corner of the room that it needs."""
    x, y = _pixels(complex(points.real.min(), points.imag.max()) - rim)
    width, height = _pixels(complex(np.ptp(points.real), -np.ptp(points.imag)) + 2 * rim)
    return (
        f'<svg viewBox="{x} {y} {width} {height}" width="{width}" font-family="monospace" '
        'font-size="11" text-anchor="middle" style="max-width:100%;background:white">'
        f"{''.join(marks)}</svg>"
    )


def _arrow(path: Any) -> str:
    back = (path[-2] - path[-1]) / abs(path[-2] - path[-1]) * 0.17
    return _line(*path, path[-1] + back * (1 + 0.35j), path[-1] + back * (1 - 0.35j), path[-1])


def _line(*points: complex) -> str:
    listed = " ".join(f"{x} {y}" for x, y in map(_pixels, points))
    return f'<polyline points="{listed}" fill="none" stroke="black"/>'


def _text(centre: complex, text: str) -> str:
    x, y = _pixels(centre - 0.08j)
    halo = 'stroke="white" stroke-width="5" paint-order="stroke"'
    return f'<text x="{x}" y="{y}" {halo}>{escape(text)}</text>'


def _pixels(point: complex) -> tuple[int, int]:
    """In SVG, y runs downwards."""
    return round(PIXELS * point.real), round(-PIXELS * point.imag)
