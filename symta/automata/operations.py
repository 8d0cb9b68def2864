"""Completion, trimming, minimisation and equivalence, from the rules rather than every tuple."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from symta.arrays import Flags, Indices, all_tuples
from symta.automata import graphs
from symta.automata.machine import REJECT, UNDEFINED, Automaton, Rules
from symta.errors import InputError, LimitError
from symta.formats.load import AutomatonLike, load
from symta.limits import MAX_RULES
from symta.structures.symbol import Symbol
from symta.text import fresh_name


def complete(automaton: AutomatonLike) -> Automaton:
    """Add a sink, as the last state, unless every tuple already leads somewhere.

    An acceptor's sink rejects and a transducer's has no output.
    """
    if (automaton := load(automaton)).is_complete:
        return automaton
    return replace(
        automaton,
        states=(*automaton.states, fresh_name("sink", set(automaton.states))),
        state_outputs=np.append(automaton.state_outputs, _default_output(automaton)),
        sink=len(automaton.states),
    )


def reachable(automaton: Automaton) -> Flags:
    """The states, other than the sink, to which some tree leads."""
    return graphs.derivable(len(automaton.states), _clauses(automaton.rules))


def trim(automaton: AutomatonLike) -> Automaton:
    """Drop the states that no tree reaches, and those that behave as a missing rule does.

    Every node of every tree keeps its output, and the alphabet stays whole. A sink stays only if
    it has an output of its own. A word automaton keeps its start state.
    """
    automaton = load(automaton)
    default, reached = _default_output(automaton), reachable(automaton)
    usable = [_among(rules, reached) for rules in automaton.rules]
    # A state is live if, as a child, it can bring about an output other than the default.
    seeds = graphs.joined(rules.children[rules.outputs != default].ravel() for rules in usable)
    live = graphs.descendants(len(automaton.states), seeds, _clauses(usable))
    kept = [
        rules.select(live[rules.targets] | (rules.outputs != default) | (automaton.words and not m))
        for (_, m), rules in zip(automaton.symbols, usable, strict=True)
    ]
    states = graphs.joined(rules.targets for rules in kept)
    if default != (REJECT if automaton.kind == "acceptor" else UNDEFINED):
        states = np.append(states, automaton.sink)
    return _renumbered(automaton, kept, np.unique(states), np.arange(len(automaton.states)))


def minimise(automaton: AutomatonLike) -> Automaton:
    """The smallest trimmed automaton with the same output at every node of every tree.

    Each of its states has the name of the first state that it replaces.
    """
    automaton = trim(automaton)
    # Two states are equivalent when they are so in the word automaton whose letters are the
    # rules with one child left out, since any context is a chain of such letters.
    moves = [
        (rules.children[:, i], graphs.contexts(rules.children, i, rules.outputs + 1), rules.targets)
        for rules in automaton.rules
        if len(rules)
        for i in range(rules.children.shape[1])
    ]
    is_sink = np.arange(len(automaton.states)) == automaton.sink
    blocks = graphs.coarsest_partition(2 * automaton.state_outputs + is_sink, moves)
    first = np.unique(blocks, return_index=True)[1]
    is_first = first[blocks] == np.arange(len(blocks))
    kept = [_among(rules, is_first) for rules in automaton.rules]
    return _renumbered(automaton, kept, first, first[blocks])


def equivalent(a: AutomatonLike, b: AutomatonLike) -> bool:
    """Do two machines of one kind give the same output on every tree?

    A symbol that only one of them knows has no rules in the other.
    """
    a, b = load(a), load(b)
    if a.kind != b.kind:
        raise InputError(f"cannot compare machines of two kinds, {a.kind} and {b.kind}")
    symbols = tuple(dict.fromkeys(a.symbols + b.symbols))
    a, b = minimise(_over(a, symbols)), minimise(_over(b, symbols))
    if [*a.outputs, None][a.sink_output] != [*b.outputs, None][b.sink_output]:
        a, b = minimise(_without_sink(a)), minimise(_without_sink(b))
    if len(a.states) != len(b.states):
        return False
    # Minimal machines are equivalent only if isomorphic, and one tree for each state fixes the map.
    rules, targets = list(a.named_rules()), {rule[:2]: rule[2] for rule in b.named_rules()}
    image = dict.fromkeys(a.states, b.states[b.sink] if b.states else "")
    for rule in graphs.derivation(len(a.states), _clauses(a.rules)).values():
        name, below, target, _ = rules[rule]
        if (left := (name, tuple(image[q] for q in below))) not in targets:
            return False
        image[target] = targets[left]
    renamed = tuple(image.values())
    return set(renamed) == set(b.states) and replace(a, states=renamed).behaviour() == b.behaviour()


def _over(automaton: Automaton, symbols: tuple[Symbol, ...]) -> Automaton:
    known = dict(zip(automaton.symbols, automaton.rules, strict=True))
    none = np.empty(0, dtype=np.int64)
    rules = tuple(known.get(s, Rules(none.reshape(0, s.rank), none, none)) for s in symbols)
    return replace(automaton, symbols=symbols, rules=rules, words=False)


def _without_sink(automaton: Automaton) -> Automaton:
    """The same machine, with its sink as an ordinary state."""
    if automaton.sink == UNDEFINED:
        return automaton
    size = len(automaton.states)
    if sum(size**symbol.rank for symbol in automaton.symbols) > MAX_RULES:
        raise LimitError(f"comparing sinks that differ would take more than {MAX_RULES:,} rules")
    tuples = [all_tuples(size, symbol.rank) for symbol in automaton.symbols]
    rules = tuple(Rules(rows, *automaton.step(f, rows)) for f, rows in enumerate(tuples))
    return replace(automaton, rules=rules, sink=UNDEFINED)


def _clauses(tables: Iterable[Rules]) -> graphs.Clauses:
    return [(rules.children, rules.targets) for rules in tables]


def _among(rules: Rules, states: Flags) -> Rules:
    """The rules whose children are all among the states."""
    return rules.select(np.flatnonzero(states[rules.children].all(axis=1)))


def _default_output(automaton: Automaton) -> int:
    """What a node to which no rule applies amounts to."""
    if automaton.sink == UNDEFINED and automaton.kind == "acceptor":
        return REJECT
    return automaton.sink_output


def _renumbered(
    automaton: Automaton, rules: list[Rules], states: Indices, stand_in: Indices
) -> Automaton:
    """The automaton on `states` alone, where state q is replaced by `stand_in[q]`."""
    number = np.full(len(automaton.states), UNDEFINED)
    number[states] = np.arange(len(states))
    number = np.append(number[stand_in], UNDEFINED)
    return replace(
        automaton,
        states=tuple(automaton.states[q] for q in states.tolist()),
        rules=tuple(Rules(number[r.children], number[r.targets], r.outputs) for r in rules),
        state_outputs=automaton.state_outputs[states],
        sink=int(number[automaton.sink]),
    )
