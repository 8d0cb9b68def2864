"""The explicit word automata of the Mata library (@NFA-explicit), which include VTF's @NFA."""

import re

from symta.automata.draft import Draft
from symta.automata.nondeterministic import word_nfa
from symta.errors import InputError
from symta.formats.declarations import plain_states, undeclared
from symta.formats.hints import Hints
from symta.formats.labels import EPSILON
from symta.formats.sections import Section, read_section, section_type

_EPSILON = re.compile(EPSILON, re.I)
_CONSTANT = re.compile(r"\\?(true|false)", re.I)  # Older versions write no backslash.
_SCHEMES = ("auto", "enum", "marked", "numbers", "chars", "utf")
_KEYS = {"name", "initial", "final", "epsilon", "states", "alphabet"} | {
    f"{thing}-{scheme}" for thing in ("states", "alphabet", "nodes") for scheme in _SCHEMES
}


def recognises(text: str) -> bool:
    return section_type(text).endswith(("-explicit", "-bits", "-intervals"))


def read(text: str, hints: Hints) -> Draft:
    section = read_section(text, formulas=True)
    if section.type not in ("nfa-explicit", "dfa-explicit"):
        raise section.refusal("@NFA-explicit")
    if any(key.startswith(("tracks", "alias")) for key in section.keys):
        raise InputError("automata with tracks or aliases cannot be read", line=section.line)
    return word_acceptor(section, hints)


def word_acceptor(section: Section, hints: Hints, required: bool = False) -> Draft:
    # Mata omits an empty list, but among unknown keys one may be misspelt.
    if (notes := section.unread(_KEYS)) or required:
        section.require("initial", "start states")
        section.require("final", "accepting states")
    moves = [_move(section, tokens, line) for line, tokens in section.body]
    used = dict.fromkeys(q for source, _, target in moves for q in (source, target))
    declared = plain_states(section.names("states-enum", "states"), used)
    letters = section.names("alphabet-enum", "alphabet")
    empty = set(section.names("epsilon"))
    if hints.epsilon is not None:
        empty |= {hints.epsilon} - {"none"}
    elif not empty:
        empty = set(filter(_EPSILON.fullmatch, {a for _, a, _ in moves if a} - set(letters)))
        notes += [f"{a} reads nothing; --epsilon none makes it a letter" for a in sorted(empty)]

    known = {*declared, *used}
    starts, final = _formulas(section, "initial", known), _formulas(section, "final", known)
    first, last = ([q for names, _ in lines for q in names] for lines in (starts, final))
    states = list(dict.fromkeys([*declared, *first, *used, *last]))
    nfa = word_nfa(
        initial := _members(starts, states),
        [(source, None if a in empty else a, target) for source, a, target in moves],
        accepting=_members(final, states),
        name=" ".join(section.names("name")),
        states=states,
        letters=[letter for letter in letters if letter not in empty],
    )
    notes += nfa.doubts() if initial else ["no state is initial, so every word is rejected"]
    notes += undeclared("states", states, declared)
    nfa.notes = notes + undeclared("letters", [name for name, _ in nfa.alphabet[1:]], letters)
    return nfa


def _move(section: Section, tokens: list[str], line: int) -> tuple[str, str | None, str]:
    """`source letter target`, `source letter & target`, or `source () target` for no letter."""
    match tokens:
        case [source, "(", ")", target]:
            return section.name(source, line), None, section.name(target, line)
        case [p, a, q] | [p, a, "&", q] if a not in ("\\true", "\\false"):
            return section.name(p, line), section.name(a, line), section.name(q, line)
    cause = "expected a move such as: source a target; quote a name that holds & | ! ( ) or #"
    raise InputError(cause, line=line)


def _formulas(section: Section, key: str, known: set[str]) -> list[tuple[list[str], bool]]:
    """For each line of the key: the states that it names, and whether it means all the others."""
    found: list[tuple[list[str], bool]] = []
    signs = set(section.signs)
    for line, tokens in section.keys.get(key, []):
        shape = "".join(token if token in signs else "q" for token in tokens)
        if "!(" not in shape:
            shape = shape.replace("(", "").replace(")", "")
        names = plain_states([section.name(t, line) for t in tokens if t not in signs], known)
        # Mata lists isolated states too, by number. Any other stray word may mean a set of them.
        stray = [q for q in names if q not in known and not re.search(r"\d", q)]
        if shape == "q" and stray and (constant := _CONSTANT.fullmatch(stray[0])):
            found.append(([], constant[1].lower() == "true"))
        elif not re.fullmatch(r"(q(\|?q)*+)?|!q(&!q)*+", shape):
            cause = f"%{key.title()} must list states (p q, or p | q) or exclude them (!p & !q)"
            raise InputError(cause, line=line)
        elif stray and section.body:
            cause = f"no move mentions {stray[0]}; if it is a state, list it under %States"
            raise InputError(f"{cause}, and for all states write \\true", line=line)
        else:
            found.append((names, "!" in shape))
    return found


def _members(formulas: list[tuple[list[str], bool]], states: list[str]) -> list[str]:
    members = {q for names, negated in formulas if not negated for q in names}
    if exclusions := [set(names) for names, negated in formulas if negated]:
        members |= set(states) - set.intersection(*exclusions)
    return [q for q in states if q in members]
