"""What bands say of a node's children, and of the node (Lemmas 3 and 4)."""

from typing import NamedTuple

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Floats
from symta.certificates.model import Problem
from symta.checker.schema import Bands
from symta.prover.one_hot.bounds.closed_form import Children


class BandImage(NamedTuple):
    """The least input of each unit when it should be high, and its greatest when it should be low.

    A row stands for a symbol, except that a first-order read-out has a single row.
    """

    state_high: Floats
    state_low: Floats
    output_high: Floats
    output_low: Floats

    @property
    def state_margins(self) -> Floats:
        return np.minimum(self.state_high, -self.state_low)

    @property
    def output_margins(self) -> Floats:
        return np.minimum(self.output_high, -self.output_low)


def children_in(bands: Bands, problem: Problem) -> Children:
    ends = np.append(bands.caps, bands.floor)
    lower, upper = ACTIVATIONS[problem.network.activation].enclose(ends, ends)
    high, caps = float(lower[-1]), upper[:-1]
    lows = float(np.sort(caps)[1:].sum())
    undefined = None if problem.automaton.is_complete else float(caps.sum())
    return Children(high, caps, lows, (high, 1 + lows), undefined)
