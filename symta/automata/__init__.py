"""Acceptors, Mealy and Moore machines over trees and words."""
