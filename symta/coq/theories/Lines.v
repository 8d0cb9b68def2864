(* One child's share of a first-order unit's input, as intervals. *)

From Symta Require Import Sums Tables Intervals Regions.

Record line := {
  Slack : bounds;                  (* What the radii can add: Lemma 1. *)
  Slope : N -> bounds;
  support : list (N * bounds) }.   (* The units that have a weight. *)

Definition line_of (S : setting) (t : table PrimFloat.float) (pool : N -> N) : line :=
  let find := index t in
  let Slope j := point (or_else PrimFloat.zero (find [pool j])) in
  {| Slack := give_or_take
       (abs (hull zero t (fun entry => point (snd entry))) ⊗ Spread S
         ⊕ WeightRadius S ⊗ (Totals S ⊕ Spread S));
     Slope := Slope;
     support := map (fun j => (j, Slope j))
       (if t then [] else filter (fun j => if find [pool j] then true else false) (units S)) |}.

(* z is what the line makes of the undisturbed child x. *)
Definition reads (n : N) (L : line) (x : vector) (z : R) : Prop :=
  exists d w weighted, d ∈ Slack L /\ (forall j, w j ∈ Slope L j) /\
    (forall j, weighted j = false -> w j = 0) /\
    support L = map (fun j => (j, Slope L j)) (filter weighted (range n)) /\
    z = d + Σ j in range n, w j * x j.

Lemma line_of_reads c S eps rw ra t pool w r x x' :
  sound c S eps rw ra -> inside c S r x -> near ra x x' ->
  (forall j, Rabs (w j - real (or_else PrimFloat.zero (lookup t [pool j]))) <= rw) ->
  reads (width c) (line_of S t pool) x (Σ j in range (width c), w j * x' j).
Proof.
  intros OK Inside Near Moved. set (n := width c).
  set (w0 := fun j => real (or_else PrimFloat.zero (lookup t [pool j]))).
  exists ((Σ j in range n, w j * x' j) - Σ j in range n, w0 j * x j), w0,
    (fun j => if index t [pool j] then true else false).
  cbn [line_of Slack Slope support]. split; [|split; [|split; [|split; [|ring]]]].
  - set (V := hull _ _ _). assert (Zero : 0 ∈ V) by apply hull_start, zero_in.
    destruct (largest (range n) (fun j => Rabs (w0 j)) (abs V) (Rabs 0)) as (W & HW & Least & Most);
      [enclose|..].
    { intros j _. apply abs_in. unfold w0. destruct lookup eqn:E; trivial.
      apply (hull_in _ _ _ _ _ (lookup_some _ _ _ E)), point_in. }
    destruct (near_sums n ra _ x x' Near (inside_cube _ _ _ _ Inside) (Rle_refl _)) as [E1 E2].
    pose proof (spread_in _ _ _ _ _ OK). pose proof (radius_in _ _ _ _ _ OK).
    pose proof (totals_in _ _ _ _ _ OK _ _ Inside).
    apply give_or_take_in with (W * (size n * ra) + rw * (sum (range n) x + size n * ra));
      [enclose|].
    eapply Rle_trans; [apply (sum_disturbed _ _ _ _ _ W rw); intros j J; split;
      [auto | apply Moved]|]. rewrite Rabs_R0 in Least.
    apply Rplus_le_compat; apply Rmult_le_compat_l; trivial.
    apply (Rle_trans _ _ _ (Rabs_pos _) (Moved 0%N)).
  - intros j. rewrite index_eq. apply point_in.
  - intros j. unfold w0. rewrite index_eq. now destruct lookup.
  - rewrite (units_eq _ _ _ _ _ OK). fold n. destruct t; trivial. f_equal.
    induction (range n); cbn [filter]; now rewrite ?index_eq.
Qed.

Definition dot (L : line) (V : N -> bounds) : bounds :=
  Slack L ⊕ add_up (support L) (fun '(j, W) => W ⊗ V j).

Lemma support_in n L w weighted (x : vector) V :
  (forall j, w j ∈ Slope L j) -> (forall j, weighted j = false -> w j = 0) ->
  support L = map (fun j => (j, Slope L j)) (filter weighted (range n)) ->
  (forall j, (j < n)%N -> x j ∈ V j) -> Σ j in range n, w j * x j
    ∈ add_up (support L) (fun '(j, W) => W ⊗ V j).
Proof.
  intros W Zero -> H. rewrite add_up_map.
  replace (sum _ _) with (Σ j in filter weighted (range n), w j * x j).
  - apply add_up_in. intros j [J%in_range _]%filter_In. enclose.
  - rewrite sum_filter. apply sum_eq. intros j _. destruct (weighted j) eqn:E; trivial.
    rewrite Zero; trivial. ring.
Qed.

Lemma dot_in n L x z V : reads n L x z -> (forall j, (j < n)%N -> x j ∈ V j) -> z ∈ dot L V.
Proof. intros (d & w & p & ? & ? & ? & ? & ->) ?. apply add_in; eauto using support_in. Qed.

(** * Lemma 4's terms: the noise of the low units, and the term of the high one *)

Definition Signal (S : setting) (L : line) (v : region) : bounds :=
  if defined v then Slope L (own (label v)) ⊗ Own S else zero.

Definition whatever (S : setting) (L : line) : bounds :=
  dot L (Caps S) ⊕ hull zero (support L) (fun '(_, W) => W ⊗ Own S).

Definition among (S : setting) (L : line) (start : bounds) (p : region -> bool) : bounds :=
  dot L (Caps S) ⊕ hull_if p start (regions S) (Signal S L).

Lemma signal_and_noise c S eps rw ra L v x z :
  sound c S eps rw ra -> In v (regions S) -> sees (squash c) (width c) v x ->
    reads (width c) L x z ->
  z ∈ whatever S L /\ forall start p, p v = true -> z ∈ among S L start p.
Proof.
  intros OK V H (d & w & weighted & D & W & Zero & Support & ->).
  assert (Inside : inside c S (label v) x) by now exists v.
  set (noise := Σ j in range (width c), w j * without (unit_of (label v)) x j).
  assert (Noise : d + noise ∈ dot L (Caps S)).
  { apply add_in; trivial. eapply support_in; eauto. intros j. now apply OK. }
  enough (exists s, Σ j in range (width c), w j * x j = noise + s /\ s ∈ Signal S L v /\
    s ∈ hull zero (support L) (fun '(_, W) => W ⊗ Own S)) as (s & -> & ? & ?).
  { rewrite <- Rplus_assoc. split; intros; apply add_in; eauto using hull_if_in. }
  unfold Signal, defined, noise. destruct (label v) as [r|].
  - destruct (own_in _ _ _ _ _ OK _ _ Inside) as (U & O & _). exists (w (unit r) * x (unit r)).
    split; [|split; [now apply mul_in|]].
    + rewrite (sum_without _ _ _ U), Rplus_comm. f_equal. apply sum_eq. intros j _.
      unfold without. simpl. destruct N.eqb; ring.
    + destruct (weighted (unit r)) eqn:E;
        [|rewrite Zero, Rmult_0_l by trivial; apply hull_start, zero_in].
      apply hull_in with (unit r, Slope L (unit r)); [|now apply mul_in].
      rewrite Support. apply (in_map (fun j => (j, Slope L j))), filter_In. now rewrite in_range.
  - exists 0. rewrite Rplus_0_r. auto using hull_start, zero_in.
Qed.
