"""Grow bad inputs: keep each label's most extreme real vectors, and combine them again and again.

Subtrees are shared, so a round adds one level and the input stays small however deep it grows.
"""

from collections.abc import Iterator

import numpy as np

from symta.arrays import Floats, Indices
from symta.automata.machine import UNDEFINED
from symta.automata.numbering import first_rule_numbers
from symta.prover.bounds.tuples import alike_symbols, states_of
from symta.prover.search.vectors import Stepper

Numbered = list[tuple[int, list[int]]]  # Nodes as (symbol number, children), children first.

ROUND_CELLS = 1_500_000  # Array elements in a round; past this, tuples are sampled.
SYMBOL_CELLS = 10_000  # The fixed cost of one symbol in a round.
STRAY_TUPLES = 64  # Random tuples a symbol, for the cases that no rule covers.
PATIENCE = 6  # Rounds without a new extreme before a sampled search gives up.
DIRECTIONS = 12


class Beam:
    """`best[label, score]` is the node with the least such score; score 0 keeps the first."""

    def __init__(self, stepper: Stepper) -> None:
        self.stepper, self.problem = stepper, stepper.problem
        self._random = np.random.default_rng(0)
        automaton, n = self.problem.automaton, len(self.problem.network.states)
        self._symbols = list(alike_symbols(self.problem))
        self._first_rule = first_rule_numbers(automaton)
        directions = self._random.normal(size=(n, DIRECTIONS * (self.problem.scope == "outputs")))
        self._directions = np.hstack([directions, -directions])
        by_state = self.problem.labelling == "states"
        labels = (len(automaton.states) if by_state else automaton.rule_count) + 1  # -1 is last.
        scores = self._scores(np.zeros((0, n)), np.zeros(0), np.zeros(0, dtype=np.int64)).shape[1]
        self._records = np.full((labels, scores), np.inf)
        self._best = np.full((labels, scores), -1)
        self._nodes: Numbered = []
        self._vectors: dict[int, Floats] = {}
        self._fresh = 0  # Nodes from this one on are new in the last round.
        self.work = 0

    def grow(self, rounds: int) -> None:
        for _ in range(rounds):
            self._round(-np.inf)

    def first_vectors(self) -> tuple[Indices, Floats]:
        """The labels reached so far, and the vector of the first input to reach each."""
        labels = np.flatnonzero(self._best[:-1, 0] >= 0)
        return labels, self._gather(self._best[labels, 0])

    def failures(self, below: float, budget: int) -> Iterator[Numbered]:
        """Inputs whose root has a margin of `below` or less, until the search stalls."""
        idle = 0
        while self.work < budget and idle < PATIENCE:
            count = len(self._nodes)
            failure, exhaustive = self._round(below)
            if failure is not None:
                yield failure
            idle = 0 if len(self._nodes) > count else PATIENCE if exhaustive else idle + 1

    def _round(self, below: float) -> tuple[Numbered | None, bool]:
        automaton, stepper = self.problem.automaton, self.stepper
        members, at = np.unique(self._best, return_index=True)
        members, at = members[members >= 0], at[members >= 0]
        labels = at // self._best.shape[1]
        states = states_of(self.problem, np.where(labels == len(self._best) - 1, UNDEFINED, labels))
        self._vectors = {node: self._vectors[node] for node in members.tolist()}
        vectors, fresh, self._fresh = (
            self._gather(members),
            members >= self._fresh,
            len(self._nodes),
        )
        worst: tuple[float, int, list[int]] = (np.inf, 0, [])
        exhaustive = True
        for symbol in self._symbols:
            tuples, whole = self._tuples(symbol, states, fresh)
            exhaustive &= whole
            self.work += SYMBOL_CELLS + len(tuples) * vectors.shape[1] * max(1, tuples.shape[1] - 1)
            if not len(tuples):
                continue
            targets, outputs = automaton.step(symbol, states[tuples])
            if self.problem.labelling == "rules":
                rule = automaton.rule_for(symbol, states[tuples])
                targets = np.where(rule < 0, UNDEFINED, self._first_rule[symbol] + rule)
            z = stepper.inputs(symbol, [vectors[column] for column in tuples.T])
            x = stepper.states(z)
            margins = stepper.margins(z, x, targets, outputs)
            row = int(margins.argmin())
            worst = min(worst, (float(margins[row]), symbol, members[tuples[row]].tolist()))
            self._keep(symbol, members[tuples], targets, x, self._scores(x, margins, targets))
        if worst[0] > below:
            return None, exhaustive
        return pruned([*self._nodes, worst[1:]]), exhaustive

    def _tuples(self, symbol: int, states: Indices, fresh: np.ndarray) -> tuple[Indices, bool]:
        """Rows of pool members with something new in them, and whether none was left out."""
        automaton, random = self.problem.automaton, self._random
        children, rank = automaton.rules[symbol].children, automaton.symbols[symbol].rank
        if rank == 0 or not len(states):
            return np.zeros((int(rank == 0 and not len(states)), rank), dtype=np.int64), True
        if rank == 1:
            return np.flatnonzero(fresh)[:, None], True
        order = np.argsort(states, kind="stable")
        starts = np.searchsorted(states[order], np.arange(len(automaton.states) + 1))
        choices = np.diff(starts)[children]
        children, choices = children[choices.all(axis=1)], choices[choices.all(axis=1)]
        share = (len(children) + 1) / (automaton.rule_count + 1)
        room = max(
            256, int(ROUND_CELLS * share / (len(self.problem.network.states) + 1) / (rank - 1))
        )
        sizes = choices.prod(axis=1, dtype=np.float64)
        if whole := sizes.sum() <= room:
            rule = np.repeat(np.arange(len(children)), sizes.astype(np.int64))
            number = np.arange(len(rule)) - (np.cumsum(sizes) - sizes).astype(np.int64)[rule]
            places = np.cumprod(choices, axis=1) // choices
            picks = number[:, None] // places[rule] % choices[rule]
        else:  # Half the rows take the same extreme at every position, which is often the worst.
            rule = random.integers(len(children), size=room)
            shares = random.random((room, rank))
            shares[::2] = shares[::2, :1]
            picks = (shares * choices[rule]).astype(np.int64)
        rows = order[starts[children[rule]] + picks]
        if whole:
            rows = rows[fresh[rows].any(axis=1)]
        stray = random.integers(len(states), size=(STRAY_TUPLES, rank))
        return np.concatenate([rows, stray]), bool(whole) and automaton.sink == UNDEFINED

    def _scores(self, x: Floats, margins: Floats, labels: Indices) -> Floats:
        """Ways of being extreme. A weak high unit and heavy low units make a parent weaker."""
        first = np.zeros(len(x))
        if self.problem.scope == "outputs":
            return np.column_stack([first, margins, x @ self._directions])
        high = x.sum(axis=1, where=np.arange(x.shape[1]) == labels[:, None])
        total = x.sum(axis=1)
        low = total - high
        return np.column_stack([first, margins, high, high - low, total, -total, -low])

    def _keep(
        self, symbol: int, children: Indices, labels: Indices, x: Floats, scores: Floats
    ) -> None:
        rows, kinds = np.nonzero(scores < self._records[labels] - 1e-9)
        cells = labels[rows] % len(self._records) * scores.shape[1] + kinds
        order = np.lexsort((scores[rows, kinds], cells))
        winners = order[np.unique(cells[order], return_index=True)[1]]
        kept, place = np.unique(rows[winners], return_inverse=True)
        self._records.flat[cells[winners]] = scores[rows[winners], kinds[winners]]
        self._best.flat[cells[winners]] = len(self._nodes) + place
        self._vectors.update(enumerate(x[kept], start=len(self._nodes)))
        self._nodes += [(symbol, row) for row in children[kept].tolist()]

    def _gather(self, nodes: Indices) -> Floats:
        rows = [self._vectors[node] for node in nodes.tolist()]
        return np.array(rows).reshape(len(rows), len(self.problem.network.states))


def pruned(nodes: Numbered) -> Numbered:
    """The part below the last node, with equal subtrees shared."""
    wanted, stack = {len(nodes) - 1}, [len(nodes) - 1]
    while stack:
        below = set(nodes[stack.pop()][1]) - wanted
        wanted |= below
        stack += below
    numbers: dict[tuple[int, ...], int] = {}
    renamed: dict[int, int] = {}
    for node in sorted(wanted):
        symbol, children = nodes[node]
        key = (symbol, *(renamed[child] for child in children))
        renamed[node] = numbers.setdefault(key, len(numbers))
    return [(key[0], list(key[1:])) for key in numbers]
