"""The summary of a batch, as CSV and as LaTeX.

A row maps each of COLUMNS to its value; a missing one is empty. The verdict may also be "error".
"""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Mapping
from statistics import geometric_mean
from typing import Any

from symta.report import numbers
from symta.report.latex import render
from symta.text import spelled_out

FIGURES = ("states", "max_rank", "gain", "eps", "float_eps", "max_weight", "paper_gain")
COLUMNS = ("file", "folder", "verdict", *FIGURES, "message")
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")

Row = Mapping[str, Any]


def summary_csv(rows: Iterable[Row]) -> str:
    """Exact numbers. Text that a spreadsheet would run as a formula gets an apostrophe first."""
    text = io.StringIO()
    # Quoted text stays in one cell where a spreadsheet splits at semicolons or tabs as well.
    csv.writer(text, lineterminator="\n").writerow(COLUMNS)
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(row.get(column)) for column in COLUMNS] for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = spelled_out(str(value))
    return "'" + text if text.lstrip().startswith(FORMULA_STARTS) else text


def summary_tex(rows: Iterable[Row]) -> str:
    """A whole document, with one line for each file."""
    rows = list(rows)
    ratios = [
        row["paper_gain"] / row["max_weight"]
        for row in rows
        if row["verdict"] == "proved" and row.get("gain") and row.get("paper_gain")
    ]
    verdicts, ratio = Counter(row["verdict"] for row in rows), ratios and geometric_mean(ratios)
    return render("summary.tex", n=numbers, rows=rows, verdicts=verdicts, ratio=ratio)
