"""The lines of a .symta file, and its quoting."""

import json
import re
from collections.abc import Iterator

from symta.errors import InputError

_BARE = r'(?:[^\s(),/:#"-]++|-(?!>))++'
_TOKEN = re.compile(rf'{_BARE}|->|"(?:[^"\\]|\\.)*+"|["#].*|\S')
_SIGNS = {"->": ">", "(": "(", ")": ")", ",": ",", "/": "/", ":": ":"}


def quoted(name: str) -> str:
    """The name itself where that is one token, and otherwise a JSON string."""
    if name.isprintable() and re.fullmatch(_BARE, name):
        return name
    return json.dumps(name, ensure_ascii=not name.isprintable())


def statements(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """For each line with content: its number, its shape and its names.

    The shape has `n` for each name, `>` for an arrow and any other sign as it is.
    """
    for number, line in enumerate(text.split("\n"), 1):
        tokens = _TOKEN.findall(line)
        if tokens and tokens[-1][0] == "#":
            tokens.pop()
        if tokens:
            names = [token for token in tokens if token not in _SIGNS]
            if '"' in line:
                names = [_unquoted(name, number) for name in names]
            yield number, "".join([_SIGNS.get(token, "n") for token in tokens]), names


def _unquoted(token: str, line: int) -> str:
    if token[0] != '"':
        return token
    try:
        return json.loads(token, strict=False).encode().decode()  # Half a character fails here.
    except ValueError:
        cause = 'a quotation is not closed, or has a bad escape; write \\" for " and \\\\ for \\'
        raise InputError(cause, line=line) from None
