"""Evaluating sympy expressions in fractions, in mpmath or in Arb.

`sympy.lambdify` turns rationals into floats or mpmath numbers, which no enclosure may rest on.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, reduce
from typing import Any

import mpmath
import sympy

Number = Any  # A Fraction, an mpf or an arb.


@dataclass(frozen=True)
class Numbers:
    """A kind of number: its constructor, and its functions by sympy's names."""

    of: Callable[[Any], Number]
    functions: Mapping[str, Callable[..., Number]]

    def rational(self, value: Fraction | sympy.Rational | int) -> Number:
        top = self.of(value.numerator)
        return top if value.denominator == 1 else top / value.denominator


_FUNCTIONS = ("log", "exp", "cot", "sin", "cos", "atan")
_OPERATORS: dict[str, Callable[..., Number]] = {
    "Add": lambda *terms: reduce(operator.add, terms),
    "Mul": lambda *factors: reduce(operator.mul, factors),
    "Pow": operator.pow,
    "Max": max,  # Of exact integers only: overlapping balls have no order.
}


def _in_context(context: Any) -> Numbers:
    functions = {name: getattr(context, name) for name in _FUNCTIONS}
    return Numbers(context.mpf, {**_OPERATORS, **functions, "Pi": lambda: +context.pi})


FRACTIONS = Numbers(Fraction, _OPERATORS)
MACHINE_FLOATS = _in_context(mpmath.fp)


@cache
def floats(bits: int) -> Numbers:
    """mpmath numbers in a context of their own, so that no global precision is touched."""
    context = mpmath.MPContext()
    context.prec = bits
    return _in_context(context)


@cache
def balls() -> Numbers:
    """Arb balls. Every result encloses the true one, whatever the working precision."""
    from flint import arb

    functions = {name: getattr(arb, name) for name in _FUNCTIONS}
    return Numbers(arb, {**_OPERATORS, **functions, "Pi": arb.pi})


class Formulas:
    """Expressions in one variable and some parameters, with shared parts computed once."""

    def __init__(self, expressions: Sequence[sympy.Expr], variable: sympy.Symbol) -> None:
        self._slots: dict[sympy.Basic, int] = {variable: 0}
        self._constants: list[tuple[int, sympy.Basic, list[int]]] = []
        self._varying: list[tuple[int, str, list[int]]] = []
        self._variable = variable
        self._results = [self._slot(expression) for expression in expressions]

    def _slot(self, node: sympy.Basic) -> int:
        if node not in self._slots:
            operands = [self._slot(argument) for argument in node.args]
            slot = self._slots[node] = len(self._slots)
            if self._variable in node.free_symbols:
                self._varying.append((slot, type(node).__name__, operands))
            else:
                self._constants.append((slot, node, operands))
        return self._slots[node]

    def over(
        self, numbers: Numbers, parameters: Mapping[sympy.Symbol, int]
    ) -> Callable[[Number], list[Number]]:
        """The function from the variable to the expressions' values."""
        known: list[Number] = [None] * len(self._slots)
        for slot, node, operands in self._constants:
            if node.is_Rational or node.is_Symbol:
                known[slot] = numbers.rational(parameters.get(node, node))
            else:
                known[slot] = numbers.functions[type(node).__name__](*(known[i] for i in operands))
        steps = [(slot, numbers.functions[name], args) for slot, name, args in self._varying]

        def evaluate(point: Number) -> list[Number]:
            values = [point, *known[1:]]
            for slot, function, operands in steps:
                values[slot] = function(*[values[i] for i in operands])
            return [values[slot] for slot in self._results]

        return evaluate
