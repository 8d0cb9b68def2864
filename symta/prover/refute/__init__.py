"""Counterexamples: sought in floats, and confirmed in enclosures."""
