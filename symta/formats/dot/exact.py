"""The DOT that symta writes, which reads back with nothing left to guess.

Graph attributes state the kind and the alphabets. A word automaton is drawn as AALpy draws it.
A tree automaton has a box for each rule, with numbered arrows from the children's states and an
arrow to the target.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, cast, get_args

import numpy as np

from symta.automata.draft import Draft, Numbering
from symta.automata.machine import ACCEPT, UNDEFINED, Automaton, Kind
from symta.errors import InputError, located
from symta.formats.dot.nodes import Drawing, is_accepting
from symta.formats.dot.syntax import Edge, Graph, Node
from symta.formats.dot.text import escaped, plain
from symta.formats.hints import Hints
from symta.structures.symbol import START, Symbol, is_word_alphabet, word_symbols

KIND, LETTERS, SYMBOLS, OUTPUTS = "symta_kind", "symta_letters", "symta_symbols", "symta_outputs"
WORDS, SINK = "symta_words", "symta_sink"
_UNDECLARED = '"%s" is not in %s; add it there'
_ITEM = re.compile("(?=.)([^,]*),?", re.S)


def write(automaton: Automaton) -> str:
    # An arrow can stand for the start leaf's rule, if that comes first and has no output to show.
    as_words = automaton.words and automaton.symbols[0] == START
    as_words = as_words and (
        automaton.kind != "mealy" or automaton.rules[0].outputs[0] == UNDEFINED
    )
    body = [f"{KIND}={automaton.kind}"]
    if as_words:
        body.append(_declared(LETTERS, (symbol.name for symbol in automaton.symbols[1:])))
    else:
        body.append(_declared(SYMBOLS, (f"{name}:{rank}" for name, rank in automaton.symbols)))
        body += [f"{WORDS}=true"] * automaton.words
    if automaton.kind != "acceptor":
        body.append(_declared(OUTPUTS, automaton.outputs))
    body += "rankdir=LR" if as_words else "rankdir=BT", *_states(automaton)
    body += _moves(automaton) if as_words else _rules(automaton)
    return f'digraph "{escaped(automaton.name)}" {{\n' + "".join(f"  {x};\n" for x in body) + "}\n"


def _declared(attribute: str, names: Iterable[str]) -> str:
    # AALpy takes any line that holds "label" or "->" for a state or an edge.
    items = [escaped(name, ",>").replace("label", "&#108;abel") + "," for name in names]
    rows = ["".join(items[k : k + 16]) for k in range(0, len(items), 16)]
    return f'{attribute}="' + '" +\n    "'.join(rows) + '"'


def _states(automaton: Automaton) -> Iterator[str]:
    for q, (name, out) in enumerate(zip(automaton.states, automaton.state_outputs, strict=True)):
        if automaton.kind == "moore":
            fields = [name] if out == UNDEFINED else [name, automaton.outputs[out]]
            label = "|".join(escaped(field, "|{}<>") for field in fields)
            look = "shape=record, style=rounded"
        else:
            label = escaped(name)
            look = "shape=doublecircle" if out == ACCEPT else "shape=circle"
        yield f's{q} [label="{label}", {look}' + f", {SINK}=true" * (q == automaton.sink) + "]"


def _rule_label(automaton: Automaton, name: str, output: str | None) -> str:
    if automaton.kind != "mealy":
        return escaped(name)
    return escaped(name, "/") + ("" if output is None else "/" + escaped(output))


def _moves(automaton: Automaton) -> Iterator[str]:
    """Moves to the sink are spelled out, for the programs that do not know of one."""
    everywhere, names = np.arange(len(automaton.states))[:, None], [*automaton.outputs, None]
    for k, symbol in enumerate(automaton.symbols[1:], 1):
        sources = automaton.rules[k].children if automaton.sink_output == UNDEFINED else everywhere
        targets, outputs = automaton.step(k, sources)
        labels = {y: _rule_label(automaton, symbol.name, names[y]) for y in set(outputs.tolist())}
        for p, q, out in np.column_stack([sources, targets, outputs]).tolist():
            yield f's{p} -> s{q} [label="{labels[out]}"]'
    yield '__start0 [label="", shape=none]'
    yield f"__start0 -> s{automaton.rules[0].targets[0]}"


def _rules(automaton: Automaton) -> Iterator[str]:
    number = {state: q for q, state in enumerate(automaton.states)}
    for r, (name, below, target, output) in enumerate(automaton.named_rules()):
        yield f'r{r} [label="{_rule_label(automaton, name, output)}", shape=box]'
        yield from (f"s{number[q]} -> r{r} [label={k}]" for k, q in enumerate(below, 1))
        yield f"r{r} -> s{number[target]}"


def read(graph: Graph, hints: Hints) -> Draft:
    if (kind := cast(Kind, graph.attributes[KIND])) not in get_args(Kind):
        raise InputError(f"{KIND} must be acceptor, mealy or moore")
    letters, ranked, outputs = (
        list(map(plain, _ITEM.findall(graph.attributes.get(key, ""))))
        for key in (LETTERS, SYMBOLS, OUTPUTS)
    )
    if SYMBOLS in graph.attributes:
        states = {q: n for q, n in graph.nodes.items() if n.attributes.get("shape") != "box"}
        accepting = [q for q, node in states.items() if is_accepting(node.attributes)]
        symbols = Numbering(map(_symbol, ranked), _UNDECLARED % ("{0[0]}:{0[1]}", SYMBOLS))
        starts, notes, rules = None, [], _boxes(graph, states)
    else:
        drawn = Drawing(graph)
        states, accepting, notes = drawn.states, drawn.accepting, drawn.notes
        symbols = Numbering(word_symbols(letters), _UNDECLARED % ("{0[0]}", LETTERS))
        starts = drawn.starts(hints.start)
        rules = (((edge.tail,), edge.head, edge) for edge in drawn.edges)
    known = Numbering(outputs, _UNDECLARED % ("{}", OUTPUTS))
    draft = Draft(kind, (), starts, states, accepting, {}, symbols, known, notes=notes)
    for below, target, item in rules:
        name, output = _cut(item.attributes.get("label", ""), "/" * (kind == "mealy"))
        draft.add(name, below, target, output, item.line)
    names, emitted = {}, {}
    for q, (attributes, line) in states.items():
        with located(line=line):
            names[q], emitted[q] = _cut(attributes.get("label", q), "|" * (kind == "moore"))
            known.extend({emitted[q]} - {None})
            if SINK in attributes and draft.sink is not None:
                raise InputError(f"{SINK} belongs on one state")
        draft.sink = q if SINK in attributes else draft.sink
    if WORDS in graph.attributes and not is_word_alphabet(draft.alphabet):
        raise InputError(f"{WORDS} needs {START.name}:0 and symbols of rank 1")
    draft.words |= WORDS in graph.attributes
    draft.name, draft.names, draft.state_outputs = plain(graph.name), names, emitted
    return draft


def _cut(label: str, separator: str) -> tuple[str, str | None]:
    """A label's name, and its output if `separator` is given and found."""
    name, found, output = label.partition(separator) if separator else (label, "", "")
    return plain(name), plain(output) if found else None


def _symbol(entry: str) -> Symbol:
    name, _, rank = entry.rpartition(":")
    if not (rank.isdecimal() and len(rank) < 4):
        raise InputError(f'"{entry}" in {SYMBOLS} is not name:rank')
    return Symbol(name, int(rank))


def _boxes(graph: Graph, states: dict[str, Node]) -> Iterator[tuple[Any, str, Node | Edge]]:
    """Each rule's children, its target, and what bears its label."""
    below, above = defaultdict(list), defaultdict(list)
    for edge in graph.edges:
        if (edge.tail in states) == (edge.head in states):
            raise InputError("an edge must join a state and a rule's box", line=edge.line)
        if edge.tail in states:
            below[edge.head].append((edge.attributes.get("label"), edge.tail))
        else:
            above[edge.tail].append(edge.head)
    for box, node in graph.nodes.items():
        if box not in states:
            children, places = dict(below[box]), [str(k + 1) for k in range(len(below[box]))]
            if children.keys() != set(places) or len(above[box]) != 1:
                cause = f"rule {box} needs arrows in, numbered from 1, and one arrow out"
                raise InputError(cause, line=node.line)
            yield [children[place] for place in places], above[box][0], node
