"""`symta check`: re-prove a certificate, and say in the checker's own words what that showed."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import TYPE_CHECKING

import click

from symta.cli.console import DONE, REFUTED, UNDECIDED, json_option, say, say_json
from symta.errors import InputError
from symta.limits import MAX_CERTIFICATE_BYTES

if TYPE_CHECKING:
    from symta.checker import schema
    from symta.checker.verify import Result

STATUS = {"proved": DONE, "refuted": REFUTED, "undecided": UNDECIDED}
HEADLINES = {
    "proved": "proved: the certificate checks",
    "refuted": "refuted: the counterexample is confirmed",
    "undecided": "undecided: the certificate is well formed, and claims nothing",
}
SETTINGS = {
    "real": "Over the reals",
    "float64": "In float64",
    "float32": "In float32 and float64",
    "float16": "In float16, float32 and float64",
    "bfloat16": "In bfloat16, float32 and float64",
}


@click.command("check")
@click.argument("certificate", type=click.Path())
@json_option
def command(certificate: str, as_json: bool) -> None:
    """Re-prove a certificate from that file alone, with the independent checker.

    Exit status: 0 proved, 1 a confirmed refutation or a certificate that does not check,
    2 not a certificate, 3 undecided.
    """
    from hashlib import sha256

    from msgspec import to_builtins

    from symta.checker.verify import check
    from symta.files import read_bytes

    data = read_bytes(certificate, MAX_CERTIFICATE_BYTES)
    result = check(data)
    if (record := result.certificate) is None:
        raise InputError(f"is not a symta certificate: {result.reason}", certificate)
    confirmed = _confirmed(result, record) if result.valid else []
    trusted = _trusted(result) if confirmed else []
    if as_json:
        say_json(
            {
                "valid": result.valid,
                "verdict": result.verdict,
                "reason": result.reason,
                "scope": record.scope,
                "claims": to_builtins(result.claims),
                "confirmed": confirmed,
                "trusted": trusted,
                "sha256": sha256(data).hexdigest(),
            }
        )
    elif result.valid:
        say("\n".join([HEADLINES[record.verdict], _subject(record), *confirmed]))
        if trusted:
            say("\n  ".join(["Trusted:", *trusted]))
    else:
        say(f"invalid: the certificate does not check, so it shows nothing\n{result.reason}")
    click.get_current_context().exit(STATUS[record.verdict] if result.valid else REFUTED)


def _subject(record: "schema.Certificate") -> str:
    automaton, network = record.automaton, record.network
    rules = sum(len(rules.targets) for rules in automaton.rules)
    return (
        f"Automaton {automaton.name!r} ({automaton.kind}; states {len(automaton.states)}, "
        f"symbols {len(automaton.symbols)}, rules {rules}). "
        f"Network: {network.__struct_config__.tag}, {network.activation}, "
        f"state units {len(network.states)}."
    )


def _confirmed(result: "Result", record: "schema.Certificate") -> list[str]:
    argmax = getattr(record.network, "readout", None) == "argmax"
    inputs = "every word" if record.automaton.words else "every tree and DAG"
    if record.scope == "outputs" and record.automaton.kind != "acceptor":
        inputs += " that has an output"
    units = "output unit" if record.scope == "outputs" else "state and output unit"
    sentences = []
    for claim in result.claims:
        outcome = f"every {units} is within {_tolerance(claim.eps)} of the automaton's value"
        if argmax:
            outcome = "the automaton's output is the one largest"
        if claim.weight_radius or claim.activation_radius:
            outcome += (
                f", even with each weight and bias off by {_round(claim.weight_radius)} and each "
                f"state activation handed on off by {_round(claim.activation_radius)}"
            )
        sentences.append(f"{SETTINGS[claim.arithmetic]}, on {inputs}, {outcome}.")
    if (refutation := record.refutation) is not None:
        miss = "1/2 or more" if refutation.eps == 0.5 else f"more than {_round(refutation.eps, 17)}"
        fault = "is at least as large as the right one" if argmax else f"is off by {miss}"
        scaled = f" and rescaled to the gain {refutation.gain!r}" if refutation.gain else ""
        sentences.append(
            f"Over the reals{scaled}, {result.wrong_unit} {fault} at the root of the "
            f"counterexample (nodes: {len(refutation.nodes)})."
        )
    return sentences


def _trusted(result: "Result") -> list[str]:
    items = [
        "The checker's source and the soundness theorem.",
        "Python's and NumPy's integer arithmetic, Arb, and the JSON parser.",
        "That the automaton and the weights in the certificate are the ones that you mean.",
    ]
    for name in sorted({claim.arithmetic for claim in result.claims} - {"real"}):
        error = {"float64": "2^-50", "float32": "2^-21"}.get(name, "2^-20 before its last rounding")
        wider = ", accumulated in float32 or wider" if name.endswith("16") else ""
        items.append(
            f"For {name}, the evaluation scheme: sums and products rounded to nearest, in any "
            f"order{wider}, and an activation function accurate to {error}."
        )
    return items


def _round(value: float, digits: int = 4, rounding: str = ROUND_FLOOR) -> str:
    return f"{Context(prec=digits, rounding=rounding).plus(Decimal(value)):g}"


def _tolerance(eps: float) -> str:
    """Rounded up, with enough digits to stay below 1/2."""
    bounds = (_round(eps, digits, ROUND_CEILING) for digits in range(4, 20))
    return next(bound for bound in bounds if Decimal(bound) < 0.5)
