"""Evaluation and `symta run`, beside dense PyTorch and NumPy on the same networks in float64."""

import random
import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from harness import SHARED, SYMTA, Row, main, speedup, time_call, time_process

import symta
from symta.arithmetic.intervals import INTERVALS
from symta.certificates.model import Certificate
from symta.networks.evaluate import evaluate
from symta.networks.weights import HighOrderNetwork
from symta.structures.dag import Dag
from symta.structures.reading import Reader
from symta.structures.schedule import batches, levels

TREE_AUTOMATA = ("boolean", "corpus/timbuk/artmc/A0053")
WORD_AUTOMATA = ("tomita3", "corpus/dot/tcp_server_ubuntu_trans.dot")


def certified(names: tuple[str, ...]) -> Iterator[tuple[str, Certificate]]:
    for name in names:
        if "/" in name and not SHARED.is_dir():
            print(f"skipped {name}: needs the corpus in ../shared", file=sys.stderr)
        else:
            certificate = certificate_of(name)
            yield f"{Path(name).name[:10]}, {len(certificate.network.states)} states", certificate


@cache
def certificate_of(name: str) -> Certificate:
    return symta.certify(SHARED / name if "/" in name else symta.example(name))


def random_term(rng: random.Random, network: HighOrderNetwork, size: int) -> str:
    by_rank = {m: [name for name, rank in network.symbols if rank == m] for m in (0, 2)}
    pieces, stack = [], list[int | str]([size // 2])
    while stack:
        if isinstance(item := stack.pop(), str):
            pieces.append(item)
        elif item == 0:
            pieces.append(rng.choice(by_rank[0]))
        else:
            left = rng.randrange(item)
            stack += [")", item - 1 - left, ",", left, rng.choice(by_rank[2]) + "("]
    return "".join(pieces)


def random_words(network: HighOrderNetwork, count: int, length: int) -> str:
    rng, letters = random.Random(0), [name for name, rank in network.symbols if rank]
    return "".join(" ".join(rng.choices(letters, k=length)) + "\n" for _ in range(count))


def parsed(certificate: Certificate, text: str) -> Dag:
    (dag,) = Reader(certificate.network.symbols, certificate.automaton.words).text(text)
    return dag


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


def against(work: str, network: HighOrderNetwork, dag: Dag, baseline: partial) -> Iterator[Row]:
    answers: list[torch.Tensor] = []
    with torch.inference_mode():
        theirs = time_call(lambda: answers.append(baseline()), 2)
    np.testing.assert_allclose(evaluate(network, dag).states, answers[0], atol=1e-9)
    floats = time_call(lambda: evaluate(network, dag))
    yield speedup(f"{work}: against PyTorch", floats, theirs, at_least=2)
    slowdown = time_call(lambda: evaluate(network, dag, INTERVALS), 2).seconds / floats.seconds
    yield Row(f"{work}: intervals", slowdown, "times floats", at_most=5)


def tensors(network: HighOrderNetwork) -> list:
    return [tuple(map(torch.from_numpy, layer)) for layer in dense(network)]


def run_process(certificate: Certificate, text: str, repeats: int):
    with TemporaryDirectory() as folder:
        paths = Path(folder, "certificate.json"), Path(folder, "inputs.txt")
        symta.write_certificate(certificate, paths[0])
        paths[1].write_text(text)
        return time_process([*SYMTA, "run", *paths], repeats)


def trees() -> Iterator[Row]:
    for name, certificate in certified(TREE_AUTOMATA):
        rng, network = random.Random(0), certificate.network
        text = "\n".join(random_term(rng, network, 51) for _ in range(20_000))
        dag, work = parsed(certificate, text), f"20,000 trees of 51 nodes ({name})"
        yield from against(work, network, dag, partial(batched_torch, tensors(network), dag))
        nodes = [(k, below) for k, (_, below) in zip(dag.labels.tolist(), dag.nodes(), strict=True)]
        theirs = time_call(partial(node_by_node, dense(network), nodes), 1)
        yield speedup(f"{work}: symta run", run_process(certificate, text, 3), theirs, at_least=10)


def words() -> Iterator[Row]:
    for name, certificate in certified(WORD_AUTOMATA):
        network = certificate.network
        for count, length in (1, 1_000_000), (10_000, 100):
            dag = parsed(certificate, random_words(network, count, length))
            baseline = partial(torch_loop, tensors(network), dag.labels.reshape(count, -1))
            yield from against(f"{count:,} x {length:,} letters ({name})", network, dag, baseline)


def scale() -> Iterator[Row]:
    name, certificate = list(certified(TREE_AUTOMATA))[-1]
    symbols = certificate.network.symbols
    leaf, pair = (next(name for name, rank in symbols if rank == m) for m in (0, 2))
    inputs = {
        "10 million nodes": random_term(random.Random(0), certificate.network, 10**7),
        "10 million nodes, 5 million deep": f"{pair}({leaf}," * 5_000_000 + leaf + ")" * 5_000_000,
    }
    for shape, text in inputs.items():
        used = run_process(certificate, text, 1)
        detail = f"{used.seconds:.3g} s"
        yield Row(f"A tree of {shape} ({name})", used.megabytes, "MB", at_most=2000, detail=detail)


if __name__ == "__main__":
    main(__doc__, trees, words, scale)
