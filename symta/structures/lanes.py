"""A schedule for many words side by side, which keeps two rows for each word and none for a node.

The words end together, so a short one joins late. Each step sorts its nodes by letter, reads one
half of the table and overwrites the other. A table that records gradients cannot be used so.
"""

from math import log

import numpy as np

from symta.arrays import Indices
from symta.structures.dag import Dag
from symta.structures.schedule import Schedule, Window, batch_limit

_FEWEST = 32  # Words in an average step. Below this, planning a step costs more than it saves.


def lanes(dag: Dag, keep: Indices, width: int) -> Schedule | None:
    """None unless the DAG is words laid end to end, and each of `keep` ends one.

    None too if the words are few, or so short that they would share most of their prefixes.
    """
    ranks = np.array([symbol.rank for symbol in dag.symbols])
    count = len(dag) - len(dag.children)
    if count < _FEWEST or ranks.max() != 1:
        return None
    if len(dag) / count * log(max(2, ranks.sum())) < 2 * log(count) or not dag.is_words:
        return None
    inner = dag.offsets[1:] != dag.offsets[:-1]
    ends = np.append(np.flatnonzero(~inner[1:]), len(dag) - 1)
    lengths, kept = np.diff(ends, prepend=-1), np.searchsorted(ends, keep)
    if len(dag) < _FEWEST * lengths.max() or not np.array_equal(ends[kept], keep):
        return None
    return Schedule(tuple(ranks.tolist()), (_window(dag, ends, lengths, kept, width),))


def _window(dag: Dag, ends: Indices, lengths: Indices, kept: Indices, width: int) -> Window:
    count, limit = len(ends), batch_limit(width)
    longest_first = np.argsort(-lengths, kind="stable")
    labels = dag.labels.astype(np.min_scalar_type(len(dag.symbols)))  # They get a radix sort.
    started = np.bincount(lengths)[:0:-1].cumsum().tolist()
    current = ends[longest_first] - len(started)
    nodes, reads = np.empty(len(dag), np.int64), np.empty(len(dag.children), np.int64)
    halves, row = np.arange(2 * count).reshape(2, count), np.empty(count, np.int64)
    firsts, rows = [], []
    done = read = before = 0
    for step, size in enumerate(started):
        current += 1
        letters = labels.take(current[:size])
        order = letters.argsort(kind="stable")
        nodes[done : done + size] = current.take(order)
        reads[read : read + before] = row.take(order if size == before else order[order < before])
        row[order] = halves[step % 2, :size]
        letters = letters.take(order)
        first = np.append(True, letters[1:] != letters[:-1])
        first[::limit] = True
        (places,) = first.nonzero()
        firsts.append(places + done)
        rows.append(places + step % 2 * count)
        done, read, before = done + size, read + before, size
    starts = np.concatenate(firsts)
    return Window(
        height=2 * count,
        carried=0,
        nodes=nodes,
        labels=dag.labels[nodes[starts]],
        sizes=np.diff(starts, append=len(dag)),
        rows=np.concatenate(rows),
        reads=reads,
        survivors=row[np.argsort(longest_first)[kept]],
    )
