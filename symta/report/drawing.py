"""Small automata in TikZ: a state diagram for words, and each rule as a little tree otherwise."""

from collections import defaultdict
from typing import NamedTuple

from symta.automata.machine import ACCEPT, UNDEFINED, Automaton
from symta.report import layout
from symta.report.exhibits import Figure
from symta.report.glyphs import width
from symta.report.latex import Tex, name, render
from symta.report.tikz import at, box, label, picture, shifted

MOST_STATES, MOST_EDGES, MOST_RULES, MOST_ROWS = 8, 18, 40, 5
LONGEST_STATE, LONGEST_LABEL, MOST_LINES = 12, 18, 3  # Characters, characters, lines.
LETTER, LINE = 0.15, 0.33  # The size of a character, in centimetres.
PAGE = 17.5  # Centimetres, which shrink a little to fit the text.

_STYLES = (
    "state/.style={draw,fill=white,rounded corners=%s,minimum size=%s,inner xsep=%s,"
    "inner ysep=0pt},accept/.style={double,double distance=0.8pt,outer sep=0.8pt}"
)
Edges = dict[tuple[int, int], list[str]]


class Rule(NamedTuple):
    label: str
    children: list[int]
    target: int


def drawing(automaton: Automaton) -> Figure | None:
    """The whole automaton, or None if it is too large to be legible."""
    if not 0 < automaton.rule_count <= MOST_RULES or len(automaton.states) > MOST_RULES:
        return None
    pairs = zip(automaton.states, automaton.state_outputs, strict=True)
    states = [_labelled(automaton, state, output, "moore") for state, output in pairs]
    rules = [
        Rule(_labelled(automaton, f.name, each.outputs[k], "mealy"), below, int(each.targets[k]))
        for f, each in zip(automaton.symbols, automaton.rules, strict=True)
        for k, below in enumerate(each.children.tolist())
    ]
    longest_state, longest_label = max(map(width, states)), max(width(r.label) for r in rules)
    if longest_state > LONGEST_STATE or longest_label > LONGEST_LABEL:
        return None
    drawn = (_diagram if automaton.words else _tiles)(automaton, states, rules)
    wide = not automaton.words or len(states) > 2 or longest_label > 4
    caption = render("certificate/drawing.tex", automaton=automaton)
    return Figure(caption, drawn, wide) if drawn else None


def _labelled(automaton: Automaton, text: str, output: int, kind: str) -> str:
    shown = automaton.kind == kind and output != UNDEFINED
    return f"{text}/{automaton.outputs[output]}" if shown else text


def _state(automaton: Automaton, state: int, text: str, point: complex, key: str) -> str:
    accepts = automaton.kind == "acceptor" and automaton.state_outputs[state] == ACCEPT
    return rf"\node[state{',accept' * bool(accepts)}] ({key}) at {at(point)} {{{name(text)}}};"


def _tiles(automaton: Automaton, states: list[str], rules: list[Rule]) -> Tex | None:
    tiles = [_tile(automaton, states, rule) for rule in rules]
    rows = layout.even_rows([size for size, _ in tiles], PAGE)
    if len(rows) > MOST_ROWS or max(size for size, _ in tiles) > PAGE:
        return None
    commands = []
    for depth, row in enumerate(rows):
        left = -sum(size for size, _ in tiles[row]) / 2
        for size, tile in tiles[row]:
            commands += shifted(tile, complex(left + size / 2, -2.2 * depth))
            left += size
    return picture(commands, _STYLES % ("2mm", "4.2mm", "2.5pt"))


def _tile(automaton: Automaton, states: list[str], rule: Rule) -> tuple[float, list[str]]:
    """A rule's width, and its picture centred on the origin."""

    def size(text: str) -> float:
        return max(LETTER * width(text) + 0.3, 0.54)

    below = sum(size(states[q]) for q in rule.children)
    corner = complex(max(below, size(rule.label), size(states[rule.target])) / 2 + 0.08, 1.02)
    commands = [
        box(-corner, corner, "fill=black!6,rounded corners=1mm"),
        _state(automaton, rule.target, states[rule.target], 0.7j, "t"),
        rf"\node[inner sep=1.5pt,text height=1.5ex,text depth=.3ex] (f) {{{name(rule.label)}}};",
        r"\draw[->] (f) -- (t);",
    ]
    left = -below / 2
    for q in rule.children:
        middle, left = left + size(states[q]) / 2, left + size(states[q])
        commands.append(_state(automaton, q, states[q], middle - 0.7j, "c"))
        commands.append(r"\draw (c.north) -- (f.south);")
    return 2 * corner.real + 0.16, commands


def _diagram(automaton: Automaton, states: list[str], rules: list[Rule]) -> Tex | None:
    start = next(rule.target for rule in rules if not rule.children)
    letters: Edges = defaultdict(list)
    for rule in rules:
        if rule.children:
            letters[rule.children[0], rule.target].append(rule.label)
    edges = {pair: _lines(texts) for pair, texts in letters.items()}
    shown = [start, *(q for q in range(len(states)) if q not in (start, automaton.sink))]
    crowded = any(len(lines) > MOST_LINES for lines in edges.values())
    if len(shown) > MOST_STATES or len(edges) > MOST_EDGES or crowded:
        return None
    longest = max(map(width, [*states, *(text for lines in edges.values() for text in lines)]))
    place = layout.places(shown, edges, LETTER * longest)
    commands = [_state(automaton, q, states[q], place[q], f"q{q}") for q in shown]
    commands.append(rf"\draw[<-] (q{start}.west) -- +(-0.55,0);")
    arcs = {(p, q): layout.Arc(place[p], place[q], (q, p) in edges) for p, q in edges if p != q}
    obstacles = [point for arc in arcs.values() for point in arc.points()]
    for q in shown:
        obstacles += layout.outline(place[q], complex(max(LETTER * width(states[q]), 0.6), 0.6))
    for (p, q), lines in edges.items():
        text = r"\\".join(map(name, lines))
        if p == q:
            commands.append(_loop(q, place[q], text))
            continue
        controls = " and ".join(map(at, arcs[p, q].controls()))
        commands.append(rf"\draw[->] (q{p}) .. controls {controls} .. (q{q});")
        size = complex(LETTER * max(map(width, lines)), LINE * len(lines))
        centre = arcs[p, q].label_place(size, obstacles)
        commands.append(label(centre, text, "align=center,inner sep=0pt"))
        obstacles += layout.outline(centre, size)
    return picture(commands, _STYLES % ("3.5mm", "7.2mm", "4pt"))


def _lines(texts: list[str]) -> list[str]:
    """The labels of one edge, several to a line where they are short and hold no comma."""
    lines = texts[:1]
    for text in texts[1:]:
        if width(lines[-1] + text) < 10 and not any("," in each for each in texts):
            lines[-1] += f",{text}"
        else:
            lines.append(text)
    return lines


def _loop(state: int, point: complex, text: str) -> str:
    """Above or below the state, whichever is away from the middle."""
    angle, side = (-90, "below") if point.imag < 0 else (90, "above")
    return (
        rf"\draw[->] (q{state}) to[out={angle + 22},in={angle - 22},distance=7mm] "
        rf"node[{side},align=center,inner sep=2pt] {{{text}}} (q{state});"
    )
