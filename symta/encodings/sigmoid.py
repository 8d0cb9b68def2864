"""From threshold units to sigmoid units (Carrasco and Forcada, section 5)."""

import dataclasses

from msgspec.structs import replace

from symta.certificates.model import Problem
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork


def analog(problem: Problem, activation: str, shift: float = 0.0) -> Problem:
    """The sigmoid network of gain 1. Šíma's construction shifts every bias by xi/2 (eq. 26)."""
    network = problem.network
    if isinstance(network, HighOrderNetwork):
        biases = tuple((rank, bias + shift) for rank, bias in network.ranked_biases)
        network = replace(network, activation=activation, ranked_biases=biases)
    elif isinstance(network, FirstOrderNetwork):
        network = replace(
            network,
            activation=activation,
            readout=activation,
            ranked_weights=tuple(
                replace(w, biases=w.biases + shift) for w in network.ranked_weights
            ),
            output_biases=network.output_biases + shift,
        )
    return dataclasses.replace(problem, network=network)
