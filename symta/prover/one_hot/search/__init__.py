"""Searches for invariants, gains and counterexamples. No verdict rests on these."""
