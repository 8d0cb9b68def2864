"""The numerator of every condition: how far an argument must be from zero."""

from functools import cache

from sympy import Expr, cot, log, pi

from symta.theory.strategies import choose
from symta.theory.symbols import eps


@cache
def reach(activation: str) -> Expr:
    """The inverse of the rescaled activation at 1 - eps, for 0 < eps < 1/2."""
    formulas = {
        "logistic": lambda: log((1 - eps) / eps),
        "tanh": lambda: log((1 - eps) / eps) / 2,
        "arctan": lambda: cot(pi * eps),
        "softsign": lambda: 1 / (2 * eps) - 1,
        "hard-sigmoid": lambda: 3 - 6 * eps,
    }
    return choose("activation", activation, formulas)()
