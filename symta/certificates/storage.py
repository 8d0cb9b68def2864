"""Certificates to and from their file."""

import msgspec

from symta.automata.machine import Automaton, Rules, Source
from symta.certificates.model import Certificate, Origin, Problem
from symta.checker.reading import read
from symta.checker.records import Malformed
from symta.errors import InputError
from symta.files import StrPath, read_bytes
from symta.limits import MAX_CERTIFICATE_BYTES
from symta.networks.weights import Provenance, named
from symta.ownership import write_output
from symta.structures.symbol import Symbol


def write_certificate(certificate: Certificate | StrPath, path: StrPath) -> None:
    """Write the certificate's file, whole or not at all."""
    write_output(path, encode(certificate), "certificate")


def read_certificate(source: Certificate | StrPath) -> Certificate:
    """Open a certificate's file. Its form is validated; only the checker confirms its verdict.

    A certificate in memory stands for itself.
    """
    if isinstance(source, Certificate):
        return source
    return decode(read_bytes(source, MAX_CERTIFICATE_BYTES), source)


def encode(certificate: Certificate | StrPath) -> bytes:
    return read_certificate(certificate).data


def decode(data: bytes, path: StrPath | None = None) -> Certificate:
    try:
        record = read(data)
        source = msgspec.convert(record.about.get("source", {}), Source)
        origin = msgspec.convert(record.about.get("origin", {}), Origin)
        provenance = msgspec.convert(record.about.get("model", {}), Provenance)
    except (Malformed, msgspec.ValidationError) as error:
        raise InputError(f"is not a symta certificate: {error}", path) from None
    parts = msgspec.structs.asdict(record.automaton)
    parts["symbols"] = tuple(map(Symbol._make, parts["symbols"]))
    parts["rules"] = tuple(Rules(*msgspec.structs.astuple(rules)) for rules in parts["rules"])
    automaton = Automaton(**parts, source=source)
    network = named(record.network, automaton.symbols, automaton.outputs, provenance)
    problem = Problem(automaton, network, record.scope, record.labelling, record.empty_word)
    certificate = Certificate(
        record.verdict, problem, record.gain, record.proofs, record.refutation, origin
    )
    vars(certificate).update(record=record, data=data, was_read=True)
    return certificate
