"""What the nodes of a drawing mean: states, start markers, acceptance and Moore outputs."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from symta.errors import InputError
from symta.formats.dot.syntax import Attributes, Edge, Graph, Node
from symta.formats.dot.text import lines, plain

# AALpy and LearnLib draw an edge for each letter; automata-lib joins letters with commas;
# dk.brics writes ranges of characters; MONA, ltlf2dfa and Spot write Boolean guards.
Dialect = Literal["learner", "automata-lib", "brics", "guards", "hand"]

_UNSEEN_SHAPES = {"none", "point", "plaintext", "plain"}
_START_WORD = re.compile(r"|_*(start|init|initial|begin|entry)[_\d]*", re.I)
_BAR = re.compile(r"(?<!\\)\|")
_PORT = re.compile(r"^\s*<\w+>(?=\s*\S)")
RULED = re.compile(r"(\n|^\\n)---\n")  # Between a state's name and its output, in the dfa package.
_MOORE_SEPARATORS = (RULED, *map(re.compile, [r"\t([/|]\t)?", r"\s/(\s|$)", r"\|", "/", r"\n"]))


@dataclass(frozen=True)
class Drawing:
    """A graph without its markers and layout aids."""

    dialect: Dialect
    states: dict[str, Node]
    edges: list[Edge]
    starts: list[str]
    accepting: list[str]
    notes: list[str]

    @cached_property
    def captions(self) -> dict[str, str]:
        """Each state's label, still escaped, without the braces of a record."""
        found = {}
        for name, node in self.states.items():
            text = "\n".join(lines(node.attributes.get("label", r"\N"))).replace(r"\N", name)
            braced = text.startswith("{") and text.endswith("}") and is_record(node)
            found[name] = text[1:-1].strip() if braced else text
        return found


def label_of(attributes: Attributes) -> str:
    return attributes.get("label") or attributes.get("xlabel", "")


def is_accepting(attributes: Attributes) -> bool:
    return (
        _shape(attributes).startswith("double")
        or attributes.get("peripheries") == "2"
        or _marked(attributes, "accepting", "final", "is_final")
    )


def _shape(attributes: Attributes) -> str:
    return attributes.get("shape", "").strip().lower()


def _styles(attributes: Attributes) -> list[str]:
    return re.findall(r"\w+", attributes["style"].lower()) if "style" in attributes else []


def _marked(attributes: Attributes, *words: str) -> bool:
    """Whether one of the words is a true attribute, or a style as in dot2tex."""
    return any(
        attributes[word].lower() in ("true", "yes", "1") for word in words if word in attributes
    ) or not set(words).isdisjoint(_styles(attributes))


def _is_hidden(attributes: Attributes) -> bool:
    return not {"invis", "invisible"}.isdisjoint(_styles(attributes))


def _is_unseen(attributes: Attributes) -> bool:
    blank = "label" in attributes and not lines(attributes["label"])
    shape = _shape(attributes)
    return _is_hidden(attributes) or shape in _UNSEEN_SHAPES or (blank and "circle" not in shape)


def _is_start_marker(name: str, attributes: Attributes, out: list[Edge]) -> bool:
    """Whether a node that no edge enters is the tail of the start arrow."""
    if name.startswith("__start"):
        return True
    labels = ["".join(lines(label_of(edge.attributes))) for edge in out]
    if _is_unseen(attributes) and not is_accepting(attributes):
        return all(map(_START_WORD.fullmatch, labels))
    titles = name, attributes.get("label", name)
    return bool(out) and not any(labels) and any(map(_START_WORD.fullmatch, titles))


def drawing(graph: Graph) -> Drawing:
    notes: list[str] = []
    edges = _visible_edges(graph, notes)
    leaving, entering = defaultdict(list), defaultdict(list)
    for edge in edges:
        leaving[edge.tail].append(edge)
        entering[edge.head].append(edge)
    states, markers, starts, accepting = {}, [], [], []
    for name, node in graph.nodes.items():
        attributes, out, into = node.attributes, leaving[name], entering[name]
        if not into and _is_start_marker(name, attributes, out):
            markers.append(name)
            starts += [edge.head for edge in out]
        elif not out and _is_exit(attributes, into, entering):
            accepting += [edge.tail for edge in into]
        else:
            states[name] = node
            starts += [name] * _marked(attributes, "initial", "start", "is_start")
            accepting += [name] * is_accepting(attributes)
    dialect = _dialect(graph.name, {name: graph.nodes[name].attributes for name in markers})
    edges = [edge for edge in edges if edge.tail in states and edge.head in states]
    drawn = Drawing(dialect, states, edges, starts, accepting, notes)
    return _without_twins(drawn) if dialect == "automata-lib" else drawn


def _dialect(title: str, markers: dict[str, Attributes]) -> Dialect:
    """Each tool has its own way to draw the start arrow."""
    if any(name.startswith("__start0") for name in markers):
        return "learner"
    if any(marker.get("tooltip") == "." for marker in markers.values()):
        return "automata-lib"
    if title == "MONA_DFA" or "0" in map(markers.get("I", {}).get, ("width", "height")):
        return "guards"
    return "brics" if title == "Automaton" and "initial" in markers else "hand"


def start_states(drawn: Drawing, title: str, chosen: str | None = None) -> list[str]:
    if chosen is not None:
        named = [q for q, text in drawn.captions.items() if plain(text) == str(chosen)]
        if len(named) != 1 and str(chosen) not in drawn.states:
            raise InputError(f"--start {chosen} is none of the states")
        return named if len(named) == 1 else [str(chosen)]
    if drawn.starts:
        return drawn.starts
    if title == "FST":
        raise InputError("no start state is marked; for fstdraw's picture, give fstprint's text")
    first = next(iter(drawn.states), "q0")
    first = first if first.isalnum() else f'"{first}"'
    raise InputError(
        f"no start state is marked; give --start {first}, or point an arrow at it by adding a "
        f"line such as: __start [shape=point]; __start -> {first};"
    )


def _without_twins(drawn: Drawing) -> Drawing:
    """automata-lib may spell one set of states in two orders, and gives only one a shape."""
    states = {name: node for name, node in drawn.states.items() if _shape(node.attributes)}
    same = {name: name for name in states}
    spellings = defaultdict(list)
    for name in states:
        spellings[_members(name)].append(name)
    for name, node in drawn.states.items():
        if name not in states and name != "None":  # Where a traced word finds no transition.
            if len(twins := spellings[_members(name)]) != 1:
                raise InputError(f"node {name} is none of the diagram's states", line=node.line)
            same[name] = twins[0]
    edges = [
        Edge(same[edge.tail], same[edge.head], edge.attributes, edge.line)
        for edge in drawn.edges
        if edge.tail in same and edge.head in same
    ]
    if not same.keys() >= set(drawn.starts):
        raise InputError("the start arrow points at none of the diagram's states")
    return replace(drawn, states=states, edges=edges, starts=[same[q] for q in drawn.starts])


def _members(name: str) -> tuple[str, ...]:
    return tuple(sorted(re.split(r"[{}]|, ", name)))


def _is_exit(attributes: Attributes, into: list[Edge], entering: dict[str, list[Edge]]) -> bool:
    """Whether a node that no edge leaves is the head of an arrow that marks acceptance."""
    return (
        _is_unseen(attributes)
        and not is_accepting(attributes)
        and all(entering[edge.tail] and not label_of(edge.attributes) for edge in into)
    )


def _visible_edges(graph: Graph, notes: list[str]) -> list[Edge]:
    """The edges as their arrows point in the picture."""
    edges, hidden = [], []
    for edge in graph.edges:
        direction = edge.attributes["dir"].lower() if "dir" in edge.attributes else ""
        if "style" in edge.attributes and _is_hidden(edge.attributes):
            hidden += [edge.line] * bool(label_of(edge.attributes))
        elif direction in ("back", "both"):
            edges += [edge] * (direction == "both")
            edges.append(Edge(edge.head, edge.tail, edge.attributes, edge.line))
        else:
            edges.append(edge)
    if hidden:
        notes.append(f"invisible edges are not transitions, though line {hidden[0]} has a label")
    return edges


def is_record(node: Node) -> bool:
    return _shape(node.attributes).endswith("record")


def moore_labels(drawn: Drawing) -> dict[str, tuple[str, str]]:
    """The name and the output of each state that has both, in the spelling that most use."""
    states, texts = drawn.states, drawn.captions
    if any("output" in node.attributes for node in states.values()):
        return {
            name: (plain(texts[name]), plain(node.attributes["output"]))
            for name, node in states.items()
            if "output" in node.attributes
        }
    records = all(map(is_record, states.values()))
    separators = (_BAR, *_MOORE_SEPARATORS) if records else _MOORE_SEPARATORS
    best = max(separators, key=lambda mark: sum(bool(mark.search(t)) for t in texts.values()))
    found = {}
    for name, text in texts.items():
        own = best.match(text, len(name)) if text.startswith(name) else None
        if cut := own or best.search(text):
            fields = text[: cut.start()], text[cut.end() :]
            title, output = (plain(_PORT.sub("", part) if records else part) for part in fields)
            found[name] = title, output
    return found


def state_names(titles: dict[str, str]) -> dict[str, str]:
    """The states' labels where those tell them apart, and otherwise their ids."""
    names = {name: title.replace("\n", " ").replace("\t", " ") for name, title in titles.items()}
    distinct = len(set(names.values())) == len(names) and all(names.values())
    return names if distinct else {name: name for name in names}
