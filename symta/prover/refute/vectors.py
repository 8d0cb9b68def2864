"""Real activation vectors, and how near they come to being wrong."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arithmetic.floats import FLOAT64, FloatArithmetic
from symta.arrays import Floats, Indices
from symta.automata.machine import UNDEFINED
from symta.automata.runs import Moves
from symta.certificates.model import Problem
from symta.checker.operations import ARGMAX, Activation, Graph
from symta.checker.schema import Nodes
from symta.networks.evaluate import Evaluator
from symta.networks.weights import PaperNetwork
from symta.prover.one_hot.bounds.architectures import alike_symbols

Node = tuple[int, list[int]]  # A symbol's number, and the children.
Numbered = list[Node]  # An input: children first, root last.
Context = tuple[int, list[Floats | None]]  # A symbol, and its children's vectors but for one hole.
Step = Callable[[Floats, Indices], Floats]

MULTIPLY_ADDS_A_CELL = 100
CALL_CELLS, PRODUCT_CELLS = 5_000, 400  # The fixed costs of a cell, and of one matrix product.


class Parents(NamedTuple):
    """A row for each node of a batch."""

    states: Indices
    labels: Indices
    outputs: Indices
    z: Floats  # The state units' inputs.
    x: Floats
    margins: Floats


class _Unactivated(FloatArithmetic):
    def activate(self, name: str, z: Floats) -> Floats:
        return z


class Stepper:
    """One node of the automaton and of the network times `gain`, for a batch, in float64.

    The paper's cells end in their only activation. It is held back, since its input z carries
    the gain and the margins. For any other cell, z is the state itself.

    A claimed unit is off by `eps` where the margin is `wrong` or less.
    """

    def __init__(self, problem: Problem, eps: float = 0.5) -> None:
        network = problem.network
        self.problem, self.gain, self.units = problem, 1.0, len(network.states)
        self.moves = Moves(problem.automaton, problem.labelling)
        self._is_papers = is_papers = isinstance(network, PaperNetwork)
        self.symbols = list(alike_symbols(problem))
        self.activate = ACTIVATIONS[network.activation].value if is_papers else np.asarray
        self.cells = cache(partial(node_cells, network.graph))
        self._evaluator = Evaluator(network, _Unactivated() if is_papers else FLOAT64)
        self.wrong = self._state_wrong = _margin_at(network.readout, eps)
        if problem.scope == "all-units":
            self._state_wrong = _margin_at(network.activation, eps)
        self.closest: tuple[float, Numbered] = np.inf, []  # The least margin that a beam has met.

    def named(self, nodes: Numbered) -> Nodes:
        return [(self.problem.automaton.symbols[symbol].name, below) for symbol, below in nodes]

    def parents(self, symbol: int, children: Indices, states: Indices, x: Floats) -> Parents:
        """A node above each row of `children`, which indexes `states` and `x`."""
        targets, labels, outputs = self.moves(symbol, states[children])
        z = self.inputs(symbol, [x.T.take(column, axis=1).T for column in children.T])
        x = self.states(z)
        margins = self.margins(z, x, labels, outputs)
        if not (children.size or self.problem.empty_word):
            margins[:] = np.inf
        return Parents(targets, labels, outputs, z[:, : self.units], x, margins)

    def inputs(self, symbol: int, children: Sequence[Floats]) -> Floats:
        z = self._evaluator.cell(symbol, np.arange(max(map(len, children), default=1)), children)
        return z if self.gain == 1 and children else self.gain * z

    def states(self, z: Floats) -> Floats:
        return self.activate(z[:, : self.units])

    def margins(self, z: Floats, x: Floats, labels: Indices, outputs: Indices) -> Floats:
        """For each row, the least distance of a claimed unit's input from its wrong side of 0."""
        logits = z[:, self.units :]  # Products give them with the state.
        if logits.shape[1] < len(self.problem.network.outputs):
            logits = self.gain * self._evaluator.head(x)
        margins = output_margins(self.problem.network.readout, logits, outputs)
        if self.problem.scope == "outputs":  # An overflow shows nothing about the real network.
            return np.where((outputs != UNDEFINED) & np.isfinite(margins), margins, np.inf)
        shift = self.wrong - self._state_wrong  # The read-out may have another activation.
        return np.minimum(margins, _sided(z[:, : self.units], labels) + shift)

    def through(self, contexts: Sequence[Context]) -> tuple[Step, int, int]:
        """A step that puts each row into a context, by number; its fixed work, and a row's."""

        def filled(context: Context, x: Floats) -> Floats:
            below = [x if y is None else np.broadcast_to(y, x.shape) for y in context[1]]
            return self.inputs(context[0], below)[:, : self.units]

        def by_cells(x: Floats, chosen: Indices) -> Floats:
            above = np.empty_like(x)
            for k in set(chosen.tolist()):
                rows = chosen == k
                above[rows] = filled(contexts[k], x[rows])
            return above

        if not self._is_papers:
            return by_cells, CALL_CELLS * len(contexts), self.cells(contexts[0][0])
        n = self.units  # z is affine in each child: its values at 0 and at unit vectors fix it.
        maps = np.array([filled(context, np.eye(n + 1, n)) for context in contexts])
        W, b = maps[:, :n] - maps[:, n:], maps[:, n:].copy()

        def by_matrices(x: Floats, chosen: Indices) -> Floats:
            return self.activate(x[:, None] @ W.take(chosen, 0) + b.take(chosen, 0))[:, 0]

        return by_matrices, PRODUCT_CELLS, n * n // 8 + n


def node_cells(graph: Graph, symbol: int) -> int:
    """The work of one node, in array elements."""
    cell = graph.cells[symbol]
    matrices = [m for op in cell for m in getattr(op, "matrices", ()) if m is not None]
    weights = [graph.weights[m] if isinstance(m, str) else m.values for m in matrices]
    weights += [op.weights.values for op in cell if hasattr(op, "weights")]
    widths = zip(cell, graph.widths(cell), strict=True)
    activated = sum(width for op, width in widths if isinstance(op, Activation))
    activated = getattr(cell[-1], "states", max(activated, len(graph.states)))
    passes = max(1, sum(hasattr(op, "position") for op in cell) - 1)
    return (activated + 8) * passes + sum(w.size for w in weights) // MULTIPLY_ADDS_A_CELL


def output_margins(readout: str, logits: Floats, outputs: Indices) -> Floats:
    """By argmax, the right logit's lead; otherwise the least logit, times its proper sign."""
    if readout != ARGMAX:
        return _sided(logits, outputs)
    right = np.arange(logits.shape[1]) == outputs[:, None]
    return logits.sum(axis=1, where=right) - logits.max(axis=1, initial=-np.inf, where=~right)


def _margin_at(function: str, eps: float) -> float:
    """Where such a unit is off by `eps`. A logit under argmax is wrong only if it does not lead."""
    is_sign = eps == 0.5 or function == ARGMAX
    return 0.0 if is_sign else -float(ACTIVATIONS[function].inverse(np.array(eps)))


def _sided(z: Floats, high: Indices) -> Floats:
    sided, rows = -z, np.flatnonzero(high != UNDEFINED)
    sided[rows, high[rows]] *= -1
    return sided.min(axis=1, initial=np.inf)


def beneath(root: int, children: Callable[[int], Iterable[int]]) -> list[int]:
    """The root and all the nodes below it, in order."""
    wanted, stack = {root}, [root]
    while stack:
        stack += (new := set(children(stack.pop())) - wanted)
        wanted |= new
    return sorted(wanted)


def pruned(nodes: Numbered) -> Numbered:
    """The part below the last node, with equal subtrees shared."""
    numbers: dict[tuple[int, ...], int] = {}
    renamed: dict[int, int] = {}
    for node in beneath(len(nodes) - 1, lambda node: nodes[node][1]):
        symbol, children = nodes[node]
        key = (symbol, *(renamed[child] for child in children))
        renamed[node] = numbers.setdefault(key, len(numbers))
    return [(key[0], list(key[1:])) for key in numbers]
