"""Evaluation and `symta run`, beside dense PyTorch and NumPy on the same networks.

Both sides start from parsed inputs and work in float64, unless a row says otherwise. The baselines
skip the output units, which symta computes at every node of a tree and at the end of a word.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from harness import Row, guarded, main, sized, slowdown, speedup, time_call, took
from samples import DENSE, certified, comb, random_terms, random_words, time_run, titled

from symta.arithmetic.floats import FLOAT32, FLOAT64
from symta.arithmetic.intervals import INTERVALS
from symta.networks.evaluate import Evaluator, evaluate
from symta.networks.weights import HighOrderNetwork, Network
from symta.running.runner import Runner
from symta.structures.dag import Dag
from symta.structures.fold import fold
from symta.structures.schedule import batches, levels

torch.set_num_threads(1)


def parsed(network: Network, lines: list[str]) -> Dag:
    return Dag.union(list(Runner(network).read(lines)))


def dense(network: HighOrderNetwork) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each symbol's weights and biases, for the state units alone."""
    n = len(network.states)
    return [
        (weights.matrix(n)[:, :n].copy(), network.biases[rank][:n])
        for weights, (_, rank) in zip(network.weights, network.symbols, strict=True)
    ]


def batched_torch(layers: list, dag: Dag) -> torch.Tensor:
    order, sizes = batches(levels(dag), dag.labels, 4096)
    offsets, children = torch.from_numpy(dag.offsets), torch.from_numpy(dag.children)
    x = torch.empty(len(dag), len(layers[0][1]), dtype=torch.float64)
    for nodes in torch.from_numpy(order).split(sizes.tolist()):
        label = dag.labels[nodes[0]]
        product = torch.ones(1, 1, dtype=torch.float64)
        for position in range(dag.symbols[label].rank):
            child = x[children[offsets[nodes] + position]]
            product = (product[:, :, None] * child[:, None]).flatten(1) if position else child
        weights, bias = layers[label]
        x[nodes] = torch.addmm(bias, product, weights).sigmoid_()
    return x[dag.roots]


def node_by_node(layers: list, nodes: list[tuple[int, list[int]]]) -> list[np.ndarray]:
    x: list[np.ndarray] = []
    for label, below in nodes:
        z, bias = layers[label]
        for child in below:
            z = x[child] @ z.reshape(len(bias), -1)
        x.append(1 / (1 + np.exp(-(z.ravel() + bias))))
    return x


def torch_loop(layers: list, labels: np.ndarray) -> torch.Tensor:
    """`labels` has a row for each word, which begins with the start leaf."""
    weights, bias = layers[labels[0, 0]]
    x = (weights + bias).sigmoid().repeat(len(labels), 1)
    if len(labels) == 1:
        for label in labels[0, 1:].tolist():
            weights, bias = layers[label]
            x = torch.addmm(bias, x, weights).sigmoid_()
        return x
    letters = np.unique(labels[:, 1:]).tolist()
    for column in torch.from_numpy(labels.T[1:].copy()):
        for label in letters:
            (rows,), (weights, bias) = torch.where(column == label), layers[label]
            x[rows] = torch.addmm(bias, x[rows], weights).sigmoid_()
    return x


def tensors(network: HighOrderNetwork, dtype: torch.dtype = torch.float64) -> list:
    return [[torch.tensor(array, dtype=dtype) for array in layer] for layer in dense(network)]


def against_torch(
    work: str,
    network: HighOrderNetwork,
    dag: Dag,
    baseline: Callable[[], torch.Tensor],
    *,
    repeats: int = 3,
    single: bool = False,
) -> Iterator[Row]:
    """The two must agree. The floor is for float64, and so is the row on intervals."""
    found: list[np.ndarray] = []
    with torch.inference_mode():
        theirs = time_call(lambda: found.append(baseline().numpy()), repeats)
    arithmetic = FLOAT32 if single else FLOAT64
    ours = time_call(lambda: found.append(evaluate(network, dag, arithmetic).states), repeats)
    np.testing.assert_allclose(found[-1], found[0], atol=1e-3 if single else 1e-9)
    yield speedup(f"{work}: against PyTorch", ours, theirs, None if single else 2)
    if not single:
        boxes = time_call(partial(evaluate, network, dag, INTERVALS), min(repeats, 2))
        yield slowdown(f"{work}: intervals against floats", boxes, ours, 5)


def forest(name: str) -> Iterator[Row]:
    certificate, count = certified(name), sized(20_000)
    network, terms = certificate.network, random_terms(certificate.network, count, 51)
    dag = parsed(network, terms)
    work = f"{count:,} trees of {len(dag) / count:.0f} nodes ({titled(name)})"
    process = time_run(certificate, terms, repeats=3)
    if certificate.automaton.max_rank > 2:  # Dense weights would not fit in any memory.
        floats = time_call(partial(evaluate, network, dag), 2)
        boxes = time_call(partial(evaluate, network, dag, INTERVALS), 2)
        yield took(f"{work}: floats", floats)
        yield slowdown(f"{work}: intervals against floats", boxes, floats, 5)
        yield took(f"{work}: `symta run`", process)
        return
    yield from against_torch(work, network, dag, partial(batched_torch, tensors(network), dag))
    part = parsed(network, terms[: count // 10])
    nodes = [(k, below) for k, (_, below) in zip(part.labels.tolist(), part.nodes(), strict=True)]
    theirs = time_call(partial(node_by_node, dense(network), nodes), 2).times(10)
    yield speedup(f"{work}: `symta run` against NumPy, timed on a tenth", process, theirs, 10)


def trees() -> Iterator[Row]:
    for name in "boolean", "A0053", DENSE, "Forester":
        yield from guarded(name, forest, name)


def word_rows(name: str) -> Iterator[Row]:
    network = certified(name).network
    for count, length in (1, sized(1_000_000)), (sized(10_000), 100):
        lines = random_words(network, count, length)
        dag, work = parsed(network, lines), f"{count:,} × {length:,} letters ({titled(name)})"
        labels = dag.labels.reshape(count, -1)
        loop = partial(torch_loop, tensors(network), labels)
        yield from against_torch(work, network, dag, loop, repeats=1 if count == 1 else 3)
        yield took(f"{work}: `symta run`", time_run(certified(name), lines))
        if count > 1:
            loop = partial(torch_loop, tensors(network, torch.float32), labels)
            yield from against_torch(f"{work}, both in float32", network, dag, loop, single=True)


def words() -> Iterator[Row]:
    for name in "tomita3", "TCP":
        yield from guarded(name, word_rows, name)


def long_word(title: str, network: HighOrderNetwork) -> Iterator[Row]:
    dag = parsed(network, random_words(network, 1, sized(300_000)))
    loop = partial(torch_loop, tensors(network), dag.labels[None])
    work = f"1 × {len(dag) - 1:,} letters ({title})"
    yield next(against_torch(work, network, dag, loop, repeats=2))


def deep_tree() -> Iterator[Row]:
    network = certified("boolean").network
    dag = parsed(network, [comb(network, sized(20_000))])
    plain = time_call(partial(fold, dag, Evaluator(network).cell, FLOAT64, 4), 1)
    with torch.inference_mode():
        theirs = time_call(partial(batched_torch, tensors(network), dag), 1)
    work = f"A tree {len(dag) // 2:,} deep ({titled('boolean')})"
    yield speedup(f"{work}: against PyTorch", time_call(partial(evaluate, network, dag)), theirs)
    yield speedup(f"{work}, the fallback alone: against PyTorch", plain, theirs)


def settled(name: str) -> Iterator[Row]:
    certificate = certified(name)
    if certificate.automaton.words:
        work = f"A word of {sized(100_000):,} letters"
        lines = random_words(certificate.network, 1, sized(100_000))
    else:
        work, lines = f"A tree {sized(200_000):,} deep", [comb(certificate.network, sized(200_000))]
    floats, boxes = (time_run(certificate, lines, "--arithmetic", a) for a in ("float", "interval"))
    yield slowdown(
        f"{work} ({titled(name)}): `symta run`, intervals against floats", boxes, floats, 5
    )


def depth() -> Iterator[Row]:
    """Just above gain 2, parity's network is at the edge of stability, so no stretches settle."""
    parity = certified("parity")
    marginal = parity.network.mapped(lambda w: w * 2.001 / parity.gain)
    yield from long_word("parity at gain 2.001, which never settles", marginal)
    yield from guarded("The fallback", deep_tree)
    for name in "tomita5", "parity", "boolean", "A0053":
        yield from guarded(name, settled, name)


if __name__ == "__main__":
    main(__doc__, trees, words, depth)
