"""The definitions that a reader must trust mean what symta means, and nothing else is assumed."""

import itertools
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy

import symta
from symta.arithmetic.activations import ACTIVATIONS
from symta.automata.runs import Moves
from symta.coq import library, writing
from symta.theory.symbols import H, M, eps, n_X
from tests.coq.asking import in_modules

REALS = """From Coq Require Import Reals Lra Lia.
From Interval Require Import Tactic.
From Symta Require Import Conditions Paper.
Ltac evaluate := cbv -[Rplus Rmult Ropp Rminus Rinv Rdiv Rabs Rle exp atan PI IZR powerRZ];
  interval.
"""
ENCODINGS = {"biased": "Biased", "biasless": "Biasless", "first-order": "Split"}
# A Mealy machine, in which f(p, q) and f(q, p) differ, and no rule applies to f(q, q).
MACHINE = {"a": ("p", "x"), ("g", "p"): ("q", "y"), ("g", "q"): ("q", "x")}
MACHINE |= {("f", "p", "q"): ("p", "y"), ("f", "q", "p"): ("q", "z")}
TREES = ("a",)


def number(x):
    return "({} / {})%R".format(*Fraction(x).as_integer_ratio())


def agreement(certificate, networks):
    """Goals that hold if Coq and symta give each tree the same move and activations."""
    automaton, goals = certificate.automaton, [writing.File(certificate.record).text]
    numbers = {symbol.name: k for k, symbol in enumerate(automaton.symbols)}
    for term in TREES:
        trace, trees = symta.trace(certificate, term, arithmetic="float"), []
        for name, below in trace.dag.nodes():
            children = "; ".join(trees[child] for child in below)
            trees.append(f"(Node {numbers[name]} (fun _ => 0%R) [{children}])")
        run = Moves(automaton, certificate.record.labelling).run(trace.dag)
        state, label, output = (int(each[-1]) for each in run)
        move = f"Some {writing.File._move(state, label, output)}" if state >= 0 else "None"
        goals.append(f"Goal run (automaton_of certificate) {trees[-1]} = {move}. reflexivity. Qed.")
        layers = {"state_units": trace.states.lo[-1], "output_units": trace.outputs.lo[-1]}
        for net, (units, values) in itertools.product(networks, layers.items()):
            for unit in 0, len(values) - 1:
                ours = f"{units} {net} (weight {net}) {trees[-1]}%N {unit}%N"
                gap = f"Rabs ({ours} - {number(values[unit])})"
                goals.append(f"Goal ({gap} <= 1e-9)%R. evaluate. Qed.")
    return "\n".join(goals)


@pytest.mark.filterwarnings("ignore::UserWarning")  # The networks are not proved.
@pytest.mark.parametrize(
    ("encoding", "scaling", "activation"),
    [
        ("biased", "sima", "logistic"),
        ("biasless", "exclusive", "logistic"),
        ("biasless", "tuned", "tanh"),
        ("first-order", "sima", "logistic"),
    ],
)
def test_coq_and_symta_agree_on_trees(encoding, scaling, activation):
    # The gain is so low that the activations tell every weight.
    options = {"encoding": encoding, "scaling": scaling, "activation": activation, "gain": 1.5}
    certificate = symta.certify(symta.from_table(MACHINE, outputs="xyz"), **options)
    networks = ["(network_of certificate)"]
    if scaling != "tuned":
        rules = [
            (k, r) for k, each in enumerate(certificate.automaton.rules) for r in each.children
        ]
        heads = "; ".join(str(k) for k, _ in rules)
        bodies = "; ".join(f"[{'; '.join(map(str, row))}]" for _, row in rules)
        sizes = "(automaton_of certificate) (width certificate) (outputs certificate)"
        built = f"high_order_encoding {ENCODINGS[encoding]} {scaling.title()} {sizes}"
        if encoding == "first-order":
            built = f"first_order_encoding Sima {sizes} (item 0 [{heads}]) (item [] [{bodies}])"
        networks.append(f"({built} 1.5%R)%N")
    in_modules([agreement(certificate, networks)], REALS)


def test_the_activations_are_symtas():
    goals = []
    for (name, term), z in itertools.product(writing.ACTIVATIONS.items(), (-4.0, -0.75, 2.5, 3.5)):
        value = number(float(ACTIVATIONS[name].value(np.array(z))))
        clip = "cbn; unfold Rmin; destruct Rle_dec; unfold Rmax; destruct Rle_dec; split_Rabs; lra"
        tactic = clip if name == "hard-sigmoid" else "evaluate"
        goals.append(
            f"Goal (Rabs (sigmoid {term} {number(z)} - {value}) <= 1e-12)%R. {tactic}. Qed."
        )
    in_modules(["\n".join(goals)], REALS)
    with pytest.raises(library.CoqError, match="Numerical evaluation failed"):
        in_modules([goals[0].replace("Logistic", "Tanh")], REALS)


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
    in_modules([Path(__file__).with_name("Parity.v").read_text("utf-8")], REALS)


def test_only_the_documented_axioms_are_assumed():
    manual = (Path(__file__).parents[2] / "docs" / "coq.md").read_text("utf-8")
    listed = set(re.findall(r"`([\w.]+)`", manual.partition("### Axioms")[2].partition("\n#")[0]))
    printed = library.run(
        "From Symta Require Checker Paper.\n"
        "Definition all := (Checker.check_sound, Paper.high_order_simulates,"
        " Paper.first_order_simulates, Paper.equation_43).\nPrint Assumptions all.\n"
    )
    header, *names = re.findall(r"^\S+", printed, re.MULTILINE)
    assert header == "Axioms:"
    assert {name if name in listed else name.partition(".")[0] for name in names} == listed
