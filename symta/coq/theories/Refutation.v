(* A counterexample is evaluated in machine floats, and if they do not decide, in longer ones. *)

From Coq Require Import Floats.
From Interval Require Import Float_full Specific_bigint Specific_ops.
From Symta Require Import Sums Tables Intervals Evaluation.

Module Big := SpecificFloat BigIntRadix2.
Module BigIntervals := FloatIntervalFull Big.
Module Short := Evaluate Intervals.I.
Module Long := Evaluate BigIntervals.

(* More bits are tried only on an input whose activations then take under a minute or so. *)
Definition affordable (activations : N) : list positive :=
  map fst (filter (fun step => (activations <=? snd step)%N)
    [(128%positive, 20000%N); (320%positive, 6000%N); (1024%positive, 1000%N)]).

(* The network is first rescaled from one gain to another. *)
Definition refutes (c : stored) (gain new_gain : PrimFloat.float) nodes eps : bool :=
  Short.refutes bits c (I.div bits (Short.point bits new_gain) (Short.point bits gain)) nodes eps
  ||| any (affordable (N.of_nat (length nodes) * width c)) (fun digits =>
    let bits := Big.PtoP digits in
    Long.refutes bits c
      (BigIntervals.div bits (Long.point bits new_gain) (Long.point bits gain)) nodes eps).

Lemma refutes_any c gain new_gain nodes eps w :
  (forall k, w k = real new_gain / real gain * weight (network_of c) k) ->
  refutes c gain new_gain nodes eps = true ->
  fails_on (Build_network (kind c) (sigmoid (squash c)) (width c) (outputs c) w) (automaton_of c)
    (real eps) (root (trees_of nodes)).
Proof.
  intros W [E|(digits & _ & E)%any_true]%either.
  - eapply Short.refutes_true; [|exact W | exact E]. apply Short.div_in; apply Short.point_in.
  - eapply Long.refutes_true; [|exact W | exact E]. apply Long.div_in; apply Long.point_in.
Qed.

Theorem bracket_sound c gain new_gain nodes eps : refutes c gain new_gain nodes eps = true ->
  fails_on (scaled (real new_gain / real gain) (network_of c)) (automaton_of c) (real eps)
    (root (trees_of nodes)).
Proof. now apply refutes_any. Qed.

Theorem refutation_sound c nodes eps : refutes c 1 1 nodes eps = true ->
  fails_on (network_of c) (automaton_of c) (real eps) (root (trees_of nodes)).
Proof.
  apply refutes_any. intros k. symmetry. unfold Rdiv. rewrite Rinv_r; [apply Rmult_1_l|].
  apply Rmult_integral_contrapositive_currified; [now apply not_0_IZR | apply powerRZ_NOR; lra].
Qed.
