"""Seeded families of networks on the edge of being right. docs/assurance.md describes a case."""

import json
import random
from collections import Counter

import numpy as np

from symta.arrays import all_tuples
from symta.automata.operations import complete
from symta.certificates.model import Certificate
from symta.certificates.storage import encode
from symta.checker.operations import ProductWeights
from symta.checker.schema import Conditions, Refutation
from symta.checker.verify import check
from symta.encodings.threshold import ENCODINGS, encoded
from symta.errors import LimitError
from symta.networks.weights import HighOrderNetwork
from symta.prover.choices import DTYPES, SIGMOIDS
from symta.prover.one_hot.claims import goal_for, proved
from symta.prover.one_hot.obligations import holds
from symta.prover.one_hot.search.bands import BandSearch
from symta.prover.one_hot.search.boxes import BoxSearch
from symta.prover.one_hot.search.layouts import Layout, cells_in_a_pass
from tests.checker.oracle import Model
from tests.random_automata import KINDS, random_automaton, random_tree
from tests.soundness.adversary import Adversary, Broken
from tests.values import replace

PROOFS, REFUTATIONS = 20, 30  # The cases in a family.
MOST_CELLS, MOST_UNITS = 30_000, 16
LAYOUTS = ("bands", "boxes", "pairs", "slices", "closed form")
CLOSE = 1e-12  # Nearer than this to the tolerance, the oracle's floats cannot tell.


def listed_in_full(matrix, states, rank):
    rows, units = np.indices(matrix.shape).reshape(2, -1)
    default, tuples = np.zeros(matrix.shape[1]), all_tuples(states, rank)
    return ProductWeights.of(default, tuples, rows, units, matrix.ravel())


def family(seed):
    """Counts of what the family tried and found. A key that starts with FAULT is a failure."""
    rng, counts = random.Random(seed), Counter()
    while (found := _at_threshold(rng)) is None:
        counts["draws without a proof"] += 1
    problem, proof, traits = found
    noise = np.random.default_rng(seed)
    _proofs(problem, proof, noise, counts)
    _refutations(problem, rng, noise, counts)
    counts.update(["families", *(f"{name}: {value}" for name, value in traits.items())])
    return counts


def faults(counts):
    return [key for key in counts if key.startswith("FAULT")]


def _proofs(problem, proof, noise, counts):
    """Offer the one proof for ever less similar networks, homing in on where it stops holding."""
    accepted, size, stride = [], 2.0**-10, 4.0
    for case in range(PROOFS):
        nearby = _perturbed(problem, noise, size if case else 0.0)
        data = encode(Certificate("proved", nearby, None, (proof,)))
        valid = check(data).valid
        counts.update(["cases", f"proofs {'accepted' if valid else 'rejected'}"])
        if valid:
            accepted.append(json.loads(data))
        if not valid and holds(nearby, proof):
            counts["FAULT: a proof accepted by the prover alone"] += 1
        if valid and case % 4 == 1:
            counts[f"sampled accepted proofs that the prover holds: {holds(nearby, proof)}"] += 1
        size, stride = size * stride if valid else size / stride, max(stride**0.8, 1.3)
    adversary = Adversary(accepted, noise)
    try:
        adversary.attack()
    except Broken as error:
        counts[f"FAULT: {error}"] += 1
    counts["nodes run by the oracle"] += adversary.nodes


def _refutations(problem, rng, noise, counts):
    """Offer an input as a counterexample, at a tolerance just above or below its true miss."""
    for case in range(REFUTATIONS):
        nodes = random_tree(problem.automaton, rng.random(), rng.randint(1, 6))
        if case % 5 == 0:
            size = rng.choice([0.01, 0.3, 2])
            weak = _perturbed(_scaled(problem, rng.uniform(0.3, 1)), noise, size)
            record = json.loads(
                encode(Certificate("refuted", weak, None, (), Refutation(0.5, None, nodes)))
            )
            model = Model(record)
        miss = float(model.miss(*model.run(nodes)))
        eps = min(miss * (1 + rng.choice([-1, 1]) * 10 ** rng.uniform(-7, -1)), 0.5)
        if eps < 1e-9 or model.network.get("readout") == "argmax":
            eps = 0.5
        record["refutation"] |= {"eps": eps, "nodes": nodes}
        valid = check(json.dumps(record).encode()).valid
        counts.update(["cases", f"refutations {'accepted' if valid else 'rejected'}"])
        if abs(miss - eps) <= CLOSE:
            counts["refutations too close for the oracle"] += 1
        elif valid != (miss > eps):
            counts["FAULT: the checker misjudged a refutation"] += 1


def _at_threshold(rng):
    """A random network, scaled to within about 2% of the least gain at which its search closes."""
    if (drawn := _drawn(rng)) is None:
        return None
    unit, traits = drawn
    if (search := _search(unit, traits["invariant"], rng)) is None:
        return None
    arithmetic = rng.choice([*DTYPES, "real"])
    radii = [rng.choice([0, 10 ** rng.uniform(-5, -2)]) * (arithmetic == "real") for _ in "wa"]
    eps = rng.choice([None, None, 0.3, 0.05])
    goal = replace(goal_for(unit, [Conditions(arithmetic, *radii)], eps), patience=30)
    low, high, best = 1.0, 256.0, None
    for _ in range(8):
        gain = (low * high) ** 0.5
        if closure := search.close(gain, goal):
            high, best = gain, closure
        else:
            low = gain
    problem = _scaled(unit, high)
    if best is None or (proof := proved(problem, best, goal, eps)) is None:
        return None
    return problem, proof, traits | {"arithmetic": arithmetic, "radii": any(radii)}


def _drawn(rng):
    rank, kind = rng.choice([0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5]), rng.choice(KINDS)
    automaton = random_automaton(
        rng.random(),
        kind,
        states=rng.randint(1, 4 if rank < 3 else 2),
        ranks=(0, rng.choice([0, rank]), rank, rng.randint(0, rank))[: rng.randint(3, 4)],
        density=rng.choice([1.0, 0.8, 0.4]),
        words=rank == 1 and rng.random() < 0.5,
    )
    if rng.random() < 0.3:
        automaton = complete(automaton)
    if automaton.sink >= 0 and kind == "moore" and rng.random() < 0.7:
        outputs = automaton.state_outputs.copy()
        outputs[automaton.sink] = rng.randrange(len(automaton.outputs))
        automaton = replace(automaton, state_outputs=outputs)
    encoding, activation = rng.choice(list(ENCODINGS)), rng.choice(SIGMOIDS)
    try:
        unit = encoded(automaton, encoding, activation, rng.choice([0, 0, 0.1]))
    except LimitError:
        return None
    automaton, layout = unit.automaton, rng.choice(LAYOUTS)
    if encoding == "first-order":
        layout = rng.choice(["bands", "boxes", "boxes"])
    if not 0 < len(unit.network.states) <= MOST_UNITS:
        return None
    judged = automaton.is_complete or kind != "acceptor"
    if judged and layout not in ("bands", "closed form") and rng.random() < 0.5:
        unit = replace(unit, scope="outputs")
    unit = _varied(unit, rng)
    ending = "sink" if automaton.sink >= 0 else "complete" if automaton.is_complete else "partial"
    return unit, {
        "kind": kind,
        "rules": ending + " with an output" * (automaton.sink_output >= 0),
        "rank": "words" if automaton.words else rank,
        "encoding": encoding,
        "activation": unit.network.activation,
        "scope": "argmax" if getattr(unit.network, "readout", "") == "argmax" else unit.scope,
        "invariant": layout,
    }


def _varied(unit, rng):
    """What users bring: dense tensors, tanh cells, other read-outs, and uneven weights."""
    network, n = unit.network, len(unit.network.states)
    if isinstance(network, HighOrderNetwork):
        if rng.random() < 0.25 and n**unit.automaton.max_rank <= 32:
            pairs = zip(network.weights, network.symbols, strict=True)
            dense = (listed_in_full(w.matrix(n), n, s.rank) for w, s in pairs)
            network = replace(network, weights=tuple(dense))
    else:
        readouts = [*SIGMOIDS, *["argmax"] * 4 * (unit.scope == "outputs")]
        network = replace(network, readout=rng.choice(readouts))
        if unit.scope == "outputs" and rng.random() < 0.5:
            network = _signed(network)
    noise = np.random.default_rng(rng.getrandbits(32))
    return _perturbed(replace(unit, network=network), noise, rng.choice([0, 0.01, 0.05]))


def _signed(network):
    """The same function of h = 2 x - 1."""
    sizes, n, V = np.bincount(network.pool_of), len(network.states), network.output_weights / 2
    weights = {}
    for rank, w in network.weights.items():
        moved = np.bincount(w.units, w.values / 2 * sizes[w.pools], n)
        weights[rank] = replace(w, biases=np.vstack([w.biases, moved]), values=w.values / 2)
    outputs = {"output_weights": V, "output_biases": network.output_biases + V.sum(axis=1)}
    return replace(
        network, activation="signed-tanh", ranked_weights=tuple(weights.values()), **outputs
    )


def _search(unit, name, rng):
    if name == "bands":
        return BandSearch(unit)
    automaton, layout = unit.automaton, Layout(closed_form=name == "closed form")
    if name == "pairs" or (name != "boxes" and rng.random() < 0.5):
        anyone = rng.randrange(len(automaton.states))
        layout = replace(layout, partner=automaton.sink if automaton.sink >= 0 else anyone)
    if name == "slices":
        cuts = {round(rng.uniform(0.8, 1.3), 3) for _ in range(rng.randint(1, 2))}
        layout = replace(layout, cuts=tuple(sorted(cuts)))
    return BoxSearch(unit, layout) if cells_in_a_pass(unit, layout) <= MOST_CELLS else None


def _scaled(problem, gain):
    return replace(problem, network=problem.network.mapped(lambda w: gain * w))


def _perturbed(problem, noise, size):
    """Move some or all of the weights and biases by up to `size`."""
    share = noise.choice([0.1, 0.5, 1])

    def moved(w):
        return w + noise.uniform(-size, size, w.shape) * (noise.random(w.shape) < share)

    return replace(problem, network=problem.network.mapped(moved))
