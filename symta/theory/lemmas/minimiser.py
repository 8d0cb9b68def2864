"""The bound on H has one minimiser, or else a limit at an end of the range of eps."""

from sympy import Derivative, Expr, Function, Rational, S, Symbol, symbols

from symta.theory.lemmas.encodings import TABLE_SLACK
from symta.theory.lemmas.sharp import BIASED, BIASLESS
from symta.theory.lemmas.tools import bernoulli, powers
from symta.theory.lemmas.units import LOGISTIC_BEND
from symta.theory.proofs import Proof, lemma
from symta.theory.symbols import Group, K, eps, m, n_X, p, reach

A, L = (1 - eps) ** p, reach("logistic")


def d(expression: Expr, order: int = 1) -> Expr:
    return Derivative(expression, eps, order)


@lemma("The minimiser is unique")
def descent(proof: Proof) -> None:
    """Let the reach $R$ and the slack $D$ fall, and let $R$ bend more than $D$. Then $R/D$ falls
    while $G = D - RD'/R'$ is positive and rises after, and $G$ falls strictly. So $R/D$ has at
    most one stationary point, and that is its global minimum.
    """
    R, D = Function("R")(eps), Function("D")(eps)
    G = D - R * d(D) / d(R)
    *_, bends = map(proof.suppose, (R > 0, d(R) < 0, d(D) < 0, d(R, 2) / -d(R) > d(D, 2) / -d(D)))
    proof.signs(d(G) < 0, R * d(D) / d(R) * bends)
    proof.suppose(D > 0)
    proof.identity(d(R / D), d(R) * Group(G) / D**2)
    proof.remark(
        "The lemmas reach, slack-bend and range show that these suppositions hold at every "
        "admissible $ε$, for each smooth activation and each slack that is not positive at "
        "$ε = 1/2$. If the slack is negative there, the bound tends to infinity at both ends of "
        "its range, so the minimum exists."
    )


@lemma("The slack bends less than the reach")
def slack_bend(proof: Proof) -> None:
    """Every slack is $D = u(1 - ε)^p - v(1 + rε)^p + w$ with $u, v, r ≥ 0$. It falls, and below
    $ε = 1/(p + 1)$ it has $D''/(-D') < (1 - 2ε)/(ε(1 - ε))$.
    """
    (u, v, r), w = symbols("u v r", nonnegative=True), Symbol("w", real=True)
    B = (1 + r * eps) ** p
    D, fall = u * A - v * B + w, p * u * A / (1 - eps) + p * v * r * B / (1 + r * eps)
    proof.suppose(eps < S.Half)
    with proof.case(u > 0):
        proof.signs(d(D) < 0, fall)
    with proof.case(v > 0), proof.case(r > 0):
        proof.signs(d(D) < 0, fall)
    spare = p * (p - 1) * v * r * (1 + r) * B / ((1 - eps) * (1 + r * eps) ** 2)
    proof.signs(d(D, 2) <= -d(D) * (p - 1) / (1 - eps), spare)
    with proof.case((p + 1) * eps < 1) as early:
        proof.signs((p - 1) / (1 - eps) < LOGISTIC_BEND, early / (eps * (1 - eps)))
    proof.remark(
        "The paper's slacks, and the sharper ones with two states or more, have this form. With "
        "one state the sharper slacks are the paper's. First-order slacks have $p = 1$."
    )
    proof.identity(TABLE_SLACK, K * A + Group(1 - K))
    proof.suppose(n_X >= 2)
    for slack, *values in (BIASLESS, 2, 1, n_X - 2, 0), (BIASED, 0, 1, n_X - 1, Rational(3, 2)):
        member = D.xreplace(dict(zip((u, v, r, w), map(Group, values), strict=True)))
        proof.identity(slack.low.xreplace({m: p}), member)


@lemma("Admissible tolerances are small")
def range_(proof: Proof) -> None:
    """With $K ≥ 2$, and for the sharper bounds with two states or more, the slack is positive only
    where $ε < 1/(p + 1)$.
    """
    proof.suppose(eps < S.Half)
    decay, late = proof.cite(powers, 2), proof.suppose((p + 1) * eps >= 1)
    half = proof.signs(A <= S.Half, (decay + A * late) / Group(2 - 2 * eps))
    proof.signs(TABLE_SLACK <= 0, K * half + proof.suppose(K >= 2) / 2)
    two, grown = proof.suppose(n_X >= 2), proof.cite(bernoulli, 2, x=(n_X - 2) * eps, m=p)
    proof.signs(BIASLESS.low.xreplace({m: p}) <= 0, 2 * half + grown + p * eps * two)
    proof.remark("The sharper biased slack is at most its high unit's, $(1 - ε)^p - 1/2$.")


@lemma("Infima that are only limits")
def ends(proof: Proof) -> None:
    """If the slack is still positive at $ε = 1/2$, the infimum is 0. With $K = 2$ and $p = 1$ the
    logistic's is $2c$. Neither is attained. The hard sigmoid's is $3c$, as $ε → 0$.
    """
    proof.suppose(eps < S.Half)
    proof.remark(
        "The reach is 0 at $ε = 1/2$. The slack stays positive at rank 0 of a high-order network, "
        "where it is constant, and with $K = 1$ (eq. 43 with one state)."
    )
    proof.signs(TABLE_SLACK.xreplace({K: S.One}) > 0)
    proof.remark(
        "With $K = 2$ and $p = 1$ both vanish at $1/2$, and so does $G$. As $G$ falls, it is "
        "positive before, and the bound falls to the ratio of the two derivatives. This one is 2 "
        "at $ε = 1/2$:"
    )
    proof.identity(d(L) / d(1 - 2 * eps), 1 / (2 * eps * (1 - eps)))
    proof.remark(
        "The hard sigmoid's bound is never below its value at 0. The lemma sharp-growth gives the "
        "same for their slacks."
    )
    two, shrinks = proof.suppose(K >= 2), proof.cite(powers, 3)
    steep = proof.signs(TABLE_SLACK <= 1 - 2 * eps, K * shrinks + eps * two)
    proof.suppose(TABLE_SLACK > 0)
    proof.signs(reach("hard-sigmoid") / TABLE_SLACK >= 3, 3 * steep / TABLE_SLACK)


@lemma("One cell, enclosed")
def worked_cell(proof: Proof) -> None:
    """Table 4 prints 9.69 for $n_X = 3$ and $M = 5$. The infimum lies between 10.448 and 10.449."""
    D = TABLE_SLACK.xreplace({K: S(3) ** 5, p: S(5)})
    G = D + eps * (1 - eps) * L * D.diff(eps)
    left, right = ({eps: Group(Rational(1, k))} for k in (12691, 12690))
    proof.remark("$G$ changes sign, so the minimiser lies between $1/12691$ and $1/12690$.")
    proof.intervals(G.xreplace(left), ">", 0)
    proof.intervals(G.xreplace(right), "<", 0)
    proof.remark("Reach and slack both fall, so their values at the two ends bound the minimum.")
    proof.intervals(L.xreplace(right) / D.xreplace(left), ">", Rational(10448, 1000))
    proof.intervals(L.xreplace(left) / D.xreplace(right), "<", Rational(10449, 1000))
    proof.remark("Every cell of the tables is proved in this way, with a narrower bracket.")


LEMMAS = (descent, slack_bend, range_, ends, worked_cell)
