"""The sharper general bounds, which charge a product only for the low factors that it has."""

from sympy import Expr, Ge, Le, Rel, S, symbols

from symta.theory.lemmas.tools import at_most_one, bernoulli
from symta.theory.proofs import IH, Proof, lemma
from symta.theory.symbols import UNITS, Group, eps, m, n_X, node_slack

P, T, U, V, h, l, x, y = symbols("P T U V h l x y", real=True)  # noqa: E741

BIASLESS, BIASED, FIRST_ORDER = (node_slack(encoding, "sharp") for encoding in UNITS)
LEAK = (n_X - 1) * eps  # The most that a child's low units add up to.
WEAKEST, HEAVIEST = 1 + (n_X - 2) * eps, 1 + LEAK  # A child's total, as its high unit varies.
A, B, C = (1 - eps) ** m, WEAKEST**m, HEAVIEST**m


def _next(expression: Expr) -> Expr:
    return expression.xreplace({m: m + 1})


def _falls(slack: Expr) -> Rel:
    return _next(slack) <= slack


@lemma("The sharper bound for high-order networks", "biasless-sharp", "biased-sharp")
def sharp_products(proof: Proof) -> None:
    """With weights $±H$ and no bias, every argument is at least
    $H (2(1 - ε)^m - (1 + (n_X - 2)ε)^m)$ from zero and on the right side, where that is positive.
    With weights $H$ and 0 and the bias $-H/2$, a high unit's is at least $H ((1 - ε)^m - 1/2)$
    from zero and a low unit's at least $H (3/2 - (1 + (n_X - 1)ε)^m)$.
    """
    proof.remark(
        "A child has a high unit $h$, and low units that add up to $l$. Over $m$ children, $P$ is "
        "the product of the high units and $T$ the sum of all $n_X^m$ products."
    )
    proof.counting(m, {P: (1, P * h), T: (1, T * (h + l))}, fresh=(h, l))
    proof.suppose(eps < S.Half)
    strong, top, _, light = map(proof.suppose, (h >= 1 - eps, h <= 1, l >= 0, l <= LEAK))
    proof.signs(WEAKEST > 0, Group(1 - eps) + LEAK)
    proof.signs(h > 0, strong + Group(1 - eps))
    floor = proof.induction(P >= A, h * IH + A * strong)
    proof.signs(P > 0, floor + A)
    ceiling = proof.induction(P <= 1, IH + P * top)
    rest = proof.induction(T >= P, (h + l) * IH + P * l)
    proof.signs(T > 0, rest + P)
    proof.induction(T - P <= C - 1, (1 + l) * IH + rest * top + l * ceiling + C * light)
    spare = T * A * LEAK * strong + T * _next(A) * light
    ratio = proof.induction(T * A <= P * B, h * WEAKEST * IH + spare)
    proof.remark(
        "The products that lead to a unit add up to at least $P$ for the unit of the next state, "
        "and to at most $T - P$ for any other. With the bias, that gives"
    )
    proof.signs(P - S.Half >= BIASED.high)
    proof.signs(T - P - S.Half <= -BIASED.low)
    proof.remark(
        "Without it, the argument over $H$ is twice that sum less $T$: at least $2P - T$ for the "
        "one unit, and at most $T - 2P$ for the others."
    )
    admissible = proof.suppose(BIASLESS.low > 0)
    proof.signs(2 * P - T >= BIASLESS.low, (floor * admissible + ratio) / A)


@lemma("The sharper bound for first-order networks", "first-order-sharp")
def sharp_sums(proof: Proof) -> None:
    """A high unit's argument is at least $H (1/2 - mε)$ from zero, and a low unit's at least
    $H (1/2 - m(n_X - 1)ε)$.
    """
    proof.remark(
        "From each child a unit receives the sum of some activations: $h$ if the high one is among "
        "them, $y$ if it is not, and $x$ in either case. $U$ adds up $m$ of the first kind, and "
        "$V$ any $m$."
    )
    proof.counting(m, {U: (0, U + h), V: (0, V + x)}, fresh=(h, x))
    strong, heavy, light = map(proof.suppose, (h >= 1 - eps, x <= HEAVIEST, y <= LEAK))
    proof.induction(U >= m * (1 - eps), IH + strong)
    ceiling = proof.induction(V <= m * HEAVIEST, IH + heavy)
    proof.remark(
        "The three cases: the label and all children match; the label does not; one of $m + 1$ "
        "children does not."
    )
    bias = Group(UNITS["first-order"].bias)
    proof.signs(bias + 1 + U >= FIRST_ORDER.high)
    proof.signs(bias + V <= -FIRST_ORDER.low)
    proof.signs(_next(bias) + 1 + V + y <= -_next(FIRST_ORDER.low), ceiling + light)
    proof.remark("An output unit receives one sum and the bias $-1/2$, like a unit of rank 1.")


@lemma("Which unit and which rank bind", *(f"{encoding}-sharp" for encoding in UNITS))
def sharp_binding(proof: Proof) -> None:
    """With one state the high unit has the least slack, and with more the low units have. That
    slack falls as the rank grows, so rank $M$ covers every node.
    """
    proof.counting(m)
    proof.suppose(eps < S.Half)
    proof.remark("With one state:")
    single = {n_X: S.One}
    at_most_one(proof)
    proof.signs(BIASED.high <= BIASED.low.xreplace(single))
    proof.signs(Le(FIRST_ORDER.high, FIRST_ORDER.low.xreplace(single), evaluate=False))
    proof.signs(_falls(BIASED.high), eps * A)
    proof.signs(_falls(BIASLESS.high.xreplace(single)), eps * A)
    proof.signs(_falls(FIRST_ORDER.high), eps)
    two = proof.suppose(n_X >= 2)
    shrunk, grown = (proof.cite(bernoulli, 2, x=change, m=m) for change in (-eps, LEAK))
    proof.signs(BIASED.low <= BIASED.high, shrunk + grown + m * eps * two)
    proof.signs(FIRST_ORDER.low <= FIRST_ORDER.high, m * eps * two)
    proof.signs(_falls(BIASED.low), LEAK * C)
    proof.signs(_falls(BIASLESS.low), 2 * eps * A + eps * B * two)
    proof.signs(_falls(FIRST_ORDER.low), LEAK)


@lemma("The sharper bounds are never worse")
def sharp_never_worse(proof: Proof) -> None:
    """At every $ε$, each sharper slack is at least that of the exclusive scheme, which is at least
    that of Šíma's construction. Without biases the first two are equal at rank 1.
    """
    biasless, biased, first_order = (node_slack(encoding, "exclusive").low for encoding in UNITS)
    proof.counting(m)
    proof.suppose(eps < S.Half)
    proof.signs(WEAKEST > 0, Group(1 - eps) + LEAK)
    lost, others = at_most_one(proof), n_X - 1
    many = proof.induction(Ge(n_X**m, 1, evaluate=False), IH + others * n_X**m)
    spare = many * lost * (others * (1 - eps) + eps) + others * lost + n_X * eps * A * many
    proof.induction(BIASLESS.low >= biasless, WEAKEST * IH + spare)
    proof.identity(BIASLESS.low.xreplace({m: S.One}), biasless.xreplace({m: S.One}))
    spare = n_X**m * others * lost * (1 - 2 * eps) + LEAK * many + n_X**m * eps * A
    proof.induction(BIASED.low >= biased, HEAVIEST * IH + spare)
    proof.signs(BIASED.high >= biased, many * lost)
    proof.signs(FIRST_ORDER.low >= first_order, m * eps)
    proof.signs(FIRST_ORDER.high >= first_order, m * LEAK)
    proof.remark("Šíma's construction gives up half of the margin $ξ$.")


LEMMAS = (sharp_products, sharp_sums, sharp_binding, sharp_never_worse)
