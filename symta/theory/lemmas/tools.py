"""Elementary inequalities that the other lemmas cite."""

from sympy import Expr, S, Symbol, cos, log, pi, sin

from symta.theory.proofs import IH, Proof, lemma
from symta.theory.symbols import eps, m, p

u, x = Symbol("u", positive=True), Symbol("x", real=True)


@lemma("The logarithm lies below its tangent")
def logarithm(proof: Proof) -> None:
    """$ln u ≤ u - 1$ for $u > 0$."""
    proof.slope(log(u) <= u - 1, u, S.One, (u - 1) ** 2 / u)


@lemma("The sine lies below its tangent")
def sine(proof: Proof) -> None:
    """The sine of $πε$ is at most $πε$."""
    angle = pi * eps
    proof.suppose(eps < S.Half)
    proof.slope(sin(angle) <= angle, eps, S.Zero, angle * sin(angle) ** 2 / (1 + cos(angle)))


@lemma("Bernoulli's inequality and a converse")
def bernoulli(proof: Proof) -> None:
    """$(1 + x)^m$ is at least $1 + mx$, and at most $1 + 2mx$ while $0 ≤ 2mx ≤ 1$."""
    power = (1 + x) ** m
    proof.counting(m)
    proof.suppose(x > -1)
    proof.induction(power >= 1 + m * x, (1 + x) * IH + m * x**2)
    reverse = proof.induction(power * (1 - m * x) <= 1, IH + (m + 1) * x**2 * power)
    _, small = map(proof.suppose, (x >= 0, 2 * m * x <= 1))
    proof.signs(power <= 1 + 2 * m * x, (reverse + m * x * small) / (1 - m * x))


@lemma("Powers of a high activation")
def powers(proof: Proof) -> None:
    """$(1 - ε)^p$ falls at least as fast as $1 / (1 + pε/(1 - ε))$."""
    power = (1 - eps) ** p
    proof.counting(p)
    proof.suppose(eps < S.Half)
    proof.induction(power * (1 - eps + p * eps) <= 1 - eps, IH + p * eps**2 * power)
    proof.induction(power <= 1 - eps, IH + eps * power)


def at_most_one(proof: Proof) -> Expr:
    """A step for any lemma that inducts on m."""
    return proof.induction((1 - eps) ** m <= 1, IH + eps * (1 - eps) ** m)


LEMMAS = (logarithm, sine, bernoulli, powers)
