"""Certificates that are kept in the repository still open whole, check and run."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import symta
from proofs.build import FOLDER, automata
from symta.certificates.storage import encode
from symta.report.document import report_tex

FIXTURES = Path(__file__).parent / "fixtures"
STORED = sorted(FIXTURES.glob("*/*.json"))


@pytest.mark.parametrize(("name", "automaton"), automata().items())
def test_each_example_has_a_certificate_that_checks(name, automaton):
    path = FOLDER / f"{name}.json"
    assert symta.check(path)
    assert symta.read_certificate(path).automaton == symta.complete(automaton)


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_certificate_opens_whole_and_checks(path):
    result, certificate = symta.check(path), symta.read_certificate(path)
    assert (result.valid, result.verdict) == (True, path.stem.split("-")[0])
    stored, again = json.loads(path.read_bytes()), json.loads(encode(replace(certificate)))
    for record in (stored, again):
        del record["about"]["claim"], record["about"]["trusted"]  # Their wording may improve.
    stored["about"]["origin"].setdefault("closest", None)  # Version 1 had no such note.
    assert stored == again
    assert certificate.verdict in report_tex(certificate)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*/tomita4.*")), ids=lambda path: path.name)
def test_a_released_network_is_proved_again(path):
    for module in {".pt": ["torch"], ".onnx": ["onnx"]}.get(path.suffix, []):
        pytest.importorskip(module)
    assert symta.certify(symta.example("tomita4"), weights=path).verdict == "proved"
