"""State splitting (Carrasco and Forcada, eqs. 13-18): one state for each rule."""

from symta.automata.machine import Automaton
from symta.automata.names import distinct_names, term


def split_state_names(automaton: Automaton) -> tuple[str, ...]:
    """A distinct name, such as `f(p,q)`, for each rule: symbol by symbol, then row by row."""
    return distinct_names(
        term(symbol.name, [automaton.states[q] for q in children])
        for symbol, rules in zip(automaton.symbols, automaton.rules, strict=True)
        for children in rules.children.tolist()
    )
