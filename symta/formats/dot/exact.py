"""The DOT that symta writes, which reads back with nothing left to guess.

Graph attributes state the kind and the alphabets. A word automaton is drawn as AALpy draws it.
A tree automaton has a box for each rule, with numbered arrows from the children's states and an
arrow to the target.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import cast, get_args

import numpy as np

from symta.automata.machine import ACCEPT, UNDEFINED, Automaton, Kind
from symta.errors import InputError
from symta.formats.dot.nodes import drawing, is_accepting, start_states
from symta.formats.dot.syntax import Edge, Graph, Node
from symta.formats.dot.text import escaped, plain
from symta.formats.hints import Hints
from symta.formats.stated import Machine, Rule, Stated
from symta.structures.symbol import START, Symbol, is_word_alphabet

KIND, LETTERS, SYMBOLS, OUTPUTS = "symta_kind", "symta_letters", "symta_symbols", "symta_outputs"
WORDS, SINK = "symta_words", "symta_sink"
_RECORD_MARKS = "|{}<>"
_ITEM = re.compile("(?=.)([^,]*),?", re.S)


def write(automaton: Automaton) -> str:
    as_words = _has_plain_start(automaton)
    body = [f"{KIND}={automaton.kind}"]
    if as_words:
        body.append(_declared(LETTERS, (symbol.name for symbol in automaton.symbols[1:])))
    else:
        body.append(_declared(SYMBOLS, (f"{name}:{rank}" for name, rank in automaton.symbols)))
        body += [f"{WORDS}=true"] * automaton.words
    if automaton.kind != "acceptor":
        body.append(_declared(OUTPUTS, automaton.outputs))
    body.append("rankdir=LR" if as_words else "rankdir=BT")
    body += _states(automaton)
    body += _moves(automaton) if as_words else _rules(automaton)
    return f'digraph "{escaped(automaton.name)}" {{\n' + "".join(f"  {x};\n" for x in body) + "}\n"


def _has_plain_start(automaton: Automaton) -> bool:
    """Whether an arrow can stand for the start leaf's rule."""
    return (
        automaton.words
        and automaton.symbols[0] == START
        and len(automaton.rules[0]) == 1
        and (automaton.kind != "mealy" or automaton.rules[0].outputs[0] == UNDEFINED)
    )


def _declared(attribute: str, names: Iterable[str]) -> str:
    # AALpy takes any line that holds "label" or "->" for a state or an edge.
    items = [escaped(name, ",>").replace("label", "&#108;abel") + "," for name in names]
    rows = ["".join(items[k : k + 16]) for k in range(0, len(items), 16)]
    return f'{attribute}="' + '" +\n    "'.join(rows) + '"'


def _states(automaton: Automaton) -> Iterator[str]:
    for q, (name, out) in enumerate(zip(automaton.states, automaton.state_outputs, strict=True)):
        if automaton.kind == "moore":
            fields = [name] if out == UNDEFINED else [name, automaton.outputs[out]]
            label = "|".join(escaped(field, _RECORD_MARKS) for field in fields)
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
        spelled = automaton.sink_output != UNDEFINED
        sources = everywhere if spelled else automaton.rules[k].children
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


def read(graph: Graph, hints: Hints) -> Machine:
    return _Reader(graph).read(hints)


class _Reader:
    def __init__(self, graph: Graph) -> None:
        if graph.attributes[KIND] not in get_args(Kind):
            raise InputError(f"{KIND} must be acceptor, mealy or moore")
        self.graph, self.kind = graph, cast(Kind, graph.attributes[KIND])
        self.declared = {
            key: dict.fromkeys(map(plain, _ITEM.findall(graph.attributes.get(key, ""))))
            for key in (LETTERS, SYMBOLS, OUTPUTS)
        }

    def read(self, hints: Hints) -> Machine:
        graph, starts = self.graph, None
        symbols = list(map(self._symbol, self.declared[SYMBOLS]))
        if SYMBOLS in graph.attributes:
            states = {q: n for q, n in graph.nodes.items() if n.attributes.get("shape") != "box"}
            rules, notes = self._boxes(states), []
            accepting = [q for q, node in states.items() if is_accepting(node.attributes)]
        else:
            drawn = drawing(graph)
            states, accepting, notes = drawn.states, drawn.accepting, drawn.notes
            starts = start_states(drawn, graph.name, hints.start)
            rules = list(map(self._move, drawn.edges))
        names, outputs, sinks = {}, {}, []
        for q, (attributes, line) in states.items():
            label = attributes.get("label", q)
            names[q], outputs[q] = self._cut(label, "|" * (self.kind == "moore"), line)
            sinks += [q] * (SINK in attributes)
            if len(sinks) > 1:
                raise InputError(f"{SINK} belongs on one state", line=line)
        stated = Stated(self.kind, names, starts, rules, accepting, outputs, self.declared[LETTERS])
        stated.symbols, stated.outputs = symbols, self.declared[OUTPUTS]
        stated.name, stated.sink, stated.notes = plain(graph.name), next(iter(sinks), None), notes
        if WORDS in graph.attributes and not is_word_alphabet(symbols):
            raise InputError(f"{WORDS} needs {START.name}:0 and symbols of rank 1")
        return replace(stated.build(), words=starts is not None or WORDS in graph.attributes)

    def _known(self, name: str, attribute: str, line: int) -> str:
        if name not in self.declared[attribute]:
            raise InputError(f'"{name}" is not in {attribute}; add it there', line=line)
        return name

    def _cut(self, label: str, separator: str, line: int) -> tuple[str, str | None]:
        """A label's name, and its output if `separator` is given and found."""
        name, found, output = label.partition(separator) if separator else (label, "", "")
        return plain(name), self._known(plain(output), OUTPUTS, line) if found else None

    def _rule(self, item: Node | Edge) -> tuple[str, str | None]:
        return self._cut(item.attributes.get("label", ""), "/" * (self.kind == "mealy"), item.line)

    def _move(self, edge: Edge) -> Rule:
        letter, output = self._rule(edge)
        return (self._known(letter, LETTERS, edge.line), edge.tail), edge.head, output, edge.line

    def _symbol(self, entry: str) -> Symbol:
        name, _, rank = entry.rpartition(":")
        if not (rank.isdecimal() and len(rank) < 4):
            raise InputError(f'"{entry}" in {SYMBOLS} is not name:rank')
        return Symbol(name, int(rank))

    def _boxes(self, states: dict[str, Node]) -> list[Rule]:
        below, above = defaultdict(list), defaultdict(list)
        for edge in self.graph.edges:
            if (edge.tail in states) == (edge.head in states):
                raise InputError("an edge must join a state and a rule's box", line=edge.line)
            if edge.tail in states:
                below[edge.head].append((edge.attributes.get("label"), edge.tail))
            else:
                above[edge.tail].append(edge.head)
        rules: list[Rule] = []
        for box, node in self.graph.nodes.items():
            if box in states:
                continue
            children, places = dict(below[box]), [str(k + 1) for k in range(len(below[box]))]
            if children.keys() != set(places) or len(above[box]) != 1:
                cause = f"rule {box} needs arrows in, numbered from 1, and one arrow out"
                raise InputError(cause, line=node.line)
            name, output = self._rule(node)
            self._known(f"{name}:{len(places)}", SYMBOLS, node.line)
            rules.append(((name, *map(children.get, places)), above[box][0], output, node.line))
        return rules
