(* Lemma 3: bounds on a high-order unit's input that need only the weight of the children's states. *)

From Symta Require Import Sums Tables Intervals Induction Regions Forms.

Section Bounds.
  Variable S : setting.

  Definition Defined := hull_if defined nothing (regions S) Total.
  Definition Undefined := hull_if (fun v => negb (defined v)) nothing (regions S) Total.
  Definition Ratio :=
    hull_if defined nothing (regions S) (fun v => one ⊕ Others v ⊘ X v (own (label v))).

  Definition Leak (F : form) : bounds :=
    add_up (terms F) (fun '(js, (_, C)) => C ⊗ hull zero js (Caps S)).

  (* The nested functions keep what does not depend on the unit, or on the weight. *)
  Definition when_defined (m : nat) : form -> bounds -> bounds :=
    let P := power (Own S) m in let Rho := power Ratio m ⊖ one in let T := power Defined m in
    fun F => let Stray := Rho ⊗ Range F in let Rest := Usual F ⊗ T ⊕ Leak F in
    fun W => Offset F ⊕ meet (P ⊗ (W ⊕ Stray)) (Rest ⊕ (W ⊖ Usual F) ⊗ P).

  Definition when_undefined (m : nat) : form -> bounds :=
    let T := Undefined ⊗ power (join Undefined Defined) (pred m) in
    fun F => Offset F ⊕ meet (Range F ⊗ T) (Usual F ⊗ T ⊕ Leak F).

  Variables (c : stored) (eps rw ra : R) (OK : sound c S eps rw ra).
  Let n := width c.

  Lemma defined_in r x : inside c S (Some r) x -> sum (range n) x ∈ Defined.
  Proof.
    intros (v & V & L & H).
    apply (hull_if_in _ _ _ _ _ v V); [unfold defined; now rewrite L | apply H].
  Qed.

  Lemma undefined_in x : inside c S None x -> sum (range n) x ∈ Undefined.
  Proof.
    intros (v & V & L & H).
    apply (hull_if_in _ _ _ _ _ v V); [unfold defined; now rewrite L | apply H].
  Qed.

  Lemma ratio_in r x : inside c S (Some r) x -> sum (range n) x / x (unit r) ∈ Ratio.
  Proof.
    intros H. destruct (own_in _ _ _ _ _ OK _ _ H) as (U & _ & Positive).
    destruct H as (v & V & L & H).
    apply (hull_if_in _ _ _ _ _ v V); unfold defined; rewrite L; trivial.
    pose proof (others_in _ _ _ _ H) as Low. rewrite L in Low. pose proof (x_in _ _ _ _ H _ U).
    rewrite (sum_without n _ _ U), Rdiv_plus_distr. unfold Rdiv at 1.
    rewrite Rinv_r by lra. enclose.
  Qed.

  Lemma children_in_cube rs xs : Forall2 (inside c S) rs xs -> Forall in_cube xs.
  Proof. induction 1; eauto using inside_cube. Qed.

  (* Any product but that of the children's own units has a factor that should be low. *)
  Lemma stray_product rs xs js : Forall2 (inside c S) rs xs -> In js (tuples n (length xs)) ->
    map unit_of rs <> map Some js -> product xs js ∈ hull zero js (Caps S).
  Proof.
    intros H T D.
    enough (exists j, In j js /\ product xs js ∈ Caps S j) as (j & ? & ?) by eauto using hull_in.
    revert js T D. induction H as [|r x rs xs Hx H IH]; intros js T D; [now destruct T as [<-|[]]|].
    apply in_tuples_cons in T as (j & ks & -> & J & T). cbn [product].
    pose proof (inside_cube _ _ _ _ Hx j).
    pose proof (product_in_cube xs ks (children_in_cube _ _ H)).
    pose proof (caps_in _ _ _ _ _ OK _ _ j Hx J) as Cap. unfold without in Cap. destruct is eqn:E.
    - destruct (IH ks T) as (k & K & P).
      + contradict D. simpl. rewrite D. destruct (unit_of r); [apply N.eqb_eq in E|]; now subst.
      + exists k. split; [now right|]. apply (convex _ 0 _ _ (caps_zero _ _ _ _ _ OK k) P). nra.
    - exists j. split; [now left|]. apply (convex _ 0 _ _ (caps_zero _ _ _ _ _ OK j) Cap). nra.
  Qed.

  Lemma own_product rs xs : Forall2 (inside c S) rs xs -> forall qs, map unit_of rs = map Some qs ->
    let m := length xs in
    In qs (tuples n m) /\ product xs qs ∈ power (Own S) m /\ total n xs ∈ power Defined m /\
    exists ratio, ratio ∈ power Ratio m /\ total n xs = ratio * product xs qs.
  Proof.
    induction 1 as [|r x rs xs Hx _ IH]; intros [|q qs] E; try discriminate.
    - simpl. split; [|split; [|split]]; enclose. exists 1. split; [enclose | ring].
    - destruct r as [r|]; [injection E as <- E | discriminate].
      destruct (IH qs E) as ([L T]%in_tuples & P & Tot & ratio & Rho & Eq).
      destruct (own_in _ _ _ _ _ OK _ _ Hx) as (U & O & Positive).
      pose proof (defined_in _ _ Hx). pose proof (ratio_in _ _ Hx).
      cbn [length product total power]. split; [apply in_tuples; simpl; auto|].
      do 2 (split; [enclose|]).
      exists (sum (range n) x / x (unit r) * ratio). split; [enclose|]. rewrite Eq. field. lra.
  Qed.

  Theorem when_defined_in rs xs qs F z W :
    Forall2 (inside c S) rs xs -> map unit_of rs = map Some qs -> computes n xs F z ->
    (forall w, w ∈ Weight F qs -> (~ In qs (keys F) -> w ∈ Usual F) -> w ∈ W) ->
    z ∈ when_defined (length xs) F W.
  Proof.
    intros H E (b & w & d & B & D & ->) Covers.
    destruct (own_product _ _ H _ E) as (Q & P & T & ratio & Rho & Eq).
    pose proof (usual_in _ _ _ _ _ D) as Hd. destruct (range_in _ _ _ _ _ D) as [Zero V].
    assert (Hw : w qs ∈ W)
      by (apply Covers; [apply D | intros K; now rewrite (unlisted _ _ _ _ _ D)]).
    set (stray := fun js => if same_tuple js qs then 0 else product xs js).
    assert (Apart : forall u : list N -> R, Σ js in tuples n (length xs), u js * product xs js
      = u qs * product xs qs + Σ js in tuples n (length xs), u js * stray js).
    { intros u. rewrite (sum_tuples_apart _ _ _ _ Q). f_equal. apply sum_eq. intros js _.
      unfold stray. destruct same_tuple; ring. }
    assert (Strays : sum (tuples n (length xs)) stray = total n xs - product xs qs).
    { rewrite <- sum_products, (sum_tuples_apart _ _ _ (product xs) Q). fold stray. ring. }
    apply add_in; trivial. rewrite Apart. apply meet_in.
    - destruct (weighted_mean (tuples n (length xs)) w stray (Range F)) as (v & Hv & ->); trivial.
      { intros js _. split; trivial. unfold stray. destruct same_tuple; [lra|].
        eapply product_in_cube, children_in_cube, H. }
      replace (_ + _) with (product xs qs * (w qs + (ratio - 1) * v)) by (rewrite Strays, Eq; ring).
      enclose.
    - replace (_ + _) with (d * total n xs + (Σ js in keys F,
        (w js - d) * stray js) + (w qs - d) * product xs qs).
      + apply add_in; [apply add_in|]; [enclose| |enclose]. apply (add_terms _ _ _ _ _ _ _ D).
        intros js ? C J _ HC. apply mul_in; trivial. unfold stray.
        destruct (same_tuple_spec js qs) as [|Other]; [apply hull_start, zero_in|].
        apply (stray_product rs); trivial. rewrite E. contradict Other.
        apply (f_equal (map (or_else 0%N))) in Other. now rewrite !map_map, !map_id in Other.
      + rewrite <- (sum_support (tuples n (length xs)) (keys F)); try apply D;
          try apply tuples_distinct.
        * rewrite (sum_eq _ _ (fun js => w js * stray js - d * stray js)), sum_minus,
            sum_scale, Strays;
            intros; ring.
        * intros js ? ?. rewrite (unlisted _ _ _ _ _ D); trivial. ring.
  Qed.

  Lemma undefined_total rs xs : Forall2 (inside c S) rs xs ->
    let Any := join Undefined Defined in
    total n xs ∈ power Any (length xs) /\
    (In None rs -> exists a b, a ∈ Undefined /\ b ∈ power Any (pred (length xs)) /\
      total n xs = a * b).
  Proof.
    induction 1 as [|r x rs xs Hx H [All IH]]; [split; [apply one_in | easy]|].
    assert (sum (range n) x ∈ join Undefined Defined)
      by (destruct r; eauto using join_left, join_right, defined_in, undefined_in).
    cbn [length total power pred]. split; [enclose|]. intros [->|Later].
    - eauto 6 using undefined_in.
    - destruct (IH Later) as (a & b & A & B & ->). exists a, (sum (range n) x * b).
      destruct H; [easy|]. split; [trivial | split; [now apply mul_in | ring]].
  Qed.

  Theorem when_undefined_in rs xs F z :
    Forall2 (inside c S) rs xs -> In None rs -> computes n xs F z -> z
      ∈ when_undefined (length xs) F.
  Proof.
    intros H Missing (b & w & d & B & D & ->).
    destruct (proj2 (undefined_total _ _ H) Missing) as (t & u & T & U & Eq).
    pose proof (usual_in _ _ _ _ _ D) as Hd. destruct (range_in _ _ _ _ _ D) as [Zero V].
    apply add_in; trivial. apply meet_in.
    - destruct (weighted_mean (tuples n (length xs)) w (product xs) (Range F))
        as (v & Hv & ->); trivial.
      + intros js _. split; trivial. eapply product_in_cube, children_in_cube, H.
      + rewrite sum_products, Eq. enclose.
    - rewrite (by_total n xs (keys F) w d), Eq by apply D. apply add_in; [enclose|].
      apply (add_terms _ _ _ _ _ _ _ D). intros js ? C J _ HC. apply mul_in; trivial.
      apply (stray_product rs); trivial. intros E. apply (in_map unit_of) in Missing.
      rewrite E in Missing. now apply in_map_iff in Missing as (? & ? & _).
  Qed.
End Bounds.
