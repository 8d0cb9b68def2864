"""Users' text as LaTeX, tables and figures, and the templates that documents are made from.

In a template, `<< value >>` prints a value, `<% ... %>` is a statement and `<# ... #>` a comment.
Every value is escaped unless it is `Tex` or passes through the filter `tex`.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile

import jinja2

from symta.report.glyphs import glyph, width
from symta.text import counted

LONGEST_TEXT = 4000  # Printed characters. TeX's memory and its input lines are finite.
LONGEST_NOTE = 400
LONGEST_RUN = 16  # Printed characters without a place at which the line may break.
LIGATURES = ("--", ",,", "<<", ">>", "––", "–-", "‘‘", "’’", "!‘", "?‘")


class Tex(str):
    """LaTeX source, which templates print as it stands."""


@dataclass(frozen=True)
class Table:
    caption: str  # LaTeX, like the head. The other cells are escaped unless they are Tex.
    columns: str  # As for tabular.
    head: Sequence[str]
    blocks: Sequence[Sequence[Sequence[str]]]  # Of rows. A rule is drawn between two blocks.
    wide: bool = True  # In a paper of two columns, it spans both.
    kind = "Table"


@dataclass(frozen=True)
class Figure:
    caption: str
    picture: Tex
    wide: bool = True
    kind = "Figure"


def escape(text: str) -> Tex:
    """ASCII source that prints any text as plain text, under pdflatex and lualatex alike."""
    pieces, run, previous = [], 0, ""
    for character in abridged(text, LONGEST_TEXT):
        run = 0 if character == " " else run + width(character)
        if run > LONGEST_RUN:
            pieces.append(r"\allowbreak{}")
            run = LONGEST_RUN - 4 + width(character)
        elif previous + character in LIGATURES:
            pieces.append(r"\kern0pt{}")  # LuaTeX forms ligatures across an empty group.
        pieces.append(r"\allowbreak\ " if character == previous == " " else glyph(character))
        previous = character
    return Tex("".join(pieces))


def abridged(text: str, room: int) -> str:
    """The text, less its middle if it would print wider than `room` characters."""
    text = unicodedata.normalize("NFC", text)
    if len(text) <= room and width(text) <= room:
        return text
    tail = _start(text[: -room - 1 : -1], room // 3)[::-1]
    return f"{_start(text, room - 1 - width(tail))}…{tail}"


def name(text: str, room: int = 40) -> Tex:
    """A user's name for something, in the typewriter font and at most `room` characters wide."""
    return Tex(rf"\texttt{{{escape(abridged(text, room))}}}" if text else r"\textit{unnamed}")


def render(template: str, **context: object) -> Tex:
    """Fill in a file of symta/report/templates."""
    return Tex(TEMPLATES.get_template(template).render(context))


def _escaped(value: object) -> Tex:
    return value if isinstance(value, Tex) else escape(str(value))


def _prose(note: str) -> str:
    """A note as one sentence of bounded length."""
    return abridged(" ".join(note.split()), LONGEST_NOTE).removesuffix(".") + "."


def _start(text: str, room: int) -> str:
    fitting = takewhile(lambda used: used <= room, accumulate(map(width, text)))
    return text[: sum(1 for _ in fitting)]


TEMPLATES = jinja2.Environment(
    *("<%", "%>", "<<", ">>", "<#", "#>"),
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
    finalize=_escaped,
    loader=jinja2.PackageLoader("symta.report"),
    auto_reload=False,
    optimized=False,  # Folding constants takes longer than one rendering.
)
TEMPLATES.filters.update(tex=Tex, name=name, escaped=_escaped, abridged=abridged, prose=_prose)
TEMPLATES.filters.update(counted=counted, zip=zip)
