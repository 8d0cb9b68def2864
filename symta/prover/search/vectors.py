"""Real activation vectors, and how near they come to being wrong."""

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Floats, Indices
from symta.automata.machine import UNDEFINED
from symta.certificates.model import Problem
from symta.networks.evaluate import Evaluator
from symta.networks.weights import ARGMAX, FirstOrderNetwork


class Stepper:
    """One node of the network times `gain`, for a batch of children, in float64."""

    def __init__(self, problem: Problem, gain: float = 1.0) -> None:
        self.problem, self.gain = problem, gain
        self._evaluator = Evaluator(problem.network)
        self._activation = ACTIVATIONS[problem.network.activation]

    def inputs(self, symbol: int, children: list[Floats]) -> Floats:
        return self.gain * self._evaluator.step(symbol, children)

    def states(self, z: Floats) -> Floats:
        return self._activation.value(z[:, : len(self.problem.network.states)])

    def margins(self, z: Floats, x: Floats, labels: Indices, outputs: Indices) -> Floats:
        """For each row, the least distance of a claimed unit's input from its wrong side of 0."""
        network, n = self.problem.network, x.shape[1]
        logits = z[:, n:]
        if isinstance(network, FirstOrderNetwork):
            logits = self.gain * (x @ network.output_weights.T + network.output_biases)
        right = np.arange(logits.shape[1]) == outputs[:, None]
        if isinstance(network, FirstOrderNetwork) and network.readout == ARGMAX:
            rival = logits.max(axis=1, initial=-np.inf, where=~right)
            margins = logits.sum(axis=1, where=right) - rival
        else:
            margins = np.where(right, logits, -logits).min(axis=1, initial=np.inf)
        if self.problem.scope == "outputs":
            return np.where(outputs == UNDEFINED, np.inf, margins)
        sided = np.where(np.arange(n) == labels[:, None], z[:, :n], -z[:, :n])
        return np.minimum(margins, sided.min(axis=1, initial=np.inf))
