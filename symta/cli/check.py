"""`symta check`: re-prove a certificate, and say in the checker's own words what that showed."""

from typing import TYPE_CHECKING

import click

from symta.cli.console import REFUTED, STATUS, json_option, note, progress, say, say_json
from symta.errors import InputError
from symta.limits import MAX_CERTIFICATE_BYTES

if TYPE_CHECKING:
    from symta.checker import schema

HEADLINES = {
    "proved": "proved: the certificate checks",
    "refuted": "refuted: the counterexample is confirmed",
    "undecided": "undecided: the certificate is well formed, and decides nothing",
}


@click.command("check")
@click.argument("certificate", type=click.Path())
@click.option("--coq", is_flag=True, help="Have Coq prove the claims over the reals as well.")
@click.option("--coq-file", type=click.Path(), help="The same, and keep the proof in this .v file.")
@json_option
def command(certificate: str, coq: bool, coq_file: str | None, as_json: bool) -> None:
    """Re-prove a certificate from that file alone, with the independent checker.

    Exit status: 0 proved, 1 a confirmed refutation or a certificate that does not check,
    2 not a certificate, 3 undecided.
    """
    from hashlib import sha256

    from msgspec import to_builtins

    from symta.checker import statement
    from symta.checker.verify import check
    from symta.files import read_bytes

    data = read_bytes(certificate, MAX_CERTIFICATE_BYTES)
    if coq := coq or coq_file is not None:
        from symta.coq import proving

        progress("checking with Coq")
    result = proving.check(data, coq_file) if coq else check(data)
    if (record := result.certificate) is None:
        raise InputError(f"is not a symta certificate: {result.reason}", certificate)
    claims = result.valid and (record.proofs or record.refutation)
    confirmed = statement.claimed(record, result.wrong_unit) if claims else []
    trusted = (proving.trusted(result) if coq else statement.trusted(record)) if claims else []
    if coq_file is not None and not result.coq_proved:
        note(f"Coq proved nothing, so {coq_file} was not written.")
    if as_json:
        say_json(
            {
                "valid": result.valid,
                "verdict": result.verdict,
                "reason": result.reason,
                "scope": record.scope,
                "claims": to_builtins(result.claims),
                "confirmed": confirmed,
                "coq": result.coq,
                "coq_proved": result.coq_proved,
                "python_alone": result.python_alone if coq else confirmed,
                "trusted": trusted,
                "sha256": sha256(data).hexdigest(),
            }
        )
    elif result.valid:
        lines = proving.account(result) if coq else confirmed
        say("\n".join([HEADLINES[record.verdict], _subject(record), *lines]))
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
