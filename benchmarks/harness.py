"""What the benchmarks share: timing, peak memory, and a table of figures beside their floors."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
SYMTA = (sys.executable, "-m", "symta")

# A child starts with its parent's peak memory, so a small process must stand between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, peak)
sys.exit(status)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    megabytes: float | None = None  # Peak resident memory, of whole processes only.


@dataclass(frozen=True)
class Row:
    """A measured figure, with the floor or the ceiling that it should keep."""

    work: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def met(self) -> bool:
        above = self.at_least is None or self.value >= self.at_least
        return above and (self.at_most is None or self.value <= self.at_most)

    def __str__(self) -> str:
        bounds = (("at least", self.at_least), ("at most", self.at_most))
        goal = ", ".join(f"{word} {bound:g}" for word, bound in bounds if bound is not None)
        verdict = f" ({goal}: {'met' if self.met else 'MISSED'})" if goal else ""
        return f"{self.work:<66} {self.value:>8.4g} {self.unit}{verdict}  {self.detail}".rstrip()


def time_call(function: Callable[[], object], repeats: int = 3) -> Timing:
    """The fastest of several calls."""

    def once() -> Timing:
        wall, cpu = time.perf_counter(), time.process_time()
        function()
        return Timing(time.perf_counter() - wall, time.process_time() - cpu)

    return min((once() for _ in range(repeats)), key=lambda timing: timing.seconds)


def time_process(command: Sequence[object], repeats: int = 1) -> Timing:
    """The fastest of several runs of a command, which must succeed. Its output is dropped."""

    def once() -> Timing:
        launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, stdout=subprocess.PIPE, check=True)
        return Timing(*map(float, done.stdout.split()))

    return min((once() for _ in range(repeats)), key=lambda timing: timing.seconds)


def speedup(work: str, ours: Timing, baseline: Timing, at_least: float | None = None) -> Row:
    detail = f"{ours.seconds:.3g} s against {baseline.seconds:.3g} s"
    return Row(work, baseline.seconds / ours.seconds, "times faster", at_least, detail=detail)


def report(rows: Iterable[Row], as_json: bool) -> None:
    """Print each row as it is measured, or all of them as one JSON object."""
    if as_json:
        print(json.dumps({"rows": [asdict(row) | {"met": row.met} for row in rows]}))
        return
    for row in rows:
        print(row, flush=True)


def main(description: str | None, *sections: Callable[[], Iterable[Row]]) -> None:
    """A benchmark's command line: every section, or those that are named."""
    named = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=named, default=list(named))
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_args()
    report((row for name in options.only for row in named[name]()), options.json)
