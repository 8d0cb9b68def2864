"""Each unfolding against its defining equations, written as plain loops."""

import subprocess
import sys
from functools import cache
from itertools import combinations, permutations, product

import numpy as np
import pytest

from symta.errors import InputError, LimitError
from symta.unfold import (
    Builder,
    Dense,
    Graph,
    RecursiveNetwork,
    Unfolding,
    inner,
    outer,
    readouts,
    sets,
)
from tests.unfold.families import (
    CELLS,
    DIAMONDS,
    FAMILIES,
    PARENTS,
    RINGED,
    WIDTH,
    features,
    network_of,
    unfold,
)

ZERO = np.zeros(WIDTH)


def run(family, data):
    """The outputs, and the network's cells as one plain function."""
    unfolding = unfold(family, data)
    network = network_of(Dense(WIDTH), unfolding)

    def cell(name, *slots):
        weights = network.weights
        return np.tanh(np.concatenate(slots) @ weights[f"{name}/W0"] + weights[f"{name}/b0"])

    return network(unfolding), cell


def close(found, wanted):
    np.testing.assert_allclose(found, np.array(wanted), atol=1e-12, strict=True)


def test_bidirectional_chain():
    x = features(5)
    found, cell = run(inner.bidirectional, x)

    def state(name, t, step):
        return cell(name, x[t], state(name, t - step, step)) if 0 <= t < 5 else ZERO

    wanted = [
        cell("output", x[t], state("forward", t, 1), state("backward", t, -1)) for t in range(5)
    ]
    close(found, wanted)


@pytest.mark.parametrize("shape", [(3, 4), (2, 3, 2)])
def test_grid_sweeps_from_every_corner(shape):
    x = features(*shape)
    found, cell = run(inner.grid, x)

    @cache
    def state(signs, p):
        if not all(0 <= i < n for i, n in zip(p, shape, strict=True)):
            return ZERO
        before = [(*p[:k], p[k] - int(f"{s}1"), *p[k + 1 :]) for k, s in enumerate(signs)]
        return cell(f"sweep:{''.join(signs)}", x[p], *(state(signs, q) for q in before))

    for p in np.ndindex(shape):
        states = [state(signs, p) for signs in product("+-", repeat=len(shape))]
        close(found[p], cell("output", x[p], *states))


def test_dag_sums_the_states_that_it_reads():
    x = features(6)
    found, cell = run(FAMILIES["dag"], x)

    def state(v):
        return cell("crawl", x[v], sum((state(a) for a, b in DIAMONDS.edges if b == v), ZERO))

    close(found, [state(v) for v in range(6)])


def test_ordered_tree_gives_each_child_a_slot():
    x = features(6)
    found, cell = run(FAMILIES["ordered tree"], x)

    def state(v):
        below = [state(u) for u, parent in enumerate(PARENTS) if parent == v]
        return cell("crawl", x[v], *below, *[ZERO] * (3 - len(below)))

    close(found, [state(v) for v in range(6)])


@pytest.mark.parametrize("seed", range(4))
def test_rooted_orientations_follow_shortest_paths(seed):
    networkx = pytest.importorskip("networkx")
    source = networkx.gnm_random_graph(8, 9, seed=seed)
    x, graph, bonds = features(8), Graph.from_networkx(source), features(9, seed=1)
    bond = {frozenset(edge): row for edge, row in zip(source.edges, bonds, strict=True)}
    found, cell = run(lambda b, x: inner.rooted(b, x, graph, edges=b.inputs(bonds, "bond")), x)

    def state(v, far):
        read = {u: state(u, far) for u in source[v] if far[u] > far[v]}
        read |= {u: cell("crawl", x[u], ZERO) for u in source[v] if far[u] == far[v]}
        sent = [cell("message", bond[frozenset((u, v))], h) for u, h in read.items()]
        return cell("crawl", x[v], sum(sent, ZERO))

    close(found, [state(v, networkx.shortest_path_length(source, v)) for v in source])


def test_the_orientations_of_a_tree_share_their_nodes():
    path = Graph.from_edges(100, [(v, v + 1) for v in range(99)])
    assert len(unfold(lambda b, x: inner.rooted(b, x, path), features(100)).dag) <= 4 * 100


def test_a_sample_of_roots_reaches_every_component():
    graph = Graph.from_edges("abcde", ["ab", "bc", "de"])
    samples = {tuple(inner.sample_roots(graph, 1, seed)) for seed in range(60)}
    assert samples == set(product("abc", "de"))


@pytest.mark.parametrize("periodic", [False, True])
def test_outer_grid_reads_its_window(periodic):
    x = features(3, 4)
    found, cell = run(lambda b, x: outer.lattice(b, x, 2, skips="input", periodic=periodic), x)

    def unit(k, i, j):
        if not periodic and not (0 <= i < 3 and 0 <= j < 4):
            return ZERO
        if k == 0:
            return x[i % 3, j % 4]
        window = [unit(k - 1, i + di, j + dj) for di, dj in product((-1, 0, 1), repeat=2)]
        return cell("layer", unit(0, i, j), *window)

    close(found, [[[unit(k, i, j) for j in range(4)] for i in range(3)] for k in range(3)])


def test_outer_graph_with_its_own_cell_and_skips_for_each_layer():
    stack = [features(6)]
    found, cell = run(
        lambda b, x: outer.layers(b, x, RINGED, 3, shared=False, skips="all"), stack[0]
    )
    adjacent = np.zeros((6, 6))
    adjacent[*RINGED.edges.T] = 1
    for k in 1, 2, 3:
        near = (adjacent + adjacent.T) @ stack[-1]
        stack.append(
            np.array([cell(f"layer:{k}", *(h[v] for h in stack), near[v]) for v in range(6)])
        )
    close(found, stack)


def test_line_graphs_agree_with_networkx():
    networkx = pytest.importorskip("networkx")
    for directed in False, True:
        source = networkx.gnm_random_graph(7, 12, seed=0, directed=directed)
        edges, line = list(source.edges), Graph.from_networkx(source).line_graph()
        found = sorted((edges[a], edges[b]) for a, b in line.edges)
        assert found == sorted(networkx.line_graph(source).to_directed().edges)


@pytest.mark.parametrize("level", ["node", "edge"])
def test_set_layers(level):
    x = features(4)
    found, cell = run(lambda b, x: sets.layers(b, x, level), x)
    pair = {
        (a, b): cell("pair", x[a], x[b]) + cell("pair", x[b], x[a])
        for a, b in combinations(range(4), 2)
    }
    if level == "node":
        wanted = [cell("layer", x[v], sum(pair[e] for e in pair if v in e)) for v in range(4)]
    else:
        near = {e: sum(pair[f] for f in pair if len({*e, *f}) == 3) for e in pair}
        wanted = [cell("layer", pair[e], near[e]) for e in pair]
    close(found, wanted)


@pytest.mark.parametrize("level", ["node", "edge"])
@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("cell", CELLS)
def test_the_order_of_a_set_does_not_matter(level, ordered, cell):
    def family(b, x):
        return readouts.total(b, sets.layers(b, x, level, 2, ordered=ordered))

    x = features(4)
    batch = Unfolding.batch([unfold(family, x[[*order]]) for order in permutations(range(4))])
    assert np.ptp(network_of(CELLS[cell], batch)(batch), axis=0).max() < 1e-12


def test_the_baselines_pad_and_sort():
    x = features(2)
    found, cell = run(lambda b, x: sets.padded(b, x, 3), x)
    close(found, cell("window", *x, ZERO))
    assert sets.in_order([[2, 0], [1, 5], [1, 4]]).tolist() == [[1, 4], [1, 5], [2, 0]]


@pytest.mark.parametrize("size", [1, 8, 9, 1000])
def test_sums_and_means(size):
    x = features(size)
    close(run(readouts.total, x)[0], x.sum(axis=0))
    close(run(lambda b, x: readouts.total(b, [*x, b.boundary]), x)[0], x.sum(axis=0))
    close(run(readouts.mean, x)[0], x.mean(axis=0))
    close(run(lambda b, x: readouts.average(b, x, x[::-1]), x)[0], (x + x[::-1]) / 2)


def test_a_taper_halves_until_one_node_is_left():
    x = features(3)
    found, cell = run(readouts.taper, x)
    close(found, cell("taper", cell("taper", x[0], x[1]), cell("taper", x[2], ZERO)))


def test_sums_of_different_widths_live_side_by_side():
    def family(b, x):
        return b.apply("output", readouts.mean(b, x), readouts.total(b, b.apply("wide", x)))

    unfolding = unfold(family, features(4))
    network = RecursiveNetwork.initialise({"wide": Dense(7), "output": Dense(2)}, unfolding)
    assert network.layouts["output"].widths == (WIDTH, 7)
    assert network(unfolding).shape == (2,)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_batch_gives_each_part_its_own_result(name):
    parts = [unfold(FAMILIES[name], features(6, seed=seed)) for seed in range(3)]
    network = network_of(CELLS["lstm"], parts[0])
    alone = [network(part).reshape(-1, WIDTH) for part in parts]
    close(network(Unfolding.batch(parts)), np.concatenate(alone))


@pytest.mark.parametrize("size", [0, 1])
@pytest.mark.parametrize(
    "name", ["chain", "bidirectional", "outer sequence", "set by nodes", "set by edges"]
)
def test_empty_and_single_inputs(name, size):
    def family(b, x):
        return b.apply("top", readouts.total(b, FAMILIES[name](b, x)))

    network = network_of(CELLS["gru"], unfold(family, features(6)))
    found = network(unfold(family, features(size)))
    assert found.shape == (WIDTH,)
    assert np.isfinite(found).all()


def test_a_deep_chain_needs_no_recursion():
    parents = [None, *range(4999)]
    found, _ = run(lambda b, x: inner.tree(b, x, parents), features(5000))
    assert np.isfinite(found).all()


CYCLIC = Graph.from_edges("abcdef", ["fa", "ab", "bc", "ca"], directed=True)
REFUSALS = {
    "cycle 'a' -> 'b' -> 'c' -> 'a'": lambda b, x: inner.dag(b, x, CYCLIC),
    "cycle 2 -> 2": lambda b, x: inner.tree(b, x, [None, 0, 2, 0, 0, 0]),
    "is undirected": lambda b, x: inner.dag(b, x, RINGED),
    "need an undirected": lambda b, x: inner.rooted(b, x, DIAMONDS),
    "3 children; arity is 2": lambda b, x: inner.tree(b, x, PARENTS, arity=2),
    "connected to the vertex 1": lambda b, x: inner.rooted(b, x, Graph.from_edges(6, []), [0]),
    "9 is not a vertex": lambda b, x: inner.rooted(b, x, RINGED, [9]),
    "has 6 vertices": lambda b, x: outer.layers(b, x[1:], RINGED, 1),
    "has 6 edges": lambda b, x: outer.layers(b, x, RINGED, 1, edges=x[1:]),
    "for each axis": lambda b, x: inner.chain(b, x.reshape(2, 3)),
    "shared=False": lambda b, x: outer.lattice(b, x, 2, skips="all"),
    "window holds 5": lambda b, x: sets.padded(b, x, 5),
    "two different ways": lambda b, x: inner.chain(b, b.apply("step", x)),
    "unequal shapes": lambda b, x: b.apply("cell", x, x[1:]),
    "must be given nodes": lambda b, x: inner.chain(b, np.ones(3)),
    "not an earlier node": lambda b, x: b.apply("cell", x + 50),
    "NaN": lambda b, x: b.inputs([[np.nan]], "other"),
    "rectangular": lambda b, x: b.inputs([[1], [1, 2]], "other"),
    "both 3 and 1 features": lambda b, x: b.inputs([[1]]),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_bad_structures_are_refused(cause):
    with pytest.raises(InputError, match=cause):
        unfold(REFUSALS[cause], features(6))


@pytest.mark.parametrize(
    "family",
    [
        sets.pairs,
        lambda b, x: outer.lattice(b, x, 10**9),
        lambda b, x: sets.layers(b, x[:999], "edge"),
    ],
)
def test_huge_unfoldings_are_refused_before_they_are_built(family):
    with pytest.raises(LimitError):
        unfold(family, features(10**5))


def test_cells_that_do_not_fit_are_refused():
    chain = unfold(inner.chain, features(3))
    network = network_of(Dense(WIDTH), chain)
    with pytest.raises(InputError, match="needs a cell 'step'"):
        RecursiveNetwork.initialise({}, chain)
    with pytest.raises(InputError, match=r"widths \[3, 3\], not \[2, 3\]"):
        network(unfold(inner.chain, np.ones((3, 2))))
    with pytest.raises(InputError, match="no cell 'forward'"):
        network(unfold(inner.bidirectional, features(3)))
    with pytest.raises(InputError, match="different widths"):
        network_of(Dense(5), unfold(lambda b, x: outer.lattice(b, x, 2), features(3)))
    with pytest.raises(InputError, match="'step/b0' must be finite"):
        RecursiveNetwork(network.cells, network.layouts, {**network.weights, "step/b0": np.ones(9)})


def test_builders_copy_the_data():
    x, builder = features(2), Builder()
    nodes = builder.inputs(x)
    x[:] = 0
    close(builder.finish(nodes).inputs["input"], features(2))


def test_no_extra_is_imported_until_it_is_used():
    code = (
        "import sys, symta.unfold, symta.unfold.examples, symta.unfold.sets;"
        "sys.exit(bool({'torch', 'networkx', 'rdkit'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
