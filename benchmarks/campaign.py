"""Search for a false verdict. Run as `python -m benchmarks.campaign`; see docs/assurance.md."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from math import ceil

from tqdm import tqdm

from tests.checker.oracle import checked
from tests.checker.samples import NAMES, sample
from tests.checker.tampering import assert_true, every_alteration
from tests.soundness.campaign import PROOFS, REFUTATIONS, family, faults


def alterations(name: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for certificate in every_alteration(sample(name)):
        if (result := checked(certificate)).valid:
            assert_true(certificate)
        outcome = "still valid" if result.valid else "rejected" if result.verdict else "malformed"
        counts.update(["alterations", outcome])
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0, help="of the first family")
    parser.add_argument("--alterations", action="store_true", help="alter certificates instead")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + ceil(options.cases / (PROOFS + REFUTATIONS)))
    jobs: dict[object, Callable[[], Counter[str]]] = {seed: partial(family, seed) for seed in seeds}
    if options.alterations:
        jobs = {name: partial(alterations, name) for name in NAMES}
    counts: Counter[str] = Counter()
    for name, job in tqdm(jobs.items(), disable=None):
        try:
            found = job()
        except Exception as error:
            found = Counter([f"FAULT: {error!r}"])
        counts += found
        for fault in faults(found):
            tqdm.write(f"{name}: {fault}")
    for name, count in sorted(counts.items()):
        print(f"{name:<55} {count:>14,}")
    return int(bool(faults(counts)))


if __name__ == "__main__":
    sys.exit(main())
