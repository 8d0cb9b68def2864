"""Run words: side by side, a letter of each at a time, or one by one where they are few."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from symta.arithmetic.floats import logistic_chain
from symta.arithmetic.protocol import Arithmetic, Function, Value
from symta.arrays import Floats, Indices
from symta.checker import operations as ops
from symta.networks.families import families, together
from symta.networks.products import dense, dense_matrix, for_parent, scattered, scatters
from symta.networks.rules import Bespoke, Compiler, widened
from symta.networks.weights import Network
from symta.structures.schedule import batch_limit
from symta.structures.words import Words

_CALL = 4  # Letters that the chain takes in the time of one call of a cell.
_CHAIN_ENDS = 12  # And in the time that it takes to start and to end a word.
_LONG_WORD = 2**15  # Times the calls of a step: from here, stretches that settle beat the chain.
_TRIAL = 1024  # Letters, within which a network must forget for that.


class Letters(NamedTuple):
    """The symbols of rank 1 as one cell."""

    numbers: Indices  # Each symbol's place in the family.
    inner: tuple[ops.Operation, ...]  # Enough for every letter but the last.
    last: tuple[ops.Operation, ...]

    @classmethod
    def of(cls, network: Network, most_dense: int, floats: bool = False) -> "Letters | None":
        """None unless they are one family. Dense products pay for every letter at each node."""
        is_letter = np.array([symbol.rank == 1 for symbol in network.symbols])
        cells: list[Any] = [network.graph.cells[k] for k in is_letter.nonzero()[0]]
        if len(families(cells)) != 1:
            return None
        numbers, cell = is_letter.cumsum() - 1, tuple(map(together, zip(*cells, strict=True)))
        if not isinstance(cell[-1], ops.Products):
            return cls(numbers, cell, cell)
        last, count = [own[-1] for own in cells], len(cells)
        inner = [for_parent(op, floats) for op in last]
        if count <= most_dense:
            table = np.eye(count)
            rules = [partial(dense, own[0], dense_matrix(own)) for own in (inner, last)]
        elif floats and count > 1 and all(map(scatters, last)):
            table = np.arange(float(count))[None]
            rules = [partial(scattered, own) for own in (inner, last)]
        else:
            return None
        # The letter's column of the table takes the products' place in the cell, and they read it.
        letter = Bespoke((), partial(_by_symbol, table))
        inputs = (len(cell) - 1, *last[0].inputs) if count > 1 else last[0].inputs
        return cls(numbers, *((*cell[:-1], letter, Bespoke(inputs, rule)) for rule in rules))


def _by_symbol(table: Floats, arithmetic: Arithmetic, _: bool) -> Function:
    return lambda _: arithmetic.constant(table)


class WordRunner:
    """A step is one call of the `letters`' cell, or else a call for each letter."""

    def __init__(self, compiler: Compiler, letters: Letters | None) -> None:
        self._compiler, self.letters, width = compiler, letters, len(compiler.graph.states)
        self._arithmetic: Any = compiler.arithmetic
        cells, self._matrix = compiler.graph.cells, cache(self._negated)
        self.calls = 1 if letters else len(cells) - 1
        self._chains = (
            compiler.floats
            and isinstance(op := cells[0][-1], ops.Products)
            and op.function == "logistic"
            and width <= 256
            and len(cells) * width**2 <= 2**24
        )
        if letters:
            self._inner, self._tables = compiler.with_tables(letters.inner)
            self._last = self._inner if letters.last is letters.inner else compiler(letters.last)

    def __call__(self, words: Words, given: Value = None) -> Value:
        """The rows at the words' ends. Their `starts` count the `given` states from 1."""
        compiler, arithmetic, leaf = self._compiler, self._arithmetic, words.labels.item(0)
        start, count = compiler.inner(leaf)([]), int(np.count_nonzero(words.lengths))
        start = start if given is None else arithmetic.concatenate([start, given.T], axis=1)
        one_by_one = words.lengths.sum() + _CHAIN_ENDS * (count - 1)
        if self._chains and one_by_one < _CALL * (2 + self.calls) * words.lengths[0]:
            ends = [self._chain(words, k, start) for k in range(count)]
        else:
            most = max(batch_limit(2 * start.shape[0]), 400 * (self.calls - 1))
            bounds = [*range(0, count, most if compiler.merge else count or 1), count]
            ends = [self._side_by_side(words, slice(*part), start) for part in pairwise(bounds)]
        if count < len(words.ends):
            ends.append(widened(compiler.cell(leaf)([]), len(words.ends) - count))
        x = arithmetic.concatenate(ends, axis=1) if len(ends) > 1 else ends[0]
        return next(iter(arithmetic.columns(x, [words.places]))).T

    def gains_by_stretches(self, words: Words) -> bool:
        """Beside the chain, they pay only if the longest word soon takes two starts to one end."""
        if not self._chains or words.lengths.sum() < _LONG_WORD * self.calls:
            return not self._chains
        start = self._compiler.inner(words.labels.item(0))([])[:, 0]
        trial = words.labels[words.ends[0] - words.lengths[0] + 1 :][:_TRIAL].data
        a, b = (logistic_chain(map(self._matrix, trial), x) for x in (start, start.round()))
        return np.array_equal(a, b)

    def _side_by_side(self, words: Words, part: slice, start: Value) -> Value:
        arithmetic, (sizes, steps) = self._arithmetic, words.steps(part)
        begun = pairwise([0, *dict.fromkeys(sizes)])
        joining = iter(arithmetic.columns(start, [words.starts[part][a:b] for a, b in begun]))
        if self.letters:
            numbers = self.letters.numbers.take
            feeds = [
                iter(arithmetic.columns(table, map(numbers, words.steps(part)[1])))
                for table in self._tables
            ]
        x, place = next(joining), np.arange(sizes[-1])
        for k, size in enumerate(sizes, 1):
            if size > x.shape[1]:
                x = arithmetic.concatenate([x, next(joining)], axis=1)
            if self.letters:
                step = self._inner if k < len(sizes) else self._last
                x = widened(step([*map(next, feeds), x]), size)
            else:
                cell = self._compiler.inner if k < len(sizes) else self._compiler.cell
                x = arithmetic.concatenate([*_by_letter(cell, next(steps), x, place)], axis=1)
        return x if self.letters else x.take(place, axis=1)

    def _chain(self, words: Words, k: int, start: Floats) -> Floats:
        word = words.labels[words.ends[k] - words.lengths[k] + 1 : words.ends[k] + 1]
        x = logistic_chain(map(self._matrix, word[:-1].data), start[:, words.starts[k]])
        return self._compiler.cell(word.item(-1))([x[:, None]])

    def _negated(self, letter: int) -> Floats:
        op = for_parent(self._compiler.graph.cells[letter][-1], floats=True)
        return self._arithmetic.constant(np.column_stack([dense_matrix([op]), op.biases]))


def _by_letter(cell: Any, letters: Indices, x: Value, place: Indices) -> Iterator[Value]:
    """The next vectors, in the letters' order. `place` follows each word's column."""
    order = letters.argsort(kind="stable")
    x, letters = x.take(place.take(order), axis=1, mode="wrap"), letters.take(order)
    place[order] = np.arange(len(order))
    cuts = (letters[1:] != letters[:-1]).nonzero()[0] + 1
    for a, b in pairwise([0, *cuts.tolist(), len(order)]):
        yield widened(cell(letters.item(a))([x[:, a:b]]), b - a)
