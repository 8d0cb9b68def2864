(* The paper's results apply to a real automaton: the parity of the letters above a leaf. *)

Definition parity (split : bool) : automaton := {|
  rank f := match f with 0 => Some 0%nat | 1 => Some 1%nat | _ => None end;
  delta f qs := match f, qs with
    | 0, [] => Some (Move 0 0 (Some 0))
    | 1, [0] => Some (Move 1 1 (Some 1))
    | 1, [1] => Some (Move 0 (if split then 2 else 0) (Some 0))
    | _, _ => None
    end |}.

Ltac cases := repeat match goal with
  | H : Some _ = Some _ |- _ => injection H as H; subst
  | H : context [match ?x with _ => _ end] |- _ => destruct x; try discriminate
  end.

Lemma unary split : ranks_up_to (parity split) 1.
Proof. intros f m H. simpl in H. cases; lia. Qed.

Lemma total split : complete (parity split) 2.
Proof. intros f m qs H Q. simpl in H. cases; cbv in Q; intuition subst; now eexists. Qed.

Goal simulates (high_order_encoding Biasless Exclusive (parity false) 2 2 3) (parity false) 0.1 0 0.
Proof.
  apply equation_43 with 1%nat; try easy; auto using unary, total; try (simpl; lra).
  - intros f qs r H. simpl in H. now cases.
  - simpl. interval.
Qed.

Goal simulates (first_order_encoding Sharp (parity true) 3 2 (item 0 [0; 1; 1]) (item [] [[]; [0]; [1]]) 8)
  (parity true) 0.1 0 0.
Proof.
  apply (first_order_simulates _ _ 2) with 1%nat; try easy; auto using unary, total.
  - split.
    + intros f qs r _ H. simpl in H. now cases.
    + intros i I. now assert (i = 0 \/ i = 1 \/ i = 2) as [->|[->| ->]] by lia.
  - unfold condition. simpl. rewrite Rmax_left, Rmin_right by lra. repeat split; interval.
Qed.
