import json

import pytest
from click.testing import CliRunner

from symta.cli import main
from symta.theory.errata import errata

FIGURES = {
    "Tables 1-5": "93 of the 100",
    "Section 5.1": "(3/4)H",
    "Eqs. 11-12": "the threshold unit has 0",
    "Eqs. 41 and 45": "0.640",
    "Eqs. 37-45": "M = 4",
    "Eqs. 20 and 25": "0.377",
    "Eq. 32": "0.05H",
    "After eq. 35": "0.483",
    "Before eq. 35": "0.216",
    "Eq. 44": "m = 3",
    "Eqs. 6 and 9-12, section 3.1": "to $q_2$, not $q_1$",
}


@pytest.mark.parametrize("erratum", errata(), ids=lambda erratum: erratum.place)
def test_the_fault_is_confirmed_by_running_it(erratum):
    assert erratum.confirmed is True
    assert FIGURES[erratum.place] in erratum.counterexample


def test_the_command_names_the_text_that_was_checked():
    found = json.loads(CliRunner().invoke(main, ["derive", "--errata", "--json"]).stdout)
    assert "preprint of 2 November 2001" in found["source"]
    assert len(found["errata"]) == len(FIGURES)
    assert CliRunner().invoke(main, ["derive", "--errata"]).stdout.count("(confirmed)") == 11
