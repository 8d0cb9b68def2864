"""Section 6 of proofs/soundness.md written out again, for one edge, with no care for speed."""

from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from symta.checker.cells.functions import strip

OWN = 2.0**-29  # The checker's allowance for its own rounding.
LEAST = 2.0**-40  # Added to each weight of Lemma 8.


class Form(NamedTuple):
    c: np.ndarray
    M: dict
    e: np.ndarray
    low: np.ndarray
    high: np.ndarray
    curved: bool

    @property
    def reach(self):
        return self.e + sum(norm(M, axis=1) for M in self.M.values())

    @property
    def size(self):
        return 1 + abs(self.c) + self.reach

    @property
    def most(self):
        return np.maximum(abs(self.low), abs(self.high))

    def cut(self):
        low = np.maximum(self.low, self.c - self.reach)
        high = np.minimum(self.high, self.c + self.reach)
        box = {} if self.M else {"c": (low + high) / 2, "e": (high - low) / 2}
        return self._replace(low=low, high=high, **box)

    def entries(self, chosen):
        c, e, low, high = (part[chosen] for part in (self.c, self.e, self.low, self.high))
        return Form(c, {k: M[chosen] for k, M in self.M.items()}, e, low, high, self.curved)


def gamma(theta):
    return theta / (1 - theta)


def linear(*terms):
    """The matrices of a sum of forms, each times a matrix or a vector's diagonal."""
    maps = [(np.diag(W) if W.ndim == 1 else W, x) for W, x in terms]
    keys = {k for _, x in terms for k in x.M}
    return {k: sum(W @ x.M[k] for W, x in maps if k in x.M) for k in keys}


def crossed(a, b):
    pairs = [(a.M[k], b.M[k]) for k in a.M if k in b.M]
    sigma = sum((p * q).sum(axis=1) for p, q in pairs) / 2
    return sigma, a.reach * b.reach - sum(norm(p, axis=1) * norm(q, axis=1) for p, q in pairs) / 2


def joined(parts):
    shapes = {k: M.shape[1] for x in parts for k, M in x.M.items()}
    M = {
        k: np.vstack([x.M.get(k, np.zeros((len(x.c), n))) for x in parts])
        for k, n in shapes.items()
    }
    c, e, low, high = np.hstack([[x.c, x.e, x.low, x.high] for x in parts])
    return Form(c, M, e, low, high, any(x.curved for x in parts))


class Lemma7:
    """`stored` says whether the type holds an array, and `rank` is m for the paper's networks."""

    def __init__(self, graph, rounding, stored, r_w, rank):
        self.graph, self.t, self.stored, self.r_w, self.rank = graph, rounding, stored, r_w, rank
        self.v = rounding.u + 2 * rounding.u_a

    def computed(self, c, M, e, ends, bulk, error, curved=True):
        error = (1 + OWN) * error + (OWN + 8 * self.t.eta) * bulk
        low, high = np.min(ends, axis=0) - error, np.max(ends, axis=0) + error
        return Form(c, M, e + error, low, high, curved).cut()

    def run(self, cell, children, turning):
        forms = []
        for op in cell:
            for k, matrix in zip(op.inputs, getattr(op, "matrices", ()), strict=False):
                if turning and matrix is not None and (x := forms[k]).M and x.curved:
                    M = x.M | {f"radius {k}": (1 + OWN) * np.diag(np.sqrt(x.e * x.e.sum()))}
                    forms[k] = x._replace(M=M, e=OWN * x.size, curved=False).cut()
            forms.append(self.operation(op, [forms[k] for k in op.inputs], children))
        return forms[-1]

    def operation(self, op, x, children):
        match type(op).__name__:
            case "Child":
                return children[op.position]
            case "Constant":
                return self.constant(op.of(self.graph.weights))
            case "Affine":
                return self.affine([*zip(map(self.matrix, op.matrices), x, strict=True)])
            case "Activation":
                return self.activation(op.function, *x)
            case "Slice":
                return x[0].entries(slice(op.start, op.stop))
            case "Concatenate":
                return joined(x)
            case "Products":
                return self.products(op, x)
            case name:
                return getattr(self, name.lower())(*x)

    def matrix(self, m):
        if m is None or isinstance(m, str):
            return self.graph.weights.get(m)
        W = np.zeros(m.shape)
        np.add.at(W, (m.rows, m.columns), m.values)
        return W

    def constant(self, w):
        error = self.r_w + self.v * abs(w) * (not self.stored(w))
        return self.computed(w, {}, 0 * w, [w], 1 + abs(w), error, curved=False)

    def affine(self, terms, default=0.0):
        t, K, m = self.t, len(terms), self.rank
        A = 4 + K + sum(len(x.c) for W, x in terms if W is not None) + m * len(self.graph.states)
        mu = S = P = bulk = c = e = low = high = 0
        maps = [(np.eye(len(x.c)) if W is None else W, x) for W, x in terms]
        for (given, _), (W, x) in zip(terms, maps, strict=True):
            counted = abs(W) + (0 if given is None else 2 * abs(default))
            ends = np.array([W * x.low, W * x.high])
            least, most = ends.min(axis=0).sum(axis=1), ends.max(axis=0).sum(axis=1)
            c, e, low, high = c + W @ x.c, e + abs(W) @ x.e, low + least, high + most
            S, P, bulk = S + counted @ x.most, P + np.maximum(-least, most), bulk + counted @ x.size
            if given is not None:
                rounded = self.v * counted @ x.most + t.eta * x.most.sum()
                mu += self.r_w * x.most.sum() + rounded * (not self.stored(W))
                bulk += counted @ x.most
        more = 3 * m + 5 if m else 0
        wide = gamma(A * t.u_a + more * t.u) * (S + mu)
        underflow = 4 * t.eta * (K + more * A) * (1 + bulk)
        error = mu + wide + gamma(K * t.u) * (P + mu + wide) + underflow
        curved = any(x.curved for _, x in terms)
        return self.computed(c, linear(*maps), e, [low, high], 1 + bulk, error, curved)

    def add(self, a, b):
        ends, one = [a.low + b.low, a.high + b.high], np.ones(len(a.c))
        exact = a.c + b.c, linear((one, a), (one, b)), a.e + b.e, ends, a.size + b.size
        return self.computed(*exact, self.v * np.abs(ends).max(axis=0), a.curved or b.curved)

    def multiply(self, a, b):
        (sigma, rho), ends = crossed(a, b), [x * y for x, y in product(a[3:5], b[3:5])]
        exact = a.c * b.c + sigma, linear((b.c, a), (a.c, b)), abs(b.c) * a.e + abs(a.c) * b.e + rho
        return self.computed(*exact, ends, a.size * b.size, self.v * a.most * b.most)

    def blend(self, z, a, b):
        one, gap = np.ones(len(z.c)), b.c - a.c
        apart = Form(gap, linear((one, b), (-one, a)), a.e + b.e, None, None, True)
        sigma, rho = crossed(z, apart)
        M = linear((1 - z.c, a), (z.c, b), (gap, z))
        e = abs(1 - z.c) * a.e + abs(z.c) * b.e + abs(gap) * z.e + rho
        ends = [(1 - t) * x + t * y for t, x, y in product(z[3:5], a[3:5], b[3:5])]
        error = gamma(3 * self.v) * (a.most + z.most * (a.most + b.most))
        bulk = 2 * z.size * (a.size + b.size)
        return self.computed(a.c + z.c * gap + sigma, M, e, ends, bulk, error)

    def activation(self, name, z):
        slope, below, above, *ends = strip(name, z.low, z.high)
        c, e = slope * z.c + (below + above) / 2, slope * z.e + (above - below) / 2
        most = np.abs(ends).max(axis=0)
        error = self.v * most if name == "relu" else self.t.delta + self.t.u_s * most
        return self.computed(c, linear((slope, z)), e, ends, 2 * z.size, error)

    def products(self, op, x):
        n, one = op.states, np.ones(1)
        tuples = np.array(list(product(range(n), repeat=len(x))), int).T
        factors = [child.entries(column) for child, column in zip(x, tuples, strict=True)]
        P = reduce(self.multiply, factors) if x else Form(one, {}, 0 * one, one, one, False)
        terms = [(op.weights.matrix(n).T, P), (None, self.constant(op.biases))]
        z = self.affine(terms, op.weights.default[:, None])
        units = self.activation(op.function, z.entries(slice(n)))
        return joined([units, z.entries(slice(n, None))])


def of_region(key, low, high, centre, factor, scales):
    if not len(scales):
        return Form((low + high) / 2, {}, (high - low) / 2, low, high, False)
    exact = Form(centre / scales, {key: factor / scales[:, None]}, 0 * low, low, high, False)
    return exact._replace(e=OWN * exact.size).cut()


def shape_about(x, scales, centre):
    """The matrix of Lemma 8."""
    e, d = (x.e + OWN * x.size) * scales, (x.c * scales - centre)[:, None]
    pieces = [(M, norm(M) + LEAST) for M in [d, *(scales[:, None] * M for M in x.M.values())]]
    total = e.sum() + sum(p for _, p in pieces)
    return total * (np.diag(e) + sum(M @ M.T / p for M, p in pieces))


def margin(z, output, argmax, v):
    others = [y for y in range(len(z.c)) if y != output]
    if not argmax:
        return min([z.low[output], *-z.high[others]])

    def lead(y):
        reach = z.e[output] + z.e[y] + sum(norm(M[output] - M[y]) for M in z.M.values())
        best = max(z.c[output] - z.c[y] - reach, z.low[output] - z.high[y])
        return best - OWN * (z.size[output] + z.size[y]) - v * (z.most[output] + z.most[y])

    return min(map(lead, others), default=np.inf)
