"""Eqs. 19-45 and the sharper bounds as sympy objects, by number and by name.

Eqs. 26-28 and 37-45 are not typed in: they come from the general conditions by substitution.
Side conditions are those under which an equation is true, where the paper's own are incomplete.
"""

from dataclasses import dataclass, replace
from functools import cache, partial

import sympy
from sympy import Abs, Basic, Eq, Expr, Function, Gt, IndexedBase, Max, Min, S, Sum, Symbol

from symta.errors import InputError
from symta.theory import notation
from symta.theory.strategies import ENCODINGS, Slack
from symta.theory.symbols import (
    GENERAL_SLACKS,
    PRODUCT_TOLERANCE,
    W_0,
    H,
    M,
    W,
    W_i,
    a,
    alpha,
    b,
    beta,
    delta,
    eps,
    g,
    g_inverse,
    m,
    n,
    node_slack,
    reach,
    xi,
)

_above, _equal = partial(Gt, H, evaluate=False), partial(Eq, evaluate=False)


@dataclass(frozen=True)
class Equation:
    """A sympy relation with the conditions under which it holds."""

    number: int | None  # None for a result that the paper does not have.
    name: str
    relation: Basic
    conditions: tuple[Basic, ...] = ()
    remark: str = ""  # Prose, as `notation` reads it.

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
        if str(key) in (found.name, str(found.number or found.name)):
            return found
    names = ", ".join(found.name for found in equations())
    raise InputError(
        f"there is no equation {key!r}: give a number from 19 to 45, or one of {names}"
    )


@cache
def equations() -> tuple[Equation, ...]:
    return (*_sima(), *_exclusive(), *_encodings())


def condition(encoding: str, scaling: str, activation: str = "logistic") -> Equation:
    """The condition on a whole network, in n_X and M: the one that `certify` minimises."""
    node = node_slack(encoding, scaling)
    worst = {m: M if ENCODINGS[encoding].products else Max(1, M, evaluate=False)}
    slack = Slack(*(side.xreplace(worst) for side in node))
    return _bound(None, f"{encoding}-{scaling}", slack, activation)


def _bound(number: int | None, name: str, slack: Slack, activation: str = "logistic") -> Equation:
    """H > reach / slack, with the denominator scaled to start at 1, as the paper writes it."""
    scale = 1 / slack.low.xreplace({eps: S.Zero})
    high, low = scale * slack.high, scale * slack.low
    denominator = low if high == low else Min(high, low, evaluate=False)
    sides = (eps < S.Half, Gt(denominator, 0, evaluate=False))
    return Equation(number, name, _above(scale * reach(activation) / denominator), sides)


def _sima() -> list[Equation]:
    j, x = Symbol("j", integer=True), Symbol("x", real=True)
    weights, analog, inputs = IndexedBase("W"), IndexedBase("w"), IndexedBase("x")
    tau, r = Function("tau_epsilon"), Function("r_delta")
    fires = sympy.Heaviside(W_0 + Sum(weights[j] * inputs[j], (j, 1, n)), 1)
    output = tau(g(analog[0] + Sum(analog[j] * r(inputs[j]), (j, 1, n))))
    classes = sympy.Piecewise((0, Abs(x - a) < eps), (1, Abs(x - b) < eps))
    widest = xi / (2 * n * W)
    bias = H * (W_0 + xi / 2 - a / (b - a) * Sum(weights[j], (j, 1, n)))
    weight = H * weights[j] / (b - a)
    gain = Max(-alpha, beta, evaluate=False) / GENERAL_SLACKS["sima"]
    logistic = {a: 0, b: 1, Max(-alpha, beta, evaluate=False): reach("logistic")}
    apart, wide, small = 2 * eps < b - a, b - a >= 1, delta < widest
    relative = {delta: delta / (b - a)}
    return [
        Equation(
            19,
            "threshold-unit",
            _equal(Symbol("y"), fires),
            remark="The step $g_H$ is 1 from zero upwards (eq. 1), and each $x_j$ is 0 or 1.",
        ),
        Equation(
            20,
            "input-tolerance",
            _equal(Symbol("delta_max"), widest),
            (wide,),
            "$W$ is the largest $|W_j|$, and $ξ$ the least nonzero distance of the argument of "
            "eq. 19 from zero.",
        ),
        Equation(21, "output-classes", _equal(tau(x), classes), (apart,)),
        Equation(
            22,
            "simulation",
            _equal(fires, output),
            (apart, wide, small),
            "$r_δ(0)$ is any number within $δ$ of $a$, and $r_δ(1)$ any within $δ$ of $b$.",
        ),
        Equation(23, "sima-bias", _equal(analog[0], bias), (a < b,)),
        Equation(24, "sima-weights", _equal(analog[j], weight), (a < b,)),
        Equation(
            25,
            "sima-gain",
            _above(gain),
            (apart, wide, small),
            "$g$ is within $ε$ of $a$ below $α$, and of $b$ above $β$.",
        ),
        Equation(
            None,
            "sima-gain-any-limits",
            _above(gain.xreplace(relative)),
            (apart, delta < (b - a) * widest),
            "Eq. 25 for any limits $a < b$.",
        ),
        Equation(26, "logistic-bias", _equal(analog[0], bias.subs(logistic))),
        Equation(27, "logistic-weights", _equal(analog[j], weight.subs(logistic))),
        Equation(28, "logistic-gain", _above(gain.xreplace(logistic)), (eps < S.Half, small)),
    ]


def _exclusive() -> list[Equation]:
    argument = Symbol("w_0", real=True) + Symbol("w_i", real=True)
    drift = n * delta * Symbol("w", positive=True)
    high, low = g_inverse(b - eps), g_inverse(a + eps)
    slack = GENERAL_SLACKS["exclusive"]
    own = slack.xreplace({xi: Abs(W_0 + W_i)})
    apart = 2 * eps < b - a
    return [
        Equation(29, "exclusive-high", Gt(argument - drift, high), (W_0 + W_i >= 0, apart)),
        Equation(30, "exclusive-low", argument + drift < low, (W_0 + W_i < 0, apart)),
        Equation(
            31, "exclusive-high-gain", _above(high / own), (W_0 + W_i - n * delta * W > 0, apart)
        ),
        Equation(
            32,
            "exclusive-low-gain",
            _above(-low / own),
            (W_0 + W_i + n * delta * W < 0, apart),
            "The paper prints the first side condition with the opposite sign.",
        ),
        Equation(
            33,
            "exclusive-gain",
            _above(Max(-low, high, evaluate=False) / slack),
            (Gt(slack, 0), apart),
            "$ξ$ is the least $|W_0 + W_i|$, which must not be zero.",
        ),
        Equation(34, "exclusive-tolerance", delta < xi / (n * W)),
        Equation(35, "product-tolerance", _equal(delta, PRODUCT_TOLERANCE), (eps < S.Half,)),
        Equation(36, "sum-tolerance", _equal(delta, eps), (eps < S.Half,)),
    ]


def _encodings() -> list[Equation]:
    def node(number: int | None, encoding: str, scaling: str, suffix: str = "") -> Equation:
        return _bound(number, f"{encoding}-{scaling}{suffix}", node_slack(encoding, scaling))

    states = node(39, "first-order", "sima", "-states")
    unit = GENERAL_SLACKS["exclusive"].xreplace({xi: Abs(W_0 + W_i), delta: eps})
    return [
        node(37, "biased", "sima"),
        node(38, "biasless", "sima"),
        states,
        replace(states.subs({m: 1}), number=40, name="first-order-sima-outputs"),
        replace(condition("first-order", "sima"), number=41),
        node(42, "biased", "exclusive"),
        node(43, "biasless", "exclusive"),
        Equation(
            44, "first-order-unit", _above(reach("logistic") / unit), (eps < S.Half, Gt(unit, 0))
        ),
        replace(
            node(45, "first-order", "exclusive"),
            remark="For a whole network take $m = max(1, M)$, which covers the output units.",
        ),
        *(condition(encoding, "sharp") for encoding in ENCODINGS),
    ]
