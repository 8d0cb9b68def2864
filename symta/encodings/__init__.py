"""Automaton to threshold network to sigmoid network."""
