import json
import re
from hashlib import sha256

import numpy as np
import pytest
from click.testing import CliRunner

from symta.automata.build import from_table
from symta.certificates.storage import encode, read_certificate, write_certificate
from symta.checker.schema import Conditions
from symta.cli import main
from symta.errors import DoesNotCheck
from symta.examples import example
from symta.formats.load import load
from symta.prover.driver import certify
from symta.report.comparison import compare
from symta.report.document import report_tex
from symta.report.pdf import TexError, typeset
from symta.report.writing import write_report
from tests.random_automata import varied_automaton
from tests.report.samples import SAMPLES, banded, bracketed, checked_sources, scaled
from tests.report.tex import CLASSES, engines, needs, paper, squeezed, text_of
from tests.values import replace


def falsified():
    """It says "proved" of weights that are far too small."""
    certificate = banded(example("boolean"))
    return replace(certificate, problem=scaled(example("boolean"), 0.5), gain=0.5)


def report(*arguments):
    return CliRunner().invoke(main, ["report", *map(str, arguments)])


@pytest.mark.parametrize("sample", SAMPLES)
def test_every_shape_of_certificate_gets_a_short_clean_report(sample):
    certificate = SAMPLES[sample]()
    tex, _ = checked_sources(certificate)
    assert tex == report_tex(SAMPLES[sample]()) and tex.isascii()
    assert rf"Verdict: \textbf{{{certificate.verdict}}}" in tex
    assert sha256(encode(certificate)).hexdigest() in tex
    needs("pdflatex")
    result = typeset(tex, "pdflatex")
    text = text_of(result.pdf)
    assert not result.blemishes and text.count("\f") <= 4
    assert not re.search(r"\b(nan|inf|None)\b", text)
    captions = set(re.findall(r"^\f?(Table|Figure) (\d)\. [A-Z]", text, re.MULTILINE))
    assert set(re.findall(r"(Table|Figure)\s(\d)", text)) == captions
    assert len(set(re.findall(r"\\ref\{(.*?)\}", tex))) == len(captions)
    assert ("proved" in text.replace("neither proved", "")) == (certificate.verdict == "proved")


@pytest.mark.parametrize("seed", range(6))
def test_the_search_s_certificates_get_reports(seed):
    encoding = ("biasless", "biased", "first-order")[seed % 3]
    activation = ("logistic", "tanh", "arctan", "hard-sigmoid")[seed % 4]
    automaton = varied_automaton(seed, max_rank=2)
    certificate = certify(automaton, encoding=encoding, activation=activation, scaling="exclusive")
    tex = report_tex(certificate)
    assert r"\section{The proof}" in tex and not re.search(r"\b(nan|inf|None)\b", tex)


@engines
def test_awkward_names_are_printed_as_text(engine, shared):
    needs(engine)
    result = typeset(report_tex(banded(load(shared / "typed" / "tex_names.dot"))), engine)
    text = squeezed(text_of(result.pdf))
    for name in ("50% of #1 & co_op", "q_{0}^$", "état→Ж", r"\input{x}", "<C-v>"):
        assert squeezed(name) in text
    assert not result.blemishes


@pytest.mark.parametrize("lines", [0, 15, 30])
def test_no_page_overflows_wherever_the_last_section_falls(lines):
    needs("pdflatex")
    tex, heading = report_tex(certify(example("tomita4"))), r"\section{The network}"
    longer = tex.replace(heading, "A line.\\par\n" * lines + heading)
    assert not typeset(longer, "pdflatex").blemishes


def test_a_large_automaton_stays_short(shared):
    needs("pdflatex")
    path = shared / "corpus/timbuk/forester/B33636192_139820680990515"
    result = typeset(report_tex(certify(path, scaling="exclusive")), "pdflatex")
    text = text_of(result.pdf)
    assert not result.blemishes and text.count("\f") <= 4
    assert "59.08" in text and "10.48" in text  # Eq. 43 and the sharper bound at (109, 11).


@pytest.mark.parametrize("options", [{}, {"scaling": "tuned"}, {"scaling": "sima"}, {"gain": 9}])
def test_a_report_does_not_bound_the_obligations_again(options, monkeypatch):
    certificate = certify(example("boolean"), **options)
    monkeypatch.delattr("symta.prover.one_hot.obligations.obligations_of")
    assert "Obligations &" in report_tex(certificate)


def test_the_theorem_leads_with_the_least_tolerance():
    certificate = banded(example("boolean"))
    (tight,) = certificate.proofs
    loose = replace(tight, claims=(Conditions().claim(0.3),))
    theorem = checked_sources(replace(certificate, proofs=(loose, tight)))[1]["theorem"]
    assert theorem.index("3.354") < theorem.index("{0.3}")


def test_the_theorem_rounds_to_the_safe_side():
    certificate = banded(example("boolean"))
    claim = Conditions("real", 1.23459e-5, 6.78999e-7).claim(0.123401)
    proofs = (replace(certificate.proofs[0], claims=(claim,)),)
    theorem = checked_sources(replace(certificate, proofs=proofs))[1]["theorem"]
    for bound in ("{0.1235}", r"1.234{\times}10^{-5}", r"6.789{\times}10^{-7}"):
        assert bound in theorem


def test_the_origin_never_reaches_the_theorem_or_the_tables():
    certificate = bracketed()
    origin = replace(certificate.origin, paper_gain=777.0, notes=("888",), reason="999")
    plain, noted = (
        checked_sources(c)[1] for c in (certificate, replace(certificate, origin=origin))
    )
    hashes = re.compile("[0-9a-f]{8,}")
    assert all(hashes.sub("", plain[part]) == hashes.sub("", noted[part]) for part in plain)


def test_the_comparison_has_the_paper_s_figures():
    comparison = compare(bracketed())  # Four states at rank 1: Tables 1, 2 and 4.
    gains = [row[4] for block in comparison.table.blocks[:2] for row in block[:2]]
    assert gains == [rf"\ensuremath{{{gain}}}" for gain in ("9.14", "3.59", "21.83", "9.14")]
    ours, _ = comparison.operations
    eps, x = bracketed().eps, 1 / (1 + np.exp(-5))
    assert ours.slope(ours.edge) == pytest.approx(eps * (1 - eps))
    assert ours.slope(ours.rest) == pytest.approx(x * (1 - x))


def test_the_other_encodings_are_not_charged_for_the_sink():
    blocks = compare(banded(example("red_black"))).table.blocks
    assert [block[0][1] for block in blocks] == [rf"\ensuremath{{{n}}}" for n in (9, 8, 17, 9)]


def test_a_certificate_that_does_not_check_gets_no_report(tmp_path):
    with pytest.raises(DoesNotCheck, match="proof 0"):
        write_report(falsified(), tmp_path / "out")
    write_certificate(falsified(), tmp_path / "false.json")
    result = report(tmp_path / "false.json", "-o", tmp_path / "out", "--json")
    assert result.exit_code == 1 and json.loads(result.stdout)["checked"] is False
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("pdf", [False, True])
def test_an_older_pdf_never_stays_beside_newer_latex(tmp_path, monkeypatch, pdf):
    def fail(source, engine):
        raise TexError("stopped")

    needs("pdflatex")
    assert write_report(SAMPLES["undecided"](), tmp_path).pdf.exists()
    monkeypatch.setattr("symta.report.writing.typeset", fail)
    if pdf:
        with pytest.raises(TexError, match=r"report\.tex is written, but its PDF is not: stopped"):
            write_report(bracketed(), tmp_path)
    else:
        write_report(bracketed(), tmp_path, pdf=False)
    assert [path.name for path in tmp_path.iterdir()] == ["report.tex"]


def test_fragments_of_an_earlier_certificate_go(tmp_path):
    assert len(write_report(bracketed(), tmp_path, False, fragments=True).fragments) == 8
    (tmp_path / "fragments" / "mine.tex").write_text("kept")
    write_report(SAMPLES["undecided"](), tmp_path, False, fragments=True)
    left = {path.stem for path in (tmp_path / "fragments").iterdir()}
    assert left == {"theorem", "automaton", "weights", "gains", "mine"}


@pytest.mark.parametrize(
    ("document_class", "engine"), [*((c, "pdflatex") for c in CLASSES), (CLASSES[1], "lualatex")]
)
def test_fragments_of_several_networks_fit_someone_else_s_paper(document_class, engine):
    certificates = bracketed(), banded(example("tomita4")), SAMPLES["awkward-diagram"]()
    parts = [checked_sources(certificate)[1] for certificate in certificates]
    second = sha256(encode(certificates[1])).hexdigest()[:8]
    text = rf"See \ref{{symta:tomita4:gains}} and \ref{{symta:tomita4:theorem:{second}}}."
    fragments = [fragment for each in parts for fragment in each.values()]
    result = paper(document_class, "booktabs,tikz,hyperref", fragments, text, engine)
    assert not result.blemishes and "See 4 and 2." in text_of(result.pdf)


def test_the_theorem_carries_the_assumptions_of_its_arithmetic():
    assert "rounded to nearest, in any order" in checked_sources(bracketed())[1]["theorem"]


def test_the_paper_s_conditions_are_not_applied_to_other_networks():
    tex, fragments = checked_sources(SAMPLES["outputs"]())
    assert not {"gains", "curve"} & set(fragments)
    assert not re.search(r"eq\.|\bgain|g\(-", tex.partition(r"\begin{document}")[2])


def test_the_command_hashes_the_file_and_says_how_to_get_tex(tmp_path, monkeypatch):
    path = tmp_path / "certificate.json"
    path.write_text(json.dumps(json.loads(encode(bracketed())), indent=1))
    monkeypatch.setenv("PATH", str(tmp_path))
    result = report(path, "--json")
    assert result.exit_code == 0 and "install TeX" in result.stderr
    found = json.loads(result.stdout)
    assert (found["verdict"], found["pdf"]) == ("proved", None)
    assert sha256(path.read_bytes()).hexdigest() in (tmp_path / "report.tex").read_text()


@pytest.mark.parametrize("content", [None, "", "{}", "[1"])
def test_what_is_no_certificate_is_bad_input(tmp_path, content):
    path = tmp_path / "certificate.json"
    if content is not None:
        path.write_text(content)
    result = report(path, "-o", tmp_path / "out")
    assert result.exit_code == 2 and "certificate.json" in result.stderr


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_notebook_shows_the_verdict(sample):
    certificate = SAMPLES[sample]()
    html = certificate._repr_html_()
    assert f">{certificate.verdict}</b>" in html and len(html) < 30000
    assert ("Counterexample" in html) == (certificate.refutation is not None)


def test_a_notebook_shows_proved_only_once_it_is_checked(tmp_path):
    write_certificate(falsified(), tmp_path / "false.json")
    html = read_certificate(tmp_path / "false.json")._repr_html_()
    assert "does not check" in html and "proved" not in html


def test_one_state_unit_is_singular():
    certificate = banded(from_table({("a",): "q"}, accepting=["q"]))
    for text in (report_tex(certificate), certificate._repr_html_(), repr(certificate)):
        assert "1 state unit" in text and not re.search(
            r"\b1 (state|symbol|rule)s|1 state units", text
        )


def test_a_notebook_shows_names_as_text():
    html = banded(replace(example("boolean"), name="<script>x</script>"))._repr_html_()
    assert "<script>" not in html and "&lt;script&gt;" in html
