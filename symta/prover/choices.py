"""The names that options may take. The command line lists them without loading the library."""

from symta.theory import strategies

ENCODINGS = tuple(strategies.ENCODINGS)
SCALINGS = (*strategies.SCHEMES, "tight", "tuned")
SIGMOIDS = tuple(strategies.REACHES)
DTYPES = ("real", "float64", "float32", "float16", "bfloat16")
