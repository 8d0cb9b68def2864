(* An invariant is a list of regions. This file finds what each says of a child's activations. *)

From Coq Require Import Floats.
From Symta Require Import Sums Tables Sigmoids Intervals.

(* Bounds on one unit's input z, and what follows for its activation. *)
Record edge := { low : float; high : float; Input : bounds; Low : bounds; High : bounds;
  Value : bounds }.

Definition edge_of (a : activation) (low high : float) : edge :=
  let Low := enclosure_of a (point low) in let High := enclosure_of a (point high) in
  {| low := low; high := high; Input := span low high; Low := Low; High := High; Value :=
    join Low High |}.

Record region := {
  label : option move;
  edges : N -> edge;
  Pair : option bounds;  (* On z[label] + z[partner]. *)
  Others : bounds;       (* On the sum of the activations that should be low. *)
  Total : bounds; LowTotal : bounds; HighTotal : bounds }.

Definition X (v : region) (j : N) : bounds := Value (edges v j).
Definition own (r : option move) : N := or_else 0%N (unit_of r).

Definition holds (n partner : N) (v : region) (z : vector) : Prop :=
  (forall j, (j < n)%N -> z j ∈ Input (edges v j)) /\
  forall P, Pair v = Some P -> (own (label v) < n)%N -> (partner < n)%N ->
    z (own (label v)) + z partner ∈ P.

Record sees (a : activation) (n : N) (v : region) (x : vector) : Prop := {
  cube : in_cube x;
  x_in : forall j, (j < n)%N -> x j ∈ X v j;
  others_in : sum (range n) (without (unit_of (label v)) x) ∈ Others v;
  total_in : sum (range n) x ∈ Total v;
  boxed : exists z, forall j, (j < n)%N -> z j ∈ Input (edges v j) /\ x j = sigmoid a (z j);
  corners : exists lo hi : vector,
    sum (range n) lo ∈ LowTotal v /\ sum (range n) hi ∈ HighTotal v /\
    forall j, (j < n)%N -> lo j ∈ Low (edges v j) /\ hi j ∈ High (edges v j) /\ 0 <= lo j <= x j /\
      x j <= hi j }.

Section Region.
  Variables (a : activation) (n partner : N).

  (* Lemma 2: the two units' share of the total, where the first has z >= l. *)
  Definition share (l below above : float) : bounds :=
    let at_l s := enclosure_of a (point l) ⊕ enclosure_of a (point s ⊖ point l) in
    meet (if ordered 0 l &&& ordered below 0 then at_least (at_l below) else anything)
         (if ordered 0 above &&& ordered above l then at_most (at_l above) else anything).

  Definition region_of (label : option move) (E : N -> edge) (pair : option (float * float)) :=
    let units := range n in let i := own label in let X j := Value (E j) in
    let but hot F j := if is hot j then zero else F j in
    {| label := label; edges := E;
       Pair := option_map (fun s => span (fst s) (snd s)) pair;
       Others := add_up units (but (unit_of label) X);
       Total := match pair, (i <? n)%N &&& (partner <? n)%N &&& negb (partner =? i)%N with
         | Some (below, above), true =>
             meet (X i ⊕ X partner) (share (low (E i)) below above)
             ⊕ add_up units (but (Some partner) (but (Some i) X))
         | _, _ => add_up units X
         end;
       LowTotal := add_up units (fun j => Low (E j));
       HighTotal := add_up units (fun j => High (E j)) |}.

  Lemma share_in l below above u v : real l <= u -> u + v ∈ span below above ->
    sigmoid a u + sigmoid a v ∈ share l below above.
  Proof.
    intros L S%span_ends. pose proof (sigmoid_is_sigmoid a) as G. pose proof enclosure_of_in.
    unfold share. apply meet_in; case_of E; try apply anything_in;
      apply both in E as [?%ordered_true ?%ordered_true]; rewrite real_zero in *.
    - eapply at_least_in; [|apply (pair_below _ G (real l) (real below)); lra]. enclose.
    - eapply at_most_in; [|apply (pair_above _ G (real l) (real above)); lra]. enclose.
  Qed.

  Definition faithful (v : region) : Prop :=
    forall z, holds n partner v z -> sees a n v (fun j => sigmoid a (z j)).

  Lemma region_of_faithful r e pair :
    (forall j, exists l h, e j = edge_of a l h) -> faithful (region_of r e pair).
  Proof.
    intros Edges z [Box Paired]. simpl in Box, Paired. pose proof (sigmoid_is_sigmoid a) as G.
    set (x := fun j => sigmoid a (z j)).
    set (lo := fun j => sigmoid a (real (low (e j)))).
    set (hi := fun j => sigmoid a (real (high (e j)))).
    assert (Ends : forall j, (j < n)%N -> (real (low (e j)) <= z j /\ x j ∈ Value (e j)) /\
      lo j ∈ Low (e j) /\ hi j ∈ High (e j) /\ 0 <= lo j <= x j /\ x j <= hi j).
    { intros j H%Box. unfold lo, hi, x. destruct (Edges j) as (l & h & E). rewrite E in *.
      apply span_ends in H as [L H]. cbn [edge_of low high Low High Value].
      pose proof (rises _ G _ _ L). pose proof (rises _ G _ _ H).
      pose proof (enclosure_of_in a _ _ (point_in l)).
      pose proof (enclosure_of_in a _ _ (point_in h)).
      repeat split; eauto using between_in. apply G. }
    assert (Xs : forall j, In j (range n) -> x j ∈ Value (e j))
      by (intros j ?%in_range; now apply Ends).
    split; cbn [region_of label Others Total LowTotal HighTotal edges].
    - intros j. now apply sigmoid_range.
    - apply Ends.
    - apply add_up_in. intros j ?. unfold without. destruct is; enclose.
    - destruct pair as [[below above]|]; [case_of E|]; try now apply add_up_in.
      apply both in E as [[I%N.ltb_lt P%N.ltb_lt]%both D%negb_true_iff].
      rewrite (sum_without n _ _ I), (sum_without n _ _ P), <- Rplus_assoc. apply add_in.
      + unfold without, is. rewrite D. apply meet_in; [apply add_in; now apply Ends|].
        apply share_in; [now apply Ends | now apply Paired].
      + apply add_up_in. intros j ?. unfold without.
        destruct (is _ j); [|destruct (is _ j)]; enclose.
    - exists z. auto.
    - exists lo, hi. split; [|split]; [apply add_up_in; intros j ?%in_range..|]; now apply Ends.
  Qed.
End Region.

(** * What every obligation is tested against *)

Record setting := {
  units : list N; output_list : list N; regions : list region; partner : N;
  Margin : bounds;        (* From the margin upwards. *)
  Spread : bounds;        (* n times the noise's radius. *)
  WeightRadius : bounds;
  Totals : bounds;        (* 1, and every region's total. *)
  Own : bounds;           (* The activation that should be high, in any region. *)
  Caps : N -> bounds }.   (* 0, and a unit's activation wherever it should be low. *)

Definition hull_if {A} (p : A -> bool) start (l : list A) F := hull start (filter p l) F.

Lemma hull_if_in {A} x S (l : list A) p F a : In a l -> p a = true -> x ∈ F a -> x
  ∈ hull_if p S l F.
Proof. intros ? ?. apply hull_in, filter_In. auto. Qed.

Definition defined (v : region) : bool := if label v then true else false.

Definition setting_of (c : stored) regions partner (margin weight_radius radius : float) :
  setting := {|
  units := range (width c); output_list := range (outputs c); regions :=
    regions; partner := partner;
  Margin := from margin;
  Spread := integer (Z.of_N (width c)) ⊗ point radius;
  WeightRadius := point weight_radius;
  Totals := hull one regions Total;
  Own := hull_if defined nothing regions (fun v => X v (own (label v)));
  Caps := memo (width c) (fun j =>
    hull_if (fun v => negb (is (unit_of (label v)) j)) zero regions (fun v => X v j)) |}.

Definition on_side (S : setting) (high : bool) (Z : bounds) : bool :=
  subset (if high then Z else neg Z) (Margin S).

Definition outputs_right (S : setting) (r : option move) (Z : N -> bounds) : bool :=
  let y := output_of r in all (output_list S) (fun i => on_side S (is y i) (Z i)).

(* Some region with the label r holds the inputs Z. *)
Definition lands (S : setting) (r : option move) (Z : N -> bounds) (Sum : bounds) : bool :=
  let Zs := map (fun j => (j, Z j)) (units S) in
  any (regions S) (fun v =>
    same_move (label v) r
    &&& match Pair v with Some P => subset Sum P | None => true end
    &&& all Zs (fun '(j, Z) => subset Z (Input (edges v j)))).

Definition inside (c : stored) (S : setting) (r : option move) (x : vector) : Prop :=
  exists v, In v (regions S) /\ label v = r /\ sees (squash c) (width c) v x.

(* All that the proofs about the two architectures need to know of a setting. *)
Record sound (c : stored) (S : setting) (eps weight_radius radius : R) : Prop := {
  units_eq : units S = range (width c);
  enters : forall v z, In v (regions S) -> holds (width c) (partner S) v z ->
    inside c S (label v) (fun j => sigmoid (squash c) (z j));
  outputs_ok : forall r z Z, (forall i, (i < outputs c)%N -> z i ∈ Z i) ->
    outputs_right S r Z = true ->
    one_hot eps (outputs c) (fun i => sigmoid (squash c) (z i)) (output_of r);
  spread_in : size (width c) * radius ∈ Spread S;
  radius_in : weight_radius ∈ WeightRadius S;
  one_total : 1 ∈ Totals S;
  totals_in : forall r x, inside c S r x -> sum (range (width c)) x ∈ Totals S;
  own_in : forall r x, inside c S (Some r) x -> (unit r < width c)%N /\ x (unit r) ∈ Own S /\
    0 < x (unit r);
  caps_zero : forall j, 0 ∈ Caps S j;
  caps_in : forall r x j, inside c S r x -> (j < width c)%N -> without (unit_of r) x j ∈ Caps S j }.

Lemma inside_cube c S r x : inside c S r x -> in_cube x.
Proof. intros (v & _ & _ & H). apply H. Qed.

Lemma lands_inside c S eps rw ra r z Z Sum : sound c S eps rw ra ->
  (forall j, (j < width c)%N -> z j ∈ Z j) ->
  ((own r < width c)%N -> (partner S < width c)%N -> z (own r) + z (partner S) ∈ Sum) ->
  lands S r Z Sum = true -> inside c S r (fun j => sigmoid (squash c) (z j)).
Proof.
  intros OK Zs Hsum (v & V & [[<-%same_move_true P]%both Box]%both)%any_true.
  apply OK; trivial. split.
  - intros j J. eapply subset_in; [now apply Zs|]. apply (all_true _ _ Box (j, Z j)).
    apply (in_map (fun j => (j, Z j))). now rewrite (units_eq _ _ _ _ _ OK), in_range.
  - intros Q E ? ?. rewrite E in P. eauto using subset_in.
Qed.

(* Each region keeps every unit within eps of its value, and eps is below 1/2. *)
Definition clear_of_zero (c : stored) (S : setting) (margin eps : float) : bool :=
  negative (point eps ⊖ one ⊘ two)
  &&& subset (enclosure_of (squash c) (neg (point margin))) (span (-1) eps)
  &&& all (regions S) (fun v =>
    (negb (defined v) ||| (own (label v) <? width c)%N)
    &&& all (units S) (fun j => on_side S (is (unit_of (label v)) j) (Input (edges v j)))).

Lemma setting_of_sound c regions partner margin eps rw ra :
  let S := setting_of c regions partner margin rw ra in
  (forall v, In v regions -> faithful (squash c) (width c) partner v) ->
  clear_of_zero c S margin eps = true ->
  real eps < 1 / 2 /\ sound c S (real eps) (real rw) (real ra) /\
  forall r x, inside c S r x -> one_hot (real eps) (width c) x (unit_of r).
Proof.
  intros S Faithful [[Half Miss]%both Clear]%both.
  apply (negative_true _ (real eps - 1 / 2)) in Half; [|unfold two; enclose].
  apply (subset_in _ _ (sigmoid (squash c) (- real margin))), span_ends in Miss;
    [|apply enclosure_of_in; enclose].
  assert (Side : forall high z Z, z ∈ Z -> on_side S high Z = true ->
    Rabs (sigmoid (squash c) z - if high then 1 else 0) <= real eps).
  { intros high z Z H E. apply (by_margin _ (sigmoid_is_sigmoid _) (real margin)); [apply Miss|].
    eapply from_end, subset_in, E. destruct high; enclose. }
  assert (Hot : forall r x, inside c S r x -> one_hot (real eps) (width c) x (unit_of r)).
  { intros r x (v & [_ V]%(all_true _ _ Clear)%both & <- & [z H]%boxed) j J.
    destruct (H j J) as [Z ->]. apply (Side _ _ _ Z), (all_range _ _ V j J). }
  split; [lra|]. split; trivial. split; trivial.
  - intros v z V H. exists v. split; [|split]; trivial. now apply Faithful.
  - intros r z Z H E i J. apply (Side _ _ _ (H i J)), (all_range _ _ E i J).
  - apply mul_in; [apply integer_in | apply point_in].
  - apply point_in.
  - apply hull_start, one_in.
  - intros r x (v & V & _ & H). apply (hull_in _ _ _ _ v V), H.
  - intros r x H. pose proof (Hot _ _ H (unit r)) as Near. destruct H as (v & V & L & H).
    destruct (both _ _ (all_true _ _ Clear v V)) as [U _]. unfold defined in U. rewrite L in U.
    apply N.ltb_lt in U. split; [|split]; trivial.
    + apply (hull_if_in _ _ _ _ _ v V); unfold defined; rewrite L; trivial. now apply H.
    + specialize (Near U). simpl in Near. rewrite N.eqb_refl in Near. split_Rabs; lra.
  - intros j. cbn [S setting_of Caps]. rewrite memo_eq. apply hull_start, zero_in.
  - intros r x j (v & V & <- & H) J. cbn [S setting_of Caps]. rewrite memo_eq. unfold without.
    destruct is eqn:E; [apply hull_start, zero_in|].
    apply (hull_if_in _ _ _ _ _ v V); [now rewrite E | now apply H].
Qed.

Lemma regions_of_children c S rs xs : Forall2 (inside c S) rs xs ->
  exists vs, incl vs (regions S) /\ map label vs = rs /\ Forall2 (sees (squash c) (width c)) vs xs.
Proof.
  induction 1 as [|r x rs xs (v & V & <- & H) _ (vs & Vs & <- & Hs)];
    [exists [] | exists (v :: vs)];
    auto using incl_nil_l with datatypes.
Qed.

Definition has_state (q : N) (v : region) : bool := is (option_map state (label v)) q.
