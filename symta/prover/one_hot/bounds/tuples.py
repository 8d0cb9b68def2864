"""The tuples of regions that a box invariant must answer for, and where each one leads."""

from dataclasses import dataclass

import numpy as np

from symta.arrays import Indices, all_tuples
from symta.automata.graphs import expand
from symta.automata.machine import UNDEFINED
from symta.certificates.model import Problem


@dataclass(frozen=True, eq=False)
class Tuples:
    """Under `symbol`, children in the regions of row o make a node with that label and output."""

    symbol: int
    children: Indices
    labels: Indices
    outputs: Indices


def states_of(problem: Problem, labels: Indices) -> Indices:
    if problem.labelling == "states":
        return labels
    return np.append(problem.automaton.rule_targets, UNDEFINED)[labels]


def outputs_of(problem: Problem, labels: Indices) -> Indices:
    """The output that a first-order read-out should give at each label."""
    automaton, by_state = problem.automaton, problem.labelling == "states"
    outputs = automaton.state_outputs if by_state else automaton.rule_outputs
    return np.append(outputs, UNDEFINED)[labels]


def ruled(problem: Problem, symbol: int, states: Indices) -> Tuples:
    """Every rule with every choice of its children's regions. Region k belongs to `states[k]`."""
    rules = problem.automaton.rules[symbol]
    children, rule = expand(rules.children, [states] * rules.children.shape[1])
    if problem.labelling == "rules":
        labels = problem.automaton.first_rules[symbol] + rule
    else:
        labels = rules.targets[rule]
    return Tuples(symbol, children, labels, rules.outputs[rule])


def unruled(problem: Problem, symbol: int, states: Indices) -> Tuples:
    """Every tuple of regions to which no rule applies."""
    automaton = problem.automaton
    rank = automaton.symbols[symbol].rank
    total = len(automaton.rules[symbol]) == len(automaton.states) ** rank
    if total and (states != UNDEFINED).all():
        children = np.zeros((0, rank), dtype=np.int64)
    else:
        children = all_tuples(len(states), rank)
        children = children[automaton.rule_for(symbol, states[children]) < 0]
    count = len(children)
    return Tuples(
        symbol, children, np.full(count, automaton.sink), np.full(count, automaton.sink_output)
    )
