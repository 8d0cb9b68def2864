(* The paper's own result, stated: its three encodings, and the conditions on H under which each
   simulates its automaton. Paper.v proves [high_order_result] and [first_order_result]. *)

From Coq Require Import List NArith Reals.
From Symta Require Import Statement.
Import ListNotations.

Inductive encoding := Biased | Biasless | Split.  (* Sections 3.1, 3.2 and 3.3. *)
Inductive scaling := Sima | Exclusive | Sharp.    (* Sections 5.1 and 5.2, and the sharper bound. *)

(* n state units, the largest rank M, and the tolerance eps. *)
Definition condition (e : encoding) (s : scaling) (n : R) (M : nat) (eps H : R) : Prop :=
  let delta := 1 - (1 - eps) ^ M in  (* Eq. 35 *)
  let k := Rmax 1 (INR M) in         (* An output unit of eq. 8 counts as rank 1. *)
  let (c, D) := match e, s with
    | Biased, Sima => (4, 1 - 4 * n ^ M * delta)         (* Eq. 37 *)
    | Biasless, Sima => (2, 1 - 2 * n ^ M * delta)       (* Eq. 38 *)
    | Split, Sima => (4, 1 - 4 * k * n * eps)            (* Eq. 41 *)
    | Biased, Exclusive => (2, 1 - 2 * n ^ M * delta)    (* Eq. 42 *)
    | Biasless, Exclusive => (1, 1 - n ^ M * delta)      (* Eq. 43 *)
    | Split, Exclusive => (2, 1 - 2 * k * n * eps)       (* Eq. 45 *)
    | Biased, Sharp => (2, Rmin (2 * (1 - eps) ^ M - 1) (3 - 2 * (1 + (n - 1) * eps) ^ M))
    | Biasless, Sharp => (1, 2 * (1 - eps) ^ M - (1 + (n - 2) * eps) ^ M)
    | Split, Sharp => (2, Rmin (1 - 2 * k * eps) (1 - 2 * k * (n - 1) * eps))
    end in
  0 < eps /\ eps < 1 / 2 /\ D > 0 /\ H > c * ln ((1 - eps) / eps) / D.

(* Eq. 26 raises each bias by half of the threshold unit's clearance. *)
Definition shift (e : encoding) (s : scaling) : R :=
  match s, e with Sima, Biasless => 1 / 2 | Sima, _ => 1 / 4 | _, _ => 0 end.

Definition indicator (b : bool) : R := if b then 1 else 0.

Definition ranks_up_to (A : automaton) (M : nat) : Prop :=
  forall f m, rank A f = Some m -> (m <= M)%nat.

Definition complete (A : automaton) (states : N) : Prop :=
  forall f m qs, rank A f = Some m -> In qs (tuples states m) ->
    exists r, delta A f qs = Some r /\ (state r < states)%N.

(** * Eqs. 9-12 *)

Definition high_order_encoding (e : encoding) (s : scaling) (A : automaton) (n outputs :
  N) (H : R) := {|
  architecture := HighOrder; g := sigmoid Logistic; n_X := n; n_Y := outputs;
  weight k := H * match k with
    | Bias _ _ _ => (match e with Biasless => 0 | _ => - 1 / 2 end) + shift e s
    | Product l f i js => if is ((if l then unit_of else output_of) (delta A f js)) i then 1
                          else match e with Biasless => - 1 | _ => 0 end
    | _ => 0
    end |}.

(* The biasless network revives after an undefined node, so it needs a complete automaton. So does
   the sharper bound, which counts on every child having one high unit. *)
Definition high_order_result : Prop :=
  forall e s A n outputs M eps H, e <> Split -> (0 < n)%N -> ranks_up_to A M ->
    (forall f qs r, delta A f qs = Some r -> unit r = state r /\ (state r < n)%N) ->
    (e = Biasless \/ s = Sharp -> complete A n) ->
    condition e s (IZR (Z.of_N n)) M eps H ->
    simulates (high_order_encoding e s A n outputs H) A eps 0 0.

(** * Eqs. 13-18: unit i stands for the rule with the symbol [head i] and the children [body i] *)

Definition split_into (A : automaton) (n : N) (head : N -> N) (body : N -> list N) : Prop :=
  (forall f qs r, rank A f = Some (length qs) -> delta A f qs = Some r ->
     (unit r < n)%N /\ head (unit r) = f /\ body (unit r) = qs) /\
  forall i, (i < n)%N ->
    rank A (head i) = Some (length (body i)) /\ unit_of (delta A (head i) (body i)) = Some i.

Definition first_order_encoding (s : scaling) (A : automaton) (n outputs : N) head body (H : R) :=
  let move (j : N) := delta A (head j) (body j) in {|
  architecture := FirstOrder; g := sigmoid Logistic; n_X := n; n_Y := outputs;
  weight k := H * match k with
    | Bias _ m _ => - (INR m + 1 / 2) + shift Split s
    | Label f i => indicator (N.eqb (head i) f)
    | Child m p i j =>
        indicator (Nat.eqb (length (body i)) m && is (option_map state (move j))
          (nth p (body i) 0%N))
    | Read i j => indicator (is (output_of (move j)) i)
    | _ => 0
    end |}.

Definition first_order_result : Prop :=
  forall s A states n outputs head body M eps H, (0 < n)%N -> ranks_up_to A M ->
    split_into A n head body -> (s = Sharp -> complete A states) ->
    condition Split s (IZR (Z.of_N n)) M eps H ->
    simulates (first_order_encoding s A n outputs head body H) A eps 0 0.
