"""The inner approach: shared cells crawl an acyclic orientation of the data (Baldi, section 2).

Each function takes the nodes that hold the data and returns the nodes that hold the result.
"""

from collections.abc import Hashable, Iterable, Sequence
from itertools import product

import numpy as np

from symta.arrays import Indices
from symta.errors import InputError
from symta.unfold.graph import Graph, GraphLike, graph_over
from symta.unfold.unfolding import Builder


def sweep(builder: Builder, x: Indices, direction: Sequence[int], cell: str) -> Indices:
    """H[p] = cell(x[p], H[p - direction[0] e_0], H[p - direction[1] e_1], ...) over a lattice."""
    if not x.ndim or len(direction) != x.ndim or not set(direction) <= {1, -1}:
        raise InputError(f"a sweep over shape {x.shape} needs 1 or -1 for each axis: {direction}")
    boundary, turned = builder.boundary, tuple(slice(None, None, step) for step in direction)
    # Nodes are numbered in the order of the sweep, so each one's predecessors are known already.
    states = len(builder) + np.arange(x.size).reshape(x.shape)
    before = [np.delete(np.insert(states, 0, boundary, axis), -1, axis) for axis in range(x.ndim)]
    return builder.apply(cell, x[turned], *before, recurrent=range(1, x.ndim + 1))[turned]


def chain(builder: Builder, x: Indices, cell: str = "step") -> Indices:
    """The hidden states of the HMM form, H[t] = cell(x[t], H[t - 1])."""
    return sweep(builder, x, (1,), cell)


def bidirectional(
    builder: Builder,
    x: Indices,
    forward: str = "forward",
    backward: str = "backward",
    output: str = "output",
) -> Indices:
    """O[t] = output(x[t], F[t], B[t]), where F has read x up to t and B has read it from t on."""
    states = sweep(builder, x, (1,), forward), sweep(builder, x, (-1,), backward)
    return builder.apply(output, x, *states)


def grid(
    builder: Builder,
    x: Indices,
    directions: Iterable[Sequence[int]] | None = None,
    cell: str = "sweep",
    output: str = "output",
) -> Indices:
    """O[p] = output(x[p], H[p] of each sweep), with all 2^K sweeps unless some are chosen.

    The sweep in direction (1, -1) has its own cell, `sweep:+-`.
    """
    states = [
        sweep(builder, x, direction, f"{cell}:{''.join('-+'[step > 0] for step in direction)}")
        for direction in (product((1, -1), repeat=x.ndim) if directions is None else directions)
    ]
    return builder.apply(output, x, *states)


def dag(
    builder: Builder, x: Indices, graph: GraphLike, cell: str = "crawl", arity: int | None = None
) -> Indices:
    """H[v] = cell(x[v], the states that v reads), once for each vertex however often it is read.

    Those states form a bag. With `arity`, they fill that many slots in the order of their edges.
    """
    graph = graph_over(graph, x, directed=True)
    order, reads, data = graph.topological_order(), graph.neighbours, x.tolist()
    states = [0] * len(graph)
    for v in order:
        below = [states[u] for u in reads[v]]
        if arity is None:
            states[v] = builder.node(cell, data[v], bag=below, recurrent=(1,))
        elif len(below) <= arity:
            below += [builder.boundary] * (arity - len(below))
            states[v] = builder.node(cell, data[v], *below, recurrent=tuple(range(1, arity + 1)))
        else:
            raise InputError(f"{graph.vertices[v]!r} has {len(below)} children; arity is {arity}")
    return np.array(states, dtype=np.int64)


def tree(
    builder: Builder,
    x: Indices,
    parents: Sequence[int | None],
    cell: str = "crawl",
    arity: int | None = None,
) -> Indices:
    """`dag` from the leaves to the root."""
    return dag(builder, x, Graph.from_parents(parents, directed=True), cell, arity)


def rooted(
    builder: Builder,
    x: Indices,
    graph: GraphLike,
    roots: Iterable[Hashable] | None = None,
    cell: str = "crawl",
    *,
    edges: Indices | None = None,
    message: str = "message",
) -> Indices:
    """Crawl an undirected graph towards each root (all, unless given); return the roots' states.

    Edges point along shortest paths to the root. An edge whose ends are equally far from it has
    no natural direction, so each end reads the other as a leaf: vertex order never matters.
    With `edges`, a state passes through message(edge, state) on its way.
    """
    graph = graph_over(graph, x, edges)
    if graph.directed:
        raise InputError("rooted orientations need an undirected graph")
    neighbours, crossings = graph.neighbours, graph.incoming(graph.arrows[2]).lists()
    data, made = x.tolist(), dict[tuple[int, ...], int]()

    def state(v: int, below: list[int]) -> int:
        # Orientations agree on most of the graph, and share those nodes: a tree needs 3n, not n².
        if (key := (v, *below)) not in made:
            made[key] = builder.node(cell, data[v], bag=below, recurrent=(1,))
        return made[key]

    def carried(edge: int, node: int) -> int:
        if edges is None:
            return node
        if (key := (~edge, node)) not in made:
            made[key] = builder.node(message, int(edges[edge]), node, recurrent=(1,))
        return made[key]

    starts = range(len(graph)) if roots is None else graph.positions(roots)
    builder.reserve(len(starts) * len(graph))  # Shared or not, each orientation is walked.
    tops, reached = [], set[int]()
    for root in starts:
        distance = graph.distances(root)
        states: dict[int, int] = {}
        for v in reversed(distance):
            below = [
                carried(edge, states[u] if distance[u] > distance[v] else state(u, []))
                for u, edge in zip(neighbours[v], crossings[v], strict=True)
                if distance[u] >= distance[v]
            ]
            states[v] = state(v, below)
        tops.append(states[root])
        reached.update(distance)
    if len(reached) < len(graph):
        lost = next(name for v, name in enumerate(graph.vertices) if v not in reached)
        raise InputError(f"no root is connected to the vertex {lost!r}")
    return np.array(tops, dtype=np.int64)


def sample_roots(graph: Graph, count: int, seed: int = 0) -> list[Hashable]:
    """Up to `count` distinct vertices of each connected component, drawn uniformly."""
    if count < 1:
        raise InputError(f"a sample needs at least one root, not {count}")
    random, roots, reached = np.random.default_rng(seed), [], set[int]()
    for v in range(len(graph)):
        if v not in reached:
            component = list(graph.distances(v))
            reached.update(component)
            roots += random.permutation(component)[:count].tolist()
    return [graph.vertices[v] for v in roots]
