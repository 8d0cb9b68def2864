"""Terms, s-expressions and Penn brackets, parsed a whole text at a time with array operations.

A tree that starts with a bracket is an s-expression, and any other is a term. Either grammar is
settled by which token may follow which, by the depth, and by each tree having one root.
"""

from typing import NoReturn

import numpy as np

from symta.arrays import Indices
from symta.errors import InputError
from symta.structures.dag import Dag
from symta.structures.symbol import Symbol, why_unknown
from symta.structures.vocabulary import Vocabulary, masked_name, name_of, spans

NAME, OPEN, CLOSE, COMMA, END, SPACE = range(6)
_CALLED = ("a symbol", "'('", "')'", "','", "the end of the line")
_KINDS = bytes(
    {"(": OPEN, ")": CLOSE, ",": COMMA, "\n": END}.get(c, SPACE if c in " \t\f\v" else NAME)
    for c in map(chr, range(256))
)
_FOLLOWERS = (
    {  # Terms.
        NAME: (OPEN, CLOSE, COMMA, END),
        OPEN: (NAME, CLOSE),
        CLOSE: (CLOSE, COMMA, END),
        COMMA: (NAME,),
        END: (NAME, END),
    },
    {  # S-expressions.
        NAME: (NAME, OPEN, CLOSE, END),
        OPEN: (NAME,),
        CLOSE: (NAME, OPEN, CLOSE, END),
        END: (OPEN,),
    },
)
_FORBIDDEN = bytes(
    code < 50 and code % 5 not in _FOLLOWERS[code // 25].get(code // 5 % 5, ())
    for code in range(256)
)


class UnclosedError(InputError):
    """The input that starts on this line has not ended, though more text might end it."""


def read_trees(
    text: str, symbols: tuple[Symbol, ...], vocabulary: Vocabulary, by_line: dict[int, str | None]
) -> Dag:
    """One root for each tree in masked text, with the label of any line that it covers."""
    source = _Source(b"\n" + text.encode(errors="surrogateescape") + b"\n" * 8)
    depths = source.node_depths()
    starts, ends = source.name_spans()
    names = vocabulary.find(source.data, starts, ends)
    expected: list[str | None] = []
    if by_line and len(tops := starts[depths == 0]):
        breaks = np.flatnonzero(np.frombuffer(source.data, np.uint8) == ord("\n"))
        owners = np.searchsorted(tops, breaks[1:][list(by_line)]) - 1
        found = {k: x for k, x in zip(owners.tolist(), by_line.values(), strict=True) if x}
        expected = [found.get(k) for k in range(len(tops))]
    del starts, ends
    ranks, offsets, children, roots = _shape(depths)
    top = max((symbol.rank for symbol in symbols), default=0) + 1
    table = np.full((len(vocabulary.index) + 1, top + 1), -1)
    for label, (name, rank) in enumerate(symbols):
        table[vocabulary.index[name], rank] = label
    labels = table.ravel()[names * (top + 1) + np.minimum(ranks, top)]
    if labels.min(initial=0) < 0:
        node = int(labels.argmin())
        start, end = (int(places[node]) for places in source.name_spans())
        symbol = Symbol(name_of(source.data[start:end]), int(ranks[node]))
        raise InputError(why_unknown(symbol, symbols), line=source.data.count(b"\n", 0, start))
    return Dag(symbols, labels[::-1].copy(), offsets, children, roots, tuple(expected))


class _Source:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._kinds = np.frombuffer(bytearray(data.translate(_KINDS)), dtype=np.uint8)

    def name_spans(self) -> tuple[Indices, Indices]:
        return spans(self._kinds == NAME)

    def node_depths(self) -> np.ndarray:
        """Check the grammar, and give each name's depth in its tree."""
        tokens, depth = self._tokens()
        ends = np.flatnonzero(tokens == END)
        sizes, firsts = np.diff(ends), ends[:-1] + 1
        wrapped = bracketed = tokens[firsts] == OPEN
        pairs = tokens[:-1] * 5 + tokens[1:]
        if bracketed.any():
            inside = np.repeat(bracketed, sizes)
            if len(commas := np.flatnonzero(inside & (tokens[1:] == COMMA))):
                self._kinds[self._places()[commas + 1]] = NAME  # As in Penn's (, ,).
                return self.node_depths()
            pairs += inside * np.uint8(25)
            wrapped = bracketed & (tokens.take(firsts + 1, mode="clip") == OPEN)
            pairs[firsts[wrapped]] = 255  # Penn's unlabelled outer bracket.
            depth[1:] -= inside & (tokens[:-1] == OPEN)
            depth[1:] -= np.repeat(wrapped, sizes)
        if (fault := pairs.tobytes().translate(_FORBIDDEN).find(1)) >= 0:
            before, after = _CALLED[tokens[fault]], _CALLED[tokens[fault + 1]]
            if tokens[fault] == END:
                self._fail(fault + 1, f"an input cannot start with {after}")
            hint = "; write f(a,b) or (f a b)" if tokens[fault + 1] in (NAME, OPEN) else ""
            self._fail(fault + 1, f"{after} cannot follow {before}{hint}")
        names = np.flatnonzero(tokens == NAME)
        depths = depth[names]
        tops = names[depths <= 0]
        trees = np.searchsorted(ends, tops) - 1
        second = np.flatnonzero(np.diff(trees) == 0)
        if len(branching := sorted({*trees[second][wrapped[trees[second]]].tolist()})):
            # An outer bracket with several children is a node, and its name is empty.
            places, name = self._places()[firsts[branching]] + 1, masked_name("")
            mark = name.encode(errors="surrogateescape")[0]
            self.data = np.insert(np.frombuffer(self.data, np.uint8), places, mark).tobytes()
            self._kinds = np.insert(self._kinds, places, NAME)
            return self.node_depths()
        if len(second):
            self._fail(tops[second[0] + 1], "a second tree starts here; put one input on a line")
        return depths

    def _tokens(self) -> tuple[np.ndarray, np.ndarray]:
        """Each token's kind and the depth after it. Line ends inside a tree become spaces."""
        places = self._places()
        tokens = self._kinds[places]
        steps = (tokens == OPEN).view(np.int8) - (tokens == CLOSE).view(np.int8)
        depth = np.cumsum(steps, dtype=np.int32)
        if depth.min() < 0:
            self._fail(int(np.argmax(depth < 0)), "a ')' closes nothing")
        if depth[-1]:
            start = np.flatnonzero((depth == 0) & (tokens == END))[-1]
            raise UnclosedError("a '(' is never closed", line=self._line(start + 1))
        inner = np.flatnonzero((tokens == END) & (depth > 0))
        self._kinds[places[inner]] = SPACE
        return (
            (np.delete(tokens, inner), np.delete(depth, inner)) if len(inner) else (tokens, depth)
        )

    def _places(self) -> Indices:
        """Where each token starts."""
        begins, in_name = self._kinds != SPACE, self._kinds == NAME
        begins[1:] &= ~(in_name[1:] & in_name[:-1])
        return np.flatnonzero(begins)

    def _fail(self, token: int, cause: str) -> NoReturn:
        raise InputError(cause, line=self._line(token))

    def _line(self, token: int) -> int:
        return self.data.count(b"\n", 0, self._places()[token])


def _shape(depths: np.ndarray) -> tuple[Indices, Indices, Indices, Indices]:
    """From depths in preorder: the ranks, and the offsets, children and roots in reverse preorder.

    Sorted stably by depth, siblings are adjacent and their runs come in their parents' order.
    """
    total = len(depths)
    order = np.argsort(depths.astype(np.min_scalar_type(depths.max(initial=0))), kind="stable")
    roots, below = np.split(order, [np.count_nonzero(depths == 0)])
    eldest = np.concatenate([[False], depths[1:] > depths[:-1]])
    runs = np.flatnonzero(eldest[below])
    parents, counts = below[runs] - 1, np.diff(runs, append=len(below))
    ranks, offsets = np.zeros(total, dtype=np.int64), np.zeros(total + 1, dtype=np.int64)
    ranks[parents] = counts
    np.cumsum(ranks[::-1], out=offsets[1:])
    places = np.repeat(offsets[total - 1 - parents] - runs, counts)
    places += np.arange(len(below))
    children = np.empty(len(below), dtype=np.int64)
    children[places] = total - 1 - below
    return ranks, offsets, children, total - 1 - roots
