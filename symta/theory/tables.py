"""Tables 1-5 on any grid and to any precision, with the sharper bounds beside them."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR
from functools import cache
from html import escape
from itertools import groupby, islice, product
from typing import Any, NamedTuple

from symta.errors import InputError, LimitError
from symta.limits import MAX_DIGITS, MAX_RANK, MAX_STATES, MAX_TABLE_CELLS, MAX_TABLE_DIGITS
from symta.theory.curve import Curve, Infimum
from symta.theory.exact import decimal_text, significant, whole_number
from symta.theory.printed import PRINTED, RANKS, STATES, Agreement, agreement


class Strategy(NamedTuple):
    """What one of the paper's tables minimises."""

    encoding: str
    scaling: str
    equation: int
    title: str


STRATEGIES = {
    1: Strategy("biased", "sima", 37, "biased, Šíma's scaling"),
    2: Strategy("biasless", "sima", 38, "biasless, Šíma's scaling; also biased, exclusive"),
    3: Strategy("first-order", "sima", 41, "first-order, Šíma's scaling"),
    4: Strategy("biasless", "exclusive", 43, "biasless, exclusive scaling"),
    5: Strategy("first-order", "exclusive", 45, "first-order, exclusive scaling"),
}


class Cell(NamedTuple):
    """The infimum of one condition at one size. Every digit of `least` and `sharp` is right."""

    table: int
    states: int
    rank: int
    least: Infimum
    printed: str | None  # The paper's figure, where it has one.
    sharp: Infimum | None  # The sharper bound for the same encoding, if it was asked for.

    @property
    def agreement(self) -> Agreement | None:
        return agreement(self.printed, self.least.bounds) if self.printed else None

    def fields(self, digits: int) -> dict[str, Any]:
        least, sharp = self.least, self.sharp
        fields = {
            "table": self.table,
            "states": self.states,
            "rank": self.rank,
            "gain": decimal_text(least.gain),
            "eps": decimal_text(least.eps),
            "printed": self.printed,
            "attained": least.attained,
            "agreement": self.agreement and self.agreement.value,
            "gain_lower": decimal_text(significant(least.bounds.lower, digits, ROUND_FLOOR)),
            "gain_upper": decimal_text(significant(least.bounds.upper, digits, ROUND_CEILING)),
        }
        if sharp:
            gain, eps = decimal_text(sharp.gain), decimal_text(sharp.eps)
            fields.update(sharp_gain=gain, sharp_eps=eps, sharp_attained=sharp.attained)
        return fields

    def columns(self) -> dict[str, str]:
        """Its row in a table for people, by heading."""
        row = {"n": str(self.states), "M": str(self.rank)}
        row |= {"H": self.least.starred, "eps": decimal_text(self.least.eps)}
        if self.sharp:
            row |= {"sharper H": self.sharp.starred, "its eps": decimal_text(self.sharp.eps)}
        return row | {"printed": self.printed or "", "": self.agreement or ""}


@dataclass(frozen=True)
class Tables:
    """Cells in order of table, states and rank. It prints as text and displays in Jupyter."""

    activation: str
    digits: int
    cells: tuple[Cell, ...]

    def cell(self, table: int, states: int, rank: int) -> Cell:
        for cell in self.cells:
            if cell[:3] == (table, states, rank):
                return cell
        raise InputError(f"table {table} has no cell for n_X = {states} and M = {rank}")

    def by_table(self) -> dict[int, list[Cell]]:
        return {table: list(cells) for table, cells in groupby(self.cells, lambda c: c.table)}

    def as_json(self) -> dict[str, Any]:
        cells = [cell.fields(self.digits) for cell in self.cells]
        return {"activation": self.activation, "digits": self.digits, "cells": cells}

    def as_csv(self) -> str:
        rows, text = self.as_json()["cells"], io.StringIO()
        values = ([str(v).lower() if isinstance(v, bool) else v for v in r.values()] for r in rows)
        csv.writer(text, lineterminator="\n").writerows([rows[0], *values])
        return text.getvalue()

    def __str__(self) -> str:
        lines = []
        for heading, rows in self._shown():
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            padded = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
            lines += [heading, *padded, ""]
        return "\n".join([*lines, *self._notes()])

    def _repr_html_(self) -> str:
        def tagged(tag: str, texts: Iterable[str]) -> str:
            return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

        page = ""
        for heading, rows in self._shown():
            body = (f"<tr>{tagged('td' if k else 'th', row)}</tr>" for k, row in enumerate(rows))
            page += f"<table>{tagged('caption', [heading])}{''.join(body)}</table>"
        return page + tagged("p", self._notes())

    def _shown(self) -> Iterable[tuple[str, list[Sequence[str]]]]:
        """Each table's heading, and its header and rows without the empty columns."""
        for table, cells in self.by_table().items():
            rows, (*_, equation, title) = [cell.columns() for cell in cells], STRATEGIES[table]
            header = [key for key in rows[0] if any(row[key] for row in rows)]
            heading = f"Table {table} (eq. {equation}, {self.activation}): {title}"
            yield heading, [header, *([row[key] for key in header] for row in rows)]

    def _notes(self) -> Iterable[str]:
        yield "H is the infimum, rounded to nearest. A usable gain lies strictly above it."
        if any(not v.attained for c in self.cells for v in (c.least, c.sharp) if v):
            yield "* A limit at the end of the range of eps, which no eps attains."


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
        return Curve.of(encoding, scaling, size, rank, activation).infimum(digits)

    def cell(table: int, size: int, rank: int) -> Cell:
        encoding, scaling, *_ = STRATEGIES[table]
        printed = PRINTED.get((table, size, rank)) if activation == "logistic" else None
        sharper = least(encoding, "sharp", size, rank) if sharp else None
        return Cell(table, size, rank, least(encoding, scaling, size, rank), printed, sharper)

    return Tables(activation, digits, tuple(cell(*key) for key in progress(list(product(*axes)))))


def _axis(values: Iterable[int], meaning: str, least: int, most: int) -> list[int]:
    given = list(islice(values, MAX_TABLE_CELLS + 1)) if isinstance(values, Iterable) else [values]
    if not given:
        raise InputError(f"the grid is empty: {meaning} has no value")
    if len(given) > MAX_TABLE_CELLS:
        raise LimitError(f"the grid has more than {MAX_TABLE_CELLS:,} cells; ask for it in parts")
    return sorted({whole_number(value, meaning, least, most) for value in given})
