"""Inputs of every form, as text or as Python values, turned into DAGs a batch at a time."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from io import BufferedIOBase, BytesIO
from itertools import groupby
from typing import Any

import numpy as np

from symta.errors import InputError, LimitError, located
from symta.files import StrPath, decode
from symta.limits import MAX_INPUT_BYTES
from symta.structures.brackets import UnclosedError, read_trees
from symta.structures.columns import Columns
from symta.structures.dag import Dag
from symta.structures.symbol import START, Symbol
from symta.structures.values import from_nested, from_node_list, from_words
from symta.structures.vocabulary import Vocabulary, revealed, spans

BATCH_BYTES = 2**21
_TREE_BYTES = 2**20  # Trees gain nothing from a larger batch, whose arrays leave the cache.
_TRICKLE = 4096  # A shorter read means that the writer is waiting for its answer.
_BEFORE_INPUT = re.compile(rb".*\n(?=[^\s)\]])", re.DOTALL)
_NODE_LIST = re.compile(r'^[ \t]*(?=\[\s*(?:\]|\[\s*"))', re.MULTILINE)
_LISTOPS = re.compile(r"^[ \t]*+(?:\d++[ \t]++)?([ \t(]*+\[.*)", re.MULTILINE)
_LISTOPS_DIGIT = re.compile(r"^\d\t(?=\d[ \t]*$)", re.MULTILINE)
_LISTOPS_BRACKETS = str.maketrans("()[]", "  ()")
_IN_LETTER = bytes(not chr(code).isspace() for code in range(256))
_COMMENT_LINE = re.compile(r"[ \t]*#")


class Reader:
    """Reads inputs over one alphabet. Each method yields DAGs whose roots are the inputs."""

    def __init__(
        self,
        symbols: tuple[Symbol, ...],
        words: bool,
        batch: int = BATCH_BYTES,
        outputs: Collection[str] = (),
        labels: str | None = None,
    ) -> None:
        """A column of `outputs` labels the inputs; `labels` says that it is first, last or none."""
        self.symbols, self.words = symbols, words
        self._batch = batch if words else min(batch, _TREE_BYTES)
        self._vocabulary = Vocabulary([symbol.name for symbol in symbols], words=words)
        self._letters = {name: k for k, (name, rank) in enumerate(symbols) if rank == 1}
        self._unspaced = all(len(letter) == 1 for letter in self._letters)
        self._new_columns = partial(Columns, outputs, self._vocabulary.index, words, labels)
        self._columns, self._headers = self._new_columns(), 0

    def read(self, inputs: Any, name: StrPath | None = None) -> Iterator[Dag]:
        """From a path, an open binary file, lines of text, a DAG, or any iterable of inputs."""
        self._columns = self._new_columns()
        if isinstance(inputs, os.PathLike):
            try:
                with open(inputs, "rb") as file:
                    yield from self.stream(file, inputs)
            except OSError as error:
                raise InputError(f"cannot be read: {error.strerror}", inputs) from None
        elif isinstance(inputs, BufferedIOBase):
            yield from self.stream(inputs, name)
        elif isinstance(inputs, str):
            yield from self.stream(BytesIO(inputs.encode(errors="surrogatepass") or b"\n"))
        elif isinstance(inputs, Dag) or hasattr(inputs, "label"):
            yield from self.values([inputs])
        elif isinstance(inputs, Iterable):
            yield from self.values(inputs)
        else:
            raise InputError(f"the inputs must be a list, not a {type(inputs).__name__}")

    def stream(self, file: BufferedIOBase, path: StrPath | None = None) -> Iterator[Dag]:
        """Memory follows the largest input, not the file."""
        held, wanted, line, block = bytearray(), self._batch, 0, b"?"
        while block:
            held += (block := file.read1(min(wanted, BATCH_BYTES)))
            waiting = len(block) < _TRICKLE and len(held) < BATCH_BYTES
            if block and len(held) < wanted and not waiting:
                continue
            # An input that is cut in two is read again, so cut before an unindented line.
            whole = not waiting and _BEFORE_INPUT.match(held, len(held) - _TRICKLE)
            end = whole.end() if whole else held.rfind(b"\n") + 1
            chunk = bytes(held[:end] if block else held)
            with located(path, after=line):
                try:
                    dag = self.text(decode(chunk))
                except UnclosedError as error:  # Keep that input for the next round.
                    if not block or error.line is None:
                        raise
                    chunk = b"".join(chunk.splitlines(keepends=True)[: error.line - 1])
                    dag = self.text(decode(chunk))
            if len(dag.roots):
                yield dag
            del held[: len(chunk)]
            line += chunk.count(b"\n")
            wanted = min(max(self._batch, 2 * len(held)), MAX_INPUT_BYTES + 1)
            if len(held) > MAX_INPUT_BYTES:
                cause = f"this input is over {MAX_INPUT_BYTES >> 20} MiB long, or is never closed"
                raise LimitError(cause, path, line + 1)

    def text(self, text: str) -> Dag:
        """One input a line."""
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        position = line = 0
        dags: list[Dag] = []
        while "[" in text and (match := _NODE_LIST.search(text, position)):
            with located(after=line):
                before = text[position : match.start()]
                dags += [self._lines(before)] if before else []
            line += before.count("\n")
            with located(line=line + 1):
                nodes, position = _node_list(text, match.end(), self.symbols)
            dags.append(nodes)
            line += text.count("\n", match.start(), position)
        with located(after=line):
            return Dag.union([*dags, self._lines(text[position:])])

    def values(self, inputs: Iterable[Any]) -> Iterator[Dag]:
        """Strings, nested tuples, NLTK trees, node lists, sequences of letters and DAGs."""
        done = 0
        for form, items in groupby(inputs, self._form):
            for batch in _batches(items, self._batch):
                try:
                    yield self._batch_of(form, batch)
                except InputError:
                    for k, item in enumerate(batch):  # Alone, each can be blamed exactly.
                        try:
                            self._batch_of(form, [item])
                        except InputError as error:
                            raise InputError(f"input {done + k + 1}: {error.cause}") from None
                    raise
                done += len(batch)

    def _form(self, item: Any) -> str:
        if isinstance(item, str | Dag):
            return "text" if isinstance(item, str) else "dag"
        plain = isinstance(item, list | tuple) and not hasattr(item, "label")
        if plain and item and isinstance(item[0], list | tuple):
            return "nodes"
        return "word" if self.words else "tree"

    def _batch_of(self, form: str, items: list[Any]) -> Dag:
        if form == "dag":
            return Dag.union([item.over(self.symbols) for item in items])
        if form == "word":
            if not all(isinstance(item, Iterable) and hasattr(item, "__len__") for item in items):
                raise InputError("a word is a string or a sequence of letters")
            return from_words(items, self._letters, self.symbols)
        if form != "text":
            build = from_node_list if form == "nodes" else from_nested
            return Dag.union([build(item, self.symbols) for item in items])
        lines = [item.strip(" \r\n") + "\n" for item in items]
        text = decode("".join(lines).encode(errors="surrogatepass"))
        if text.count("\n") > len(items) > 1:  # Several lines might hold several inputs.
            return Dag.union([self._batch_of(form, [item]) for item in items])
        self._headers = 0
        dag = self.text(text)
        if len(dag.roots) != len(items) - self._headers:
            raise InputError(f"a string must hold one input, not {len(dag.roots)}")
        return dag

    def _lines(self, text: str) -> Dag:
        masked = self._vocabulary.masked(text)
        if self.words and masked is text and (dag := self._spaced_words(text)) is not None:
            return dag
        lines = masked.split("\n") if self.words or "\t" in masked else []
        labels = self._columns.cut(lines) if "\t" in masked else {}
        self._headers = list(labels.values()).count(None)
        if self.words:
            count = len(lines) - (text[-1:] in ("", "\n"))
            return self._words(text, lines[:count], labels, masked is text)
        masked = "\n".join(lines) if labels else masked
        if "[" in masked and "[" not in self._vocabulary.initials:
            masked = _LISTOPS.sub(lambda match: match[1].translate(_LISTOPS_BRACKETS), masked)
        if "\t" in masked:
            masked = _LISTOPS_DIGIT.sub("", masked)
        return read_trees(masked, self.symbols, self._vocabulary, labels)

    def _spaced_words(self, text: str) -> Dag | None:
        """The usual file, all at once. None unless it is known letters with spaces between."""
        if not text.endswith("\n") or "\t" in text or not text.isascii():
            return None
        data = b"\n" + text.encode() + b"\n" * 8
        starts, ends = spans(np.frombuffer(data.translate(_IN_LETTER), bool))
        letters = [*(self._letters.get(name, -1) for name in self._vocabulary.index), -1]
        labels = np.take(letters, self._vocabulary.find(data, starts, ends))
        if labels.min(initial=0) < 0:
            return None
        breaks = np.flatnonzero(np.frombuffer(data, np.uint8)[:-9] == ord("\n"))
        labels = np.insert(labels, starts.searchsorted(breaks), self.symbols.index(START))
        return Dag.from_labels(labels, self.symbols)

    def _words(
        self, text: str, lines: list[str], labels: dict[int, str | None], plain: bool
    ) -> Dag:
        words: Iterable[Sequence[str]] = map(str.split, lines)
        if self._unspaced:
            words = (w[0] if len(w) == 1 and revealed(w[0]) is w[0] else w for w in words)
        if not plain:
            words = (w if isinstance(w, str) else [*map(revealed, w)] for w in words)
        dag = from_words(words, self._letters, self.symbols)
        if plain and not labels:
            return dag
        comments = "#" not in self._vocabulary.initials
        inputs = [
            k
            for k, line in enumerate(text.split("\n")[: len(lines)])
            if labels.get(k, "") is not None and not (comments and _COMMENT_LINE.match(line))
        ]
        expected = tuple(map(labels.get, inputs)) if labels else ()
        return replace(dag, roots=dag.roots[inputs], expected=expected)


def _node_list(text: str, start: int, symbols: tuple[Symbol, ...]) -> tuple[Dag, int]:
    """The input at `start`, and where the next line begins."""
    try:
        nodes, end = json.JSONDecoder().raw_decode(text, start)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is too deep or holds too large a number")
        fault = InputError if text[getattr(error, "pos", 0) :].strip() else UnclosedError
        raise fault(f"the node list is not valid JSON: {cause}") from None
    stop = text.find("\n", end) + 1 or len(text)
    if (rest := text[end:stop].strip()) and not rest.startswith("#"):
        raise InputError("text follows the node list; put one input on a line")
    return from_node_list(nodes, symbols), stop


def _batches(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    batch, used = [], 0
    for item in items:
        batch.append(item)
        used += 2 + (len(item) if isinstance(item, str | list | tuple | Dag) else 0)
        if used >= size:
            yield batch
            batch, used = [], 0
    if batch:
        yield batch
