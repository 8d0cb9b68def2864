"""From a nondeterministic acceptor to the minimal deterministic one, within a budget.

The plain subset construction is often the quickest way, but it can explode where the result is
tiny; simulation prevents that, and costs at least the square of the states. So the two run in
turns, and if simulation ends first the construction starts again with its help.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from symta.arrays import Flags, Indices
from symta.automata.graphs import derivable, descendants, in_order
from symta.automata.machine import ACCEPT, ACCEPTOR_OUTPUTS, REJECT, Automaton, Rules
from symta.automata.names import counted
from symta.automata.simulation import Search, downward, row_classes, upward
from symta.automata.subsets import Construction
from symta.errors import LimitError
from symta.structures.symbol import START, Symbol

Rule = tuple[int, tuple[int, ...], int]  # The symbol, the children and the target, by number.
Progress = Callable[[int, int], object]  # Told the subsets found and the steps spent so far.

_MAX_SIMULATED_STATES = 8192  # A relation takes a byte for each pair.
_STEPS_PER_REPORT = 500_000
_STEPS_PER_TURN = 20_000


@dataclass(frozen=True)
class Nondeterministic:
    """A bottom-up acceptor that may have several rules for one left side."""

    name: str
    states: tuple[str, ...]
    symbols: tuple[Symbol, ...]
    rules: tuple[Rule, ...]  # No rule occurs twice.
    accepting: frozenset[int]
    words: bool = False  # Then each start state is the target of a rule for START.
    empty_moves: tuple[tuple[int, int], ...] = ()
    notes: tuple[str, ...] = ()  # What its reader has to say about the file.

    @property
    def is_deterministic(self) -> bool:
        left_sides = {rule[:2] for rule in self.rules}
        starts = not self.words or (self.symbols.index(START), ()) in left_sides
        return starts and not self.empty_moves and len(left_sides) == len(self.rules)


def determinise(nfa: Nondeterministic, budget: int, progress: Progress | None = None) -> Automaton:
    """The minimal partial deterministic acceptor of the same language, with states q0, q1, ..."""
    job = _Job(nfa)
    spent = reported = 0
    for steps in job.run():
        spent, subsets = spent + steps, len(job.construction.subsets)
        if spent > budget:
            raise LimitError(
                f"determinisation passed its budget of {budget:,} steps, having found "
                f"{counted(subsets, 'subset')} of the {counted(len(nfa.states), 'state')}; "
                "raise the budget to go further"
            )
        if progress is not None and spent >= reported + _STEPS_PER_REPORT:
            progress(subsets, reported := spent)
    accepting, found = job.construction.minimal()
    tables = [np.empty((0, symbol.rank + 1), dtype=np.int64) for symbol in nfa.symbols]
    for f, table in zip(job.used, found, strict=True):
        tables[f] = table
    if nfa.words and not len(accepting):  # Even the empty language has a start state.
        accepting = np.zeros(1, dtype=bool)
        tables[nfa.symbols.index(START)] = np.zeros((1, 1), dtype=np.int64)
    outputs = np.where(accepting, ACCEPT, REJECT)
    return Automaton(
        name=nfa.name,
        kind="acceptor",
        states=tuple(f"q{k}" for k in range(len(outputs))),
        symbols=nfa.symbols,
        outputs=ACCEPTOR_OUTPUTS,
        rules=tuple(Rules(t[:, :-1], t[:, -1], outputs[t[:, -1]]) for t in tables),
        state_outputs=outputs,
        words=nfa.words,
    )


class _Job:
    """One determinisation. `construction` is the one under way, and at the end the finished one."""

    def __init__(self, nfa: Nondeterministic) -> None:
        self.nfa = nfa
        self.used = sorted({symbol for symbol, _, _ in nfa.rules})
        self.construction = Construction(np.zeros(0, dtype=bool), [])

    def run(self) -> Search[None]:
        accepting, tables = _useful(*(yield from _tables(self.nfa, self.used)))
        self.construction = Construction(accepting, tables)
        plain = self.construction.explore()
        if len(accepting) > _MAX_SIMULATED_STATES:
            yield from plain
            return
        reduction, lead = _reduced(accepting, tables), 0
        for steps in plain:
            yield steps
            lead += steps
            while lead > _STEPS_PER_TURN:
                try:
                    steps = next(reduction)
                except StopIteration as finished:
                    self.construction = finished.value
                    yield from self.construction.explore()
                    return
                yield steps
                lead -= steps


def _tables(nfa: Nondeterministic, used: list[int]) -> Search[tuple[Flags, list[Indices]]]:
    """The used symbols' tables, each rule continued along the empty moves from its target."""
    onward = defaultdict(list)
    for source, target in nfa.empty_moves:
        onward[source].append(target)
    matters = nfa.accepting.union(*(children for _, children, _ in nfa.rules))
    closures: dict[int, list[int]] = {}
    rows: list[list[int]] = [[] for _ in nfa.symbols]
    for symbol, children, target in nfa.rules:
        if target not in onward:
            rows[symbol] += *children, target
            continue
        if target not in closures:
            queue, seen = [target], {target}
            for state in queue:
                fresh = [q for q in onward.get(state, ()) if q not in seen]
                seen.update(fresh)
                queue += fresh
                yield 4 + len(onward.get(state, ()))
            closures[target] = [q for q in queue if q in matters]
        for state in closures[target]:
            rows[symbol] += *children, state
        yield 12 * len(closures[target])
    tables = [np.array(rows[f], np.int64).reshape(-1, nfa.symbols[f].rank + 1) for f in used]
    return np.isin(np.arange(len(nfa.states)), list(nfa.accepting)), tables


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
