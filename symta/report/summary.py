"""The summary of a batch, as CSV and as LaTeX.

A row maps each of COLUMNS to its value; a missing one is empty. The verdict may also be "error".
"""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from statistics import geometric_mean
from typing import Any

from symta.report.latex import Tex, abridged, escape, name, render
from symta.report.numbers import ABSENT, eps_bound, fixed, size, whole
from symta.text import spelled_out

COLUMNS = (
    "file",
    "folder",
    "verdict",
    "states",
    "max_rank",
    "gain",
    "eps",
    "float_eps",
    "max_weight",
    "paper_gain",
    "message",
)
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
LONGEST_FILE, LONGEST_MESSAGE = 120, 400

_NUMBERS: dict[str, Callable[[Any], Tex]] = {
    "states": whole,
    "max_rank": whole,
    "gain": size,
    "max_weight": size,
    "paper_gain": fixed,
    "eps": eps_bound,
    "float_eps": eps_bound,
}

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
    return render(
        "summary.tex",
        count=whole(len(rows)),
        verdicts={v: whole(n) for v, n in sorted(Counter(r["verdict"] for r in rows).items())},
        ratio=fixed(geometric_mean(ratios)) if ratios else None,
        rows=list(map(_line, rows)),
    )


def _line(row: Row) -> tuple[Tex, Tex]:
    """The cells, and the message that goes beneath them."""
    file = str(row["file"])
    numbers = (ABSENT if row.get(key) is None else show(row[key]) for key, show in _NUMBERS.items())
    cells = " & ".join([name(file, LONGEST_FILE), escape(row["verdict"]), *numbers])
    return Tex(cells), escape(abridged(str(row.get("message") or ""), LONGEST_MESSAGE))
