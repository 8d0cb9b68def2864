"""Between a margin on the units' inputs and a tolerance on their activations."""

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS, Activation
from symta.checker.arithmetics import ROUNDING
from symta.checker.operations import ARGMAX
from symta.limits import LEAST_EPS
from symta.networks.weights import Network

ROOM = 2.0**-29  # Relative; it covers the two additions here, and the checker's rounding.


def output_activation(network: Network) -> Activation:
    return ACTIVATIONS["logistic" if network.readout == ARGMAX else network.readout]


def eps_for(network: Network, margin: float, arithmetic: str) -> float:
    """An upper bound on g(-margin) + delta + u_s, for the state and the output units alike."""
    z, rounding = np.array([-margin]), ROUNDING[arithmetic]
    exact = float(np.max([g.enclose(z, z)[1] for g in _sigmoids(network)]))
    return max((exact + rounding.delta + rounding.u_s) * (1 + ROOM), LEAST_EPS)


def margin_for(network: Network, eps: float) -> float:
    """A margin just large enough for the tolerance `eps` over the reals."""
    z = min(g.inverse(np.array(eps * (1 - 2 * ROOM))).item() for g in _sigmoids(network))
    return max(-z * (1 + 2.0**-48), 2.0**-60)


def eps_within(limit: float, arithmetic: str) -> float:
    """A tolerance over the reals that stays below `limit` in that arithmetic."""
    return limit - ROUNDING[arithmetic].delta - ROUNDING[arithmetic].u_s - 2.0**-26


def _sigmoids(network: Network) -> set[Activation]:
    """A first-order read-out may have its own. Signed units and a graph's are never claimed."""
    readout = output_activation(network)
    both = {ACTIVATIONS.get(network.activation, readout), readout}
    return {g for g in both if g.range == (0.0, 1.0)}
