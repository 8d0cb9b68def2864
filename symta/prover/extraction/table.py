"""Angluin's observation table, for trees, with a batch of the network's vectors for its rows.

A state is a small input. Two inputs differ if the network answers differently with them in some
known context. A word's contexts are its endings.
"""

from dataclasses import replace

import numpy as np

from symta.arithmetic.floats import FLOAT32, FLOAT64
from symta.arrays import Floats, Indices, all_tuples
from symta.automata.machine import ACCEPTOR_OUTPUTS, UNDEFINED, Automaton, Rules
from symta.automata.operations import minimise
from symta.errors import LimitError
from symta.networks.evaluate import Evaluator
from symta.networks.weights import Network, by_argmax
from symta.prover.refute.vectors import Numbered, node_cells
from symta.structures.symbol import is_word_alphabet

# From the hole upwards: each node's symbol and its children's vectors, the hole's being empty.
Context = tuple[tuple[int, tuple[bytes, ...]], ...]

# A call is dear, so that a table that grows state by state, as a counter's does, stops soon.
CALL_CELLS, EDGE_CELLS = 100_000, 500


class Table:
    """State q is the input `nodes[q]`, whose children are states, and has the vector `x[q]`."""

    def __init__(self, network: Network, most_states: int, budget: float) -> None:
        self.network, self.most_states, self.budget = network, most_states, budget
        self.ranks = [symbol.rank for symbol in network.symbols]
        floats = FLOAT64 if network.provenance.dtype in (None, "float64") else FLOAT32
        self._evaluator = Evaluator(network, floats)
        self._cells = [node_cells(network.graph, f) for f in range(len(self.ranks))]
        self.nodes: Numbered = []
        self.x = floats.empty(0, self._evaluator.width)
        self._contexts: list[Context] = [()]  # Sorted, and with every context's lower parts.
        # The start state may have any output if none is claimed, and has none if no unit is high.
        self._open = [] if network.provenance.empty_word else [*range(len(network.outputs))][::-1]
        transducer = network.outputs != ACCEPTOR_OUTPUTS and not by_argmax(network)
        if transducer and is_word_alphabet(network.symbols) and not self._open:
            logits = self._evaluator.head(self.above(self.ranks.index(0), []))
            self._open = [] if logits.max() > 0 else [UNDEFINED]
        self._close()

    @np.errstate(over="ignore", invalid="ignore")
    def above(self, symbol: int, children: list[Floats]) -> Floats:
        """The vectors of a batch of nodes. A child with one row serves them all."""
        count = max(map(len, children), default=1)
        self._spend(CALL_CELLS + count * self._cells[symbol])
        below = [x if len(x) == count else x.repeat(count, axis=0) for x in children]
        return self._evaluator.cell(symbol, np.arange(count), below)

    @np.errstate(over="ignore", invalid="ignore")
    def answers(self, x: Floats, context: Context = ()) -> Indices:
        for step in context:
            x = self._within(x, *step)
        return self._evaluator.head(x).argmax(axis=1)

    def rows(self, x: Floats) -> Indices:
        """Each vector's answers in every known context."""
        path, columns = [x], [self.answers(x)]
        for context in self._contexts[1:]:
            path[len(context) :] = [self._within(path[len(context) - 1], *context[-1])]
            columns.append(self.answers(path[-1]))
        return np.column_stack(columns)

    def refine(self, nodes: Numbered, column: int = 0) -> bool:
        """Add states, if the answer to this input in that context is not the one of its state.

        Children give way to their states from the root down, as in Rivest and Schapire's method,
        until a transition is found that the context so far tells from its target.
        """
        x, states = list[Floats](), list[int]()
        for symbol, children in nodes:
            x.append(self.above(symbol, [x[child] for child in children]))
            states.append(self.targets[symbol][*(states[child] for child in children)])
        context, node, count = self._contexts[column], len(nodes) - 1, len(self.nodes)
        while True:
            symbol, children = nodes[node]
            # Row k has states for its first k children; the last row is the node's own state.
            mixed = [
                np.vstack([x[child]] * (k + 1) + [self.x[states[child]]] * (len(children) - k))
                for k, child in enumerate(children)
            ]
            trials = np.vstack([self.above(symbol, mixed), self.x[states[node]]])
            if not len(changes := np.flatnonzero(np.diff(self.answers(trials, context)))):
                return False
            if (hole := changes[-1]) == len(children):
                break
            siblings = (b"" if k == hole else x[hole].tobytes() for k, x in enumerate(mixed))
            context, node = ((symbol, tuple(siblings)), *context), children[hole]
        self._contexts = sorted({*self._contexts, *(context[:k] for k in range(len(context) + 1))})
        self._close()
        return len(self.nodes) > count

    def automaton(self) -> Automaton:
        """Minimal and complete. Where each state has a unit of its own, it takes its name."""
        network, outputs = self.network, self.state_rows[:, 0]
        choices = (np.append(first, outputs[1:]) for first in self._open or outputs[:1])
        minimal = (minimise(_moore(network, self.targets, each)) for each in choices)
        best = min(minimal, key=lambda machine: len(machine.states))
        kept = np.array([int(name[1:]) for name in best.states])
        order = kept.argsort()  # The smallest inputs first.
        moves = (best.step(f, order[all_tuples(len(kept), m)])[0] for f, m in enumerate(self.ranks))
        best = _moore(network, [order.argsort()[each] for each in moves], best.state_outputs[order])
        high = self.x[kept[order], : len(network.states)] > 0.5
        if (high.sum(axis=0) == 1).all() and (high.sum(axis=1) == 1).all():
            best = replace(best, states=tuple(network.states[unit] for unit in high.argmax(axis=1)))
        return replace(best, kind="acceptor") if best.outputs == ACCEPTOR_OUTPUTS else best

    def _close(self) -> None:
        """Lead every tuple of states to the state with its row, making one where there is none."""
        known = list(self.rows(self.x)) if self.nodes else []
        free = bool(self._open)  # Then no other input shares the start state.
        state_of = {b"" if free and not q else row.tobytes(): q for q, row in enumerate(known)}
        moves, done = [dict[tuple[int, ...], int]() for _ in self.ranks], -1
        while done < (count := len(known)):
            edges, x = Numbered(), []
            for symbol, rank in enumerate(self.ranks):
                self._spend(EDGE_CELLS * count**rank)
                tuples = all_tuples(count, rank)
                if len(tuples := tuples[tuples.max(axis=1, initial=-1) >= done]):
                    x.append(self.above(symbol, [self.x[column] for column in tuples.T]))
                    edges += [(symbol, children) for children in tuples.tolist()]
            done, vectors, new = count, np.vstack([self.x[:0], *x]), []
            for k, row in enumerate(self.rows(vectors) if edges else ()):
                symbol, children = edges[k]
                key = b"" if free and not children else row.tobytes()
                state = moves[symbol][*children,] = state_of.setdefault(key, len(known))
                if state == len(known):
                    known.append(row)
                    new.append(k)
            self.told_apart = len(known) - free
            if self.told_apart > self.most_states:
                raise LimitError(f"the network has more states than max_states, {self.most_states}")
            self.nodes += [edges[k] for k in new]
            self.x = np.vstack([self.x, vectors[new]])
        self.state_rows = np.array(known)
        flat = ([own[key] for key in sorted(own)] for own in moves)
        self.targets = [np.reshape(own, (count,) * self.ranks[f]) for f, own in enumerate(flat)]

    def _within(self, x: Floats, symbol: int, children: tuple[bytes, ...]) -> Floats:
        return self.above(symbol, [np.frombuffer(y, x.dtype)[None] if y else x for y in children])

    def _spend(self, cells: int) -> None:
        self.budget -= cells
        if self.budget < 0:
            raise LimitError("the network has too many transitions to try; raise the effort")


def _moore(network: Network, targets: list[Indices], outputs: Indices) -> Automaton:
    symbols, n = network.symbols, len(outputs)
    flat = zip(symbols, map(np.ravel, targets), strict=True)
    rules = tuple(Rules(all_tuples(n, rank), own, outputs[own]) for (_, rank), own in flat)
    parts = tuple(f"q{k}" for k in range(n)), symbols, network.outputs, rules, outputs
    return Automaton("extracted", "moore", *parts, words=is_word_alphabet(symbols))
