"""The network's weights as a table: each kind, how many are stored, and their values."""

from itertools import zip_longest

import numpy as np

from symta.arrays import Floats
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork, Network
from symta.report.exhibits import Table, heads
from symta.report.latex import Tex
from symta.report.numbers import about, whole

MOST_VALUES = 3
DIGITS = 6

Kinds = dict[str, list[Floats]]


def weights_table(network: Network) -> Table:
    layers = (
        _high_order(network) if isinstance(network, HighOrderNetwork) else _first_order(network)
    )
    halves = [[_cells(kind, parts) for kind, parts in kinds.items()] for kinds in layers]
    rows = [[*state, *output] for state, output in zip_longest(*halves, fillvalue=["", "", ""])]
    head = heads("State units", "Stored", "Values", "Output units", "Stored", "Values")
    caption = f"The weights, to {DIGITS} digits. The certificate holds each one exactly."
    return Table(Tex(caption), r"lrl@{\qquad}lrl", head, [rows])


def _cells(kind: str, parts: list[Floats]) -> list[str]:
    values = np.concatenate([[], *map(np.ravel, parts)])
    return [Tex(kind), whole(len(values)), _values(values)]


def _high_order(network: HighOrderNetwork) -> list[Kinds]:
    n = len(network.states)
    return [
        {
            "bias $b$": [bias[units] for bias in network.biases.values()],
            "default $d$": [w.default[units] for w in network.weights],
            "listed $w$": [w.values[(w.units >= n) == is_output] for w in network.weights],
        }
        for units, is_output in ((slice(n), False), (slice(n, None), True))
    ]


def _first_order(network: FirstOrderNetwork) -> list[Kinds]:
    by_rank = network.weights.values()
    return [
        {
            "bias $b$": [w.biases for w in by_rank],
            "symbol $U$": [network.label_weights],
            "child $X$": [w.values for w in by_rank],
        },
        {"bias $c$": [network.output_biases], "state $V$": [network.output_weights]},
    ]


def _values(values: Floats) -> Tex:
    """The distinct values if they are few, and otherwise their range."""
    found: list[float] = []
    rest = values
    while len(rest) and len(found) < MOST_VALUES:
        found.append(rest.min())
        rest = rest[rest > found[-1]]
    if len(rest):
        return Tex(f"from {about(found[0], DIGITS)} to {about(rest.max(), DIGITS)}")
    return Tex(", ".join(dict.fromkeys(about(value, DIGITS) for value in found)))


def resting_input(network: Network) -> float:
    """The largest |z| with exact one-hot inputs; in a first-order network, that of an output."""
    if isinstance(network, HighOrderNetwork):
        pairs = zip(network.symbols, network.weights, strict=True)
        z = [end + network.biases[symbol.rank] for symbol, w in pairs for end in w.extremes]
    else:
        z = [network.output_weights + network.output_biases[:, None]]
    return max((float(np.abs(part).max(initial=0)) for part in z), default=0.0)
