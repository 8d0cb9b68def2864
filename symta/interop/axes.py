"""Match the names on a network's axes with an automaton's."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from symta.arrays import Indices
from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.names import fresh_name
from symta.automata.operations import complete
from symta.automata.splitting import split_state_names
from symta.errors import InputError
from symta.networks.weights import Network
from symta.structures.symbol import START, Symbol, is_word_alphabet
from symta.text import listed


def places(array: str, given: Sequence[object], wanted: Sequence[object]) -> Indices:
    """Where `given` has each of `wanted`. They must hold the same names."""
    index, known = {name: k for k, name in enumerate(given)}, set(wanted)
    faults = []
    if unknown := [name for name in given if name not in known]:
        faults.append(f"has {listed(unknown, 12, repr)}, unknown to the automaton")
    if missing := [name for name in dict.fromkeys(wanted) if name not in index]:
        faults.append(f"lacks {listed(missing, 12, repr)}")
    if faults or len(index) < len(given):
        raise InputError(f"{array!r} {', and '.join(faults) or 'repeats a name'}")
    return np.array([index[name] for name in wanted], dtype=np.int64)


def symbol_columns(names: Sequence[str], symbols: Sequence[Symbol]) -> Indices:
    """Each symbol's column. For words, the one name that is no letter is the start leaf."""
    wanted = [symbol.name for symbol in symbols]
    if START in symbols and START.name not in names:
        names = _with_stranger_as(START.name, names, wanted)
    return places("symbols", names, wanted)


def symbol_order(symbols: Sequence[Symbol], wanted: Sequence[Symbol]) -> Indices:
    """Where `symbols` has each of `wanted`, at the same rank."""
    is_words = is_word_alphabet(wanted)
    given = [START if is_words and not symbol.rank else symbol for symbol in symbols]
    sides = ([f"{name}:{rank}" for name, rank in side] for side in (given, wanted))
    return places("symbols", *sides)


def unit_order(names: Sequence[str], automaton: Automaton) -> tuple[Indices, tuple[str, ...]]:
    """The units in the order of the automaton's states or rules, if named after them."""
    completed = complete(automaton)
    candidates = [(names, automaton.states)]
    if completed.sink != UNDEFINED:
        sink = completed.states[completed.sink]
        candidates.append((_with_stranger_as(sink, names, completed.states), completed.states))
    if len(names) == automaton.rule_count:
        candidates.insert(0, (names, split_state_names(automaton)))
    for given, wanted in candidates:
        if len(given) == len(wanted) and set(given) == set(wanted):
            return places("states", given, wanted), wanted
    return np.arange(len(names)), tuple(names)


def unnamed_units(count: int, automaton: Automaton | None) -> tuple[str, ...]:
    """Names that cannot be mistaken for the automaton's states or rules."""
    taken = {*automaton.states, *dict(automaton.symbols)} if automaton else set()
    return tuple(fresh_name(f"unit{k}", taken) for k in range(count))


def aligned(network: Network, automaton: Automaton) -> Network:
    """The same network, with its symbols, outputs and units in the automaton's order."""
    units, states = unit_order(network.states, automaton)
    symbols = symbol_order(network.symbols, automaton.symbols)
    orders = symbols, places("outputs", network.outputs, automaton.outputs), units
    if any((np.diff(order) < 0).any() for order in orders):
        network = network.reordered(*orders)
    return replace(network, symbols=automaton.symbols, states=states, outputs=automaton.outputs)


def _with_stranger_as(name: str, given: Sequence[str], wanted: Sequence[str]) -> Sequence[str]:
    """`given`, where the one name that `wanted` lacks, if there is just one, becomes `name`."""
    strangers = set(given) - set(wanted)
    return [name if text in strangers else text for text in given] if len(strangers) == 1 else given
