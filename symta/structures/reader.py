"""Inputs of every form, as text or as Python values, turned into DAGs a batch at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import groupby
from typing import Any

from symta.errors import InputError, LimitError
from symta.files import StrPath, decode
from symta.limits import MAX_INPUT_BYTES
from symta.structures.brackets import read_trees
from symta.structures.dag import Dag
from symta.structures.symbol import Symbol
from symta.structures.values import from_nested, from_node_list, from_words
from symta.structures.vocabulary import Vocabulary, revealed

BATCH_BYTES = 2**21
_TRICKLE = 4096  # A shorter read means that the writer is waiting for its answer.
_NODE_LIST = re.compile(r'^[ \t]*(?=\[\s*(?:\]|\[\s*"))', re.MULTILINE)
_LISTOPS = re.compile(r"^[ \t]*+(?:\d++[ \t]++)?([ \t(]*+\[.*)", re.MULTILINE)
_LISTOPS_DIGIT = re.compile(r"^\d\t(?=\d[ \t]*$)", re.MULTILINE)
_LISTOPS_BRACKETS = str.maketrans("()[]", "  ()")
_COMMENT_LINE = re.compile(r"[ \t]*#")
_LAST_INPUT = re.compile(rb"(?s:.*)\n(?=[^\s)\]])")


class Reader:
    """Reads inputs over one alphabet. Each method yields DAGs whose roots are the inputs."""

    def __init__(self, symbols: tuple[Symbol, ...], words: bool, batch: int = BATCH_BYTES) -> None:
        self.symbols, self.words, self._batch = symbols, words, batch
        self._vocabulary = Vocabulary([symbol.name for symbol in symbols], words=words)
        self._letters = {name: k for k, (name, rank) in enumerate(symbols) if rank == 1}

    def stream(self, file: BufferedIOBase, path: StrPath | None = None) -> Iterator[Dag]:
        """Memory follows the largest input, not the file."""
        line = 0
        for chunk in self._chunks(file, path):
            with _located(path, line):
                yield from self.text(decode(chunk))
            line += chunk.count(b"\n")

    def text(self, text: str) -> Iterator[Dag]:
        """One input a line."""
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        position = line = 0
        lists: list[Dag] = []
        while "[" in text and (match := _NODE_LIST.search(text, position)):
            if before := text[position : match.start()]:
                yield from self._flush(lists)
                with _located(None, line):
                    yield self._lines(before)
            line += before.count("\n")
            nodes, position = _node_list(text, match.end(), line)
            try:
                lists.append(from_node_list(nodes, self.symbols))
            except InputError as error:
                raise InputError(error.cause, line=line + 1) from None
            line += text.count("\n", match.start(), position)
        yield from self._flush(lists)
        if position < len(text):
            with _located(None, line):
                yield self._lines(text[position:])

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
        lines = [item.strip().replace("\n", "\n ") + "\n" for item in items]
        text = decode("".join(lines).encode(errors="surrogatepass"))
        if text.count("\n") > len(items) > 1:  # Several lines might hold several inputs.
            return Dag.union([self._batch_of(form, [item]) for item in items])
        dag = Dag.union(list(self.text(text)))
        if len(dag.roots) != len(items):
            raise InputError(f"a string must hold one input, not {len(dag.roots)}")
        return dag

    def _lines(self, text: str) -> Dag:
        masked = self._vocabulary.masked(text)
        if self.words:
            return self._words(text, masked)
        if "[" in masked and "[" not in self._vocabulary.initials:
            masked = _LISTOPS.sub(lambda match: match[1].translate(_LISTOPS_BRACKETS), masked)
        if "\t" in masked:
            masked = _LISTOPS_DIGIT.sub("", masked)
        return read_trees(masked, self.symbols, self._vocabulary)

    def _words(self, text: str, masked: str) -> Dag:
        lines = masked.split("\n")[: text.count("\n") + (not text.endswith("\n"))]
        if masked is text:
            return from_words(map(str.split, lines), self._letters, self.symbols)
        dag = from_words(
            ([*map(revealed, line.split())] for line in lines), self._letters, self.symbols
        )
        if "#" in self._vocabulary.initials:
            return dag
        inputs = [
            k
            for k, line in enumerate(text.split("\n")[: len(lines)])
            if not _COMMENT_LINE.match(line)
        ]
        return Dag(dag.symbols, dag.labels, dag.offsets, dag.children, dag.roots[inputs])

    def _flush(self, dags: list[Dag]) -> Iterator[Dag]:
        if dags:
            yield Dag.union(dags)
            dags.clear()

    def _chunks(self, file: BufferedIOBase, path: StrPath | None) -> Iterator[bytes]:
        """Pieces of the file that end where an input ends."""
        held, wanted = bytearray(), self._batch
        while block := file.read1(min(wanted, BATCH_BYTES)):
            held += block
            if len(held) >= wanted or (len(block) < _TRICKLE and len(held) < BATCH_BYTES):
                if cut := self._last_boundary(held):
                    yield bytes(held[:cut])
                    del held[:cut]
                wanted = min(max(self._batch, 2 * len(held)), MAX_INPUT_BYTES + 1)
                if len(held) > MAX_INPUT_BYTES:
                    raise LimitError(f"one input is over {MAX_INPUT_BYTES >> 20} MiB long", path)
        if held:
            yield bytes(held)

    def _last_boundary(self, data: bytearray) -> int:
        end = data.rfind(b"\n") + 1
        if self.words and b"[" not in data:
            return end
        if match := _LAST_INPUT.match(data, max(0, end - 1)):
            return match.end()
        start = match.end() if (match := _LAST_INPUT.match(data)) else 0
        tail = bytes(data[start:end])
        if b'"' in tail or b"'" in tail or b"#" in tail:  # They may hide brackets.
            tail = re.sub(rb""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|#.*""", b"", tail)
        unclosed = sum(map(tail.count, b"([")) - sum(map(tail.count, b")]"))
        return start if unclosed > 0 else end


def _node_list(text: str, start: int, line: int) -> tuple[Any, int]:
    """The JSON value at `start`, and where the next line begins."""
    try:
        nodes, end = json.JSONDecoder().raw_decode(text, start)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is too deep or holds too large a number")
        raise InputError(f"the node list is not valid JSON: {cause}", line=line + 1) from None
    stop = text.find("\n", end) + 1 or len(text)
    if (rest := text[end:stop].strip()) and not rest.startswith("#"):
        raise InputError("text follows the node list; put one input on a line", line=line + 1)
    return nodes, stop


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


@contextmanager
def _located(path: StrPath | None, lines_before: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(error.cause, path, error.line and error.line + lines_before) from None
