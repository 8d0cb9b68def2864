"""Tables 1-5 on any grid and to any precision, with the sharper bounds beside them."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR
from functools import cache
from html import escape
from itertools import islice, product
from typing import Any

from symta.errors import InputError, LimitError
from symta.limits import MAX_DIGITS, MAX_RANK, MAX_STATES, MAX_TABLE_CELLS, MAX_TABLE_DIGITS
from symta.theory.curve import Curve, whole_number
from symta.theory.enclosure import Infimum, decimal_text, infimum, significant
from symta.theory.printed import PRINTED, RANKS, STATES, Agreement, agreement
from symta.theory.strategies import ENCODINGS


@dataclass(frozen=True)
class Strategy:
    """What one of the paper's tables minimises."""

    encoding: str
    scaling: str
    title: str

    @property
    def equation(self) -> int:
        return ENCODINGS[self.encoding].equations[self.scaling]


STRATEGIES = {
    1: Strategy("biased", "sima", "biased, Šíma's scaling"),
    2: Strategy("biasless", "sima", "biasless, Šíma's scaling; also biased, exclusive"),
    3: Strategy("first-order", "sima", "first-order, Šíma's scaling"),
    4: Strategy("biasless", "exclusive", "biasless, exclusive scaling"),
    5: Strategy("first-order", "exclusive", "first-order, exclusive scaling"),
}


@dataclass(frozen=True)
class Cell:
    """The infimum of one condition at one size. Every digit of `least` and `sharp` is right."""

    table: int
    states: int
    rank: int
    least: Infimum
    printed: str | None  # The paper's figure, where it has one.
    agreement: Agreement | None
    sharp: Infimum | None  # The sharper bound for the same encoding, if it was asked for.


@dataclass(frozen=True)
class Tables:
    """Cells in order of table, states and rank. It prints as text and displays in Jupyter."""

    activation: str
    digits: int
    cells: tuple[Cell, ...]

    def cell(self, table: int, states: int, rank: int) -> Cell:
        for cell in self.cells:
            if (cell.table, cell.states, cell.rank) == (table, states, rank):
                return cell
        raise InputError(f"table {table} has no cell for {states} states and rank {rank}")

    def by_table(self) -> dict[int, list[Cell]]:
        groups: dict[int, list[Cell]] = {}
        for cell in self.cells:
            groups.setdefault(cell.table, []).append(cell)
        return groups

    def as_json(self) -> dict[str, Any]:
        cells = [self._fields(cell) for cell in self.cells]
        return {"activation": self.activation, "digits": self.digits, "cells": cells}

    def as_csv(self) -> str:
        rows = self.as_json()["cells"]
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(rows[0])
        for row in rows:
            writer.writerow(str(v).lower() if isinstance(v, bool) else v for v in row.values())
        return text.getvalue()

    def __str__(self) -> str:
        blocks = [
            f"{self.heading(table)}\n{_aligned(self.rows(cells))}"
            for table, cells in self.by_table().items()
        ]
        return "\n\n".join([*blocks, "\n".join(self.notes())])

    def _repr_html_(self) -> str:
        parts = []
        for table, cells in self.by_table().items():
            rows = (
                "".join(f"<{tag}>{escape(text)}</{tag}>" for text in row)
                for place, row in enumerate(self.rows(cells))
                for tag in ["td" if place else "th"]
            )
            body = "".join(f"<tr>{row}</tr>" for row in rows)
            parts.append(f"<table><caption>{escape(self.heading(table))}</caption>{body}</table>")
        return "".join([*parts, *(f"<p>{escape(note)}</p>" for note in self.notes())])

    def heading(self, table: int) -> str:
        strategy = STRATEGIES[table]
        return f"Table {table} (eq. {strategy.equation}, {self.activation}): {strategy.title}"

    def rows(self, cells: Sequence[Cell]) -> list[list[str]]:
        """A header, then one row of text for each cell."""
        columns = {"n": [str(c.states) for c in cells], "M": [str(c.rank) for c in cells]}
        optima = {("H", "eps"): [c.least for c in cells]}
        optima["sharper H", "its eps"] = [c.sharp for c in cells if c.sharp]
        for (gain, eps), found in optima.items():
            columns[gain] = [each.starred for each in found]
            columns[eps] = [decimal_text(each.eps) for each in found]
        columns["printed"] = [c.printed or "" for c in cells]
        columns[""] = [c.agreement or "" for c in cells]
        filled = [[head, *column] for head, column in columns.items() if any(column)]
        return list(map(list, zip(*filled, strict=True)))

    def notes(self) -> list[str]:
        notes = ["H is the infimum, rounded to nearest. A usable gain lies strictly above it."]
        if any(not v.attained for c in self.cells for v in (c.least, c.sharp) if v):
            notes.append("* A limit at the end of the range of eps, which no eps attains.")
        return notes

    def _fields(self, cell: Cell) -> dict[str, Any]:
        bounds = cell.least.bounds
        fields = {
            "table": cell.table,
            "states": cell.states,
            "rank": cell.rank,
            "gain": decimal_text(cell.least.gain),
            "eps": decimal_text(cell.least.eps),
            "printed": cell.printed,
            "attained": cell.least.attained,
            "agreement": cell.agreement and cell.agreement.value,
            "gain_lower": decimal_text(significant(bounds.lower, self.digits, ROUND_FLOOR)),
            "gain_upper": decimal_text(significant(bounds.upper, self.digits, ROUND_CEILING)),
        }
        if cell.sharp:
            fields["sharp_gain"] = decimal_text(cell.sharp.gain)
            fields["sharp_eps"] = decimal_text(cell.sharp.eps)
            fields["sharp_attained"] = cell.sharp.attained
        return fields


def tables(
    digits: int = 6,
    *,
    numbers: Iterable[int] = tuple(STRATEGIES),
    states: Iterable[int] = STATES,
    ranks: Iterable[int] = RANKS,
    activation: str = "logistic",
    sharp: bool = False,
    progress: Callable[[list[Any]], Iterable[Any]] = iter,
) -> Tables:
    """The tables with those `numbers` on the grid `states` by `ranks`; by default, the paper's."""
    digits = whole_number(digits, "the number of digits", 1, MAX_DIGITS)
    axes = (
        _axis(numbers, "a table's number", 1, len(STRATEGIES)),
        _axis(states, "the number of states", 1, MAX_STATES),
        _axis(ranks, "the rank", 0, MAX_RANK),
    )
    count = len(axes[0]) * len(axes[1]) * len(axes[2])
    if count > MAX_TABLE_CELLS or count * digits > MAX_TABLE_DIGITS:
        raise LimitError(
            f"{count:,} cells of {digits:,} digits are past the limits of {MAX_TABLE_CELLS:,} "
            f"cells and {MAX_TABLE_DIGITS:,} digits in all; ask for them in parts"
        )

    @cache
    def least(encoding: str, scaling: str, size: int, rank: int) -> Infimum:
        return infimum(Curve.of(encoding, scaling, size, rank, activation), digits)

    def cell(table: int, size: int, rank: int) -> Cell:
        strategy = STRATEGIES[table]
        found = least(strategy.encoding, strategy.scaling, size, rank)
        printed = PRINTED.get((table, size, rank)) if activation == "logistic" else None
        sharper = least(strategy.encoding, "sharp", size, rank) if sharp else None
        status = agreement(printed, found.bounds) if printed else None
        return Cell(table, size, rank, found, printed, status, sharper)

    return Tables(activation, digits, tuple(cell(*key) for key in progress(list(product(*axes)))))


def _axis(values: Iterable[int], meaning: str, least: int, most: int) -> list[int]:
    given = list(islice(values, MAX_TABLE_CELLS + 1)) if isinstance(values, Iterable) else [values]
    if not given:
        raise InputError(f"the grid is empty: {meaning} has no value")
    if len(given) > MAX_TABLE_CELLS:
        raise LimitError(f"the grid has more than {MAX_TABLE_CELLS:,} cells; ask for it in parts")
    return sorted({whole_number(value, meaning, least, most) for value in given})


def _aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
