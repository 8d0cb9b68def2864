(* The proofs of the two results that Conditions.v states. *)

From Symta Require Import Sums Induction Conditions Slack.

Lemma Forall2_left {A B} (P : A -> B -> Prop) l k a : Forall2 P l k -> In a l -> exists b, P a b.
Proof. induction 1; [easy|]. intros [<-|]; eauto. Qed.

Lemma high_order_unit e s n M eps H rs xs (lit : list N -> bool) :
  let off := match e with Biasless => - 1 | _ => 0 end in
  let bias := (match e with Biasless => 0 | _ => - 1 / 2 end) + shift e s in
  e <> Split -> (0 < n)%N -> condition e s (size n) M eps H ->
  Forall2 (child n eps) rs xs -> (length xs <= M)%nat ->
    (e = Biasless \/ s = Sharp -> states_of rs <> None) ->
  Rabs (sigmoid Logistic (H * (bias + Σ js in tuples n (length xs),
    (if lit js then 1 else off) * product xs js))
        - indicator (or_else false (option_map lit (states_of rs)))) <= eps.
Proof.
  intros off bias High Inhabited Condition Children Rank Defined.
  set (W := fun js => if lit js then 1 else off).
  assert (Eps : 0 < eps < 1 / 2) by (destruct e, s; split; apply Condition).
  assert (Bounded : forall js, - 1 <= off /\ off <= W js <= 1)
    by (intros js; unfold W, off; destruct lit, e; lra).
  pose proof (sum_error n eps Eps Inhabited rs xs M W Children Rank) as Coarse.
  lapply Coarse;
    [clear Coarse; intros Coarse%Rabs_between | intros js; specialize (Bounded js); lra].
  change (Σ js in tuples n (length xs), _ * _)
    with (Σ js in tuples n (length xs), W js * product xs js).
  destruct (states_of rs) as [qs|] eqn:E; cbn [or_else option_map] in *.
  - destruct (own_tuple n eps rs xs qs Children E) as [Own Q].
    destruct (sharp_products n eps Eps Inhabited qs xs Own M Rank) as (P & Strays & Ratio).
    assert (Cubes : Forall in_cube xs) by (clear - Own; induction Own as [|? ? ? ? [? _]]; auto).
    pose proof (sharp_sum n qs xs W off Cubes Q (fun js => proj2 (Bounded js))) as Fine.
    cbv zeta in Fine.
    set (S := sum _ _) in *. unfold W, off, bias in *. pose proof (power_range eps Eps M).
    destruct e, s; try easy; destruct Condition as (_ & _ & Positive & Gain);
      apply (enough_gain _ _ _ _ _ _ Eps) with (3 := Gain); trivial; try lra;
      destruct (lit qs); simpl; try lra.
    1,2: apply Rmin_case_strong; lra.
    all: enough (2 * (1 - eps) ^ M - (1 + (size n - 2) * eps) ^ M <= 2 * product xs qs - total n xs)
      by lra;
      apply Rmult_le_reg_l with ((1 - eps) ^ M); [lra|]; clear - P Ratio Positive; nra.
  - destruct e, s; try easy; try (exfalso; now apply Defined; auto);
      destruct Condition as (_ & _ & Positive & Gain);
      apply (enough_gain _ _ _ _ _ _ Eps) with (3 := Gain); unfold bias; simpl; lra.
Qed.

Theorem high_order_simulates : high_order_result.
Proof.
  intros e s A n outputs M eps H High Inhabited Ranks Units Complete Condition.
  apply by_nodes with (fine :=
    fun r => (forall move, r = Some move -> unit move = state move /\ (state move < n)%N)
    /\ (e = Biasless \/ s = Sharp -> defined_below n r));
      [reflexivity | destruct e, s; apply Condition|].
  intros f rs xs Rank Fit.
  assert (Whole : e = Biasless \/ s = Sharp -> states_of rs <> None /\
    defined_below n (step (delta A f) rs)).
  { intros Needs. apply complete_step; auto.
    intros r (x & [_ ?] & _)%(Forall2_left _ _ _ _ Fit). auto. }
  assert (Children : Forall2 (child n eps) rs xs).
  { revert Fit. apply Forall2_weaken. intros [r|] x ([Fine _] & ? & Hot); [|now split].
    destruct (Fine r eq_refl) as [E ?]. simpl in Hot. rewrite E in Hot. split; [|split]; trivial.
    now intros q [= <-]. }
  assert (Unit : forall l i, Rabs (sigmoid Logistic
    (high_order (high_order_encoding e s A n outputs H)
      (weight (high_order_encoding e s A n outputs H)) l f xs i)
    - indicator (is ((if l then unit_of else output_of) (step (delta A f) rs)) i)) <= eps).
  { intros l i. unfold high_order. cbn [weight n_X high_order_encoding].
    erewrite sum_eq by (intros; apply Rmult_assoc). rewrite sum_scale, <- Rmult_plus_distr_l.
    set (lit := fun js => is ((if l then unit_of else output_of) (delta A f js)) i).
    replace (is _ i) with (or_else false (option_map lit (states_of rs)))
      by (unfold step; now destruct states_of, l).
    apply (high_order_unit e s n M eps H rs xs lit); trivial; [|apply Whole].
    rewrite <- (Forall2_same_length _ _ _ Fit). eauto. }
  split; [split; [|apply Whole]|split].
  - unfold step. destruct states_of; [eauto | easy].
  - intros i _. apply (Unit State).
  - intros x _ i _. apply (Unit Output).
Qed.

(* A unit that fires when all of m inputs of [chosen_sum], and one exact one, are on. *)
Lemma first_order_unit s n M eps H m (exact high : bool) (hit : nat -> bool) term :
  let lows := match s with Sharp => size n - 1 | _ => size n end in
  (0 < n)%N -> condition Split s (size n) M eps H -> (m <= Nat.max 1 M)%nat ->
  (forall p, (p < m)%nat -> indicator (hit p) - eps <= term p <= indicator (hit p) + lows * eps) ->
  high = exact && forallb hit (seq 0 m) ->
  Rabs (sigmoid Logistic
    (H * (- (INR m + 1 / 2) + shift Split s + indicator exact + sum (seq 0 m) term))
        - indicator high) <= eps.
Proof.
  intros lows Inhabited%size_one Condition Rank Terms ->.
  assert (Eps : 0 < eps < 1 / 2) by (destruct s; split; apply Condition).
  assert (K : 0 <= INR m <= Rmax 1 (INR M)).
  { split; [apply pos_INR|].
    apply Nat.max_le in Rank as [L%le_INR|L%le_INR]; eapply Rle_trans; eauto using Rmax_l, Rmax_r. }
  assert (Sum : let total := sum (seq 0 m) term in total <= INR m + INR m * (lows * eps) /\
    if forallb hit (seq 0 m) then INR m - INR m * eps <= total else total
      <= INR m - 1 + INR m * (lows * eps)).
  { clear - Terms. induction m as [|m IH]; [simpl; lra|]. cbv zeta in *.
    rewrite seq_S, forallb_app, sum_app, S_INR. specialize (IH ltac:(auto)).
    specialize (Terms m ltac:(auto)).
    simpl. destruct forallb, (hit m); simpl in *; lra. }
  assert (INR m * eps <= Rmax 1 (INR M) * eps) by nra.
  assert (INR m * (lows * eps) <= Rmax 1 (INR M) * (lows * eps))
    by (apply Rmult_le_compat_r; unfold lows; destruct s; nra).
  assert (Rmax 1 (INR M) * eps <= Rmax 1 (INR M) * eps * size n)
    by (assert (0 <= INR m * eps) by nra; nra).
  assert (0 <= INR m * eps) by nra. cbv zeta in Sum. unfold lows in *.
  destruct s; destruct Condition as (_ & _ & Positive & Gain);
    apply (enough_gain _ _ _ _ _ _ Eps) with (3 := Gain); trivial; try lra;
      try apply Rmin_case_strong;
    destruct exact, forallb; simpl; lra.
Qed.

Lemma all_match (rs : list (option move)) : forall qs, length qs = length rs ->
  forallb (fun p => is (option_map state (nth p rs None)) (nth p qs 0%N)) (seq 0 (length rs)) = true
  <-> states_of rs = Some qs.
Proof.
  intros qs L. rewrite forallb_forall, states_of_some. split.
  - revert qs L. induction rs as [|r rs IH]; intros [|q qs] L H; try discriminate; constructor.
    + specialize (H O (or_introl eq_refl)).
      destruct r; [apply N.eqb_eq in H|]; simpl in *; congruence.
    + apply IH; [auto|]. intros p ?%in_seq. apply (H (S p)), in_seq. simpl. lia.
  - intros H p [_ P]%in_seq. rewrite (Forall2_at _ _ _ None 0%N p H P). apply N.eqb_refl.
Qed.

Theorem first_order_simulates : first_order_result.
Proof.
  intros s A states n outputs head body M eps H Inhabited Ranks [Numbered Units] Complete Condition.
  assert (Eps : 0 < eps < 1 / 2) by (destruct s; split; apply Condition).
  set (move := fun j => delta A (head j) (body j)).
  set (fine := fun r => (forall u, r = Some u -> (unit u < n)%N /\ move (unit u) = r)
    /\ (s = Sharp -> defined_below states r)).
  assert (Term : forall r x (b : option Statement.move -> bool),
    fine r /\ in_cube x /\ one_hot eps n x (unit_of r) -> b None = false ->
    indicator (b r) - eps <= Σ j in range n, indicator (b (move j)) * x j
      <= indicator (b r) + match s with Sharp => size n - 1 | _ => size n end * eps).
  { intros r x b ([Own Whole] & ? & ?) Off.
    replace (b r) with (match unit_of r with Some q => b (move q) | None => false end)
      by (destruct r as [u|]; [simpl; now rewrite (proj2 (Own u eq_refl)) | easy]).
    apply (chosen_sum n eps Eps) with (b := fun j => b (move j)); [|destruct s; lra|].
    - split; [|split]; trivial. destruct r; intros q [= <-]. now apply Own.
    - destruct s; try lra. now destruct Whole as (u & -> & _). }
  apply by_nodes with (fine := fine); [reflexivity | apply Eps|]. intros f rs xs Rank Fit r.
  assert (Rule : forall u, r = Some u ->
    (unit u < n)%N /\ head (unit u) = f /\ states_of rs = Some (body (unit u))).
  { intros u. unfold r, step. destruct states_of as [qs|] eqn:E; [|easy].
    intros (? & ? & ->)%Numbered; auto. now rewrite (states_of_length _ _ E). }
  split; [split|split].
  - intros u (? & F & E)%Rule. split; trivial. unfold move, r, step. now rewrite F, E.
  - intros Needs. apply complete_step; auto.
    intros c (x & [_ ?] & _)%(Forall2_left _ _ _ _ Fit). auto.
  - intros i I. destruct (Units i I) as [Arity Mine].
    cbn [g state_input architecture first_order_encoding].
    unfold first_order. cbn [weight n_X first_order_encoding].
    rewrite <- (Forall2_same_length _ _ _ Fit).
    erewrite sum_eq by (intros; erewrite sum_eq by (intros; apply Rmult_assoc); apply sum_scale).
    rewrite sum_scale, <- !Rmult_plus_distr_l.
    set (b := fun p c =>
      (length (body i) =? length rs) && is (option_map state c) (nth p (body i) 0%N)).
    apply (first_order_unit s n M) with (hit := fun p => b p (nth p rs None)); trivial.
    + apply Ranks in Rank. lia.
    + intros p P. apply (Term _ _ (b p));
        [apply (Forall2_at _ _ _ _ _ _ Fit P) | apply andb_false_r].
    + destruct (N.eqb_spec (head i) f) as [F|F]; simpl.
      * assert (L : length (body i) = length rs) by congruence. unfold b. rewrite L, Nat.eqb_refl.
        apply eq_true_iff_eq. cbn [andb]. rewrite all_match by trivial. split.
        -- destruct r as [u|]; [|easy]. intros ->%N.eqb_eq. now apply Rule.
        -- intros E. unfold r, step. rewrite E, <- F, Mine. apply N.eqb_refl.
      * destruct r as [u|]; trivial. apply N.eqb_neq. intros ->. now apply F, Rule.
  - intros x X i _. cbn [g output_input architecture first_order_encoding].
    unfold read_out. cbn [weight n_X first_order_encoding].
    erewrite sum_eq by (intros; apply Rmult_assoc). rewrite sum_scale, <- Rmult_plus_distr_l.
    set (t := sum _ _). replace (_ + t)
      with (- (INR 1 + 1 / 2) + shift Split s + indicator true + sum (seq 0 1) (fun _ => t))
      by (simpl; ring).
    apply (first_order_unit s n M) with (hit := fun _ => is (output_of r) i); trivial; [lia| |].
    + intros _ _. now apply (Term r x (fun c => is (output_of c) i)).
    + symmetry. apply andb_true_r.
Qed.

(* The paper's best result, by itself. *)
Corollary equation_43 A n outputs M eps H :
  (0 < n)%N -> ranks_up_to A M -> complete A n ->
  (forall f qs r, delta A f qs = Some r -> unit r = state r /\ (state r < n)%N) ->
  0 < eps < 1 / 2 ->
  let D := 1 - IZR (Z.of_N n) ^ M * (1 - (1 - eps) ^ M) in
  D > 0 -> H > ln ((1 - eps) / eps) / D ->
  simulates (high_order_encoding Biasless Exclusive A n outputs H) A eps 0 0.
Proof.
  intros ? ? ? ? [? ?] D ? ?. apply high_order_simulates with M; try easy.
  repeat split; trivial. now rewrite Rmult_1_l.
Qed.
