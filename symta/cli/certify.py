"""`symta certify`: build or take a network, prove it, and write its certificate and report."""

import os
import sys
from collections import Counter
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import click

from symta.cli.arguments import Reading, read_automaton, reading_options
from symta.cli.console import STATUS, json_option, note, progress, say, say_json
from symta.cli.delivery import deliver, folder_option, pdf_option
from symta.cli.models import as_keywords, model_options
from symta.ownership import CERTIFICATE, PDF, TEX, claimed
from symta.pipeline.folder import set_aside, with_earlier
from symta.prover.choices import CELLS, ENCODINGS, SCALINGS, SIGMOIDS

choice = partial(click.option, show_default=True)


@click.command("certify")
@click.argument("automata", nargs=-1, required=True, metavar="AUTOMATON...")
@folder_option
@choice("--encoding", type=click.Choice(ENCODINGS), default="biasless", help="The network's form.")
@choice(
    "--scaling",
    type=click.Choice(SCALINGS),
    default="tight",
    help="The paper's two bounds, the least provable gain, or freely chosen weights.",
)
@click.option("--activation", type=click.Choice(SIGMOIDS), help="[default: logistic]")
@click.option("--gain", type=float, metavar="H", help="Judge the network at this gain.")
@click.option("--eps", type=float, metavar="E", help="The tolerance to prove, below 1/2.")
@click.option("--weights", metavar="FILE", help="Judge your own network.")
@click.option(
    "--claim",
    type=click.Choice(["all-units", "outputs"]),
    help="With --weights: the units to prove.  [default: all, if they are one-hot]",
)
@model_options
@click.option("--cell", type=click.Choice(CELLS), help="Build a stock PyTorch layer.")
@click.option("--spare", type=int, default=0, metavar="N", help="With --cell: units to spare.")
@click.option("--radius", type=float, default=0.0, metavar="R", help="Set both radii below.")
@click.option("--weight-radius", type=float, metavar="R", help="Let each weight move by R.")
@click.option("--activation-radius", type=float, metavar="R", help="Let each activation move by R.")
@click.option("--bracket", is_flag=True, help="Also find the largest gain that is refuted.")
@pdf_option
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="Processes for several automata.  [default: one for each core]",
)
@json_option
@reading_options
def command(
    automata: tuple[str, ...],
    output: Path,
    radius: float,
    no_pdf: bool,
    jobs: int | None,
    as_json: bool,
    reading: Reading,
    **options: Any,
) -> None:
    """Build a network, prove it, and write a certificate and a report.

    AUTOMATON is a file, - for standard input, example:NAME or regex:PATTERN. Several automata,
    or a folder of them, get a folder each and a summary.
    """
    options = as_keywords(options)
    for name in ("weight_radius", "activation_radius"):
        options[name] = radius if options[name] is None else options[name]
    if len(automata) == 1 and not os.path.isdir(automata[0]):
        with claimed(output, with_earlier(TEX, PDF, CERTIFICATE)):
            status = _one(automata[0], output, reading, options, not no_pdf, as_json)
    else:
        status = _many(automata, output, reading, options, not no_pdf, as_json, jobs)
    click.get_current_context().exit(status)


def _one(
    argument: str, folder: Path, reading: Reading, options: dict[str, Any], pdf: bool, as_json: bool
) -> int:
    from symta.prover.driver import certify
    from symta.prover.options import Options

    Options.of(**options)
    if options["weights"]:
        open(options["weights"], "rb").close()

    def work() -> Any:
        # A name that leads nowhere fails in the reading, with nothing set aside.
        if argument == "-" or os.path.isfile(argument):
            set_aside(folder)
        automaton = read_automaton(argument, reading)
        set_aside(folder)
        return certify(automaton, progress=progress, **options)

    return deliver(work, folder, pdf, as_json)


def _many(
    arguments: tuple[str, ...],
    folder: Path,
    reading: Reading,
    options: dict[str, Any],
    pdf: bool,
    as_json: bool,
    jobs: int | None,
) -> int:
    from symta.errors import InputError
    from symta.pipeline.batch import certify_many

    names = [name for argument in arguments for name in _files_in(argument)]
    if not names:
        raise InputError("holds no files", arguments[0])
    sources = {
        name: name if os.path.isfile(name) else partial(read_automaton, name, reading, quiet=True)
        for name in names
    }
    done = count(1)

    def announce(row: dict[str, Any]) -> None:
        tally = f"{next(done)}/{len(sources)}"
        if row["verdict"] != "proved" or not sys.stderr.isatty():
            detail = row["message"] or ("kept from an earlier run" if row["resumed"] else "")
            note(f"[{tally}] {row['file']}: {row['verdict']}" + (f" ({detail})" if detail else ""))
        progress(f"{tally} files done")

    rows = certify_many(
        sources,
        folder,
        jobs=min(jobs or os.cpu_count() or 1, len(sources)),
        pdf=pdf,
        reading=reading,
        progress=announce,
        **options,
    )
    for trouble in dict.fromkeys(filter(None, (row.get("pdf_note") for row in rows))):
        note(f"note: {trouble}")
    counts = Counter(row["verdict"] for row in rows)
    if as_json:
        say_json({"counts": {verdict: counts[verdict] for verdict in STATUS}, "results": rows})
    else:
        tally = ", ".join(f"{counts[v]} {v}" for v in reversed(STATUS) if counts[v])
        say(f"{tally}. Wrote {folder / 'summary.csv'} and {folder / 'summary.tex'}.")
    return next(status for verdict, status in STATUS.items() if counts[verdict])


def _files_in(argument: str) -> list[str]:
    if not os.path.isdir(argument):
        return [argument]
    entries = sorted(Path(argument).iterdir())
    return [str(path) for path in entries if path.is_file() and not path.name.startswith(".")]
