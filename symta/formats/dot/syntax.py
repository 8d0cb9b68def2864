"""The DOT language (graphviz.org/doc/info/lang.html), parsed into nodes and edges.

Defaults and subgraphs are resolved as Graphviz resolves them. The one departure is that `strict`
merges no edges, since that would overwrite a transition.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from symta.errors import InputError, LimitError
from symta.limits import MAX_RULES

MAX_NESTING = 100

_SPACE = r"(?:\s++|//[^\n]*+|\#[^\n]*+|/\*.*?\*/)*+"
_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_NAME = r"-?(?:[\w.]|[^\x00-\x7f\s])++"
# Wider than the grammar allows: AALpy reads, and has written, label=a/b and label=a:0.5.
_BARE_VALUE = r'(?:[^\s\[\],;="<>/]|/(?![/*]))++'
_KEYWORDS = frozenset({"node", "edge", "graph", "digraph", "subgraph", "strict"})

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


class Edge(NamedTuple):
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

    defaults: dict[str, Attributes]
    members: dict[str, None] = field(default_factory=dict)
    chain: list[Collection[str]] = field(default_factory=list)  # So far, of `a -> {b c} -> d`.


def parse(text: str) -> Graph:
    return _Parser(text).parse()


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = self.token_end = self.counted = 0
        self.lines = 1
        self.graph = Graph()
        self.scopes = [_Scope({"node": {}, "edge": {}})]
        self.subgraphs: dict[str, _Scope] = {}
        self.seen: dict[str, Attributes] = {}  # By bracket text, under the present defaults.

    def parse(self) -> Graph:
        header = HEADER.match(self.text)
        if not header:
            self.advance(0)
            raise self.expected('"digraph"')
        self.advance(header.end())
        if header[1].lower() == "graph":
            raise self.error("the graph is undirected; an automaton is a digraph, with -> edges")
        if not self.take("{"):
            self.graph.name = self.identifier('"{"')
            self.require("{")
        while self.scopes:
            self.simple_edges()
            self.statement()
        self.take(";")
        if self.at < len(self.text):
            raise self.error("there is more after the graph's closing }; give one graph a file")
        return self.graph

    def simple_edges(self) -> None:
        """A short cut past `statement`, with the same result."""
        members = self.scopes[-1].members if len(self.scopes) > 1 else self.graph.nodes
        edges = self.graph.edges
        while not self.scopes[-1].chain and (match := _SIMPLE_EDGE.match(self.text, self.at)):
            tail, head, bracket = match.groups()
            if tail not in members or head not in members:
                return
            line = self.line(self.at)
            if bracket not in self.seen:
                self.at = match.start(3)
                self.seen[bracket] = self.scopes[-1].defaults["edge"] | self.attributes()
            edges.append(Edge(tail, head, self.seen[bracket], line))
            self.at = self.token_end = match.end()

    def statement(self) -> None:
        """Read a statement, or as much of one as comes before a subgraph's brace."""
        scope = self.scopes[-1]
        word = _PLAIN_ID.match(self.text, self.at)
        keyword = word[0].lower() if word else ""
        if word and keyword == "subgraph":
            self.advance(word.end())
            name = "" if self.text.startswith("{", self.at) else self.identifier('"{"')
            self.require("{")
            self.open(name)
        elif self.take("{"):
            self.open("")
        elif scope.chain:
            self.operand(self.node_list(self.identifier("a node")))
        elif word and keyword in ("node", "edge", "graph"):
            self.advance(word.end())
            if not self.text.startswith("[", self.at):
                raise self.expected(f'"[" after the keyword {keyword}')
            self.assign(keyword, self.attributes())
        elif self.take("}"):
            self.close()
        elif not self.take(";"):
            name = self.identifier('a statement or "}"')
            if self.take("="):
                self.assign("graph", {name.lower(): self.identifier("a value")})
            else:
                self.operand(self.node_list(name))

    def assign(self, keyword: str, attributes: Attributes) -> None:
        if keyword != "graph":
            self.scopes[-1].defaults[keyword].update(attributes)
            self.seen.clear()
        elif len(self.scopes) == 1:
            self.graph.attributes.update(attributes)

    def open(self, name: str) -> None:
        if len(self.scopes) > MAX_NESTING:
            raise LimitError(
                f"subgraphs nest over {MAX_NESTING} deep", line=self.line(self.token_end)
            )
        scope = _Scope({key: dict(value) for key, value in self.scopes[-1].defaults.items()})
        if name and any(self.subgraphs.get(name) is outer for outer in self.scopes):
            raise self.error(f'subgraph "{name}" lies inside itself')
        self.scopes.append(self.subgraphs.setdefault(name, scope) if name else scope)
        self.seen.clear()

    def close(self) -> None:
        members = self.scopes.pop().members
        self.seen.clear()
        if len(self.scopes) > 1:
            self.scopes[-1].members.update(members)
        if self.scopes:
            self.operand(members, subgraph=True)

    def node_list(self, name: str) -> list[str]:
        names, scope = [], self.scopes[-1]
        while True:
            names.append(name)
            scope.members[name] = None
            if name not in self.graph.nodes:
                self.graph.nodes[name] = Node(
                    dict(scope.defaults["node"]), self.line(self.token_end)
                )
            while self.take(":"):
                self.identifier("a port")
            if not self.take(","):
                return names
            name = self.identifier("a node")

    def operand(self, names: Collection[str], subgraph: bool = False) -> None:
        """Add to the chain, and finish the statement unless an arrow follows."""
        scope, edges = self.scopes[-1], self.graph.edges
        scope.chain.append(names)
        if self.take("->"):
            return
        chain, scope.chain = scope.chain, []
        line, attributes = self.line(self.token_end), self.attributes()
        if len(chain) == 1 and not subgraph:
            for name in names:
                self.graph.nodes[name].attributes.update(attributes)
        attributes = scope.defaults["edge"] | attributes
        for tails, heads in pairwise(chain):
            if len(edges) + len(tails) * len(heads) > MAX_RULES:
                raise LimitError(f"there are more than {MAX_RULES:,} edges", line=line)
            edges.extend(Edge(tail, head, attributes, line) for tail in tails for head in heads)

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
        if not match or (pattern is _PLAIN_ID and match[0].lower() in _KEYWORDS):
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

    def require(self, token: str) -> None:
        if not self.take(token):
            raise self.expected(f'"{token}"')

    def line(self, at: int) -> int:
        """The line of an offset, which is never before the last one asked for."""
        self.lines += self.text.count("\n", self.counted, at)
        self.counted = at
        return self.lines

    def expected(self, what: str) -> InputError:
        found = self.text[self.at : self.at + 20].split(maxsplit=1)
        return self.error(
            f"expected {what}, but " + (f"found {found[0]}" if found else "the file ends")
        )

    def error(self, cause: str) -> InputError:
        at = self.at if self.at < len(self.text) else self.token_end
        return InputError(cause, line=self.text.count("\n", 0, at) + 1)
