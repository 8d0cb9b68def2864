import shutil

import pytest

from symta.report.pdf import ENGINES, typeset
from symta.report.theory import documents, tables_latex
from symta.theory.tables import tables


@pytest.fixture(scope="module")
def files():
    return documents()


@pytest.fixture(params=ENGINES)
def engine(request):
    if not shutil.which(request.param):
        pytest.skip(f"needs {request.param}")
    return request.param


def test_fragments_are_ascii_and_have_no_preamble(files):
    assert all(text.isascii() for text in files.values())
    whole = {name for name, text in files.items() if r"\documentclass" in text}
    assert whole == {"derivation.tex", "tables.tex", "errata.tex"}
    assert r"9.69\rlap{$^\ddagger$}" in files["fragments/table-4.tex"]


def test_fragments_and_awkward_tables_build_in_a_plain_document(files, engine):
    inputs = {name: text for name, text in files.items() if name.startswith("fragments/")}
    for digits in (1, 6, 13, 25, 63, 64, 1000):
        found = tables(digits, numbers=[1], states=[2, 10**6], ranks=range(57, 65), sharp=True)
        inputs[f"wide-{digits}.tex"] = tables_latex(found, fragment=True)
    inputs["long.tex"] = tables_latex(tables(numbers=[5], states=range(1, 40)), fragment=True)
    source = (
        r"\documentclass[a4paper]{article}\usepackage[T1]{fontenc}"
        r"\usepackage{lmodern,amsmath,booktabs,pgfplots}\pgfplotsset{compat=1.16}"
        r"\textwidth=160mm\emergencystretch=3em\tracinglostchars=3 \begin{document}"
        + "".join(rf"\input{{{name}}}" for name in inputs)
        + r"\end{document}"
    )
    assert typeset(source, engine, inputs).blemishes == []
