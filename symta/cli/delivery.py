"""The work of `certify` and `extract`: write a folder of results, and tell the verdict."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import symta
from symta.certificates.display.inputs import PLAIN, show
from symta.certificates.model import Certificate
from symta.checker import statement
from symta.checker.schema import Nodes
from symta.cli.arguments import Reading, read_automaton
from symta.cli.console import STATUS, answer, note, progress
from symta.errors import InputError
from symta.formats.load import dumps
from symta.ownership import AUTOMATON, CERTIFICATE, EARLIER, PDF, TEX, claimed, write_output
from symta.pipeline.folder import FILES, add_pdf, files_of, set_aside, with_earlier, write_files
from symta.prover.options import Options
from symta.text import counted


def certify_one(
    argument: str, output: str, pdf: bool, as_json: bool, reading: Reading, **options: Any
) -> int:
    def work(folder: Path) -> Certificate:
        # A name that leads nowhere fails in the reading, with nothing set aside.
        if argument == "-" or os.path.isfile(argument):
            set_aside(folder)
        automaton = read_automaton(argument, reading)
        set_aside(folder)
        return symta.certify(automaton, progress=progress, **options)

    Options.of(**options)
    if options["weights"]:
        open(options["weights"], "rb").close()
    return _deliver(work, Path(output), pdf, as_json)


def extract(weights: str, output: str, pdf: bool, as_json: bool, **options: Any) -> int:
    def work(folder: Path) -> Certificate:
        open(weights, "rb").close()  # A name that leads nowhere sets nothing aside.
        set_aside(folder, (*FILES, AUTOMATON))
        return symta.extract(weights, progress=progress, **options)

    return _deliver(work, Path(output), pdf, as_json, found=True)


def _deliver(
    work: Callable[[Path], Certificate], folder: Path, pdf: bool, as_json: bool, found: bool = False
) -> int:
    """Returns the exit status. An automaton that was `found` is among the results."""
    with claimed(folder, with_earlier(*[AUTOMATON] * found, TEX, PDF, CERTIFICATE)):
        try:
            certificate = work(folder)
            progress("writing the certificate and its report")
            files, summary = files_of(certificate), certificate.summary()
            lines = list(_account(certificate))
            if found:
                files[AUTOMATON] = dumps(automaton := certificate.automaton).encode()
                summary["automaton_states"] = len(automaton.states)
                lines.insert(1, f"The automaton is a {automaton.description}.")
            write_files(files, folder)
        except BaseException:
            if (earlier := folder / (CERTIFICATE + EARLIER)).exists():
                note(f"note: the earlier result is kept as {earlier}")
            raise
        for text in certificate.origin.notes:
            note(f"note: {text}")
        if pdf:
            progress("running TeX")
            if trouble := add_pdf(files):
                note(f"note: {trouble}")
            else:
                write_output(folder / PDF, files[PDF])
    paths = [str(folder / name) for name in sorted(files)]
    answer(as_json, summary | {"files": paths}, *lines, f"Wrote {', '.join(paths)}.")
    return STATUS[certificate.verdict]


def _account(certificate: Certificate) -> Iterator[str]:
    def shown(heading: str, nodes: Nodes | None) -> Iterator[str]:
        if nodes is not None:
            found = show(nodes, automaton.words, PLAIN)
            yield f"{heading}{f' (in full in {CERTIFICATE})' * found.abridged}: {found.text}"

    automaton, origin = certificate.automaton, certificate.origin
    network = f"{counted(len(certificate.network.states), 'state unit')}, rank {automaton.max_rank}"
    largest = f"The largest weight is {certificate.max_weight:.5g}"
    if certificate.gain is not None:
        network += f", {origin.encoding}, {origin.scaling}, gain {certificate.gain!r}"
        largest += f"; the paper's best bound (eq. 43) is {origin.paper_gain:.5g}"
    elif origin.encoding is not None:
        units = len(certificate.network.states) // (2 if origin.encoding == "lstm" else 1)
        network = f"a stock {origin.encoding.upper()} of {counted(units, 'unit')}"
    yield f"{certificate.verdict}: {automaton.name!r} ({network})"
    yield f"{largest}."
    yield from statement.claimed(certificate.record)
    yield from shown("Counterexample", certificate.counterexample)
    if certificate.logits is not None:
        sizes = ("overflows" if z is None else f"{z:.4g}" for z in certificate.logits)
        logits = ", ".join(map("{} {}".format, certificate.outputs, sizes))
        yield f"Expected: {certificate.expected or 'no output'}. Logits: {logits}."
    yield from shown("Closest to failing", certificate.closest)
    if origin.reason:
        yield f"Reason: {origin.reason}."
    yield from (f"Assumed: {sentence}" for sentence in certificate.assumed)


def certify_many(
    given: tuple[str, ...], jobs: int | None, output: str, pdf: bool, as_json: bool, **options: Any
) -> int:
    read, done = partial(read_automaton, reading=options["reading"], quiet=True), count(1)
    names = [name for argument in given for name in _files_in(argument)]
    sources = {name: name if os.path.isfile(name) else partial(read, name) for name in names}
    if not sources:
        raise InputError("holds no files", given[0])

    def announce(row: dict[str, Any]) -> None:
        tally = f"{next(done)}/{len(sources)}"
        if row["verdict"] != "proved" or not sys.stderr.isatty():
            detail = row["message"] or ("kept from an earlier run" if row["resumed"] else "")
            note(f"[{tally}] {row['file']}: {row['verdict']}" + (f" ({detail})" if detail else ""))
        progress(f"{tally} files done")

    jobs, folder = min(jobs or os.cpu_count() or 1, len(sources)), Path(output)
    rows = symta.certify_many(sources, folder, jobs=jobs, pdf=pdf, progress=announce, **options)
    for trouble in dict.fromkeys(filter(None, (row.get("pdf_note") for row in rows))):
        note(f"note: {trouble}")
    counts = Counter(row["verdict"] for row in rows)
    tally = ", ".join(f"{counts[v]} {v}" for v in reversed(STATUS) if counts[v])
    fields = {"counts": {verdict: counts[verdict] for verdict in STATUS}, "results": rows}
    csv, tex = folder / "summary.csv", folder / "summary.tex"
    answer(as_json, fields, f"{tally}. Wrote {csv} and {tex}.")
    return next(status for verdict, status in STATUS.items() if counts[verdict])


def _files_in(argument: str) -> list[str]:
    if not os.path.isdir(argument):
        return [argument]
    entries = sorted(Path(argument).iterdir())
    return [str(path) for path in entries if path.is_file() and not path.name.startswith(".")]
