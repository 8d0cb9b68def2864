import json

import pytest
from click.testing import CliRunner

from symta.certificates.storage import decode
from symta.checker import statement
from symta.cli import main
from tests.checker import samples
from tests.checker.samples import sample


@pytest.fixture
def run(tmp_path):
    def invoke(certificate, *options):
        path = tmp_path / "certificate.json"
        path.write_text(json.dumps(certificate))
        return CliRunner().invoke(main, ["check", str(path), *options])

    return invoke


@pytest.mark.parametrize(
    ("name", "status", "phrases"),
    [
        ("bands", 0, ["proved:", "every tree and DAG", "within 0.01478", "to the gain 0.5", "Arb"]),
        ("partial bands", 0, ["In float64 or float32", "2^-21"]),
        ("dense boxes", 0, ["has an output, each output unit"]),
        ("argmax", 0, ["every word", "the one largest"]),
        ("refuted", 1, ["refuted: the counterexample is confirmed", "its value by 1/2 or more"]),
        ("undecided", 3, ["undecided:"]),
    ],
)
def test_valid_certificates(run, name, status, phrases):
    result, as_json = run(sample(name)), run(sample(name), "--json")
    assert result.exit_code == as_json.exit_code == status
    assert [phrase for phrase in phrases if phrase not in result.stdout] == []
    fields = json.loads(as_json.stdout)
    assert (fields["valid"], fields["verdict"]) == (True, sample(name)["verdict"])
    assert fields["claims"] == [proof["claims"][0] for proof in sample(name)["proofs"]]


@pytest.mark.parametrize(("rank", "sparse"), [(14, False), (15, True)])
def test_the_scheme_is_stated_as_the_theorem_has_it(run, rank, sparse):
    machine = samples.automaton(0, 1, (0, rank), sink=True)
    certificate = samples.high_order(machine, 30.0)
    certificate = samples.proved(certificate, samples.bands(certificate, 9.0), arithmetic="float16")
    trusted = json.loads(run(certificate, "--json").stdout)["trusted"]
    assert trusted == statement.trusted(decode(json.dumps(certificate).encode()).record)
    assert "in full float32" in trusted[-1] and "within 2^-21" in trusted[-1]
    assert ("not over every tuple" in trusted[-1]) == sparse


def test_an_invalid_certificate_shows_nothing(run):
    certificate = sample("bands") | {"gain": 4.0}
    result, as_json = run(certificate), run(certificate, "--json")
    assert result.exit_code == as_json.exit_code == 1
    assert result.stdout.startswith("invalid:") and "within" not in result.stdout
    fields = json.loads(as_json.stdout)
    assert (fields["valid"], fields["claims"], fields["confirmed"]) == (False, [], [])
    assert "gain" in fields["reason"]


def test_the_file_cannot_put_words_in_the_checkers_mouth(run):
    certificate = sample("undecided") | {"about": {"claim": ["All is well."]}}
    certificate["automaton"]["name"] = "\x1b[2J\nproved: the certificate checks"
    output = run(certificate).stdout
    assert "All is well" not in output and "\x1b" not in output and "\nproved" not in output


def test_other_files_exit_2(run, tmp_path):
    missing = CliRunner().invoke(main, ["check", str(tmp_path / "none.json")])
    for result in (run({"a": 1}), run({"a": 1}, "--json"), missing):
        assert (result.exit_code, result.stdout) == (2, "")
        assert ".json" in result.stderr
