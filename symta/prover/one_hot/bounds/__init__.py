"""Bounds on the units' inputs, by the lemmas of proofs/soundness.md. Verdicts rest on these.

They are computed in float64, rounded to nearest; `slack.GUARD` then covers that rounding.
"""
