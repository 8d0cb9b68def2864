"""The metric in which regions are kept small: how much each entry of a vector matters later."""

import numpy as np

from symta.arrays import Floats
from symta.networks.evaluate import Evaluator

SAMPLES, WARM_UP, HORIZON = 16, 6, 3
LEAST_SCALE = 0.1
NUDGE = 1e-6


@np.errstate(all="ignore")
def sensitivities(evaluator: Evaluator, ranks: list[int]) -> Floats:
    """Root mean squares over a few levels of random inputs, scaled so that their own is about 1."""
    rng, n = np.random.default_rng(0), evaluator.width
    leaves = [evaluator.cell(f, np.arange(1), []) for f, rank in enumerate(ranks) if not rank]
    inner, effects = np.flatnonzero(ranks), np.zeros(n)
    for _ in range(SAMPLES if leaves and len(inner) else 0):
        x = sibling = leaves[rng.integers(len(leaves))]
        for level in range(WARM_UP + HORIZON):
            if level == WARM_UP:
                x = x + NUDGE * np.eye(n + 1, n, k=-1)
            symbol = rng.choice(inner)
            children = [sibling.repeat(len(x), axis=0)] * ranks[symbol]
            children[rng.integers(len(children))], sibling = x, x[:1]
            x = evaluator.cell(symbol, np.arange(len(x)), children)
            if level >= WARM_UP:
                effects += ((x[1:] - x[0]) ** 2).sum(axis=1)
    scales = np.sqrt(np.nan_to_num(effects / effects.mean(), nan=1.0, posinf=1.0))
    return np.maximum(scales, LEAST_SCALE).astype(np.float32).astype(float)
