"""Input past a limit is refused, by a process that has little memory and little time."""

import json

import pytest

from tests.pipeline.commands import start

resource = pytest.importorskip("resource")

MEMORY, CPU_SECONDS = 2**30, 20
HEAD = "Ops\nAutomaton a\nStates\nFinal States q\nTransitions\na -> q\n"
NTH_FROM_THE_END = "regex:(a|b)*a(a|b){40}"


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def sparse(path):
    with path.open("wb") as file:
        file.truncate(2**33)


def text(content):
    return lambda path: path.write_text(content)


CASES = {
    "huge automaton": (sparse, ["certify", "FILE"], "limit"),
    "huge certificate": (sparse, ["check", "FILE"], "limit"),
    "rank": (text(HEAD + f"f({','.join('q' * 100_000)}) -> q\n"), ["certify", "FILE"], "64"),
    "nested graph": (text("digraph {" + "{" * 100_000), ["certify", "FILE"], "100"),
    "nested JSON": (text("[" * 1_000_000), ["check", "FILE"], "not a symta certificate"),
    "long number": (
        text(json.dumps({"version": 1}).replace("1", "9" * 10**6)),
        ["check", "FILE"],
        "not a symta",
    ),
    "determinising": (text(""), ["certify", NTH_FROM_THE_END, "--budget", 100_000], "budget"),
    "split states": (text(""), ["certify", "listops", "--encoding", "first-order"], "limit"),
    "gain": (text(""), ["certify", "boolean", "--gain", "1e300"], "2^40"),
    "digits": (text(""), ["tables", "--digits", 10**9], "digits"),
}


@pytest.mark.parametrize("case", CASES)
def test_it_exits_2_and_names_the_limit(case, tmp_path):
    write, arguments, named = CASES[case]
    write(tmp_path / "FILE")
    process = start(*arguments, cwd=tmp_path, preexec_fn=cap)
    errors = process.communicate()[1]
    assert (process.returncode, errors.count("error")) == (2, 1), errors
    assert named in errors
    assert len(errors) < 1000
