from dataclasses import replace

import numpy as np
import pytest

from symta.errors import InputError
from symta.unfold import (
    GRU,
    LSTM,
    Dense,
    Graph,
    RecursiveNetwork,
    Unfolding,
    inner,
    outer,
    readouts,
    sets,
)
from tests.unfold.families import CELLS, FAMILIES, WIDTH, features, network_of, unfold

torch = pytest.importorskip("torch")
Trainable = pytest.importorskip("symta.unfold.training").Trainable


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("name", FAMILIES)
def test_values_and_gradients_agree_with_floats(name, cell):
    unfolding = unfold(FAMILIES[name], features(6))
    model = Trainable(network_of(CELLS[cell], unfolding)).double()
    network, outputs = model.network(), model(unfolding)
    np.testing.assert_allclose(outputs.detach(), network(unfolding), atol=1e-12)

    outputs.sum().backward()
    random = np.random.default_rng(0)
    direction = {key: random.normal(size=w.shape) for key, w in network.weights.items()}

    def moved(step):
        weights = {key: w + step * direction[key] for key, w in network.weights.items()}
        return replace(network, weights=weights)(unfolding).sum()

    gradients = {key: w.grad for key, w in model.weights.items() if w.grad is not None}
    slope = sum((gradient.numpy() * direction[key]).sum() for key, gradient in gradients.items())
    assert slope == pytest.approx((moved(1e-7) - moved(-1e-7)) / 2e-7, rel=1e-4)


@pytest.mark.parametrize("kind", ["GRU", "LSTM"])
@pytest.mark.parametrize("as_tree", [False, True])
def test_gated_cells_on_a_chain_are_those_of_pytorch(kind, as_tree):
    torch.manual_seed(0)
    stock, x = getattr(torch.nn, kind)(WIDTH, 5).double(), features(7)
    w, u, b, c = (p.detach().numpy().T for p in stock.parameters())
    if kind == "GRU":
        cell, weights = GRU(5), {"W": w, "U": u, "b": b, "c": c}
    else:
        order = np.r_[0:5, 10:20, 5:10]
        cell, weights = LSTM(5), {"W": np.vstack([w, u])[:, order], "b": (b + c)[order]}
        if as_tree:  # Move the forget gate's weights on the state into F.
            weights["F"] = weights["W"][WIDTH:, 15:].copy()
            weights["W"][WIDTH:, 15:] = 0
    parents = [*range(1, 7), None]
    family = (lambda b, x: inner.tree(b, x, parents, "step")) if as_tree else inner.chain
    unfolding = unfold(family, x)
    network = RecursiveNetwork.initialise({"step": cell}, unfolding)
    network = replace(network, weights={f"step/{key}": w for key, w in weights.items()})
    np.testing.assert_allclose(network(unfolding), stock(torch.tensor(x))[0].detach())


def test_gradients_reach_replaced_inputs():
    unfolding = unfold(inner.chain, features(4))
    model, x = Trainable(network_of(GRU(2), unfolding)), torch.ones(4, WIDTH, requires_grad=True)
    model(unfolding, {"input": x})[1].sum().backward()
    assert x.grad.any(dim=1).tolist() == [True, True, False, False]
    with pytest.raises(InputError, match="shape"):
        model(unfolding, {"input": x[1:]})


def test_a_state_dict_restores_the_network(tmp_path):
    unfolding = unfold(inner.grid, features(2, 2))
    cells = {"sweep": LSTM(2), "output": Dense(1)}
    first, second = (Trainable(RecursiveNetwork.initialise(cells, unfolding, k)) for k in (0, 1))
    torch.save(first.state_dict(), tmp_path / "weights.pt")
    second.load_state_dict(torch.load(tmp_path / "weights.pt", weights_only=True))
    assert torch.equal(first(unfolding), second(unfolding))


# A task draws one example: a family, its data, and the truth at each output. No truth can be told
# from the data at its own position, and the examples that are scored are new.


def marks(random, size):
    return np.eye(size)[random.integers(size)][:, None]


def random_parents(random, size):
    return [None, *(int(random.integers(v)) for v in range(1, size))]


def echo(random):
    x = random.choice([-1.0, 1.0], (6, 1))
    return lambda b, x: b.apply("output", inner.chain(b, x)[2:]), x, x[:-2] > 0


def between_two_marks(random):
    start, stop = np.sort(random.choice(9, 2, replace=False))
    x = np.isin(np.arange(9), [start, stop])[:, None]
    return inner.bidirectional, x, np.isin(np.arange(9), range(start, stop + 1))


def contact_map(random):
    """Positions i and j touch if no cut lies between them. Cuts show only on the diagonal."""
    cuts = random.random(6) < 0.3
    touch = [[not cuts[min(i, j) : max(i, j) + 1].any() for j in range(6)] for i in range(6)]
    x = np.stack([np.diag(cuts), np.diag(~cuts)], axis=-1)
    return inner.grid, x, np.array(touch)


def mark_in_subtree(random):
    parents, x = random_parents(random, 7), marks(random, 7)
    truth = x[:, 0] > 0
    for v in range(6, 0, -1):
        truth[parents[v]] |= truth[v]
    return lambda b, x: b.apply("output", inner.tree(b, x, parents)), x, truth


def near_the_mark(family):
    def task(random):
        graph, x = Graph.from_parents(random_parents(random, 9)), marks(random, 9)
        step = np.eye(9)
        step[*graph.edges.T] = step[*graph.edges.T[::-1]] = 1
        return lambda b, x: b.apply("output", family(b, x, graph)), x, step @ step @ x > 0

    return task


def spreading_at_each_layer(random):
    """Layer k is asked whether the mark is within k steps."""
    x = marks(random, 8)
    truth = abs(np.arange(8) - x.argmax()) <= np.array([[1], [2], [3]])
    return lambda b, x: b.apply("output", outer.lattice(b, b.apply("embed", x), 3)[1:]), x, truth


def two_alike(level):
    def task(random):
        members = random.integers(4, size=random.integers(2, 5))

        def family(b, x):
            return b.apply("output", readouts.mean(b, sets.layers(b, x, level)))

        return family, np.eye(4)[members], np.array(len({*members}) < len(members))

    return task


TASKS = {
    "chain": echo,
    "bidirectional": between_two_marks,
    "grid": contact_map,
    "tree": mark_in_subtree,
    "orientations": near_the_mark(inner.rooted),
    "outer graph": near_the_mark(
        lambda b, x, graph: outer.layers(b, x, graph, 2, shared=False)[-1]
    ),
    "outer sequence": spreading_at_each_layer,
    "set by nodes": two_alike("node"),
    "set by edges": two_alike("edge"),
}


@pytest.mark.parametrize("name", TASKS)
def test_each_family_learns_a_task_that_needs_its_structure(name):
    random = np.random.default_rng(0)

    def batch(size):
        examples = [TASKS[name](random) for _ in range(size)]
        truth = np.concatenate([truth.ravel() for *_, truth in examples])
        return Unfolding.batch([unfold(family, x) for family, x, _ in examples]), truth

    (train, wanted), (test, truth) = batch(250 if "set" in name else 60), batch(60)
    cells = dict.fromkeys(["step", "forward", "backward", "crawl"], GRU(8))
    cells |= dict.fromkeys(["embed", "sweep", "layer"], Dense(8))
    cells |= {"pair": Dense(16, "relu"), "output": Dense(1, "identity", hidden=(8,))}
    model = Trainable(RecursiveNetwork.initialise(cells, train))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.03)
    for _ in range(60):
        optimiser.zero_grad()
        logits = model(train)[:, 0]
        torch.nn.functional.binary_cross_entropy_with_logits(
            logits, torch.tensor(1.0 * wanted)
        ).backward()
        optimiser.step()
    assert 0.25 < truth.mean() < 0.75
    assert ((model.network()(test)[:, 0] > 0) == truth).mean() >= 0.95
