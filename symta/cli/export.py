"""`symta export`: check a certificate and write its network."""

import click

from symta.cli.console import REFUTED, UNDECIDED, json_option, note, say, say_json
from symta.prover.choices import DTYPES
from symta.text import listed


@click.command("export")
@click.argument("certificate", type=click.Path(dir_okay=False))
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    type=click.Path(dir_okay=False),
    help="Its suffix picks the format: .npz, .pt or .onnx.",
)
@click.option(
    "--dtype",
    type=click.Choice([name for name in DTYPES if name != "real"]),
    help="A type that the certificate covers.  [default: the coarsest]",
)
@json_option
def command(certificate: str, output: str, dtype: str | None, as_json: bool) -> None:
    """Write the proved network for NumPy, PyTorch or ONNX.

    The certificate is checked first. Nothing is written unless it checks and is proved.
    """
    from dataclasses import asdict

    from symta.checker.statement import tolerance
    from symta.export.certified import NotProved
    from symta.export.files import export_network

    try:
        written = export_network(certificate, output, dtype)
    except NotProved as error:
        note(f"error: {certificate}: {error}")
        if as_json:
            say_json({"exported": False, "verdict": error.verdict, "reason": error.reason})
        raise SystemExit(UNDECIDED if error.verdict == "undecided" else REFUTED) from None
    for text in written.notes:
        note(f"note: {text}")
    if as_json:
        say_json({"exported": True, **asdict(written), "path": str(written.path)})
    else:
        setting = "over the reals" if written.dtype == "real" else f"in {written.dtype}"
        say(f"wrote {written.path}: proved {setting} with eps {tolerance(written.eps)}")
        if written.cell:
            layer = f"{written.cell.upper()}({len(written.symbols)}, {written.units})"
            say(f"rnn: {layer}, on the one-hot letters {listed(written.symbols, 64, repr)}")
            head = f"Linear({written.units}, {len(written.outputs)})"
            say(f"readout: {head}, for the classes {listed(written.outputs, 64, repr)}")
