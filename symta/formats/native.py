"""The .symta format, for every kind of automaton. docs/tree-formats.md describes it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from symta.automata.build import from_table, word_symbols
from symta.automata.machine import ACCEPT, UNDEFINED, Automaton
from symta.automata.names import term
from symta.automata.nondeterministic import Nondeterministic, tree_nfa
from symta.errors import InputError
from symta.files import StrPath
from symta.formats.declarations import check_rank
from symta.formats.native_syntax import quoted, statements
from symta.structures.symbol import START, Symbol

_SIGNATURE = re.compile(r"(?:\s++|#[^\n]*+)*+symta\s", re.I)
_TREE_RULE = re.compile(r"n(?:\((?:n(?:,n)*+)?\))?>n(/n|/\(\))?")
_WORD_RULE = re.compile(r"nn>n(/n|/\(\))?")
_KEYS_OF = {
    "acceptor": ["accepting"],
    "mealy": ["outputs"],
    "moore": ["outputs"],
    "trees": ["symbols"],
    "words": ["letters", "start"],
}


def recognises(text: str) -> bool:
    return bool(_SIGNATURE.match(text))


def read(text: str, path: StrPath | None = None) -> Automaton | Nondeterministic:
    lines = statements(text, path)
    number, shape, names = next(lines, (1, "", []))
    match [shape, *map(str.lower, names)]:
        case ["nnn", "symta", "acceptor" | "mealy" | "moore" as kind, "trees" | "words" as over]:
            file = _File(kind, over, path, number)
        case _:
            cause = "expected symta, then acceptor, mealy or moore, then trees or words"
            raise InputError(cause, path, number)
    for line in lines:
        file.add(*line)
    return file.finish()


class _File:
    """What the lines have said so far."""

    def __init__(self, kind: str, over: str, path: StrPath | None, line: int) -> None:
        self.kind, self.words, self.path, self.line = kind, over == "words", path, line
        self.allowed = ["name", "states", "sink", *_KEYS_OF[kind], *_KEYS_OF[over]]
        self.lists: dict[str, dict[Any, int]] = {}  # Each key's values, with their lines.
        self.rules: list[tuple[int, tuple[str, ...], str, str | None]] = []
        self.emits: dict[str, tuple[str | None, int]] = {}

    def error(self, cause: str, line: int) -> InputError:
        return InputError(cause, self.path, line)

    def add(self, line: int, shape: str, names: list[str]) -> None:
        if rule := (_WORD_RULE if self.words else _TREE_RULE).fullmatch(shape):
            if bool(rule[1]) != (self.kind == "mealy"):
                needed = "a Mealy machine's rule ends in / output, or in / () for none"
                raise self.error("only a Mealy machine's rules emit" if rule[1] else needed, line)
            output = names.pop() if rule[1] == "/n" else None
            *left, target = names
            check_rank(left[0], len(left) - 1, self.path, line)
            self.rules.append((line, tuple(left[::-1] if self.words else left), target, output))
        elif shape.startswith("n:") and ">" not in shape:
            self._add_list(line, names[0].lower(), shape[2:], names[1:])
        elif self.kind == "moore" and shape in ("n/n", "n/()"):
            output = names[1] if shape == "n/n" else None
            earlier, first = self.emits.setdefault(names[0], (output, line))
            if earlier != output:
                raise self.error(f"{names[0]} has another output on line {first}", line)
        else:
            example = "p a -> q" if self.words else "f(p, q) -> r"
            raise self.error(
                f"expected a rule such as {example}{' / output' * (self.kind == 'mealy')}, or a "
                'list such as states: p q; quote a name that holds a space or ( ) , / : # " ->',
                line,
            )

    def _add_list(self, line: int, key: str, shape: str, names: list[str]) -> None:
        if key not in self.allowed:
            raise self.error(f"{key}: is not one of the keys {', '.join(self.allowed)}", line)
        values: list[Any] = [" ".join(names)] if key == "name" else names
        if key == "symbols":
            ranks = names[1::2]
            if not re.fullmatch("(n:n,?)*+", shape) or not re.fullmatch(
                "([0-9]{1,9} )*+", "".join(f"{rank} " for rank in ranks)
            ):
                raise self.error("expected symbols with their ranks, such as a:0 f:2", line)
            values = [Symbol(a, int(rank)) for a, rank in zip(names[::2], ranks, strict=True)]
            for symbol in values:
                check_rank(symbol.name, symbol.rank, self.path, line)
        elif not re.fullmatch("(n,?)*+", shape):
            raise self.error('expected names; quote one that holds ( ) / : or "', line)
        listed = self.lists.setdefault(key, {})
        listed.update({value: line for value in values if value not in listed})
        if len(listed) > 1 and key in ("name", "sink"):
            raise self.error(f"there can be only one {key}", line)

    def _collect(self, key: str, uses: Iterable[tuple[Any, int]]) -> list[Any]:
        """The values that are listed under the key, or, with no such list, those that are used."""
        found = self.lists.get(key, {})
        for value, line in uses:
            if key in self.lists and value not in found:
                shown = f"{value.name}:{value.rank}" if key == "symbols" else value
                raise self.error(f"{shown} is not listed under {key}", line)
            found.setdefault(value, line)
        return list(found)

    def _state_uses(self) -> Iterator[tuple[str, int]]:
        for line, left, target, _ in self.rules:
            for state in (*left[1:], target):
                yield state, line
        yield from self.lists.get("sink", {}).items()

    def finish(self) -> Automaton | Nondeterministic:
        lists = self.lists
        if self.kind == "acceptor" and "accepting" not in lists:
            raise self.error("an acceptor needs a line such as accepting: p q", self.line)
        if self.words:
            if not lists.get("start"):
                raise self.error("a word automaton needs a line such as start: p", self.line)
            symbols = word_symbols(self._collect("letters", ((r[1][0], r[0]) for r in self.rules)))
            self.rules[:0] = [(line, (START.name,), q, None) for q, line in lists["start"].items()]
        else:
            uses = ((Symbol(left[0], len(left) - 1), line) for line, left, _, _ in self.rules)
            symbols = self._collect("symbols", uses)
        states = self._collect("states", self._state_uses())
        known = set(states)
        for state, line in [
            *lists.get("accepting", {}).items(),
            *((q, e[1]) for q, e in self.emits.items()),
        ]:
            if state not in known:
                raise self.error(f"{state} is in no rule and is not listed under states", line)
        name = next(iter(lists.get("name", [""])))
        if self.kind == "acceptor" and not lists.get("sink"):
            rules = ((left[0], left[1:], target) for _, left, target, _ in self.rules)
            nfa = tree_nfa(rules, accepting=lists["accepting"], states=states, symbols=symbols)
            return replace(nfa, name=name, words=self.words)
        automaton = from_table(
            self._table(), states=states, symbols=symbols, **self._outputs(states)
        )
        sink = states.index(next(iter(lists["sink"]))) if lists.get("sink") else UNDEFINED
        return replace(automaton, name=name, words=self.words, sink=sink)

    def _table(self) -> dict[tuple[str, ...], Any]:
        table: dict[tuple[str, ...], Any] = {}
        sink = self.lists.get("sink", {}).keys()
        for line, left, target, output in self.rules:
            if sink and not sink.isdisjoint((*left[1:], target)):
                raise self.error("the sink is where no rule applies, so none may mention it", line)
            result = (target, output) if self.kind == "mealy" else target
            if table.setdefault(left, result) != result:
                first = next(rule[0] for rule in self.rules if rule[1] == left)
                raise self.error(
                    f"this conflicts with line {first}; "
                    "only an acceptor with no sink may be nondeterministic",
                    line,
                )
        return table

    def _outputs(self, states: list[str]) -> dict[str, Any]:
        """The keywords of `from_table` that give the kind."""
        if self.kind == "acceptor":
            return {"accepting": self.lists["accepting"]}
        uses = [*self.emits.values(), *((output, line) for line, _, _, output in self.rules)]
        outputs = self._collect("outputs", (use for use in uses if use[0] is not None))
        if self.kind == "mealy":
            return {"outputs": outputs}
        for state in states:
            if state not in self.emits:
                line = next((line for q, line in self._state_uses() if q == state), self.line)
                raise self.error(
                    f"{state} has no output; add a line {quoted(state)} / output", line
                )
        return {"outputs": outputs, "state_outputs": {q: out for q, (out, _) in self.emits.items()}}


def write(automaton: Automaton) -> str:
    """Text that reads back equal, with the states and outputs in the same order."""
    states = [quoted(state) for state in automaton.states]
    outputs = [*map(quoted, automaton.outputs), "()"]  # The last is for UNDEFINED.
    emitted = list(zip(states, automaton.state_outputs.tolist(), strict=True))
    lists = {"name": [quoted(automaton.name)]}
    if automaton.words:
        lists["letters"] = [quoted(name) for name, rank in automaton.symbols if rank]
        lists["start"] = [states[automaton.rules[automaton.symbols.index(START)].targets[0]]]
    else:
        lists["symbols"] = [f"{quoted(name)}:{rank}" for name, rank in automaton.symbols]
    lists["states"] = states
    if automaton.sink != UNDEFINED:
        lists["sink"] = [states[automaton.sink]]
    if automaton.kind == "acceptor":
        lists["accepting"] = [state for state, output in emitted if output == ACCEPT]
    else:
        lists["outputs"] = outputs[:-1]

    lines = [f"symta {automaton.kind} {'words' if automaton.words else 'trees'}"]
    lines += [" ".join([f"{key}:", *values]) for key, values in lists.items()]
    if automaton.kind == "moore":
        lines += ["", *(f"{state} / {outputs[output]}" for state, output in emitted)]
    lines.append("")
    for symbol, rules in zip(automaton.symbols, automaton.rules, strict=True):
        if automaton.words and symbol == START:
            continue
        name = quoted(symbol.name)
        columns = rules.children.tolist(), rules.targets.tolist(), rules.outputs.tolist()
        for children, target, output in zip(*columns, strict=True):
            below = [states[q] for q in children]
            left = f"{below[0]} {name}" if automaton.words else term(name, below)
            emits = f" / {outputs[output]}" if automaton.kind == "mealy" else ""
            lines.append(f"{left} -> {states[target]}{emits}")
    return "\n".join(lines) + "\n"
