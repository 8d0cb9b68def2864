"""Certificates to and from their file. The checker's schema is the one definition of the format."""

from dataclasses import asdict
from hashlib import sha256

import msgspec
import numpy as np

from symta.arrays import Floats, Indices
from symta.automata.machine import Automaton, Rules, Source
from symta.certificates.model import (
    Bands,
    Boxes,
    Certificate,
    Claim,
    Conditions,
    Invariant,
    Origin,
    Problem,
    Proof,
    Refutation,
)
from symta.certificates.statement import claimed, trusted
from symta.checker import schema
from symta.checker.reading import Malformed, read
from symta.errors import InputError
from symta.files import StrPath, read_bytes, write_atomically
from symta.limits import MAX_CERTIFICATE_BYTES
from symta.networks.weights import (
    FirstOrderNetwork,
    HighOrderNetwork,
    Network,
    ProductWeights,
    SumWeights,
)
from symta.structures.symbol import Symbol


def write_certificate(certificate: Certificate, path: StrPath) -> None:
    write_atomically(path, encode(certificate))


def read_certificate(path: StrPath) -> Certificate:
    """Open a certificate. Its form is validated; only the checker confirms its verdict."""
    return decode(read_bytes(path, MAX_CERTIFICATE_BYTES), path)


def digest(certificate: Certificate) -> str:
    """The SHA-256 of the certificate's file, as symta writes it."""
    return sha256(encode(certificate)).hexdigest()


def encode(certificate: Certificate) -> bytes:
    problem, refutation = certificate.problem, certificate.refutation
    record = schema.Certificate(
        format="symta-certificate",
        version=1,
        verdict=certificate.verdict,
        about={
            "claim": claimed(certificate),
            "trusted": trusted(certificate),
            "source": asdict(problem.automaton.source),
            "origin": asdict(certificate.origin),
        },
        scope=problem.scope,
        labelling=problem.labelling,
        gain=certificate.gain,
        automaton=_automaton_record(problem.automaton),
        network=_network_record(problem.network),
        proofs=[_proof_record(proof) for proof in certificate.proofs],
        refutation=schema.Refutation(**vars(refutation)) if refutation else None,
    )
    # One line a field: the head is readable, and the long arrays cost no indentation.
    lines = [
        b'"%s": %s' % (name.encode(), _json(value, indented=name == "about"))
        for name, value in msgspec.structs.asdict(record).items()
    ]
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


def decode(data: bytes, path: StrPath | None = None) -> Certificate:
    try:
        record = read(data)
        source = msgspec.convert(record.about.get("source", {}), Source)
        origin = msgspec.convert(record.about.get("origin", {}), Origin)
    except (Malformed, msgspec.ValidationError) as error:
        raise InputError(f"is not a symta certificate: {error}", path) from None
    automaton = _automaton(record.automaton, source)
    network = _network(record.network, automaton)
    refutation = record.refutation
    return Certificate(
        record.verdict,
        Problem(automaton, network, record.scope, record.labelling),
        record.gain,
        tuple(_proof(proof, len(network.states)) for proof in record.proofs),
        Refutation(refutation.nodes, refutation.eps, refutation.gain) if refutation else None,
        origin,
    )


def _json(value: object, indented: bool) -> bytes:
    compact = msgspec.json.encode(value)
    return msgspec.json.format(compact) if indented else compact


def _indices(values: list[int], *shape: int) -> Indices:
    return np.array(values, dtype=np.int64).reshape(shape or -1)


def _floats(values: list[float] | list[list[float]], *shape: int) -> Floats:
    return np.array(values, dtype=np.float64).reshape(shape or -1)


def _automaton_record(automaton: Automaton) -> schema.Automaton:
    return schema.Automaton(
        automaton.name,
        automaton.kind,
        automaton.words,
        list(automaton.states),
        list(automaton.symbols),
        list(automaton.outputs),
        automaton.state_outputs.tolist(),
        int(automaton.sink),
        [
            schema.Rules(r.children.ravel().tolist(), r.targets.tolist(), r.outputs.tolist())
            for r in automaton.rules
        ],
    )


def _automaton(record: schema.Automaton, source: Source) -> Automaton:
    return Automaton(
        record.name,
        record.kind,
        tuple(record.states),
        tuple(Symbol(*symbol) for symbol in record.symbols),
        tuple(record.outputs),
        tuple(
            Rules(
                _indices(r.children, len(r.targets), rank), _indices(r.targets), _indices(r.outputs)
            )
            for (_, rank), r in zip(record.symbols, record.rules, strict=True)
        ),
        _indices(record.state_outputs),
        record.sink,
        record.words,
        source,
    )


def _network_record(network: Network) -> schema.HighOrder | schema.FirstOrder:
    if isinstance(network, HighOrderNetwork):
        return schema.HighOrder(
            network.activation,
            list(network.states),
            [(rank, bias.tolist()) for rank, bias in sorted(network.biases.items())],
            [_product_record(weights) for weights in network.weights],
        )
    return schema.FirstOrder(
        network.activation,
        network.readout,
        list(network.states),
        network.pool_of.tolist(),
        network.label_weights.tolist(),
        [
            schema.SumWeights(
                rank, *(a.tolist() for a in (w.biases, w.positions, w.units, w.pools, w.values))
            )
            for rank, w in sorted(network.weights.items())
        ],
        network.output_weights.tolist(),
        network.output_biases.tolist(),
    )


def _product_record(w: ProductWeights) -> schema.ProductWeights:
    places = w.rows * len(w.default) + w.units
    full = len(places) == len(w.tuples) * len(w.default) and (np.diff(places) == 1).all()
    return schema.ProductWeights(
        w.default.tolist(),
        len(w.tuples),
        w.tuples.ravel().tolist(),
        None if full else w.rows.tolist(),
        None if full else w.units.tolist(),
        w.values.tolist(),
    )


def _network(record: schema.HighOrder | schema.FirstOrder, automaton: Automaton) -> Network:
    axes = (automaton.symbols, tuple(record.states), automaton.outputs, record.activation)
    if isinstance(record, schema.HighOrder):
        return HighOrderNetwork(
            *axes,
            {rank: _floats(bias) for rank, bias in record.biases},
            tuple(map(_product, record.weights, automaton.symbols)),
        )
    n = len(record.states)
    return FirstOrderNetwork(
        *axes,
        record.readout,
        _indices(record.pool_of),
        _floats(record.label_weights, len(automaton.symbols), n),
        {
            w.rank: SumWeights(
                _floats(w.biases, len(w.biases), n),
                _indices(w.positions),
                _indices(w.units),
                _indices(w.pools),
                _floats(w.values),
            )
            for w in record.weights
        },
        _floats(record.output_weights, len(automaton.outputs), n),
        _floats(record.output_biases),
    )


def _product(record: schema.ProductWeights, symbol: Symbol) -> ProductWeights:
    if record.rows is None or record.units is None:
        rows, units = np.indices((record.count, len(record.default))).reshape(2, -1)
    else:
        rows, units = _indices(record.rows), _indices(record.units)
    tuples = _indices(record.tuples, record.count, symbol.rank)
    return ProductWeights(_floats(record.default), tuples, rows, units, _floats(record.values))


def _proof_record(proof: Proof) -> schema.Proof:
    claims = [schema.Claim(eps=c.eps, **asdict(c.conditions)) for c in proof.claims]
    return schema.Proof(claims, proof.margin, _invariant_record(proof.invariant))


def _invariant_record(invariant: Invariant) -> schema.Bands | schema.Boxes:
    if isinstance(invariant, Bands):
        return schema.Bands(invariant.floor, invariant.caps.tolist())
    pairs = [(low, high) if low > -np.inf else None for low, high in invariant.pairs.tolist()]
    columns = (invariant.labels.tolist(), invariant.low.tolist(), invariant.high.tolist(), pairs)
    regions = list(map(schema.Region, *columns))
    return schema.Boxes(invariant.partner, list(invariant.cuts), invariant.closed_form, regions)


def _proof(record: schema.Proof, units: int) -> Proof:
    claims = tuple(
        Claim(Conditions(c.arithmetic, c.weight_radius, c.activation_radius), c.eps)
        for c in record.claims
    )
    return Proof(claims, record.margin, _invariant(record.invariant, units))


def _invariant(record: schema.Bands | schema.Boxes, units: int) -> Invariant:
    if isinstance(record, schema.Bands):
        return Bands(record.floor, _floats(record.caps))
    regions = record.regions
    return Boxes(
        _indices([region.label for region in regions]),
        _floats([region.low for region in regions], len(regions), units),
        _floats([region.high for region in regions], len(regions), units),
        _floats([list(region.pair or (-np.inf, np.inf)) for region in regions], len(regions), 2),
        record.partner,
        tuple(record.cuts),
        record.closed_form,
    )
