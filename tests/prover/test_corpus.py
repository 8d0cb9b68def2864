"""Real files, with results that were computed elsewhere."""

import csv
from itertools import product

import pytest

import symta
from symta.prover.choices import ENCODINGS
from tests.prover.promises import worst_error

TYPED = {
    "parity": {"t": "accept", "xor(t,not(t))": "accept", "xor(t,t)": "reject"},
    "undefined_leaf": {"f(a)": "accept"}
    | dict.fromkeys(["b", "f(b)", "f(f(b))", "f(f(f(f(b))))"], "reject"),
    "leaves_only": {"a": "reject", "b": "accept", "c": "accept", "d": "accept"},
    "two_targets": {"f(a)": "accept"},
}


def expected(shared):
    folder = shared / "corpus" / "timbuk"
    rows = csv.DictReader((folder / "expected.csv").read_text().splitlines())
    return [(folder / row["file"], row["eq43_gain_with_sink"]) for row in rows]


@pytest.mark.parametrize("scaling", ["sima", "exclusive", "tight"])
def test_every_timbuk_file_is_proved_and_checked(shared, scaling):
    for path, eq43 in expected(shared):
        certificate = symta.certify(path, scaling=scaling)
        assert symta.check(certificate), path
        if eq43 and scaling == "exclusive":
            assert certificate.origin.paper_gain == pytest.approx(float(eq43), abs=1e-3)
            assert 0 < certificate.gain - certificate.origin.paper_gain <= 0.01


def test_tight_gains_on_forester_are_a_seventh_of_the_papers(shared):
    paths = list((shared / "corpus" / "timbuk" / "forester").glob("B*"))
    assert len(paths) == 2
    for path in paths:
        certificate = symta.certify(path)
        assert certificate.origin.paper_gain / certificate.max_weight > 7
        assert worst_error(certificate, size=200) <= certificate.float_eps <= 0.1


@pytest.mark.parametrize(
    ("encoding", "scaling"), [*product(ENCODINGS, ("sima", "exclusive", "tight"))]
)
@pytest.mark.parametrize("name", TYPED)
def test_awkward_files(shared, name, encoding, scaling):
    path = shared / "typed" / f"{name}.timbuk"
    certificate = symta.certify(path, encoding=encoding, scaling=scaling)
    assert symta.run(certificate, list(TYPED[name])) == list(TYPED[name].values())


def test_every_word_model_is_proved(shared):
    corpus = shared / "corpus"
    paths = [*corpus.glob("dot/*.dot"), *corpus.glob("att/*.att")]
    assert len(paths) > 20
    for path in [*paths, corpus / "timbuk/artmc/A400"]:
        certificate = symta.certify(path)
        assert certificate.verdict == "proved", path
        assert worst_error(certificate) <= certificate.float_eps


def test_the_listops_network_gets_every_label(shared):
    rows = (shared / "corpus/listops/test_d20s_first1000.tsv").read_text().splitlines()
    labels, expressions = zip(*(row.split("\t") for row in rows), strict=True)
    certificate = symta.certify(symta.example("listops"))
    assert certificate.gain < symta.least_gain("biasless", "sharp", 10, 5).gain
    assert symta.run(certificate, list(expressions)) == list(labels)
