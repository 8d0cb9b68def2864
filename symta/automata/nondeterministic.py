"""Nondeterministic acceptors, and from one to the minimal deterministic one, within a budget.

The plain subset construction is often the quickest way, but it can explode where the result is
tiny; simulation prevents that, and costs at least the square of the states. So the two run in
turns, and if simulation ends first the construction starts again with its help.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache

import numpy as np

from symta.arrays import Flags, Indices
from symta.automata.build import Alphabet, ranked_alphabet
from symta.automata.draft import EMPTY, OUTPUT, Draft, unsupported
from symta.automata.graphs import derivable, descendants, in_order, joined
from symta.automata.machine import ACCEPT, KIND_NAMES, REJECT, Automaton, Rules
from symta.automata.simulation import Search, downward, row_classes, upward
from symta.automata.subsets import Construction
from symta.errors import LimitError
from symta.limits import DETERMINISATION_BUDGET
from symta.structures.symbol import START, word_symbols
from symta.text import counted

Progress = Callable[[int, int], object]  # Told the subsets found and the steps spent so far.

_MAX_SIMULATED_STATES = 8192  # A relation takes a byte for each pair.
_STEPS_PER_REPORT = 500_000
_STEPS_PER_TURN = 20_000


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
    empty = tables.pop(EMPTY)
    accepting, found = _determinised(nfa.final, [tables[f] for f in used], empty, budget, progress)
    tables |= zip(used, found, strict=True)
    if nfa.words and not len(accepting):  # Even the empty language has a start state.
        accepting, tables[START] = np.array([False]), np.array([[0]])
    outputs = np.where(accepting, ACCEPT, REJECT)
    rules = [Rules(t[:, :-1], t[:, -1], outputs[t[:, -1]]) for t in tables.values()]
    before = f"{counted(len(nfa.state), 'state')}, {counted(given, 'rule')}"
    after = f"{counted(len(outputs), 'state')} and {counted(sum(map(len, rules)), 'rule')}"
    note = f"nondeterministic ({before}): determinised and minimised to {after}"
    return nfa.with_rules([f"q{k}" for k in range(len(outputs))], outputs, rules, note)


def _determinised(
    accepting: Flags, tables: list[Indices], empty: Indices, budget: int, progress: Progress | None
) -> tuple[Flags, list[Indices]]:
    """The minimal partial deterministic acceptor of the same language, in the same form.

    A table's row holds the children and then the target. `empty` is that of the empty moves.
    """
    spent = reported = 0
    construction = Construction(accepting[:0], [])

    def spend(steps: int) -> int:
        nonlocal spent, reported
        if (spent := spent + steps) > budget:
            raise LimitError(
                f"determinisation passed its budget of {budget:,} steps, having found "
                f"{counted(len(construction.subsets), 'subset')} of the "
                f"{counted(len(accepting), 'state')}; raise the budget to go further"
            )
        if progress is not None and spent >= reported + _STEPS_PER_REPORT:
            progress(len(construction.subsets), reported := spent)
        return steps

    if len(empty):
        tables = _continued(accepting, tables, empty, spend)
    useful = _useful(accepting, tables)
    construction, reduction, lead = Construction(*useful), _reduced(*useful), 0
    try:
        for steps in construction.explore():
            lead += spend(steps)
            while lead > _STEPS_PER_TURN and len(construction.accepting) <= _MAX_SIMULATED_STATES:
                lead -= spend(next(reduction))
    except StopIteration as finished:
        construction = finished.value
        for steps in construction.explore():
            spend(steps)
    return construction.minimal()


def _continued(
    accepting: Flags, tables: list[Indices], empty: Indices, spend: Callable[[int], int]
) -> list[Indices]:
    """Each rule, continued along the empty moves from its target."""
    onward = defaultdict(list)
    for source, target in empty.tolist():
        onward[source].append(target)
    matters = accepting.copy()
    matters[joined(table[:, :-1].ravel() for table in tables)] = True

    @cache
    def closure(target: int) -> list[int]:
        queue, seen = [target], {target}
        for state in queue:
            queue += [q for q in onward[state] if q not in seen]
            seen.update(onward[state])
        spend(sum(4 + len(onward[state]) for state in queue))
        return [q for q in queue if matters[q]]

    def continued(table: Indices) -> Iterator[int]:
        for *children, target in table.tolist():
            ends = closure(target) if onward[target] else [target]
            spend(12 * len(ends) * bool(onward[target]))
            for end in ends:
                yield from (*children, end)

    return [np.fromiter(continued(table), np.int64).reshape(-1, table.shape[1]) for table in tables]


def _useful(accepting: Flags, tables: list[Indices]) -> tuple[Flags, list[Indices]]:
    """Keep the states that occur in some accepting run."""
    reached = derivable(len(accepting), [(t[:, :-1], t[:, -1]) for t in tables])
    tables = [t[reached[t].all(axis=1)] for t in tables]
    roots = np.flatnonzero(accepting & reached)
    kept = descendants(len(accepting), roots, [(t[:, :-1], t[:, -1]) for t in tables])
    number = kept.cumsum() - 1
    return accepting[kept], [number[t[kept[t[:, -1]]]] for t in tables]


def _reduced(accepting: Flags, tables: list[Indices]) -> Search[Construction]:
    """Merge the states that simulate each other downwards, then find the upward simulation."""
    siblings = np.eye(len(accepting), dtype=bool)
    if any(table.shape[1] > 2 and len(table) for table in tables):
        siblings = yield from downward(len(accepting), tables)
        merged = row_classes(siblings)
        first = np.unique(merged, return_index=True)[1]
        accepting = np.isin(np.arange(len(first)), merged[accepting])
        tables = [in_order(merged[table]) for table in tables]
        siblings = siblings[np.ix_(first, first)]
    return Construction(accepting, tables, (yield from upward(accepting, tables, siblings)))
