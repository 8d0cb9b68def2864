"""A network whose every weight is its address in one table, which a runtime fills and may change.

The table holds 0, 1 and then the stored arrays, flattened. So those two constants are themselves.
"""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np

from symta.interop.adopt import adopt
from symta.interop.weight_files import DESCRIPTION
from symta.networks.weights import Network

CONSTANTS = (0.0, 1.0)


def addressed(description: Mapping[str, Any], arrays: Mapping[str, Any]) -> Network:
    """It is read as users' weights are, so what runs is what `certify` would judge."""
    addresses, first = {}, len(CONSTANTS)
    for name, array in arrays.items():
        size = prod(array.shape)
        addresses[name] = np.arange(first, first + size, dtype=float).reshape(array.shape)
        first += size
    return adopt(addresses | {DESCRIPTION: dict(description)}, None)
