"""Parts from which tests write certificates of graphs by hand."""

import json

import numpy as np

from symta.checker.cells.images import Cells, Regions
from symta.checker.reading import read
from symta.checker.schema import Conditions
from symta.checker.setting import Setting

CHILD = {"operation": "child", "inputs": [], "position": 0}
NO_REGIONS = {name: [] for name in ("scales", "states", "low", "high", "centres", "sizes")}


def operation(name, *inputs, **fields):
    return {"operation": name, "inputs": inputs, **fields}


def constant(array):
    return operation("constant", array=array)


def certificate(ranks=(0, 1), width=1, cell=None, head=None, weights=None, **proof):
    """One state with one output, a network that is constant by default, and levels to height 0."""
    rules = [{"children": [0] * rank, "targets": [0], "outputs": [0]} for rank in ranks]
    claim = {"arithmetic": "real", "eps": 0.4, "weight_radius": 0, "activation_radius": 0}
    levels = {"height": 0, "invariant": {"kind": "levels", "scales": [], "targets": []}}
    return {
        "format": "symta-certificate",
        "version": 2,
        "verdict": "undecided",
        "about": {},
        "scope": "outputs",
        "labelling": "states",
        "gain": None,
        "automaton": {
            "name": "",
            "kind": "moore",
            "words": False,
            "states": ["q"],
            "symbols": [[f"f{k}", rank] for k, rank in enumerate(ranks)],
            "outputs": ["y"],
            "state_outputs": [0],
            "sink": -1,
            "rules": rules,
        },
        "network": {
            "architecture": "graph",
            "readout": "logistic",
            "states": [str(k) for k in range(width)],
            "weights": {"x": [0] * width, "z": [1]} | (weights or {}),
            "cells": [cell or [constant("x")]] * len(ranks),
            "head": head or [constant("z")],
        },
        "proofs": [{"claims": [claim], "margin": 0.5} | levels | proof],
        "refutation": None,
    }


def refuted(record, nodes):
    refutation = {"eps": 0.5, "gain": None, "nodes": nodes}
    return record | {"verdict": "refuted", "proofs": [], "refutation": refutation}


def setting_of(record):
    return Setting(read(json.dumps(record).encode()))


def above_a_point(record, arithmetic, symbol, point):
    """The image of one edge whose children all lie at the point."""
    setting, point, none = setting_of(record), np.array([point], float), np.zeros((1, 0))
    regions = Regions(np.zeros(1, int), point, point, none, none[..., None])
    tuples = np.zeros((1, setting.ranks[symbol]), int)
    return Cells(setting, [Conditions(arithmetic)], none[0]).above(symbol, regions, tuples)
