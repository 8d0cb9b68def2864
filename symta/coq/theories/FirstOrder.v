(* The obligations of a first-order network: boxes, and bands by Lemma 4. *)

From Symta Require Import Sums Tables Intervals Induction Regions Lines.

(* A test of one rank, given its lines by position and unit, and then of each symbol of that rank,
   given its rules and what is constant in each unit's input. *)
Definition test :=
  nat -> (nat -> N -> line) -> table move -> (list N -> option move) -> (N -> bounds) -> bool.

Definition in_boxes (c : stored) (S : setting) : test := fun m lines =>
  let choices := map (fun p =>
    map (fun v => (label v, memo (width c) (fun i => dot (lines p i) (X v)))) (regions S))
      (seq 0 m) in
  fun _ rule Constant => every choices (fun chosen =>
    lands S (step rule (map fst chosen)) (fun i => Constant i
      ⊕ add_up chosen (fun child => snd child i)) anything).

Definition has_region (S : setting) (r : option move) : bool :=
  any (regions S) (fun v => same_move (label v) r).

Definition in_bands (c : stored) (S : setting) (Top : bounds) (Cap : N -> bounds) : test :=
  fun m lines =>
  let positions := seq 0 m in
  let Any := memo (N.of_nat m) (fun p =>
    memo (width c) (fun i => whatever S (lines (N.to_nat p) i))) in
  let states := map (fun v => or_else 0%N (option_map state (label v))) (regions S) in
  fun table rule Constant =>
    let within i Band Term := subset (Constant i ⊕ add_up positions Term) Band in
    let wanted := index (map (fun '(qs, r) => ([unit r], qs)) table) in
    same_move (sink c) None
    &&& (has_region S None
      ||| every (repeat (nodup N.eq_dec states) m) (fun qs => if rule qs then true else false))
    &&& all table (fun '(qs, r) =>
      has_region S (Some r)
      &&& (any qs (fun q => all (regions S) (fun v => negb (has_state q v)))
           ||| within (unit r) Top (fun p =>
             among S (lines p (unit r)) nothing (has_state (nth p qs 0%N)))))
    &&& all (units S) (fun i =>
      match wanted [i] with
      | None => within i (Cap i) (fun p => Any (N.of_nat p) i)
      | Some qs => (length qs =? m) &&& is (unit_of (rule qs)) i &&& all positions (fun wrong =>
          within i (Cap i) (fun p => if p =? wrong
            then among S (lines p i) zero (fun v =>
              negb (has_state (nth p qs 0%N) v)) else Any (N.of_nat p) i))
      end).

Definition first_order_symbols (c : stored) (S : setting) (check : test) (symbols : list symbol) :
  bool :=
  let bias := index (state_biases c) in let weights := index (child_weights c) in
  let pool := memo (width c) (item 0%N (pools c)) in
  let Moved := give_or_take (WeightRadius S ⊕ WeightRadius S) in
  all (nodup Nat.eq_dec (map arity symbols)) (fun m =>
    let lines := memo (N.of_nat m) (fun p => memo (width c) (fun i =>
      line_of S (or_else [] (weights [N.of_nat m; p; i])) pool)) in
    let check := check m (fun p => lines (N.of_nat p)) in
    all symbols (fun s => negb (arity s =? m) |||
      let label := index (label_weights s) in
      check (rules s) (rule_of c s) (memo (width c) (fun i =>
        point (or_else PrimFloat.zero (bias [N.of_nat m; i]))
          ⊕ point (or_else PrimFloat.zero (label [i])) ⊕ Moved)))).

Definition reads_out (c : stored) (S : setting) : bool :=
  let bias := index (output_biases c) in let weights := index (read_weights c) in
  let lines := memo (outputs c) (fun i => line_of S (or_else [] (weights [i])) (fun j => j)) in
  all (regions S) (fun v => outputs_right S (label v) (fun i =>
    point (or_else PrimFloat.zero (bias [0%N; i])) ⊕ give_or_take (WeightRadius S)
      ⊕ dot (lines i) (X v))).

Lemma first_difference (rs : list (option move)) qs : length qs = length rs ->
  states_of rs <> Some qs ->
  exists p, (p < length rs)%nat /\ is (option_map state (nth p rs None)) (nth p qs 0%N) = false.
Proof.
  rewrite states_of_some. revert qs.
  induction rs as [|r rs IH]; intros [|q qs] L D; try discriminate; [now destruct D|].
  injection L as L.
  destruct (is (option_map state r) q) eqn:E; [|exists O; simpl; auto with arith].
  destruct (IH qs L) as (p & ? & ?); [|exists (S p); simpl; auto with arith].
  contradict D. constructor; trivial. destruct r; [apply N.eqb_eq in E|]; now subst.
Qed.

Section Soundness.
  Variables (c : stored) (S : setting) (eps rw ra : R) (OK : sound c S eps rw ra).

  (* A node whose children lie in the regions vs, and whose inputs are z. *)
  Definition valid (check : test) : Prop :=
    forall s lines Constant vs none (z : vector),
      let m := length vs in
      incl vs (regions S) ->
      (forall i, exists b term, b ∈ Constant i /\ z i = b + sum (seq 0 m) term /\
         forall p, (p < m)%nat -> exists x,
           sees (squash c) (width c) (nth p vs none) x /\ reads (width c) (lines p i) x (term p)) ->
      check m lines (rules s) (rule_of c s) Constant = true ->
      inside c S (step (rule_of c s) (map label vs)) (fun i => sigmoid (squash c) (z i)).

  Lemma in_boxes_valid : valid (in_boxes c S).
  Proof.
    intros s lines Constant vs none z m Vs Z Test.
    set (pick := fun p v => (label v, memo (width c) (fun i => dot (lines p i) (X v)))).
    apply (every_true _ (map (fun p => pick p (nth p vs none)) (seq 0 m))) in Test.
    - rewrite map_map in Test. cbn [pick fst] in Test. rewrite <- (map_map _ label) in Test.
      replace (map _ (seq 0 m)) with vs in Test at 1.
      2:{ clear. subst m. induction vs; simpl; trivial. rewrite <- seq_shift, map_map.
      now f_equal. }
      revert Test. apply (lands_inside _ _ _ _ _ _ _ _ _ OK); [|enclose].
      intros i _. destruct (Z i) as (b & term & B & -> & Terms). apply add_in; trivial.
      rewrite add_up_map. apply add_up_in. intros p [_ (x & H & Reads)%Terms]%in_seq.
      cbn [pick snd]. rewrite memo_eq. apply (dot_in _ _ _ _ _ Reads), H.
    - assert (H : forall p, In p (seq 0 m) -> In (nth p vs none) (regions S))
        by (intros p [_ ?]%in_seq; now apply Vs, nth_In).
      clear Z Test.
      induction (seq 0 m) as [|p]; constructor; [apply (in_map (pick p))|]; auto with datatypes.
  Qed.

  Lemma in_bands_valid Top Cap :
    (forall v, In v (regions S) -> Pair v = None /\
       forall j, Input (edges v j) = if is (unit_of (label v)) j then Top else Cap j) ->
    valid (in_bands c S Top Cap).
  Proof.
    intros Banded s lines Constant vs none z m Vs Z
      [[[Sink%same_move_true Complete]%both Rules]%both Lows]%both.
    set (rule := rule_of c s) in *. set (r := step rule (map label vs)).
    assert (Within : forall i Band Term, subset (Constant i ⊕ add_up (seq 0 m) Term) Band = true ->
      (forall p t, (p < m)%nat -> t ∈ whatever S (lines p i) ->
         (forall start test, test (nth p vs none) = true -> t ∈ among S (lines p i) start test) -> t
           ∈ Term p) ->
      z i ∈ Band).
    { intros i Band Term E H. eapply subset_in, E. destruct (Z i) as (b & term & B & -> & Terms).
      apply add_in; trivial. apply add_up_in. intros p [_ P]%in_seq.
      destruct (Terms p P) as (x & Sees & Reads).
      destruct (signal_and_noise _ _ _ _ _ _ _ _ _ OK (Vs _ (nth_In _ _ P)) Sees Reads). auto. }
    assert (Labels : forall p, (p < m)%nat -> nth p (map label vs) None = label (nth p vs none)).
    { intros p P. rewrite (nth_indep _ _ (label none)) by now rewrite map_length. apply map_nth. }
    assert (High : has_region S r = true /\ forall i, unit_of r = Some i -> z i ∈ Top).
    { unfold r, step. destruct states_of as [qs|] eqn:E; [destruct (rule qs) as [move|] eqn:R|].
      - unfold rule, rule_of in R. rewrite Sink, index_eq in R. destruct lookup eqn:L; [|easy].
        injection R as ->.
        apply lookup_some, (all_true _ _ Rules), both in L as [Has L]. split; trivial.
        intros i [= <-].
        assert (Match : forall p, (p < m)%nat -> has_state (nth p qs 0%N) (nth p vs none) = true).
        { intros p P. unfold has_state. apply states_of_some in E.
          rewrite <- Labels, (Forall2_at _ _ _ None 0%N p E); rewrite ?map_length; trivial.
          apply N.eqb_refl. }
        apply either in L as [(q & (p & P & <-)%(In_nth _ _ 0%N) & Never)%any_true|Fits].
        + rewrite (states_of_length _ _ E), map_length in P.
          apply all_true with (a := nth p vs none) in Never; [|now apply Vs, nth_In].
          now rewrite Match in Never.
        + apply (Within _ _ _ Fits). auto.
      - split; [|easy]. apply either in Complete as [|All]; trivial.
        replace m with (length qs) in All by now rewrite (states_of_length _ _ E), map_length.
        apply every_repeat in All; [now rewrite R in All|]. apply states_of_some in E.
        intros q (? & (v & <- & V)%in_map_iff & Q)%(Forall2_right _ _ _ _ E).
        apply nodup_In, in_map_iff. exists v. rewrite Q. auto.
      - split; [|easy]. apply states_of_none, in_map_iff in E as (v & L & V%Vs). unfold has_region.
        clear - L V. induction (regions S) as [|u]; [easy|]. simpl.
        destruct V as [->|]; [now rewrite L | destruct same_move; auto]. }
    destruct High as [(v & V & L%same_move_true)%any_true High].
    destruct (Banded v V) as [Single Edges].
    rewrite <- L. apply OK; trivial. split; [|now rewrite Single]. intros i I. rewrite Edges, L.
    destruct (is (unit_of r) i) eqn:Hot.
    { apply High. destruct (unit_of r); [apply N.eqb_eq in Hot|]; now subst. }
    rewrite (units_eq _ _ _ _ _ OK) in Lows. apply all_range with (j := i) in Lows; trivial.
    destruct (index _ [i]) as [qs|] in Lows.
    - apply both in Lows as [[Length%Nat.eqb_eq Mine]%both Wrong].
      destruct (first_difference (map label vs) qs) as (wrong & P & Differs);
        rewrite ?map_length in *; trivial.
      { intros E. unfold r, step in Hot. rewrite E in Hot. congruence. }
      apply all_true with (a := wrong) in Wrong; [|apply in_seq; auto with arith].
      apply (Within _ _ _ Wrong). intros p t _ Any Among.
      destruct (Nat.eqb_spec p wrong) as [->|]; [|now rewrite !memo_eq, Nat2N.id].
      apply Among. unfold has_state. now rewrite <- Labels, Differs.
    - apply (Within _ _ _ Lows). intros. now rewrite !memo_eq, Nat2N.id.
  Qed.

  Theorem first_order_preserves w check different :
    kind c = FirstOrder -> valid check -> incl (symbols c) different ->
    (forall k, Rabs (w k - weight (network_of c) k) <= rw) ->
    first_order_symbols c S check different = true -> reads_out c S = true ->
    preserved (network_of c) (automaton_of c) eps ra w (inside c S).
  Proof.
    intros Kind Valid All Moved Test Out f rs xs xs' (Symbol%All & Rank & ->)%symbol_at Inside Near.
    unfold state_input, output_input. cbn [architecture g n_Y network_of]. rewrite Kind.
    pose proof (radius_in _ _ _ _ _ OK) as Radius. set (w0 := weight (network_of c)) in *.
    destruct (regions_of_children _ _ _ _ Inside) as (vs & Vs & <- & Sees).
    rewrite map_length in Rank.
    set (x := fun i => sigmoid _ (first_order _ _ _ _ i)). set (r := step _ _).
    enough (H : inside c S r x).
    - split; trivial. intros x' Near'. pose proof H as (v & V & L & See).
      apply (all_true _ _ Out) in V. rewrite L in V. revert V. apply OK. intros i _. apply add_in.
      + rewrite index_eq. replace (w _)
          with (w0 (Bias Output 0 i) + (w (Bias Output 0 i) - w0 (Bias Output 0 i))) by ring.
        apply add_in; [apply point_in | eapply give_or_take_in; eauto].
      + apply dot_in with (width c) x; [|apply See]. rewrite memo_eq, index_eq.
        apply (line_of_reads _ _ _ _ _ _ _ _ _ _ _ OK H Near'). intros j. apply Moved.
    - apply all_true with (a := length vs) in Test; [|rewrite <- Rank; now apply nodup_In, in_map].
      apply all_true with (2 := Symbol) in Test. rewrite Rank, Nat.eqb_refl in Test. revert Test.
      set (none := region_of Logistic 0 0 None (fun _ =>
        edge_of Logistic PrimFloat.zero PrimFloat.zero) None).
      apply Valid with none; trivial. intros i. unfold first_order.
      rewrite <- (Forall2_same_length _ _ _ Near), <- (Forall2_same_length _ _ _ Sees).
      set (m := length vs).
      do 2 eexists. split; [|split; [reflexivity|]].
      + rewrite memo_eq, !index_eq. pose proof (Moved (Bias State m i)).
        pose proof (Moved (Label f i)).
        set (b := _ + _). replace b with
          (w0 (Bias State m i) + w0 (Label f i) + (b - w0 (Bias State m i) - w0 (Label f i)))
            by ring.
        apply add_in; [apply add_in; apply point_in|].
        apply give_or_take_in with (rw + rw); [enclose | unfold b; split_Rabs; lra].
      + intros p P. pose proof (Forall2_at _ _ _ none (fun _ => 0) p Sees P) as See. eexists.
        split; [exact See|].
        rewrite !memo_eq, index_eq. eapply line_of_reads; [exact OK | | |].
        * eexists. split; [apply Vs, (nth_In _ none P) | eauto].
        * apply Forall2_at; trivial. apply Forall2_same_length in Sees. unfold vector in *. lia.
        * intros j. rewrite memo_eq. apply Moved.
  Qed.
End Soundness.
