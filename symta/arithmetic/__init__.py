"""Floats, vectorised intervals and arbitrary-precision intervals, behind one small protocol."""
