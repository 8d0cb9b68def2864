"""The outer approach: layers stacked over the data (Baldi, section 3).

A stack is returned whole: row 0 is the data, and row k is layer k. With `shared=False`, layer k
has its own cell, `layer:k`. With `skips`, each layer first reads the input, or all layers under
the one below it, at its own position.
"""

from collections.abc import Callable
from itertools import product
from typing import Literal

import numpy as np

from symta.arrays import Indices
from symta.errors import InputError
from symta.unfold.graph import Bags, GraphLike, graph_over
from symta.unfold.unfolding import Builder

Skips = Literal["none", "input", "all"]


def lattice(
    builder: Builder,
    x: Indices,
    depth: int,
    cell: str = "layer",
    *,
    shared: bool = True,
    skips: Skips = "none",
    radius: int = 1,
    periodic: bool = False,
) -> Indices:
    """Layers over a sequence or a grid. A cell reads the window around it, in row-major order."""
    if not x.ndim or radius < 0:
        raise InputError("a lattice needs at least one axis and a radius of 0 or more")
    side = 2 * radius + 1
    builder.reserve(max(depth, 1) * max(x.size, 1) * (side**x.ndim + 1))

    def layer(suffix: str, skipped: list[Indices], below: Indices) -> Indices:
        if periodic and below.size:
            framed = np.pad(below, radius, mode="wrap")
        else:
            framed = np.pad(below, radius, constant_values=builder.boundary)
        window = [
            framed[tuple(slice(start, start + n) for start, n in zip(corner, x.shape, strict=True))]
            for corner in product(range(side), repeat=x.ndim)
        ]
        centre = len(skipped) + len(window) // 2
        return builder.apply(cell + suffix, *skipped, *window, recurrent=(centre,))

    return _stack(layer, x, depth, shared, skips)


def layers(
    builder: Builder,
    x: Indices,
    graph: GraphLike,
    depth: int,
    cell: str = "layer",
    *,
    shared: bool = True,
    skips: Skips = "none",
    edges: Indices | None = None,
    message: str = "message",
) -> Indices:
    """Layers over a graph or a tree. A cell reads the node below it and the bag of its neighbours.

    With `edges`, each neighbour passes through message(edge, neighbour) first. To centre the
    layers on edges, give nodes for the edges as `x`, and `graph.line_graph()`.
    """
    graph = graph_over(graph, x, edges)
    sources, _, crossed = graph.arrows
    builder.reserve(depth * (2 * len(graph) + len(sources) + 1))
    arriving = graph.incoming(np.arange(len(sources)))

    def layer(suffix: str, skipped: list[Indices], below: Indices) -> Indices:
        sent = below[sources]
        if edges is not None:
            sent = builder.apply(message + suffix, edges[crossed], sent, recurrent=(1,))
        bags = arriving.of(sent)
        return builder.apply(cell + suffix, *skipped, below, bags=bags, recurrent=(len(skipped),))

    return _stack(layer, x, depth, shared, skips)


def onto_edges(
    builder: Builder, x: Indices, graph: GraphLike, cell: str = "pair", *, ordered: bool = True
) -> Indices:
    """One node for each edge, from its two ends.

    Ordered: cell(u, v), plus cell(v, u) if the graph is undirected. Unordered: the cell reads the
    ends as a bag. Either way, the order in which an undirected edge was written does not matter.
    """
    graph = graph_over(graph, x)
    ends = x[graph.edges]
    if not ordered:
        return builder.apply(cell, bags=Bags.rows(ends))
    if graph.directed:
        return builder.apply(cell, *ends.T)
    return builder.sums(Bags.rows(builder.apply(cell, ends, ends[:, ::-1])))


def onto_vertices(
    builder: Builder, x: Indices, edges: Indices, graph: GraphLike, cell: str = "vertex"
) -> Indices:
    """One node for each vertex: cell(x[v], the bag of the edges that reach v)."""
    graph = graph_over(graph, x, edges)
    return builder.apply(cell, x, bags=graph.incoming(edges[graph.arrows[2]]), recurrent=(0,))


def _stack(
    layer: Callable[[str, list[Indices], Indices], Indices],
    x: Indices,
    depth: int,
    shared: bool,
    skips: Skips,
) -> Indices:
    reach = {"none": slice(0), "input": slice(1), "all": slice(-1)}
    if depth < 0:
        raise InputError(f"the number of layers cannot be {depth}")
    if skips not in reach:
        raise InputError(f"skips is {skips!r}; choose from {', '.join(reach)}")
    if skips == "all" and shared:
        raise InputError("with skips='all' each layer reads more than the last: set shared=False")
    stack = [x]
    for k in range(1, depth + 1):
        stack.append(layer("" if shared else f":{k}", stack[reach[skips]], stack[-1]))
    return np.stack(stack)
