"""Run a certificate or a network on inputs, trace a run, and draw it."""

from symta.running.results import Unsettled
from symta.running.runner import run, trace

__all__ = ["Unsettled", "run", "trace"]
