"""Gains, tuning and invariants for the paper's networks, in which a unit stands for a state."""
