import csv
import io

import numpy as np
import pytest

from symta.report.pdf import typeset
from symta.report.summary import COLUMNS, summary_csv, summary_tex
from tests.report.samples import AWKWARD
from tests.report.tex import engines, needs, squeezed, text_of

PROVED = {
    "file": "a.dot",
    "folder": "a",
    "verdict": "proved",
    "states": 1_000_000,
    "max_rank": 64,
    "gain": np.float64(1234.56789),
    "eps": 1.2345678e-125,
    "float_eps": 0.49999999,
    "max_weight": 5.0,
    "paper_gain": 10.0,
    "message": None,
}


def read(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_csv_keeps_exact_numbers_and_whole_names():
    error = {"file": 'é,"x";y', "verdict": "error", "message": "one\r\ntwo"}
    proved, failed = read(summary_csv([PROVED, error]))
    assert tuple(proved) == COLUMNS
    assert (float(proved["eps"]), float(proved["gain"])) == (PROVED["eps"], PROVED["gain"])
    assert (failed["file"], failed["gain"], failed["message"]) == ('é,"x";y', "", r"one\r\ntwo")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "＝1"])
def test_formulas_stay_text(name):
    (row,) = read(
        summary_csv([{"file": name, "folder": name, "verdict": "error", "message": name}])
    )
    assert row["file"] == row["folder"] == row["message"] == "'" + name


@engines
def test_the_table_runs_over_pages_cleanly(engine):
    needs(engine)
    errors = [{"file": name, "verdict": "error", "message": name} for name in AWKWARD]
    rows = [*errors, {**PROVED, "verdict": "undecided"}, *[PROVED] * 100]
    result = typeset(summary_tex(rows), engine)
    text = text_of(result.pdf)
    assert not result.blemishes
    assert text.count("a.dot") == 101 and r"\input{x}" in text and "2.00times" in squeezed(text)


def test_an_empty_batch_has_a_summary():
    needs("pdflatex")
    assert read(summary_csv([])) == []
    assert "Files: 0" in text_of(typeset(summary_tex([]), "pdflatex").pdf)
