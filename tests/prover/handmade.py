"""Small networks with known behaviour, and a plain evaluation of eqs. 4-8 to judge them by."""

import numpy as np

import symta
from symta.networks.dense import columns_of, to_arrays
from symta.networks.weights import HighOrderNetwork
from tests.random_automata import reference_run


def arrays_of(network, change=lambda weights: weights):
    """The arrays of an .npz file, with `change` applied to the weights."""
    names = {"states": list(network.states), "outputs": list(network.outputs)}
    weights = {name: change(array) for name, array in to_arrays(network).items()}
    return weights | names | {"symbols": list(columns_of(network.symbols))}


def noisy(network, deviation, seed=0):
    random = np.random.default_rng(seed)
    return arrays_of(network, lambda w: w + deviation * random.standard_normal(w.shape))


def disguised(network, seed=0):
    """Each unit twice, under other names and with noise: right, but with no one-hot states."""
    arrays, n = arrays_of(network), len(network.states)
    twice, random = np.random.default_rng(seed).permutation(2 * n) % n, np.random.default_rng(seed)
    for name, array in to_arrays(network).items():
        reads = {"W": range(1, array.ndim - 1), "X": [2], "V": range(1, max(array.ndim - 1, 2))}
        if name == "V0":
            reads = {}
        for axis in reads.get(name[0], ()):
            array = array.take(twice, axis) / 2
        if name[0] in "WbUX":
            array = array.take(twice, int(name[0] == "X"))
        arrays[name] = array + 0.02 * random.standard_normal(array.shape)
    return arrays | {"states": [f"h{k}" for k in range(2 * n)]}


def leaky_memory(leak):
    """One tanh unit should hold "the last letter other than w was s" through any number of w.

    Under w it maps x to tanh(2x - t - leak), where t is the bias at which its upper fixed point
    vanishes. So it is right if leak < 0, and otherwise forgets after about 4 / sqrt(leak) letters.
    """
    moves = {(q, a): {"s": "on", "r": "off", "w": q}[a] for q in ("on", "off") for a in "srw"}
    automaton = symta.from_word_table("off", moves, accepting=["on"])
    tangent = 2**0.5 - np.arctanh(0.5**0.5)
    return automaton, {
        "symbols": ["<start>", "s", "r", "w"],
        "states": ["memory"],
        "outputs": ["accept", "reject"],
        "activation": "signed-tanh",
        "readout": "logistic",
        "U0": np.array([[-6.0, 0, 0, 0]]),
        "X0": np.zeros((0, 1, 1)),
        "b0": np.zeros(1),
        "U1": np.array([[0, 6.0, -6.0, -tangent - leak]]),
        "X1": np.full((1, 1, 1), 2.0),
        "b1": np.zeros(1),
        "V": np.array([[4.0], [-4.0]]),
        "c": np.zeros(2),
    }


def worst_errors(certificate, nodes, scale=1.0):
    """At each node, the largest error of a claimed unit, with every weight times `scale`."""
    network, errors, vectors = certificate.network, [], []
    a = {name: scale * array for name, array in to_arrays(network).items()}
    columns, run = columns_of(network.symbols), reference_run(certificate.automaton, nodes)
    g = np.tanh if network.activation == "signed-tanh" else _logistic
    for (name, children), (state, output) in zip(nodes, run, strict=True):
        m, k = len(children), columns[name]
        if isinstance(network, HighOrderNetwork):
            w, v = a[f"W{m}"][..., k], a[f"V{m}"][..., k]
            for child in reversed(children):
                w, v = w @ vectors[child], v @ vectors[child]
            x, y = g(w + a[f"b{m}"]), g(v + a[f"c{m}"])
        else:
            z = sum(a[f"X{m}"][p] @ vectors[child] for p, child in enumerate(children))
            x = g(z + a[f"U{m}"][:, k] + a[f"b{m}"])
            y = _logistic(a["V"] @ x + a["c"])
        vectors.append(x)
        error = abs(y - (np.arange(len(y)) == output)).max()
        if certificate.problem.scope == "outputs":
            error *= output >= 0
        elif certificate.problem.labelling == "states":
            error = max(error, abs(x - (np.arange(len(x)) == state)).max())
        else:
            error = max(
                error, abs(x - (np.arange(len(x)) == _rule(certificate, name, children, run))).max()
            )
        errors.append(error)
    return np.array(errors)


def _rule(certificate, name, children, run):
    automaton = certificate.automaton
    rules = [
        (symbol.name, row)
        for symbol, rules in zip(automaton.symbols, automaton.rules, strict=True)
        for row in rules.children.tolist()
    ]
    key = name, [run[child][0] for child in children]
    return rules.index(key) if key in rules else -1


def _logistic(z):
    return (1 + np.tanh(z / 2)) / 2
