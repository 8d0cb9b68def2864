"""The mutants of a file: what they change, how they are named, and how one is put in place.

A mutant changes one operator, name or number in a function or a module's constant, or drops one
term, absolute value or test. Messages, annotations and calls of `spend` are left alone.
"""

import ast
import inspect
import sys
from collections import Counter
from collections.abc import Iterator
from copy import copy
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
CONTEXT = 36  # The characters on each side of a change that its name quotes.

OPERATORS = [(ast.Add, ast.Sub), (ast.Mult, ast.FloorDiv), (ast.LShift, ast.RShift)]
OPERATORS += [(ast.BitAnd, ast.BitOr), (ast.And, ast.Or), (ast.Eq, ast.NotEq)]
OPERATORS += [(ast.Lt, ast.LtE), (ast.Gt, ast.GtE)]
NAMES = "min max, minimum maximum, fmin fmax, floor ceil, any all, low high, lo hi, fixed above"
PAIRS = [*OPERATORS, *(pair.split() for pair in NAMES.split(", "))]
OPPOSITE = {a: b for pair in PAIRS for a, b in (pair, pair[::-1])} | {ast.Div: ast.Mult}


class Definition(NamedTuple):
    owner: str | None  # The class of a method.
    tree: Any  # A function, or an assignment in the module.

    @property
    def name(self) -> str:
        if isinstance(self.tree, ast.FunctionDef):
            return ".".join(filter(None, (self.owner, self.tree.name)))
        return ast.unparse(getattr(self.tree, "target", None) or self.tree.targets[0])


class Mutant(NamedTuple):
    name: str  # The file, the definition, and the change amid its statement. It has no line number.
    path: Path
    definitions: list[Definition]  # The one that is changed, and all that follow it.
    lines: range | None  # A test must run one of these to see the change; None if any test may.
    node: Any
    replacement: ast.AST

    def apply(self) -> None:
        """In the running process, so that whatever has imported the original sees the change."""
        self.node.__class__, self.node.__dict__ = type(self.replacement), vars(self.replacement)
        changed: set[str] = set()
        for definition in self.definitions:
            read = {node.id for node in ast.walk(definition.tree) if isinstance(node, ast.Name)}
            if definition is self.definitions[0] or read & changed:
                changed |= _redefine(self.path, definition)


def mutants(path: Path) -> Iterator[Mutant]:
    definitions, seen = list(_definitions(path)), Counter[str]()
    for k, definition in enumerate(definitions):
        place = f"{path.relative_to(ROOT / 'symta').as_posix()} {definition.name}"
        for *above, node in _sites(definition.tree):
            statement = next(n for n in (node, *above[::-1]) if isinstance(n, ast.stmt))
            lambdas = (n for n in above if isinstance(n, ast.Lambda))
            run = statement if isinstance(above[0], ast.FunctionDef) else next(lambdas, None)
            lines = range(run.lineno, run.end_lineno + 1) if run else None
            for new in _changes(node):
                seen[name := f"{place}: {_quoted(statement, node, new)}"] += 1
                name += f" #{seen[name]}" * (seen[name] > 1)
                yield Mutant(name, path, definitions[k:], lines, node, new)


def _definitions(path: Path) -> Iterator[Definition]:
    for top in ast.parse(path.read_text("utf-8")).body:
        if isinstance(top, ast.ClassDef):
            yield from (Definition(top.name, s) for s in top.body if isinstance(s, ast.FunctionDef))
        elif isinstance(top, ast.FunctionDef | ast.Assign | ast.AnnAssign):
            yield Definition(None, top)


def _sites(node: Any) -> Iterator[tuple[Any, ...]]:
    """The path down to each node below this one that may be changed."""
    for child in ast.iter_child_nodes(node):
        spends = isinstance(child, ast.Call) and getattr(child.func, "attr", None) == "spend"
        typed = child in (getattr(node, "returns", None), getattr(node, "annotation", None))
        if not (spends or typed or isinstance(child, ast.JoinedStr | ast.Raise | ast.arg)):
            yield node, child
            yield from ((node, *path) for path in _sites(child))


def _changes(node: Any) -> Iterator[ast.AST]:
    def but(**fields: object) -> ast.AST:
        vars(changed := copy(node)).update(fields)
        return changed

    match node:
        case ast.BinOp() | ast.BoolOp() | ast.AugAssign() if type(node.op) in OPPOSITE:
            yield but(op=OPPOSITE[type(node.op)]())
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
                yield node.left
        case ast.Compare(ops=ops):
            for k in (k for k, op in enumerate(ops) if type(op) in OPPOSITE):
                yield but(ops=[*ops[:k], OPPOSITE[type(ops[k])](), *ops[k + 1 :]])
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


def _quoted(statement: ast.stmt, node: Any, new: ast.AST) -> str:
    """As in `if count > «0 → 1»:`."""
    old, kind, fields = ast.unparse(node), type(node), vars(node)
    mark = ast.Name("«»")
    node.__class__, node.__dict__ = ast.Name, vars(mark)
    before, after = ast.unparse(statement).split("«»")
    node.__class__, node.__dict__ = kind, fields
    before, after = before.rpartition("\n")[2].lstrip(), after.partition("\n")[0]
    return f"{before[-CONTEXT:]}«{old} → {ast.unparse(new)}»{after[:CONTEXT]}".strip()


def _redefine(path: Path, definition: Definition) -> set[str]:
    """Run a definition again, and return the constants that it sets."""
    module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    owner, tree = definition
    tree.decorator_list, made = [], dict[str, Any]()
    exec(
        compile(ast.fix_missing_locations(ast.Module([tree], [])), path, "exec"), vars(module), made
    )
    made.pop("__annotations__", None)
    for name, new in made.items():
        old = vars(getattr(module, owner) if owner else module)[name]
        if isinstance(tree, ast.FunctionDef):
            old = inspect.unwrap(getattr(old, "fget", None) or getattr(old, "func", old))
            for part in ("__code__", "__defaults__", "__kwdefaults__"):
                setattr(old, part, getattr(new, part))
            return set()
        for user in [m for n, m in sys.modules.items() if n.startswith(("symta", "tests"))]:
            if name in vars(user) and vars(user)[name] is old:
                setattr(user, name, new)
    return set(made)
