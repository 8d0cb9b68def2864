"""The .symta format, for every kind of automaton. docs/symta-format.md describes it."""

import json
import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, cast

from symta.automata.draft import Draft, Numbering, Rule, check_rank
from symta.automata.machine import UNDEFINED, Automaton, Kind
from symta.errors import InputError, located
from symta.formats.hints import Hints
from symta.structures.symbol import START, Symbol, word_symbols
from symta.text import term

_BARE = re.compile(r'(?:[^\s(),/:#"-]++|-(?!>))++')
_TOKEN = re.compile(rf'{_BARE.pattern}|->|"(?:[^"\\]|\\.)*+"|["#].*|\S')
_SIGNS = {"->": ">", "(": "(", ")": ")", ",": ",", "/": "/", ":": ":"}
_TREE_RULE = re.compile(r"n(?:\((?:n(?:,n)*+)?\))?>n(/n|/\(\))?")
_WORD_RULE = re.compile(r"nn>n(/n|/\(\))?")


def read(text: str, hints: Hints) -> Draft:
    lines = _statements(text)
    number, shape, names = next(lines, (1, "", []))
    words = " ".join(names).lower() if shape == "nnn" else ""
    if not (first := re.fullmatch("symta (acceptor|mealy|moore) (trees|words)", words)):
        cause = "expected symta, then acceptor, mealy or moore, then trees or words"
        raise InputError(cause, line=number)
    file = _File(cast(Kind, first[1]), first[2] == "words", number)
    for line in lines:
        file.add(*line)
    return file.finish()


def _statements(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """For each line with content: its number, its shape and its names.

    The shape has `n` for each name, `>` for an arrow and any other sign as it is.
    """
    for number, line in enumerate(text.split("\n"), 1):
        if (tokens := _TOKEN.findall(line)) and tokens[-1][0] == "#":
            tokens.pop()
        if tokens:
            names = [token for token in tokens if token not in _SIGNS]
            if '"' in line:
                names = [_unquoted(name, number) if name[0] == '"' else name for name in names]
            yield number, "".join([_SIGNS.get(token, "n") for token in tokens]), names


def _unquoted(token: str, line: int) -> str:
    try:
        return json.loads(token, strict=False).encode().decode()  # Half a character fails here.
    except ValueError:
        cause = 'a quotation is not closed, or has a bad escape; write \\" for " and \\\\ for \\'
        raise InputError(cause, line=line) from None


def _quoted(name: str) -> str:
    """The name itself where that is one token, and otherwise a JSON string."""
    if name.isprintable() and _BARE.fullmatch(name):
        return name
    return json.dumps(name, ensure_ascii=not name.isprintable())


class _File:
    """What the lines have said so far."""

    def __init__(self, kind: Kind, words: bool, line: int) -> None:
        self.kind, self.words, self.line = kind, words, line
        self.allowed = ["name", "states", "sink", "accepting" if kind == "acceptor" else "outputs"]
        self.allowed += ["letters", "start"] if self.words else ["symbols"]
        self.lists: dict[str, dict[Any, int]] = {}  # Each key's values, with their lines.
        self.rules: list[Rule] = []
        self.emits: dict[str, tuple[str | None, int]] = {}

    def add(self, line: int, shape: str, names: list[str]) -> None:
        if rule := (_WORD_RULE if self.words else _TREE_RULE).fullmatch(shape):
            if bool(rule[1]) != (self.kind == "mealy"):
                needed = "a Mealy machine's rule ends in / output, or in / () for none"
                cause = "only a Mealy machine's rules emit" if rule[1] else needed
                raise InputError(cause, line=line)
            output = names.pop() if rule[1] == "/n" else None
            symbol = names.pop(1 if self.words else 0)
            self.rules.append((symbol, names, names.pop(), output, line))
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
            numerals = all(re.fullmatch("[0-9]{1,9}", rank) for rank in names[1::2])
            if not (numerals and re.fullmatch("(n:n,?)*+", shape)):
                raise InputError("expected symbols with their ranks, such as a:0 f:2", line=line)
            values = list(map(Symbol, names[::2], map(int, names[1::2])))
            for name, rank in values:
                check_rank(name, rank, line)
        elif not re.fullmatch("(n,?)*+", shape):
            raise InputError('expected names; quote one that holds ( ) / : or "', line=line)
        listed = self.lists.setdefault(key, {})
        listed.update({value: line for value in values if value not in listed})
        if len(listed) > 1 and key in ("name", "sink"):
            raise InputError(f"there can be only one {key}", line=line)

    def _only(self, key: str, shown: str = "{}", values: Iterable[Hashable] = ()) -> Numbering:
        """Where the key is given, whatever is used must be listed under it."""
        refusal = f"{shown} is not listed under {key}" * (key in self.lists)
        return Numbering(values or self.lists.get(key, ()), refusal)

    def finish(self) -> Draft:
        if self.kind == "acceptor" and "accepting" not in self.lists:
            raise InputError("an acceptor needs a line such as accepting: p q", line=self.line)
        keys = "name", "start", "sink", "accepting", "letters"
        name, starts, sinks, accepting, letters = (self.lists.get(key, {}) for key in keys)
        if self.words and not starts:
            raise InputError("a word automaton needs a line such as start: p", line=self.line)
        symbols = self._only("symbols", "{0[0]}:{0[1]}")
        if self.words:
            symbols = self._only("letters", "{0[0]}", word_symbols(letters))
        rules = [*((START.name, (), q, None, line) for q, line in starts.items()), *self.rules]
        states, outputs = self._only("states"), self._only("outputs")
        draft = Draft(self.kind, rules, None, states, symbols=symbols, outputs=outputs)
        states.extend(() if states.refusal else sinks)
        emitting = {state: line for state, (_, line) in self.emits.items()}
        for state, line in (sinks | accepting | emitting).items():
            if state not in states:
                raise InputError(f"{state} is in no rule and is not listed under states", line=line)
        for output, line in self.emits.values():
            with located(line=line):
                outputs.extend({output} - {None})
        for state in states if self.kind == "moore" else ():
            if state not in self.emits:
                uses = (at for _, below, target, _, at in rules if state in (*below, target))
                cause = f"{state} has no output; add a line {_quoted(state)} / output"
                raise InputError(cause, line=next(uses, self.line))
        draft.words, draft.name, draft.sink = self.words, "".join(name), next(iter(sinks), None)
        draft.accepting, draft.state_outputs = accepting, {q: e[0] for q, e in self.emits.items()}
        return draft


def write(automaton: Automaton) -> str:
    """Text that reads back equal, with the states and outputs in the same order."""
    states = list(map(_quoted, automaton.states))
    outputs = [*map(_quoted, automaton.outputs), "()"]  # The last is for UNDEFINED.
    lines = [f"symta {automaton.kind} {'words' if automaton.words else 'trees'}"]
    lists = {"name": [_quoted(automaton.name)]}
    if automaton.words:
        lists["letters"] = [_quoted(name) for name, rank in automaton.symbols if rank]
        lists["start"] = [_quoted(automaton.start)]
    else:
        lists["symbols"] = [f"{_quoted(name)}:{rank}" for name, rank in automaton.symbols]
    lists["states"] = states
    if automaton.sink != UNDEFINED:
        lists["sink"] = [states[automaton.sink]]
    if automaton.kind == "acceptor":
        lists["accepting"] = list(map(_quoted, automaton.accepting))
    else:
        lists["outputs"] = outputs[:-1]
    lines += [" ".join([f"{key}:", *values]) for key, values in lists.items()]
    if automaton.kind == "moore":
        emitted = zip(states, automaton.state_outputs.tolist(), strict=True)
        lines += ["", *(f"{state} / {outputs[output]}" for state, output in emitted)]
    lines.append("")
    for name, below, target, output in automaton.named_rules(_quoted):
        if below or not automaton.words:
            left = f"{below[0]} {name}" if automaton.words else term(name, below)
            emits = f" / {output or '()'}" if automaton.kind == "mealy" else ""
            lines.append(f"{left} -> {target}{emits}")
    return "\n".join(lines) + "\n"
