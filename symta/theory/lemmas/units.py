"""One analog unit simulates one threshold unit (section 4), and what its activation must do."""

import sympy
from sympy import Derivative, Expr, S, pi, sin

from symta.arithmetic.activations import ACTIVATIONS
from symta.theory.claims import Claim, Recurrence
from symta.theory.lemmas.tools import BELOW_HALF, SINE
from symta.theory.steps import (
    ByInduction,
    ByLemma,
    BySigns,
    BySlope,
    Identity,
    Lemma,
    Prose,
    Step,
    Suppose,
)
from symta.theory.symbols import GENERAL_SLACKS, W_0, Group, H, W, a, b, delta, eps, n, reach, xi

s, z, R, W_j, x_j, e_j = sympy.symbols("s z R W_j x_j e_j", real=True)

LOGISTIC_BEND = (1 - 2 * eps) / (eps * (1 - eps))  # Its reach's R'' / -R'.


def _simulation(
    scaling: str, shift: Expr, least_high: Expr, low: Expr, high: Expr
) -> tuple[tuple[Suppose | Step, ...], Recurrence]:
    """The drift of the analog argument, and the gain that outruns it."""
    span = high - low
    given = [
        Claim(W_j, "≤", W),
        Claim(W_j, "≥", -W),
        Claim(e_j, "≤", delta),
        Claim(e_j, "≥", -delta),
    ]
    heavy, light, over, under = (claim.term for claim in given)
    drift = H * n * delta * W / span
    above, below = (
        Claim(z, "≤", H * (s + shift) + drift),
        Claim(z, "≥", H * (s + shift) - drift),
    )
    gain = Claim(H * Group(GENERAL_SLACKS[scaling].xreplace({delta: delta / span})), ">", R)
    fires, rests = Claim(s, "≥", least_high), Claim(s, "≤", -xi)
    lines: tuple[Suppose | Step, ...] = (
        *([] if span.is_number else [Suppose(Claim(low, "<", high))]),
        *map(Suppose, given),
        Step(above, ByInduction(above.term + H * (heavy * under + light * over) / span / 2)),
        Step(below, ByInduction(below.term + H * (heavy * over + light * under) / span / 2)),
        Suppose(gain),
        Step(Claim(z, ">", R), BySigns(below.term + gain.term + H * fires.term), (fires,)),
        Step(Claim(z, "<", -R), BySigns(above.term + gain.term + H * rests.term), (rests,)),
    )
    received = H * W_j / span * (low + span * x_j + e_j) - H * low * W_j / span
    first, following = {s: W_0, z: H * (W_0 + shift)}, {s: s + W_j * x_j, z: z + received}
    return lines, Recurrence(n, first, following, (W_j, x_j, e_j))


def _sima() -> Lemma:
    lines, recurrence = _simulation("sima", xi / 2, S.Zero, a, b)
    return Lemma(
        "sima",
        "Šíma's construction",
        "With the weights of eqs. 23 and 24, an analog unit whose inputs are within $δ$ of $a$ or "
        "$b$ simulates the threshold unit if $H$ satisfies eq. 25 with $δ/(b - a)$ for $δ$.",
        (
            Prose(
                "Add the $n$ inputs one at a time. $s$ is the threshold unit's argument and $z$ "
                "the analog unit's. Input $j$ has the weight $W_j$, the bit $x_j$ and the error "
                "$e_j$, and brings its share of the bias of eq. 23. $R$ is $max(-α, β)$."
            ),
            *lines,
            Prose(
                "By the definition of $ξ$ there is no other case, and beyond $±R$ the output is "
                "within $ε$ of a limit. With $a = 0$ and $b = 1$ these are eqs. 26-28."
            ),
        ),
        recurrence,
        tuple(range(19, 29)),
    )


def _exclusive() -> Lemma:
    lines, recurrence = _simulation("exclusive", S.Zero, xi, S.Zero, S.One)
    return Lemma(
        "exclusive",
        "The exclusive scheme",
        "If no input makes the threshold unit's argument zero, then its weights and bias times $H$ "
        "simulate it, for $H$ and $δ$ as in eqs. 33 and 34.",
        (
            Prose(
                "The notation is that of Šíma's construction, with inputs near 0 and 1 and no "
                "shift of the bias. On a one-hot input $s = W_0 + W_i$, and $ξ$ is its least size."
            ),
            *lines,
            Prose(
                "With $R = g^{-1}(b - ε)$ the first case is eqs. 29 and 31. With "
                "$R = -g^{-1}(a + ε)$ the second is eqs. 30 and 32. Eq. 33 takes the larger $R$, "
                "and eq. 34 keeps its denominator positive."
            ),
        ),
        recurrence,
        tuple(range(29, 35)),
    )


def _reach(name: str, fall: Expr, bend: tuple[Step, ...]) -> Lemma:
    """`fall` is the reach's derivative, negated, in a form that shows its sign."""
    R = reach(name)
    inverts = BySlope(eps, S.Half) if name == "arctan" else Identity()
    high, low = (ACTIVATIONS[name].formula(point, sympy) for point in (R, -R))
    return Lemma(
        f"reach-{name}",
        f"The reach of the {name} activation",
        f"Rescaled to $(0, 1)$, the {name} activation is $1 - ε$ at the reach $R(ε)$ and $ε$ at "
        "$-R(ε)$. The reach is positive and falls"
        + (", and $R''/(-R')$ is at least $(1 - 2ε)/(ε(1 - ε))$." if bend else " linearly."),
        (
            BELOW_HALF,
            Step(Claim(Derivative(R, eps), "<", 0), BySigns(fall)),
            Step(Claim(R, ">", 0), BySlope(eps, S.Half, Group(S.Half - eps) * fall)),
            Step(Claim(high, "=", 1 - eps), inverts),
            Step(Claim(low, "=", eps), inverts),
            *bend,
        ),
    )


def _bend(name: str, fall: Expr, excess: Expr | None) -> Step:
    claim = Claim(Derivative(reach(name), eps, 2), "≥", fall * LOGISTIC_BEND)
    return Step(claim, Identity() if excess is None else BySigns(fall * excess))


def _reaches() -> tuple[Lemma, ...]:
    logistic, softsign, arctan = 1 / (eps * (1 - eps)), 1 / (2 * eps**2), pi / sin(pi * eps) ** 2
    sine = Claim(sin(pi * eps), "≤", pi * eps)
    cotangent = Claim(2 * pi * reach("arctan"), "≥", LOGISTIC_BEND)
    steeper = 2 * sine.term * (pi * eps + sin(pi * eps)) / (eps * sin(pi * eps)) ** 2
    growth = Group(S.Half - eps) * (steeper + (1 - 2 * eps) / (eps * (1 - eps)) ** 2)
    return (
        _reach("logistic", logistic, (_bend("logistic", logistic, None),)),
        _reach("tanh", logistic / 2, (_bend("tanh", logistic / 2, None),)),
        _reach(
            "arctan",
            arctan,
            (
                Step(sine, ByLemma(SINE)),
                Step(cotangent, BySlope(eps, S.Half, growth)),
                _bend("arctan", arctan, cotangent.term),
            ),
        ),
        _reach("softsign", softsign, (_bend("softsign", softsign, logistic),)),
        _reach("hard-sigmoid", S(6), ()),
    )


LEMMAS = (_sima(), _exclusive(), *_reaches())
