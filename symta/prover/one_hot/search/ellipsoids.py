"""The search for an ellipsoid about each landmark, for word networks on which boxes only widen."""

import numpy as np

from symta.arrays import Floats, Indices
from symta.certificates.model import Problem
from symta.checker.schema import Conditions, Ellipsoids
from symta.networks.weights import HighOrderNetwork
from symta.prover.one_hot.bounds.architectures import alike_symbols
from symta.prover.one_hot.bounds.ellipsoids import LEAF, Letters, linear
from symta.prover.one_hot.search.closure import Closure, Goal, closure_within
from symta.prover.one_hot.search.landmarks import Landmarks
from symta.prover.refute.vectors import Stepper

FIRST_RADIUS, LEAST_RADIUS = 0.4, 2.0**-14  # Between landmarks, in activations.
MOST_PASSES = 150
GROWTH = 1.03  # Of each shape. It ends the iteration, as padding does for boxes.
SOME_ROOM = Conditions("real", 2e-6, 2e-6)  # So that every proof has radii to report.
BUDGET = 700_000_000  # Array elements.
MOST_CHECKING = 2**25  # Edges times (n + 8)^3; about ten seconds in the checker.


class EllipsoidSearch:
    """Halves the distance between landmarks until their ellipsoids map into one another."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.landmarks = problem, Landmarks(Stepper(problem))
        self.passes = self.cells = 0
        self._radius, self._margin, self._closed = FIRST_RADIUS, -np.inf, False

    def close(self, gain: float, goal: Goal, near: Closure | None = None) -> Closure | None:
        assert gain == 1, "landmarks belong to one network"
        landmarks, n = self.landmarks, len(self.problem.network.states)
        letters = Letters(self.problem, [*goal.conditions, SOME_ROOM])
        while self._radius >= LEAST_RADIUS and landmarks.settle(goal.least_margin, BUDGET):
            if len(landmarks.targets) * (n + 8) ** 3 > MOST_CHECKING:
                break
            self.cells = 10_000 + len(landmarks.targets) * n * n * (8 + n) // 2
            closure = self._iterate(letters, goal)
            if closure or self._closed:  # Any later call is for radii, and refines no further.
                self._closed = True
                return closure
            self._radius /= 2
            landmarks.radii[:] = self._radius
        return None

    def obstacle(self) -> str:
        count = len(self.landmarks)
        return f"with {count:,} ellipsoids the outputs' margin fell to {self._margin:.3g}"

    def _iterate(self, letters: Letters, goal: Goal) -> Closure | None:
        landmarks, network = self.landmarks, self.problem.network
        edges, origins, targets = landmarks.edges, landmarks.origins, landmarks.targets
        centres, n = edges.z[origins], letters.n
        shapes, images = np.zeros((len(centres), n, n)), np.empty((len(targets), n, n))
        for _ in range(MOST_PASSES):
            self.passes += 1
            landmarks.work += self.cells
            sets, margins = linear(network.activation, centres, shapes), list[Floats]()
            for symbol, rank in landmarks.ranks.items():
                rows = np.flatnonzero(landmarks.symbols == symbol)
                children = sets.at(landmarks.children[rows, 0]) if rank else LEAF
                images[rows] = letters.images(symbol, children, centres[targets[rows]])
                if isinstance(network, HighOrderNetwork):
                    margins += letters.margins(symbol, children, edges.outputs[rows])
            if not isinstance(network, HighOrderNetwork):
                margins += letters.margins(None, sets, edges.outputs[origins])
            self._margin = float(np.concatenate(margins).min())
            if not self._margin > goal.least_margin or not np.isfinite(images).all():
                return None
            if np.linalg.eigvalsh(shapes[targets] - GROWTH**0.1 * images).min() > 0:
                return closure_within(1.0, goal, np.inf, self._margin, self._found(shapes))
            shapes = self._joined(GROWTH * images)
        return None

    def _joined(self, images: Floats) -> Floats:
        """For each landmark, a shape above all that lead to it: A + (B - A)+ is above A and B."""
        targets, waiting = self.landmarks.targets, np.arange(len(images))
        shapes = np.zeros((len(self.landmarks), *images.shape[1:]))
        while len(waiting):
            regions, first = np.unique(targets[waiting], return_index=True)
            values, vectors = np.linalg.eigh(images[waiting[first]] - shapes[regions])
            shapes[regions] += (vectors * np.maximum(values, 0)[:, None]) @ vectors.swapaxes(1, 2)
            waiting = np.delete(waiting, first)
        return (shapes + shapes.swapaxes(1, 2)) / 2

    def _found(self, shapes: Floats) -> Ellipsoids:
        landmarks, targets = self.landmarks, dict[int, Indices]()
        for symbol, members in alike_symbols(self.problem).items():
            rows = np.flatnonzero(landmarks.symbols == symbol)
            by_child = rows[np.argsort(landmarks.children[rows].sum(axis=1))]
            targets |= dict.fromkeys(members, landmarks.targets[by_child])
        edges, origins = landmarks.edges, landmarks.origins
        by_symbol = tuple(targets[k] for k in sorted(targets))
        return Ellipsoids.of(edges.labels[origins], edges.z[origins], shapes, by_symbol)
