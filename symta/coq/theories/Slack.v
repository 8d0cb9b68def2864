(* How far a unit's weighted sum can stray when its children are within eps of one-hot. *)

From Coq Require Import FunctionalExtensionality.
From Symta Require Import Sums Sigmoids Induction Conditions.

Definition signed (high : bool) (z : R) : R := if high then z else - z.

Section Slack.
  Variables (n : N) (eps : R).
  Hypotheses (Eps : 0 < eps < 1 / 2) (Inhabited : (0 < n)%N).

  Lemma size_one : 1 <= size n.
  Proof. apply IZR_le. lia. Qed.

  Definition nearly (hot : option N) (x : vector) : Prop :=
    in_cube x /\ one_hot eps n x hot /\ forall q, hot = Some q -> (q < n)%N.

  Lemma nearly_at hot x j : nearly hot x -> (j < n)%N ->
    0 <= x j <= 1 /\ if is hot j then 1 - eps <= x j else x j <= eps.
  Proof. intros (C & H & _) J%H%Rabs_between. split; [apply C | destruct is; lra]. Qed.

  Lemma nearly_own q x : nearly (Some q) x ->
    1 - eps <= x q <= 1 /\ 0 <= sum (range n) x - x q <= (size n - 1) * eps.
  Proof.
    intros H. assert (Q : (q < n)%N) by now apply H.
    destruct (nearly_at _ _ _ H Q) as [? Own]. simpl in Own. rewrite N.eqb_refl in Own.
    pose proof (sum_without n q (fun _ => eps) Q) as Count. rewrite sum_range_const in Count.
    rewrite (sum_without n q x Q).
    enough (0 <= sum (range n) (without (Some q) x)
      <= sum (range n) (without (Some q) (fun _ => eps))) by lra.
    split; [apply sum_nonneg | apply sum_le]; intros j J%in_range%(nearly_at _ _ _ H);
      unfold without; destruct is; lra.
  Qed.

  (** * Sums with weights 0 and 1 *)

  Lemma chosen_sum hot x (b : N -> bool) lows : nearly hot x ->
    size n - 1 <= lows -> (hot = None -> size n <= lows) ->
    let hit := indicator (match hot with Some q => b q | None => false end) in
    hit - eps <= Σ j in range n, indicator (b j) * x j <= hit + lows * eps.
  Proof.
    intros H Lows Undefined. pose proof H as (C & _ & Q).
    assert (B : forall y, (forall j, 0 <= y j) -> 0 <= Σ j in range n, indicator (b j) * y j
      <= sum (range n) y).
    { intros y Y. split; [apply sum_nonneg | apply sum_le]; intros j _; specialize (Y j);
        destruct b; simpl; lra. }
    destruct hot as [q|]; simpl.
    - pose proof (nearly_own _ _ H) as Own. rewrite (sum_without n q) in * by auto.
      rewrite (sum_eq _ (without _ _) (fun j => indicator (b j) * without (Some q) x j))
        by (intros; unfold without; destruct is; ring).
      lapply (B (without (Some q) x)); [destruct (b q); simpl; nra|].
      intros j. unfold without. destruct is; [lra | apply C].
    - assert (sum (range n) x <= size n * eps).
      { rewrite <- sum_range_const. apply sum_le. now intros j J%in_range%(nearly_at _ _ _ H). }
      specialize (B x (fun j => proj1 (C j))). specialize (Undefined eq_refl). nra.
  Qed.

  (** * Products *)

  Lemma power_range M : 0 < (1 - eps) ^ M <= 1.
  Proof. induction M; simpl; nra. Qed.

  Definition child (r : option move) (x : vector) : Prop := nearly (option_map state r) x.

  (* Eq. 35: every product is within 1 - (1 - eps)^M of its ideal 0 or 1. *)
  Lemma product_error rs xs : Forall2 child rs xs -> forall M js, (length xs <= M)%nat ->
    In js (tuples n (length xs)) -> 0 <= product xs js <= 1 /\
    if match states_of rs with Some qs => same_tuple js qs | None => false end
    then (1 - eps) ^ M <= product xs js else product xs js <= 1 - (1 - eps) ^ M.
  Proof.
    induction 1 as [|r x rs xs H _ IH]; intros M js L T.
    - destruct T as [<-|[]]. simpl. pose proof (power_range M). lra.
    - destruct M as [|M]; [easy|]. pose proof (power_range M).
      apply in_tuples_cons in T as (j & ks & -> & [? X]%(nearly_at _ _ _ H) & [? P]%(IH M));
        [|auto with arith].
      split; [simpl; nra|]. destruct r as [r|]; simpl in *; [|nra].
      destruct states_of; simpl; destruct (j =? state r)%N; try destruct (same_tuple ks _); nra.
  Qed.

  Lemma own_tuple rs xs qs : Forall2 child rs xs -> states_of rs = Some qs ->
    Forall2 (fun q => nearly (Some q)) qs xs /\ In qs (tuples n (length xs)).
  Proof.
    clear. intros H E%states_of_some. rewrite in_tuples. revert qs E.
    induction H as [|r x rs xs H _ IH]; intros qs E; inversion_clear E as [|? q ? ? Q Rest]; auto.
    destruct (IH _ Rest) as (? & ? & ?). unfold child in H. rewrite Q in H.
    simpl. repeat split; auto. constructor; trivial. now apply H.
  Qed.

  Lemma tuples_count m : INR (length (tuples n m)) = size n ^ m.
  Proof.
    rewrite <- (Rmult_1_r (INR _)), <- sum_const. induction m as [|m IH]; [simpl; ring|].
    now rewrite sum_tuples, sum_range_const, IH.
  Qed.

  (* The paper's bound: each of the n^m products is charged the whole error. *)
  Lemma sum_error rs xs M (W : list N -> R) : Forall2 child rs xs -> (length xs <= M)%nat ->
    (forall js, -1 <= W js <= 1) ->
    Rabs ((Σ js in tuples n (length xs),
      W js * product xs js) - or_else 0 (option_map W (states_of rs)))
      <= size n ^ M * (1 - (1 - eps) ^ M).
  Proof.
    intros H L Bounded. pose proof (power_range M).
    set (hit := fun js => match states_of rs with Some qs => same_tuple js qs | None => false end).
    replace (or_else _ _) with (Σ js in tuples n (length xs), W js * indicator (hit js)).
    - rewrite <- sum_minus. eapply Rle_trans; [apply sum_abs|].
      apply Rle_trans with (Σ js in tuples n (length xs), (1 - (1 - eps) ^ M)).
      + apply sum_le. intros js P%(product_error _ _ H M _ L). specialize (Bounded js).
        fold (hit js) in P.
        apply Rabs_between. destruct (hit js); simpl; nra.
      + rewrite sum_const, tuples_count.
        apply Rmult_le_compat_r; [lra | apply Rle_pow; auto using size_one].
    - unfold hit. destruct states_of as [qs|] eqn:E; simpl; [|apply sum_zero; intros; ring].
      rewrite (sum_tuples_apart _ _ qs), sum_zero; [| |now apply (own_tuple rs)].
      + destruct (same_tuple_spec qs qs); [simpl; ring | easy].
      + intros js _. destruct same_tuple; simpl; ring.
  Qed.

  (* The sharper bound: what T and the children's own product P can be. *)
  Lemma sharp_products qs xs : Forall2 (fun q => nearly (Some q)) qs xs -> forall M,
    (length xs <= M)%nat ->
    let P := product xs qs in let T := total n xs in
    (1 - eps) ^ M <= P <= 1 /\ 0 <= T - P <= (1 + (size n - 1) * eps) ^ M - 1 /\
    T * (1 - eps) ^ M <= (1 + (size n - 2) * eps) ^ M * P.
  Proof.
    pose proof size_one. induction 1 as [|q x qs xs Hx%nearly_own _ IH]; intros M L.
    - simpl. pose proof (power_range M).
      pose proof (pow_R1_Rle (1 + (size n - 1) * eps) M ltac:(nra)).
      pose proof (pow_incr (1 - eps) (1 + (size n - 2) * eps) M ltac:(nra)). lra.
    - destruct M as [|M]; [easy|]. destruct (IH M) as (P & S & Ratio); [auto with arith|].
      pose proof (power_range M). cbn [product total pow]. set (t := sum (range n) x) in *.
      set (T := total n xs) in *. split; [nra|]. split.
      + assert (0 <= (t - x q) * T <= (size n - 1) * eps * (1 + (size n - 1) * eps) ^ M)
          by (split; [nra | apply Rmult_le_compat; lra]).
        assert (0 <= x q * (T - product xs qs) <= T - product xs qs) by nra. lra.
      + assert (t * (1 - eps) * (T * (1 - eps) ^ M)
          <= (1 + (size n - 2) * eps) * x q * ((1 + (size n - 2) * eps) ^ M * product xs qs));
            [|lra].
        apply Rmult_le_compat; trivial; [nra..|]. assert (0 <= (size n - 1) * eps) by lra. nra.
  Qed.

  Lemma sharp_sum qs xs (W : list N -> R) off : Forall in_cube xs -> In qs (tuples n (length xs)) ->
    (forall js, off <= W js <= 1) -> let P := product xs qs in
    off * (total n xs - P) <= (Σ js in tuples n (length xs), W js * product xs js) - W qs * P
      <= total n xs - P.
  Proof.
    intros C Q B. simpl. rewrite <- sum_products, (sum_tuples_apart _ _ _ (product xs) Q),
      (sum_tuples_apart _ _ _ (fun js => W js * _) Q).
    set (Rest := sum _ (fun js => if same_tuple js qs then 0 else product xs js)).
    set (Weighted := sum _ (fun js => if _ : bool then _ else _)).
    enough (off * Rest <= Weighted <= Rest) by lra.
    unfold Rest. rewrite <- sum_scale.
    split; apply sum_le; intros js _; pose proof (product_in_cube xs js C); specialize (B js);
      destruct same_tuple; nra.
  Qed.
End Slack.

(** * From slack to the claim *)

Lemma enough_gain eps c D H high z : 0 < eps < 1 / 2 -> 0 < c -> D > 0 ->
  H > c * ln ((1 - eps) / eps) / D -> D / c <= signed high z ->
  Rabs (sigmoid Logistic (H * z) - indicator high) <= eps.
Proof.
  intros Eps C Positive Gain Z. set (L := ln _) in *.
  assert (Odds : 1 / 1 < (1 - eps) / eps).
  { apply Rmult_lt_reg_r with eps; [lra|].
    replace (_ / eps * eps) with (1 - eps) by (field; lra). lra. }
  assert (0 < L) by (rewrite <- ln_1; apply ln_increasing; lra).
  apply (by_margin _ logistic_is_sigmoid L).
  - simpl. unfold L. rewrite Ropp_involutive, exp_ln by lra. right. field. lra.
  - assert (0 < D / c /\ 0 < c * L / D) as [? ?] by (split; apply Rdiv_lt_0_compat; nra).
    assert (c * L / D * (D / c) = L) by (field; lra). destruct high; simpl in Z; nra.
Qed.

Lemma near_exactly x x' : near 0 x x' -> x' = x.
Proof. intros H. extensionality j. specialize (H j). split_Rabs; lra. Qed.

(* [fine] is whatever holds of the move at every node. *)
Theorem by_nodes net A eps (fine : option move -> Prop) :
  let fit r x := fine r /\ in_cube x /\ one_hot eps (n_X net) x (unit_of r) in
  g net = sigmoid Logistic -> eps < 1 / 2 ->
  (forall f rs xs, rank A f = Some (length rs) -> Forall2 fit rs xs ->
     let r := step (delta A f) rs in
     fine r /\ one_hot eps (n_X net) (fun i =>
       g net (state_input net (weight net) f xs i)) (unit_of r) /\
     forall x, fit r x ->
       one_hot eps (n_Y net) (fun i =>
         g net (output_input net (weight net) f xs x i)) (output_of r)) ->
  simulates net A eps 0 0.
Proof.
  intros fit G Half Node. split; trivial. intros w Moved t T.
  replace w with (weight net) by (extensionality k; specialize (Moved k); split_Rabs; lra).
  enough (Step : preserved net A eps 0 (weight net) fit)
    by (split; apply (on_every_tree _ _ _ _ _ _ Step t T)).
  intros f rs xs xs' Rank Fit Near.
  replace xs' with xs by (clear - Near; induction Near as [|? ? ? ? ->%near_exactly]; congruence).
  destruct (Node f rs xs Rank Fit) as (Fine & X & Y). intros r x.
  assert (fit r x).
  { split; [|split]; trivial. intros j. unfold x. rewrite G.
    apply sigmoid_range, logistic_is_sigmoid. }
  split; trivial. intros x' ->%near_exactly. auto.
Qed.

Definition defined_below (states : N) (r : option move) : Prop :=
  exists move, r = Some move /\ (state move < states)%N.

Lemma complete_step A states f rs : complete A states -> rank A f = Some (length rs) ->
  (forall r, In r rs -> defined_below states r) ->
  states_of rs <> None /\ defined_below states (step (delta A f) rs).
Proof.
  intros Complete Rank H. unfold step.
  enough (exists qs, states_of rs = Some qs /\ In qs (tuples states (length rs))) as (qs & -> & Q)
    by (split; [easy | exact (Complete _ _ _ Rank Q)]).
  clear Rank. induction rs as [|r rs IH]; [exists []; simpl; auto|].
  destruct IH as (qs & E & [L Q]%in_tuples); [auto with datatypes|].
  destruct (H r) as (move & -> & ?); [now left|]. exists (state move :: qs).
  rewrite in_tuples. simpl. rewrite E. auto.
Qed.
