"""A graph of operations as equations, in LaTeX mathematics that holds none of a user's text."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import astuple

from symta.arrays import Floats
from symta.checker import operations as ops
from symta.structures.symbol import Symbol

MOST_CELLS, MOST_LINES = 5, 40

# Each function's sign, and its definition.
FUNCTIONS = {
    "logistic": (r"\sigma", "1/(1+e^{-z})"),
    "tanh": (r"g_{\mathrm{t}}", r"(1+\tanh z)/2"),
    "arctan": (r"g_{\mathrm{a}}", r"1/2+\arctan(z)/\pi"),
    "softsign": (r"g_{\mathrm{s}}", "(1+z/(1+|z|))/2"),
    "hard-sigmoid": (r"g_{\mathrm{h}}", r"\min(1,\max(0,z/6+1/2))"),
    "signed-tanh": (r"\tanh", r"\tanh z"),
    "relu": (r"\operatorname{relu}", r"\max(0,z)"),
}
SUM, PRODUCT, ATOM = range(3)
_NAMING = (ops.Slice, ops.Concatenate, ops.Blend)  # Their inputs need names.


class Term(NamedTuple):
    text: str
    binding: int = ATOM
    start: int | None = None  # Of a slice, in the vector that `whole` names.
    whole: str = ""

    def at(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


class Block(NamedTuple):
    """The equations of the symbols that share a cell."""

    symbols: list[tuple[str, list[int]]]  # Each with its values of `indices`.
    rank: int
    indices: list[str]
    lines: list[str]


class Equations:
    """Cells that differ only in which arrays, rows or columns they take are one block."""

    def __init__(self, graph: ops.Graph, symbols: Sequence[Symbol]) -> None:
        self._graph = graph
        self._signs: dict[tuple[str | int, ...], str] = {}
        self.arrays: dict[str, dict[str, Floats]] = {}  # What each sign stands for, by name.
        self.functions: dict[str, str] = {}  # The definitions that the equations need.
        alike = defaultdict(list)
        for symbol, cell in zip(symbols, graph.cells, strict=True):
            alike[symbol.rank, *map(_shape, cell)].append((symbol, cell))
        self.cells = [self._block(group, "x'") for group in list(alike.values())[:MOST_CELLS]]
        self.others = sum(map(len, list(alike.values())[MOST_CELLS:]))  # Symbols not shown.
        self.head = self._block([(Symbol("", 1), graph.head)], "z").lines

    def _block(self, group: list[tuple[Symbol, ops.Cell]], result: str) -> Block:
        """A value gets a name if it would be written twice, sliced or concatenated."""
        symbols, cells = zip(*group, strict=True)
        uses = Counter(k for op in cells[0] for k in op.inputs * (1 + isinstance(op, _NAMING)))
        terms: list[Term] = []
        lines: list[str] = []
        indices: dict[tuple[int, ...], str] = {}
        for k, versions in enumerate(zip(*cells, strict=True)):
            op = versions[0]
            term = self._term(versions, [terms[j] for j in op.inputs], symbols[0].rank, indices)
            plain = isinstance(op, ops.Child | ops.Constant | ops.Slice)
            if uses[k] > 1 and not plain:
                lines.append(f"v_{{{len(lines) + 1}}} = {term.text}")
                term = Term(f"v_{{{len(lines)}}}")
            terms.append(term)
        lines[MOST_LINES:] = [r"\cdots"] * (len(lines) > MOST_LINES)
        named = [(s.name, [column[k] for column in indices]) for k, s in enumerate(symbols)]
        lines.append(f"{result} = {terms[-1].text}")
        return Block(named, symbols[0].rank, list(indices.values()), lines)

    def _term(
        self, versions: Sequence[Any], x: list[Term], rank: int, indices: dict[tuple[int, ...], str]
    ) -> Term:
        """The rule for each operation. `versions` are that operation in each cell of the block."""
        match op := versions[0]:
            case ops.Child():
                return Term("x" if rank == 1 else f"x_{{{op.position + 1}}}")
            case ops.Constant():
                return self._constant(versions, indices)
            case ops.Affine():
                matrices = zip(*(each.matrices for each in versions), strict=True)
                parts = [
                    v.text if W[0] is None else rf"{self._sign(W)}\,{v.at(ATOM)}"
                    for W, v in zip(matrices, x, strict=True)
                ]
                return Term(" + ".join(parts), SUM)
            case ops.Add():
                return Term(f"{x[0].text} + {x[1].text}", SUM)
            case ops.Multiply():
                return Term(rf"{x[0].at(PRODUCT)} \odot {x[1].at(PRODUCT)}", PRODUCT)
            case ops.Blend():
                z, a, b = (each.at(PRODUCT) for each in x)
                return Term(rf"(1 - {z}) \odot {a} + {z} \odot {b}", SUM)
            case ops.Activation():
                sign, self.functions[sign] = FUNCTIONS[op.function]
                return Term(f"{sign}({x[0].text})")
            case ops.Slice():
                whole, offset = x[0].whole or x[0].text, x[0].start or 0
                start, stop = offset + op.start, offset + op.stop
                return Term(f"{whole}[{start}{{:}}{stop}]", ATOM, start, whole)
            case ops.Concatenate() if all(each.text == "0" for each in x):
                return Term("0")
        listed = r";\allowbreak ".join(each.text for each in x)
        return Term(r"\operatorname{products}" * isinstance(op, ops.Products) + f"({listed})")

    def _constant(
        self, versions: Sequence[ops.Constant], indices: dict[tuple[int, ...], str]
    ) -> Term:
        op = versions[0]
        if not any(self._graph.weights[name].any() for name in {each.array for each in versions}):
            return Term("0")
        sign = self._sign([each.array for each in versions])
        if op.row is None and op.column is None:
            return Term(sign)
        numbers = tuple(each.row or each.column or 0 for each in versions)
        index = str(numbers[0])
        if len(set(numbers)) > 1:
            index = indices.setdefault(numbers, f"i_{{{len(indices)}}}" if indices else "i")
        return Term(f"{sign}[{index}]" if op.column is None else f"{sign}[{{:}},{index}]")

    def _sign(self, arrays: Sequence[str | ops.Sparse]) -> str:
        """A matrix is W and a vector b. One that depends on the symbol f says so."""
        key = tuple(dict.fromkeys(a if isinstance(a, str) else id(a) for a in arrays))
        if key not in self._signs:
            letter = "W" if len(self._graph.shape(arrays[0])) == 2 else "b"
            number = 1 + sum(sign.startswith(letter) for sign in self.arrays)
            sign = self._signs[key] = f"{letter}_{{{number}}}" + "^f" * (len(key) > 1)
            self.arrays[sign] = dict(
                (a, self._graph.weights[a]) if isinstance(a, str) else (f"sparse {k}", a.values)
                for k, a in enumerate(arrays)
            )
        return self._signs[key]


def _shape(op: ops.Operation) -> tuple[object, ...]:
    """All of an operation but its choice of weights."""
    match op:
        case ops.Constant():
            return ops.Constant, op.row is None, op.column is None
        case ops.Affine():
            return ops.Affine, op.inputs, *(matrix is None for matrix in op.matrices)
        case ops.Products():
            return ops.Products, op.inputs
    return type(op), *astuple(op)
