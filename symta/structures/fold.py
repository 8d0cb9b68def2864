"""The one bottom-up traversal. Automata, networks and trainable cells all run through it."""

from collections.abc import Callable

from symta.arithmetic.protocol import Storage, Value
from symta.arrays import Indices
from symta.structures.dag import Dag
from symta.structures.schedule import Schedule, schedule

# From a label, a batch of nodes that bear it, and one (batch, width) value for each child
# position, to the nodes' own (batch, width) value. `nodes` can index per-node features.
Cell = Callable[[int, Indices, list[Value]], Value]


def fold(plan: Dag | Schedule, cell: Cell, arithmetic: Storage, width: int) -> Value:
    """Apply `cell` to every node, children first, and return a row for each kept node.

    A DAG keeps its roots; `schedule(dag, keep)` keeps any nodes and can be used again.
    """
    if isinstance(plan, Dag):
        plan = schedule(plan, width=width)
    kept = None
    for window in plan.windows:
        table = arithmetic.empty(window.carried + len(window.nodes), width)
        if window.carried:
            table[: window.carried] = kept
        done = read = 0
        for label, size in zip(window.labels.tolist(), window.sizes.tolist(), strict=True):
            rank, row = plan.ranks[label], window.carried + done
            end = read + rank * size
            children = [table[window.reads[read + p : end : rank]] for p in range(rank)]
            table[row : row + size] = cell(label, window.nodes[done : done + size], children)
            done, read = done + size, end
        kept = table[window.survivors]
        del table  # Before the next one is made.
    return kept
