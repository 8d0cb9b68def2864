"""Compiling the Coq library, and `symta check --coq` on certificates of real automata."""

import os
import shutil
from unittest.mock import patch

from harness import SYMTA, Row, Skipped, corpus, main, time_call, time_process, took
from samples import FILES, scratch

import symta
from symta.coq import library


def checking():
    if shutil.which("coqc") is None:
        raise Skipped("needs Coq")
    with scratch() as folder, patch.dict(os.environ, XDG_CACHE_HOME=str(folder)):
        seconds = time_call(library.compiled, repeats=1).seconds
        yield Row("Compiling the library", seconds, "s", at_most=300)
        for name in "A0053", "Forester", "TCP":
            for encoding in "biasless", "biased", "first-order":
                path = folder / f"{name}-{encoding}.json"
                symta.write_certificate(symta.certify(corpus(FILES[name]), encoding=encoding), path)
                # The file is kept only if Coq proved the claim.
                proof = folder / f"{name}_{encoding[-3:]}.v"
                used = time_process([*SYMTA, "check", path, "--coq-file", proof])
                assert proof.exists()
                yield took(f"`symta check --coq` ({name}, {encoding})", used, 60)


if __name__ == "__main__":
    main(__doc__, checking)
