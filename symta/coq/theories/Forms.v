(* One unit of a high-order network, as intervals, with the radii as an error in its bias. *)

From Symta Require Import Sums Tables Intervals Regions.

Record form := {
  Offset : bounds;
  Weight : list N -> bounds;
  Usual : bounds;
  Range : bounds;                               (* 0 and every weight. *)
  keys : list (list N);                         (* Where the weight may not be the usual one. *)
  terms : list (list N * (bounds * bounds)) }.  (* Each key with its w and w - d. *)

Definition form_of (n : N) (m : nat) Offset Weight Usual Range (listed : list (list N)) : form :=
  let keys := keys_of n m listed in
  {| Offset := Offset; Weight := Weight; Usual := Usual; Range := Range; keys := keys;
     terms := map (fun js => let W := Weight js in (js, (W, W ⊖ Usual))) keys |}.

Record describes (n : N) (m : nat) (F : form) (w : list N -> R) (d : R) : Prop := {
  keys_distinct : NoDup (keys F);
  keys_tuples : incl (keys F) (tuples n m);
  terms_eq : terms F = map (fun js => (js, (Weight F js, Weight F js ⊖ Usual F))) (keys F);
  weight_in : forall js, w js ∈ Weight F js;
  usual_in : d ∈ Usual F;
  range_in : 0 ∈ Range F /\ forall js, w js ∈ Range F;
  unlisted : forall js, In js (tuples n m) -> ~ In js (keys F) -> w js = d }.

(* z is the input of a unit of the form F, with the undisturbed children xs. *)
Definition computes (n : N) (xs : list vector) (F : form) (z : R) : Prop :=
  exists b w d, b ∈ Offset F /\ describes n (length xs) F w d /\
    z = b + Σ js in tuples n (length xs), w js * product xs js.

Lemma form_of_describes n m O W D V listed w d :
  (forall js, w js ∈ W js) -> d ∈ D -> 0 ∈ V -> (forall js, w js ∈ V) ->
  (forall js, In js (tuples n m) -> ~ In js listed -> w js = d) ->
  describes n m (form_of n m O W D V listed) w d.
Proof.
  intros ? ? ? ? Unlisted.
  destruct (keys_of_spec n m listed) as [? K]. split; auto; cbn [form_of keys].
  - now intros js ?%K.
  - intros js T. rewrite K. auto.
Qed.

Lemma add_terms n m F w d f (G : list N * (bounds * bounds) -> bounds) : describes n m F w d ->
  (forall js W C, In js (tuples n m) -> w js ∈ W -> w js - d ∈ C -> f js ∈ G (js, (W, C))) ->
  sum (keys F) f ∈ add_up (terms F) G.
Proof.
  intros D H. rewrite (terms_eq _ _ _ _ _ D), add_up_map. apply add_up_in. intros js K.
  apply H; [| |apply sub_in]; now apply D.
Qed.

(* The sum of two units' inputs is a unit's input. *)
Definition paired (n : N) (m : nat) (F G : form) : form :=
  form_of n m (Offset F ⊕ Offset G) (fun js => Weight F js ⊕ Weight G js) (Usual F ⊕ Usual G)
    anything (keys F ++ keys G).

Lemma paired_computes n xs F G y z :
  computes n xs F y -> computes n xs G z -> computes n xs (paired n (length xs) F G) (y + z).
Proof.
  intros (b & w & d & B & D & ->) (b' & w' & d' & B' & D' & ->).
  exists (b + b'), (fun js => w js + w' js), (d + d'). split; [now apply add_in|]. split.
  - apply form_of_describes; intros; try apply anything_in;
      try (apply add_in; [apply D | apply D']).
    f_equal; [apply D | apply D']; auto with datatypes.
  - rewrite (sum_eq _ (fun js => (w js + w' js) * _) (fun js =>
      w js * product xs js + w' js * product xs js)),
      sum_plus; intros; ring.
Qed.

(** * Lemma 1 *)

Fixpoint Growth (T E : bounds) (m : nat) : bounds :=
  match m with O => zero | S k => E ⊗ power (T ⊕ E) k ⊕ T ⊗ Growth T E k end.

Lemma growth_in T E t e m : t ∈ T -> e ∈ E -> growth t e m ∈ Growth T E m.
Proof. induction m; simpl; intros; enclose. Qed.

Definition forms (c : stored) (S : setting) (s : symbol) (l : layer) : N -> form :=
  let m := arity s in
  let bias := index (if l then state_biases c else output_biases c) in
  let ByWeight := Growth (Totals S) (Spread S) m in
  let ByRadius := WeightRadius S ⊗ (one ⊕ power (Totals S ⊕ Spread S) m) in
  memo (if l then width c else outputs c) (fun i =>
    let row := item (Row PrimFloat.zero []) ((if l then state_rows else output_rows) s) i in
    let find := index (listed row) in
    let D := point (usual row) in
    let V := hull (join zero D) (listed row) (fun entry => point (snd entry)) in
    form_of (width c) m
      (point (or_else PrimFloat.zero (bias [N.of_nat m; i]))
        ⊕ give_or_take (abs V ⊗ ByWeight ⊕ ByRadius))
      (fun js => point (or_else (usual row) (find js))) D V (map fst (listed row))).

Lemma forms_compute c S eps rw ra w f rs xs xs' l i :
  let s := symbol_of c f in
  sound c S eps rw ra -> (forall k, Rabs (w k - weight (network_of c) k) <= rw) ->
  Forall2 (inside c S) rs xs -> Forall2 (near ra) xs xs' -> arity s = length xs ->
  computes (width c) xs (forms c S s l i) (high_order (network_of c) w l f xs' i).
Proof.
  intros s OK Moved Inside Near Rank. unfold forms, high_order.
  rewrite memo_eq, Rank, index_eq, <- (Forall2_same_length _ _ _ Near). cbn [n_X network_of].
  set (row := item _ _ i). set (V := hull _ _ _). set (m := length xs). set (n := width c).
  set (w0 := fun js => weight (network_of c) (Product l f i js)).
  set (b0 := weight (network_of c) (Bias l m i)).
  assert (W0 : forall js, w0 js = real (or_else (usual row) (lookup (listed row) js)))
    by reflexivity.
  assert (Zero : 0 ∈ V) by apply hull_start, join_left, zero_in.
  assert (InV : forall js, w0 js ∈ V).
  { intros js. rewrite W0. destruct lookup eqn:E; [|apply hull_start, join_right, point_in].
    apply (hull_in _ _ _ _ _ (lookup_some _ _ _ E)), point_in. }
  set (z := w _ + _). set (exact := Σ js in tuples n m, w0 js * product xs js).
  exists (b0 + (z - b0 - exact)), w0, (real (usual row)). split; [|split; [|fold m exact; ring]].
  - apply add_in; [apply point_in|].
    destruct (largest xs (sum (range n)) (Totals S) 1) as (t & T & _ & Below); [apply OK|..].
    { intros x (r & _ & H)%(Forall2_right _ _ _ _ Inside). eapply OK, H. }
    destruct (largest (tuples n m) (fun js => Rabs (w0 js)) (abs V) (Rabs 0))
      as (W & HW & Least & Most);
      [enclose..|].
    destruct (drift n ra t xs xs' Near) as [E1 E2].
    { intros x H. split; auto. apply (Forall2_right _ _ _ _ Inside) in H as (r & _ & H).
      eapply inside_cube, H. }
    pose proof (spread_in _ _ _ _ _ OK). pose proof (radius_in _ _ _ _ _ OK). pose proof growth_in.
    apply give_or_take_in with (W * growth t (size n * ra) m + rw * (1 + (t + size n * ra) ^ m));
      [enclose|].
    pose proof (sum_disturbed (tuples n m) w0 (fun js =>
      w (Product l f i js)) (product xs) (product xs')
      W rw (fun js H => conj (Most js H) (Moved _))) as Sum.
    pose proof (Moved (Bias l m i)) as Bias. rewrite Rabs_R0 in Least.
    apply (Rmult_le_compat_l W _ _ Least) in E1.
    apply (Rmult_le_compat_l rw _ _ (Rle_trans _ _ _ (Rabs_pos _) Bias)) in E2.
    fold b0 in Bias. fold m in E1, E2. apply Rabs_between in Sum, Bias. apply Rabs_between.
    unfold z, exact. lra.
  - apply form_of_describes; trivial using point_in; intros js; rewrite W0.
    + rewrite index_eq. apply point_in.
    + intros _ H. now rewrite lookup_none.
Qed.
