"""The automaton as a state diagram, as a little tree for each rule, or else as a table of rules."""

from itertools import accumulate, islice
from math import ceil

from symta.automata import layout
from symta.automata.machine import ACCEPT, MOST_DRAWN, UNDEFINED, Automaton
from symta.report.glyphs import width
from symta.report.latex import Figure, Table, Tex, abridged, name, render
from symta.report.numbers import whole
from symta.report.tikz import at, box, label, picture, shifted
from symta.text import term

MOST_TILES, MOST_TILE_ROWS, MOST_TABLE_ROWS = 40, 5, 8
LONGEST_STATE, LONGEST_LABEL, LONGEST_LINE = 12, 18, 92  # Characters.
PAGE = 17.5  # Centimetres, which shrink a little to fit the text.

_STYLES = (
    "state/.style={draw,fill=white,rounded corners=%s,minimum size=%s,inner xsep=%s,"
    "inner ysep=0pt},accept/.style={double,double distance=0.8pt,outer sep=0.8pt}"
)

Rules = list[layout.Rule]


def drawing(automaton: Automaton) -> Figure | None:
    """The whole automaton, or None if it is too large to be legible."""
    most = MOST_DRAWN if automaton.words else MOST_TILES
    if not 0 < automaton.rule_count <= most or len(automaton.states) > MOST_TILES:
        return None
    states, rules = automaton.labels()
    longest = max(width(text) for text, _, _ in rules)
    if max(map(width, states)) > LONGEST_STATE or longest > LONGEST_LABEL:
        return None
    drawn = (_diagram if automaton.words else _tiles)(automaton, states, rules)
    wide = not automaton.words or len(states) > 2 or longest > 4
    caption = render("certificate/drawing.tex", automaton=automaton)
    return Figure(caption, drawn, wide) if drawn else None


def _state(automaton: Automaton, state: int, text: str, point: complex, key: str) -> str:
    accepts = automaton.kind == "acceptor" and automaton.state_outputs[state] == ACCEPT
    return rf"\node[state{',accept' * bool(accepts)}] ({key}) at {at(point)} {{{name(text)}}};"


def _tiles(automaton: Automaton, states: list[str], rules: Rules) -> Tex | None:
    def size(text: str) -> float:
        return max(layout.LETTER * width(text) + 0.3, 0.54)

    tiles, sizes = [], []
    for text, below, target in rules:  # Each is centred on the origin.
        ends = [0, *accumulate(size(states[q]) for q in below)]
        corner = complex(max(ends[-1], size(text), size(states[target])) / 2 + 0.08, 1.02)
        tile = [
            box(-corner, corner, "fill=black!6,rounded corners=1mm"),
            _state(automaton, target, states[target], 0.7j, "t"),
            rf"\node[inner sep=1.5pt,text height=1.5ex,text depth=.3ex] (f) {{{name(text)}}};",
            r"\draw[->] (f) -- (t);",
        ]
        for k, q in enumerate(below):
            middle = (ends[k] + ends[k + 1] - ends[-1]) / 2 - 0.7j
            tile += [_state(automaton, q, states[q], middle, "c"), r"\draw (c.north) -- (f.south);"]
        tiles.append(tile)
        sizes.append(2 * corner.real + 0.16)
    rows = layout.even_rows(sizes, PAGE)
    if len(rows) > MOST_TILE_ROWS or max(sizes) > PAGE:
        return None
    commands = []
    for depth, row in enumerate(rows):
        for tile, end, own in zip(tiles[row], accumulate(sizes[row]), sizes[row], strict=True):
            commands += shifted(tile, complex(end - (own + sum(sizes[row])) / 2, -2.2 * depth))
    return picture(commands, _STYLES % ("2mm", "4.2mm", "2.5pt"))


def _diagram(automaton: Automaton, states: list[str], rules: Rules) -> Tex | None:
    if (diagram := layout.state_diagram(states, rules, automaton.sink, width)) is None:
        return None
    place, edges = diagram
    commands = [_state(automaton, q, states[q], place[q], f"q{q}") for q in place]
    commands.append(rf"\draw[<-] (q{next(iter(place))}.west) -- +(-0.55,0);")
    labels, backed = [], "0pt" if len(edges) <= layout.SPARSE else "1pt,fill=white"
    for (p, q), (lines, arc, centre) in edges.items():
        text = r"\\".join(map(name, lines))
        if arc is None:  # A loop lies above or below, whichever is away from the middle.
            angle, side = (-90, "below") if place[q].imag < 0 else (90, "above")
            path = f"to[out={angle + 22},in={angle - 22},distance=7mm] "
            path += f"node[{side},align=center,inner sep=2pt] {{{text}}}"
        else:
            path = f".. controls {' and '.join(map(at, arc.controls()))} .."
            labels.append(label(centre, text, "align=center,inner sep=" + backed))
        commands.append(rf"\draw[->] (q{p}) {path} (q{q});")
    return picture(commands + labels, _STYLES % ("3.5mm", "7.2mm", "4pt"))


def rules_table(automaton: Automaton) -> Table | None:
    """Every rule, or else the first few of each symbol, in as many columns as fit."""
    if not (count := automaton.rule_count - automaton.words):
        return None
    most, sizes = 3 * MOST_TABLE_ROWS, list(map(len, automaton.rules))
    used = [
        k for k, f in enumerate(automaton.symbols) if sizes[k] and (f.rank or not automaton.words)
    ]
    # Every symbol's first rule, then every symbol's second, and so on.
    turns = ((k, row) for row in range(most) for k in used[:most] if row < sizes[k])
    sides = {rule: _sides(automaton, *rule) for rule in islice(turns, most)}
    widest = sum(max(map(width, column)) for column in zip(*sides.values(), strict=True))
    columns = min(max(LONGEST_LINE // (widest + 8), 1), 3, len(sides))
    shown = (sides[rule] for rule in sorted(islice(sides, columns * MOST_TABLE_ROWS)))
    cells = [(name(left, LONGEST_LINE), Tex(rf"$\to$ {name(right)}")) for left, right in shown]
    depth = ceil(len(cells) / columns)
    rows = [[cell for pair in cells[k::depth] for cell in pair] for k in range(depth)]
    which = f"Some of the automaton's {whole(count)}" if len(cells) < count else "The automaton's"
    form = "state, letter" if automaton.words else "symbol(children)"
    result = "state" if automaton.kind == "acceptor" else "state/output"
    caption = rf"{which} rules, as {form} $\to$ {result}."
    return Table(caption, r"@{\qquad}".join(["r@{ }l"] * columns), (), [rows])


def _sides(automaton: Automaton, symbol: int, row: int) -> tuple[str, str]:
    rules, letter = automaton.rules[symbol], abridged(automaton.symbols[symbol].name, 30)
    below = [abridged(automaton.states[q], 20) for q in rules.children[row].tolist()]
    right = abridged(automaton.states[rules.targets[row]], 20)
    if automaton.kind != "acceptor" and rules.outputs[row] != UNDEFINED:
        right += "/" + abridged(automaton.outputs[rules.outputs[row]], 19)
    left = f"{below[0]}, {letter}" if automaton.words else term(letter, below)
    return abridged(left, LONGEST_LINE - 8 - width(right)), right
