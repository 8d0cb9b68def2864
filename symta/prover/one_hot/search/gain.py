"""The smallest gain at which some invariant closes."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from symta.certificates.model import Problem
from symta.checker.arithmetics import ROUNDING, Arithmetic
from symta.checker.schema import Boxes, Conditions, Invariant
from symta.limits import MAX_WEIGHT
from symta.networks.weights import max_weight
from symta.prover.one_hot.bounds.tolerance import eps_for
from symta.prover.one_hot.search.bands import BandSearch
from symta.prover.one_hot.search.boxes import BoxSearch
from symta.prover.one_hot.search.closure import Closure, Goal, Search
from symta.prover.one_hot.search.layouts import Layout, plain_layout, sliced_layout
from symta.prover.precision import PRECISIONS, Precision

LEAST_GAIN = 2.0**-7  # With one state, or leaves alone, any gain gives some eps below 1/2.
COARSE, FINE = 2.0**-5, 2.0**-8  # Relative widths at which a bisection stops.
GAIN_BITS = Precision(12, -126)  # So that (m + 1/4) H is exact in float32.
FEWEST_PASSES = 16
BANDS_RANGE = 0.8  # Where boxes come below this share of the first gain, bands cannot keep up.

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Effort:
    """Limits on a search, in array elements; one takes about 20 ns."""

    plain_pass: int = 12_000_000
    sliced_pass: int = 900_000
    total: int = 120_000_000
    region_entries: int = 100_000  # Past this, boxes swell the certificate for little gain.
    patience: int = 40  # Passes at one gain. The last ones buy a thousandth of it.
    width: float = FINE


# Small automata come in thousands, and this costs them about 3% of the gain.
BRISK = Effort(sliced_pass=20_000, patience=16, width=2.0**-6)
BRISK_ENTRIES = 400  # Symbols times units.


def effort_for(problem: Problem) -> Effort:
    entries = len(problem.network.symbols) * len(problem.network.states)
    small = entries <= BRISK_ENTRIES and problem.automaton.rule_count <= 1000
    return BRISK if small else Effort()


def search_like(problem: Problem, invariant: Invariant) -> Search:
    """A search for an invariant of the same kind and layout."""
    if isinstance(invariant, Boxes):
        return BoxSearch(problem, Layout(invariant.partner, invariant.cuts, invariant.closed_form))
    return BandSearch(problem)


@dataclass
class Descent:
    """Lowers a gain, keeping every closure met on the way."""

    problem: Problem  # At gain 1.
    goal: Goal
    dtype: Arithmetic
    progress: Progress
    effort: Effort
    times: float  # The user's multiple of every budget.
    closures: list[Closure] = field(default_factory=list)

    @cached_property
    def bands(self) -> BandSearch:
        return BandSearch(self.problem)

    @cached_property
    def rounding_share(self) -> float:
        """How much of a unit's margin the dtype's rounding can take. Both grow with the gain."""
        exact, rounded = map(self.bands.clearance, (Conditions(), Conditions(self.dtype)))
        return 1 - rounded / exact if 0 < exact < np.inf else 0.0

    @property
    def precision(self) -> Precision:
        return PRECISIONS[self.dtype]

    @property
    def limit(self) -> float:
        return min(MAX_WEIGHT, ROUNDING[self.dtype].largest)

    @cached_property
    def _largest(self) -> float:
        return max_weight(self.problem.network)

    def weight_at(self, gain: float) -> float:
        return float(self.precision.nearest(np.array(gain * self._largest)))

    def curve(self) -> tuple[tuple[float, float], ...]:
        """The gain and tolerance of each closure that no other beats in both."""
        points, margin = [], 0.0
        for closure in sorted(self.closures, key=lambda closure: (closure.gain, -closure.margin)):
            if closure.margin > margin:
                margin = closure.margin
                points.append((closure.gain, eps_for(self.problem.network, margin, "real")))
        return tuple(points)

    def least(self, guess: float) -> Closure | None:
        """Try bands, one box a label, and sliced boxes in turn, each from the last one's result."""
        problem, effort, bands = self.problem, self.effort, self.bands
        best = self.rise((1 + COARSE) * guess)
        if best is None:
            return None
        self._close(bands, 1.6 * best.gain, None)  # For the curve of the gain against eps.
        small = len(problem.network.states) ** 2 <= effort.region_entries
        layout = plain_layout(problem, self.times * effort.plain_pass) if small else None
        plain = None if layout is None else self._plain(BoxSearch(problem, layout), best)
        if plain is not None and plain.gain < BANDS_RANGE * best.gain:
            return plain
        if plain is not None:
            best = min(best, plain, key=lambda closure: closure.gain)
        # Bands keep each product whole, which now and then beats boxes.
        return self.lower(bands, best, 0.8 if plain is None else 1 - effort.width, effort.width)

    def lower(self, search: Search, best: Closure, stride: float, width: float) -> Closure:
        """Step down by `stride` to a gain that fails, then bisect."""
        failed = 0.0
        while best.gain - failed > width * best.gain and search.passes < self._passes(search):
            aim = (failed + best.gain) / 2 if failed else max(stride * best.gain, LEAST_GAIN)
            gain = self.representable(aim)
            if gain >= best.gain:
                break
            if (closure := self._close(search, gain, best)) is None:
                failed = gain
            else:
                best, stride = closure, stride**1.25
        return best

    def representable(self, gain: float) -> float:
        return self.precision.above(GAIN_BITS.above(gain))

    def _passes(self, search: Search) -> int:
        return max(FEWEST_PASSES, int(self.times * self.effort.total / max(search.cells, 1)))

    def _close(self, search: Search, gain: float, near: Closure | None) -> Closure | None:
        self.progress(f"trying the gain {gain:.4g}")
        patience = min(self.effort.patience, self._passes(search))
        closure = search.close(gain, replace(self.goal, patience=patience), near)
        if closure is not None:
            self.closures.append(closure)
        return closure

    def rise(self, gain: float) -> Closure | None:
        """Bands at the first of ever larger gains at which they close."""
        gain, factor = max(gain, LEAST_GAIN), 1.1
        while self.weight_at(gain := self.representable(gain)) <= self.limit:
            if (closure := self._close(self.bands, gain, None)) is not None:
                return closure
            gain, factor = gain * factor, factor**1.5
        return None

    def _plain(self, search: BoxSearch, bands: Closure) -> Closure | None:
        best = self._close(search, self.representable(0.9 * bands.gain), bands)
        best = best or self._close(search, bands.gain, bands)
        if best is None:
            return None
        width = self.effort.width
        best = self.lower(search, best, 0.9, max(2 * COARSE, 8 * width))
        assert isinstance(best.invariant, Boxes)
        budget = self.times * self.effort.sliced_pass
        if layout := sliced_layout(self.problem, best.invariant, budget):
            return self.lower(BoxSearch(self.problem, layout), best, 0.95, width)
        return self.lower(search, best, 1 - COARSE, width)
