"""The names that options may take. The command line lists them without loading the library."""

from symta.checker.arithmetics import ROUNDING
from symta.theory import strategies

ENCODINGS = tuple(strategies.ENCODINGS)
SCALINGS = (*strategies.SCHEMES, "tight", "tuned")
SIGMOIDS = tuple(strategies.REACHES)
DTYPES = tuple(ROUNDING)
NONLINEARITIES = ("tanh", "relu")
CELLS = ("rnn", "gru", "lstm")
