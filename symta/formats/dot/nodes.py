"""What the nodes of a drawing mean: states, start markers, acceptance and Moore outputs."""

import re
from collections import defaultdict
from functools import cached_property

from symta.errors import InputError
from symta.formats.dot.syntax import Attributes, Edge, Graph
from symta.formats.dot.text import lines, plain

_HIDDEN, _INITIAL = ("invis", "invisible"), ("initial", "start", "is_start")
_UNSEEN_SHAPES = ("none", "point", "plaintext", "plain")
_START_WORD = re.compile(r"|_*(start|init|initial|begin|entry)[_\d]*", re.I)
_BAR = re.compile(r"(?<!\\)\|")
_PORT = re.compile(r"^\s*<\w+>(?=\s*\S)")
RULED = re.compile(r"(\n|^\\n)---\n")  # Between a state's name and its output, in the dfa package.
_MOORE_SEPARATORS = (RULED, *map(re.compile, [r"\t([/|]\t)?", r"\s/(\s|$)", r"\|", "/", r"\n"]))


class Drawing:
    """A graph without its markers and layout aids."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.notes, self.states = graph, list[str](), {}
        self.marked_starts, self.accepting = list[str](), list[str]()
        edges, leaving, entering = self._visible_edges(), defaultdict(list), defaultdict(list)
        for edge in edges:
            leaving[edge.tail].append(edge)
            entering[edge.head].append(edge)
        markers = {}
        for name, node in graph.nodes.items():
            attributes, out, into = node.attributes, leaving[name], entering[name]
            exits = (entering[edge.tail] and not label_of(edge.attributes) for edge in into)
            if not into and _is_start_marker(name, attributes, out):
                markers[name] = attributes
                self.marked_starts += [edge.head for edge in out]
            elif not out and _is_unseen(attributes) and all(exits):  # Its arrows mark acceptance.
                self.accepting += [edge.tail for edge in into]
            else:
                self.states[name] = node
                self.marked_starts += [name] * _is_marked(attributes, *_INITIAL)
                self.accepting += [name] * is_accepting(attributes)
        self.edges = [e for e in edges if e.tail in self.states and e.head in self.states]
        self.dialect = _dialect(graph.name, markers)
        if self.dialect == "automata-lib":
            self._merge_twins()
        shapes = {name: _shape(node.attributes) for name, node in self.states.items()}
        self.records = {name for name, shape in shapes.items() if shape.endswith("record")}

    def _visible_edges(self) -> list[Edge]:
        """The edges as their arrows point in the picture."""
        edges = []
        for edge in self.graph.edges:
            direction = edge.attributes["dir"].lower() if "dir" in edge.attributes else ""
            if "style" in edge.attributes and _has_style(edge.attributes, *_HIDDEN):
                if label_of(edge.attributes) and not self.notes:
                    remark = f"though line {edge.line} has a label"
                    self.notes.append(f"invisible edges are not transitions, {remark}")
                continue
            if direction != "back":
                edges.append(edge)
            if direction in ("back", "both"):
                edges.append(Edge(edge.head, edge.tail, edge.attributes, edge.line))
        return edges

    def _merge_twins(self) -> None:
        """automata-lib may spell one set of states in two orders, and gives only one a shape."""
        members = {q: tuple(sorted(re.split(r"[{}]|, ", q))) for q in self.states}
        same, spellings = dict[str, str](), defaultdict(list)
        for name in (q for q, node in self.states.items() if _shape(node.attributes)):
            spellings[members[name]].append(same.setdefault(name, name))
        for name, node in self.states.items():
            if name not in same and name != "None":  # Where a traced word finds no transition.
                if len(twins := spellings[members[name]]) != 1:
                    raise InputError(f"node {name} is none of the diagram's states", line=node.line)
                same[name] = twins[0]
        if not same.keys() >= set(self.marked_starts):
            raise InputError("the start arrow points at none of the diagram's states")
        edges = (edge for edge in self.edges if edge.tail in same and edge.head in same)
        self.edges = [Edge(same[e.tail], same[e.head], e.attributes, e.line) for e in edges]
        self.states = {q: node for q, node in self.states.items() if same.get(q) == q}
        self.marked_starts = [same[q] for q in self.marked_starts]

    @cached_property
    def captions(self) -> dict[str, str]:
        """Each state's label, still escaped, without the braces of a record."""
        found = {}
        for name, node in self.states.items():
            text = "\n".join(lines(node.attributes.get("label", r"\N"))).replace(r"\N", name)
            braced = name in self.records and text.startswith("{") and text.endswith("}")
            found[name] = text[1:-1].strip() if braced else text
        return found

    def starts(self, chosen: str | None) -> list[str]:
        if chosen is not None:
            named = [q for q, text in self.captions.items() if plain(text) == str(chosen)]
            if len(named) != 1 and str(chosen) not in self.states:
                raise InputError(f"--start {chosen} is none of the states")
            return named if len(named) == 1 else [str(chosen)]
        if self.marked_starts:
            return self.marked_starts
        first = next(iter(self.states), "q0")
        first = first if first.isalnum() else f'"{first}"'
        advice = f"give --start {first}, or point an arrow at it by adding a line such as: "
        advice += f"__start [shape=point]; __start -> {first};"
        if self.graph.name == "FST":
            advice = "for fstdraw's picture, give fstprint's text; for pyfoma's, --start STATE"
        raise InputError(f"no start state is marked; {advice}")

    def moore_labels(self) -> dict[str, tuple[str, str]]:
        """The name and the output of each state that has both, in the spelling that most use."""
        texts, records = self.captions, len(self.records) == len(self.states)
        given = {q: node.attributes.get("output") for q, node in self.states.items()}
        if stated := {q: (plain(texts[q]), plain(y)) for q, y in given.items() if y is not None}:
            return stated
        separators = (_BAR, *_MOORE_SEPARATORS) if records else _MOORE_SEPARATORS
        best = max(separators, key=lambda mark: sum(bool(mark.search(t)) for t in texts.values()))
        found = {}
        for name, text in texts.items():
            if cut := (text.startswith(name) and best.match(text, len(name))) or best.search(text):
                fields = text[: cut.start()], text[cut.end() :]
                title, output = (plain(_PORT.sub("", part) if records else part) for part in fields)
                found[name] = title, output
        return found


def _dialect(title: str, markers: dict[str, Attributes]) -> str:
    """Each tool has its own way to draw the start arrow."""
    if any(name.startswith("__start0") for name in markers):
        return "learner"  # AALpy and LearnLib draw an edge for each letter.
    if any(marker.get("tooltip") == "." for marker in markers.values()):
        return "automata-lib"  # It joins letters with commas.
    if title == "MONA_DFA" or "0" in map(markers.get("I", {}).get, ("width", "height")):
        return "guards"  # MONA, ltlf2dfa and Spot write Boolean guards.
    if title == "Automaton" and "initial" in markers:
        return "brics"  # It writes ranges of characters.
    return "hand"


def label_of(attributes: Attributes) -> str:
    return attributes.get("label") or attributes.get("xlabel", "")


def is_accepting(attributes: Attributes) -> bool:
    doubled = _shape(attributes).startswith("double") or attributes.get("peripheries") == "2"
    return doubled or _is_marked(attributes, "accepting", "final", "is_final")


def _shape(attributes: Attributes) -> str:
    return attributes.get("shape", "").strip().lower()


def _has_style(attributes: Attributes, *words: str) -> bool:
    styles = re.findall(r"\w+", attributes["style"].lower()) if "style" in attributes else ()
    return not set(words).isdisjoint(styles)


def _is_marked(attributes: Attributes, *words: str) -> bool:
    """Whether one of the words is a true attribute, or a style as in dot2tex."""
    values = {attributes[word].lower() for word in words if word in attributes}
    return not values.isdisjoint(("true", "yes", "1")) or _has_style(attributes, *words)


def _is_unseen(attributes: Attributes) -> bool:
    shape, blank = _shape(attributes), not lines(attributes.get("label", r"\N"))
    faint = shape in _UNSEEN_SHAPES or (blank and "circle" not in shape)
    return (faint or _has_style(attributes, *_HIDDEN)) and not is_accepting(attributes)


def _is_start_marker(name: str, attributes: Attributes, out: list[Edge]) -> bool:
    """Whether a node that no edge enters is the tail of the start arrow."""
    if name.startswith("__start"):
        return True
    labels = ["".join(lines(label_of(edge.attributes))) for edge in out]
    if _is_unseen(attributes):
        return all(map(_START_WORD.fullmatch, labels))
    titles = name, attributes.get("label", name)
    return bool(out) and not any(labels) and any(map(_START_WORD.fullmatch, titles))
