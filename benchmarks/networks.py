"""Judge the published networks of ../shared/corpus/networks, each in a process of its own.

    python benchmarks/networks.py RESULTS.jsonl [--known open closed] [--match lstm] [--effort 1]

Results are appended to the file, and a network that is already there is skipped.
"""

import argparse
import csv
import json
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import symta
from symta.checker.verify import check

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus" / "networks"


def corpus():
    with open(CORPUS / "index.csv", newline="") as index:
        return list(csv.DictReader(index))


def arguments(row):
    """The automaton, and the keywords of `certify`."""
    keywords = {name: row[name].split() for name in ("symbols", "outputs")}
    keywords["nonlinearity"] = row["cell"] if row["cell"] in ("tanh", "relu") else None
    keywords["weights"] = CORPUS / "models" / row["model"]
    return symta.load(CORPUS / "automata" / row["automaton"]), keywords


def pytorch_layers(row):
    import torch
    from torch import nn

    weights = torch.load(CORPUS / "models" / row["model"], map_location="cpu", weights_only=True)
    letters, units = len(row["symbols"].split()), int(row["units"])
    layer = {"gru": nn.GRU, "lstm": nn.LSTM}.get(row["cell"])
    layer = layer or partial(nn.RNN, nonlinearity=row["cell"])
    rnn = layer(letters, units, int(row["layers"]), batch_first=True)
    model = nn.ModuleDict({"rnn": rnn, "fc": nn.Linear(units, len(weights["fc.bias"]))})
    model.load_state_dict(weights)
    return model


def pytorch_model(row):
    """A function from a batch of words, as the letters' numbers, to each prefix's logits."""
    import torch

    model, one_hot = pytorch_layers(row), torch.eye(len(row["symbols"].split()))
    return torch.no_grad()(lambda words: model.fc(model.rnn(one_hot[torch.tensor(words)])[0]))


def judged(row, effort):
    """Times are of the processor. That of `certify` includes its own check."""
    automaton, keywords = arguments(row)
    model, start = pytorch_model(row), time.process_time()
    certificate = symta.certify(automaton, effort=effort, **keywords)
    middle = time.process_time()
    assert check(certificate.data).valid
    result = {
        "model": row["model"],
        "known": row["known"],
        "verdict": certificate.verdict,
        "proved_to": certificate.proved_to,
        "reason": certificate.origin.reason,
        "seconds": middle - start,
        "check_seconds": time.process_time() - middle,
        "file_mb": len(certificate.data) / 1e6,
        "memory_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
    }
    if certificate.verdict == "proved":
        result["regions"] = len(certificate.proofs[0].invariant.states)
        result["radius"] = certificate.robustness.weight_radius
    if word := certificate.counterexample_word:
        logits = model([[keywords["symbols"].index(letter) for letter in word]])[0, -1]
        result["length"] = len(word)
        result["fails_in_pytorch"] = keywords["outputs"][logits.argmax()] != certificate.expected
    return result


def print_table(results):
    print("| Networks | Count | Proved | Refuted | Undecided |\n|---|--:|--:|--:|--:|")
    for name, wrong in ("Known to be wrong", True), ("The others", False):
        verdicts = [r["verdict"] for r in results if (r["known"] == "wrong") == wrong]
        counts = (verdicts.count(verdict) for verdict in ("proved", "refuted", "undecided"))
        print(f"| {name} | {len(verdicts)} | {' | '.join(map(str, counts))} |")
    print("\n| Figure | Least | Median | Most |\n|---|--:|--:|--:|")
    fields = "length", "proved_to", "regions", "radius"
    for field in (*fields, "seconds", "check_seconds", "file_mb", "memory_mb"):
        if values := [r[field] for r in results if r.get(field) is not None]:
            print(f"| {field} | {min(values):.4g} | {median(values):.4g} | {max(values):.4g} |")
    failing = [r["fails_in_pytorch"] for r in results if "length" in r]
    print(f"\nCounterexamples that fail in PyTorch too: {sum(failing)} of {len(failing)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path)
    parser.add_argument("--known", nargs="+", default=["wrong", "closed", "open"])
    parser.add_argument("--match", default="", help="a part of the models' file names")
    parser.add_argument("--effort", type=float, default=1.0)
    options = parser.parse_args()
    options.results.touch()
    results = [json.loads(line) for line in options.results.read_text().splitlines()]
    done = {result["model"] for result in results}
    rows = [row for row in corpus() if row["known"] in options.known and row["model"] not in done]
    rows = [row for row in rows if options.match in row["model"]]
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for result in pool.map(partial(judged, effort=options.effort), rows):
            results.append(result)
            with open(options.results, "a") as file:
                print(json.dumps(result), file=file)
            print(
                f"{result['model']}: {result['verdict']} in {result['seconds']:.1f} s", flush=True
            )
    print_table(results)


if __name__ == "__main__":
    main()
