"""Section 5: evaluate one input between endpoints, until a unit is shown wrong, or all right."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from symta.checker import schema
from symta.checker.balls import FAR
from symta.checker.exact import FINE, Array, enclose
from symta.checker.operations import ARGMAX
from symta.checker.setting import Numbered, Rejected, Setting, require

PRECISIONS = (64, 256, 1024, 4096, 16384)

# Encloses the root's inputs, given the ratio, the bits, and an output to take from the others.
Root = Callable[[Any, Numbered, Fraction, int, int | None], Array]


def check_refutation(
    setting: Setting, refutation: schema.Refutation, ratio: Fraction, root: Root
) -> str:
    """Name a unit that is wrong at the root, when every weight and bias is scaled by `ratio`."""
    require(0 < refutation.eps <= 0.5, "the refutation's eps is not above 0 and at most 1/2")
    number = {symbol: i for i, symbol in enumerate(setting.automaton.symbols)}
    nodes = [(number[name, len(children)], children) for name, children in refutation.nodes]
    states: list[int] = []
    for symbol, children in nodes:
        label, output = setting.step(symbol, np.array([[states[c] for c in children]], int))[:, 0]
        states.append(setting.state_of[label])
    require(setting.all_units or output >= 0, "the refutation's root has no output to get wrong")
    claimed = setting.empty_word or nodes[-1][1]
    require(claimed, "the refutation is the empty word, which the claim leaves out")
    n, argmax = setting.n, setting.network.readout == ARGMAX
    high = np.append(np.arange(n) == label, np.arange(setting.outputs) == output)
    units = range(0 if setting.all_units else n, len(high))

    def wrong(unit: int, lead: int, bits: int, end: int) -> bool:
        """Does an input this far on the wrong side of 0 miss by too much?"""
        if lead == -FAR << bits:
            return False
        if argmax or refutation.eps == 0.5:
            return lead >= 0 and not (argmax and high[unit])
        name = setting.network.activation if unit < n else setting.network.readout
        miss = enclose(name, lead, 1 << bits, FINE + bits)[end]
        return Fraction(miss, 1 << FINE + bits) > Fraction(refutation.eps)

    for bits in PRECISIONS:
        z = root(setting, nodes, ratio, bits, output if argmax else None)
        least, most = np.where(high, -z[::-1], z)
        for unit in units:
            if wrong(unit, least[unit], bits, 0):
                return setting.unit(unit)
        doubt = any(wrong(unit, most[unit], bits, 1) for unit in units)
        require(doubt, "the network is right on the refutation's input")
    raise Rejected(f"{PRECISIONS[-1]} bits do not show the network wrong on the refutation's input")
