"""Time `symta tables`, and its minimiser beside a golden-section search in mpmath.

Both find H and eps to the same digits. Only symta also proves them. The search runs on every
cell at 50 digits, and on one of them at 1,000.
"""

from decimal import Decimal
from functools import partial

import mpmath
from harness import SYMTA, main, speedup, time_call, time_process, took

from symta.theory.tables import tables

SCALES = {1: 4, 2: 2, 3: 4, 4: 1, 5: 2}
FIRST_ORDER = (3, 5)
FLOOR = 10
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


def command():
    for digits, (limit, _) in CASES.items():
        timing = time_process([*SYMTA, "tables", "--json", "--digits", digits], repeats=2)
        work = f"`symta tables`, 100 cells at {digits:,} digits"
        yield took(work, timing, limit)
    yield took("`symta derive`, every lemma", time_process([*SYMTA, "derive"]))


def search(cells, digits):
    for cell in cells:
        gain, eps = golden_section(cell.table, cell.states, cell.rank, digits)
        if gain != cell.least.gain or (cell.least.attained and eps != cell.least.eps):
            raise ArithmeticError(f"the two disagree at {digits} digits on {cell}")


def minimiser():
    """The first call also differentiates the conditions, which a process does once."""
    for digits, (_, stride) in CASES.items():
        ours = time_call(partial(tables, digits), repeats=1)
        cells = tables(digits).cells[stride // 3 :: stride]
        baseline = time_call(partial(search, cells, digits), repeats=1).times(stride)
        yield speedup(f"100 cells at {digits:,} digits, over golden section", ours, baseline, FLOOR)


if __name__ == "__main__":
    main(__doc__, command, minimiser)
