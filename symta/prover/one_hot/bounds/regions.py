"""From regions of the units' inputs to ranges of their activations and totals (Lemma 2).

Regions and images are held as *signed bounds*: arrays of shape (..., 2, width) with lower bounds on
z and on -z. The hull of two is then their minimum, and one lies inside another where it is no
smaller. Column n, after the state units, is the pair.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from symta.arithmetic.activations import Activation
from symta.arrays import Flags, Floats, Indices
from symta.automata.machine import UNDEFINED
from symta.certificates.model import Problem
from symta.checker.schema import NO_PARTNER, Boxes
from symta.prover.one_hot.bounds.closed_form import Children

SIDES = np.array([[1.0], [-1.0]])


def signed_bounds_of(boxes: Boxes) -> Floats:
    low = np.column_stack([boxes.low, boxes.pairs[:, 0]])
    high = np.column_stack([boxes.high, boxes.pairs[:, 1]])
    return np.stack([low, -high], axis=1)


def has_pair(labels: Indices, partner: int) -> Flags:
    return (labels != UNDEFINED) & (labels != partner) & (partner != NO_PARTNER)


def side_margins(signed: Floats, high_units: Indices) -> tuple[Floats, Floats]:
    """For each row: how far above 0 the high unit stays, and how far below 0 all the others."""
    own = np.arange(signed.shape[-1]) == high_units[:, None]
    return (
        signed[..., 0, :].min(axis=-1, initial=np.inf, where=own),
        signed[..., 1, :].min(axis=-1, initial=np.inf, where=~own),
    )


def output_margins(problem: Problem, signed: Floats, outputs: Indices) -> tuple[Floats, Floats]:
    """`side_margins` of output units. A claim about outputs alone ignores a node that has none."""
    free = (outputs == UNDEFINED) & (problem.scope == "outputs")
    high, low = side_margins(signed, outputs)
    return high, np.where(free, np.inf, low)


@dataclass(frozen=True, eq=False)
class Ranges:
    """The activations in each region. The first axis of each array is (lower, upper)."""

    labels: Indices
    present: Flags  # A search keeps places for regions that are still empty.
    units: Floats  # Shape (2, n, regions).
    sums: Floats  # The sums of those ends.
    totals: Floats  # The range of the total, which the pair may narrow.

    @cached_property
    def norm(self) -> float:
        """Lemma 1's t."""
        return float(abs(self.units).max(axis=0).sum(axis=0).max(initial=0.0))

    def worst(self) -> Children:
        """What Lemma 3 needs, over all the regions."""
        defined = self.present & (self.labels != UNDEFINED)
        undefined = self.present & (self.labels == UNDEFINED)
        own = np.arange(self.units.shape[1])[:, None] == self.labels
        lows = np.where(own, 0.0, self.units[1])
        return Children(
            high=float(self.units[0].min(initial=1.0, where=own & defined)),
            caps=lows.max(axis=1, initial=0.0),
            lows=float(lows.sum(axis=0).max(initial=0.0, where=defined)),
            totals=(
                float(self.totals[0].min(initial=1.0, where=defined)),
                float(self.totals[1].max(initial=1.0, where=defined)),
            ),
            undefined=float(self.sums[1, undefined].max()) if undefined.any() else None,
        )


def ranges_of(
    signed: Floats, labels: Indices, partner: int, activation: Activation, *, rough: bool = False
) -> Ranges:
    """A region whose bounds are all infinite is empty. `rough` is faster, and only for searches."""

    def enclose(low: Floats, high: Floats) -> Floats:
        if rough:
            return activation.value(np.array([low, high]))
        return np.array(activation.enclose(low, high))

    present = ~(signed == np.inf).all(axis=(1, 2))
    units = enclose(signed[:, 0, :-1].T, -signed[:, 1, :-1].T)
    units[:, :, ~present] = 0.0
    sums = units.sum(axis=1)
    totals = sums.copy()
    rows = np.flatnonzero(present & has_pair(labels, partner))
    if len(rows):
        own = labels[rows]
        least = signed[rows, 0, own]
        below, above = np.minimum(signed[rows, 0, -1], 0), np.maximum(-signed[rows, 1, -1], 0)
        lower, upper = enclose(np.array([least, below - least]), np.array([least, above - least]))
        share = units[:, own, rows] + units[:, partner, rows]
        totals[0, rows] += np.where(least >= 0, np.maximum(lower.sum(axis=0) - share[0], 0), 0)
        totals[1, rows] += np.where(least >= above, np.minimum(upper.sum(axis=0) - share[1], 0), 0)
    return Ranges(labels, present, units, sums, totals)
