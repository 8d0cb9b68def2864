"""State splitting (Carrasco and Forcada, eqs. 13-18): one state for each rule."""

from dataclasses import replace

import numpy as np

from symta.automata.graphs import copies_of, expand
from symta.automata.machine import UNDEFINED, Automaton, Rules
from symta.errors import LimitError
from symta.formats.load import AutomatonLike, load
from symta.limits import MAX_RULES
from symta.text import distinct_names, fresh_name, term


def split_state_names(automaton: AutomatonLike) -> tuple[str, ...]:
    """A distinct name, such as `f(p,q)`, for each rule: symbol by symbol, then row by row."""
    return distinct_names(term(name, below) for name, below, _, _ in load(automaton).named_rules())


def split_states(automaton: AutomatonLike, limit: int = MAX_RULES) -> Automaton:
    """The equivalent machine whose state is the last rule applied, in `split_state_names` order.

    A Mealy machine becomes a Moore machine, and a sink stays, as the last state. A rule is repeated
    for every choice of rules into its children, so more than `limit` rules are refused. The
    first-order network needs only the split states, and never builds these rules.
    """
    automaton = load(automaton)
    unsplit, outputs = automaton.rule_targets, automaton.rule_outputs  # Eqs. 17 and 18.
    copies = (copies_of(r.children, [unsplit] * r.children.shape[1]) for r in automaton.rules)
    if (size := sum(map(np.sum, copies))) > limit:
        raise LimitError(
            f"splitting gives {len(unsplit):,} states and {size:.3g} rules; the limit is {limit:,}"
        )
    split, starts = [], automaton.first_rules
    for (_, rank), rules, first in zip(automaton.symbols, automaton.rules, starts, strict=True):
        children, origin = expand(rules.children, [unsplit] * rank)  # Eqs. 14-16.
        split.append(Rules(children, first + origin, rules.outputs[origin]))
    states, sink = split_state_names(automaton), UNDEFINED
    if automaton.sink != UNDEFINED:
        sink = len(states)
        states = (*states, fresh_name(automaton.states[automaton.sink], set(states)))
        outputs = np.append(outputs, automaton.sink_output)
    kind = "moore" if automaton.kind == "mealy" else automaton.kind
    return replace(
        automaton, kind=kind, states=states, rules=tuple(split), state_outputs=outputs, sink=sink
    )
