"""Sets: the outer approach on the complete graph, and two baselines (Baldi, section 4)."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from symta.arrays import Floats, Indices
from symta.errors import InputError
from symta.unfold import outer
from symta.unfold.graph import Graph
from symta.unfold.unfolding import Builder


def pairs(builder: Builder, x: Indices, cell: str = "pair", *, ordered: bool = True) -> Indices:
    """One node for each pair of distinct elements, the same whichever of them comes first."""
    return outer.onto_edges(builder, x, Graph.complete(x.size), cell, ordered=ordered)


def layers(
    builder: Builder,
    x: Indices,
    level: Literal["node", "edge"] = "node",
    depth: int = 1,
    cell: str = "layer",
    *,
    pair: str = "pair",
    ordered: bool = True,
    shared: bool = True,
) -> Indices:
    """`pairs`, then `depth` layers; returns the top one. Reordering the set only reorders it.

    At node level an element reads the pairs that hold it, and pairs are formed anew for the next
    layer. At edge level a pair reads the pairs that share an element with it.
    """
    graph = Graph.complete(x.size)
    if depth < 1:
        raise InputError(f"the number of layers cannot be {depth}")
    if level == "edge":
        edges = outer.onto_edges(builder, x, graph, pair, ordered=ordered)
        return outer.layers(builder, edges, graph.line_graph(), depth, cell, shared=shared)[-1]
    if level != "node":
        raise InputError(f"level is {level!r}; choose from node, edge")
    for k in range(1, depth + 1):
        suffix = "" if shared else f":{k}"
        edges = outer.onto_edges(builder, x, graph, pair + suffix, ordered=ordered)
        x = outer.onto_vertices(builder, x, edges, graph, cell + suffix)
    return x


def padded(builder: Builder, x: Indices, size: int, cell: str = "window") -> Indices:
    """The padding baseline: one cell reads `size` slots, and the spare ones hold zeros."""
    if x.size > size:
        raise InputError(f"the set has {x.size} elements, and the window holds {size}")
    builder.reserve(size)
    return builder.apply(cell, *x.ravel(), *[builder.boundary] * (size - x.size))


def in_order(vectors: ArrayLike) -> Floats:
    """The ordering baseline: the rows sorted lexicographically, to be read as a sequence."""
    rows = np.asarray(vectors, dtype=np.float64)
    if rows.ndim != 2:
        raise InputError(f"a set of vectors has two axes, not {rows.ndim}")
    return rows[np.lexsort(rows.T[::-1])]
