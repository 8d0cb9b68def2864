"""Train seeded tree networks on Boolean formulas and arithmetic modulo 3, and judge each.

python -m benchmarks.trees [--units 8 16 32] [--noises 0 0.3] [--seeds 0] [--effort 1]

Noise also turns on a penalty that pulls the vectors of each state together.
"""

import argparse
import time
from itertools import product

import torch

import symta
from tests.prover.trained_trees import BOOLEAN, MODULO_3, trained

KINDS, STEPS = ("tanh", "lstm"), 800


def outcome(certificate):
    if certificate.verdict == "refuted":
        return f"refuted by {len(certificate.counterexample)} nodes"
    if certificate.verdict == "proved":
        return f"proved with {len(certificate.proofs[0].invariant.states)} regions"
    return f"undecided; proved to height {certificate.proved_to}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--units", type=int, nargs="+", default=[8, 16, 32])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--noises", type=float, nargs="+", default=[0, 0.3])
    parser.add_argument("--effort", type=float, default=1.0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    print(
        "| Automaton | Cell | Units | Noise | Seed | Verdict | CPU seconds |\n" + "|---" * 7 + "|"
    )
    settings = options.units, options.noises, options.seeds
    for automaton, kind, units, noise, seed in product((BOOLEAN, MODULO_3), KINDS, *settings):
        model, start = trained(automaton, kind, units, seed, STEPS, noise), time.process_time()
        keywords = {"outputs": automaton.outputs, "effort": options.effort}
        found = outcome(symta.certify(automaton, weights=(model.cell, model.head), **keywords))
        row = automaton.name, kind, units, noise, seed, found, f"{time.process_time() - start:.1f}"
        print(f"| {' | '.join(map(str, row))} |", flush=True)
