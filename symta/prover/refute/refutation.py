"""Counterexamples: sought in floats, tried under noise, and left to the checker to confirm."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count, islice

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.certificates.model import Certificate, Problem
from symta.checker.arithmetics import ROUNDING
from symta.checker.operations import ARGMAX
from symta.checker.schema import Nodes, Refutation
from symta.prover.one_hot.search.gain import GAIN_BITS, LEAST_GAIN, Progress
from symta.prover.refute.beam import Beam
from symta.prover.refute.pumping import pumped_failures
from symta.prover.refute.shrinking import root_margins, shrunk
from symta.prover.refute.vectors import Numbered, Stepper

QUICK, STEADY, THOROUGH = 12_000_000, 80_000_000, 400_000_000  # Budgets, in array elements.
FIRST_LEG = 40_000_000
FINE_CELL, COARSE_CELL = 2.0**-5, 2.0**-2
NARROW, WIDE = 96, 1024  # Beams.
BRACKET_WIDTH = 2.0**-4  # The bisection stops at this share of the gap.
CLEARLY = 2.0**-12  # Rescaling rounds some weights here and none in the checker.
ATTEMPTS = 8  # Failures that rounding may undo.
NOISY_TRIALS, NOISE = 16, 8  # The noise, in roundings of the model's own type.


class Refuter:
    """Seeks an input on which some claimed unit misses by more than `eps`."""

    def __init__(self, problem: Problem, eps: float = 0.5) -> None:
        self.problem, self.eps, self.stepper = problem, eps, Stepper(problem)
        dtype = problem.network.provenance.dtype
        self._rounding = ROUNDING[dtype or "real"].u or ROUNDING["float64"].u
        self._wrong = margin_at(problem, eps)
        # A model's own kernels must fail too, so its margin has to be clear of their rounding.
        self.clear = self._wrong - (dtype is not None) * self._rounding**0.4
        self._closest: tuple[float, Numbered] = np.inf, []
        self._legs = count()

    @np.errstate(over="ignore", invalid="ignore")
    def search(self, budget: int = THOROUGH) -> Refutation | None:
        """A small counterexample. One that rounding might undo is the last resort."""
        for nodes in islice(self.failures(self.clear, budget), ATTEMPTS):
            if refutation := self.robust(nodes, self.clear):
                return self._shorter(refutation)
        margin, nodes = self._closest
        if margin > self._wrong:
            return None
        small = shrunk(self.stepper, nodes, margin)
        return confirmed(self.problem, small, self.eps) or confirmed(self.problem, nodes, self.eps)

    def _shorter(self, known: Refutation) -> Refutation:
        """A wide beam may reach a trained network's fault in fewer steps."""
        if self.problem.scope == "all-units":
            return known
        beam = Beam(self.stepper, COARSE_CELL, WIDE // 2, seed=next(self._legs))
        nodes = next(beam.failures(self.clear, FIRST_LEG // 2, len(known.nodes) - 2), None)
        found = self.robust(nodes, self.clear) if nodes else None
        return found if found and len(found.nodes) < len(known.nodes) else known

    def robust(self, nodes: Numbered, below: float) -> Refutation | None:
        """The input, shrunk if it can be, provided that it fails under noise as well."""
        for each in (shrunk(self.stepper, nodes, below), nodes):
            noisy = root_margins(self.stepper, each, [[]] * NOISY_TRIALS, NOISE * self._rounding)
            if noisy.max() < self._wrong:
                return Refutation(self.eps, None, _named(self.problem, each))
        return None

    @np.errstate(over="ignore", invalid="ignore")
    def closest(self) -> Nodes | None:
        """The input that came nearest to failing, less what hardly adds to that."""
        margin, nodes = self._closest
        slack = (margin - self._wrong) / 1000
        return _named(self.problem, shrunk(self.stepper, nodes, margin + slack)) if nodes else None

    def failures(self, below: float, budget: int) -> Iterator[Numbered]:
        """Inputs whose root has a margin of `below` or less."""
        plan = _one_hot_plan if self.problem.scope == "all-units" else partial(_plan, self._legs)
        for beam, failures in plan(self.stepper, below, budget):
            for nodes in failures:
                self._closest = min(self._closest, beam.closest())
                yield nodes
            self._closest = min(self._closest, beam.closest())


Plan = Iterator[tuple[Beam, Iterable[Numbered]]]


def _one_hot_plan(stepper: Stepper, below: float, budget: int) -> Plan:
    """One-hot vectors of trees fail by their extremes, so there a grid comes second."""
    trees = stepper.problem.automaton.max_rank > 1
    first = Beam(stepper, FINE_CELL, 0 if trees else WIDE)
    yield first, first.failures(below, budget if trees or budget <= QUICK else budget // 8)
    if budget > (STEADY if trees else QUICK):
        second = Beam(stepper, FINE_CELL, NARROW) if trees else Beam(stepper, COARSE_CELL, WIDE)
        yield second, second.failures(below, budget // 8)
        yield first, pumped_failures(first, below, budget)


def _plan(legs: Iterator[int], stepper: Stepper, below: float, budget: int) -> Plan:
    """A trained network's faults are rare, so beams start afresh, ever longer, and every other
    one has a grid and is pumped."""
    while budget > 0:
        leg = next(legs)
        share, has_grid = min(FIRST_LEG << leg // 4, budget), leg % 4 == 1
        beam = Beam(stepper, COARSE_CELL, has_grid * WIDE // 2, seed=leg)
        yield beam, beam.failures(below, share)
        if has_grid:
            yield beam, pumped_failures(beam, below, 2 * share)
        budget -= share * (1 + 2 * has_grid)


def bracket(problem: Problem, gain: float, eps: float, progress: Progress) -> Refutation | None:
    """The largest gain found, below the proved `gain`, at which the rescaled network is wrong."""
    refuter, below = Refuter(problem, eps), margin_at(problem, eps) - CLEARLY
    wrong: list[tuple[float, Numbered]] = []
    clear, stride = gain, 0.96
    while clear - (failing := wrong[-1][0] if wrong else 0.0) > BRACKET_WIDTH * (gain - failing):
        trial = GAIN_BITS.above((failing + clear) / 2 if wrong else clear * stride)
        if not LEAST_GAIN <= trial < clear:
            break
        progress(f"seeking a counterexample at the gain {trial:.4g}")
        refuter.stepper.gain = trial / gain
        if (nodes := next(refuter.failures(below, STEADY), None)) is None:
            clear, stride = trial, stride**1.5
        else:
            wrong.append((trial, nodes))
    progress("shrinking the counterexample")
    for trial, nodes in reversed(wrong):
        refuter.stepper.gain = trial / gain
        if refutation := refuter.robust(nodes, below):
            return Refutation(eps, trial, refutation.nodes)
    return None


def confirmed(problem: Problem, nodes: Numbered, eps: float) -> Refutation | None:
    """The refutation, if the checker finds it to be one."""
    refutation = Refutation(eps, None, _named(problem, nodes))
    return (
        refutation if Certificate("refuted", problem, None, (), refutation).checked.valid else None
    )


def margin_at(problem: Problem, eps: float) -> float:
    """The margin at which a unit is off by `eps`."""
    activation = ACTIVATIONS[problem.network.readout.replace(ARGMAX, "logistic")]
    return 0.0 if eps == 0.5 else -float(activation.inverse(np.array(eps)))


def _named(problem: Problem, nodes: Numbered) -> Nodes:
    return [(problem.automaton.symbols[symbol].name, below) for symbol, below in nodes]
