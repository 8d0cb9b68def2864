"""Time `symta tables`, and its minimiser beside a golden-section search in mpmath.

Both find H and eps to the same digits. Only symta also proves them. The search runs on every
cell at 50 digits, and on one of them at 1,000. Run as `python benchmarks/tables.py`.
"""

import subprocess
import sys
import time
from decimal import Decimal

import mpmath

from symta.theory.tables import tables

SCALES = {1: 4, 2: 2, 3: 4, 4: 1, 5: 2}
FIRST_ORDER = (3, 5)
FLOOR_RATIO = 10
CASES = {50: (2, 1), 1000: (20, 100)}  # Digits: the limit in seconds, and the sample's stride.


def golden_section(table: int, states: int, rank: int, digits: int) -> tuple[Decimal, Decimal]:
    """A minimum is flat, so eps to `digits` digits takes twice as many in the values compared."""
    c = SCALES[table]
    K, p = (c * rank * states, 1) if table in FIRST_ORDER else (c * states**rank, rank)
    with mpmath.workdps(2 * digits + 20):

        def gain(eps: mpmath.mpf) -> mpmath.mpf:
            high = 1 - eps
            return c * mpmath.log(high / eps) / (1 - K * (1 - high**p))

        ratio, tolerance = (mpmath.sqrt(5) - 1) / 2, mpmath.mpf(10) ** -(digits + 3)
        low, high = mpmath.mpf(0), 1 - mpmath.root(1 - mpmath.mpf(1) / K, p)
        left, right = high - ratio * high, ratio * high
        at_left, at_right = gain(left), gain(right)
        while high - low > tolerance * high:
            if at_left < at_right:
                high, right, at_right = right, left, at_left
                left = high - ratio * (high - low)
                at_left = gain(left)
            else:
                low, left, at_left = left, right, at_right
                right = low + ratio * (high - low)
                at_right = gain(right)
        return Decimal(mpmath.nstr(at_left, digits)), Decimal(mpmath.nstr(left, digits))


def whole_process(digits: int) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "symta", "tables", "--json", "--digits", str(digits)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> int:
    missed = False
    print("digits  process (s)  limit (s)  symta (s)  golden section (s)  ratio  floor")
    for digits, (limit, stride) in CASES.items():
        process = min(whole_process(digits) for _ in range(3))
        start = time.process_time()
        cells = tables(digits).cells
        ours = time.process_time() - start
        sample = cells[stride // 3 :: stride]
        start = time.process_time()
        found = [golden_section(cell.table, cell.states, cell.rank, digits) for cell in sample]
        theirs = (time.process_time() - start) * len(cells) / len(sample)
        for cell, (gain, eps) in zip(sample, found, strict=True):
            if gain != cell.least.gain or (cell.least.attained and eps != cell.least.eps):
                raise SystemExit(f"the two disagree at {digits} digits on {cell}")
        print(
            f"{digits:6}  {process:11.2f}  {limit:9}  {ours:9.3f}  {theirs:18.2f}  "
            f"{theirs / ours:5.0f}  {FLOOR_RATIO:5}"
        )
        missed |= process > limit or theirs < FLOOR_RATIO * ours
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
