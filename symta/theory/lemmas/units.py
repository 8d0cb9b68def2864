"""One analog unit simulates one threshold unit (section 4), and what its activation must do."""

from functools import partial

import sympy
from sympy import Derivative, Expr, S, pi, sin

from symta.arithmetic.activations import ACTIVATIONS
from symta.theory.lemmas.tools import sine
from symta.theory.proofs import IH, Lemma, Proof, lemma
from symta.theory.symbols import GENERAL_SLACKS, Group, H, W, delta, eps, equal, n, reach, xi

a, b, s, z, R, W_0, W_j, x_j, e_j = sympy.symbols("a b s z R W_0 W_j x_j e_j", real=True)

LOGISTIC_BEND = (1 - 2 * eps) / (eps * (1 - eps))  # Its reach's R'' / -R'.
FALLS = {  # Each reach's derivative, negated, in a form that shows its sign.
    "logistic": 1 / (eps * (1 - eps)),
    "tanh": 1 / (2 * eps * (1 - eps)),
    "arctan": pi / sin(pi * eps) ** 2,
    "softsign": 1 / (2 * eps**2),
    "hard-sigmoid": S(6),
}


@lemma("Šíma's construction", *range(19, 29), "sima-gain-any-limits")
def sima(proof: Proof) -> None:
    """With the weights of eqs. 23 and 24, an analog unit whose inputs are within $δ$ of $a$ or $b$
    simulates the threshold unit if $H$ satisfies eq. 25 with $δ/(b - a)$ for $δ$.
    """
    proof.remark(
        "Add the $n$ inputs one at a time. $s$ is the threshold unit's argument and $z$ the analog "
        "unit's. Input $j$ has the weight $W_j$, the bit $x_j$ and the error $e_j$, and brings its "
        "share of the bias of eq. 23. $R$ is $max(-α, β)$."
    )
    _simulation(proof, "sima", shift=xi / 2, least_high=S.Zero, low=a, high=b)
    proof.remark(
        "By the definition of $ξ$ there is no other case, and beyond $±R$ the output is within $ε$ "
        "of a limit. With $a = 0$ and $b = 1$ these are eqs. 26-28."
    )


@lemma("The exclusive scheme", *range(29, 35))
def exclusive(proof: Proof) -> None:
    """If no input makes the threshold unit's argument zero, then its weights and bias times $H$
    simulate it, for $H$ and $δ$ as in eqs. 33 and 34.
    """
    proof.remark(
        "The notation is that of Šíma's construction, with inputs near 0 and 1 and no shift of the "
        "bias. On a one-hot input $s = W_0 + W_i$, and $ξ$ is its least size."
    )
    _simulation(proof, "exclusive", shift=S.Zero, least_high=xi, low=S.Zero, high=S.One)
    proof.remark(
        "With $R = g^{-1}(b - ε)$ the first case is eqs. 29 and 31. With $R = -g^{-1}(a + ε)$ the "
        "second is eqs. 30 and 32. Eq. 33 takes the larger $R$, and eq. 34 keeps its denominator "
        "positive."
    )


def _simulation(
    proof: Proof, scheme: str, shift: Expr, least_high: Expr, low: Expr, high: Expr
) -> None:
    """The drift of the analog argument, and the gain that outruns it."""
    span = high - low
    received = H * W_j / span * (low + span * x_j + e_j) - H * low * W_j / span
    sums = {s: (W_0, s + W_j * x_j), z: (H * (W_0 + shift), z + received)}
    proof.counting(n, sums, fresh=(W_j, x_j, e_j))
    if not span.is_number:
        proof.suppose(low < high)
    heavy, light = map(proof.suppose, (W_j <= W, W_j >= -W))
    over, under = map(proof.suppose, (e_j <= delta, e_j >= -delta))
    ideal, drift = H * (s + shift), H * n * delta * W / span
    above = proof.induction(z <= ideal + drift, IH + H * (heavy * under + light * over) / span / 2)
    below = proof.induction(z >= ideal - drift, IH + H * (heavy * over + light * under) / span / 2)
    gain = proof.suppose(H * Group(GENERAL_SLACKS[scheme].xreplace({delta: delta / span})) > R)
    with proof.case(s >= least_high) as fires:
        proof.signs(z > R, below + gain + H * fires)
    with proof.case(s <= -xi) as rests:
        proof.signs(z < -R, above + gain + H * rests)


def _reach(name: str) -> Lemma:
    bend = ", and $R''/(-R')$ is at least $(1 - 2ε)/(ε(1 - ε))$"
    statement = (
        f"Rescaled to $(0, 1)$, the {name} activation is $1 - ε$ at the reach $R(ε)$ and $ε$ at "
        f"$-R(ε)$. The reach is positive and falls{' linearly' if FALLS[name].is_number else bend}."
    )
    title = f"The reach of the {name} activation"
    return Lemma(f"reach-{name}", title, statement, partial(_inverts, name))


def _inverts(name: str, proof: Proof) -> None:
    R, fall = reach(name), FALLS[name]
    proof.suppose(eps < S.Half)
    proof.signs(Derivative(R, eps) < 0, fall)
    proof.slope(R > 0, eps, S.Half, Group(S.Half - eps) * fall)
    for point, value in (R, 1 - eps), (-R, eps):
        image = ACTIVATIONS[name].formula(point, sympy)
        if name == "arctan":
            proof.slope(equal(image, value), eps, S.Half)
        else:
            proof.identity(image, value)
    excess = FALLS["logistic"] if name == "softsign" else S.Zero  # Of its bend over the logistic's.
    if name == "arctan":
        angle = pi * eps
        steeper = 2 * proof.cite(sine, 2) * (angle + sin(angle)) / (eps * sin(angle)) ** 2
        growth = Group(S.Half - eps) * (steeper + (1 - 2 * eps) / (eps * (1 - eps)) ** 2)
        excess = proof.slope(2 * pi * R >= LOGISTIC_BEND, eps, S.Half, growth)
    if not fall.is_number:
        proof.signs(Derivative(R, eps, 2) >= fall * LOGISTIC_BEND, fall * excess)


LEMMAS = (sima, exclusive, *map(_reach, FALLS))
