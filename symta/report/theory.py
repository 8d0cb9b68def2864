"""The conditions, their derivations and the errata in LaTeX. Users' text never passes here.

Each is a whole document, or a fragment to \\input that needs amsmath.
"""

import re
from collections.abc import Sequence

from symta.report.glyphs import MATHEMATICS, glyph
from symta.report.latex import Tex, render
from symta.theory import notation
from symta.theory.derivation import READING, SECTIONS, set_out
from symta.theory.equations import Equation
from symta.theory.errata import SOURCE, errata
from symta.theory.proofs import Lemma

_SIGNS = {sign: rf"\{command} " for sign, command in MATHEMATICS.items()}
_SIGNS |= {"ε": r"\epsilon ", "…": r"\dots ", ",": r",\allowbreak "}  # Epsilon as sympy sets it.


def prose(words: str) -> Tex:
    """Text in which dollar signs mark mathematics, as `symta.theory.notation` describes."""
    pieces = words.split("$")
    for k, piece in enumerate(pieces):
        if k % 2:
            named = re.sub(r"\b(ln|max|min|exp)\b", r"\\\1 ", piece)
            pieces[k] = "".join(_SIGNS.get(c, c) for c in named)
        else:
            spelt = "".join(c if c in "'-" else glyph(c) for c in piece)
            pieces[k] = re.sub(r"(?<=\d)-(?=\d)", "--", re.sub(r"\b([Ee]qs?\.) ", r"\1~", spelt))
    return Tex("$".join(pieces))


TEX = notation.Notation(prose, lambda formula: Tex(f"${notation.latex(formula)}$"))


def equations_latex(equations: Sequence[Equation], *, fragment: bool = False) -> str:
    return render("theory/equations.tex", fragment=fragment, equations=equations, tex=TEX)


def derivation_latex(
    lemmas: Sequence[Lemma], equations: Sequence[Equation] = (), *, fragment: bool = False
) -> str:
    """The lemmas, which are checked first, after the equations."""
    sections = {
        title: [set_out(lemma, TEX) for lemma in members if lemma in lemmas]
        for title, members in SECTIONS.values()
    }
    stated = equations_latex(equations, fragment=True) if equations else ""
    parts = {"stated": stated, "reading": READING, "sections": sections}
    return render("theory/derivation.tex", fragment=fragment, **parts)


def errata_latex(*, fragment: bool = False) -> str:
    return render("theory/errata.tex", fragment=fragment, errata=errata(), source=SOURCE, tex=TEX)
