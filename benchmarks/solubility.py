"""Ten-fold cross-validation of an inner and an outer network on aqueous solubility.

    python benchmarks/solubility.py delaney.csv --json

The networks see the molecular graph alone. They train for a fixed number of epochs and are then
tested once, so nothing is selected on a test fold. To compare settings, use --validate, which
scores on a fifth of each training set and leaves that set's test fold unread.
"""

import argparse
import csv
import io
import json
import math
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from tqdm import tqdm

from symta.errors import InputError, SymtaError
from symta.files import decode, read_bytes
from symta.unfold import Builder, Dense, Molecule, RecursiveNetwork, Unfolding, inner, outer
from symta.unfold.readouts import mean, total

SEED = 0
FOLDS = 10
VALIDATION_PARTS = 5

WIDTH, DEPTH = 64, 3
MEMBERS = {"inner": 1, "outer": 2}  # Networks averaged. An outer one costs half as much to train.
EPOCHS, BATCH = 60, 64
RATE, WEIGHT_DECAY = 5e-3, 0.5
DROPOUT = {"inner": 0.05, "outer": 0.0}  # Of the atoms' features.
PARTITIONS = 6  # Ways of cutting a training set into batches. Each is planned once, and reused.
TYPICAL_ATOMS = 10  # Keeps sums over atoms near the scale of means.

CELLS = {
    "embed": Dense(WIDTH, "relu"),
    "crawl": Dense(WIDTH, "relu"),
    "layer": Dense(WIDTH, "relu", residual=True),
    "atom": Dense(WIDTH, "relu"),
    "output": Dense(1, "identity", hidden=(WIDTH,)),
}


def unfold(molecule, approach):
    builder = Builder()
    x = builder.apply("embed", builder.inputs(molecule.atoms))
    if approach == "inner":
        states = inner.rooted(builder, x, molecule.graph)
    else:
        states = outer.layers(builder, x, molecule.graph, DEPTH, shared=False)[-1]
    atoms = builder.apply("atom", x, states)
    summaries = builder.divide(total(builder, atoms), TYPICAL_ATOMS), mean(builder, atoms)
    return builder.finish(builder.apply("output", *summaries))


def read_table(path):
    """The molecules and their solubilities. No other column is read."""
    rows = csv.DictReader(io.StringIO(decode(read_bytes(path, 2**28), path), newline=None))
    molecules, targets = [], []
    try:
        rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or ()]
        if any(rows.fieldnames.count(name) != 1 for name in ("smiles", "solubility")):
            raise ValueError("needs comma-separated columns, one named smiles and one solubility")
        for row in rows:
            if None in row or None in row.values():
                raise ValueError(f"expected {len(rows.fieldnames)} fields")
            molecules.append(Molecule.from_smiles(row["smiles"]))
            targets.append(float(row["solubility"]))
            if not math.isfinite(targets[-1]):
                raise ValueError("the solubility is not a finite number")
    except (ValueError, csv.Error) as error:
        raise InputError(str(error), path, max(rows.line_num, 1)) from None
    if len({molecule.smiles for molecule in molecules}) < FOLDS:
        raise InputError(f"needs at least {FOLDS} different molecules", path)
    return molecules, np.array(targets)


def assign_folds(keys, count):
    """A random fold for each row. Rows with equal keys share one."""
    distinct, group = np.unique(keys, return_inverse=True)
    return np.random.default_rng(SEED).permutation(len(distinct))[group] % count


def splits(keys, validate):
    """For each fold, the rows to train on and the rows to score."""
    folds = assign_folds(keys, FOLDS)
    for fold in range(FOLDS):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if validate:
            held = assign_folds(keys[train], VALIDATION_PARTS) == fold % VALIDATION_PARTS
            train, test = train[~held], train[held]
        yield train, test


def fit(parts, targets, epochs, dropout, seed):
    from symta.unfold.training import Trainable, torch

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    count = math.ceil(len(parts) / BATCH)
    partitions = [
        [
            (Unfolding.batch([parts[k] for k in rows]), torch.tensor(targets[rows]).float())
            for rows in np.array_split(random.permutation(len(parts)), count)
        ]
        for _ in range(min(PARTITIONS, epochs))
    ]
    model = Trainable(RecursiveNetwork.initialise(CELLS, partitions[0][0][0], seed))
    optimiser = torch.optim.AdamW(model.parameters(), RATE, weight_decay=WEIGHT_DECAY, fused=True)
    steps = epochs * count
    warm_then_cool = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(1, 20 * (step + 1) / steps) * (1 - step / steps)
    )
    for epoch in range(epochs):
        for k in random.permutation(count):
            batch, wanted = partitions[epoch % PARTITIONS][k]
            atoms = torch.from_numpy(batch.inputs["input"]).float()
            atoms = atoms * (torch.rand_like(atoms) >= dropout) / (1 - dropout)
            outputs = model(batch, {"input": atoms})[:, 0]
            optimiser.zero_grad()
            torch.nn.functional.smooth_l1_loss(outputs, wanted).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimiser.step()
            warm_then_cool.step()
    return model.network()


def predict(unfoldings, epochs, train, known, test):
    """Each approach's predictions for the rows `test`. The only targets here are the `known`."""
    centre, scale = known.mean(), known.std() or 1.0
    predictions = {}
    for approach, parts in unfoldings.items():
        taught, asked = [parts[k] for k in train], Unfolding.batch([parts[k] for k in test])
        members = [
            fit(taught, (known - centre) / scale, epochs, DROPOUT[approach], SEED + k)
            for k in range(MEMBERS[approach])
        ]
        predictions[approach] = centre + scale * np.mean([m(asked)[:, 0] for m in members], axis=0)
    return predictions | {"combined": (predictions["inner"] + predictions["outer"]) / 2}


def scores(predictions, truths):
    """The RMSE over all scored molecules, and within each fold."""
    squares = {
        name: [(fold[name] - truth) ** 2 for fold, truth in zip(predictions, truths, strict=True)]
        for name in predictions[0]
    }
    pooled = {name: math.sqrt(np.concatenate(folds).mean()) for name, folds in squares.items()}
    by_fold = {name: [math.sqrt(fold.mean()) for fold in folds] for name, folds in squares.items()}
    return pooled | {"by_fold": by_fold}


def cross_validate(path, jobs, epochs, validate):
    molecules, targets = read_table(path)
    unfoldings = {approach: [unfold(m, approach) for m in molecules] for approach in MEMBERS}
    keys = {"grouped": np.array([m.smiles for m in molecules]), "random": np.arange(len(targets))}
    found = {}
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        for scheme in keys:
            trains, tests = zip(*splits(keys[scheme], validate), strict=True)
            known = [targets[rows] for rows in trains]
            folds = pool.map(partial(predict, unfoldings, epochs), trains, known, tests)
            predictions = list(tqdm(folds, f"{scheme} folds", FOLDS))
            found[scheme] = scores(predictions, [targets[rows] for rows in tests])
            print(summary(f"{scheme} folds", found[scheme]), file=sys.stderr)
    grouped, random = found.values()
    return grouped | {
        "random_folds": random,
        "random_minus_grouped": {name: random[name] - grouped[name] for name in grouped["by_fold"]},
        "molecules": len(molecules),
        "distinct_molecules": len(set(keys["grouped"])),
        "scored_on": "validation" if validate else "test",
        "epochs": epochs,
        "seed": SEED,
    }


def summary(title, figures):
    rmse = (f"{name} {figures[name]:.3f}" for name in (*MEMBERS, "combined"))
    return f"{title}: {', '.join(rmse)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("csv", help="a table with the columns smiles and solubility")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--jobs", type=int, default=2, help="processes (default: 2)")
    parser.add_argument("--epochs", type=int, default=EPOCHS, help=f"default: {EPOCHS}")
    parser.add_argument("--validate", action="store_true", help="score inside the training folds")
    options = parser.parse_args()
    if min(options.jobs, options.epochs) < 1:
        parser.error("--jobs and --epochs must be at least 1")
    try:
        result = cross_validate(options.csv, options.jobs, options.epochs, options.validate)
    except SymtaError as error:
        parser.exit(2, f"error: {error}\n")
    if options.json:
        print(json.dumps(result))
    else:
        print(summary("RMSE, duplicates in one fold", result))
        print(summary("RMSE, plain random folds", result["random_folds"]))
        print(summary("Difference", result["random_minus_grouped"]))


if __name__ == "__main__":
    main()
