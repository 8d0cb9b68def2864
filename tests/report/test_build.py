from reports import build
from symta.report.latex import render
from symta.report.pdf import ENGINES
from tests.report.samples import checked_sources
from tests.report.tex import needs


def test_the_committed_example_is_up_to_date():
    expected, _ = checked_sources(build.EXAMPLE)
    assert build.written(build.REPORTS)["example.tex"] == expected, "run python reports/build.py"


def test_changed_missing_and_left_over_files_are_stale(tmp_path):
    build.update({"same.tex": "a", "changed.tex": "b", "fragments/old.tex": "c"}, tmp_path)
    files = {"same.tex": "a", "changed.tex": "B", "new.tex": "d"}
    assert build.stale(files, tmp_path) == ["changed.tex", "fragments/old.tex", "new.tex"]
    build.update(files, tmp_path)
    assert build.written(tmp_path) == files


def test_overfull_lines_and_lost_glyphs_fail_under_both_engines(tmp_path):
    needs(*ENGINES)
    bodies = {"wide.tex": r"\rule{20cm}{1pt}", "lost.tex": r"\font\f=cmr10 \f x\char200"}
    start = render("preamble.tex") + r"\begin{document}"
    files = {name: start + body + r"\end{document}" for name, body in bodies.items()}
    faults = build.faults(files, tmp_path)
    assert sum("Overfull" in fault for fault in faults) == 2
    assert sum("Missing character" in fault for fault in faults) == 2
