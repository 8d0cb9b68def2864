"""What the benchmarks share: timing, peak memory, and a table of figures beside their floors."""

import argparse
import compileall
import json
import os
import platform
import re
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from threadpoolctl import threadpool_limits

import symta

SHARED = Path(__file__).resolve().parents[2] / "shared"
SYMTA = (sys.executable, "-m", "symta")
PATIENCE = 180  # Seconds for one process.

# A child starts with its parent's peak memory, so a small process must stand between.
_LAUNCHER = f"""
import resource, subprocess, sys, threading, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
timer = threading.Timer({PATIENCE}, child.terminate)
timer.start()
status = child.wait()
timer.cancel()
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, peak)
sys.exit(status)
"""

quick = False  # Set by --quick.


class Skipped(Exception):
    """Something that a case needs is absent."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    megabytes: float | None = None  # A process's peak resident memory, or a call's rise in it.

    def times(self, factor: float) -> "Timing":
        """The whole, from a part."""
        return Timing(self.seconds * factor, self.cpu_seconds * factor)


@dataclass(frozen=True)
class Row:
    """A figure, with the floor or the ceiling that it should keep."""

    work: str
    value: float | None  # None where the unit is "skipped" or "FAILED".
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""
    megabytes: float | None = None
    most_megabytes: float | None = None

    @property
    def met(self) -> bool | None:
        """None if there is no target, or no figure."""
        floors = [(self.at_least, self.value), (self.value, self.at_most)]
        pairs = [
            pair for pair in (*floors, (self.megabytes, self.most_megabytes)) if None not in pair
        ]
        return all(low <= high for low, high in pairs) if pairs else None

    def __str__(self) -> str:
        forms = {"≥ {}": self.at_least, "≤ {}": self.at_most, "≤ {} MB": self.most_megabytes}
        goal = ", ".join(form.format(figure(x)) for form, x in forms.items() if x is not None)
        cells = (
            self.work.strip(),
            self.unit if self.value is None else f"{figure(self.value)} {self.unit}",
            "" if self.megabytes is None else f"{self.megabytes:,.0f}",
            goal + {True: ": met", False: ": **missed**", None: ""}[self.met],
            self.detail,
        )
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


Section = Callable[[], Iterable[Row]]


def figure(x: float) -> str:
    return f"{x:,.0f}" if x >= 100 else f"{x:.3g}"


def sized(count: int) -> int:
    return max(1, count // 10) if quick else count


def corpus(name: str) -> Path:
    if not (path := SHARED / "corpus" / name).exists():
        raise Skipped(f"needs ../shared/corpus/{name}")
    return path


def time_call(function: Callable[[], object], repeats: int = 3) -> Timing:
    """The fastest of several calls, on one thread, and their largest rise in memory on Linux."""
    timings, before = [], None
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        before = _own_peak()
    with threadpool_limits(1):
        for _ in range(1 if quick else repeats):
            wall, cpu = time.perf_counter(), time.process_time()
            function()
            timings.append((time.perf_counter() - wall, time.process_time() - cpu))
    return Timing(*min(timings), before and _own_peak() - before)


def time_process(command: Sequence[object], repeats: int = 1) -> Timing:
    """The fastest of several runs of a command, which must succeed. Its output is dropped."""

    def once() -> Timing:
        launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, capture_output=True, text=True, check=False)
        timing = Timing(*map(float, done.stdout.split()))
        if done.returncode:
            last = "".join(done.stderr.strip().splitlines()[-1:])
            raise RuntimeError(f"status {done.returncode} after {timing.seconds:.0f} s; {last}")
        return timing

    return min((once() for _ in range(1 if quick else repeats)), key=lambda t: t.seconds)


def took(
    work: str, used: Timing, seconds: float | None = None, megabytes: float | None = None
) -> Row:
    return Row(work, used.seconds, "s", None, seconds, "", used.megabytes, megabytes)


def speedup(work: str, ours: Timing, baseline: Timing, at_least: float | None = None) -> Row:
    ratio = baseline.seconds / ours.seconds
    return Row(work, ratio, "times as fast", at_least, None, _both(ours, baseline), ours.megabytes)


def slowdown(work: str, ours: Timing, baseline: Timing, at_most: float | None = None) -> Row:
    ratio = ours.seconds / baseline.seconds
    return Row(work, ratio, "times as long", None, at_most, _both(ours, baseline), ours.megabytes)


def guarded(work: str, section: Callable[..., Iterable[Row]], *arguments: object) -> Iterator[Row]:
    """The section's rows, and a last one if it is skipped or fails, so that the rest still run."""
    try:
        yield from section(*arguments)
    except Skipped as reason:
        yield Row(work, None, "skipped", detail=str(reason))
    except Exception as error:
        missing = getattr(error, "extra", None) or getattr(error, "name", None)
        if isinstance(error, ImportError) and missing in ("torch", "onnx"):
            yield Row(work, None, "skipped", detail=f"needs the {missing} extra")
            return
        traceback.print_exc()
        yield Row(work, None, "FAILED", detail=" ".join(repr(error).split())[:200])


def machine() -> dict[str, object]:
    processor = platform.processor()
    with suppress(OSError, TypeError):
        about = Path("/proc/cpuinfo").read_text()
        processor = re.search(r"model name\s*: (.*)", about)[1]
        processor += "".join(f", {x.upper()}" for x in ("avx2", "avx512f") if f" {x} " in about)
    software = [f"{platform.system()} {platform.machine()}", f"Python {platform.python_version()}"]
    for name in "numpy", "torch", "python-flint", "mpmath":
        with suppress(PackageNotFoundError):
            software.append(f"{name} {version(name)}")
    return {
        "processor": processor,
        "cores": os.cpu_count(),
        "gigabytes": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        "load": round(os.getloadavg()[0], 1),
        "software": ", ".join(software),
    }


def arguments(description: str | None, names: Iterable[str]) -> argparse.Namespace:
    global quick
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", action="extend", choices=list(names))
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--quick", action="store_true", help="smaller inputs, each timed once")
    options = parser.parse_args()
    quick = options.quick
    return options


def report(sections: Mapping[str, Section], as_json: bool) -> int:
    """Print Markdown as it is measured, or one JSON object. Returns 1 if any case failed."""
    compileall.compile_dir(Path(symta.__file__).parent, quiet=2)  # As installing does.
    about, rows, start = machine(), [], time.perf_counter()

    def say(text: object) -> None:
        print(text, file=sys.stderr if as_json else sys.stdout, flush=True)

    say("{processor}; {cores} cores, {gigabytes} GB, load {load}. {software}.\n".format(**about))
    say("Commands are whole processes, and their memory is the peak. Calls in Python and their")
    say("baselines run on one thread, and their memory is the rise in the peak.")
    if quick:
        say("\nThis is a quick run: the targets are meant for the full sizes.")
    for title, section in sections.items():
        say(f"\n### {title}\n\n| Work | Figure | MB | Target | Detail |\n|---|---|--:|---|---|")
        for row in guarded(title, section):
            rows.append({"section": title, **asdict(row), "met": row.met})
            say(row)
    met, units = ([row[key] for row in rows] for key in ("met", "unit"))
    say(
        f"\nTargets met: {met.count(True)}; missed: {met.count(False)}. Cases skipped: "
        f"{units.count('skipped')}; failed: {units.count('FAILED')}. "
        f"The run took {time.perf_counter() - start:.0f} s."
    )
    if as_json:
        print(json.dumps({"machine": about, "quick": quick, "rows": rows}))
    return int("FAILED" in units)


def main(description: str | None, *sections: Section) -> None:
    """One benchmark's own command line: every section, or those that are named."""
    named = {section.__name__: section for section in sections}
    options = arguments(description, named)
    chosen = {name.capitalize(): named[name] for name in options.only or named}
    sys.exit(report(chosen, options.json))


def _both(ours: Timing, baseline: Timing) -> str:
    return f"{figure(ours.seconds)} s against {figure(baseline.seconds)} s"


def _own_peak() -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
