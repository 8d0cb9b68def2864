import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from symta.report.latex import render
from symta.report.pdf import TexError, typeset
from symta.report.writing import write_report
from tests.report.samples import bracketed
from tests.report.tex import engines, needs, text_of

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script for TeX")


def document(body):
    return render("preamble.tex") + rf"\begin{{document}}{body}\end{{document}}"


def fake_tex(folder, monkeypatch, script):
    program = folder / "pdflatex"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def test_only_the_pdf_is_left_and_it_is_reproducible(tmp_path):
    needs("pdflatex")
    folder = tmp_path / "a $folder; --x"
    first = write_report(bracketed(), folder).pdf.read_bytes()
    assert "Verdict" in text_of(first) and b"CreationDate" not in first
    assert write_report(bracketed(), folder).pdf.read_bytes() == first
    assert sorted(path.name for path in folder.iterdir()) == ["report.pdf", "report.tex"]


def test_without_tex_there_is_no_pdf(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert write_report(bracketed(), tmp_path).pdf is None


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
def test_a_failure_names_its_cause(body, cause):
    needs("pdflatex")
    with pytest.raises(TexError, match=cause):
        typeset(document(body), "pdflatex")


def test_references_get_their_pass_and_overfull_lines_are_found():
    needs("pdflatex")
    result = typeset(document(r"\section{A}\label{a} see \ref{a}\par\rule{20cm}{1pt}"), "pdflatex")
    assert "see 1" in text_of(result.pdf)
    assert [blemish.split()[0] for blemish in result.blemishes] == ["Overfull"]


@posix
def test_a_report_takes_one_pass(tmp_path, monkeypatch):
    needs("pdflatex")
    real = shutil.which("pdflatex")
    fake_tex(tmp_path, monkeypatch, f'echo pass >> "{tmp_path}/passes"; exec "{real}" "$@"')
    write_report(bracketed(), tmp_path / "out")
    assert (tmp_path / "passes").read_text() == "pass\n"


@posix
def test_a_hung_run_is_stopped_with_its_children(tmp_path, monkeypatch):
    beat = tmp_path / "beat"
    child = f'for k in $(seq 400); do echo >> "{beat}"; sleep 0.02; done'
    fake_tex(tmp_path, monkeypatch, f'pwd > "{tmp_path}/folder"; ({child}) & wait')
    with pytest.raises(TexError, match=r"did not finish in 0\.5 s"):
        typeset(document("Hello"), "pdflatex", timeout=0.5)
    time.sleep(0.1)
    beats = beat.read_text()
    time.sleep(0.2)
    assert beat.read_text() == beats
    assert not Path((tmp_path / "folder").read_text().strip()).exists()
