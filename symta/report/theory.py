"""The derivation, the tables and the errata in LaTeX: whole documents, and fragments to \\input."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symta.report.latex import Tex, render
from symta.report.theory_text import claim, formula, phrase, prose

if TYPE_CHECKING:
    from symta.theory.equations import Equation
    from symta.theory.steps import Lemma
    from symta.theory.tables import Tables


def documents() -> dict[str, str]:
    """Every file of the theory's reports, by its name relative to reports/."""
    from symta.report import theory_tables
    from symta.theory.derivation import SECTIONS, derive
    from symta.theory.equations import equations
    from symta.theory.tables import tables

    paper = tables(sharp=True)
    parts = {
        **{f"table-{number}": theory_tables.table(paper, number) for number in paper.by_table()},
        "sharper": theory_tables.sharper(),
        "activations": theory_tables.activations(),
        "gain-against-eps": theory_tables.against_eps(),
        "gain-against-states": theory_tables.against_states(),
    }
    body = render("theory/tables.tex", parts=parts, notes=theory_tables.notes(paper))
    fragments = {
        **parts,
        "equations": equations_latex(equations(), fragment=True),
        "errata": errata_latex(fragment=True),
        **{f"lemmas-{name}": _lemmas(lemmas) for name, (_, lemmas) in SECTIONS.items()},
    }
    return {
        "derivation.tex": derivation_latex(derive(), equations()),
        "tables.tex": _document("The least gains, enclosed", body, plots=True),
        "errata.tex": errata_latex(),
        **{f"fragments/{name}.tex": text for name, text in fragments.items()},
    }


def tables_latex(found: "Tables", *, fragment: bool = False) -> str:
    """A fragment needs amsmath and booktabs."""
    from symta.report import theory_tables

    parts = [theory_tables.table(found, number) for number in found.by_table()]
    body = Tex("".join([*parts, theory_tables.notes(found)]))
    return body if fragment else _document("The least gains, enclosed", body)


def equations_latex(equations: Sequence["Equation"], *, fragment: bool = False) -> str:
    body = render("theory/equations.tex", equations=equations, formula=formula, prose=prose)
    return body if fragment else _document("The conditions", body)


def derivation_latex(
    lemmas: Sequence["Lemma"], equations: Sequence["Equation"] = (), *, fragment: bool = False
) -> str:
    """The lemmas, which are checked first, after the equations. A fragment needs amsmath."""
    from symta.theory.derivation import READING, SECTIONS

    stated = Tex(equations_latex(equations, fragment=True) if equations else "")
    if fragment:
        return stated + _lemmas(lemmas)
    sections = {
        title: _lemmas(chosen)
        for title, members in SECTIONS.values()
        if (chosen := [lemma for lemma in members if lemma in lemmas])
    }
    body = render("theory/derivation.tex", stated=stated, reading=READING, sections=sections)
    return _document("The conditions and their derivations", body)


def errata_latex(*, fragment: bool = False) -> str:
    from symta.theory.errata import ERRATA, SOURCE

    body = render("theory/errata.tex", errata=ERRATA, source=SOURCE, prose=prose)
    return body if fragment else _document("Errata", body)


def _lemmas(lemmas: Sequence["Lemma"]) -> Tex:
    from symta.theory.derivation import lines, setting

    for lemma in lemmas:
        lemma.check()
    helpers = {"claim": claim, "formula": formula, "phrase": phrase, "prose": prose}
    return render("theory/lemmas.tex", lemmas=lemmas, lines=lines, setting=setting, **helpers)


def _document(title: str, body: Tex, plots: bool = False) -> Tex:
    return render("theory/document.tex", title=title, body=body, plots=plots)
