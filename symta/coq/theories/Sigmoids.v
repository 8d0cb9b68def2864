(* The properties of the five activations that the proofs use, and Lemma 2. *)

From Symta Require Import Sums.

Record is_sigmoid (g : R -> R) : Prop := {
  rises : forall u v, u <= v -> g u <= g v;
  nonnegative : forall z, 0 <= g z;
  symmetric : forall z, g (- z) = 1 - g z;
  concave : forall u v h, 0 <= u <= v -> 0 <= h -> g (v + h) - g v <= g (u + h) - g u }.

Lemma exp_rises u v : u <= v -> exp u <= exp v.
Proof. intros [H| ->]; [left; now apply exp_increasing | lra]. Qed.

(* It is enough that the slope be nonnegative, and fall to the right of 0. *)
Lemma sigmoid_by_slope g slope :
  (forall z, derivable_pt_lim g z (slope z)) -> (forall z, 0 <= slope z) ->
  (forall u v, 0 <= u <= v -> slope v <= slope u) ->
  (forall z, 0 <= g z) -> (forall z, g (- z) = 1 - g z) -> is_sigmoid g.
Proof.
  intros D Up Down ? ?. split; trivial.
  - intros u v [L| ->]; [|lra]. destruct (MVT_cor2 g slope u v) as (c & E & _); auto.
    specialize (Up c). nra.
  - intros u v h [U [L| ->]] Hh; [|lra].
    destruct (MVT_cor2 (fun z => g (z + h) - g z) (fun z => slope (z + h) * (1 + 0) - slope z) u v)
      as (c & E & C); trivial.
    + intros c _. apply (derivable_pt_lim_minus (comp g (id + fct_cte h))); trivial.
      apply derivable_pt_lim_comp; [|apply D].
      apply derivable_pt_lim_plus; [apply derivable_pt_lim_id | apply derivable_pt_lim_const].
    + assert (slope (c + h) <= slope c) by (apply Down; lra). nra.
Qed.

Lemma div_le a b c d : 0 < b -> 0 < d -> a * d <= c * b -> a / b <= c / d.
Proof.
  intros B D H. apply Rmult_le_reg_r with (b * d); [nra|].
  replace (a / b * _) with (a * d) by (field; lra).
  now replace (c / d * _) with (c * b) by (field; lra).
Qed.

Lemma logistic_is_sigmoid : is_sigmoid (sigmoid Logistic).
Proof.
  split; simpl.
  - intros u v H. pose proof (exp_pos (- v)). pose proof (exp_rises (- v) (- u)). apply div_le; lra.
  - intros z. pose proof (exp_pos (- z)). left. apply Rdiv_lt_0_compat; lra.
  - intros z. rewrite Ropp_involutive, exp_Ropp. pose proof (exp_pos z). field. lra.
  - intros u v h U H. rewrite !Ropp_plus_distr, !exp_plus.
    assert (0 < exp (- v) <= exp (- u) /\ exp (- u) <= 1 /\ 0 < exp (- h) <= 1) as (B & A & K)
      by (rewrite <- exp_0; repeat split; try apply exp_pos; apply exp_rises; lra).
    revert A B K. generalize (exp (- u)) (exp (- v)) (exp (- h)). intros a b k A B K.
    assert (E : forall x, 0 < x ->
      1 / (1 + x * k) - 1 / (1 + x) = x * (1 - k) / ((1 + x) * (1 + x * k)))
      by (intros; field; nra).
    rewrite !E by lra. apply div_le; try (apply Rmult_lt_0_compat; nra).
    assert (0 <= a * b <= 1) by nra.
    assert (0 <= (1 - k) * (a - b) * (1 - a * b * k)) by (apply Rmult_le_pos; nra). lra.
Qed.

Lemma tanh_logistic z : sigmoid Tanh z = sigmoid Logistic (z + z).
Proof.
  simpl. unfold tanh, sinh, cosh. rewrite Ropp_plus_distr, exp_plus, exp_Ropp.
  pose proof (exp_pos z). field. nra.
Qed.

Lemma tanh_is_sigmoid : is_sigmoid (sigmoid Tanh).
Proof.
  destruct logistic_is_sigmoid as [M P S C]. split; intros; rewrite !tanh_logistic; trivial.
  - apply M. lra.
  - now rewrite <- Ropp_plus_distr.
  - assert (E : forall z, z + h + (z + h) = z + z + (h + h)) by (intro; ring).
    rewrite !E. apply C; lra.
Qed.

Lemma arctan_is_sigmoid : is_sigmoid (sigmoid Arctan).
Proof.
  pose proof PI_RGT_0 as Pi. assert (Inv : 0 < / PI) by auto with real.
  apply sigmoid_by_slope with (fun z => 0 + / (1 + z ^ 2) * / PI); simpl sigmoid.
  - intros z. apply (derivable_pt_lim_plus (fct_cte _) (fun z => atan z * / PI)).
    + apply derivable_pt_lim_const.
    + apply derivable_pt_lim_scal_right, derivable_pt_lim_atan.
  - intros z. assert (0 < / (1 + z ^ 2)) by (apply Rinv_0_lt_compat; nra). nra.
  - intros u v H. assert (/ (1 + v ^ 2) <= / (1 + u ^ 2)) by (apply Rinv_le_contravar; nra). nra.
  - intros z. pose proof (atan_bound z). assert (PI * / PI = 1) by (field; lra). nra.
  - intros z. rewrite atan_opp. lra.
Qed.

Lemma softsign_is_sigmoid : is_sigmoid (sigmoid Softsign).
Proof.
  split; simpl.
  - intros u v H.
    assert (u / (1 + Rabs u) <= v / (1 + Rabs v)) by (apply div_le; split_Rabs; nra). lra.
  - intros z. assert (- 1 / 1 <= z / (1 + Rabs z)) by (apply div_le; try lra; split_Rabs; lra). lra.
  - intros z. rewrite Rabs_Ropp. lra.
  - intros u v h U H. rewrite !Rabs_pos_eq by lra.
    assert (E : forall x, 0 <= x ->
      (x + h) / (1 + (x + h)) = x / (1 + x) + h / ((1 + x) * (1 + x + h))) by (intros; field; lra).
    rewrite !E by lra.
    enough (h / ((1 + v) * (1 + v + h)) <= h / ((1 + u) * (1 + u + h))) by lra.
    apply div_le; [nra..|]. apply Rmult_le_compat_l; nra.
Qed.

Lemma hard_is_sigmoid : is_sigmoid (sigmoid HardSigmoid).
Proof.
  split; simpl; intros; unfold Rmin; repeat destruct (Rle_dec 1 _);
    unfold Rmax; repeat destruct Rle_dec; lra.
Qed.

Lemma sigmoid_is_sigmoid a : is_sigmoid (sigmoid a).
Proof.
  destruct a; auto using logistic_is_sigmoid, tanh_is_sigmoid, arctan_is_sigmoid,
    softsign_is_sigmoid, hard_is_sigmoid.
Qed.

Section Sigmoid.
  Variables (g : R -> R) (G : is_sigmoid g).

  Lemma sigmoid_range z : 0 <= g z <= 1.
  Proof.
    pose proof (nonnegative g G (- z)). rewrite (symmetric g G) in *. split; [apply G | lra].
  Qed.

  (* A unit whose input is [margin] on its right side of 0 is within g(-margin) of its value. *)
  Lemma by_margin margin eps (high : bool) z :
    g (- margin) <= eps -> margin <= (if high then z else - z) ->
    Rabs (g z - if high then 1 else 0) <= eps.
  Proof.
    intros E H. apply Rabs_between. pose proof (sigmoid_range z). destruct high.
    - apply (rises g G) in H. rewrite (symmetric g G) in E. lra.
    - assert (g z <= g (- margin)) by (apply G; lra). lra.
  Qed.

  Lemma pair_below l s a c : 0 <= l <= a -> s <= 0 -> s <= a + c -> g l + g (s - l) <= g a + g c.
  Proof.
    intros L S H. pose proof (concave g G l a (- s) L ltac:(lra)).
    assert (M : g (- (a + - s)) <= g c) by (apply G; lra).
    replace (s - l) with (- (l + - s)) by ring. rewrite (symmetric g G) in *. lra.
  Qed.

  Lemma pair_above l s a c : 0 <= s <= l -> l <= a -> a + c <= s -> g a + g c <= g l + g (s - l).
  Proof.
    intros S L H. pose proof (concave g G (l - s) (a - s) s ltac:(lra) ltac:(lra)) as C.
    replace (a - s + s) with a in C by ring. replace (l - s + s) with l in C by ring.
    assert (M : g c <= g (- (a - s))) by (apply G; lra).
    replace (s - l) with (- (l - s)) by ring. rewrite (symmetric g G) in *. lra.
  Qed.
End Sigmoid.
