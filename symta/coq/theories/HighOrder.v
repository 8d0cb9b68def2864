(* The obligations of one symbol of a high-order network. *)

From Symta Require Import Sums Tables Intervals Induction Regions Forms ClosedForm Boxes.

(* Which tuples are visited region by region. Lemma 3 covers the others. *)
Inductive visit := Everything | Ruled | Nothing.

(* A region serves all the moves into its state, whatever they put out. *)
Definition silent : option move -> option move :=
  option_map (fun r => Move (state r) (unit r) None).

Definition by_state (S : setting) : bool :=
  all (regions S) (fun v => match label v with Some r => (unit r =? state r)%N | None => true end).

Section Symbol.
  Variables (c : stored) (S : setting) (m : nat) (F G : N -> form) (rule : list N -> option move).

  Definition meets (r : option move) (Z Y : N -> bounds) (Sum : bounds) : bool :=
    lands S (silent r) Z Sum &&& outputs_right S r Y.

  Definition meets_apart r (Z Y : N -> bounds) : bool :=
    meets r Z Y (Z (own (silent r)) ⊕ Z (partner S)).

  Definition visited (cuts : list PrimFloat.float) : list region -> bool :=
    let has_pairs := (partner S <? width c)%N in
    let pairs := memo (if has_pairs then width c else 0%N) (fun i =>
      paired (width c) m (F i) (F (partner S))) in
    fun vs =>
      let r := step rule (map label vs) in
      let Sum := if has_pairs then estimate false (pairs (own (silent r))) vs else fun _ =>
        anything in
      let attempt thorough :=
        let Z := memo (width c) (fun i => estimate thorough (F i) vs) in
        let Y := memo (outputs c) (fun i => estimate thorough (G i) vs) in
        sliced cuts (Whole Total vs) (fun T => meets r (fun i => Z i T) (fun i => Y i T) (Sum T)) in
      attempt false ||| attempt true.

  Definition all_tuples : (list N -> bool) -> bool := every (repeat (units S) m).

  (* The weights of the tuples to which no rule applies. *)
  Definition Unruled (ruled : list N -> bool) (U : form) : bounds :=
    let listed := index (map (fun js => (js, tt)) (keys U)) in
    hull_if (fun js => negb (ruled js))
      (if all_tuples (fun js => ruled js
        ||| if listed js then true else false) then nothing else Usual U)
      (keys U) (Weight U).

  Definition in_closed_form (table : table move) (each_rule : (list N -> bool) -> list N -> bool) :
    bool :=
    let find := index table in let ruled js := if find js then true else false in
    let bound := when_defined S m in
    let Z := memo (width c) (fun i => bound (F i)) in let Y :=
      memo (outputs c) (fun i => bound (G i)) in
    let at_weights r (W : form -> bounds) :=
      meets_apart r (fun i => Z i (W (F i))) (fun i => Y i (W (G i))) in
    ((m =? 0) ||| is_empty (Undefined S)
     ||| let bound :=
       when_undefined S m in meets_apart None (fun i => bound (F i)) (fun i => bound (G i)))
    &&& (negb (m =? 0) &&& is_empty (Defined S)
         ||| all table (fun '(qs, _) =>
           each_rule (fun qs => at_weights (rule qs) (fun U => Weight U qs)) qs)
             &&& (all_tuples ruled ||| at_weights (sink c) (Unruled ruled))).
End Symbol.

Definition high_order_symbol (c : stored) (S : setting) (how : visit) cuts (s : symbol) : bool :=
  let m := arity s in let rule := rule_of c s in
  let F := forms c S s State in let G := forms c S s Output in
  let test := visited c S m F G rule cuts in
  match how with
  | Everything => every (repeat (regions S) m) test
  | Ruled => in_closed_form c S m F G rule (rules s)
      (fun _ qs => every (map (fun q => filter (has_state q) (regions S)) qs) test)
  | Nothing => in_closed_form c S m F G rule (rules s) (fun by_lemma => by_lemma)
  end.

Section Soundness.
  Variables (c : stored) (S : setting) (eps rw ra : R) (OK : sound c S eps rw ra).
  Variables (F G : N -> form) (xs : list vector) (z y : vector).
  Hypothesis Fz : forall i, computes (width c) xs (F i) (z i).
  Hypothesis Gy : forall i, computes (width c) xs (G i) (y i).

  Definition fit (r : option move) : Prop :=
    inside c S (silent r) (fun i => sigmoid (squash c) (z i)) /\
    one_hot eps (outputs c) (fun i => sigmoid (squash c) (y i)) (output_of r).

  Lemma meets_fit r Z Y Sum : meets S r Z Y Sum = true ->
    (forall i, z i ∈ Z i) -> (forall i, y i ∈ Y i) ->
    ((partner S < width c)%N -> z (own (silent r)) + z (partner S) ∈ Sum) -> fit r.
  Proof. intros [L O]%both ? ? ?. split; [eapply lands_inside, L | eapply OK, O]; eauto. Qed.

  Lemma meets_apart_fit r Z Y : meets_apart S r Z Y = true ->
    (forall i, z i ∈ Z i) -> (forall i, y i ∈ Y i) -> fit r.
  Proof. intros H ? ?. apply (meets_fit _ _ _ _ H); enclose. Qed.

  Lemma visited_fit rule cuts vs : Forall2 (sees (squash c) (width c)) vs xs ->
    visited c S (length xs) F G rule cuts vs = true -> fit (step rule (map label vs)).
  Proof.
    intros H [E|E]%either; apply (sliced_true _ _ _ _ (whole_in _ _ _ _ H)) in E as (T & HT & E);
      apply (meets_fit _ _ _ _ E); [| |intros ->%N.ltb_lt| | |intros ->%N.ltb_lt]; intros;
      rewrite memo_eq; eapply estimate_in; eauto using paired_computes.
  Qed.

  Hypothesis ByState : by_state S = true.

  Lemma units_are_states rs qs : Forall2 (inside c S) rs xs -> states_of rs = Some qs ->
    map unit_of rs = map Some qs.
  Proof.
    intros H E%states_of_some. clear Fz Gy. revert xs H.
    induction E as [|r q rs qs E _ IH]; trivial.
    intros ? H. inversion_clear H as [|? ? ? ? (v & V & L & _) Rest]. simpl. rewrite (IH _ Rest).
    apply (all_true _ _ ByState) in V. rewrite L in V. destruct r; [|easy]. simpl.
    apply N.eqb_eq in V.
    now rewrite V, <- E.
  Qed.

  Lemma closed_form_fit s rs each_rule : let rule := rule_of c s in
    Forall2 (inside c S) rs xs ->
    (forall by_lemma qs, states_of rs = Some qs -> (by_lemma qs = true -> fit (rule qs)) ->
       each_rule by_lemma qs = true -> fit (rule qs)) ->
    in_closed_form c S (length xs) F G rule (rules s) each_rule = true -> fit (step rule rs).
  Proof.
    intros rule H Each [Undef Def]%both. unfold step. destruct (states_of rs) as [qs|] eqn:E.
    - pose proof (units_are_states _ _ H E) as Units.
      destruct (own_product _ _ _ _ _ OK _ _ H _ Units) as [Q _].
      apply either in Def as [[Inner Empty]%both|[Rules Rest]%both].
      { destruct H as [|[r|] x ? ? Hx]; try easy.
        destruct (not_empty _ _ (defined_in _ _ _ _ Hx) Empty). }
      destruct (index (rules s) qs) as [r|] eqn:L.
      + rewrite index_eq in L. apply lookup_some, (all_true _ _ Rules) in L. revert L.
        apply Each; trivial.
        intros L. apply (meets_apart_fit _ _ _ L); intros; rewrite memo_eq;
          eapply when_defined_in; eauto.
      + unfold all_tuples in Rest. rewrite (units_eq _ _ _ _ _ OK) in Rest.
        apply either in Rest as [Complete|Sink].
        { apply (every_tuple _ _ _ _ Q) in Complete. cbv beta in Complete.
          now rewrite L in Complete. }
        unfold rule, rule_of. rewrite L.
        set (ruled := fun js => if index (rules s) js then true else false) in *.
        assert (forall U w, w ∈ Weight U qs -> (~ In qs (keys U) -> w ∈ Usual U) ->
          w ∈ Unruled S (length xs) ruled U).
        { intros U w W D. destruct (in_dec (list_eq_dec N.eq_dec) qs (keys U)) as [K|K].
          - apply (hull_if_in _ _ _ _ _ qs K); trivial. unfold ruled. now rewrite L.
          - apply hull_start. case_of All; auto. unfold all_tuples in All.
            rewrite (units_eq _ _ _ _ _ OK) in All. apply (every_tuple _ _ _ _ Q) in All.
            unfold ruled in All. rewrite L, index_eq, lookup_none in All; [easy|].
            now rewrite map_map, map_id. }
        apply (meets_apart_fit _ _ _ Sink); intros; rewrite memo_eq; eapply when_defined_in; eauto.
    - apply states_of_none in E. apply either in Undef as [[Leaf|Empty]%either|Undef].
      + now destruct H.
      + destruct (proj2 (undefined_total _ _ _ _ H) E) as (t & _ & T & _).
        destruct (not_empty _ _ T Empty).
      + apply (meets_apart_fit _ _ _ Undef); intros; eapply when_undefined_in; eauto.
  Qed.
End Soundness.

Lemma step_silent rule rs : step rule (map silent rs) = step rule rs.
Proof.
  unfold step. replace (states_of (map silent rs)) with (states_of rs); trivial.
  induction rs as [|[r|] rs IH]; simpl; now rewrite ?IH.
Qed.

Theorem high_order_preserves c S eps rw ra w how cuts :
  kind c = HighOrder -> sound c S eps rw ra -> by_state S = true ->
  (forall k, Rabs (w k - weight (network_of c) k) <= rw) ->
  (forall s, In s (symbols c) -> high_order_symbol c S how cuts s = true) ->
  preserved (network_of c) (automaton_of c) eps ra w (fun r => inside c S (silent r)).
Proof.
  intros Kind OK ByState Moved Checked f rs xs xs' (Test%Checked & Rank & ->)%symbol_at Inside Near.
  unfold state_input, output_input. cbn [architecture g n_Y network_of].
  rewrite Kind, <- step_silent.
  rewrite (Forall2_same_length _ _ _ Inside) in Rank.
  assert (H : Forall2 (inside c S) (map silent rs) xs)
    by (clear - Inside; induction Inside; simpl; auto).
  pose proof (fun l i => forms_compute c S eps rw ra w f _ xs xs' l i OK Moved H Near Rank)
    as Forms.
  unfold high_order_symbol in Test. rewrite Rank in Test. set (rule := rule_of c _) in *.
  enough (fit c S eps (high_order (network_of c) w State f xs')
    (high_order (network_of c) w Output f xs')
    (step rule (map silent rs))) as [? ?] by auto.
  destruct (regions_of_children _ _ _ _ H) as (vs & Vs & Labels & Sees).
  pose proof (visited_fit _ _ _ _ _ OK _ _ _ _ _ (Forms State) (Forms Output) rule cuts vs Sees)
    as Visited.
  rewrite Labels in Visited. destruct how.
  2,3: revert Test;
    apply (closed_form_fit _ _ _ _ _ OK _ _ _ _ _ (Forms State) (Forms Output)); auto.
  - apply Visited, (every_repeat _ _ _ Vs). now rewrite (Forall2_same_length _ _ _ Sees).
  - intros _ qs E _ Test. unfold step in Visited. rewrite E in Visited. apply Visited.
    revert Test. apply every_true. rewrite <- Labels in E. apply states_of_some in E. clear - E Vs.
    revert qs E. induction vs as [|v vs IH]; intros qs E; inversion_clear E as [|? q ? ? Q];
      constructor.
    + apply filter_In. split; [auto with datatypes|]. unfold has_state. rewrite Q. apply N.eqb_refl.
    + eauto with datatypes.
Qed.
