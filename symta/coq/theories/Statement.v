(* What is claimed. A reader has to trust this file and Stored.v; the others are proofs.

   Equation numbers are those of R. C. Carrasco and M. L. Forcada, "Simple strategies to encode
   tree automata in sigmoid recursive neural networks" (2001). Everything is numbered from 0. *)

From Coq Require Import List NArith Reals.
Import ListNotations.
Open Scope R_scope.

Definition range (n : N) : list N := map N.of_nat (seq 0 (N.to_nat n)).

Fixpoint tuples (n : N) (m : nat) : list (list N) :=
  match m with O => [[]] | S k => flat_map (fun j => map (cons j) (tuples n k)) (range n) end.

Fixpoint sum {A} (l : list A) (f : A -> R) : R :=
  match l with [] => 0 | a :: rest => f a + sum rest f end.
Notation "'Σ' a 'in' l , e" := (sum l (fun a => e)) (at level 45, a name, e at level 45).

Definition vector := N -> R.

Fixpoint product (xs : list vector) (js : list N) : R :=
  match xs, js with x :: xs, j :: js => x j * product xs js | _, _ => 1 end.

(** * Trees and automata *)

(* [noise] is added to a node's state activations as they are handed on; the paper has none.
   A word is a tree of rank 1, and a DAG gives what the tree that unfolds it gives. *)
Inductive tree := Node (symbol : N) (noise : vector) (children : list tree).

(* [unit] is the state unit that stands for a move: its state, or after splitting (eq. 13) its
   rule. An acceptor's outputs are 0 (accept) and 1 (reject). *)
Record move := Move { state : N; unit : N; output : option N }.

(* [None] means that the number is no symbol, or that the automaton is undefined there. *)
Record automaton := { rank : N -> option nat; delta : N -> list N -> option move }.

Fixpoint states_of (children : list (option move)) : option (list N) :=
  match children with
  | [] => Some []
  | Some child :: rest => option_map (cons (state child)) (states_of rest)
  | None :: _ => None
  end.

Definition step (rule : list N -> option move) (children : list (option move)) : option move :=
  match states_of children with Some qs => rule qs | None => None end.

Fixpoint run (A : automaton) (t : tree) : option move :=
  let (f, _, ts) := t in step (delta A f) (map (run A) ts).

(** * Networks *)

Inductive order := HighOrder | FirstOrder.
Inductive layer := State | Output.

(* The symbol's input u is one-hot, so each of the paper's sums over k is its one term, k = f. *)
Inductive parameter :=
| Bias (l : layer) (m : nat) (i : N)              (* w^m_i and v^m_i; eq. 8's v_i has m = 0 *)
| Product (l : layer) (f i : N) (js : list N)     (* w^m_{i j1...jm f} and v^m_{i j1...jm f} *)
| Label (f i : N)                                 (* w^{mu}_{if} *)
| Child (m p : nat) (i j : N)                     (* w^{m x_p}_{ij} *)
| Read (i j : N).                                 (* v_{ij} *)

Record network := { architecture : order; g : R -> R; n_X : N; n_Y : N; weight : parameter -> R }.

Inductive activation := Logistic | Tanh | Arctan | Softsign | HardSigmoid.

Definition sigmoid (a : activation) (z : R) : R :=
  match a with
  | Logistic => 1 / (1 + exp (- z))
  | Tanh => (1 + tanh z) / 2
  | Arctan => 1 / 2 + atan z / PI
  | Softsign => (1 + z / (1 + Rabs z)) / 2
  | HardSigmoid => Rmax 0 (Rmin 1 (z / 6 + 1 / 2))
  end.

Section Evaluation.
  Variables (net : network) (w : parameter -> R).

  Definition high_order (l : layer) (f : N) (xs : list vector) (i : N) : R :=  (* Eqs. 4-6 *)
    let m := length xs in
    w (Bias l m i) + Σ js in tuples (n_X net) m, w (Product l f i js) * product xs js.

  Definition first_order (f : N) (xs : list vector) (i : N) : R :=             (* Eq. 7 *)
    let m := length xs in
    w (Bias State m i) + w (Label f i)
    + Σ p in seq 0 m, Σ j in range (n_X net), w (Child m p i j) * nth p xs (fun _ => 0) j.

  Definition read_out (x : vector) (i : N) : R :=                              (* Eq. 8 *)
    w (Bias Output 0 i) + Σ j in range (n_X net), w (Read i j) * x j.

  Definition state_input := if architecture net then high_order State else first_order.
  Definition output_input f xs x := if architecture net then high_order Output f xs else read_out x.

  Fixpoint handed_on (t : tree) : vector :=
    let (f, noise, ts) := t in fun i => g net (state_input f (map handed_on ts) i) + noise i.

  Definition state_units (t : tree) : vector :=
    let (f, _, ts) := t in fun i => g net (state_input f (map handed_on ts) i).

  Definition output_units (t : tree) : vector :=
    let (f, _, ts) := t in fun i => g net (output_input f (map handed_on ts) (handed_on t) i).
End Evaluation.

(** * The claim *)

Inductive admissible (A : automaton) (radius : R) : tree -> Prop :=
  admissible_node f noise ts :
    rank A f = Some (length ts) -> (forall i, Rabs (noise i) <= radius) ->
    (forall t, In t ts -> admissible A radius t) -> admissible A radius (Node f noise ts).

Definition unit_of (r : option move) : option N := option_map unit r.
Definition output_of (r : option move) : option N :=
  match r with Some r => output r | _ => None end.
Definition is (hot : option N) (i : N) : bool :=
  match hot with Some j => N.eqb i j | _ => false end.

Definition one_hot (eps : R) (n : N) (x : vector) (hot : option N) : Prop :=
  forall i, (i < n)%N -> Rabs (x i - if is hot i then 1 else 0) <= eps.

(* At the root of every tree, and so at every node, all units are within eps of the automaton's. *)
Definition simulates (net : network) (A : automaton) (eps weight_radius noise_radius : R) : Prop :=
  eps < 1 / 2 /\
  forall w, (forall k, Rabs (w k - weight net k) <= weight_radius) ->
  forall t, admissible A noise_radius t ->
    one_hot eps (n_X net) (state_units net w t) (unit_of (run A t)) /\
    one_hot eps (n_Y net) (output_units net w t) (output_of (run A t)).

(* At the root of t some unit is off by more than eps, or by 1/2 or more. *)
Definition fails_on (net : network) (A : automaton) (eps : R) (t : tree) : Prop :=
  let misses n x hot := exists i, (i < n)%N /\
    let miss := Rabs (x i - if is hot i then 1 else 0) in miss > eps \/ miss >= 1 / 2 in
  admissible A 0 t /\ (misses (n_X net) (state_units net (weight net) t) (unit_of (run A t)) \/
                       misses (n_Y net) (output_units net (weight net) t) (output_of (run A t))).

Definition scaled (ratio : R) (net : network) : network :=
  Build_network (architecture net) (g net) (n_X net) (n_Y net) (fun k => ratio * weight net k).
