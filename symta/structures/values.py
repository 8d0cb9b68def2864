"""Inputs given as values: node lists, nested tuples, NLTK trees and sequences of letters."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from numbers import Integral
from typing import Any

import numpy as np

from symta.errors import InputError
from symta.structures.dag import Dag, Node
from symta.structures.symbol import START, Symbol, why_unknown
from symta.text import shortened


def from_node_list(nodes: Any, symbols: tuple[Symbol, ...]) -> Dag:
    """Check a list of `[symbol, [child indices]]`, children first and root last."""
    if not nodes:
        raise InputError("a node list needs at least one node")
    for v, node in enumerate(nodes):
        match node:
            case [str(), [*below]] if all(
                type(c) is int or isinstance(c, np.integer) for c in below
            ):
                if below and not 0 <= min(below) <= max(below) < len(nodes):
                    missing = min(below) if min(below) < 0 else max(below)
                    raise InputError(f"node {v} has the child {missing}, and there is no such node")
            case _:
                raise InputError(f"node {v} is not of the form [symbol, [child indices]]")
    known = set(symbols)
    for v, (name, below) in enumerate(nodes):
        if below and max(below) >= v:
            try:
                TopologicalSorter({u: node[1] for u, node in enumerate(nodes)}).prepare()
            except CycleError as error:
                path = shortened(" -> ".join(map(str, error.args[1][::-1])))
                raise InputError(f"the nodes form a cycle: {path}") from None
            raise InputError(f"node {v} comes before its child {max(below)}; list children first")
        if (name, len(below)) not in known:
            raise InputError(f"node {v}: {why_unknown(Symbol(name, len(below)), symbols)}")
    return Dag.from_nodes(nodes, symbols)


def from_nested(tree: Any, symbols: tuple[Symbol, ...]) -> Dag:
    """A name, `(name, *children)` or an NLTK tree. An object that recurs becomes one node."""
    nodes: list[Node] = []
    known, number, opened = set(symbols), dict[int, int](), set[int]()
    stack = [tree]
    while stack:
        if id(item := stack[-1]) in number:
            stack.pop()
            continue
        name, below = _parts(item)
        if waiting := [child for child in below if id(child) not in number]:
            if id(item) in opened:
                raise InputError(f"the tree at {name!r} contains itself")
            opened.add(id(item))
            stack += reversed(waiting)
        elif (name, len(below)) in known:
            number[id(item)] = len(nodes)
            nodes.append((name, [number[id(child)] for child in below]))
        else:
            raise InputError(why_unknown(Symbol(name, len(below)), symbols))
    return Dag.from_nodes(nodes, symbols)


def from_words(
    words: Iterable[Sequence[Any]], letters: Mapping[str, int], symbols: tuple[Symbol, ...]
) -> Dag:
    """One root for each word. An error's line is the word's number, from 1."""
    labels: list[int] = []
    start = symbols.index(START)
    for line, word in enumerate(words, 1):
        labels.append(start)
        try:
            labels += list(map(letters.__getitem__, word))
        except (KeyError, TypeError):
            labels += [_letter(item, letters, symbols, line) for item in word]
    return Dag.from_labels(np.fromiter(labels, np.int64, len(labels)), symbols)


def _letter(item: Any, letters: Mapping[str, int], symbols: tuple[Symbol, ...], line: int) -> int:
    if not isinstance(item, str | Integral):
        raise InputError(f"a letter is a string, not a {type(item).__name__}", line=line)
    if (name := str(item)) in letters:
        return letters[name]
    joined = name and all(character in letters for character in name)
    hint = "; separate a word's symbols with spaces" if joined else ""
    raise InputError(why_unknown(Symbol(name, 1), symbols) + hint, line=line)


def _parts(item: Any) -> tuple[str, Sequence[Any]]:
    match item:
        case [*below] if callable(label := getattr(item, "label", None)):
            name = label()
        case [name, *below]:
            pass
        case _:
            name, below = item, []
    if not isinstance(name, str | Integral):
        raise InputError(f"a tree is a name or (name, *children), not a {type(name).__name__} here")
    return str(name), below
