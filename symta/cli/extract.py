"""`symta extract`: find the automaton that a network computes, and judge the network against it."""

from pathlib import Path
from typing import Any

import click

from symta.cli.console import json_option, progress
from symta.cli.delivery import deliver, folder_option, pdf_option
from symta.cli.models import as_keywords, model_options, ranked_names
from symta.ownership import AUTOMATON, CERTIFICATE, PDF, TEX, claimed
from symta.pipeline.folder import FILES, discard_earlier, set_aside, with_earlier
from symta.prover.choices import SIGMOIDS


@click.command("extract")
@click.argument("weights")
@folder_option
@model_options
@click.option("--ranks", metavar="F:2,A:0,...", callback=ranked_names, help="A tree's symbols.")
@click.option("--activation", type=click.Choice(SIGMOIDS), help="Of arrays that do not record it.")
@click.option("--max-states", type=int, metavar="N", help="Refine the automaton up to N states.")
@pdf_option
@json_option
def command(weights: str, output: Path, no_pdf: bool, as_json: bool, **options: Any) -> None:
    """Find the automaton that a trained network computes, with a certificate and a report."""
    from symta.prover.extraction.driver import extract

    def work() -> Any:
        open(weights, "rb").close()  # A name that leads nowhere sets nothing aside.
        set_aside(output, (*FILES, AUTOMATON))
        return extract(weights, progress=progress, **as_keywords(options))

    with claimed(output, with_earlier(AUTOMATON, TEX, PDF, CERTIFICATE)):
        status = deliver(work, output, not no_pdf, as_json, found=True)
        discard_earlier(output, [AUTOMATON])
    click.get_current_context().exit(status)
