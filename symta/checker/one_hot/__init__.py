"""The rules for the paper's two architectures, whose invariants bound the units' inputs z."""
