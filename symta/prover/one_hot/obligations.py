"""The rigorous pass: does this invariant hold for these very weights?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Floats, Indices
from symta.certificates.model import Problem
from symta.checker.schema import Bands, Boxes, Conditions, Invariant, Proof
from symta.prover.one_hot.bounds.architectures import Bounds, alike_symbols, bounds_for, per_problem
from symta.prover.one_hot.bounds.images import Images, Unruled, enumerated
from symta.prover.one_hot.bounds.pooling import Pooled, divided, pool_of
from symta.prover.one_hot.bounds.regions import (
    output_margins,
    ranges_of,
    side_margins,
    signed_bounds_of,
)
from symta.prover.one_hot.bounds.tolerance import eps_for
from symta.prover.one_hot.bounds.tuples import ruled, states_of, unruled
from symta.structures.symbol import Symbol

COMPARISONS_AT_ONCE = 2**22
FEW_REGIONS = 16


@dataclass(frozen=True)
class Obligation:
    """All the obligations of one symbol, or of a first-order read-out (None)."""

    symbol: Symbol | None
    count: int
    room: float  # The least distance by which the bounds lie inside the invariant and the margin.
    lowest_high: float  # The least input z of a unit that should be high.
    highest_low: float  # The greatest input z of a unit that should be low.

    @property
    def holds(self) -> bool:
        return self.room >= 0  # False for NaN, which every minimum here passes on.


@per_problem
def _tested(problem: Problem) -> dict[Proof, list[Obligation]]:
    return {}


def tested_obligations(problem: Problem, proof: Proof) -> list[Obligation]:
    """For a report: the obligations as `holds` left them, if it has tested this proof."""
    return _tested(problem).get(proof) or obligations_of(problem, proof)


def holds(problem: Problem, proof: Proof) -> bool:
    """Whether the hypotheses of the theorem in proofs/soundness.md are met."""
    if not 0 < proof.margin <= invariant_margin(problem, proof.invariant):
        return False
    least = partial(eps_for, problem.network, proof.margin)
    if not all(least(claim.arithmetic) <= claim.eps < 0.5 for claim in proof.claims):
        return False
    found = _tested(problem)[proof] = obligations_of(problem, proof)
    return all(obligation.holds for obligation in found)


def invariant_margin(problem: Problem, invariant: Invariant) -> float:
    """How far the invariant keeps the state units that the scope covers from 0."""
    if problem.scope == "outputs":
        return np.inf
    if isinstance(invariant, Bands):
        return _least(invariant.floor, -invariant.caps)
    if not isinstance(invariant, Boxes):
        return -np.inf
    return _least(*side_margins(signed_bounds_of(invariant)[..., :-1], invariant.labels))


def obligations_of(problem: Problem, proof: Proof) -> list[Obligation]:
    """Every obligation with its room. A difference of floats has its exact sign, or is 0 by a
    flush that the guard covers, so `room >= 0` decides containment."""
    conditions = [claim.conditions for claim in proof.claims]
    with np.errstate(invalid="ignore", over="ignore"):
        if isinstance(proof.invariant, Bands):
            return list(_of_bands(bounds_for(problem), proof.invariant, proof.margin, conditions))
        assert isinstance(proof.invariant, Boxes), "the other invariants are left to the checker"
        # One hull for all the tuples of a label is enough unless they land in different regions.
        bounds, boxes = bounds_for(problem), proof.invariant
        one_each = len(np.unique(boxes.labels)) == len(boxes.labels) and not pool_of(problem)
        for merged in (True, False):
            found = list(_of_boxes(bounds, boxes, proof.margin, conditions, merged))
            if one_each or all(obligation.holds for obligation in found):
                break
    return found


def _least(*values: Floats | float) -> float:
    return float(np.min([np.min(value, initial=np.inf) for value in values]))


def _of_bands(
    bounds: Bounds, bands: Bands, margin: float, conditions: Sequence[Conditions]
) -> Iterator[Obligation]:
    if bounds.problem.scope != "all-units" or not bounds.takes_bands:
        yield Obligation(None, 0, -np.inf, -np.inf, np.inf)
        return
    image = bounds.band_image(bands, 1.0, conditions)
    high, low, n = image.state_high, image.state_low, len(bands.caps)
    sides = [np.minimum(high - bands.floor, bands.caps - low), high, -low]
    outputs = np.array([image.output_margins - margin, image.output_high, -image.output_low])
    if bounds.readout_load is None:
        sides, n = list(np.concatenate([sides, outputs], axis=2)), n + outputs.shape[2]
    worst = np.min(sides, axis=2, initial=np.inf).T.tolist()
    for symbol, (room, above, below) in zip(bounds.network.symbols, worst, strict=True):
        yield Obligation(symbol, n, room, above, -below)
    if bounds.readout_load is not None:
        room, above, below = map(_least, outputs)
        yield Obligation(None, outputs.shape[2], room, above, -below)


def _of_boxes(
    bounds: Bounds, boxes: Boxes, margin: float, conditions: Sequence[Conditions], merged: bool
) -> Iterator[Obligation]:
    problem, network, n = bounds.problem, bounds.network, len(bounds.network.states)
    regions, states = signed_bounds_of(boxes), states_of(problem, boxes.labels)
    ranges = ranges_of(regions, boxes.labels, boxes.partner, ACTIVATIONS[network.activation])
    alike = alike_symbols(problem)
    pool, apart = divided(problem, boxes.partner, boxes.closed_form) if merged else (None, [*alike])
    kinds = (ruled,) if boxes.closed_form else (ruled, unruled)
    blocks = (kind(problem, symbol, states) for symbol in apart for kind in kinds)
    sources: Iterable[Images] = enumerated(bounds, blocks, boxes.partner, boxes.cuts, merged=merged)
    if pool and len(regions):
        sources = chain(sources, [Pooled(bounds, pool, boxes.labels, boxes.cuts, roughly=False)])
    if boxes.closed_form:
        assert bounds.closed_form is not None
        sources = chain(sources, [Unruled(bounds, bounds.closed_form)])
    slack = bounds.load.slack(ranges.norm, 1.0, conditions, on_grid=True)

    worst = np.full((len(network.symbols), 3), np.inf)  # Room, and the margins above and below 0.
    counts = np.zeros(len(network.symbols), dtype=np.int64)
    for images in sources:
        signed = images.signed_bounds(ranges, 1.0, slack)
        np.add.at(counts, images.symbols, images.counts)
        for part in signed:
            sides = np.array(output_margins(problem, part[..., n + 1 :], images.outputs))
            room = _room(part[..., : n + 1], images.labels, regions, boxes.labels)
            room = np.minimum(room, sides.min(axis=0) - margin)
            if problem.scope == "all-units":
                sides = np.minimum(sides, side_margins(part[..., :n], images.labels))
            np.minimum.at(worst, images.symbols, np.vstack([room, sides]).T)
    leader = dict.fromkeys(pool.letters, pool.letters[0]) if pool else {}
    speaker = {k: leader.get(first, first) for first, members in alike.items() for k in members}
    for k, symbol in enumerate(network.symbols):
        room, high, low = worst[speaker[k]].tolist()
        yield Obligation(symbol, int(counts[speaker[k]]), room, high, -low)
    if margins := bounds.readout_margins(ranges, 1.0, conditions):
        high, low = map(_least, margins)
        yield Obligation(None, len(regions), _least(high, low) - margin, high, -low)


def _room(images: Floats, labels: Indices, regions: Floats, region_labels: Indices) -> Floats:
    """How deep each image lies in the best region of its label; negative if none holds it."""
    width = 2 * images.shape[-1]
    images, regions = images.reshape(-1, width), regions.reshape(-1, width)
    room = np.where((images == np.inf).all(axis=1), np.inf, -np.inf)
    for label in np.unique(labels):
        own, rows = regions[region_labels == label], np.flatnonzero((labels == label) & (room < 0))
        room[rows] = _depths(images[rows], own)
    return room


def _depths(images: Floats, regions: Floats) -> Floats:
    """Among many regions, halve the images and drop the regions that can hold none of a half.

    An image that some region holds keeps its depth, and any other stays negative or NaN.
    """
    if len(regions) > FEW_REGIONS:
        regions = regions[(regions <= images.max(axis=0, initial=-np.inf)).all(axis=1)]
    most = COMPARISONS_AT_ONCE // (64 if len(regions) > FEW_REGIONS else 1)
    if len(images) <= 1 or len(images) * regions.size <= most:
        depth = (images[:, None] - regions).min(axis=2, initial=np.inf, where=regions != -np.inf)
        return depth.max(axis=1, initial=-np.inf)
    widest = np.nan_to_num(np.ptp(images, axis=0), nan=0.0).argmax()
    depths = np.empty(len(images))
    for half in np.array_split(np.argsort(images[:, widest]), 2):
        depths[half] = _depths(images[half], regions)
    return depths
