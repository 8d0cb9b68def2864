"""Rebuild proofs/examples/: a certificate for each bundled example that is small enough to keep."""

from pathlib import Path

import symta
from symta.examples import EXAMPLES

FOLDER = Path(__file__).resolve().parent / "examples"
TOO_LARGE = ("listops",)  # The tests certify it afresh.


def automata() -> dict[str, symta.Automaton]:
    return {name: symta.example(name) for name in EXAMPLES if name not in TOO_LARGE}


if __name__ == "__main__":
    for name, automaton in automata().items():
        certificate = symta.certify(automaton, bracket=name == "red_black")
        symta.write_certificate(certificate, FOLDER / f"{name}.json")
        print(certificate)
