"""Evaluate a deep, narrow DAG in wide batches, by running its stretches side by side.

The levels are cut into stretches, and each stretch starts from a guess at the vectors that it takes
from those below. What the stretches produce is the next guess. Once every guess equals, bit for
bit, the vector produced for that node, each node was computed from its children's true vectors: the
run is an ordinary evaluation, however the guesses arose. A stable network forgets all but its
discrete state within a stretch, so two or three rounds settle it. One that forgets slowly, as at a
gain close to the least stable one, needs more.

Intervals need only lie inside their guesses. By induction along the DAG, each guess then contains
the true vector, and so each enclosure does.
"""

from collections.abc import Callable
from math import isqrt

import numpy as np

from symta.arithmetic.intervals import Interval
from symta.arithmetic.protocol import Arithmetic, Value
from symta.arrays import Floats, Indices
from symta.structures.dag import Dag
from symta.structures.fold import Cell, fold, tabulated
from symta.structures.schedule import schedule
from symta.structures.symbol import Symbol

_SHORTEST, _LONGEST = 256, 1024  # Levels in a stretch. A longer one forgets in fewer rounds.
_BATCH_COST = 1500  # As many numbers take as long to compute as one batch takes to set up.
_INFLATION = 16
_GUESS = Symbol("", 0)


class _TooManyPatterns(Exception):
    pass


def is_deep(nodes: int, depth: int, width: int) -> bool:
    """Whether the cost of a batch, and not of its arithmetic, would dominate a plain fold."""
    return depth >= 16 * _SHORTEST and nodes * (width + 32) < 1024 * depth


def length_for(depth: int) -> int:
    return min(max(_SHORTEST, isqrt(depth)), _LONGEST)


def rough_vectors(dag: Dag, cell: Cell, units: int) -> tuple[Floats, Indices] | None:
    """A vector for each pattern of high units, and each node's pattern, from the rounded network.

    None if the patterns are too many to be the states of an automaton.
    """
    vectors: list[Floats] = []
    patterns: dict[bytes, int] = {}
    moves, one = iter(range(len(dag) // 8)), np.zeros(1, dtype=np.int64)

    def move(label: int, *below: int) -> int:
        if next(moves, None) is None or len(vectors) * units > 2**24:
            raise _TooManyPatterns
        vector = cell(label, one, [vectors[k] for k in below])
        found = patterns.setdefault((vector[0, :units] > 0.5).tobytes(), len(vectors))
        if found == len(vectors):
            vectors.append(vector)
        return found

    try:
        pattern = tabulated(dag, move)
    except _TooManyPatterns:
        return None
    return np.concatenate(vectors), pattern


def in_stretches(
    dag: Dag,
    level: Indices,
    keep: Indices,
    rough: tuple[Floats, Indices],
    cell: Cell,
    arithmetic: Arithmetic,
) -> Value | None:
    """The rows of the nodes `keep`. A new leaf follows each node that a later stretch takes."""
    (vectors, pattern), depth = rough, int(level.max())
    stretch, height = np.divmod(level, length_for(depth))
    crossing = stretch[dag.children] != np.repeat(stretch, np.diff(dag.offsets))
    is_handed = np.zeros(len(dag), dtype=bool)
    is_handed[dag.children[crossing]] = True
    handed, place = np.flatnonzero(is_handed), np.cumsum(is_handed + 1) - is_handed - 1
    cut = Dag(
        (*dag.symbols, _GUESS),
        np.insert(dag.labels, handed + 1, len(dag.symbols)),
        np.insert(dag.offsets, handed + 1, dag.offsets[handed + 1]),
        place[dag.children] + crossing,
        place[np.concatenate([handed, keep])],
    )
    width, leaves = vectors.shape[1], place[handed] + 1
    plan = schedule(cut, width=width, level=np.insert(height + 1, handed + 1, 0))
    del cut, stretch, height, place

    def run(guesses: Value) -> Value:
        def cell_or_guess(label: int, nodes: Indices, children: list[Value]) -> Value:
            if label == len(dag.symbols):
                return guesses[np.searchsorted(leaves, nodes)]
            return cell(label, nodes, children)

        return fold(plan, cell_or_guess, arithmetic, width)

    batches = sum(len(window.sizes) for window in plan.windows)
    first = arithmetic.constant(vectors[pattern[handed]])
    return settled(run, first, depth, batches, len(dag) * width)


def settled(
    run: Callable[[Value], Value], guess: Value, depth: int, batches: int, numbers: int
) -> Value | None:
    """`run` gives the guessed rows, then the wanted ones. None if the guesses do not settle.

    It is given a third of the time of the plain fold, which has a batch or more at each level.
    """
    count, width = guess.shape
    for _ in range(max(4, depth // (3 * (batches + numbers // _BATCH_COST)))):
        found = (rows := run(guess))[:count, :width]
        if not isinstance(found, Interval):
            if np.array_equal(guess, found):
                return rows[count:]
        elif np.all((guess.lo <= found.lo) & (found.hi <= guess.hi)):
            return rows[count:]
        else:  # Intervals that only creep are overtaken.
            pad = _INFLATION * (found.hi - found.lo)
            if not np.any((guess.lo - found.lo > pad) | (found.hi - guess.hi > pad)):
                found = padded(found.lo, found.hi, pad)
        guess = found
    return None


def padded(lo: Floats, hi: Floats, pad: Floats | float) -> Interval:
    """A wider guess, within the unit interval if the ends lie in it."""
    least, most = np.where(lo < 0, -np.inf, 0.0), np.where(hi > 1, np.inf, 1.0)
    return Interval(np.maximum(lo - pad, least), np.minimum(hi + pad, most))
