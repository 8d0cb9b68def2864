"""Sigmoid recursive neural networks that provably compute finite automata."""
