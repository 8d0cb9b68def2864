"""Inputs in the forms that `run` takes, as one DAG or as the feed of an ONNX export."""

from typing import Any

import numpy as np

from symta.arrays import Indices
from symta.running.runner import Model, Runner
from symta.structures.dag import Dag
from symta.structures.schedule import levels
from symta.structures.sharing import shared


def one_dag(runner: Runner, inputs: Any) -> Dag:
    """A root for each input."""
    symbols, none = runner.network.symbols, np.empty(0, dtype=np.int64)
    dags = [dag.over(symbols) for dag in runner.read(inputs)]
    return Dag.union(dags) if dags else Dag(symbols, none, np.append(none, 0), none, none)


def onnx_feed(model: Model, inputs: Any) -> dict[str, Indices]:
    """The arrays that the ONNX export of a certificate (or its path, or a network) takes."""
    dag = one_dag(Runner(model, check=False), inputs)
    dag, level = shared(dag, levels(dag))
    positions = np.arange(max(1, *(symbol.rank for symbol in dag.symbols)))
    children = np.full((len(dag), len(positions)), -1, dtype=np.int64)
    children[positions < np.diff(dag.offsets)[:, None]] = dag.children
    feed = {"symbols": dag.labels, "children": children, "levels": level, "roots": dag.roots}
    return {name: array.astype(np.int64) for name, array in feed.items()}
