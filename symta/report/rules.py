"""The automaton's rules as a table, abridged when they are many."""

from itertools import islice

from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.names import term
from symta.report.exhibits import Table
from symta.report.glyphs import width
from symta.report.latex import Tex, abridged, name
from symta.report.numbers import whole

MOST_ROWS = 8
PAGE = 92  # Characters.


def rules_table(automaton: Automaton) -> Table | None:
    """Every rule, or else the first few of each symbol, in as many columns as fit."""
    count = automaton.rule_count - automaton.words
    if not count:
        return None
    chosen = _in_turn(automaton, 3 * MOST_ROWS)
    sides = {rule: _sides(automaton, *rule) for rule in chosen}
    widest = sum(max(map(width, column)) for column in zip(*sides.values(), strict=True))
    columns = min(max(PAGE // (widest + 8), 1), 3, len(chosen))
    cells = [
        [name(sides[rule][0], PAGE), Tex(rf"$\to$ {name(sides[rule][1])}")]
        for rule in sorted(chosen[: columns * MOST_ROWS])
    ]
    depth = -(-len(cells) // columns)
    rows = [[cell for pair in cells[k::depth] for cell in pair] for k in range(depth)]
    caption = "The automaton's rules"
    if len(cells) < count:
        caption = f"Some of the automaton's {whole(count)} rules"
    form = "state, letter" if automaton.words else "symbol(children)"
    result = "state" if automaton.kind == "acceptor" else "state/output"
    layout = r"@{\qquad}".join(["r@{ }l"] * columns)
    return Table(Tex(rf"{caption}, as {form} $\to$ {result}."), layout, (), [rows])


def _in_turn(automaton: Automaton, count: int) -> list[tuple[int, int]]:
    """Symbols and rows: every symbol's first rule, then every symbol's second, and so on."""
    used = (
        k
        for k, symbol in enumerate(automaton.symbols)
        if len(automaton.rules[k]) and (symbol.rank or not automaton.words)
    )
    symbols = list(islice(used, count))
    turns = ((k, row) for row in range(count) for k in symbols if row < len(automaton.rules[k]))
    return list(islice(turns, count))


def _sides(automaton: Automaton, symbol: int, row: int) -> tuple[str, str]:
    rules, letter = automaton.rules[symbol], abridged(automaton.symbols[symbol].name, 30)
    below = [abridged(automaton.states[q], 20) for q in rules.children[row].tolist()]
    right = abridged(automaton.states[rules.targets[row]], 20)
    if automaton.kind != "acceptor" and rules.outputs[row] != UNDEFINED:
        right += "/" + abridged(automaton.outputs[rules.outputs[row]], 19)
    left = f"{below[0]}, {letter}" if automaton.words else term(letter, below)
    return abridged(left, PAGE - 8 - width(right)), right
