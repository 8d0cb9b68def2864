import errno
import json
import os
import signal
from hashlib import sha256
from pathlib import Path

import pytest

from tests.pipeline.commands import PARITY, invoke, parity_files, start

PARTIAL = PARITY.replace("plus(even,even) -> even\n", "")


@pytest.fixture
def earlier(tmp_path):
    """An automaton, a folder that holds its result, and that result's certificate."""
    (source,), out = parity_files(tmp_path, 1), tmp_path / "out"
    assert invoke("certify", source, "-o", out, "--no-pdf").exit_code == 0
    return source, out, (out / "certificate.json").read_bytes()


def assert_set_aside(out, certificate):
    assert sorted(os.listdir(out)) == ["certificate.json.previous", "report.tex.previous"]
    assert (out / "certificate.json.previous").read_bytes() == certificate


def test_certify_then_check_then_run(earlier):
    source, out, certificate = earlier
    assert sorted(os.listdir(out)) == ["certificate.json", "report.tex"]
    assert sha256(source.read_bytes()).hexdigest().encode() in certificate
    assert invoke("check", out / "certificate.json").exit_code == 0
    ran = invoke("run", out / "certificate.json", "-", input="one\nplus(one,one)\n")
    assert ran.stdout == "accept\nreject\n"


def test_json_is_one_object_with_the_documented_fields(tmp_path):
    result = invoke(
        "certify", "-", "-o", tmp_path, "--no-pdf", "--json", "--bracket", input=PARTIAL
    )
    fields = json.loads(result.stdout)
    assert (fields["verdict"], fields["states"], fields["max_rank"]) == ("proved", 3, 2)
    assert fields["breaks_at"] < fields["gain"] == fields["max_weight"] < fields["paper_gain"]
    assert fields["paper_gain"] == pytest.approx(5.5976, abs=1e-4)
    assert 0 < fields["eps"] <= fields["float_eps"] < 0.5
    assert fields["counterexample"][0] == ["one", []]


def test_a_refuted_word_network_exits_1_and_gives_a_word(tmp_path):
    result = invoke("certify", "tomita3", "--gain", 2, "-o", tmp_path, "--no-pdf", "--json")
    fields = json.loads(result.stdout)
    assert (result.exit_code, fields["verdict"]) == (1, "refuted")
    assert fields["counterexample_word"] == [name for name, _ in fields["counterexample"][1:]]


def test_undecided_exits_3(tmp_path):
    result = invoke("certify", "tomita4", "--activation-radius", 0.45, "-o", tmp_path, "--no-pdf")
    assert (result.exit_code, result.stdout.split(":")[0]) == (3, "undecided")


def test_finite_cells_are_examples_too(tmp_path):
    assert invoke("certify", "example:rule110", "-o", tmp_path, "--no-pdf").exit_code == 0


def test_without_tex_one_line_says_how_to_get_it(tmp_path):
    result = invoke("certify", "boolean", "-o", tmp_path, env={"PATH": ""})
    assert (result.exit_code, result.stderr.count("\n")) == (0, 1)
    assert "TeX Live" in result.stderr


def test_bad_input_sets_the_earlier_result_aside(earlier):
    source, out, certificate = earlier
    source.write_text(PARITY + "plus(odd,\n")
    for _ in range(2):
        result = invoke("certify", source, "-o", out, "--json")
        assert (result.exit_code, result.stdout) == (2, "")
        assert f"{source}, line 11" in result.stderr
        assert_set_aside(out, certificate)
    assert invoke("certify", "boolean", "-o", out, "--no-pdf").exit_code == 0
    assert sorted(os.listdir(out)) == ["certificate.json", "report.tex"]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_loses_nothing(earlier, monkeypatch, code):
    def fail(path, data):
        path.touch()
        raise OSError(code, os.strerror(code), str(path))

    source, out, certificate = earlier
    monkeypatch.setattr(Path, "write_bytes", fail)
    result = invoke("certify", source, "-o", out, "--no-pdf")
    assert result.exit_code == 2
    assert f"report.tex: {os.strerror(code)}" in result.stderr
    assert_set_aside(out, certificate)


def test_ctrl_c_loses_nothing(earlier):
    _, out, certificate = earlier
    process = start("certify", "listops", "-o", out)
    process.stderr.readline()  # The first sign of progress.
    process.send_signal(signal.SIGINT)
    errors = process.communicate()[1]
    assert (process.returncode, errors.splitlines()[-1]) == (130, "interrupted")
    assert "Traceback" not in errors
    assert_set_aside(out, certificate)


def test_a_closed_pipe_gives_no_traceback(earlier):
    source, out, certificate = earlier
    process = start("certify", source, "-o", out, "--no-pdf")
    process.stdout.close()
    errors = process.stderr.read()
    assert (process.wait(), errors) == (2, "error: Broken pipe\n")
    assert (out / "certificate.json").read_bytes() == certificate


@pytest.mark.parametrize(
    ("model", "shown"),
    [({"assumed": ["Units are\ntanh."]}, True), ({"assumed": "tanh"}, False), (7, False)],
)
def test_check_lists_what_was_assumed_of_a_model(earlier, model, shown):
    record, path = json.loads(earlier[2]), earlier[1] / "certificate.json"
    record["about"]["model"] = model
    path.write_text(json.dumps(record))
    result = invoke("check", path)
    assert result.exit_code == 0
    assert result.stdout.endswith("(not checked):\n  Units are tanh.\n") == shown
    fields = json.loads(invoke("check", path, "--json").stdout)
    assert fields["assumed"] == ["Units are\ntanh."] * shown


def test_each_command_has_its_own_help():
    summaries = invoke("--help").stdout.partition("Commands:\n")[2].splitlines()
    assert len({line.split(maxsplit=1)[1] for line in summaries}) == len(summaries) == 11
