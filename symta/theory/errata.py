"""Where following the paper to the letter goes wrong, and what is right."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flint import ctx

from symta.theory import counterexamples
from symta.theory.counterexamples import Finding
from symta.theory.notation import prose_text, wrapped

BITS = 128
SOURCE = (
    "These notes were checked against the text of the preprint of 2 November 2001. The published "
    "article may differ. Each fault was confirmed by running its counterexample in exact or "
    "interval arithmetic. Each counterexample is the smallest that was found."
)


@dataclass(frozen=True)
class Erratum:
    place: str
    fault: str  # Prose, like the correction.
    correction: str
    run: Callable[[], Finding]

    @cached_property
    def finding(self) -> Finding:
        with ctx.workprec(BITS):
            return self.run()


ERRATA = (
    Erratum(
        "Tables 1-5",
        "The figures are rounded up, and some are wrong.",
        "The conditions are strict, so a usable gain lies above the infimum.",
        counterexamples.table_figures,
    ),
    Erratum(
        "Section 5.1",
        "The first-order bias $(-m + 3/4)H$ counts the label twice.",
        "Eq. 26 gives $-(m + 1/4)H$.",
        counterexamples.first_order_bias,
    ),
    Erratum(
        "Eqs. 11-12",
        "On a partial automaton, a biasless network revives after an undefined node.",
        "Add a sink, and count it in $n_X$. The other encodings go low and stay low: accept only "
        "if the accepting output is high.",
        counterexamples.partial_automata,
    ),
    Erratum(
        "Eqs. 41 and 45",
        "At $M = 0$ the output layer is forgotten.",
        "Use $max(1, M) n_X$ for $Mn_X$.",
        counterexamples.forgotten_outputs,
    ),
    Erratum(
        "Eqs. 37-45",
        "Nothing keeps $ε$ below $1/2$, and beyond it the bound can fall without limit.",
        "Require $ε < 1/2$.",
        counterexamples.wide_tolerance,
    ),
    Erratum(
        "Eqs. 20 and 25",
        "They are false when $b - a < 1$.",
        "Put $δ/(b - a)$ for $δ$, with inputs near $a$ and $b$.",
        counterexamples.narrow_limits,
    ),
    Erratum(
        "Eq. 32",
        "The side condition has the wrong sign.",
        "It is $W_0 + W_i + nδW < 0$.",
        counterexamples.side_condition,
    ),
    Erratum(
        "After eq. 35",
        "The text suggests that each rank may have its own gain. Taking each from its own column "
        "of a table is unsound, because the columns use different tolerances.",
        "Use one $ε$ for all ranks.",
        counterexamples.gains_by_rank,
    ),
    Erratum(
        "Before eq. 35",
        "Low products are said to lie below $ε(1 - ε)^{m-1}$.",
        "They fill $(0, ε)$. Eq. 35 still holds, because $ε ≤ δ$.",
        counterexamples.low_products,
    ),
    Erratum(
        "Eq. 44",
        "The displayed sets treat $m$ children as one input, and give the margin $m - 3/2$ for "
        "$m ≥ 3$.",
        "Over $m$ one-hot blocks the margin is $1/2$, so eq. 45 holds.",
        counterexamples.first_order_margin,
    ),
    Erratum(
        "Eqs. 6 and 9-12, section 3.1",
        "Eq. 6 counts $m$ from 1 and $i$ from 0. Eqs. 9-12 have $q_1, …, q_m$ whatever the "
        "weight's indices. The bias is said to work anywhere in $(0, 1)$.",
        "Count $m$ from 0 and $i$ from 1, read $q_{j_1}, …, q_{j_m}$, and take the bias in "
        "$(-1, 0)$.",
        counterexamples.index_slips,
    ),
)


def as_json(prose: Callable[[str], str] = prose_text) -> dict[str, Any]:
    errata = [
        {
            "place": erratum.place,
            "fault": prose(erratum.fault),
            "correction": prose(erratum.correction),
            "counterexample": prose(erratum.finding.example),
            "confirmed": erratum.finding.confirmed,
        }
        for erratum in ERRATA
    ]
    return {"source": SOURCE, "errata": errata}


def as_text() -> str:
    lines = [wrapped(SOURCE)]
    for erratum in as_json()["errata"]:
        lines.append(f"\n{erratum['place']} ({'' if erratum['confirmed'] else 'not '}confirmed)")
        parts = {"Fault": "fault", "Example": "counterexample", "Right": "correction"}
        lines += [wrapped(erratum[key], f"  {label:9}") for label, key in parts.items()]
    return "\n".join(lines)
