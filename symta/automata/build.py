"""Automata written in Python, as a table or as a function.

States and outputs are any hashable values but None. The keywords choose the kind:
`accepting` gives an acceptor, `state_outputs` a Moore machine, and neither a Mealy machine,
whose rules lead to pairs (state, output). None is "no rule" as a result and "no output" as an
output.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from symta.arrays import Indices, row_keys
from symta.automata.machine import (
    ACCEPT,
    ACCEPTOR_OUTPUTS,
    REJECT,
    UNDEFINED,
    Automaton,
    Kind,
    Rules,
)
from symta.automata.names import Numbering, counted, distinct_names, term
from symta.errors import InputError, LimitError
from symta.limits import MAX_RANK, MAX_RULES, MAX_STATES
from symta.structures.symbol import START, Symbol

Alphabet = Mapping[str, int | Iterable[int]] | Iterable[tuple[str, int]]
Accepting = Iterable[Any] | Callable[[Any], object]
StateOutputs = Mapping[Any, Any] | Callable[[Any], Any]


def from_table(
    rules: Mapping[Any, Any],
    *,
    accepting: Accepting | None = None,
    state_outputs: StateOutputs | None = None,
    name: str = "automaton",
    states: Iterable[Hashable] | None = None,
    symbols: Alphabet | None = None,
    outputs: Iterable[Hashable] | None = None,
) -> Automaton:
    """A tree automaton from a mapping `(symbol, *child_states) -> result`.

    A leaf's key may be its bare name. `states`, `symbols` and `outputs`, where given, fix the
    order, may hold more than the rules use, and must hold all that they use.
    """
    draft = _Draft(name, accepting, state_outputs, states, symbols, outputs)
    for key, result in _items(rules):
        label, *children = key if isinstance(key, tuple) and key else (key,)
        draft.add(Symbol(str(label), len(children)), children, result)
    return draft.finish()


def from_word_table(
    start: Hashable,
    transitions: Mapping[Any, Any],
    *,
    accepting: Accepting | None = None,
    state_outputs: StateOutputs | None = None,
    name: str = "automaton",
    states: Iterable[Hashable] | None = None,
    letters: Iterable[str] | None = None,
    outputs: Iterable[Hashable] | None = None,
) -> Automaton:
    """A word automaton from a mapping `(state, letter) -> result`."""
    symbols = None if letters is None else word_symbols(letters)
    draft = _Draft(name, accepting, state_outputs, states, symbols, outputs)
    draft.start_at(start)
    for key, result in _items(transitions):
        if not isinstance(key, tuple) or len(key) != 2:
            raise InputError(f"the key {key!r} is not a pair (state, letter)")
        draft.add(Symbol(str(key[1]), 1), key[:1], result)
    return draft.finish()


def from_function(
    symbols: Alphabet,
    step: Callable[..., Any],
    *,
    accepting: Accepting | None = None,
    state_outputs: StateOutputs | None = None,
    name: str = "automaton",
    outputs: Iterable[Hashable] | None = None,
    budget: int = MAX_RULES,
) -> Automaton:
    """The reachable part of the tree automaton whose rules are `step(symbol, *child_states)`.

    `step` is called once for each tuple of reachable states, at most `budget` times in all.
    """
    draft = _Draft(name, accepting, state_outputs, None, symbols, outputs)
    _explore(draft, list(draft.rows), step, budget)
    return draft.finish()


def from_word_function(
    letters: Iterable[str],
    start: Hashable,
    step: Callable[[Any, str], Any],
    *,
    accepting: Accepting | None = None,
    state_outputs: StateOutputs | None = None,
    name: str = "automaton",
    outputs: Iterable[Hashable] | None = None,
    budget: int = MAX_RULES,
) -> Automaton:
    """The reachable part of the word automaton whose moves are `step(state, letter)`."""
    draft = _Draft(name, accepting, state_outputs, None, word_symbols(letters), outputs)
    draft.start_at(start)
    _explore(draft, list(draft.rows)[1:], lambda letter, state: step(state, letter), budget)
    return draft.finish()


def word_symbols(letters: Iterable[str]) -> list[Symbol]:
    return [START, *(Symbol(str(letter), 1) for letter in letters)]


def ranked_alphabet(symbols: Alphabet) -> tuple[Symbol, ...]:
    """Symbols from pairs (name, rank), or from a mapping of each name to its rank or ranks."""
    found = []
    for entry in symbols.items() if isinstance(symbols, Mapping) else symbols:
        if not isinstance(entry, tuple | list) or len(entry) != 2:
            raise InputError(f"the symbol {entry!r} is not a pair (name, rank)")
        name, ranks = entry
        for rank in ranks if isinstance(ranks, Iterable) else [ranks]:
            if not isinstance(rank, int | np.integer) or not 0 <= rank <= MAX_RANK:
                raise InputError(f"the rank of {name} is {rank!r}, not one of 0 to {MAX_RANK}")
            found.append(Symbol(str(name), int(rank)))
    return tuple(dict.fromkeys(found))


def _items(table: Mapping[Any, Any]) -> Iterable[tuple[Any, Any]]:
    if not isinstance(table, Mapping):
        raise InputError(f"the rules must be a mapping, not a {type(table).__name__}")
    return table.items()


def _new_tuples(old: Sequence[Sequence[Any]], new: Sequence[Sequence[Any]]) -> Iterator[Any]:
    """Each tuple over `old[i] + new[i]` that has a new member, grouped by the first such."""
    for i in range(len(old)):
        later = ([*a, *b] for a, b in zip(old[i + 1 :], new[i + 1 :], strict=True))
        yield from product(*old[:i], new[i], *later)


def _explore(draft: "_Draft", symbols: list[Symbol], step: Callable[..., Any], budget: int) -> None:
    for symbol in symbols:
        if not symbol.rank:
            draft.add(symbol, (), step(symbol.name))
    done = 0
    while done < (size := len(draft.found)):
        if size > MAX_STATES or sum(size**symbol.rank for symbol in symbols) > budget:
            raise LimitError(
                f"the function reaches {counted(size, 'state')} or more, which is past the "
                f"budget of {budget:,} calls or the limit of {MAX_STATES:,} states"
            )
        old = draft.found[:done] if any(symbol.rank > 1 for symbol in symbols) else []
        new = draft.found[done:]
        for symbol in symbols:
            for children in _new_tuples([old] * symbol.rank, [new] * symbol.rank):
                draft.add(symbol, children, step(symbol.name, *children))
        done = size


class _Draft:
    """An automaton whose rules are still arriving."""

    def __init__(
        self,
        name: str,
        accepting: Accepting | None,
        state_outputs: StateOutputs | None,
        states: Iterable[Hashable] | None,
        symbols: Alphabet | None,
        outputs: Iterable[Hashable] | None,
    ) -> None:
        if accepting is not None and (state_outputs is not None or outputs is not None):
            raise InputError("an acceptor has accepting states and no outputs: give one or other")
        self.kind: Kind = (
            "acceptor" if accepting is not None else "mealy" if state_outputs is None else "moore"
        )
        self.name, self.accepting, self.state_outputs = name, accepting, state_outputs
        self.states, self.outputs = Numbering(states), Numbering(outputs)
        self.found = list(self.states)
        # For each symbol, rule after rule: the children, the target, the output.
        self.rows: dict[Symbol, list[int]] = {s: [] for s in ranked_alphabet(symbols or ())}
        self.fixed_states, self.fixed_outputs = states is not None, outputs is not None
        self.fixed_symbols = symbols is not None
        self.words = False

    def start_at(self, start: Hashable) -> None:
        if start is None:
            raise InputError("the start state cannot be None")
        self.words = True
        self.add(START, (), (start, None) if self.kind == "mealy" else start)

    def add(self, symbol: Symbol, children: Sequence[Hashable], result: Any) -> None:
        try:
            if symbol not in self.rows and self.fixed_symbols:
                raise InputError(f"{symbol.name} of rank {symbol.rank} is not among the symbols")
            rows = self.rows.setdefault(symbol, [])
            if result is not None:
                target, output = self._pair(result) if self.kind == "mealy" else (result, UNDEFINED)
                rows += (*map(self._state, children), self._state(target), output)
        except (InputError, TypeError) as error:  # The latter is an unhashable value.
            rule = f"{term(symbol.name, children)} -> {result!r}"
            raise InputError(f"in the rule {rule}: {error}") from None

    def _pair(self, result: Any) -> tuple[Hashable, int]:
        if not isinstance(result, tuple) or len(result) != 2:
            raise InputError(
                "a Mealy machine needs a pair (state, output); "
                "for another kind, give accepting or state_outputs"
            )
        return result[0], self._output(result[1])

    def _state(self, state: Hashable) -> int:
        if state not in self.states:
            if self.fixed_states or state is None:
                raise InputError(f"{state!r} is not among the states")
            self.found.append(state)
        return self.states[state]

    def _output(self, output: Hashable) -> int:
        if output is None:
            return UNDEFINED
        if self.fixed_outputs and output not in self.outputs:
            raise InputError(f"{output!r} is not among the outputs")
        return self.outputs[output]

    def _outputs_of_states(self) -> list[int]:
        accepting, outputs = self.accepting, self.state_outputs
        if accepting is not None and not callable(accepting):
            if isinstance(accepting, str) or not isinstance(accepting, Iterable):
                raise InputError(f"accepting must be a collection of states, as in [{accepting!r}]")
            chosen = dict.fromkeys(accepting)
            if stray := [q for q in chosen if q not in self.states]:
                raise InputError(f"the accepting state {stray[0]!r} is not among the states")
            accepting = chosen.__contains__
        if accepting is not None:
            return [ACCEPT if accepting(state) else REJECT for state in self.found]
        if outputs is None:
            return [UNDEFINED] * len(self.found)
        if callable(outputs):
            return [self._output(outputs(state)) for state in self.found]
        if not isinstance(outputs, Mapping):
            raise InputError("state_outputs must be a mapping or a function")
        for state in self.found:
            if state not in outputs:
                raise InputError(f"state_outputs has nothing for the state {state!r}")
        return [self._output(outputs[state]) for state in self.found]

    def finish(self) -> Automaton:
        state_outputs = np.array(self._outputs_of_states(), dtype=np.int64)
        return Automaton(
            name=self.name,
            kind=self.kind,
            states=distinct_names(self.found),
            symbols=tuple(self.rows),
            outputs=ACCEPTOR_OUTPUTS if self.kind == "acceptor" else distinct_names(self.outputs),
            rules=tuple(self._rules(symbol, state_outputs) for symbol in self.rows),
            state_outputs=state_outputs,
            words=self.words,
        )

    def _rules(self, symbol: Symbol, state_outputs: Indices) -> Rules:
        table = np.array(self.rows[symbol], dtype=np.int64).reshape(-1, symbol.rank + 2)
        order = np.argsort(row_keys(table[:, :-2]), kind="stable")
        targets = table[order, -2]
        outputs = table[order, -1] if self.kind == "mealy" else state_outputs[targets]
        return Rules(table[order, :-2], targets, outputs)
