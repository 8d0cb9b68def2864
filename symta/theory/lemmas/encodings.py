"""From one unit to a network (section 5): eqs. 35-45."""

from sympy import Expr, Rational, S, symbols

from symta.theory.claims import Claim, Recurrence
from symta.theory.lemmas.tools import AT_MOST_ONE, AT_MOST_ONE_STEP, BELOW_HALF
from symta.theory.notation import text
from symta.theory.steps import ByInduction, BySigns, Identity, Lemma, Prose, Step, Suppose
from symta.theory.strategies import ENCODINGS
from symta.theory.symbols import (
    GENERAL_SLACKS,
    PRODUCT_TOLERANCE,
    UNITS,
    Group,
    H,
    K,
    W,
    delta,
    eps,
    m,
    n,
    n_X,
    node_slack,
    p,
    reach,
    xi,
)

P, Q, h, x, y = symbols("P Q h x y", real=True)

TABLE_SLACK = 1 - K * (1 - (1 - eps) ** p)


def _products() -> Lemma:
    strong, low = Claim(h, "≥", 1 - eps), Claim(y, "≤", eps)
    floor, ceiling = Claim(P, "≥", 1 - PRODUCT_TOLERANCE), Claim(Q, "≤", 1)
    within = Claim(y * Q, "≤", PRODUCT_TOLERANCE.xreplace({m: m + 1}))
    return Lemma(
        "products",
        "Products of activations",
        "If each factor is within $ε$ of 0 or of 1, a product of $m$ factors is within "
        "$δ = 1 - (1 - ε)^m$ of the product of their bits (eq. 35).",
        (
            Prose(
                "$P$ is a product of $m$ high factors $h$, and $Q$ one of any $m$ factors $x$. A "
                "product of $m + 1$ factors with a low one, $y$, is $yQ$."
            ),
            BELOW_HALF,
            *map(Suppose, (strong, Claim(x, "≥", 0), Claim(x, "≤", 1), Claim(y, "≥", 0), low)),
            Step(Claim(h, ">", 0), BySigns(strong.term + Group(1 - eps))),
            Step(floor, ByInduction(h * floor.term + (1 - eps) ** m * strong.term)),
            Step(Claim(Q, "≥", 0), ByInduction()),
            Step(ceiling, ByInduction(ceiling.term + Q * (1 - x))),
            AT_MOST_ONE_STEP,
            Step(within, BySigns(low.term + y * ceiling.term + (1 - eps) * AT_MOST_ONE.term)),
            Prose("An input of a first-order unit is one activation, so there $δ = ε$ (eq. 36)."),
        ),
        Recurrence(m, {P: S.One, Q: S.One}, {P: P * h, Q: Q * x}, (h, x)),
        (35, 36),
    )


def _ranks() -> Lemma:
    def grows(encoding: str, form: Expr | None) -> Step:
        noise = UNITS[encoding].fan_in * UNITS[encoding].tolerance
        return Step(Claim(noise.xreplace({m: m + 1}), "≥", noise), BySigns(form))

    return Lemma(
        "ranks",
        "The largest rank is the worst",
        "The error $nδ$ grows with the rank. So one $ε$ and one $H$ that serve rank $M$ serve "
        "every node, and the network computes its automaton on every tree.",
        (
            BELOW_HALF,
            AT_MOST_ONE_STEP,
            grows(
                "biased",
                n_X**m * (n_X - 1) * AT_MOST_ONE.term + n_X ** (m + 1) * eps * (1 - eps) ** m,
            ),
            grows("first-order", n_X * eps),
            Prose(
                "Induct on the tree. If a node's children are within $ε$ of the one-hot codes of "
                "their states, the condition for its rank puts the node within $ε$ of its own. A "
                "leaf has no child. A high-order output unit is like a state unit, and a "
                "first-order one is like a state unit of rank 1, so that encoding needs "
                "$m = max(1, M)$. The automaton must be complete: a sink counts in $n_X$."
            ),
        ),
        Recurrence(m),
    )


def _strategy(
    encoding: str, scaling: str, numbers: tuple[int, ...], form: tuple[int, Expr, Expr], bias: Expr
) -> Lemma:
    """`form` is the (c, K, p) of the tables' formula and `bias` the analog bias, both checked."""
    unit, L = UNITS[encoding], reach("logistic")
    margin = Rational(ENCODINGS[encoding].margin)
    values = {xi: margin, n: Group(unit.fan_in), delta: Group(unit.tolerance), W: S.One}
    general = GENERAL_SLACKS[scaling].xreplace(values)
    scale, slack = form[0], TABLE_SLACK.xreplace({K: form[1], p: form[2]})
    shift = margin / 2 if scaling == "sima" else S.Zero
    source = "eq. 28" if scaling == "sima" else "eq. 33"
    scheme = "Šíma's construction" if scaling == "sima" else "the exclusive scheme"
    return Lemma(
        f"{encoding}-{scaling}",
        f"The {encoding} encoding with {scheme}",
        f"Eq. {numbers[-1]} is {source} with $n = {text(unit.fan_in)}$, $ξ = {margin}$, "
        f"$W = 1$ and $δ = {text(unit.tolerance)}$.",
        (
            BELOW_HALF,
            Prose("The arguments nearest to zero, on either side, give $ξ$."),
            Step(Claim(Group(unit.bias) + Group(unit.sums[0]), "=", margin), Identity()),
            Step(Claim(Group(unit.bias) + Group(unit.sums[1]), "=", -margin), Identity()),
            Prose("The analog bias."),
            Step(
                Claim(H * Group(Group(unit.bias) + shift if shift else unit.bias), "=", bias),
                Identity(),
            ),
            Prose(f"The denominator of {source} is the slack that symta minimises."),
            Step(Claim(general, "=", node_slack(encoding, scaling).low), Identity()),
            Suppose(Claim(slack, ">", 0)),
            Step(Claim(L / general, "=", scale * L / slack), Identity()),
        ),
        equations=numbers,
    )


LEMMAS = (
    _products(),
    _ranks(),
    _strategy("biased", "sima", (37,), (4, 4 * n_X**m, m), -H / 4),
    _strategy("biasless", "sima", (38,), (2, 2 * n_X**m, m), H / 2),
    _strategy("first-order", "sima", (40, 41, 39), (4, 4 * m * n_X, S.One), -H * (m + S(1) / 4)),
    _strategy("biased", "exclusive", (42,), (2, 2 * n_X**m, m), -H / 2),
    _strategy("biasless", "exclusive", (43,), (1, n_X**m, m), S.Zero),
    _strategy("first-order", "exclusive", (44, 45), (2, 2 * m * n_X, S.One), -H * (m + S.Half)),
)
