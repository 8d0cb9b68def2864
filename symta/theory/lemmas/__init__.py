"""The lemmas behind the conditions. `symta.theory.derivation` lists and checks them."""
