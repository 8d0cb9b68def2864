"""What an automaton is, and what each encoding of it would cost. No network is built."""

from dataclasses import dataclass

import numpy as np

from symta.automata.machine import ACCEPT, UNDEFINED, Automaton
from symta.automata.operations import complete
from symta.formats.load import AutomatonLike, load
from symta.limits import MAX_FIRST_ORDER_UNITS, MAX_NETWORK_ENTRIES
from symta.structures.symbol import START
from symta.theory.curve import MAX_UNITS
from symta.theory.gains import least_gain
from symta.theory.strategies import ENCODINGS, SCALINGS


@dataclass(frozen=True)
class Cost:
    units: int  # n_X.
    stored_weights: int  # Weights and biases, as a certificate holds them.
    dense_weights: int  # The same in the arrays of eqs. 4-8.
    within_limits: bool
    gains: dict[str, float]  # The infimum of H for the logistic function, by each of SCALINGS.


@dataclass(frozen=True)
class Info:
    """What was read. A word automaton's start leaf counts as neither symbol nor rule."""

    name: str
    format: str
    kind: str
    words: bool
    states: int
    accepting: int | None  # None for a transducer.
    symbols: int
    rules: int
    max_rank: int
    ranks: dict[int, int]  # How many symbols have each rank.
    outputs: tuple[str, ...]
    complete: bool
    notes: tuple[str, ...]
    encodings: dict[str, Cost]


def info(automaton: AutomatonLike) -> Info:
    """What was read, and the size of the network under each encoding."""
    automaton = load(automaton)
    ranks = [s.rank for s in automaton.symbols if not (automaton.words and s == START)]
    accepting = int((automaton.state_outputs == ACCEPT).sum())
    return Info(
        automaton.name,
        automaton.source.format,
        automaton.kind,
        automaton.words,
        len(automaton.states),
        accepting if automaton.kind == "acceptor" else None,
        len(ranks),
        automaton.rule_count - automaton.words,
        automaton.max_rank,
        {rank: ranks.count(rank) for rank in sorted(set(ranks))},
        automaton.outputs,
        automaton.is_complete,
        automaton.source.notes,
        {encoding: cost(automaton, encoding) for encoding in ENCODINGS},
    )


def cost(automaton: Automaton, encoding: str) -> Cost:
    n, symbols, outputs = units(automaton, encoding), len(automaton.symbols), len(automaton.outputs)
    ranks = {symbol.rank for symbol in automaton.symbols}
    if encoding == "first-order":
        entries, read_out = n * (symbols + outputs), (n + 1) * outputs
        stored = n * (symbols + len(ranks)) + _child_weights(automaton) + read_out
        dense = sum(n * (symbols + rank * n + 1) for rank in ranks) + read_out
    else:
        entries = (n + outputs) * symbols
        encoded = complete(automaton) if encoding == "biasless" else automaton
        stored = (n + outputs) * (symbols + len(ranks)) + _exceptions(encoded)
        dense = sum((n + outputs) * (n**rank * symbols + 1) for rank in ranks)
    too_wide = encoding == "first-order" and n > MAX_FIRST_ORDER_UNITS
    bounds = SCALINGS if n <= MAX_UNITS else ()
    gains = {bound: least_gain(encoding, bound, n, automaton.max_rank).gain for bound in bounds}
    return Cost(n, stored, dense, entries <= MAX_NETWORK_ENTRIES and not too_wide, gains)


def units(automaton: Automaton, encoding: str) -> int:
    """n_X: one for each state, with the sink that biasless adds; in first-order, for each rule."""
    states = len(automaton.states)
    if encoding != "first-order":
        return states + (encoding == "biasless" and not automaton.is_complete)
    if automaton.sink == UNDEFINED:
        return automaton.rule_count
    return sum(states**symbol.rank for symbol in automaton.symbols)


def _exceptions(automaton: Automaton) -> int:
    """A rule turns on its own state and output, and turns off the sink's where they differ."""
    outputs = automaton.rule_outputs
    unlike = outputs[outputs != automaton.sink_output]
    return (
        len(outputs) * (1 + (automaton.sink != UNDEFINED))
        + int((unlike != UNDEFINED).sum())
        + len(unlike) * (automaton.sink_output != UNDEFINED)
    )


def _child_weights(automaton: Automaton) -> int:
    """One for each child of each rule, unless no rule leads to that child's state."""
    n = len(automaton.states)
    led_to = np.zeros(n, dtype=bool)
    led_to[automaton.rule_targets] = True
    if automaton.sink == UNDEFINED:
        return sum(int(led_to[rules.children].sum()) for rules in automaton.rules)
    led_to[automaton.sink] = units(automaton, "first-order") > automaton.rule_count
    ranks = (symbol.rank for symbol in automaton.symbols if symbol.rank)
    return int(led_to.sum()) * sum(rank * n ** (rank - 1) for rank in ranks)
