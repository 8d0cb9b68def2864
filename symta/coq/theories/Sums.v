(* Finite sums, and sums of products over tuples. Lemma 1 over the reals is [drift]. *)

From Coq Require Export Bool List NArith Reals Lia Lra Psatz.
From Coq Require FinFun.
From Symta Require Export Stored.
Export ListNotations.

Lemma in_range n j : In j (range n) <-> (j < n)%N.
Proof.
  unfold range. rewrite in_map_iff. split.
  - intros (k & <- & H%in_seq). lia.
  - exists (N.to_nat j). rewrite in_seq. lia.
Qed.

Lemma range_distinct n : NoDup (range n).
Proof. apply FinFun.Injective_map_NoDup; [exact Nat2N.inj | apply seq_NoDup]. Qed.

Lemma in_tuples n m js : In js (tuples n m) <-> length js = m /\ Forall (fun j => (j < n)%N) js.
Proof.
  revert js. induction m as [|m IH]; intros js; simpl.
  - destruct js; intuition (discriminate || auto).
  - rewrite in_flat_map. split.
    + intros (j & Hj%in_range & (ks & <- & [<- H]%IH)%in_map_iff). auto.
    + intros [L H]. destruct H as [|j ks Hj H]; [discriminate|]. exists j. rewrite in_range.
      split; trivial.
      apply in_map, IH. auto.
Qed.

Lemma in_tuples_cons n m js :
  In js (tuples n (S m)) -> exists j ks, js = j :: ks /\ (j < n)%N /\ In ks (tuples n m).
Proof. intros (j & Hj%in_range & (ks & <- & H)%in_map_iff)%in_flat_map. eauto. Qed.

Lemma tuples_distinct n m : NoDup (tuples n m).
Proof.
  induction m as [|m IH]; simpl; [repeat constructor; auto|].
  induction (range_distinct n) as [|j l Hj _ Hl]; simpl; [constructor|].
  revert Hl. generalize (tuples n m) at 1 3. intros rest Hl.
  induction IH as [|t ts Ht _ Hts]; simpl; trivial. constructor; trivial.
  intros [(u & [= ->] & ?)%in_map_iff |
    (k & ? & (u & [= -> _] & _)%in_map_iff)%in_flat_map]%in_app_or;
    tauto.
Qed.

Lemma Rabs_between x r : Rabs x <= r <-> - r <= x <= r.
Proof. split_Rabs; lra. Qed.

Section Sum.
  Context {A : Type}.
  Implicit Types (l : list A) (f h : A -> R).

  Lemma sum_le l f h : (forall a, In a l -> f a <= h a) -> sum l f <= sum l h.
  Proof. induction l; simpl; intros; [lra | apply Rplus_le_compat; auto]. Qed.

  Lemma sum_eq l f h : (forall a, In a l -> f a = h a) -> sum l f = sum l h.
  Proof. induction l; simpl; intros; f_equal; auto. Qed.

  Lemma sum_plus l f h : Σ a in l, (f a + h a) = sum l f + sum l h.
  Proof. induction l; simpl; lra. Qed.

  Lemma sum_minus l f h : Σ a in l, (f a - h a) = sum l f - sum l h.
  Proof. induction l; simpl; lra. Qed.

  Lemma sum_scale l c f : Σ a in l, c * f a = c * sum l f.
  Proof. induction l; simpl; lra. Qed.

  Lemma sum_scale_r l c f : Σ a in l, f a * c = sum l f * c.
  Proof. induction l; simpl; lra. Qed.

  Lemma sum_const l c : Σ a in l, c = INR (length l) * c.
  Proof. induction l; cbn [sum length]; rewrite ?S_INR; simpl; lra. Qed.

  Lemma sum_zero l f : (forall a, In a l -> f a = 0) -> sum l f = 0.
  Proof. intros H. rewrite (sum_eq _ _ _ H), sum_const. ring. Qed.

  Lemma sum_nonneg l f : (forall a, In a l -> 0 <= f a) -> 0 <= sum l f.
  Proof. intros H%sum_le. rewrite sum_const in H. lra. Qed.

  Lemma sum_app l k f : sum (l ++ k) f = sum l f + sum k f.
  Proof. induction l; simpl; lra. Qed.

  Lemma sum_abs l f : Rabs (sum l f) <= Σ a in l, Rabs (f a).
  Proof. induction l; simpl; split_Rabs; lra. Qed.

  Lemma sum_filter l (p : A -> bool) f : sum (filter p l) f = Σ a in l, (if p a then f a else 0).
  Proof. induction l as [|a]; simpl; [|destruct (p a)]; simpl; lra. Qed.

  Lemma sum_support l k f :
    NoDup l -> NoDup k -> incl k l -> (forall a, In a l -> ~ In a k -> f a = 0) ->
      sum l f = sum k f.
  Proof.
    intros Hl Hk. revert l Hl. induction Hk as [|a k Ha _ IH]; intros l Hl Hin H0; simpl.
    - apply sum_zero. auto.
    - destruct (in_split a l) as (u & v & ->); [auto with datatypes|].
      apply NoDup_remove in Hl as [Hl Hout]. rewrite <- (IH (u ++ v)), !sum_app; simpl; trivial.
      + lra.
      + intros b Hb. destruct (in_elt_inv b a u v); subst; auto with datatypes; tauto.
      + intros b Hb Hk. apply H0; [rewrite in_app_iff in *; simpl; tauto | intros [<-|]; tauto].
  Qed.

  (* One term, and the others. *)
  Lemma sum_apart l (same : A -> bool) a f :
    NoDup l -> In a l -> (forall b, same b = true <-> b = a) ->
    sum l f = f a + Σ b in l, (if same b then 0 else f b).
  Proof.
    intros Hl Ha Hs. assert (E : Σ b in l, (if same b then f b else 0) = f a).
    { rewrite (sum_support l [a]); trivial.
      - simpl. rewrite (proj2 (Hs a)); trivial. ring.
      - repeat constructor. auto.
      - now intros b [<-|[]].
      - intros b _ H. destruct (same b) eqn:E; trivial. apply Hs in E. destruct H. now left. }
    rewrite <- E, <- sum_plus. apply sum_eq. intros b _. destruct (same b); ring.
  Qed.

  Lemma sum_disturbed l (w w' P P' : A -> R) W r :
    (forall a, In a l -> Rabs (w a) <= W /\ Rabs (w' a - w a) <= r) ->
    Rabs ((Σ a in l, w' a * P' a) - Σ a in l, w a * P a)
      <= W * (Σ a in l, Rabs (P' a - P a)) + r * (Σ a in l, Rabs (P' a)).
  Proof.
    intros H.
    rewrite <- sum_minus, <- !sum_scale, <- sum_plus. eapply Rle_trans; [apply sum_abs|].
    apply sum_le. intros a [HW Hr]%H.
    replace (_ - _) with (w a * (P' a - P a) + (w' a - w a) * P' a) by ring.
    eapply Rle_trans; [apply Rabs_triang|]. rewrite !Rabs_mult.
    apply Rplus_le_compat; apply Rmult_le_compat_r; auto using Rabs_pos.
  Qed.
End Sum.

Lemma sum_map {A B} (h : A -> B) l f : sum (map h l) f = Σ a in l, f (h a).
Proof. induction l; simpl; lra. Qed.

Lemma sum_tuples n m f :
  sum (tuples n (S m)) f = Σ j in range n, Σ js in tuples n m, f (j :: js).
Proof. simpl. induction (range n); simpl; rewrite ?sum_app, ?sum_map; lra. Qed.

Definition size (n : N) : R := IZR (Z.of_N n).

Lemma sum_range_const n c : Σ j in range n, c = size n * c.
Proof. unfold range. now rewrite sum_const, map_length, seq_length, INR_IZR_INZ, N_nat_Z. Qed.

Lemma size_nonneg n : 0 <= size n.
Proof. apply IZR_le. lia. Qed.

Definition without (hot : option N) (x : vector) : vector := fun j => if is hot j then 0 else x j.

Lemma sum_without n q x : (q < n)%N -> sum (range n) x = x q + sum (range n) (without (Some q) x).
Proof.
  intros H. apply sum_apart; [apply range_distinct | now apply in_range | intro; apply N.eqb_eq].
Qed.

Fixpoint same_tuple (a b : list N) : bool :=
  match a, b with
  | [], [] => true
  | i :: a, j :: b => if N.eqb i j then same_tuple a b else false
  | _, _ => false
  end.

Lemma same_tuple_spec a b : reflect (a = b) (same_tuple a b).
Proof.
  revert b. induction a as [|i a IH]; intros [|j b]; simpl; try (constructor; congruence).
  destruct (N.eqb_spec i j); [destruct (IH b)|]; constructor; congruence.
Qed.

Lemma sum_tuples_apart n m qs f : In qs (tuples n m) ->
  sum (tuples n m) f = f qs + Σ js in tuples n m, (if same_tuple js qs then 0 else f js).
Proof.
  intros H. apply sum_apart; trivial using tuples_distinct.
  intro. symmetry. apply reflect_iff, same_tuple_spec.
Qed.

(** * Products *)

(* T, the sum of all the products. *)
Fixpoint total (n : N) (xs : list vector) : R :=
  match xs with [] => 1 | x :: xs => sum (range n) x * total n xs end.

Lemma sum_products n xs : sum (tuples n (length xs)) (product xs) = total n xs.
Proof.
  induction xs as [|x xs IH]; [simpl; ring|]. cbn [length total].
  rewrite sum_tuples, <- IH, <- sum_scale_r. apply sum_eq. intros. apply sum_scale.
Qed.

Definition in_cube (x : vector) : Prop := forall j, 0 <= x j <= 1.

Lemma product_in_cube xs js : Forall in_cube xs -> 0 <= product xs js <= 1.
Proof.
  intros H. revert js. induction H as [|x xs Hx _ IH]; intros [|j js]; simpl; try lra.
  specialize (Hx j). specialize (IH js). nra.
Qed.

(* Only the tuples whose weight is not the usual one need to be visited. *)
Lemma by_total n xs keys (w : list N -> R) d :
  let all := tuples n (length xs) in
  NoDup keys -> incl keys all -> (forall js, In js all -> ~ In js keys -> w js = d) ->
  Σ js in all, w js * product xs js = d * total n xs + Σ js in keys, (w js - d) * product xs js.
Proof.
  intros all Hk Hin Hd. rewrite <- (sum_support all keys); try apply tuples_distinct; trivial.
  - rewrite <- sum_products, <- sum_scale, <- sum_plus. apply sum_eq. intros. ring.
  - intros js H K. rewrite (Hd js H K). ring.
Qed.

(** * Lemma 1 *)

Definition near (r : R) (x x' : vector) : Prop := forall j, Rabs (x' j - x j) <= r.

Lemma near_sums n r t x x' : near r x x' -> in_cube x -> sum (range n) x <= t ->
  Σ j in range n, Rabs (x' j - x j) <= size n * r /\ Σ j in range n, Rabs (x' j) <= t + size n * r.
Proof.
  intros H C T. rewrite <- sum_range_const. split; [now apply sum_le|].
  apply Rle_trans with (Σ j in range n, (x j + r)); [|rewrite sum_plus; lra].
  apply sum_le. intros j _. specialize (H j). specialize (C j). split_Rabs; lra.
Qed.

(* (t + e)^m - t^m, in a form that does not cancel. *)
Fixpoint growth (t e : R) (m : nat) : R :=
  match m with O => 0 | S k => e * (t + e) ^ k + t * growth t e k end.

Lemma drift n r t xs xs' :
  Forall2 (near r) xs xs' -> (forall x, In x xs -> in_cube x /\ sum (range n) x <= t) ->
  let m := length xs in
  Σ js in tuples n m, Rabs (product xs' js - product xs js) <= growth t (size n * r) m /\
  Σ js in tuples n m, Rabs (product xs' js) <= (t + size n * r) ^ m.
Proof.
  induction 1 as [|x x' xs xs' Hx _ IH]; intros H; [simpl; split_Rabs; lra|].
  destruct IH as [IH1 IH2]; [auto with datatypes|]. destruct (H x) as [C T]; [now left|].
  destruct (near_sums n r t x x') as [E1 E2]; trivial.
  assert (P : forall {A} l (f : A -> R), 0 <= Σ a in l, Rabs (f a))
    by auto using sum_nonneg, Rabs_pos.
  cbn [length growth pow]. rewrite !sum_tuples. cbn [product]. set (all := tuples n _) in *. split.
  - apply Rle_trans with (Σ j in range n,
      (Rabs (x' j - x j) * (Σ js in all, Rabs (product xs' js))
       + x j * (Σ js in all, Rabs (product xs' js - product xs js)))).
    + apply sum_le. intros j _. rewrite <- !sum_scale, <- sum_plus. apply sum_le. intros js _.
      rewrite <- (Rabs_pos_eq (x j)) at 3 by apply C. rewrite <- !Rabs_mult.
      eapply Rle_trans; [|apply Rabs_triang]. right. f_equal. ring.
    + rewrite sum_plus, !sum_scale_r.
      apply Rplus_le_compat; apply Rmult_le_compat; auto. apply sum_nonneg. intros. apply C.
  - apply Rle_trans with (Σ j in range n, Rabs (x' j) * (Σ js in all, Rabs (product xs' js))).
    + apply sum_le. intros j _. rewrite <- sum_scale. apply sum_le. intros. rewrite Rabs_mult. lra.
    + rewrite sum_scale_r. apply Rmult_le_compat; auto.
Qed.

Lemma Forall2_same_length {A B} (P : A -> B -> Prop) l k : Forall2 P l k -> length l = length k.
Proof. induction 1; simpl; auto. Qed.

Lemma Forall2_weaken {A B} (P Q : A -> B -> Prop) l k :
  (forall a b, P a b -> Q a b) -> Forall2 P l k -> Forall2 Q l k.
Proof. induction 2; auto. Qed.

Lemma Forall2_right {A B} (P : A -> B -> Prop) l k b :
  Forall2 P l k -> In b k -> exists a, In a l /\ P a b.
Proof. induction 1 as [|? ? ? ? ? _ IH]; [easy|]. intros [<-|(? & ? & ?)%IH]; simpl; eauto. Qed.

Lemma Forall2_nth {A B} (P : A -> B -> Prop) l k a b p : Forall2 P l k -> P a b ->
  P (nth p l a) (nth p k b).
Proof. intros H ?. revert p. induction H; intros [|p]; simpl; auto. Qed.

Lemma Forall2_at {A B} (P : A -> B -> Prop) l k a b p :
  Forall2 P l k -> (p < length l)%nat -> P (nth p l a) (nth p k b).
Proof. intros H. revert p. induction H; intros [|p]; simpl; auto with arith; lia. Qed.
