"""The layout that VTF and .mata share: an `@TYPE` line, `%Key values` lines and a body."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from symta.errors import InputError
from symta.text import listed

_TYPE = re.compile(r"(?:\s++|#[^\n]*+)*+@([A-Za-z][\w-]*+)")
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"')
_TOKEN = re.compile(rf'{_QUOTED.pattern}|["#].*|[()]|[^\s()"#]+')
_FORMULA_TOKEN = re.compile(rf'{_QUOTED.pattern}|["#].*|[()&|!]|[^\s()"#&|!]+')
_MACHINES = {
    "nft": "a nondeterministic transducer",
    "sft": "a symbolic transducer",
    "sfa": "a symbolic automaton",
    "afa": "an alternating automaton",
}

Line = tuple[int, list[str]]  # Tokens keep their quotes, which tell a name from punctuation.


@dataclass
class Section:
    signs: str  # The tokens that are punctuation, unless they are quoted.
    type: str = ""  # In lower case, as the keys are.
    line: int = 1
    keys: dict[str, list[Line]] = field(default_factory=dict)
    body: list[Line] = field(default_factory=list)

    def names(self, *keys: str) -> list[str]:
        """The values of the keys, all lines together. A formula's | only separates them."""
        values = [(t, line) for key in keys for line, row in self.keys.get(key, []) for t in row]
        return [self.name(t, line) for t, line in values if t != "|" or t not in self.signs]

    def name(self, token: str, line: int) -> str:
        if token in [*self.signs]:
            raise InputError(f"expected a name and found {token}", line=line)
        return re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token[0] == '"' else token

    def refusal(self, readable: str) -> InputError:
        machine, _, alphabet = self.type.partition("-")
        what = _MACHINES.get(machine, f"an automaton of type {machine.upper()}")
        if machine in ("nfa", "dfa"):
            what = f"an automaton whose alphabet is {alphabet or 'of no stated type'}"
        return InputError(f"this is {what}; only {readable} can be read", line=self.line)

    def require(self, key: str, meaning: str) -> None:
        if key not in self.keys:
            cause = f"the automaton has no %{key.title()} line to list its {meaning}"
            raise InputError(cause, line=self.line)

    def unread(self, known: Container[str]) -> list[str]:
        """A note of the keys that are not among those known."""
        others = [f"%{key}" for key in self.keys if key not in known]
        return [f"these keys were ignored: {listed(others)}"] if others else []


def section_type(text: str) -> str:
    """The type that the text opens with, in lower case, or nothing."""
    return match[1].lower() if (match := _TYPE.match(text)) else ""


def read_section(text: str, *, formulas: bool = False) -> Section:
    """The file's one section. With `formulas`, the signs &, | and ! are tokens."""
    section = Section("()&|!" if formulas else "()")
    lines = list(_lines(text, _FORMULA_TOKEN if formulas else _TOKEN))
    # In the first VTF, values ran on over lines and %Transitions opened the body.
    runs_on = any(tokens[0].lower() == "%transitions" for _, tokens in lines)
    into = section.body
    for number, (first, *rest) in lines:
        if first[0] == "@":
            if section.type:
                raise InputError("a second section; a file holds one automaton", line=number)
            if rest or len(first) == 1:
                raise InputError("a section opens with its type alone, such as @NFA", line=number)
            section.type, section.line = first[1:].lower(), number
        elif not section.type:
            raise InputError("expected a section's type, such as @NFA", line=number)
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
        raise InputError("there is no section, such as @NFA", line=1)
    return section


def _lines(text: str, token: re.Pattern[str]) -> Iterator[Line]:
    """The tokens of each line that has any. A backslash at the end joins the next line on."""
    tokens: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        found = token.findall(line)
        if found and found[-1][0] == "#":
            found.pop()
        if found and found[-1][0] == '"' and not _QUOTED.fullmatch(found[-1]):
            raise InputError("a quotation is never closed", line=number)
        continues = bool(found) and found[-1].endswith("\\")
        if continues:
            found[-1:] = [found[-1][:-1]] if len(found[-1]) > 1 else []
        tokens += found
        if tokens and not continues:
            yield number, tokens
            tokens = []
    if tokens:
        raise InputError("the file is cut short after a backslash", line=number)
