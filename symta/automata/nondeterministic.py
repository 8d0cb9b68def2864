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
    rules: Iterable[tuple[str, Iterable[Hashable], Hashable]],
    *,
    accepting: Iterable[Hashable],
    name: str = "automaton",
    states: Iterable[Hashable] = (),
    symbols: Alphabet = (),
) -> Nondeterministic:
    """A tree acceptor from rules `(symbol, child_states, target)`.

    `states` and `symbols` come first in the order; whatever else is mentioned follows them.
    """
    state, symbol = Numbering(states), Numbering(ranked_alphabet(symbols))
    numbered: dict[Rule, None] = {}
    for label, below, target in rules:
        children = tuple([state[child] for child in below])
        numbered[symbol[str(label), len(children)], children, state[target]] = None
    final = frozenset([state[q] for q in accepting])
    alphabet = ranked_alphabet(list(symbol))  # type: ignore[arg-type]
    return Nondeterministic(name, distinct_names(state), alphabet, tuple(numbered), final)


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
    starts, moves = list(starts), list(transitions)
    state = Numbering([*states, *starts, *(q for p, _, r in moves for q in (p, r))])
    rules: list[tuple[str, Iterable[Hashable], Hashable]] = [(START.name, (), q) for q in starts]
    rules += [(letter, (p,), q) for p, letter, q in moves if letter is not None]
    nfa = tree_nfa(
        rules, accepting=accepting, name=name, states=state, symbols=word_symbols(letters)
    )
    empty = {(state[p], state[q]): None for p, letter, q in moves if letter is None and p != q}
    return replace(nfa, words=True, empty_moves=tuple(empty))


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
