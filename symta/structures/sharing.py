"""Merge identical subtrees, so that each is evaluated once."""

from itertools import count

import numpy as np

from symta.arrays import Indices
from symta.structures.dag import Dag

_NARROW = 512  # Merging a level with fewer nodes costs more than it saves.


def shared(dag: Dag, level: Indices) -> tuple[Dag, Indices]:
    """A DAG with the same inputs, and its levels. Merging goes upwards for as long as it pays."""
    if len(dag) < _NARROW or np.count_nonzero(level < 8) < len(dag) // 8:
        return dag, level
    low = level.astype(np.min_scalar_type(level.max()))  # Short integers compare faster.
    number = np.full(len(dag), -1, np.int32)  # Of a node's subtree, where that has been merged.
    first = np.empty(0, np.int64)  # For each number, its first node: it precedes all their parents.
    for height in count():
        if len(nodes := np.flatnonzero(low == height)) < max(_NARROW, len(dag) // 256) and height:
            break
        keys, size = _renumbered(dag.labels.take(nodes), len(dag.symbols))
        if height:
            eldest, youngest = dag.offsets.take(nodes), dag.offsets[1:].take(nodes) - 1
            for position in range((youngest - eldest).max() + 1):
                places = np.minimum(eldest + position, youngest) if position else eldest
                below = number.take(dag.children.take(places))
                keys, size = _renumbered(keys * len(first) + below, size * len(first))
        number[nodes] = keys = keys + len(first)
        first = np.append(first, np.full(size, len(dag)))
        np.minimum.at(first, keys, nodes)
        if height and size > len(nodes) // 2:
            break
    stays = number < 0
    stays[first] = True
    if len(kept := np.flatnonzero(stays)) > 0.9 * len(dag):
        return dag, level
    own, index = number.take(kept), np.arange(len(kept))
    number[kept] = own = np.where(own < 0, len(first) + index, own)
    place = np.empty(len(first) + len(kept), dtype=np.int64)
    place[own] = index
    children, roots = (place.take(number.take(nodes)) for nodes in (dag.below(kept), dag.roots))
    offsets = np.append(0, np.cumsum(dag.offsets[1:].take(kept) - dag.offsets.take(kept)))
    return Dag(dag.symbols, dag.labels[kept], offsets, children, roots), level[kept]


def _renumbered(keys: Indices, size: int) -> tuple[Indices, int]:
    """Keys below `size`, numbered from 0 with no gaps, and how many there are."""
    if size > 8 * len(keys):
        distinct, keys = np.unique(keys, return_inverse=True)
        return keys, len(distinct)
    occurs = np.zeros(size, dtype=bool)
    occurs[keys] = True
    return (occurs.cumsum() - 1).take(keys), int(np.count_nonzero(occurs))
