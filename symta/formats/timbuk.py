"""Timbuk, as libvata, Forester and ARTMC write it. docs/tree-formats.md describes the dialect."""

import re
from dataclasses import replace

from symta.automata.machine import ACCEPT, Automaton
from symta.automata.names import term
from symta.automata.nondeterministic import Nondeterministic, tree_nfa
from symta.errors import InputError
from symta.files import StrPath

_NAME = r"(?:(?!->)[^\s(),])+"
_RULE = re.compile(rf"\s*({_NAME})\s*(?:\(([^()]*)\))?\s*->\s*({_NAME})\s*")
_HEADING = re.compile(r"\s*(ops|automaton|states|final\s+states|transitions)(?=\s|$)", re.I)


def recognises(text: str) -> bool:
    return bool(re.search(r"^[ \t]*(Ops|Final[ \t]+States)(\s|$)", text, re.I | re.M))


def read(text: str, path: StrPath | None = None) -> Nondeterministic:
    sections: dict[str, list[str]] = {}
    rules = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        if "transitions" in sections:
            if not (match := _RULE.fullmatch(line)):
                raise InputError("expected a rule such as f(p,q) -> r", path, number)
            rules.append((match[1], (match[2] or "").replace(",", " ").split(), match[3]))
        elif match := _HEADING.match(line):
            sections[match[1].split()[0].lower()] = line[match.end() :].split()
    used = {(name, len(children)) for name, children, _ in rules}
    names = {name for name, _ in used}
    declared = [(op.rpartition(":")[0], int(op.rpartition(":")[2])) for op in sections["ops"]]
    nfa = tree_nfa(
        rules,
        accepting=[q.removesuffix(":0") for q in sections["final"]],
        states=[q.removesuffix(":0") for q in sections["states"]],
        symbols=[op for op in declared if op in used or op[0] not in names],
    )
    return replace(nfa, name=" ".join(sections["automaton"]))


def write(automaton: Automaton) -> str:
    states = automaton.states
    final = [q for q, out in zip(states, automaton.state_outputs, strict=True) if out == ACCEPT]
    lines = [
        " ".join(["Ops", *(f"{name}:{rank}" for name, rank in automaton.symbols)]),
        f"Automaton {automaton.name}",
        " ".join(["States", *states]),
        " ".join(["Final States", *final]),
        "Transitions",
    ]
    for symbol, rules in zip(automaton.symbols, automaton.rules, strict=True):
        for children, target in zip(rules.children.tolist(), rules.targets.tolist(), strict=True):
            lines.append(f"{term(symbol.name, [states[q] for q in children])} -> {states[target]}")
    return "\n".join(lines) + "\n"
