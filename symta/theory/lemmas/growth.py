"""How the logistic's least gain grows: Lambert's W bounds it on both sides."""

from sympy import Derivative, S, exp, log, symbols

from symta.theory.lemmas.encodings import TABLE_SLACK
from symta.theory.lemmas.sharp import BIASED, BIASLESS, LEAK
from symta.theory.lemmas.tools import bernoulli, logarithm, powers
from symta.theory.proofs import Proof, lemma
from symta.theory.symbols import Group, K, eps, m, n_X, p, reach

h, s, t, y = symbols("h s t y", positive=True)
L = reach("logistic")


@lemma("An explicit gain")
def lambert(proof: Proof) -> None:
    """Let $s(x) = -W_{-1}(-1/(ex))$, the root above 1 of $s - ln s = 1 + ln x$. For $Kp ≥ 2$, the
    gain $H = c s(Kp)$ satisfies the condition, at $ε = 1/(Kps)$.
    """
    proof.remark(
        "By the equation for $s$, $Kps = exp(s - 1)$. So $ε = exp(1 - s)$, which is below $1/2$ "
        "and meets the last two suppositions with equality."
    )
    proof.identity(Group(exp(s - 1)) * Group(exp(1 - s)), S.One)
    proof.suppose(eps < S.Half)
    _, small, large = map(proof.suppose, (s > 1, K * p * s * eps <= 1, -log(eps) <= s - 1))
    shrunk = proof.cite(bernoulli, 2, x=-eps, m=p)
    slack = proof.signs(TABLE_SLACK >= (s - 1) / s, K * shrunk + small / s)
    proof.signs(TABLE_SLACK > 0, slack + (s - 1) / s)
    top = proof.signs(L < s - 1, large + proof.cite(logarithm, 1, u=1 - eps) + eps)
    proof.signs(L / TABLE_SLACK < s, (s * slack + top) / TABLE_SLACK)


@lemma("No gain is much smaller")
def lambert_floor(proof: Proof) -> None:
    """For $K ≥ 2$, every $H$ that satisfies the condition is at least $c s((K - 1)p)$."""
    proof.remark("Write $H = ch$, and $1 - t$ for the denominator.")
    proof.suppose(eps < S.Half)
    _, noise, room, gain = map(
        proof.suppose, (K >= 2, t >= 1 - TABLE_SLACK, t < 1, h * (1 - t) >= L)
    )
    decay, less, more = proof.cite(powers, 2), p * (K - 1) * eps, (1 - eps) * t
    odds = proof.signs(less <= more, (1 - eps) * noise + K * decay + p * eps * (noise + room))
    ratio, size = proof.cite(logarithm, 1, u=less / more), log(p) + log(K - 1)
    chain = proof.signs(h * (1 - t) >= size - log(t), gain + ratio + odds / more)
    proof.signs(h >= 1, (chain + proof.cite(logarithm, 1, u=t) + size) / (1 - t))
    proof.signs(h - log(h) >= 1 + size, chain + proof.cite(logarithm, 1, u=h * t))
    proof.signs(Derivative(h - log(h), h) >= 0, (h - 1) / h)
    proof.remark("So $h$ is at least the root of the equation that defines $s$.")


@lemma("The true growth rate")
def growth(proof: Proof) -> None:
    """With $y = 1 + ln x$, $s(x)$ lies between $y + ln y$ and $y + ln y + ln 2$. So the least gain
    is $c (ln(Kp) + ln ln(Kp) + O(1))$.
    """
    proof.suppose(s >= 1)
    lower = proof.cite(logarithm, 1, u=y / s)
    with proof.case(y <= s - log(s)) as under:
        proof.signs(s >= y + log(y), under + lower + (under + log(s)) / s)
    upper, half = (proof.cite(logarithm, 1, u=ratio) for ratio in (s / (2 * y), s / 2))
    two = proof.intervals(log(2), "<", 1)
    with proof.case(y >= s - log(s)) as over:
        proof.signs(s <= y + log(y) + log(2), over + upper + (over + half + two) / y)
    proof.remark(
        "Both cases hold at $s = s(x)$. The two lambert lemmas put $H/c$ between $s((K - 1)p)$ and "
        "$s(Kp)$, and $K - 1 ≥ K/2$. The paper says that the weights grow more slowly than "
        "$ln(M n_X^M)$. Their ratio to it tends to $c$, but $H/c - ln(M n_X^M)$ grows without "
        "bound."
    )


@lemma("The growth of the sharper bounds")
def sharp_growth(proof: Proof) -> None:
    """With three states or more, each sharper slack lies between two linear ones whose $K$ is
    within a constant factor of $M n_X$. So the least gain is $c (ln(M n_X) + ln ln(M n_X) + O(1))$.
    """
    biasless, biased = (slack.low.xreplace({m: p}) for slack in (BIASLESS, BIASED))
    rest = (n_X - 2) * eps
    proof.remark("Here $p = M$. The first-order slack is linear already.")
    proof.suppose(eps < S.Half)
    proof.suppose(n_X >= 2)
    shrinks, grown = proof.cite(powers, 3), proof.cite(bernoulli, 2, x=rest, m=p)
    proof.signs(biasless <= 1 - (2 + p * (n_X - 2)) * eps, 2 * shrinks + grown)
    proof.cite(bernoulli, 2, x=LEAK, m=p)
    proof.signs(biased <= S.Half - p * LEAK)
    small = proof.suppose(2 * p * n_X * eps <= 1)
    proof.signs(2 * p * rest <= 1, small + 4 * p * eps)
    proof.signs(2 * p * LEAK <= 1, small + 2 * p * eps)
    shrunk, capped = proof.cite(bernoulli, 2, x=-eps, m=p), proof.cite(bernoulli, 6, x=rest, m=p)
    proof.signs(biasless >= 1 - 2 * p * LEAK, 2 * shrunk + capped)
    proof.cite(bernoulli, 6, x=LEAK, m=p)
    proof.signs(biased >= S.Half - 2 * p * LEAK)
    proof.remark(
        "The two lambert lemmas, with $p = 1$, now bound the least gain on both sides. With two "
        "states the rate is the same: the biasless slack is then the tables' with $K = 2$, and the "
        "other bounds above still serve."
    )


LEMMAS = (lambert, lambert_floor, growth, sharp_growth)
