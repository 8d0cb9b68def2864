"""Every lemma checks, no altered step does, and the checker refuses the classic fallacies."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest
import sympy
from click.testing import CliRunner
from sympy import Abs, Derivative, Float, Function, Rational, S, Symbol, log, pi, sin
from sympy.core.function import AppliedUndef

from symta.cli import main
from symta.theory import derivation
from symta.theory.algebra import ProofError, bare
from symta.theory.claims import Claim, Recurrence
from symta.theory.derivation import LEMMAS, derive
from symta.theory.lemmas import tools
from symta.theory.steps import (
    ByInduction,
    ByIntervals,
    ByLemma,
    BySigns,
    BySlope,
    Context,
    Identity,
    Lemma,
    Prose,
    Step,
    Suppose,
)
from symta.theory.symbols import Group, eps, m

OPPOSITE = {"<": "≥", "≤": ">", ">": "≤", "≥": "<", "=": ">"}
RECORD = Path(__file__).resolve().parents[2] / "proofs" / "lemmas.txt"


def run(*arguments):
    return CliRunner().invoke(main, ["derive", *arguments])


def test_the_recorded_lemmas_are_checked_again_and_are_current():
    result = run()
    assert result.exit_code == 0
    assert result.stdout.rstrip() == RECORD.read_text("utf-8").rstrip(), (
        "run: symta derive -o proofs/lemmas.txt"
    )


def alterations(step):
    yield replace(step, claim=replace(step.claim, relation=OPPOSITE[step.claim.relation]))
    if getattr(step.reason, "form", None) is not None:
        yield replace(step, reason=replace(step.reason, form=step.reason.form * Rational(99, 100)))
    if isinstance(step.reason, Identity):
        yield replace(step, claim=replace(step.claim, left=step.claim.left + S(10) ** -30))
    if step.case:
        yield replace(step, case=())


@pytest.mark.parametrize("name", LEMMAS)
def test_every_altered_step_fails(name):
    context = Context(LEMMAS[name].recurrence)
    for line in LEMMAS[name].lines:
        for altered in alterations(line) if isinstance(line, Step) else ():
            with pytest.raises(ProofError):
                context.after(altered)
        context = context if isinstance(line, Prose) else context.after(line)


@pytest.mark.parametrize("name", LEMMAS)
def test_suppositions_can_be_met_and_the_claims_hold_there(name):
    """A test of the checker, not a proof: anything would follow from a contradiction."""
    lemma, rng = LEMMAS[name], random.Random(0)
    lines = [line for line in lemma.lines if not isinstance(line, Prose)]
    rule = lemma.recurrence or Recurrence(Symbol("unused"))
    gaps = [bare(line.claim.gap) for line in lines if not getattr(line, "case", ())]
    supposed = [isinstance(line, Suppose) for line in lines if not getattr(line, "case", ())]
    sequences = dict(rule.first)
    for _ in range(2):
        sequences = {s: rule.following[s].xreplace(sequences) for s in sequences}
    concrete = {"R": 1 / eps, "D": 1 - 3 * eps}
    values = sequences | ({rule.index: S(2)} if sequences else {})
    values |= {f: concrete[f.name] for gap in gaps for f in gap.atoms(AppliedUndef)}
    gaps = [gap.xreplace(values).doit() for gap in gaps]
    symbols = sorted(set().union(*(gap.free_symbols for gap in gaps)), key=str)
    given = [gap for gap, flag in zip(gaps, supposed, strict=True) if flag]
    suppositions, claims = (sympy.lambdify(symbols, part, "math") for part in (given, gaps))
    reals = (0.002, 0.03, 0.11, 0.4, 0.99, 2.5, 7.0, 90.0)
    for _ in range(100_000):
        point = [rng.randint(1, 3) if s.is_integer else rng.choice(reals) for s in symbols]
        try:
            met = all(value > 0 for value in suppositions(*point))
        except (ValueError, TypeError, ZeroDivisionError):
            met = False
        if met:
            assert min(claims(*point)) > -1e-9
            return
    pytest.fail("no point meets the suppositions")


x, y, P = sympy.symbols("x y P", real=True)
u = tools.u
GROWING = Recurrence(m, {P: S.One}, {P: P * y}, (y,))
FALLACIES = {
    "a spot check": ([Step(Claim(u + 1, ">", 0), ByIntervals())], None),
    "a false number": ([Step(Claim(pi, "<", Rational(314159, 100000)), ByIntervals())], None),
    "a float": ([Step(Claim(Float(0.1) * u, ">", 0), BySigns())], None),
    "a weak sign as a strict one": ([Step(Claim(x**2, ">", 0), BySigns())], None),
    "a bracket of unknown sign": ([Step(Claim(x, "≥", 0), BySigns(Group(x)))], None),
    "division by zero": ([Step(Claim((x**2 - 1) / (x - 1), "=", x + 1), Identity())], None),
    "a power of a negative": ([Step(Claim(x**m, ">", 0), BySigns())], None),
    "a logarithm of a square": ([Step(Claim(log(x**2), "=", 2 * log(x)), Identity())], None),
    "a sine past pi": ([Step(Claim(sin(pi * u), ">", 0), BySigns())], None),
    "an induction with no base": (
        [Step(Claim(m, "≥", 1), ByInduction(Group(m - 1) + 1))],
        Recurrence(m),
    ),
    "an induction with no step": ([Step(Claim(m, "≤", 0), ByInduction())], Recurrence(m)),
    "an induction on a fixed index": (
        [Suppose(Claim(m, "≥", 5)), Step(Claim(m, "≥", 0), ByInduction())],
        Recurrence(m),
    ),
    "a varying factor taken as fixed": (
        [Suppose(Claim(y, ">", 0)), Step(Claim(P, "≥", y**m), ByInduction(y * Group(P - y**m)))],
        GROWING,
    ),
    "a slope from outside the range": (
        [
            Suppose(Claim(x, ">", 2)),
            Step(Claim(x * (x - 4), "≥", 0), BySlope(x, S.Zero, x * Group(2 * x - 4))),
        ],
        None,
    ),
    "a slope across a hole": (
        [
            Suppose(Claim(u**2 - 2 * u, "≥", 0)),
            Step(Claim(u**3 / 3 - u**2, "≥", 0), BySlope(u, S.Zero, u * Group(u**2 - 2 * u))),
        ],
        None,
    ),
    "a slope from a pole": ([Step(Claim(-1 / u, "≥", 0), BySlope(u, S.Zero, 1 / u))], None),
    "a case used later": (
        [
            Step(Claim(x, "≥", 0), BySigns(), (Claim(x, ">", 1),)),
            Step(Claim(x, "≥", 0), BySigns()),
        ],
        None,
    ),
    "a lemma outside its suppositions": ([tools.bernoulli(S(-4), S(5))], None),
    "a lemma at a fractional index": ([tools.bernoulli(u, S.Half)], None),
    "a lemma's later conclusion": ([tools.converse(u, m)], None),
    "a lemma that fails": (
        [Step(Claim(u, ">", 1), ByLemma(Lemma("", "", "", (Step(Claim(u, ">", 1), BySigns()),))))],
        None,
    ),
}


@pytest.mark.parametrize("name", FALLACIES)
def test_fallacies_are_refused(name):
    lines, recurrence = FALLACIES[name]
    with pytest.raises(ProofError, match=f"step {len(lines)}"):
        Lemma("fallacy", "", "", tuple(lines), recurrence).check()


def proving(claim, reason, *given):
    return Lemma("cited", "", "", (*map(Suppose, given), Step(claim, reason)))


def citing(claim, lemma, values):
    return [Step(claim, ByLemma(lemma, values))], None


SQUARE = proving(Claim(x**2, "≥", 0), BySigns())
CONSTANT = proving(Claim(y, "≥", 0), BySigns(), Claim(Derivative(x * y, x), "=", 0))
negative, even = Symbol("v", negative=True), Symbol("k", even=True, nonnegative=True)
f, signed = Function("f"), Function("f", positive=True)
MISUSED_VARIABLES = {
    "a number as a key": citing(Claim(x**3, "≥", 0), SQUARE, {2: S(3)}),
    "capture in a supposition": citing(Claim(-1 / u, "≥", 0), CONSTANT, {x: u, y: -1 / u}),
    "capture in a conclusion": citing(
        Claim(2 * x, "=", x), proving(Claim(Derivative(x * y, x), "=", y), Identity()), {y: x}
    ),
    "a declaration lost in citing": citing(
        Claim(1, "=", -1),
        proving(Claim(Abs(Group(negative)), "=", -negative), Identity()),
        {negative: S.One},
    ),
    "a parity that is not printed": (
        [Step(Claim(sympy.cos(pi * Group(even)), "=", 1), Identity())],
        None,
    ),
    "a function's hidden sign": (
        [Step(Claim(Abs(Group(signed(x))), "=", signed(x)), Identity())],
        None,
    ),
    "one name for two symbols": (
        [Suppose(Claim(x, ">", 1)), Suppose(Claim(Symbol("x", positive=True), "<", 1))],
        None,
    ),
    "a prime by another variable": ([Step(Claim(Derivative(f(x), y), "=", 0), Identity())], None),
    "a derivative by a count": (
        [Step(Claim(Derivative(sin(pi * Group(m)), m), "=", 0), Identity())],
        None,
    ),
    "a sequence taken as constant": (
        [Step(Claim(Derivative(P, x), "=", 0), Identity())],
        Recurrence(m, {P: x}, {P: P}),
    ),
    "a sequence with a declaration": (
        [Step(Claim(u, ">", 0), BySigns())],
        Recurrence(m, {u: S(-1)}, {u: u}),
    ),
    "a power as a sequence": (
        [Step(Claim(x**3, "≥", 0), ByInduction())],
        Recurrence(m, {x**3: S.One}, {x**3: S.One}),
    ),
    "a start that is a later value": (
        [Step(Claim(P, "≥", 0), ByInduction())],
        Recurrence(m, {P: m}, {P: P}),
    ),
}


@pytest.mark.parametrize("name", MISUSED_VARIABLES)
def test_misused_variables_are_refused(name):
    lines, recurrence = MISUSED_VARIABLES[name]
    with pytest.raises(ProofError):
        Lemma("fallacy", "", "", tuple(lines), recurrence).check()


def test_a_lemma_can_be_cited_at_any_value():
    CONSTANT.check()
    proving(Claim((y - 1) ** 2, "≥", 0), ByLemma(SQUARE, {x: y - 1})).check()


@pytest.mark.parametrize(
    ("step", "recurrence"),
    [
        (Step(Claim(x, ">", 0), BySigns(Group(x - u) + u), (Claim(x, "≥", u),)), None),
        (Step(Claim(P, ">", 0), ByInduction()), Recurrence(m, {P: u}, {P: P})),
    ],
)
def test_every_declaration_that_a_proof_uses_is_printed(step, recurrence):
    lemma = Lemma("declared", "", "", (step,), recurrence)
    lemma.check()
    assert "u > 0" in derivation.as_text([lemma])


def test_every_equation_has_a_derivation():
    assert all(derive(number) for number in range(19, 46))
    assert [lemma.name for lemma in derive("biasless-sharp")] == ["sharp-products", "sharp-binding"]
    assert len(derive("reach")) == 5


def test_json_says_how_each_line_is_checked():
    found = json.loads(run("35", "--json").stdout)
    assert [equation["number"] for equation in found["equations"]] == [35]
    kinds = {line["kind"]: line["checked"] for line in found["lemmas"][0]["lines"]}
    assert kinds == {"prose": False, "supposition": False, "sign argument": True, "induction": True}


def test_a_failing_step_ends_the_command_with_status_1(monkeypatch):
    wrong = Lemma("sine", "", "", (Step(Claim(sin(pi * eps), ">", 1), BySigns()),))
    monkeypatch.setitem(derivation.LEMMAS, "sine", wrong)
    result = run("sine")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "lemma sine, step 1" in result.stderr


def test_listings():
    assert len(run("--list").stdout.splitlines()) == len(LEMMAS)
    assert run("--equations", "43").stdout.startswith("(43) biasless-exclusive: H > ln(")


@pytest.mark.parametrize("arguments", ["46", "nonsense", "--list --errata", "--errata 43"])
def test_nonsense_is_refused(arguments):
    assert run(*arguments.split()).exit_code == 2
