"""The lemmas in order: looked up, checked, and set out line by line."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from sympy import Eq

from symta.errors import InputError
from symta.theory import steps
from symta.theory.claims import declaration, differentiated_by
from symta.theory.equations import Equation, equations
from symta.theory.lemmas import encodings, growth, minimiser, sharp, tools, units
from symta.theory.notation import PLAIN, Notation, text, wrapped
from symta.theory.steps import Lemma, Prose, Step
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
_PROSE = {"number": None, "kind": "prose", "checked": False, "claim": None, "case": ()}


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


def set_out(lemma: Lemma, notation: Notation = PLAIN) -> dict[str, Any]:
    """The lemma as a reader sees it, once it is checked."""
    lemma.check()
    prose, math = notation
    numbers = count(1)

    def fields(line: steps.Suppose | Step | Prose) -> dict[str, Any]:
        if isinstance(line, Prose):
            return _PROSE | {"detail": prose(line.words)}
        numbered = _PROSE | {"number": next(numbers), "claim": math(line.claim.formula)}
        if not isinstance(line, Step):
            return numbered | {"kind": "supposition", "detail": ""}
        form = getattr(line.reason, "form", None)
        return numbered | {
            "kind": line.reason.name,
            "checked": True,
            "case": [math(given.formula) for given in line.case],
            "detail": _how(line, lemma, notation) + ("" if form is None else f" {math(form)}"),
        }

    return {
        "name": lemma.name,
        "title": prose(lemma.title),
        "statement": prose(lemma.statement),
        "equations": sorted(lemma.equations),
        "setting": list(_setting(lemma, notation)),
        "lines": list(map(fields, lemma.lines)),
    }


def _how(step: Step, lemma: Lemma, notation: Notation) -> str:
    """What the rule checked. Its form, if it has one, completes the sentence."""
    math = notation.math
    be = "has its sign as it stands" if getattr(step.reason, "form", None) is None else "is"
    match step.reason:
        case steps.BySigns():
            return f"the gap {be}"
        case steps.BySlope(variable=x, anchor=a):
            end = "is zero" if step.claim.relation == "=" else f"times {math(Group(x - a))} {be}"
            return f"true at {math(Eq(x, a, evaluate=False))}, and the gap's derivative {end}"
        case steps.ByInduction() if rule := lemma.recurrence:
            base = math(Eq(rule.index, rule.start, evaluate=False))
            return f"true at {base}; if it is true at {math(rule.index)}, the next gap {be}"
        case steps.ByIntervals():
            return f"the gap is enclosed in Arb at {steps.INTERVAL_BITS} bits"
        case steps.ByLemma(lemma=cited, values=values):
            put = " and ".join(f"{math(v)} for {math(x)}" for x, v in values.items() if v != x)
            return f"{cited.name}{put and ' with '}{put}, whose suppositions hold here"
    return "the gap expands to zero"


def _setting(lemma: Lemma, notation: Notation) -> Iterator[str]:
    """Sentences on what the symbols' declarations suppose, on primes, and on sequences."""
    prose, math = notation
    symbols = sorted(filter(declaration, lemma.symbols), key=str)
    if declared := "; ".join(f"${text(x)} {declaration(x)}$" for x in symbols):
        yield prose(f"Throughout, {declared}.".replace("…$.", "…$"))
    for x in differentiated_by(lemma.parts):
        yield f"A prime differentiates by {math(x)}."
    if rule := lemma.recurrence:
        for x, first in rule.first.items():
            step = f"with each {math(rule.index)} becomes {math(rule.following[x])}"
            yield f"{math(x)} starts at {math(first)} and {step}."


def as_json(lemmas: Iterable[Lemma], shown: Iterable[Equation] = ()) -> dict[str, Any]:
    return {"equations": [each.as_json() for each in shown], "lemmas": list(map(set_out, lemmas))}


def as_text(lemmas: Iterable[Lemma], shown: Iterable[Equation] = ()) -> str:
    blocks = ["\n".join(map(str, shown)), wrapped(READING)]
    blocks += ["\n".join(_paragraphs(set_out(lemma))) for lemma in lemmas]
    return "\n\n".join(filter(None, blocks))


def _paragraphs(lemma: dict[str, Any]) -> Iterator[str]:
    yield f"{lemma['name']}: {lemma['title']}"
    yield from (wrapped(sentence, "  ") for sentence in (lemma["statement"], *lemma["setting"]))
    for line in lemma["lines"]:
        if line["kind"] == "prose":
            yield wrapped(f"(prose) {line['detail']}", "  ")
            continue
        case = f"If {' and '.join(line['case'])}, then " if line["case"] else ""
        opening = case if line["checked"] else "Suppose "
        yield wrapped(opening + line["claim"], f"  {line['number']:2}. ")
        if line["checked"]:
            yield wrapped(f"checked by {line['kind']}: {line['detail']}", " " * 8)
