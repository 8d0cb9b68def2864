"""Mutation testing of the checker and the interval kernels: `python -m benchmarks.mutants`.

A mutant changes one operator, name or number, or drops one term, absolute value or test. Messages,
annotations and calls of `spend` are left alone. The tests are collected and run once. Each mutant
is then patched into a fork of that process, which runs those that reach it until one fails.
"""

import argparse
import ast
import inspect
import os
import resource
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from copy import copy
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[1]
SOURCES = ["symta/checker", "symta/arithmetic/kernels.py", "symta/arithmetic/intervals.py"]
TESTS = ["tests/checker", "tests/soundness", "tests/arithmetic"]
BYTES = 6 * 2**30  # A mutant that needs more memory, or ten times the tests' time, is killed.

OPERATORS = [(ast.Add, ast.Sub), (ast.Mult, ast.FloorDiv), (ast.LShift, ast.RShift)]
OPERATORS += [(ast.BitAnd, ast.BitOr), (ast.And, ast.Or), (ast.Eq, ast.NotEq)]
OPERATORS += [(ast.Lt, ast.LtE), (ast.Gt, ast.GtE)]
NAMES = "min max, minimum maximum, fmin fmax, floor ceil, any all, low high, lo hi, fixed above"
PAIRS = [*OPERATORS, *(pair.split() for pair in NAMES.split(", "))]
OPPOSITE = {a: b for pair in PAIRS for a, b in (pair, pair[::-1])} | {ast.Div: ast.Mult}


class Mutant(NamedTuple):
    path: Path
    owner: str | None  # The class, if the statement is a method.
    statement: Any  # A function, or an assignment in the module.
    node: Any
    replacement: ast.AST

    def __str__(self) -> str:
        change = f"{ast.unparse(self.node)[:90]}  ->  {ast.unparse(self.replacement)[:90]}"
        return f"{self.path.name}:{self.node.lineno}:{self.node.col_offset} {change}"

    def is_reached_by(self, calls: set[tuple[str, int]]) -> bool:
        if not isinstance(self.statement, ast.FunctionDef):
            return True
        first = min(part.lineno for part in (self.statement, *self.statement.decorator_list))
        return (str(self.path), first) in calls

    def apply(self) -> None:
        """In the running process, so that whatever has imported the original sees the change."""
        module = import_module(".".join(self.path.relative_to(ROOT).with_suffix("").parts))
        self.node.__class__, self.node.__dict__ = type(self.replacement), vars(self.replacement)
        self.statement.decorator_list, made = [], dict[str, Any]()
        tree = ast.fix_missing_locations(ast.Module([self.statement], []))
        exec(compile(tree, self.path, "exec"), vars(module), made)
        for name, new in made.items():
            old = vars(getattr(module, self.owner) if self.owner else module)[name]
            if isinstance(self.statement, ast.FunctionDef):
                old = inspect.unwrap(getattr(old, "fget", None) or getattr(old, "func", old))
                old.__code__, old.__defaults__ = new.__code__, new.__defaults__
                continue
            for user in (m for n, m in sys.modules.items() if n.startswith("symta")):
                if vars(user).get(name) is old:
                    setattr(user, name, new)


def changes(node: Any) -> Iterator[ast.AST]:
    def but(**fields: object) -> ast.AST:
        vars(changed := copy(node)).update(fields)
        return changed

    match node:
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign() if type(node.op) in OPPOSITE:
            yield but(op=OPPOSITE[type(node.op)]())
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
                yield node.left
        case ast.Compare(ops=[first, *rest]) if type(first) in OPPOSITE:
            yield but(ops=[OPPOSITE[type(first)](), *rest])
        case ast.UnaryOp(operand=operand) if not isinstance(operand, ast.Constant):
            yield operand
        case ast.Call(func=ast.Name(id="abs"), args=[operand]):
            yield operand
        case ast.Constant(value=int(value) | float(value)):
            yield but(value=not value if isinstance(value, bool) else value + 1)
        case ast.Name(id=name, ctx=ast.Load()) if name in OPPOSITE:
            yield but(id=OPPOSITE[name])
        case ast.Attribute(attr=name, ctx=ast.Load()) if name in OPPOSITE:
            yield but(attr=OPPOSITE[name])
        case ast.Expr(value=ast.Call(func=ast.Name())):
            yield ast.Pass()


def sites(node: ast.AST) -> Iterator[ast.AST]:
    spends = isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "spend"
    if not (spends or isinstance(node, ast.JoinedStr | ast.Raise | ast.arg)):
        yield node
        for child in ast.iter_child_nodes(node):
            if child not in (getattr(node, "returns", None), getattr(node, "annotation", None)):
                yield from sites(child)


def mutants(path: Path) -> Iterator[Mutant]:
    for top in ast.parse(path.read_text("utf-8")).body:
        statements: list[tuple[str | None, ast.stmt]] = [(None, top)]
        if isinstance(top, ast.ClassDef):
            statements = [(top.name, s) for s in top.body if isinstance(s, ast.FunctionDef)]
        for owner, statement in statements:
            for node in sites(statement):
                yield from (Mutant(path, owner, statement, node, new) for new in changes(node))


class Hunt:
    """A pytest plugin. It runs first the tests with the most kills nearby for their time."""

    def __init__(self, chosen: list[Mutant], slowest: float) -> None:
        self.chosen, self.slowest, self.survivors = chosen, slowest, 0
        self.seconds: dict[pytest.Item, float] = {}
        self.calls: dict[pytest.Item, set[tuple[str, int]]] = {}
        self.kills: Counter[tuple[pytest.Item, object]] = Counter()
        self.in_fork = False

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        for item in session.items:
            self.measure(item)
        if session.testsfailed:
            pytest.exit("tests fail without any mutant")
        for mutant in self.chosen:
            self.survivors += (survived := self.survives(mutant))
            print("SURVIVED" if survived else "killed  ", mutant, file=sys.__stdout__, flush=True)
        return True

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        if self.in_fork and call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            os._exit(1)

    def measure(self, item: pytest.Item) -> None:
        calls, start = self.calls.setdefault(item, set()), time.process_time()
        sys.settrace(lambda at, *_: calls.add((at.f_code.co_filename, at.f_code.co_firstlineno)))
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        sys.settrace(None)
        if (seconds := time.process_time() - start) <= self.slowest:
            self.seconds[item] = seconds

    def survives(self, mutant: Mutant) -> bool:
        def cost(item: pytest.Item) -> float:
            nearby = self.kills[item, mutant.path] + 9 * self.kills[item, mutant.statement]
            return self.seconds[item] / (1 + 30 * nearby)

        items = sorted((t for t in self.seconds if mutant.is_reached_by(self.calls[t])), key=cost)
        started, starting = os.pipe()
        if not (child := os.fork()):
            self.run(mutant, items, starting)
        os.close(starting)
        with open(started, "rb") as marks:
            count = len(marks.read())
        if (status := os.waitpid(child, 0)[1]) and count:
            self.kills.update((items[count - 1], at) for at in (mutant.path, mutant.statement))
        return not status

    def run(self, mutant: Mutant, items: list[pytest.Item], marks: int) -> None:
        """Write a mark before each test, and exit with status 0 only if all pass."""
        try:
            self.in_fork = True
            resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))
            mutant.apply()
            for item in items:
                os.write(marks, b".")
                signal.setitimer(signal.ITIMER_PROF, 1 + 10 * self.seconds[item])
                item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            os._exit(0)
        finally:
            os._exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=SOURCES, help="files and folders to mutate")
    parser.add_argument("--tests", nargs="+", default=TESTS)
    parser.add_argument("--slowest", type=float, default=0.5, help="seconds; slower tests are left")
    parser.add_argument("--sample", type=int, help="how many to try, in the order of a hash")
    parser.add_argument("--again", type=Path, help="an earlier output: try only its survivors")
    options = parser.parse_args()
    paths = (ROOT / source for source in options.sources)
    files = [file for path in paths for file in sorted(path.rglob("*.py")) or [path]]
    chosen = every = [mutant for file in files for mutant in mutants(file)]
    if options.again:
        lines = set(options.again.read_text("utf-8").splitlines())
        chosen = [mutant for mutant in every if f"SURVIVED {mutant}" in lines]
    if options.sample:
        chosen = sorted(chosen, key=lambda m: sha256(str(m).encode()).digest())[: options.sample]
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    quiet = ["-s", "--assert=plain", "-p", "no:terminal", "-p", "no:cacheprovider"]
    quiet += ["-o", "addopts=--import-mode=importlib"]
    hunt = Hunt(chosen, options.slowest)
    if status := pytest.main([*quiet, *(str(ROOT / test) for test in options.tests)], [hunt]):
        sys.exit(status)
    print(f"{hunt.survivors} of {len(chosen)} survived; there are {len(every)} mutants in all")


if __name__ == "__main__":
    main()
