"""The automaton that a network computes: learnt from its answers, and then judged."""
