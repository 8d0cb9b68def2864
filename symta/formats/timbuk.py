"""Timbuk, as libvata, Forester and ARTMC write it. docs/tree-formats.md describes the dialect."""

import re
from collections.abc import Callable

from symta.automata.draft import Draft, Rule
from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.names import term
from symta.errors import InputError
from symta.formats.declarations import RANKED, plain_states, states_in, tree_acceptor
from symta.formats.hints import Hints
from symta.structures.symbol import START, is_word_alphabet
from symta.text import CONTROL, listed, shortened

Line = tuple[int, str]

_NAME = r"(?:[^\s(),;→-]++|-(?!>))++"
_CHILDREN = rf"\(\s*+(?:{_NAME}(?:\s*+,\s*+{_NAME})*+)?+\s*+\)"
_RULE = re.compile(rf"({_NAME})\s*+({_CHILDREN})?+\s*+(?:->|→)\s*+({_NAME})[\s;]*+")
_HEADING = re.compile(
    r"(ops|automaton|states|final\s+states|transitions)\s*+(?::(?!\d)|(?<=\s)|$)", re.I
)
_SIGNATURE = re.compile(r"^[ \t]*+(ops|final[ \t]+states)(:|\s|$)", re.I | re.M)
_BLOCK_COMMENT = re.compile(r"(?<!\S)(?:\(\*.*?(\*\)|\Z)|/\*.*?(\*/|\Z))", re.S)
_MARKS = ("#", "%", "//")  # Each starts a comment, or is a name that is declared or used as one.


def recognises(text: str) -> bool:
    return bool(_SIGNATURE.search(text)) and "transitions" in text.lower()


def read(text: str, hints: Hints) -> Draft:
    header = _sections(_without_block_comments(text))
    ops = _names(header.get("ops", []), lambda op: bool(RANKED.fullmatch(op)))
    declared = {ranked[1] if (ranked := RANKED.fullmatch(op)) else op for op in ops}
    rules, bare, notes = _rules(header["transitions"], declared)
    used = states_in(rules)
    states, final = (
        _names(header.get(key, []), lambda q: plain_states([q], used)[0] in used)
        for key in ("states", "final states")
    )
    for leaf, line in bare.items():
        if declared and leaf not in declared and leaf in used:
            raise InputError(
                f"{leaf} is a state and not a declared symbol; moves between states are not "
                f"supported, and if it is a leaf, write {leaf}() or add {leaf}:0 to Ops",
                line=line,
            )
    title = " ".join(line for _, line in header.get("automaton", [])[:1])
    name = re.split(r"(?:^|\s)(?:#|%|//)", title)[0].strip()
    draft = tree_acceptor(name, ops, states, final, rules)
    draft.notes += notes
    return draft


def _without_block_comments(text: str) -> str:
    def blank(comment: re.Match[str]) -> str:
        if not (comment[1] or comment[2]):
            line = text.count("\n", 0, comment.start()) + 1
            raise InputError("a comment opens here and is never closed", line=line)
        return " " + "\n" * comment[0].count("\n")

    return _BLOCK_COMMENT.sub(blank, text) if "(*" in text or "/*" in text else text


def _sections(text: str) -> dict[str, list[Line]]:
    """The lines under each heading, in lower case. Everything after Transitions belongs to it."""
    sections: dict[str, list[Line]] = {}
    key, last = "", 1
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := line.strip()):
            continue
        last = number
        heading = _HEADING.match(line)
        if heading and not (key == "transitions" and _RULE.match(line)):
            found = " ".join(heading[1].lower().split())
            if found in sections:
                cause = f"a second {found.title()} heading; a file holds one automaton"
                raise InputError(cause, line=number)
            key, sections[found] = found, [(number, line[heading.end() :].lstrip())]
        elif key and key != "automaton":
            sections[key].append((number, line))
        elif key and not sections[key][0][1] and not line.startswith(_MARKS):
            sections[key] = [(number, line)]
        elif not line.startswith(_MARKS):
            cause = f"expected a heading such as Ops or States, and found {shortened(line)!r}"
            raise InputError(cause, line=number)
    for needed in ("final states", "transitions"):
        if needed not in sections:
            raise InputError(f"the file ends with no {needed.title()} heading", line=last)
    return sections


def _names(lines: list[Line], is_name: Callable[[str], bool]) -> list[str]:
    names = []
    for number, line in lines:
        for token in re.findall(r"[^\s,;]+", re.sub(r" ?: ?", ":", " ".join(line.split()))):
            if token.startswith(_MARKS) and not is_name(token):
                break
            if not re.fullmatch(_NAME, token):
                cause = f"{shortened(token)!r} is not a name; rules belong under Transitions"
                raise InputError(cause, line=number)
            names.append(token)
    return names


def _rules(lines: list[Line], declared: set[str]) -> tuple[list[Rule], dict[str, int], list[str]]:
    """The rules, the first line of each leaf that has no brackets, and notes."""
    rules: list[Rule] = []
    bare: dict[str, int] = {}
    disabled = []
    for number, line in lines:
        position = 0
        while position < len(line):
            match = _RULE.match(line, position)
            if line.startswith(_MARKS, position):
                if not match:
                    break
                if match[1] not in declared and match[1] not in _MARKS:
                    disabled.append(str(number))
                    break
            if not match:
                raise InputError(_fault(line[position:]), line=number)
            symbol, brackets, target = match.groups()
            children = brackets[1:-1].replace(",", " ").split() if brackets else []
            if not brackets:
                bare.setdefault(symbol, number)
            rules.append((symbol, children, target, None, number))
            position = match.end()
    notes = [f"rules that are commented out were skipped, on lines: {listed(disabled)}"]
    return rules, bare, notes if disabled else []


def _fault(text: str) -> str:
    if text.count("(") > text.count(")"):
        return f"the rule {shortened(text)!r} is cut short: its bracket is never closed"
    if text.endswith("->"):
        return f"the rule {shortened(text)!r} is cut short: it has no target"
    return f"expected a rule such as f(p,q) -> r, and found {shortened(text)!r}"


def write(automaton: Automaton) -> str:
    """Text that reads back equal. What Timbuk cannot hold is refused."""
    if obstacle := _obstacle(automaton):
        raise InputError(f"Timbuk cannot hold {obstacle}; write a .symta file instead")
    title = re.sub(r"[^\w.+-]+", "_", automaton.name)
    lines = [
        " ".join(["Ops", *(f"{name}:{rank}" for name, rank in automaton.symbols)]),
        f"Automaton {title or 'automaton'}",
        " ".join(["States", *automaton.states]),
        " ".join(["Final States", *automaton.accepting]),
        "Transitions",
    ]
    lines += [f"{term(name, below)} -> {q}" for name, below, q, _ in automaton.named_rules()]
    return "\n".join(lines) + "\n"


def _obstacle(automaton: Automaton) -> str | None:
    if automaton.kind != "acceptor":
        return f"the outputs of a {automaton.kind.title()} machine"
    if automaton.sink != UNDEFINED:
        return "a sink that has no rules"
    if not automaton.words and is_word_alphabet(automaton.symbols):
        return f"a tree automaton whose only leaf is {START.name}"
    for name in (*automaton.states, *(symbol.name for symbol in automaton.symbols)):
        if not re.fullmatch(_NAME, name) or ":" in name or name[:2] == "/*" or CONTROL.search(name):
            return f"the name {name!r}, since it has no quoting"
    for name in automaton.states:
        if name.startswith(_MARKS):
            return f"the state {name!r}, which would start a comment"
    return None
