"""Regular expressions in Python's syntax, one character a letter, matched against whole words.

greenery parses them. Its own automata are built with no bound on their size, so its syntax tree
goes to Thompson's construction here, and from there to the budgeted subset construction.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, pairwise

from greenery import Charclass, parse
from greenery.parse import NoMatch
from greenery.rxelems import Conc, Mult, Pattern

from symta.automata.nondeterministic import Nondeterministic, word_nfa
from symta.errors import InputError, LimitError
from symta.files import StrPath

MAX_LENGTH = 100_000
MAX_NESTING = 50
MAX_LETTERS = 10_000
MAX_MOVES = 1_000_000

_TOKEN = re.compile(
    r"(?P<set>\[\^?\]?(?:\\.|[^\]\\])*+(?P<closed>\])?)|(?P<count>\{\d*,\d*\}|\{\d+\})"
    r"|(?P<group>\((?:\?:|\?P<\w+>|\?.{0,2})?)|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\?.",
    re.S,
)
_MEMBER = r"\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\?."
_SPAN = re.compile(rf"({_MEMBER})(?:-({_MEMBER}))?", re.S)


def read(
    text: str, path: StrPath | None = None, alphabet: Iterable[str] | None = None
) -> Nondeterministic:
    rows = [(number, row.strip()) for number, row in enumerate(text.split("\n"), 1) if row.strip()]
    rows = [(number, row) for number, row in rows if not row.startswith("# ")]
    if len(rows) != 1:
        line = rows[1][0] if rows else None
        raise InputError("expected one regular expression, on one line", path, line)
    try:
        return replace(pattern_acceptor(rows[0][1], alphabet), name="")
    except InputError as error:
        raise type(error)(error.cause, path, rows[0][0]) from None


def pattern_acceptor(pattern: str, alphabet: Iterable[str] | None = None) -> Nondeterministic:
    if not isinstance(pattern, str):
        raise InputError(f"a pattern is a string, not a {type(pattern).__name__}")
    if len(pattern) > MAX_LENGTH:
        raise LimitError(f"the pattern is longer than {MAX_LENGTH:,} characters")
    letters = None if alphabet is None else _checked(alphabet)
    for what, text in (("pattern", pattern), ("alphabet", "".join(letters or ()))):
        if re.search("[\ud800-\udfff]", text):
            raise InputError(f"the {what} is not UTF-8 text")
    if "ε" in pattern and "ε" not in (letters or ()):
        raise InputError("write the empty word as (), or give an --alphabet that holds ε")
    try:
        tree = parse("".join(_translated(pattern)))
    except InputError:
        raise
    except (NoMatch, ValueError, IndexError):
        cause = "check its brackets, its ranges, and that each of * + ? { } follows something"
        raise InputError(f"the pattern is not a regular expression: {cause}") from None
    classes = set(_classes(tree))
    letters = _named_letters(classes) if letters is None else letters
    members = {cls: [letter for letter in letters if cls.accepts(letter)] for cls in classes}
    for cls in sorted(classes, key=str):
        if not members[cls] and not cls.negated:
            raise InputError(f"the pattern holds {cls}, which is not in the alphabet")
    # The closing empty move ensures that the result is minimised, whatever the pattern.
    moves = [*_thompson(tree, members), (1, None, -1)]
    nfa = word_nfa([0], moves, accepting=[-1], name=pattern, letters=letters)
    return replace(nfa, notes=_doubts(pattern))


def _checked(alphabet: Iterable[str]) -> list[str]:
    letters = list(dict.fromkeys(map(str, alphabet)))
    for letter in letters:
        if len(letter) != 1:
            raise InputError(f'"{letter}" is in the alphabet, but each letter is one character')
    return letters


def _doubts(pattern: str) -> tuple[str, ...]:
    notes = []
    if "|" not in pattern and re.search(r"\(\w+\+\w+(\+\w+)*\)", pattern):
        notes.append("+ is read as one or more; for a union, write |")
    if re.search(r"(?<!\\) ", pattern):
        notes.append("a space in the pattern is read as a letter")
    return tuple(notes)


def _translated(pattern: str) -> Iterator[str]:
    """The pattern in greenery's syntax, in which anchors are letters and few escapes exist."""
    tokens, depth = list(_TOKEN.finditer(pattern)), 0
    for k, match in enumerate(tokens):
        token = match[0]
        if match["set"]:
            if not match["closed"]:
                raise InputError("a [ in the pattern is never closed")
            yield _set(token)
        elif match["count"]:
            yield re.sub(r"\d+", lambda digits: str(int(digits[0])), token).replace("{,", "{0,")
        elif match["group"]:
            if not re.fullmatch(r"\((\?:|\?P<\w+>)?", token):
                raise InputError(
                    f"lookaround, flags and other forms like {token} are not supported"
                )
            if (depth := depth + 1) > MAX_NESTING:
                raise LimitError(f"the pattern's brackets nest over {MAX_NESTING} deep")
            yield "("
        elif token in ("^", r"\A", "$", r"\Z"):
            beside = k - 1 if token in ("^", r"\A") else k + 1
            if depth or (0 <= beside < len(tokens) and tokens[beside][0] != "|"):
                raise InputError(f"{token} is supported only at an end; for the letter, escape it")
        elif token in ")|*+?.{":
            depth -= token == ")"
            yield token
        else:
            yield _character(token)


def _set(token: str) -> str:
    opening = "[^" if token.startswith("[^") else "["
    body = token[len(opening) : -1]
    if re.search(r"\[:\w+$|\[:\w+:|&&", body):
        raise InputError(f"{token} is not supported; list the characters, as in [a-z]")
    parts = []
    for first, last in _SPAN.findall(body):
        ends = [_character(end) for end in (first, last) if end]
        parts.append("-".join(ends))
    return opening + "".join(parts) + "]"


def _character(token: str) -> str:
    if re.fullmatch(r"\\([dDwWsStnrfv]|x..)", token):
        return token
    if len(token) == 6:
        token = chr(int(token[2:], 16))
    elif token == "\\":
        raise InputError("the pattern ends in a backslash")
    elif token[1:].isdigit():
        raise InputError(f"back-references such as {token} are not regular")
    elif token[1:].isalpha() and token.isascii():
        raise InputError(f"the escape {token} is not supported")
    return f"\\x{ord(token[-1]):02x}" if token[-1].isascii() else token[-1]


def _classes(tree: Pattern) -> Iterator[Charclass]:
    pending: list[Pattern | Charclass] = [tree]
    while pending:
        if isinstance(node := pending.pop(), Charclass):
            yield node
        else:
            pending += [mult.multiplicand for conc in node.concs for mult in conc.mults]


def _named_letters(classes: set[Charclass]) -> list[str]:
    codes: set[int] = set()
    for cls in classes:
        if cls.negated:
            raise InputError(
                r"what . or [^...] or \D, \S, \W matches depends on the alphabet; "
                "give it, as in --alphabet abc"
            )
        for first, last in cls.ord_ranges:
            codes.update(range(first, min(last, first + MAX_LETTERS) + 1))
        if len(codes) > MAX_LETTERS:
            raise LimitError(f"the pattern names over {MAX_LETTERS:,} letters; give an --alphabet")
    return [chr(code) for code in sorted(codes) if not 0xD800 <= code <= 0xDFFF]


def _thompson(
    tree: Pattern, members: dict[Charclass, list[str]]
) -> list[tuple[int, str | None, int]]:
    """Moves from state 0 to state 1. No part has a move into its entry or out of its exit."""
    moves: list[tuple[int, str | None, int]] = []
    fresh = count(2)
    pending: list[tuple[int, Pattern | Conc | Mult | Charclass, int]] = [(0, tree, 1)]
    while pending:
        entry, node, exit_ = pending.pop()
        if isinstance(node, Charclass):
            moves += [(entry, letter, exit_) for letter in members[node]]
        elif isinstance(node, Pattern):
            pending += [(entry, conc, exit_) for conc in sorted(node.concs, key=repr)]
        elif isinstance(node, Conc):
            stops = [entry, *(next(fresh) for _ in node.mults[1:]), exit_]
            pending += zip(stops, node.mults, stops[1:], strict=False)
            moves += [(entry, None, exit_)] * (not node.mults)
        else:
            least, most = node.multiplier.min.v or 0, node.multiplier.max.v
            copies = max(least, 1) if most is None else most
            if copies > MAX_MOVES:
                raise _too_large()
            stops = [next(fresh) for _ in range(copies + 1)]
            pending += [(p, node.multiplicand, q) for p, q in pairwise(stops)]
            moves += [(entry, None, stops[0]), *((stop, None, exit_) for stop in stops[least:])]
            moves += [(stops[-1], None, stops[-2])] if most is None else []
        if len(moves) + len(pending) > MAX_MOVES:
            raise _too_large()
    return moves


def _too_large() -> LimitError:
    return LimitError(f"the pattern's repetitions expand to over {MAX_MOVES:,} transitions")
