"""The lemmas in order: looked up, checked, and set out line by line."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sympy import Basic, Eq, Expr, Symbol

from symta.errors import InputError
from symta.theory import notation
from symta.theory.equations import Equation, equations
from symta.theory.lemmas import encodings, growth, minimiser, sharp, tools, units
from symta.theory.steps import (
    INTERVAL_BITS,
    ByInduction,
    ByIntervals,
    ByLemma,
    BySigns,
    BySlope,
    Claim,
    Lemma,
    Prose,
    Step,
    Suppose,
)
from symta.theory.symbols import Group

SECTIONS = {
    "tools": ("Tools", tools.LEMMAS),
    "units": ("One unit", units.LEMMAS),
    "encodings": ("The paper's networks", encodings.LEMMAS),
    "sharp": ("Sharper bounds", sharp.LEMMAS),
    "minimiser": ("The minimiser", minimiser.LEMMAS),
    "growth": ("Growth", growth.LEMMAS),
}
LEMMAS = {lemma.name: lemma for _, section in SECTIONS.values() for lemma in section}
_UNNUMBERED = {  # The lemmas behind equations that the paper does not have.
    "sima-gain-any-limits": ("sima",),
    "biased-sharp": ("sharp-products", "sharp-binding"),
    "biasless-sharp": ("sharp-products", "sharp-binding"),
    "first-order-sharp": ("sharp-sums", "sharp-binding"),
}

READING = (
    "A machine has checked every numbered step that is not a supposition, by the rule named under "
    "it. The gap of a step is the side claimed to be larger, less the other. A sign argument "
    "rewrites it, by a checked identity, as sums and products of quantities whose signs are known; "
    "square brackets mark such a quantity. The statement of each lemma, and the remarks that tie "
    "its steps to networks and to other lemmas, are prose that no machine has checked."
)
WIDTH = 100

Phrase = Sequence[str | Basic]  # Words and formulas, in the order in which they are read.


@dataclass(frozen=True)
class Line:
    """One line of a lemma as a reader sees it."""

    kind: str  # "prose", "supposition", or the rule that checked it.
    number: int | None = None
    claim: Claim | None = None
    case: tuple[Claim, ...] = ()
    how: Phrase = ()  # The prose, or what the rule checked.
    form: Expr | None = None  # The formula that `how` ends by announcing.


def derive(*keys: str | int) -> list[Lemma]:
    """The lemmas with those names, name prefixes or equation numbers, or else all, checked."""
    chosen = {lemma for key in keys for lemma in _matching(str(key))}
    lemmas = [lemma for lemma in LEMMAS.values() if lemma in chosen or not keys]
    for lemma in lemmas:
        lemma.check()
    return lemmas


def stated(*keys: str | int) -> list[Equation]:
    """The equations that those keys name or that their lemmas derive, or else all."""
    wanted = set(map(str, keys))
    lemmas = [lemma for key in wanted if not key.isdigit() for lemma in _matching(key)]
    wanted |= {str(number) for lemma in lemmas for number in lemma.equations}
    wanted |= {name for name, (main, *_) in _UNNUMBERED.items() if LEMMAS[main] in lemmas}
    return [e for e in equations() if not keys or wanted & {e.name, str(e.number)}]


def _matching(key: str) -> list[Lemma]:
    numbers = {e.number for e in equations() if key in (e.name, str(e.number))}
    found = [
        lemma
        for lemma in LEMMAS.values()
        if f"{lemma.name}-".startswith(f"{key}-")
        or numbers & set(lemma.equations)
        or lemma.name in _UNNUMBERED.get(key, ())
    ]
    if not found:
        raise InputError(
            f"nothing derives {key!r}: give a number from 19 to 45, or one of {', '.join(LEMMAS)}"
        )
    return found


def lines(lemma: Lemma) -> Iterator[Line]:
    number = 0
    for line in lemma.lines:
        if isinstance(line, Prose):
            yield Line("prose", how=[line.words])
            continue
        number += 1
        if isinstance(line, Suppose):
            yield Line("supposition", number, line.claim)
        else:
            form = getattr(line.reason, "form", None)
            yield Line(line.reason.name, number, line.claim, line.case, _how(line, lemma), form)


def _how(step: Step, lemma: Lemma) -> Phrase:
    reason = step.reason
    match reason:
        case BySigns():
            return ["the gap is" if reason.form else "read from the gap as it stands"]
        case BySlope(variable=x, anchor=anchor):
            there = ["true at ", Eq(x, anchor, evaluate=False), ", and the gap's derivative"]
            if step.claim.relation == "=":
                return [*there, " is zero"]
            return [*there, " times ", Group(x - anchor), " is"]
        case ByInduction() if rule := lemma.recurrence:
            base = Eq(rule.index, rule.start, evaluate=False)
            end = "is" if reason.form else "has its sign as it stands"
            return ["true at ", base, "; if it is true at ", rule.index, f", the next gap {end}"]
        case ByIntervals():
            return [f"the gap is enclosed in Arb at {INTERVAL_BITS} bits"]
        case ByLemma():
            return [f"{reason.lemma.name}, whose suppositions hold here"]
    return ["the gap expands to zero"]


def setting(lemma: Lemma) -> Iterator[Phrase]:
    """Sentences on what the symbols' declarations suppose, and on the lemma's sequences."""
    claims = [line.claim for line in lemma.lines if not isinstance(line, Prose)]
    symbols = sorted({symbol for claim in claims for symbol in claim.symbols}, key=str)
    declared = [_declaration(symbol) for symbol in symbols if symbol.is_nonnegative]
    if declared:
        yield [f"Throughout, {'; '.join(declared)}.".replace("…$.", "…$")]
    if rule := lemma.recurrence:
        for symbol, first in rule.first.items():
            following = rule.following[symbol]
            yield [
                symbol,
                " starts at ",
                first,
                " and with each ",
                rule.index,
                " becomes ",
                following,
                ".",
            ]


def _declaration(symbol: Symbol) -> str:
    name = notation.text(symbol)
    if symbol.is_integer:
        return f"${name} = {'1, 2' if symbol.is_positive else '0, 1'}, …$"
    return f"${name} {'>' if symbol.is_positive else '≥'} 0$"


def as_text(lemmas: Iterable[Lemma], shown: Iterable[Equation] = ()) -> str:
    blocks = ["\n".join(map(str, shown)), _wrapped(READING, ""), *map(_lemma_text, lemmas)]
    return "\n\n".join(filter(None, blocks))


def as_json(lemmas: Iterable[Lemma], shown: Iterable[Equation] = ()) -> dict[str, Any]:
    def fields(line: Line) -> dict[str, Any]:
        return {
            "number": line.number,
            "kind": line.kind,
            "checked": line.kind not in ("prose", "supposition"),
            "claim": line.claim and str(line.claim),
            "case": [str(claim) for claim in line.case],
            "detail": _detail(line),
        }

    return {
        "equations": [equation.as_json() for equation in shown],
        "lemmas": [
            {
                "name": lemma.name,
                "title": lemma.title,
                "statement": notation.prose_text(lemma.statement),
                "equations": sorted(lemma.equations),
                "setting": [_spoken(sentence) for sentence in setting(lemma)],
                "lines": [fields(line) for line in lines(lemma)],
            }
            for lemma in lemmas
        ],
    }


def _detail(line: Line) -> str:
    return _spoken([*line.how, *([" ", line.form] if line.form else [])])


def _spoken(parts: Phrase) -> str:
    return "".join(
        notation.prose_text(p) if isinstance(p, str) else notation.text(p) for p in parts
    )


def _lemma_text(lemma: Lemma) -> str:
    blocks = [f"{lemma.name}: {lemma.title}", _wrapped(notation.prose_text(lemma.statement), "  ")]
    blocks += [_wrapped(_spoken(sentence), "  ") for sentence in setting(lemma)]
    for line in lines(lemma):
        if line.kind == "prose":
            blocks.append(_wrapped(f"(prose) {_detail(line)}", "  "))
            continue
        opening = "Suppose " if line.kind == "supposition" else ""
        case = f"If {' and '.join(map(str, line.case))}, then " if line.case else ""
        blocks.append(_wrapped(f"{opening}{case}{line.claim}", f"  {line.number:2}. "))
        if not opening:
            how = f"checked by {line.kind}: {_spoken(line.how)}"
            form = notation.text(line.form) if line.form else ""
            parts = [f"{how} {form}"] if len(how) + len(form) < WIDTH - 8 else [how, form]
            blocks += [_wrapped(part, " " * 8) for part in parts if part]
    return "\n".join(blocks)


def _wrapped(paragraph: str, opening: str) -> str:
    return textwrap.fill(
        paragraph,
        WIDTH,
        initial_indent=opening,
        subsequent_indent=" " * len(opening),
        break_long_words=False,
        break_on_hyphens=False,
    )
