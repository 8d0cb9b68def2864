"""What every export starts from: a certificate that has just been checked, and a type it covers."""

import shlex
from typing import NamedTuple

from symta.certificates.model import Certificate
from symta.certificates.storage import read_certificate
from symta.checker.arithmetics import ROUNDING
from symta.errors import InputError, SymtaError
from symta.files import StrPath
from symta.prover.choices import CELLS


class NotProved(SymtaError):
    """The certificate is refuted or undecided or, where `verdict` is None, does not check."""

    def __init__(self, reason: str, verdict: str | None = None) -> None:
        super().__init__(reason, verdict)
        self.reason, self.verdict = reason, verdict

    def __str__(self) -> str:
        return f"only a proved network is exported, and {self.reason}"


class Certified(NamedTuple):
    certificate: Certificate
    dtype: str
    eps: float  # The tolerance proved for that type.


def certified(source: Certificate | StrPath, dtype: object = None, *, runs: bool) -> Certified:
    """The type defaults to the coarsest one covered. An export that `runs` needs a float type."""
    name = None if dtype is None else getattr(dtype, "__name__", str(dtype).removeprefix("torch."))
    if name is not None and (name not in ROUNDING or name == "real"):
        raise InputError(f"unknown dtype {name!r}; choose from {', '.join([*ROUNDING][1:])}")
    certificate = read_certificate(source)
    if not (result := certificate.checked).valid:
        raise NotProved(f"the certificate does not check: {result.reason}")
    if certificate.verdict != "proved":
        raise NotProved(f"this one is {certificate.verdict}", certificate.verdict)
    name = name or ("float32" if runs and certificate.dtype == "real" else certificate.dtype)
    if (eps := certificate.eps_in(name)) is None:
        command = _command(certificate, name)
        raise InputError(f"the certificate does not cover {name}; to cover it, run: {command}")
    return Certified(certificate, name, eps)


def _command(certificate: Certificate, dtype: str) -> str:
    origin, activation = certificate.origin, certificate.network.activation
    file = certificate.automaton.source.file or "AUTOMATON"
    words = ["symta", "certify", f"./{file}" if file.startswith("-") else file]
    if origin.encoding in CELLS:
        words += ["--cell", origin.encoding]
    elif origin.scaling is None or origin.encoding is None:
        words += ["--weights", "WEIGHTS"]
    else:
        words += ["--encoding", origin.encoding, "--scaling", origin.scaling]
        words += ["--activation", activation] * (activation != "logistic")
    return shlex.join([*words, "--dtype", dtype, "-o", f"out-{dtype}"])
