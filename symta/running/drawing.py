"""A traced input as a picture, root at the top: SVG, or DOT for Graphviz."""

from html import escape
from typing import NamedTuple

import numpy as np

from symta.arrays import Floats

_MOST_BARS = 64
_LINE, _CHARACTER, _BARS, _PAD, _GAP = 15, 7.3, 18, 8, 26  # In pixels, at a 12-pixel font.


class Box(NamedTuple):
    lines: list[str]
    children: list[int]
    bars: Floats  # One for each state unit.


def dot(boxes: list[Box]) -> str:
    lines = ["digraph trace {", "  ordering=out;", '  node [shape=box, fontname="monospace"];']
    for v, box in enumerate(boxes):
        head, *rest = map(escape, box.lines)
        lines.append(f"  {v} [label=<{'<br/>'.join([f'<b>{head} </b>', *rest])}>];")
        lines += [f"  {v} -> {child} [dir=back];" for child in box.children]
    return "\n".join([*lines, "}\n"]).replace("\\", "&#92;&#92;")


def svg(boxes: list[Box]) -> str:
    width = _CHARACTER * max(len(line) for box in boxes for line in box.lines) + 2 * _PAD
    height = _LINE * len(boxes[0].lines) + _BARS + 2 * _PAD
    columns, rows = _layout(boxes)
    x, y = _PAD + columns * (width + _PAD), _PAD + rows * (height + _GAP)
    size = f"{x.max() + width + _PAD:.0f}", f"{y.max() + height + _PAD:.0f}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}" '
        f'viewBox="0 0 {size[0]} {size[1]}" font-family="monospace" font-size="12" '
        'text-anchor="middle">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for v, box in enumerate(boxes):
        for position, child in enumerate(box.children, 1):
            start = x[v] + width * position / (len(box.children) + 1)
            path = f"M{start:.1f} {y[v] + height}L{x[child] + width / 2:.1f} {y[child]}"
            parts.append(f'<path d="{path}" stroke="#667"/>')
    for v, box in enumerate(boxes):
        parts.append(f'<g transform="translate({x[v]:.1f} {y[v]})">{_card(box, width, height)}</g>')
    return "\n".join([*parts, "</svg>\n"])


def _layout(boxes: list[Box]) -> tuple[np.ndarray, np.ndarray]:
    """A node lies below all its parents, and over its children where there is room."""
    rows, columns = np.zeros(len(boxes), dtype=int), np.zeros(len(boxes))
    for v in reversed(range(len(boxes))):
        below = boxes[v].children
        rows[below] = np.maximum(rows[below], rows[v] + 1)
    free, leaves = np.zeros(rows.max() + 1), 0
    for v, box in enumerate(boxes):
        wanted = columns[box.children].mean() if box.children else leaves
        columns[v] = max(wanted, free[rows[v]])
        free[rows[v]] = columns[v] + 1
        leaves += not box.children
    return columns, rows


def _card(box: Box, width: float, height: float) -> str:
    parts = [f'<rect width="{width:.1f}" height="{height}" rx="5" fill="#f4f6fa" stroke="#667"/>']
    for k, line in enumerate(box.lines):
        place = f'x="{width / 2:.1f}" y="{_PAD + _LINE * k + 10}"'
        parts.append(f'<text {place} font-weight="{400 if k else 700}">{escape(line)}</text>')
    sizes = np.clip(np.nan_to_num(abs(box.bars)), 0, 1)
    groups = np.array_split(sizes, max(1, min(len(sizes), _MOST_BARS)))
    step = (width - 2 * _PAD) / len(groups)
    for k, group in enumerate(groups):
        tall = 0.5 + _BARS * group.max(initial=0)
        place = f'x="{_PAD + k * step:.1f}" y="{height - _PAD - tall:.1f}"'
        parts.append(
            f'<rect {place} width="{0.85 * step:.1f}" height="{tall:.1f}" fill="#2a6fb0"/>'
        )
    return "".join(parts)
