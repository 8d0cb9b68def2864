"""Finite-state networks: the automata of local rules, wired over their inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec

import numpy as np

from symta.arrays import Indices
from symta.automata.operations import complete
from symta.certificates.model import Certificate
from symta.errors import InputError, LimitError
from symta.examples import local_rules
from symta.examples.local_rules import Reduction
from symta.running.runner import Runner
from symta.unfold import inner, outer, readouts
from symta.unfold.graph import Graph, GraphLike, graph_over
from symta.unfold.unfolding import Builder, Unfolding

P = ParamSpec("P")


@dataclass(frozen=True, eq=False)
class FiniteNetwork(Reduction):
    """An automaton to certify, and the way in which inputs unfold into DAGs over its alphabet."""

    def unfold(self, data: Any, *arguments: Any, **options: Any) -> Unfolding:
        """`data` holds letters, `axes` deep; the rest is as the network's constructor says."""
        builder, letters = Builder(), self.automaton.symbols[: len(self.letters)]
        x = np.array([builder.node(name) for name, _ in letters], np.int64)[self._codes(data)]
        wiring = getattr(self, f"_{self.family}")
        return builder.finish(wiring(builder, x, *arguments, **options))

    def run(self, certificate: Certificate, data: Any, *arguments: Any, **options: Any) -> Any:
        """Run the certified sigmoid network on `unfold(...)`, and return its outputs as lists.

        None marks a place where a rule was undefined.
        """
        if complete(certificate.automaton) != complete(self.automaton):
            raise InputError(f"the certificate is not for this network, {self.automaton.name}")
        if certificate.verdict != "proved":
            raise InputError(f"the certificate is {certificate.verdict}, not proved")
        runner = Runner(certificate, "float" if certificate.eps_in("float64") else "interval")
        unfolding = self.unfold(data, *arguments, **options)
        values: dict[Any, Any] = dict(zip(self.automaton.outputs, self.outputs, strict=True))
        found = (values.get(result, result) for result in runner.results(unfolding.dag))
        return np.fromiter(found, dtype=object).reshape(unfolding.shape).tolist()

    def _bimachine(self, builder: Builder, x: Indices) -> Indices:
        return inner.bidirectional(builder, x)

    def _tessellation(self, builder: Builder, x: Indices) -> Indices:
        return inner.sweep(builder, x, (1,) * self.axes, "sweep")

    def _cellular(
        self, builder: Builder, x: Indices, steps: int, periodic: bool = False
    ) -> Indices:
        return outer.lattice(builder, x, steps, radius=self.reach, periodic=periodic)

    def _graph_rule(self, builder: Builder, x: Indices, graph: GraphLike, steps: int) -> Indices:
        graph = graph_over(graph, x)
        for vertex, neighbours in zip(graph.vertices, graph.neighbours, strict=True):
            if len(neighbours) > self.reach:
                raise LimitError(
                    f"the vertex {vertex!r} has {len(neighbours)} neighbours, "
                    f"and {self.automaton.name} is stated for at most {self.reach}"
                )
        return outer.layers(builder, x, graph, steps)

    def _pair_property(self, builder: Builder, x: Indices) -> Indices:
        return readouts.taper(builder, builder.apply("pair", *x[Graph.complete(len(x)).edges.T]))

    def _codes(self, data: Any) -> Indices:
        if isinstance(data, str) and self.axes > 1:
            raise InputError("a grid is a list of rows, not one string: split it into lines")
        codes = {letter: k for k, letter in enumerate(self.letters)}
        codes = {str(letter): k for letter, k in codes.items()} | codes
        items, shape = [data.tolist() if isinstance(data, np.ndarray) else data], []
        try:
            for _ in range(self.axes):
                lengths = set(map(len, items))
                if len(lengths) > 1:
                    raise InputError(f"the rows have unequal lengths: {sorted(lengths)}")
                shape.append(max(lengths, default=0))
                items = [item for row in items for item in row]
            return np.array([codes[item] for item in items], dtype=np.int64).reshape(shape)
        except KeyError as error:
            raise InputError(f"{error.args[0]!r} is not one of {list(self.letters)}") from None
        except TypeError:
            raise InputError(f"the input must be letters nested {self.axes} deep") from None


def _runnable(reduce: Callable[P, Reduction]) -> Callable[P, FiniteNetwork]:
    @wraps(reduce)
    def network(*arguments: P.args, **options: P.kwargs) -> FiniteNetwork:
        return FiniteNetwork(**vars(reduce(*arguments, **options)))

    return network


bimachine = _runnable(local_rules.bimachine)
tessellation = _runnable(local_rules.tessellation)
cellular = _runnable(local_rules.cellular)
graph_rule = _runnable(local_rules.graph_rule)
pair_property = _runnable(local_rules.pair_property)
