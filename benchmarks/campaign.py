"""Search for a false verdict among random networks. Run as `python -m benchmarks.campaign`."""

import argparse
import itertools
import sys
import time
from collections import Counter

from tests.soundness.campaign import family, faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0, help="of the first family")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    try:
        for seed in itertools.count(options.seed):
            if counts["cases"] >= options.cases:
                break
            try:
                found = family(seed)
            except Exception as error:
                found = Counter([f"FAULT: {error!r}"])
            counts += found
            for fault in faults(found):
                print(f"seed {seed}: {fault}", flush=True)
            if seed % 100 == 99:
                spent = f"{counts['cases']:,} cases, {time.process_time():.0f} s of CPU"
                print(spent, file=sys.stderr, flush=True)
    finally:
        for name, count in sorted(counts.items()):
            print(f"{name:<50} {count:>14,}")
    return int(bool(faults(counts)))


if __name__ == "__main__":
    sys.exit(main())
