"""How an automaton shows itself at the prompt and in a notebook."""

from collections.abc import Iterable, Iterator
from html import escape
from itertools import islice

from symta.automata.machine import ACCEPT, UNDEFINED, Automaton
from symta.automata.names import counted, term
from symta.structures.symbol import START
from symta.text import shortened

_KINDS = {"acceptor": "acceptor", "mealy": "Mealy machine", "moore": "Moore machine"}
_SHOWN = 24
_LONGEST_CELL = 200


def summary(automaton: Automaton) -> str:
    """One line: the kind and the sizes."""
    states, hidden = counted(len(automaton.states), "state"), int(automaton.words)
    sizes = [
        states if automaton.sink == UNDEFINED else f"{states} with the sink",
        counted(len(automaton.symbols) - hidden, "letter" if automaton.words else "symbol"),
        counted(automaton.rule_count - hidden, "rule"),
    ]
    if not automaton.words:
        sizes.append(f"rank {automaton.max_rank}")
    return ", ".join([f"{'word' if automaton.words else 'tree'} {_KINDS[automaton.kind]}", *sizes])


def html(automaton: Automaton) -> str:
    """The summary, the notes and the first rules. Every name is shown as text."""
    lines = [summary(automaton), *automaton.source.notes]
    if automaton.words:
        start = automaton.rules[automaton.symbols.index(START)].targets[0]
        lines.append(f"start: {automaton.states[start]}")
    if automaton.kind == "acceptor":
        outputs = zip(automaton.states, automaton.state_outputs.tolist(), strict=True)
        lines.append(f"accepting: {', '.join(q for q, out in outputs if out == ACCEPT) or 'none'}")
    heads = ["state", "letter"] if automaton.words else ["node"]
    rows = [_row("th", [*heads, "next state", "output"])]
    rows += [_row("td", cells) for cells in islice(_rules(automaton), _SHOWN)]
    more = automaton.rule_count - automaton.words - _SHOWN
    # The classes keep MathJax from typesetting names that hold dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><b>{_text(automaton.name)}</b>: '
        f"{'<br>'.join(map(_text, lines))}<table>{''.join(rows)}</table>"
        f"{'and ' + counted(more, 'more rule') if more > 0 else ''}</div>"
    )


def _rules(automaton: Automaton) -> Iterator[list[str]]:
    for symbol, rules in zip(automaton.symbols, automaton.rules, strict=True):
        if automaton.words and symbol == START:
            continue
        for row, target, output in zip(rules.children, rules.targets, rules.outputs, strict=True):
            below = [automaton.states[q] for q in row]
            left = [*below, symbol.name] if automaton.words else [term(symbol.name, below)]
            label = "" if output == UNDEFINED else automaton.outputs[output]
            yield [*left, automaton.states[target], label]


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"


def _text(text: str) -> str:
    return escape(shortened(text, _LONGEST_CELL))
