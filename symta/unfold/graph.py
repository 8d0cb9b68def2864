"""Graphs as flat arrays, from edge lists, parent lists and NetworkX."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from symta.arrays import Indices
from symta.errors import InputError, LimitError
from symta.limits import MAX_UNFOLDING


def check_size(count: int) -> None:
    if count > MAX_UNFOLDING:
        raise LimitError(f"the unfolding would pass the limit of {MAX_UNFOLDING:,} nodes and links")


class Bags(NamedTuple):
    """Lists of any lengths, laid end to end."""

    sizes: Indices
    members: Indices

    @classmethod
    def group(cls, owners: Indices, members: Indices, count: int) -> "Bags":
        """Bag k holds the members whose owner is k, in their given order."""
        return cls(np.bincount(owners, minlength=count), members[np.argsort(owners, kind="stable")])

    @classmethod
    def rows(cls, members: Indices) -> "Bags":
        """One bag for each row."""
        return cls(np.full(len(members), members.shape[1]), members.ravel())

    def of(self, values: Indices) -> "Bags":
        """The same bags, with `values[member]` for each member."""
        return Bags(self.sizes, values[self.members])

    def lists(self) -> list[list[int]]:
        members, ends = self.members.tolist(), np.cumsum(self.sizes).tolist()
        return [members[start:end] for start, end in zip([0, *ends], ends, strict=False)]


@dataclass(frozen=True, eq=False)
class Graph:
    """Row k of any vertex data belongs to `vertices[k]`, and row k of edge data to `edges[k]`.

    In a directed graph, information flows along the edge (u, v) from u to v.
    """

    vertices: Sequence[Hashable]
    edges: Indices  # Shape (count, 2): positions in `vertices`.
    directed: bool = False

    @classmethod
    def from_edges(
        cls,
        vertices: int | Iterable[Hashable],
        edges: Iterable[Sequence[Hashable]],
        *,
        directed: bool = False,
    ) -> "Graph":
        """`vertices` is their number or their names. An edge that is listed again counts once."""
        names: Any = range(int(vertices)) if isinstance(vertices, Integral) else vertices
        names = tuple(names)
        index = {name: k for k, name in enumerate(names)}
        if len(index) < len(names):
            repeated = next(name for k, name in enumerate(names) if index[name] != k)
            raise InputError(f"the vertex {repeated!r} is listed twice")
        distinct: dict[tuple[int, int], tuple[int, int]] = {}
        for edge in edges:
            try:
                u, v = (index[end] for end in edge)
            except (KeyError, TypeError, ValueError):
                raise InputError(f"the edge {edge!r} is not a pair of the vertices") from None
            distinct.setdefault((u, v) if directed or u < v else (v, u), (u, v))
        return cls(names, np.array([*distinct.values()], dtype=np.int64).reshape(-1, 2), directed)

    @classmethod
    def from_networkx(cls, graph: Any, vertices: Iterable[Hashable] | None = None) -> "Graph":
        """Rows follow `vertices`, which is `graph.nodes` unless given, and `graph.edges`."""
        if graph.is_multigraph():
            raise InputError("parallel edges are not supported: convert with networkx.Graph(graph)")
        names = list(graph if vertices is None else vertices)
        numbers = list(range(len(graph)))
        if vertices is None and names != numbers and set(names) == set(numbers):
            raise InputError(
                "the vertices are numbered but stored in another order, so rows could follow "
                "either: pass vertices=sorted(graph) or vertices=list(graph)"
            )
        if set(names) != set(graph):
            raise InputError("`vertices` must list exactly the vertices of the graph")
        return cls.from_edges(names, graph.edges, directed=graph.is_directed())

    @classmethod
    def from_parents(cls, parents: Sequence[int | None], *, directed: bool = False) -> "Graph":
        """A tree or forest; a root's parent is None or -1. Directed edges point to the parent."""
        edges = [(v, parent) for v, parent in enumerate(parents) if parent not in (None, -1)]
        return cls.from_edges(len(parents), edges, directed=directed)

    @classmethod
    def complete(cls, size: int) -> "Graph":
        check_size(size * size)
        return cls(range(size), np.column_stack(np.triu_indices(size, 1)))

    def __len__(self) -> int:
        return len(self.vertices)

    @cached_property
    def arrows(self) -> tuple[Indices, Indices, Indices]:
        """The source, the target and the edge of each way in which an edge can be crossed."""
        ends = self.edges
        back = np.flatnonzero((ends[:, 0] != ends[:, 1]) & (not self.directed))  # A loop has one.
        sources, targets = np.concatenate([ends, ends[back, ::-1]]).T
        return sources, targets, np.append(np.arange(len(ends)), back)

    def incoming(self, values: Indices) -> Bags:
        """One value for each arrow, grouped by the arrow's target."""
        return Bags.group(self.arrows[1], values, len(self))

    @cached_property
    def neighbours(self) -> list[list[int]]:
        """The vertices that each vertex reads."""
        return self.incoming(self.arrows[0]).lists()

    def line_graph(self) -> "Graph":
        """The graph of the edges: each reads the other edges that reach an end of it.

        In a directed graph, an edge reads only those that reach its source.
        """
        sources, _, edges = self.arrows
        reaching = self.incoming(edges)
        sizes = reaching.sizes[sources]
        check_size(int(sizes.sum()))
        shifts = np.cumsum(reaching.sizes)[sources] - np.cumsum(sizes)
        read = reaching.members[np.arange(sizes.sum()) + np.repeat(shifts, sizes)]
        links = np.column_stack([read, np.repeat(edges, sizes)])
        return Graph(range(len(self.edges)), links[links[:, 0] != links[:, 1]], directed=True)

    def positions(self, vertices: Iterable[Hashable]) -> list[int]:
        index = {name: k for k, name in enumerate(self.vertices)}
        try:
            return [index[name] for name in vertices]
        except KeyError as error:
            raise InputError(f"{error.args[0]!r} is not a vertex of the graph") from None

    def distances(self, root: int) -> dict[int, int]:
        """How far each vertex that can reach `root` is from it, nearest first."""
        distance, queue = {root: 0}, [root]
        for v in queue:
            for u in self.neighbours[v]:
                if u not in distance:
                    distance[u] = distance[v] + 1
                    queue.append(u)
        return distance

    def topological_order(self) -> list[int]:
        """Every vertex after those that it reads. A cycle is refused, and named."""
        if not self.directed:
            raise InputError("a DAG needs directed edges, and this graph is undirected")
        try:
            return list(TopologicalSorter(dict(enumerate(self.neighbours))).static_order())
        except CycleError as error:
            cycle = " -> ".join(repr(self.vertices[v]) for v in error.args[1])
            raise InputError(f"this is not a DAG: it has the cycle {cycle}") from None


GraphLike = Any  # A Graph, a NetworkX graph, or an edge list whose vertices are row numbers.


def graph_over(
    graph: GraphLike, x: Indices, edges: Indices | None = None, *, directed: bool = False
) -> Graph:
    """The graph whose vertices have the nodes `x`. `directed` says how to read an edge list."""
    if hasattr(graph, "is_directed"):
        graph = Graph.from_networkx(graph)
    elif not isinstance(graph, Graph):
        graph = Graph.from_edges(np.size(x), graph, directed=directed)
    for what, nodes, count in ("vertices", x, len(graph)), ("edges", edges, len(graph.edges)):
        if nodes is not None and np.shape(nodes) != (count,):
            raise InputError(
                f"the graph has {count} {what}, but their nodes have shape {np.shape(nodes)}"
            )
    return graph
