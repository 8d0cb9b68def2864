"""Inputs in the forms that `run` takes, as one DAG or as the feed of an ONNX export."""

from typing import Any

import numpy as np

from symta.export.stored import Stored
from symta.running.runner import Model, Runner
from symta.structures.dag import Dag
from symta.structures.schedule import levels
from symta.structures.sharing import shared


def one_dag(runner: Runner, inputs: Any) -> Dag:
    """A root for each input."""
    symbols, none = runner.network.symbols, np.empty(0, dtype=np.int64)
    dags = [dag.over(symbols) for dag in runner.read(inputs)]
    return Dag.union(dags) if dags else Dag(symbols, none, np.append(none, 0), none, none)


def onnx_feed(model: Model, inputs: Any) -> dict[str, np.ndarray]:
    """The arrays that the ONNX export of a certificate (or its path, or a network) takes."""
    runner = Runner(model, check=False)
    dag = one_dag(runner, inputs)
    if runner.certificate and (layer := Stored.stock(runner.certificate)):
        words = [dag.rooted_at(root).nodes()[1:] for root in dag.roots.tolist()]
        letters = layer.description["symbols"]
        hot = np.zeros((max(map(len, words), default=0), len(words), len(letters)), "float32")
        for k, word in enumerate(words):
            hot[range(len(word)), k, [letters.index(name) for name, _ in word]] = 1
        return {"input": hot}
    dag, level = shared(dag, levels(dag))
    positions = np.arange(max(1, *(symbol.rank for symbol in dag.symbols)))
    children = np.full((len(dag), len(positions)), -1, dtype=np.int64)
    children[positions < np.diff(dag.offsets)[:, None]] = dag.children
    feed = {"symbols": dag.labels, "children": children, "levels": level, "roots": dag.roots}
    return {name: array.astype(np.int64) for name, array in feed.items()}
