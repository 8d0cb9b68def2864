"""The theory's own prose and formulas as LaTeX. Users' text never passes through here."""

import re
from typing import TYPE_CHECKING

from sympy import Basic

from symta.report.glyphs import glyph
from symta.report.latex import Tex
from symta.theory import notation

if TYPE_CHECKING:
    from symta.theory.derivation import Phrase
    from symta.theory.steps import Claim


def prose(words: str) -> Tex:
    """Text in which dollar signs mark mathematics, as `symta.theory.notation` describes."""
    pieces = [
        f"${notation.math_latex(piece)}$" if place % 2 else _words(piece)
        for place, piece in enumerate(words.split("$"))
    ]
    return Tex("".join(pieces))


def _words(text: str) -> str:
    spelt = "".join(c if c in "'-" else glyph(c) for c in text)
    return re.sub(r"(?<=\d)-(?=\d)", "--", re.sub(r"\b([Ee]qs?\.) ", r"\1~", spelt))


def formula(expression: Basic) -> Tex:
    return Tex(notation.latex(expression))


def claim(stated: "Claim") -> Tex:
    relation = notation.math_latex(stated.relation).strip()
    return Tex(f"{formula(stated.left)} {relation} {formula(stated.right)}")


def phrase(parts: "Phrase") -> Tex:
    return Tex("".join(prose(p) if isinstance(p, str) else f"${formula(p)}$" for p in parts))
