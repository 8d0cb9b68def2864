"""Claims, and what they may do with their variables: the lemma printed must be the one checked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from sympy import Basic, Derivative, E, Expr, Rel, S, Symbol, Tuple, pi, sympify
from sympy.core.function import AppliedUndef, Function

from symta.theory.algebra import NONNEGATIVE, POSITIVE, ZERO, require
from symta.theory.notation import text
from symta.theory.symbols import Group

_SIGNS = {"=": ZERO, ">": POSITIVE, "<": POSITIVE, "≥": NONNEGATIVE, "≤": NONNEGATIVE}
# sympy simplifies by whatever a symbol is declared to be, so each declaration must be printed.
_DECLARATIONS: list[tuple[str, dict[str, bool]]] = [
    ("", {}),
    ("", {"real": True}),
    ("> 0", {"positive": True}),
    ("≥ 0", {"nonnegative": True}),
    ("= 0, ±1, …", {"integer": True}),
    ("= 0, 1, …", {"integer": True, "nonnegative": True}),
    ("= 1, 2, …", {"integer": True, "positive": True}),
]


@dataclass(frozen=True)
class Claim:
    left: Expr
    relation: str
    right: Expr

    def __post_init__(self) -> None:
        require(self.relation in _SIGNS, f"{self.relation!r} is not one of {' '.join(_SIGNS)}")
        for side in ("left", "right"):
            object.__setattr__(self, side, sympify(getattr(self, side), strict=True))

    @property
    def gap(self) -> Expr:
        """The side claimed to be larger, less the other."""
        return self.right - self.left if self.relation in "<≤" else self.left - self.right

    @property
    def signs(self) -> frozenset[int]:
        return _SIGNS[self.relation]

    @property
    def term(self) -> Expr:
        """The gap in brackets, for use in a later sign argument."""
        return Group(self.gap)

    @property
    def symbols(self) -> set[Symbol]:
        return self.left.free_symbols | self.right.free_symbols

    def at(self, values: Mapping[Symbol, Expr]) -> "Claim":
        return Claim(substituted(self.left, values), self.relation, substituted(self.right, values))

    @property
    def formula(self) -> Basic:
        operator = {"=": "==", "≥": ">=", "≤": "<="}.get(self.relation, self.relation)
        return Rel(self.left, self.right, operator, evaluate=False)


@dataclass(frozen=True)
class Recurrence:
    """Quantities defined by their first values and a rule that takes `index` up by one."""

    index: Symbol
    first: Mapping[Symbol, Expr] = field(default_factory=dict)
    following: Mapping[Symbol, Expr] = field(default_factory=dict)
    fresh: tuple[Symbol, ...] = ()  # These may differ at each application of the rule.

    @property
    def start(self) -> Expr:
        return S.One if self.index.is_positive else S.Zero

    @property
    def parts(self) -> list[Basic]:
        return [self.index, *self.first, *self.first.values(), *self.following.values()]

    def check(self) -> None:
        """It defines its sequences: each has a start and a rule, and nothing else is said of it."""
        moving = {self.index, *self.first, *self.fresh}
        require(all(isinstance(x, Symbol) for x in moving), "only a symbol can vary")
        require(self.index.is_integer and self.index.is_nonnegative, "the index is not a count")
        require(set(self.first) == set(self.following), "the recurrence is incomplete")
        require(not any(map(declaration, self.first)), "a sequence is declared")
        require(not set(self.first) & set(self.fresh), "a sequence is also free to vary")
        require(not Tuple(*self.first.values()).free_symbols & moving, "a first value varies")


def declaration(symbol: Symbol) -> str:
    """What follows its name in a lemma's setting: nothing, for any real number."""
    found = [words for words, kind in _DECLARATIONS if symbol == Symbol(symbol.name, **kind)]
    require(bool(found), f"{symbol} may be declared only real, positive, nonnegative or whole")
    return found[0]


def differentiated_by(parts: Iterable[Basic]) -> set[Basic]:
    """The variables of their derivatives and the arguments of their unknown functions."""
    whole = Tuple(*parts)
    arguments = {x for call in whole.atoms(AppliedUndef) for x in call.args}
    return arguments | {x for slope in whole.atoms(Derivative) for x, _ in slope.variable_count}


def require_legible(parts: Iterable[Basic]) -> None:
    """Each name has one meaning and no hidden declaration, and so has the prime."""
    whole = Tuple(*parts)
    symbols, calls = whole.atoms(Symbol), whole.atoms(AppliedUndef)
    for symbol in symbols:
        require(symbol.name.isidentifier(), f"{symbol.name!r} is not a name")
        declaration(symbol)
    for call in calls:
        require(call.func == Function(call.name), f"the function {call.name} has a declaration")
    names = [text(each).partition("(")[0] for each in (*symbols, *calls, pi, E)]
    require(len(set(names)) == len(names), "two things have the same name")
    moving = differentiated_by(whole)
    real = all(isinstance(x, Symbol) and not x.is_integer for x in moving)
    require(len(moving) <= 1 and real, "functions and derivatives must share one real variable")


def substituted(expression: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    """With the values for the symbols, all at once. Under a derivative they would be captured."""
    require(all(isinstance(key, Symbol) for key in values), "only a symbol can be given a value")
    require(not (values and differentiated_by([expression])), "a function's variable is bound")
    return expression.xreplace(values)
