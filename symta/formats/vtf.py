"""The VATA format: tree automata (@NTA) and word automata (@NFA)."""

from dataclasses import replace

from symta.automata.nondeterministic import Nondeterministic, word_nfa
from symta.errors import InputError
from symta.files import StrPath
from symta.formats import mata
from symta.formats.declarations import (
    NamedRule,
    check_rank,
    plain_states,
    tree_acceptor,
    undeclared,
)
from symta.formats.sections import Section, read_section, section_type

_COMMON_KEYS = {"name", "states", "alphabet"}
_UNSUPPORTED = {
    "nft": "a nondeterministic transducer",
    "sft": "a symbolic transducer",
    "sfa": "a symbolic automaton",
    "afa": "an alternating automaton",
    "nfa-bdd": "an automaton over bit vectors",
    "nfa-bdd-full": "an automaton over bit vectors",
}


def recognises(text: str) -> bool:
    return bool(section_type(text)) and not mata.recognises(text)


def read(text: str, path: StrPath | None = None) -> Nondeterministic:
    section = read_section(text, path)
    if section.type in ("nta", "dta"):
        return _trees(section)
    if section.type in ("nfa", "dfa"):
        return _words(section)
    what = _UNSUPPORTED.get(section.type, "of a type that symta does not know")
    cause = f"@{section.type.upper()} is {what}; only @NTA and @NFA can be read"
    raise InputError(cause, path, section.line)


def _trees(section: Section) -> Nondeterministic:
    section.require("root", "accepting states")
    nfa = tree_acceptor(
        " ".join(section.names("name")),
        section.names("alphabet"),
        section.names("states"),
        section.names("root"),
        [_tree_rule(section, tokens, line) for line, tokens in section.body],
    )
    return replace(nfa, notes=(*nfa.notes, *section.unread({*_COMMON_KEYS, "root"})))


def _tree_rule(section: Section, tokens: list[str], line: int) -> NamedRule:
    """`parent symbol (children)`; with one child or none, the brackets may be left out."""
    bracketed = tokens[2:3] == ["("] and tokens[-1] == ")"
    if not bracketed and (len(tokens) not in (2, 3) or tokens[-1] == "("):
        raise InputError("expected a rule such as: parent f (left right)", section.path, line)
    below = tokens[3:-1] if bracketed else tokens[2:]
    if any("," in token and token[0] != '"' for token in below):
        cause = "children are separated by spaces; quote a name that holds a comma"
        raise InputError(cause, section.path, line)
    target, symbol, *children = (section.name(token, line) for token in (*tokens[:2], *below))
    check_rank(symbol, len(children), section.path, line)
    return symbol, children, target


def _words(section: Section) -> Nondeterministic:
    section.require("initial", "start states")
    section.require("final", "accepting states")
    moves: list[tuple[str, str | None, str]] = []
    for line, tokens in section.body:
        if len(tokens) == 4 and tokens[1:3] == ["(", ")"]:
            letter = None
        elif len(tokens) == 3:
            letter = section.name(tokens[1], line)
        else:
            raise InputError("expected a move such as: source a target", section.path, line)
        moves.append((section.name(tokens[0], line), letter, section.name(tokens[-1], line)))
    used = {q for source, _, target in moves for q in (source, target)}
    states, starts, final = (
        plain_states(section.names(key), used) for key in ("states", "initial", "final")
    )
    letters, name = section.names("alphabet"), " ".join(section.names("name"))
    nfa = word_nfa(starts, moves, accepting=final, name=name, states=states, letters=letters)
    notes = undeclared("states", nfa.states, states)
    notes += undeclared("letters", [symbol.name for symbol in nfa.symbols[1:]], letters)
    return replace(nfa, notes=(*notes, *section.unread({*_COMMON_KEYS, "initial", "final"})))
