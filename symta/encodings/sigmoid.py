"""From threshold units to sigmoid units (Carrasco and Forcada, section 5)."""

from dataclasses import replace

from symta.certificates.model import Problem
from symta.networks.weights import HighOrderNetwork


def analog(problem: Problem, activation: str, shift: float = 0.0) -> Problem:
    """The sigmoid network of gain 1. Šíma's construction shifts every bias by xi/2 (eq. 26)."""
    network = problem.network
    if isinstance(network, HighOrderNetwork):
        biases = {rank: bias + shift for rank, bias in network.biases.items()}
        return replace(problem, network=replace(network, activation=activation, biases=biases))
    network = replace(
        network,
        activation=activation,
        readout=activation,
        weights={rank: replace(w, biases=w.biases + shift) for rank, w in network.weights.items()},
        output_biases=network.output_biases + shift,
    )
    return replace(problem, network=network)
