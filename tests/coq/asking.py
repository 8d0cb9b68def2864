"""Put many questions to Coq in one run, since each run takes a second to start."""

import json
import re

from symta.checker.reading import read
from symta.coq import library, writing

SHOW = 'match goal with |- ?b = true => let v := eval vm_compute in b in idtac "@" v end.\nAbort.'


def record_of(certificate):
    return read(json.dumps(certificate).encode())


def in_modules(texts, imports=""):
    bodies = (text.removeprefix(writing.PREAMBLE) for text in texts)
    modules = (f"Module M{k}.\n{body}\nEnd M{k}.\n" for k, body in enumerate(bodies))
    return library.run(writing.PREAMBLE + imports + "Open Scope N_scope.\n" + "".join(modules))


def verdicts(records):
    """For each name, whether Coq's checker accepts every real claim. Python's is not asked."""
    texts = [writing.theorems(record) for record in records.values()]
    shown = (text.replace("vm_cast_no_check (eq_refl true).\nQed.", SHOW) for text in texts)
    answers = iter(re.findall(r"@ (true|false)", in_modules(shown)))
    counts = (text.count("Theorem") for text in texts)
    found = [{next(answers) for _ in range(count)} for count in counts]
    assert all(found)
    return {name: each == {"true"} for name, each in zip(records, found, strict=True)}
