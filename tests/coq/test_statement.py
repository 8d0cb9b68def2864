"""The definitions that a reader must trust mean what symta means, and nothing else is assumed."""

import itertools
import json
import re
from pathlib import Path

import pytest
import sympy

import symta
from symta.automata.runs import Moves
from symta.certificates.storage import decode
from symta.coq import library, writing
from symta.theory.symbols import H, M, eps, n_X
from tests.checker import samples
from tests.coq.asking import in_modules

REALS = """From Coq Require Import Lra Lia.
From Symta Require Import Conditions Paper.
Ltac equal := cbv -[Rplus Rmult Ropp Rminus Rinv Rdiv IZR pow]; lra.
"""
ENCODINGS = {"biased": "Biased", "biasless": "Biasless", "first-order": "Split"}
# A Mealy machine, in which f(p, q) and f(q, p) differ, and no rule applies to f(q, q).
MACHINE = {"a": ("p", "x"), ("g", "p"): ("q", "y"), ("g", "q"): ("q", "x")}
MACHINE |= {("f", "p", "q"): ("p", "y"), ("f", "q", "p"): ("q", "z")}
TREES = "a", "g(g(a))", "f(a,g(a))", "f(g(a),a)", "g(f(g(a),g(a)))", "f(f(a,g(a)),f(g(a),g(a)))"
# Evaluation.v proves that `root_of` encloses what Statement.v defines.
AGREES = """Definition agrees c nodes move (xs ys : list (float * float)) : bool :=
  let v := Short.root_of bits c one nodes in
  let within X bounds := forallb (fun '(i, (l, h)) => subset (X i) (span l h))
    (combine (range (N.of_nat (length bounds))) bounds) in
  Short.ranked v && same_move (Short.moved v) move
  && within (Short.states v) xs && within (Short.put_out v tt) ys.
"""


def weak(encoding, **options):
    """The gain is so low that the activations depend on every weight."""
    machine = symta.from_table(MACHINE, outputs="xyz")
    return symta.certify(machine, encoding=encoding, gain=1.5, **options)


def agreement(certificate, error=0.0):
    """Goals that hold if Coq and symta give each tree the same move and activations."""
    file, goals = writing.File(certificate.record), []
    moves = Moves(certificate.automaton, certificate.record.labelling)
    for term in TREES:
        trace = symta.trace(certificate, term, arithmetic="float")
        state, label, output = (int(each[-1]) for each in moves.run(trace.dag))
        move = f"(Some {file._move(state, label, output)})" if state >= 0 else "None"
        bounds = [
            listed(f"({writing.exact(x - 1e-9)}, {writing.exact(x + 1e-9)})" for x in row)
            for row in (trace.states.lo[-1] + error, trace.outputs.lo[-1])
        ]
        found = f"{file.nodes(trace.dag.nodes())} {move} {bounds[0]} {bounds[1]}"
        goals.append(f"Goal agrees certificate {found} = true. vm_compute. reflexivity. Qed.")
    return file.text + AGREES + "\n".join(goals)


@pytest.mark.filterwarnings("ignore::UserWarning")  # The networks are not proved.
def test_coq_and_symta_agree_on_trees():
    cases = itertools.product(ENCODINGS, writing.ACTIVATIONS)
    certificates = [weak(encoding, activation=activation) for encoding, activation in cases]
    machine = json.loads(weak("biased").data)["automaton"]
    noisy = [samples.high_order(machine, 1.0, noise=1.0, dense=dense) for dense in (True, False)]
    noisy += [samples.first_order(machine, 1.0, noise=1.0, pooled=p) for p in (True, False)]
    certificates += [decode(json.dumps(each).encode()) for each in noisy]
    imports = "From Coq Require Import Bool.\nFrom Symta Require Import Tables Intervals.\n"
    in_modules(map(agreement, certificates), imports)
    with pytest.raises(library.CoqError, match="Unable to unify"):
        in_modules([agreement(certificates[0], error=1e-8)], imports)


def test_numbers_reach_coq_exactly():
    goals = []
    for x in 0.1, -1 / 3, 10.0, 0.0, 2.0**40, 0.5 - 2.0**-54, 1e-280, 5e-324:
        top, bottom = x.as_integer_ratio()
        goals.append(f"Goal ({writing.real(x)} = {top} / {bottom})%R. equal. Qed.")
    in_modules(["\n".join(goals)], REALS)


def same_weights(encoding, scaling):
    """A goal that holds if Conditions.v gives the encoding the weights that symta builds."""
    record = weak(encoding, scaling=scaling).record
    rules = [(f, row) for f, each in enumerate(record.automaton.rules) for row in each.children]
    sizes = "(automaton_of certificate) (width certificate) (outputs certificate)"
    built = f"high_order_encoding {ENCODINGS[encoding]} {scaling.title()} {sizes}"
    n, outputs = len(record.network.states), len(record.automaton.outputs)
    symbols = [(f, m) for f, (_, m) in enumerate(record.automaton.symbols)]
    keys = [f"Bias State {m} {i}" for _, m in symbols for i in range(n)]
    keys += [f"Bias Output 0 {y}" for y in range(outputs)]
    if encoding == "first-order":
        heads, bodies = listed(f for f, _ in rules), listed(listed(row) for _, row in rules)
        built = (
            f"first_order_encoding {scaling.title()} {sizes} (item 0 {heads}) (item [] {bodies})"
        )
        pairs = list(itertools.product(range(n), repeat=2))
        keys += [f"Child {m} {p} {i} {j}" for _, m in symbols for p in range(m) for i, j in pairs]
        keys += [f"Label {f} {i}" for f, _ in symbols for i in range(n)]
        keys += [f"Read {y} {j}" for y in range(outputs) for j in range(n)]
    else:
        keys += [
            f"Product {layer} {f} {i} {listed(js)}"
            for layer, count in (("State", n), ("Output", outputs))
            for (f, m), i in itertools.product(symbols, range(count))
            for js in itertools.product(range(n), repeat=m)
        ]
    return writing.File(record).text + (
        f"Goal Forall (fun k => weight ({built} 1.5) k = weight (network_of certificate) k) "
        f"{listed(keys)}.\nrepeat (apply Forall_cons; [equal|]). constructor. Qed."
    )


def listed(items):
    return f"[{'; '.join(map(str, items))}]"


def test_the_papers_encodings_are_the_ones_that_symta_builds():
    in_modules([same_weights(e, s) for e in ENCODINGS for s in ("sima", "exclusive")], REALS)


def in_coq(expr):
    """A sympy expression in Coq's syntax, term for term."""
    names = {H: "H", M: "(INR M)", eps: "eps", n_X: "n"}
    infixes = {sympy.Add: "+", sympy.Mul: "*", sympy.Gt: ">", sympy.Lt: "<"}
    prefixes = {sympy.log: "ln", sympy.Min: "Rmin", sympy.Max: "Rmax"}
    if expr.is_Atom:
        return names.get(expr) or f"({expr})"
    if expr.is_Pow:
        return {M: "({} ^ M)", -1: "(/ {})"}[expr.exp].format(in_coq(expr.base))
    parts = [in_coq(part) for part in expr.args]
    if expr.func in infixes:
        return f"({f' {infixes[expr.func]} '.join(parts)})"
    return f"({prefixes[expr.func]} {' '.join(parts)})"


ALIKE = """Open Scope R_scope.
Lemma alike e c L D D' B H : D = D' -> c * L * / D' = B ->
  0 < e /\\ e < 1 / 2 /\\ D > 0 /\\ H > c * L / D <-> 0 < e /\\ e < 1 / 2 /\\ D' > 0 /\\ H > B.
Proof. now intros <- <-. Qed.
Ltac identify a b := tryif constr_eq a b then fail else replace a with b by (unfold Rdiv; ring).
Ltac alike := intros; cbv beta iota zeta delta [condition];
  repeat match goal with
  | |- ?ours <-> ?theirs => match ours with
    | context [?a ^ _] => match theirs with context [?b ^ _] => identify b a end
    | context [ln ?a] => match theirs with context [ln ?b] => identify b a end
    end
  end;
  apply alike; [|ring]; unfold Rmin; repeat destruct Rle_dec; lra.
"""


def equivalence(encoding, scaling, equation):
    theirs = " /\\ ".join(map(in_coq, (*equation.conditions, equation.relation)))
    ours = f"condition {ENCODINGS[encoding]} {scaling.title()} n M eps H"
    return f"Goal forall n M eps H, {ours} <-> 0 < eps /\\ {theirs}. alike. Qed.\n"


def test_the_conditions_are_those_of_sympy():
    pairs = itertools.product(ENCODINGS, ("sima", "exclusive", "sharp"))
    in_modules([ALIKE + "".join(equivalence(*p, symta.condition(*p)) for p in pairs)], REALS)
    other = equivalence("biasless", "exclusive", symta.condition("biasless", "sima"))
    with pytest.raises(library.CoqError):
        in_modules([ALIKE + other], REALS)


def test_the_papers_hypotheses_can_be_met():
    in_modules(
        [Path(__file__).with_name("Parity.v").read_text("utf-8")],
        "From Interval Require Import Tactic.\n" + REALS,
    )


def test_only_the_documented_axioms_are_assumed():
    manual = (Path(__file__).parents[2] / "docs" / "coq.md").read_text("utf-8")
    listed = set(re.findall(r"`([\w.]+)`", manual.partition("### Axioms")[2].partition("\n#")[0]))
    printed = library.run(
        "From Symta Require Checker Paper.\n"
        "Definition all := (Checker.check_sound, Paper.high_order_simulates,"
        " Paper.first_order_simulates, Paper.equation_43,"
        " Refutation.refutation_sound, Refutation.bracket_sound).\nPrint Assumptions all.\n"
    )
    header, *names = re.findall(r"^\S+", printed, re.MULTILINE)
    assert header == "Axioms:"
    assert {name if name in listed else name.partition(".")[0] for name in names} == listed
