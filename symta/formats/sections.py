"""The layout that VTF and .mata share: an `@TYPE` line, `%Key values` lines and a body."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from symta.errors import InputError
from symta.files import StrPath
from symta.formats.lines import numbered_lines
from symta.text import listed

_TYPE = re.compile(r"(?:\s++|#[^\n]*+)*+@([A-Za-z][\w-]*+)")
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"')
_TOKEN = re.compile(rf'{_QUOTED.pattern}|["#].*|[()]|[^\s()"#]+')
_FORMULA_TOKEN = re.compile(rf'{_QUOTED.pattern}|["#].*|[()&|!]|[^\s()"#&|!]+')

Line = tuple[int, list[str]]  # Tokens keep their quotes, which tell a name from punctuation.


@dataclass
class Section:
    path: StrPath | None
    type: str = ""  # In lower case, as the keys are.
    line: int = 1
    keys: dict[str, list[Line]] = field(default_factory=dict)
    body: list[Line] = field(default_factory=list)

    def names(self, *keys: str) -> list[str]:
        """The values of the keys, all lines together."""
        lines = [line for key in keys for line in self.keys.get(key, [])]
        return [self.name(token, number) for number, tokens in lines for token in tokens]

    def name(self, token: str, line: int) -> str:
        if token in ("(", ")"):
            raise InputError(f"expected a name and found {token}", self.path, line)
        return re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token[0] == '"' else token

    def require(self, key: str, meaning: str) -> None:
        if key not in self.keys:
            cause = f"the automaton has no %{key.title()} line to list its {meaning}"
            raise InputError(cause, self.path, self.line)

    def unread(self, known: set[str]) -> list[str]:
        """A note of the keys that are not among those known."""
        others = [f"%{key}" for key in self.keys if key not in known]
        return [f"these keys were ignored: {listed(others)}"] if others else []


def section_type(text: str) -> str:
    """The type that the text opens with, in lower case, or nothing."""
    return match[1].lower() if (match := _TYPE.match(text)) else ""


def read_section(text: str, path: StrPath | None, *, formulas: bool = False) -> Section:
    """The file's one section. With `formulas`, the signs &, | and ! are tokens."""
    section = Section(path)
    lines = list(_lines(text, path, _FORMULA_TOKEN if formulas else _TOKEN))
    # In the first VTF, values ran on over lines and %Transitions opened the body.
    runs_on = any(tokens[0].lower() == "%transitions" for _, tokens in lines)
    into = section.body
    for number, (first, *rest) in lines:
        if first[0] == "@":
            if section.type:
                raise InputError("a second section; a file holds one automaton", path, number)
            if rest or len(first) == 1:
                raise InputError("a section opens with its type alone, such as @NFA", path, number)
            section.type, section.line = first[1:].lower(), number
        elif not section.type:
            raise InputError("expected a section's type, such as @NFA", path, number)
        elif first.lower() == "%transitions":
            into = section.body
            into += [(number, rest)] if rest else []
        elif first[0] == "%":
            values = section.keys.setdefault(first[1:].lower(), [])
            values.append((number, rest))
            into = values if runs_on and not section.body else section.body
        else:
            into.append((number, [first, *rest]))
    if not section.type:
        raise InputError("there is no section, such as @NFA", path, 1)
    return section


def _lines(text: str, path: StrPath | None, token: re.Pattern[str]) -> Iterator[Line]:
    """The tokens of each line that has any. A backslash at the end joins the next line on."""
    tokens: list[str] = []
    for number, line in numbered_lines(text, path):
        found = token.findall(line)
        if found and found[-1][0] == "#":
            found.pop()
        if found and found[-1][0] == '"' and not _QUOTED.fullmatch(found[-1]):
            raise InputError("a quotation is never closed", path, number)
        continues = bool(found) and found[-1].endswith("\\")
        if continues:
            found[-1:] = [found[-1][:-1]] if len(found[-1]) > 1 else []
        tokens += found
        if tokens and not continues:
            yield number, tokens
            tokens = []
    if tokens:
        raise InputError("the file is cut short after a backslash", path, number)
