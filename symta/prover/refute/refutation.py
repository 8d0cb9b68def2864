"""Counterexamples: found in floats, and confirmed in interval arithmetic."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from symta.arithmetic.intervals import INTERVALS, Interval
from symta.arithmetic.protocol import Value
from symta.automata.machine import UNDEFINED
from symta.certificates.model import Problem
from symta.checker.schema import Refutation
from symta.networks.evaluate import Activations, evaluate
from symta.networks.weights import by_argmax
from symta.prover.one_hot.bounds.tolerance import output_activation
from symta.prover.one_hot.search.gain import GAIN_BITS, LEAST_GAIN, Progress
from symta.prover.refute.beam import Beam
from symta.prover.refute.pumping import pumped_failures
from symta.prover.refute.shrinking import automaton_run, shrunk
from symta.prover.refute.vectors import Numbered, Stepper
from symta.structures.dag import Dag

QUICK, STEADY, THOROUGH = 12_000_000, 80_000_000, 400_000_000  # Budgets, in array elements.
FINE_CELL, COARSE_CELL = 2.0**-5, 2.0**-2
BRACKET_WIDTH = 2.0**-4  # The bisection stops at this share of the gap.
CLEARLY = 2.0**-12  # Rescaling rounds some weights here and none in the checker.
ATTEMPTS = 4  # Failures in floats that may prove too close to confirm.
BITS = (128, 512, 2048)


def refute(problem: Problem, eps: float = 0.5, budget: int = THOROUGH) -> Refutation | None:
    """An input on which some unit misses by more than `eps`, if the search finds one."""
    stepper = Stepper(problem)
    for nodes in islice(_failures(stepper, margin_at(problem, eps), budget), ATTEMPTS):
        if refutation := refutation_from(stepper, nodes, eps):
            return refutation
    return None


def _failures(stepper: Stepper, below: float, budget: int) -> Iterator[Numbered]:
    """One-hot vectors of trees fail by their extremes, so there a grid comes second."""
    problem = stepper.problem
    by_extremes = problem.scope == "all-units" and problem.automaton.max_rank > 1
    first = Beam(stepper, None if by_extremes else FINE_CELL)
    yield from first.failures(below, budget if by_extremes or budget <= QUICK else budget // 8)
    if budget > (STEADY if by_extremes else QUICK):
        second = Beam(stepper, FINE_CELL if by_extremes else COARSE_CELL)
        yield from second.failures(below, budget // 8)
        yield from pumped_failures(first, below, budget)


def refutation_from(stepper: Stepper, nodes: Numbered, eps: float) -> Refutation | None:
    """From an input that fails in floats to a small one that provably does."""
    small = shrunk(stepper, nodes, margin_at(stepper.problem, eps))
    refutation = confirmed(stepper.problem, small, eps)
    return refutation or (confirmed(stepper.problem, nodes, eps) if small != nodes else None)


def bracket(problem: Problem, gain: float, eps: float, progress: Progress) -> Refutation | None:
    """The largest gain found, below the proved `gain`, at which the rescaled network is wrong."""
    stepper, below = Stepper(problem), margin_at(problem, eps) - CLEARLY
    wrong: list[tuple[float, Numbered]] = []
    clear, stride = gain, 0.96
    while clear - (failing := wrong[-1][0] if wrong else 0.0) > BRACKET_WIDTH * (gain - failing):
        trial = GAIN_BITS.above((failing + clear) / 2 if wrong else clear * stride)
        if not LEAST_GAIN <= trial < clear:
            break
        progress(f"seeking a counterexample at the gain {trial:.4g}")
        stepper.gain = trial / gain
        if (nodes := next(_failures(stepper, below, STEADY), None)) is None:
            clear, stride = trial, stride**1.5
        else:
            wrong.append((trial, nodes))
    progress("shrinking the counterexample")
    for trial, nodes in reversed(wrong):
        scale = stepper.gain = trial / gain
        rescaled = replace(problem, network=problem.network.mapped(partial(np.multiply, scale)))
        if refutation := confirmed(rescaled, shrunk(stepper, nodes, below), eps):
            return Refutation(refutation.eps, trial, refutation.nodes)
    return None


def confirmed(problem: Problem, nodes: Numbered, eps: float) -> Refutation | None:
    """The refutation, if an enclosure of the root's activations shows that it is one."""
    symbols = problem.automaton.symbols
    dag = Dag.from_nodes([(symbols[symbol].name, below) for symbol, below in nodes], symbols)
    _, label, output = automaton_run(Stepper(problem), nodes)[:, -1].tolist()
    if problem.scope == "outputs" and output == UNDEFINED:
        return None
    for enclosure in _enclosures(problem, dag):
        if _is_wrong(problem, enclosure, label, output, eps):
            return Refutation(eps, None, dag.nodes())
    return None


def margin_at(problem: Problem, eps: float) -> float:
    """The margin at which a unit is off by `eps`."""
    return 0.0 if eps == 0.5 else -float(output_activation(problem.network).inverse(np.array(eps)))


def _enclosures(problem: Problem, dag: Dag) -> Iterator[Activations]:
    """Ever narrower. Along a deep input, widths can grow faster than the network's errors do."""
    yield evaluate(problem.network, dag, INTERVALS)
    from symta.arithmetic.balls import BallArithmetic

    for bits in BITS:
        yield evaluate(problem.network, dag, BallArithmetic(bits))


def _is_wrong(problem: Problem, at_root: Activations, label: int, output: int, eps: float) -> bool:
    network = problem.network
    if by_argmax(network):
        rivals = np.flatnonzero(np.arange(len(network.outputs)) != output)
        return _some_positive(at_root.outputs[0, rivals] - at_root.outputs[0, [output]], True)
    claimed = [(at_root.outputs[0], output)]
    if problem.scope == "all-units":
        claimed.append((at_root.states[0], label))
    for x, high in claimed:
        target = 1.0 * (np.arange(len(x)) == high)
        if _some_positive((x - target) * (1 - 2 * target) - eps, or_zero=eps == 0.5):
            return True
    return False


def _some_positive(values: Value, or_zero: bool) -> bool:
    """Both kinds of enclosure compare as true only where that is certain."""
    ends = values.lo if isinstance(values, Interval) else values.items
    return any(end >= 0 if or_zero else end > 0 for end in ends)
