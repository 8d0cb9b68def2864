"""Formulas and prose, set for a terminal or in LaTeX.

Prose marks its mathematics with dollar signs and writes it in Unicode, so that one text serves
both.
"""

import re
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple

from sympy import Basic, Derivative, Expr, fraction
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

WIDTH = 100
NARROW = 38  # The characters of a formula that fit in one of a paper's two columns.
GREEK = dict(zip(("alpha", "beta", "delta", "epsilon", "tau", "xi", "pi"), "αβδετξπ", strict=True))
_FORMS = {  # In a terminal, by sympy's class.
    "log": "ln({})",
    "Abs": "|{}|",
    "Group": "[{}]",
    "Indexed": "{}_{}",
    "Heaviside": "g_H({})",
    "Equality": "{} = {}",
}
_SPELLINGS = {"**": "^", "*": "·", "Max(": "max(", "Min(": "min(", "<=": "≤", ">=": "≥"}


class _ByHand:
    """Sums and derivatives as people write them: 1 - x, 1 + x, and R'."""

    doprint: Callable[[Basic], str]
    brackets = "({})"

    def _as_ordered_terms(self, expr: Expr, order: Any = None) -> list[Expr]:
        terms = expr.as_ordered_terms()
        return sorted(terms, key=lambda term: (term.could_extract_minus_sign(), not term.is_number))

    def _print_Derivative(self, expr: Derivative) -> str:
        f = expr.expr
        name = f.name if isinstance(f, AppliedUndef) else self.brackets.format(self.doprint(f))
        return name + "'" * expr.derivative_count


class _Text(_ByHand, StrPrinter):
    def _print(self, expr: Any) -> str:
        form = _FORMS.get(type(expr).__name__)
        return form.format(*map(self._print, expr.args)) if form else super()._print(expr)


class _Latex(_ByHand, LatexPrinter):
    brackets = r"\left({}\right)"

    def _print_Group(self, expr: Expr, exp: str | None = None) -> str:
        text = rf"\left[{self._print(expr.args[0])}\right]"
        return text if exp is None else f"{text}^{{{exp}}}"

    def _print_Mul(self, expr: Expr) -> str:
        """A long fraction is set on the line, where it can break."""
        top, bottom = fraction(expr, exact=True)
        if bottom == 1 or max(len(text(top)), len(text(bottom))) <= NARROW:
            return super()._print_Mul(expr)
        above = self.parenthesize(top, PRECEDENCE["Mul"], strict=True)
        return rf"{above} \big/ {self.parenthesize(bottom, PRECEDENCE['Mul'])}"

    def _print_Heaviside(self, expr: Expr, exp: str | None = None) -> str:
        return rf"g_H\left({self._print(expr.args[0])}\right)"

    def parenthesize(
        self, item: Any, level: int, is_neg: bool = False, strict: bool = False
    ) -> str:
        if isinstance(item, Derivative) and level <= PRECEDENCE["Mul"]:
            return self._print(item)
        return super().parenthesize(item, level, is_neg, strict)


def text(expression: Basic) -> str:
    plain = re.sub("[a-z]+", lambda word: GREEK.get(word[0], word[0]), _Text().doprint(expression))
    for spelt, sign in _SPELLINGS.items():
        plain = plain.replace(spelt, sign)
    return plain.replace("^{-1}", "⁻¹")


def latex(expression: Basic) -> str:
    source = _Latex({"ln_notation": True, "inv_trig_style": "full"}).doprint(expression)
    if len(text(expression)) <= NARROW:
        return source
    # TeX breaks no line between \left and \right, nor between two factors.
    source = re.sub(r"(?<= )(?=\\left[(\[])", r"\\allowbreak", source)
    return re.sub(r"\\(?:(l)eft|(r)ight)(?=[][()])", r"\\big\1\2", source)


def prose_text(prose: str) -> str:
    return prose.replace("$", "").replace("^{-1}", "⁻¹").replace("{", "(").replace("}", ")")


class Notation(NamedTuple):
    """How to set prose, and a formula within a sentence."""

    prose: Callable[[str], str]
    math: Callable[[Basic], str]


PLAIN = Notation(prose_text, text)


def wrapped(paragraph: str, opening: str = "") -> str:
    """For a terminal, hanging from its opening."""
    lines = textwrap.TextWrapper(WIDTH, opening, " " * len(opening))
    lines.break_long_words = lines.break_on_hyphens = False
    return lines.fill(paragraph)
