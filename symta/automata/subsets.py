"""The subset construction for tree automata, on classes of subsets rather than on every tuple."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from symta.arrays import Flags, Indices, find_rows
from symta.automata.graphs import coarsest_partition, contexts, copies_of, expand, in_order
from symta.automata.machine import UNDEFINED
from symta.automata.simulation import Search
from symta.errors import LimitError
from symta.limits import MAX_RULES

_STEPS_PER_RULE = 12
_MASK_BITS_PER_STEP = 4096
_STEPS_TO_KEEP = 64  # Charged for a mask that is stored, so that the budget bounds memory too.


class _Branching:
    """A symbol of rank 2 or more. A set of its rules is an integer, with a bit for each.

    At each position, the subsets that enable the same rules form a class.
    """

    def __init__(self, table: Indices) -> None:
        table = table[np.argsort(table[:, -1], kind="stable")]
        self.rank = table.shape[1] - 1
        self.children = table[:, :-1]
        self.targets: list[int] = table[:, -1].tolist()
        self.first: list[int] = np.searchsorted(table[:, -1], table[:, -1]).tolist()
        self.cost = 1 + len(table) // _MASK_BITS_PER_STEP
        self.classes: list[dict[int, int]] = [{} for _ in range(self.rank)]
        self.enabled = [0] * self.rank  # By any class so far.
        self.members: list[list[int]] = [[] for _ in range(self.rank)]  # Subset, class, ...

    def admit(self, subset: int, position: int, rules: int) -> bool:
        """Record the rules that a subset enables at a position. Is that a new class?"""
        classes = self.classes[position]
        known = len(classes)
        self.members[position] += subset, classes.setdefault(rules, known)
        self.enabled[position] |= rules
        return len(classes) > known

    def tuples(self, position: int, rules: int) -> Iterator[tuple[tuple[int, ...], int, int]]:
        """The tuples of classes that share a rule and have the class `rules` at `position`.

        Each comes with the rules shared, and with the number of classes tried since the last.
        """
        choices = [*self.classes]
        choices[position] = {rules: self.classes[position][rules]}
        for enabled in self.enabled:  # After this, no prefix is a dead end.
            rules &= enabled
        stack: list[tuple[tuple[int, ...], int]] = [((), rules)] if rules else []
        tried = 0
        while stack:
            prefix, shared = stack.pop()
            if len(prefix) == self.rank:
                yield prefix, shared, tried
                tried = 0
            else:
                classes = choices[len(prefix)].items()
                stack += [((*prefix, k), both) for mask, k in classes if (both := shared & mask)]
                tried += len(classes)

    def image(self, rules: int) -> tuple[int, ...]:
        """The targets of the rules, in increasing order."""
        targets = []
        while rules:
            last = rules.bit_length() - 1
            targets.append(self.targets[last])
            rules &= (1 << self.first[last]) - 1
        return tuple(reversed(targets))


class Construction:
    """The sets of states that trees reach, in an acceptor with no useless state.

    Given an upward simulation, two sets whose members simulate the same states have the same
    accepting contexts, and the first one found stands for both. It is kept as it is, the exact
    set of some tree: with the simulated states added, it would be unsound as a sibling.
    """

    def __init__(self, accepting: Flags, tables: list[Indices], upward: Flags | None = None):
        self.accepting, self.tables = accepting, tables
        self.subsets: list[tuple[int, ...]] = []
        self.numbers: dict[tuple[int, ...], int] = {}
        self.stand_ins: dict[int, int] = {}
        self.simulated = None if upward is None else [_bits(column) for column in upward.T]
        self.rows: list[list[int]] = [[] for _ in tables]  # Flattened; on classes above rank 1.
        self.branching = {f: _Branching(t) for f, t in enumerate(tables) if t.shape[1] > 2}

    def _number(self, subset: tuple[int, ...]) -> int:
        number = self.numbers.get(subset)
        if number is None:
            number = len(self.subsets)
            if self.simulated is not None:
                key = 0
                for state in subset:
                    key |= self.simulated[state]
                number = self.stand_ins.setdefault(key, number)
            if number == len(self.subsets):
                self.subsets.append(subset)
            self.numbers[subset] = number
        return number

    def explore(self) -> Search[None]:
        """Find every subset and every rule between them."""
        # For each state: where each unary symbol takes it, and the rules it enables as a child.
        successors: list[dict[int, list[int]]] = [{} for _ in self.accepting]
        enables: list[dict[tuple[int, int], int]] = [{} for _ in self.accepting]
        for f, table in enumerate(self.tables):
            if table.shape[1] == 1 and len(table):
                self.rows[f].append(self._number(tuple(sorted(set(table[:, 0].tolist())))))
            elif table.shape[1] == 2:
                for source, target in table.tolist():
                    successors[source].setdefault(f, []).append(target)
        for f, symbol in self.branching.items():
            for position, column in enumerate(symbol.children.T):
                for state in set(column.tolist()):
                    enables[state][f, position] = _bits(column == state)
                    yield _STEPS_TO_KEEP * symbol.cost
        unary_cost = [sum(3 + len(targets) // 4 for targets in s.values()) for s in successors]

        for number, subset in enumerate(self.subsets):  # The list grows meanwhile.
            images: dict[int, set[int]] = defaultdict(set)
            masks: dict[tuple[int, int], int] = defaultdict(int)
            steps = _STEPS_PER_RULE
            for state in subset:
                for f, targets in successors[state].items():
                    images[f].update(targets)
                for slot, rules in enables[state].items():
                    masks[slot] |= rules
                steps += 1 + unary_cost[state] + 2 * len(enables[state])
            for f in sorted(images):
                self.rows[f] += number, self._number(tuple(sorted(images[f])))
            yield steps + _STEPS_PER_RULE * len(images)
            for (f, position), rules in sorted(masks.items()):
                symbol = self.branching[f]
                if symbol.admit(number, position, rules):
                    yield _STEPS_TO_KEEP * symbol.cost
                    for classes, shared, tried in symbol.tuples(position, rules):
                        image = symbol.image(shared)
                        self.rows[f] += *classes, self._number(image)
                        yield 2 * _STEPS_PER_RULE + symbol.cost * (tried + 2 * len(image))

    def minimal(self) -> tuple[Flags, list[Indices]]:
        """Merge the equivalent subsets, and only then spell out the rules on classes."""
        size = len(self.subsets)
        final = set(np.flatnonzero(self.accepting).tolist())
        accepting = np.array([not final.isdisjoint(subset) for subset in self.subsets], dtype=bool)
        tables = [
            np.array(rows, dtype=np.int64).reshape(-1, table.shape[1])
            for rows, table in zip(self.rows, self.tables, strict=True)
        ]
        # A subset moves to its class at each position, and a class, by the rest of a rule, to that
        # rule's target. Every subset can reach acceptance, so none is equivalent to a missing rule.
        moves = [(t[:, 0], np.zeros(len(t), np.int64), t[:, 1]) for t in tables if t.shape[1] == 2]
        members: dict[int, list[Indices]] = defaultdict(list)
        nodes = size
        for f, symbol in self.branching.items():
            children, targets = tables[f][:, :-1], tables[f][:, -1]
            for i, column in enumerate(children.T):
                pairs = np.array(symbol.members[i], dtype=np.int64).reshape(-1, 2)
                pairs = pairs[np.isin(pairs[:, 1], column)]
                members[f].append(pairs)
                moves.append((pairs[:, 0], np.zeros(len(pairs), np.int64), nodes + pairs[:, 1]))
                moves.append((nodes + column, contexts(children, i), targets))
                nodes += len(symbol.classes[i])
        blocks = coarsest_partition(np.append(accepting, np.full(nodes - size, 2)), moves)[:size]
        first = np.unique(blocks, return_index=True)[1]

        result, total = [], 0.0
        for f, table in enumerate(tables):
            unary = table.shape[1] == 2  # Then its rules are on subsets already.
            groups = [first] if unary else [_lookup(pairs, first) for pairs in members[f]]
            total += copies_of(table[:, :-1], groups).sum()
            if total > MAX_RULES:
                raise LimitError(
                    f"the minimal deterministic automaton has {len(first):,} states "
                    f"and more than the limit of {MAX_RULES:,} rules"
                )
            children, origin = expand(table[:, :-1], groups)
            result.append(in_order(np.column_stack([children, blocks[table[origin, -1]]])))
        return accepting[first], result


def _bits(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _lookup(pairs: Indices, subsets: Indices) -> Indices:
    """The class of each of the subsets, or UNDEFINED."""
    return np.append(pairs[:, 1], UNDEFINED)[find_rows(pairs[:, :1], subsets[:, None])]
