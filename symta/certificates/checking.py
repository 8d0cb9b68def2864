"""The independent checker, for a certificate in memory or on disk."""

from symta.certificates.model import Certificate
from symta.certificates.storage import read_certificate
from symta.checker import verify
from symta.errors import DoesNotCheck
from symta.files import StrPath, read_bytes
from symta.limits import MAX_CERTIFICATE_BYTES


def check(
    certificate: Certificate | StrPath, *, coq: bool = False, coq_file: StrPath | None = None
) -> verify.Result:
    """Re-prove a certificate from its bytes alone. A confirmed refutation is `valid` too.

    With `coq`, Coq proves the claims that it covers as well. `coq_file` also keeps that proof.
    """
    if isinstance(certificate, Certificate):
        result, data = certificate.checked, certificate.data
    else:
        result = verify.check(data := read_bytes(certificate, MAX_CERTIFICATE_BYTES))
    if not coq and coq_file is None:
        return result
    from symta.coq import proving

    return proving.check(result, data, coq_file)


def confirmed(source: Certificate | StrPath) -> Certificate:
    """The certificate, if the checker confirms its verdict, whichever that is."""
    certificate = read_certificate(source)
    if not certificate.checked.valid:
        raise DoesNotCheck(str(certificate.checked.reason))
    return certificate
