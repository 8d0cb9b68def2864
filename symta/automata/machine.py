"""Deterministic bottom-up tree automata (Carrasco and Forcada, section 2.1)."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import islice, repeat
from typing import Literal, get_args

import numpy as np

from symta.arrays import Flags, Indices, find_rows, row_keys
from symta.automata import layout, svg
from symta.automata.graphs import joined
from symta.errors import InputError, LimitError
from symta.limits import MAX_RANK, MAX_RULES, MAX_STATES
from symta.structures.symbol import START, Symbol
from symta.text import counted, shortened, term

Kind = Literal["acceptor", "mealy", "moore"]
NamedRule = tuple[str, tuple[str, ...], str, str | None]

KIND_NAMES = {"acceptor": "acceptor", "mealy": "Mealy machine", "moore": "Moore machine"}
ACCEPTOR_OUTPUTS = ("accept", "reject")
ACCEPT, REJECT = 0, 1
UNDEFINED = -1  # As a state: no rule applied, here or below. As an output: there is none.
_SHOWN, MOST_DRAWN = 24, 400  # Rules: in a notebook's table, and in a drawing.


@dataclass(frozen=True, eq=False)
class Rules:
    """One symbol's transitions: row r takes `children[r]` to `targets[r]` and emits `outputs[r]`.

    In an acceptor or a Moore machine, a rule emits the output of its target.
    """

    children: Indices  # Shape (rules, rank); no row occurs twice.
    targets: Indices
    outputs: Indices

    def __len__(self) -> int:
        return len(self.targets)

    def select(self, rows: Flags | Indices) -> "Rules":
        return Rules(self.children[rows], self.targets[rows], self.outputs[rows])


@dataclass(frozen=True)
class Source:
    """Where an automaton came from, and what was done to it on the way."""

    file: str = ""  # The last component of the path.
    format: str = ""
    sha256: str = ""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Automaton:
    """A deterministic automaton, partial unless it has a sink or a rule for every tuple.

    A tuple with no rule goes to `sink`, so completion adds one state and no rules. With no sink,
    that node and all above it are UNDEFINED and have no output; an acceptor then rejects.
    """

    name: str
    kind: Kind
    states: tuple[str, ...]
    symbols: tuple[Symbol, ...]
    outputs: tuple[str, ...]
    rules: tuple[Rules, ...]  # One for each symbol.
    state_outputs: Indices  # All UNDEFINED in a Mealy machine.
    sink: int = UNDEFINED  # No rule has the sink as a child or as its target.
    words: bool = False  # Then the symbols are START and letters of rank 1.
    source: Source = Source()

    def __post_init__(self) -> None:
        for fault in _faults(self):
            raise InputError(fault)

    def __eq__(self, other: object) -> bool:
        """The same states, symbols, outputs and rules, by name and in any order.

        `name` and `source` do not count. Equal automata may number their states differently, so
        none may stand in for another as a cache's key, and they have no hash.
        """
        if not isinstance(other, Automaton):
            return NotImplemented
        mine, theirs = ((a.kind, a.words, set(a.symbols), set(a.outputs)) for a in (self, other))
        return mine == theirs and self.behaviour() == other.behaviour()

    def __repr__(self) -> str:
        return f"<Automaton {self.name!r}: {self.description}>"

    def _repr_html_(self) -> str:
        lines = [self.description, *self.source.notes]
        lines += [f"start: {self.start}"] if self.words else []
        if self.kind == "acceptor":
            lines.append(f"accepting: {', '.join(self.accepting) or 'none'}")
        heads = [*(["state", "letter"] if self.words else ["node"]), "next state", "output"]
        rows = (
            [*([*below, name] if self.words else [term(name, below)]), target, output or ""]
            for name, below, target, output in self.named_rules()
            if below or not self.words
        )
        table = _html("th", heads) + "".join(_html("td", row) for row in islice(rows, _SHOWN))
        more = self.rule_count - self.words - _SHOWN
        # The classes keep MathJax from typesetting names that hold dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{_text(self.name)}</b>: '
            f"{'<br>'.join(map(_text, lines))}<div>{self.as_svg()}</div><table>{table}</table>"
            f"{'and ' + counted(more, 'more rule') if more > 0 else ''}</div>"
        )

    def labels(self) -> tuple[list[str], list[layout.Rule]]:
        """The states and the rules as a drawing labels them, each with the output that it bears."""

        def labelled(text: str, output: int, kind: str) -> str:
            shown = self.kind == kind and output != UNDEFINED
            return f"{text}/{self.outputs[output]}" if shown else text

        rules = [
            (labelled(symbol.name, own.outputs[k], "mealy"), below, int(own.targets[k]))
            for symbol, own in zip(self.symbols, self.rules, strict=True)
            for k, below in enumerate(own.children.tolist())
        ]
        return list(map(labelled, self.states, self.state_outputs, repeat("moore"))), rules

    def as_svg(self) -> str:
        """Pictures for a notebook. There are none of a large automaton."""
        if max(self.rule_count, len(self.states)) > MOST_DRAWN:
            return ""
        (texts, rules), accepts = self.labels(), self.state_outputs == ACCEPT
        states = map(svg.State, texts, (accepts & (self.kind == "acceptor")).tolist())
        return svg.drawing(list(states), rules, self.sink, self.words)

    @property
    def description(self) -> str:
        """One line: the kind and the sizes."""
        parts = [
            f"{'word' if self.words else 'tree'} {KIND_NAMES[self.kind]}",
            counted(len(self.states), "state") + " with the sink" * (self.sink != UNDEFINED),
            counted(len(self.symbols) - self.words, "letter" if self.words else "symbol"),
            counted(self.rule_count - self.words, "rule"),
        ]
        return ", ".join(parts if self.words else [*parts, f"rank {self.max_rank}"])

    @property
    def start(self) -> str:
        """The start state of a word automaton."""
        return self.states[self.rules[self.symbols.index(START)].targets[0]]

    @property
    def accepting(self) -> list[str]:
        """The accepting states of an acceptor."""
        return [self.states[q] for q in np.flatnonzero(self.state_outputs == ACCEPT)]

    def named_rules(self, spell: Callable[[str], str] = str) -> Iterator[NamedRule]:
        """Each rule's symbol, children, target and output, symbol by symbol."""
        states = np.array([*map(spell, self.states)], dtype=object)
        outputs = np.array([*map(spell, self.outputs), None], dtype=object)
        for (name, rank), rules in zip(self.symbols, self.rules, strict=True):
            below = zip(*states[rules.children.T].tolist(), strict=True) if rank else repeat(())
            results = states[rules.targets], outputs[rules.outputs]
            yield from zip(repeat(spell(name)), below, *results)

    def behaviour(self) -> tuple[set[tuple[str, str | None, bool]], set[NamedRule]]:
        """By name and in no order: the states, with their outputs and the sink, and the rules."""
        outputs, emitted = [*self.outputs, None], enumerate(self.state_outputs.tolist())
        states = {(self.states[q], outputs[y], q == self.sink) for q, y in emitted}
        return states, set(self.named_rules())

    @cached_property
    def max_rank(self) -> int:
        return max((symbol.rank for symbol in self.symbols), default=0)

    @cached_property
    def rule_count(self) -> int:
        return sum(map(len, self.rules))

    @cached_property
    def first_rules(self) -> Indices:
        """The number of each symbol's first rule, as rules are numbered through the symbols."""
        return np.cumsum([0, *map(len, self.rules)])[:-1]

    @cached_property
    def rule_symbols(self) -> Indices:
        return np.repeat(np.arange(len(self.rules)), list(map(len, self.rules)))

    @cached_property
    def rule_targets(self) -> Indices:
        return joined(rules.targets for rules in self.rules)

    @cached_property
    def rule_outputs(self) -> Indices:
        return joined(rules.outputs for rules in self.rules)

    @property
    def is_complete(self) -> bool:
        return self.sink != UNDEFINED or self.has_every_rule

    @cached_property
    def has_every_rule(self) -> bool:
        """Complete without the help of a sink."""
        tuples = sum(len(self.states) ** symbol.rank for symbol in self.symbols)
        return self.sink == UNDEFINED and self.rule_count == tuples

    @property
    def sink_output(self) -> int:
        """The output at a node to which no rule applies."""
        return UNDEFINED if self.sink == UNDEFINED else int(self.state_outputs[self.sink])

    def rule_for(self, symbol: int, children: Indices) -> Indices:
        """The rule that applies to each row of child states, or -1."""
        return find_rows(self.rules[symbol].children + 1, children + 1)

    def step(self, symbol: int, children: Indices) -> tuple[Indices, Indices]:
        """The state and the output for each row of child states."""
        rules, row = self.rules[symbol], self.rule_for(symbol, children)
        targets = np.append(rules.targets, self.sink)
        return targets[row], np.append(rules.outputs, self.sink_output)[row]


def _html(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"


def _text(name: str) -> str:
    return escape(shortened(name, 200))


def _faults(automaton: Automaton) -> Iterator[str]:
    """What breaks the invariants. Each test relies on those before it."""
    kind, size, sink = automaton.kind, len(automaton.states), automaton.sink
    if kind not in get_args(Kind):
        yield f"the kind {kind!r} is not acceptor, mealy or moore"
    if len(automaton.rules) != len(automaton.symbols):
        yield "there must be one table of rules for each symbol"
    for count, limit, what in [
        (size - (sink != UNDEFINED), MAX_STATES, "states"),
        (automaton.rule_count, MAX_RULES, "rules"),
        (automaton.max_rank, MAX_RANK, "children at a node"),
    ]:
        if count > limit:
            raise LimitError(f"the automaton has {count:,} {what}; the limit is {limit:,}")
    for what in ("states", "symbols", "outputs"):
        if len(set(names := getattr(automaton, what))) < len(names):
            yield f"{Counter(names).most_common(1)[0][0]!r} is twice among the {what}"
    tables = list(zip(automaton.symbols, automaton.rules, strict=True))
    if automaton.words and [(f, len(rules)) for f, rules in tables if f.rank != 1] != [(START, 1)]:
        yield "a word automaton has one start state, and letters of rank 1"
    if kind == "acceptor" and automaton.outputs != ACCEPTOR_OUTPUTS:
        yield "an acceptor's outputs are accept and reject"
    emitted, least = automaton.state_outputs, 0 if kind == "acceptor" else UNDEFINED
    bound = 0 if kind == "mealy" else len(automaton.outputs)
    if emitted.shape != (size,) or not _within(emitted, least, bound):
        yield f"the states' outputs do not fit a machine of kind {kind}"
    if not UNDEFINED <= sink < size:
        yield "the sink is not among the states"
    for (name, rank), rules in tables:
        children, targets, outputs = rules.children, rules.targets, rules.outputs
        if children.shape != (len(rules), rank) or outputs.shape != targets.shape:
            yield f"the rules of {name} do not have the shape of rank {rank}"
        if not (_within(children, 0, size) and _within(targets, 0, size)):
            yield f"a rule of {name} has a state that does not exist"
        if not _within(outputs, UNDEFINED, len(automaton.outputs)):
            yield f"a rule of {name} has an output that does not exist"
        for cause, faulty in _faulty_rows(automaton, rules) if len(rules) else ():
            if faulty.any():
                below = [automaton.states[q] for q in children[faulty.argmax()]]
                yield f"the rule for {term(name, below)} {cause}"


def _faulty_rows(automaton: Automaton, rules: Rules) -> Iterator[tuple[str, Flags]]:
    if (np.diff(keys := row_keys(rules.children)) <= 0).any():
        _, rows, counts = np.unique(keys, return_inverse=True, return_counts=True)
        yield "is given twice", counts[rows] > 1
    if (sink := automaton.sink) != UNDEFINED:
        yield "mentions the sink", (rules.targets == sink) | (rules.children == sink).any(axis=1)
    if automaton.kind != "mealy":
        expected = automaton.state_outputs[rules.targets]
        yield "does not emit its target's output", rules.outputs != expected


def _within(values: Indices, least: int, bound: int) -> bool:
    return not values.size or bool(least <= values.min() and values.max() < bound)
