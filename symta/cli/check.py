"""`symta check`: re-prove a certificate, and say in the checker's own words what that showed."""

from typing import TYPE_CHECKING

import click

from symta.cli.console import REFUTED, STATUS, json_option, say, say_json
from symta.errors import InputError
from symta.limits import MAX_CERTIFICATE_BYTES

if TYPE_CHECKING:
    from symta.checker import schema
    from symta.checker.verify import Result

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
    trusted = _trusted(result, record) if confirmed else []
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
    from symta.certificates.statement import disturbance, rounded_down, tolerance

    argmax = getattr(record.network, "readout", None) == "argmax"
    inputs = "every word" if record.automaton.words else "every tree and DAG"
    if record.scope == "outputs" and record.automaton.kind != "acceptor":
        inputs += " that has an output"
    units = "output unit" if record.scope == "outputs" else "state and output unit"
    sentences = []
    for claim in result.claims:
        outcome = f"every {units} is within {tolerance(claim.eps)} of the automaton's value"
        if argmax:
            outcome = "the automaton's output is the one largest"
        outcome += disturbance(claim.weight_radius, claim.activation_radius)
        sentences.append(f"{SETTINGS[claim.arithmetic]}, on {inputs}, {outcome}.")
    if (refutation := record.refutation) is not None:
        least = rounded_down(refutation.eps, 17)
        miss = "1/2 or more" if refutation.eps == 0.5 else f"more than {least}"
        fault = "is at least as large as the right one" if argmax else f"is off by {miss}"
        scaled = f" and rescaled to the gain {refutation.gain!r}" if refutation.gain else ""
        sentences.append(
            f"Over the reals{scaled}, {result.wrong_unit} {fault} at the root of the "
            f"counterexample (nodes: {len(refutation.nodes)})."
        )
    return sentences


def _trusted(result: "Result", record: "schema.Certificate") -> list[str]:
    from symta.certificates.statement import assumptions
    from symta.checker.one_hot.slack import admits_dense
    from symta.checker.schema import HighOrder

    network, ranks = record.network, (rank for _, rank in record.automaton.symbols)
    dense = not isinstance(network, HighOrder) or all(
        admits_dense(len(network.states), rank, w.count)
        for rank, w in zip(ranks, network.weights, strict=True)
    )
    return assumptions((claim.arithmetic for claim in result.claims), dense=dense)
