"""What `certify` and `extract` do with one certificate: write its folder, and tell its verdict."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from symta.cli.console import STATUS, note, progress, say, say_json
from symta.ownership import AUTOMATON, CERTIFICATE, EARLIER, PDF
from symta.pipeline.folder import write_files

if TYPE_CHECKING:
    from symta.certificates.model import Certificate

folder_option = click.option(
    "-o",
    "--output",
    default="out",
    show_default=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the results.",
)
pdf_option = click.option("--no-pdf", is_flag=True, help="Write the LaTeX but do not build it.")


def deliver(
    work: Callable[[], "Certificate"], folder: Path, pdf: bool, as_json: bool, found: bool = False
) -> int:
    """Returns the exit status. An automaton that was `found` is among the results."""
    from symta.cli.account import account
    from symta.formats.load import dumps
    from symta.pipeline.results import results_of, with_pdf

    try:
        certificate = work()
        progress("writing the certificate and its report")
        results, lines = results_of(certificate), account(certificate)
        if found:
            results.files[AUTOMATON] = dumps(automaton := certificate.automaton).encode()
            results.summary["automaton_states"] = len(automaton.states)
            lines.insert(1, f"The automaton is a {automaton.description}.")
        write_files(results.files, folder)
    except BaseException:
        if (earlier := folder / (CERTIFICATE + EARLIER)).exists():
            note(f"note: the earlier result is kept as {earlier}")
        raise
    for text in certificate.origin.notes:
        note(f"note: {text}")
    if pdf:
        progress("running TeX")
        results, trouble = with_pdf(results)
        if trouble is None:
            write_files({PDF: results.files[PDF]}, folder)
        else:
            note(f"note: {trouble}")
    paths = [str(folder / name) for name in sorted(results.files)]
    if as_json:
        say_json({**results.summary, "files": paths})
    else:
        say("\n".join([*lines, f"Wrote {', '.join(paths)}."]))
    return STATUS[certificate.verdict]
