"""The DOT that symta writes, which reads back with nothing left to guess.

Graph attributes state the kind and the alphabets. A word automaton is drawn as AALpy draws it.
A tree automaton has a box for each rule, with numbered arrows from the children's states and an
arrow to the target.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import cast, get_args

import numpy as np

from symta.automata.build import from_table
from symta.automata.machine import ACCEPT, UNDEFINED, Automaton, Kind
from symta.automata.names import distinct_names
from symta.automata.nondeterministic import Nondeterministic, tree_nfa
from symta.errors import InputError
from symta.files import StrPath
from symta.formats.dot.nodes import drawing, is_accepting
from symta.formats.dot.syntax import Edge, Graph, Node
from symta.formats.dot.text import escaped, plain
from symta.formats.words import WordMachine, unsupported
from symta.structures.symbol import START, Symbol, is_word_alphabet

KIND, LETTERS, SYMBOLS, OUTPUTS = "symta_kind", "symta_letters", "symta_symbols", "symta_outputs"
WORDS, SINK = "symta_words", "symta_sink"
_RECORD_MARKS = "|{}<>"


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


def _rule_label(automaton: Automaton, symbol: Symbol, output: int) -> str:
    if automaton.kind != "mealy":
        return escaped(symbol.name)
    after = "" if output == UNDEFINED else "/" + escaped(automaton.outputs[output])
    return escaped(symbol.name, "/") + after


def _moves(automaton: Automaton) -> Iterator[str]:
    """Moves to the sink are spelled out, for the programs that do not know of one."""
    everywhere = np.arange(len(automaton.states))[:, None]
    for k, symbol in enumerate(automaton.symbols[1:], 1):
        spelled = automaton.sink_output != UNDEFINED
        sources = everywhere if spelled else automaton.rules[k].children
        targets, outputs = automaton.step(k, sources)
        labels = {out: _rule_label(automaton, symbol, out) for out in set(outputs.tolist())}
        for p, q, out in np.column_stack([sources, targets, outputs]).tolist():
            yield f's{p} -> s{q} [label="{labels[out]}"]'
    yield '__start0 [label="", shape=none]'
    yield f"__start0 -> s{automaton.rules[0].targets[0]}"


def _rules(automaton: Automaton) -> Iterator[str]:
    count = 0
    for symbol, rules in zip(automaton.symbols, automaton.rules, strict=True):
        table = np.column_stack([rules.children, rules.targets, rules.outputs])
        for *children, target, output in table.tolist():
            yield f'r{count} [label="{_rule_label(automaton, symbol, output)}", shape=box]'
            for position, child in enumerate(children, 1):
                yield f"s{child} -> r{count} [label={position}]"
            yield f"r{count} -> s{target}"
            count += 1


def read(graph: Graph, path: StrPath | None) -> Automaton | Nondeterministic:
    return _Reader(graph, path).read()


class _Reader:
    def __init__(self, graph: Graph, path: StrPath | None) -> None:
        if graph.attributes[KIND] not in get_args(Kind):
            raise InputError(f"{KIND} must be acceptor, mealy or moore", path)
        self.graph, self.path, self.kind = graph, path, cast(Kind, graph.attributes[KIND])
        self.declared = {
            key: dict.fromkeys(
                map(plain, graph.attributes.get(key, "").removesuffix(",").split(","))
            )
            if graph.attributes.get(key)
            else {}
            for key in (LETTERS, SYMBOLS, OUTPUTS)
        }

    def read(self) -> Automaton | Nondeterministic:
        machine, states = self._trees() if SYMBOLS in self.graph.attributes else self._words()
        machine = replace(machine, name=plain(self.graph.name))
        sinks = [(q, node) for q, node in enumerate(states.values()) if SINK in node.attributes]
        for q, node in sinks:
            if isinstance(machine, Nondeterministic) or len(sinks) > 1:
                cause = f"{SINK} belongs on one state of a deterministic automaton"
                raise InputError(cause, self.path, node.line)
            machine = self._with_sink(machine, q, node.line)
        return machine

    def _known(self, name: str, attribute: str, line: int) -> str:
        if name not in self.declared[attribute]:
            raise InputError(f'"{name}" is not in {attribute}; add it there', self.path, line)
        return name

    def _cut(self, label: str, separator: str, line: int) -> tuple[str, str | None]:
        """A label's name, and its output if `separator` is given and found."""
        name, found, output = label.partition(separator) if separator else (label, "", "")
        return plain(name), self._known(plain(output), OUTPUTS, line) if found else None

    def _rule(self, item: Node | Edge) -> tuple[str, str | None]:
        return self._cut(item.attributes.get("label", ""), "/" * (self.kind == "mealy"), item.line)

    def _states(self, states: dict[str, Node]) -> tuple[dict[str, str], dict[str, str | None]]:
        names, outputs = {}, {}
        for q, (attributes, line) in states.items():
            label = attributes.get("label", q)
            names[q], outputs[q] = self._cut(label, "|" * (self.kind == "moore"), line)
        return names, outputs

    def _words(self) -> tuple[Automaton | Nondeterministic, dict[str, Node]]:
        drawn = drawing(self.graph, self.path)
        names, outputs = self._states(drawn.states)
        moves = []
        for edge in drawn.edges:
            letter, output = self._rule(edge)
            known = self._known(letter, LETTERS, edge.line)
            moves.append((edge.tail, known, edge.head, output, edge.line))
        machine = WordMachine(
            self.kind,
            names,
            drawn.starts,
            moves,
            accepting=drawn.accepting,
            state_outputs=outputs,
            letters=self.declared[LETTERS],
            outputs=self.declared[OUTPUTS],
            notes=drawn.notes,
        )
        return machine.build(self.path), drawn.states

    def _trees(self) -> tuple[Automaton | Nondeterministic, dict[str, Node]]:
        nodes = self.graph.nodes
        states = {q: node for q, node in nodes.items() if node.attributes.get("shape") != "box"}
        names, outputs = self._states(states)
        symbols, rules = list(map(self._symbol, self.declared[SYMBOLS])), self._boxes(states)
        accepting = [q for q, node in states.items() if is_accepting(node.attributes)]
        table: dict[tuple[str, ...], object] = {}
        machine: Automaton | Nondeterministic
        for name, children, target, output, line in rules:
            result = (target, output) if self.kind == "mealy" else target
            if table.setdefault((name, *children), result) == result:
                continue
            if self.kind != "acceptor":
                raise unsupported(
                    f"a nondeterministic {self.kind.title()} machine", self.path, line
                )
            triples = (rule[:3] for rule in rules)
            machine = tree_nfa(triples, accepting=accepting, states=states, symbols=symbols)
            break
        else:
            machine = from_table(
                table,
                accepting=accepting if self.kind == "acceptor" else None,
                state_outputs=outputs if self.kind == "moore" else None,
                states=states,
                symbols=symbols,
                outputs=None if self.kind == "acceptor" else self.declared[OUTPUTS],
            )
        words = WORDS in self.graph.attributes
        if words and not is_word_alphabet(symbols):
            raise InputError(f"{WORDS} needs {START.name}:0 and symbols of rank 1", self.path)
        return replace(machine, states=distinct_names(names.values()), words=words), states

    def _symbol(self, entry: str) -> Symbol:
        name, _, rank = entry.rpartition(":")
        if not (rank.isdecimal() and len(rank) < 4):
            raise InputError(f'"{entry}" in {SYMBOLS} is not name:rank', self.path)
        return Symbol(name, int(rank))

    def _boxes(self, states: dict[str, Node]) -> list[tuple[str, list[str], str, str | None, int]]:
        """Each rule's symbol, children, target, output and line."""
        below, above = defaultdict(list), defaultdict(list)
        for edge in self.graph.edges:
            if (edge.tail in states) == (edge.head in states):
                raise InputError("an edge must join a state and a rule's box", self.path, edge.line)
            if edge.tail in states:
                below[edge.head].append((edge.attributes.get("label"), edge.tail))
            else:
                above[edge.tail].append(edge.head)
        rules = []
        for box, node in self.graph.nodes.items():
            if box in states:
                continue
            children, places = dict(below[box]), [str(k + 1) for k in range(len(below[box]))]
            if children.keys() != set(places) or len(above[box]) != 1:
                cause = f"rule {box} needs arrows in, numbered from 1, and one arrow out"
                raise InputError(cause, self.path, node.line)
            name, output = self._rule(node)
            self._known(f"{name}:{len(places)}", SYMBOLS, node.line)
            rules.append((name, [children[k] for k in places], above[box][0], output, node.line))
        return rules

    def _with_sink(self, automaton: Automaton, sink: int, line: int) -> Automaton:
        """The automaton without the rules that the sink stands for."""
        kept, output = [], automaton.state_outputs[sink]
        for rules in automaton.rules:
            implied = (rules.targets == sink) & (rules.outputs == output)
            kept.append(rest := rules.select(~implied))
            if (rest.children == sink).any() or (rest.targets == sink).any():
                cause = f"the sink has rules of its own; remove its {SINK} attribute"
                raise InputError(cause, self.path, line)
        return replace(automaton, rules=tuple(kept), sink=sink)
