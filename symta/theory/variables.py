"""What a lemma may do with its variables, so that the lemma printed is the lemma checked."""

from collections.abc import Iterable, Mapping

from sympy import Basic, Derivative, E, Expr, Symbol, Tuple, pi
from sympy.core.function import AppliedUndef, Function

from symta.theory.algebra import require
from symta.theory.notation import text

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
