(* Quick versions of [lookup] and of loops, each proved to mean what the plain one does.

   vm_compute evaluates arguments first, so the tests here are written with [if]. *)

From Coq Require Import FMapPositive.
From Symta Require Import Sums.

Notation "a &&& b" := (if a then b else false) (at level 40, left associativity).
Notation "a ||| b" := (if a then true else b) (at level 50, left associativity).

Lemma both (a b : bool) : a &&& b = true -> a = true /\ b = true.
Proof. now destruct a. Qed.

Lemma either (a b : bool) : a ||| b = true -> a = true \/ b = true.
Proof. destruct a; auto. Qed.

(* Split on the test at the head of an enclosure. *)
Ltac case_of E := match goal with |- _ (if ?test then _ else _) _ => destruct test eqn:E end.

Fixpoint all {A} (l : list A) (p : A -> bool) : bool :=
  match l with [] => true | a :: l => p a &&& all l p end.

Fixpoint any {A} (l : list A) (p : A -> bool) : bool :=
  match l with [] => false | a :: l => p a ||| any l p end.

Lemma all_true {A} (l : list A) p : all l p = true -> forall a, In a l -> p a = true.
Proof. induction l; simpl; [easy|]. intros [? ?]%both b [<-|]; auto. Qed.

Lemma all_range n p : all (range n) p = true -> forall j, (j < n)%N -> p j = true.
Proof. intros H j Hj. now apply (all_true _ _ H), in_range. Qed.

Lemma any_true {A} (l : list A) p : any l p = true -> exists a, In a l /\ p a = true.
Proof. induction l as [|a l IH]; simpl; [easy|]. intros [|(b & ? & ?)%IH]%either; eauto. Qed.

(* Every way to choose one item from each list. It stops at the first failure. *)
Fixpoint every {A} (choices : list (list A)) (p : list A -> bool) : bool :=
  match choices with
  | [] => p []
  | l :: rest => all l (fun a => every rest (fun chosen => p (a :: chosen)))
  end.

Lemma every_true {A} (choices : list (list A)) chosen :
  Forall2 (@In A) chosen choices -> forall p, every choices p = true -> p chosen = true.
Proof.
  induction 1 as [|a l ? ? Ha _ IH]; intros p H; trivial. exact (IH _ (all_true _ _ H a Ha)).
Qed.

Lemma every_repeat {A} (l chosen : list A) p :
  incl chosen l -> every (repeat l (length chosen)) p = true -> p chosen = true.
Proof.
  intros H. apply every_true. induction chosen; constructor; eauto with datatypes.
Qed.

Lemma every_tuple n m p js : In js (tuples n m) -> every (repeat (range n) m) p = true ->
  p js = true.
Proof.
  intros [<- H]%in_tuples. apply every_repeat. rewrite Forall_forall in H.
  intros j Hj. apply in_range. auto.
Qed.

(** * Functions of a unit, tabulated *)

Definition memo {A} (n : N) (f : N -> A) : N -> A :=
  let known := fold_right (fun j =>
    PositiveMap.add (N.succ_pos j) (f j)) (PositiveMap.empty A) (range n) in
  fun j => match PositiveMap.find (N.succ_pos j) known with Some a => a | None => f j end.

Lemma memo_eq {A} n (f : N -> A) j : memo n f j = f j.
Proof.
  unfold memo. induction (range n) as [|i l IH]; simpl; [now rewrite PositiveMap.gempty|].
  destruct (N.eq_dec j i) as [->|D]; [now rewrite PositiveMap.gss|].
  rewrite PositiveMap.gso; trivial. intros E%(f_equal Pos.pred_N).
  now rewrite !N.pos_pred_succ in E.
Qed.

(** * Tables, hashed *)

Fixpoint hash (key : list N) : positive :=
  match key with [] => xH | j :: key => append (N.succ_pos j) (xI (hash key)) end.

Fixpoint scan {A} (t : table A) (key : list N) : option A :=
  match t with [] => None | (k, a) :: t => if same_tuple k key then Some a else scan t key end.

Definition bucket {A} (h : PositiveMap.t (table A)) key :=
  or_else [] (PositiveMap.find (hash key) h).
Definition fetch {A} (h : PositiveMap.t (table A)) key := scan (bucket h key) key.
Definition store {A} (e : list N * A) h := PositiveMap.add (hash (fst e)) (e :: bucket h (fst e)) h.

Lemma fetch_store {A} k (a : A) h key :
  fetch (store (k, a) h) key = if same_tuple k key then Some a else fetch h key.
Proof.
  unfold fetch, store, bucket; simpl. destruct (Pos.eq_dec (hash key) (hash k)) as [->|D].
  - now rewrite PositiveMap.gss.
  - rewrite PositiveMap.gso; trivial. now destruct (same_tuple_spec k key) as [->|].
Qed.

Definition index {A} (t : table A) : list N -> option A :=
  let h := fold_right store (PositiveMap.empty _) t in fun key => fetch h key.

Lemma index_eq {A} (t : table A) key : index t key = lookup t key.
Proof.
  unfold index, lookup. induction t as [|[k a] t IH]; simpl.
  - unfold fetch, bucket. now rewrite PositiveMap.gempty.
  - rewrite fetch_store. now destruct (same_tuple_spec k key), list_eq_dec.
Qed.

Lemma lookup_some {A} (t : table A) key a : lookup t key = Some a -> In (key, a) t.
Proof.
  unfold lookup. destruct find as [[k b]|] eqn:E; intros [= <-].
  apply find_some in E as [H E]. simpl in *. now destruct list_eq_dec as [<-|].
Qed.

Lemma lookup_none {A} (t : table A) key : ~ In key (map fst t) -> lookup t key = None.
Proof. destruct lookup eqn:E; trivial. now apply lookup_some, (in_map fst) in E. Qed.

Fixpoint unseen (keys : list (list N)) (seen : PositiveMap.t (table bool)) : list (list N) :=
  match keys with
  | [] => []
  | k :: keys => if fetch seen k then unseen keys seen else k :: unseen keys (store (k, true) seen)
  end.

Lemma unseen_spec keys : forall seen,
  NoDup (unseen keys seen) /\ forall k, In k (unseen keys seen) <-> In k keys /\
    fetch seen k = None.
Proof.
  induction keys as [|a keys IH]; intros seen; simpl; [split; [constructor | tauto]|].
  destruct (fetch seen a) eqn:E.
  - destruct (IH seen) as [D M]. split; trivial. intros k. rewrite M. intuition congruence.
  - destruct (IH (store (a, true) seen)) as [D M]. split.
    + constructor; trivial. rewrite M, fetch_store. now destruct (same_tuple_spec a a).
    + intros k. simpl. rewrite M, fetch_store. destruct (same_tuple_spec a k); intuition congruence.
Qed.

(* Those of the listed keys that are tuples of m units, each once. *)
Definition keys_of (n : N) (m : nat) (listed : list (list N)) : list (list N) :=
  unseen (filter (fun js => (length js =? m) &&& all js (fun j => (j <? n)%N)) listed)
    (PositiveMap.empty _).

Lemma keys_of_spec n m listed :
  NoDup (keys_of n m listed) /\ forall js, In js (keys_of n m listed) <-> In js listed /\
    In js (tuples n m).
Proof.
  split; [apply unseen_spec|]. intros js. unfold keys_of.
  rewrite (proj2 (unseen_spec _ _)), filter_In, in_tuples. unfold fetch, bucket.
  rewrite PositiveMap.gempty.
  assert (all js (fun j => (j <? n)%N) = true <-> Forall (fun j => (j < n)%N) js) as <-.
  { induction js as [|j js IH]; simpl; [now split|]. rewrite Forall_cons_iff, <- IH.
    destruct (N.ltb_spec j n); intuition (lia || easy). }
  destruct (Nat.eqb_spec (length js) m); intuition easy.
Qed.

(** * Moves *)

Definition same_option {A} (same : A -> A -> bool) (a b : option A) : bool :=
  match a, b with Some a, Some b => same a b | None, None => true | _, _ => false end.

Definition same_move : option move -> option move -> bool := same_option (fun a b =>
  (unit a =? unit b)%N &&& (state a =? state b)%N &&& same_option N.eqb (output a) (output b)).

Lemma same_move_true a b : same_move a b = true -> a = b.
Proof.
  destruct a as [[q i y]|], b as [[q' i' y']|]; try easy. simpl.
  intros [[->%N.eqb_eq ->%N.eqb_eq]%both H]%both.
  destruct y, y'; try easy. now apply N.eqb_eq in H as ->.
Qed.

Definition rule_of (c : stored) (s : symbol) : list N -> option move :=
  let find := index (rules s) in fun qs => match find qs with None => sink c | r => r end.

Lemma symbol_at c f m : rank (automaton_of c) f = Some m ->
  let s := symbol_of c f in
  In s (symbols c) /\ arity s = m /\
  forall rs, step (delta (automaton_of c) f) rs = step (rule_of c s) rs.
Proof.
  simpl. unfold symbol_of, item. destruct nth_error as [s|] eqn:E; intros [= <-].
  rewrite (nth_error_nth _ _ _ E).
  repeat split; [eapply nth_error_In, E|]. intros rs. unfold step, rule_of.
  destruct states_of; now rewrite ?index_eq.
Qed.
