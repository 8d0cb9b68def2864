"""Mutation testing of the checker and the interval kernels: `python -m benchmarks.mutants`.

Each mutant changes one operator, name or integer, or drops one test of the checker's. Messages,
annotations and estimates of work are left alone. No file is changed. It needs `os.fork`.
"""

import argparse
import ast
import os
import resource
import sys
from collections import Counter
from collections.abc import Iterator
from copy import copy
from hashlib import sha256
from importlib import import_module
from importlib.machinery import ModuleSpec
from multiprocessing import get_context
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[1]
PARTS = "rules", "rounding", "corners", "edges", "lemmas", "bounds"
CHECKER = [f"tests/checker/test_{name}.py" for name in PARTS]
CHECKER += ["tests/soundness/test_ellipsoids.py"]
# Tests that bisect. A surviving mutant runs every other test, so these would triple its cost.
SLOW = "lemmas_allow or bounds_fit or barely or lemma_1 or nearest or many_regions"
TESTS = {
    "symta/checker/**/*.py": CHECKER,
    "symta/arithmetic/kernels.py": [
        "tests/arithmetic/test_activations.py",
        "tests/soundness/test_kernels.py",
    ],
    "symta/arithmetic/intervals.py": [
        "tests/arithmetic/test_intervals.py",
        "tests/soundness/test_intervals.py",
    ],
}
PRELOADED = ("flint", "hypothesis", "mpmath", "msgspec", "numpy", "scipy.sparse", "sympy", "torch")
CPU_SECONDS, BYTES = 40, 8 * 2**30  # A mutant that needs more counts as killed.

OPERATORS = [(ast.Add, ast.Sub), (ast.Mult, ast.FloorDiv), (ast.LShift, ast.RShift)]
OPERATORS += [(ast.BitAnd, ast.BitOr), (ast.And, ast.Or), (ast.Eq, ast.NotEq)]
OPERATORS += [(ast.Lt, ast.LtE), (ast.Gt, ast.GtE)]
NAMES = "min max, minimum maximum, fmin fmax, floor ceil, any all, low high, lo hi, fixed above"
PAIRS = [*OPERATORS, *(pair.split() for pair in NAMES.split(", "))]
OPPOSITE = {a: b for pair in PAIRS for a, b in (pair, pair[::-1])} | {ast.Div: ast.Mult}


class Mutant(NamedTuple):
    path: Path
    tests: list[str]
    tree: ast.Module
    node: Any
    replacement: ast.AST

    def __str__(self) -> str:
        change = f"{ast.unparse(self.node)[:90]}  ->  {ast.unparse(self.replacement)[:90]}"
        return f"{self.key} {self.path.name}:{self.node.lineno}:{self.node.col_offset} {change}"

    @property
    def key(self) -> str:
        """It depends on the mutant's own line alone, so edits elsewhere keep the sample."""
        line = self.path.read_text("utf-8").splitlines()[self.node.lineno - 1]
        parts = self.path.name, line, self.node.col_offset, ast.unparse(self.replacement)
        return sha256(repr(parts).encode()).hexdigest()[:6]

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        mine = name == ".".join(self.path.relative_to(ROOT).with_suffix("").parts)
        return ModuleSpec(name, self) if mine else None  # type: ignore[arg-type]

    def create_module(self, _: ModuleSpec) -> None:
        pass

    def exec_module(self, module: ModuleType) -> None:
        self.node.__class__, self.node.__dict__ = type(self.replacement), vars(self.replacement)
        exec(compile(ast.fix_missing_locations(self.tree), self.path, "exec"), vars(module))


def changes(node: Any) -> Iterator[ast.AST]:
    def but(**fields: object) -> ast.AST:
        vars(changed := copy(node)).update(fields)
        return changed

    match node:
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign() if type(node.op) in OPPOSITE:
            yield but(op=OPPOSITE[type(node.op)]())
        case ast.Compare(ops=[first, *rest]) if type(first) in OPPOSITE:
            yield but(ops=[OPPOSITE[type(first)](), *rest])
        case ast.UnaryOp(operand=operand) if not isinstance(operand, ast.Constant):
            yield operand
        case ast.Constant(value=int(value)):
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


def mutants() -> Iterator[Mutant]:
    for pattern, tests in TESTS.items():
        for path in sorted(ROOT.glob(pattern)):
            tree = ast.parse(path.read_text("utf-8"))
            for node in sites(tree):
                yield from (Mutant(path, tests, tree, node, change) for change in changes(node))


class Order:
    """A pytest plugin that runs first the tests with the most kills for their time."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.kills: Counter[str] = Counter()
        self.failed = ""

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items.sort(key=lambda t: self.seconds.get(t.nodeid, 0) / (1 + 30 * self.kills[t.nodeid]))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failed = report.nodeid
        elif report.when == "call":
            self.seconds.setdefault(report.nodeid, report.duration + 0.003)

    def passes(self, tests: list[str], mutant: Mutant | None = None) -> bool:
        """Run the tests in a child, which imports symta afresh."""
        ours, theirs = get_context("fork").Pipe()

        def run() -> None:
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
            resource.setrlimit(resource.RLIMIT_DATA, (BYTES, BYTES))
            sys.meta_path[:0] = [mutant] if mutant else []
            options = ["-x", "--assert=plain", "-o", "addopts=--import-mode=importlib"]
            options += ["-k", f"not ({SLOW})", "-p", "no:terminal", "-p", "no:cacheprovider"]
            status = pytest.main([*options, *(str(ROOT / test) for test in tests)], [self])
            theirs.send((status == 0, self.seconds, self.failed))

        (child := get_context("fork").Process(target=run)).start()
        theirs.close()
        try:
            passed, self.seconds, killer = ours.recv()
        except EOFError:
            passed, killer = False, ""
        child.join()
        self.kills[killer] += 1
        return bool(passed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, help="how many to try, in the order of their keys")
    parser.add_argument("--only", nargs="+", metavar="KEY", help="try these alone")
    options = parser.parse_args()
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for name in PRELOADED:
        import_module(name)
    every, order = sorted(mutants(), key=lambda mutant: mutant.key), Order()
    chosen = [m for m in every if not options.only or m.key in options.only][: options.sample]
    for tests in {tuple(mutant.tests) for mutant in chosen}:
        if not order.passes(list(tests)):
            sys.exit(f"these tests fail without any mutant: {' '.join(tests)}")
    survivors = 0
    for mutant in chosen:
        survivors += (survived := order.passes(mutant.tests, mutant))
        print("SURVIVED" if survived else "killed  ", mutant, flush=True)
    print(f"{survivors} of {len(chosen)} survived; there are {len(every)} mutants in all")


if __name__ == "__main__":
    main()
