"""proofs/soundness.md read naively, in floats and over every tuple. It shares no code with symta.

A certificate here is the plain value of its JSON.
"""

import itertools
import json
from functools import reduce

import numpy as np

from symta.checker.verify import check

G = {
    "logistic": lambda z: 0.5 + np.tanh(z / 2) / 2,
    "tanh": lambda z: 0.5 + np.tanh(z) / 2,
    "arctan": lambda z: 0.5 + np.arctan(z) / np.pi,
    "softsign": lambda z: 0.5 + z / (1 + np.abs(z)) / 2,
    "hard-sigmoid": lambda z: np.clip(z / 6 + 0.5, 0, 1),
    "signed-tanh": np.tanh,
}
G["argmax"] = G["logistic"]


def checked(certificate):
    return check(json.dumps(certificate).encode())


def plus(v):
    return np.maximum(v, 0)


def minus(v):
    return np.minimum(v, 0)


def products(xs):
    return reduce(np.multiply.outer, xs, np.ones(())).ravel()


def rows_of(flat, count, rank):
    return [tuple(flat[r * rank : (r + 1) * rank]) for r in range(count)]


class Model:
    def __init__(self, certificate):
        self.certificate = certificate
        self.automaton, self.network = certificate["automaton"], certificate["network"]
        self.n, self.ny = len(self.network["states"]), len(self.automaton["outputs"])
        self.ranks = [rank for _, rank in self.automaton["symbols"]]
        self.high_order = self.network["architecture"] == "high-order"
        self.all_units = certificate["scope"] == "all-units"
        self.g = G[self.network["activation"]]
        self.table, self.target = {}, {-1: -1}
        for symbol, rules in enumerate(self.automaton["rules"]):
            rows = rows_of(rules["children"], len(rules["targets"]), self.ranks[symbol])
            for row, target, output in zip(rows, rules["targets"], rules["outputs"], strict=True):
                label = len(self.table) if certificate["labelling"] == "rules" else target
                self.table[symbol, *row], self.target[label] = (label, output), target
        self.layers = [self._dense(symbol) for symbol in range(len(self.ranks))]
        if not self.high_order:
            self.V = np.array(self.network["output_weights"]).reshape(self.ny, self.n)
            self.c = np.array(self.network["output_biases"])

    def _dense(self, symbol):
        m, n, network = self.ranks[symbol], self.n, self.network
        if self.high_order:
            w, units = network["weights"][symbol], n + self.ny
            matrix = np.zeros((n,) * m + (units,)) + w["default"]
            tuples = rows_of(w["tuples"], w["count"], m)
            places = itertools.product(range(w["count"]), range(units))
            if w["rows"] is not None:
                places = zip(w["rows"], w["units"], strict=True)
            for (row, unit), value in zip(places, w["values"], strict=True):
                matrix[*tuples[row], unit] = value
            return np.array(dict(network["biases"])[m]), matrix.reshape(n**m, units)
        w, X = next(w for w in network["weights"] if w["rank"] == m), np.zeros((m, n, n))
        for p, i, pool, v in zip(w["positions"], w["units"], w["pools"], w["values"], strict=True):
            X[p, i, np.equal(network["pool_of"], pool)] = v
        return sum(map(np.array, w["biases"]), np.array(network["label_weights"][symbol])), X

    def step(self, symbol, labels):
        sink = self.automaton["sink"]
        otherwise = sink, self.automaton["state_outputs"][sink] if sink >= 0 else -1
        return self.table.get((symbol, *(self.target.get(q, q) for q in labels)), otherwise)

    def z(self, symbol, xs, ratio=1):
        """The inputs of the state units, then of the output units."""
        b, W = self.layers[symbol]
        if self.high_order:
            return ratio * (b + products(xs) @ W)
        z = ratio * (b + sum(X @ x for X, x in zip(W, xs, strict=True)))
        return np.concatenate([z, ratio * (self.c + self.V @ self.g(z))])

    def run(self, nodes, ratio=1):
        """The label, output and z at the root."""
        done = []
        for name, children in nodes:
            symbol = self.automaton["symbols"].index([name, len(children)])
            xs = [self.g(done[child][2][: self.n]) for child in children]
            labels = [done[child][0] for child in children]
            done.append((*self.step(symbol, labels), self.z(symbol, xs, ratio)))
        return done[-1]

    def miss(self, label, output, z):
        """The farthest that a unit in scope is from its value."""
        readout, n = self.network.get("readout", self.network["activation"]), self.n
        if output < 0 and not self.all_units:
            return 0
        if readout == "argmax":
            return G[readout](np.delete(z[n:], output) - z[n + output]).max(initial=0)
        misses = abs(G[readout](z[n:]) - (np.arange(self.ny) == output))
        if self.all_units:
            misses = np.append(misses, abs(self.g(z[:n]) - (np.arange(n) == label)))
        return misses.max(initial=0)

    def inputs(self, most=150):
        """The smallest inputs, as (nodes, label, output, z). Each node list ends at its root."""
        nodes, found, old = [], [], -1
        while old < len(found) < most:
            old, new = max(old, 0), len(found)
            for symbol, m in enumerate(self.ranks):
                tuples = itertools.product(range(new), repeat=m)
                fresh = (t for t in tuples if max(t, default=-1) >= old or new == 0)
                for children in itertools.islice(fresh, most // 2):
                    nodes.append([self.automaton["symbols"][symbol][0], list(children)])
                    xs = [self.g(found[child][3][: self.n]) for child in children]
                    result = self.step(symbol, [found[child][1] for child in children])
                    found.append((nodes[:], *result, self.z(symbol, xs)))
            old = new
        return found

    def worst_miss(self):
        return max((self.miss(*found[1:]) for found in self.inputs()), default=0)

    def ends(self, region, partner):
        """A region's activations and total, with Lemma 2."""
        low, high, g = self.g(np.array(region["low"])), self.g(np.array(region["high"])), self.g
        total = [low.sum(), high.sum()]
        if region["pair"] is not None:
            two, least = [region["label"], partner], region["low"][region["label"]]
            below, over = min(region["pair"][0], 0), max(region["pair"][1], 0)
            if least >= 0:
                total[0] += max(0, g(least) + g(below - least) - low[two].sum())
            if least >= over:
                total[1] += min(0, g(least) + g(over - least) - high[two].sum())
        return low, high, total

    def obligations(self, boxes):
        """For each symbol, tuple of regions and slice: label, output, bounds on z and the pair."""
        regions, partner = boxes["regions"], boxes["partner"]
        ends = [self.ends(region, partner) for region in regions]
        for symbol, m in enumerate(self.ranks):
            b, W = self.layers[symbol]
            for children in itertools.product(range(len(regions)), repeat=m):
                label, output = self.step(symbol, [regions[r]["label"] for r in children])
                lows, highs, totals = ([ends[r][k] for r in children] for k in range(3))
                if not self.high_order:
                    low = b + sum(plus(W[p]) @ lows[p] + minus(W[p]) @ highs[p] for p in range(m))
                    high = b + sum(plus(W[p]) @ highs[p] + minus(W[p]) @ lows[p] for p in range(m))
                    yield label, output, low, high, None
                    continue
                P, d = (products(lows), products(highs)), self.network["weights"][symbol]["default"]
                T, d = np.prod(np.reshape(totals, (m, 2)), axis=0), np.array(d)
                for start, end in itertools.pairwise([-np.inf, *boxes["cuts"], np.inf]):
                    if (piece := [max(start, T[0]), min(end, T[1])])[0] > piece[1]:
                        continue
                    termwise, total = _between(W, P), _between(W - d, P) + _scaled(d, piece)
                    z = b + _better(termwise, total)
                    pair = None
                    if min(label, partner) >= 0 and label != partner:
                        two = [label, partner]
                        excess = (W - d)[:, two].sum(axis=1)
                        pair = b[two].sum() + _between(excess, P) + _scaled(d[two].sum(), piece)
                    yield label, output, *z, pair

    def lemma_3(self, symbol, weights, a, s, s0, totals, caps):
        """Bounds on z for a tuple of states with these weights, or (None) an undefined child."""
        (b, W), m = self.layers[symbol], self.ranks[symbol]
        d = np.array(self.network["weights"][symbol]["default"])
        v = np.array([np.vstack([W, d]).min(0, initial=0), np.vstack([W, d]).max(0, initial=0)])
        cap = [max(t, default=0) for t in itertools.product(caps, repeat=m)]
        leak = np.array([cap @ minus(W - d), cap @ plus(W - d)])
        if weights is None:
            T0 = s0 * max(s0, totals[1]) ** (m - 1)
            one, two = T0 * v, _scaled(d, [0, T0]) + leak
        else:
            low, high = weights + ((1 + s / a) ** m - 1) * v
            one = np.array([_scaled(low, [a**m, 1])[0], _scaled(high, [a**m, 1])[1]])
            two = _scaled(d, np.power(totals, m)) + _scaled(weights - d, [a**m, 1]) + leak
        return b + _better(one, two)

    def band_obligations(self, floor, caps):
        """Label, output and bounds on z: by Lemma 3, or for first order from the corners."""
        a, c = self.g(np.array(floor)), self.g(np.array(caps))
        s, n = c.sum() - c.min(), self.n
        tuples = sum(len(self.automaton["states"]) ** m for m in self.ranks)
        partial = self.automaton["sink"] < 0 and len(self.table) < tuples
        if not self.high_order:
            regions = [
                {"label": j, "pair": None}
                | {"low": np.where(np.arange(n) == j, floor, -1e300)}
                | {"high": np.where(np.arange(n) == j, 1e300, caps)}
                for j in range(-partial, n)
            ]
            for label, output, low, high, _ in self.obligations(
                {"regions": regions, "partner": -1}
            ):
                x = self.ends(regions[label + partial], -1)[:2]
                y = self.c + _between(self.V.T, x)
                yield label, output, np.append(low, y[0]), np.append(high, y[1])
            return
        for symbol, m in enumerate(self.ranks):
            known = a, s, c.sum(), (a, 1 + s), c
            for row, states in enumerate(itertools.product(range(n), repeat=m)):
                weights = self.layers[symbol][1][row]
                yield *self.step(symbol, states), *self.lemma_3(symbol, weights, *known)
            if m and partial:
                yield -1, -1, *self.lemma_3(symbol, None, *known)

    def band_room(self, floor, caps, margin):
        """By how much the tightest obligation of the bands is met."""
        room = min(floor, -max(caps)) - margin
        for label, output, low, high in self.band_obligations(floor, caps):
            is_high = np.append(np.arange(self.n) == label, np.arange(self.ny) == output)
            over = low - np.append(np.full(self.n, floor), np.full(self.ny, margin))
            under = np.append(caps, np.full(self.ny, -margin)) - high
            room = min(room, np.where(is_high, over, under).min())
        return room

    def closed_boxes(self, partner=-1, cuts=(), pad=1e-4):
        """The least boxes that meet every obligation with `pad` to spare; None if they flip."""
        boxes = {"kind": "boxes", "partner": partner, "cuts": list(cuts), "closed_form": False}
        hulls, n = {}, self.n
        for _ in range(60):
            boxes["regions"] = [
                {"label": label, "low": low[:n].tolist(), "high": high[:n].tolist()}
                | {"pair": [low[n], high[n]] if len(low) > n else None}
                for label, (low, high) in hulls.items()
            ]
            grown = False
            for label, _, low, high, pair in self.obligations(boxes):
                low, high = low[:n], high[:n]
                if self.all_units and (np.where(np.arange(n) == label, low, -high) < 0.05).any():
                    return None
                if pair is not None:
                    low, high = np.append(low, pair[0]), np.append(high, pair[1])
                old = hulls.get(label, (np.inf, -np.inf))
                if (low - pad < old[0]).any() or (high + pad > old[1]).any():
                    hull = np.minimum(old[0], low - 2 * pad), np.maximum(old[1], high + 2 * pad)
                    hulls[label], grown = hull, True
            if not grown:
                return boxes
        return None


def _better(one, two):
    return np.array([np.maximum(one[0], two[0]), np.minimum(one[1], two[1])])


def _between(W, P):
    return np.array([P[0] @ plus(W) + P[1] @ minus(W), P[1] @ plus(W) + P[0] @ minus(W)])


def _scaled(w, ends):
    return np.array([np.minimum(w * ends[0], w * ends[1]), np.maximum(w * ends[0], w * ends[1])])
