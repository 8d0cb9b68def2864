"""Make a counterexample small, by replacing nodes with earlier ones of the same state."""

from collections import defaultdict

import numpy as np

from symta.arrays import Indices
from symta.automata.machine import UNDEFINED
from symta.automata.numbering import first_rule_numbers
from symta.certificates.model import Problem
from symta.networks.discrete import run_automaton
from symta.prover.search.beam import Numbered, pruned
from symta.prover.search.vectors import Stepper
from symta.structures.dag import Dag

TRIALS_AT_ONCE = 96
NODE_VISITS = 20_000  # The budget: each visit evaluates one node for all the trials of a sweep.


def dag_of(problem: Problem, nodes: Numbered) -> Dag:
    symbols = problem.automaton.symbols
    return Dag.from_nodes([(symbols[symbol].name, below) for symbol, below in nodes], symbols)


def root_label(problem: Problem, nodes: Numbered, states: Indices) -> int:
    if problem.labelling == "states":
        return int(states[-1])
    symbol, children = nodes[-1]
    rule = int(problem.automaton.rule_for(symbol, states[None, children])[0])
    return UNDEFINED if rule < 0 else int(first_rule_numbers(problem.automaton)[symbol]) + rule


def shrunk(stepper: Stepper, nodes: Numbered, below: float) -> Numbered:
    """An input no larger whose root still has a margin of `below` or less."""
    visits, untried = 0, None
    while visits + len(nodes) <= NODE_VISITS:
        dag = dag_of(stepper.problem, nodes)
        states, outputs = run_automaton(stepper.problem.automaton, dag, every_node=True)
        untried = _replacements(states[:-1]) if untried is None else untried
        if not untried:
            break
        trials, untried = untried[:TRIALS_AT_ONCE], untried[TRIALS_AT_ONCE:]
        visits += len(nodes)
        label = root_label(stepper.problem, nodes, states)
        failing = np.flatnonzero(_margins(stepper, nodes, trials, label, outputs[-1]) <= below)
        if len(failing):
            nodes, untried = (
                min((_replaced(nodes, *trials[k]) for k in failing[:16]), key=len),
                None,
            )
    return nodes


def _replacements(states: Indices) -> list[tuple[int, int]]:
    """Pairs (node, stand-in) of one state, those that promise to save most first."""
    earlier, pairs = defaultdict[int, list[int]](list), list[tuple[int, int]]()
    for node, state in enumerate(states.tolist()):
        known = earlier[state]
        steps = (2**k for k in range(len(known).bit_length()))
        pairs += [(node, other) for other in {*known[:1], *(known[-step] for step in steps)}]
        known.append(node)
    # A few of each length come first, so that one sweep tries long cuts and short ones.
    np.random.default_rng(0).shuffle(pairs)
    seen = defaultdict[int, int](int)

    def priority(pair: tuple[int, int]) -> tuple[int, int]:
        length = (pair[0] - pair[1]).bit_length()
        seen[length] += 1
        return seen[length] // 8, pair[1] - pair[0]

    return sorted(pairs, key=priority)


def _margins(
    stepper: Stepper, nodes: Numbered, trials: list[tuple[int, int]], label: int, output: int
) -> np.ndarray:
    """The root's margin in each trial, all evaluated in one sweep."""
    at_node = defaultdict(list)
    for trial, (node, stand_in) in enumerate(trials):
        at_node[node].append((trial, stand_in))
    needed_until = {child: node for node, (_, children) in enumerate(nodes) for child in children}
    vectors, unchanged = {}, []  # The last row of each batch is the input as it stands.
    for node, (symbol, children) in enumerate(nodes):
        z = stepper.inputs(symbol, [vectors[child] for child in children])
        z = np.broadcast_to(z, (len(trials) + 1, z.shape[1]))
        x = vectors[node] = stepper.states(z)
        unchanged.append(x[-1].copy())
        for trial, stand_in in at_node.get(node, ()):
            x[trial] = unchanged[stand_in]
        for child in {child for child in children if needed_until[child] == node}:
            del vectors[child]
    return stepper.margins(z, x, np.full(len(x), label), np.full(len(x), output))[:-1]


def _replaced(nodes: Numbered, node: int, stand_in: int) -> Numbered:
    return pruned([(s, [stand_in if c == node else c for c in below]) for s, below in nodes])
