"""What the searches for an invariant share: iterate a padded image until it maps into itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import floor, log2
from typing import Protocol

import numpy as np

from symta.arrays import Floats
from symta.checker.schema import Conditions, Invariant
from symta.networks.weights import Network

SATURATED = 2.0**50  # An input beyond any that a network can reach.
PADDING = 2.0**-8  # In z. It ends the iteration, and costs about a thousandth of the gain.
MOST_PASSES = 120


@dataclass(frozen=True)
class Goal:
    conditions: Sequence[Conditions]
    least_margin: float
    patience: int = MOST_PASSES  # Passes before an iteration is given up.


@dataclass(frozen=True, eq=False)
class Closure:
    """An invariant that closed at `gain` in a search. `obligations.holds` has the last word."""

    gain: float
    margin: float
    invariant: Invariant


class Search(Protocol):
    """Looks for one kind of invariant for one network, at any gain."""

    passes: int  # Made so far.
    cells: int  # The work of one pass, in array elements.

    def close(self, gain: float, goal: Goal, near: Closure | None = None) -> Closure | None:
        """An invariant for the network times `gain`, starting from one at a `near` gain."""

    def obstacle(self) -> str:
        """The obligation that came nearest to failing, or failed, in the last pass."""


def padding_for(margin: float) -> float:
    """A power of two; smaller where the units barely leave 0, since the map is then nearly flat."""
    return PADDING * 2.0 ** floor(log2(min(margin, 1.0)))


def padded(signed: Floats, padding: float) -> Floats:
    """On a grid, so that certificates are short and hold few distinct numbers."""
    grid = padding / 4
    return np.floor((signed - padding) / grid) * grid


def is_hopeless(shortfalls: list[float], padding: float, goal: Goal) -> bool:
    """Whether an impatient search, at its present rate, would run out of passes before closing."""
    if goal.patience >= MOST_PASSES or len(shortfalls) < 9:
        return False
    now, before = min(shortfalls[-2:]), max(shortfalls[-5:-3])
    return now * min(now / before, 1.0) ** ((goal.patience - len(shortfalls)) / 3) > 2 * padding


def closure_within(
    gain: float, goal: Goal, state_margin: float, output_margin: float, invariant: Invariant
) -> Closure | None:
    """Leave the outputs as much room as the iteration left the states."""
    margin = min(state_margin, output_margin - padding_for(output_margin) / 4, SATURATED)
    return Closure(gain, margin, invariant) if margin >= goal.least_margin else None


def shortfall(network: Network, margins: Floats, place: Callable[[int], str]) -> tuple[float, str]:
    """The least of `margins`, and where it lies. Its columns are the state and output units."""
    row, unit = map(int, np.unravel_index(margins.argmin(), margins.shape))
    kind = "state" if unit < len(network.states) else "output"
    return margins[row, unit], (
        f"{kind} unit {(*network.states, *network.outputs)[unit]!r} could not be kept on its side "
        f"of 1/2 {place(row)}: its margin fell to {margins[row, unit]:.3g}"
    )
