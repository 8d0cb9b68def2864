"""Each fault in the paper, with its correction and a counterexample that is run to confirm it.

Networks are built here as the paper prints them, faults included, so they share no code with the
rest of symta. Arithmetic is exact or in Arb, and a comparison that Arb cannot settle is false.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import count, product
from math import prod
from typing import Any

import sympy
from flint import arb

from symta.theory.curve import Curve, around
from symta.theory.exact import ball
from symta.theory.printed import PRINTED, Agreement
from symta.theory.tables import tables
from symta.theory.threshold import ThresholdUnit

Rules = dict[tuple[Any, ...], int]  # From (symbol, the children's states) to a state.
Outcome = tuple[bool, str]  # Whether the fault showed, and the example with the run's figures.
FAULTS: list[tuple[str, str, str, Callable[[], Outcome]]] = []


def fault(place: str, right: str) -> Callable[[Callable[[], Outcome]], None]:
    """The function runs the counterexample, and its docstring states the fault. All is prose."""
    return lambda run: FAULTS.append((place, " ".join(str(run.__doc__).split()), right, run))


def _logistic(z: arb) -> arb:
    return 1 / (1 + (-z).exp())


def _reach(eps: arb) -> arb:
    return ((1 - eps) / eps).log()


def _shown(value: arb) -> str:
    return f"{float(value):.3f}"


def _biasless(rules: Rules, states: int, symbol: str, *children: list[Any]) -> list[Any]:
    """The arguments of eq. 4 with the weights of eq. 11."""
    return [
        sum(
            (1 if rules.get((symbol, *js)) == unit else -1)
            * prod(child[j] for child, j in zip(children, js, strict=True))
            for js in product(range(states), repeat=len(children))
        )
        for unit in range(states)
    ]


@fault("Tables 1-5", right="The conditions are strict, so a usable gain lies above the infimum.")
def table_figures() -> Outcome:
    """The figures are rounded up, and some are wrong."""
    cells, form = tables(6).cells, "$({0.table}, {0.states}, {0.rank})$ has {0.printed} for {1}"
    up, down, limit, misprint = (
        [form.format(c, c.least.gain) for c in cells if c.agreement is kind] for kind in Agreement
    )
    return bool(down and limit and misprint), (
        f"{len(up)} of the {len(cells)} figures are the infimum rounded up. By table, $n_X$ and "
        f"$M$, the misprints are: {'; '.join(misprint)}. Rounded down, and so below the infimum: "
        f"{'; '.join(down)}. Not attained: {'; '.join(limit)}."
    )


@fault("Section 5.1", right="Eq. 26 gives $-(m + 1/4)H$.")
def first_order_bias() -> Outcome:
    """The first-order bias $(-m + 3/4)H$ counts the label twice."""
    rank, label_weight = 0, 0
    printed, right = -rank + Fraction(3, 4), -(rank + Fraction(1, 4))
    return printed + label_weight > 0 > right + label_weight and right + 1 > 0, (
        "Take the leaves $a → q_0$ and $b → q_1$. On the tree $b$, the unit of $a$ has the "
        f"argument $({printed})H$ and fires at any gain. With the right bias it has $({right})H$."
    )


@fault(
    "Eqs. 11-12",
    right="Add a sink, and count it in $n_X$. The other encodings go low and stay low: accept only "
    "if the accepting output is high.",
)
def partial_automata() -> Outcome:
    """On a partial automaton, a biasless network revives after an undefined node."""
    gain = sympy.Symbol("H", positive=True)
    rules: Rules = {("a",): 0, ("f", 0): 0}
    undefined = [1 / (1 + sympy.exp(-gain * z)) for z in _biasless(rules, 1, "b")]
    (revived,) = _biasless(rules, 1, "f", undefined)
    (exact,) = _biasless(rules, 1, "f", [int(z >= 0) for z in _biasless(rules, 1, "b")])
    leak = _logistic(-ball("18") / 2)  # The biased network's one unit on b, at H = 18.
    accept, reject = (_logistic(18 * (weight * leak - ball("1/2"))) for weight in (1, 0))
    return revived.is_positive is True and exact >= 0 and reject < accept < ball("1/2"), (
        "Take one accepting state with $a → q$, $f(q) → q$ and no rule for $b$. On $f(b)$ the "
        "biasless unit has the argument $H/(1 + exp(H))$, which is positive at any gain, and the "
        f"threshold unit has {exact}, so both accept. The biased network leaves both outputs low, "
        "but the accepting one is the larger, so the largest output is no verdict."
    )


@fault("Eqs. 41 and 45", right="Use $max(1, M) n_X$ for $Mn_X$.")
def forgotten_outputs() -> Outcome:
    """At $M = 0$ the output layer is forgotten."""
    eps, gain, small = ball("1/4"), ball("9/2"), ball("9/4")
    wrong = _logistic(gain * (_logistic(-gain / 4) - ball("1/4")))
    exclusive = _logistic(small * (_logistic(small / 2) - ball("1/2")))
    allowed = gain > 4 * _reach(eps) and small > 2 * _reach(eps)
    return allowed and wrong > eps and exclusive < 1 - eps, (
        "Take $M = 0$ and $ε = 1/4$. Eq. 45 allows $H = 9/4$, and with one leaf and one state the "
        f"output is {_shown(exclusive)}, not above $3/4$. Eq. 41 with $n = Mn_X$ allows $H = 9/2$, "
        f"and with two leaves the output that should be low is {_shown(wrong)}."
    )


@fault("Eqs. 37-45", right="Require $ε < 1/2$.")
def wide_tolerance() -> Outcome:
    """Nothing keeps $ε$ below $1/2$, and beyond it the bound can fall without limit."""
    eps = ball("3/4")
    leaf, single = _reach(eps), _reach(eps) / (1 - eps)

    def rises_somewhere(rank: int) -> bool:
        """For the paper's slacks and the logistic, `descent` is least at 1/(M + 1)."""
        curve = Curve.of("biasless", "exclusive", 1, rank, "logistic")
        return curve.descent(around(1 / arb(rank + 1)))[0] < 0

    rank = next(filter(rises_somewhere, count(2)))
    return leaf < 0 and single < 0 and rank == 4, (
        f"At $ε = 3/4$, eq. 43 gives the bound ${_shown(leaf)}$ at $m = 0$, and ${_shown(single)}$ "
        f"with $n_X = m = 1$. So it allows $H = 0$, where every output is $1/2$. With one state, "
        f"$M = {rank}$ is the least rank at which it has a local minimum, though its infimum is 0."
    )


@fault("Eqs. 20 and 25", right="Put $δ/(b - a)$ for $δ$, with inputs near $a$ and $b$.")
def narrow_limits() -> Outcome:
    """They are false when $b - a < 1$."""
    span, tolerance, gain, received = ball("1/2"), ball("1/10"), ball("7/2"), ball("0.41")
    beta = _reach(tolerance / span)
    printed, right = (2 * beta / (1 - 2 * delta) for delta in (tolerance, tolerance / span))
    output = span * _logistic(gain * (-1 + ball("1/2")) + gain / span * received)
    allowed = printed < gain < right and abs(received - span) < tolerance
    return allowed and output < span - tolerance, (
        "Take half the logistic, so $a = 0$ and $b = 1/2$, with one input, $W_0 = -1$, $W_1 = 1$ "
        f"and $δ = ε = 0.1$. Eq. 25 asks for $H > {_shown(printed)}$. At $H = 3.5$ the high input "
        f"0.41 gives {_shown(output)}, which is not within $ε$ of $b$. The right bound is "
        f"{_shown(right)}."
    )


@fault("Eq. 32", right="It is $W_0 + W_i + nδW < 0$.")
def side_condition() -> Outcome:
    """The side condition has the wrong sign."""
    unit, delta, received = ThresholdUnit([1], Fraction(-11, 10)), Fraction(1, 5), Fraction(23, 20)
    ideal, actual = unit.argument([1]), unit.bias + received
    allowed = ideal < 0 < ideal + delta and abs(ideal) - delta < 0 and received < 1 + delta
    return allowed and actual > 0, (
        "Take one input, $W_0 = -1.1$, $W_1 = 1$ and $δ = 0.2$. The printed side condition holds "
        "and the bound is negative, so any gain passes. The unit should stay low, but the input "
        f"1.15 gives it the argument ${float(actual)}H$."
    )


@fault("After eq. 35", right="Use one $ε$ for all ranks.")
def gains_by_rank() -> Outcome:
    """The text suggests that each rank may have its own gain. Taking each from its own column of a
    table is unsound, because the columns use different tolerances.
    """
    rules: Rules = {("a",): 1, ("f", 0): 0, ("f", 1): 1}
    rules |= {("g", i, j): i & j for i, j in product((0, 1), repeat=2)}
    unary, binary = ball(PRINTED[4, 2, 1]) + ball("0.01"), ball(PRINTED[4, 2, 2])

    def node(symbol: str, *children: list[arb]) -> list[arb]:
        gain = unary if symbol == "f" else binary
        return [_logistic(gain * z) for z in _biasless(rules, 2, symbol, *children)]

    term, (_, high) = next((t, x) for t, x in _weakest(node) if not x[1] > ball("1/2"))
    return high < ball("1/2"), (
        "Take two states, the leaf $a$ in the true one, the identity $f$ and the conjunction $g$. "
        "Give $f$ the gain 2.01 and the rest 4.56, from Table 4. Every tree is true, yet on "
        f"${term}$ the true unit is {_shown(high)}. No smaller tree shows it."
    )


def _weakest(node: Callable[..., list[arb]]) -> Iterator[tuple[str, list[arb]]]:
    """For each size, the tree over a, f(.) and g(., .) whose true unit is lowest.

    The two units add up to 1 and each node is monotone, so its subtrees are the weakest too.
    """
    trees = [("a", node("a"))]
    while True:
        yield trees[-1]
        pairs = zip(trees[:-1], trees[-2::-1], strict=True)
        candidates = [(f"g({s}, {t})", node("g", x, y)) for (s, x), (t, y) in pairs]
        candidates.append((f"f({trees[-1][0]})", node("f", trees[-1][1])))
        trees.append(min(candidates, key=lambda tree: float(tree[1][1])))


@fault("Before eq. 35", right="They fill $(0, ε)$. Eq. 35 still holds, because $ε ≤ δ$.")
def low_products() -> Outcome:
    """Low products are said to lie below $ε(1 - ε)^{m-1}$."""
    eps, low, high = Fraction(1, 4), Fraction(6, 25), Fraction(9, 10)
    printed = eps * (1 - eps)
    return low < eps and 1 - eps < high and printed < low * high < 1 - (1 - eps) ** 2, (
        f"Take $m = 2$ and $ε = 1/4$. The low factor {float(low)} and the high factor "
        f"{float(high)} have the product {float(low * high)}, above $ε(1 - ε) = {float(printed)}$."
    )


@fault("Eq. 44", right="Over $m$ one-hot blocks the margin is $1/2$, so eq. 45 holds.")
def first_order_margin() -> Outcome:
    """The displayed sets treat $m$ children as one input, and give the margin $m - 3/2$ for
    $m ≥ 3$.
    """

    for rank in count(1):
        bias = Fraction(-2 * rank - 1, 2)
        displayed = min(abs(bias + u + w) for u, w in product((0, 1), repeat=2))
        if displayed != (true := ThresholdUnit([1] * (rank + 1), bias).margin()):
            break
    return displayed == rank - Fraction(3, 2) and true == Fraction(1, 2), (
        f"At $m = {rank}$, the least rank at which they differ, the displayed sets give "
        f"${displayed}$, and all inputs of the unit give ${true}$."
    )


@fault(
    "Eqs. 6 and 9-12, section 3.1",
    right="Count $m$ from 0 and $i$ from 1, read $q_{j_1}, …, q_{j_m}$, and take the bias in "
    "$(-1, 0)$.",
)
def index_slips() -> Outcome:
    """Eq. 6 counts $m$ from 1 and $i$ from 0. Eqs. 9-12 have $q_1, …, q_m$ whatever the weight's
    indices. The bias is said to work anywhere in $(0, 1)$.
    """
    rules: Rules = {("a",): 1, ("f", 0): 1, ("f", 1): 0}
    literal: Rules = {("f", j): rules["f", 0] for j in (0, 1)}  # Eq. 11 reads q_1 for every j_1.
    right, wrong = (_biasless(table, 2, "f", [0, 1]).index(1) for table in (rules, literal))

    def works(bias: Fraction) -> bool:
        return [ThresholdUnit([1], bias)([bit]) for bit in (0, 1)] == [0, 1]

    return right != wrong and not works(Fraction(1, 2)) and works(Fraction(-1, 2)), (
        "With $m$ from 1, a tree of one leaf has no output. Take $a → q_2$ and an $f$ that swaps "
        f"$q_1$ and $q_2$: read to the letter, the weights send $f(a)$ to $q_{wrong + 1}$, not "
        f"$q_{right + 1}$. With the bias $1/2$, a unit that receives nothing fires."
    )
