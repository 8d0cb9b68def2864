"""Refine a table on short inputs: walks upwards from each of its states."""

from contextlib import suppress
from copy import copy

import numpy as np

from symta.automata.machine import Automaton
from symta.errors import LimitError
from symta.prover.extraction.table import Table
from symta.prover.refute.vectors import Numbered, pruned

WALKS_A_STATE, LEAST_WALKS, MOST_WALKS = 32, 256, 4096
WORD_STEPS, TREE_STEPS = 8, 3
STRAY_SHARE = 1 / 400  # Of the answers, in which a network may leave an automaton that it follows.

Stages = list[tuple[Table, float]]  # Each with the share of answers that it got wrong.


def settle(table: Table) -> tuple[Stages, bool]:
    """Refine until short inputs show nothing new, and say whether that came within the limits."""
    stages = Stages()
    with suppress(LimitError):
        while True:
            share, nodes, column = _walked(table, thorough=False)
            stages.append((copy(table), share))
            if share <= STRAY_SHARE:
                share, nodes, column = _walked(table, thorough=True)
            if not share or not table.refine(nodes, column):
                return stages, True
    return stages, False


def likeness(stages: Stages, most: int, finest: bool) -> tuple[Automaton, float, bool]:
    """Unless the `finest` is wanted: the first that the network follows, or a small, near one.
    A counter follows each of its stages, and so has no automaton of its own."""
    counts = len(stages) > 4 and all(share <= STRAY_SHARE for _, share in stages[-4:])
    near = sorted(stages, key=lambda s: s[1] * (s[1] > STRAY_SHARE) * len(s[0].state_rows))
    for table, share in reversed(stages) if finest else near:
        if len((automaton := table.automaton()).states) <= most:
            return automaton, share, share <= STRAY_SHARE and not counts
    raise LimitError("no automaton was found within the limits; raise max_states or the effort")


def _walked(table: Table, thorough: bool) -> tuple[float, Numbered, int]:
    """The share of answers that are not the table's, the smallest such input, and its column.

    A thorough test takes two steps, and then tries every known context.
    """
    n, random = len(table.nodes), np.random.default_rng(len(table.nodes))
    inner, most_rank = np.flatnonzero(table.ranks), max(table.ranks)
    steps = (2 if thorough else WORD_STEPS if most_rank == 1 else TREE_STEPS) if most_rank else 0
    count = max(n * WALKS_A_STATE * most_rank**2, LEAST_WALKS)
    count = min(n * len(inner) ** 2 if thorough and most_rank == 1 else count, MOST_WALKS)
    nodes, total = list(table.nodes), n + steps * count
    x = np.resize(table.x, (total, table.x.shape[1]))
    states, sizes = np.arange(total), np.ones(total)
    for q, (_, below) in enumerate(nodes):
        sizes[q] += sizes[below].sum()
    tips, digits, cases = np.arange(count) % n, np.arange(count) // n, n
    for _ in range(steps):
        # Every beginning is taken, for as many steps as there are walks enough.
        cases, first = cases * len(inner), len(nodes)
        digits, picks = np.divmod(digits, len(inner))
        picks = picks if cases <= count else random.integers(len(inner), size=count)
        for pick in np.unique(picks).tolist():
            symbol, rows = int(inner[pick]), np.flatnonzero(picks == pick)
            shape = len(rows), table.ranks[symbol]
            children = random.integers(random.choice([n, first], size=shape))
            children[np.arange(len(rows)), random.integers(shape[1], size=len(rows))] = tips[rows]
            new = tips[rows] = len(nodes) + np.arange(len(rows))
            x[new] = table.above(symbol, list(x[children.T]))
            states[new] = table.targets[symbol][*states[children.T]]
            sizes[new] += sizes[children].sum(axis=1)
            nodes += [(symbol, row) for row in children.tolist()]
    tested = tips if thorough else np.arange(n, total)
    found = table.rows(x[tested]) if thorough else table.answers(x[tested])[:, None]
    wrong, columns = np.nonzero(found != table.state_rows[states[tested], : found.shape[1]])
    if not len(wrong):
        return 0.0, [], 0
    least = sizes[tested[wrong]].argmin()
    return len(wrong) / found.size, pruned(nodes[: tested[wrong[least]] + 1]), columns[least]
