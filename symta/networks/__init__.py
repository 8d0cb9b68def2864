"""Recursive networks (eqs. 4-8): their weights, and the evaluator that runs them."""
