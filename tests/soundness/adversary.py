"""Try to break proved certificates by running eqs. 4-8 densely. It shares no code with symta.

The certificates have one automaton and one proof, and differ in their weights. Arrays of values
have the shape (network, node, unit). A node must meet the claim and also lie in the invariant,
which is a far sharper test.
"""

import itertools
from functools import cache

import numpy as np

from tests.checker.oracle import G, Model

TOLERANCE = 1e-11  # Float64 stands in for the reals.
SMALL, TUPLES, DEPTH = 300, 48, 40
SATURATED = 1e6


def bfloat16(values):
    bits = np.asarray(values, np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


# Each rounds to its type, and returns the type in which sums are accumulated.
STORED = {
    "real": np.float64,
    "float64": np.float64,
    "float32": np.float32,
    "float16": lambda values: np.float32(np.float16(values)),
    "bfloat16": bfloat16,
}


class Broken(AssertionError):
    pass


class Adversary:
    def __init__(self, certificates, rng):
        models = [Model(certificate) for certificate in certificates]
        self.model, self.rng, self.nodes = models[0], rng, 0
        (proof,) = certificates[0]["proofs"]
        (self.claim,), self.invariant = proof["claims"], proof["invariant"]
        self.stored = STORED[self.claim["arithmetic"]]
        self.layers = [
            [self.stored(np.stack(arrays)) for arrays in zip(*layers, strict=True)]
            for layers in zip(*(model.layers for model in models), strict=True)
        ]
        if not self.model.high_order:
            self.V = self.stored(np.stack([model.V.T for model in models]))
            self.c = self.stored(np.stack([model.c for model in models]))[:, None]
        self.step = cache(self.model.step)
        self.labels, self.low, self.high, self.pairs = self._regions()

    def attack(self):
        self.corners()
        self.deep(*self.small())

    def small(self):
        """Every input, height by height, while they are few. A height with too many is sampled."""
        labels, z = np.zeros(0, int), np.zeros((len(self.layers[0][0]), 0, self.model.n))
        for _ in range(6):
            labels, z = self.parents(self.plan(labels, SMALL), z)
            if len(labels) > SMALL // 2:
                break
        return labels, z

    def deep(self, labels, z):
        """Breed from each label's vectors of least margin, least and most total, and most noise."""
        kept = np.unique(labels)
        plans = [self.plan(np.repeat(kept, 4), TUPLES) for _ in range(3)]
        for plan in itertools.islice(itertools.cycle(plans), DEPTH):
            own, x = np.arange(self.model.n) == labels[:, None], self.model.g(z)
            weakest = np.where(own, z, -z).min(axis=2)
            scores = np.stack([weakest, x.sum(2), -x.sum(2), -(x * ~own).sum(2)], axis=2)
            places = (np.flatnonzero(labels == label) for label in kept)
            best = np.hstack([at[scores[:, at].argmin(axis=1)] for at in places])
            pool = np.take_along_axis(z, best[:, :, None], axis=1)
            labels, z = self.parents(plan, pool)
            labels, z = np.append(labels, np.repeat(kept, 4)), np.hstack([z, pool])

    def corners(self):
        """Children at corners of the invariant, whether or not an input leads there."""
        rows = np.repeat(np.arange(len(self.labels)), 12)
        labels, partner = self.labels[rows], self.invariant.get("partner", -1)
        own = np.arange(self.model.n) == labels[:, None]
        rising = self.rng.random(own.shape) < self.rng.choice([0, 0.5, 1], (len(rows), 1))
        rising ^= own & (self.rng.random((len(rows), 1)) < 0.5)
        z = np.where(rising, self.high[rows], self.low[rows])
        if partner >= 0:
            z[:, partner] = z[:, partner].clip(*(self.pairs[rows].T - (z * own).sum(axis=1)))
        inside = self.inside(labels, z[None])[0]
        z = np.broadcast_to(z[inside], (len(self.layers[0][0]), *z[inside].shape))
        self.parents(self.plan(labels[inside], SMALL), z)

    def plan(self, labels, most):
        """For each symbol, tuples of nodes (all, if at most `most`), and their results."""
        plan = []
        for symbol, m in enumerate(self.model.ranks):
            if (count := len(labels) ** m) <= most:
                tuples = np.indices([len(labels)] * m).reshape(m, count).T
            else:
                tuples = self.rng.integers(len(labels), size=(most, m))
                tuples[::4] = tuples[::4, :1]
            results = [self.step(symbol, tuple(row)) for row in labels[tuples].tolist()]
            plan.append((tuples, np.array(results, int).reshape(-1, 2)))
        return plan

    def parents(self, plan, z):
        """Run the planned nodes over children with the inputs z, and test each."""
        model, x = self.model, self.handed_on(z)
        inputs = [self.inputs(k, x, tuples) for k, (tuples, _) in enumerate(plan)]
        labels, outputs = np.vstack([results for _, results in plan]).T
        z, y = np.split(np.hstack(inputs), [model.n], axis=2)
        if not model.high_order:
            x = self.handed_on(z)
            y = self.disturbed(self.stored(x @ self.V) + self.c, 1 + abs(x).sum(2))
        self.nodes += z.shape[0] * z.shape[1]
        if not self.inside(labels, z).all():
            raise Broken("a node lies outside the invariant")
        if not self.miss(labels, outputs, z, y) <= self.claim["eps"] + TOLERANCE:
            raise Broken("a unit lies outside the tolerance")
        return labels, z

    def inputs(self, symbol, x, tuples):
        (b, W), stored = self.layers[symbol], self.stored
        children, shape = [x[:, column] for column in tuples.T], (len(b), len(tuples))
        if self.model.high_order:
            P = stored(np.ones((*shape, 1)))
            for child in children:
                P = stored(P[..., None] * child[:, :, None])
                P = P.reshape(*shape, P.shape[2] * P.shape[3])
            return self.disturbed(stored(P @ W) + b[:, None], 1 + abs(P).sum(2))
        rank = next(w for w in self.model.network["weights"] if w["rank"] == len(children))
        z, reach = b[:, None].repeat(len(tuples), 1), np.full(shape, 1.0 + len(rank["biases"]))
        for p, child in enumerate(children):
            z, reach = z + child @ W[:, p].swapaxes(1, 2), reach + abs(child).sum(2)
        return self.disturbed(z, reach)

    def disturbed(self, z, reach):
        """Move all of a unit's weights by the radius, to raise or to lower its input."""
        if radius := self.claim["weight_radius"]:
            z = z + radius * reach[..., None] * self.rng.choice([-1, 1], z.shape[1:])
        return self.stored(z)

    def handed_on(self, z):
        x = self.stored(self.model.g(z))
        if radius := self.claim["activation_radius"]:
            rising = self.rng.random(z.shape[1:]) < self.rng.choice([0, 0.5, 1], (z.shape[1], 1))
            x = x + np.where(rising, radius, -radius)
        return x

    def miss(self, labels, outputs, z, y):
        model = self.model
        readout = model.network.get("readout", model.network["activation"])
        right = np.arange(model.ny) == outputs[:, None]
        if readout == "argmax":
            misses = G[readout](np.float64(y) - (y * right).sum(2, keepdims=True)) * ~right
        else:
            misses = abs(self.stored(G[readout](y)) - np.float64(right))
        if not model.all_units:
            return misses[:, outputs >= 0].max(initial=0)
        own = np.float64(np.arange(model.n) == labels[:, None])
        return np.maximum(misses.max(initial=0), abs(self.stored(model.g(z)) - own).max(initial=0))

    def inside(self, labels, z):
        nodes, regions = np.nonzero(labels[:, None] == self.labels)
        z, own = np.float64(z[:, nodes]), np.arange(self.model.n) == labels[nodes, None]
        fits = (z >= self.low[regions] - TOLERANCE) & (z <= self.high[regions] + TOLERANCE)
        pair = (z * own).sum(2) + z[:, :, self.invariant.get("partner", -1)]
        low, high = self.pairs[regions].T
        fits = fits.all(axis=2) & (pair >= low - TOLERANCE) & (pair <= high + TOLERANCE)
        result = np.zeros((len(z), len(labels)), bool)
        present, starts = np.unique(nodes, return_index=True)
        result[:, present] = np.logical_or.reduceat(fits, starts, axis=1)
        return result

    def _regions(self):
        """Labels, ends and pairs. Bands are one unbounded region for each label."""
        model, invariant, free = self.model, self.invariant, (-np.inf, np.inf)
        if invariant["kind"] == "bands":
            tuples = sum(len(model.automaton["states"]) ** m for m in model.ranks)
            labels = np.arange(
                -(model.automaton["sink"] < 0 and len(model.table) < tuples), model.n
            )
            own = np.arange(model.n) == labels[:, None]
            low = np.where(own, invariant["floor"], -SATURATED)
            high = np.where(own, SATURATED, invariant["caps"])
            return labels, low, high, np.tile(free, (len(labels), 1))
        regions = invariant["regions"]
        pairs = np.array([region["pair"] or free for region in regions])
        ends = (np.array([region[key] for region in regions]) for key in ("label", "low", "high"))
        return *ends, pairs.clip([-np.inf, 0], [0, np.inf])
