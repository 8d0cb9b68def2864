"""The table of rounding errors is that of the theorem, and fits the number formats."""

import re
from pathlib import Path

import numpy as np
import pytest

from symta.checker.arithmetics import ROUNDING, covered_by

THEOREM = (Path(__file__).parents[2] / "proofs/soundness.md").read_text("utf-8")
FINEST_FIRST = ["real", "float64", "float32", "float16", "bfloat16"]


def number(text):
    if power := re.search("2([⁻⁰¹²³⁴-⁹]+)", text):
        return 2.0 ** int(power[1].translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")))
    return float(text.replace("none", "inf"))


@pytest.mark.parametrize("name", FINEST_FIRST)
def test_the_errors_are_those_of_section_3(name):
    (row,) = re.findall(rf"^\| `{name}` \|(.*)\|$", THEOREM, re.MULTILINE)
    r = ROUNDING[name]
    assert [r.u, r.u_a, r.u_s, r.delta, r.eta, r.largest] == [*map(number, row.split("|"))]


@pytest.mark.parametrize("name", FINEST_FIRST)
def test_the_formats_are_those_of_ieee_754(name):
    """bfloat16 is the upper half of a float32. Only float16 counts on subnormal numbers."""
    info, r = np.finfo({"real": "float64", "bfloat16": "float32"}.get(name, name)), ROUNDING[name]
    assert r.bits == info.nmant + 1 - 16 * (name == "bfloat16")
    assert 2.0**r.least_exponent == (info.smallest_subnormal if name == "float16" else info.tiny)
    assert name == "real" or (r.u == 2.0**-r.bits and r.largest <= info.max)


@pytest.mark.parametrize("name", FINEST_FIRST)
def test_a_claim_extends_to_the_finer_arithmetics_and_no_other(name):
    finer = FINEST_FIRST[: min(FINEST_FIRST.index(name), 3)]
    assert covered_by(name) == (*finer, name)
    for other in map(ROUNDING.get, finer):
        assert np.less_equal(other[3:8], ROUNDING[name][3:8]).all()
        assert other.largest >= ROUNDING[name].largest
