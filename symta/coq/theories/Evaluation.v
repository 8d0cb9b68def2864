(* The network on one input, enclosed in any interval arithmetic at any precision. *)

From Coq Require Import Floats.
From Interval Require Import Xreal Interval.
From Symta Require Import Sums Tables Sigmoids.

Module Evaluate (I : IntervalOps).
Section Precision.
  Variable bits : I.precision.

  Definition encloses (X : I.type) (x : R) : Prop := contains (I.convert X) (Xreal x).
  Notation "x ∈ X" := (encloses X x) (at level 70).
  Infix "⊕" := (I.add bits) (at level 50, left associativity).
  Infix "⊖" := (I.sub bits) (at level 50, left associativity).
  Infix "⊗" := (I.mul bits) (at level 40, left associativity).
  Infix "⊘" := (I.div bits) (at level 40, left associativity).

  Lemma add_in X Y x y : x ∈ X -> y ∈ Y -> x + y ∈ X ⊕ Y.
  Proof. apply (I.add_correct bits _ _ (Xreal x) (Xreal y)). Qed.
  Lemma sub_in X Y x y : x ∈ X -> y ∈ Y -> x - y ∈ X ⊖ Y.
  Proof. apply (I.sub_correct bits _ _ (Xreal x) (Xreal y)). Qed.
  Lemma mul_in X Y x y : x ∈ X -> y ∈ Y -> x * y ∈ X ⊗ Y.
  Proof. apply (I.mul_correct bits _ _ (Xreal x) (Xreal y)). Qed.
  Lemma neg_in X x : x ∈ X -> - x ∈ I.neg X. Proof. apply (I.neg_correct _ (Xreal x)). Qed.
  Lemma abs_in X x : x ∈ X -> Rabs x ∈ I.abs X. Proof. apply (I.abs_correct _ (Xreal x)). Qed.
  Lemma exp_in X x : x ∈ X -> exp x ∈ I.exp bits X.
  Proof. apply (I.exp_correct bits _ (Xreal x)). Qed.
  Lemma atan_in X x : x ∈ X -> atan x ∈ I.atan bits X.
  Proof. apply (I.atan_correct bits _ (Xreal x)). Qed.
  Lemma pi_in : PI ∈ I.pi bits. Proof. apply I.pi_correct. Qed.
  Lemma integer_in k : IZR k ∈ I.fromZ bits k. Proof. apply I.fromZ_correct. Qed.

  Lemma div_in X Y x y : x ∈ X -> y ∈ Y -> x / y ∈ X ⊘ Y.
  Proof.
    intros Hx Hy. pose proof (I.div_correct bits _ _ _ _ Hx Hy) as H. unfold encloses.
    cbn [Xdiv Xbind2] in H. unfold Xdiv' in H. destruct is_zero; trivial.
    now destruct I.convert in *.
  Qed.

  #[local] Hint Resolve add_in sub_in mul_in div_in neg_in abs_in exp_in atan_in pi_in integer_in :
    core.

  Definition point (a : float) : I.type :=
    match Prim2SF a with
    | S754_finite minus m e =>
        I.fromZ bits (if minus then Zneg m else Zpos m) ⊗ I.power_int bits (I.fromZ bits 2) e
    | _ => I.fromZ bits 0
    end.

  Lemma point_in a : real a ∈ point a.
  Proof.
    unfold real, point. destruct Prim2SF as [| | |minus m e]; trivial. apply mul_in; trivial.
    pose proof (I.power_int_correct bits e _ _ (integer_in 2)) as H. destruct e; try exact H.
    cbn in H. now rewrite is_zero_false in H by lra.
  Qed.
  #[local] Hint Resolve point_in : core.

  Definition squashed (a : activation) : I.type -> I.type :=
    let one := I.fromZ bits 1 in let two := I.fromZ bits 2 in let pi := I.pi bits in
    let logistic Z := one ⊘ (one ⊕ I.exp bits (I.neg Z)) in
    fun Z => match a with
    | Logistic => logistic Z
    | Tanh => logistic (Z ⊕ Z)
    | Arctan => one ⊘ two ⊕ I.atan bits Z ⊘ pi
    | Softsign => (one ⊕ Z ⊘ (one ⊕ I.abs Z)) ⊘ two
    | HardSigmoid =>
        let Y := Z ⊘ I.fromZ bits 6 ⊕ one ⊘ two in
        I.meet (I.meet (I.lower_extent (I.join Y (I.fromZ bits 0))) (I.upper_extent (I.join Y one)))
               (I.meet (I.lower_extent one) (I.upper_extent (I.fromZ bits 0)))
    end.

  Lemma squashed_in a Z z : z ∈ Z -> sigmoid a z ∈ squashed a Z.
  Proof.
    intros H. destruct a; rewrite ?tanh_logistic; cbn [sigmoid squashed]; auto 9.
    set (Y := _ ⊕ _). set (y := _ + _). assert (Hy : y ∈ Y) by (unfold y, Y; auto).
    assert (Either : forall k X x, x ∈ X -> x ∈ I.join X (I.fromZ bits k) /\ IZR k
      ∈ I.join X (I.fromZ bits k))
      by (split; apply I.join_correct; [now left | right; apply integer_in]).
    repeat apply I.meet_correct.
    - apply I.lower_extent_correct with (Rmax 0 y); [apply Rmax_case; now apply (Either _ _ y)|].
      apply Rle_max_compat_l, Rmin_r.
    - apply I.upper_extent_correct with (Rmin 1 y);
        [apply Rmin_case; now apply (Either _ _ y) | apply Rmax_r].
    - apply I.lower_extent_correct with 1;
        [apply integer_in | apply Rmax_lub; [lra | apply Rmin_l]].
    - apply I.upper_extent_correct with 0; [apply integer_in | apply Rmax_l].
  Qed.

  Definition add_up {A} (start : I.type) (l : list A) (F : A -> I.type) : I.type :=
    fold_right (fun a S => S ⊕ F a) start l.

  Lemma add_up_in {A B} (h : A -> B) s S l f F :
    s ∈ S -> (forall a, In a l -> f a ∈ F (h a)) -> s + sum l f ∈ add_up S (map h l) F.
  Proof.
    intros Hs. induction l as [|a l IH]; simpl; intros H; [now rewrite Rplus_0_r|].
    rewrite (Rplus_comm (f a)), <- Rplus_assoc. auto.
  Qed.

  Definition values := N -> I.type.
  Definition holds (x : vector) (X : values) : Prop := forall j, x j ∈ X j.

  Variable c : stored.
  Let w := weight (network_of c).
  Let entry (find : list N -> option float) key := point (or_else 0%float (find key)).

  (** * Eqs. 4-6, as the usual weight times T, and the exceptions *)

  Fixpoint Product_of (Xs : list values) (js : list N) : I.type :=
    match Xs, js with X :: Xs, j :: js => X j ⊗ Product_of Xs js | _, _ => I.fromZ bits 1 end.

  Fixpoint Total (units : list N) (Xs : list values) : I.type :=
    match Xs with [] => I.fromZ bits 1 | X :: Xs =>
      add_up (I.fromZ bits 0) units X ⊗ Total units Xs end.

  (* T and the exceptions cancel, which widens intervals. So where tuples are few, all are listed. *)
  Definition apart (m : nat) (r : row) : float * list (list N) :=
    if (width c ^ N.of_nat m <=? 256)%N then (0%float, tuples (width c) m)
    else (usual r, map fst (listed r)).

  Definition high (l : layer) (f : N) : list values -> values :=
    let s := symbol_of c f in let units := range (width c) in
    let bias := index (if l then state_biases c else output_biases c) in
    let rows := memo (if l then width c else outputs c) (fun i =>
      let row := item (Row 0 []) ((if l then state_rows else output_rows) s) i in
      let find := index (listed row) in let split := apart (arity s) row in
      let D := point (fst split) in
      (entry bias [N.of_nat (arity s); i], D,
       map (fun js => (js, point (or_else (usual row) (find js)) ⊖ D))
         (keys_of (width c) (arity s) (snd split)))) in
    fun Xs => let T := Total units Xs in
    fun i => let '(B, D, terms) := rows i in
      add_up (B ⊕ D ⊗ T) terms (fun '(js, C) => C ⊗ Product_of Xs js).

  Lemma high_in l f xs Xs : Forall2 holds xs Xs -> arity (symbol_of c f) = length xs ->
    holds (high_order (network_of c) w l f xs) (high l f Xs).
  Proof.
    intros H Rank i. unfold high, high_order, entry. rewrite memo_eq, Rank, index_eq.
    set (row := item _ _ i).
    destruct (keys_of_spec (width c) (length xs) (snd (apart (length xs) row))) as [Distinct K].
    cbn [n_X network_of].
    rewrite (by_total _ _ _ _ (real (fst (apart (length xs) row))) Distinct), <- Rplus_assoc.
    - apply add_up_in.
      + apply add_in; [apply point_in | apply mul_in; trivial]. clear - H.
        induction H; simpl; auto. apply mul_in; trivial.
        rewrite <- (map_id (range _)) at 1. rewrite <- (Rplus_0_l (sum _ _)). now apply add_up_in.
      + intros js _. rewrite index_eq. apply mul_in; [apply sub_in; apply point_in|]. clear - H.
        revert js. induction H; intros [|j js]; simpl; auto.
    - now intros js ?%K.
    - intros js T. rewrite K. unfold apart. destruct N.leb; cbn; [tauto|].
      intros Out. fold row. rewrite lookup_none; tauto.
  Qed.

  (** * Eqs. 7-8 *)

  Definition line (t : table float) (pool : N -> N) : values -> I.type :=
    let find := index t in
    let terms := map (fun j => (j, entry find [pool j]))
      (if t then [] else filter (fun j =>
        if find [pool j] then true else false) (range (width c))) in
    fun X => add_up (I.fromZ bits 0) terms (fun '(j, W) => W ⊗ X j).

  Lemma line_in t pool (u : vector) x X : holds x X ->
    (forall j, u j = real (or_else 0%float (lookup t [pool j]))) -> Σ j in range (width c),
      u j * x j ∈ line t pool X.
  Proof.
    intros H U. unfold line, entry. set (js := if t then _ else _).
    replace (sum _ _) with (0 + Σ j in js, u j * x j).
    - apply add_up_in; trivial. intros j _. rewrite U, index_eq. auto.
    - rewrite Rplus_0_l. unfold js. destruct t.
      + symmetry. apply sum_zero. intros j _. rewrite U. apply Rmult_0_l.
      + rewrite sum_filter. apply sum_eq. intros j _. rewrite U, index_eq.
        destruct lookup; trivial. symmetry. apply Rmult_0_l.
  Qed.

  Definition first (f : N) : list values -> values :=
    let s := symbol_of c f in let m := arity s in let pool := memo (width c) (item 0%N (pools c)) in
    let bias := index (state_biases c) in let label := index (label_weights s) in
    let weights := index (child_weights c) in
    let rows := memo (width c) (fun i => (entry bias [N.of_nat m; i] ⊕ entry label [i],
      map (fun p => (p, line (or_else [] (weights [N.of_nat m; N.of_nat p; i])) pool)) (seq 0 m)))
        in
    fun Xs i => let (B, lines) :=
      rows i in add_up B lines (fun '(p, L) => L (nth p Xs (fun _ => I.whole))).

  Lemma first_in f xs Xs : Forall2 holds xs Xs -> arity (symbol_of c f) = length xs ->
    holds (first_order (network_of c) w f xs) (first f Xs).
  Proof.
    intros H Rank i. unfold first, first_order, entry. rewrite memo_eq, Rank, !index_eq.
    apply add_up_in; [apply add_in; apply point_in|]. intros p [_ P]%in_seq.
    apply line_in; [now apply Forall2_at|]. intros j. now rewrite memo_eq, index_eq.
  Qed.

  Definition read (X : values) (i : N) : I.type :=
    entry (lookup (output_biases c)) [0%N; i]
      ⊕ line (or_else [] (lookup (read_weights c) [i])) (fun j => j) X.

  (** * Nodes. Every weight and bias is multiplied by [ratio]. *)

  Variables (ratio : R) (Ratio : I.type) (w' : parameter -> R).
  Hypotheses (Ratio_in : ratio ∈ Ratio) (Scaled : forall k, w' k = ratio * w k).
  Let net := Build_network (kind c) (sigmoid (squash c)) (width c) (outputs c) w'.

  Record node := { ranked : bool; moved : option move; states : values;
    put_out : Datatypes.unit -> values }.

  Definition no_node := {| ranked := false; moved := None; states _ :=
    I.whole; put_out _ _ := I.whole |}.

  Definition cell (f : N) : list node -> node :=
    let g := squashed (squash c) in let rule := rule_of c (symbol_of c f) in
    let inputs := if kind c then high State f else first f in
    fun children =>
      let Xs := map states children in let Z := inputs Xs in
      let X := memo (width c) (fun i => g (Ratio ⊗ Z i)) in
      {| ranked := same_option Nat.eqb (rank (automaton_of c) f) (Some (length children))
        &&& all children ranked;
         moved := step rule (map moved children);
         states := X;
         put_out _ := let Y := if kind c then high Output f Xs else read X in
         fun i => g (Ratio ⊗ Y i) |}.

  Definition stands_for (t : tree) (v : node) : Prop :=
    ranked v = true -> admissible (automaton_of c) 0 t /\ run (automaton_of c) t = moved v /\
      holds (handed_on net w' t) (states v) /\ holds (state_units net w' t) (states v) /\
      holds (output_units net w' t) (put_out v tt).

  Lemma scaled_inputs f xs x i :
    state_input net w' f xs i = ratio * state_input (network_of c) w f xs i /\
    output_input net w' f xs x i = ratio * output_input (network_of c) w f xs x i.
  Proof.
    assert (Sum : forall A (l : list A) k u, Σ a in l,
      w' (k a) * u a = ratio * (Σ a in l, w (k a) * u a)).
    { intros. rewrite <- sum_scale. apply sum_eq. intros. rewrite Scaled. ring. }
    unfold state_input, output_input. cbn [architecture net network_of].
    destruct (kind c); unfold high_order, first_order, read_out; cbn [n_X net network_of];
      rewrite !Sum, !Scaled.
    - split; ring.
    - erewrite (sum_eq (seq _ _)) by (intros; apply Sum). rewrite sum_scale. split; ring.
  Qed.

  Lemma cell_stands f ts vs : Forall2 stands_for ts vs ->
    stands_for (Node f (fun _ => 0) ts) (cell f vs).
  Proof.
    intros H [Same Ranked]%both. rewrite <- (Forall2_same_length _ _ _ H) in Same.
    assert (Rank : rank (automaton_of c) f = Some (length ts)).
    { destruct (rank _ f); [apply Nat.eqb_eq in Same|]; now subst. }
    destruct (symbol_at _ _ _ Rank) as (_ & Arity & Rule).
    rewrite <- (map_length (handed_on net w')) in Arity.
    assert (Forall (admissible (automaton_of c) 0) ts /\
      map (run (automaton_of c)) ts = map moved vs /\
      Forall2 holds (map (handed_on net w') ts) (map states vs)) as (Children & Moves & Xs).
    { clear - H Ranked. induction H as [|t v ts vs Ht _ IH]; [now repeat constructor|].
      apply both in Ranked as [(? & ? & ? & _)%Ht (? & ? & ?)%IH]. simpl. split; [|split]; auto.
      congruence. }
    assert (X : holds (state_units net w' (Node f (fun _ => 0) ts)) (states (cell f vs))).
    { intros i. cbn [cell states state_units]. rewrite memo_eq. apply squashed_in.
      rewrite (proj1 (scaled_inputs _ _ (fun _ => 0) _)). apply mul_in; trivial.
      unfold state_input. cbn [architecture network_of]. set (order := kind c).
      destruct order; [now apply high_in | now apply first_in]. }
    assert (X' : holds (handed_on net w' (Node f (fun _ => 0) ts)) (states (cell f vs))).
    { intros i. cbn [handed_on]. rewrite Rplus_0_r. apply X. }
    split; [|split; [|split; [|split]]]; trivial.
    - constructor; [trivial | intros; rewrite Rabs_R0; lra | now apply Forall_forall].
    - cbn [run cell moved]. now rewrite Rule, Moves.
    - intros i. cbn [cell put_out output_units g net]. apply squashed_in.
      rewrite (proj2 (scaled_inputs _ _ _ _)). apply mul_in; trivial.
      revert X'. unfold output_input. cbn [architecture network_of cell states].
      set (order := kind c).
      destruct order; intros X'.
      + now apply high_in.
      + apply add_in; [apply point_in | now apply line_in].
  Qed.

  Definition root_of (nodes : list (N * list N)) : node :=
    let used := index (map (fun f => ([f], cell f)) (nodup N.eq_dec (map fst nodes))) in
    hd no_node (fold_right (fun '(f, children) below =>
      or_else (fun _ => no_node) (used [f]) (map (item no_node below) children) :: below) [] nodes).

  Theorem root_stands nodes : stands_for (root (trees_of nodes)) (root_of nodes).
  Proof.
    unfold root_of. generalize (nodup N.eq_dec (map fst nodes)). intros symbols.
    set (vs := fold_right _ _ _).
    enough (H : Forall2 stands_for (trees_of nodes) vs) by now destruct H.
    subst vs. induction nodes as [|[f children] nodes IH]; constructor; trivial.
    rewrite index_eq. destruct lookup eqn:E; [|easy].
    apply lookup_some, in_map_iff in E as (? & [= -> <-] & _). apply cell_stands.
    induction children as [|k]; constructor; trivial. unfold item.
    apply Forall2_nth; [trivial | easy].
  Qed.

  Definition misses (n : N) (X : values) (hot : option N) (eps : float) : bool :=
    any (range n) (fun i =>
      let Miss := I.abs (X i ⊖ I.fromZ bits (if is hot i then 1 else 0)) in
      match I.sign_strict (Miss ⊖ point eps),
        I.sign_large (Miss ⊖ I.fromZ bits 1 ⊘ I.fromZ bits 2) with
      | Xgt, _ | _, (Xgt | Xeq) => true
      | _, _ => false
      end).

  Definition refutes (nodes : list (N * list N)) (eps : float) : bool :=
    let v := root_of nodes in
    ranked v &&& (misses (width c) (states v) (unit_of (moved v)) eps
                    ||| misses (outputs c) (put_out v tt) (output_of (moved v)) eps).

  Lemma misses_true n x X hot eps : holds x X -> misses n X hot eps = true ->
    exists i, (i < n)%N /\ let miss := Rabs (x i - if is hot i then 1 else 0) in
    miss > real eps \/ miss >= 1 / 2.
  Proof.
    intros H (i & ?%in_range & E)%any_true. exists i. split; trivial. intros miss.
    set (Miss := I.abs _) in E. assert (M : miss ∈ Miss) by (unfold miss, Miss; destruct is; auto).
    assert (A : miss - real eps ∈ Miss ⊖ point eps) by auto.
    assert (B : miss - 1 / 2 ∈ Miss ⊖ I.fromZ bits 1 ⊘ I.fromZ bits 2) by auto. cbv zeta in E.
    pose proof (I.sign_strict_correct (Miss ⊖ point eps)) as Strict.
    pose proof (I.sign_large_correct (Miss ⊖ I.fromZ bits 1 ⊘ I.fromZ bits 2)) as Large.
    destruct I.sign_strict; try (apply Strict, proj2 in A; simpl in A; lra);
      destruct I.sign_large; try discriminate; specialize (Large _ B);
      first [injection Large | apply proj2 in Large; simpl in Large]; lra.
  Qed.

  Theorem refutes_true nodes eps :
    refutes nodes eps = true -> fails_on net (automaton_of c) (real eps) (root (trees_of nodes)).
  Proof.
    intros [(Admissible & Run & _ & X & Y)%root_stands [E|E]%either]%both; split; trivial;
      rewrite Run;
      [left | right]; eapply misses_true; eassumption.
  Qed.
End Precision.
End Evaluate.
