"""Readers and writers of automaton files."""
