"""The headers of Timbuk and VTF files, which tools leave empty or get wrong. The rules decide."""

import re
from collections.abc import Container, Hashable, Iterable

from symta.automata.draft import Draft, Rule
from symta.limits import MAX_RANK
from symta.structures.symbol import Symbol, is_word_alphabet
from symta.text import listed

RANKED = re.compile(r"(.+):([0-9]{1,9})")


def tree_acceptor(
    name: str, ops: list[str], states: list[str], final: list[str], rules: list[Rule]
) -> Draft:
    """The acceptor with these rules and as much of the header as they do not contradict."""
    used = states_in(rules)
    states, final = plain_states(states, used), plain_states(final, used)
    symbols, notes = _alphabet(ops, set(map(Symbol._make, {(r[0], len(r[1])) for r in rules})))
    if idle := [q for q in final if q not in used]:
        notes.append(f"no rule mentions these accepting states: {listed(idle)}")
    draft = Draft("acceptor", rules, None, states, final, symbols=symbols, name=name)
    draft.words = is_word_alphabet(draft.alphabet)
    draft.notes = notes + undeclared("states", draft.state, states)
    return draft


def states_in(rules: list[Rule]) -> set[Hashable]:
    return {q for _, below, target, _, _ in rules for q in (*below, target)}


def plain_states(tokens: list[str], used: Container[Hashable]) -> list[str]:
    """State names without the rank in `q:0`, unless the rules spell them with it."""
    return [q if q in used or not (ranked := RANKED.fullmatch(q)) else ranked[1] for q in tokens]


def undeclared(what: str, found: Iterable[str], declared: Iterable[str]) -> list[str]:
    """A note of what a header omits, which may be a slip. An empty header omits nothing."""
    known = set(declared)
    missing = [name for name in found if name not in known]
    note = f"{what} missing from the header were added: {listed(missing)}"
    return [note] if known and missing else []


def _alphabet(ops: list[str], used: set[Symbol]) -> tuple[list[Symbol], list[str]]:
    """An unused declaration stands, unless rules use its name at a rank that is not declared."""
    names = {symbol.name for symbol in used}
    matches = [(op, RANKED.fullmatch(op)) for op in dict.fromkeys(ops)]
    declared = [Symbol(ranked[1], int(ranked[2])) for _, ranked in matches if ranked]
    unranked = [op for op, ranked in matches if not ranked]
    doubted = {symbol.name for symbol in used.difference(declared)}
    wrong = {
        s: None for s in declared if s not in used and (s.name in doubted or s.rank > MAX_RANK)
    }
    notes = undeclared("symbols", sorted(names), [*(s.name for s in declared), *unranked])
    if wrong:
        dropped = listed([f"{name}:{rank}" for name, rank in wrong])
        notes.append(f"the header's ranks do not fit the rules and were set aside: {dropped}")
    if unknown := [op for op in unranked if op not in names]:
        notes.append(f"symbols with no rank and no rule were left out: {listed(unknown)}")
    return [symbol for symbol in declared if symbol not in wrong], notes
