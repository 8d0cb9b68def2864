"""Plain TikZ pictures and plots. Scales are worked out here, so TeX sees only small numbers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil, floor, inf, log10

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


def dot(point: complex, style: str) -> str:
    return rf"\path[{style}] {at(point)} circle (1.7pt);"


@dataclass(frozen=True)
class Axis:
    """Maps [least, most] to [0, length] cm. If `powers`, the values are exponents of ten."""

    least: float
    most: float
    length: float
    powers: bool = False

    @classmethod
    def around(cls, values: Sequence[float], length: float) -> "Axis":
        """A logarithmic axis, from one power of ten to another."""
        least = floor(log10(min(values)))
        return cls(least, max(ceil(log10(max(values))), least + 1), length, powers=True)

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


def left_axis(y: Axis, title: str) -> list[str]:
    commands = [label(-1.05 + 0.5j * y.length, title, "rotate=90")]
    for place, text in y.ticks():
        commands.append(line([1j * place, 1j * place - 0.08]))
        commands.append(label(1j * place - 0.03, text, r"left,font=\scriptsize"))
    return commands


def frame(x: Axis, y: Axis, x_title: str, y_title: str) -> list[str]:
    commands = [box(0, complex(x.length, y.length), "draw"), *left_axis(y, y_title)]
    for place, text in x.ticks():
        commands.append(line([place, place - 0.08j]))
        commands.append(label(place - 0.38j, text, r"anchor=base,font=\scriptsize"))
    return [*commands, label(x.length / 2 - 0.85j, x_title, "anchor=base")]


def shifted(commands: list[str], by: complex) -> list[str]:
    return [rf"\begin{{scope}}[shift={{{at(by)}}}]", *commands, r"\end{scope}"]


def clipped(commands: list[str], corner: complex) -> list[str]:
    return [rf"\begin{{scope}}\clip (0,0) rectangle {at(corner)};", *commands, r"\end{scope}"]


def legend(entries: Sequence[tuple[str, str]], start: complex) -> list[str]:
    """Titles and the styles of their lines, in a row."""
    commands = []
    for k, (title, style) in enumerate(entries):
        left = start + 2.05 * k
        commands.append(line([left, left + 0.5], style))
        commands.append(label(left + 0.5 - 0.08j, title, "anchor=base west"))
    return commands
