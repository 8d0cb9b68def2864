"""Small automata for a notebook: a state diagram for words, and a little tree for each rule."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from symta.automata.layout import LETTER, LINE, state_diagram

MOST_TILES, LONGEST = 40, 18  # Rules; characters in a label.
PIXELS, RADIUS = 44, 0.34  # In a centimetre; of a state, in centimetres.

Rule = tuple[str, list[int], int]  # A label, the children and the target.


class State(NamedTuple):
    text: str
    accepts: bool

    @property
    def reach(self) -> float:
        return max(RADIUS, LETTER * len(self.text) / 2 + 0.15)


def drawing(states: Sequence[State], rules: Sequence[Rule], words: bool) -> str:
    """Empty if the automaton is too large to be legible."""
    texts = [*(state.text for state in states), *(text for text, _, _ in rules)]
    if not rules or max(map(len, texts)) > LONGEST:
        return ""
    if not words:
        return "".join(_tile(states, *rule) for rule in rules) if len(rules) <= MOST_TILES else ""
    start = next(target for _, below, target in rules if not below)
    moves = [(below[0], text, target) for text, below, target in rules if below]
    shown = {q: states[q].text for q in (start, *(q for move in moves for q in move[::2]))}
    if (diagram := state_diagram(shown, moves, len)) is None:
        return ""
    place, edges = diagram
    marks = [_arrow(place[start] - states[start].reach - np.array([0.55, 0]))]
    labels = []
    for (_, q), (lines, arc, centre) in edges.items():
        if arc is None:
            away = 1j if place[q].imag >= 0 else -1j
            path = place[q] + away * (0.53 + 0.25 * np.exp(1j * np.linspace(-2.4, 2.4, 17)))
            centre = place[q] + away * (0.82 + LINE * len(lines) / 2)
        else:
            path = np.array(arc.points())
            across, up = abs((path - place[q]).real), abs((path - place[q]).imag)
            path = path[(across > states[q].reach + 0.1) | (up > RADIUS + 0.1)]
            heading = (place[q] - path[-1]) / abs(place[q] - path[-1])
            path = np.append(
                path, place[q] - complex(heading.real * states[q].reach, heading.imag * RADIUS)
            )
        marks.append(_arrow(path))
        labels += [
            _text(centre + 0.5j * LINE * (len(lines) - 1 - 2 * k), x) for k, x in enumerate(lines)
        ]
    marks += [_state(states[q], place[q]) for q in shown]
    return _picture(marks + labels, np.array([*place.values()]), 1.4 + 1.3j)


def _tile(states: Sequence[State], text: str, below: list[int], target: int) -> str:
    widest = max(states[q].reach for q in (target, *below)) + 0.05
    places = (2 * np.arange(len(below)) + 1 - len(below)) * widest - 0.85j
    marks = [_text(0j, text), _arrow(np.array([0.2j, 0.5j])), _state(states[target], 0.85j)]
    for q, place in zip(below, places, strict=True):
        marks += [_line([place, -0.2j]), _state(states[q], place)]
    rim = complex(max(widest, LETTER * len(text) / 2) + 0.25, 0.6)
    return _picture(marks, np.append(places, [0.85j, -0.85j]), rim)


def _picture(marks: list[str], points: Any, rim: complex) -> str:
    corner = complex(points.real.min() - rim.real, points.imag.max() + rim.imag)
    width, height = (
        round(PIXELS * (np.ptp(x) + 2 * y))
        for x, y in ((points.real, rim.real), (points.imag, rim.imag))
    )
    return (
        f'<svg viewBox="{_at(corner)} {width} {height}" width="{width}" font-family="monospace" '
        'font-size="11" text-anchor="middle" style="max-width:100%;background:white">'
        f"{''.join(marks)}</svg>"
    )


def _state(state: State, centre: complex) -> str:
    def border(inset: float) -> str:
        x, y = _at(centre + complex(inset - state.reach, RADIUS - inset)).split()
        width, height = (round(2 * PIXELS * (half - inset)) for half in (state.reach, RADIUS))
        size = f'width="{width}" height="{height}" rx="{height // 2}"'
        return f'<rect x="{x}" y="{y}" {size} fill="white" stroke="black"/>'

    return border(0) + border(0.07) * state.accepts + _text(centre, state.text)


def _arrow(path: Any) -> str:
    back = (path[-2] - path[-1]) / abs(path[-2] - path[-1]) * 0.17
    return _line([*path, path[-1] + back * (1 + 0.35j), path[-1] + back * (1 - 0.35j), path[-1]])


def _line(points: Sequence[complex]) -> str:
    return f'<polyline points="{" ".join(map(_at, points))}" fill="none" stroke="black"/>'


def _text(centre: complex, text: str) -> str:
    x, y = _at(centre - 0.08j).split()
    halo = 'stroke="white" stroke-width="5" paint-order="stroke"'
    return f'<text x="{x}" y="{y}" {halo}>{escape(text)}</text>'


def _at(point: complex) -> str:
    return f"{round(PIXELS * point.real)} {round(-PIXELS * point.imag)}"
