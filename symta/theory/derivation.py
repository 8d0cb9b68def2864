"""The lemmas in order: looked up, checked, and set out line by line."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from sympy import Symbol

from symta.errors import InputError
from symta.theory.claims import declaration, differentiated_by
from symta.theory.equations import Equation, equations
from symta.theory.lemmas import encodings, growth, minimiser, sharp, tools, units
from symta.theory.notation import PLAIN, Notation, text, wrapped
from symta.theory.proofs import Lemma, Line, Proof

SECTIONS = {
    "tools": ("Tools", tools.LEMMAS),
    "units": ("One unit", units.LEMMAS),
    "encodings": ("The paper's networks", encodings.LEMMAS),
    "sharp": ("Sharper bounds", sharp.LEMMAS),
    "minimiser": ("The minimiser", minimiser.LEMMAS),
    "growth": ("Growth", growth.LEMMAS),
}
LEMMAS = {lemma.name: lemma for _, section in SECTIONS.values() for lemma in section}

READING = (
    "A machine has checked every numbered step that is not a supposition, by the rule named under "
    "it. The gap of a step is the side claimed to be larger, less the other. A sign argument "
    "rewrites it, by a checked identity, as sums and products of quantities whose signs are known; "
    "square brackets mark such a quantity. The statement of each lemma, and the remarks that tie "
    "its steps to networks and to other lemmas, are prose that no machine has checked."
)


def derive(*keys: str | int) -> list[Lemma]:
    """The lemmas with those names, name prefixes or equation numbers, or else all, checked."""
    named, wanted = _look_up(keys)
    lemmas = [x for x in LEMMAS.values() if not keys or x in named or wanted & set(x.derives)]
    for lemma in lemmas:
        lemma.check()
    return lemmas


def stated(*keys: str | int) -> list[Equation]:
    """The equations that those keys name, or that the lemmas which they name derive; else all."""
    named, wanted = _look_up(keys)
    wanted.update(*(lemma.derives for lemma in named))
    return [e for e in equations() if not keys or e.key in wanted]


def _look_up(keys: Iterable[str | int]) -> tuple[list[Lemma], set[int | str]]:
    """The lemmas and the equations that they name."""
    named, wanted = list[Lemma](), set[int | str]()
    for key in map(str, keys):
        lemmas = [lemma for name, lemma in LEMMAS.items() if f"{name}-".startswith(f"{key}-")]
        found = {e.key for e in equations() if key in (e.name, str(e.key))}
        if not (lemmas or found):
            choices = f"give a number from 19 to 45, or one of {', '.join(LEMMAS)}"
            raise InputError(f"nothing derives {key!r}: {choices}")
        named, wanted = named + lemmas, wanted | found
    return named, wanted


def set_out(lemma: Lemma, notation: Notation = PLAIN) -> dict[str, Any]:
    """The lemma as a reader sees it, once it is checked."""
    proof, (prose, math), numbers = lemma.check(), notation, count(1)

    def fields(line: Line) -> dict[str, Any]:
        formal = line.claim is not None
        return {
            "number": next(numbers) if formal else None,
            "kind": line.kind,
            "checked": formal and line.kind != "supposition",
            "claim": math(line.claim) if formal else None,
            "case": list(map(math, line.case)),
            "detail": line.how.format(*map(math, line.formulas)) if formal else prose(line.how),
        }

    return {
        "name": lemma.name,
        "title": prose(lemma.title),
        "statement": prose(lemma.statement),
        "equations": sorted(key for key in lemma.derives if isinstance(key, int)),
        "setting": list(_setting(proof, notation)),
        "lines": list(map(fields, proof.lines)),
    }


def _setting(proof: Proof, notation: Notation) -> Iterator[str]:
    """Sentences on what the symbols' declarations suppose, on primes, and on sequences."""
    prose, math = notation
    symbols = sorted(filter(declaration, proof.parts.atoms(Symbol)), key=str)
    if declared := "; ".join(f"${text(x)} {declaration(x)}$" for x in symbols):
        yield prose(f"Throughout, {declared}.".replace("…$.", "…$"))
    for x in differentiated_by(proof.parts):
        yield f"A prime differentiates by {math(x)}."
    for x, (first, following) in proof.sequences.items():
        step = f"with each {math(proof.index)} becomes {math(following)}"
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
