"""From a nondeterministic acceptor to the minimal deterministic one, within a budget.

The plain subset construction is often the quickest way, but it can explode where the result is
tiny; simulation prevents that, and costs at least the square of the states. So the two run in
turns, and if simulation ends first the construction starts again with its help.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from symta.arrays import Flags, Indices
from symta.automata.graphs import derivable, descendants, in_order, joined
from symta.automata.simulation import Search, downward, row_classes, upward
from symta.automata.subsets import Construction
from symta.errors import LimitError
from symta.text import counted

Progress = Callable[[int, int], object]  # Told the subsets found and the steps spent so far.

_MAX_SIMULATED_STATES = 8192  # A relation takes a byte for each pair.
_STEPS_PER_REPORT = 500_000
_STEPS_PER_TURN = 20_000


def determinise(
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
