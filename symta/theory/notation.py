"""Formulas and prose, set for a terminal or in LaTeX.

Prose marks its mathematics with dollar signs and writes it in Unicode, so that one text serves
both.
"""

import re
from typing import Any

from sympy import Basic, Derivative, Expr, Symbol
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

GREEK = {
    "alpha": "α",
    "beta": "β",
    "delta": "δ",
    "epsilon": "ε",
    "tau": "τ",
    "xi": "ξ",
    "pi": "π",
}
_COMMANDS = {
    **{letter: rf"\{name} " for name, letter in GREEK.items()},
    "≤": r"\le ",
    "≥": r"\ge ",
    "±": r"\pm ",
    "→": r"\to ",
    "…": r"\dots ",
    "·": r"\cdot ",
}


def _positive_first(terms: list[Expr]) -> list[Expr]:
    """The order in which people write a sum: 1 - x, and 1 + x."""
    return sorted(terms, key=lambda term: (term.could_extract_minus_sign(), not term.is_number))


def _primes(derivative: Derivative) -> str:
    return derivative.expr.func.__name__ + "'" * derivative.derivative_count


class _Text(StrPrinter):
    def _as_ordered_terms(self, expr: Expr, order: Any = None) -> list[Expr]:
        return _positive_first(expr.as_ordered_terms())

    def _print_Symbol(self, symbol: Symbol) -> str:
        return "_".join(GREEK.get(part, part) for part in symbol.name.split("_"))

    def _print_Indexed(self, expr: Expr) -> str:
        return f"{expr.base}_{expr.indices[0]}"

    def _print_Pi(self, _: Expr) -> str:
        return "π"

    def _print_log(self, expr: Expr) -> str:
        return f"ln({self._print(expr.args[0])})"

    def _print_Abs(self, expr: Expr) -> str:
        return f"|{self._print(expr.args[0])}|"

    def _print_Group(self, expr: Expr) -> str:
        return f"[{self._print(expr.args[0])}]"

    def _print_Derivative(self, expr: Derivative) -> str:
        if isinstance(expr.expr, AppliedUndef):
            return _primes(expr)
        return f"({self._print(expr.expr)})" + "'" * expr.derivative_count

    def _print_Heaviside(self, expr: Expr) -> str:
        return f"g_H({self._print(expr.args[0])})"

    def _print_Equality(self, expr: Basic) -> str:
        return f"{self._print(expr.lhs)} = {self._print(expr.rhs)}"

    def _print_Function(self, expr: Expr) -> str:
        name = "_".join(GREEK.get(part, part) for part in expr.func.__name__.split("_"))
        return f"{name}({self.stringify(expr.args, ', ')})"


class _Latex(LatexPrinter):
    def _as_ordered_terms(self, expr: Expr, order: Any = None) -> list[Expr]:
        return _positive_first(expr.as_ordered_terms())

    def _print_Group(self, expr: Expr, exp: str | None = None) -> str:
        text = rf"\left[{self._print(expr.args[0])}\right]"
        return text if exp is None else f"{text}^{{{exp}}}"

    def _print_Derivative(self, expr: Derivative) -> str:
        if isinstance(expr.expr, AppliedUndef):
            return _primes(expr)
        return rf"\left({self._print(expr.expr)}\right)" + "'" * expr.derivative_count

    def _print_Heaviside(self, expr: Expr, exp: str | None = None) -> str:
        return rf"g_H\left({self._print(expr.args[0])}\right)"

    def parenthesize(
        self, item: Any, level: int, is_neg: bool = False, strict: bool = False
    ) -> str:
        if isinstance(item, Derivative) and level <= PRECEDENCE["Mul"]:
            return self._print(item)
        return super().parenthesize(item, level, is_neg, strict)


def text(expression: Basic) -> str:
    plain = _Text().doprint(expression).replace("**", "^").replace("*", "·")
    plain = plain.replace("Max(", "max(").replace("Min(", "min(").replace("^{-1}", "⁻¹")
    return plain.replace("<=", "≤").replace(">=", "≥")


def latex(expression: Basic) -> str:
    return _Latex({"ln_notation": True, "inv_trig_style": "full"}).doprint(expression)


def prose_text(prose: str) -> str:
    return prose.replace("$", "").replace("^{-1}", "⁻¹").replace("{", "(").replace("}", ")")


def math_latex(formula: str) -> str:
    """The LaTeX for what stands between two dollar signs of prose."""
    named = re.sub(r"\b(ln|max|min|exp)\b", r"\\\1 ", formula)
    return "".join(_COMMANDS.get(character, character) for character in named)
