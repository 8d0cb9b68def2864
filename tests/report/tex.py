"""Running TeX in tests."""

import shutil
import subprocess

import pytest

from symta.report.pdf import ENGINES

engines = pytest.mark.parametrize("engine", ENGINES)


def needs(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"needs {program}")


def text_of(pdf):
    needs("pdftotext")
    command = ["pdftotext", "-raw", "-", "-"]
    return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode()


def squeezed(text):
    return "".join(text.split())
