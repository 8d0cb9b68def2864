"""A machine as a file or a program states it. Every automaton is built from one."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import InitVar, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from symta.arrays import Flags, Indices, row_keys
from symta.automata import machine
from symta.automata.graphs import derivable
from symta.automata.machine import ACCEPTOR_OUTPUTS, UNDEFINED, Automaton, Kind, Rules, Source
from symta.errors import InputError, LimitError
from symta.limits import MAX_RANK
from symta.structures.symbol import START, Symbol
from symta.text import distinct_names, term

# The symbol's name, the children, the target, a Mealy machine's output, and the line.
Rule = tuple[str | None, Sequence[Hashable], Hashable, Hashable, int | None]

EMPTY = (None, 1)  # The symbol of a move that reads nothing.
TARGET, OUTPUT, LINE = -3, -2, -1  # A table's columns after the children.


class Numbering(dict[Any, int]):
    """Numbers values in the order in which they are first looked up.

    Given a `refusal`, a template for the value, it takes no others than `values`.
    """

    def __init__(self, values: Iterable[Hashable] = (), refusal: str = "") -> None:
        super().__init__((value, k) for k, value in enumerate(dict.fromkeys(values)))
        self.refusal = refusal

    def __missing__(self, value: Hashable) -> int:
        if self.refusal:
            raise InputError(self.refusal.format(value))
        self[value] = number = len(self)
        return number

    def extend(self, values: Iterable[Hashable]) -> list[int]:
        return [self[value] for value in values]


@dataclass(eq=False)
class Draft:
    """It may be nondeterministic. `state`, `symbol` and `output` number what it mentions.

    Those that are listed come first. A list that is a `Numbering` may refuse all others.
    """

    kind: Kind
    rules: InitVar[Iterable[Rule]] = ()
    starts: Iterable[Hashable] | None = None  # None for trees.
    states: Iterable[Hashable] = ()
    accepting: Collection[Hashable] = ()
    state_outputs: Mapping[Any, Hashable] = field(default_factory=dict)
    symbols: Iterable[Hashable] = ()
    outputs: Iterable[Hashable] = ()
    names: Mapping[Any, Hashable] = field(default_factory=dict)  # Of states that need one.
    sink: Hashable = None
    name: str = ""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self, rules: Iterable[Rule]) -> None:
        self.words = self.starts is not None
        self.state, self.symbol, self.output = (
            listed if isinstance(listed, Numbering) else Numbering(listed)
            for listed in (self.states, self.symbols, self.outputs)
        )
        self._rows: dict[Any, list[int]] = {symbol: [] for symbol in (EMPTY, *self.symbol)}
        if self.words:
            self.declare(START)
        for state in self.starts or ():
            self.add(START.name, (), state)
        for rule in rules:
            self.add(*rule)
        self.state.extend([*self.accepting, *[self.sink] * (self.sink is not None)])

    def add(
        self,
        name: str | None,
        below: Sequence[Hashable],
        target: Hashable,
        output: Hashable = None,
        line: int | None = None,
    ) -> None:
        number = self.state.__getitem__
        try:
            rows = self._rows.get(symbol := (name, len(below))) or self.declare(symbol)
            emitted = 0 if output is None or self.kind != "mealy" else 1 + self.output[output]
            rows += *map(number, below), number(target), emitted, line or 0
        except (InputError, TypeError) as error:  # The latter is an unhashable value.
            place = "" if line else f"in the rule {term(name, below)} -> {target!r}: "
            fault = LimitError if isinstance(error, LimitError) else InputError
            raise fault(f"{place}{error}", line=line) from None

    def declare(self, symbol: tuple[str | None, int]) -> list[int]:
        """Give a symbol its number. Its rules go in the list, one after another."""
        if symbol != EMPTY:
            check_rank(*symbol)
            self.symbol.extend([symbol])
        return self._rows.setdefault(symbol, [])

    @cached_property
    def tables(self) -> dict[Any, Indices]:
        """Once all are added, each symbol's distinct rules in order. Outputs count from 1."""
        tables = {}
        for symbol, rows in self._rows.items():
            table = np.array(rows, dtype=np.int64).reshape(-1, symbol[1] + 3)
            if symbol == EMPTY:
                table = table[(table[:, 0] != table[:, TARGET]) | (self.kind != "acceptor")]
            tables[symbol] = table[np.unique(row_keys(table[:, :LINE]), return_index=True)[1]]
        return tables

    @property
    def alphabet(self) -> tuple[Symbol, ...]:
        return tuple(Symbol(*symbol) for symbol in self.symbol)

    @property
    def final(self) -> Flags:
        return np.isin(np.arange(len(self.state)), [self.state[q] for q in self.accepting])

    @cached_property
    def state_names(self) -> tuple[str, ...]:
        return distinct_names(self.names.get(state, state) for state in self.state)

    @cached_property
    def reached(self) -> Flags:
        clauses = [(table[:, :TARGET], table[:, TARGET]) for table in self.tables.values()]
        return derivable(len(self.state), clauses)

    def doubts(self) -> list[str]:
        """The best evidence, if there is any, that a word machine is not what its author meant."""
        reached, final = self.reached, self.final
        if self.kind == "acceptor" and not (reached & final).any():
            return ["no accepting state can be reached, so every word is rejected"]
        if 2 * reached.sum() < len(reached):
            return [f"only {reached.sum():,} of the {len(reached):,} states can be reached"]
        idle = np.flatnonzero(final & ~reached)[:1]
        return [f"the accepting state {self.state_names[q]} cannot be reached" for q in idle]

    def choice(self) -> tuple[str, int | None] | None:
        """What makes it nondeterministic, and on which line."""
        names = self.state_names
        if self.words and len(self.tables[START]) != 1:
            return "it has several start states", int(self.tables[START][:, LINE].max(initial=0))
        for source, *_, line in self.tables[EMPTY].tolist():
            return f"a move from state {names[source]} reads no input", line
        for (name, _), table in self.tables.items():
            for k in np.flatnonzero(np.diff(row_keys(table[:, :TARGET])) == 0):
                below = [names[q] for q in table[k, :TARGET]]
                first, line = sorted(table[k : k + 2, LINE].tolist())
                where = f", the first on line {first}" if first else ""
                if self.words:
                    return f'state {below[0]} has two moves on "{name}"{where}', line
                return f"{term(name, below)} has two rules{where}", line
        return None

    def automaton(self) -> Automaton:
        """The automaton of a draft that has no choice."""
        emitted, rules = np.where(self.final, machine.ACCEPT, machine.REJECT), []
        if self.kind != "acceptor":
            given = map((self.state_outputs if self.kind == "moore" else {}).get, self.state)
            emitted = np.array([UNDEFINED if y is None else self.output[y] for y in given], int)
        for symbol in self.symbol:
            table = self.tables[symbol]
            if self.sink is not None:  # Drop the rules that say what the sink says.
                sink, is_start = self.state[self.sink], self.words and symbol == START
                table = table[(table[:, TARGET] != sink) | (table[:, OUTPUT] > 0) | is_start]
                for line in table[(table[:, :OUTPUT] == sink).any(axis=1), LINE].tolist():
                    cause = "the sink is where no rule applies, so it can have none of its own"
                    raise InputError(cause, line=line or None)
            targets = table[:, TARGET].copy()
            outputs = table[:, OUTPUT] - 1 if self.kind == "mealy" else emitted[targets]
            rules.append(Rules(table[:, :TARGET].copy(), targets, outputs))
        return self.with_rules(self.state_names, emitted, rules)

    def with_rules(
        self, states: Sequence[str], emitted: Indices, rules: Sequence[Rules], *notes: str
    ) -> Automaton:
        """An automaton with the draft's name, kind, alphabets, sink and notes, and these notes."""
        outputs = ACCEPTOR_OUTPUTS if self.kind == "acceptor" else distinct_names(self.output)
        parts = tuple(states), self.alphabet, outputs, tuple(rules), emitted
        sink = UNDEFINED if self.sink is None else self.state[self.sink]
        source = Source(notes=(*self.notes, *notes))
        return Automaton(self.name, self.kind, *parts, sink=sink, words=self.words, source=source)


def check_rank(name: str | None, rank: int, line: int | None = None) -> None:
    if rank > MAX_RANK:
        raise LimitError(f"{name} has rank {rank:,}; the limit is {MAX_RANK}", line=line)


def unsupported(what: str, line: int | None = None, hint: str = "") -> InputError:
    """The refusal of a kind of machine, by name."""
    cause = f"this is {what}; symta reads finite acceptors and deterministic transducers"
    return InputError(f"{cause}. {hint}" if hint else cause, line=line or None)
