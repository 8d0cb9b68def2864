"""The independent checker, for a certificate in memory or on disk."""

from symta.certificates.model import Certificate
from symta.certificates.storage import read_certificate
from symta.checker import verify
from symta.errors import DoesNotCheck
from symta.files import StrPath, read_bytes
from symta.limits import MAX_CERTIFICATE_BYTES


def check(certificate: Certificate | StrPath) -> verify.Result:
    """Re-prove a certificate from its bytes alone. A confirmed refutation is `valid` too."""
    if isinstance(certificate, Certificate):
        return certificate.checked
    return verify.check(read_bytes(certificate, MAX_CERTIFICATE_BYTES))


def confirmed(source: Certificate | StrPath) -> Certificate:
    """The certificate, if the checker confirms its verdict, whichever that is."""
    certificate = read_certificate(source)
    if not certificate.checked.valid:
        raise DoesNotCheck(str(certificate.checked.reason))
    return certificate
