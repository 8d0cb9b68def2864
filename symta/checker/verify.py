"""Check a certificate: the statement's own rules, then the theorem of proofs/soundness.md."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from symta.checker import schema
from symta.checker.architectures import FirstOrder, HighOrder
from symta.checker.arithmetics import ROUNDING
from symta.checker.balls import root_of_graph
from symta.checker.cells.obligations import check_cover, check_levels
from symta.checker.exact import FINE, enclose
from symta.checker.one_hot.bands import first_order_bands, high_order_bands
from symta.checker.one_hot.boxes import first_order_boxes, high_order_boxes
from symta.checker.one_hot.ellipsoids import check_ellipsoids
from symta.checker.one_hot.root import first_order_root, high_order_root
from symta.checker.one_hot.settings import FirstOrderSetting, HighOrderSetting
from symta.checker.operations import ARGMAX, Graph
from symta.checker.reading import read
from symta.checker.records import Malformed
from symta.checker.refutation import Root, check_refutation
from symta.checker.setting import LONG_STEP, Rejected, Setting, require


class Rules(NamedTuple):
    """What checks the networks of one architecture."""

    setting: type[Setting]
    invariants: dict[type, Callable[[Any, schema.Proof, Any], None]]
    root: Root


_CELLS: dict[type, Any] = {schema.Cover: check_cover, schema.Levels: check_levels}
_PAPER = _CELLS | {schema.Ellipsoids: check_ellipsoids}
RULES = {
    Graph: Rules(Setting, _CELLS, root_of_graph),
    HighOrder: Rules(
        HighOrderSetting,
        _PAPER | {schema.Bands: high_order_bands, schema.Boxes: high_order_boxes},
        high_order_root,
    ),
    FirstOrder: Rules(
        FirstOrderSetting,
        _PAPER | {schema.Bands: first_order_bands, schema.Boxes: first_order_boxes},
        first_order_root,
    ),
}


class Result(NamedTuple):
    """What was confirmed. A valid certificate may be refuted or undecided: see `verdict`."""

    valid: bool
    verdict: str | None  # The certificate's own; None if the bytes are not a certificate.
    reason: str | None = None  # The first rule that failed.
    claims: tuple[schema.Claim, ...] = ()  # Those about every input.
    wrong_unit: str | None = None  # A unit that the refutation shows to be wrong.
    certificate: schema.Certificate | None = None
    # Set only by symta.coq.
    coq: bool = False  # Coq proved every claim over the reals, and there is one.
    coq_proved: tuple[str, ...] = ()  # The sentences that Coq proved.
    python_alone: tuple[str, ...] = ()  # And the others.

    def __bool__(self) -> bool:
        """True only for a confirmed proof, so that `if check(...)` can never pass anything else."""
        return self.valid and self.verdict == "proved"


def check(data: bytes) -> Result:
    """Confirm everything that the certificate states, or name the first rule that it fails."""
    try:
        certificate = read(data)
    except Malformed as error:
        return Result(False, None, str(error))
    return check_as_read(certificate)


def check_as_read(certificate: schema.Certificate) -> Result:
    """The same, for what `read` returned. Any other record may be ill-formed."""
    try:
        wrong_unit = _confirm(certificate)
    except (Rejected, MemoryError) as error:
        reason = str(error) if isinstance(error, Rejected) else "checking ran out of memory"
        return Result(False, certificate.verdict, reason, certificate=certificate)
    claims = tuple(claim for p in certificate.proofs if p.height is None for claim in p.claims)
    return Result(True, certificate.verdict, None, claims, wrong_unit, certificate)


def _confirm(certificate: schema.Certificate) -> str | None:
    rules = RULES[type(certificate.network)]
    setting, refutation, gain = rules.setting(certificate), certificate.refutation, certificate.gain
    _statement(setting)
    _verdict(certificate)
    if gain is not None:
        require(not isinstance(certificate.network, Graph), "a graph has no gain")
        largest = setting.largest_weight
        require(gain >= 0 and largest in (0, gain), f"gain is not the largest weight, {largest!r}")
    listed = sum(array.size for array in certificate.network.links())
    units = (len(setting.ranks) + setting.outputs) * (setting.n + 1) + 100 * len(setting.ranks)
    for proof in certificate.proofs:
        setting.spend(16 * LONG_STEP * (listed + len(proof.claims) * (units + 1000)))
    for number, proof in enumerate(certificate.proofs):
        try:
            _claims(setting, proof)
            kind = type(proof.invariant)
            require(kind in rules.invariants, "the invariant is only for the paper's architectures")
            rules.invariants[kind](setting, proof, proof.invariant)
        except Rejected as error:
            raise Rejected(f"proof {number}: {error}") from None
    if refutation is None:
        return None
    ratio = Fraction(refutation.gain) / Fraction(gain) if refutation.gain and gain else Fraction(1)
    return check_refutation(setting, refutation, ratio, rules.root)


def _statement(setting: Setting) -> None:
    """Sections 1 and 2: the claim is one that has a meaning."""
    automaton, network = setting.automaton, setting.network
    if isinstance(network, HighOrder):
        require(not setting.by_rule, "a high-order network needs labelling by states")
    else:
        require(setting.by_rule or automaton.kind != "mealy", "first-order Mealy needs rule labels")
    require(setting.empty_word or not setting.all_units, "only scope outputs can leave out leaves")
    require(not setting.by_rule or automaton.sink < 0, "labelling by rules allows no sink")
    if setting.all_units:
        require(not isinstance(network, Graph), "a graph needs scope outputs")
        require(network.activation != "signed-tanh", "signed-tanh needs scope outputs")
        require(setting.network.readout != ARGMAX, "argmax needs scope outputs")
        if setting.by_rule:
            require(setting.n == setting.first_rule[-1], "the state units are not the rules")
        else:
            require(network.states == automaton.states, "the state units are not the states")
    elif automaton.kind == "acceptor":
        require(not setting.partial, "scope outputs needs a complete acceptor")


def _verdict(certificate: schema.Certificate) -> None:
    verdict, refutation = certificate.verdict, certificate.refutation
    complete = [proof for proof in certificate.proofs if proof.height is None]
    bounded = len(certificate.proofs) - len(complete)
    require(not bounded or verdict == "undecided", "a proof up to a height leaves it undecided")
    if verdict == "proved":
        require(complete, "the verdict is proved, but there is no proof")
        if refutation is not None:
            lower = 0 < (refutation.gain or 0) < (certificate.gain or 0)
            require(lower, "a bracket needs a gain between 0 and the certificate's")
        return
    require(not complete, f"the verdict is {verdict}, but there is a proof")
    if verdict == "refuted":
        stored = refutation is not None and refutation.gain is None
        require(stored, "the verdict is refuted, but the stored network has no refutation")
    else:
        require(refutation is None, "the verdict is undecided, but there is a refutation")


def _claims(setting: Setting, proof: schema.Proof) -> None:
    """The theorem's condition on ε, for each activation that the scope covers."""
    require(proof.claims, "there is no claim")
    require(proof.margin > 0, "the margin is not positive")
    names = {setting.network.readout.replace(ARGMAX, "logistic")}
    if setting.all_units:
        names.add(setting.network.activation)
    top, bottom = proof.margin.as_integer_ratio()
    miss = Fraction(max(enclose(name, -top, bottom, FINE)[1] for name in names), 1 << FINE)
    for claim in proof.claims:
        radii, rounding = (claim.weight_radius, claim.activation_radius), ROUNDING[claim.arithmetic]
        require(min(radii) >= 0, "a radius is negative")
        require(claim.arithmetic == "real" or not any(radii), "radii need real arithmetic")
        require(claim.eps < 0.5, "eps is not below 1/2")
        enough = miss + Fraction(rounding.delta) + Fraction(rounding.u_s) <= Fraction(claim.eps)
        require(enough, f"the margin does not give eps = {claim.eps!r} in {claim.arithmetic}")
