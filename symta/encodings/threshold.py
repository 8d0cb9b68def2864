"""An automaton's network at gain 1, in three encodings (Carrasco and Forcada, sections 3 and 5)."""

from dataclasses import replace

import numpy as np

from symta.arithmetic.activations import STEP
from symta.arrays import all_tuples
from symta.automata.machine import UNDEFINED, Automaton, Rules
from symta.automata.operations import complete
from symta.automata.splitting import split_state_names
from symta.certificates.model import Problem
from symta.checker.architectures import SumWeights
from symta.checker.operations import ProductWeights
from symta.errors import LimitError
from symta.formats.load import AutomatonLike, load
from symta.limits import MAX_FIRST_ORDER_UNITS, MAX_NETWORK_ENTRIES
from symta.networks.dense import ranks_of
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork
from symta.theory.strategies import ENCODINGS, choose


def _high_order(automaton: Automaton, activation: str, off: float, bias: float) -> Problem:
    """Eqs. 9-12: a product's weight is 1 at the units to which it leads, and `off` elsewhere."""
    n, units = len(automaton.states), len(automaton.states) + len(automaton.outputs)
    _limit_entries(units * len(automaton.symbols))
    unruled = ((0, automaton.sink), (n, automaton.sink_output))
    by_default = [first + index for first, index in unruled if index != UNDEFINED]
    default = np.full(units, off)
    default[by_default] = 1.0

    def weights(rules: Rules) -> ProductWeights:
        # A rule departs from the default where it leads and the sink does not, and conversely.
        output = np.where(rules.outputs == UNDEFINED, UNDEFINED, n + rules.outputs)
        led = np.column_stack([rules.targets, output])
        rows, columns = np.nonzero((led != UNDEFINED) & ~np.isin(led, by_default))
        entries = [(rows, led[rows, columns], np.ones(len(rows)))]
        for unit in by_default:
            rows = np.flatnonzero((led != unit).all(axis=1))
            entries.append((rows, np.full(len(rows), unit), np.full(len(rows), off)))
        return ProductWeights.of(
            default, rules.children, *map(np.concatenate, zip(*entries, strict=True))
        )

    network = HighOrderNetwork(
        activation,
        automaton.states,
        tuple((rank, np.full(units, bias)) for rank in ranks_of(automaton.symbols)),
        tuple(map(weights, automaton.rules)),
        automaton.symbols,
        automaton.outputs,
    )
    return Problem(automaton, network)


def _first_order(automaton: Automaton, activation: str, bias: float) -> Problem:
    """Section 3.3: a unit for each rule, which fires when its symbol and all m children match."""
    automaton = with_explicit_sink(automaton, MAX_FIRST_ORDER_UNITS)
    n = automaton.rule_count
    if n > MAX_FIRST_ORDER_UNITS:
        raise LimitError(
            f"the first-order encoding needs one unit for each of {n:,} rules, past the limit of "
            f"{MAX_FIRST_ORDER_UNITS:,}; use the biasless encoding"
        )
    _limit_entries(n * (len(automaton.symbols) + len(automaton.outputs)))
    symbol_of = automaton.rule_symbols
    targets, outputs = automaton.rule_targets, automaton.rule_outputs
    pooled_states, pool_of = np.unique(targets, return_inverse=True)

    def weights(rank: int) -> SumWeights:
        own = [k for k, symbol in enumerate(automaton.symbols) if symbol.rank == rank]
        children = np.concatenate([automaton.rules[k].children for k in own])
        rows, positions = np.nonzero(np.isin(children, pooled_states))
        return SumWeights(
            rank,
            np.full((1, n), bias - rank),
            positions,
            np.flatnonzero(np.isin(symbol_of, own))[rows],
            np.searchsorted(pooled_states, children[rows, positions]),
            np.ones(len(rows)),
        )

    network = FirstOrderNetwork(
        activation,
        activation,
        split_state_names(automaton),
        pool_of,
        1.0 * (np.arange(len(automaton.symbols))[:, None] == symbol_of),
        tuple(map(weights, ranks_of(automaton.symbols))),
        1.0 * (np.arange(len(automaton.outputs))[:, None] == outputs),
        np.full(len(automaton.outputs), bias),
        automaton.symbols,
        automaton.outputs,
    )
    return Problem(automaton, network, labelling="rules")


def with_explicit_sink(automaton: Automaton, most_rules: int) -> Automaton:
    """The same machine with its sink as an ordinary state, reached by rules of its own."""
    if automaton.sink == UNDEFINED:
        return automaton
    n = len(automaton.states)
    if sum(n**symbol.rank for symbol in automaton.symbols) > most_rules:
        raise LimitError(
            f"listing every tuple that leads to the sink takes more than {most_rules:,} rules"
        )
    tuples = [all_tuples(n, symbol.rank) for symbol in automaton.symbols]
    rules = tuple(Rules(rows, *automaton.step(k, rows)) for k, rows in enumerate(tuples))
    return replace(automaton, rules=rules, sink=UNDEFINED)


def _limit_entries(count: int) -> None:
    if count > MAX_NETWORK_ENTRIES:
        raise LimitError(
            f"the network needs {count:,} weights for its symbols and units alone, "
            f"past the limit of {MAX_NETWORK_ENTRIES:,}"
        )


def threshold_network(automaton: AutomatonLike, encoding: str = "biasless") -> Problem:
    """The threshold network, beside the automaton as it was completed for that encoding."""
    return encoded(load(automaton), encoding, STEP.name)


def encoded(automaton: Automaton, encoding: str, activation: str, shift: float = 0.0) -> Problem:
    """The same weights with any activation. Šíma's construction shifts every bias (eq. 26)."""
    chosen = choose("encoding", encoding, ENCODINGS)
    unit = chosen.unit(1, 0, 0.0)
    if not chosen.products:
        return _first_order(automaton, activation, unit.bias + shift)
    # An undefined node leaves every unit low, and all products vanish. With no bias the units
    # would then revive at 1/2, which a sink prevents. With one, a sink serves only as a sole unit.
    completed = automaton if unit.bias and automaton.states else complete(automaton)
    return _high_order(completed, activation, float(unit.sums[1]), unit.bias + shift)
