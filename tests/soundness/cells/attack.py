"""Try to break an accepted certificate, by running its network where the proof is weakest."""

from typing import NamedTuple

import numpy as np
import torch

from tests.soundness.adversary import Broken
from tests.soundness.cells.runtime import EXACT, activate, runtime

POINTS, BATCH = 60, 256  # In each region, and above each symbol.
ROUNDING = 1e-13  # Of the oracle's own float64, where it stands for the reals.


class Nodes(NamedTuple):
    states: np.ndarray
    regions: np.ndarray
    vectors: torch.Tensor


class Regions(NamedTuple):
    """Ellipsoids in boxes. Either may be the whole space."""

    states: np.ndarray
    low: np.ndarray
    high: np.ndarray
    centres: np.ndarray | None
    factors: np.ndarray | None
    targets: list

    @np.errstate(all="ignore")
    def hold(self, chosen, x):
        inside = ((self.low[chosen] <= x) & (x <= self.high[chosen])).all(axis=1)
        if self.factors is None:
            return inside
        u = np.linalg.inv(self.factors)[chosen] @ (x - self.centres[chosen])[..., None]
        return inside & ((u**2).sum(axis=(1, 2)) <= 1)

    def points(self, rng):
        """Boxes' corners, points a hair inside the ellipsoids' surfaces, and points between."""
        chosen = np.repeat(np.arange(len(self.states)), POINTS)
        low, high = self.low[chosen], self.high[chosen]
        x = np.where(rng.random(low.shape) < 0.5, low, high)
        if self.factors is not None:
            u = rng.normal(size=(*low.shape, 1))
            u /= np.linalg.norm(u, axis=1, keepdims=True) * (1 + 1e-10)
            surface = np.clip(self.centres[chosen] + (self.factors[chosen] @ u)[..., 0], low, high)
            x = np.where(self.hold(chosen, np.clip(x, -1e99, 1e99))[:, None], x, surface)
        x[::3] += rng.random((len(x) // 3, 1)) * (x[1::3] - x[::3])
        return chosen, x


def tables(automaton):
    """For each symbol, the state and the output by the children's states. The last place is -1."""
    sink, found = automaton["sink"], []
    for (_, rank), rules in zip(automaton["symbols"], automaton["rules"], strict=True):
        table = np.empty((*[len(automaton["states"]) + 1] * rank, 2), int)
        table[...] = sink, automaton["state_outputs"][sink] if sink >= 0 else -1
        for k, result in enumerate(zip(rules["targets"], rules["outputs"], strict=True)):
            table[*rules["children"][k * rank : (k + 1) * rank]] = result
        found.append(table)
    return found


def attack(record, rng):
    """Raise Broken if a claim or an invariant fails. Returns how many nodes were run."""
    return sum(
        _attack(record, proof, runtime(record, claim, rng), claim["eps"], rng)
        for proof in record["proofs"]
        for claim in proof["claims"]
    )


def miss(record, nodes):
    """Over the reals: the root's output, its logits, and how far the worst output is wrong."""
    run, done = runtime(record, EXACT, np.random.default_rng(0)), []
    symbols, moves = record["automaton"]["symbols"], tables(record["automaton"])
    for name, below in nodes:
        symbol = symbols.index([name, len(below)])
        state, output = moves[symbol][*(done[k][0] for k in below)]
        vector, logits = run.node(symbol, [done[k][1] for k in below], 1)
        done.append((state, vector))
    lead = _leads(record, logits.numpy(), np.array([output]))
    return output, logits[0].numpy(), float(_misses(record, torch.from_numpy(lead)))


def _attack(record, proof, run, eps, rng):
    """From the leaves and points of the regions, each round puts nodes above all earlier ones."""
    automaton, regions, total = record["automaton"], _regions(record, proof["invariant"]), 0
    moves, pools = tables(automaton), []
    silent = automaton["sink"] if [*automaton["state_outputs"], -1][automaton["sink"]] < 0 else -1
    if regions is not None:
        chosen, x = regions.points(rng)
        x = run.vectors(x)
        kept = regions.hold(chosen, x.double().numpy())
        pools.append(Nodes(regions.states[chosen[kept]], chosen[kept], x[kept]))
    for height in range(2 if regions is not None else proof["height"] + 1):
        below = _joined(pools)
        for symbol, (_, rank) in enumerate(automaton["symbols"]):
            if (below is None) if rank else height:
                continue
            count = BATCH if rank else 1 + 15 * bool(run.r_w or run.r_a)
            tuples = rng.integers(len(below.states) if rank else 1, size=(rank, count))
            tuples[1:, ::8] = tuples[:1, ::8]  # A DAG may use one child twice.
            result = moves[symbol][*(below.states[t] for t in tuples)]
            states, outputs = np.broadcast_to(result, (count, 2)).T
            vectors, logits = run.node(symbol, [below.vectors[t] for t in tuples], count)
            if rank or record.get("empty_word", True):
                _require_right(record, proof["margin"], eps, logits.to(run.dtype), outputs)
            kept, targets = states != silent, np.zeros(count, int)
            if regions is not None:
                targets += regions.targets[symbol][*(below.regions[t] for t in tuples)]
                inside = regions.hold(targets, vectors.double().numpy())
                if not (inside & (targets >= 0) & (regions.states[targets] == states))[kept].all():
                    raise Broken("a node leaves the invariant")
            pools.append(Nodes(states[kept], targets[kept], vectors[kept]))
            total += count
    return total


def _joined(pools):
    if not any(len(pool.states) for pool in pools):
        return None
    states, regions, vectors = zip(*pools, strict=True)
    return Nodes(np.concatenate(states), np.concatenate(regions), torch.cat(vectors))


def _require_right(record, margin, eps, logits, outputs):
    logits, outputs = logits[outputs >= 0], outputs[outputs >= 0]
    if not (_leads(record, logits.double().numpy(), outputs) >= margin - ROUNDING).all():
        raise Broken("an output lacks the margin")
    if (readout := _readout(record)) != "argmax":
        wanted = np.arange(logits.shape[1]) == outputs[:, None]
        if not (abs(activate(readout, logits).double().numpy() - wanted) <= eps + ROUNDING).all():
            raise Broken("an output misses the tolerance")


def _readout(record):
    return record["network"].get("readout") or record["network"]["activation"]


def _leads(record, logits, outputs):
    right = np.arange(logits.shape[1]) == outputs[:, None]
    if _readout(record) == "argmax":
        leads = np.where(right, np.inf, logits[np.arange(len(logits)), outputs, None] - logits)
    else:
        leads = np.where(right, logits, -logits)
    return leads.min(axis=1, initial=np.inf)


def _misses(record, leads):
    return activate(_readout(record).replace("argmax", "logistic"), -leads)


def _regions(record, invariant):
    ranks = [rank for _, rank in record["automaton"]["symbols"]]
    if invariant["kind"] == "ellipsoids":
        return _ellipsoids(record, invariant, ranks)
    if invariant["kind"] == "levels" or not (count := len(invariant["states"])):
        return None
    states, low, high = (np.array(invariant[name]) for name in ("states", "low", "high"))
    flat = np.split(invariant["targets"], np.cumsum([count**rank for rank in ranks]))
    targets = [part.reshape([count] * rank) for part, rank in zip(flat, ranks, strict=False)]
    if not (scales := np.array(invariant["scales"])).size:
        return Regions(states, low, high, None, None, targets)
    factors = _triangles(invariant["factors"], len(scales)) / scales[:, None]
    factors *= np.array(invariant["sizes"])[:, None, None]
    return Regions(states, low, high, invariant["centres"] / scales, factors, targets)


def _ellipsoids(record, invariant, ranks):
    labels, centres, shapes = (
        np.array([region[name] for region in invariant["regions"]])
        for name in ("label", "centre", "shape")
    )
    if record["labelling"] == "rules":
        rules = record["automaton"]["rules"]
        labels = np.array([*(q for each in rules for q in each["targets"]), -1])[labels]
    targets = [np.array(t if m else t[0]) for t, m in zip(invariant["targets"], ranks, strict=True)]
    factors, far = np.linalg.cholesky(_triangles(shapes, centres.shape[1])), np.inf + centres
    return Regions(labels, -far, far, centres, factors, targets)


def _triangles(rows, n):
    matrices = np.zeros((len(rows), n, n))
    matrices[:, np.tri(n, dtype=bool)] = rows
    return matrices
