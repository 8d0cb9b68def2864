"""Certify many automata: in parallel, past bad files, and from where an earlier run stopped."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from typing import Any

from symta.errors import InputError, SymtaError
from symta.files import StrPath, write_atomically
from symta.pipeline.folder import EARLIER, RECEIPT, set_aside
from symta.pipeline.jobs import Job, content_of, failure, folder_names, settings_of
from symta.pipeline.results import Results, write_files
from symta.pipeline.workers import outcomes_of
from symta.report.summary import summary_csv, summary_tex

Row = dict[str, Any]

SUMMARIES = {"summary.csv": summary_csv, "summary.tex": summary_tex}


def certify_many(
    sources: Iterable[Any] | Mapping[str, Any],
    folder: StrPath,
    *,
    jobs: int = 1,
    executor: Executor | None = None,
    pdf: bool = True,
    reading: Mapping[str, Any] | None = None,
    progress: Callable[[Row], None] | None = None,
    **options: Any,
) -> list[Row]:
    """Write a folder for each automaton, and summary.csv and summary.tex; return a row for each.

    A source is a path, anything else that `load` takes, or a function that returns one; a mapping
    names them. `reading` holds keywords of `load`, and `options` those of `certify`. The work goes
    to `executor`, or else to `jobs` processes. A result that the same file and options have already
    produced is kept. A source that fails gets the verdict "error", and the batch carries on.
    """
    named, root, reading = _named(sources), Path(folder), dict(reading or {})
    folders = dict(zip(named, folder_names(list(named)), strict=True))
    settings = settings_of(reading, options, pdf)
    rows: dict[str, Row] = {}
    root.mkdir(parents=True, exist_ok=True)
    set_aside(root)
    for name in SUMMARIES:
        if (root / name).exists():
            (root / name).replace(root / (name + EARLIER))

    def record(name: str, summary: Row, resumed: bool = False) -> None:
        place = None if summary["verdict"] == "error" else folders[name]
        message = summary.get("reason")
        rows[name] = {
            "file": name,
            "folder": place,
            **summary,
            "message": message,
            "resumed": resumed,
        }
        if progress is not None:
            progress(rows[name])

    def unfinished() -> Iterator[Job]:
        for name, source in named.items():
            try:
                job = Job(name, content_of(source, reading), reading, options, pdf)
            except SymtaError as error:
                set_aside(root / folders[name])
                record(name, failure(str(error)).summary)
                continue
            if settings and (kept := _finished(root / folders[name], job.fingerprint(settings))):
                record(name, kept, resumed=True)
            else:
                set_aside(root / folders[name])
                yield job

    with closing(outcomes_of(unfinished(), jobs, executor)) as outcomes:
        for job, results in outcomes:
            if results.files:
                receipt = _receipt(results, settings and job.fingerprint(settings))
                write_files({**results.files, RECEIPT: receipt}, root / folders[job.name])
            record(job.name, results.summary)
    ordered = [rows[name] for name in named]
    for name, render in SUMMARIES.items():
        write_atomically(root / name, render(ordered))
        (root / (name + EARLIER)).unlink(missing_ok=True)
    return ordered


def _named(sources: Iterable[Any] | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(sources, str | os.PathLike):
        raise InputError("certify_many takes a list of automata; for one, use certify")
    if isinstance(sources, Mapping):
        return {str(name): source for name, source in sources.items()}
    return {
        str(source) if isinstance(source, str | os.PathLike) else f"automaton-{number}": source
        for number, source in enumerate(sources, start=1)
    }


def _receipt(results: Results, fingerprint: str | None) -> bytes:
    hashes = {name: sha256(data).hexdigest() for name, data in results.files.items()}
    receipt = {"fingerprint": fingerprint, "files": hashes, "summary": results.summary}
    return json.dumps(receipt).encode()


def _finished(folder: Path, fingerprint: str) -> Row | None:
    """The summary of a result for this very job, if all its files are as they were written."""
    try:
        receipt = json.loads((folder / RECEIPT).read_bytes())
        whole = receipt["fingerprint"] == fingerprint and all(
            sha256((folder / name).read_bytes()).hexdigest() == digest
            for name, digest in receipt["files"].items()
        )
        return receipt["summary"] if whole and not receipt["summary"].get("pdf_note") else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
