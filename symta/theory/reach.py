"""The numerator of every condition: how far an argument must be from zero."""

from functools import cache, partial
from types import SimpleNamespace

import sympy

from symta.arithmetic.activations import ACTIVATIONS
from symta.theory.strategies import choose
from symta.theory.symbols import eps

# Products of activations need the range (0, 1).
SIGMOIDS = {name: g for name, g in ACTIVATIONS.items() if g.range == (0, 1)}

_log = partial(sympy.log, evaluate=False)  # Nothing would simplify, and trying is slow.

# The cotangent is finite at eps = 1/2, where limits are taken.
_LIBRARY = SimpleNamespace(log=_log, pi=sympy.pi, tan=lambda x: 1 / sympy.cot(x))


@cache
def reach(activation: str) -> sympy.Expr:
    """The inverse of the rescaled activation at 1 - eps, for 0 < eps < 1/2.

    It is taken at eps, where nothing cancels. The lemmas `reach-*` check the result.
    """
    inverse = choose("activation", activation, SIGMOIDS).inverse_formula(eps, _LIBRARY)
    below_half = {
        node: node.args[0] * sympy.sign(node.args[0].xreplace({eps: sympy.Rational(1, 4)}))
        for node in inverse.atoms(sympy.Abs)
    }
    reciprocals = {node: -_log(1 / node.args[0]) for node in inverse.atoms(sympy.log)}
    positive = -inverse.xreplace(below_half | reciprocals)
    return sympy.factor(positive) if below_half else positive
