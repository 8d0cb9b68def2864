"""symta replaces only its own files, as it left them, and one run at a time."""

import csv
import io
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import symta
from symta.ownership import claimed, is_own
from symta.report.pdf import typeset
from symta.seals import seal_holds, sealed
from tests.pipeline.commands import PARITY, invoke, parity_files, start
from tests.report.tex import engines

FIXTURES = Path(__file__).parents[1] / "fixtures"
UNSEALED = Path(__file__).with_name("unsealed")  # As version 0.1.0 wrote them.
PROVED = UNSEALED / "certificate.json"

CERTIFY = "certify tomita2 --no-pdf --scaling exclusive -o ."
BATCH = "certify tomita1 tomita2 -j 1 --no-pdf --scaling exclusive -o batch"
REPORT = "report CERTIFICATE --no-pdf --fragments -o ."
WRITERS = [
    (CERTIFY, "report.tex"),
    (BATCH, "batch/summary.csv"),
    (BATCH, "batch/summary.tex"),
    (BATCH, "batch/tomita2/report.tex"),
    (REPORT, "report.tex"),
    (REPORT, "fragments/weights.tex"),
    *((f"tables -t 1 -n 2 -m 1 -o tables.{x}", f"tables.{x}") for x in ("txt", "json", "tex")),
    ("tables -t 1 -n 2 -m 1 --sharp -o tables.csv", "tables.csv"),
    *((f"derive --equations 42 -o equation.{x}", f"equation.{x}") for x in ("txt", "json", "tex")),
    *((f"convert tomita1 -o tomita1.{x}", f"tomita1.{x}") for x in ("dot", "symta", "timbuk")),
    *((f"run CERTIFICATE - --draw trace.{x}", f"trace.{x}") for x in ("dot", "svg")),
    *((f"export CERTIFICATE -o tomita4.{x}", f"tomita4.{x}") for x in ("npz", "pt", "onnx")),
]
ALSO_REPLACED = [
    *((CERTIFY, name) for name in ("certificate.json", "report.pdf", "report.tex.previous")),
    *(
        (BATCH, f"batch/{name}")
        for name in ("summary.csv.previous", "tomita2/result.json", "tomita2")
    ),
    (REPORT, "report.pdf"),
    (REPORT, "fragments"),
]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    for suffix, extra in {".pt": "torch", ".onnx": "onnx"}.items():
        if command.endswith(suffix):
            pytest.importorskip(extra)
    return invoke(*(PROVED if w == "CERTIFICATE" else w for w in command.split()), input="1\n")


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def assert_refused(command, name):
    before, result = contents(), run(command)
    assert (result.exit_code, contents()) == (2, before)
    assert f"{Path(name)}: " in result.stderr


@pytest.mark.parametrize(("command", "name"), WRITERS + ALSO_REPLACED)
def test_a_user_s_file_stops_the_command(command, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("\\documentclass{article}\nA year's work.\n\\end{document}\n")
    assert_refused(command, name)


@pytest.mark.parametrize(("command", "name"), WRITERS)
def test_own_output_is_replaced_until_it_is_edited(command, name):
    assert [run(command).exit_code, run(command).exit_code] == [0, 0]
    data = Path(name).read_bytes()
    Path(name).write_bytes(data + b"mine\n")
    assert_refused(command, name)
    if name != "tables.csv":  # Nothing records its hash.
        middle = len(data) // 2
        Path(name).write_bytes(data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :])
        assert_refused(command, name)


def test_deleting_the_seal_makes_a_report_the_user_s():
    run(CERTIFY)
    lines = Path("report.tex").read_text().splitlines(keepends=True)
    Path("report.tex").write_text("".join(lines[:-1]))
    assert_refused(CERTIFY, "report.tex")


@pytest.mark.parametrize(("command", "name"), WRITERS)
def test_the_first_release_s_output_is_replaced(command, name):
    for folder in (UNSEALED, FIXTURES / "version-1"):
        shutil.copytree(folder, ".", dirs_exist_ok=True)
    assert run(command).exit_code == 0
    assert not list(Path().rglob("*.previous"))


def test_the_first_release_s_receipt_shows_an_edit():
    shutil.copytree(UNSEALED / "batch", "batch")
    report = (UNSEALED / "report.tex").read_text()
    Path("batch/tomita1/report.tex").write_text(report.replace("Result", "Our result"))
    assert_refused(BATCH, "batch/tomita1/report.tex")
    Path("batch/tomita1/report.tex").write_text(report)
    assert run(BATCH).exit_code == 0


@engines
def test_a_pdf_is_known_by_its_seal_or_its_source(engine):
    tex, pdf = Path(shutil.copy(UNSEALED / "report.tex", ".")), Path("report.pdf")
    pdf.write_bytes(built := typeset(tex.read_text(), engine).pdf)
    assert is_own(pdf)
    pdf.write_bytes(typeset(r"\documentclass{article}\begin{document}x\end{document}", engine).pdf)
    assert not is_own(pdf)
    tex.unlink()
    pdf.write_bytes(built)
    assert not is_own(pdf)
    pdf.write_bytes(sealed(built, "pdf"))
    assert is_own(pdf) and pdf.read_bytes().endswith(built[built.rindex(b"startxref") :])


def test_tuned_weights_saved_over_an_export_are_kept():
    torch, onnx = pytest.importorskip("torch"), pytest.importorskip("onnx")
    for name in ("n.npz", "n.pt", "n.onnx"):
        symta.export_network(PROVED, name)
    arrays = dict(np.load("n.npz"))
    np.savez_compressed("n.npz", **arrays | {"W1": 2 * arrays["W1"]})
    torch.save(symta.load_module("n.pt").state_dict(), "n.pt")
    onnx.save(onnx.load("n.onnx"), "n.onnx")
    for name in ("n.npz", "n.pt", "n.onnx"):
        with pytest.raises(symta.InputError, match="edited"):
            symta.export_network(PROVED, name)


def test_the_functions_refuse_what_the_commands_refuse():
    certificate, automaton = symta.read_certificate(PROVED), symta.example("tomita2")
    writers = {
        "c.json": lambda: symta.write_certificate(certificate, "c.json"),
        "a.timbuk": lambda: symta.save(automaton, "a.timbuk"),
        "report.tex": lambda: symta.write_report(certificate, ".", pdf=False),
        "summary.csv": lambda: symta.certify_many([automaton], ".", pdf=False),
    }
    for name, write in writers.items():
        Path(name).touch()  # As mkstemp leaves it.
        write(), write()
        Path(name).write_text(PARITY)
        with pytest.raises(symta.InputError, match=name):
            write()
        assert Path(name).read_text() == PARITY


def test_a_link_is_the_user_s():
    Path("report.tex").symlink_to("paper.tex")
    assert_refused(CERTIFY, "report.tex")


def test_a_file_that_appears_during_the_work_is_kept():
    def intrude(row):
        Path("b").mkdir(exist_ok=True)
        Path("b/report.tex").write_text("mine")

    sources = dict.fromkeys("ab", symta.example("tomita1"))
    rows = symta.certify_many(sources, ".", pdf=False, progress=intrude)
    assert [row["verdict"] for row in rows] == ["proved", "error"]
    assert Path("b/report.tex").read_text() == "mine"


@pytest.mark.parametrize(
    "command",
    [
        "certify tomta2.dot -o .",
        "certify example:tomta2 -o new/folder",
        "certify tomita2 --weights absent.npz -o .",
        "certify tomita2 --eps 7 -o .",
        "certify tomita1.dt tomita2.dt -o batch",
        "report absent.json -o .",
    ],
)
def test_a_mistyped_name_changes_nothing(command):
    run(BATCH), run(CERTIFY)
    before = contents()
    assert (run(command).exit_code, contents()) == (2, before)


@pytest.mark.parametrize("command", sorted({command for command, _ in WRITERS}))
def test_an_unwritable_folder_is_noticed_first(command, monkeypatch):
    monkeypatch.setattr(
        os, "access", lambda path, mode: not mode & os.W_OK
    )  # Root writes anywhere.
    result = run(command)
    assert (result.exit_code, contents()) == (2, {})
    assert "not a folder that can be written to" in result.stderr


@pytest.mark.parametrize("command", [CERTIFY, BATCH.replace("batch", "."), REPORT])
def test_a_folder_in_use_is_refused(command):
    with claimed(Path(), ()):
        assert_refused(command, ".")
    assert run(command).exit_code == 0


def test_the_lock_and_the_workers_die_with_the_run(tmp_path):
    process = start("certify", *parity_files(tmp_path, 200), "-o", ".", "--no-pdf", "-j", 2)
    process.stderr.readline()
    assert "another run" in run(CERTIFY).stderr
    process.kill()
    process.communicate(timeout=60)  # The pipes close only when the last worker has gone.
    assert run(CERTIFY).exit_code == 0


def test_names_that_are_not_utf_8():
    name, folder = os.fsdecode(b"caf\xe9.timbuk"), os.fsdecode(b"r\xe9sultat")
    Path(name).write_text(PARITY.replace("Automaton parity\n", "Automaton\n"))
    for command in [
        f"info {name}",
        f"convert {name} -o {folder}.dot",
        f"certify {name} -o {folder} --no-pdf",
        f"report {folder}/certificate.json --fragments --no-pdf",
        f"export {folder}/certificate.json -o {folder}.npz",
        f"check {folder}/certificate.json",
    ]:
        assert (run(command).exit_code, run(f"{command} --json").exit_code) == (0, 0)
    assert symta.read_certificate(f"{folder}/certificate.json").automaton.name == r"caf\udce9"
    batch = run(f"certify {name} absent-{name} -o many -j 1 --no-pdf --json")
    assert [row["file"] for row in json.loads(batch.stdout)["results"]] == [name, f"absent-{name}"]
    rows = csv.DictReader(io.StringIO(Path("many/summary.csv").read_text("utf-8")))
    assert [row["verdict"] for row in rows] == ["proved", "error"]
    assert "caf" in Path("many/summary.tex").read_text("utf-8")
    assert run(f"certify regex:{folder} --no-pdf").exit_code == 2
    assert run(f"certify regex:r --alphabet {folder} --no-pdf").exit_code == 2


@given(st.binary(min_size=3), st.sampled_from(["tex", "svg", "json", "npz", "onnx"]), st.data())
def test_a_seal_shows_any_change_to_the_body(body, kind, data):
    whole, at = sealed(body + b"\n", kind), data.draw(st.integers(0, len(body) - 3))
    assert seal_holds(whole)
    assert not seal_holds(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
