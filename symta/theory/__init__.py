"""Carrasco and Forcada's conditions on the gain: stated, derived, minimised and enclosed.

Equation numbers are those of "Simple strategies to encode tree automata in sigmoid recursive
neural networks" (preprint of 2 November 2001).
"""
