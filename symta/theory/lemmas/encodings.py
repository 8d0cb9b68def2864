"""From one unit to a network (section 5): eqs. 35-45."""

from sympy import Expr, Rational, S, symbols

from symta.theory.lemmas.tools import at_most_one
from symta.theory.notation import text
from symta.theory.proofs import IH, Lemma, Proof, lemma
from symta.theory.strategies import ENCODINGS, SCHEMES
from symta.theory.symbols import UNITS, Group, H, K, eps, m, n_X, node_slack, p, reach

P, Q, h, x, y = symbols("P Q h x y", real=True)

TABLE_SLACK = 1 - K * (1 - (1 - eps) ** p)


@lemma("Products of activations", 35, 36)
def products(proof: Proof) -> None:
    """If each factor is within $ε$ of 0 or of 1, a product of $m$ factors is within
    $δ = 1 - (1 - ε)^m$ of the product of their bits (eq. 35).
    """
    proof.remark(
        "$P$ is a product of $m$ high factors $h$, and $Q$ one of any $m$ factors $x$. A product "
        "of $m + 1$ factors with a low one, $y$, is $yQ$."
    )
    delta = UNITS["biased"].tolerance
    proof.counting(m, {P: (1, P * h), Q: (1, Q * x)}, fresh=(h, x))
    proof.suppose(eps < S.Half)
    strong, *_, low = map(proof.suppose, (h >= 1 - eps, x >= 0, x <= 1, y >= 0, y <= eps))
    proof.signs(h > 0, strong + Group(1 - eps))
    proof.induction(P >= 1 - delta, h * IH + (1 - eps) ** m * strong)
    proof.induction(Q >= 0)
    ceiling, lost = proof.induction(Q <= 1, IH + Q * (1 - x)), at_most_one(proof)
    proof.signs(y * Q <= delta.xreplace({m: m + 1}), low + y * ceiling + (1 - eps) * lost)
    proof.remark("An input of a first-order unit is one activation, so there $δ = ε$ (eq. 36).")


@lemma("The largest rank is the worst")
def ranks(proof: Proof) -> None:
    """The error $nδ$ grows with the rank. So one $ε$ and one $H$ that serve rank $M$ serve every
    node, and the network computes its automaton on every tree.
    """
    proof.counting(m)
    proof.suppose(eps < S.Half)
    more = n_X**m * (n_X - 1) * at_most_one(proof) + n_X ** (m + 1) * eps * (1 - eps) ** m
    for unit, growth in (UNITS["biased"], more), (UNITS["first-order"], n_X * eps):
        noise = unit.fan_in * unit.tolerance
        proof.signs(noise.xreplace({m: m + 1}) >= noise, growth)
    proof.remark(
        "Induct on the tree. If a node's children are within $ε$ of the one-hot codes of their "
        "states, the condition for its rank puts the node within $ε$ of its own. A leaf has no "
        "child. A high-order output unit is like a state unit, and a first-order one is like a "
        "state unit of rank 1, so that encoding needs $m = max(1, M)$. The automaton must be "
        "complete: a sink counts in $n_X$."
    )


def _strategy(encoding: str, scheme: str, numbers: tuple, form: tuple, bias: Expr) -> Lemma:
    """`form` is the (c, K, p) of the tables' formula and `bias` the analog bias, both checked."""
    unit, margin, L = UNITS[encoding], Rational(ENCODINGS[encoding].margin), reach("logistic")
    general = SCHEMES[scheme](margin, Group(unit.fan_in) * Group(unit.tolerance))
    source, by = (28, "Šíma's construction") if scheme == "sima" else (33, "the exclusive scheme")

    def write(proof: Proof) -> None:
        proof.suppose(eps < S.Half)
        proof.remark("The arguments nearest to zero, on either side, give $ξ$.")
        proof.identity(Group(unit.bias) + Group(unit.sums[0]), margin)
        proof.identity(Group(unit.bias) + Group(unit.sums[1]), -margin)
        proof.remark("The analog bias.")
        shifted = Group(unit.bias) + margin / 2 if scheme == "sima" else unit.bias
        proof.identity(H * Group(shifted), bias)
        proof.remark(f"The denominator of eq. {source} is the slack that symta minimises.")
        proof.identity(general, node_slack(encoding, scheme).low)
        c, its_K, its_p = form
        slack = TABLE_SLACK.xreplace({K: its_K, p: its_p})
        proof.suppose(slack > 0)
        proof.identity(L / general, c * L / slack)

    statement = (
        f"Eq. {numbers[-1]} is eq. {source} with $n = {text(unit.fan_in)}$, $ξ = {margin}$, "
        f"$W = 1$ and $δ = {text(unit.tolerance)}$."
    )
    title = f"The {encoding} encoding with {by}"
    return Lemma(f"{encoding}-{scheme}", title, statement, write, numbers)


LEMMAS = (
    products,
    ranks,
    _strategy("biased", "sima", (37,), (4, 4 * n_X**m, m), -H / 4),
    _strategy("biasless", "sima", (38,), (2, 2 * n_X**m, m), H / 2),
    _strategy("first-order", "sima", (40, 41, 39), (4, 4 * m * n_X, S.One), -H * (m + S(1) / 4)),
    _strategy("biased", "exclusive", (42,), (2, 2 * n_X**m, m), -H / 2),
    _strategy("biasless", "exclusive", (43,), (1, n_X**m, m), S.Zero),
    _strategy("first-order", "exclusive", (44, 45), (2, 2 * m * n_X, S.One), -H * (m + S.Half)),
)
