"""Small automata in TikZ: a state diagram for words, and each rule as a little tree otherwise."""

from typing import NamedTuple

from symta.automata import layout
from symta.automata.layout import LETTER
from symta.automata.machine import ACCEPT, MOST_DRAWN, Automaton
from symta.report.exhibits import Figure
from symta.report.glyphs import width
from symta.report.latex import Tex, name, render
from symta.report.tikz import at, box, label, picture, shifted

MOST_RULES, MOST_ROWS = 40, 5
LONGEST_STATE, LONGEST_LABEL = 12, 18  # Characters.
PAGE = 17.5  # Centimetres, which shrink a little to fit the text.

_STYLES = (
    "state/.style={draw,fill=white,rounded corners=%s,minimum size=%s,inner xsep=%s,"
    "inner ysep=0pt},accept/.style={double,double distance=0.8pt,outer sep=0.8pt}"
)


class Rule(NamedTuple):
    label: str
    children: list[int]
    target: int


def drawing(automaton: Automaton) -> Figure | None:
    """The whole automaton, or None if it is too large to be legible."""
    most = MOST_DRAWN if automaton.words else MOST_RULES
    if not 0 < automaton.rule_count <= most or len(automaton.states) > MOST_RULES:
        return None
    states, labelled = automaton.labels()
    rules = list(map(Rule._make, labelled))
    longest_state, longest_label = max(map(width, states)), max(width(r.label) for r in rules)
    if longest_state > LONGEST_STATE or longest_label > LONGEST_LABEL:
        return None
    drawn = (_diagram if automaton.words else _tiles)(automaton, states, rules)
    wide = not automaton.words or len(states) > 2 or longest_label > 4
    caption = render("certificate/drawing.tex", automaton=automaton)
    return Figure(caption, drawn, wide) if drawn else None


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
    shown = {
        q: states[q] for q in (start, *range(len(states))) if q == start or q != automaton.sink
    }
    moves = ((rule.children[0], rule.label, rule.target) for rule in rules if rule.children)
    if (diagram := layout.state_diagram(shown, moves, width)) is None:
        return None
    place, edges = diagram
    commands = [_state(automaton, q, states[q], place[q], f"q{q}") for q in shown]
    commands.append(rf"\draw[<-] (q{start}.west) -- +(-0.55,0);")
    labels, backed = [], "0pt" if len(edges) <= layout.SPARSE else "1pt,fill=white"
    for (p, q), (lines, arc, centre) in edges.items():
        text = r"\\".join(map(name, lines))
        if arc is None:
            commands.append(_loop(q, place[q], text))
            continue
        controls = " and ".join(map(at, arc.controls()))
        commands.append(rf"\draw[->] (q{p}) .. controls {controls} .. (q{q});")
        labels.append(label(centre, text, "align=center,inner sep=" + backed))
    return picture(commands + labels, _STYLES % ("3.5mm", "7.2mm", "4pt"))


def _loop(state: int, point: complex, text: str) -> str:
    """Above or below the state, whichever is away from the middle."""
    angle, side = (-90, "below") if point.imag < 0 else (90, "above")
    return (
        rf"\draw[->] (q{state}) to[out={angle + 22},in={angle - 22},distance=7mm] "
        rf"node[{side},align=center,inner sep=2pt] {{{text}}} (q{state});"
    )
