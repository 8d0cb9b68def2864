"""Lemma 1: how far a unit's computed input may lie from the exact one."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from symta.arrays import Floats, Indices, distinct_rows
from symta.checker.arithmetics import ROUNDING
from symta.checker.schema import Conditions

# Every bound in this package is a sum of products of nonnegative enclosures with weights, whose
# absolute values add up to at most 8 (B + W t^k). No term meets more than 2^27 roundings, or a
# power that magnifies as many, so in any order float64 errs by under 2^-22 of B + W t^k.
# Underflow, flushed or not, adds under 2^-900, and the products that a contraction leaves out
# under 2^-26 W. The rest is room for the checker's own rounding.
GUARD = 2.0**-20
GUARD_PER_INPUT = 2.0**-28  # The checker enumerates on a grid, and loses this for each input.


@dataclass(frozen=True, eq=False)
class Load:
    """Lemma 1's table for a layer: a row for each symbol, a column for each unit."""

    inputs: int  # n
    rank: Floats  # m; this and the next four are single columns.
    degree: Floats  # k
    additions: Floats  # A
    constants: Floats  # F = constants + blocks * t^k
    blocks: Floats
    bias: Floats  # B
    weight: Floats  # W
    default: Floats  # D

    def slack(
        self, total: float, gain: float, conditions: Sequence[Conditions], *, on_grid: bool = False
    ) -> Floats:
        """The largest slack of any of `conditions`, and the guard; infinite if it may overflow.

        `total` bounds each child's activations, and `gain` multiplies every weight.
        """
        t, (own, rows) = max(total, 1.0), self._distinct
        sizes = gain * own.bias, gain * own.weight, gain * own.default
        guard = GUARD + on_grid * GUARD_PER_INPUT * own.inputs * own.rank
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            inexact = [each for each in conditions if each != Conditions()] or conditions
            worst = np.max([own._slack(t, *sizes, each) for each in inexact], axis=0)
            slack = worst * (1 + GUARD) + guard * (1 + sizes[0] + sizes[1] * t**own.degree)
        return np.where(np.isnan(slack), np.inf, slack)[rows]

    @cached_property
    def _distinct(self) -> tuple["Load", Indices]:
        """The table without repeated rows, and each symbol's row in it."""
        columns = [getattr(self, field.name) for field in fields(self)[1:]]
        first, rows = distinct_rows(np.hstack(columns))
        return Load(self.inputs, *(column[first] for column in columns)), rows

    def _slack(
        self, t: float, bias: Floats, weight: Floats, default: Floats, conditions: Conditions
    ) -> Floats:
        p, m, k = ROUNDING[conditions.arithmetic], self.rank, self.degree
        error = t * p.u_s + self.inputs * (p.delta + conditions.activation_radius)
        power = (t + error) ** k
        theta = self.additions * p.u_a + (3 * m + 5) * p.u
        gamma = np.where(theta < 0.99, theta / (1 - theta), np.inf)
        underflow = (2 * m + 6) * self.additions * p.eta
        growth = np.maximum(1, 3 * weight) * power
        slack = (
            weight * (k * error * power / (t + error))  # The mean value theorem.
            + conditions.weight_radius * (self.constants + self.blocks * power)
            + gamma * (bias + (weight + 2 * default) * power)
            + (1 + gamma) * underflow * growth
        )
        size = ((1 + gamma) * (bias + growth) + slack) * (1 + 2.0**-10)
        return np.where((size <= p.largest) & (underflow <= 1 / 8), slack, np.inf)


def by_symbol(rows: Sequence[Floats] | Sequence[int], units: int = 1) -> Floats:
    return np.array(rows, dtype=np.float64).reshape(len(rows), units)
