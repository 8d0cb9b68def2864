"""Eqs. 19-45 and the sharper bounds as sympy objects, by number and by name.

Eqs. 26-28 and 37-45 are not typed in: they come from the general conditions by substitution.
Side conditions are those under which an equation is true, where the paper's own are incomplete.
"""

from dataclasses import dataclass, replace
from functools import cache, partial

import sympy
from sympy import Abs, Basic, Expr, Function, Gt, IndexedBase, Max, Min, S, Sum, Symbol

from symta.errors import InputError
from symta.theory import notation, symbols
from symta.theory.strategies import ENCODINGS, choose
from symta.theory.symbols import W_0, H, M, W, W_i, a, b, delta, eps, equal, m, n, reach, xi

_above = partial(Gt, H, evaluate=False)
_APART, _NARROW = 2 * eps < b - a, eps < S.Half
_REMARKS = {
    19: "The step $g_H$ is 1 from zero upwards (eq. 1), and each $x_j$ is 0 or 1.",
    20: "$W$ is the largest $|W_j|$, and $ξ$ the least nonzero distance of the argument of eq. 19 "
    "from zero.",
    22: "$r_δ(0)$ is any number within $δ$ of $a$, and $r_δ(1)$ any within $δ$ of $b$.",
    25: "$g$ is within $ε$ of $a$ below $α$, and of $b$ above $β$.",
    "sima-gain-any-limits": "Eq. 25 for any limits $a < b$.",
    32: "The paper prints the first side condition with the opposite sign.",
    33: "$ξ$ is the least $|W_0 + W_i|$, which must not be zero.",
    45: "For a whole network take $m = max(1, M)$, which covers the output units.",
}


@dataclass(frozen=True)
class Equation:
    """A sympy relation with the conditions under which it holds."""

    number: int | None  # None for a result that the paper does not have.
    name: str
    relation: Basic
    conditions: tuple[Basic, ...] = ()

    @property
    def key(self) -> int | str:
        return self.number or self.name

    @property
    def remark(self) -> str:
        """Prose, as `notation` reads it."""
        return _REMARKS.get(self.key, "")

    @property
    def bound(self) -> Expr:
        return self.relation.rhs

    def subs(self, values: dict[Symbol, object]) -> "Equation":
        conditions = tuple(condition.subs(values) for condition in self.conditions)
        return replace(self, relation=self.relation.subs(values), conditions=conditions)

    def as_json(self) -> dict[str, object]:
        return {
            "number": self.number,
            "name": self.name,
            "relation": notation.text(self.relation),
            "latex": notation.latex(self.relation),
            "conditions": [notation.text(condition) for condition in self.conditions],
            "remark": notation.prose_text(self.remark),
        }

    def __str__(self) -> str:
        label = self.name if self.number is None else f"({self.number}) {self.name}"
        lines = [f"{label}: {notation.text(self.relation)}"]
        if self.conditions:
            lines.append(f"    provided that {',  '.join(map(notation.text, self.conditions))}")
        if self.remark:
            lines.append(f"    {notation.prose_text(self.remark)}")
        return "\n".join(lines)

    def _repr_latex_(self) -> str:
        parts = [notation.latex(self.relation), *map(notation.latex, self.conditions)]
        label = "" if self.number is None else rf" \qquad ({self.number})"
        return "$\\displaystyle " + r",\qquad ".join(parts) + label + "$"


def equation(key: int | str) -> Equation:
    """The equation with that number, from 19 to 45, or that name."""
    for found in equations():
        if str(key) in (found.name, str(found.key)):
            return found
    names = ", ".join(found.name for found in equations())
    raise InputError(
        f"there is no equation {key!r}: give a number from 19 to 45, or one of {names}"
    )


@cache
def equations() -> tuple[Equation, ...]:
    rows = (*_sima(), *_exclusive(), *_encodings())
    return tuple(Equation(k, name, claim, tuple(provisos)) for k, name, claim, *provisos in rows)


def condition(encoding: str, scaling: str, activation: str = "logistic") -> Equation:
    """The condition on a whole network, in n_X and M: the one that `certify` minimises."""
    relation, *conditions = _network(encoding, scaling, activation)
    return Equation(None, f"{encoding}-{scaling}", relation, tuple(conditions))


def _network(encoding: str, scaling: str, activation: str = "logistic") -> tuple[Basic, ...]:
    products = choose("encoding", encoding, ENCODINGS).products
    return _node(encoding, scaling, M if products else Max(1, M, evaluate=False), activation)


def _node(encoding: str, scaling: str, rank: Expr = m, activation: str = "logistic") -> tuple:
    """H > reach / slack, and its side conditions. The denominator starts at 1, as in the paper."""
    high, low = (side.xreplace({m: rank}) for side in symbols.node_slack(encoding, scaling))
    scale = 1 / low.xreplace({eps: S.Zero})
    slack = scale * low if high == low else Min(scale * high, scale * low, evaluate=False)
    return _above(scale * reach(activation) / slack), _NARROW, Gt(slack, 0, evaluate=False)


def _sima() -> list[tuple]:
    """Each row is a number, a name, a relation and its side conditions."""
    j, x = Symbol("j", integer=True), Symbol("x", real=True)
    weights, analog, inputs = IndexedBase("W"), IndexedBase("w"), IndexedBase("x")
    tau, r = Function("tau_epsilon"), Function("r_delta")
    fires = sympy.Heaviside(W_0 + Sum(weights[j] * inputs[j], (j, 1, n)), 1)
    output = tau(symbols.g(analog[0] + Sum(analog[j] * r(inputs[j]), (j, 1, n))))
    classes = sympy.Piecewise((0, Abs(x - a) < eps), (1, Abs(x - b) < eps))
    bias = H * (W_0 + xi / 2 - a / (b - a) * Sum(weights[j], (j, 1, n)))
    weight, widest = H * weights[j] / (b - a), xi / (2 * n * W)
    far, slack = Max(-symbols.alpha, symbols.beta, evaluate=False), symbols.GENERAL_SLACKS["sima"]
    relative = slack.xreplace({delta: delta / (b - a)})
    wide, small, logistic = b - a >= 1, delta < widest, {a: 0, b: 1}
    return [
        (19, "threshold-unit", equal(Symbol("y"), fires)),
        (20, "input-tolerance", equal(Symbol("delta_max"), widest), wide),
        (21, "output-classes", equal(tau(x), classes), _APART),
        (22, "simulation", equal(fires, output), _APART, wide, small),
        (23, "sima-bias", equal(analog[0], bias), a < b),
        (24, "sima-weights", equal(analog[j], weight), a < b),
        (25, "sima-gain", _above(far / slack), _APART, wide, small),
        (None, "sima-gain-any-limits", _above(far / relative), _APART, delta < (b - a) * widest),
        (26, "logistic-bias", equal(analog[0], bias.subs(logistic))),
        (27, "logistic-weights", equal(analog[j], weight.subs(logistic))),
        (28, "logistic-gain", _above(reach("logistic") / slack), _NARROW, small),
    ]


def _exclusive() -> list[tuple]:
    analog, ideal = Symbol("w_0", real=True) + Symbol("w_i", real=True), W_0 + W_i
    drift, ideal_drift = n * delta * Symbol("w", positive=True), n * delta * W
    high, low = symbols.g_inverse(b - eps), symbols.g_inverse(a + eps)
    slack = symbols.GENERAL_SLACKS["exclusive"]
    own = slack.xreplace({xi: Abs(ideal)})
    return [
        (29, "exclusive-high", analog - drift > high, ideal >= 0, _APART),
        (30, "exclusive-low", analog + drift < low, ideal < 0, _APART),
        (31, "exclusive-high-gain", _above(high / own), ideal - ideal_drift > 0, _APART),
        (32, "exclusive-low-gain", _above(-low / own), ideal + ideal_drift < 0, _APART),
        (33, "exclusive-gain", _above(Max(-low, high, evaluate=False) / slack), slack > 0, _APART),
        (34, "exclusive-tolerance", delta < xi / (n * W)),
        (35, "product-tolerance", equal(delta, symbols.UNITS["biased"].tolerance), _NARROW),
        (36, "sum-tolerance", equal(delta, eps), _NARROW),
    ]


def _encodings() -> list[tuple]:
    own = symbols.GENERAL_SLACKS["exclusive"].xreplace({xi: Abs(W_0 + W_i), delta: eps})
    return [
        (37, "biased-sima", *_node("biased", "sima")),
        (38, "biasless-sima", *_node("biasless", "sima")),
        (39, "first-order-sima-states", *_node("first-order", "sima")),
        (40, "first-order-sima-outputs", *_node("first-order", "sima", S.One)),
        (41, "first-order-sima", *_network("first-order", "sima")),
        (42, "biased-exclusive", *_node("biased", "exclusive")),
        (43, "biasless-exclusive", *_node("biasless", "exclusive")),
        (44, "first-order-unit", _above(reach("logistic") / own), _NARROW, own > 0),
        (45, "first-order-exclusive", *_node("first-order", "exclusive")),
        *((None, f"{encoding}-sharp", *_network(encoding, "sharp")) for encoding in ENCODINGS),
    ]
