"""Arranging an unfolding so that the fold takes it in few, large batches."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from symta.arrays import Indices
from symta.structures.dag import Dag
from symta.structures.schedule import Schedule, levels, schedule
from symta.structures.symbol import Symbol
from symta.unfold.unfolding import BOUNDARY, Unfolding

_SMALLEST_BAG = 4


@dataclass(frozen=True, eq=False)
class Plan:
    """Node 0 is a boundary leaf that pads bags; node v + 1 is the unfolding's node v."""

    schedule: Schedule
    names: tuple[str, ...]  # For each label.
    bag_sizes: Indices  # For each node, before padding.
    input_rows: Indices  # For each input leaf, its row among the inputs of its name.


_PLANS: WeakKeyDictionary[Unfolding, dict[int, Plan]] = WeakKeyDictionary()


def plan_for(unfolding: Unfolding, width: int) -> Plan:
    """Kept for as long as the unfolding lives, so that later epochs cost nothing here."""
    plans = _PLANS.setdefault(unfolding, {})
    if width not in plans:
        dag, bag_sizes = _with_padded_bags(unfolding)
        input_rows = np.zeros(len(dag), dtype=np.int64)
        for label, (name, _) in enumerate(dag.symbols):
            if name in unfolding.inputs:
                input_rows[dag.labels == label] = np.arange(len(unfolding.inputs[name]))
        batches = schedule(dag, width=width, level=_staged_levels(dag, _stages(unfolding)))
        plans[width] = Plan(batches, tuple(s.name for s in dag.symbols), bag_sizes, input_rows)
    return plans[width]


def _with_padded_bags(unfolding: Unfolding) -> tuple[Dag, Indices]:
    """Zeros fill each bag to a power of two, so that nodes of different degrees share a batch."""
    dag, numbers = unfolding.dag, {Symbol(BOUNDARY, 0): 0}
    relabel, sizes = [], []
    for name, rank in dag.symbols:
        slots, pooled, _ = unfolding.signatures[name]
        room = max(_SMALLEST_BAG, 1 << (rank - slots - 1).bit_length()) if pooled else 0
        relabel.append(numbers.setdefault(Symbol(name, slots + room), len(numbers)))
        sizes.append(rank - slots)
    labels = np.r_[0, np.array(relabel, dtype=np.int64)[dag.labels]]
    offsets = np.r_[0, np.cumsum(np.array([symbol.rank for symbol in numbers])[labels])]
    shifts = np.repeat(offsets[1:-1] - dag.offsets[:-1], np.diff(dag.offsets))
    children = np.zeros(offsets[-1], dtype=np.int64)
    children[np.arange(len(shifts)) + shifts] = dag.children + 1
    padded = Dag(tuple(numbers), labels, offsets, children, dag.roots + 1)
    return padded, np.r_[0, np.array(sizes, dtype=np.int64)[dag.labels]]


def _stages(unfolding: Unfolding) -> dict[str, int]:
    """How many names each name depends on, itself included.

    A cell's stage is above that of a cell that it reads, unless each depends on the other.
    """
    below = {name: 1 << k for k, name in enumerate(unfolding.signatures)}
    before = None
    while below != before:
        before = dict(below)
        for name in below:
            for slot in unfolding.sources[name]:
                for source in slot:
                    below[name] |= below[source]
    return {name: bits.bit_count() for name, bits in below.items()} | {BOUNDARY: 0}


def _staged_levels(dag: Dag, stages: dict[str, int]) -> Indices:
    """Finish each stage before the next: a cell that is not recurrent then needs one batch."""
    stage = np.array([stages[symbol.name] for symbol in dag.symbols])[dag.labels]
    within = np.repeat(stage, np.diff(dag.offsets)) == stage[dag.children]
    offsets = np.r_[0, np.cumsum(within)][dag.offsets]
    height = levels(replace(dag, offsets=offsets, children=dag.children[within]))
    return stage * (height.max() + 1) + height
