"""The independent checker, for a certificate in memory or on disk."""

from symta.certificates.model import Certificate
from symta.certificates.storage import read_certificate
from symta.checker import verify
from symta.coq import proving
from symta.errors import DoesNotCheck
from symta.files import StrPath, read_bytes
from symta.limits import MAX_CERTIFICATE_BYTES


def check(
    certificate: Certificate | StrPath, *, coq: bool = False, coq_file: StrPath | None = None
) -> verify.Result:
    """Re-prove a certificate from its bytes alone. A confirmed refutation is `valid` too.

    With `coq`, Coq proves the claims that it covers as well. `coq_file` also keeps that proof.
    """
    coq = coq or coq_file is not None
    if isinstance(certificate, Certificate):
        return proving.check(certificate.data, coq_file) if coq else certificate.checked
    data = read_bytes(certificate, MAX_CERTIFICATE_BYTES)
    return proving.check(data, coq_file) if coq else verify.check(data)


def confirmed(source: Certificate | StrPath) -> Certificate:
    """The certificate, if the checker confirms its verdict, whichever that is."""
    certificate = read_certificate(source)
    if not certificate.checked.valid:
        raise DoesNotCheck(str(certificate.checked.reason))
    return certificate
