"""What a certificate claims and trusts, in words. Printed bounds are rounded to the safe side."""

from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

from symta.certificates.model import COVERS, Certificate, Claim, Problem
from symta.networks.dense import dense_formula_is_covered
from symta.networks.weights import by_argmax


def rounded_up(value: float, digits: int = 4) -> str:
    return _rounded(value, digits, ROUND_CEILING)


def rounded_down(value: float, digits: int = 4) -> str:
    return _rounded(value, digits, ROUND_FLOOR)


def tolerance(eps: float) -> str:
    """An upper bound on eps, with enough digits to show that it is below 1/2."""
    bounds = (rounded_up(eps, digits) for digits in range(4, 20))
    return next((bound for bound in bounds if Decimal(bound) < 0.5), rounded_up(eps))


def disturbance(weight_radius: float, activation_radius: float) -> str:
    """The clause that radii add. The tolerance is of an activation before its own disturbance."""
    if not (weight_radius or activation_radius):
        return ""
    return (
        f", even if every weight and bias moves by up to {rounded_down(weight_radius)} and every "
        f"state activation by up to {rounded_down(activation_radius)} as it is handed on"
    )


def claimed(certificate: Certificate) -> list[str]:
    problem, refutation = certificate.problem, certificate.refutation
    sentences = [_claim(problem, claim) for claim in certificate.claims]
    if refutation is not None:
        rescaled = f"Rescaled to the gain {refutation.gain!r}, the" if refutation.gain else "The"
        miss = "1/2 or more" if refutation.eps == 0.5 else f"more than {refutation.eps!r}"
        fault = f"some {_units(problem, 'or')} unit misses its value by {miss}"
        if by_argmax(problem.network):
            fault = "the right output is not the one largest"
        sentences.append(
            f"{rescaled} network is wrong on the counterexample: over the reals, {fault}."
        )
    return sentences or ["Nothing is claimed: the network was neither proved nor refuted."]


def trusted(certificate: Certificate) -> list[str]:
    arithmetics = (claim.conditions.arithmetic for claim in certificate.claims)
    return assumptions(arithmetics, dense=dense_formula_is_covered(certificate.network))


def assumptions(arithmetics: Iterable[str], *, dense: bool) -> list[str]:
    """What claims in these arithmetics rest on. `dense`: they admit a sum over every tuple."""
    items = [
        "The checker's source, the soundness theorem, and the libraries that the checker calls: "
        "Arb, NumPy's integer arithmetic and the JSON parser.",
        "That the automaton and the weights stored in the certificate are the ones intended.",
    ]
    for name in sorted(set(arithmetics) - {"real"}):
        wide, error = ("float64", "2^-50") if name == "float64" else ("float32", "2^-21")
        stored = "" if name == wide else f" only stores its weights and results in {name}. It"
        formula = "" if dense else " over the listed tuples alone, not over every tuple,"
        items.append(
            f"For {name}: the runtime{stored} computes each unit's input{formula} by sums and "
            f"products in full {wide} or wider, rounded to nearest, in any order, and its "
            f"activation function is within {error} of the true one."
        )
    return items


def _rounded(value: float, digits: int, rounding: str) -> str:
    return f"{Context(prec=digits, rounding=rounding).normalize(Decimal(value)):g}"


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
    if by_argmax(problem.network):
        outcome = "the output that the automaton dictates is the one largest"
    floats = COVERS[conditions.arithmetic][1:]
    setting = f"In {' or '.join(floats)}" if floats else "Over the reals"
    disturbed = disturbance(conditions.weight_radius, conditions.activation_radius)
    return f"{setting}, on {inputs}, {outcome}{disturbed}."
