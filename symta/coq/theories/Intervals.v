(* Interval arithmetic on primitive floats, from the Interval library, for real numbers only. *)

From Coq Require Import Floats.
From Interval Require Import Xreal Basic Interval Float_full Primitive_ops.
From Symta Require Import Sums Tables Sigmoids.

Module F := PrimitiveFloat.
Module I := FloatIntervalFull F.

Definition bounds := I.type.
Definition encloses (X : bounds) (x : R) : Prop := contains (I.convert X) (Xreal x).
Notation "x ∈ X" := (encloses X x) (at level 70).

Definition bits := F.PtoP 53.
Definition add : bounds -> bounds -> bounds := fun X Y => I.add bits X Y.
Definition sub : bounds -> bounds -> bounds := fun X Y => I.sub bits X Y.
Definition mul : bounds -> bounds -> bounds := fun X Y => I.mul bits X Y.
Definition div : bounds -> bounds -> bounds := fun X Y => I.div bits X Y.
Definition neg : bounds -> bounds := I.neg.
Definition abs : bounds -> bounds := I.abs.
Definition meet : bounds -> bounds -> bounds := I.meet.
Definition join : bounds -> bounds -> bounds := I.join.
Definition subset : bounds -> bounds -> bool := I.subset.
Definition is_empty : bounds -> bool := I.is_empty.
Definition at_most : bounds -> bounds := I.lower_extent.
Definition at_least : bounds -> bounds := I.upper_extent.
Definition integer : Z -> bounds := I.fromZ bits.
Definition nothing : bounds := I.empty.
Definition anything : bounds := I.whole.
Definition zero : bounds := I.zero.
Definition one := integer 1.

Definition point (a : PrimFloat.float) : bounds := if F.real a then I.bnd a a else zero.
Definition span (a b : PrimFloat.float) : bounds :=
  if F.real a &&& F.real b then I.bnd a b else nothing.
Definition from (a : PrimFloat.float) : bounds := if F.real a then I.bnd a nan else nothing.
Definition negative (X : bounds) : bool := match I.sign_strict X with Xlt => true | _ => false end.

Infix "⊕" := add (at level 50, left associativity).
Infix "⊖" := sub (at level 50, left associativity).
Infix "⊗" := mul (at level 40, left associativity).
Infix "⊘" := div (at level 40, left associativity).

Section Operations.
  Variables (X Y : bounds) (x y : R).
  Hypotheses (Hx : x ∈ X) (Hy : y ∈ Y).

  Lemma add_in : x + y ∈ X ⊕ Y. Proof. exact (I.add_correct bits _ _ _ _ Hx Hy). Qed.
  Lemma sub_in : x - y ∈ X ⊖ Y. Proof. exact (I.sub_correct bits _ _ _ _ Hx Hy). Qed.
  Lemma mul_in : x * y ∈ X ⊗ Y. Proof. exact (I.mul_correct bits _ _ _ _ Hx Hy). Qed.
  Lemma neg_in : - x ∈ neg X. Proof. exact (I.neg_correct _ _ Hx). Qed.
  Lemma abs_in : Rabs x ∈ abs X. Proof. exact (I.abs_correct _ _ Hx). Qed.
  Lemma exp_in : exp x ∈ I.exp bits X. Proof. exact (I.exp_correct bits _ _ Hx). Qed.
  Lemma atan_in : atan x ∈ I.atan bits X. Proof. exact (I.atan_correct bits _ _ Hx). Qed.
  Lemma at_most_in : y <= x -> y ∈ at_most X. Proof. exact (I.lower_extent_correct _ _ _ Hx). Qed.
  Lemma at_least_in : x <= y -> y ∈ at_least X. Proof. exact (I.upper_extent_correct _ _ _ Hx). Qed.
  Lemma subset_in : subset X Y = true -> x ∈ Y. Proof. exact (I.subset_correct _ _ _ Hx). Qed.
  Lemma not_empty : is_empty X = true -> False. Proof. exact (I.is_empty_correct _ _ Hx). Qed.
  Lemma meet_in : x ∈ Y -> x ∈ meet X Y. Proof. exact (I.meet_correct _ _ _ Hx). Qed.
  Lemma join_left : x ∈ join X Y. Proof. apply I.join_correct. now left. Qed.
  Lemma join_right : y ∈ join X Y. Proof. apply I.join_correct. now right. Qed.

  Lemma div_in : x / y ∈ X ⊘ Y.
  Proof.
    pose proof (I.div_correct bits _ _ _ _ Hx Hy) as H. unfold encloses, div.
    cbn [Xdiv Xbind2] in H. unfold Xdiv' in H. destruct is_zero; trivial.
    now destruct I.convert in *.
  Qed.

  Lemma negative_true : negative X = true -> x < 0.
  Proof.
    unfold negative. pose proof (I.sign_strict_correct X) as H.
    destruct I.sign_strict; try easy. intros _. apply (H _ Hx).
  Qed.
End Operations.

Lemma convex X a b x : a ∈ X -> b ∈ X -> a <= x <= b -> x ∈ X.
Proof. intros A B. exact (contains_connected _ a b A B x). Qed.

Lemma between_in A B a b x : a ∈ A -> b ∈ B -> a <= x <= b -> x ∈ join A B.
Proof. intros Ha Hb. apply convex; [now apply join_left | now apply join_right]. Qed.

Lemma integer_in k : IZR k ∈ integer k. Proof. apply I.fromZ_correct. Qed.
Lemma one_in : 1 ∈ one. Proof. apply integer_in. Qed.
Lemma anything_in x : x ∈ anything. Proof. apply I.whole_correct. Qed.
Lemma pi_in : PI ∈ I.pi bits. Proof. apply I.pi_correct. Qed.
Lemma zero_in : 0 ∈ zero. Proof. unfold encloses, zero. rewrite I.zero_correct. simpl. lra. Qed.

Lemma real_spec a : if F.real a then F.toX a = Xreal (real a) else real a = 0.
Proof.
  rewrite F.real_correct. unfold F.toX, F.toF, real. destruct Prim2SF as [| | |s m e]; try easy.
  cbn [FtoX]. rewrite FtoR_split. unfold Defs.F2R. rewrite Raux.bpow_powerRZ. now destruct s.
Qed.

Lemma valid_ends a : F.toX a = Xreal (real a) -> I.valid_lb a /\ I.valid_ub a.
Proof. intros H. split; [apply I.valid_lb_real | apply I.valid_ub_real]; cbn; now rewrite H. Qed.

Lemma point_in a : real a ∈ point a.
Proof.
  unfold point. pose proof (real_spec a) as H. destruct F.real; [|rewrite H; apply zero_in].
  unfold encloses. rewrite I.bnd_correct by now apply valid_ends.
  change I.F.toX with F.toX. rewrite H. simpl. lra.
Qed.

Lemma span_ends a b x : x ∈ span a b -> real a <= x <= real b.
Proof.
  unfold span. pose proof (real_spec a) as A. pose proof (real_spec b) as B.
  destruct (F.real a), (F.real b); try now intros H%I.empty_correct.
  unfold encloses. rewrite I.bnd_correct by now apply valid_ends.
  change I.F.toX with F.toX. now rewrite A, B.
Qed.

Lemma from_end a x : x ∈ from a -> real a <= x.
Proof.
  unfold from. pose proof (real_spec a) as A. destruct F.real; [|now intros H%I.empty_correct].
  unfold encloses. rewrite I.bnd_correct; [|now apply valid_ends|reflexivity].
  change I.F.toX with F.toX. rewrite A. now intros [H _].
Qed.

Definition ordered (a b : PrimFloat.float) : bool := subset (point b) (from a).

Lemma ordered_true a b : ordered a b = true -> real a <= real b.
Proof. intros H. eapply from_end, subset_in, H. apply point_in. Qed.

Lemma real_zero : real 0 = 0. Proof. reflexivity. Qed.

Global Opaque add sub mul div neg abs meet join subset is_empty at_most at_least integer nothing
  anything zero one point span from negative ordered encloses.

Create HintDb enclosure discriminated.
#[export] Hint Resolve add_in sub_in mul_in div_in neg_in abs_in integer_in one_in zero_in
  anything_in point_in : enclosure.
Ltac enclose := auto 12 with enclosure nocore; auto with enclosure.

(** * Sums, powers and hulls *)

Fixpoint add_up {A} (l : list A) (F : A -> bounds) : bounds :=
  match l with [] => zero | a :: l => F a ⊕ add_up l F end.

Lemma add_up_in {A} (l : list A) f F : (forall a, In a l -> f a ∈ F a) -> sum l f ∈ add_up l F.
Proof. induction l; simpl; auto with enclosure. Qed.

Lemma add_up_map {A B} (h : A -> B) l F : add_up (map h l) F = add_up l (fun a => F (h a)).
Proof. induction l; simpl; congruence. Qed.

Fixpoint power (X : bounds) (m : nat) : bounds := match m with O => one | S k => X ⊗ power X k end.

Lemma power_in X x m : x ∈ X -> x ^ m ∈ power X m.
Proof. induction m; simpl; auto with enclosure. Qed.
#[export] Hint Resolve power_in : enclosure.

Fixpoint hull {A} (start : bounds) (l : list A) (F : A -> bounds) : bounds :=
  match l with [] => start | a :: l => hull (join start (F a)) l F end.

Lemma hull_start {A} x S (l : list A) F : x ∈ S -> x ∈ hull S l F.
Proof. revert S. induction l; simpl; auto using join_left. Qed.

Lemma hull_in {A} x S (l : list A) F a : In a l -> x ∈ F a -> x ∈ hull S l F.
Proof.
  revert S. induction l; [easy|]. intros S [->|] ?; simpl; auto using hull_start, join_right.
Qed.

Lemma largest {A} (l : list A) f X least : least ∈ X -> (forall a, In a l -> f a ∈ X) ->
  exists t, t ∈ X /\ least <= t /\ forall a, In a l -> f a <= t.
Proof.
  intros L. induction l as [|a l IH]; intros H;
    [exists least; repeat split; trivial; (lra || easy)|].
  destruct IH as (t & T & Least & M); [auto with datatypes|]. exists (Rmax (f a) t). repeat split.
  - apply Rmax_case; auto with datatypes.
  - eapply Rle_trans, Rmax_r; trivial.
  - intros b [<-|B%M]; [apply Rmax_l | eapply Rle_trans, Rmax_r; trivial].
Qed.

Lemma weighted_mean {A} (l : list A) w P V : 0 ∈ V -> (forall a, In a l -> w a ∈ V /\ 0 <= P a) ->
  exists v, v ∈ V /\ Σ a in l, w a * P a = v * sum l P.
Proof.
  intros Z. induction l as [|a l IH]; intros H; [exists 0; split; trivial; simpl; ring|].
  destruct IH as (v & Hv & E); [auto with datatypes|]. destruct (H a) as [W Pa]; [now left|].
  assert (S : 0 <= sum l P) by (apply sum_nonneg; intros; apply H; now right).
  simpl. rewrite E. destruct Pa as [Pa|<-]; [|exists v; split; trivial; ring].
  set (u := (w a * P a + v * sum l P) / (P a + sum l P)).
  assert (U : w a * P a + v * sum l P = u * (P a + sum l P)) by (unfold u; field; lra).
  exists u. split; trivial. clearbody u.
  destruct (Rle_dec v (w a)); [apply (convex V v (w a)) | apply (convex V (w a) v)];
    trivial; split; nra.
Qed.

Definition give_or_take (S : bounds) : bounds := join (neg S) S.

Lemma give_or_take_in S s x : s ∈ S -> Rabs x <= s -> x ∈ give_or_take S.
Proof. intros H B%Rabs_between. apply (between_in _ _ (- s) s); enclose. Qed.

(** * The activations *)

Definition two := integer 2.
Definition unit_interval := join zero one.

Lemma unit_interval_in x : 0 <= x <= 1 -> x ∈ unit_interval.
Proof. apply between_in; enclose. Qed.

(* Far to the left the formulas are rearranged so as not to cancel: eps may be 1e-300. *)
Definition enclosure_of (a : activation) (Z : bounds) : bounds :=
  let logistic Z := one ⊘ (one ⊕ I.exp bits (neg Z)) in
  meet unit_interval match a with
  | Logistic => logistic Z
  | Tanh => logistic (Z ⊕ Z)
  | Arctan => if negative Z then I.atan bits (one ⊘ neg Z) ⊘ I.pi bits
              else one ⊘ two ⊕ I.atan bits Z ⊘ I.pi bits
  | Softsign => if negative Z then one ⊘ (two ⊗ (one ⊖ Z)) else (one ⊕ Z ⊘ (one ⊕ abs Z)) ⊘ two
  | HardSigmoid =>
      let Y := (Z ⊕ integer 3) ⊘ integer 6 in
      meet (at_most (join Y zero)) (at_least (join Y one))
  end.

Lemma enclosure_of_in a Z z : z ∈ Z -> sigmoid a z ∈ enclosure_of a Z.
Proof.
  intros H. apply meet_in; [apply unit_interval_in, sigmoid_range, sigmoid_is_sigmoid|].
  pose proof exp_in. pose proof atan_in. pose proof pi_in. unfold two.
  destruct a; rewrite ?tanh_logistic; cbn [sigmoid].
  - enclose.
  - enclose.
  - destruct (negative Z) eqn:E; [apply (negative_true _ _ H) in E | enclose].
    replace (_ + _) with (atan (1 / - z) / PI); [enclose|].
    unfold Rdiv at 2. rewrite Rmult_1_l, atan_inv, atan_opp by lra. field. apply PI_neq0.
  - destruct (negative Z) eqn:E; [apply (negative_true _ _ H) in E | enclose].
    rewrite Rabs_left by trivial. replace (_ / 2) with (1 / (2 * (1 - z))) by (field; lra). enclose.
  - set (Y := _ ⊘ _). set (y := z / 6 + 1 / 2).
    assert (Hy : y ∈ Y) by (replace y with ((z + 3) / 6) by (unfold y; lra); unfold Y; enclose).
    apply meet_in.
    + apply at_most_in with (Rmax 0 y);
        [apply Rmax_case; auto using join_left, join_right, zero_in|].
      apply Rle_max_compat_l, Rmin_r.
    + apply at_least_in with (Rmin 1 y); [|apply Rmax_r].
      apply Rmin_case; auto using join_left, join_right, one_in.
Qed.
