"""The tables of least gains in LaTeX, cut to fit the page of any paper."""

import textwrap
from collections.abc import Iterator, Sequence
from decimal import Decimal
from hashlib import sha256
from math import ceil
from typing import Any

from symta.report.latex import Table, Tex, render
from symta.theory.tables import STRATEGIES, Cell, Tables

# In digits: what fits across the standard classes' text, and across one of two columns.
PAGE, COLUMN = 80, 50
PADDING = 6.5  # A point, a power of ten less its exponent, and the gap between columns.
FLOAT_ROWS = 35  # A float cannot break across pages.
MOST_WAITING = 16  # LaTeX holds only so many floats.
LABELS = {
    "H": "$H$",
    "eps": r"$\epsilon$",
    "sharper H": "sharper $H$",
    "its eps": r"its $\epsilon$",
}
MARKS = {"rounded down": r"\dagger", "misprint": r"\ddagger", "limit": "*"}


def tables_latex(found: Tables, *, fragment: bool = False) -> str:
    """A fragment needs amsmath and booktabs."""
    parts = [part for cells in found.by_table().values() for part in _parts(found, cells)]
    body = "\\clearpage\n".join(map("".join, _runs(parts, MOST_WAITING)))
    return render("theory/tables.tex", fragment=fragment, body=Tex(body))


def figure(text: str) -> Tex:
    """A decimal, perhaps starred. One that is too long for a table may break at every tenth."""
    value = Decimal(plain := text.removesuffix("*"))
    digits, _, power = (f"{value:e}" if value and value.adjusted() < -3 else plain).partition("e")
    if len(digits) > COLUMN:
        digits = "\\hspace{0pt}%\n".join(textwrap.wrap(digits, 10))
    power = power and rf"${{\times}}10^{{{int(power)}}}$"
    return Tex(digits + power + r"\rlap{$^*$}" * (plain != text))


def _parts(found: Tables, cells: Sequence[Cell]) -> Iterator[Tex]:
    """A grid like the paper's if three ranks fit, else one figure to a row, else paragraphs."""
    printed = any(cell.printed for cell in cells)
    at = {(cell.states, cell.rank): _figures(cell, printed) for cell in cells}
    number, version = cells[0].table, sha256(str(at).encode()).hexdigest()[:8]
    label, states, ranks = f"symta:table-{number}", *(sorted(set(x)) for x in zip(*at, strict=True))
    about = {"strategy": STRATEGIES[number], "found": found, "cells": cells, "at": at}
    if found.digits >= COLUMN:
        yield render("theory/figures.tex", part=1, parts=1, label=label, version=version, **about)
        return
    power = max(abs(x.adjusted()) for cell in cells for x in (cell.least.gain, cell.least.eps))
    margin, size = len(str(states[-1])) + 11, found.digits + PADDING + len(str(power))
    across, names = int((PAGE - margin) / size), list(at[states[0], ranks[0]])
    grid = across >= max(min(3, len(ranks)), 2)
    keys, columns = ([(n,) for n in states], [(m,) for m in ranks]) if grid else (list(at), [()])
    depth = FLOAT_ROWS // (len(names) + 1)
    pieces = [(some, top) for top in _runs(columns, across or 1) for some in _runs(keys, depth)]

    def row(key: tuple, name: Tex, top: Sequence[tuple]) -> list[str]:
        sizes = [str(x) if name == names[0] else "" for x in key]  # On a block's first row alone.
        return [*sizes, name, *(at[key + m][name] for m in top)]

    for part, (some, top) in enumerate(pieces, 1):
        blocks = [[row(key, name, top) for name in names] for key in some]
        head = ["$n_X$", "", *(f"$M = {m}$" for (m,) in top)] if grid else ["$n_X$", "$M$", "", ""]
        caption = render("theory/caption.tex", part=part, parts=len(pieces), **about)
        layout = "rl".ljust(len(head), "r") if grid else "rrll"
        table = Table(caption, layout, head, blocks, margin + len(top) * size > COLUMN)
        own = label + f"-{part}" * (part > 1)
        yield render("exhibit.tex", exhibit=table, label=f"{own}:{version}")


def _figures(cell: Cell, printed: bool) -> dict[Tex, Tex]:
    texts = cell.columns()
    figures = {Tex(label): figure(texts[key]) for key, label in LABELS.items() if key in texts}
    mark = rf"\rlap{{$^{MARKS[cell.agreement]}$}}" if cell.agreement in MARKS else ""
    return figures | {Tex("printed"): Tex(texts["printed"] + mark)} if printed else figures


def _runs(items: Sequence[Any], length: int) -> Iterator[Sequence[Any]]:
    """As few as that length allows, and even."""
    length = ceil(len(items) / ceil(len(items) / length))
    return (items[start : start + length] for start in range(0, len(items), length))
