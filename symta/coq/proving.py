"""Have Coq prove what it can of a certificate, and say what that leaves to the Python checker."""

import re
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from symta.checker import schema, statement, verify
from symta.coq import library, writing
from symta.errors import InputError
from symta.files import StrPath
from symta.ownership import require_replaceable, write_output

TRUSTED = (
    "Coq's kernel, with its virtual machine and its axioms for the reals and for machine numbers; "
    "the definitions in Statement.v; and symta's copying of the certificate into Coq's syntax."
)


def check(data: bytes, keep: StrPath | None = None) -> verify.Result:
    """Run both checkers. If either refuses a claim, the result is not valid."""
    if keep is not None:
        if not re.fullmatch(r"[A-Za-z]\w*\.v", Path(keep).name, re.ASCII):
            raise InputError("Coq needs a name of letters, digits and _, such as Parity.v", keep)
        require_replaceable(keep)
    result = verify.check(data)
    if not result.valid or (record := result.certificate) is None:
        return result
    by_coq, by_python = division(record, result.wrong_unit)
    if by_coq:
        text = f"(* The certificate with SHA-256 {sha256(data).hexdigest()}. *)\n"
        text += writing.theorems(record)
        if not accepted(text):
            reason = "the Python checker accepts it, but Coq's does not"
            return verify.Result(False, result.verdict, reason, certificate=record)
        if keep is not None:
            write_output(keep, library.standalone(text))
    real = [(p, claim) for p in record.proofs for claim in p.claims if claim.arithmetic == "real"]
    whole = bool(real) and all(writing.covers(record, *each) for each in real)
    return result._replace(coq=whole, coq_proved=tuple(by_coq), python_alone=tuple(by_python))


def accepted(text: str) -> bool:
    """Whether Coq proves a file's theorems. False means that its checker returned false."""
    try:
        library.run(text)
    except library.CoqError as error:
        if re.search(r'has type "true = true" while it is expected to have type', error.output):
            return False
        raise
    return True


def division(
    record: schema.Certificate, wrong_unit: str | None = None
) -> tuple[list[str], list[str]]:
    """The sentences of the claims that Coq covers, and of the others."""

    def sentences(covered: bool) -> list[str]:
        proofs = [
            replace(p, claims=tuple(c for c in p.claims if writing.covers(record, p, c) == covered))
            for p in record.proofs
        ]
        refutation = None if covered else record.refutation
        if refutation is None and not any(proof.claims for proof in proofs):
            return []
        part = replace(record, proofs=tuple(proofs), refutation=refutation)
        return statement.claimed(part, wrong_unit)

    return sentences(True), sentences(False)


def extent(record: schema.Certificate) -> str:
    """Why Coq leaves out what it does."""
    if record.proofs and (obstacle := writing.obstacle(record)):
        return f"Coq's checker does not cover this certificate, since {obstacle}."
    return (
        "Coq's checker covers claims over the reals that rest on bands or boxes; it does not cover "
        "floating point, other invariants or counterexamples."
    )


def account(result: verify.Result) -> list[str]:
    """The lines that say who proved what."""
    assert result.certificate is not None
    lines = [
        "Proved by Coq, and by the Python checker:" if result.coq_proved else "Coq proved nothing."
    ]
    lines += [f"  {sentence}" for sentence in result.coq_proved]
    if result.python_alone:
        lines += ["Resting on the Python checker alone:"]
        lines += [f"  {sentence}" for sentence in result.python_alone]
        lines += [extent(result.certificate)]
    return lines


def trusted(result: verify.Result) -> list[str]:
    """What the claims rest on, given which of them Coq proved."""
    assert result.certificate is not None
    checker, *others = statement.trusted(result.certificate)
    if not result.coq_proved:
        return [checker, *others]
    rest = [f"For the rest: {checker[0].lower()}{checker[1:]}"] if result.python_alone else []
    return [f"For what Coq proved: {TRUSTED}", *rest, *others]
