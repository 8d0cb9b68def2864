"""Merge identical subtrees, so that each is evaluated once."""

import numpy as np

from symta.arrays import Indices, row_keys
from symta.structures.dag import Dag
from symta.structures.schedule import batches

_NARROW = 512  # Merging a level with fewer nodes costs more than it saves.


def shared(dag: Dag, level: Indices) -> tuple[Dag, Indices]:
    """A DAG with the same inputs, and its levels. Merging goes upwards for as long as it pays."""
    if len(dag) < _NARROW or np.count_nonzero(level < 8) < len(dag) // 8:
        return dag, level
    first = np.arange(len(dag))  # The earliest node with the same subtree.
    number = np.empty(len(dag), dtype=np.int64)  # Small, so that keys index a table.
    count = 0
    for height in range(int(level.max()) + 1):
        nodes, known = np.flatnonzero(level == height), count
        if len(nodes) < max(_NARROW, len(dag) // 256):
            break
        labels = dag.labels[nodes]
        order, sizes = batches(np.zeros_like(labels), labels, len(nodes))
        for batch in np.split(nodes[order], np.cumsum(sizes)[:-1]):
            rank, starts = dag.symbols[dag.labels[batch[0]]].rank, dag.offsets[batch]
            below = [number[dag.children[starts + position]] for position in range(rank)]
            leaders, group = _equal_rows(below, known, len(batch))
            first[batch], number[batch] = batch[leaders][group], count + group
            count += len(leaders)
        if count - known > len(nodes) // 2:
            break
    kept = np.flatnonzero(first == np.arange(len(dag)))
    number[kept] = np.arange(len(kept))
    offsets = np.concatenate([[0], np.cumsum(dag.offsets[kept + 1] - dag.offsets[kept])])
    children, roots = number[first[dag.below(kept)]], number[first[dag.roots]]
    return Dag(dag.symbols, dag.labels[kept], offsets, children, roots), level[kept]


def _equal_rows(columns: list[Indices], bound: int, rows: int) -> tuple[Indices, Indices]:
    """The first row of each group of equal rows, and each row's group."""
    if not columns:
        return np.zeros(1, dtype=np.int64), np.zeros(rows, dtype=np.int64)
    if (size := bound ** len(columns)) > 8 * rows:
        keys = row_keys(np.column_stack(columns))
        distinct, keys = np.unique(keys, return_inverse=True)
        size = len(distinct)
    else:
        keys = np.ravel_multi_index(tuple(columns), (bound,) * len(columns))  # type: ignore[assignment]
    earliest = np.full(size, rows)
    np.minimum.at(earliest, keys, np.arange(rows))
    occurs = earliest < rows
    return earliest[occurs], (np.cumsum(occurs) - 1)[keys]
