"""Nondeterministic acceptors, which become deterministic before anything else is done."""

from collections.abc import Hashable, Iterable

import numpy as np

from symta.automata.build import Alphabet, ranked_alphabet
from symta.automata.determinisation import Progress, determinise
from symta.automata.draft import EMPTY, OUTPUT, Draft, unsupported
from symta.automata.machine import (
    ACCEPT,
    ACCEPTOR_OUTPUTS,
    KIND_NAMES,
    REJECT,
    Automaton,
    Rules,
    Source,
)
from symta.limits import DETERMINISATION_BUDGET
from symta.structures.symbol import START, word_symbols
from symta.text import counted


def tree_nfa(
    rules: Iterable[tuple[str, Iterable[Hashable], Hashable]],
    *,
    accepting: Iterable[Hashable],
    name: str = "automaton",
    states: Iterable[Hashable] = (),
    symbols: Alphabet = (),
) -> Draft:
    """A tree acceptor from rules `(symbol, child_states, target)`.

    `states` and `symbols` come first in the order; whatever else is mentioned follows them.
    """
    stated = ((str(label), tuple(below), target, None, None) for label, below, target in rules)
    alphabet = ranked_alphabet(symbols)
    return Draft("acceptor", stated, None, states, list(accepting), symbols=alphabet, name=name)


def word_nfa(
    starts: Iterable[Hashable],
    transitions: Iterable[tuple[Hashable, str | None, Hashable]],
    *,
    accepting: Iterable[Hashable],
    name: str = "automaton",
    states: Iterable[Hashable] = (),
    letters: Iterable[str] = (),
) -> Draft:
    """A word acceptor from moves `(source, letter, target)`; the letter None is an empty move."""
    moves = ((a if a is None else str(a), (p,), q, None, None) for p, a, q in transitions)
    alphabet = word_symbols(letters)
    return Draft("acceptor", moves, starts, states, list(accepting), symbols=alphabet, name=name)


def resolve(
    nfa: Draft | Automaton, budget: int = DETERMINISATION_BUDGET, progress: Progress | None = None
) -> Automaton:
    """The machine as it stands if it is deterministic, and otherwise the minimal acceptor.

    Its states are then q0, q1, ..., and `source.notes` says what was done. Past `budget` steps, a
    LimitError says how far it got.
    """
    if isinstance(nfa, Automaton):
        return nfa
    if (choice := nfa.choice()) is None:
        return nfa.automaton()
    if nfa.kind != "acceptor" or nfa.sink is not None:
        what = KIND_NAMES[nfa.kind] + " with a sink" * (nfa.sink is not None)
        raise unsupported(f"a nondeterministic {what} ({choice[0]})", choice[1])
    tables = {symbol: table[:, :OUTPUT] for symbol, table in nfa.tables.items()}
    used = [symbol for symbol in nfa.symbol if len(tables[symbol])]
    given = sum(map(len, tables.values()))
    accepting, found = determinise(
        nfa.final, [tables[symbol] for symbol in used], tables.pop(EMPTY), budget, progress
    )
    tables |= zip(used, found, strict=True)
    if nfa.words and not len(accepting):  # Even the empty language has a start state.
        accepting, tables[START] = np.array([False]), np.array([[0]])
    outputs = np.where(accepting, ACCEPT, REJECT)
    rules = tuple(Rules(t[:, :-1], t[:, -1], outputs[t[:, -1]]) for t in tables.values())
    note = (
        f"nondeterministic ({counted(len(nfa.state), 'state')}, {counted(given, 'rule')}): "
        f"determinised and minimised to {counted(len(outputs), 'state')} "
        f"and {counted(sum(map(len, rules)), 'rule')}"
    )
    return Automaton(
        name=nfa.name,
        kind="acceptor",
        states=tuple(f"q{k}" for k in range(len(outputs))),
        symbols=nfa.alphabet,
        outputs=ACCEPTOR_OUTPUTS,
        rules=rules,
        state_outputs=outputs,
        words=nfa.words,
        source=Source(notes=(*nfa.notes, note)),
    )
