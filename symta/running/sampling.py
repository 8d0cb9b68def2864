"""Seeded random inputs, grown from the root down so that each ends where it is meant to."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from random import Random

import numpy as np

from symta.arrays import Floats, Indices, all_tuples
from symta.automata.graphs import derivation, in_order, joined
from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.operations import complete
from symta.errors import InputError, LimitError
from symta.formats.load import AutomatonLike, load
from symta.limits import MAX_SAMPLE
from symta.structures.vocabulary import quoted

_SPARE = 20
_FEW_TUPLES = 4096


def sample(
    automaton: AutomatonLike,
    count: int = 100,
    *,
    min_size: int = 0,
    max_size: int | None = None,
    balance: str | None = "outputs",
    seed: int = 0,
) -> list[str]:
    """Inputs as text, which `run` and the PyTorch modules take. Each has an output; some may recur.

    The inputs end equally often in each of the "outputs" or the "states"; with "none", in any.
    Sizes are drawn evenly from those that allow that end. A word is uniform among those of its
    length and end. A tree's size is a budget of nodes, which it may not fill. By default
    `max_size` is 20 more than the farthest state needs.
    """
    if balance not in ("outputs", "states", "none", None):
        raise InputError(f"balance is {balance!r}; it must be outputs, states or none")
    if not all(
        isinstance(x, int | np.integer) and x >= 0 for x in (count, min_size, max_size or 0)
    ):
        raise InputError("the count and the sizes must be whole numbers, and not negative")
    machine, random = load(automaton), Random(seed)
    grammar = _Grammar(complete(machine) if machine.kind == "acceptor" else machine, random)
    roots = np.flatnonzero((grammar.outputs != UNDEFINED) & np.isfinite(grammar.need))
    leaf = int(machine.words)  # A word has one node more than it has letters.
    most = max(grammar.farthest, min_size) + _SPARE if max_size is None else max_size + leaf
    if most * max(count, len(grammar.need) * leaf) > MAX_SAMPLE:
        raise LimitError(
            f"this sample is past the limit of {MAX_SAMPLE:,}; lower the count or size"
        )
    keys = {"outputs": grammar.outputs, "states": grammar.targets}.get(balance or "")
    ends = []
    for rules in _grouped(roots, roots * 0 if keys is None else keys[roots]).values():
        if sizes := grammar.sizes(rules, min_size + leaf, int(most)):
            ends.append((cache(partial(grammar.odds, rules)), sizes))
        elif balance == "outputs":
            output = machine.outputs[grammar.outputs[rules[0]]]
            raise InputError(f"no input of these sizes gives {output}; allow others, or no balance")
    if not ends:
        raise InputError("no input of these sizes has an output")
    random.shuffle(ends)
    inputs = [grammar.grown(*ends[k % len(ends)]) for k in range(count)]
    random.shuffle(inputs)
    return inputs


class _Grammar:
    """The rules, read from the root down. Sizes count nodes; the child -1 pads a short rule."""

    def __init__(self, automaton: Automaton, random: Random) -> None:
        self.words, self.random, states = automaton.words, random, len(automaton.states)
        self.names = [quoted(name, letter=self.words) for name, _ in automaton.symbols]
        tuples = [_tuples(automaton, f, random) for f in range(len(automaton.symbols))]
        steps = [automaton.step(f, rows) for f, rows in enumerate(tuples)]
        self.symbols = joined(np.full(len(rows), f) for f, rows in enumerate(tuples))
        self.targets, self.outputs = joined(q for q, _ in steps), joined(y for _, y in steps)
        self.children = np.full((len(self.symbols), automaton.max_rank + 1), -1)
        for rows, end in zip(tuples, np.cumsum([*map(len, tuples)]), strict=True):
            self.children[end - len(rows) : end, : rows.shape[1]] = rows
        self.least = np.append(np.full(states, np.inf), 0)  # The size of a lowest tree of a state.
        clauses = [(rows, targets) for rows, (targets, _) in zip(tuples, steps, strict=True)]
        for state, rule in derivation(states, clauses).items():
            self.least[state] = 1 + self.least[self.children[rule]].sum()
        self.need = 1 + self.least[self.children].sum(axis=1)
        self.farthest = int(self.least[np.isfinite(self.least)].max())
        self.ample = np.inf if self.words else self.need[np.isfinite(self.need)].max(initial=0)
        self.counts = [np.append(np.full(states, -np.inf), 0)]  # Logs, by size and state.
        into = _grouped(np.arange(len(self.targets)), self.targets)
        self.below = cache(lambda state, size: self.odds(into[state], size))

    def sizes(self, rules: Indices, least: int, most: int) -> Sequence[int]:
        """The sizes at which one of the rules can be the root."""
        if not self.words:
            return range(max(least, int(self.need[rules].min())), most + 1)
        while len(self.counts) < most:
            self.counts.append(np.full_like(self.counts[-1], -np.inf))
            np.logaddexp.at(self.counts[-1], self.targets, self.counts[-2][self.children[:, 0]])
        sources = self.children[rules, 0]
        return [n for n in range(least, most + 1) if self.counts[n - 1][sources].max() > -np.inf]

    def odds(self, rules: Indices, size: int) -> tuple[Indices, Floats]:
        """The rules, with their cumulative weights as the root of an input of that size."""
        if self.words:
            logs = self.counts[size - 1][self.children[rules, 0]]
            return rules, np.exp(logs - logs.max()).cumsum()
        rules = rules[self.need[rules] <= size]
        rules = inner if len(inner := rules[self.need[rules] > 1]) else rules
        symbols = self.symbols[rules]  # Each is as likely as another, however many rules it has.
        return rules, (1 / np.bincount(symbols)[symbols]).cumsum()

    def grown(self, root: Callable[[int], tuple[Indices, Floats]], sizes: Sequence[int]) -> str:
        pieces: list[str] = []
        stack: list[str | tuple[int, int]] = [(UNDEFINED, self.random.choice(sizes))]
        while stack:
            if isinstance(item := stack.pop(), str):
                pieces.append(item)
                continue
            state, size = item
            room = int(min(size, self.ample))
            rules, odds = root(room) if state == UNDEFINED else self.below(state, room)
            rule = rules[odds.searchsorted(self.random.random() * odds[-1], "right")]
            pieces.append(self.names[self.symbols[rule]])
            below = [q for q in self.children[rule].tolist() if q >= 0]
            if self.words:
                stack += [(q, size - 1) for q in below]
            elif below:
                spare = size - int(self.need[rule])
                cuts = sorted([0, spare, *(self.random.randint(0, spare) for _ in below[1:])])
                stack.append(")")
                for k in reversed(range(len(below))):
                    share = int(self.least[below[k]]) + cuts[k + 1] - cuts[k]
                    stack += [(below[k], share), "," if k else "("]
        return " ".join(pieces[-2::-1]) if self.words else "".join(pieces)


def _tuples(automaton: Automaton, symbol: int, random: Random) -> Indices:
    """The rules' children. With a sink, the other tuples too: all, or some near misses."""
    own, states = automaton.rules[symbol].children, len(automaton.states)
    count, rank = own.shape
    if automaton.sink == UNDEFINED:
        return own
    if rank <= 1 or states**rank <= max(_FEW_TUPLES, 4 * count):
        return all_tuples(states, rank)
    rng = np.random.default_rng(random.getrandbits(64))
    near = np.vstack([own, own, rng.integers(states, size=(8, rank))])
    near[np.arange(len(near)), rng.integers(rank, size=len(near))] = rng.integers(
        states, size=len(near)
    )
    return in_order(np.vstack([own, near]))


def _grouped(rules: Indices, keys: Indices) -> dict[int, Indices]:
    order = np.argsort(keys, kind="stable")
    distinct, firsts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(rules[order], firsts[1:]), strict=False))
