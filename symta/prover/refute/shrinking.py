"""Make a counterexample small, by replacing nodes with earlier ones of the same state."""

from collections import defaultdict

import numpy as np

from symta.arrays import Floats
from symta.automata.runs import Run
from symta.prover.refute.vectors import Numbered, Stepper, pruned
from symta.structures.dag import Dag

Replacement = tuple[int, int]  # A node, and the earlier one that stands in for it.

TRIALS_AT_ONCE = 64
VISIT_CELLS = 4_000  # The fixed cost of evaluating one node for all the trials of a sweep.
BUDGET = 80_000_000  # In array elements.


def root_margins(
    stepper: Stepper, nodes: Numbered, trials: list[list[Replacement]], noise: float = 0.0
) -> Floats:
    """The root's margin in each trial, all in one sweep. `noise` is relative, at every node."""
    at_node, random = defaultdict(list), np.random.default_rng(0)
    for trial, replacements in enumerate(trials):
        for node, stand_in in replacements:
            at_node[node].append((trial, stand_in))
    vectors: list[Floats] = []
    for node, (symbol, children) in enumerate(nodes):
        z = stepper.inputs(symbol, [vectors[child] for child in children])
        z = z if children else np.repeat(z, len(trials), axis=0)
        z = z * random.uniform(1 - noise, 1 + noise, z.shape) if noise else z
        vectors.append(x := stepper.states(z))
        for trial, stand_in in at_node.get(node, ()):
            x[trial] = vectors[stand_in][trial]
    _, labels, outputs = (row[[-1] * len(x)] for row in _run(stepper, nodes))
    return stepper.margins(z, x, labels, outputs)


def shrunk(stepper: Stepper, nodes: Numbered, below: float) -> Numbered:
    """An input no larger whose root still has a margin of `below` or less.

    One sweep tries replacements singly, and the next tries sets of those that kept the failure.
    """
    visit, work = VISIT_CELLS + TRIALS_AT_ONCE * stepper.units, 0
    untried = _replacements(stepper, nodes) if visit * len(nodes) <= BUDGET else []
    while untried and (work := work + visit * len(nodes)) <= BUDGET:
        singles, untried = untried[:TRIALS_AT_ONCE], untried[TRIALS_AT_ONCE:]
        failing = root_margins(stepper, nodes, [[single] for single in singles]) <= below
        if passed := [single for single, fails in zip(singles, failing, strict=True) if fails]:
            work += visit * len(nodes)
            nodes = _smallest(stepper, nodes, passed, below)
            untried = _replacements(stepper, nodes)
    return nodes


def _smallest(
    stepper: Stepper, nodes: Numbered, passed: list[Replacement], below: float
) -> Numbered:
    """Each of `passed` keeps the failure alone. Apply as many together as still do."""
    passed = sorted(passed, key=lambda pair: pair[1] - pair[0])
    choices = [passed[:1]]
    if len(passed) > 1:
        counts = range(len(passed), 0, -1)
        sets = [passed[:count] for count in counts] + [passed[-count:] for count in counts]
        failing = (root_margins(stepper, nodes, sets) <= below).reshape(2, -1)
        choices = [sets[failing[0].argmax()], sets[len(passed) + failing[1].argmax()]]
    return min((_replaced(nodes, each) for each in choices), key=len)


def _replacements(stepper: Stepper, nodes: Numbered) -> list[Replacement]:
    """Pairs of one state, those that promise to save most first."""
    earlier, pairs = defaultdict[int, list[int]](list), list[Replacement]()
    for node, state in enumerate(_run(stepper, nodes).states[:-1].tolist()):
        known = earlier[state]
        steps = {1, 2, 3, *(2**k for k in range(len(known).bit_length())), len(known)}
        pairs += [(node, known[-step]) for step in sorted(steps) if 0 < step <= len(known)]
        known.append(node)
    # A few of each length come first, so that one sweep tries long cuts and short ones.
    np.random.default_rng(0).shuffle(pairs)
    seen = defaultdict[int, int](int)

    def priority(pair: Replacement) -> tuple[int, int]:
        length = (pair[0] - pair[1]).bit_length()
        seen[length] += 1
        return seen[length] // 8, pair[1] - pair[0]

    return sorted(pairs, key=priority)


def _replaced(nodes: Numbered, replacements: list[Replacement]) -> Numbered:
    """As in a sweep, a node's last replacement counts, and a stand-in may have one of its own."""
    final: dict[int, int] = {}
    for node, stand_in in sorted(dict(replacements).items()):
        final[node] = final.get(stand_in, stand_in)
    return pruned([(symbol, [final.get(c, c) for c in below]) for symbol, below in nodes])


def _run(stepper: Stepper, nodes: Numbered) -> Run:
    dag = Dag.from_nodes(stepper.named(nodes), stepper.problem.automaton.symbols)
    return stepper.moves.run(dag, every_node=True)
