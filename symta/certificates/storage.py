"""Certificates to and from their file. The checker's schema is the one definition of the format."""

from dataclasses import asdict
from hashlib import sha256

import msgspec
import numpy as np

from symta.arrays import floats_from, indices_from
from symta.automata.machine import Automaton, Rules, Source
from symta.certificates.model import (
    Certificate,
    Origin,
    Problem,
    Refutation,
)
from symta.certificates.proof_records import proof_from, proof_record
from symta.certificates.statement import claimed, trusted
from symta.checker import schema
from symta.checker.reading import Malformed, read
from symta.errors import InputError
from symta.files import StrPath, read_bytes
from symta.limits import MAX_CERTIFICATE_BYTES
from symta.networks.weights import (
    FirstOrderNetwork,
    HighOrderNetwork,
    Network,
    ProductWeights,
    SumWeights,
)
from symta.ownership import write_output
from symta.structures.symbol import Symbol


def write_certificate(certificate: Certificate, path: StrPath) -> None:
    write_output(path, encode(certificate), "certificate")


def read_certificate(path: StrPath) -> Certificate:
    """Open a certificate. Its form is validated; only the checker confirms its verdict."""
    return decode(read_bytes(path, MAX_CERTIFICATE_BYTES), path)


def with_bytes(source: Certificate | StrPath) -> tuple[Certificate, bytes]:
    """A certificate in memory or on disk, beside the bytes that are checked and hashed."""
    if isinstance(source, Certificate):
        return source, encode(source)
    data = read_bytes(source, MAX_CERTIFICATE_BYTES)
    return decode(data, source), data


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
        proofs=[proof_record(proof) for proof in certificate.proofs],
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
        tuple(proof_from(proof, len(network.states)) for proof in record.proofs),
        Refutation(refutation.nodes, refutation.eps, refutation.gain) if refutation else None,
        origin,
    )


def _json(value: object, indented: bool) -> bytes:
    compact = msgspec.json.encode(value)
    return msgspec.json.format(compact) if indented else compact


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
                indices_from(r.children, len(r.targets), rank),
                indices_from(r.targets),
                indices_from(r.outputs),
            )
            for (_, rank), r in zip(record.symbols, record.rules, strict=True)
        ),
        indices_from(record.state_outputs),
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
            {rank: floats_from(bias) for rank, bias in record.biases},
            tuple(map(_product, record.weights, automaton.symbols)),
        )
    n = len(record.states)
    return FirstOrderNetwork(
        *axes,
        record.readout,
        indices_from(record.pool_of),
        floats_from(record.label_weights, len(automaton.symbols), n),
        {
            w.rank: SumWeights(
                floats_from(w.biases, len(w.biases), n),
                indices_from(w.positions),
                indices_from(w.units),
                indices_from(w.pools),
                floats_from(w.values),
            )
            for w in record.weights
        },
        floats_from(record.output_weights, len(automaton.outputs), n),
        floats_from(record.output_biases),
    )


def _product(record: schema.ProductWeights, symbol: Symbol) -> ProductWeights:
    if record.rows is None or record.units is None:
        rows, units = np.indices((record.count, len(record.default))).reshape(2, -1)
    else:
        rows, units = indices_from(record.rows), indices_from(record.units)
    tuples = indices_from(record.tuples, record.count, symbol.rank)
    return ProductWeights(
        floats_from(record.default), tuples, rows, units, floats_from(record.values)
    )
