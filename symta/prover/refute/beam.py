"""Grow bad inputs: keep each state's most extreme real vectors, and combine them again and again.

Subtrees are shared, so a round adds one level and the input stays small however deep it grows.
Each state also has an *impostor*, the input of another state that excites its units most, which
stands in for it in rules. Vectors that fall in a new cell of a grid join the pool for one round, as
do a trained network's outliers.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from symta.arrays import Flags, Floats, Indices
from symta.automata.machine import UNDEFINED
from symta.prover.one_hot.bounds.tuples import states_of
from symta.prover.refute.vectors import Node, Numbered, Parents, Stepper, beneath, pruned

ROUND_CELLS = 1_000_000  # Array elements in a round; past this, tuples are sampled.
SYMBOL_CELLS = 30_000  # The fixed cost of one symbol in a round.
FULL_ROUNDS, RULELESS_SYMBOLS = 3, 3  # After these rounds, so many symbols without rules in each.
MOST_SYMBOLS = 256  # In each later round.
LEAST_ROUNDS = 8  # Whatever the budget.
STRAY_TUPLES = 64  # Random tuples a symbol, for the cases that no rule covers.
PATIENCE = 6  # Rounds without a new extreme before a sampled search gives up.
LEAST_PROGRESS = 2.0**-16  # Slower drift is left to pumping.
DIRECTIONS, NEAREST, LEAST_GUESTS = 32, 12, 64  # In a round, for vectors that are not one-hot.
HOLE = -1  # In a context, the child that the input so far takes.


class Pumped(NamedTuple):
    """The node reached from `start` by `steps` contexts, going round and round the `cycle`."""

    start: int
    cycle: Sequence[Node]
    steps: int


class Pool(NamedTuple):
    nodes: Indices
    states: Indices
    depths: Indices
    x: Floats

    def rows(self, wanted: Flags | Indices) -> "Pool":
        return Pool._make(column[wanted] for column in self)


class Beam:
    """`_best[state, score]` is the node with the least such score; score 0 keeps the first,
    and the last keeps the impostor."""

    def __init__(self, stepper: Stepper, cell: float = 1.0, width: int = 0, leg: int = 0) -> None:
        """Up to `width` vectors in a round are kept for being new on a grid of spacing `cell`.
        Each `leg` of a search has its own seed, and one of four sizes of pool."""
        self.stepper, self.problem, self.work = stepper, stepper.problem, 0
        self.symbols, self.random = stepper.symbols, np.random.default_rng(leg)
        room = ROUND_CELLS << leg % 4
        self._most_guests = max(LEAST_GUESTS, room // sum(map(stepper.cells, self.symbols)))
        automaton, n, none = self.problem.automaton, stepper.units, np.zeros(0, dtype=np.int64)
        self._cell, self._width, self._hash = cell, width, self.random.integers(2**63, size=n + 1)
        self._seen, self._is_one_hot = set[int](), self.problem.scope == "all-units"
        scores = self._scores(np.zeros((0, n)), np.zeros(0), none).shape[1] + 1
        shape = len(automaton.states) + 1, scores  # Undefined is the last row.
        self._records, self._best = np.full(shape, np.inf), np.full(shape, -1)
        self._unit_states = states_of(self.problem, np.arange(n)) if self._is_one_hot else none
        self._nodes: list[Node | Pumped] = []
        self.pool = Pool(none, none, none, np.zeros((0, n)))
        self._rounds = self._fresh = 0  # Nodes from `_fresh` on have not been children yet.

    def first_members(self) -> Pool:
        """The first input to reach each state so far."""
        firsts = self._best[:-1, 0]
        return self.pool.rows(np.searchsorted(self.pool.nodes, firsts[firsts >= 0]))

    def admit(self, nodes: Sequence[Pumped], states: Indices, depths: Indices, x: Floats) -> None:
        """Let these inputs be children in the next round."""
        guests = Pool(len(self._nodes) + np.arange(len(nodes)), states, depths, x)
        self.pool = _joined([self.pool.rows(np.isin(self.pool.nodes, self._best)), guests])
        self._nodes += nodes

    def failures(self, below: float, budget: int, height: float = np.inf) -> Iterator[Numbered]:
        """Inputs whose root has a margin of `below` or less, until the search stalls."""
        idle, most_work = 0, self.work + budget
        while (self.work < most_work or self._rounds < LEAST_ROUNDS) and idle < PATIENCE:
            if self._rounds > height:
                break
            count = len(self._nodes)
            root, exhaustive = self._round(below)
            idle = 0 if len(self._nodes) > count else PATIENCE if exhaustive else idle + 1
            if root is not None:
                self._nodes.append(root)
                self._note(below, len(self._nodes) - 1)
                yield self._input_under(len(self._nodes) - 1)
        self._note(*min(zip(self._records[:, 1].tolist(), self._best[:, 1], strict=True)))

    def _note(self, margin: float, node: int) -> None:
        if margin < self.stepper.closest[0]:
            self.stepper.closest = margin, self._input_under(node)

    def _round(self, below: float) -> tuple[Node | None, bool]:
        """The shallowest failure, and whether every new tuple was tried."""
        pool, fresh, self._fresh = self.pool, self.pool.nodes >= self._fresh, len(self._nodes)
        x, parts, guests = np.asfortranarray(pool.x), [pool], [pool.nodes[:0]]
        failures: list[tuple[int, float, Node]] = []
        symbols, roles = self._next_symbols(), self._roles()
        exhaustive = len(symbols) == len(self.symbols)
        for symbol in symbols:
            tuples, whole = self._tuples(symbol, *roles, fresh)
            exhaustive &= whole
            if not len(tuples):
                continue
            self.work += SYMBOL_CELLS + len(tuples) * self.stepper.cells(symbol)
            new = self.stepper.parents(symbol, tuples, pool.states, x)
            if len(wrong := np.flatnonzero(new.margins <= below)):
                depths = pool.depths[tuples[wrong]].sum(axis=1)
                row = wrong[np.lexsort((new.margins[wrong], depths))[0]]
                root = symbol, pool.nodes[tuples[row]].tolist()
                failures.append((depths.min(), new.margins[row], root))
            novel, (extreme, cells) = self._guests(new), self._extremes(new)
            kept, first = np.union1d(novel, extreme), len(self._nodes)
            self._best.flat[cells] = first + np.searchsorted(kept, extreme)
            guests.append(first + np.searchsorted(kept, novel))
            depths = pool.depths[tuples[kept]].max(axis=1, initial=0) + 1
            nodes = first + np.arange(len(kept))
            parts.append(Pool(nodes, new.states[kept], depths, new.x[kept]))
            self._nodes += [(symbol, row) for row in pool.nodes[tuples[kept]].tolist()]
        pool, staying = _joined(parts), np.unique(np.concatenate(guests))
        if not self._is_one_hot:
            staying = self.random.permutation(staying)[: self._most_guests]
        self.pool = pool.rows(np.isin(pool.nodes, np.append(self._best, staying)))
        return min(failures)[2] if failures else None, exhaustive

    def _next_symbols(self) -> list[int]:
        """Real files declare many symbols that no rule uses. Of very many others, a round takes
        those that hold records, and some at random."""
        rules, self._rounds = self.problem.automaton.rules, self._rounds + 1
        ruleless = [symbol for symbol in self.symbols if not len(rules[symbol])]
        if self._rounds <= FULL_ROUNDS:
            return self.symbols
        left_out = set(self.random.permutation(ruleless)[RULELESS_SYMBOLS:].tolist())
        symbols = [symbol for symbol in self.symbols if symbol not in left_out]
        if len(symbols) <= MOST_SYMBOLS:
            return symbols
        roots = (self._nodes[number] for number in np.unique(self._best[self._best >= 0]).tolist())
        holders = {root[0] for root in roots if not isinstance(root, Pumped)}
        chosen = (self.random.permutation(s)[: MOST_SYMBOLS // 2] for s in ([*holders], symbols))
        return np.union1d(*chosen).astype(np.int64).tolist()

    def _roles(self) -> tuple[Indices, Indices]:
        """Pool members sorted by the state that they may stand for, and where each state starts."""
        mimicked = np.flatnonzero(self._best[:-1, -1] >= 0)
        impostors = np.searchsorted(self.pool.nodes, self._best[mimicked, -1])
        members = np.append(np.arange(len(self.pool.nodes)), impostors)
        states = np.append(self.pool.states, mimicked)
        order = np.argsort(states, kind="stable")
        return members[order], np.searchsorted(states[order], np.arange(len(self._best)))

    def _tuples(
        self, symbol: int, members: Indices, starts: Indices, fresh: Flags
    ) -> tuple[Indices, bool]:
        """Rows of pool members with something new in them, and whether none was left out."""
        automaton, random = self.problem.automaton, self.random
        children, rank = automaton.rules[symbol].children, automaton.symbols[symbol].rank
        if rank == 0 or not len(fresh):
            return np.zeros((int(rank == 0 and not len(fresh)), rank), dtype=np.int64), True
        if rank == 1:
            return np.flatnonzero(fresh)[:, None], True
        choices = np.diff(starts)[children]
        children, choices = children[choices.all(axis=1)], choices[choices.all(axis=1)]
        share = (len(children) + 1) / (automaton.rule_count + 1)
        room = max(256, int(ROUND_CELLS * share / self.stepper.cells(symbol)))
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
        rows = members[starts[children[rule]] + picks]
        if whole:
            rows = rows[fresh[rows].any(axis=1)]
        stray = random.integers(len(fresh), size=(STRAY_TUPLES, rank))
        return np.concatenate([rows, stray]), bool(whole) and automaton.sink == UNDEFINED

    def _scores(self, x: Floats, margins: Floats, labels: Indices) -> Floats:
        """Ways of being extreme. A weak high unit and heavy low units make a parent weaker."""
        first = np.zeros(len(x))
        if not self._is_one_hot:
            return np.column_stack([first, margins])
        high, total = np.where(labels == UNDEFINED, 0, x[np.arange(len(x)), labels]), x.sum(axis=1)
        low = total - high
        return np.column_stack([first, margins, high, high - low, total, -total, -low])

    def _extremes(self, new: Parents) -> tuple[Indices, Indices]:
        """The rows that set a record, and the place of each record."""
        scores = self._scores(new.x, new.margins, new.labels)
        rows, kinds = np.nonzero(scores < self._records[new.states, :-1] - LEAST_PROGRESS)
        states, scores, width = new.states[rows], scores[rows, kinds], self._records.shape[1]
        if len(owners := self._unit_states):
            foreign = np.where(owners == new.states[:, None], 0, new.x)
            loudest = foreign.argmax(axis=0)
            levels = -foreign[loudest, np.arange(len(owners))]
            units = np.flatnonzero(levels < self._records[owners, -1].clip(max=0) - LEAST_PROGRESS)
            rows, states = np.append(rows, loudest[units]), np.append(states, owners[units])
            scores = np.append(scores, levels[units])
            kinds = np.append(kinds, 0 * units + width - 1)
        cells = states % len(self._records) * width + kinds
        order = np.lexsort((scores, cells))
        winners = order[np.unique(cells[order], return_index=True)[1]]
        self._records.flat[cells[winners]] = scores[winners]
        return rows[winners], cells[winners]

    def _guests(self, new: Parents) -> Indices:
        """Rows that join the pool for one round."""
        if self._is_one_hot:
            return self._novel(new)
        # Each state's outliers, along fresh directions. Units that grow must not hide the rest.
        groups = [np.flatnonzero(new.states == state) for state in np.unique(new.states)]
        along = new.x.clip(-1, 1) @ self.random.normal(size=(self.stepper.units, DIRECTIONS))
        self.work += 2 * along.size + new.x.size // 2
        outliers = [
            rows[pick(along[rows], 0)] for rows in groups for pick in (np.argmin, np.argmax)
        ]
        nearest = [rows[new.margins[rows].argsort()[:NEAREST]] for rows in groups]
        return np.concatenate([self._novel(new), *outliers, *nearest])

    def _novel(self, new: Parents) -> Indices:
        """Rows in cells not yet visited. Where there are too many, small margins are favoured."""
        if not self._width:
            return np.zeros(0, dtype=np.int64)
        cells = np.column_stack([np.rint(new.x / self._cell).astype(np.int64), new.states])
        keys, rows = np.unique(cells @ self._hash, return_index=True)
        unseen = np.flatnonzero([key not in self._seen for key in keys.tolist()])
        promise = new.margins[rows[unseen]] * (1 - self.random.random(len(unseen)))
        chosen = unseen[np.argsort(promise, kind="stable")[: 1 + self._width // len(self.symbols)]]
        self._seen.update(keys[chosen].tolist())
        self.work += new.x.size + 20 * len(keys)
        return rows[chosen]

    def _input_under(self, root: int) -> Numbered:
        """Pumped nodes are written out."""
        nodes, place = Numbered(), {HOLE: HOLE}
        for number in beneath(root, lambda number: _children(self._nodes[number])):
            node = self._nodes[number]
            start, cycle, steps = node if isinstance(node, Pumped) else (HOLE, [node], 1)
            place[HOLE] = place[start]
            for symbol, children in (cycle[k % len(cycle)] for k in range(steps)):
                nodes.append((symbol, [place[child] for child in children]))
                place[number] = place[HOLE] = len(nodes) - 1
        return pruned(nodes)


def _children(node: Node | Pumped) -> Iterable[int]:
    if not isinstance(node, Pumped):
        return node[1]
    return {node.start, *(child for _, children in node.cycle for child in children)} - {HOLE}


def _joined(parts: list[Pool]) -> Pool:
    return Pool(*map(np.concatenate, zip(*parts, strict=True)))
