"""Find a gain and an invariant, or a counterexample, and certify the result."""
