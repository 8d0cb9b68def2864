"""The theorem of section 6: every edge's outputs are right, and some region holds its image."""

from collections.abc import Iterable, Iterator

import numpy as np

from symta.checker import schema
from symta.checker.cells.hulls import hulls
from symta.checker.cells.images import MOST_NUMBERS, Cells, Images, Regions, holds, rows
from symta.checker.records import Indices
from symta.checker.setting import Setting, require

ROOM = 2.0**-9  # What a level's regions have to spare.


def check_cover(setting: Setting, proof: schema.Proof, cover: schema.Cover) -> None:
    cells, regions, done = _cells(setting, proof, cover), regions_of(cover), 0
    fits = cover.low.shape[1] == cells.width or not len(cover.low)
    require(fits, "a region is not as wide as a node's vector")
    for images in _images(cells, proof, regions, leaves=True):
        targets = cover.targets[done : (done := done + len(images.states))]
        _require_held(cells, images, targets, regions)


def check_levels(setting: Setting, proof: schema.Proof, levels: schema.Levels) -> None:
    require(proof.height == len(levels.targets), "the height is not the number of levels")
    cells = _cells(setting, proof, levels)
    regions = cells.no_regions()
    for height, targets in enumerate(levels.targets):
        require(len(targets) * numbers_in(cells) <= MOST_NUMBERS, "a level is too large")
        parts = list(_images(cells, proof, regions, has_leaves(cells, height), len(targets)))
        require(parts, f"level {height} has no edges")
        images = stacked(parts)
        require(len(targets) == len(images.states), f"level {height} lacks a target for each edge")
        regions = next_level(cells, images, targets)
    for _ in _images(cells, proof, regions, has_leaves(cells, len(levels.targets))):
        pass


def next_level(cells: Cells, images: Images, targets: Indices) -> Regions:
    """Regions around the images that share a target, each shown to hold them."""
    kept = targets >= 0
    require(np.bincount(targets[kept]).all(), "a level's targets skip a number")
    cells.setting.spend(len(targets) * hull_work(cells))
    try:
        with np.errstate(all="ignore"):
            regions = hulls(rows(images, kept), targets[kept], ROOM)
    except np.linalg.LinAlgError:
        regions = cells.no_regions()
    for start in range(0, len(targets), cells.batch):
        part = slice(start, start + cells.batch)
        _require_held(cells, rows(images, part), targets[part], regions)
    return regions


def has_leaves(cells: Cells, height: int) -> bool:
    """A word's child is one level down, but a tree's may be at any lower level."""
    return height == 0 or cells.rank > 1


def hull_work(cells: Cells) -> int:
    return 2000 + 30 * len(cells.scales) ** 2 + len(cells.scales) ** 3 // 5


def numbers_in(cells: Cells) -> int:
    """In one image, or in one region."""
    return 4 * cells.width + len(cells.scales) ** 2 + 8


def stacked(parts: Iterable[Images]) -> Images:
    return Images._make(map(np.concatenate, zip(*parts, strict=True)))


@np.errstate(over="ignore")
def regions_of(cover: schema.Cover) -> Regions:
    m = len(cover.scales)
    factors = np.zeros((len(cover.states), m, m))
    factors[:, *np.tril_indices(m)] = cover.factors * cover.sizes[:, None]
    return Regions(cover.states, cover.low, cover.high, cover.centres, factors)


def _cells(setting: Setting, proof: schema.Proof, invariant: schema.Cover | schema.Levels) -> Cells:
    require(not setting.all_units, "the rule for cells needs scope outputs")
    cells = Cells(setting, [claim.conditions for claim in proof.claims], invariant.scales)
    setting.spend(3000 * sum(map(len, (*cells.graph.cells, cells.graph.head))))
    return cells


def _images(
    cells: Cells, proof: schema.Proof, regions: Regions, leaves: bool, most: float = np.inf
) -> Iterator[Images]:
    """Of every edge above the regions, each with the proof's margin."""
    for symbol, tuples in cells.edges(len(regions.states), leaves):
        require((most := most - len(tuples)) >= 0, "a level lacks a target for each edge")
        images = cells.above(symbol, regions, tuples)
        right = (images.margins >= proof.margin) | cells.is_silent(images.states)
        worst = int(right.argmin())
        fault = "the outputs lack the margin"
        if images.margins[worst] == -np.inf:
            fault = "a number may be too large for the arithmetic"
        node = cells.setting.node(symbol, f"in regions {tuples[worst].tolist()}")
        require(right.all(), f"{fault} at {node}")
        yield images


def _require_held(cells: Cells, images: Images, targets: Indices, regions: Regions) -> None:
    needed = ~cells.is_silent(images.states)
    images, targets = rows(images, needed), targets[needed]
    require(((targets >= 0) & (targets < len(regions.states))).all(), "an edge has no region")
    held = not len(targets) or holds(rows(regions, targets), images)
    require(held, "an image is not within its target")
