(* The checker, and the theorem that whatever it accepts is true. An invariant is only a hint. *)

From Coq Require Export Floats.
From Symta Require Export Stored.
From Symta Require Import Sums Tables Intervals Induction Regions FirstOrder.
From Symta Require Export HighOrder Refutation.

Record box := Box { box_label : option move; lows : list float; highs : list float;
  pair : option (float * float) }.

(* A partner that is no unit means that there are no pairs. *)
Inductive invariant :=
| Bands (floor : float) (caps : list float) (labels : list (option move))
| Boxes (partner : N) (cuts : list float) (closed_form : bool) (boxes : list box).

Section Invariant.
  Variable c : stored.

  (* Bands are boxes that are open at one end, as far as any input can tell. *)
  Definition top (floor : float) : edge := edge_of (squash c) floor 0x1p1000.
  Definition cap (caps : list float) : N -> edge :=
    memo (width c) (fun j => edge_of (squash c) (-0x1p1000) (item 0%float caps j)).

  Definition partner_of (I : invariant) : N := match I with Boxes p _ _ _ => p | _ => width c end.

  Definition regions_of (I : invariant) : list region :=
    let region := region_of (squash c) (width c) (partner_of I) in
    match I with
    | Bands floor caps labels =>
        let top := top floor in let cap := cap caps in
        map (fun r => let hot :=
          unit_of r in region r (fun j => if is hot j then top else cap j) None) labels
    | Boxes _ _ _ boxes => map (fun b => region (box_label b) (memo (width c) (fun j =>
        edge_of (squash c) (item 0%float (lows b) j) (item 0%float (highs b) j))) (pair b)) boxes
    end.

  Lemma regions_of_faithful I v : In v (regions_of I) ->
    faithful (squash c) (width c) (partner_of I) v.
  Proof.
    destruct I; intros (b & <- & _)%in_map_iff; apply region_of_faithful; intros j; unfold top, cap;
      rewrite memo_eq; [destruct is|]; eauto.
  Qed.
End Invariant.

Definition float_eq_dec (a b : float) : {a = b} + {a <> b}.
Proof.
  assert (D : {Prim2SF a = Prim2SF b} + {Prim2SF a <> Prim2SF b}) by repeat decide equality.
  destruct D as [E|E]; [left; now apply Prim2SF_inj | right; congruence].
Defined.

Definition symbol_eq_dec (a b : symbol) : {a = b} + {a <> b}.
Proof. repeat (apply float_eq_dec || apply N.eq_dec || decide equality). Defined.

(* Alphabets are often mostly symbols that behave alike, and one of each kind is enough. *)
Definition unlike : list symbol -> list symbol :=
  fold_right (fun s kept =>
    if any kept (fun k => if symbol_eq_dec k s then true else false) then kept else s :: kept) [].

Lemma unlike_keeps l : incl l (unlike l).
Proof.
  induction l as [|s l IH]; [easy|]. simpl. destruct any eqn:E; auto with datatypes.
  apply any_true in E as (k & K & E). destruct symbol_eq_dec as [->|]; [auto with datatypes | easy].
Qed.

Definition check (c : stored) (I : invariant) (margin eps weight_radius noise_radius : float) :
  bool :=
  let S := setting_of c (regions_of c I) (partner_of c I) margin weight_radius noise_radius in
  let different := unlike (symbols c) in
  ordered 0 weight_radius &&& ordered 0 noise_radius &&& clear_of_zero c S margin eps &&&
  match kind c with
  | HighOrder => by_state S &&& all different match I with
      | Bands _ _ _ => high_order_symbol c S Nothing []
      | Boxes _ cuts closed_form _ =>
        high_order_symbol c S (if closed_form then Ruled else Everything) cuts
      end
  | FirstOrder => reads_out c S &&& first_order_symbols c S match I with
      | Bands floor caps _ => let cap :=
        cap c caps in in_bands c S (Input (top c floor)) (fun j => Input (cap j))
      | Boxes _ _ _ _ => in_boxes c S
      end different
  end.

Theorem check_sound c I margin eps weight_radius noise_radius :
  check c I margin eps weight_radius noise_radius = true ->
  simulates (network_of c) (automaton_of c) (real eps) (real weight_radius) (real noise_radius).
Proof.
  intros [[_ Clear]%both Test]%both.
  apply setting_of_sound with (1 := regions_of_faithful c I) in Clear as (Half & OK & Hot).
  set (S := setting_of _ _ _ _ _ _) in *. split; trivial. intros w Moved t T.
  pose proof (unlike_keeps (symbols c)) as All.
  destruct (kind c) eqn:Kind; apply both in Test as [First Symbols].
  - assert (Step : preserved (network_of c) (automaton_of c) (real eps) (real noise_radius) w
      (fun r => inside c S (silent r))).
    { pose proof (all_true _ _ Symbols) as Each.
      destruct I; eapply high_order_preserves; eauto. }
    destruct (on_every_tree _ _ _ _ _ _ Step t T) as [X%Hot Y]. split; trivial. now destruct run.
  - assert (Step :
      preserved (network_of c) (automaton_of c) (real eps) (real noise_radius) w (inside c S)).
    { eapply first_order_preserves with (1 := OK) (6 := Symbols); trivial.
      destruct I; [eapply in_bands_valid | eapply in_boxes_valid]; try exact OK.
      intros v (r & <- & _)%in_map_iff. split; trivial. intros j. cbn [region_of edges label].
      now destruct is. }
    destruct (on_every_tree _ _ _ _ _ _ Step t T) as [X%Hot Y]. now split.
Qed.
