"""What claims may do with their variables: the lemma printed must be the one checked."""

from collections.abc import Mapping

from sympy import Basic, Derivative, E, Expr, Symbol, pi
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


def at(formula: Basic, values: Mapping[Symbol, Expr]) -> Basic:
    """With the values for the symbols, all at once. Under a derivative they would be captured."""
    require(not (values and differentiated_by(formula)), "a function's variable is bound")
    if formula.is_Relational:
        return formula.func(*(side.xreplace(values) for side in formula.args), evaluate=False)
    return formula.xreplace(values)


def declaration(symbol: Symbol) -> str:
    """What follows its name in a lemma's setting: nothing, for any real number."""
    found = [words for words, kind in _DECLARATIONS if symbol == Symbol(symbol.name, **kind)]
    require(bool(found), f"{symbol} may be declared only real, positive, nonnegative or whole")
    return found[0]


def differentiated_by(whole: Basic) -> set[Basic]:
    """The variables of its derivatives and the arguments of its unknown functions."""
    arguments = {x for call in whole.atoms(AppliedUndef) for x in call.args}
    return arguments | {x for slope in whole.atoms(Derivative) for x, _ in slope.variable_count}


def require_legible(whole: Basic) -> None:
    """Each name has one meaning and no hidden declaration, and so has the prime."""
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
