"""Certify many automata: in parallel, past bad files, and from where an earlier run stopped."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

from symta.errors import InputError, SymtaError
from symta.files import StrPath
from symta.ownership import RECEIPT, claimed, require_replaceable, write_output
from symta.pipeline.folder import FILES, discard_earlier, set_aside, with_earlier, write_files
from symta.pipeline.jobs import Job, Row, content_of, failure, folder_names, settings_of
from symta.pipeline.workers import outcomes_of
from symta.report.summary import summary_csv, summary_tex

SUMMARIES = ("summary.csv", "summary.tex")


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
    unread: list[SymtaError] = []

    def record(name: str, summary: Row, resumed: bool = False) -> None:
        place = None if summary["verdict"] == "error" else folders[name]
        extras = {"message": summary.get("reason"), "resumed": resumed}
        rows[name] = {"file": name, "folder": place, **summary, **extras}
        if progress is not None:
            progress(rows[name])

    def unfinished() -> Iterator[Job]:
        for name, source in named.items():
            try:
                job = Job(name, content_of(source, reading), reading, options, pdf)
            except SymtaError as error:
                unread.append(error)
                record(name, failure(str(error))[0])
                continue
            if len(unread) == len(rows):  # Until a source is found, the names may all be mistyped.
                set_aside(root, SUMMARIES)
                set_aside(root)
            if settings and (kept := _finished(root / folders[name], job.fingerprint(settings))):
                record(name, kept, resumed=True)
            else:
                with claimed(root / folders[name], ()):
                    set_aside(root / folders[name])
                yield job

    outcomes = closing(outcomes_of(unfinished(), jobs, executor))
    with claimed(root, with_earlier(*SUMMARIES)), outcomes as finished:
        for place, file in product(folders.values(), with_earlier(*FILES)):
            require_replaceable(root / place / file)
        for job, (summary, files) in finished:
            if files:
                fingerprint = settings and job.fingerprint(settings)
                summary = _stored(summary, files, root / folders[job.name], fingerprint)
            record(job.name, summary)
        if unread and len(unread) == len(rows) and any((root / n).exists() for n in SUMMARIES):
            raise unread[0]
        ordered = [rows[name] for name in named]
        csv, tex = (root / name for name in SUMMARIES)
        write_output(csv, summary_csv(ordered))
        write_output(tex, f'{summary_tex(ordered)}% SHA-256 of "{csv.name}": "{_digest(csv)}"\n')
        discard_earlier(root, SUMMARIES)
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


def _stored(summary: Row, files: dict[str, bytes], folder: Path, fingerprint: str | None) -> Row:
    """Write a result and then its receipt. A folder that is no longer free fails only this job."""
    try:
        with claimed(folder, with_earlier(*FILES)):
            set_aside(folder)
            write_files(files, folder)
            hashes = {name: _digest(folder / name) for name in files}
            receipt = {"fingerprint": fingerprint, "files": hashes, "summary": summary}
            write_output(folder / RECEIPT, json.dumps(receipt))
    except InputError as error:
        return failure(str(error))[0]
    return summary


def _digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()


def _finished(folder: Path, fingerprint: str) -> Row | None:
    """The summary of a result for this very job, if all its files are as they were written."""
    try:
        receipt = json.loads((folder / RECEIPT).read_bytes())
        whole = receipt["fingerprint"] == fingerprint and all(
            _digest(folder / name) == digest for name, digest in receipt["files"].items()
        )
        return receipt["summary"] if whole and not receipt["summary"].get("pdf_note") else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
