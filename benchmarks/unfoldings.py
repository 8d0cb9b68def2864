"""A training step of the batched fold, beside the same cells run node by node in PyTorch."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from harness import main, speedup, time_call

from symta.unfold import Builder, Dense, Graph, RecursiveNetwork, Unfolding, inner, outer, sets
from symta.unfold.training import Trainable
from symta.unfold.unfolding import BOUNDARY, SUM

WIDTH = 32
FLOOR = 10


def random_parents(random, size):
    return [None, *random.integers(np.arange(1, size)).tolist()]


def random_graph(random, size):
    """A random tree with a few more edges, which close rings."""
    rings = random.integers(size, size=(size // 8, 2))
    return Graph.from_edges(size, [*Graph.from_parents(random_parents(random, size)).edges, *rings])


# How many structures make a batch, their shape, and how one of them unfolds.
CASES = {
    "bidirectional chains of 50": (64, (50,), lambda b, x, _: inner.bidirectional(b, x)),
    "trees of 50": (128, (50,), lambda b, x, r: inner.tree(b, x, random_parents(r, 50))),
    "16 x 16 grids, four sweeps": (8, (16, 16), lambda b, x, _: inner.grid(b, x)),
    "graphs of 20, all roots": (64, (20,), lambda b, x, r: inner.rooted(b, x, random_graph(r, 20))),
    "16 x 16 grids, 3 layers": (8, (16, 16), lambda b, x, _: outer.lattice(b, x, 3)[-1]),
    "graphs of 20, 3 layers": (
        64,
        (20,),
        lambda b, x, r: outer.layers(b, x, random_graph(r, 20), 3)[-1],
    ),
    "sets of 10, ordered pairs": (64, (10,), lambda b, x, _: sets.layers(b, x)),
}


def batch_of(count, shape, family):
    random, parts = np.random.default_rng(0), []
    for _ in range(count):
        builder = Builder()
        x = builder.inputs(random.normal(size=(*shape, WIDTH)))
        parts.append(builder.finish(family(builder, x, random)))
    return Unfolding.batch(parts)


def node_by_node(model, unfolding):
    """The loop that one would write by hand: for each node, one linear map and one tanh."""
    weights, zero = dict(model.weights.items()), torch.zeros(WIDTH)
    rows, values = iter(torch.from_numpy(unfolding.inputs["input"]).float()), []
    for name, children in unfolding.dag.nodes():
        slots, pooled, _ = unfolding.signatures[name]
        read = [values[child] for child in children]
        if pooled:
            first, *others = read[slots:] or [zero]
            read[slots:] = [sum(others, first)]
        if not read:
            values.append(zero if name == BOUNDARY else next(rows))
        elif name.startswith(SUM):
            values.append(read[0])
        else:
            values.append(
                torch.tanh(torch.cat(read) @ weights[f"{name}/W0"] + weights[f"{name}/b0"])
            )
    return torch.stack([values[root] for root in unfolding.dag.roots.tolist()])


def step(model, run, unfolding):
    model.zero_grad()
    run(replace(unfolding)).square().mean().backward()  # A copy, so that its plan is made anew.
    return torch.cat([w.grad.ravel() for w in model.parameters()])


def training():
    torch.set_num_threads(1)
    for title, (count, shape, family) in CASES.items():
        unfolding = batch_of(count, shape, family)
        cells = dict.fromkeys(unfolding.signatures, Dense(WIDTH))
        model = Trainable(RecursiveNetwork.initialise(cells, unfolding))
        ours = partial(step, model, model, unfolding)
        baseline = partial(step, model, partial(node_by_node, model), unfolding)
        torch.testing.assert_close(ours(), baseline(), rtol=1e-3, atol=1e-6)
        yield speedup(
            f"Training step, {count} {title}", time_call(ours), time_call(baseline), FLOOR
        )


if __name__ == "__main__":
    main(__doc__, training)
