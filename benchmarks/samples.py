"""The automata, networks and inputs that the benchmarks share. Generated ones are seeded."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import SYMTA, Timing, corpus, time_process

import symta
from symta.automata.machine import Automaton
from symta.certificates.model import Certificate
from symta.networks.dense import to_arrays
from symta.networks.weights import Network

FILES = {
    "A0053": "timbuk/artmc/A0053",
    "A400": "timbuk/artmc/A400",
    "Forester": "timbuk/forester/B33636192_139820680990515",
    "TCP": "dot/tcp_server_ubuntu_trans.dot",
    "AT&T": "att/04.04.SP.6.1.8.att",
}
DENSE = "dense noisy"


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder)


def word_automaton(states: int, letters: int = 4, seed: int = 0) -> Automaton:
    rng = random.Random(seed)
    moves = {(q, f"a{k}"): rng.randrange(states) for q in range(states) for k in range(letters)}
    moves |= {(q, "a0"): (q + 1) % states for q in range(states)}  # Reaches every state.
    return symta.from_word_table(0, moves, accepting=rng.sample(range(states), states // 2))


def tree_automaton(states: int, rules: int, seed: int = 0) -> Automaton:
    """Two leaves and two symbols of rank 2. Every state is reached."""
    rng = random.Random(seed)
    table = {"a": 0, "b": 1} | {("f", q, rng.randint(0, q)): q + 1 for q in range(states - 1)}
    while len(table) < rules:
        left, right, target = (rng.randrange(states) for _ in range(3))
        table.setdefault((rng.choice("fg"), left, right), target)
    return symta.from_table(table, accepting=rng.sample(range(states), states // 2))


def protocol(states: int, letters: int, outputs: int) -> Automaton:
    """A Mealy machine in which two moves of five stay where they are."""
    rng = random.Random(0)
    moves = {
        (q, f"a{k}"): (rng.randrange(states) if rng.random() < 0.6 else q, rng.randrange(outputs))
        for q in range(states)
        for k in range(letters)
    }
    return symta.from_word_table(0, moves)


def wide_automaton(rules: int, symbols: int, states: int = 30, rank: int = 11) -> Automaton:
    """A leaf for each state, and random rules of one high rank."""
    rng, table = random.Random(0), {f"a{q}": q for q in range(states)}
    while len(table) < states + rules:
        name, children = f"f{rng.randrange(symbols)}", rng.choices(range(states), k=rank)
        table[name, *children] = rng.randrange(states)
    return symta.from_table(table, accepting=range(0, states, 2))


@cache
def noisy(states: int = 30) -> tuple[Automaton, dict[str, np.ndarray]]:
    """A complete automaton of rank 2, and dense weights for it, each moved by its own noise."""
    automaton, rng = tree_automaton(states, 2 + 2 * states**2), np.random.default_rng(0)
    network = symta.certify(automaton).network
    arrays = {
        name: 1.1 * weights + rng.normal(0, 0.05, weights.shape)
        for name, weights in to_arrays(network).items()
    }
    names = [name for name, _ in network.symbols]
    axes = {"symbols": names, "states": network.states, "outputs": network.outputs}
    return automaton, arrays | {axis: np.array(values) for axis, values in axes.items()}


def automaton_of(name: str) -> Automaton | Path:
    if name == "parity":
        return symta.from_word_function("01", 0, lambda q, bit: q ^ int(bit), accepting=[0])
    return corpus(FILES[name]) if name in FILES else symta.example(name)


@cache
def certified(name: str) -> Certificate:
    """With the default options."""
    if name == DENSE:
        automaton, arrays = noisy()
        return symta.certify(automaton, weights=arrays)
    return symta.certify(automaton_of(name))


def titled(name: str) -> str:
    return f"{name}, {len(certified(name).network.states)} states"


def random_terms(network: Network, count: int, size: int) -> list[str]:
    """Distinct terms of about `size` nodes, over the leaves and the symbols of rank 2 or more."""
    rng, terms = random.Random(0), dict[str, None]()
    leaves = [name for name, rank in network.symbols if rank == 0]
    inner = [symbol for symbol in network.symbols if symbol.rank > 1]
    operators = round((size - 1) * len(inner) / sum(rank for _, rank in inner))
    while len(terms) < count:
        pieces, stack = [], list[int | str]([operators])
        while stack:
            if isinstance(item := stack.pop(), str):
                pieces.append(item)
            elif item == 0:
                pieces.append(rng.choice(leaves))
            else:
                name, rank = rng.choice(inner)
                pieces.append(name + "(")
                stack.append(")")
                for _ in range(rank - 1):
                    stack += [part := rng.randrange(item), ","]
                    item -= part
                stack.append(item - 1)
        terms["".join(pieces)] = None
    return list(terms)


def comb(network: Network, depth: int) -> str:
    rng = random.Random(0)
    leaves, pairs = ([name for name, rank in network.symbols if rank == m] for m in (0, 2))
    teeth = [f"{pair}({leaf}," for pair in pairs for leaf in leaves]
    return "".join(rng.choices(teeth, k=depth)) + leaves[0] + ")" * depth


def random_words(network: Network, count: int, length: int) -> list[str]:
    rng, letters = random.Random(0), [name for name, rank in network.symbols if rank]
    return [" ".join(rng.choices(letters, k=length)) for _ in range(count)]


def time_certify(source: object, folder: Path, *options: object, repeats: int = 1) -> Timing:
    """`symta certify`, which must prove its claim."""
    return time_process([*SYMTA, "certify", source, "-o", folder, "--no-pdf", *options], repeats)


def time_check(folder: Path, repeats: int = 1) -> Timing:
    return time_process([*SYMTA, "check", folder / "certificate.json"], repeats)


def time_run(certificate: Certificate, lines: list[str], *options: str, repeats: int = 1) -> Timing:
    """`symta run`, which must settle every input."""
    with scratch() as folder:
        paths = folder / "certificate.json", folder / "inputs.txt"
        symta.write_certificate(certificate, paths[0])
        paths[1].write_text("\n".join(lines) + "\n")
        return time_process([*SYMTA, "run", *paths, *options], repeats)
