import csv
import io
import json
from decimal import Decimal
from fractions import Fraction

import mpmath
import pytest
from click.testing import CliRunner
from flint import arb, ctx

from symta.cli import main
from symta.errors import InputError
from symta.theory.curve import Curve
from symta.theory.exact import Bounds, significant
from symta.theory.printed import Agreement
from symta.theory.tables import tables


def run(*arguments):
    return CliRunner().invoke(main, ["tables", *arguments])


@pytest.fixture(scope="module")
def cells():
    return json.loads(run("--json", "--digits", "30").stdout)["cells"]


def test_cells_match_separately_computed_values(cells, shared):
    with open(shared / "papers" / "tables.csv") as file:
        rows = list(csv.DictReader(file))
    assert len(cells) == len(rows) == 100
    for cell, row in zip(cells, rows, strict=True):
        key = [cell[field] for field in ("table", "states", "rank", "printed")]
        assert list(map(str, key)) == [row[field] for field in ("table", "n_X", "M", "printed")]
        assert Decimal(cell["gain"]) == significant(Fraction(row["H_inf"]), 30)
        assert Decimal(cell["eps"]) == significant(Fraction(row["eps"]), 30)
        assert Decimal(cell["gain_lower"]) <= Decimal(row["H_inf"]) <= Decimal(cell["gain_upper"])


def test_rounding_is_told_from_misprints(cells):
    marked = {
        (cell["table"], cell["states"], cell["rank"]): cell["agreement"]
        for cell in cells
        if cell["agreement"] != Agreement.ROUNDED_UP
    }
    assert marked == {
        **dict.fromkeys([(1, 4, 2), (2, 5, 5), (4, 3, 5)], "misprint"),
        **dict.fromkeys([(1, 5, 5), (2, 4, 3), (3, 5, 5)], "rounded down"),
        (4, 2, 1): "limit",
    }
    assert [cell["gain"] for cell in cells if not cell["attained"]] == ["2." + "0" * 29]


@pytest.mark.parametrize(("states", "rank", "digits"), [(3, 2, 300), (10**6, 50, 60), (2, 64, 1)])
def test_every_digit_agrees_with_the_stationary_equation(states, rank, digits):
    (cell,) = tables(digits, numbers=[4], states=[states], ranks=[rank]).cells
    with mpmath.workdps(digits + 400):
        K, guess = mpmath.mpf(states) ** rank, mpmath.log(str(cell.least.eps))

        def stationary(t):
            e = mpmath.exp(t)
            return K * (1 - (1 - e) ** rank * (1 - rank * e * mpmath.log((1 - e) / e))) - 1

        e = mpmath.exp(mpmath.findroot(stationary, (guess, guess + 0.01), tol=0.1 ** (digits + 5)))
        gain = 1 / (K * rank * e * (1 - e) ** rank)
        assert cell.least.eps == Decimal(mpmath.nstr(e, digits))
        assert cell.least.gain == Decimal(mpmath.nstr(gain, digits))


def test_other_activations_have_their_closed_forms():
    def least(activation, states):
        found = tables(40, numbers=[4], states=[states], ranks=[1], activation=activation)
        assert found.cells[0].printed is None
        return str(found.cells[0].least.gain), found.cells[0].least.attained

    with mpmath.workdps(60):
        assert least("arctan", 2) == (mpmath.nstr(mpmath.pi / 2, 40, strip_zeros=False), False)
        assert least("softsign", 5) == (
            mpmath.nstr(4 + mpmath.sqrt(15), 40, strip_zeros=False),
            True,
        )
    assert least("tanh", 2) == ("1." + "0" * 39, False)
    assert least("hard-sigmoid", 5) == ("3." + "0" * 39, False)
    assert least("hard-sigmoid", 2) == ("3." + "0" * 39, True)


def test_a_wrong_guess_proves_nothing():
    curve = Curve.of("biasless", "exclusive", 3, 1, "logistic")
    with ctx.workprec(100):
        assert curve.valley(arb("0.12195"), arb("0.00001")) is not None
        for guess in ("0.12193", "0.12197", "0.4", "0"):
            assert curve.valley(arb(guess), arb("0.00001")) is None


def test_a_local_minimum_is_not_taken_for_the_infimum():
    curve = Curve.of("biasless", "exclusive", 1, 5, "logistic")
    assert curve.valley(curve.root(curve.descent, 30), arb("0.001")) is None


def test_digits_are_given_only_when_the_bounds_agree():
    assert Bounds(Fraction("0.1249"), Fraction("0.1251")).rounded(2) is None
    assert str(Bounds(Fraction("9.996"), Fraction("10.004")).rounded(3)) == "10.0"


def test_one_state_and_rank_zero():
    found = tables(3, states=[1], ranks=[0, 4], sharp=True)
    assert (found.cell(4, 1, 4).least.gain, found.cell(4, 1, 4).least.attained) == (0, False)
    assert found.cell(1, 1, 0).least.gain == 0
    assert found.cell(5, 1, 0).least.gain == 4
    assert all(cell.sharp.gain <= cell.least.gain for cell in found.cells)
    assert "0*" in str(found) and "<td>0*</td>" in found._repr_html_()


def test_grids_and_formats(tmp_path):
    grid = ["-t", "4", "--states", "2-3, 1e6", "-n", "3", "--ranks", "5", "--sharp"]
    rows = list(csv.DictReader(io.StringIO(run(*grid, "--format", "csv").stdout)))
    assert [(row["states"], row["printed"]) for row in rows] == [
        ("2", "8.18"),
        ("3", "9.69"),
        ("1000000", ""),
    ]
    assert rows[1]["sharp_gain"] == "5.36754" and rows[1]["attained"] == "true"
    assert "9.69     misprint" in run(*grid).stdout
    assert run(*grid, "-o", str(tmp_path / "t.json")).stdout == ""
    assert json.loads((tmp_path / "t.json").read_text())["cells"][1]["gain"] == "10.4487"
    assert "documentclass" in run(*grid, "--format", "latex").stdout
    assert "documentclass" not in run(*grid, "--fragment").stdout


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--digits 0", "at least 1"),
        ("--digits 1000000000", "at most 10,000"),
        ("--ranks=-1", "rank must be at least 0"),
        ("--ranks 65", "at most 64"),
        ("--states 0", "at least 1"),
        ("--states 1,000", "leading zero"),
        ("--states 5-2", "empty"),
        ("--states 2.5", "whole number"),
        ("--states 1-1e30", "cells"),
        ("--states 1-1000 --digits 1000", "in parts"),
        ("--table 6", "at most 5"),
        ("--activation relu", "choose from logistic"),
        ("--json --format csv", "different formats"),
        ("-o tables.pdf", "use .tex"),
    ],
)
def test_nonsense_is_refused_with_its_reason(arguments, reason):
    result = run(*arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert reason in result.stderr


def test_an_empty_grid_is_refused():
    with pytest.raises(InputError, match="empty"):
        tables(states=[])
