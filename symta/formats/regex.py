"""Regular expressions in Python's syntax, one character a letter, matched against whole words.

Python's own parser reads them, so the syntax cannot drift. Its tree goes to Thompson's
construction here, and from there to the budgeted subset construction.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import count, pairwise
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

from symta.automata.nondeterministic import Nondeterministic, word_nfa
from symta.errors import InputError, LimitError
from symta.formats.hints import Hints
from symta.formats.labels import characters
from symta.text import shortened

MAX_LENGTH = 100_000
MAX_MOVES = 1_000_000

Move = tuple[Hashable, Any, Hashable]  # On None, a letter, an anchor or a set of characters.

_FLAGS = re.ASCII | re.DOTALL
_TEXTBOOK = re.compile(r"\\.|([εϵɛλΛΣ∅Ø∪∩∘·⋅∗⁺∣])")
_SURROGATE = re.compile("[\ud800-\udfff]")
_BEGINS = (_parser.AT_BEGINNING, _parser.AT_BEGINNING_STRING)
_ENDS = {_parser.AT_END: ("", "\n"), _parser.AT_END_STRING: ("",)}  # What may follow each.
_UNSUPPORTED = "back-references, lookaround, flags, \\b and possessive forms are not supported"


def read(text: str, hints: Hints) -> Nondeterministic:
    rows = [(number, row.strip()) for number, row in enumerate(text.split("\n"), 1) if row.strip()]
    rows = [(number, row) for number, row in rows if not row.startswith("# ")]
    if len(rows) != 1:
        line = rows[1][0] if rows else None
        raise InputError("expected one regular expression, on one line", line=line)
    try:
        return pattern_acceptor(rows[0][1], hints.alphabet)
    except InputError as error:
        raise type(error)(error.cause, line=rows[0][0]) from None


def pattern_acceptor(pattern: str, alphabet: Iterable[str] | None = None) -> Nondeterministic:
    letters = None if alphabet is None else list(dict.fromkeys(map(str, alphabet)))
    for letter in letters or ():
        if len(letter) != 1 or _SURROGATE.match(letter):
            raise InputError(f'"{letter}" is in the alphabet, but a letter is one UTF-8 character')
    tree = _parsed(pattern, letters or [])
    drawn = _thompson(tree)
    sets = {on: _named(on) for _, on, _ in drawn if isinstance(on, tuple)}
    if letters is None:
        if any(None in spans for spans in sets.values()):
            cause = r"what . or [^...] or \D, \S, \W matches depends on the alphabet"
            raise InputError(f"{cause}; give it, as in --alphabet abc")
        letters = characters([span for spans in sets.values() for span in spans if span])
    members = {}
    for on, spans in sets.items():
        matcher = _compiler.compile(_parser.SubPattern(_parser.State(), [on]), _FLAGS)
        members[on] = list(filter(matcher.match, letters))
        if not members[on] and None not in spans:
            named = shortened("".join(characters([span[:60] for span in spans if span])))
            raise InputError(f"the pattern holds {named!r}, which is not in the alphabet")
    if sum(len(members.get(on, ())) for _, on, _ in drawn) > MAX_MOVES:
        raise _too_large()
    moves = [(p, letter, q) for p, on, q in drawn for letter in members.get(on, [on])]
    # The closing empty move ensures that the result is minimised, whatever the pattern.
    moves.append((1, None, "end"))
    if any(isinstance(on, int) for _, on, _ in drawn):
        moves = _without_anchors(moves)
    notes = []
    if "|" not in pattern and re.search(r"\(\w+\+\w+(\+\w+)*\)", pattern):
        notes.append("+ is read as one or more; for a union, write |")
    if re.search(r"(?<!\\) ", pattern):
        notes.append("a space in the pattern is read as a letter")
    nfa = word_nfa([0], moves, accepting=["end"], name="", letters=letters)
    return replace(nfa, notes=tuple(notes))


def _parsed(pattern: str, letters: list[str]) -> Any:
    if not isinstance(pattern, str) or _SURROGATE.search(pattern):
        raise InputError("a pattern is a string of UTF-8 text")
    if len(pattern) > MAX_LENGTH:
        raise LimitError(f"the pattern is longer than {MAX_LENGTH:,} characters")
    for sign in _TEXTBOOK.findall(pattern):
        if sign and sign not in letters:
            raise InputError(
                f"{sign} is a textbook sign: write the empty word as (), a union as | and any "
                f"letter as . with --alphabet. For the letter, write \\{sign}"
            )
    try:
        with warnings.catch_warnings(record=True, action="always") as remarks:
            tree = _parser.parse(pattern, _FLAGS)
    except (RecursionError, OverflowError):
        raise LimitError("the pattern nests too deep, or repeats too often") from None
    except (re.error, ValueError) as error:
        raise InputError(f"the pattern is not a regular expression: {error}") from None
    if re.search(r"\[:\w+:\]", pattern) or any("intersection" in str(r.message) for r in remarks):
        raise InputError("[:name:] and && are not supported; list the characters, as in [a-z]")
    if tree.state.flags != _FLAGS:
        raise InputError(_UNSUPPORTED)
    return tree


def _named(on: tuple[Any, Any]) -> list[range | None]:
    """The code points that a set of characters names. None stands for "all others"."""
    match on[0].name, on[1]:
        case "LITERAL", code:
            return [range(code, code + 1)]
        case "RANGE", (first, last):
            return [range(first, last + 1)]
        case "IN", items:
            return [span for item in items for span in _named(item)]
        case "CATEGORY", category if "NOT" not in category.name:
            escape = "\\" + category.name.removeprefix("CATEGORY_")[0].lower()
            return [range(c, c + 1) for c in range(128) if re.match(escape, chr(c), _FLAGS)]
    return [None]


def _thompson(tree: Any) -> list[Move]:
    """Moves from state 0 to state 1. No part has a move into its entry or out of its exit."""
    moves: list[Move] = []
    fresh, pending = count(2), [(0, tree, 1)]
    while pending:
        entry, parts, exit_ = pending.pop()
        if len(parts) != 1:
            stops = [entry, *(next(fresh) for _ in range(len(parts) - 1)), exit_]
            pending += zip(stops, ([part] for part in parts), stops[1:], strict=False)
            moves += [(entry, None, exit_)] * (not parts)
            continue
        operation, value = parts[0]
        match operation.name, value:
            case "LITERAL" | "NOT_LITERAL" | "ANY" | "IN", _:
                on = tuple(value) if isinstance(value, list) else value
                moves.append((entry, (operation, on), exit_))
            case "AT", anchor if anchor in (*_BEGINS, *_ENDS):
                moves.append((entry, anchor, exit_))
            case "SUBPATTERN", (_, 0, 0, inner):
                pending.append((entry, inner, exit_))
            case "BRANCH", (_, branches):
                pending += [(entry, branch, exit_) for branch in branches]
            case "MAX_REPEAT" | "MIN_REPEAT", (least, most, inner):
                endless = most == _parser.MAXREPEAT
                if (copies := max(1, least if endless else most)) > MAX_MOVES:
                    raise _too_large()
                stops = [next(fresh) for _ in range(copies + 1)]
                pending += [(p, inner, q) for p, q in pairwise(stops)]
                moves += [(stop, None, exit_) for stop in stops[least : most + 1]]
                moves += [(entry, None, stops[0])] + [(stops[-1], None, stops[-2])] * endless
            case _:
                raise InputError(_UNSUPPORTED)
        if len(moves) + len(pending) > MAX_MOVES:
            raise _too_large()
    return moves


def _without_anchors(moves: list[Move]) -> list[Move]:
    """Each state also holds whether a letter has been read, and what is left if that is known."""
    leaving, result = defaultdict(list), list[Move]([(0, None, (0, False, None))])
    for source, on, target in moves:
        leaving[source].append((on, target))
    queue: list[tuple[Hashable, bool, str | None]] = [(0, False, None)]
    seen = set(queue)
    onward: list[tuple[Hashable, bool, str | None]]
    for here in queue:
        state, begun, rest = here
        result += [(here, None, "end")] * (state == "end" and not rest)
        for on, target in leaving[state]:
            if isinstance(on, str):
                onward = [(target, True, rest and "")] * (rest in (None, on))
            elif on in _ENDS:
                onward = [(target, begun, left) for left in _ENDS[on] if rest in (None, left)]
            else:
                onward = [(target, begun, rest)] * (on is None or not begun)
            result += [(here, on if isinstance(on, str) else None, there) for there in onward]
            queue += [there for there in onward if there not in seen]
            seen.update(onward)
    if not any(target == "end" for _, _, target in result):
        raise InputError("no word matches, since ^ or $ is not at an end; escape it for the letter")
    return result


def _too_large() -> LimitError:
    return LimitError(f"the pattern's repetitions expand to over {MAX_MOVES:,} transitions")
