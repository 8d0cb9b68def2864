"""A certificate in memory. proofs/soundness.md gives the meaning of each part."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal

import numpy as np

from symta.arrays import Floats, Indices
from symta.automata.machine import Automaton
from symta.checker.schema import Arithmetic
from symta.networks.weights import Network, max_weight

Verdict = Literal["proved", "refuted", "undecided"]
Scope = Literal["all-units", "outputs"]
Labelling = Literal["states", "rules"]
Nodes = list[tuple[str, list[int]]]

NO_PARTNER = -1

# The arithmetics in which a claim holds, given the one that it names.
COVERS: dict[str, tuple[str, ...]] = {
    "real": ("real",),
    "float64": ("real", "float64"),
    "float32": ("real", "float64", "float32"),
    "float16": ("real", "float64", "float32", "float16"),
    "bfloat16": ("real", "float64", "float32", "bfloat16"),
}


@dataclass(frozen=True, eq=False)
class Problem:
    """A network, and what it should compute. They list symbols and outputs in the same order."""

    automaton: Automaton
    network: Network
    scope: Scope = "all-units"
    labelling: Labelling = "states"


@dataclass(frozen=True, eq=False)
class Bands:
    """The high unit's input is at least `floor`; any other unit j's is at most `caps[j]`."""

    floor: float
    caps: Floats


@dataclass(frozen=True, eq=False)
class Boxes:
    """Regions of the state units' inputs. A node lies in some region that has its label."""

    labels: Indices
    low: Floats  # Shape (regions, n_X).
    high: Floats
    pairs: Floats  # Shape (regions, 2): bounds on z[label] + z[partner], or -inf and inf.
    partner: int = NO_PARTNER
    cuts: tuple[float, ...] = ()
    closed_form: bool = False


@dataclass(frozen=True, eq=False)
class Ellipsoids:
    """Regions of the inputs z with (v . (z - centre))^2 <= v' shape v for every v. Words only."""

    labels: Indices
    centres: Floats  # Shape (regions, n_X).
    shapes: Floats  # Shape (regions, n_X, n_X), symmetric.
    targets: tuple[Indices, ...]  # For each symbol: where each region goes, or where the leaf lies.

    @property
    def low(self) -> Floats:
        """With `high`, a box around each region."""
        return np.nextafter(self.centres - self._radii, -np.inf)

    @property
    def high(self) -> Floats:
        return np.nextafter(self.centres + self._radii, np.inf)

    @property
    def _radii(self) -> Floats:
        return np.sqrt(abs(np.einsum("kii->ki", self.shapes))) * (1 + 2.0**-50) + 2.0**-500


Invariant = Bands | Boxes | Ellipsoids


@dataclass(frozen=True)
class Conditions:
    """How the network is run: in which arithmetic, and how far it may be disturbed."""

    arithmetic: Arithmetic = "real"
    weight_radius: float = 0.0
    activation_radius: float = 0.0


@dataclass(frozen=True)
class Claim:
    conditions: Conditions
    eps: float


@dataclass(frozen=True, eq=False)
class Proof:
    claims: tuple[Claim, ...]
    margin: float  # Every unit's input is at least this far on its right side of 0.
    invariant: Invariant


@dataclass(frozen=True)
class Refutation:
    """An input at whose root a unit is off by more than `eps`; at 1/2, by 1/2 or more."""

    nodes: Nodes
    eps: float = 0.5
    gain: float | None = None  # In a bracket: the gain to which the network is first rescaled.


@dataclass(frozen=True)
class Origin:
    """How the network was found. The checker relies on none of this."""

    encoding: str | None = None
    scaling: str | None = None  # None for a user's own weights.
    paper_gain: float | None = None
    curve: tuple[tuple[float, float], ...] = ()  # (gain, eps) at which the search closed.
    notes: tuple[str, ...] = ()
    reason: str | None = None  # Why the verdict is not "proved".


@dataclass(frozen=True, eq=False, repr=False)
class Certificate:
    """A verdict on a network, with everything needed to confirm it."""

    verdict: Verdict
    problem: Problem
    gain: float | None
    proofs: tuple[Proof, ...] = ()
    refutation: Refutation | None = None
    origin: Origin = field(default_factory=Origin)

    @property
    def automaton(self) -> Automaton:
        return self.problem.automaton

    @property
    def network(self) -> Network:
        return self.problem.network

    @property
    def max_weight(self) -> float:
        return max_weight(self.network)

    @property
    def claims(self) -> list[Claim]:
        return [claim for proof in self.proofs for claim in proof.claims]

    def eps_in(self, arithmetic: str) -> float | None:
        """The least tolerance proved for that arithmetic, or None where it is not covered."""
        covering = (c.eps for c in self.claims if arithmetic in COVERS[c.conditions.arithmetic])
        return min(covering, default=None)

    @property
    def eps(self) -> float | None:
        return self.eps_in("real")

    @property
    def dtype(self) -> str:
        """The coarsest arithmetic covered."""
        named = (claim.conditions.arithmetic for claim in self.claims)
        return max(named, key=lambda name: len(COVERS[name]), default="real")

    @property
    def float_eps(self) -> float | None:
        return None if self.dtype == "real" else self.eps_in(self.dtype)

    @property
    def robustness(self) -> Claim | None:
        """The claim with the largest radii."""
        return max(
            self.claims,
            key=lambda claim: claim.conditions.weight_radius + claim.conditions.activation_radius,
            default=None,
        )

    @property
    def counterexample(self) -> Nodes | None:
        return self.refutation.nodes if self.refutation else None

    @property
    def breaks_at(self) -> float | None:
        return self.refutation.gain if self.refutation else None

    @property
    def counterexample_word(self) -> list[str] | None:
        """For a word automaton: the counterexample's letters."""
        if self.refutation is None or not self.automaton.words:
            return None
        return [name for name, children in self.refutation.nodes if children]

    def summary(self) -> dict[str, Any]:
        """The fields of `symta certify --json`."""
        radii = self.robustness and self.robustness.conditions
        fields = {
            "verdict": self.verdict,
            "claim": self.problem.scope,
            "encoding": self.origin.encoding,
            "scaling": self.origin.scaling,
            "activation": self.network.activation,
            "states": len(self.network.states),
            "max_rank": self.automaton.max_rank,
            "gain": self.gain,
            "eps": self.eps,
            "dtype": self.dtype if self.proofs else None,
            "float_eps": self.float_eps,
            "max_weight": self.max_weight,
            "paper_gain": self.origin.paper_gain,
            "weight_radius": radii and radii.weight_radius,
            "activation_radius": radii and radii.activation_radius,
            "notes": [*self.automaton.source.notes, *self.origin.notes],
        }
        occasional = {
            "reason": self.origin.reason,
            "counterexample": self.counterexample,
            "counterexample_word": self.counterexample_word,
            "breaks_at": self.breaks_at,
        }
        return fields | {name: value for name, value in occasional.items() if value is not None}

    def __repr__(self) -> str:
        return (
            f"<Certificate for {self.automaton.name!r}: {self.verdict}, "
            f"{len(self.network.states)} state units, gain {self.gain}, eps {self.eps}>"
        )

    def _repr_html_(self) -> str:
        # Jupyter asks the value itself, so this one call reaches up into the reports.
        return str(import_module("symta.report.notebook").certificate_html(self))
