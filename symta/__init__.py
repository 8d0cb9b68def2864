"""Sigmoid recursive neural networks that provably compute finite automata.

docs/api.md describes these names. Each loads on first use, so `import symta` costs nothing.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "errors": ("SymtaError", "InputError", "LimitError"),
    "automata.machine": ("Automaton",),
    "automata.build": ("from_table", "from_function", "from_word_table", "from_word_function"),
    "automata.operations": ("complete", "trim", "minimise"),
    "formats.load": ("load", "loads", "save", "from_regex"),
    "examples": ("example",),
    "interop.adopt": ("adopt",),
    "encodings.threshold": ("threshold_network",),
    "encodings.costs": ("info",),
    "theory.equations": ("equation", "condition"),
    "theory.gains": ("least_gain",),
    "theory.tables": ("tables",),
    "theory.derivation": ("derive",),
    "certificates.model": ("Certificate",),
    "certificates.storage": ("read_certificate", "write_certificate"),
    "certificates.checking": ("check",),
    "prover.driver": ("certify",),
    "prover.extraction.driver": ("extract",),
    "running.runner": ("run", "trace"),
    "running.sampling": ("sample",),
    "report.writing": ("write_report",),
    "export.pytorch": ("to_torch", "random_module", "load_module"),
    "export.files": ("export_network",),
    "export.inputs": ("onnx_feed",),
    "pipeline.batch": ("certify_many",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symta' has no attribute {name!r}")
    return getattr(import_module(f"symta.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
