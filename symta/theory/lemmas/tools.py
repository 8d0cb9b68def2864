"""Elementary inequalities that the other lemmas cite."""

from sympy import Expr, S, Symbol, cos, log, pi, sin

from symta.theory.claims import Claim, Recurrence
from symta.theory.steps import ByInduction, ByLemma, BySigns, BySlope, Lemma, Step, Suppose
from symta.theory.symbols import eps, m, p

u = Symbol("u", positive=True)
x = Symbol("x", real=True)

BELOW_HALF = Suppose(Claim(eps, "<", S.Half))

_logarithm = Claim(log(u), "≤", u - 1)
LOGARITHM = Lemma(
    "logarithm",
    "The logarithm lies below its tangent",
    "$ln u ≤ u - 1$ for $u > 0$.",
    (Step(_logarithm, BySlope(u, S.One, (u - 1) ** 2 / u)),),
)

SINE = Lemma(
    "sine",
    "The sine lies below its tangent",
    "The sine of $πε$ is at most $πε$.",
    (
        BELOW_HALF,
        Step(
            Claim(sin(pi * eps), "≤", pi * eps),
            BySlope(eps, S.Zero, pi * eps * sin(pi * eps) ** 2 / (1 + cos(pi * eps))),
        ),
    ),
)

_bernoulli = Claim((1 + x) ** m, "≥", 1 + m * x)
_reverse = Claim((1 + x) ** m * (1 - m * x), "≤", 1)
_small = Claim(2 * m * x, "≤", 1)
_ceiling = Claim((1 + x) ** m, "≤", 1 + 2 * m * x)
BERNOULLI = Lemma(
    "bernoulli",
    "Bernoulli's inequality and a converse",
    "$(1 + x)^m$ is at least $1 + mx$, and at most $1 + 2mx$ while $0 ≤ 2mx ≤ 1$.",
    (
        Suppose(Claim(x, ">", -1)),
        Step(_bernoulli, ByInduction((1 + x) * _bernoulli.term + m * x**2)),
        Step(_reverse, ByInduction(_reverse.term + (m + 1) * x**2 * (1 + x) ** m)),
        Suppose(Claim(x, "≥", 0)),
        Suppose(_small),
        Step(_ceiling, BySigns((_reverse.term + m * x * _small.term) / (1 - m * x))),
    ),
    Recurrence(m),
)

DECAY = Claim((1 - eps) ** p * (1 - eps + p * eps), "≤", 1 - eps)
SHRINKS = Claim((1 - eps) ** p, "≤", 1 - eps)
POWERS = Lemma(
    "powers",
    "Powers of a high activation",
    "$(1 - ε)^p$ falls at least as fast as $1 / (1 + pε/(1 - ε))$.",
    (
        BELOW_HALF,
        Step(DECAY, ByInduction(DECAY.term + p * eps**2 * (1 - eps) ** p)),
        Step(SHRINKS, ByInduction(SHRINKS.term + eps * (1 - eps) ** p)),
    ),
    Recurrence(p),
)

LEMMAS = (LOGARITHM, SINE, BERNOULLI, POWERS)

# (1 - eps)**m is at most 1: a step for any lemma that inducts on m.
AT_MOST_ONE = Claim((1 - eps) ** m, "≤", 1)
AT_MOST_ONE_STEP = Step(AT_MOST_ONE, ByInduction(AT_MOST_ONE.term + eps * (1 - eps) ** m))


def tangent(value: Expr) -> Step:
    """ln(value) <= value - 1."""
    return Step(_logarithm.at({u: value}), ByLemma(LOGARITHM, {u: value}))


def bernoulli(increment: Expr, power: Expr) -> Step:
    """(1 + increment)**power >= 1 + power * increment."""
    values = {x: increment, m: power}
    return Step(_bernoulli.at(values), ByLemma(BERNOULLI, values))


def converse(increment: Expr, power: Expr) -> Step:
    """(1 + increment)**power <= 1 + 2 * power * increment."""
    values = {x: increment, m: power}
    return Step(_ceiling.at(values), ByLemma(BERNOULLI, values))
