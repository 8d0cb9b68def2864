"""Evaluate a deep, narrow DAG in wide batches, by running its stretches side by side.

The levels are cut into stretches, and each stretch starts from a guess at the vectors that it takes
from those below. What the stretches produce is the next guess. Once every guess equals, bit for
bit, the vector produced for that node, each node was computed from its children's true vectors: the
run is an ordinary evaluation, however the guesses arose. A stable network forgets all but its
discrete state within a stretch, so two or three rounds settle it.
"""

from dataclasses import replace
from math import isqrt

import numpy as np

from symta.arithmetic.floats import FLOAT64
from symta.arithmetic.intervals import Interval
from symta.arithmetic.protocol import Arithmetic, Value
from symta.arrays import Flags, Floats, Indices
from symta.structures.dag import Dag
from symta.structures.fold import Cell, fold
from symta.structures.schedule import schedule
from symta.structures.symbol import Symbol

_SHORTEST, _LONGEST = 256, 512  # Levels in a stretch. A longer one forgets in fewer rounds.
_ROUNDS = 8
_GUESS = Symbol("", 0)


def worth_relaying(level: Indices, width: int) -> bool:
    """Whether the cost of a batch, and not of its arithmetic, would dominate a plain fold."""
    depth = int(level.max(initial=0))
    return depth >= 16 * _SHORTEST and len(level) * (width + 32) < 1024 * depth


def rough_vectors(dag: Dag, cell: Cell, width: int, middle: float) -> tuple[Floats, Indices] | None:
    """A vector for each pattern of high units, and each node's pattern, from the rounded network.

    None if the patterns are too many to be the states of an automaton.
    """
    vectors: list[Floats] = []
    patterns: dict[bytes, int] = {}
    moves: dict[tuple[int, ...], int] = {}
    result = np.empty(len(dag), dtype=np.int64)
    pattern, children, one = result.data, np.ascontiguousarray(dag.children).data, np.zeros(1, int)
    ranks, start = [symbol.rank for symbol in dag.symbols], 0
    for node, label in enumerate(np.ascontiguousarray(dag.labels).data):
        if (rank := ranks[label]) == 1:
            key: tuple[int, ...] = (label, pattern[children[start]])
        else:
            key = (label, *map(pattern.__getitem__, children[start : start + rank]))
        start += rank
        if (found := moves.get(key)) is None:
            if len(moves) > len(dag) // 8 or len(vectors) * width > 2**24:
                return None
            vector = cell(label, one, [vectors[k] for k in key[1:]])
            found = moves[key] = patterns.setdefault((vector > middle).tobytes(), len(vectors))
            if found == len(vectors):
                vectors.append(vector)
        pattern[node] = found
    return FLOAT64.concatenate(vectors), result


def relay(
    dag: Dag,
    level: Indices,
    keep: Indices,
    rough: tuple[Floats, Indices],
    cell: Cell,
    arithmetic: Arithmetic,
) -> Value | None:
    """The rows of the nodes `keep`, or None if the guesses do not settle."""
    vectors, pattern = rough
    length = min(max(_SHORTEST, isqrt(int(level.max()))), _LONGEST)
    cut, handed = _cut(dag, level // length)
    count, width = len(handed), vectors.shape[1]
    cut_level = np.concatenate([np.zeros(count, dtype=np.int64), level % length + 1])
    plan = schedule(cut, np.concatenate([handed, keep]) + count, width=width, level=cut_level)
    del cut, cut_level
    guesses = arithmetic.constant(vectors[pattern[handed]])

    def cell_or_guess(label: int, nodes: Indices, children: list[Value]) -> Value:
        return guesses[nodes] if label == len(dag.symbols) else cell(label, nodes, children)

    for _ in range(_ROUNDS):
        rows = fold(plan, cell_or_guess, arithmetic, width)
        if _same(rows[:count], guesses).all():
            return rows[count:]
        guesses = rows[:count]
    return None


def _cut(dag: Dag, stretch: Indices) -> tuple[Dag, Indices]:
    """The DAG with a new leaf, at its front, for each node that is handed to a later stretch."""
    crossing = np.flatnonzero(stretch[dag.children] != np.repeat(stretch, np.diff(dag.offsets)))
    handed, leaves = np.unique(dag.children[crossing], return_inverse=True)
    children = dag.children + len(handed)
    children[crossing] = leaves
    cut = replace(
        dag,
        symbols=(*dag.symbols, _GUESS),
        labels=np.concatenate([np.full(len(handed), len(dag.symbols)), dag.labels]),
        offsets=np.concatenate([np.zeros_like(handed), dag.offsets]),
        children=children,
        roots=dag.roots + len(handed),
    )
    return cut, handed


def _same(a: Floats | Interval, b: Value) -> Flags:
    return (a.lo == b.lo) & (a.hi == b.hi) if isinstance(a, Interval) else a == b
