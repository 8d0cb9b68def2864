"""Compare a network that was read with what PyTorch computes."""

import numpy as np

import symta
from symta.networks.evaluate import Evaluator
from symta.structures.dag import Dag

LAST_B = symta.load("regex:(a|b)*b")
LENGTHS = (1, 2, 3, 4, 7, 17, 300)


def logits_of(network, letters):
    """In the order of the model's classes."""
    nodes = [("<start>", []), *((letter, [k]) for k, letter in enumerate(letters))]
    z = Evaluator(network).logits(Dag.from_nodes(nodes, network.symbols))[0]
    return z[[network.outputs.index(name) for name in network.provenance.outputs]]


def assert_computes(network, logits, view=lambda z: z, tolerance=1e-12):
    """`logits` takes a list of input numbers to the model's result on that word."""
    rng, names = np.random.default_rng(0), network.provenance.symbols
    numbers = [k for k, name in enumerate(names) if (name, 1) in network.symbols]
    for length in LENGTHS:
        word = rng.choice(numbers, length).tolist()
        wanted = logits(word).detach().double().numpy().ravel()
        found = logits_of(network, [names[k] for k in word])
        if len(wanted) == 1:
            assert found[0] == -found[1]
            found = found[1:]
        assert np.allclose(view(found), wanted, rtol=tolerance, atol=tolerance), word
