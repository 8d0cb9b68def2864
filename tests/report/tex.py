"""Running TeX in tests."""

import shutil
import subprocess

import pytest

from symta.report.pdf import ENGINES, typeset

engines = pytest.mark.parametrize("engine", ENGINES)
CLASSES = ("{article}", "[twocolumn]{article}", "[12pt,twocolumn]{article}", "[11pt]{amsart}")


def needs(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")


def paper(document_class, packages, fragments, text="", engine="pdflatex"):
    """Typeset someone else's paper, which knows nothing of symta's preamble."""
    needs(engine)
    files = {f"part-{k}.tex": fragment for k, fragment in enumerate(fragments)}
    body = "".join(rf"\input{{{file}}}" for file in files)
    start = rf"\documentclass{document_class}\usepackage{{{packages}}}\tracinglostchars=3 "
    return typeset(rf"{start}\begin{{document}}{text}\par{body}\end{{document}}", engine, files)


def text_of(pdf):
    needs("pdftotext")
    command = ["pdftotext", "-raw", "-", "-"]
    return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode()


def squeezed(text):
    return "".join(text.split())
