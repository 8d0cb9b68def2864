"""Nondeterministic acceptors, which become deterministic before anything else is done."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from symta.automata.build import Alphabet, from_table, ranked_alphabet, word_symbols
from symta.automata.determinisation import Nondeterministic, Progress, Rule, determinise
from symta.automata.machine import Automaton, Source
from symta.automata.names import Numbering, counted, distinct_names
from symta.limits import DETERMINISATION_BUDGET
from symta.structures.symbol import START


def tree_nfa(
    rules: Iterable[tuple[str | None, Iterable[Hashable], Hashable]],
    *,
    accepting: Iterable[Hashable],
    name: str = "automaton",
    states: Iterable[Hashable] = (),
    symbols: Alphabet = (),
) -> Nondeterministic:
    """A tree acceptor from rules `(symbol, child_states, target)`; None is an empty move.

    `states` and `symbols` come first in the order; whatever else is mentioned follows them.
    """
    state, symbol = Numbering(states), Numbering(ranked_alphabet(symbols))
    numbered: dict[Rule, None] = {}
    empty: dict[tuple[int, int], None] = {}
    for label, below, target in rules:
        children = tuple([state[child] for child in below])
        if label is not None:
            numbered[symbol[str(label), len(children)], children, state[target]] = None
        elif children[0] != state[target]:
            empty[children[0], state[target]] = None
    final = frozenset([state[q] for q in accepting])
    alphabet = ranked_alphabet(list(symbol))  # type: ignore[arg-type]
    names = distinct_names(state)
    return Nondeterministic(name, names, alphabet, (*numbered,), final, empty_moves=(*empty,))


def word_nfa(
    starts: Iterable[Hashable],
    transitions: Iterable[tuple[Hashable, str | None, Hashable]],
    *,
    accepting: Iterable[Hashable],
    name: str = "automaton",
    states: Iterable[Hashable] = (),
    letters: Iterable[str] = (),
) -> Nondeterministic:
    """A word acceptor from moves `(source, letter, target)`; the letter None is an empty move."""
    rules = [*((START.name, (), q) for q in starts), *((a, (p,), q) for p, a, q in transitions)]
    symbols = word_symbols(letters)
    nfa = tree_nfa(rules, accepting=accepting, name=name, states=states, symbols=symbols)
    return replace(nfa, words=True)


def resolve(
    nfa: Nondeterministic | Automaton,
    budget: int = DETERMINISATION_BUDGET,
    progress: Progress | None = None,
) -> Automaton:
    """The acceptor as it stands if it is deterministic, and otherwise the minimal one.

    `source.notes` says what was done. Past `budget` steps, a LimitError says how far it got.
    """
    if isinstance(nfa, Automaton):
        return nfa
    if nfa.is_deterministic:
        automaton = from_table(
            {(nfa.symbols[f].name, *children): target for f, children, target in nfa.rules},
            accepting=nfa.accepting,
            name=nfa.name,
            states=range(len(nfa.states)),
            symbols=nfa.symbols,
        )
        return replace(
            automaton, states=nfa.states, words=nfa.words, source=Source(notes=nfa.notes)
        )
    automaton = determinise(nfa, budget, progress)
    moves = len(nfa.empty_moves) + len(nfa.rules)
    note = (
        f"nondeterministic ({counted(len(nfa.states), 'state')}, {counted(moves, 'rule')}): "
        f"determinised and minimised to {counted(len(automaton.states), 'state')} "
        f"and {counted(automaton.rule_count, 'rule')}"
    )
    return replace(automaton, source=Source(notes=(*nfa.notes, note)))
