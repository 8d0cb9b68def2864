"""Weighted sums of products of activations, for many tuples of regions at once."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from symta.arrays import Floats, Indices

Contraction = Callable[[Floats], Floats]

GATHER_COST = 20  # Of fetching an element, against one multiply-add in a matrix product.


def matrix_of(values: Floats, rows: Indices, columns: Indices, shape: tuple[int, int]) -> Any:
    """A matrix to multiply by, sparse where that is faster. Repeated entries add up."""
    if prod(shape) > max(20_000, 20 * len(values)):
        from scipy.sparse import csr_array

        return csr_array((values, (rows, columns)), shape=shape)
    return np.bincount(rows * shape[1] + columns, values, prod(shape)).reshape(shape)


def contraction(coefficients: Floats, tuples: Indices, children: Indices) -> Contraction:
    """The map from x[end, unit, region] to the array, indexed by (end, k, o), of

        sum over r of coefficients[k, r] * product over p of x[end, tuples[r, p], children[o, p]].

    It contracts a dense tensor one child at a time, or multiplies out the listed tuples,
    whichever is cheaper.
    """
    sums, rank = len(coefficients), tuples.shape[1]
    if rank >= 2 and coefficients.size:
        units = [np.unique(column, return_inverse=True) for column in tuples.T]
        regions = [np.unique(column, return_inverse=True) for column in children.T]
        sizes, counts = [len(u) for u, _ in units], [len(r) for r, _ in regions]
        dense = sum(
            sums * prod(counts[: p + 1]) * prod(sizes[p + 1 :]) * (sizes[p] + GATHER_COST)
            for p in range(rank)
        )
        if dense < len(tuples) * len(children) * (sums + GATHER_COST * rank):
            return _by_position(coefficients, units, regions)
    return _by_tuple(coefficients, tuples, children)


def _by_tuple(coefficients: Floats, tuples: Indices, children: Indices) -> Contraction:
    at = np.nonzero(coefficients)
    matrix = matrix_of(coefficients[at], at[0], at[1], (len(coefficients), len(tuples)))

    def contract(x: Floats) -> Floats:
        products = np.ones((2, len(tuples), len(children)))
        for units, regions in zip(tuples.T, children.T, strict=True):
            products *= x.take(units, axis=1).take(regions, axis=2)
        return np.array([matrix @ products[0], matrix @ products[1]])

    return contract


def _by_position(
    coefficients: Floats,
    units: list[tuple[Indices, Indices]],
    regions: list[tuple[Indices, Indices]],
) -> Contraction:
    tensor = np.zeros([1, *(len(used) for used, _ in units), len(coefficients)])
    tensor[0][tuple(index for _, index in units)] = coefficients.T
    wanted = np.ravel_multi_index([index for _, index in regions], [len(r) for r, _ in regions])

    def contract(x: Floats) -> Floats:
        partial = tensor
        for (used, _), (among, _) in zip(units, regions, strict=True):
            # The leading axis of units is summed away, and an axis of regions joins at the end.
            leading = partial.reshape(len(partial), len(used), -1).transpose(0, 2, 1)
            partial = leading @ x.take(used, axis=1).take(among, axis=2)
        return partial.reshape(2, len(coefficients), -1).take(wanted, axis=2)

    return contract
