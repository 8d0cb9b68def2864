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
    low = level.astype(np.min_scalar_type(level.max()))  # Short integers compare faster.
    # Of a node's subtree. It is small, so that keys index a table.
    number: Indices = dag.labels.astype("int32")
    leaves, count = np.flatnonzero(low == 0), len(dag.symbols)
    firsts = [_earliest(number[leaves], leaves, count, len(dag))]  # A node for each number.
    merged = 0
    while len(nodes := np.flatnonzero(low == merged + 1)) >= max(_NARROW, len(dag) // 256):
        merged, known, labels = merged + 1, count, dag.labels[nodes]
        order, sizes = batches(np.zeros_like(labels), labels, len(nodes))
        for batch in np.split(nodes[order], np.cumsum(sizes)[:-1]):
            rank, starts = dag.symbols[dag.labels[batch[0]]].rank, dag.offsets[batch]
            keys, size = _keys(
                [number.take(dag.children[p:].take(starts)) for p in range(rank)], known
            )
            earliest = _earliest(keys, batch, size, len(dag))
            occurs = earliest < len(dag)
            number[batch] = (np.cumsum(occurs) + (count - 1))[keys]
            firsts.append(earliest[occurs])
            count += len(firsts[-1])
        if count - known > len(nodes) // 2:
            break
    first, stays = np.concatenate(firsts), low > merged
    stays[first[first < len(dag)]] = True
    kept, place = np.flatnonzero(stays), np.empty(len(dag), dtype=np.int64)
    if len(kept) > 0.9 * len(dag):
        return dag, level
    place[kept] = np.arange(len(kept))

    def moved(nodes: Indices) -> Indices:
        return place[np.where(stays[nodes], nodes, first[number[nodes]])]

    offsets = np.concatenate([[0], np.cumsum(dag.offsets[kept + 1] - dag.offsets[kept])])
    children = moved(dag.below(kept))
    return Dag(dag.symbols, dag.labels[kept], offsets, children, moved(dag.roots)), level[kept]


def _keys(columns: list[Indices], bound: int) -> tuple[Indices, int]:
    """Equal keys for equal rows of numbers below `bound`, and a small bound on the keys."""
    if (size := bound ** len(columns)) <= 8 * len(columns[0]):
        return np.ravel_multi_index(columns, [bound] * len(columns)), size
    distinct, keys = np.unique(row_keys(np.column_stack(columns).astype(int)), return_inverse=True)
    return keys, len(distinct)


def _earliest(keys: Indices, nodes: Indices, size: int, absent: int) -> Indices:
    """The first node with each key, which precedes the parents of all the others."""
    earliest = np.full(size, absent)
    np.minimum.at(earliest, keys, nodes)
    return earliest
