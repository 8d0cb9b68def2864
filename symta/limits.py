"""The sizes past which input is refused. docs/limits.md lists them for users."""

MAX_RANK = 64
MAX_STATES = 1_000_000
MAX_RULES = 5_000_000
MAX_AUTOMATON_BYTES = 256 * 2**20
MAX_CERTIFICATE_BYTES = 512 * 2**20
MAX_WEIGHT = 2.0**40
DETERMINISATION_BUDGET = 100_000_000  # Steps of the subset construction; users can raise it.
MAX_UNFOLDING = 50_000_000  # Nodes plus links between them.
MAX_BITS = 100_000
MAX_DIGITS = 10_000  # Of one figure in `symta tables`.
MAX_TABLE_CELLS = 100_000
MAX_TABLE_DIGITS = 5_000_000  # Cells times digits.
MAX_FIRST_ORDER_UNITS = 200_000
MAX_STOCK_UNITS = 2_000
MAX_SPARE_UNITS = 1_000
MAX_EXTRACTED_STATES = 10_000
MAX_NETWORK_ENTRIES = 20_000_000  # Symbols times units.
MAX_DENSE_WEIGHTS = 2**25  # Numbers in the arrays of one file of weights.
MAX_WEIGHT_FILE_BYTES = 512 * 2**20  # Packed or unpacked.
LEAST_EPS = 1e-280
MAX_INPUT_BYTES = 256 * 2**20  # One input of `run`. A file of inputs may be any size.
MAX_DRAWN_NODES = 2_000  # In the drawing of a trace.
MAX_SAMPLE = 50_000_000  # The largest input's size, times the inputs or a word automaton's rules.
MAX_COQ_STEPS = 100_000_000  # Units times rules and units, plus 100 for each number.
MAX_COQ_SECONDS = 3_600  # One run of coqc.
