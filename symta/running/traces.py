"""Every node's activations on one input, as a table, as JSON and as a drawing."""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import numpy as np

from symta.arithmetic.intervals import Interval
from symta.errors import LimitError
from symta.limits import MAX_DRAWN_NODES
from symta.networks.weights import Network
from symta.running import drawing
from symta.running.results import Result, json_result, shown
from symta.structures.dag import Dag
from symta.structures.vocabulary import quoted
from symta.text import shortened, spelled_out

_DIGITS = 6
_DOWN, _UP = Context(_DIGITS, ROUND_FLOOR), Context(_DIGITS, ROUND_CEILING)


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """A row for each node, children first. Unless `enclosed`, each `lo` and `hi` is one float."""

    network: Network
    dag: Dag
    states: Interval
    outputs: Interval
    results: list[Result]
    enclosed: bool

    @property
    def result(self) -> Result:
        return self.results[-1]

    def __str__(self) -> str:
        lines = []
        for v, (name, below) in enumerate(self.dag.nodes()):
            children = f"({', '.join(f'#{child}' for child in below)})" if below else ""
            states = self._listed(self.network.states, self.states[v])
            outputs = self._listed(self.network.outputs, self.outputs[v])
            lines.append(f"#{v} {quoted(name)}{children}  {states}  |  {outputs}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Trace of {len(self.dag)} nodes: {shown(self.result)}>"

    def as_json(self) -> list[dict[str, Any]]:
        return [
            {
                "symbol": name,
                "children": below,
                "states": self._numbers(self.states[v]),
                "outputs": self._numbers(self.outputs[v]),
                "result": json_result(self.results[v]),
            }
            for v, (name, below) in enumerate(self.dag.nodes())
        ]

    def svg(self) -> str:
        return drawing.svg(self._boxes())

    def dot(self) -> str:
        return drawing.dot(self._boxes())

    def _repr_svg_(self) -> str | None:
        return self.svg() if len(self.dag) <= MAX_DRAWN_NODES else None

    def _boxes(self) -> list[drawing.Box]:
        if len(self.dag) > MAX_DRAWN_NODES:
            raise LimitError(f"a drawing holds up to {MAX_DRAWN_NODES} nodes, not {len(self.dag)}")
        boxes = []
        for v, (name, below) in enumerate(self.dag.nodes()):
            strongest = np.argsort(-self.states.hi[v], kind="stable")[:2].tolist()
            units = [
                f"{_brief(self.network.states[unit])} = {self._number(self.states[v, unit])}"
                for unit in strongest
            ]
            lines = [_brief(name), *units, "→ " + _brief(shown(self.results[v]))]
            boxes.append(drawing.Box(lines, below, self.states.hi[v]))
        return boxes

    def _listed(self, names: tuple[str, ...], row: Interval) -> str:
        return " ".join(f"{quoted(name)}={self._number(row[k])}" for k, name in enumerate(names))

    def _number(self, x: Interval) -> str:
        """Printed bounds are rounded outwards."""
        lo, hi = float(x.lo), float(x.hi)
        if not self.enclosed:
            return f"{lo:.{_DIGITS}g}"
        return f"[{_DOWN.create_decimal(lo):g},{_UP.create_decimal(hi):g}]"

    def _numbers(self, row: Interval) -> list[Any]:
        lo, hi = ([x if math.isfinite(x) else None for x in e.tolist()] for e in (row.lo, row.hi))
        return [list(pair) for pair in zip(lo, hi, strict=True)] if self.enclosed else lo


def _brief(name: str) -> str:
    return shortened(spelled_out(name), 24)
