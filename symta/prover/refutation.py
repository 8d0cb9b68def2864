"""Counterexamples: found in floats, and confirmed in interval arithmetic."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from symta.arithmetic.intervals import INTERVALS, Interval
from symta.arithmetic.protocol import Value
from symta.automata.machine import UNDEFINED
from symta.certificates.model import Problem, Refutation
from symta.networks.discrete import run_automaton
from symta.networks.evaluate import Activations, evaluate
from symta.networks.weights import ARGMAX, FirstOrderNetwork
from symta.prover.bounds.tolerance import output_activation
from symta.prover.search.beam import Beam, Numbered
from symta.prover.search.gain import GAIN_BITS, LEAST_GAIN, Progress
from symta.prover.search.shrinking import dag_of, root_label, shrunk
from symta.prover.search.vectors import Stepper
from symta.structures.dag import Dag

QUICK, THOROUGH = 30_000_000, 400_000_000  # Budgets of the beam, in array elements.
BRACKET_STEP = 100_000_000
BRACKET_WIDTH = 2.0**-9  # Relative.
ATTEMPTS = 8  # Failures in floats that may prove too close to confirm.
BITS = (128, 512, 2048)


def refute(problem: Problem, eps: float = 0.5, budget: int = THOROUGH) -> Refutation | None:
    """An input on which some unit misses by more than `eps`, if the search finds one."""
    stepper, below = Stepper(problem), _margin_at(problem, eps)
    for nodes in islice(Beam(stepper).failures(below, budget), ATTEMPTS):
        for candidate in (shrunk(stepper, nodes, below), nodes):
            if (refutation := confirmed(problem, candidate, eps)) is not None:
                return refutation
    return None


def bracket(problem: Problem, gain: float, eps: float, progress: Progress) -> Refutation | None:
    """The largest gain found, below the proved `gain`, at which the rescaled network is wrong."""
    # Rescaling rounds some weights here and none in the checker, so the failure must be clear.
    stepper, below = Stepper(problem), _margin_at(problem, eps) - 2.0**-12
    wrong: list[tuple[float, Numbered]] = []
    clear, stride = gain, 0.96
    while clear - (failing := wrong[-1][0] if wrong else 0.0) > BRACKET_WIDTH * gain:
        trial = GAIN_BITS.above((failing + clear) / 2 if wrong else clear * stride)
        if not LEAST_GAIN <= trial < clear:
            break
        progress(f"seeking a counterexample at the gain {trial:.4g}")
        stepper.gain = trial / gain
        if (nodes := next(Beam(stepper).failures(below, BRACKET_STEP), None)) is None:
            clear, stride = trial, stride**1.5
        else:
            wrong.append((trial, nodes))
    for trial, nodes in reversed(wrong):
        scale = stepper.gain = trial / gain
        rescaled = replace(problem, network=problem.network.mapped(partial(np.multiply, scale)))
        if refutation := confirmed(rescaled, shrunk(stepper, nodes, below), eps):
            return replace(refutation, gain=trial)
    return None


def confirmed(problem: Problem, nodes: Numbered, eps: float) -> Refutation | None:
    """The refutation, if an enclosure of the root's activations shows that it is one."""
    dag = dag_of(problem, nodes)
    states, outputs = run_automaton(problem.automaton, dag, every_node=True)
    label, output = root_label(problem, nodes, states), int(outputs[-1])
    if problem.scope == "outputs" and output == UNDEFINED:
        return None
    for enclosure in _enclosures(problem, dag):
        if _is_wrong(problem, enclosure, label, output, eps):
            return Refutation(dag.nodes(), eps)
    return None


def _margin_at(problem: Problem, eps: float) -> float:
    return 0.0 if eps == 0.5 else -float(output_activation(problem.network).inverse(np.array(eps)))


def _enclosures(problem: Problem, dag: Dag) -> Iterator[Activations]:
    """Ever narrower. Along a deep input, widths can grow faster than the network's errors do."""
    yield evaluate(problem.network, dag, INTERVALS)
    from symta.arithmetic.balls import BallArithmetic

    for bits in BITS:
        yield evaluate(problem.network, dag, BallArithmetic(bits))


def _is_wrong(problem: Problem, at_root: Activations, label: int, output: int, eps: float) -> bool:
    network = problem.network
    if isinstance(network, FirstOrderNetwork) and network.readout == ARGMAX:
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
