"""Mutation testing of the checker: `python -m benchmarks.mutants`.

Every mutant must fail a test, or be explained in survivors.txt. The tests are collected and run
once, noting the lines that each reaches. Each mutant is then patched into a fork of that process,
which runs the tests that reach its statement until one fails.
"""

import argparse
import gc
import json
import os
import resource
import signal
import sys
import time
from collections import Counter, defaultdict
from itertools import accumulate
from types import FrameType
from typing import Any

import pytest

from benchmarks.mutations import ROOT, Mutant, mutants

TESTS = ["tests/checker", "tests/soundness"]
SURVIVORS = ROOT / "benchmarks" / "survivors.txt"
MEMORY = ROOT / ".pytest_cache" / "mutants.json"  # Each mutant's last killer, and each test's time.
BYTES = 6 * 2**30  # A mutant that needs more memory, or ten times a test's time, is killed.


def explanations() -> dict[str, str]:
    """The kind of explanation for each mutant listed. The file's first lines give its layout."""
    kinds, kind = {}, ""
    for line in SURVIVORS.read_text("utf-8").splitlines():
        if line.startswith("["):
            kind = line[1 : line.index("]")]
        elif line.startswith("    "):
            kinds[line.strip()] = kind
    return kinds


class Hunt:
    """A pytest plugin that tries the chosen mutants, and lists in `survivors` those that pass."""

    def __init__(self, chosen: list[Mutant], memory: Any, slowest: float, budget: float) -> None:
        self.chosen, self.slowest, self.budget = chosen, slowest, budget
        self.killers: dict[str, str] = memory["killers"]
        self.seconds: dict[str, float] = memory["seconds"]
        self.survivors: list[Mutant] = []
        self.items: list[pytest.Item] = []
        self.reach: dict[tuple[str, int], set[pytest.Item]] = defaultdict(set)
        self.kills: Counter[tuple[pytest.Item, object]] = Counter()
        self.in_fork = False

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        files, known = {str(mutant.path) for mutant in self.chosen}, set(self.killers.values())
        for item in session.items:
            if item.nodeid in known or self.seconds.get(item.nodeid, 0) <= self.slowest:
                self.measure(item, files)
                self.items += [item] * (
                    item.nodeid in known or self.seconds[item.nodeid] <= self.slowest
                )
        if session.testsfailed:
            pytest.exit("tests fail without any mutant")
        gc.freeze()  # So that a fork copies few pages.
        for mutant in self.chosen:
            if self.survives(mutant):
                self.survivors.append(mutant)
                print(f"{mutant.node.lineno:4} {mutant.name}", file=sys.__stdout__, flush=True)
        return True

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            if self.in_fork:
                os._exit(1)
            print(f"{item.nodeid} fails without any mutant", file=sys.__stderr__)

    def measure(self, item: pytest.Item, files: set[str]) -> None:
        lines, start = set(), time.process_time()

        def trace(frame: FrameType, *_: object) -> Any:
            if (file := frame.f_code.co_filename) not in files:
                return None
            lines.add((file, frame.f_lineno))
            return trace

        sys.settrace(trace)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        sys.settrace(None)
        self.seconds[item.nodeid] = time.process_time() - start
        for line in lines:
            self.reach[line].add(item)

    def candidates(self, mutant: Mutant) -> list[pytest.Item]:
        """The last killer first; then quick tests, those with kills nearby, and varied ones."""
        items, cases, cost = self.items, Counter[object](), {}
        if mutant.lines:
            reaching = set().union(*(self.reach[str(mutant.path), k] for k in mutant.lines))
            items = [item for item in items if item in reaching]
        for item in items:
            cases[function := item.nodeid.partition("[")[0]] += 1
            nearby = sum(30 * 4**k * self.kills[item, at] for k, at in enumerate(_places(mutant)))
            cost[item] = (self.seconds[item.nodeid] + 0.01) * cases[function] ** 0.5 / (1 + nearby)
        items = sorted(items, key=lambda t: cost[t] * (t.nodeid != self.killers.get(mutant.name)))
        spent = accumulate((self.seconds[item.nodeid] for item in items), initial=0.0)
        return [item for item, before in zip(items, spent, strict=False) if before <= self.budget]

    def survives(self, mutant: Mutant) -> bool:
        items, (started, starting) = self.candidates(mutant), os.pipe()
        if not (child := os.fork()):
            self.run(mutant, items, starting)
        os.close(starting)
        with open(started, "rb") as marks:
            count = len(marks.read())
        if not os.waitpid(child, 0)[1]:
            self.killers.pop(mutant.name, None)
            return True
        self.killers[mutant.name] = items[count - 1].nodeid if count else "import"
        self.kills.update((items[count - 1], at) for at in _places(mutant) if count)
        return False

    def run(self, mutant: Mutant, items: list[pytest.Item], marks: int) -> None:
        """Write a mark before each test, and exit with status 0 only if all pass."""
        try:
            self.in_fork = True
            resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))
            mutant.apply()
            for item in items:
                os.write(marks, b".")
                signal.setitimer(signal.ITIMER_PROF, 1 + 10 * self.seconds[item.nodeid])
                item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            os._exit(0)
        finally:
            os._exit(1)


def _places(mutant: Mutant) -> tuple[object, ...]:
    return mutant.path, mutant.definitions[0].tree, (mutant.path, mutant.node.lineno)


def hunt(chosen: list[Mutant], memory: Any, options: argparse.Namespace) -> list[Mutant]:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    quiet = ["-s", "--assert=plain", "-p", "no:terminal", "-p", "no:cacheprovider"]
    quiet += ["-o", "addopts=--import-mode=importlib"]
    plugin = Hunt(chosen, memory, options.slowest, options.budget)
    status = pytest.main([*quiet, *(str(ROOT / test) for test in options.tests)], [plugin])
    MEMORY.parent.mkdir(exist_ok=True)
    MEMORY.write_text(json.dumps(memory), "utf-8")
    if status:
        sys.exit(f"the tests could not be run (pytest's status is {int(status)})")
    return plugin.survivors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sources", nargs="*", default=["symta/checker"], help="files and folders to mutate")
    add("--tests", nargs="+", default=TESTS)
    add("--slowest", type=float, default=1.0, help="seconds; slower tests are left out")
    add("--budget", type=float, default=float("inf"), help="seconds of tests for each mutant")
    add("--new", action="store_true", help="leave out the mutants that an earlier run killed")
    add("--explained", action="store_true", help="try the explained mutants too")
    options = parser.parse_args()
    paths = (ROOT / source for source in options.sources)
    files = [file for path in paths for file in sorted(path.rglob("*.py")) or [path]]
    every, explained = [mutant for file in files for mutant in mutants(file)], explanations()
    memory = json.loads(MEMORY.read_bytes()) if MEMORY.exists() else {"killers": {}, "seconds": {}}
    chosen = [mutant for mutant in every if options.explained or mutant.name not in explained]
    chosen = [mutant for mutant in chosen if not (options.new and mutant.name in memory["killers"])]
    survivors = {mutant.name for mutant in hunt(chosen, memory, options)}

    standing = {mutant.name for mutant in every} - ({mutant.name for mutant in chosen} - survivors)
    kinds = Counter(kind for name, kind in explained.items() if name in standing)
    listed = (name for name in explained if ROOT / "symta" / name.split()[0] in files)
    stale, unexplained = [name for name in listed if name not in standing], survivors - {*explained}
    for name in stale:
        print("explained, but killed or gone:", name)
    print(", ".join(f"{count} {kind}" for kind, count in kinds.most_common()))
    killed = len(every) - kinds.total() - len(unexplained)
    print(
        f"{len(every)} mutants: {killed} killed, {kinds.total()} explained, "
        f"{len(unexplained)} unexplained"
    )
    sys.exit(bool(unexplained or stale))


if __name__ == "__main__":
    main()
