(* The theorem of soundness.md: an invariant that every node preserves gives the claim. *)

From Symta Require Import Sums.

Section Induction.
  Variables (net : network) (A : automaton) (eps radius : R) (w : parameter -> R).

  (* [inside r x]: the state activations x are fit for a node whose move is r. *)
  Variable inside : option move -> vector -> Prop.

  Definition preserved : Prop :=
    forall f rs xs xs',
      rank A f = Some (length rs) -> Forall2 inside rs xs -> Forall2 (near radius) xs xs' ->
      let r := step (delta A f) rs in
      let x := fun i => g net (state_input net w f xs' i) in
      inside r x /\ forall x', near radius x x' ->
        one_hot eps (n_Y net) (fun i => g net (output_input net w f xs' x' i)) (output_of r).

  Lemma noise_near t : admissible A radius t ->
    near radius (state_units net w t) (handed_on net w t).
  Proof. intros [f noise ts _ H _] j. simpl. now replace (_ - _) with (noise j) by ring. Qed.

  Theorem on_every_tree : preserved -> forall t, admissible A radius t ->
    inside (run A t) (state_units net w t) /\
    one_hot eps (n_Y net) (output_units net w t) (output_of (run A t)).
  Proof.
    intros Step. induction 1 as [f noise ts Rank Noise Children IH].
    destruct (Step f (map (run A) ts) (map (state_units net w) ts) (map (handed_on net w) ts))
      as [X Y].
    - now rewrite map_length.
    - clear - IH. induction ts; constructor; [apply IH|]; auto with datatypes.
    - clear - Children. induction ts; constructor; auto using noise_near with datatypes.
    - split; [exact X|]. apply Y, (noise_near (Node f noise ts)). now constructor.
  Qed.
End Induction.

Lemma states_of_length rs qs : states_of rs = Some qs -> length qs = length rs.
Proof.
  revert qs. induction rs as [|[r|] rs IH]; simpl; intros qs; try easy; [now intros [= <-]|].
  destruct (states_of rs); intros [= <-]. simpl. auto.
Qed.

Lemma states_of_some rs qs :
  states_of rs = Some qs <-> Forall2 (fun r q => option_map state r = Some q) rs qs.
Proof.
  split.
  - revert qs. induction rs as [|[r|] rs IH]; simpl; intros qs; try easy; [now intros [= <-]|].
    destruct (states_of rs); intros [= <-]. auto.
  - induction 1 as [|[r|] q rs qs [= <-] _ IH]; simpl; now rewrite ?IH.
Qed.

Lemma states_of_none rs : states_of rs = None -> In None rs.
Proof. induction rs as [|[r|] rs IH]; simpl; try easy; [destruct (states_of rs)|]; now auto. Qed.
