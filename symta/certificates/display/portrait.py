"""Where a network's state goes: real state vectors, projected on a plane."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from symta.arrays import Floats, Indices
from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.runs import Moves
from symta.certificates.display.inputs import heights
from symta.checker.schema import Nodes
from symta.networks.evaluate import evaluate
from symta.networks.weights import Network
from symta.structures.dag import Dag

ROUNDS, SYMBOLS, TRIES = 40, 3, 12  # Each round tries that many nodes under each of a few symbols.
NEWEST = 4  # A child is one of the newest nodes in its state, so that the inputs grow deep.
LONGEST_PATH = 100
MOST_NUMBERS = 2**24  # In the state vectors of the input whose path is shown.
LARGEST = 1e100

# Okabe and Ito's colours for colour-blind readers, and two of Tol's.
COLOURS = ("0072B2", "E69F00", "009E73", "CC79A7", "56B4E9", "D55E00", "F0E442", "332288", "882255")
OTHERS = "AAAAAA"


class Portrait(NamedTuple):
    clouds: list[tuple[str | None, str, Floats]]  # A state or None for the rest, a colour, points.
    path: Floats  # Up to the root of the given input, or empty.
    cut: bool  # Whether the path lacks its beginning.
    explained: float  # The share of the variance that the two axes carry.

    @property
    def points(self) -> Floats:
        return np.vstack([cloud for _, _, cloud in self.clouds])


def portrait(automaton: Automaton, network: Network, nodes: Nodes | None) -> Portrait | None:
    """Of a seeded sample of inputs, and of the path through `nodes`. None if there is no plane."""
    sample, width = _sample(automaton), len(network.states)
    if not sample or width < 1:
        return None
    vectors, states = _run(automaton, network, sample)
    spine = _spine(nodes) if nodes and len(nodes) * width <= MOST_NUMBERS else []
    if nodes and spine:
        more, their_states = (a[spine[-LONGEST_PATH:]] for a in _run(automaton, network, nodes))
        vectors, states = np.vstack([vectors, more]), np.append(states, their_states)
    usable = np.flatnonzero((abs(vectors) < LARGEST).all(axis=1))
    vectors, states = vectors[usable], states[usable]
    if len(usable) < 2 or not np.ptp(vectors, axis=0).any():
        return None
    points, share = _projected(vectors, states)
    named = np.unique(states)[: len(COLOURS)]
    names = [*automaton.states, "(undefined)"]
    clouds = [(None, OTHERS, points[~np.isin(states, named)])]
    clouds += [(names[q], c, points[states == q]) for q, c in zip(named, COLOURS, strict=False)]
    path = points[usable >= len(sample)]
    return Portrait([c for c in clouds if len(c[2])], path, len(spine) > len(path), share)


def _projected(vectors: Floats, states: Indices) -> tuple[Floats, float]:
    """On the principal axes of the states' means; those of all the vectors tell letters apart.

    The spread within a state counts a little, for where the means span no plane.
    """
    centred = np.pad(vectors - vectors.mean(axis=0), ((0, 0), (0, 1)))
    means = {q: centred[states == q].mean(axis=0) for q in set(states.tolist())}
    guide = np.array([means[q] for q in states.tolist()]) + 0.05 * centred
    points = centred @ np.linalg.svd(guide, full_matrices=False).Vh[:2].T
    # An axis's direction is arbitrary; this fixes it on every machine.
    points *= np.copysign(1, points[abs(points).argmax(axis=0), [0, 1]])
    return points, float(np.sum(points**2) / np.sum(centred**2))


def _run(automaton: Automaton, network: Network, nodes: Nodes) -> tuple[Any, Any]:
    dag = Dag.from_nodes(nodes, automaton.symbols)
    states = Moves(automaton).run(dag, every_node=True).states
    return evaluate(network, dag, every_node=True).states, states


def _sample(automaton: Automaton) -> Nodes:
    """One DAG that favours no state: at random, most inputs would soon fall into a sink."""
    rng, moves, nodes = np.random.default_rng(0), Moves(automaton), Nodes()
    leaves = [k for k, symbol in enumerate(automaton.symbols) if not symbol.rank][:ROUNDS]
    inner = [k for k, symbol in enumerate(automaton.symbols) if symbol.rank]
    later = rng.choice(inner, ROUNDS * SYMBOLS).tolist() if inner else []
    in_state = defaultdict[int, list[int]](list)
    for k in (*leaves, *later):
        name, rank = automaton.symbols[k]
        if rank and not in_state:
            break
        below = rng.choice(np.array(list(in_state), int), (TRIES, rank))
        one_each = dict(zip(moves(k, below)[0].tolist(), below.tolist(), strict=True))
        for state, children in list(one_each.items())[:NEWEST]:
            if state != UNDEFINED:
                nodes.append((name, [int(rng.choice(in_state[q][-NEWEST:])) for q in children]))
                in_state[state].append(len(nodes) - 1)
    return nodes


def _spine(nodes: Nodes) -> list[int]:
    """A longest path from a leaf up to the root."""
    spine, height = [len(nodes) - 1], heights(nodes)
    while below := nodes[spine[-1]][1]:
        spine.append(max(below, key=height.__getitem__))
    return spine[::-1]
