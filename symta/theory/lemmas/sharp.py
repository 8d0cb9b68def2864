"""The sharper general bounds, which charge a product only for the low factors that it has."""

from sympy import Expr, S, symbols

from symta.theory.claims import Claim, Recurrence
from symta.theory.lemmas.tools import AT_MOST_ONE, AT_MOST_ONE_STEP, BELOW_HALF, bernoulli
from symta.theory.steps import ByInduction, BySigns, Identity, Lemma, Prose, Step, Suppose
from symta.theory.symbols import UNITS, Group, eps, m, n_X, node_slack

P, T, U, V, h, l, x, y = symbols("P T U V h l x y", real=True)  # noqa: E741

BIASLESS, BIASED, FIRST_ORDER = (node_slack(encoding, "sharp") for encoding in UNITS)
LEAK = (n_X - 1) * eps  # The most that a child's low units add up to.
WEAKEST, HEAVIEST = 1 + (n_X - 2) * eps, 1 + LEAK  # A child's total, as its high unit varies.
A, B, C = (1 - eps) ** m, WEAKEST**m, HEAVIEST**m
TWO_STATES = Claim(n_X, "≥", 2)

_POSITIVE_TOTAL = Step(Claim(WEAKEST, ">", 0), BySigns(Group(1 - eps) + LEAK))


def _next(expression: Expr) -> Expr:
    return expression.xreplace({m: m + 1})


def _products() -> Lemma:
    strong, top, light = Claim(h, "≥", 1 - eps), Claim(h, "≤", 1), Claim(l, "≤", LEAK)
    floor, ceiling, rest = Claim(P, "≥", A), Claim(P, "≤", 1), Claim(T, "≥", P)
    stray, ratio = Claim(T - P, "≤", C - 1), Claim(T * A, "≤", P * B)
    admissible = Claim(BIASLESS.low, ">", 0)
    return Lemma(
        "sharp-products",
        "The sharper bound for high-order networks",
        "With weights $±H$ and no bias, every argument is at least "
        "$H (2(1 - ε)^m - (1 + (n_X - 2)ε)^m)$ from zero and on the right side, where that is "
        "positive. With weights $H$ and 0 and the bias $-H/2$, a high unit's is at least $H ((1 - "
        "ε)^m - 1/2)$ from zero and a low unit's at least $H (3/2 - (1 + (n_X - 1)ε)^m)$.",
        (
            Prose(
                "A child has a high unit $h$, and low units that add up to $l$. Over $m$ children, "
                "$P$ is the product of the high units and $T$ the sum of all $n_X^m$ products."
            ),
            BELOW_HALF,
            *map(Suppose, (strong, top, Claim(l, "≥", 0), light)),
            _POSITIVE_TOTAL,
            Step(Claim(h, ">", 0), BySigns(strong.term + Group(1 - eps))),
            Step(floor, ByInduction(h * floor.term + A * strong.term)),
            Step(Claim(P, ">", 0), BySigns(floor.term + A)),
            Step(ceiling, ByInduction(ceiling.term + P * top.term)),
            Step(rest, ByInduction((h + l) * rest.term + P * l)),
            Step(Claim(T, ">", 0), BySigns(rest.term + P)),
            Step(
                stray,
                ByInduction(
                    (1 + l) * stray.term + rest.term * top.term + l * ceiling.term + C * light.term
                ),
            ),
            Step(
                ratio,
                ByInduction(
                    h * WEAKEST * ratio.term
                    + T * A * LEAK * strong.term
                    + T * _next(A) * light.term
                ),
            ),
            Prose(
                "The products that lead to a unit add up to at least $P$ for the unit of the next "
                "state, and to at most $T - P$ for any other. With the bias, that gives"
            ),
            Step(Claim(P - S.Half, "≥", BIASED.high), BySigns()),
            Step(Claim(T - P - S.Half, "≤", -BIASED.low), BySigns()),
            Prose(
                "Without it, the argument over $H$ is twice that sum less $T$: at least $2P - T$ "
                "for the one unit, and at most $T - 2P$ for the others."
            ),
            Suppose(admissible),
            Step(
                Claim(2 * P - T, "≥", BIASLESS.low),
                BySigns((floor.term * admissible.term + ratio.term) / A),
            ),
        ),
        Recurrence(m, {P: S.One, T: S.One}, {P: P * h, T: T * (h + l)}, (h, l)),
    )


def _sums() -> Lemma:
    bias = UNITS["first-order"].bias
    strong, heavy, light = Claim(h, "≥", 1 - eps), Claim(x, "≤", HEAVIEST), Claim(y, "≤", LEAK)
    floor, ceiling = Claim(U, "≥", m * (1 - eps)), Claim(V, "≤", m * HEAVIEST)
    return Lemma(
        "sharp-sums",
        "The sharper bound for first-order networks",
        "A high unit's argument is at least $H (1/2 - mε)$ from zero, and a low unit's at least "
        "$H (1/2 - m(n_X - 1)ε)$.",
        (
            Prose(
                "From each child a unit receives the sum of some activations: $h$ if the high one "
                "is among them, $y$ if it is not, and $x$ in either case. $U$ adds up $m$ of the "
                "first kind, and $V$ any $m$."
            ),
            *map(Suppose, (strong, heavy, light)),
            Step(floor, ByInduction(floor.term + strong.term)),
            Step(ceiling, ByInduction(ceiling.term + heavy.term)),
            Prose(
                "The three cases: the label and all children match; the label does not; one of "
                "$m + 1$ children does not."
            ),
            Step(Claim(Group(bias) + 1 + U, "≥", FIRST_ORDER.high), BySigns()),
            Step(Claim(Group(bias) + V, "≤", -FIRST_ORDER.low), BySigns()),
            Step(
                Claim(Group(_next(bias)) + 1 + V + y, "≤", -_next(FIRST_ORDER.low)),
                BySigns(ceiling.term + light.term),
            ),
            Prose("An output unit receives one sum and the bias $-1/2$, like a unit of rank 1."),
        ),
        Recurrence(m, {U: S.Zero, V: S.Zero}, {U: U + h, V: V + x}, (h, x)),
    )


def _binding() -> Lemma:
    def falls(slack: Expr, form: Expr) -> Step:
        return Step(Claim(_next(slack), "≤", slack), BySigns(form))

    single = {n_X: S.One}
    shrunk, grown = bernoulli(-eps, m), bernoulli(LEAK, m)
    spare = m * eps * TWO_STATES.term
    return Lemma(
        "sharp-binding",
        "Which unit and which rank bind",
        "With one state the high unit has the least slack, and with more the low units have. That "
        "slack falls as the rank grows, so rank $M$ covers every node.",
        (
            BELOW_HALF,
            Prose("With one state:"),
            AT_MOST_ONE_STEP,
            Step(Claim(BIASED.high, "≤", BIASED.low.xreplace(single)), BySigns()),
            Step(Claim(FIRST_ORDER.high, "≤", FIRST_ORDER.low.xreplace(single)), BySigns()),
            falls(BIASED.high, eps * A),
            falls(BIASLESS.high.xreplace(single), eps * A),
            falls(FIRST_ORDER.high, eps),
            Suppose(TWO_STATES),
            shrunk,
            grown,
            Step(
                Claim(BIASED.low, "≤", BIASED.high),
                BySigns(shrunk.claim.term + grown.claim.term + spare),
            ),
            Step(Claim(FIRST_ORDER.low, "≤", FIRST_ORDER.high), BySigns(spare)),
            falls(BIASED.low, LEAK * C),
            falls(BIASLESS.low, 2 * eps * A + eps * B * TWO_STATES.term),
            falls(FIRST_ORDER.low, LEAK),
        ),
        Recurrence(m),
    )


def _never_worse() -> Lemma:
    paper = {encoding: node_slack(encoding, "exclusive").low for encoding in UNITS}
    many = Claim(n_X**m, "≥", 1)
    biasless = Claim(BIASLESS.low, "≥", paper["biasless"])
    biased = Claim(BIASED.low, "≥", paper["biased"])
    lost, others = AT_MOST_ONE.term, n_X - 1
    one = {m: S.One}
    return Lemma(
        "sharp-never-worse",
        "The sharper bounds are never worse",
        "At every $ε$, each sharper slack is at least that of the exclusive scheme, which is at "
        "least that of Šíma's construction. Without biases the first two are equal at rank 1.",
        (
            BELOW_HALF,
            _POSITIVE_TOTAL,
            AT_MOST_ONE_STEP,
            Step(many, ByInduction(many.term + others * n_X**m)),
            Step(
                biasless,
                ByInduction(
                    WEAKEST * biasless.term
                    + many.term * lost * (others * (1 - eps) + eps)
                    + others * lost
                    + n_X * eps * A * many.term
                ),
            ),
            Step(Claim(biasless.left.xreplace(one), "=", biasless.right.xreplace(one)), Identity()),
            Step(
                biased,
                ByInduction(
                    HEAVIEST * biased.term
                    + n_X**m * others * lost * (1 - 2 * eps)
                    + LEAK * many.term
                    + n_X**m * eps * A
                ),
            ),
            Step(Claim(BIASED.high, "≥", paper["biased"]), BySigns(many.term * lost)),
            Step(Claim(FIRST_ORDER.low, "≥", paper["first-order"]), BySigns(m * eps)),
            Step(Claim(FIRST_ORDER.high, "≥", paper["first-order"]), BySigns(m * LEAK)),
            Prose("Šíma's construction gives up half of the margin $ξ$."),
        ),
        Recurrence(m),
    )


LEMMAS = (_products(), _sums(), _binding(), _never_worse())
