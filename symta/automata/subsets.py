"""The subset construction."""

from dataclasses import replace

from symta.automata.build import from_table
from symta.automata.machine import Automaton
from symta.automata.nondeterministic import Nondeterministic, Progress
from symta.automata.operations import minimise
from symta.errors import LimitError


def determinise(nfa: Nondeterministic, budget: int, progress: Progress | None) -> Automaton:
    def closed(states: set[int]) -> frozenset[int]:
        while more := {q for p, q in nfa.empty_moves if p in states} - states:
            states |= more
        return frozenset(states)

    by_symbol = [[rule for rule in nfa.rules if rule[0] == f] for f in range(len(nfa.symbols))]
    table: dict = {}
    found: dict[frozenset[int], int] = {}
    size = -1
    while size < len(found):
        size, subsets = len(found), list(found)
        for symbol, rules in zip(nfa.symbols, by_symbol, strict=True):
            partial = [((), (1 << len(rules)) - 1)] if rules else []
            for i in range(symbol.rank):
                masks = [sum(1 << r for r, x in enumerate(rules) if x[1][i] in s) for s in subsets]
                partial = [
                    ((*t, k), m & n) for t, m in partial for k, n in enumerate(masks) if m & n
                ]
            targets = {
                m: closed({x[2] for r, x in enumerate(rules) if m >> r & 1})
                for m in {m for _, m in partial}
            }
            for children, mask in partial:
                table[symbol.name, *children] = found.setdefault(targets[mask], len(found))
            if len(table) > budget:
                raise LimitError(f"determinisation stopped after {len(found)} subsets")
    accepting = [k for subset, k in found.items() if subset & nfa.accepting]
    automaton = from_table(table, accepting=accepting, name=nfa.name, symbols=nfa.symbols)
    automaton = minimise(replace(automaton, words=nfa.words))
    return replace(automaton, states=tuple(f"q{k}" for k in range(len(automaton.states))))
