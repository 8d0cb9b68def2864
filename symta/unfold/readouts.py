"""Ways to fold many nodes into one."""

import numpy as np
from numpy.typing import ArrayLike

from symta.arrays import Indices
from symta.errors import InputError
from symta.unfold.graph import Bags
from symta.unfold.unfolding import Builder

_FAN_IN = 8  # The fold's work for a batch grows with its rank, so long sums are done in stages.


def total(builder: Builder, nodes: ArrayLike) -> Indices:
    """The sum of the nodes; zeros if there are none."""
    terms = np.ravel(nodes)
    while len(terms) > _FAN_IN:
        sizes = np.diff(np.r_[0 : len(terms) : _FAN_IN, len(terms)])
        terms = builder.sums(Bags(sizes, terms))
    return builder.sums(Bags.rows(terms[None])).reshape(())


def mean(builder: Builder, nodes: ArrayLike) -> Indices:
    """The mean of the nodes; zeros if there are none."""
    return builder.divide(total(builder, nodes), max(np.size(nodes), 1))


def average(builder: Builder, *results: Indices) -> Indices:
    """The mean of several results, position by position, such as an inner and an outer one."""
    if len({np.shape(result) for result in results}) != 1:
        raise InputError(f"cannot average results of shapes {[*map(np.shape, results)]}")
    rows = np.stack(results, axis=-1).reshape(-1, len(results))
    sums = builder.sums(Bags.rows(rows)).reshape(np.shape(results[0]))
    return builder.divide(sums, len(results))


def taper(builder: Builder, x: Indices, cell: str = "taper") -> Indices:
    """Halve every axis until one node is left. A cell reads a block of 2^K, in row-major order."""
    x = np.atleast_1d(x)
    while True:
        margins = [(0, n % 2 if n else 2) for n in x.shape]
        x = np.pad(x, margins, constant_values=builder.boundary)
        block = [x[tuple(slice(k, None, 2) for k in at)] for at in np.ndindex((2,) * x.ndim)]
        x = builder.apply(cell, *block, recurrent=range(len(block)))
        if x.size == 1:
            return x.reshape(())
