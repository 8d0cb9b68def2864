"""The VATA format: tree automata (@NTA) and word automata (@NFA)."""

from dataclasses import replace

from symta.automata.nondeterministic import Nondeterministic
from symta.errors import InputError
from symta.formats import mata
from symta.formats.declarations import NamedRule, check_rank, tree_acceptor
from symta.formats.hints import Hints
from symta.formats.sections import Section, read_section, section_type


def recognises(text: str) -> bool:
    return bool(section_type(text)) and not mata.recognises(text)


def read(text: str, hints: Hints) -> Nondeterministic:
    section = read_section(text)
    if section.type in ("nta", "dta"):
        return _trees(section)
    if section.type in ("nfa", "dfa"):
        section.require("initial", "start states")
        section.require("final", "accepting states")
        return mata.word_acceptor(section, hints)
    raise section.refusal("@NTA and @NFA")


def _trees(section: Section) -> Nondeterministic:
    section.require("root", "accepting states")
    nfa = tree_acceptor(
        " ".join(section.names("name")),
        section.names("alphabet"),
        section.names("states"),
        section.names("root"),
        [_tree_rule(section, tokens, line) for line, tokens in section.body],
    )
    return replace(nfa, notes=(*nfa.notes, *section.unread({"name", "states", "alphabet", "root"})))


def _tree_rule(section: Section, tokens: list[str], line: int) -> NamedRule:
    """`parent symbol (children)`; with one child or none, the brackets may be left out."""
    bracketed = tokens[2:3] == ["("] and tokens[-1] == ")"
    if not bracketed and (len(tokens) not in (2, 3) or tokens[-1] == "("):
        raise InputError("expected a rule such as: parent f (left right)", line=line)
    below = tokens[3:-1] if bracketed else tokens[2:]
    if any("," in token and token[0] != '"' for token in below):
        cause = "children are separated by spaces; quote a name that holds a comma"
        raise InputError(cause, line=line)
    target, symbol, *children = (section.name(token, line) for token in (*tokens[:2], *below))
    check_rank(symbol, len(children), line)
    return symbol, children, target
