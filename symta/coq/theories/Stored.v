(* Which automaton, network and tree a certificate's data stand for. *)

From Coq Require Import Floats List NArith Reals.
From Symta Require Export Statement.
Import ListNotations.

Definition real (x : float) : R :=  (* The exact value of a binary64 number. *)
  match Prim2SF x with
  | S754_finite minus m e => IZR (if minus then Zneg m else Zpos m) * powerRZ 2 e
  | _ => 0
  end.

Definition table (A : Type) := list (list N * A).

Definition lookup {A} (t : table A) (key : list N) : option A :=
  option_map snd (find (fun entry =>
    if list_eq_dec N.eq_dec (fst entry) key then true else false) t).

Definition or_else {A} (default : A) (x : option A) : A :=
  match x with Some a => a | _ => default end.
Definition item {A} (default : A) (l : list A) (i : N) : A := nth (N.to_nat i) l default.

Definition no_tree : tree := Node 0 (fun _ => 0) [].
Definition root : list tree -> tree := hd no_tree.

(* A counterexample's nodes come root first. A child is named by how many lie between the two. *)
Fixpoint trees_of (nodes : list (N * list N)) : list tree :=
  match nodes with
  | [] => []
  | (f, ks) :: rest =>
      let ts := trees_of rest in Node f (fun _ => 0) (map (item no_tree ts) ks) :: ts
  end.

(* A high-order unit's weights: one for the products not listed, and those listed. *)
Record row := Row { usual : float; listed : table float }.

Record symbol := Symbol {
  arity : nat; rules : table move;
  state_rows : list row; output_rows : list row; label_weights : table float }.

Record stored := Stored {
  kind : order; squash : activation; width : N; outputs : N;
  symbols : list symbol; sink : option move;  (* The move where no rule applies. *)
  state_biases : table float; output_biases : table float;
  pools : list N;  (* Every parent gives the units of one pool the same weight. *)
  child_weights : table (table float); read_weights : table (table float) }.

Definition symbol_of (c : stored) : N -> symbol := item (Symbol 0 [] [] [] []) (symbols c).

Definition automaton_of (c : stored) : automaton := {|
  rank f := option_map arity (nth_error (symbols c) (N.to_nat f));
  delta f qs := match lookup (rules (symbol_of c f)) qs with None => sink c | r => r end |}.

Definition network_of (c : stored) : network :=
  let entry t key := or_else 0%float (lookup t key) in {|
  architecture := kind c; g := sigmoid (squash c); n_X := width c; n_Y := outputs c;
  weight k := real match k with
    | Bias l m i => entry (if l then state_biases c else output_biases c) [N.of_nat m; i]
    | Product l f i js =>
        let row := item (Row 0 []) ((if l then state_rows else output_rows) (symbol_of c f)) i in
        or_else (usual row) (lookup (listed row) js)
    | Label f i => entry (label_weights (symbol_of c f)) [i]
    | Child m p i j =>
        entry (or_else [] (lookup (child_weights c) [N.of_nat m; N.of_nat p; i]))
          [item 0%N (pools c) j]
    | Read i j => entry (or_else [] (lookup (read_weights c) [i])) [j]
    end |}.
