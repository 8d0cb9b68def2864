"""Timbuk, as libvata, Forester and ARTMC write it. docs/tree-formats.md describes the dialect."""

import re
from collections.abc import Callable, Container, Hashable, Iterable

from symta.automata.draft import Draft, Rule
from symta.automata.machine import UNDEFINED, Automaton
from symta.errors import InputError
from symta.formats.hints import Hints
from symta.limits import MAX_RANK
from symta.structures.symbol import START, is_word_alphabet
from symta.text import CONTROL, listed, shortened, term

Line = tuple[int, str]
Names = list[str]

_NAME = r"(?:[^\s(),;→-]++|-(?!>))++"
_CHILDREN = rf"\(\s*+(?:{_NAME}(?:\s*+,\s*+{_NAME})*+)?+\s*+\)"
_RULE = re.compile(rf"({_NAME})\s*+({_CHILDREN})?+\s*+(?:->|→)\s*+({_NAME})[\s;]*+")
_HEADING = re.compile(
    r"(ops|automaton|states|final\s+states|transitions)\s*+(?::(?!\d)|(?<=\s)|$)", re.I
)
_RANKED = re.compile(r"(.+):([0-9]{1,9})")
_BLOCK_COMMENT = re.compile(r"(?<!\S)(?:\(\*.*?(\*\)|\Z)|/\*.*?(\*/|\Z))", re.S)
_MARKS = ("#", "%", "//")  # Each starts a comment, or is a name that is declared or used as one.


def read(text: str, hints: Hints) -> Draft:
    header = _sections(_BLOCK_COMMENT.sub(_blank, text) if "(*" in text or "/*" in text else text)
    ops = _names(header.get("ops", []), _RANKED.fullmatch)
    declared = set(plain_states(ops, ()))
    rules, bare, notes = _rules(header["transitions"], {*declared, *_MARKS})
    used = {q for _, below, target, _, _ in rules for q in (*below, target)}
    states, final = (
        _names(header.get(key, []), lambda q: plain_states([q], used)[0] in used)
        for key in ("states", "final states")
    )
    for leaf, line in bare.items():
        if declared and leaf not in declared and leaf in used:
            cause = f"{leaf} is a state and not a declared symbol; moves between states are not"
            advice = f"if it is a leaf, write {leaf}() or add {leaf}:0 to Ops"
            raise InputError(f"{cause} supported, and {advice}", line=line)
    _, title = header.get("automaton", [(0, "")])[0]
    name = re.split(r"(?:^|\s)(?:#|%|//)", title)[0].strip()
    return tree_acceptor(name, ops, states, final, rules, notes)


def tree_acceptor(
    name: str, ops: Names, states: Names, final: Names, rules: list[Rule], more: list[str]
) -> Draft:
    """Tools leave a header empty or get it wrong, so the rules decide. `more` are further notes."""
    used = {q for _, below, target, _, _ in rules for q in (*below, target)}
    states, final = plain_states(states, used), plain_states(final, used)
    symbols = {(symbol, len(below)) for symbol, below, _, _, _ in rules}
    declared = dict.fromkeys((op[1], int(op[2])) for op in map(_RANKED.fullmatch, ops) if op)
    # An unused declaration stands, unless rules use its name at a rank that is not declared.
    names, doubted = {f for f, _ in symbols}, {f for f, _ in symbols - declared.keys()}
    unused = (symbol for symbol in declared if symbol not in symbols)
    wrong = {(f, m): f"{f}:{m}" for f, m in unused if f in doubted or m > MAX_RANK}
    kept = [symbol for symbol in declared if symbol not in wrong]
    draft = Draft("acceptor", rules, None, states, final, symbols=kept, name=name)
    draft.words = is_word_alphabet(draft.alphabet)
    unranked = [op for op in dict.fromkeys(ops) if op not in names and not _RANKED.fullmatch(op)]
    findings = {
        "the header's ranks do not fit the rules and were set aside": [*wrong.values()],
        "symbols with no rank and no rule were left out": unranked,
        "no rule mentions these accepting states": [q for q in final if q not in used],
    }
    draft.notes = undeclared("symbols", sorted(map(str, names)), plain_states(ops, ()))
    draft.notes += [f"{remark}: {listed(found)}" for remark, found in findings.items() if found]
    draft.notes += undeclared("states", draft.state, states) + more
    return draft


def plain_states(tokens: list[str], used: Container[Hashable]) -> list[str]:
    """State names without the rank in `q:0`, unless the rules spell them with it."""
    return [q if q in used or not (ranked := _RANKED.fullmatch(q)) else ranked[1] for q in tokens]


def undeclared(what: str, found: Iterable[str], declared: Iterable[str]) -> list[str]:
    """A note of what a header omits, which may be a slip. An empty header omits nothing."""
    known = set(declared)
    missing = [name for name in found if name not in known]
    note = f"{what} missing from the header were added: {listed(missing)}"
    return [note] if known and missing else []


def _blank(comment: re.Match[str]) -> str:
    if not (comment[1] or comment[2]):
        line = comment.string.count("\n", 0, comment.start()) + 1
        raise InputError("a comment opens here and is never closed", line=line)
    return " " + "\n" * comment[0].count("\n")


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


def _names(lines: list[Line], is_name: Callable[[str], object]) -> list[str]:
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


def _rules(lines: list[Line], symbols: set[str]) -> tuple[list[Rule], dict[str, int], list[str]]:
    """The rules, the first line of each leaf that has no brackets, and notes."""
    rules, bare, disabled = list[Rule](), dict[str, int](), []
    for number, line in lines:
        position = 0
        while position < len(line):
            match = _RULE.match(line, position)
            if line.startswith(_MARKS, position) and not (match and match[1] in symbols):
                disabled += [number] if match else []
                break
            if not match:
                raise InputError(_fault(line[position:]), line=number)
            (symbol, brackets, target), position = match.groups(), match.end()
            if not brackets:
                bare.setdefault(symbol, number)
            children = brackets[1:-1].replace(",", " ").split() if brackets else []
            rules.append((symbol, children, target, None, number))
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
