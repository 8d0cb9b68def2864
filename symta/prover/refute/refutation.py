"""Counterexamples: sought in floats, tried under noise, and left to the checker to confirm."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from symta.certificates.model import Certificate, Problem
from symta.checker.arithmetics import ROUNDING
from symta.checker.schema import Nodes, Refutation
from symta.prover.one_hot.search.gain import GAIN_BITS, LEAST_GAIN, Progress
from symta.prover.refute.beam import Beam
from symta.prover.refute.pumping import pumped_failures
from symta.prover.refute.shrinking import root_margins, shrunk
from symta.prover.refute.vectors import Numbered, Stepper

# Budgets, in array elements.
QUICK, FIRST_LEG, STEADY, THOROUGH = 12_000_000, 40_000_000, 80_000_000, 400_000_000
FINE_CELL, COARSE_CELL = 2.0**-5, 2.0**-2
NARROW, WIDE = 96, 1024  # Beams.
BRACKET_WIDTH = 2.0**-4  # The bisection stops at this share of the gap.
CLEARLY = 2.0**-12  # Rescaling rounds some weights here and none in the checker.
ATTEMPTS = 8  # Failures that rounding may undo.
NOISY_TRIALS, NOISE = 16, 8  # The noise, in roundings of the model's own type.


class Refuter:
    """Seeks an input on which some claimed unit misses by more than `eps`."""

    def __init__(self, problem: Problem, eps: float = 0.5) -> None:
        self.problem, self.eps, self.stepper = problem, eps, Stepper(problem, eps)
        dtype = problem.network.provenance.dtype
        self._rounding = ROUNDING[dtype or "real"].u or ROUNDING["float64"].u
        # A model's own kernels must fail too, so its margin has to be clear of their rounding.
        self.clear = self.stepper.wrong - (dtype is not None) * self._rounding**0.4
        self._legs = count()

    @np.errstate(over="ignore", invalid="ignore")
    def search(self, budget: int = THOROUGH) -> Refutation | None:
        """A small counterexample. One that rounding might undo is the last resort."""
        for nodes in islice(self._failures(budget), ATTEMPTS):
            if refutation := self.robust(nodes, self.clear):
                return self._shorter(refutation) if self.problem.scope == "outputs" else refutation
        stepper, (margin, nodes) = self.stepper, self.stepper.closest
        for each in (shrunk(stepper, nodes, margin), nodes) if margin <= stepper.wrong else ():
            refutation = Refutation(self.eps, None, stepper.named(each))
            if Certificate("refuted", self.problem, None, (), refutation).checked.valid:
                return refutation
        return None

    def robust(self, nodes: Numbered, below: float) -> Refutation | None:
        """The input, shrunk if it can be, provided that it fails under noise as well."""
        for each in (shrunk(self.stepper, nodes, below), nodes):
            noisy = root_margins(self.stepper, each, [[]] * NOISY_TRIALS, NOISE * self._rounding)
            if noisy.max() < self.stepper.wrong:
                return Refutation(self.eps, None, self.stepper.named(each))
        return None

    @np.errstate(over="ignore", invalid="ignore")
    def closest(self) -> Nodes | None:
        """The input that came nearest to failing, less what hardly adds to that."""
        margin, nodes = self.stepper.closest
        nearly = margin + (margin - self.stepper.wrong) / 1000
        return self.stepper.named(shrunk(self.stepper, nodes, nearly)) if nodes else None

    def _failures(self, budget: int) -> Iterator[Numbered]:
        """A trained network's faults are rare, so beams start afresh, ever longer."""
        if self.problem.scope == "all-units":
            yield from _one_hot_failures(self.stepper, self.clear, budget)
        while budget > 0 and self.problem.scope == "outputs":
            leg = next(self._legs)
            share, is_pumped = FIRST_LEG << leg // 4, leg % 4 == 1
            beam = Beam(self.stepper, COARSE_CELL, is_pumped * WIDE // 2, leg)
            yield from beam.failures(self.clear, share := min(share, budget))
            yield from pumped_failures(beam, self.clear, 2 * share) if is_pumped else ()
            budget -= share * (1 + 2 * is_pumped)

    def _shorter(self, known: Refutation) -> Refutation:
        """A beam with a grid may reach a trained network's fault in fewer steps."""
        beam = Beam(self.stepper, COARSE_CELL, WIDE // 2, leg=1)
        nodes = next(beam.failures(self.clear, FIRST_LEG // 2, len(known.nodes) - 2), None)
        found = self.robust(nodes, self.clear) if nodes else None
        return found if found and len(found.nodes) < len(known.nodes) else known


def _one_hot_failures(stepper: Stepper, below: float, budget: int) -> Iterator[Numbered]:
    """One-hot vectors of trees fail by their extremes, so there a grid comes second."""
    trees = stepper.problem.automaton.max_rank > 1
    first = Beam(stepper, FINE_CELL, 0 if trees else WIDE)
    yield from first.failures(below, budget if trees or budget <= QUICK else budget // 8)
    if budget > (STEADY if trees else QUICK):
        second = Beam(stepper, FINE_CELL, NARROW) if trees else Beam(stepper, COARSE_CELL, WIDE)
        yield from second.failures(below, budget // 8)
        yield from pumped_failures(first, below, budget)


def bracket(problem: Problem, gain: float, eps: float, progress: Progress) -> Refutation | None:
    """The largest gain found, below the proved `gain`, at which the rescaled network is wrong."""
    refuter, wrong = Refuter(problem, eps), list[tuple[float, Numbered]]()
    below, clear, stride = refuter.stepper.wrong - CLEARLY, gain, 0.96
    while clear - (failing := wrong[-1][0] if wrong else 0.0) > BRACKET_WIDTH * (gain - failing):
        trial = GAIN_BITS.above((failing + clear) / 2 if wrong else clear * stride)
        if not LEAST_GAIN <= trial < clear:
            break
        progress(f"seeking a counterexample at the gain {trial:.4g}")
        refuter.stepper.gain = trial / gain
        if (nodes := next(_one_hot_failures(refuter.stepper, below, STEADY), None)) is None:
            clear, stride = trial, stride**1.5
        else:
            wrong.append((trial, nodes))
    progress("shrinking the counterexample")
    for trial, nodes in reversed(wrong):
        refuter.stepper.gain = trial / gain
        if refutation := refuter.robust(nodes, below):
            return Refutation(eps, trial, refutation.nodes)
    return None
