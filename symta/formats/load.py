"""Reading an automaton in whatever format it comes, and writing one."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from symta.automata.draft import Draft, unsupported
from symta.automata.machine import Automaton, Source
from symta.automata.nondeterministic import Progress, resolve
from symta.errors import InputError, LimitError, located
from symta.examples import EXAMPLES, example
from symta.files import StrPath, read_bytes, text_of
from symta.formats import READABLE, SUFFIXES, WRITABLE
from symta.formats.hints import Hints
from symta.formats.objects import from_object
from symta.formats.regex import pattern_acceptor
from symta.limits import DETERMINISATION_BUDGET, MAX_AUTOMATON_BYTES
from symta.ownership import write_output

AutomatonLike = Any  # Whatever `load` takes.

_OPENFST_MAGIC = (2125659606).to_bytes(4, "little")
_MODULES = {"symta": "native", "mata": "vata", "vtf": "vata"}  # Where the names differ.
_HASHES, _SLASHES = r"(?:\s++|#[^\n]*+)*+", r"(?:\s++|(?:#|//)[^\n]*+)*+"  # Blanks and comments.
_STARS = r"(?:\s++|(?:#|//)[^\n]*+|/\*.*?\*/)*+"
_MATA = r"[\w-]*-(explicit|bits|intervals)(?![\w-])"
# In the order in which they are tried. Almost any text is a regular expression, so that has none.
_OPENINGS = {
    "dot": rf"{_STARS}(strict\b{_STARS})?(di)?graph\b",
    "jflap": r"\s*+(?=<).*?<structure\b",
    "symta": rf"{_HASHES}symta\s",
    "mata": rf"{_HASHES}@[a-z]{_MATA}",
    "vtf": rf"{_HASHES}@[a-z](?!{_MATA})",
    "att": rf"{_SLASHES}\d+([ \t]+\d+[ \t]+[^\n]+|[ \t]+([-\d.]+|Infinity))?[ \t]*$",
    "timbuk": r"(?=.*?^[ \t]*+(ops|final[ \t]+states)(:|\s|$)).*?transitions",
}
_FOREIGN = {
    r"\s*(HOA:|never\s*\{)": "a Büchi or other ω-automaton, which reads infinite words",
    r"\s*(MONA |DFA for formula)": "an automaton of MONA, whose labels are Boolean guards",
}


def load(source: AutomatonLike, **options: Any) -> Automaton:
    """The automaton that `source` stands for. Every function that takes one calls this.

    `source` is an Automaton, a path, "example:NAME", "regex:PATTERN", or a machine of AALpy or
    automata-lib; a file of that name comes first. The options are those of `loads`.
    `source.notes` of the result says what was assumed or done on the way.
    """
    if isinstance(source, Automaton):
        return source
    budget, progress = options.get("budget", DETERMINISATION_BUDGET), options.get("progress")
    if not isinstance(source, str | os.PathLike):
        library, machine = ("", source) if isinstance(source, Draft) else from_object(source)
        return _finish(machine, Source(format=library), budget, progress)
    if isinstance(source, str) and not os.path.isfile(source):
        if source.startswith("regex:"):
            return from_regex(source.removeprefix("regex:"), options.get("alphabet"), budget=budget)
        if source.startswith("example:") or source in EXAMPLES:
            return example(source.removeprefix("example:"))
        if "\n" in source or "\0" in source:
            raise InputError("load takes the path of a file; for an automaton's text, use loads")
        if not os.path.lexists(source) and re.search(r"[|(+]", source):
            cause = "there is no such file; if it is a regular expression, put regex: before it"
            raise InputError(cause, source)
    return loads(read_bytes(source, MAX_AUTOMATON_BYTES), source, **options)


def loads(
    text: str | bytes,
    path: StrPath | None = None,
    *,
    format: str | None = None,
    budget: int = DETERMINISATION_BUDGET,
    progress: Progress | None = None,
    **hints: Any,
) -> Automaton:
    """The automaton in a file's contents. `path` names the file in messages and is not opened.

    The format is told from the content. A nondeterministic acceptor is determinised within
    `budget` steps. `hints` are the fields of `Hints`.
    """
    known = Hints(**hints)
    data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    if len(data) > MAX_AUTOMATON_BYTES:
        raise LimitError(f"is larger than the limit of {MAX_AUTOMATON_BYTES >> 20} MiB", path)
    if data.startswith(_OPENFST_MAGIC):
        raise InputError("is a binary OpenFst file; give the text that fstprint writes", path)
    text = text_of(data, path)
    for sign, what in _FOREIGN.items():
        if re.match(sign, text):
            raise InputError(unsupported(what).cause, path)
    format = format or _detect(text, path)
    reader = _module(format, READABLE)
    if known.start is not None and format not in ("att", "dot"):
        raise InputError("--start is for DOT and AT&T files; this one states its start", path)
    unused = known.alphabet is not None and format != "regex"
    notes = ("--alphabet is for regular expressions, and is not used",) * unused
    # A file's name may be in any encoding, and a certificate is UTF-8.
    name = Path(path or "").name.encode(errors="backslashreplace").decode()
    source = Source(name, format, sha256(data).hexdigest(), notes)
    with located(path):
        machine = reader.read(text, known)
        if known.kind not in (None, machine.kind):
            raise InputError(f"its kind is {machine.kind}, which --kind {known.kind} cannot change")
        return _finish(machine, source, budget, progress)


def from_regex(
    pattern: str, alphabet: Iterable[str] | None = None, *, budget: int = DETERMINISATION_BUDGET
) -> Automaton:
    """The minimal acceptor of the words that match `pattern` whole, one character a letter.

    The alphabet is by default the characters that the pattern names.
    """
    nfa = pattern_acceptor(pattern, alphabet, name=pattern)
    source = Source(format="regex", sha256=sha256(pattern.encode()).hexdigest())
    return _finish(nfa, source, budget, None)


def dumps(automaton: AutomatonLike, format: str = "symta") -> str:
    """The automaton as text, from which `loads` recovers it."""
    return _module(format, WRITABLE).write(load(automaton))


def save(automaton: AutomatonLike, path: StrPath, format: str | None = None) -> None:
    """Write the automaton, in the format that the suffix names unless one is given."""
    format = format or format_to_write(path)
    write_output(path, dumps(automaton, format), format)


def format_to_write(path: StrPath) -> str:
    if (format := _by_suffix(path)) not in WRITABLE:
        suffixes = ", ".join(suffix for name in WRITABLE for suffix in SUFFIXES[name])
        raise InputError(f"end the name in one of {suffixes}, or name the format with --to", path)
    return format


def _module(format: str, formats: tuple[str, ...]) -> ModuleType:
    if format not in formats:
        raise InputError(f"the format {format!r} is not one of {', '.join(formats)}")
    return import_module(f"symta.formats.{_MODULES.get(format, format)}")


def _by_suffix(path: StrPath | None) -> str:
    suffix = Path(path or "").suffix.lower()
    return next((format for format in READABLE if suffix in SUFFIXES[format]), "")


def _detect(text: str, path: StrPath | None) -> str:
    """The suffix only says which reader to ask first, and whose complaint to give."""
    if not text.strip():
        raise InputError("is empty", path)
    likely = _by_suffix(path)
    for format in sorted(_OPENINGS, key=likely.__ne__) if likely != "regex" else ():
        if re.match(_OPENINGS[format], text, re.I | re.M | re.S):
            return format
    if likely:
        return likely
    raise InputError(
        "is not an automaton in a format that symta knows (Timbuk, VTF, .mata, DOT, AT&T text, "
        "JFLAP or its own); name the format with --format to see where reading fails, "
        "or give --format regex if it is a regular expression",
        path,
    )


def _finish(machine: Draft, source: Source, budget: int, progress: Progress | None) -> Automaton:
    automaton = resolve(machine, budget, progress)
    notes = source.notes + automaton.source.notes
    name = automaton.name or Path(source.file).stem or "automaton"
    return replace(automaton, name=name, source=replace(source, notes=notes))
