import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from symta.report.document import report_tex
from symta.report.latex import render
from symta.report.pdf import TexError, build_pdf, typeset
from tests.report.samples import bracketed
from tests.report.tex import engines, needs, text_of

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script for TeX")


def document(body):
    return render("preamble.tex") + rf"\begin{{document}}{body}\end{{document}}"


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "a $folder; --x" / "report.tex"
    path.parent.mkdir()
    path.write_text(document("Hello"))
    return path


def fake_tex(folder, monkeypatch, script):
    program = folder / "pdflatex"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def test_only_the_pdf_is_left_and_it_is_reproducible(source):
    needs("pdflatex")
    first = build_pdf(source).read_bytes()
    assert "Hello" in text_of(first) and b"CreationDate" not in first
    assert build_pdf(source).read_bytes() == first
    assert sorted(path.name for path in source.parent.iterdir()) == ["report.pdf", "report.tex"]


def test_without_tex_there_is_no_pdf(source, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert build_pdf(source) is None


@engines
def test_shell_escape_is_off(engine, monkeypatch):
    needs(engine)
    monkeypatch.setenv("shell_escape", "t")
    source = r"\RequirePackage{shellesc}" + document(r"status \number\ShellEscapeStatus")
    assert "status 0" in text_of(typeset(source, engine).pdf)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (r"\nonsense", r"Undefined control sequence \(line \d+\)"),
        (r"\input{absent}", "not found; install TeX"),
        (r"\font\f=cmr10 \f\char200", "Missing character"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_the_earlier_pdf(source, body, cause):
    needs("pdflatex")
    source.write_text(document(body))
    source.with_suffix(".pdf").write_bytes(b"earlier")
    with pytest.raises(TexError, match=cause):
        build_pdf(source)
    assert source.with_suffix(".pdf").read_bytes() == b"earlier"


def test_references_get_their_pass_and_overfull_lines_are_found():
    needs("pdflatex")
    result = typeset(document(r"\section{A}\label{a} see \ref{a}\par\rule{20cm}{1pt}"), "pdflatex")
    assert "see 1" in text_of(result.pdf)
    assert [blemish.split()[0] for blemish in result.blemishes] == ["Overfull"]


@posix
def test_a_report_takes_one_pass(source, tmp_path, monkeypatch):
    needs("pdflatex")
    real = shutil.which("pdflatex")
    fake_tex(tmp_path, monkeypatch, f'echo pass >> "{tmp_path}/passes"; exec "{real}" "$@"')
    source.write_text(report_tex(bracketed()))
    build_pdf(source)
    assert (tmp_path / "passes").read_text() == "pass\n"


@posix
def test_a_hung_run_is_stopped_with_its_children(source, tmp_path, monkeypatch):
    beat = tmp_path / "beat"
    child = f'for k in $(seq 400); do echo >> "{beat}"; sleep 0.02; done'
    fake_tex(tmp_path, monkeypatch, f'pwd > "{tmp_path}/folder"; ({child}) & wait')
    with pytest.raises(TexError, match=r"did not finish in 0\.5 s"):
        build_pdf(source, timeout=0.5)
    time.sleep(0.1)
    beats = beat.read_text()
    time.sleep(0.2)
    assert beat.read_text() == beats
    assert not Path((tmp_path / "folder").read_text().strip()).exists()
    assert not source.with_suffix(".pdf").exists()
