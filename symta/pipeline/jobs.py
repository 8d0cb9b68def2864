"""One automaton of a batch, as a value that can travel to a worker."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from symta.automata.machine import Automaton
from symta.errors import SymtaError
from symta.files import read_bytes
from symta.formats.load import dumps, load, loads
from symta.limits import MAX_AUTOMATON_BYTES, MAX_WEIGHT_FILE_BYTES
from symta.pipeline.folder import add_pdf, files_of
from symta.prover.driver import certify
from symta.prover.options import Options

LONGEST_FOLDER = 60

Row = dict[str, Any]
Results = tuple[Row, dict[str, bytes]]  # A summary and files, which another machine can hand back.


@dataclass(frozen=True)
class Job:
    """It carries the file's bytes, so a worker needs no access to the file."""

    name: str
    content: bytes | Automaton
    reading: dict[str, Any]
    options: dict[str, Any]
    pdf: bool

    def __call__(self) -> Results:
        try:
            content = self.content
            if isinstance(content, bytes):
                content = loads(content, self.name, **self.reading)
            certificate = certify(content, **self.options)
            summary, files = certificate.summary(), files_of(certificate)
        except SymtaError as error:
            return failure(str(error))
        return summary | ({"pdf_note": add_pdf(files)} if self.pdf else {}), files

    def fingerprint(self, settings: str) -> str:
        content = self.content
        data = content if isinstance(content, bytes) else dumps(content).encode()
        return sha256(json.dumps([settings, self.name]).encode() + data).hexdigest()


def failure(message: str) -> Results:
    return {"verdict": "error", "reason": message}, {}


def content_of(source: object, reading: dict[str, Any]) -> bytes | Automaton:
    if isinstance(source, str | os.PathLike) and os.path.isfile(source):
        return read_bytes(source, MAX_AUTOMATON_BYTES)
    return load(source() if callable(source) else source, **reading)


def settings_of(reading: dict[str, Any], options: dict[str, Any], pdf: bool) -> str | None:
    """Everything but the automaton that decides a result; None if that cannot be written down."""
    given = {key: value for key, value in reading.items() if value is not None and key != "budget"}
    chosen = vars(Options.of(**options))
    settings = {**given, "weights": chosen["weights"], "pdf": pdf, "version": version("symta")}
    settings["options"] = chosen | {"weights": None}
    for name in ("weights", "symbols", "output_symbols"):
        if isinstance(path := settings.get(name), str | os.PathLike):
            settings[name] = sha256(read_bytes(path, MAX_WEIGHT_FILE_BYTES)).hexdigest()
        elif path is not None:
            return None
    return json.dumps(settings, sort_keys=True, default=repr)


def folder_names(names: Sequence[str]) -> list[str]:
    """Safe names that differ even where case is ignored, and do not depend on the order."""
    stems = [
        re.sub(r"[^\w.+-]+", "_", Path(name).stem)[:LONGEST_FOLDER].strip(".-") or "automaton"
        for name in names
    ]
    uses = Counter([*(stem.casefold() for stem in stems), "summary.csv", "summary.tex"])
    return [
        f"{stem}-{sha256(os.fsencode(name)).hexdigest()[:8]}" if uses[stem.casefold()] > 1 else stem
        for stem, name in zip(stems, names, strict=True)
    ]
