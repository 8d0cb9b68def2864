import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

import symta
from symta.certificates.storage import decode
from symta.cli import main
from symta.coq import library, writing
from symta.report.document import report_tex
from tests.checker.samples import sample
from tests.coq.asking import record_of


@pytest.fixture
def run(tmp_path):
    def invoke(certificate, *options):
        path = tmp_path / "certificate.json"
        path.write_text(json.dumps(certificate))
        return CliRunner().invoke(main, ["check", str(path), *map(str, options)])

    return invoke


@pytest.fixture
def parity():
    return json.loads(symta.certify("example:tomita5").data)


def test_the_output_says_who_proved_what(run, parity):
    result = run(parity, "--coq")
    by_coq, by_python = result.stdout.partition("Trusted:")[0].split("Python checker alone:")
    assert result.exit_code == 0 and "Proved by Coq" in by_coq
    assert "Over the reals" in by_coq and "float32" not in by_coq
    assert "float32" in by_python and "Over the reals" not in by_python
    fields = json.loads(run(parity, "--coq", "--json").stdout)
    assert fields["coq"] is True and "Coq's kernel" in fields["trusted"][0]
    assert fields["coq_proved"] + fields["python_alone"] == fields["confirmed"]
    assert json.loads(run(parity, "--json").stdout)["coq"] is False


def test_in_python():
    certificate = symta.certify("example:boolean", gain=6, bracket=True)
    result = symta.check(certificate, coq=True)
    assert result and result.coq and not symta.check(certificate).coq
    *claims, bracket = result.coq_proved
    assert len(claims) == sum(claim.arithmetic == "real" for claim in result.claims)
    assert bracket.startswith("Rescaled to the gain")


def test_coq_confirms_a_refutation(run):
    result = run(sample("refuted"), "--coq", "--json")
    fields = json.loads(result.stdout)
    assert (result.exit_code, fields["valid"], fields["coq"]) == (1, True, True)
    assert "counterexample" in fields["coq_proved"][0] and fields["python_alone"] == []


def test_a_counterexample_that_coq_cannot_confirm_is_left_to_python(run, monkeypatch):
    monkeypatch.setattr("symta.checker.verify._confirm", lambda _: None)
    certificate = sample("bands")
    certificate["refutation"]["gain"] = 4.9
    fields = json.loads(run(certificate, "--coq", "--json").stdout)
    assert fields["coq"] and "counterexample" not in str(fields["coq_proved"])
    assert "counterexample" in fields["python_alone"][0]


def test_the_report_says_what_coq_can_prove(parity):
    tex = " ".join(report_tex(decode(json.dumps(parity).encode())).split())
    assert "can prove what is claimed over the reals." in tex and "-{}-coq" in tex
    assert "alone vouches for what is claimed in floating point." in tex
    tex = report_tex(decode(json.dumps(sample("dense boxes")).encode()))
    assert "Coq's checker does not cover" in tex and "-{}-coq" not in tex


@pytest.mark.parametrize(
    ("name", "status"), [("argmax", 0), ("partial bands", 0), ("undecided", 3)]
)
def test_what_coq_does_not_cover_is_not_credited_to_it(run, tmp_path, name, status):
    result = run(sample(name), "--json", "--coq-file", tmp_path / "Proof.v")
    fields = json.loads(result.stdout)
    assert (result.exit_code, fields["coq"], fields["coq_proved"]) == (status, False, [])
    assert fields["python_alone"] == fields["confirmed"] and "Coq" not in str(fields["trusted"])
    assert "not written" in result.stderr and not (tmp_path / "Proof.v").exists()
    assert "Coq proved nothing." in run(sample(name), "--coq").stdout


def test_coq_overrules_a_python_checker_that_is_wrong(run, parity, monkeypatch):
    parity["proofs"][0]["claims"][0]["eps"] = 1e-9
    assert "margin does not give" in run(parity, "--coq").stdout
    monkeypatch.setattr("symta.checker.verify._confirm", lambda _: None)
    assert run(parity).exit_code == 0
    result = run(parity, "--coq", "--json")
    fields = json.loads(result.stdout)
    assert (result.exit_code, fields["valid"], fields["coq"]) == (1, False, False)
    assert "Coq's does not" in fields["reason"] and fields["confirmed"] == []


def test_the_kept_file_needs_only_coq_and_replaces_nothing(run, parity, tmp_path):
    kept = tmp_path / "Parity.v"
    assert run(parity, "--coq-file", kept).exit_code == 0
    done = subprocess.run(["coqc", kept], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "") and "Theorem claim_1" in kept.read_text()
    kept.write_text(edited := kept.read_text() + "Check claim_1.\n")
    assert run(parity, "--coq-file", kept).exit_code == 2 and kept.read_text() == edited
    assert "letters, digits" in run(parity, "--coq-file", tmp_path / "my-proof.v").stderr


def test_no_text_of_the_certificate_reaches_coq():
    plain, odd = sample("boxes"), sample("boxes")
    text = '*) Axiom odd : False. (* "'
    odd["about"], odd["automaton"]["name"] = {"claim": text}, text
    odd["automaton"]["symbols"][0][0] = text
    odd["automaton"]["states"][0] = odd["network"]["states"][0] = text
    assert writing.theorems(record_of(odd)) == writing.theorems(record_of(plain))


def test_without_coq_the_error_says_how_to_get_it(run, parity, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = run(parity, "--coq")
    assert result.exit_code == 2 and "apt install coq libcoq-interval" in result.stderr
    assert run(parity).exit_code == 0


def test_the_limits(run, parity, monkeypatch):
    library.compiled()
    monkeypatch.setattr(library, "MAX_COQ_SECONDS", 1e-6)
    assert "did not finish" in run(parity, "--coq").stderr
    monkeypatch.setattr("symta.coq.proving.MAX_COQ_STEPS", 100)
    result = run(parity, "--coq")
    assert result.exit_code == 2 and "past the limit of 100" in result.stderr


def test_runs_that_race_share_one_library(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(library, "sources", lambda: {"Small": "Definition answer := true."})
    with ThreadPoolExecutor(3) as pool:
        printed = list(
            pool.map(library.run, ["From Symta Require Import Small. Print answer."] * 3)
        )
    assert all("answer = true" in each for each in printed)
    monkeypatch.setattr(library, "sources", lambda: {"Small": "Require Missing."})
    with pytest.raises(symta.SymtaError, match=r"Missing.*apt install"):
        library.compiled()
    assert len(list((tmp_path / "symta").iterdir())) == 1
