"""A machine as a file states it, and its passage to an automaton."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from symta.automata.build import from_table, word_symbols
from symta.automata.machine import KIND_NAMES, UNDEFINED, Automaton, Kind, Source
from symta.automata.names import distinct_names, term
from symta.automata.nondeterministic import Nondeterministic, tree_nfa
from symta.errors import InputError, LimitError
from symta.limits import MAX_RULES, MAX_STATES
from symta.structures.symbol import START, Symbol

Machine = Automaton | Nondeterministic  # What a reader returns.
# The symbol followed by the children, the target, a Mealy machine's output, and the line.
# In a word machine the left side is (letter, source), and the letter None reads nothing.
Rule = tuple[tuple[Any, ...], Hashable, str | None, int | None]


def unsupported(what: str, line: int | None = None, hint: str = "") -> InputError:
    """The refusal of a kind of machine, by name."""
    cause = f"this is {what}; symta reads finite acceptors and deterministic transducers"
    return InputError(f"{cause}. {hint}" if hint else cause, line=line)


def two_ways(what: str, choices: str, line: int | None) -> InputError:
    """The refusal to guess, with the options that settle it."""
    return InputError(f"{what} can be read two ways: give {choices}", line=line)


def is_complete(steps: Iterable[tuple[Hashable, object, object]], states: int) -> bool:
    """Whether the triples (state, letter, result) give one result for each state and letter."""
    distinct = set(steps)
    letters = {letter for _, letter, _ in distinct}
    return len(distinct) == states * len(letters) == len({step[:2] for step in distinct})


@dataclass
class Stated:
    kind: Kind
    names: Mapping[Any, Hashable]  # Of every state.
    starts: list[Any] | None  # None for trees.
    rules: Sequence[Rule]
    accepting: Collection[Hashable] = ()
    state_outputs: Mapping[Any, str | None] = field(default_factory=dict)
    letters: Iterable[str] = ()  # Those that the rules add come after these.
    symbols: Sequence[Symbol] = ()  # All of a tree machine's.
    outputs: Iterable[str] | None = None
    sink: Hashable = None
    start_line: int | None = None
    name: str = ""
    notes: list[str] = field(default_factory=list)

    def reached(self) -> set[Hashable]:
        """The states to which some word leads."""
        onward = defaultdict(list)
        for left, target, _, _ in self.rules:
            onward[left[1]].append(target)
        queue = list(self.starts or ())
        for state in queue:
            queue += onward.pop(state, ())
        return set(queue)

    def doubt(self) -> str | None:
        """Evidence that a word machine is not what its author meant."""
        reached = self.reached()
        if self.kind == "acceptor" and reached.isdisjoint(self.accepting):
            return "no accepting state can be reached, so every word is rejected"
        if 2 * len(reached) < len(self.names):
            return f"only {len(reached):,} of the {len(self.names):,} states can be reached"
        idle = [self.names[q] for q in self.accepting if q not in reached]
        return f"the accepting state {idle[0]} cannot be reached" if idle else None

    def build(self) -> Machine:
        if len(self.names) > MAX_STATES + 1 or len(self.rules) > MAX_RULES:
            limits = f"{MAX_STATES:,} states or {MAX_RULES:,} transitions"
            raise LimitError(f"is past the limit of {limits}")
        rules, symbols, words = self.rules, self.symbols, self.starts is not None
        if self.starts is not None:
            used = (left[0] for left, _, _, _ in rules if left[0] is not None)
            symbols = word_symbols(dict.fromkeys([*self.letters, *used]))
            rules = [*(((START.name,), q, None, self.start_line) for q in self.starts), *rules]
        names, notes = distinct_names(self.names.values()), tuple(self.notes)
        given: dict[str, Any] = {"name": self.name, "states": self.names, "symbols": symbols}
        if self.kind == "acceptor":
            given["accepting"] = self.accepting
        else:
            given["outputs"] = self.outputs
            given["state_outputs"] = self.state_outputs if self.kind == "moore" else None
        if (table := self._table(rules)) is None:
            nfa = tree_nfa(((left[0], left[1:], q) for left, q, _, _ in rules), **given)
            return replace(nfa, states=names, words=words, notes=notes)
        sink = UNDEFINED if self.sink is None else list(self.names).index(self.sink)
        automaton = from_table(table, **given)
        return replace(automaton, states=names, words=words, sink=sink, source=Source(notes=notes))

    def _table(self, rules: Sequence[Rule]) -> dict[tuple[Any, ...], object] | None:
        """The result of each left side, or None for a nondeterministic acceptor."""
        table: dict[tuple[Any, ...], object] = {}
        for left, target, output, line in rules:
            result = (target, output) if self.kind == "mealy" else target
            if left[0] is None or table.setdefault(left, result) != result:
                if self.kind == "acceptor" and self.sink is None:
                    return None
                what = KIND_NAMES[self.kind] + " with a sink" * (self.sink is not None)
                raise unsupported(f"a nondeterministic {what} ({self._choice(left)})", line)
        if self.sink is not None:
            for left, target, output, line in rules:
                if target == self.sink and output is None and (self.starts is None or left[1:]):
                    table.pop(left, None)  # It says what the sink says.
                elif self.sink in (*left[1:], target):
                    cause = "the sink is where no rule applies, so it can have none of its own"
                    raise InputError(cause, line=line)
        return None if self.starts == [] else table

    def _choice(self, left: tuple[Any, ...]) -> str:
        below = [self.names[q] for q in left[1:]]
        if self.starts is not None and not below:
            return "it has several start states"
        if left[0] is None:
            return f"a move from state {below[0]} reads no input"
        first = next(line for other, _, _, line in self.rules if other == left)
        where = f", the first on line {first}" if first else ""
        if self.starts is None:
            return f"{term(left[0], below)} has two rules{where}"
        return f'state {below[0]} has two moves on "{left[0]}"{where}'
