"""Seeded families of covers, levels, ellipsoids and refutations of graphs: docs/assurance.md."""

import json
from collections import Counter
from functools import cache

import numpy as np

from symta.checker.verify import check
from tests.soundness.adversary import Broken
from tests.soundness.cells import draws
from tests.soundness.cells.attack import attack, miss
from tests.soundness.cells.proofs import proved

STEPS, SEQUENCES = 10, 5  # A family is 5 sequences of 10 cases.
SHARES = {"boxes": 4, "cover": 11, "levels of boxes": 1, "levels": 3, "ellipsoids": 1}
CLOSE = 1e-12  # Nearer than this to the tolerance, the oracle's floats cannot tell.
SAMPLES = {
    "a cover of a graph": ("cover", "graph", "float16"),
    "a cover of a high-order network": ("cover", "high-order", "float32"),
    "boxes": ("boxes", "graph", "radii"),
    "levels": ("levels", "graph", "real"),
    "levels of boxes": ("levels of boxes", "first-order", "bfloat16"),
    "ellipsoids": ("ellipsoids", None, "radii"),
}


def family(seed):
    """Counts of what the family tried and found. A key that starts with FAULT is a failure."""
    rng, counts = np.random.default_rng(seed), Counter(["families"])
    invariant = draws.pick(rng, [name for name, share in SHARES.items() for _ in range(share)])
    arithmetic = draws.pick(rng, draws.ARITHMETICS)
    record = checked_draw(rng, invariant, draws.pick(rng, draws.ARCHITECTURES), arithmetic)
    counts.update([f"invariant: {invariant}", f"arithmetic: {arithmetic}", *_traits(record)])
    graph = record["network"]["architecture"] == "graph"
    for _ in range(SEQUENCES - graph):
        _proofs(record, rng, counts)
    for _ in range(STEPS * graph):
        refutation(record, rng, counts)
    return counts


def checked_draw(rng, *kind):
    while not ((record := proved(rng, *kind)) and _valid(record)):
        pass
    return record


def sample(name):
    """A small certificate that checks. Each call gives a copy."""
    return json.loads(_sample(name))


@cache
def _sample(name):
    rng = np.random.default_rng(list(SAMPLES).index(name))
    return min((json.dumps(checked_draw(rng, *SAMPLES[name])) for _ in range(3)), key=len)


def _valid(record):
    return check(json.dumps(record).encode()).valid


def _traits(record):
    automaton, network = record["automaton"], record["network"]
    ranks = [rank for _, rank in automaton["symbols"]]
    yield f"kind: {automaton['kind']}"
    yield f"largest rank: {max(ranks)}"
    yield f"network: {record['about'].get('layer', [network['architecture']])[0]}"
    used = (op for cell in network.get("cells", ()) for op in cell)
    yield from {f"operation: {op.get('function', op['operation'])}" for op in used}


def _proofs(record, rng, counts):
    """Make one change, and bisect its size to where the checker stops accepting."""
    (name, change), seed = draws.pick(rng, _changes(record)), rng.integers(2**32)
    low, high = ends = -10.0, 0.0
    for _ in range(STEPS):
        size = (low + high) / 2
        changed = change(10**size, np.random.default_rng(seed))
        valid = _valid(changed)
        counts.update(["cases", f"proofs {'accepted' if valid else 'rejected'}"])
        low, high = (size, high) if valid else (low, size)
        try:
            counts["nodes run by the oracle"] += valid and attack(changed, rng)
        except Broken as error:
            counts[f"FAULT: {error}"] += 1
    ending = "all rejected" if low == ends[0] else "all accepted" if high == ends[1] else "edge"
    counts.update([f"change: {name}", f"sequences: {ending}"])


def _changes(record):
    """By name: functions from a size and a generator to the changed certificate."""
    (proof,), network = record["proofs"], record["network"]
    invariant, (claim, *others) = proof["invariant"], proof["claims"]

    def with_proof(**fields):
        return record | {"proofs": [proof | fields]}

    def with_claim(**fields):
        return with_proof(claims=[claim | fields, *others])

    def with_regions(**fields):
        return with_proof(invariant=invariant | {k: array.tolist() for k, array in fields.items()})

    def radius(size, rng):
        name = draws.pick(rng, ["weight_radius", "activation_radius"])
        return with_claim(**{name: claim[name] + size})

    def faces(size, rng):
        low, high = np.array([invariant["low"], invariant["high"]])
        moves = size * (high - low) * rng.choice([-9, 0, 1], (2, *low.shape))
        return with_regions(low=low + moves[0], high=high - moves[1])

    def shapes(size, rng):
        factors = np.array(invariant["factors"])
        moves = rng.normal(size=(len(factors), draws.pick(rng, [1, factors.shape[1]])))
        return with_regions(factors=factors * (1 + size * moves))

    def centres(size, rng):
        reach = abs(np.array(invariant["factors"])).max(axis=1, keepdims=True)
        moves = reach * rng.normal(size=np.shape(invariant["centres"]))
        return with_regions(centres=invariant["centres"] + size * moves)

    def ellipsoids(size, rng):
        return with_proof(invariant=_moved(invariant, size, rng))

    found = {
        "weights": lambda size, rng: record | {"network": _moved(network, size, rng)},
        "margin": lambda size, _: with_proof(margin=proof["margin"] * (1 + size)),
        "eps": lambda size, _: with_claim(eps=claim["eps"] - size),
    }
    found |= {"radius": radius} if claim["arithmetic"] == "real" else {}
    found |= {"faces": faces} if invariant["kind"] == "cover" else {}
    found |= {"ellipsoids": ellipsoids} if invariant["kind"] == "ellipsoids" else {}
    if invariant["kind"] == "cover" and invariant["scales"]:
        found |= {"shapes": shapes, "centres": centres}
    return [each for each in found.items() for _ in range(1 if each[0] == "eps" else 3)]


def _moved(value, size, rng):
    """Each float of some JSON, by a relative amount of up to `size`. Half of them stay."""
    match value:
        case dict():
            return {key: _moved(part, size, rng) for key, part in value.items()}
        case list():
            return [_moved(part, size, rng) for part in value]
        case float():
            return value * (1 + size * rng.uniform(-1, 1) * (rng.random() < 0.5))
    return value


def refutation(record, rng, counts):
    """A random DAG, with the logits shifted until it is barely right or barely wrong."""
    automaton, network, nodes = record["automaton"], record["network"], []
    leaves = [symbol for symbol in automaton["symbols"] if not symbol[1]]
    for k in range(rng.integers(1, 6)):
        name, rank = draws.pick(rng, automaton["symbols"] if k else leaves)
        nodes.append([name, rng.integers(max(k - 2, 0), k or 1, rank).tolist()])
    record = record | {"automaton": draws.always(automaton, 0), "verdict": "refuted", "proofs": []}
    output, logits, _ = miss(record, nodes)
    wanted = np.where(np.arange(len(logits)) == output, 1, -1) * rng.uniform(0.5, 2, len(logits))
    hair = rng.choice([-1, 1]) * 10 ** rng.uniform(-10, -2)
    if half := network["readout"] == "argmax" or rng.random() < 0.3:
        wanted[-1] = hair + (wanted[0] if network["readout"] == "argmax" else 0)
    last = len(network["head"]) - 1
    shift = {"operation": "constant", "inputs": [], "array": "shift"}
    head = [*network["head"], shift, {"operation": "add", "inputs": [last, last + 1]}]
    weights = network["weights"] | {"shift": np.clip(wanted - logits, -1e3, 1e3).tolist()}
    record["network"] = network | {"head": head, "weights": weights}
    worst = miss(record, nodes)[2]
    eps = 0.5 if half else min(worst * (1 + hair), 0.5)
    valid = _valid(record | {"refutation": {"eps": eps, "gain": None, "nodes": nodes}})
    counts.update(["cases", f"refutations {'accepted' if valid else 'rejected'}"])
    claimed = output >= 0 and (record["empty_word"] or bool(nodes[-1][1]))
    if claimed and abs(worst - eps) <= CLOSE * (1 + abs(logits).max()):
        counts["refutations too close for the oracle"] += 1
    elif valid != (claimed and worst > eps):
        counts["FAULT: the checker misjudged a refutation"] += 1
