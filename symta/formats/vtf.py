"""The VATA format: tree automata (@NTA) and word automata (@NFA)."""

from symta.automata.draft import Draft, Rule
from symta.errors import InputError
from symta.formats import mata
from symta.formats.declarations import tree_acceptor
from symta.formats.hints import Hints
from symta.formats.sections import Section, read_section, section_type

_TREE_KEYS = ("name", "alphabet", "states", "root")


def recognises(text: str) -> bool:
    return bool(section_type(text)) and not mata.recognises(text)


def read(text: str, hints: Hints) -> Draft:
    section = read_section(text)
    if section.type in ("nfa", "dfa"):
        return mata.word_acceptor(section, hints, required=True)
    if section.type not in ("nta", "dta"):
        raise section.refusal("@NTA and @NFA")
    section.require("root", "accepting states")
    name, ops, states, roots = map(section.names, _TREE_KEYS)
    rules = [_tree_rule(section, tokens, line) for line, tokens in section.body]
    draft = tree_acceptor(" ".join(name), ops, states, roots, rules)
    draft.notes += section.unread(_TREE_KEYS)
    return draft


def _tree_rule(section: Section, tokens: list[str], line: int) -> Rule:
    """`parent symbol (children)`; with one child or none, the brackets may be left out."""
    bracketed = tokens[2:3] == ["("] and tokens[-1] == ")"
    if not bracketed and (len(tokens) not in (2, 3) or tokens[-1] == "("):
        raise InputError("expected a rule such as: parent f (left right)", line=line)
    below = tokens[3:-1] if bracketed else tokens[2:]
    if any("," in token and token[0] != '"' for token in below):
        cause = "children are separated by spaces; quote a name that holds a comma"
        raise InputError(cause, line=line)
    target, symbol, *children = (section.name(token, line) for token in (*tokens[:2], *below))
    return symbol, children, target, None, line
