"""What the report says of each architecture. No other part of the report asks which it has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from symta.arrays import Floats
from symta.certificates.display.equations import Equations
from symta.networks.weights import FirstOrderNetwork, HighOrderNetwork, Network
from symta.report.exhibits import Row, Table, heads
from symta.report.latex import Tex, name
from symta.report.numbers import about, whole

MOST_VALUES, MOST_ROWS, DIGITS = 3, 24, 6


class Description(NamedTuple):
    architecture: str  # It names a template.
    weights: Table
    equations: Equations | None = None  # The paper's own are in their templates.


def describe(network: Network) -> Description:
    if isinstance(network, HighOrderNetwork):
        n, weights = len(network.states), network.weights
        kinds = [
            {
                "bias $b$": [bias[units] for bias in network.biases.values()],
                "default $d$": [w.default[units] for w in weights],
                "listed $w$": [w.values[(w.units >= n) == is_output] for w in weights],
            }
            for units, is_output in ((slice(n), False), (slice(n, None), True))
        ]
        return Description("high-order", _by_layer(*kinds))
    if isinstance(network, FirstOrderNetwork):
        state = {
            "bias $b$": [w.biases for w in network.ranked_weights],
            "symbol $U$": [network.label_weights],
            "child $X$": [w.values for w in network.ranked_weights],
        }
        output = {"bias $c$": [network.output_biases], "state $V$": [network.output_weights]}
        return Description("first-order", _by_layer(state, output))
    equations = Equations(network, network.symbols)
    rows = [_array_row(sign, arrays) for sign, arrays in equations.arrays.items()]
    rows.sort(key=lambda row: "W" not in row[0])  # Matrices, then vectors.
    table = _table(["", "Array", "Shape", "Values"], "llrl", [rows[:MOST_ROWS]], len(rows))
    return Description("graph", table, equations)


def resting_input(network: Network) -> float:
    """The largest |z| with exact one-hot inputs; in a first-order network, that of an output."""
    if isinstance(network, HighOrderNetwork):
        pairs = zip(network.symbols, network.weights, strict=True)
        z = [end + network.biases[symbol.rank] for symbol, w in pairs for end in w.extremes]
    else:
        assert isinstance(network, FirstOrderNetwork)
        z = [network.output_weights + network.output_biases[:, None]]
    return max((float(np.abs(part).max(initial=0)) for part in z), default=0.0)


def _by_layer(*layers: dict[str, list[Floats]]) -> Table:
    blocks = [
        [
            [units * (not k), Tex(kind), whole(sum(a.size for a in parts)), _values(parts)]
            for k, (kind, parts) in enumerate(kinds.items())
        ]
        for units, kinds in zip(("state", "output"), layers, strict=True)
    ]
    return _table(["Units", "Kind", "Stored", "Values"], "llrl", blocks)


def _array_row(sign: str, arrays: dict[str, Floats]) -> Row:
    (first, array), *others = arrays.items()
    more = f" and {whole(len(others))} more" if others else ""
    shape = r"\times".join(map(str, array.shape))
    return heads(f"${sign}$", name(first, 28) + more, f"${shape}$", _values([*arrays.values()]))


def _table(head: Row, columns: str, blocks: Sequence[Sequence[Row]], count: int = 0) -> Table:
    which = f"The first {MOST_ROWS} of {count} arrays of" if count > MOST_ROWS else "The"
    caption = f"{which} weights, to {DIGITS} digits. The certificate holds each one exactly."
    return Table(Tex(caption), columns, head, blocks, wide=bool(count))


def _values(parts: list[Floats]) -> Tex:
    """The distinct values if they are few, and otherwise their range."""
    values = np.unique(np.concatenate([[], *map(np.ravel, parts)]))
    if len(values) > MOST_VALUES:
        return Tex(f"from {about(values[0], DIGITS)} to {about(values[-1], DIGITS)}")
    return Tex(", ".join(dict.fromkeys(about(value, DIGITS) for value in values)))
