"""Train seeded tree networks on Boolean formulas and arithmetic modulo 3, and judge each.

python -m benchmarks.trees [--units 8 16 32] [--seeds 0] [--steps 1500] [--effort 1]
"""

import argparse
import time
from itertools import product

import torch

import symta
from tests.prover.trained_trees import BOOLEAN, MODULO_3, trained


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
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--effort", type=float, default=1.0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    print("| Automaton | Cell | Units | Seed | Verdict | CPU seconds |\n|---|---|--:|--:|---|--:|")
    cases = product((BOOLEAN, MODULO_3), ("tanh", "lstm"), options.units, options.seeds)
    for automaton, kind, units, seed in cases:
        model, start = trained(automaton, kind, units, seed, options.steps), time.process_time()
        judged = symta.certify(automaton, weights=(model.cell, model.head), effort=options.effort)
        row = (
            automaton.name,
            kind,
            units,
            seed,
            outcome(judged),
            f"{time.process_time() - start:.1f}",
        )
        print(f"| {' | '.join(map(str, row))} |", flush=True)
