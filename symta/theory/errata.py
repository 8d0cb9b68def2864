"""Where following the paper to the letter goes wrong, and what is right."""

from typing import Any, NamedTuple

from flint import ctx

from symta.theory.counterexamples import FAULTS
from symta.theory.notation import prose_text, wrapped

BITS = 128
SOURCE = (
    "These notes were checked against the text of the preprint of 2 November 2001. The published "
    "article may differ. Each fault was confirmed by running its counterexample in exact or "
    "interval arithmetic. Each counterexample is the smallest that was found."
)


class Erratum(NamedTuple):
    place: str
    fault: str
    correction: str
    confirmed: bool
    counterexample: str


def errata() -> list[Erratum]:
    with ctx.workprec(BITS):
        return [Erratum(place, fault, right, *run()) for place, fault, right, run in FAULTS]


def as_json() -> dict[str, Any]:
    fields = (erratum._asdict() for erratum in errata())
    plain = [{k: prose_text(v) if isinstance(v, str) else v for k, v in f.items()} for f in fields]
    return {"source": SOURCE, "errata": plain}


def as_text() -> str:
    lines = [wrapped(SOURCE)]
    for erratum in as_json()["errata"]:
        lines.append(f"\n{erratum['place']} ({'' if erratum['confirmed'] else 'not '}confirmed)")
        parts = {"Fault": "fault", "Example": "counterexample", "Right": "correction"}
        lines += [wrapped(erratum[key], f"  {label:9}") for label, key in parts.items()]
    return "\n".join(lines)
