"""Regular expressions in Python's syntax, one character a letter, matched against whole words.

`re` checks the pattern, and says which letters each set of characters holds. The structure goes
to Thompson's construction here, and from there to the budgeted subset construction.
"""

import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from itertools import count, pairwise
from typing import Any

from symta.automata.draft import Draft
from symta.automata.nondeterministic import word_nfa
from symta.errors import InputError, LimitError, located
from symta.formats.hints import Hints, characters
from symta.text import shortened

MAX_LENGTH = 100_000
MAX_MOVES = 1_000_000
_TOO_LARGE = f"the pattern's repetitions expand to over {MAX_MOVES:,} transitions"

Move = tuple[Hashable, Any, Hashable]  # On None, a letter, an anchor or a set of characters.

_FLAGS = re.ASCII | re.DOTALL
_REPEAT = r"(?:[*+?]|\{(?:\d+|\d*,\d*)\})"
_TOKEN = re.compile(
    rf"""(?P<nothing> \(\?!\) )
    | (?P<open> \( (?: \?: | \?P<[^>]*> | (?!\?) ) )
    | (?P<unknown> \( | {_REPEAT}\+ | \\[bB] | \\(?![0-7]{{3}})[1-9] )
    | (?P<repeat> {_REPEAT} ) \??
    | \[ \^?+ \]?+ (?: \\. | [^\]\\] )*+ \]
    | \\ (?: x.. | u.{{4}} | U.{{8}} | N\{{.*?\}} | [0-7]{{1,3}} ) | \\?.""",
    _FLAGS | re.VERBOSE,
)
_COUNTS = {"*": "0,", "+": "1,", "?": "0,1"}
# What may follow each anchor at the end. One at the beginning asks nothing of the rest.
_ANCHORS = {"^": (), r"\A": (), "$": ("", "\n"), r"\Z": ("",), r"\z": ("",)}
_TEXTBOOK = "εɛλΛΣφΦØø⌀·"  # And every mathematical sign outside ASCII.
_SURROGATE = re.compile("[\ud800-\udfff]")


def read(text: str, hints: Hints) -> Draft:
    rows = [(number, row.strip()) for number, row in enumerate(text.split("\n"), 1) if row.strip()]
    rows = [(number, row) for number, row in rows if not row.startswith("# ")]
    if len(rows) != 1:
        line = rows[1][0] if rows else None
        raise InputError("expected one regular expression, on one line", line=line)
    with located(line=rows[0][0]):
        return pattern_acceptor(rows[0][1], hints.alphabet)


def pattern_acceptor(pattern: str, alphabet: Iterable[str] | None = None, name: str = "") -> Draft:
    letters = None if alphabet is None else list(dict.fromkeys(map(str, alphabet)))
    for letter in letters or ():
        if len(letter) != 1 or _SURROGATE.match(letter):
            raise InputError(f'"{letter}" is in the alphabet, but a letter is one UTF-8 character')
    with warnings.catch_warnings(action="ignore"):  # Of what `[[` may mean in a later Python.
        drawn = _thompson(_tree(pattern, letters or []))
        sets = {on: _named(on) for _, on, _ in drawn if isinstance(on, str)}
        if letters is None:
            if None in sets.values():
                cause = r"what . or [^...] or \D, \S, \W matches depends on the alphabet"
                raise InputError(f"{cause}; give it, as in --alphabet abc")
            letters = characters(range(ord(c), ord(c) + 1) for s in sets.values() for c in s or "")
        offered = "".join(letters)
        members = {on: re.findall(on, offered, _FLAGS) for on in sets}
    for on, named in sets.items():
        if named and not members[on]:
            cause = f"the pattern holds {shortened(named)!r}, which is not in the alphabet"
            raise InputError(cause)
    if sum(len(members.get(on, ())) for _, on, _ in drawn) > MAX_MOVES:
        raise LimitError(_TOO_LARGE)
    moves: list[Move] = [(p, letter, q) for p, on, q in drawn for letter in members.get(on, [on])]
    # The closing empty move ensures that the result is minimised, whatever the pattern.
    moves.append((1, None, "end"))
    if any(isinstance(on, tuple) for _, on, _ in drawn):
        moves = _without_anchors(moves)
    nfa = word_nfa([0], moves, accepting=["end"], name=name, letters=letters)
    if "|" not in pattern and re.search(r"\(\w+\+\w+(\+\w+)*\)", pattern):
        nfa.notes.append("+ is read as one or more; for a union, write |")
    if " " in sets:
        nfa.notes.append("a space in the pattern is read as a letter")
    return nfa


def _tree(pattern: str, letters: list[str]) -> list[list[Any]]:
    """A list of branches. Each lists its parts: a token, such a list, or (part, least, most)."""
    if not isinstance(pattern, str) or _SURROGATE.search(pattern):
        raise InputError("a pattern is a string of UTF-8 text")
    if len(pattern) > MAX_LENGTH:
        raise LimitError(f"the pattern is longer than {MAX_LENGTH:,} characters")
    try:
        re.compile(pattern, _FLAGS)
    except (RecursionError, OverflowError):
        raise LimitError("the pattern nests too deep, or repeats too often") from None
    except (re.error, ValueError) as error:
        raise InputError(f"the pattern is not a regular expression: {error}") from None
    groups: list[list[list[Any]]] = [[[]]]
    for token in _TOKEN.finditer(pattern):
        branch = groups[-1][-1]
        match token.lastgroup or token[0]:
            case "unknown":
                forms = "back-references, lookaround, flags, comments, \\b and possessive forms"
                raise InputError(f"{forms} are not supported")
            case "nothing":
                branch.append([])
            case "open":
                branch.append([[]])
                groups.append(branch[-1])
            case ")":
                groups.pop()
            case "|":
                groups[-1].append([])
            case "repeat":
                counts = _COUNTS.get(token["repeat"], token["repeat"][1:-1]).split(",")
                branch[-1] = branch[-1], int(counts[0] or 0), int(counts[-1] or -1)
            case text:
                branch.append(_checked(text, letters))
    return groups[0]


def _checked(token: str, letters: list[str]) -> str:
    """Refuse what other notations mean otherwise than Python does."""
    if token[0] == "[" and re.search(r"\[:\w+:\]|(?<!\\)&&", token):
        raise InputError("[:name:] and && are not supported; list the characters, as in [a-z]")
    if len(token) == 1 and not token.isascii() and token not in letters:
        plain = unicodedata.normalize("NFKC", token)  # As for a sign that is copied from a PDF.
        if plain in _TEXTBOOK or unicodedata.category(token) == "Sm":
            raise InputError(
                f"{token} is a textbook sign: write the empty word as (), a union as | and any "
                f"letter as . with --alphabet. For the letter, write \\{token}"
            )
    return token


def _named(token: str) -> str | None:
    """The characters that a token names, or None if it means "all others"."""
    escapes = set(re.findall(r"\\(.)", token))
    if token == "." or token.startswith("[^") or escapes & set("DSW"):
        return None
    if len(token) == 1:
        return token
    wide = escapes & set("UN") or max(token) > "\uffff"
    bound = 0x110000 if wide else 0x100 if token.isascii() and "u" not in escapes else 0x10000
    return "".join(re.findall(token, _code_points(bound), _FLAGS))


@cache
def _code_points(bound: int) -> str:
    return "".join(map(chr, range(bound)))


def _thompson(tree: list[list[Any]]) -> list[Move]:
    """Moves from state 0 to state 1. No part has a move into its entry or out of its exit."""
    moves: list[Move] = []
    fresh, pending = count(2), list[tuple[int, Any, int]]([(0, tree, 1)])
    while pending:
        entry, part, exit_ = pending.pop()
        if isinstance(part, str):
            moves.append((entry, _ANCHORS.get(part, part), exit_))
        elif isinstance(part, list):
            for branch in part:
                stops = [entry, *(next(fresh) for _ in branch[1:]), exit_]
                pending += zip(stops, branch, stops[1:], strict=False)
                moves += [(entry, None, exit_)] * (not branch)
        else:
            inner, least, most = part
            if (copies := max(1, least, most)) > MAX_MOVES:
                raise LimitError(_TOO_LARGE)
            stops = [next(fresh) for _ in range(copies + 1)]
            pending += [(p, inner, q) for p, q in pairwise(stops)]
            moves += [(stop, None, exit_) for stop in stops[least : most + 1 or None]]
            moves += [(entry, None, stops[0])] + [(stops[-1], None, stops[-2])] * (most < 0)
        if len(moves) + len(pending) > MAX_MOVES:
            raise LimitError(_TOO_LARGE)
    return moves


def _without_anchors(moves: list[Move]) -> list[Move]:
    """Each state also holds whether a letter has been read, and what is left if that is known."""
    leaving, queue = defaultdict(list), list[Any]([(0, False, None)])
    for source, on, target in moves:
        leaving[source].append((on, target))
    seen, result = set(queue), list[Move]([(0, None, queue[0])])
    for here in queue:
        state, begun, rest = here
        result += [(here, None, "end")] * (state == "end" and not rest)
        for on, target in leaving[state]:
            if isinstance(on, str):
                onward = [(target, True, rest and "")] * (rest in (None, on))
            elif on:
                onward = [(target, begun, left) for left in on if rest in (None, left)]
            else:
                onward = [(target, begun, rest)] * (on is None or not begun)
            result += [(here, on if isinstance(on, str) else None, there) for there in onward]
            queue += [there for there in onward if there not in seen]
            seen.update(onward)
    if not any(target == "end" for _, _, target in result):
        raise InputError("no word matches, since ^ or $ is not at an end; escape it for the letter")
    return result
