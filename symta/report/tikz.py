"""Plain TikZ pictures and plots. Scales are worked out here, so TeX sees only small numbers."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from math import ceil, floor, inf, log10
from typing import NamedTuple

from symta.report.latex import Tex
from symta.report.numbers import about

# Two colours that differ in grey and to colour-blind readers.
OURS, THEIRS = "blue!65!black", "orange!90!black"
FARTHEST = 100.0  # Centimetres.


def at(point: complex) -> str:
    """A point, given in centimetres."""
    return f"({round(point.real, 2) + 0:g},{round(point.imag, 2) + 0:g})"


def picture(commands: Iterable[str], options: str = "") -> Tex:
    lines = [rf"\begin{{tikzpicture}}[>=stealth,font=\footnotesize,{options}]", *commands]
    return Tex("\n".join([*lines, r"\end{tikzpicture}"]))


def line(points: Iterable[complex], style: str = "") -> str:
    return rf"\draw[{style}] {' -- '.join(place for place, _ in groupby(map(at, points)))};"


def label(point: complex, text: str, style: str = "") -> str:
    return rf"\node[{style}] at {at(point)} {{{text}}};"


def box(corner: complex, opposite: complex, style: str) -> str:
    return rf"\path[{style}] {at(corner)} rectangle {at(opposite)};"


def dots(points: Iterable[complex], style: str) -> str:
    circles = "\n".join(f"{place} circle (1.5pt)" for place in dict.fromkeys(map(at, points)))
    return rf"\filldraw[{style},solid,thin] {circles};"


class Axis(NamedTuple):
    """Maps [least, most] to [0, length] cm. If `powers`, the values are exponents of ten."""

    title: str
    least: float
    most: float
    length: float
    powers: bool = False

    @classmethod
    def around(cls, title: str, values: Sequence[float], length: float) -> "Axis":
        """A logarithmic axis, from one power of ten to another."""
        least = floor(log10(min(values)))
        return cls(title, least, max(ceil(log10(max(values))), least + 1), length, powers=True)

    def __call__(self, value: float) -> float:
        """The place of a value; one beyond the axis goes to its end."""
        return min(max(self.beyond(value), 0), self.length)

    def beyond(self, value: float) -> float:
        """The same for a line that will be clipped, kept within the lengths that TeX can hold."""
        if self.powers:
            value = log10(value) if value > 0 else -inf
        return min(max(self._place(value), -FARTHEST), FARTHEST)

    def steps(self) -> list[float]:
        """At most seven round values."""
        span = self.most - self.least
        unit = 10.0 ** floor(log10(span / 6))
        step = next(k * unit for k in (1, 2, 5, 10) if 6 * k * unit >= span)
        step = max(step, 1) if self.powers else step
        return [k * step for k in range(ceil(self.least / step), floor(self.most / step) + 1)]

    def ticks(self) -> list[tuple[float, str]]:
        def text(value: float) -> str:
            return f"$10^{{{value:.0f}}}$" if self.powers and value else about(value + self.powers)

        return [(self._place(value), text(value)) for value in self.steps()]

    def _place(self, value: float) -> float:
        return (value - self.least) / (self.most - self.least) * self.length


def side_axis(title: str, height: float, ticks: list[tuple[float, str]], x: float = 0) -> list[str]:
    """On the left of a frame, or on its right at `x`."""
    outward, style = (1, "right") if x else (-1, "left")
    commands = [label(x + 1.05 * outward + 0.5j * height, title, "rotate=90")]
    for place, text in ticks:
        commands.append(line([x + 1j * place, x + 1j * place + 0.08 * outward]))
        commands.append(label(x + 1j * place + 0.03 * outward, text, r"font=\scriptsize," + style))
    return commands


class Series(NamedTuple):
    """A line through some points, and dots. It is in the legend if it has a title."""

    style: str
    points: Sequence[tuple[float, float]]
    dots: Sequence[tuple[float, float]] = ()
    title: str = ""


def plot(x: Axis, y: Axis, series: Sequence[Series], per_row: int = 3) -> list[str]:
    """In a frame, below a legend with that many entries to a row."""
    corner = complex(x.length, y.length)
    commands = [rf"\begin{{scope}}\clip (0,0) rectangle {at(corner)};"]
    for style, points, _, _ in (each for each in series if each.points):
        commands.append(line((complex(x.beyond(u), y.beyond(v)) for u, v in points), style))
    commands += [r"\end{scope}", box(0, corner, "draw"), *side_axis(y.title, y.length, y.ticks())]
    commands += [dots((complex(x(u), y(v)) for u, v in s.dots), s.style) for s in series if s.dots]
    for place, text in x.ticks():
        commands.append(line([place, place - 0.08j]))
        commands.append(label(place - 0.38j, text, r"anchor=base,font=\scriptsize"))
    titled = [each for each in series if each.title]
    for k, (style, points, _, title) in enumerate(titled):
        row = (len(titled) - 1) // per_row - k // per_row
        left = complex(x.length * (k % per_row) / per_row, y.length + 0.25 + 0.35 * row)
        key = line([left, left + 0.5], style) if points else dots([left + 0.4], style)
        commands += [key, label(left + 0.5 - 0.08j, title, "anchor=base west")]
    return [*commands, label(x.length / 2 - 0.85j, x.title, "anchor=base")]


def shifted(commands: list[str], by: complex) -> list[str]:
    return [rf"\begin{{scope}}[shift={{{at(by)}}}]", *commands, r"\end{scope}"]
