"""Every lemma checks, no altered step does, and the checker refuses the classic fallacies."""

import json
import random
from copy import copy
from functools import partialmethod
from pathlib import Path

import pytest
import sympy
from click.testing import CliRunner
from sympy import Abs, Derivative, Float, Function, Rational, Rel, S, Symbol, log, pi, sin
from sympy.core.function import AppliedUndef

from symta.cli import main
from symta.theory import derivation
from symta.theory.algebra import ProofError, bare, gap
from symta.theory.derivation import LEMMAS, derive
from symta.theory.lemmas.tools import bernoulli, u
from symta.theory.proofs import IH, Lemma, Line, Proof
from symta.theory.symbols import Group, eps, equal, m

OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": ">"}
RECORD = Path(__file__).resolve().parents[2] / "proofs" / "lemmas.txt"


def claim(left, relation, right):
    """Even one that sympy could decide."""
    return Rel(left, right, relation, evaluate=False)


def run(*arguments):
    return CliRunner().invoke(main, ["derive", *arguments])


def test_the_recorded_lemmas_are_checked_again_and_are_current():
    result = run()
    assert result.exit_code == 0
    assert result.stdout.rstrip() == RECORD.read_text("utf-8").rstrip(), (
        "run: symta derive -o proofs/lemmas.txt"
    )


class Doubting(Proof):
    """Before each step, it tries false versions of that step on a copy of the proof so far."""

    def refuses(self, rule, *arguments):
        with pytest.raises(ProofError):
            rule(copy(self), *arguments)

    def doubted(self, rule, stated, *rest):
        self.refuses(rule, claim(stated.lhs, OPPOSITE[stated.rel_op], stated.rhs), *rest)
        if len(rest) in (1, 3) and rest[-1] != 0:  # It has a form.
            self.refuses(rule, stated, *rest[:-1], rest[-1] * Rational(99, 100))
        if self._case:
            with pytest.raises(ProofError):
                rule(copy(self.outside), stated, *rest)
        return rule(self, stated, *rest)

    def case(self, given):
        self.outside = self.outside if self._case else copy(self)
        return super().case(given)

    def identity(self, left, right):
        self.refuses(Proof.identity, left + S(10) ** -30, right)
        return super().identity(left, right)

    def intervals(self, left, relation, right):
        self.refuses(Proof.intervals, left, OPPOSITE[relation], right)
        return super().intervals(left, relation, right)

    signs = partialmethod(doubted, Proof.signs)
    slope = partialmethod(doubted, Proof.slope)
    induction = partialmethod(doubted, Proof.induction)


@pytest.mark.parametrize("name", LEMMAS)
def test_every_altered_step_fails(name):
    proof = Doubting()
    LEMMAS[name].write(proof)
    assert proof.lines == LEMMAS[name].check().lines


@pytest.mark.parametrize("name", LEMMAS)
def test_suppositions_can_be_met_and_the_claims_hold_there(name):
    """A test of the checker, not a proof: anything would follow from a contradiction."""
    proof = LEMMAS[name].check()
    for case in dict.fromkeys([(), *(line.case for line in proof.numbered)]):
        lines = [Line("supposition", given) for given in case]
        lines += [line for line in proof.numbered if line.case in ((), case)]
        assert_true_where_supposed(proof, lines)


def assert_true_where_supposed(proof, lines):
    gaps, rng = [bare(gap(line.claim)) for line in lines], random.Random(0)
    sequences = {s: first for s, (first, _) in proof.sequences.items()}
    for _ in range(2):
        sequences = {s: proof.sequences[s][1].xreplace(sequences) for s in sequences}
    concrete = {"R": 1 / eps, "D": 1 - 3 * eps}
    values = sequences | ({proof.index: S(2)} if sequences else {})
    values |= {f: concrete[f.name] for each in gaps for f in each.atoms(AppliedUndef)}
    gaps = [each.xreplace(values).doit() for each in gaps]
    symbols = sorted(set().union(*(each.free_symbols for each in gaps)), key=str)
    given = [each for each, line in zip(gaps, lines, strict=True) if line.kind == "supposition"]
    suppositions, claims = (sympy.lambdify(symbols, part, "math") for part in (given, gaps))

    def draw(symbol):
        if symbol.is_integer:
            return rng.randint(1, 3)
        size = rng.choice((0.002, 0.03, 0.11, 0.4, 0.99, 2.5, 7.0, 90.0))
        return size if symbol.is_nonnegative or rng.random() < 0.8 else -size

    for _ in range(100_000):
        point = list(map(draw, symbols))
        try:
            met = all(value > 0 for value in suppositions(*point))
        except (ValueError, TypeError, ZeroDivisionError):
            met = False
        if met:
            assert min(claims(*point)) > -1e-9
            return
    pytest.fail("no point meets the suppositions")


x, y, P = sympy.symbols("x y P", real=True)


def written(write):
    return Lemma("sample", "", "", write)


def under(proof, given, stated):
    with proof.case(given):
        proof.signs(stated)


FALLACIES = {  # Each with the step that is wrong, and the reason given.
    "a spot check": (1, "closed", lambda p: p.intervals(u + 1, ">", 0)),
    "a false number": (1, "the gap is", lambda p: p.intervals(pi, "<", S(314159) / 100000)),
    "a claim that sympy decided": (1, "no open claim", lambda p: p.signs(u > 0)),
    "a disequality": (1, "no open claim", lambda p: p.signs(claim(x, "!=", 0))),
    "a float": (1, "language", lambda p: p.signs(claim(Float(0.1) * u, ">", 0))),
    "a weak sign as a strict one": (1, "sign", lambda p: p.signs(x**2 > 0)),
    "a bracket of unknown sign": (1, "sign", lambda p: p.signs(x >= 0, Group(x))),
    "division by zero": (1, "defined", lambda p: p.identity((x**2 - 1) / (x - 1), x + 1)),
    "a power of a negative": (1, "defined", lambda p: p.signs(x**m > 0)),
    "a logarithm of a square": (1, "defined", lambda p: p.identity(log(x**2), 2 * log(x))),
    "a sine past pi": (1, "sign", lambda p: p.signs(sin(pi * u) > 0)),
    "an induction with no index": (1, "counter", lambda p: p.induction(m >= 1, IH + 1)),
    "an induction with no base": (
        1,
        "sign",
        lambda p: (p.counting(m), p.induction(m >= 1, IH + 1)),
    ),
    "an induction with no step": (1, "sign", lambda p: (p.counting(m), p.induction(m <= 0))),
    "an induction on a fixed index": (
        2,
        "restricts",
        lambda p: (p.counting(m), p.suppose(m >= 5), p.induction(claim(m, ">=", 0))),
    ),
    "a sequence defined after it is used": (
        2,
        "first",
        lambda p: (p.suppose(P > 1), p.counting(m, {P: (0, P)})),
    ),
    "a varying factor taken as fixed": (
        2,
        "varies",
        lambda p: (
            p.counting(m, {P: (1, P * y)}, [y]),
            p.suppose(y > 0),
            p.induction(claim(P, ">=", y**m), y * IH),
        ),
    ),
    "a slope from outside the range": (
        2,
        "sign",
        lambda p: (p.suppose(x > 2), p.slope(x * (x - 4) >= 0, x, S.Zero, x * Group(2 * x - 4))),
    ),
    "a slope across a hole": (
        2,
        "linear",
        lambda p: p.slope(u**3 / 3 - u**2 >= 0, u, S.Zero, u * p.suppose(u**2 - 2 * u >= 0)),
    ),
    "a slope from a pole": (
        1,
        "defined",
        lambda p: p.slope(claim(-1 / u, ">=", 0), u, S.Zero, 1 / u),
    ),
    "a case used later": (2, "sign", lambda p: (under(p, x > 1, x >= 0), p.signs(x >= 0))),
    "a lemma outside its suppositions": (
        1,
        "sign",
        lambda p: p.cite(bernoulli, 2, x=S(-4), m=S(5)),
    ),
    "a lemma at a fractional index": (1, "whole", lambda p: p.cite(bernoulli, 2, x=u, m=S.Half)),
    "a lemma's later conclusion": (1, "sign", lambda p: p.cite(bernoulli, 6, x=u)),
    "a lemma's supposition": (1, "no such conclusion", lambda p: p.cite(bernoulli, 1)),
    "a step past a lemma's last": (1, "no step", lambda p: p.cite(bernoulli, 7, x=S.Zero)),
    "a step before a lemma's first": (1, "no step", lambda p: p.cite(bernoulli, 0)),
    "a lemma's case": (
        1,
        "no such conclusion",
        lambda p: p.cite(written(lambda q: under(q, x > 1, x >= 0)), 1),
    ),
    "a lemma about sequences": (1, "sequences", lambda p: p.cite(LEMMAS["products"], 9)),
    "a lemma that fails": (1, "sign", lambda p: p.cite(written(lambda q: q.signs(u > 1)), 1)),
}


@pytest.mark.parametrize("name", FALLACIES)
def test_fallacies_are_refused(name):
    step, reason, write = FALLACIES[name]
    with pytest.raises(ProofError, match=f"step {step}: .*{reason}"):
        written(write).check()


SQUARE = written(lambda p: p.signs(claim(x**2, ">=", 0)))
CONSTANT = written(lambda p: (p.suppose(equal(Derivative(x * y, x), 0)), p.signs(y >= 0)))
PRODUCT = written(lambda p: p.identity(Derivative(x * y, x), y))
negative, even = Symbol("v", negative=True), Symbol("k", even=True, nonnegative=True)
f, signed = Function("f"), Function("f", positive=True)
MISUSED_VARIABLES = {
    "a value for no symbol": lambda p: p.cite(SQUARE, 1, y=S(3)),
    "capture in a supposition": lambda p: p.cite(CONSTANT, 2, x=u, y=-1 / u),
    "capture in a conclusion": lambda p: p.cite(PRODUCT, 1, y=x),
    "a declaration lost in citing": lambda p: p.cite(
        written(lambda q: q.identity(Abs(Group(negative)), -negative)), 1, v=S.One
    ),
    "a parity that is not printed": lambda p: p.identity(sympy.cos(pi * Group(even)), 1),
    "a function's hidden sign": lambda p: p.identity(Abs(Group(signed(x))), signed(x)),
    "one name for two symbols": lambda p: (
        p.suppose(x > 1),
        p.suppose(Symbol("x", positive=True) < 1),
    ),
    "a hypothesis outside an induction": lambda p: p.suppose(IH > 0),
    "a prime by another variable": lambda p: p.identity(Derivative(f(x), y), 0),
    "a derivative by a count": lambda p: p.identity(Derivative(sin(pi * Group(m)), m), 0),
    "a sequence taken as constant": lambda p: (
        p.counting(m, {P: (x, P)}),
        p.identity(Derivative(P, x), 0),
    ),
    "a sequence with a declaration": lambda p: p.counting(m, {u: (-1, u)}),
    "a sequence that is free to vary": lambda p: p.counting(m, {P: (1, P)}, [P]),
    "a power as a sequence": lambda p: p.counting(m, {x**3: (1, 1)}),
    "a start that is a later value": lambda p: p.counting(m, {P: (m, P)}),
}


@pytest.mark.parametrize("name", MISUSED_VARIABLES)
def test_misused_variables_are_refused(name):
    with pytest.raises(ProofError):
        written(MISUSED_VARIABLES[name]).check()


def test_a_lemma_can_be_cited_at_any_value():
    CONSTANT.check()
    PRODUCT.check()
    (line,) = written(lambda p: p.cite(SQUARE, 1, x=y - 1)).check().lines
    assert line.claim == claim((y - 1) ** 2, ">=", 0)


def by_a_case(proof):
    with proof.case(x >= u) as above:
        proof.signs(x > 0, above + u)


def by_a_start(proof):
    proof.counting(m, {P: (u, P)})
    proof.induction(claim(P, ">", 0))


@pytest.mark.parametrize("write", [by_a_case, by_a_start])
def test_every_declaration_that_a_proof_uses_is_printed(write):
    assert "u > 0" in derivation.as_text([written(write)])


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
    wrong = Lemma("sine", "", "", lambda proof: proof.signs(sin(pi * eps) > 0))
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
