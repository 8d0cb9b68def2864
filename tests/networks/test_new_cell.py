"""The cell on the contributors' page needs nothing but its one function."""

import re
from pathlib import Path

import numpy as np
import pytest

import symta
from symta.networks.cells import Linear
from symta.networks.graph import Array, OneHot, network_of, zeros

PAGE = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text("utf-8")
ENDS_IN_B = symta.from_regex("(a|b)*b")
WORDS = ["a", "b", "a b", "b b a", "a a a b"]


def network(gate):
    """With the gate open, the unit takes the sign of the last letter."""
    scope = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], scope)
    ih = Linear(Array("W", np.array([[gate, gate], [-2.0, 2.0]])))
    hh = [Linear(Array(name, np.array([[0.25]]))) for name in ("U_f", "U_h")]
    head = Linear(Array("V", np.array([[1.0], [-1.0]])), Array("c", np.array([-0.125, 0.125])))

    def cell(symbol, below):
        if not below:
            return zeros(1)
        return scope["minimal_gated_unit"](ih, hh, OneHot("ab".index(symbol.name)), *below)

    return network_of(ENDS_IN_B.symbols, ENDS_IN_B.outputs, 1, cell, head)


def by_hand(gate, word):
    h = 0.0
    for letter in word:
        write = 1 / (1 + np.exp(-gate - h / 4))
        h += write * (np.tanh((2 if letter == "b" else -2) + write * h / 4) - h)
    return [h - 0.125, 0.125 - h]


def test_it_is_proved_checked_run_and_reported(tmp_path):
    symta.write_certificate(symta.certify(ENDS_IN_B, weights=network(3.0)), tmp_path / "c.json")
    assert symta.check(tmp_path / "c.json")
    assert symta.run(tmp_path / "c.json", WORDS) == symta.run(ENDS_IN_B, WORDS)
    assert "proved" in symta.write_report(tmp_path / "c.json", tmp_path, pdf=False).tex.read_text()


def test_it_is_refuted_where_the_gate_barely_opens():
    certificate = symta.certify(ENDS_IN_B, weights=network(-1.0))
    assert certificate.verdict == "refuted"
    accept, reject = by_hand(-1.0, certificate.counterexample_word)
    assert certificate.logits == pytest.approx([accept, reject])
    assert (accept > reject) != (certificate.counterexample_word[-1] == "b")


def test_it_is_exported(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    certificate = symta.certify(ENDS_IN_B, weights=network(3.0))
    path = symta.export_network(certificate, tmp_path / "cell.onnx").path
    session = onnxruntime.InferenceSession(str(path))
    logits, _ = session.run(None, symta.onnx_feed(certificate, WORDS))
    np.testing.assert_allclose(logits, [by_hand(3.0, word.split()) for word in WORDS], atol=1e-5)
