"""The DOT language (graphviz.org/doc/info/lang.html), parsed into nodes and edges.

Defaults and subgraphs are resolved as Graphviz resolves them. The one departure is that `strict`
merges no edges, since that would overwrite a transition.
"""

import re
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple, cast

from msgspec import Struct

from symta.errors import InputError, LimitError
from symta.limits import MAX_RULES

MAX_NESTING = 100

_SPACE = r"(?:\s++|//[^\n]*+|\#[^\n]*+|/\*.*?\*/)*+"
_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_LETTER = r"(?:[\w.]|[^\x00-\x7f\s])"
_KEYWORD = rf"(?i:node|edge|(?:di|sub)?graph|strict)(?!{_LETTER})"
# A token is a word or else a sign. A keyword is a sign, and so is the end of the text.
_TOKEN = re.compile(rf"{_SPACE}(({_QUOTED}|(?!{_KEYWORD})-?{_LETTER}++)|{_KEYWORD}|->|.|)", re.S)
# A value is wider than the grammar allows: AALpy reads, and has written, label=a/b and label=a:0.5.
_VALUE = re.compile(rf'{_SPACE}(({_QUOTED}|(?:[^\s\[\],;="<>/]|/(?![/*]))++)|.|)', re.S)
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


class Node(NamedTuple):
    attributes: Attributes
    line: int


class Edge(Struct, frozen=True, gc=False):  # A large file has millions.
    tail: str
    head: str
    attributes: Attributes  # Edges share these; never change one.
    line: int


class _Scope(NamedTuple):
    """The graph or a subgraph."""

    defaults: dict[str, Attributes]  # By the keywords graph, node and edge.
    members: dict[str, None]
    brackets: dict[str, Attributes]  # Those of simple edges, under these defaults.


class Graph:
    """What a text holds: its `name`, `attributes`, `nodes` and `edges`."""

    def __init__(self, text: str) -> None:
        self.attributes: Attributes = {}
        self.nodes: dict[str, Node] = {}
        self.edges: list[Edge] = []
        self._text, self._counted, self._lines = text, 0, 1
        self._subgraphs: dict[str, _Scope] = {}
        self._scan(0)
        self._take("strict")
        if self._take("graph"):
            raise self._error("the graph is undirected; an automaton is a digraph, with -> edges")
        self._require("digraph")
        self.name = self._title()
        self._statements(_Scope({"graph": self.attributes, "node": {}, "edge": {}}, {}, {}), 0)
        self._take(";")
        if self._token[1]:
            raise self._error("there is more after the graph's closing }; give one graph a file")

    def _title(self) -> str:
        """The name of a graph or subgraph, if it has one, and its opening brace."""
        name = "" if self._sign == "{" else self._identifier('"{"')
        self._require("{")
        return name

    def _statements(self, scope: _Scope, depth: int) -> None:
        while not self._take("}"):
            if (word := self._sign) in scope.defaults and self._take(word):
                if self._sign != "[":
                    raise self._expected(f'"[" after the keyword {word}')
                scope.defaults[word].update(self._attributes())
                scope.brackets.clear()
            elif not (self._take(";") or self._simple_edges(scope)):
                self._statement(scope, depth)

    def _simple_edges(self, scope: _Scope) -> bool:
        """A short cut past `_statement`, with the same result. Was there any such edge?"""
        members, brackets = scope.members, scope.brackets
        at = start = self._token.start(1)
        while match := _SIMPLE_EDGE.match(self._text, at):
            tail, head, bracket = match.groups()
            if tail not in members or head not in members:
                break
            line, at = self._line(at), match.end()
            if bracket not in brackets:
                self._scan(match.start(3))
                brackets[bracket] = scope.defaults["edge"] | self._attributes()
            self.edges.append(Edge(tail, head, brackets[bracket], line))
        if at > start:
            self._scan(at)
        return at > start

    def _statement(self, scope: _Scope, depth: int) -> None:
        """A graph's attribute, a list of nodes, a subgraph, or a chain such as a -> {b c} -> d."""
        name = None if self._sign in ("{", "subgraph") else self._identifier('a statement or "}"')
        if name is not None and self._take("="):
            scope.defaults["graph"][name.lower()] = self._identifier("a value")
            return
        chain = [self._subgraph(scope, depth) if name is None else self._nodes(name, scope)]
        while self._take("->"):
            if self._sign in ("{", "subgraph"):
                chain.append(self._subgraph(scope, depth))
            else:
                chain.append(self._nodes(self._identifier("a node"), scope))
        line, attributes = self._line(self._token.start()), self._attributes()
        for node in chain[0] if len(chain) == 1 and name is not None else ():
            self.nodes[node].attributes.update(attributes)
        attributes = scope.defaults["edge"] | attributes
        for tails, heads in pairwise(chain):
            if len(self.edges) + len(tails) * len(heads) > MAX_RULES:
                raise LimitError(f"there are more than {MAX_RULES:,} edges", line=line)
            self.edges += [Edge(tail, head, attributes, line) for tail in tails for head in heads]

    def _subgraph(self, outer: _Scope, depth: int) -> Collection[str]:
        self._take("subgraph")
        if depth >= MAX_NESTING:
            raise self._error(f"subgraphs nest over {MAX_NESTING} deep", LimitError)
        scope = _Scope({key: dict(value) for key, value in outer.defaults.items()}, {}, {})
        if name := self._title():
            scope = self._subgraphs.setdefault(name, scope)
        self._statements(scope, depth + 1)
        outer.members.update(scope.members)
        return scope.members

    def _nodes(self, first: str, scope: _Scope) -> Collection[str]:
        names = [first]
        for name in names:
            scope.members[name], line = None, self._line(self._token.start())
            if name not in self.nodes:
                self.nodes[name] = Node(dict(scope.defaults["node"]), line)
            while self._take(":"):
                self._identifier("a port")
            if self._take(","):
                names.append(self._identifier("a node"))
        return names

    def _attributes(self) -> Attributes:
        found = {}
        while self._take("["):
            while not self._take("]"):
                name = self._identifier('an attribute or "]"').lower()
                if not self._take("=", then=_VALUE):
                    raise self._expected(f'"=" after {name} (quote a value with spaces or commas)')
                found[name] = self._identifier("a value")
                if not self._take(","):
                    self._take(";")
        return found

    def _identifier(self, what: str) -> str:
        if self._sign == "<":
            return self._html()
        if self._sign == '"':
            raise self._error("a quotation mark is never closed")
        if not (word := self._token[2]):
            raise self._expected(what)
        self._scan(self._token.end())
        if word[0] != '"':
            return word
        parts = [word[1:-1]]
        while self._take("+"):
            if not (self._token[2] or "").startswith('"'):
                raise self._expected('a quoted string after "+"')
            parts.append(self._token[2][1:-1])
            self._scan(self._token.end())
        word = "".join(parts)
        return _QUOTE_ESCAPE.sub(r"\1\2", word) if "\\" in word else word

    def _html(self) -> Html:
        start, depth = self._token.start(1), 0
        for angle in _ANGLE.finditer(self._text, start):
            depth += 1 if angle[0] == "<" else -1
            if depth == 0:
                self._scan(angle.end())
                return Html(self._text[start + 1 : angle.start()])
        raise self._error("an HTML label is never closed")

    def _scan(self, at: int, pattern: re.Pattern[str] = _TOKEN) -> None:
        self._token = cast("re.Match[str]", pattern.match(self._text, at))
        self._sign = "" if self._token[2] else self._token[1].lower()

    def _take(self, sign: str, then: re.Pattern[str] = _TOKEN) -> bool:
        if found := self._sign == sign:
            self._scan(self._token.end(), then)
        return found

    def _require(self, sign: str) -> None:
        if not self._take(sign):
            raise self._expected(f'"{sign}"')

    def _line(self, at: int) -> int:
        """The line of an offset, which is never before the last one asked for."""
        self._lines += self._text.count("\n", self._counted, at)
        self._counted = at
        return self._lines

    def _expected(self, what: str) -> InputError:
        rest = self._text[self._token.start(1) :][:20].split()
        instead = f"found {rest[0]}" if rest else "the file ends"
        return self._error(f"expected {what}, but {instead}")

    def _error(self, cause: str, kind: type[InputError] = InputError) -> InputError:
        return kind(cause, line=self._line(self._token.start(1 if self._token[1] else 0)))
