from dataclasses import replace

import numpy as np
import pytest

from symta.arithmetic.floats import FLOAT64
from symta.structures.dag import Dag
from symta.structures.fold import fold, tabulated
from symta.structures.schedule import levels, schedule
from symta.structures.sharing import shared
from symta.structures.symbol import Symbol
from symta.structures.words import Words
from tests.networks.samples import SYMBOLS, random_dag


def digest(label, nodes, children):
    """Depends on every symbol below, and on the children's order."""
    return (label + 1 + sum((31 + 7 * p) * x for p, x in enumerate(children))) % 1_000_003


def digests(dag):
    values = []
    for label, (_, below) in zip(dag.labels, dag.nodes(), strict=True):
        values.append(digest(label, None, [values[child] for child in below]))
    return np.array(values)


@pytest.mark.parametrize("reach", [1, 3, 3000])
def test_levels_are_heights(reach):
    dag, heights = random_dag(np.random.default_rng(reach), 3000, reach=reach), []
    for _, below in dag.nodes():
        heights.append(max((heights[child] + 1 for child in below), default=0))
    assert levels(dag).tolist() == heights


@pytest.mark.parametrize("width", [None, 2**16, 2**23])
def test_any_window_size_gives_the_same_values(width):
    rng = np.random.default_rng(0)
    dag, keep = random_dag(rng, 2000, reach=40), rng.integers(2000, size=30)
    plan = schedule(dag, keep, width=width)
    assert np.array_equal(fold(plan, digest, FLOAT64, 1)[:, 0], digests(dag)[keep])
    assert max(window.carried for window in plan.windows) <= 70


def test_words_side_by_side_are_batched_across_windows():
    chain = [("a", []), *(("g", [v]) for v in range(199))]
    dag = Dag.union([Dag.from_nodes(chain[: 200 - k], SYMBOLS) for k in range(10)])
    plan = schedule(dag, width=2**16)
    assert np.array_equal(fold(plan, digest, FLOAT64, 1)[:, 0], digests(dag)[dag.roots])
    assert len(plan.windows) > 10
    assert sum(len(window.sizes) for window in plan.windows) < 250


def ragged_words():
    rng, symbols = np.random.default_rng(0), (Symbol("g", 1), Symbol("a", 0), Symbol("h", 1))
    words = (
        [("a", []), *((rng.choice(["g", "h"]), [v]) for v in range(k % 50))] for k in range(300)
    )
    return Dag.union([Dag.from_nodes(word, symbols) for word in words])


@pytest.mark.parametrize("length", [1, 7, 49, 50])
def test_the_pieces_of_words_join_up(length):
    dag = ragged_words()
    dag = replace(dag, roots=np.random.default_rng(0).permutation(dag.roots)[:200])
    handed, pieces = Words.of(dag).cut(length)
    values, wanted = digests(dag), np.append(handed, dag.roots)
    x = np.append(values[0], values[handed])[pieces.starts]
    sizes, steps = pieces.steps(slice(None))
    for size, letters in zip(sizes, steps, strict=True):
        x[:size] = digest(letters.astype(int), None, [x[:size]])
    assert len(sizes) <= length
    assert np.array_equal(x[pieces.places], values[wanted])


def test_only_plain_words_are_words():
    dag = ragged_words()
    assert Words.of(replace(dag, children=np.append(dag.children[:-1], 0))) is None
    assert Words.of(replace(dag, roots=np.arange(len(dag)))) is None


def test_a_tabulated_run_asks_each_question_once():
    dag, asked = random_dag(np.random.default_rng(0), 2000), []

    def move(label, *below):
        asked.append((label, *below))
        return digest(label, None, below)

    assert np.array_equal(tabulated(dag, move), digests(dag))
    assert len(asked) == len(set(asked)) < len(dag)


def test_sharing_shrinks_the_dag_and_keeps_its_inputs():
    rng = np.random.default_rng(0)
    dag = Dag.union([random_dag(rng, 8) for _ in range(2000)])
    smaller, level = shared(dag, levels(dag))
    assert len(smaller) < len(dag) / 2
    assert np.array_equal(level, levels(smaller))
    assert np.array_equal(digests(smaller)[smaller.roots], digests(dag)[dag.roots])
