"""A table of rules, as a notebook shows it."""

from collections.abc import Iterable
from html import escape
from itertools import islice

from symta.automata.names import counted
from symta.text import shortened

_SHOWN = 24


def html_table(
    title: str, lines: list[str], heads: list[str], rows: Iterable[list[str]], total: int
) -> str:
    """The lines, and the first of `total` rows. Every name is shown as text."""
    table = _row("th", heads) + "".join(_row("td", cells) for cells in islice(rows, _SHOWN))
    # The classes keep MathJax from typesetting names that hold dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><b>{_text(title)}</b>: '
        f"{'<br>'.join(map(_text, lines))}<table>{table}</table>"
        f"{'and ' + counted(total - _SHOWN, 'more rule') if total > _SHOWN else ''}</div>"
    )


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"


def _text(text: str) -> str:
    return escape(shortened(text, 200))
