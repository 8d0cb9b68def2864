"""Whatever is done to a certificate, the checker answers, and what it still accepts is true."""

import ast
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

import symta.checker
from symta.checker.verify import check
from tests.checker.oracle import checked
from tests.checker.samples import NAMES, sample
from tests.checker.tampering import altered, assert_true


@pytest.mark.parametrize("name", NAMES)
def test_what_is_still_accepted_is_true(name):
    rng, outcomes = random.Random(name), set()
    for _ in range(100):
        certificate = altered(sample(name), rng)
        result = checked(certificate)
        if result.valid:
            assert_true(certificate)
        outcomes.add((result.valid, result.verdict is None))
    assert len(outcomes) == 3


def test_damaged_bytes_are_accepted_only_if_still_true():
    rng, outcomes = random.Random(0), set()
    files = [json.dumps(sample(name)).encode() for name in NAMES]
    pieces = [
        b"",
        b"-",
        b"9" * 5000,
        b"e999",
        b"\xff",
        b"\\ud800",
        b"[" * 100_000,
        b'"',
        b"null",
        b"\0",
    ]
    for _ in range(2000):
        data = rng.choice(files)
        at = rng.randrange(len(data))
        damaged = data[:at] + rng.choice(pieces) + data[at + rng.choice([0, 1, 5, 10**6]) :]
        result = check(damaged)
        outcomes.add((result.valid, result.verdict is None))
        if result.valid and damaged not in files:
            assert_true(json.loads(damaged.decode(errors="surrogatepass")))
    assert len(outcomes) == 3


@pytest.mark.parametrize("data", [b"", b"[]", b"{}", b"\x80", b'{"about": {"x": ' + b"[" * 10**6])
def test_other_files_are_not_certificates(data):
    assert check(data)[:2] == (False, None)


def test_a_byte_order_mark_and_other_spacing_change_nothing():
    text = json.dumps(sample("boxes"), indent=1, sort_keys=True).replace("\n", "\r\n")
    assert check(text.encode("utf-8-sig")).valid


def test_the_checker_imports_nothing_else_from_symta():
    for path in Path(symta.checker.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0
                assert not node.module.startswith("symta") or node.module.startswith(
                    "symta.checker"
                )
            elif isinstance(node, ast.Import):
                assert not any(alias.name.startswith("symta") for alias in node.names)
    code = "import sys, symta.checker.verify; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = {name.split(".")[1] for name in loaded if name.startswith("symta.")}
    assert ours == {"checker"}
    assert not {"mpmath", "scipy", "sympy"} & set(loaded)
