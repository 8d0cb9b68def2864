"""Counterexamples: for any network, by beams and by pumping."""
