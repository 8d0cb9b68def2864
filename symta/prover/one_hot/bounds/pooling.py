"""One image a label under a large alphabet (proofs/soundness.md, "Boxes").

Each unit takes its worst bound over the obligations at which it should be high, and its worst over
the others. That work grows with the distinct rows of weights, and not with the letters.
"""

import numpy as np

from symta.arrays import Flags, Floats, Indices
from symta.automata.machine import UNDEFINED
from symta.certificates.model import Problem
from symta.checker.operations import ProductWeights
from symta.checker.schema import NO_PARTNER
from symta.prover.one_hot.bounds.architectures import (
    Bounds,
    alike_symbols,
    per_problem,
    product_weights,
)
from symta.prover.one_hot.bounds.products import ProductLayer
from symta.prover.one_hot.bounds.regions import SIDES, Ranges

MANY_LETTERS = 300  # Fewer can afford sliced images of their own, which are sharper.
MOST_STATES, MOST_WEIGHTS = 128, 2**26  # Once the defaults are written out.
AT_ONCE = 2**17  # Array elements. More would leave the processor's cache.
EXTREMES = 24  # For each unit, a search takes this many of its largest rows and of its smallest.


class Pool:
    """Under some of the `letters`, unit `units[e]` has the weights `table[rows[e]]`.

    For each label of the child, UNDEFINED last, `steps` holds every letter's label and output, and
    `is_high` says whether a row's units should be high.
    """

    def __init__(self, problem: Problem, letters: list[int]) -> None:
        automaton, n = problem.automaton, len(problem.network.states)
        self.letters, self.steps = letters, np.empty((2, len(letters), n + 1), np.int64)
        self.steps[0], self.steps[1] = automaton.sink, automaton.sink_output
        rules = [automaton.rules[k] for k in letters]
        own = np.arange(len(letters)).repeat([*map(len, rules)])
        below = np.concatenate([r.children for r in rules])[:, 0]
        self.steps[:, own, below] = np.hstack([(r.targets, r.outputs) for r in rules])

        width, weights = n + len(automaton.outputs), [product_weights(problem)[k] for k in letters]
        row = np.dtype([("weights", np.float64, n + 1), ("is_high", bool, n + 1)])
        seen, rows, step = dict[bytes, int](), list[int](), 1 + AT_ONCE // (width * n)
        for part in (slice(start, start + step) for start in range(0, len(letters), step)):
            w = ProductWeights.side_by_side(weights[part])
            keys = np.empty(len(w.default), row)
            keys["weights"] = np.vstack([w.matrix(n), w.default]).T
            keys["is_high"] = _lit(problem, *self.steps[:, part]).swapaxes(1, 2).reshape(-1, n + 1)
            rows += [seen.setdefault(k, len(seen)) for k in keys.view(f"V{row.itemsize}").tolist()]
        distinct = np.frombuffer(b"".join(seen), row)
        self.table, self.is_high = distinct["weights"], distinct["is_high"]
        entries = np.unique(np.arange(len(rows)) % width * len(seen) + rows)
        self.units, self.rows = np.divmod(entries, len(seen))

        order = np.lexsort((self.table.sum(axis=1)[self.rows], self.units))
        place = np.arange(len(entries))
        first, last = (np.searchsorted(self.units, self.units, side) for side in ("left", "right"))
        self.extremes = order[np.minimum(place - first, last - 1 - place) < EXTREMES]


@per_problem
def pool_of(problem: Problem) -> Pool | None:
    network, n = problem.network, len(problem.network.states)
    letters = [k for k in alike_symbols(problem) if network.symbols[k].rank == 1]
    fits = 0 < n <= MOST_STATES and len(letters) * n * (n + len(network.outputs)) <= MOST_WEIGHTS
    if problem.scope == "all-units" and product_weights(problem) and fits:
        return Pool(problem, letters) if len(letters) >= MANY_LETTERS else None
    return None


def divided(problem: Problem, partner: int, closed_form: bool) -> tuple[Pool | None, list[int]]:
    """The pool, if such boxes can use it, and one of each set of alike symbols outside it."""
    pool = pool_of(problem) if partner == NO_PARTNER and not closed_form else None
    pooled = set(pool.letters if pool else ())
    return pool, [symbol for symbol in alike_symbols(problem) if symbol not in pooled]


def _lit(problem: Problem, labels: Indices, outputs: Indices) -> Flags:
    """Whether each unit should be high, on a new last axis."""
    states, shown = np.arange(len(problem.network.states)), np.arange(len(problem.network.outputs))
    return np.concatenate([labels[..., None] == states, outputs[..., None] == shown], axis=-1)


class Pooled:
    """A pool's images, as `Enumerated` gives them. `roughly` is faster, and only for searches."""

    def __init__(
        self, bounds: Bounds, pool: Pool, below: Indices, cuts: tuple[float, ...], *, roughly: bool
    ) -> None:
        self._pool, self._n = pool, len(bounds.network.states)
        met = np.zeros((self._n + 1, len(bounds.network.outputs) + 1), bool)
        met[*pool.steps[:, :, np.unique(below)] - UNDEFINED] = True
        self.labels, self.outputs = np.argwhere(met).T + UNDEFINED
        self.symbols = np.full_like(self.labels, pool.letters[0])
        self.counts = len(below) * (np.arange(len(self.labels)) == 0)
        self._lit = _lit(bounds.problem, self.labels, self.outputs)[:, None]
        self._biases = SIDES * bounds.biases[pool.letters[0]]

        entries = pool.extremes if roughly else slice(None)
        rows, self._rows = np.unique(pool.rows[entries], return_inverse=True)
        self._starts = np.flatnonzero(np.diff(pool.units[entries], prepend=-1))
        tuples, children = np.arange(self._n)[:, None], np.arange(len(below))[:, None]
        self._layers = [
            (ProductLayer(pool.table[part], tuples, children, cuts), pool.is_high[part][:, below])
            for part in np.array_split(rows, 1 + len(rows) * len(below) // AT_ONCE)
        ]

    def signed_bounds(self, ranges: Ranges, gain: float, slack: Floats) -> Floats:
        worst = []  # By layer, slice, case, side and row.
        for layer, is_high in self._layers:
            signed, occurs = layer.signed_bounds(ranges)
            signed = signed.reshape(len(signed), 2, layer.width, -1).take(layer.columns, axis=2)
            cases = np.where([is_high, ~is_high], -np.inf, np.inf)[:, None]
            slices = zip(signed, occurs & ranges.present, strict=True)
            hulls = (np.maximum(z[..., at], cases[..., at]) for z, at in slices)
            worst.append([hull.min(axis=3, initial=np.inf) for hull in hulls])
        by_unit = np.minimum.reduceat(np.concatenate(worst, 3)[..., self._rows], self._starts, 3)
        signed = gain * np.where(self._lit, by_unit[:, :1], by_unit[:, 1:])
        never = (signed == np.inf).any(axis=(2, 3))  # Some unit is never high, or never low, here.
        signed += gain * self._biases - slack[self._pool.letters].max(axis=0)
        signed = np.insert(signed, self._n, -np.inf, axis=3)
        signed[never] = np.inf
        return signed
