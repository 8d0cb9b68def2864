"""The independent checker, for a certificate in memory or on disk."""

from symta.certificates.model import Certificate
from symta.certificates.storage import encode
from symta.checker import verify
from symta.files import StrPath, read_bytes
from symta.limits import MAX_CERTIFICATE_BYTES


def check(certificate: Certificate | StrPath) -> verify.Result:
    """Re-prove a certificate from its bytes alone. A confirmed refutation is `valid` too."""
    if isinstance(certificate, Certificate):
        return verify.check(encode(certificate))
    return verify.check(read_bytes(certificate, MAX_CERTIFICATE_BYTES))
