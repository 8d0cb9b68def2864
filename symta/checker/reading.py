"""From bytes to a well-formed certificate: every shape, range and name. Nothing here proves."""

from collections.abc import Hashable, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from symta.checker import schema

MAX_RANK = 64
SIGMOIDS = ("logistic", "tanh", "arctan", "softsign", "hard-sigmoid")


class Malformed(ValueError):
    """The bytes are not a certificate."""


class _Header(msgspec.Struct):
    format: str
    version: int


def read(data: bytes) -> schema.Certificate:
    """Parse and validate. Every number is finite, since the parser refuses any other."""
    certificate = _parse(data.removeprefix(b"\xef\xbb\xbf"))
    automaton, network = certificate.automaton, certificate.network
    _automaton(automaton)
    _named(network.states, "network.states")
    if isinstance(network, schema.HighOrder):
        _high_order(network, automaton)
    else:
        _first_order(network, automaton)
    by_rule = certificate.labelling == "rules"
    labels = sum(len(r.targets) for r in automaton.rules) if by_rule else len(automaton.states)
    for proof in certificate.proofs:
        if isinstance(proof.invariant, schema.Ellipsoids):
            _ellipsoids(proof.invariant, automaton, labels, len(network.states))
        else:
            _invariant(proof.invariant, labels, len(network.states))
    if certificate.refutation is not None:
        _input(certificate.refutation.nodes, automaton)
    return certificate


def _parse(data: bytes) -> schema.Certificate:
    try:
        try:
            return msgspec.json.decode(data, type=schema.Certificate)
        except msgspec.ValidationError:
            header = msgspec.json.decode(data, type=_Header)
            if header.format == "symta-certificate" and header.version > 1:
                raise ValueError(f"version {header.version} needs a newer symta") from None
            raise
    except (ValueError, msgspec.DecodeError) as error:
        raise Malformed(str(error)) from None
    except RecursionError:
        raise Malformed("the JSON is nested too deeply") from None


def _need(condition: object, fault: str) -> None:
    if not condition:
        raise Malformed(fault)


def _sized(values: Sequence[object], length: int, field: str) -> None:
    _need(len(values) == length, f"{field} has {len(values)} entries, not {length}")


def _indices(values: list[int], length: int, start: int, stop: int, field: str) -> NDArray[Any]:
    _sized(values, length, field)
    within = not values or (start <= min(values) and max(values) < stop)
    _need(within, f"{field} has a number outside {start} to {stop - 1}")
    return np.array(values, dtype=np.int64)


def _rows(rows: list[list[float]], length: int, field: str) -> None:
    for row in rows:
        _sized(row, length, field)


def _named(names: Sequence[Hashable], field: str) -> None:
    _need(len(set(names)) == len(names), f"{field} has an entry twice")


def _distinct(columns: NDArray[Any], field: str) -> None:
    """No two columns are equal. With no rows, that allows one column."""
    _need(len(columns) or columns.shape[1] < 2, f"{field} has an entry twice")
    if columns.size:
        ordered = columns[:, np.lexsort(columns[::-1])]
        _need((ordered[:, 1:] != ordered[:, :-1]).any(axis=0).all(), f"{field} has an entry twice")


def _tuples(values: list[int], count: int, rank: int, stop: int, field: str) -> None:
    _need(count >= 0 and (rank or count < 2), f"{field} cannot have {count} rows at rank {rank}")
    _distinct(_indices(values, count * rank, 0, stop, field).reshape(count, rank).T, field)


def _ranks(ranks: list[int], automaton: schema.Automaton, field: str) -> None:
    _indices(ranks, len(ranks), 0, MAX_RANK + 1, f"{field}, in its ranks,")
    _named(ranks, field)
    _need({rank for _, rank in automaton.symbols} <= set(ranks), f"{field} lacks a rank in use")


def _automaton(automaton: schema.Automaton) -> None:
    states, outputs, sink = len(automaton.states), len(automaton.outputs), automaton.sink
    for field in ("states", "symbols", "outputs"):
        _named(getattr(automaton, field), f"automaton.{field}")
    ranks = [rank for _, rank in automaton.symbols]
    _indices(ranks, len(ranks), 0, MAX_RANK + 1, "automaton.symbols, in its ranks,")
    unary = ranks.count(0) == 1 and max(ranks) <= 1
    _need(unary or not automaton.words, "a word automaton has one leaf and letters of rank 1")
    paired = automaton.outputs == ["accept", "reject"]
    _need(paired or automaton.kind != "acceptor", "an acceptor's outputs are accept and reject")
    least = 0 if automaton.kind == "acceptor" else -1
    stop = 0 if automaton.kind == "mealy" else outputs
    of_state = _indices(automaton.state_outputs, states, least, stop, "automaton.state_outputs")
    _need(-1 <= sink < states, "automaton.sink is not a state")
    _sized(automaton.rules, len(ranks), "automaton.rules")
    for number, (rank, rules) in enumerate(zip(ranks, automaton.rules, strict=True)):
        field, count = f"automaton.rules[{number}]", len(rules.targets)
        _tuples(rules.children, count, rank, states, f"{field}.children")
        targets = _indices(rules.targets, count, 0, states, f"{field}.targets")
        emitted = _indices(rules.outputs, count, -1, outputs, f"{field}.outputs")
        _need(sink not in rules.children and sink not in rules.targets, f"{field} names the sink")
        agree = automaton.kind == "mealy" or (emitted == of_state[targets]).all()
        _need(agree, f"{field}.outputs are not those of the targets")


def _high_order(network: schema.HighOrder, automaton: schema.Automaton) -> None:
    n = len(network.states)
    units = n + len(automaton.outputs)
    _need(network.activation in SIGMOIDS, f"unknown activation {network.activation!r}")
    _ranks([rank for rank, _ in network.biases], automaton, "network.biases")
    _rows([biases for _, biases in network.biases], units, "network.biases")
    _sized(network.weights, len(automaton.symbols), "network.weights")
    for number, ((_, rank), w) in enumerate(zip(automaton.symbols, network.weights, strict=True)):
        field, entries = f"network.weights[{number}]", len(w.values)
        _sized(w.default, units, f"{field}.default")
        _tuples(w.tuples, w.count, rank, n, f"{field}.tuples")
        if w.rows is None or w.units is None:
            _need(w.rows is w.units, f"{field} has only one of rows and units")
            entries = w.count * units
        else:
            rows = _indices(w.rows, entries, 0, w.count, f"{field}.rows")
            readers = _indices(w.units, entries, 0, units, f"{field}.units")
            _distinct(np.stack([rows, readers]), field)
        _sized(w.values, entries, f"{field}.values")


def _first_order(network: schema.FirstOrder, automaton: schema.Automaton) -> None:
    n, outputs = len(network.states), len(automaton.outputs)
    known = network.activation in (*SIGMOIDS, "signed-tanh")
    _need(known, f"unknown activation {network.activation!r}")
    _need(network.readout in (*SIGMOIDS, "argmax"), f"unknown read-out {network.readout!r}")
    _indices(network.pool_of, n, 0, max(n, len(automaton.states)), "network.pool_of")
    _sized(network.label_weights, len(automaton.symbols), "network.label_weights")
    _rows(network.label_weights, n, "network.label_weights")
    _sized(network.output_weights, outputs, "network.output_weights")
    _rows(network.output_weights, n, "network.output_weights")
    _sized(network.output_biases, outputs, "network.output_biases")
    _ranks([w.rank for w in network.weights], automaton, "network.weights")
    for number, w in enumerate(network.weights):
        field, entries = f"network.weights[{number}]", len(w.values)
        _rows(w.biases, n, f"{field}.biases")
        _sized(w.values, entries, f"{field}.values")
        columns = [
            _indices(w.positions, entries, 0, w.rank, f"{field}.positions"),
            _indices(w.units, entries, 0, n, f"{field}.units"),
            _indices(w.pools, entries, 0, max(network.pool_of, default=-1) + 1, f"{field}.pools"),
        ]
        _distinct(np.stack(columns), field)


def _invariant(invariant: schema.Bands | schema.Boxes, labels: int, n: int) -> None:
    if isinstance(invariant, schema.Bands):
        _sized(invariant.caps, n, "caps")
        return
    _need(-1 <= invariant.partner < n, "partner is not a unit")
    _need(invariant.cuts == sorted(set(invariant.cuts)), "cuts do not increase")
    for number, region in enumerate(invariant.regions):
        field = f"regions[{number}]"
        _need(-1 <= region.label < labels, f"{field}.label is not a label")
        _sized(region.low, n, f"{field}.low")
        _sized(region.high, n, f"{field}.high")


def _ellipsoids(found: schema.Ellipsoids, automaton: schema.Automaton, labels: int, n: int) -> None:
    count = len(found.regions)
    _indices([region.label for region in found.regions], count, -1, labels, "a region's label")
    _rows([region.centre for region in found.regions], n, "a region's centre")
    _rows([region.shape for region in found.regions], n * (n + 1) // 2, "a region's shape")
    _sized(found.targets, len(automaton.symbols), "targets")
    for (_, rank), targets in zip(automaton.symbols, found.targets, strict=True):
        _indices(targets, count if rank else 1, 0, count, "targets")


def _input(nodes: list[schema.Node], automaton: schema.Automaton) -> None:
    _need(nodes, "refutation.nodes is empty")
    symbols = set(automaton.symbols)
    for number, (name, children) in enumerate(nodes):
        field = f"refutation.nodes[{number}]"
        _need((name, len(children)) in symbols, f"{field} has an unknown symbol")
        _need(all(0 <= child < number for child in children), f"{field} precedes a child")
