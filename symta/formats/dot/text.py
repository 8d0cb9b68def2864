"""The text that a DOT label shows, and the label that shows a given text.

Labels are cut at their separators while still escaped, so an entity such as `&#47;` is a slash
that separates nothing.
"""

import re
from html import unescape

from symta.formats.dot.syntax import Html

# No label opens with a line break, so a leading \lambda or \neg is a name.
_BREAK = re.compile(r"\\\\|(?<=.)\\[nlr]|\n", re.S)
_ESCAPE = re.compile(r"\\([\\{}|<> ])|&#([0-9]{1,7});|&\w+;|&#[xX][0-9a-fA-F]{1,6};")
_UNSAFE = re.compile(r"&(?=#|\w+;)|^ | $|[^\S ]|[\x00-\x1f\x7f-\x9f]")
_TAG = re.compile(r"<!--[^<>]*-->|<\s*(/?\w+)[^<>]*>")
_LAYOUT = {"br": "\n", "/tr": "\n", "/td": "\t"}
_PIECE = re.compile(r"\\.|[(\[{]|[)\]}]|[,|]", re.S)


def lines(label: str) -> list[str]:
    """The label's lines that are not blank, stripped. Table cells are joined by tabs."""
    if isinstance(label, Html):
        spaced = " ".join(label.replace("\\", "&#92;").split())
        shown = _TAG.sub(lambda tag: _LAYOUT.get((tag[1] or "").lower(), ""), spaced)
    else:
        shown = _BREAK.sub(lambda m: m[0] if m[0] == "\\\\" else "\n", label.replace("\t", " "))
    return [line.strip() for line in shown.split("\n") if line.strip()]


def pieces(text: str, separators: str) -> list[str]:
    """The stripped parts between the commas or bars that lie outside all brackets."""
    parts, depth, start = [], 0, 0
    for mark in _PIECE.finditer(text):
        depth = max(depth + (mark[0] in "([{") - (mark[0] in ")]}"), 0)
        if mark[0] in separators and depth == 0:
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*parts, text[start:].strip()]


def plain(text: str) -> str:
    """A part of a label as a name: stripped, with its escapes and entities resolved."""
    return _ESCAPE.sub(_resolve, text.strip())


def _resolve(escape: re.Match[str]) -> str:
    if escape[2] and int(escape[2]) < 0xD800:  # `unescape` drops or remaps control characters.
        return chr(int(escape[2]))
    return escape[1] or unescape(escape[0])


def escaped(name: str, separators: str = "") -> str:
    """Text for the inside of a quoted label, from which `plain` recovers `name`."""
    text = _UNSAFE.sub(lambda match: f"&#{ord(match[0])};", name)
    for separator in separators:
        text = text.replace(separator, f"&#{ord(separator)};")
    return text.replace("\\", "\\\\").replace('"', '\\"')
