"""Search for a false verdict. Run as `python -m benchmarks.campaign`; see docs/assurance.md."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from math import ceil, log2
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from symta.checker.arithmetics import ROUNDING
from tests.checker import samples
from tests.checker.oracle import checked
from tests.checker.tampering import assert_true, every_alteration
from tests.soundness import campaign as one_hot
from tests.soundness.cells import campaign as cells
from tests.soundness.cells import kernels
from tests.soundness.cells.attack import attack

FAMILIES = {"cells": cells.family, "one-hot": one_hot.family}
FAMILY = 50  # Cases.


def alterations(name: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    of_cells = name.removeprefix("cells: ")
    for certificate in every_alteration((samples if name == of_cells else cells).sample(of_cells)):
        if (result := checked(certificate)).valid and name == of_cells:
            assert_true(certificate)
        elif result.valid:
            attack(certificate, np.random.default_rng(0))
        outcome = "still valid" if result.valid else "rejected" if result.verdict else "malformed"
        counts.update(["alterations", outcome])
    return counts


def activations() -> int:
    """Print each layer's worst error beside the one assumed."""
    worse = False
    for name, rounding in list(ROUNDING.items())[1:]:
        parts = kernels.points(getattr(torch, name), 2**24).split(2**18)
        for path in kernels.PATHS:
            error = max(kernels.worst_error(*path, z, rounding.u_s) for z in parts)
            found = f"2^{log2(error):.1f}" if error > 0 else "0"
            print(f"{name:<9} {' '.join(path):<13} {found:>9} of 2^{log2(rounding.delta):.0f}")
            worse |= not error <= rounding.delta
    return worse


def tally(job: Callable[[Any], Counter[str]], names: Iterable[object]) -> int:
    counts: Counter[str] = Counter()
    for name in tqdm(names, disable=None):
        try:
            found = job(name)
        except Exception as error:
            found = Counter([f"FAULT: {error!r}"])
        counts += found
        for fault in one_hot.faults(found):
            tqdm.write(f"{name}: {fault}")
    for name, count in sorted(counts.items()):
        print(f"{name:<55} {count:>14,}")
    return bool(one_hot.faults(counts))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*FAMILIES, "alterations", "activations"])
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0, help="of the first family")
    options = parser.parse_args()
    if options.part == "activations":
        return activations()
    if options.part == "alterations":
        return tally(alterations, [*samples.NAMES, *(f"cells: {name}" for name in cells.SAMPLES)])
    seeds = range(options.seed, options.seed + ceil(options.cases / FAMILY))
    return tally(FAMILIES[options.part], seeds)


if __name__ == "__main__":
    sys.exit(main())
