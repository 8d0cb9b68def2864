"""Tables 1-5 as the paper prints them, and how a printed figure stands to the true one."""

from enum import StrEnum
from fractions import Fraction
from itertools import product

from symta.theory.exact import Bounds

STATES = (2, 3, 4, 5)
RANKS = (1, 2, 3, 4, 5)
LAST_PLACE = Fraction(1, 100)

# A table to each paragraph, with a row for each n_X and a column for each M.
_FIGURES = """
    18.29 25.20 30.36 34.84 38.95
    20.39 29.03 35.90 42.09 47.89
    21.84 31.80 39.77 47.14 54.13
    22.94 33.72 42.73 51.03 58.93

     7.18 10.91 13.56 15.84 17.93
     8.37 12.88 16.38 19.51 22.43
     9.15 14.24 18.33 22.05 25.57
     9.73 15.28 19.83 24.01 27.96

    18.29 21.84 23.83 25.21 26.27
    20.39 23.83 25.77 27.13 28.18
    21.84 25.21 27.13 28.48 29.52
    22.94 26.27 28.18 29.52 30.54

     2.00  4.56  5.95  7.12  8.18
     3.12  5.60  7.40  8.98  9.69
     3.59  6.30  8.39 10.26 12.03
     3.93  6.83  9.14 11.25 13.24

     7.18  9.15 10.20 10.92 11.47
     8.37 10.20 11.21 11.92 12.45
     9.15 10.92 11.92 12.61 13.14
     9.73 11.47 12.45 13.14 13.67
"""
PRINTED = dict(zip(product(range(1, 6), STATES, RANKS), _FIGURES.split(), strict=True))


class Agreement(StrEnum):
    ROUNDED_UP = "rounded up"  # The paper's practice, and safe.
    ROUNDED_DOWN = "rounded down"  # Just below the infimum, so it fails the condition.
    LIMIT = "limit"  # The infimum itself, which fails the strict condition.
    MISPRINT = "misprint"  # Neither neighbour of the infimum at two decimals.


def agreement(printed: str, gain: Bounds) -> Agreement:
    figure = Fraction(printed)
    if gain.lower == figure == gain.upper:
        return Agreement.LIMIT
    if figure - LAST_PLACE < gain.lower and gain.upper < figure:
        return Agreement.ROUNDED_UP
    if figure < gain.lower and gain.upper < figure + LAST_PLACE:
        return Agreement.ROUNDED_DOWN
    if gain.upper <= figure - LAST_PLACE or figure + LAST_PLACE <= gain.lower:
        return Agreement.MISPRINT
    raise ArithmeticError(f"the enclosure is too wide to compare with {printed}")
