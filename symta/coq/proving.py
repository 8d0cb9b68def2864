"""Have Coq prove what it can of a certificate, and say what that leaves to the Python checker."""

import re
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace
from numpy import count_nonzero

from symta.checker import schema, statement, verify
from symta.coq import library, writing
from symta.errors import InputError, LimitError
from symta.files import StrPath
from symta.limits import MAX_COQ_STEPS
from symta.ownership import require_replaceable, write_output

TRUSTED = (
    "Coq's kernel, with its virtual machine and its axioms for the reals and for machine numbers; "
    "the definitions in Statement.v and Stored.v; and symta's copying of the certificate into Coq."
)


def check(result: verify.Result, data: bytes, keep: StrPath | None = None) -> verify.Result:
    """Add Coq's word to the Python checker's on `data`. If either refuses, it is not valid."""
    if keep is not None:
        if not re.fullmatch(r"[A-Za-z]\w*\.v", Path(keep).name, re.ASCII):
            raise InputError("Coq needs a name of letters, digits and _, such as Parity.v", keep)
        require_replaceable(keep)
    if not result.valid or (record := result.certificate) is None:
        return result
    ours, rest = divided(record)
    while _sentences(ours):
        _require_feasible(ours)
        text = f"(* The certificate with SHA-256 {sha256(data).hexdigest()}. *)\n"
        text += writing.theorems(ours)
        if _accepted(text):
            if keep is not None:
                write_output(keep, library.standalone(text))
            break
        if ours.refutation is None:
            reason = "the Python checker accepts it, but Coq's does not"
            return verify.Result(False, result.verdict, reason, certificate=record)
        # The Python checker goes on to a higher precision than Coq's does.
        ours, rest = replace(ours, refutation=None), replace(rest, refutation=record.refutation)
    left = any(claim.arithmetic == "real" for proof in rest.proofs for claim in proof.claims)
    decided = ours.refutation if record.verdict == "refuted" else ours.proofs
    return result._replace(
        coq=bool(decided) and not left,
        coq_proved=_sentences(ours),
        python_alone=_sentences(rest, result.wrong_unit),
    )


def divided(record: schema.Certificate) -> tuple[schema.Certificate, schema.Certificate]:
    """The certificate with only what Coq's checker covers, and with only the rest."""

    def part(covered: bool) -> schema.Certificate:
        proofs = (
            replace(p, claims=tuple(c for c in p.claims if writing.covers(record, p, c) == covered))
            for p in record.proofs
        )
        refutation = record.refutation if (writing.obstacle(record) is None) == covered else None
        return replace(record, proofs=tuple(p for p in proofs if p.claims), refutation=refutation)

    return part(True), part(False)


def account(result: verify.Result) -> list[str]:
    """The lines that say who proved what."""
    assert result.certificate is not None
    lines = ["Proved by Coq, and by the Python checker:", *(f"  {s}" for s in result.coq_proved)]
    if not result.coq_proved:
        lines = ["Coq proved nothing."]
    if result.python_alone:
        why = writing.obstacle(result.certificate)
        lines.append(f"Resting on the Python checker alone{f', since {why}' if why else ''}:")
    return lines + [f"  {sentence}" for sentence in result.python_alone]


def trusted(result: verify.Result) -> list[str]:
    """What the claims rest on, given which of them Coq proved."""
    assert result.certificate is not None
    checker, *others = statement.trusted(result.certificate)
    if not result.coq_proved:
        return [checker, *others]
    rest = [f"For the rest: {checker[0].lower()}{checker[1:]}"] if result.python_alone else []
    return [f"For what Coq proved: {TRUSTED}", *rest, *others]


def prospect(record: schema.Certificate) -> str:
    """What `check --coq` would prove, if anything. Reports do not run Coq."""
    ours, rest = map(_subjects, divided(record))
    if not ours:
        return ""
    alone = f" The Python checker alone vouches for {rest}." if rest else ""
    return (
        f"Coq was not run for this report, but it can prove {ours}. What it proves rests, in place "
        f"of the first item, on {TRUSTED}{alone}"
    )


def _subjects(part: schema.Certificate) -> str:
    real = [claim.arithmetic == "real" for proof in part.proofs for claim in proof.claims]
    present = {
        "what is claimed over the reals": any(real),
        "what is claimed in floating point": not all(real),
        "the counterexample": part.refutation is not None,
    }
    return " and ".join(subject for subject, found in present.items() if found)


def _sentences(part: schema.Certificate, wrong_unit: str | None = None) -> tuple[str, ...]:
    return tuple(statement.claimed(part, wrong_unit)) if part.proofs or part.refutation else ()


def _require_feasible(record: schema.Certificate) -> None:
    units = len(record.network.states)
    rules = sum(len(rules.targets) for rules in record.automaton.rules)
    weights = sum(int(count_nonzero(array)) for array in record.network.arrays())
    if (steps := units * (rules + units) + 100 * weights) > MAX_COQ_STEPS:
        raise LimitError(f"Coq would need {steps:,} steps, past the limit of {MAX_COQ_STEPS:,}")


def _accepted(text: str) -> bool:
    """Whether Coq proves a file's theorems. False means that its checker returned false."""
    try:
        library.run(text)
    except library.CoqError as error:
        if 'has type "true = true" while it is expected to have type' in error.output:
            return False
        raise
    return True
