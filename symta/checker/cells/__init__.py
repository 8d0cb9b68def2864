"""The rule for any network that is a graph of operations (proofs/soundness.md, section 6)."""
