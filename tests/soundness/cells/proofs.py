"""Proofs with almost nothing to spare. The automaton gets whatever outputs they can prove."""

import json
from collections import defaultdict

import numpy as np
import torch

from symta.checker.arithmetics import ROUNDING
from symta.checker.cells.hulls import hulls
from symta.checker.cells.images import Cells, holds, rows
from symta.checker.cells.obligations import has_leaves, next_level, stacked
from symta.checker.reading import read
from symta.checker.schema import Conditions
from symta.checker.setting import Rejected, Setting
from tests.soundness.cells import draws
from tests.soundness.cells.runtime import activate
from tests.soundness.test_ellipsoids import CASES, attempt

INVARIANTS = ("boxes", "cover", "levels of boxes", "levels", "ellipsoids")
LEAST_MARGIN = 0.05  # It gives an eps below 1/2 with every read-out in every arithmetic.


def proved(rng, invariant, architecture, arithmetic):
    """A certificate that should check, or None."""
    claims = [draws.claim(rng, arithmetic)]
    if invariant == "ellipsoids":
        return _by_ellipsoids(rng, claims[0])
    claims += [draws.claim(rng, "radii") for _ in range(rng.random() < 0.1)]
    record = draws.problem(rng, architecture, loops := bool(rng.integers(2)))
    conditions, width = [Conditions(**claim) for claim in claims], len(record["network"]["states"])
    width += len(record["automaton"]["outputs"]) * (architecture == "high-order")
    scales = 2 ** rng.uniform(-3, 3, 0 if "boxes" in invariant else width)

    def cells(output):
        varied = record | {"automaton": draws.always(record["automaton"], output)}
        return Cells(Setting(read(json.dumps(varied).encode())), conditions, scales)

    try:
        with np.errstate(all="ignore"):
            found = (
                _levels(rng, cells(0)) if "levels" in invariant else _cover(rng, cells(0), loops)
            )
    except (Rejected, np.linalg.LinAlgError):
        return None
    if found is None:
        return None
    (proof, stages), each = found, map(cells, range(len(record["automaton"]["outputs"])))
    record["automaton"], margin = _provable(record["automaton"], each, stages)
    if not LEAST_MARGIN < margin < 1e6:
        return None
    proof["invariant"]["scales"] = scales.tolist()
    proof |= {"margin": margin * (1 - 10 ** rng.uniform(-9, -2)), "claims": claims}
    verdict = "undecided" if "height" in proof else "proved"
    return _with_least_eps(record | {"verdict": verdict, "proofs": [proof]})


def _by_ellipsoids(rng, claim):
    """The shapes leave room for radii, and rounding takes their place."""
    radius = min(1e-5 + 100 * ROUNDING[claim["arithmetic"]].u, 0.15)
    record = attempt(*draws.pick(rng, CASES), rng, 0.01 if claim["weight_radius"] else radius)
    if record is not None and not (claim["weight_radius"] or claim["activation_radius"]):
        record["proofs"][0]["claims"] = [claim]
    return record and _with_least_eps(record)


def _with_least_eps(record):
    network, (proof,) = record["network"], record["proofs"]
    readout = network.get("readout", network.get("activation")).replace("argmax", "logistic")
    miss = float(activate(readout, torch.tensor(-proof["margin"], dtype=torch.float64)))
    for claim in proof["claims"]:
        rounding = ROUNDING[claim["arithmetic"]]
        claim["eps"] = miss + rounding.delta + rounding.u_s + 1e-9
    return record


def _above(cells, regions, leaves=True):
    """Each edge's symbol and children's states, and the edges' images."""
    batches = list(cells.edges(len(regions.states), leaves))
    edges = [(f, *below) for f, tuples in batches for below in regions.states[tuples].tolist()]
    return edges, batches and stacked(cells.above(f, regions, tuples) for f, tuples in batches)


def _cover(rng, cells, loops):
    """Each leaf has a wide region of any shape, and the others are hulls of their images."""
    regions, numbers, splits = cells.no_regions(), {}, rng.integers(1, 3)
    room, leaves = 0.1 if loops else 10 ** rng.uniform(-9, -2), None
    for _ in range(12):
        edges, images = _above(cells, regions)
        needed, targets = ~cells.is_silent(images.states), np.full(len(edges), -1)
        for k in np.flatnonzero(needed):
            symbol, *below = edges[k]
            key = (images.states[k], symbol % splits) if below else symbol
            targets[k] = numbers.setdefault(key, len(numbers))
        images, known = rows(images, needed), len(numbers) == len(regions.states)
        if known and holds(rows(regions, targets[needed]), images):
            return {"invariant": _stored(regions, targets)}, [(regions, True)]
        regions = hulls(images, targets[needed], room)
        leaves = leaves or _widened(rng, regions, cells.scales)
        for column, wide in zip(regions, leaves, strict=True):
            column[: len(wide)] = wide
    return None


def _widened(rng, regions, scales):
    size, (count, m) = draws.pick(rng, [1e-9, 1e-6, 1e-3, 0.1, 0.3, 1, 3]), regions.centres.shape
    spread = size * rng.normal(size=(count, m, m + 1)) * scales[:, None]
    factors = np.linalg.cholesky(3 * regions.factors @ regions.factors.mT + spread @ spread.mT)
    below, above = size * rng.choice([0.1, 1, 9], (2, *regions.low.shape))
    return regions._replace(low=regions.low - below, high=regions.high + above, factors=factors)


def _stored(regions, targets):
    factors = regions.factors[:, *np.tril_indices(regions.centres.shape[1])]
    sizes = np.full(len(factors), 0.75)
    arrays = regions._asdict() | {"sizes": sizes, "factors": factors / 0.75, "targets": targets}
    return {"kind": "cover"} | {name: array.tolist() for name, array in arrays.items()}


def _levels(rng, cells):
    regions, levels, stages = cells.no_regions(), [], []
    for height in range(rng.integers(1, 4 if cells.rank < 2 else 3)):
        stages.append((regions, has_leaves(cells, height)))
        edges, images = _above(cells, *stages[-1])
        if not edges:
            return None
        keys = 2 * images.states + rng.integers(2, size=len(edges))
        needed, targets = ~cells.is_silent(images.states), np.full(len(edges), -1)
        targets[needed] = np.unique(keys[needed], return_inverse=True)[1]
        regions = next_level(cells, images, targets)
        levels.append(targets.tolist())
    stages.append((regions, has_leaves(cells, len(levels))))
    return {"invariant": {"kind": "levels", "targets": levels}, "height": len(levels)}, stages


def _provable(automaton, cells_by_output, stages):
    """Each state or rule gets the output with the best margin, or none. Also the least margin."""
    mealy, margins = automaton["kind"] == "mealy", defaultdict(dict)
    for output, cells in enumerate(cells_by_output):
        for edges, images in (_above(cells, *stage) for stage in stages):
            for k, edge in enumerate(edges):
                if not cells.is_silent(images.states[k]):
                    own = margins[edge if mealy else images.states[k]]
                    own[output] = min(own.get(output, np.inf), float(images.margins[k]))
    best = {key: max(own, key=own.get) for key, own in margins.items()}
    if automaton["kind"] != "acceptor":
        best = {key: y for key, y in best.items() if margins[key][y] > LEAST_MARGIN}
    none = 0 if automaton["kind"] == "acceptor" else -1
    of_rules = []
    for f, rules in enumerate(automaton["rules"]):
        shape = len(rules["targets"]), automaton["symbols"][f][1]
        of_rules.append([best.get((f, *q), -1) for q in np.reshape(rules["children"], shape)])
    of_states = [best.get(q, none) for q in range(len(automaton["states"]))]
    least = min((margins[key][y] for key, y in best.items()), default=0)
    return draws.with_outputs(automaton, of_states, of_rules), least
