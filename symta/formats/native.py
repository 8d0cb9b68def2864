"""The .symta format, for every kind of automaton. docs/symta-format.md describes it."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, cast

from symta.automata.machine import UNDEFINED, Automaton, Kind
from symta.automata.names import term
from symta.errors import InputError
from symta.formats.declarations import check_rank
from symta.formats.hints import Hints
from symta.formats.native_syntax import quoted, statements
from symta.formats.stated import Machine, Stated
from symta.structures.symbol import Symbol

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


def read(text: str, hints: Hints) -> Machine:
    lines = statements(text)
    number, shape, names = next(lines, (1, "", []))
    match [shape, *map(str.lower, names)]:
        case ["nnn", "symta", "acceptor" | "mealy" | "moore" as kind, "trees" | "words" as over]:
            file = _File(kind, over, number)
        case _:
            cause = "expected symta, then acceptor, mealy or moore, then trees or words"
            raise InputError(cause, line=number)
    for line in lines:
        file.add(*line)
    return file.finish()


class _File:
    """What the lines have said so far."""

    def __init__(self, kind: str, over: str, line: int) -> None:
        self.kind, self.words, self.line = kind, over == "words", line
        self.allowed = ["name", "states", "sink", *_KEYS_OF[kind], *_KEYS_OF[over]]
        self.lists: dict[str, dict[Any, int]] = {}  # Each key's values, with their lines.
        self.rules: list[tuple[tuple[str, ...], str, str | None, int]] = []
        self.emits: dict[str, tuple[str | None, int]] = {}

    def add(self, line: int, shape: str, names: list[str]) -> None:
        if rule := (_WORD_RULE if self.words else _TREE_RULE).fullmatch(shape):
            if bool(rule[1]) != (self.kind == "mealy"):
                needed = "a Mealy machine's rule ends in / output, or in / () for none"
                raise InputError(
                    "only a Mealy machine's rules emit" if rule[1] else needed, line=line
                )
            output = names.pop() if rule[1] == "/n" else None
            *left, target = names
            check_rank(left[0], len(left) - 1, line)
            self.rules.append((tuple(left[::-1] if self.words else left), target, output, line))
        elif shape.startswith("n:") and ">" not in shape:
            self._add_list(line, names[0].lower(), shape[2:], names[1:])
        elif self.kind == "moore" and shape in ("n/n", "n/()"):
            output = names[1] if shape == "n/n" else None
            earlier, first = self.emits.setdefault(names[0], (output, line))
            if earlier != output:
                raise InputError(f"{names[0]} has another output on line {first}", line=line)
        else:
            example = "p a -> q" if self.words else "f(p, q) -> r"
            raise InputError(
                f"expected a rule such as {example}{' / output' * (self.kind == 'mealy')}, or a "
                'list such as states: p q; quote a name that holds a space or ( ) , / : # " ->',
                line=line,
            )

    def _add_list(self, line: int, key: str, shape: str, names: list[str]) -> None:
        if key not in self.allowed:
            raise InputError(f"{key}: is not one of the keys {', '.join(self.allowed)}", line=line)
        values: list[Any] = [" ".join(names)] if key == "name" else names
        if key == "symbols":
            ranks = names[1::2]
            if not re.fullmatch("(n:n,?)*+", shape) or not re.fullmatch(
                "([0-9]{1,9} )*+", "".join(f"{rank} " for rank in ranks)
            ):
                raise InputError("expected symbols with their ranks, such as a:0 f:2", line=line)
            values = [Symbol(a, int(rank)) for a, rank in zip(names[::2], ranks, strict=True)]
            for symbol in values:
                check_rank(symbol.name, symbol.rank, line)
        elif not re.fullmatch("(n,?)*+", shape):
            raise InputError('expected names; quote one that holds ( ) / : or "', line=line)
        listed = self.lists.setdefault(key, {})
        listed.update({value: line for value in values if value not in listed})
        if len(listed) > 1 and key in ("name", "sink"):
            raise InputError(f"there can be only one {key}", line=line)

    def _collect(self, key: str, uses: Iterable[tuple[Any, int]]) -> list[Any]:
        """The values that are listed under the key, or, with no such list, those that are used."""
        found = self.lists.get(key, {})
        for value, line in uses:
            if key in self.lists and value not in found:
                shown = f"{value.name}:{value.rank}" if key == "symbols" else value
                raise InputError(f"{shown} is not listed under {key}", line=line)
            found.setdefault(value, line)
        return list(found)

    def _state_uses(self) -> Iterator[tuple[str, int]]:
        yield from self.lists.get("start", {}).items()
        for left, target, _, line in self.rules:
            for state in (*left[1:], target):
                yield state, line
        yield from self.lists.get("sink", {}).items()

    def finish(self) -> Machine:
        lists = self.lists
        if self.kind == "acceptor" and "accepting" not in lists:
            raise InputError("an acceptor needs a line such as accepting: p q", line=self.line)
        if self.words and not lists.get("start"):
            raise InputError("a word automaton needs a line such as start: p", line=self.line)
        states = self._collect("states", self._state_uses())
        known = set(states)
        for state, line in [
            *lists.get("accepting", {}).items(),
            *((q, e[1]) for q, e in self.emits.items()),
        ]:
            if state not in known:
                raise InputError(f"{state} is in no rule and is not listed under states", line=line)
        starts = list(lists["start"]) if self.words else None
        machine = Stated(cast(Kind, self.kind), {q: q for q in states}, starts, self.rules)
        machine.name = next(iter(lists.get("name", ())), "")
        machine.sink = next(iter(lists.get("sink", ())), None)
        machine.start_line = max(lists.get("start", {}).values(), default=None)
        machine.accepting = lists.get("accepting", ())
        used = [(Symbol(left[0], len(left) - 1), line) for left, _, _, line in self.rules]
        if self.words:
            machine.letters = self._collect("letters", ((a.name, line) for a, line in used))
        else:
            machine.symbols = self._collect("symbols", used)
        uses = [*self.emits.values(), *(rule[2:] for rule in self.rules)]
        machine.outputs = self._collect("outputs", (use for use in uses if use[0] is not None))
        machine.state_outputs = {q: output for q, (output, _) in self.emits.items()}
        for state in states if self.kind == "moore" else ():
            if state not in self.emits:
                line = next((line for q, line in self._state_uses() if q == state), self.line)
                cause = f"{state} has no output; add a line {quoted(state)} / output"
                raise InputError(cause, line=line)
        return machine.build()


def write(automaton: Automaton) -> str:
    """Text that reads back equal, with the states and outputs in the same order."""
    states = [quoted(state) for state in automaton.states]
    outputs = [*map(quoted, automaton.outputs), "()"]  # The last is for UNDEFINED.
    emitted = list(zip(states, automaton.state_outputs.tolist(), strict=True))
    lists = {"name": [quoted(automaton.name)]}
    if automaton.words:
        lists["letters"] = [quoted(name) for name, rank in automaton.symbols if rank]
        lists["start"] = [quoted(automaton.start)]
    else:
        lists["symbols"] = [f"{quoted(name)}:{rank}" for name, rank in automaton.symbols]
    lists["states"] = states
    if automaton.sink != UNDEFINED:
        lists["sink"] = [states[automaton.sink]]
    if automaton.kind == "acceptor":
        lists["accepting"] = list(map(quoted, automaton.accepting))
    else:
        lists["outputs"] = outputs[:-1]

    lines = [f"symta {automaton.kind} {'words' if automaton.words else 'trees'}"]
    lines += [" ".join([f"{key}:", *values]) for key, values in lists.items()]
    if automaton.kind == "moore":
        lines += ["", *(f"{state} / {outputs[output]}" for state, output in emitted)]
    lines.append("")
    spelled = cache(quoted)
    for name, below, target, output in automaton.named_rules():
        if below or not automaton.words:
            name, *below = map(spelled, [name, *below])
            left = f"{below[0]} {name}" if automaton.words else term(name, below)
            emits = "()" if output is None else spelled(output)
            lines.append(
                f"{left} -> {spelled(target)}" + f" / {emits}" * (automaton.kind == "mealy")
            )
    return "\n".join(lines) + "\n"
