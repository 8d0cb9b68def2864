"""Proofs and their invariants, to and from the records of a certificate's file."""

from dataclasses import asdict

import numpy as np

from symta.arrays import floats_from, indices_from
from symta.certificates.model import Bands, Boxes, Claim, Conditions, Ellipsoids, Invariant, Proof
from symta.checker import schema

Record = schema.Bands | schema.Boxes | schema.Ellipsoids


def proof_record(proof: Proof) -> schema.Proof:
    claims = [schema.Claim(eps=c.eps, **asdict(c.conditions)) for c in proof.claims]
    return schema.Proof(claims, proof.margin, _invariant_record(proof.invariant))


def _invariant_record(invariant: Invariant) -> Record:
    if isinstance(invariant, Bands):
        return schema.Bands(invariant.floor, invariant.caps.tolist())
    if isinstance(invariant, Ellipsoids):
        triangles = invariant.shapes[:, *np.tril_indices(invariant.centres.shape[1])]
        parts = (invariant.labels.tolist(), invariant.centres.tolist(), triangles.tolist())
        targets = [each.tolist() for each in invariant.targets]
        return schema.Ellipsoids(list(map(schema.Ellipsoid, *parts)), targets)
    pairs = [(low, high) if low > -np.inf else None for low, high in invariant.pairs.tolist()]
    columns = (invariant.labels.tolist(), invariant.low.tolist(), invariant.high.tolist(), pairs)
    regions = list(map(schema.Region, *columns))
    return schema.Boxes(invariant.partner, list(invariant.cuts), invariant.closed_form, regions)


def proof_from(record: schema.Proof, units: int) -> Proof:
    claims = tuple(
        Claim(Conditions(c.arithmetic, c.weight_radius, c.activation_radius), c.eps)
        for c in record.claims
    )
    return Proof(claims, record.margin, _invariant(record.invariant, units))


def _invariant(record: Record, units: int) -> Invariant:
    if isinstance(record, schema.Bands):
        return Bands(record.floor, floats_from(record.caps))
    if isinstance(record, schema.Ellipsoids):
        return _ellipsoids(record, units)
    regions = record.regions
    return Boxes(
        indices_from([region.label for region in regions]),
        floats_from([region.low for region in regions], len(regions), units),
        floats_from([region.high for region in regions], len(regions), units),
        floats_from(
            [list(region.pair or (-np.inf, np.inf)) for region in regions], len(regions), 2
        ),
        record.partner,
        tuple(record.cuts),
        record.closed_form,
    )


def _ellipsoids(record: schema.Ellipsoids, units: int) -> Ellipsoids:
    regions, (rows, columns) = record.regions, np.tril_indices(units)
    shapes = np.zeros((len(regions), units, units))
    triangles = floats_from([region.shape for region in regions], len(regions), len(rows))
    shapes[:, rows, columns] = shapes[:, columns, rows] = triangles
    return Ellipsoids(
        indices_from([region.label for region in regions]),
        floats_from([region.centre for region in regions], len(regions), units),
        shapes,
        tuple(map(indices_from, record.targets)),
    )
