"""Proving: the rigorous pass beside Arb and mpmath, and whole commands on real files."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from flint import arb, arb_mat
from harness import Row, Timing, corpus, figure, guarded, main, sized, speedup, time_call, took
from mpmath import iv
from samples import (
    DENSE,
    FILES,
    automaton_of,
    certified,
    noisy,
    scratch,
    time_certify,
    time_check,
    titled,
)

import symta
from symta.checker.schema import Boxes
from symta.prover.one_hot.obligations import holds


def arb_pass(blocks: list, boxes: Boxes) -> int:
    """Contract one child at a time, and count the bounds that lie inside their boxes.

    A block is a symbol's weights (unit and first child, second child), biases and targets.
    """
    rows = zip(boxes.low.tolist(), boxes.high.tolist(), strict=True)
    regions = [[arb(lo).union(hi) for lo, hi in zip(*row, strict=True)] for row in rows]
    x = arb_mat([[1 / (1 + (-z).exp()) for z in region] for region in regions]).transpose()
    n, inside = x.nrows(), 0
    for weights, bias, targets in blocks:
        for right, column in enumerate((weights * x).transpose().tolist()):
            images = (arb_mat(len(bias), n, column) * x).transpose().tolist()
            for image, target in zip(images, targets[right], strict=True):
                z = [value + b for value, b in zip(image, bias, strict=True)]
                inside += sum(map(arb.contains, regions[target], z))
    return inside


def mpmath_part(weights: list, x: list) -> list:
    """The same contraction for one unit of one symbol, and one region of the second child."""
    column = [iv.fsum(w * value for w, value in zip(row, x[0], strict=True)) for row in weights]
    return [iv.fsum(c * value for c, value in zip(column, left, strict=True)) for left in x]


def one_pass(name: str) -> Iterator[Row]:
    """The baselines get their weights ready-made, and take symbols with equal weights once."""
    # At its least gain A0053 needs two regions a state; a little above, one is enough.
    certificate = certified(name) if name == DENSE else symta.certify(automaton_of(name), gain=5.5)
    network, proof, boxes = (
        certificate.network,
        certificate.proofs[0],
        certificate.proofs[0].invariant,
    )
    n, units = len(network.states), len(network.states) + len(network.outputs)
    if not isinstance(boxes, Boxes) or sorted(boxes.labels) != list(range(n)):
        raise ValueError("the certificate does not have one box for each state")
    pairs = np.array([(left, right) for right in boxes.labels for left in boxes.labels])
    blocks = {}
    for k, (weights, (_, rank)) in enumerate(zip(network.weights, network.symbols, strict=True)):
        if rank == 2 and (key := (matrix := weights.matrix(n)).tobytes()) not in blocks:
            targets = np.argsort(boxes.labels)[certificate.automaton.step(k, pairs)[0]]
            blocks[key] = (
                arb_mat(matrix.T.reshape(-1, n).tolist()),
                list(map(arb, network.biases[2].tolist())),
                targets.reshape(n, n).tolist(),
            )

    def ours() -> None:
        if not holds(certificate.problem, proof):
            raise ArithmeticError("the proof does not hold")

    work, timing = f"{titled(name)}, {len(blocks)} distinct symbols of rank 2", time_call(ours, 5)
    baseline = time_call(partial(arb_pass, list(blocks.values()), boxes), 2)
    yield speedup(f"{work}: against Arb matrices", timing, baseline, 10)
    ends = (1 / (1 + np.exp(-z)) for z in (boxes.low, boxes.high))
    x = [list(map(iv.mpf, region)) for region in np.stack(list(ends), axis=-1).tolist()]
    unit = [list(map(iv.mpf, row)) for row in matrix[:, 0].reshape(n, n).tolist()]
    baseline = time_call(partial(mpmath_part, unit, x)).times(n * units * len(blocks))
    yield speedup(f"{work}: against `mpmath.iv`, timed on a part", timing, baseline, 1000)


def obligations() -> Iterator[Row]:
    for name in "A0053", DENSE:
        yield from guarded(name, one_pass, name)


def timbuk() -> Iterator[Row]:
    """The slowest file at each stage. `certify` starts from the determinised automaton."""
    with corpus("timbuk/expected.csv").open(newline="") as table:
        names = [row["file"] for row in csv.DictReader(table)]
    stages: list[dict[str, Timing]] = [{}, {}, {}]
    for name in names[: sized(len(names))]:
        loaded = []
        path = corpus(f"timbuk/{name}")
        stages[0][name] = time_call(lambda p=path, a=loaded: a.append(symta.load(p)), 1)
        with scratch() as folder:
            symta.save(loaded[0], folder / "automaton.symta")
            stages[1][name] = time_certify(folder / "automaton.symta", folder)
            stages[2][name] = time_check(folder)
    targets = {"`symta.load`, which determinises": 3, "`symta certify`": 5, "`symta check`": 5}
    for (work, seconds), timings in zip(targets.items(), stages, strict=True):
        name, slowest = max(timings.items(), key=lambda item: item[1].seconds)
        median = np.median([timing.seconds for timing in timings.values()])
        row = took(f"{work}: the slowest of {len(timings)} files", slowest, seconds)
        yield replace(row, detail=f"{name}; the median is {figure(median)} s")


def one_file(name: str, seconds: float, megabytes: float | None) -> Iterator[Row]:
    source = corpus(FILES[name]) if name in FILES else f"example:{name}"
    with scratch() as folder:
        used = time_certify(source, folder, repeats=2 if seconds <= 5 else 1)
        states = len(symta.read_certificate(folder / "certificate.json").network.states)
        yield took(f"`symta certify --no-pdf` ({name}, {states} states)", used, seconds, megabytes)
        yield took(f"`symta check` ({name})", time_check(folder))


def files() -> Iterator[Row]:
    """`certify` includes the independent check and the report's LaTeX."""
    cases = [("A0053", 2, 300), ("TCP", 5, None), ("AT&T", 5, None)]
    for case in [*cases, ("A400", 60, None), ("listops", 60, 2000)][: max(3, sized(5))]:
        yield from guarded(case[0], one_file, *case)


def judging() -> Iterator[Row]:
    automaton, arrays = noisy()
    work = "A dense noisy network of 30 states and rank 2"
    with scratch() as folder:
        source, weights = folder / "automaton.symta", folder / "weights.npz"
        symta.save(automaton, source)
        np.savez(weights, **arrays)
        used = time_certify(source, folder, "--weights", weights)
        yield took(f"{work}: `symta certify --weights`", used, 5)
    used = time_call(partial(symta.certify, automaton, weights=arrays), 1)
    yield took(f"{work}: `symta.certify`", used, 5)


def noisy_export() -> Iterator[Row]:
    """A0053's export at the paper's gain, with noise on each weight."""
    source, rng = automaton_of("A0053"), np.random.default_rng(0)
    with scratch() as folder:
        weights = folder / "weights.npz"
        symta.export_network(symta.certify(source, scaling="exclusive"), weights)
        arrays = dict(np.load(weights))
        floats = [array for array in arrays.values() if array.dtype.kind == "f"]
        for array in floats:
            array += rng.normal(0, 0.05, array.shape)
        np.savez(weights, **arrays)
        used = time_certify(source, folder, "--weights", weights, repeats=2)
        size = (folder / "certificate.json").stat().st_size / 1e6
    count = sum(array.size for array in floats)
    yield took(f"A0053 with noise on {count:,} weights: `symta certify --weights`", used, 5)
    yield Row("… its certificate", size, "MB", None, 24)


if __name__ == "__main__":
    main(__doc__, obligations, timbuk, files, judging, noisy_export)
