"""Lower bounds on weighted sums of products of activations, for each tuple of a block.

Activations have `SHORT` bits after the point. They are exact, and nonnegative wherever a rounded
value is multiplied again, so rounding down at each child gives a lower bound.
"""

import numpy as np

from symta.checker.exact import Array
from symta.checker.one_hot.blocks import BLOCK, Block

SHORT = 30


class Contraction:
    """For each column, Σ_e c[e] Π_p x_p[tuples[e, p]] over its entries e, one child at a time."""

    def __init__(self, tuples: Array, columns: Array, width: int) -> None:
        keys = np.vstack([tuples.T, columns])
        self.order, self.width = np.lexsort(keys), width
        keys, self.stages = keys[:, self.order], []
        while len(keys) > 1:  # Entries that differ only in the first key are neighbours: add them.
            starts = np.flatnonzero(np.diff(keys[1:], prepend=-1).any(axis=0))
            sizes = np.diff(starts, append=keys.shape[1])
            groups = [(size, np.flatnonzero(sizes == size)) for size in set(sizes.tolist())]
            self.stages.append((keys[0], starts, groups))
            keys = keys[1:, starts]
        self.columns = keys[0]

    def __call__(self, c: Array, x: Array, block: Block) -> Array:
        """From c of shape (entries, variants) to shape (columns, variants, tuples)."""
        batch, variants = len(block[0]) if block else 1, c.shape[1]
        sums = c[self.order, :, None, None]  # By entry, variant, row of the batch, choices so far.
        for (index, starts, groups), regions in zip(self.stages, block, strict=True):
            factors, before, choices = x.take(regions, axis=1), sums.shape[3], regions.shape[1]
            result = np.empty((len(starts), variants, batch, choices, before), c.dtype)
            for size, group in groups:
                step = 1 + BLOCK // (size * batch * (choices + variants * before))
                for part in (group[i : i + step] for i in range(0, len(group), step)):
                    rows = starts[part, None] + np.arange(size)
                    left = factors[index[rows]].transpose(0, 2, 3, 1)[:, None]
                    right = sums[rows].transpose(0, 2, 3, 1, 4)
                    result[part] = (left @ right if size > 1 else left * right) >> SHORT
            sums = result.reshape(len(starts), variants, batch, before * choices)
        result = np.zeros((self.width, *sums.shape[1:]), c.dtype)
        result[self.columns] = sums
        return result.reshape(self.width, variants, batch * sums.shape[3])


def sizeable(tuples: Array, high: Array, children: Array, bits: int) -> Array:
    """Whether a product may exceed 2^-bits, for each tuple of units and each tuple of regions."""
    # high ≤ 2^-zeros. The conversion to binary64 is exact, and frexp gives the bit length.
    zeros = (SHORT - np.frexp(np.maximum(high - 1, 0).astype(float))[1]).astype(np.int16)
    total = np.zeros((len(tuples), len(children)), np.int16)  # At most 64 times 30.
    for units, regions in zip(tuples.T, children.T, strict=True):
        total += zeros.take(regions, axis=1).take(units, axis=0)
    return total < bits
