"""Automata written in Python, as a table or as a function.

States and outputs are any hashable values but None. The keywords choose the kind:
`accepting` gives an acceptor, `state_outputs` a Moore machine, and neither a Mealy machine,
whose rules lead to pairs (state, output). None is "no rule" as a result and "no output" as an
output.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import islice, product
from numbers import Integral
from typing import Any

from symta.automata.draft import Draft, Numbering
from symta.automata.machine import Automaton, Kind
from symta.errors import InputError, LimitError
from symta.limits import MAX_RANK, MAX_RULES, MAX_STATES
from symta.structures.symbol import Symbol, word_symbols
from symta.text import counted, term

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
    draft = _draft(name, accepting, state_outputs, states, symbols, outputs)
    for key, result in _items(rules):
        label, *children = key if isinstance(key, tuple) and key else (key,)
        _add(draft, str(label), children, result)
    return _finished(draft, accepting, state_outputs)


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
    draft = _draft(name, accepting, state_outputs, states, symbols, outputs, [start])
    for key, result in _items(transitions):
        if not isinstance(key, tuple) or len(key) != 2:
            raise InputError(f"the key {key!r} is not a pair (state, letter)")
        _add(draft, str(key[1]), key[:1], result)
    return _finished(draft, accepting, state_outputs)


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
    draft = _draft(name, accepting, state_outputs, None, symbols, outputs)
    _explore(draft, step, budget)
    return _finished(draft, accepting, state_outputs)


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
    draft = _draft(name, accepting, state_outputs, None, word_symbols(letters), outputs, [start])
    _explore(draft, lambda letter, state: step(state, letter), budget)
    return _finished(draft, accepting, state_outputs)


def ranked_alphabet(symbols: Alphabet) -> tuple[Symbol, ...]:
    """Symbols from pairs (name, rank), or from a mapping of each name to its rank or ranks."""
    found = []
    for entry in symbols.items() if isinstance(symbols, Mapping) else symbols:
        if not isinstance(entry, tuple | list) or len(entry) != 2:
            raise InputError(f"the symbol {entry!r} is not a pair (name, rank)")
        name, ranks = entry
        for rank in ranks if isinstance(ranks, Iterable) else [ranks]:
            if not isinstance(rank, Integral) or not 0 <= int(rank) <= MAX_RANK:
                raise InputError(f"the rank of {name} is {rank!r}, not one of 0 to {MAX_RANK}")
            found.append(Symbol(str(name), int(rank)))
    return tuple(dict.fromkeys(found))


def _items(table: Mapping[Any, Any]) -> Iterable[tuple[Any, Any]]:
    if not isinstance(table, Mapping):
        raise InputError(f"the rules must be a mapping, not a {type(table).__name__}")
    return table.items()


def _explore(draft: Draft, step: Callable[..., Any], budget: int) -> None:
    symbols = draft.alphabet[draft.words :]  # The start leaf has its rule.
    for name, rank in symbols:
        if not rank:
            _add(draft, name, (), step(name))
    old: list[Hashable] = []
    while len(old) < (size := len(draft.state)):
        if size > MAX_STATES or sum(size**symbol.rank for symbol in symbols) > budget:
            raise LimitError(
                f"the function reaches {counted(size, 'state')} or more, which is past the "
                f"budget of {budget:,} calls or the limit of {MAX_STATES:,} states"
            )
        new = list(islice(reversed(draft.state), size - len(old)))[::-1]
        for name, rank in symbols:
            for i in range(rank):  # Each tuple with a new member, by the place of the first such.
                later = (old + new for _ in range(i + 1, rank))
                for children in product(*[old] * i, new, *later):
                    _add(draft, name, children, step(name, *children))
        old += new


def _draft(
    name: str,
    accepting: Accepting | None,
    state_outputs: StateOutputs | None,
    states: Iterable[Hashable] | None,
    symbols: Alphabet | None,
    outputs: Iterable[Hashable] | None,
    starts: list[Hashable] | None = None,
) -> Draft:
    def only(values: Iterable[Hashable] | None, what: str, shown: str = "{!r}") -> Iterable[Any]:
        return () if values is None else Numbering(values, f"{shown} is not among the {what}")

    if accepting is not None and (state_outputs is not None or outputs is not None):
        raise InputError("an acceptor has accepting states and no outputs: give one or other")
    transducer: Kind = "mealy" if state_outputs is None else "moore"
    alphabet = None if symbols is None else ranked_alphabet(symbols)
    return Draft(
        transducer if accepting is None else "acceptor",
        starts=starts,
        states=only(states, "states"),
        symbols=only(alphabet, "symbols", "{0[0]} of rank {0[1]}"),
        outputs=only(outputs, "outputs"),
        name=name,
    )


def _add(draft: Draft, name: str, children: Sequence[Hashable], result: Any) -> None:
    if result is None:
        draft.declare((name, len(children)))
    elif draft.kind != "mealy":
        draft.add(name, children, result)
    elif isinstance(result, tuple) and len(result) == 2:
        draft.add(name, children, *result)
    else:
        raise InputError(
            f"in the rule {term(name, children)} -> {result!r}: a Mealy machine needs a pair "
            "(state, output); for another kind, give accepting or state_outputs"
        )


def _finished(draft: Draft, accepting: Accepting | None, outputs: StateOutputs | None) -> Automaton:
    if None in draft.state:
        raise InputError("a state cannot be None")
    if accepting is not None:
        chosen = filter(accepting, draft.state) if callable(accepting) else accepting
        if isinstance(chosen, str) or not isinstance(chosen, Iterable):
            raise InputError(f"accepting must be a collection of states, as in [{accepting!r}]")
        draft.accepting = list(chosen)
        if stray := [q for q in draft.accepting if q not in draft.state]:
            raise InputError(f"the accepting state {stray[0]!r} is not among the states")
    elif outputs is not None:
        draft.state_outputs = {q: outputs(q) for q in draft.state} if callable(outputs) else outputs
        if not isinstance(draft.state_outputs, Mapping):
            raise InputError("state_outputs must be a mapping or a function")
        if bare := [q for q in draft.state if q not in draft.state_outputs]:
            raise InputError(f"state_outputs has nothing for the state {bare[0]!r}")
    return draft.automaton()
