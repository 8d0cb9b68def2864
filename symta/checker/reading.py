"""From bytes to a well-formed certificate: every shape, range and name. Nothing here proves."""

from collections.abc import Hashable, Sequence
from math import prod
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import force_setattr

from symta.checker import schema
from symta.checker.architectures import FirstOrder, HighOrder
from symta.checker.operations import ARGMAX, SIGMOIDS, Cell, Child, Graph, Products, Sparse
from symta.checker.records import (
    NULL,
    Floats,
    Indices,
    Malformed,
    Record,
    array_from,
    largest,
    need,
)

MAX_RANK = 64
MAX_WEIGHT = 2.0**40


class _Header(msgspec.Struct):
    format: str
    version: int


def read(data: bytes) -> schema.Certificate:
    """Parse and validate. Every number is finite, since the parser refuses any other."""
    certificate = _parse(data.removeprefix(b"\xef\xbb\xbf"))
    automaton, network = certificate.automaton, certificate.network
    _automaton(automaton)
    _named(network.states, "network.states")
    _NETWORKS[type(network)](network, automaton)
    need(largest(network.arrays()) <= MAX_WEIGHT, "network has a weight or bias past 2^40")
    by_rule = certificate.labelling == "rules"
    labels = sum(len(r.targets) for r in automaton.rules) if by_rule else len(automaton.states)
    for proof in certificate.proofs:
        need(0 <= (proof.height or 0) <= 2**40, "a proof's height is not from 0 to 2^40")
        _INVARIANTS[type(proof.invariant)](proof.invariant, automaton, labels, len(network.states))
    if certificate.refutation is not None:
        _input(certificate.refutation.nodes, automaton)
    return certificate


def _parse(data: bytes) -> schema.Certificate:
    forms: set[type] = set()

    def array(kind: type, value: Any) -> Floats | Indices:
        forms.add(type(value))
        return array_from(kind, value)

    try:
        try:
            certificate = msgspec.json.decode(data, type=schema.Certificate, dec_hook=array)
        except msgspec.ValidationError:
            header = msgspec.json.decode(data, type=_Header)
            if header.format == "symta-certificate" and header.version > 2:
                raise ValueError(f"version {header.version} needs a newer symta") from None
            raise
    except (ValueError, msgspec.DecodeError) as error:
        raise Malformed(str(error)) from None
    except RecursionError:
        raise Malformed("the JSON is nested too deeply") from None
    extended = dict in forms or certificate.needs_version_2
    need(certificate.version == 2 or not extended, "version 1 has no such fields")
    return certificate


def _sized(values: Sequence[object], length: int, field: str) -> None:
    need(len(values) == length, f"{field} has {len(values)} entries, not {length}")


def _shaped(array: Floats | Indices, shape: tuple[int, ...], field: str) -> None:
    if array.shape != shape:
        need(array.ndim == len(shape), f"{field} is not an array of {len(shape)} dimensions")
        for found, wanted in zip(array.shape, shape, strict=True):
            need(found == wanted, f"{field} has {found} entries, not {wanted}")


def _matrix(record: Record, name: str, shape: tuple[int, int], field: str) -> None:
    """An empty list does not show its width, so the record is given it."""
    if (array := getattr(record, name)).shape == (0,) and not shape[0]:
        force_setattr(record, name, array := array.reshape(shape))
    _shaped(array, shape, f"{field}.{name}")


def _indices(values: Any, length: int, start: int, stop: int, field: str) -> Indices:
    _shaped(values := np.asarray(values), (length,), field)
    if length and not (start <= values[values.argmin()] and values[values.argmax()] < stop):
        raise Malformed(f"{field} has a number outside {start} to {stop - 1}")
    return values


def _named(names: Sequence[Hashable], field: str) -> None:
    need(len(set(names)) == len(names), f"{field} has an entry twice")


def _distinct(columns: Indices, field: str) -> None:
    """No two columns are equal, unless there are no rows."""
    if columns.size:
        ordered = columns.take(np.lexsort(columns[::-1]), axis=1)
        need((ordered[:, 1:] != ordered[:, :-1]).any(axis=0).all(), f"{field} has an entry twice")


def _tuples(record: Record, name: str, shape: tuple[int, int], stop: int, field: str) -> None:
    """The file lists the tuples end to end, and the record holds them as rows."""
    (count, rank), field = shape, f"{field}.{name}"
    need(count >= 0 and (rank or count < 2), f"{field} cannot have {count} rows at rank {rank}")
    rows = _indices(getattr(record, name), prod(shape), 0, stop, field).reshape(shape)
    _distinct(rows.T, field)
    force_setattr(record, name, rows)


def _ranks(ranks: list[int], automaton: schema.Automaton, field: str) -> None:
    _indices(ranks, len(ranks), 0, MAX_RANK + 1, f"{field}, in its ranks,")
    _named(ranks, field)
    need({rank for _, rank in automaton.symbols} <= set(ranks), f"{field} lacks a rank in use")


def _automaton(automaton: schema.Automaton) -> None:
    states, outputs, sink = len(automaton.states), len(automaton.outputs), automaton.sink
    for field in ("states", "symbols", "outputs"):
        _named(getattr(automaton, field), f"automaton.{field}")
    ranks = [rank for _, rank in automaton.symbols]
    _indices(ranks, len(ranks), 0, MAX_RANK + 1, "automaton.symbols, in its ranks,")
    unary = ranks.count(0) == 1 and max(ranks) <= 1
    need(unary or not automaton.words, "a word automaton has one leaf and letters of rank 1")
    paired = automaton.outputs == ("accept", "reject")
    need(paired or automaton.kind != "acceptor", "an acceptor's outputs are accept and reject")
    least = 0 if automaton.kind == "acceptor" else -1
    stop = 0 if automaton.kind == "mealy" else outputs
    of_state = _indices(automaton.state_outputs, states, least, stop, "automaton.state_outputs")
    need(-1 <= sink < states, "automaton.sink is not a state")
    _sized(automaton.rules, len(ranks), "automaton.rules")
    for number, (rank, rules) in enumerate(zip(ranks, automaton.rules, strict=True)):
        field, count = f"automaton.rules[{number}]", rules.targets.size
        _tuples(rules, "children", (count, rank), states, field)
        targets = _indices(rules.targets, count, 0, states, f"{field}.targets")
        emitted = _indices(rules.outputs, count, -1, outputs, f"{field}.outputs")
        need(sink not in rules.children and sink not in targets, f"{field} names the sink")
        agree = automaton.kind == "mealy" or (emitted == of_state[targets]).all()
        need(agree, f"{field}.outputs are not those of the targets")


def _high_order(network: HighOrder, automaton: schema.Automaton) -> None:
    n = len(network.states)
    units = n + len(automaton.outputs)
    need(network.activation in SIGMOIDS, f"unknown activation {network.activation!r}")
    _ranks([rank for rank, _ in network.ranked_biases], automaton, "network.biases")
    for biases in network.biases.values():
        _shaped(biases, (units,), "network.biases")
    _sized(network.weights, len(automaton.symbols), "network.weights")
    for number, ((_, rank), w) in enumerate(zip(automaton.symbols, network.weights, strict=True)):
        field = f"network.weights[{number}]"
        _shaped(w.default, (units,), f"{field}.default")
        _tuples(w, "tuples", (w.count, rank), n, field)
        if w.rows is NULL or w.units is NULL:  # Every (row, unit), row after row.
            need(w.rows is w.units, f"{field} has only one of rows and units")
            _shaped(w.values, (w.count * units,), f"{field}.values")
            every = np.indices((w.count, units)).reshape(2, -1)
            every.flags.writeable = False
            force_setattr(w, "rows", every[0])
            force_setattr(w, "units", every[1])
        else:
            _shaped(w.values, (entries := w.values.size,), f"{field}.values")
            rows = _indices(w.rows, entries, 0, w.count, f"{field}.rows")
            readers = _indices(w.units, entries, 0, units, f"{field}.units")
            _distinct(np.array([rows, readers]), field)


def _first_order(network: FirstOrder, automaton: schema.Automaton) -> None:
    n, outputs = len(network.states), len(automaton.outputs)
    known = network.activation in (*SIGMOIDS, "signed-tanh")
    need(known, f"unknown activation {network.activation!r}")
    need(network.readout in (*SIGMOIDS, ARGMAX), f"unknown read-out {network.readout!r}")
    _indices(network.pool_of, n, 0, max(n, len(automaton.states)), "network.pool_of")
    _matrix(network, "label_weights", (len(automaton.symbols), n), "network")
    _matrix(network, "output_weights", (outputs, n), "network")
    _shaped(network.output_biases, (outputs,), "network.output_biases")
    _ranks([w.rank for w in network.ranked_weights], automaton, "network.weights")
    for number, w in enumerate(network.ranked_weights):
        field, entries = f"network.weights[{number}]", w.values.size
        _matrix(w, "biases", (len(np.atleast_1d(w.biases)), n), field)
        _shaped(w.values, (entries,), f"{field}.values")
        columns = [
            _indices(w.positions, entries, 0, w.rank, f"{field}.positions"),
            _indices(w.units, entries, 0, n, f"{field}.units"),
            _indices(w.pools, entries, 0, network.pool_count, f"{field}.pools"),
        ]
        _distinct(np.stack(columns), field)


def require_well_formed(network: Graph, automaton: Any) -> None:
    """Of the automaton, only the symbols and the outputs count."""
    need(network.readout in (*SIGMOIDS, ARGMAX), f"unknown read-out {network.readout!r}")
    for name, array in network.weights.items():
        filled = array.ndim in (1, 2) and array.size
        need(filled, f"network.weights[{name!r}] is neither a vector nor a matrix")
    _sized(network.cells, len(automaton.symbols), "network.cells")
    for number, ((_, rank), cell) in enumerate(zip(automaton.symbols, network.cells, strict=True)):
        _cell(network, cell, rank, len(network.states), f"network.cells[{number}]")
    _cell(network, network.head, 1, len(automaton.outputs), "network.head")


def _cell(network: Graph, cell: Cell, rank: int, width: int, field: str) -> None:
    for operation in cell:
        parts = (operation, *getattr(operation, "matrices", ()))
        compact = any(isinstance(part, Products | Sparse) for part in parts)
        need(
            not compact, f"{field}: only the paper's architectures have products or sparse weights"
        )
        within = not isinstance(operation, Child) or 0 <= operation.position < rank
        need(within, f"{field} reads a child that it does not have")
    try:
        widths = network.widths(cell)
    except Malformed as error:
        raise Malformed(f"{field}: {error}") from None
    need(widths[-1:] == [width], f"{field} does not end in a vector of {width} entries")


def _bands(bands: schema.Bands, automaton: schema.Automaton, labels: int, n: int) -> None:
    _shaped(bands.caps, (n,), "caps")


def _boxes(boxes: schema.Boxes, automaton: schema.Automaton, labels: int, n: int) -> None:
    need(-1 <= boxes.partner < n, "partner is not a unit")
    need(list(boxes.cuts) == sorted(set(boxes.cuts)), "cuts do not increase")
    for number, region in enumerate(boxes.regions):
        field = f"regions[{number}]"
        need(-1 <= region.label < labels, f"{field}.label is not a label")
        _shaped(region.low, (n,), f"{field}.low")
        _shaped(region.high, (n,), f"{field}.high")


def _ellipsoids(found: schema.Ellipsoids, automaton: schema.Automaton, labels: int, n: int) -> None:
    count = len(found.regions)
    _indices([region.label for region in found.regions], count, -1, labels, "a region's label")
    for region in found.regions:
        _shaped(region.centre, (n,), "a region's centre")
        _shaped(region.shape, (n * (n + 1) // 2,), "a region's shape")
    _sized(found.targets, len(automaton.symbols), "targets")
    for (_, rank), targets in zip(automaton.symbols, found.targets, strict=True):
        _indices(targets, count if rank else 1, 0, count, "targets")


def _scales(scales: Floats) -> None:
    need(scales.ndim == 1, "scales is not a list of numbers")
    need(((scales >= 2.0**-20) & (scales <= 2.0**20)).all(), "a scale is not from 2^-20 to 2^20")


def _cover(cover: schema.Cover, automaton: schema.Automaton, labels: int, n: int) -> None:
    _scales(cover.scales)
    count, m, width = cover.states.size, len(cover.scales), cover.low.shape[-1:] or (0,)
    _indices(cover.states, count, 0, len(automaton.states), "the regions' states")
    widths = {"low": width[0], "high": width[0], "centres": m, "factors": m * (m + 1) // 2}
    for name, entries in widths.items():
        _matrix(cover, name, (count, entries), "invariant")
    _shaped(cover.sizes, (count,), "invariant.sizes")
    edges = sum(count**rank for _, rank in automaton.symbols)
    _indices(cover.targets, edges, -1, count, "targets")


def _levels(levels: schema.Levels, automaton: schema.Automaton, labels: int, n: int) -> None:
    _scales(levels.scales)
    for targets in levels.targets:
        _indices(targets, targets.size, -1, targets.size, "a level's targets")


def _input(nodes: schema.Nodes, automaton: schema.Automaton) -> None:
    need(nodes, "refutation.nodes is empty")
    symbols = set(automaton.symbols)
    for number, (name, children) in enumerate(nodes):
        field = f"refutation.nodes[{number}]"
        need((name, len(children)) in symbols, f"{field} has an unknown symbol")
        need(all(0 <= child < number for child in children), f"{field} precedes a child")


_NETWORKS: dict[type, Any] = {
    HighOrder: _high_order,
    FirstOrder: _first_order,
    Graph: require_well_formed,
}
_INVARIANTS: dict[type, Any] = {
    schema.Bands: _bands,
    schema.Boxes: _boxes,
    schema.Ellipsoids: _ellipsoids,
    schema.Cover: _cover,
    schema.Levels: _levels,
}
