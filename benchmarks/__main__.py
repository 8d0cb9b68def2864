"""Time every feature beside its baselines, and print a Markdown table.

--only takes sections or whole modules. `weights` and `learning` are slow, and run only when named.
"""

import sys
from functools import partial
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))  # Each module is also a script of its own.

from harness import arguments, report

# A module, one of its functions, and the title of that function's table.
SECTIONS = (
    ("commands", "startup", "Start-up"),
    ("proving", "obligations", "One rigorous pass over all obligations"),
    ("proving", "timbuk", "The Timbuk corpus"),
    ("proving", "files", "From a file to a certificate"),
    ("proving", "judging", "Users' weights"),
    ("proving", "noisy_export", "Dense weights over many symbols"),
    ("learning", "refuting", "Refuting published networks"),
    ("learning", "words", "Extracting from published networks"),
    ("learning", "trees", "Extracting from tree networks"),
    ("commands", "features", "Each feature, in Python and as a command"),
    ("commands", "batch", "Many automata"),
    ("evaluation", "trees", "Running on trees"),
    ("evaluation", "words", "Running on words"),
    ("evaluation", "depth", "Running on deep inputs"),
    ("scale", "automata", "Large automata"),
    ("scale", "alphabets", "Large alphabets"),
    ("scale", "high_rank", "High ranks"),
    ("scale", "inputs", "Large inputs"),
    ("coq", "checking", "Checking with Coq"),
    ("tables", "command", "Tables and derivations"),
    ("tables", "minimiser", "The minimiser"),
    ("unfoldings", "training", "Training unfoldings"),
    ("weights", "artmc", "Weights: ARTMC"),
    ("weights", "forester", "Weights: Forester"),
    ("weights", "words", "Weights: word automata"),
)


def rows(module: str, function: str):
    return getattr(import_module(module), function)()


def main() -> int:
    names = {(module, f"{module}.{function}"): None for module, function, _ in SECTIONS}
    options = arguments(__doc__, dict.fromkeys(name for pair in names for name in pair))
    wanted = set(options.only or {module for module, _ in names} - {"weights", "learning"})
    sections = {
        title: partial(rows, module, function)
        for module, function, title in SECTIONS
        if wanted & {module, f"{module}.{function}"}
    }
    return report(sections, options.json)


if __name__ == "__main__":
    sys.exit(main())
