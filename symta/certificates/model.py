"""A certificate as a value. Its parts are the checker's records (proofs/soundness.md)."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from hashlib import sha256
from math import isfinite
from typing import Any

from msgspec.structs import replace

from symta.automata.machine import Automaton
from symta.automata.runs import Moves
from symta.certificates.display import notebook
from symta.certificates.writing import file_of
from symta.checker import schema, statement, verify
from symta.checker.arithmetics import covered_by
from symta.checker.schema import Claim, Labelling, Nodes, Proof, Refutation, Scope, Verdict
from symta.networks.evaluate import Evaluator
from symta.networks.weights import Network, Provenance, bare, max_weight
from symta.structures.dag import Dag
from symta.text import counted

LISTED_WEIGHTS = 2**20  # A user's network with more has its arrays packed, which takes version 2.


@dataclass(frozen=True, eq=False)
class Problem:
    """A network, and what it should compute. They list symbols and outputs in the same order."""

    automaton: Automaton
    network: Network
    scope: Scope = "all-units"
    labelling: Labelling = "states"
    empty_word: bool = True  # If false, nothing is claimed of the output on the empty word.


@dataclass(frozen=True)
class Origin:
    """How the network and the verdict were found. The checker relies on none of this."""

    encoding: str | None = None
    scaling: str | None = None  # None for a user's own weights.
    paper_gain: float | None = None
    curve: tuple[tuple[float, float], ...] = ()  # (gain, eps) at which the search closed.
    notes: tuple[str, ...] = ()
    reason: str | None = None  # Why the verdict is undecided.
    closest: Nodes | None = None  # With undecided: the input that came nearest to failing.


@dataclass(frozen=True, eq=False, repr=False)
class Certificate:
    """A verdict on a network, with everything needed to confirm it."""

    verdict: Verdict
    problem: Problem
    gain: float | None
    proofs: tuple[Proof, ...] = ()
    refutation: Refutation | None = None
    origin: Origin = field(default_factory=Origin)

    @cached_property
    def record(self) -> schema.Certificate:
        problem, automaton, network = self.problem, self.automaton, self.network
        parts = {name: getattr(automaton, name) for name in schema.Automaton.__struct_fields__}
        record = schema.Certificate(
            "symta-certificate",
            1,
            self.verdict,
            {},
            problem.scope,
            problem.labelling,
            self.gain,
            schema.Automaton(**parts),
            bare(network),
            self.proofs,
            self.refutation,
            problem.empty_word,
        )
        about: dict[str, Any] = {
            "claim": statement.claimed(record),
            "trusted": statement.trusted(record),
            "source": asdict(automaton.source),
            "origin": asdict(self.origin),
        }
        if network.provenance != Provenance():
            about["model"] = asdict(network.provenance)
        large = self.gain is None and sum(a.size for a in network.arrays()) > LISTED_WEIGHTS
        return replace(record, version=2 if large or record.needs_version_2 else 1, about=about)

    @cached_property
    def data(self) -> bytes:
        """The certificate's file."""
        return file_of(self.record)

    @cached_property
    def sha256(self) -> str:
        return sha256(self.data).hexdigest()

    @cached_property
    def checked(self) -> verify.Result:
        """What the independent checker makes of `data`."""
        was_read = vars(self).get("was_read")  # Then `record` came from `data`, not the reverse.
        return verify.check_as_read(self.record) if was_read else verify.check(self.data)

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
    def assumed(self) -> list[str]:
        """All that was taken for granted about the user's model."""
        return list(self.network.provenance.assumed)

    @property
    def claims(self) -> list[Claim]:
        """The claims about every input."""
        return [claim for proof in self.proofs if proof.height is None for claim in proof.claims]

    @property
    def proved_to(self) -> int | None:
        """With undecided: the length or height up to which the network is proved right."""
        return max((p.height for p in self.proofs if p.height is not None), default=None)

    def eps_in(self, arithmetic: str) -> float | None:
        """The least tolerance proved for that arithmetic, or None where it is not covered."""
        covering = (c.eps for c in self.claims if arithmetic in covered_by(c.arithmetic))
        return min(covering, default=None)

    @property
    def eps(self) -> float | None:
        return self.eps_in("real")

    @property
    def dtype(self) -> str:
        """The coarsest arithmetic covered."""
        named = (claim.arithmetic for proof in self.proofs for claim in proof.claims)
        return max(named, key=lambda name: len(covered_by(name)), default="real")

    @property
    def float_eps(self) -> float | None:
        return None if self.dtype == "real" else self.eps_in(self.dtype)

    @property
    def robustness(self) -> Claim | None:
        """The claim with the largest radii."""
        return max(self.claims, key=lambda c: c.weight_radius + c.activation_radius, default=None)

    @property
    def counterexample(self) -> Nodes | None:
        return self.refutation.nodes if self.refutation else None

    @property
    def counterexample_word(self) -> list[str] | None:
        return self._word(self.counterexample)

    @property
    def breaks_at(self) -> float | None:
        return self.refutation.gain if self.refutation else None

    @property
    def closest(self) -> Nodes | None:
        return self.origin.closest

    @property
    def closest_word(self) -> list[str] | None:
        return self._word(self.closest)

    @property
    def symbols(self) -> list[str]:
        """The letters, by the model's input number; otherwise the network's symbols."""
        return list(self.network.provenance.symbols or (name for name, _ in self.network.symbols))

    @property
    def outputs(self) -> list[str]:
        """The outputs, in the order of the user's model's classes."""
        return list(self.network.provenance.outputs or self.network.outputs)

    @cached_property
    def expected(self) -> str | None:
        """With refuted: the automaton's output on the counterexample."""
        if (dag := self._wrong_input) is None:
            return None
        return Moves(self.automaton).answers(dag)[0]

    @cached_property
    def logits(self) -> list[float | None] | None:
        """With refuted: the network's logits there, in float64 and in the order of `outputs`."""
        if (dag := self._wrong_input) is None:
            return None
        found = dict(zip(self.network.outputs, Evaluator(self.network).logits(dag)[0], strict=True))
        return [float(z) if isfinite(z := found[name]) else None for name in self.outputs]

    @cached_property
    def _wrong_input(self) -> Dag | None:
        if self.verdict != "refuted" or self.refutation is None:
            return None
        return Dag.from_nodes(self.refutation.nodes, self.automaton.symbols)

    def _word(self, nodes: Nodes | None) -> list[str] | None:
        """The letters below the root. A file may list other nodes too."""
        if not nodes or not self.automaton.words:
            return None
        letters, (name, below) = [], nodes[-1]
        while below:
            letters.append(name)
            name, below = nodes[below[0]]
        return letters[::-1]

    def summary(self) -> dict[str, Any]:
        """The fields of `symta certify --json`. One that does not apply is None."""
        radii = self.robustness
        return {
            "verdict": self.verdict,
            "reason": self.origin.reason,
            "claim": self.problem.scope,
            "encoding": self.origin.encoding,
            "scaling": self.origin.scaling,
            "activation": self.network.activation,
            "states": len(self.network.states),
            "max_rank": self.automaton.max_rank,
            "dtype": self.dtype if self.proofs else None,
            "paper_gain": self.origin.paper_gain,
            "weight_radius": radii and radii.weight_radius,
            "activation_radius": radii and radii.activation_radius,
            **{name: getattr(self, name) for name in _ATTRIBUTES},
            "notes": [*self.automaton.source.notes, *self.origin.notes],
        }

    def __repr__(self) -> str:
        unchecked = "" if "checked" in vars(self) else " (not checked yet)"
        verdict = self.verdict + unchecked if unchecked or self.checked.valid else "does not check"
        return (
            f"<Certificate for {self.automaton.name!r}: {verdict}, "
            f"{counted(len(self.network.states), 'state unit')}, gain {self.gain}, eps {self.eps}>"
        )

    def _repr_html_(self) -> str:
        return notebook.html(self.checked, self.automaton, self.network, self.summary())


_ATTRIBUTES = (
    *("gain", "max_weight", "eps", "float_eps", "assumed", "symbols", "outputs"),
    *("counterexample", "counterexample_word", "expected", "logits", "breaks_at"),
    *("proved_to", "closest", "closest_word"),
)
