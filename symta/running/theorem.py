"""What a checked proof says of every node, for inputs on which intervals alone grow too wide."""

from dataclasses import dataclass

import numpy as np

from symta.arithmetic.intervals import INTERVALS, Interval
from symta.arrays import Flags, Indices
from symta.automata.machine import UNDEFINED
from symta.automata.runs import Moves
from symta.certificates.checking import check
from symta.certificates.model import Certificate
from symta.checker.schema import Bands, Boxes, Ellipsoids
from symta.networks.weights import by_argmax
from symta.running.results import Result, Unsettled
from symta.structures.dag import Dag


@dataclass(frozen=True)
class Theorem:
    """Section 4 of proofs/soundness.md, over the reals."""

    certificate: Certificate

    @classmethod
    def of(cls, certificate: Certificate) -> "Theorem | None":
        """None unless the independent checker confirms the proof, of the network in memory."""
        return cls(certificate) if certificate.verdict == "proved" and check(certificate) else None

    def results(self, dag: Dag, *, every_node: bool = False) -> list[Result]:
        """The automaton's answers, where the claim says that they are the network's."""
        problem = self.certificate.problem
        moves, nodes = Moves(problem.automaton), np.arange(len(dag)) if every_node else dag.roots
        silent = self._silent(dag, moves.run(dag, every_node=True).outputs)[nodes]
        pairs = zip(silent.tolist(), moves.answers(dag, every_node=every_node), strict=True)
        return [Unsettled.IMPRECISE if unclaimed else answer for unclaimed, answer in pairs]

    def _silent(self, dag: Dag, output: Indices) -> Flags:
        """The nodes of whose outputs the claim says nothing."""
        problem, leaf = self.certificate.problem, np.diff(dag.offsets) == 0
        undefined = (output == UNDEFINED) & (problem.scope == "outputs")
        return undefined if problem.empty_word else undefined | leaf

    def cut(self, dag: Dag, states: Interval, outputs: Interval) -> tuple[Interval, Interval]:
        """Every node's enclosures, intersected with the invariant and with the tolerance."""
        problem, network = self.certificate.problem, self.certificate.network
        _, label, output = Moves(problem.automaton, problem.labelling).run(dag, every_node=True)
        invariant = next(p.invariant for p in self.certificate.proofs if p.height is None)
        if isinstance(invariant, Bands | Boxes | Ellipsoids):
            used, row = np.unique(label, return_inverse=True)
            inputs = _inputs(invariant, used)
            states = _both(states, INTERVALS.activate(network.activation, inputs)[row])
        if by_argmax(network):  # The claim bounds no single logit.
            return states, outputs
        eps, high = self.certificate.eps, output[:, None] == np.arange(len(network.outputs))
        assert eps is not None
        silent = self._silent(dag, output)[:, None]
        floors = np.where(high & ~silent, np.nextafter(1 - eps, 0), 0)
        caps = np.where(high | silent, 1, eps)
        return states, _both(outputs, Interval(floors, caps))


def _inputs(invariant: Bands | Boxes | Ellipsoids, labels: Indices) -> Interval:
    """For each label, a box around its set of the state units' inputs."""
    if isinstance(invariant, Bands):
        high = labels[:, None] == np.arange(len(invariant.caps))
        floors = np.where(high, invariant.floor, -np.inf)
        return Interval(floors, np.where(high, np.inf, invariant.caps))
    regions = [invariant.labels == label for label in labels]
    return Interval(
        np.array([invariant.low[own].min(axis=0) for own in regions]),
        np.array([invariant.high[own].max(axis=0) for own in regions]),
    )


def _both(a: Interval, b: Interval) -> Interval:
    return Interval(np.maximum(a.lo, b.lo), np.minimum(a.hi, b.hi))
