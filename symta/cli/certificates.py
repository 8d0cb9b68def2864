"""`symta check`, `report` and `export`, each of which first has the checker confirm a file."""

import os
from typing import Any

import click

import symta
from symta.checker.arithmetics import ROUNDING
from symta.cli.arguments import FILE, FOLDER, command, option, pdf_option
from symta.cli.console import DONE, REFUTED, STATUS, UNDECIDED, answer, note, progress
from symta.errors import DoesNotCheck, InputError
from symta.limits import MAX_CERTIFICATE_BYTES
from symta.text import listed

_FLOATS = tuple(name for name in ROUNDING if name != "real")
_HEADLINES = {
    "proved": "proved: the certificate checks",
    "refuted": "refuted: the counterexample is confirmed",
    "undecided": "undecided: the certificate is well formed, and decides nothing",
}


@command
@click.argument("certificate", type=click.Path())
@option("--coq", "Have Coq prove the claims over the reals as well.")
@option("--coq-file PATH", "The same, and keep the proof in this .v file.", click.Path())
def check(certificate: str, coq: bool, coq_file: str | None, as_json: bool) -> int:
    """Re-prove a certificate from that file alone, with the independent checker.

    Exit status: 0 proved, 1 a confirmed refutation or a certificate that does not check,
    2 not a certificate, 3 undecided.
    """
    from hashlib import sha256

    from msgspec import to_builtins

    from symta.checker import statement, verify
    from symta.files import read_bytes

    result = verify.check(data := read_bytes(certificate, MAX_CERTIFICATE_BYTES))
    if coq := coq or coq_file is not None:
        from symta.coq import proving

        progress("checking with Coq")
        result = proving.check(result, data, coq_file)
    if (record := result.certificate) is None:
        raise InputError(f"is not a symta certificate: {result.reason}", certificate)
    claims = result.valid and (record.proofs or record.refutation)
    confirmed = statement.claimed(record, result.wrong_unit) if claims else []
    trusted = (proving.trusted(result) if coq else statement.trusted(record)) if claims else []
    assumed = _assumed(record.about) if claims else []
    if coq_file is not None and not result.coq_proved:
        note(f"Coq proved nothing, so {coq_file} was not written.")
    lines = ["invalid: the certificate does not check, so it shows nothing", str(result.reason)]
    if result.valid:
        lines = [_HEADLINES[record.verdict], _subject(record)]
        lines += proving.account(result) if coq else confirmed
    for heading, items in ("Trusted:", trusted), ("Assumed of the model (not checked):", assumed):
        lines += [heading, *(f"  {' '.join(item.split())}" for item in items)] if items else []
    fields = {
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
        "assumed": assumed,
        "sha256": sha256(data).hexdigest(),
    }
    answer(as_json, fields, *lines)
    return STATUS[record.verdict] if result.valid else REFUTED


def _assumed(about: dict[str, Any]) -> list[str]:
    """The checker does not look inside `about`, so it may hold anything."""
    match about:
        case {"model": {"assumed": [*sentences]}}:
            return list(map(str, sentences))
    return []


def _subject(record: Any) -> str:
    automaton, network = record.automaton, record.network
    rules = sum(len(rules.targets) for rules in automaton.rules)
    return (
        f"Automaton {automaton.name!r} ({automaton.kind}; states {len(automaton.states)}, "
        f"symbols {len(automaton.symbols)}, rules {rules}). "
        f"Network: {network.__struct_config__.tag}, {network.activation}, "
        f"state units {len(network.states)}."
    )


@command
@click.argument("certificate", type=FILE)
@option("-o --output DIR", "The folder for the report.  [default: the certificate's]", FOLDER)
@pdf_option
@option("--fragments", "Also write the theorem, tables and figures to DIR/fragments, for \\input.")
def report(certificate: str, output: str | None, pdf: bool, fragments: bool, as_json: bool) -> int:
    """Check a certificate and write its report.

    A certificate that does not check gets no report, and the exit status is 1.
    """
    from symta.report.pdf import HOW_TO_GET_TEX

    folder = os.path.dirname(certificate) if output is None else output
    try:
        written = symta.write_report(certificate, folder, pdf=pdf, fragments=fragments)
    except DoesNotCheck as error:
        note(f"error: {certificate}: {error}")
        answer(as_json, {"checked": False, "reason": error.args[0]})
        return REFUTED
    if pdf and written.pdf is None:
        note(f"note: no PDF was built; to get one, {HOW_TO_GET_TEX}")
    paths = {"tex": written.tex, "pdf": written.pdf, "fragments": written.fragments}
    lines = [f"wrote {path}" for path in (written.tex, written.pdf, *written.fragments) if path]
    answer(as_json, {"checked": True, "verdict": written.verdict, **paths}, *lines)
    return DONE


@command
@click.argument("certificate", type=FILE)
@option("-o --output FILE", "Its suffix picks the format: .npz, .pt or .onnx.", FILE, required=True)
@option("--dtype", "A type that the certificate covers.  [default: the coarsest]", _FLOATS)
def export(certificate: str, output: str, dtype: str | None, as_json: bool) -> int:
    """Write the proved network for NumPy, PyTorch or ONNX.

    The certificate is checked first. Nothing is written unless it checks and is proved.
    """
    from symta.checker.statement import tolerance
    from symta.export.certified import NotProved

    try:
        written = symta.export_network(certificate, output, dtype)
    except NotProved as error:
        note(f"error: {certificate}: {error}")
        answer(as_json, {"exported": False, "verdict": error.verdict, "reason": error.reason})
        return UNDECIDED if error.verdict == "undecided" else REFUTED
    for text in written.notes:
        note(f"note: {text}")
    setting = "over the reals" if written.dtype == "real" else f"in {written.dtype}"
    lines = [f"wrote {written.path}: proved {setting} with eps {tolerance(written.eps)}"]
    if written.cell:
        layer = f"{written.cell.upper()}({len(written.symbols)}, {written.units})"
        lines.append(f"rnn: {layer}, on the one-hot letters {listed(written.symbols, 64, repr)}")
        head = f"Linear({written.units}, {len(written.outputs)})"
        lines.append(f"readout: {head}, for the classes {listed(written.outputs, 64, repr)}")
    answer(as_json, {"exported": True, **vars(written)}, *lines)
    return DONE
