"""A word machine as a file states it, and its passage to an automaton."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from symta.automata.build import from_word_table
from symta.automata.machine import Automaton, Kind, Source
from symta.automata.names import distinct_names
from symta.automata.nondeterministic import Nondeterministic, word_nfa
from symta.errors import InputError, LimitError
from symta.files import StrPath
from symta.limits import MAX_RULES, MAX_STATES

# The source, the letter (None reads nothing), the target, a Mealy machine's output, the line.
Move = tuple[Hashable, str | None, Hashable, str | None, int | None]


def unsupported(
    what: str, path: StrPath | None, line: int | None = None, hint: str = ""
) -> InputError:
    """The refusal of a kind of machine, by name."""
    cause = f"this is {what}; symta reads finite acceptors and deterministic transducers"
    return InputError(f"{cause}. {hint}" if hint else cause, path, line)


def is_complete(steps: Iterable[tuple[Hashable, object, object]], states: int) -> bool:
    """Whether the triples (state, letter, result) give one result for each state and letter."""
    distinct = set(steps)
    letters = {letter for _, letter, _ in distinct}
    return len(distinct) == states * len(letters) == len({step[:2] for step in distinct})


@dataclass
class WordMachine:
    kind: Kind
    names: Mapping[Any, Hashable]  # Of every state.
    starts: Sequence[Hashable]
    moves: Sequence[Move]
    accepting: Iterable[Hashable] = ()
    state_outputs: Mapping[Any, str | None] = field(default_factory=dict)
    letters: Iterable[str] = ()  # Those that the moves add come after these.
    outputs: Iterable[str] | None = None
    name: str = ""
    notes: Sequence[str] = ()

    def build(self, path: StrPath | None) -> Automaton | Nondeterministic:
        if len(self.names) > MAX_STATES or len(self.moves) > MAX_RULES:
            limits = f"{MAX_STATES:,} states or {MAX_RULES:,} transitions"
            raise LimitError(f"is past the limit of {limits}", path)
        names, starts = distinct_names(self.names.values()), list(dict.fromkeys(self.starts))
        table = self._table(starts, path)
        if table is None:
            nfa = word_nfa(
                starts,
                (move[:3] for move in self.moves),
                accepting=self.accepting,
                name=self.name,
                states=self.names,
                letters=self.letters,
            )
            return replace(nfa, states=names, notes=tuple(self.notes))
        automaton = from_word_table(
            starts[0],
            table,
            accepting=self.accepting if self.kind == "acceptor" else None,
            state_outputs=self.state_outputs if self.kind == "moore" else None,
            name=self.name,
            states=self.names,
            letters=dict.fromkeys([*self.letters, *(letter for _, letter in table)]),
            outputs=None if self.kind == "acceptor" else self.outputs,
        )
        return replace(automaton, states=names, source=Source(notes=tuple(self.notes)))

    def _table(
        self, starts: list[Hashable], path: StrPath | None
    ) -> dict[tuple[Hashable, str], object] | None:
        """The transitions, or None for a nondeterministic acceptor."""
        table: dict[tuple[Hashable, str], object] = {}
        fault, place = ("" if len(starts) == 1 else f"it has {len(starts)} start states"), None
        for source, letter, target, output, line in () if fault else self.moves:
            result = (target, output) if self.kind == "mealy" else target
            if letter is None:
                fault, place = f"a move from state {self.names[source]} reads no input", line
                break
            if table.setdefault((source, letter), result) != result:
                first = next(move[4] for move in self.moves if move[:2] == (source, letter))
                fault, place = f'state {self.names[source]} has two moves on "{letter}"', line
                fault += f", the first on line {first}" if first else ""
                break
        if fault and self.kind != "acceptor":
            what = f"a nondeterministic {self.kind.title()} machine ({fault})"
            raise unsupported(what, path, place)
        return None if fault else table
