"""A certificate's records, for the prover and the file alike. docs/certificate-format.md has them.

A field with a default came with version 2, and is written only where it differs from it.
"""

from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from symta.checker.architectures import FirstOrder, HighOrder
from symta.checker.arithmetics import Arithmetic
from symta.checker.operations import Graph
from symta.checker.records import Floats, Indices, Record

Verdict = Literal["proved", "refuted", "undecided"]
Scope = Literal["all-units", "outputs"]
Labelling = Literal["states", "rules"]
Nodes = list[tuple[str, list[int]]]  # An input: children first, root last.
Network = HighOrder | FirstOrder | Graph

NO_PARTNER = -1


class Rules(Record, frozen=True):
    children: Indices  # Shape (rules, rank).
    targets: Indices
    outputs: Indices


class Automaton(Record, frozen=True):
    name: str
    kind: Literal["acceptor", "mealy", "moore"]
    words: bool
    states: tuple[str, ...]
    symbols: tuple[tuple[str, int], ...]
    outputs: tuple[str, ...]
    state_outputs: Indices
    sink: int
    rules: tuple[Rules, ...]


class Bands(Record, tag_field="kind", tag="bands", frozen=True):
    """The high unit's input is at least `floor`; any other unit j's is at most `caps[j]`."""

    floor: float
    caps: Floats


class Region(Record, frozen=True):
    label: int
    low: Floats
    high: Floats
    pair: tuple[float, float] | None  # Bounds on z[label] + z[partner].


class Boxes(Record, tag_field="kind", tag="boxes", frozen=True, dict=True):
    """Regions of the state units' inputs. A node lies in some region that has its label."""

    partner: int
    cuts: tuple[float, ...]
    closed_form: bool
    regions: tuple[Region, ...]

    @classmethod
    def of(
        cls,
        labels: Indices,
        low: Floats,
        high: Floats,
        pairs: Floats,
        partner: int = NO_PARTNER,
        cuts: tuple[float, ...] = (),
        closed_form: bool = False,
    ) -> "Boxes":
        """From a row for each region. A pair from -inf to inf is none."""
        bounded = [(below, over) if below > -np.inf else None for below, over in pairs.tolist()]
        regions = tuple(map(Region, labels.tolist(), low, high, bounded))
        boxes = cls(partner, cuts, closed_form, regions)
        vars(boxes).update(low=low, high=high)  # With no region, only these know the width.
        return boxes

    @cached_property
    def labels(self) -> Indices:
        return np.array([region.label for region in self.regions], np.int64)

    @cached_property
    def low(self) -> Floats:
        return np.array([region.low for region in self.regions])

    @cached_property
    def high(self) -> Floats:
        return np.array([region.high for region in self.regions])

    @cached_property
    def pairs(self) -> Floats:
        return np.array([r.pair or (-np.inf, np.inf) for r in self.regions]).reshape(-1, 2)


class Ellipsoid(Record, frozen=True):
    """The inputs z with (v . (z - centre))^2 <= v' Q v for every v."""

    label: int
    centre: Floats
    shape: Floats  # The lower triangle of the symmetric matrix Q, row after row.

    @property
    def radii(self) -> Floats:
        """Upper bounds on the square roots of Q's diagonal."""
        diagonal = self.shape[np.arange(1, len(self.centre) + 1).cumsum() - 1]
        return np.sqrt(abs(diagonal)) * (1 + 2.0**-50) + 2.0**-500


class Ellipsoids(Record, tag_field="kind", tag="ellipsoids", frozen=True):
    regions: tuple[Ellipsoid, ...]
    targets: tuple[Indices, ...]  # For each symbol: where each region goes, or where the leaf lies.

    @property
    def labels(self) -> Indices:
        return np.array([region.label for region in self.regions], np.int64)

    @property
    def low(self) -> Floats:
        """With `high`, a box around each region."""
        return np.nextafter([r.centre - r.radii for r in self.regions], -np.inf)

    @property
    def high(self) -> Floats:
        return np.nextafter([r.centre + r.radii for r in self.regions], np.inf)


class Cover(Record, tag_field="kind", tag="cover", frozen=True):
    """Regions of a node's whole vector, a row each: a box, cut by an ellipsoid given scales."""

    scales: Floats  # The ellipsoids are of the vector times these.
    states: Indices
    low: Floats
    high: Floats
    centres: Floats
    sizes: Floats
    factors: Floats  # Times its size, the lower triangle of a region's factor, row after row.
    targets: Indices  # For each symbol and each tuple of regions, the region that holds the image.


class Levels(Record, tag_field="kind", tag="levels", frozen=True):
    """A proof up to a height. A level's regions are the hulls of the images with each target."""

    scales: Floats
    targets: tuple[Indices, ...]


Invariant = Bands | Boxes | Ellipsoids | Cover | Levels


class Conditions(NamedTuple):
    """How the network is run: in which arithmetic, and how far it may be disturbed."""

    arithmetic: Arithmetic = "real"
    weight_radius: float = 0.0
    activation_radius: float = 0.0

    def claim(self, eps: float) -> "Claim":
        return Claim(self.arithmetic, eps, self.weight_radius, self.activation_radius)


class Claim(Record, frozen=True, eq=True):
    arithmetic: Arithmetic
    eps: float
    weight_radius: float
    activation_radius: float

    @property
    def conditions(self) -> Conditions:
        return Conditions(self.arithmetic, self.weight_radius, self.activation_radius)


class Proof(Record, frozen=True):
    claims: tuple[Claim, ...]
    margin: float  # Every claimed unit's input is at least this far on its right side of 0.
    invariant: Invariant
    height: int | None = None  # The claims are only of inputs up to this height, a leaf's being 0.


class Refutation(Record, frozen=True, eq=True):
    """An input at whose root a unit is off by more than `eps`; at 1/2, by 1/2 or more."""

    eps: float
    gain: float | None  # In a bracket: the gain to which the network is first rescaled.
    nodes: Nodes


class Certificate(Record, frozen=True):
    format: Literal["symta-certificate"]
    version: Literal[1, 2]
    verdict: Verdict
    about: dict[str, Any]  # For people. The checker relies on none of it.
    scope: Scope
    labelling: Labelling
    gain: float | None
    automaton: Automaton
    network: Network
    proofs: tuple[Proof, ...]
    refutation: Refutation | None
    empty_word: bool = True  # If false, nothing is claimed of the output on the empty word.

    @property
    def needs_version_2(self) -> bool:
        released = (Bands, Boxes, Ellipsoids)
        new = (p.height is not None or not isinstance(p.invariant, released) for p in self.proofs)
        return isinstance(self.network, Graph) or not self.empty_word or any(new)
