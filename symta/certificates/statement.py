"""What a certificate claims and trusts, in words. Printed bounds are rounded to the safe side."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

from symta.certificates.model import COVERS, Certificate, Claim, Problem
from symta.networks.weights import ARGMAX, FirstOrderNetwork


def rounded_up(value: float, digits: int = 4) -> str:
    return _rounded(value, digits, ROUND_CEILING)


def rounded_down(value: float, digits: int = 4) -> str:
    return _rounded(value, digits, ROUND_FLOOR)


def tolerance(eps: float) -> str:
    """An upper bound on eps, with enough digits to show that it is below 1/2."""
    bounds = (rounded_up(eps, digits) for digits in range(4, 20))
    return next((bound for bound in bounds if Decimal(bound) < 0.5), rounded_up(eps))


def claimed(certificate: Certificate) -> list[str]:
    problem, refutation = certificate.problem, certificate.refutation
    sentences = [_claim(problem, claim) for claim in certificate.claims]
    if refutation is not None:
        rescaled = f"Rescaled to the gain {refutation.gain!r}, the" if refutation.gain else "The"
        miss = "1/2 or more" if refutation.eps == 0.5 else f"more than {refutation.eps!r}"
        fault = f"some {_units(problem, 'or')} unit misses its value by {miss}"
        if _by_argmax(problem):
            fault = "the right output is not the one largest"
        sentences.append(
            f"{rescaled} network is wrong on the counterexample: over the reals, {fault}."
        )
    return sentences or ["Nothing is claimed: the network was neither proved nor refuted."]


def trusted(certificate: Certificate) -> list[str]:
    items = [
        "The checker's source, the soundness theorem, and the libraries that the checker calls: "
        "Arb, NumPy's integer arithmetic and the JSON parser.",
        "That the automaton stored in the certificate is the one intended.",
    ]
    if certificate.dtype != "real":
        half = certificate.dtype in ("float16", "bfloat16")
        error = "2^-50" if certificate.dtype == "float64" else "2^-21"
        items.append(
            f"For {certificate.dtype}: the runtime computes each unit's input by sums and products "
            "rounded to nearest, in any order"
            + (", accumulating sums in float32 or wider" if half else "")
            + f", and its activation function is within {error} of the true one"
            + (" before it is rounded to the type." if half else ".")
        )
    return items


def _rounded(value: float, digits: int, rounding: str) -> str:
    return f"{Context(prec=digits, rounding=rounding).normalize(Decimal(value)):g}"


def _by_argmax(problem: Problem) -> bool:
    return isinstance(problem.network, FirstOrderNetwork) and problem.network.readout == ARGMAX


def _units(problem: Problem, joined_by: str) -> str:
    return "output" if problem.scope == "outputs" else f"state {joined_by} output"


def _claim(problem: Problem, claim: Claim) -> str:
    automaton, conditions = problem.automaton, claim.conditions
    inputs = "every word" if automaton.words else "every tree and DAG"
    if problem.scope == "outputs" and automaton.kind != "acceptor":
        inputs += " for which the automaton has an output"
    outcome = (
        f"each {_units(problem, 'and')} unit is within {tolerance(claim.eps)} "
        "of the value that the automaton dictates"
    )
    if _by_argmax(problem):
        outcome = "the output that the automaton dictates is the one largest"
    floats = COVERS[conditions.arithmetic][1:]
    setting = f"In {' or '.join(floats)}" if floats else "Over the reals"
    disturbed = (
        f", even if every weight and bias moves by {rounded_down(conditions.weight_radius)} and "
        f"every state activation by {rounded_down(conditions.activation_radius)} at each node"
        if conditions.weight_radius or conditions.activation_radius
        else ""
    )
    return f"{setting}, on {inputs}, {outcome}{disturbed}."
