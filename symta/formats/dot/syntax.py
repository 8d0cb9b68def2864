"""The DOT language (graphviz.org/doc/info/lang.html), parsed into nodes and edges.

Defaults and subgraphs are resolved as Graphviz resolves them. The one departure is that `strict`
merges no edges, since that would overwrite a transition.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from symta.errors import InputError, LimitError
from symta.limits import MAX_RULES

MAX_NESTING = 100

_SPACE = r"(?:\s++|//[^\n]*+|\#[^\n]*+|/\*.*?\*/)*+"
_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_NAME = r"-?(?:[\w.]|[^\x00-\x7f\s])++"
# Wider than the grammar allows: AALpy reads, and has written, label=a/b and label=a:0.5.
_BARE_VALUE = r'(?:[^\s\[\],;="<>/]|/(?![/*]))++'
_KEYWORD = re.compile(r"(node|edge|(di|sub)?graph|strict)(?![\w.]|[^\x00-\x7f\s])", re.I)

HEADER = re.compile(rf"{_SPACE}(?:strict\b{_SPACE})?(digraph|graph)\b", re.I | re.S)
_SKIP = re.compile(_SPACE, re.S)
_PLAIN_ID = re.compile(rf"{_QUOTED}|{_NAME}", re.S)
_PLAIN_VALUE = re.compile(rf"{_QUOTED}|{_BARE_VALUE}", re.S)
_ANGLE = re.compile("[<>]")
_QUOTE_ESCAPE = re.compile(r'\\(?:(")|\r?\n)|(\\\\)')
# Nearly every statement of a large file has this form, and few of them differ after the bracket.
_SIMPLE_EDGE = re.compile(
    rf'(\w++)[ \t]*+->[ \t]*+(\w++)[ \t]*+(\[(?:[^\]"<#/]++|{_QUOTED})*+\])'
    rf"{_SPACE}(?!\[);?{_SPACE}",
    re.S,
)

Attributes = dict[str, str]


class Html(str):
    """A string that was written between angle brackets."""

    __slots__ = ()


class Node(NamedTuple):
    attributes: Attributes
    line: int


class Edge(Struct, frozen=True, gc=False):  # A large file has millions.
    tail: str
    head: str
    attributes: Attributes  # Edges share these; never change one.
    line: int


@dataclass
class Graph:
    name: str = ""
    attributes: Attributes = field(default_factory=dict)
    nodes: dict[str, Node] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)


@dataclass
class _Scope:
    """The graph or a subgraph."""

    defaults: dict[str, Attributes]  # By the keywords graph, node and edge.
    members: dict[str, None] = field(default_factory=dict)
    brackets: dict[str, Attributes] = field(default_factory=dict)  # Edges', under these defaults.


def parse(text: str) -> Graph:
    return _Parser(text).parse()


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = self.token_end = self.counted = 0
        self.lines = 1
        self.graph = Graph()
        self.subgraphs: dict[str, _Scope] = {}

    def parse(self) -> Graph:
        self.advance(0)
        self.keyword("strict")
        if self.keyword("graph"):
            raise self.error("the graph is undirected; an automaton is a digraph, with -> edges")
        if not self.keyword("digraph"):
            raise self.expected('"digraph"')
        self.graph.name = self.title()
        self.statements(_Scope({"graph": self.graph.attributes, "node": {}, "edge": {}}), 0)
        self.take(";")
        if self.at < len(self.text):
            raise self.error("there is more after the graph's closing }; give one graph a file")
        return self.graph

    def title(self) -> str:
        """The name of a graph or subgraph, if it has one, and its opening brace."""
        name = "" if self.text.startswith("{", self.at) else self.identifier('"{"')
        if not self.take("{"):
            raise self.expected('"{"')
        return name

    def statements(self, scope: _Scope, depth: int) -> None:
        while not self.take("}"):
            if word := self.keyword("graph", "node", "edge"):
                if not self.text.startswith("[", self.at):
                    raise self.expected(f'"[" after the keyword {word}')
                scope.defaults[word].update(self.attributes())
                scope.brackets.clear()
            elif not (self.take(";") or self.simple_edges(scope)):
                self.statement(scope, depth)
                self.take(";")

    def simple_edges(self, scope: _Scope) -> bool:
        """A short cut past `statement`, with the same result. Was there any such edge?"""
        members, edges, start = scope.members, self.graph.edges, self.at
        while match := _SIMPLE_EDGE.match(self.text, self.at):
            tail, head, bracket = match.groups()
            if tail not in members or head not in members:
                break
            line = self.line(self.at)
            if bracket not in scope.brackets:
                self.at = match.start(3)
                scope.brackets[bracket] = scope.defaults["edge"] | self.attributes()
            edges.append(Edge(tail, head, scope.brackets[bracket], line))
            self.at = self.token_end = match.end()
        return self.at > start

    def statement(self, scope: _Scope, depth: int) -> None:
        """A graph's attribute, a list of nodes, a subgraph, or a chain such as a -> {b c} -> d."""
        if (first := self.subgraph(scope, depth)) is None:
            name = self.identifier('a statement or "}"')
            if self.take("="):
                scope.defaults["graph"][name.lower()] = self.identifier("a value")
                return
        chain = [self.node_list(name, scope) if first is None else first]
        while self.take("->"):
            inner = self.subgraph(scope, depth)
            chain.append(
                self.node_list(self.identifier("a node"), scope) if inner is None else inner
            )
        line, attributes, edges = self.line(self.token_end), self.attributes(), self.graph.edges
        for name in chain[0] if len(chain) == 1 and first is None else ():
            self.graph.nodes[name].attributes.update(attributes)
        attributes = scope.defaults["edge"] | attributes
        for tails, heads in pairwise(chain):
            if len(edges) + len(tails) * len(heads) > MAX_RULES:
                raise LimitError(f"there are more than {MAX_RULES:,} edges", line=line)
            edges.extend(Edge(tail, head, attributes, line) for tail in tails for head in heads)

    def subgraph(self, outer: _Scope, depth: int) -> Collection[str] | None:
        """Its members, or None if no subgraph starts here."""
        if not (self.keyword("subgraph") or self.text.startswith("{", self.at)):
            return None
        if depth >= MAX_NESTING:
            raise LimitError(f"subgraphs nest over {MAX_NESTING} deep", line=self.line(self.at))
        scope = _Scope({key: dict(value) for key, value in outer.defaults.items()})
        if name := self.title():
            scope = self.subgraphs.setdefault(name, scope)
        self.statements(scope, depth + 1)
        outer.members.update(scope.members)
        return scope.members

    def node_list(self, name: str, scope: _Scope) -> Collection[str]:
        names, nodes = [], self.graph.nodes
        while True:
            names.append(name)
            scope.members[name] = None
            if name not in nodes:
                nodes[name] = Node(dict(scope.defaults["node"]), self.line(self.token_end))
            while self.take(":"):
                self.identifier("a port")
            if not self.take(","):
                return names
            name = self.identifier("a node")

    def keyword(self, *words: str) -> str:
        """Take the next word if it is one of these, in any case."""
        if (match := _KEYWORD.match(self.text, self.at)) and match[0].lower() in words:
            self.advance(match.end())
            return match[0].lower()
        return ""

    def attributes(self) -> Attributes:
        found = {}
        while self.take("["):
            while not self.take("]"):
                name = self.identifier('an attribute or "]"').lower()
                if not self.take("="):
                    raise self.expected(f'"=" after {name} (quote a value with spaces or commas)')
                found[name] = self.identifier("a value", _PLAIN_VALUE)
                if not self.take(","):
                    self.take(";")
        return found

    def identifier(self, what: str, pattern: re.Pattern[str] = _PLAIN_ID) -> str:
        if self.text.startswith("<", self.at):
            return self.html()
        match = pattern.match(self.text, self.at)
        if not match or (pattern is _PLAIN_ID and _KEYWORD.fullmatch(match[0])):
            if self.text.startswith('"', self.at):
                raise self.error("a quotation mark is never closed")
            raise self.expected(what)
        self.advance(match.end())
        if not match[0].startswith('"'):
            return match[0]
        parts = [match[0][1:-1]]
        while self.take("+"):
            if not (match := pattern.match(self.text, self.at)) or match[0][0] != '"':
                raise self.expected('a quoted string after "+"')
            parts.append(match[0][1:-1])
            self.advance(match.end())
        joined = "".join(parts)
        return _QUOTE_ESCAPE.sub(r"\1\2", joined) if "\\" in joined else joined

    def html(self) -> Html:
        start, depth = self.at, 0
        for angle in _ANGLE.finditer(self.text, start):
            depth += 1 if angle[0] == "<" else -1
            if depth == 0:
                self.advance(angle.end())
                return Html(self.text[start + 1 : angle.start()])
        raise self.error("an HTML label is never closed")

    def advance(self, end: int) -> None:
        """Move past the token that ends at `end`, and past the space after it."""
        self.token_end = end
        self.at = _SKIP.match(self.text, end).end()  # type: ignore[union-attr]

    def take(self, token: str) -> bool:
        found = self.text.startswith(token, self.at)
        if found:
            self.advance(self.at + len(token))
        return found

    def line(self, at: int) -> int:
        """The line of an offset, which is never before the last one asked for."""
        self.lines += self.text.count("\n", self.counted, at)
        self.counted = at
        return self.lines

    def expected(self, what: str) -> InputError:
        found = self.text[self.at : self.at + 20].split(maxsplit=1)
        instead = f"found {found[0]}" if found else "the file ends"
        return self.error(f"expected {what}, but {instead}")

    def error(self, cause: str) -> InputError:
        at = self.at if self.at < len(self.text) else self.token_end
        return InputError(cause, line=self.text.count("\n", 0, at) + 1)
