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

from math import isqrt

import numpy as np

from symta.arithmetic.floats import FLOAT64
from symta.arithmetic.intervals import Interval
from symta.arithmetic.protocol import Arithmetic, Value
from symta.arrays import Floats, Indices
from symta.structures.dag import Dag
from symta.structures.fold import Cell, fold, tabulated
from symta.structures.lanes import lanes
from symta.structures.schedule import schedule
from symta.structures.symbol import Symbol

_SHORTEST, _LONGEST = 256, 512  # Levels in a stretch. A longer one forgets in fewer rounds.
_BATCH_COST = 1500  # As many numbers take as long to compute as one batch takes to set up.
_INFLATION = 16
_GUESS = Symbol("", 0)


class _TooManyPatterns(Exception):
    pass


def is_deep(nodes: int, depth: int, width: int) -> bool:
    """Whether the cost of a batch, and not of its arithmetic, would dominate a plain fold."""
    return depth >= 16 * _SHORTEST and nodes * (width + 32) < 1024 * depth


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
    return FLOAT64.concatenate(vectors), pattern


def in_stretches(
    dag: Dag,
    level: Indices,
    keep: Indices,
    rough: tuple[Floats, Indices],
    cell: Cell,
    arithmetic: Arithmetic,
    rounds: int | None = None,
) -> Value | None:
    """The rows of the nodes `keep`, or None if the guesses do not settle."""
    vectors, pattern = rough
    length = min(max(_SHORTEST, isqrt(int(level.max()))), _LONGEST)
    cut, handed = _cut(dag, level // length)
    count, width = len(handed), vectors.shape[1]
    wanted = np.concatenate([handed, keep])
    wanted += np.searchsorted(handed, wanted)
    leaves = wanted[:count] + 1
    plan = lanes(cut, wanted, width) or schedule(
        cut, wanted, width=width, level=np.insert(level % length + 1, handed + 1, 0)
    )
    del cut
    guesses = arithmetic.constant(vectors[pattern[handed]])

    def cell_or_guess(label: int, nodes: Indices, children: list[Value]) -> Value:
        if label == len(dag.symbols):
            return guesses[np.searchsorted(leaves, nodes)]
        return cell(label, nodes, children)

    # By default, spend a third of the time of the plain fold, which has a batch or more a level.
    cost = _BATCH_COST * sum(len(window.sizes) for window in plan.windows) + len(dag) * width
    for _ in range(rounds or max(4, _BATCH_COST * int(level.max()) // (3 * cost))):
        rows = fold(plan, cell_or_guess, arithmetic, width)
        if _borne_out(guesses, rows[:count]):
            return rows[count:]
        guesses = _next_guess(guesses, rows[:count])
    return None


def _cut(dag: Dag, stretch: Indices) -> tuple[Dag, Indices]:
    """The DAG with a new leaf after each node that is handed to a later stretch, and those nodes.

    A word thus falls into words that are again laid end to end.
    """
    crossing = stretch[dag.children] != np.repeat(stretch, np.diff(dag.offsets))
    is_handed = np.zeros(len(dag), dtype=bool)
    is_handed[dag.children[crossing]] = True
    handed, place = np.flatnonzero(is_handed), np.cumsum(is_handed + 1) - is_handed - 1
    cut = Dag(
        (*dag.symbols, _GUESS),
        np.insert(dag.labels, handed + 1, len(dag.symbols)),
        np.insert(dag.offsets, handed + 1, dag.offsets[handed + 1]),
        place[dag.children] + crossing,
        place[dag.roots],
    )
    return cut, handed


def _borne_out(guess: Value, found: Floats | Interval) -> bool:
    if isinstance(found, Interval):
        return bool(np.all((guess.lo <= found.lo) & (found.hi <= guess.hi)))
    return np.array_equal(guess, found)


def _next_guess(guess: Value, found: Floats | Interval) -> Value:
    """Intervals that only creep are overtaken, within the unit interval if they lie in it."""
    if not isinstance(found, Interval):
        return found
    pad = _INFLATION * (found.hi - found.lo)
    if np.any((guess.lo - found.lo > pad) | (found.hi - guess.hi > pad)):
        return found
    least, most = np.where(found.lo < 0, -np.inf, 0.0), np.where(found.hi > 1, np.inf, 1.0)
    return Interval(np.maximum(found.lo - pad, least), np.minimum(found.hi + pad, most))
