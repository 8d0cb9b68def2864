"""The search for bands: linear in the size of the network, at any rank."""

import numpy as np

from symta.certificates.model import Problem
from symta.checker.schema import Bands, Conditions
from symta.prover.one_hot.bounds.architectures import bounds_for
from symta.prover.one_hot.bounds.bands import BandImage
from symta.prover.one_hot.search.closure import (
    SATURATED,
    Closure,
    Goal,
    closure_within,
    padded,
    padding_for,
    shortfall,
)


class BandSearch:
    """Bands only widen, so the iteration starts from perfect one-hot vectors."""

    def __init__(self, problem: Problem) -> None:
        self.passes, self.bounds, self._network = 0, bounds_for(problem), problem.network
        self.cells = sum(array.size for array in problem.network.arrays())
        self._image: BandImage

    def close(self, gain: float, goal: Goal, near: Closure | None = None) -> Closure | None:
        # The floor, then minus each cap.
        signed = np.full(len(self._network.states) + 1, SATURATED)
        for _ in range(goal.patience):
            self.passes += 1
            bands = Bands(float(signed[0]), -signed[1:])
            image = self._image = self.bounds.band_image(bands, gain, goal.conditions)
            reached = np.append(
                image.state_high.min(initial=np.inf), -image.state_low.max(axis=0, initial=-np.inf)
            )
            output_margin = float(image.output_margins.min(initial=np.inf))
            margin = float(reached.min(initial=output_margin))
            if not margin > goal.least_margin:
                return None
            padding = padding_for(margin)
            if (reached - signed).min() >= padding / 4:
                return closure_within(gain, goal, float(signed.min()), output_margin, bands)
            signed = np.minimum(signed, padded(reached, padding))
        return None

    def clearance(self, conditions: Conditions) -> float:
        """The margin that perfect one-hot children leave their parent, at gain 1."""
        bands = Bands(SATURATED, np.full(len(self._network.states), -SATURATED))
        image = self.bounds.band_image(bands, 1.0, [conditions])
        return float(np.append(image.state_margins, image.output_margins).min(initial=np.inf))

    def obstacle(self) -> str:
        network, image = self._network, self._image
        states, outputs = image.state_margins, image.output_margins
        margins = np.hstack([states, np.broadcast_to(outputs, (len(states), outputs.shape[1]))])
        return shortfall(network, margins, lambda k: f"under {network.symbols[k].name!r}")[1]
