"""The sums of products in eqs. 4 and 6, factorised along a decision diagram.

Tuples that carry the same weights form a group, and a unit needs only each group's total. The
diagram reads one child a layer. Prefixes with the same continuations share a node, and states with
the same edges form a class whose activations are summed first. A sum modulo 10 of five children
then takes 400 products, not 100,000, and a table with no pattern is contracted densely. Every
coefficient is 1, so nothing cancels, and no term meets more additions than in the plain sum.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from symta.arithmetic.protocol import Arithmetic, Value
from symta.arrays import Indices, row_keys


@dataclass(frozen=True, eq=False)
class Layer:
    """Edge e adds node `sources[e]` times class `classes[e]` to node `targets[e]`."""

    members: tuple[Indices, Indices]  # Pairs of a class and a state in it.
    sources: Indices
    classes: Indices
    targets: Indices


@dataclass(frozen=True, eq=False)
class Circuit:
    states: int
    layers: tuple[Layer, ...]
    sums: int  # One for each group; with `total`, a last one over every tuple.

    @classmethod
    def build(cls, tuples: Indices, groups: Indices, states: int, *, total: bool) -> "Circuit":
        """`groups` numbers the group of each tuple, from 0 with no gaps."""
        prefixes = [np.zeros(len(tuples), dtype=np.int64)]
        for column in tuples.T[:-1]:
            prefixes.append(np.unique(prefixes[-1] * states + column, return_inverse=True)[1])
        layers, targets = [], groups
        for position in reversed(range(tuples.shape[1])):
            prefix, state = prefixes[position], tuples[:, position]
            sources = equal_sets(prefix, targets * states + state)[prefix]
            layers.append(_layer(sources, state, targets, states if total else 0))
            targets = sources
        return cls(states, tuple(reversed(layers)), _count(groups) + total)

    @property
    def widest(self) -> int:
        return max((len(layer.targets) for layer in self.layers), default=1)

    @property
    def roundings(self) -> int:
        """A bound for any one term: a class sum, a product and a node's sum in each layer."""
        return sum(
            _most_repeated(layer.members[0]) + _most_repeated(layer.targets)
            for layer in self.layers
        )

    @property
    def size(self) -> int:
        """The number of operands and operations."""
        return sum(3 * (len(layer.members[0]) + len(layer.targets)) for layer in self.layers)

    def bind(self, arithmetic: Arithmetic) -> Callable[[Sequence[Value]], Value]:
        """A function from children, each (states, batch), to the sums, (sums, batch)."""
        if not self.layers:
            return lambda _: arithmetic.constant(np.ones((self.sums, 1)))
        head = self.layers[0]  # It has one source, so its classes are its targets.
        class_targets = head.targets[np.argsort(head.classes)]
        first = adder(arithmetic, class_targets[head.members[0]], head.members[1], self.states)
        rest = [self._bind_layer(layer, arithmetic) for layer in self.layers[1:]]

        def sums(children: Sequence[Value]) -> Value:
            nodes = first(children[0])
            for layer, child in zip(rest, children[1:], strict=True):
                nodes = layer(nodes, child)
            return nodes

        return sums

    def _bind_layer(self, layer: Layer, arithmetic: Arithmetic) -> Callable[[Value, Value], Value]:
        edges = len(layer.targets)
        class_sums = adder(arithmetic, *layer.members, self.states)
        node_sums = adder(arithmetic, layer.targets, np.arange(edges), edges)
        if edges == _count(layer.sources) * _count(layer.classes):
            return lambda nodes, x: node_sums(
                (nodes[:, None] * class_sums(x)[None]).reshape(edges, x.shape[1])
            )
        return lambda nodes, x: node_sums(nodes[layer.sources] * class_sums(x)[layer.classes])


def adder(arithmetic: Arithmetic, rows: Indices, columns: Indices, width: int) -> Any:
    """A function whose result has in each row the sum of the paired rows of its argument."""
    if len(rows) == width == _count(rows) and np.array_equal(rows, columns):
        return lambda x: x
    ones = arithmetic.constant(np.ones(len(rows)))
    matrix = arithmetic.matrix(rows, columns, ones, (_count(rows), width))
    return lambda x: matrix @ x


def equal_sets(owners: Indices, items: Indices, size: int = 0) -> Indices:
    """Number the owners from 0, in order, giving one number to those with equal sets of items.

    The result is indexed by owner, up to `size` at least, and is -1 for one that does not occur.
    """
    keys = row_keys(np.column_stack([owners, items]))
    pairs = np.unique(keys, return_index=True)[1]
    items, counts = items[pairs], np.bincount(owners[pairs], minlength=size)
    starts, leader = np.cumsum(counts) - counts, np.full(len(counts), -1)
    for count in set(counts.tolist()) - {0}:
        alike = np.flatnonzero(counts == count)
        sets = items[starts[alike, None] + np.arange(count)]
        keys = sets.view(f"V{sets.itemsize * count}").ravel() if count > 8 else row_keys(sets)
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        leader[alike] = alike[first[inverse]]
    number = np.cumsum(leader == np.arange(len(leader))) - 1
    return np.where(leader < 0, -1, number[leader])


def _layer(sources: Indices, states: Indices, targets: Indices, total_states: int) -> Layer:
    """Merge states into classes. With `total_states`, add a separate path over all of them."""
    class_of = equal_sets(states, sources * _count(targets) + targets)
    classes, listed = class_of[states], np.flatnonzero(class_of >= 0)
    edges = np.unique(sources * _count(classes) + classes, return_index=True)[1]
    members, ends = (class_of[listed], listed), [e[edges] for e in (sources, classes, targets)]
    if total_states:
        members = (
            np.append(members[0], np.full(total_states, _count(classes))),
            np.append(listed, np.arange(total_states)),
        )
        ends = [np.append(end, _count(end)) for end in ends]
    return Layer(members, *ends)


def _count(numbers: Indices) -> int:
    return int(numbers.max(initial=-1)) + 1


def _most_repeated(numbers: Indices) -> int:
    return int(np.bincount(numbers).max(initial=0))
