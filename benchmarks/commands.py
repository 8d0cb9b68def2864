"""Start-up, each command beside its Python function, and a batch of small automata."""

import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import (
    SYMTA,
    Row,
    Skipped,
    figure,
    guarded,
    main,
    sized,
    slowdown,
    time_call,
    time_process,
    took,
)
from samples import (
    automaton_of,
    certified,
    random_terms,
    scratch,
    time_certify,
    time_check,
    titled,
    tree_automaton,
    word_automaton,
)

import symta


def startup() -> Iterator[Row]:
    numpy = time_process([sys.executable, "-c", "import numpy"], 7)
    work = "{} against `python -c 'import numpy'`"
    yield slowdown(work.format("`symta --help`"), time_process([*SYMTA, "--help"], 7), numpy, 2)
    with scratch() as folder:
        symta.write_certificate(certified("boolean"), folder / "certificate.json")
        check = time_check(folder, 7)
        yield slowdown(work.format("`symta check` (boolean)"), check, numpy, 3)
        info = time_process([*SYMTA, "info", "example:boolean"], 7)
        yield slowdown("`symta info` against `symta check` (boolean)", info, check, 1.5)
        certify = time_certify("example:boolean", folder / "out", repeats=5)
    yield slowdown("`symta certify --no-pdf` against `symta check` (boolean)", certify, check, 2.5)


def both(work: str, command: list[object], call: Callable[[], object]) -> Iterator[Row]:
    """The call comes first, so that a missing extra is a skip, and again once imports are done."""
    called = time_call(call, 2)
    row = took(work, time_process([*SYMTA, *command]))
    yield replace(row, detail=f"{figure(called.seconds)} s in Python")


def with_pdf(work: str, saved: Path) -> Iterator[Row]:
    if not shutil.which("pdflatex"):
        raise Skipped("needs pdflatex")
    yield took(work, time_process([*SYMTA, "report", saved, "-o", saved.parent]))


def each_feature(name: str) -> Iterator[Row]:
    certificate, source = certified(name), automaton_of(name)
    with scratch() as folder:
        if not isinstance(source, Path):
            symta.save(source, source := folder / "source.timbuk")
        saved, inputs, out = folder / "certificate.json", folder / "inputs.txt", folder / "out"
        symta.write_certificate(certificate, saved)
        inputs.write_text("\n".join(random_terms(certificate.network, 100, 51)))
        copy, certify = folder / "copy.symta", ["certify", source, "-o", out, "--no-pdf"]
        cases = {
            "info": (["info", source], partial(symta.load, source)),
            "convert": (
                ["convert", source, "-o", copy],
                lambda: symta.save(symta.load(source), copy),
            ),
            "certify": (certify, partial(symta.certify, source)),
            "certify --scaling exclusive": (
                [*certify, "--scaling", "exclusive"],
                partial(symta.certify, source, scaling="exclusive"),
            ),
            "check": (["check", saved], partial(symta.check, saved)),
            "run": (["run", saved, inputs], partial(symta.run, saved, inputs)),
            "report --no-pdf": (
                ["report", saved, "-o", out, "--no-pdf"],
                partial(symta.write_report, saved, out, pdf=False),
            ),
        }
        for suffix in ("pt", "onnx") if name == "Forester" else ("npz", "pt", "onnx"):
            file = folder / f"network.{suffix}"
            call = partial(symta.export_network, saved, file)
            cases[f"export -o network.{suffix}"] = ["export", saved, "-o", file], call
        for command, case in cases.items():
            work = f"`symta {command}` ({titled(name)})"
            yield from guarded(work, both, work, *case)
        work = f"`symta report`, with the PDF ({titled(name)})"
        yield from guarded(work, with_pdf, work, saved)


def searches() -> Iterator[Row]:
    """One file each. `weights.py` and `bracket.py` run the whole corpus."""
    for options in ["--scaling", "tuned"], ["--bracket"]:
        with scratch() as folder:
            used = time_certify(automaton_of("A0053"), folder, *options)
        yield took(f"`symta certify {' '.join(options)}` ({titled('A0053')})", used, 30)


def features() -> Iterator[Row]:
    for name in "boolean", "Forester":
        yield from guarded(name, each_feature, name)
    yield from guarded("A0053", searches)


def batch() -> Iterator[Row]:
    count = sized(1000)
    with scratch() as folder:
        for k in range(count):
            states = 3 + k // 2 % 8
            small = word_automaton(states, 2, k) if k % 2 else tree_automaton(states, 4 * states, k)
            symta.save(small, folder / "automata" / f"{k}.symta")
        used = time_certify(folder / "automata", folder / "out", "--jobs", 2)
    work = (
        f"`symta certify --jobs 2 --no-pdf` on {count:,} word and tree automata of 3 to 10 states"
    )
    yield took(work, used, 60)


if __name__ == "__main__":
    main(__doc__, startup, features, batch)
