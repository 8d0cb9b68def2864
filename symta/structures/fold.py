"""Bottom-up traversal. Automata, networks and trainable cells all run through `fold`."""

from collections.abc import Callable
from functools import cache, partial
from itertools import repeat, starmap

import numpy as np

from symta.arithmetic.protocol import Arithmetic, Value
from symta.arrays import Indices
from symta.structures.dag import Dag
from symta.structures.schedule import Schedule, schedule

# From a label, a batch of nodes that bear it, and one (batch, width) value for each child
# position, to the nodes' own (batch, width) value. `nodes` can index per-node features.
Cell = Callable[[int, Indices, list[Value]], Value]


def fold(plan: Dag | Schedule, cell: Cell, arithmetic: Arithmetic, width: int) -> Value:
    """Apply `cell` to every node, children first, and return a row for each kept node.

    A DAG keeps its roots; `schedule(dag, keep)` keeps any nodes and can be used again.
    """
    if isinstance(plan, Dag):
        plan = schedule(plan, width=width)
    kept = None
    for window in plan.windows:
        table = arithmetic.empty(window.height, width)
        if window.carried:
            table[: window.carried] = kept
        # On short rows, NumPy's `take` is three times as fast as its indexing.
        take = partial(table.take, axis=0) if isinstance(table, np.ndarray) else table.__getitem__
        done = read = 0
        for label, size, row in zip(
            window.labels.data, window.sizes.data, window.rows.data, strict=True
        ):
            rank = plan.ranks[label]
            end = read + rank * size
            children = [take(window.reads[read + p : end : rank]) for p in range(rank)]
            table[row : row + size] = cell(label, window.nodes[done : done + size], children)
            done, read = done + size, end
        kept = take(window.survivors)
        del table, take  # Before the next one is made.
    return kept


def tabulated(dag: Dag, move: Callable[..., int]) -> Indices:
    """Each node's `move(label, *children's values)`, which is asked once for each combination.

    The cost of a node does not depend on the depth, so this suits finite-state runs on deep inputs.
    """
    values: list[int] = []
    # Each symbol's iterator takes the next m children's values, lazily, and gives their move.
    below = map(values.__getitem__, np.ascontiguousarray(dag.children).data)
    moves = [
        starmap(cache(partial(move, f)), zip(*[below] * m, strict=False) if m else repeat(()))
        for f, (_, m) in enumerate(dag.symbols)
    ]
    for label in np.ascontiguousarray(dag.labels).data:
        values.append(next(moves[label]))
    return np.fromiter(values, np.int64, len(values))
