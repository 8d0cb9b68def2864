"""The explicit word automata of the Mata library (@NFA-explicit)."""

import re
from dataclasses import replace

from symta.automata.nondeterministic import Nondeterministic, word_nfa
from symta.errors import InputError
from symta.files import StrPath
from symta.formats.declarations import undeclared
from symta.formats.sections import Section, read_section, section_type

_SIGNS = {"&", "|", "!", "(", ")"}
_EPSILON = "<eps>"
_SCHEMES = ("auto", "enum", "marked", "numbers", "chars", "utf")
_KEYS = {"name", "initial", "final", "epsilon", "states", "alphabet"} | {
    f"{thing}-{scheme}" for thing in ("states", "alphabet", "nodes") for scheme in _SCHEMES
}


def recognises(text: str) -> bool:
    return section_type(text).endswith(("-explicit", "-bits", "-intervals"))


def read(text: str, path: StrPath | None = None) -> Nondeterministic:
    section = read_section(text, path, formulas=True)
    _refuse_unsupported(section)
    section.require("initial", "start states")
    notes = section.unread(_KEYS)
    if notes:  # Mata omits %Final when no state accepts, but here it may be misspelt.
        section.require("final", "accepting states")
    moves = [_move(section, tokens, line) for line, tokens in section.body]
    declared = section.names("states-enum", "states")
    letters = section.names("alphabet-enum", "alphabet")
    empty = {name for name in section.names("epsilon") if name != "|"}
    if not empty and _EPSILON not in letters and any(a == _EPSILON for _, a, _ in moves):
        empty = {_EPSILON}
        notes.append(
            f"{_EPSILON} was read as an empty move; list it in %Alphabet-enum for a letter"
        )

    starts, final = _formulas(section, "initial"), _formulas(section, "final")
    mentioned = [*declared, *(q for names, _ in starts for q in names)]
    mentioned += [q for source, _, target in moves for q in (source, target)]
    states = list(dict.fromkeys([*mentioned, *(q for names, _ in final for q in names)]))
    nfa = word_nfa(
        _members(starts, states),
        [(source, None if a in empty else a, target) for source, a, target in moves],
        accepting=_members(final, states),
        name=" ".join(section.names("name")),
        states=states,
        letters=[letter for letter in letters if letter not in empty],
    )
    notes += undeclared("states", states, declared)
    notes += undeclared("letters", [symbol.name for symbol in nfa.symbols[1:]], letters)
    return replace(nfa, notes=tuple(notes))


def _refuse_unsupported(section: Section) -> None:
    machine, _, alphabet = section.type.partition("-")
    if machine not in ("nfa", "dfa"):
        kinds = {"afa": "an alternating automaton", "nft": "a nondeterministic transducer"}
        what = kinds.get(machine, f"an automaton of type {machine.upper()}")
    elif alphabet != "explicit":
        what = f"an automaton whose alphabet is {alphabet or 'of no stated type'}"
    elif any(key.startswith(("tracks", "alias")) for key in section.keys):
        what = "an automaton with tracks or aliases"
    else:
        return
    raise InputError(f"this is {what}; only @NFA-explicit can be read", section.path, section.line)


def _move(section: Section, tokens: list[str], line: int) -> tuple[str, str, str]:
    """`source letter target`, or `source letter & target`."""
    if len(tokens) == 4 and tokens[2] == "&":
        tokens = [*tokens[:2], tokens[3]]
    if len(tokens) != 3 or _SIGNS.intersection(tokens) or tokens[1] in ("\\true", "\\false"):
        cause = "expected a move such as: source a target; quote a name that holds & | ! ( ) or #"
        raise InputError(cause, section.path, line)
    source, letter, target = (section.name(token, line) for token in tokens)
    return source, letter, target


def _formulas(section: Section, key: str) -> list[tuple[list[str], bool]]:
    """For each line of the key: the states that it names, and whether it means all the others."""
    found: list[tuple[list[str], bool]] = []
    for line, tokens in section.keys.get(key, []):
        shape = "".join(token if token in _SIGNS else "q" for token in tokens)
        if "!(" not in shape:
            shape = shape.replace("(", "").replace(")", "")
        names = [section.name(token, line) for token in tokens if token not in _SIGNS]
        if tokens in (["\\true"], ["\\false"]):
            found.append(([], tokens == ["\\true"]))
        elif re.fullmatch(r"(q(\|?q)*+)?|!q(&!q)*+", shape) and not {"\\true", "\\false"} & {
            *tokens
        }:
            found.append((names, "!" in shape))
        else:
            cause = f"%{key.title()} must list states (p q, or p | q) or exclude them (!p & !q)"
            raise InputError(cause, section.path, line)
    return found


def _members(formulas: list[tuple[list[str], bool]], states: list[str]) -> list[str]:
    members = {q for names, negated in formulas if not negated for q in names}
    if exclusions := [set(names) for names, negated in formulas if negated]:
        members |= set(states) - set.intersection(*exclusions)
    return [q for q in states if q in members]
