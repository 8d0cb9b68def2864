"""The order in which a fold visits a DAG: batches of one level and one symbol."""

from dataclasses import dataclass

import numpy as np

from symta.arrays import Indices
from symta.structures.dag import Dag

_WINDOW_NUMBERS = 2**23  # What one window's vectors may hold.
_BATCH_NUMBERS = 2**17  # What one batch's vectors may hold, so that they stay in the cache.
_LOOP_CHUNK = 2**16
_DEEP = 64


@dataclass(frozen=True, eq=False)
class Window:
    """A run of nodes that share one table, which begins with the rows that are carried in."""

    height: int
    carried: int
    nodes: Indices
    labels: Indices  # One for each batch.
    sizes: Indices  # One for each batch.
    rows: Indices  # The first that each batch writes.
    reads: Indices  # The rows of each node's children, node after node.
    survivors: Indices  # The rows that the next window, or the result, needs.


@dataclass(frozen=True, eq=False)
class Schedule:
    """Depends on the DAG alone, so one schedule serves every cell, arithmetic and epoch."""

    ranks: tuple[int, ...]
    windows: tuple[Window, ...]


def schedule(
    dag: Dag, keep: Indices | None = None, *, width: int | None = None, level: Indices | None = None
) -> Schedule:
    """Plan a fold that returns the values of the nodes `keep`, by default the roots.

    Given the `width` of a value, the plan works in windows of bounded memory and drops the values
    that are no longer needed. `level` is any numbering that puts children below their parents.
    """
    keep = dag.roots if keep is None else keep
    level = levels(dag) if level is None else level
    total = len(dag)
    span = max(1, total if width is None else _WINDOW_NUMBERS // max(width, 1))
    batch = total if width is None else batch_limit(width)
    sequence, last_use, span = _sequence(dag, keep, level, span)
    row = np.empty(total, dtype=np.int64)
    live = np.empty(0, dtype=np.int64)
    windows: list[Window] = []
    start = 0
    while start < total or not windows:
        stop = min(total, start + max(span, len(live)))  # Carrying never outweighs computing.
        nodes = sequence[start:stop]
        order, sizes = batches(level[nodes], dag.labels[nodes], batch)
        nodes, carried = nodes[order], len(live)
        live = np.concatenate([live, nodes])
        row[live] = np.arange(len(live))
        height, firsts = len(live), np.cumsum(sizes) - sizes
        live = keep if last_use is None or stop == total else live[last_use[live] >= stop]
        labels, reads = dag.labels[nodes[firsts]], row[dag.below(nodes)]
        windows.append(
            Window(height, carried, nodes, labels, sizes, carried + firsts, reads, row[live])
        )
        start = stop
    return Schedule(tuple(symbol.rank for symbol in dag.symbols), tuple(windows))


def batch_limit(width: int) -> int:
    return max(64, _BATCH_NUMBERS // max(width, 1))


def levels(dag: Dag) -> Indices:
    """Each node's height above its deepest leaf, in time linear in the DAG."""
    if (leaves := dag.word_leaves) is not None:
        return np.arange(len(dag)) - leaves.repeat(np.diff(leaves, append=len(dag)))
    parents, children = np.bincount(dag.offsets[1:]).cumsum()[:-1], dag.children
    waiting = dag.offsets[1:] != dag.offsets[:-1]
    peeled = waiting.astype(np.int16)
    while len(children):  # Peel off whole levels while each removes a fair share of the edges.
        unsettled = np.flatnonzero(waiting.take(children))
        slow = len(children) - len(unsettled) < max(len(children) // 16, len(dag) // 512)
        parents, children = parents.take(unsettled), children.take(unsettled)
        if slow:
            break
        waiting[:] = False
        waiting[parents] = True
        peeled += waiting
    level = peeled.astype(np.int64)
    height = level.data
    for start in range(0, len(children), _LOOP_CHUNK):
        part = slice(start, start + _LOOP_CHUNK)
        for parent, child in zip(parents[part].tolist(), children[part].tolist(), strict=True):
            if height[parent] <= height[child]:
                height[parent] = height[child] + 1
    return level


def batches(level: Indices, labels: Indices, limit: int) -> tuple[Indices, Indices]:
    """Positions sorted by level and label, and the sizes of their runs, cut at `limit`."""
    if not len(level):
        return level, level
    keys = (level - level.min()) * (int(labels.max()) + 1) + labels
    keys = keys.astype(np.min_scalar_type(keys.max()))  # Short integers get a radix sort.
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    first = np.concatenate([[True], keys[1:] != keys[:-1], [True]])
    bounds = np.flatnonzero(first)
    for run in np.flatnonzero(np.diff(bounds) > limit):
        first[bounds[run] : bounds[run + 1] : limit] = True
    return order, np.diff(np.flatnonzero(first))


def _sequence(
    dag: Dag, keep: Indices, level: Indices, span: int
) -> tuple[Indices, Indices | None, int]:
    """The order in which nodes fill windows, each node's last use in it, and a window's size.

    Level order gives the widest batches, and suits many words side by side. Where it would keep
    too many values alive, the DAG's own order finishes one subtree before the next.
    """
    total = len(dag)
    if total <= span:
        return np.arange(total), None, span
    if (depth := level.max()) >= _DEEP:
        sequence = np.argsort(level.astype(np.min_scalar_type(depth)), kind="stable")
        place = np.empty_like(sequence)
        place[sequence] = np.arange(total)
        last_use = _last_uses(dag, keep, place)
        alive = int((1 - np.bincount(last_use, minlength=total)[:total]).cumsum().max())
        if 4 * alive <= span:
            return sequence, last_use, min(span, max(span // 8, 8 * alive))
    sequence = np.arange(total)
    return sequence, _last_uses(dag, keep, sequence), span


def _last_uses(dag: Dag, keep: Indices, place: Indices) -> Indices:
    last = place.copy()
    np.maximum.at(last, dag.children, np.repeat(place, np.diff(dag.offsets)))
    last[keep] = len(dag)
    return last
