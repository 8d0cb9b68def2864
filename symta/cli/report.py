"""`symta report`: check a certificate and write its report."""

import click

from symta.cli.console import REFUTED, json_option, note, say, say_json


@click.command("report")
@click.argument("certificate", type=click.Path(dir_okay=False))
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False),
    help="The folder for report.tex and report.pdf.  [default: the certificate's]",
)
@click.option("--no-pdf", is_flag=True, help="Write the LaTeX but do not build it.")
@click.option(
    "--fragments",
    is_flag=True,
    help="Also write the theorem, tables and figures to DIR/fragments, for \\input.",
)
@json_option
def command(
    certificate: str, output: str | None, no_pdf: bool, fragments: bool, as_json: bool
) -> None:
    """Check a certificate and write its report.

    A certificate that does not check gets no report, and the exit status is 1.
    """
    from pathlib import Path

    from symta.errors import DoesNotCheck
    from symta.report.pdf import HOW_TO_GET_TEX
    from symta.report.writing import write_report

    folder = Path(certificate).parent if output is None else output
    try:
        written = write_report(certificate, folder, pdf=not no_pdf, fragments=fragments)
    except DoesNotCheck as error:
        note(f"error: {certificate}: {error}")
        if as_json:
            say_json({"checked": False, "reason": error.reason})
        raise SystemExit(REFUTED) from None
    if written.pdf is None and not no_pdf:
        note(f"note: no PDF was built; to get one, {HOW_TO_GET_TEX}")
    if as_json:
        paths = {
            "tex": str(written.tex),
            "pdf": written.pdf and str(written.pdf),
            "fragments": list(map(str, written.fragments)),
        }
        say_json({"checked": True, "verdict": written.verdict, **paths})
    else:
        for path in filter(None, (written.tex, written.pdf, *written.fragments)):
            say(f"wrote {path}")
