"""How the logistic's least gain grows: Lambert's W bounds it on both sides."""

from sympy import Derivative, S, exp, log, symbols

from symta.theory.claims import Claim
from symta.theory.lemmas.encodings import TABLE_SLACK
from symta.theory.lemmas.minimiser import AT_LEAST_TWO
from symta.theory.lemmas.sharp import BIASED, BIASLESS, LEAK, TWO_STATES
from symta.theory.lemmas.tools import (
    BELOW_HALF,
    DECAY,
    POWERS,
    SHRINKS,
    bernoulli,
    converse,
    tangent,
)
from symta.theory.steps import ByIntervals, ByLemma, BySigns, Identity, Lemma, Prose, Step, Suppose
from symta.theory.symbols import Group, K, eps, m, n_X, p, reach

h, s, t, y = symbols("h s t y", positive=True)
L = reach("logistic")


def _lambert() -> Lemma:
    small, large = Claim(K * p * s * eps, "≤", 1), Claim(-log(eps), "≤", s - 1)
    shrunk, logarithm = bernoulli(-eps, p), tangent(1 - eps)
    slack, top = Claim(TABLE_SLACK, "≥", (s - 1) / s), Claim(L, "<", s - 1)
    return Lemma(
        "lambert",
        "An explicit gain",
        "Let $s(x) = -W_{-1}(-1/(ex))$, the root above 1 of $s - ln s = 1 + ln x$. For $Kp ≥ 2$, "
        "the gain $H = c s(Kp)$ satisfies the condition, at $ε = 1/(Kps)$.",
        (
            Prose(
                "By the equation for $s$, $Kps = exp(s - 1)$. So $ε = exp(1 - s)$, which is below "
                "$1/2$ and meets the last two suppositions with equality."
            ),
            Step(Claim(Group(exp(s - 1)) * Group(exp(1 - s)), "=", 1), Identity()),
            BELOW_HALF,
            *map(Suppose, (Claim(s, ">", 1), small, large)),
            shrunk,
            Step(slack, BySigns(K * shrunk.claim.term + small.term / s)),
            Step(Claim(TABLE_SLACK, ">", 0), BySigns(slack.term + (s - 1) / s)),
            logarithm,
            Step(top, BySigns(large.term + logarithm.claim.term + eps)),
            Step(
                Claim(L / TABLE_SLACK, "<", s), BySigns((s * slack.term + top.term) / TABLE_SLACK)
            ),
        ),
    )


def _floor() -> Lemma:
    noise, room = Claim(t, "≥", 1 - TABLE_SLACK), Claim(t, "<", 1)
    gain = Claim(h * (1 - t), "≥", L)
    odds = Claim(p * (K - 1) * eps, "≤", (1 - eps) * t)
    ratio = tangent(odds.left / odds.right)
    chain = Claim(h * (1 - t), "≥", log(p) + log(K - 1) - log(t))
    product, single = tangent(h * t), tangent(t)
    return Lemma(
        "lambert-floor",
        "No gain is much smaller",
        "For $K ≥ 2$, every $H$ that satisfies the condition is at least $c s((K - 1)p)$.",
        (
            Prose("Write $H = ch$, and $1 - t$ for the denominator."),
            BELOW_HALF,
            *map(Suppose, (AT_LEAST_TWO, noise, room, gain)),
            Step(DECAY, ByLemma(POWERS)),
            Step(
                odds,
                BySigns(
                    (1 - eps) * noise.term + K * DECAY.term + p * eps * (noise.term + room.term)
                ),
            ),
            ratio,
            Step(chain, BySigns(gain.term + ratio.claim.term + odds.term / odds.right)),
            single,
            Step(
                Claim(h, "≥", 1),
                BySigns((chain.term + single.claim.term + log(p) + log(K - 1)) / (1 - t)),
            ),
            product,
            Step(
                Claim(h - log(h), "≥", 1 + log(p) + log(K - 1)),
                BySigns(chain.term + product.claim.term),
            ),
            Step(Claim(Derivative(h - log(h), h), "≥", 0), BySigns((h - 1) / h)),
            Prose("So $h$ is at least the root of the equation that defines $s$."),
        ),
    )


def _rate() -> Lemma:
    under, over = Claim(y, "≤", s - log(s)), Claim(y, "≥", s - log(s))
    lower, upper, half = tangent(y / s), tangent(s / (2 * y)), tangent(s / 2)
    two = Claim(log(2), "<", 1)
    return Lemma(
        "growth",
        "The true growth rate",
        "With $y = 1 + ln x$, $s(x)$ lies between $y + ln y$ and $y + ln y + ln 2$. So the least "
        "gain is $c (ln(Kp) + ln ln(Kp) + O(1))$.",
        (
            Suppose(Claim(s, "≥", 1)),
            lower,
            Step(
                Claim(s, "≥", y + log(y)),
                BySigns(under.term + lower.claim.term + (under.term + log(s)) / s),
                (under,),
            ),
            upper,
            half,
            Step(two, ByIntervals()),
            Step(
                Claim(s, "≤", y + log(y) + log(2)),
                BySigns(
                    over.term + upper.claim.term + (over.term + half.claim.term + two.term) / y
                ),
                (over,),
            ),
            Prose(
                "Both cases hold at $s = s(x)$. The two lambert lemmas put $H/c$ between "
                "$s((K - 1)p)$ and $s(Kp)$, and $K - 1 ≥ K/2$. The paper says that the weights "
                "grow more slowly than $ln(M n_X^M)$. Their ratio to it tends to $c$, but "
                "$H/c - ln(M n_X^M)$ grows without bound."
            ),
        ),
    )


def _sharp() -> Lemma:
    biasless, biased = (slack.low.xreplace({m: p}) for slack in (BIASLESS, BIASED))
    rest = (n_X - 2) * eps
    small = Claim(2 * p * n_X * eps, "≤", 1)
    shrunk, grown, heavy = bernoulli(-eps, p), bernoulli(rest, p), bernoulli(LEAK, p)
    capped, heavy_capped = converse(rest, p), converse(LEAK, p)
    return Lemma(
        "sharp-growth",
        "The growth of the sharper bounds",
        "With three states or more, each sharper slack lies between two linear ones whose $K$ is "
        "within a constant factor of $M n_X$. So the least gain is "
        "$c (ln(M n_X) + ln ln(M n_X) + O(1))$.",
        (
            Prose("Here $p = M$. The first-order slack is linear already."),
            BELOW_HALF,
            Suppose(TWO_STATES),
            Step(SHRINKS, ByLemma(POWERS)),
            grown,
            Step(
                Claim(biasless, "≤", 1 - (2 + p * (n_X - 2)) * eps),
                BySigns(2 * SHRINKS.term + grown.claim.term),
            ),
            heavy,
            Step(Claim(biased, "≤", S.Half - p * LEAK), BySigns()),
            Suppose(small),
            Step(Claim(2 * p * rest, "≤", 1), BySigns(small.term + 4 * p * eps)),
            Step(Claim(2 * p * LEAK, "≤", 1), BySigns(small.term + 2 * p * eps)),
            shrunk,
            capped,
            Step(
                Claim(biasless, "≥", 1 - 2 * p * LEAK),
                BySigns(2 * shrunk.claim.term + capped.claim.term),
            ),
            heavy_capped,
            Step(Claim(biased, "≥", S.Half - 2 * p * LEAK), BySigns()),
            Prose(
                "The two lambert lemmas, with $p = 1$, now bound the least gain on both sides. "
                "With two states the rate is the same: the biasless slack is then the tables' "
                "with $K = 2$, and the other bounds above still serve."
            ),
        ),
    )


LEMMAS = (_lambert(), _floor(), _rate(), _sharp())
