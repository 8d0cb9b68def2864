"""What a certificate claims and trusts, in words. Printed bounds are rounded to the safe side."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

from symta.checker.arithmetics import covered_by
from symta.checker.operations import ARGMAX, Graph
from symta.checker.schema import Certificate, Claim, Cover, Levels


def rounded_up(value: float, digits: int = 4) -> str:
    return _rounded(value, digits, ROUND_CEILING)


def rounded_down(value: float, digits: int = 4) -> str:
    return _rounded(value, digits, ROUND_FLOOR)


def tolerance(eps: float) -> str:
    """An upper bound on eps, with enough digits to show that it is below 1/2."""
    bounds = (rounded_up(eps, digits) for digits in range(4, 20))
    return next((bound for bound in bounds if Decimal(bound) < 0.5), rounded_up(eps))


def claimed(certificate: Certificate, wrong_unit: str | None = None) -> list[str]:
    """One sentence for each claim, the least tolerance first, and one for the refutation."""
    claims = [(claim, proof.height) for proof in certificate.proofs for claim in proof.claims]
    sentences = [_claim(certificate, *each) for each in sorted(claims, key=lambda c: c[0].eps)]
    if (refutation := certificate.refutation) is not None:
        rescaled = f"Rescaled to the gain {refutation.gain!r}, the" if refutation.gain else "The"
        least = rounded_down(refutation.eps, 17)
        miss = "1/2 or more" if refutation.eps == 0.5 else f"more than {least}"
        unit = wrong_unit or f"some {_units(certificate, 'or')} unit"
        fault = f"{unit} misses its value by {miss}"
        if certificate.network.readout == ARGMAX:
            fault = f"{wrong_unit or 'a wrong output'} is at least as large as the right one"
        sentences.append(
            f"{rescaled} network is wrong on the counterexample: over the reals, {fault}."
        )
    return sentences or ["Nothing is claimed: the network was neither proved nor refuted."]


def trusted(certificate: Certificate) -> list[str]:
    """What the claims rest on."""
    floats = ", its IEEE 754 binary64 arithmetic and matrix products," * _by_cells(certificate)
    return [
        "The checker's source, the soundness theorem, and the libraries that the checker calls: "
        f"Arb, NumPy's integer arithmetic{floats} and the JSON parser.",
        "That the automaton and the weights stored in the certificate are the ones intended.",
        *runtime_assumptions(certificate),
    ]


def runtime_assumptions(certificate: Certificate) -> list[str]:
    """What the floating-point claims take for granted of whatever runs the network."""
    items = []
    named = {claim.arithmetic for proof in certificate.proofs for claim in proof.claims}
    dense = certificate.network.admits_dense_sums()
    for name in sorted(named - {"real"}):
        wide, error = ("float64", "2^-50") if name == "float64" else ("float32", "2^-21")
        stored = "" if name == wide else f" only stores its weights and results in {name}. It"
        formula = "" if dense else " over the listed tuples alone, not over every tuple,"
        what = f"each unit's input{formula}"
        if isinstance(certificate.network, Graph):
            what = "each operation of a cell"
        items.append(
            f"For {name}: the runtime{stored} computes {what} by sums and "
            f"products in full {wide} or wider, rounded to nearest, in any order, and its "
            f"activation function is within {error} of the true one."
        )
    return items


def _by_cells(certificate: Certificate) -> bool:
    return any(isinstance(proof.invariant, Cover | Levels) for proof in certificate.proofs)


def _rounded(value: float, digits: int, rounding: str) -> str:
    return f"{Context(prec=digits, rounding=rounding).normalize(Decimal(value)):g}"


def _units(certificate: Certificate, joined_by: str) -> str:
    return "output" if certificate.scope == "outputs" else f"state {joined_by} output"


def _inputs(certificate: Certificate, height: int | None) -> str:
    automaton, inputs = certificate.automaton, "every tree and DAG"
    if automaton.words:
        inputs = "every word" if certificate.empty_word else "every nonempty word"
    elif not certificate.empty_word:
        inputs += " other than a single leaf"
    if height is not None:
        inputs += f" of {'length' if automaton.words else 'height'} at most {height}"
    if certificate.scope == "outputs" and automaton.kind != "acceptor":
        inputs += " for which the automaton has an output"
    return inputs


def _claim(certificate: Certificate, claim: Claim, height: int | None) -> str:
    outcome = (
        f"each {_units(certificate, 'and')} unit is within {tolerance(claim.eps)} "
        "of the value that the automaton dictates"
    )
    if certificate.network.readout == ARGMAX:
        outcome = "the output that the automaton dictates is the one largest"
    if claim.weight_radius or claim.activation_radius:
        # The tolerance is of an activation before its own disturbance.
        moved, when = "state activation", "as it is handed on"
        if isinstance(certificate.network, Graph):  # Nothing is disturbed between a node's layers.
            moved, when = "entry of the state", "after each whole step"
        outcome += (
            f", even if every weight and bias moves by up to {rounded_down(claim.weight_radius)} "
            f"and every {moved} by up to {rounded_down(claim.activation_radius)} {when}"
        )
    floats = covered_by(claim.arithmetic)[1:]
    setting = f"In {' or '.join(floats)}" if floats else "Over the reals"
    return f"{setting}, on {_inputs(certificate, height)}, {outcome}."
