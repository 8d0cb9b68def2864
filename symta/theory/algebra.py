"""The two decisions that every checked step comes down to: is this zero, and what sign has that?

A claim is a sympy relation; one that sympy could decide by itself needs `evaluate=False`. Both
decisions are sound and incomplete. They trust sympy to differentiate, and to expand and factor
polynomials; they use neither its `simplify` nor its reasoning about inequalities.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from itertools import product
from operator import add, mul

import sympy
from flint import arb
from sympy import Abs, Add, Derivative, Expr, Mul, Rational, S, Symbol, cos, cot, exp, log, pi, sin
from sympy.core.function import AppliedUndef

from symta.errors import SymtaError
from symta.theory.notation import text
from symta.theory.symbols import Group

Signs = frozenset[int]  # The signs that a quantity may have.
POSITIVE, ZERO, NEGATIVE = frozenset({1}), frozenset({0}), frozenset({-1})
NONNEGATIVE, NONZERO, ANY = POSITIVE | ZERO, POSITIVE | NEGATIVE, POSITIVE | ZERO | NEGATIVE
SIGNS = {"==": ZERO, ">": POSITIVE, "<": POSITIVE, ">=": NONNEGATIVE, "<=": NONNEGATIVE}

_OPERATORS: dict[type, Callable[[arb, arb], arb]] = {Add: add, Mul: mul, sympy.Pow: pow}
_TOTAL = (Symbol, Rational, Add, Mul, Group, Abs, exp, sin, cos, sympy.atan, AppliedUndef)


class ProofError(SymtaError):
    """A step that does not follow."""


def require(holds: bool, fault: str) -> None:
    if not holds:
        raise ProofError(fault)


def gap(claim: sympy.Rel) -> Expr:
    """The side claimed to be larger, less the other."""
    require(getattr(claim, "rel_op", None) in SIGNS, "that is no open claim")
    return claim.rhs - claim.lhs if "<" in claim.rel_op else claim.lhs - claim.rhs


def bare(expression: Expr) -> Expr:
    """Without its brackets, and with its derivatives carried out."""
    if not expression.has(Group, Derivative):
        return expression
    if isinstance(expression, Group):
        return bare(expression.args[0])
    if isinstance(expression, Derivative):
        return bare(expression.expr).diff(*expression.variable_count)
    return expression.func(*map(bare, expression.args))


def enclosed(number: Expr) -> arb:
    """A ball that holds an expression with no variable, at Arb's working precision."""
    if number.is_Rational:
        return arb(number.p) / number.q
    if number in (pi, S.Exp1):
        return arb.pi() if number is pi else arb.const_e()
    if number.func in _OPERATORS:
        return reduce(_OPERATORS[number.func], map(enclosed, number.args))
    inside = enclosed(number.args[0])
    return abs(inside) if number.func is Abs else getattr(inside, number.func.__name__)()


def times(left: Signs, right: Signs) -> Signs:
    return frozenset(x * y for x, y in product(left, right))


def plus(left: Signs, right: Signs) -> Signs:
    sums = (ANY if x * y < 0 else {x or y} for x, y in product(left, right))
    return frozenset().union(*sums)


def _sign_of(number: Rational) -> Signs:
    return frozenset({(number.p > 0) - (number.p < 0)})


class Facts:
    """Quantities whose signs are known, besides those declared with the symbols."""

    def __init__(self, *known: tuple[Expr, Signs, Expr, Rational, Rational]) -> None:
        self._known = known  # Each is a quantity, its signs, and its shape, scale and offset.
        self._signs: dict[Expr, Signs] = {}

    def knowing(self, claim: sympy.Rel) -> "Facts":
        """With that claim too, whose two sides must be defined without it."""
        quantity = gap(claim)
        self.require_defined(sympy.Tuple(*claim.args, *map(bare, claim.args)))
        return Facts(*self._known, (quantity, SIGNS[claim.rel_op], *self._split(quantity)))

    def without(self, symbol: Symbol) -> "Facts":
        return Facts(*(fact for fact in self._known if not fact[0].has(symbol)))

    def require(self, claim: sympy.Rel, form: Expr | None = None) -> None:
        """The claim is defined, which `knowing` checks, and it follows."""
        self.knowing(claim)
        self.require_signs(gap(claim), SIGNS[claim.rel_op], form)

    def require_defined(self, expression: Expr, at: Mapping[Symbol, Expr] | None = None) -> None:
        """No division by zero, and no logarithm or general power of what may not be positive."""
        for node in sympy.postorder_traversal(expression):
            if isinstance(node, (*_TOTAL, Derivative, sympy.Tuple)) or node in (pi, S.Exp1):
                continue
            if node.is_Pow:
                whole = node.exp.is_Integer
                part, allowed = node.base, (ANY if node.exp > 0 else NONZERO) if whole else POSITIVE
            elif isinstance(node, log | cot):
                inside = node.args[0]
                part, allowed = (inside, POSITIVE) if node.func is log else (sin(inside), NONZERO)
            else:
                raise ProofError(f"{node} is outside the checker's language")
            if allowed != ANY and not self.sign(part.xreplace(at or {})) <= allowed:
                raise ProofError(f"{text(node)} is not known to be defined")

    def require_signs(self, value: Expr, signs: Signs, form: Expr | None = None) -> None:
        """The value equals `form`, by default itself, whose sign can be read from its parts."""
        form = S.Zero if signs == ZERO else value if form is None else form
        if form is not value:
            self.require_defined(form)
            if not self._is_zero(value - form):
                raise ProofError(f"{text(value)} is not identically {text(form)}")
        if not self.sign(form) <= signs:
            raise ProofError(f"the sign of {text(form)} does not follow")

    def _is_zero(self, expression: Expr) -> bool:
        """Whether it vanishes as a rational function of its symbols, powers and logarithms."""
        numerator = self._rational(bare(expression)).as_numer_denom()[0].expand()
        for cosine in [s for s in numerator.free_symbols if s.name.startswith("<cos(")]:
            sine = Symbol(cosine.name.replace("cos", "sin", 1))
            numerator = sympy.rem(numerator, cosine**2 + sine**2 - 1, cosine).expand()
        return numerator == 0

    def sign(self, node: Expr) -> Signs:
        """What its form says of its sign, narrowed by any fact that differs by a constant."""
        if node not in self._signs:
            signs = self._structural(node)
            self._signs[node] = signs if len(signs) == 1 else signs & self._recalled(node)
        return self._signs[node]

    def _structural(self, node: Expr) -> Signs:
        if node.is_Rational:
            return _sign_of(node)
        if node.is_Symbol:
            return POSITIVE if node.is_positive else NONNEGATIVE if node.is_nonnegative else ANY
        if node.is_Add or node.is_Mul:
            return reduce(plus if node.is_Add else times, map(self.sign, node.args))
        if node.is_Pow:
            base = self.sign(node.base)
            if node.exp.is_Integer:
                return base if node.exp.is_odd else frozenset(x * x for x in base)
            return POSITIVE if base == POSITIVE else ANY
        if node in (pi, S.Exp1) or isinstance(node, exp):
            return POSITIVE
        if isinstance(node, Group):
            return self.sign(node.args[0])
        if isinstance(node, Abs):
            return NONNEGATIVE
        if isinstance(node, log):
            return self.sign(node.args[0] - 1)
        if isinstance(node, sin | cos):
            turn = node.args[0] / pi
            end = S.One if node.func is sin else S.Half
            return POSITIVE if self.sign(turn) == self.sign(end - turn) == POSITIVE else ANY
        return ANY

    def _recalled(self, node: Expr) -> Signs:
        shape, scale, offset = self._split(node)
        if shape == 0:
            return _sign_of(offset)
        signs, known = ANY, self._known
        if shape.is_Symbol and shape.is_integer and shape.is_positive:
            known += ((shape - 1, NONNEGATIVE, shape, S.One, -S.One),)
        for _, its_signs, its_shape, its_scale, its_offset in known:
            if its_shape == shape:
                ratio = scale / its_scale
                rest = _sign_of(offset - ratio * its_offset)
                signs &= plus(times(_sign_of(ratio), its_signs), rest)
        return signs

    def _split(self, node: Expr) -> tuple[Expr, Rational, Rational]:
        """The node as scale * shape + offset, with one shape for all its multiples."""
        offset, rest = self._rational(bare(node)).expand().as_coeff_Add(rational=True)
        scale, shape = rest.as_content_primitive() if rest != 0 else (S.One, rest)
        sign = -1 if shape.could_extract_minus_sign() else 1
        return sign * shape, sign * scale, offset

    def _rational(self, node: Expr) -> Expr:
        """An equal rational function, in which a symbol stands for each part that is not one."""
        if node.is_Atom and node is not S.Exp1:
            return node
        if node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer):
            return node.func(*map(self._rational, node.args))
        if node.is_Pow or isinstance(node, exp) or node is S.Exp1:
            return self._power(*node.as_base_exp())
        if isinstance(node, log):
            return self._logarithm(node.args[0])
        if isinstance(node, cot):
            return self._rational(cos(node.args[0])) / self._rational(sin(node.args[0]))
        if isinstance(node, Abs):
            for direction in (1, -1):
                if self.sign(direction * node.args[0]) <= NONNEGATIVE:
                    return direction * self._rational(node.args[0])
        return _standing_for(node)

    def _power(self, base: Expr, exponent: Expr) -> Expr:
        """A positive base to a sum is the product of its powers."""
        inner = _standing_for(base) if base is S.Exp1 else self._rational(base).expand()
        factors = []
        for term in Add.make_args(exponent.expand()):
            count, rest = term.as_coeff_Mul(rational=True)
            count, rest = (count, rest) if count.is_Integer else (S.One, term)
            single = inner if rest == 1 or inner == 1 else _standing_for(sympy.Tuple(inner, rest))
            factors.append(single**count)
        return Mul(*factors)

    def _logarithm(self, argument: Expr) -> Expr:
        """The logarithm of a positive product is the sum of those of its factors' sizes."""
        if not argument.is_rational_function():
            return _standing_for(log(argument))
        content, rest = sympy.factor(argument).as_coeff_Mul(rational=True)
        total = Add(*(k * _standing_for(log(q)) for q, k in sympy.factorrat(abs(content)).items()))
        for factor in Mul.make_args(rest) if rest != 1 else ():
            base, count = factor.as_base_exp()
            sizes = [size for size in (base, -base) if self.sign(size) == POSITIVE]
            if not sizes:
                return _standing_for(log(argument))
            total += count * _standing_for(log(sizes[0]))
        return total


def _standing_for(node: sympy.Basic) -> Symbol:
    return Symbol(f"<{sympy.srepr(node)}>")
