"""The one place where the bounds ask which of the paper's architectures a network has."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, cast

import numpy as np

from symta.arrays import Floats, Indices
from symta.certificates.model import Problem
from symta.checker.operations import ProductWeights
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork, PaperNetwork
from symta.prover.one_hot.bounds.first_order import FirstOrderBounds
from symta.prover.one_hot.bounds.high_order import HighOrderBounds

Bounds = HighOrderBounds | FirstOrderBounds

T = TypeVar("T")


def per_problem(compute: Callable[[Problem], T]) -> Callable[[Problem], T]:
    """Keep the result with the problem, so that the searches and the rigorous pass share it."""

    @wraps(compute)
    def kept(problem: Problem) -> T:
        if compute.__name__ not in vars(problem):
            vars(problem)[compute.__name__] = compute(problem)
        return cast(T, vars(problem)[compute.__name__])

    return kept


def has_bounds(problem: Problem) -> bool:
    return isinstance(problem.network, PaperNetwork)


@per_problem
def bounds_for(problem: Problem) -> Bounds:
    if isinstance(problem.network, HighOrderNetwork):
        return HighOrderBounds(problem, problem.network)
    assert isinstance(problem.network, FirstOrderNetwork), "a graph has no one-hot rules"
    return FirstOrderBounds(problem, problem.network)


def product_weights(problem: Problem) -> tuple[ProductWeights, ...]:
    """Each symbol's weights on products of its children's units; none at all if it only sums."""
    return problem.network.weights if isinstance(problem.network, HighOrderNetwork) else ()


@per_problem
def alike_symbols(problem: Problem) -> dict[int, list[int]]:
    """Symbols with the same rules and weights share obligations; the first speaks for all."""
    network, classes = problem.network, dict[object, list[int]]()
    for k, rules in enumerate(problem.automaton.rules):
        arrays: list[Floats | Indices] = [rules.children, rules.targets, rules.outputs]
        if isinstance(network, HighOrderNetwork):
            w = network.weights[k]
            arrays += [w.default, w.tuples, w.rows, w.units, w.values]
        elif isinstance(network, FirstOrderNetwork):
            arrays.append(network.label_weights[k])
        else:  # A graph's cells are not compared.
            arrays.append(np.array(k))
        own_labels = k if problem.labelling == "rules" and len(rules) else None
        key = own_labels, network.symbols[k].rank, *map(np.ndarray.tobytes, arrays)
        classes.setdefault(key, []).append(k)
    return {members[0]: members for members in classes.values()}
