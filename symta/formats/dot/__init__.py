"""Graphviz DOT, as AALpy, LearnLib, automata-lib and people write it."""

from symta.formats.dot.exact import write
from symta.formats.dot.kinds import read, recognises

__all__ = ["read", "recognises", "write"]
