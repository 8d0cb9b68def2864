"""The bound on H has one minimiser, or else a limit at an end of the range of eps."""

from sympy import Derivative, Expr, Function, Rational, S, Symbol, symbols

from symta.theory.claims import Claim
from symta.theory.lemmas.encodings import TABLE_SLACK
from symta.theory.lemmas.sharp import BIASED, BIASLESS, TWO_STATES
from symta.theory.lemmas.tools import BELOW_HALF, DECAY, POWERS, SHRINKS, bernoulli
from symta.theory.lemmas.units import LOGISTIC_BEND
from symta.theory.steps import ByIntervals, ByLemma, BySigns, Identity, Lemma, Prose, Step, Suppose
from symta.theory.symbols import Group, K, eps, m, n_X, p, reach

A = (1 - eps) ** p
AT_LEAST_TWO = Claim(K, "≥", 2)


def _slope(expression: Expr, order: int = 1) -> Expr:
    return Derivative(expression, eps, order)


def _descent() -> Lemma:
    R, D = Function("R")(eps), Function("D")(eps)
    G = D - R * _slope(D) / _slope(R)
    bends = Claim(_slope(R, 2) / -_slope(R), ">", _slope(D, 2) / -_slope(D))
    return Lemma(
        "descent",
        "The minimiser is unique",
        "Let the reach $R$ and the slack $D$ fall, and let $R$ bend more than $D$. Then $R/D$ "
        "falls while $G = D - RD'/R'$ is positive and rises after, and $G$ falls strictly. So "
        "$R/D$ has at most one stationary point, and that is its global minimum.",
        (
            *map(Suppose, (Claim(R, ">", 0), Claim(_slope(R), "<", 0), Claim(_slope(D), "<", 0))),
            Suppose(bends),
            Step(Claim(_slope(G), "<", 0), BySigns(R * _slope(D) / _slope(R) * bends.term)),
            Suppose(Claim(D, ">", 0)),
            Step(Claim(_slope(R / D), "=", _slope(R) * Group(G) / D**2), Identity()),
            Prose(
                "The lemmas reach, slack-bend and range show that these suppositions hold at "
                "every admissible $ε$, for each smooth activation and each slack that is not "
                "positive at $ε = 1/2$. If the slack is negative there, the bound tends to "
                "infinity at both ends of its range, so the minimum exists."
            ),
        ),
    )


def _bend() -> Lemma:
    u, v, r = symbols("u v r", nonnegative=True)
    w = Symbol("w", real=True)
    B = (1 + r * eps) ** p
    D = u * A - v * B + w
    fall = p * u * A / (1 - eps) + p * v * r * B / (1 + r * eps)
    falls, early = Claim(_slope(D), "<", 0), Claim((p + 1) * eps, "<", 1)

    def member(slack: Expr, *values: Expr) -> Step:
        form = D.xreplace(dict(zip((u, v, r, w), map(Group, values), strict=True)))
        return Step(Claim(slack.xreplace({m: p}), "=", form), Identity())

    return Lemma(
        "slack-bend",
        "The slack bends less than the reach",
        "Every slack is $D = u(1 - ε)^p - v(1 + rε)^p + w$ with $u, v, r ≥ 0$. It falls, and below "
        "$ε = 1/(p + 1)$ it has $D''/(-D') < (1 - 2ε)/(ε(1 - ε))$.",
        (
            BELOW_HALF,
            Step(falls, BySigns(fall), (Claim(u, ">", 0),)),
            Step(falls, BySigns(fall), (Claim(v, ">", 0), Claim(r, ">", 0))),
            Step(
                Claim(_slope(D, 2), "≤", -_slope(D) * (p - 1) / (1 - eps)),
                BySigns(p * (p - 1) * v * r * (1 + r) * B / ((1 - eps) * (1 + r * eps) ** 2)),
            ),
            Step(
                Claim((p - 1) / (1 - eps), "<", LOGISTIC_BEND),
                BySigns(early.term / (eps * (1 - eps))),
                (early,),
            ),
            Prose(
                "The paper's slacks, and the sharper ones with two states or more, have this form. "
                "With one state the sharper slacks are the paper's. First-order slacks have $p = "
                "1$."
            ),
            Step(Claim(TABLE_SLACK, "=", K * A + Group(1 - K)), Identity()),
            Suppose(TWO_STATES),
            member(BIASLESS.low, S(2), S.One, n_X - 2, S.Zero),
            member(BIASED.low, S.Zero, S.One, n_X - 1, Rational(3, 2)),
        ),
    )


def _range() -> Lemma:
    late, half = Claim((p + 1) * eps, "≥", 1), Claim(A, "≤", S.Half)
    grown = bernoulli((n_X - 2) * eps, p)
    return Lemma(
        "range",
        "Admissible tolerances are small",
        "With $K ≥ 2$, and for the sharper bounds with two states or more, the slack is positive "
        "only where $ε < 1/(p + 1)$.",
        (
            BELOW_HALF,
            Step(DECAY, ByLemma(POWERS)),
            Suppose(late),
            Step(half, BySigns((DECAY.term + A * late.term) / Group(2 - 2 * eps))),
            Suppose(AT_LEAST_TWO),
            Step(Claim(TABLE_SLACK, "≤", 0), BySigns(K * half.term + AT_LEAST_TWO.term / 2)),
            Suppose(TWO_STATES),
            grown,
            Step(
                Claim(BIASLESS.low.xreplace({m: p}), "≤", 0),
                BySigns(2 * half.term + grown.claim.term + p * eps * TWO_STATES.term),
            ),
            Prose("The sharper biased slack is at most its high unit's, $(1 - ε)^p - 1/2$."),
        ),
    )


def _ends() -> Lemma:
    L, hard = reach("logistic"), reach("hard-sigmoid")
    steep = Claim(TABLE_SLACK, "≤", 1 - 2 * eps)
    return Lemma(
        "ends",
        "Infima that are only limits",
        "If the slack is still positive at $ε = 1/2$, the infimum is 0. With $K = 2$ and $p = 1$ "
        "the logistic's is $2c$. Neither is attained. The hard sigmoid's is $3c$, as $ε → 0$.",
        (
            BELOW_HALF,
            Prose(
                "The reach is 0 at $ε = 1/2$. The slack stays positive at rank 0 of a high-order "
                "network, where it is constant, and with $K = 1$ (eq. 43 with one state)."
            ),
            Step(Claim(TABLE_SLACK.xreplace({K: S.One}), ">", 0), BySigns()),
            Prose(
                "With $K = 2$ and $p = 1$ both vanish at $1/2$, and so does $G$. As $G$ falls, it "
                "is positive before, and the bound falls to the ratio of the two derivatives. This "
                "one is 2 at $ε = 1/2$:"
            ),
            Step(
                Claim(_slope(L) / _slope(1 - 2 * eps), "=", 1 / (2 * eps * (1 - eps))), Identity()
            ),
            Prose(
                "The hard sigmoid's bound is never below its value at 0. The lemma sharp-growth "
                "gives the same for their slacks."
            ),
            Suppose(AT_LEAST_TWO),
            Step(SHRINKS, ByLemma(POWERS)),
            Step(steep, BySigns(K * SHRINKS.term + eps * AT_LEAST_TWO.term)),
            Suppose(Claim(TABLE_SLACK, ">", 0)),
            Step(Claim(hard / TABLE_SLACK, "≥", 3), BySigns(3 * steep.term / TABLE_SLACK)),
        ),
    )


def _worked() -> Lemma:
    L, D = reach("logistic"), TABLE_SLACK.xreplace({K: S(3) ** 5, p: S(5)})
    G = D + eps * (1 - eps) * L * D.diff(eps)
    left, right = ({eps: Group(Rational(1, k))} for k in (12691, 12690))

    def enclosed(value: Expr, relation: str, bound: Expr) -> Step:
        return Step(Claim(value, relation, bound), ByIntervals())

    return Lemma(
        "worked-cell",
        "One cell, enclosed",
        "Table 4 prints 9.69 for $n_X = 3$ and $M = 5$. The infimum lies between 10.448 and "
        "10.449.",
        (
            Prose("$G$ changes sign, so the minimiser lies between $1/12691$ and $1/12690$."),
            enclosed(G.xreplace(left), ">", S.Zero),
            enclosed(G.xreplace(right), "<", S.Zero),
            Prose("Reach and slack both fall, so their values at the two ends bound the minimum."),
            enclosed(L.xreplace(right) / D.xreplace(left), ">", Rational(10448, 1000)),
            enclosed(L.xreplace(left) / D.xreplace(right), "<", Rational(10449, 1000)),
            Prose("Every cell of the tables is proved in this way, with a narrower bracket."),
        ),
    )


LEMMAS = (_descent(), _bend(), _range(), _ends(), _worked())
