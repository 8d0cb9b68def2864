import re

import pytest

from reports.build import theory_sources
from symta.report.theory_tables import tables_latex
from symta.theory.tables import tables
from tests.report.tex import CLASSES, paper, squeezed, text_of


@pytest.fixture(scope="module")
def files():
    return theory_sources()


def test_fragments_are_ascii_and_have_no_preamble(files):
    assert all(text.isascii() for text in files.values())
    whole = {name for name, text in files.items() if r"\documentclass" in text}
    assert whole == {"derivation.tex", "tables.tex", "errata.tex"}
    assert r"9.69\rlap{$^\ddagger$}" in files["fragments/table-4.tex"]


@pytest.mark.parametrize("document_class", CLASSES)
def test_fragments_fit_a_paper(files, document_class):
    inputs = [text for name, text in files.items() if name.startswith("fragments/")]
    assert paper(document_class, "amsmath,booktabs,tikz", inputs).blemishes == []


@pytest.mark.parametrize("document_class", CLASSES)
def test_tables_of_any_precision_fit_a_paper_without_scaling(document_class):
    grids = [tables(digits, numbers=[4]) for digits in (6, 30)]
    grids += [tables(30, numbers=[1], states=range(2, 9), ranks=range(20), sharp=True)]
    grids += [tables(numbers=[5], states=range(1, 40))]
    for digits in (1, 6, 13, 25, 34, 49, 50, 300):
        grids.append(
            tables(digits, numbers=[1], states=[2, 10**6], ranks=range(60, 65), sharp=True)
        )
    inputs = [tables_latex(found, fragment=True) for found in grids]
    labels = [re.search(r"\\label\{(.*?)\}", text)[1] for text in inputs[:2]]
    references = rf"See \ref{{{labels[0]}}}, \ref{{{labels[1]}}} and \ref{{symta:table-4}}."
    result = paper(document_class, "amsmath,booktabs", inputs, references)
    assert result.blemishes == []
    text = squeezed(text_of(result.pdf))
    assert "See1,2and1." in text
    assert all(str(cell.least.gain) in text for found in grids[:4] for cell in found.cells)
