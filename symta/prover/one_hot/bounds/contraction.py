"""Weighted sums of products of activations, for many tuples of regions at once."""

from collections.abc import Callable
from functools import cache, lru_cache
from math import prod
from typing import Any

import numpy as np

from symta.arrays import Floats, Indices

Contraction = Callable[[Floats], Floats]

GATHER_COST = 20  # Of fetching an element, against one multiply-add in a matrix product.
NEGLIGIBLE = 2.0**-30  # Products that sum to less are left out, which `slack.GUARD` covers.
MANY_FACTORS = 100_000  # From here on, it pays to find those.


def _matrix_of(values: Floats, rows: Indices, columns: Indices, shape: tuple[int, int]) -> Any:
    """A matrix to multiply by, sparse where that is faster. Repeated entries add up."""
    if prod(shape) > max(20_000, 20 * len(values)):
        from scipy.sparse import csr_array

        return csr_array((values, (rows, columns)), shape=shape)
    return np.bincount(rows * shape[1] + columns, values, prod(shape)).reshape(shape)


def contraction(coefficients: Floats, tuples: Indices, children: Indices) -> Contraction:
    """The map from x[end, unit, region] to the array, indexed by (end, k, o), of

        sum over r of coefficients[k, r] * product over p of x[end, tuples[r, p], children[o, p]].

    It contracts a dense tensor one child at a time, or multiplies out the listed tuples,
    whichever is cheaper. Each x lies in [0, 1], and each coefficient in [-1, 1].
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
    at, shape = np.nonzero(coefficients), (len(coefficients), len(children))
    matrix = cache(lambda: _matrix_of(coefficients[at], at[0], at[1], coefficients.shape))
    rank, used = tuples.shape[1], np.unique(children)

    @lru_cache(maxsize=2)
    def sifted(largest: tuple[int, ...], most: int) -> Contraction | None:
        """Of the products in which at most `most` factors are not their region's largest unit."""
        others = np.zeros((len(tuples), len(children)), dtype=np.int8)
        unit = np.min_scalar_type(max(*largest, tuples.max()))
        both = (a.T.astype(unit, order="C") for a in (tuples, np.array(largest)[children]))
        for units, own in zip(*both, strict=True):
            others += (units[:, None] != own).view(np.int8)
        r, o = np.divmod(np.flatnonzero(others <= most), len(children))
        if len(r) * len(coefficients) >= others.size:
            return None
        factors = tuples[r].T * len(largest) + children[o].T
        k, kept = np.nonzero(coefficients[:, r])
        weights, places = coefficients[k, r[kept]], k * len(children) + o[kept]

        def contract(x: Floats) -> Floats:
            terms = weights * x.reshape(2, -1).take(factors, axis=1).prod(axis=1)[:, kept]
            return np.reshape([np.bincount(places, end, prod(shape)) for end in terms], (2, *shape))

        return contract

    def contract(x: Floats) -> Floats:
        if rank > 4 and len(tuples) * children.size >= MANY_FACTORS:
            # A product with more than `most` such factors is at most small ** (most + 1).
            small = np.sort(x[1][:, used], axis=0)[:-1].max(initial=0.0)
            most = rank - (len(tuples) * small ** np.arange(1, rank + 1) <= NEGLIGIBLE).sum()
            if sparse := sifted(tuple(x[1].argmax(axis=0).tolist()), most):
                return sparse(x)
        products = np.ones((2, len(tuples), len(children)))
        for units, regions in zip(tuples.T, children.T, strict=True):
            products *= x.take(units, axis=1).take(regions, axis=2)
        return np.array([matrix() @ products[0], matrix() @ products[1]])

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
