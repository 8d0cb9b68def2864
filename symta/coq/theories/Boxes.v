(* Bounds on a high-order unit's input when each child lies in a given region. *)

From Symta Require Import Sums Tables Intervals Regions Forms.

Fixpoint Products (End : edge -> bounds) (vs : list region) (js : list N) : bounds :=
  match vs, js with v :: vs, j :: js => End (edges v j) ⊗ Products End vs js | _, _ => one end.

Fixpoint Whole (Sum : region -> bounds) (vs : list region) : bounds :=
  match vs with [] => one | v :: vs => Sum v ⊗ Whole Sum vs end.

(* The products that are not listed rise with every activation, so their sum is extreme at corners. *)
Definition term_by_term (F : form) (vs : list region) : bounds :=
  let Unlisted End Sum := Whole Sum vs ⊖ add_up (terms F) (fun t => Products End vs (fst t)) in
  Offset F ⊕ (add_up (terms F) (fun '(js, (W, _)) => W ⊗ Products Value vs js)
              ⊕ Usual F ⊗ join (Unlisted Low LowTotal) (Unlisted High HighTotal)).

(* As a function of the bounds on T. Going term by term as well costs four times as much. *)
Definition estimate (thorough : bool) (F : form) (vs : list region) : bounds -> bounds :=
  let Listed := Offset F ⊕ add_up (terms F) (fun '(js, (_, C)) => C ⊗ Products Value vs js) in
  if thorough then let Z := term_by_term F vs in fun T => meet Z (Listed ⊕ Usual F ⊗ T)
  else fun T => Listed ⊕ Usual F ⊗ T.

Fixpoint sliced (cuts : list PrimFloat.float) (T : bounds) (test : bounds -> bool) : bool :=
  is_empty T ||| match cuts with
  | [] => test T
  | cut :: cuts =>
      let Below := meet T (at_most (point cut)) in
      (is_empty Below ||| test Below) &&& sliced cuts (meet T (at_least (point cut))) test
  end.

Lemma sliced_true cuts test t : forall T, t ∈ T -> sliced cuts T test = true ->
  exists Slice, t ∈ Slice /\ test Slice = true.
Proof.
  induction cuts as [|cut cuts IH]; intros T H [[]%(not_empty _ _ H)|E]%either; eauto.
  apply both in E as [Below Above]. pose proof (point_in cut) as C.
  destruct (Rle_dec t (real cut)) as [L|L].
  - pose proof (meet_in _ _ _ H (at_most_in _ _ _ C L)) as M.
    apply either in Below as [[]%(not_empty _ _ M)|]; eauto.
  - eapply IH, Above. apply meet_in; trivial. apply (at_least_in _ _ _ C). lra.
Qed.

Section Children.
  Variables (a : activation) (n : N).

  Lemma whole_in vs xs : Forall2 (sees a n) vs xs -> total n xs ∈ Whole Total vs.
  Proof. induction 1 as [|? ? ? ? H]; [apply one_in | apply mul_in; trivial; apply H]. Qed.

  Lemma products_in vs xs : Forall2 (sees a n) vs xs ->
    forall js, In js (tuples n (length xs)) -> product xs js ∈ Products Value vs js.
  Proof.
    induction 1 as [|? ? ? ? H]; intros js T; [apply one_in|].
    apply in_tuples_cons in T as (j & ks & -> & J & T). apply mul_in; auto. now apply H.
  Qed.

  Lemma corner_products vs xs : Forall2 (sees a n) vs xs -> exists los his,
    (length los = length xs /\ length his = length xs) /\
    (total n los ∈ Whole LowTotal vs /\ total n his ∈ Whole HighTotal vs) /\
    forall js, In js (tuples n (length xs)) ->
      product los js ∈ Products Low vs js /\ product his js ∈ Products High vs js /\
      0 <= product los js <= product xs js /\ product xs js <= product his js.
  Proof.
    induction 1 as [|v x vs xs H _ (los & his & [L L'] & [T T'] & IH)].
    - exists [], []. simpl. repeat split; (apply one_in || lra).
    - destruct (corners _ _ _ _ H) as (lo & hi & Lo & Hi & Ends). exists (lo :: los), (hi :: his).
      split; [simpl; auto|]. split; [split; now apply mul_in|].
      intros js (j & ks & -> & (? & ? & ?)%Ends & (? & ? & ?)%IH)%in_tuples_cons.
      cbn [product Products]. repeat split; (now apply mul_in) || nra.
  Qed.

  Lemma unlisted_products (keys : list (list N)) xs m :
    length xs = m -> NoDup keys -> incl keys (tuples n m) ->
    total n xs - sum keys (product xs)
    = Σ js in tuples n m, (if in_dec (list_eq_dec N.eq_dec) js keys then 0 else 1) * product xs js.
  Proof.
    intros <- D K. rewrite (by_total n xs keys _ 1); trivial; [|intros; now destruct in_dec].
    rewrite (sum_eq keys (fun js => _ * _) (fun js => - 1 * product xs js)), sum_scale; [ring|].
    intros js ?. destruct in_dec; [ring | easy].
  Qed.

  Lemma term_by_term_in vs xs F z : Forall2 (sees a n) vs xs -> computes n xs F z -> z
    ∈ term_by_term F vs.
  Proof.
    intros H (b & w & d & B & D & ->). apply add_in; trivial.
    rewrite (by_total n xs (keys F) w d) by apply D.
    replace (_ + _)
      with ((Σ js in keys F, w js * product xs js) + d * (total n xs - sum (keys F) (product xs))).
    2:{ rewrite (sum_eq _ (fun js => (_ - _) * _) (fun js =>
      w js * product xs js - d * product xs js)),
          sum_minus, sum_scale; intros; ring. }
    apply add_in; [|apply mul_in; [apply D|]].
    - apply (add_terms _ _ _ _ _ _ _ D). intros. apply mul_in; eauto using products_in.
    - destruct (corner_products _ _ H) as (los & his & [L L'] & [T T'] & Ends).
      apply between_in
        with (total n los - sum (keys F) (product los)) (total n his - sum (keys F) (product his)).
      1,2: apply sub_in; trivial; apply (add_terms _ _ _ _ _ _ _ D); intros; now apply Ends.
      rewrite !(unlisted_products _ _ (length xs)); trivial; try apply D.
      split; apply sum_le; intros js J%Ends; destruct in_dec; lra.
  Qed.

  Theorem estimate_in thorough vs xs F z T :
    Forall2 (sees a n) vs xs -> total n xs ∈ T -> computes n xs F z -> z ∈ estimate thorough F vs T.
  Proof.
    intros H HT C. pose proof (term_by_term_in _ _ _ _ H C).
    enough (z ∈ estimate false F vs T) by (destruct thorough; trivial; now apply meet_in).
    destruct C as (b & w & d & B & D & ->).
    rewrite (by_total n xs (keys F) w d), (Rplus_comm (d * _)), <- Rplus_assoc by apply D.
    apply add_in; [apply add_in; trivial | apply mul_in; trivial; apply D].
    apply (add_terms _ _ _ _ _ _ _ D). intros. apply mul_in; eauto using products_in.
  Qed.
End Children.
