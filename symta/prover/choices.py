"""The names that options may take. The command line lists them without loading the library."""

ENCODINGS = ("biased", "biasless", "first-order")
SCALINGS = ("sima", "exclusive", "tight", "tuned")
SIGMOIDS = ("logistic", "tanh", "arctan", "softsign", "hard-sigmoid")
DTYPES = ("real", "float64", "float32", "float16", "bfloat16")
