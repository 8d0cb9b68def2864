"""JFLAP's .jff files: finite automata, Mealy and Moore machines, and regular expressions."""

import re
from collections.abc import Hashable
from dataclasses import replace
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from symta.automata.machine import Automaton, Kind
from symta.automata.nondeterministic import Nondeterministic
from symta.errors import InputError
from symta.files import StrPath
from symta.formats.hints import NO_HINTS, Hints
from symta.formats.words import Move, WordMachine, unsupported

_KINDS: dict[str, Kind] = {"fa": "acceptor", "mealy": "mealy", "moore": "moore"}
_OTHERS = {
    "pda": "a pushdown automaton",
    "turing": "a Turing machine",
    "turingbb": "a Turing machine",
    "grammar": "a grammar",
    "lsystem": "an L-system",
}
_EMPTY = "λ"  # How JFLAP shows the empty string.
_RANGE = re.compile(r"\[([ -~])-([ -~])\]")


def recognises(text: str) -> bool:
    return text.lstrip().startswith("<") and bool(re.search(r"<structure\b", text, re.I))


def read(
    text: str, path: StrPath | None = None, hints: Hints = NO_HINTS
) -> Automaton | Nondeterministic:
    return _Reader(text, path, hints).read()


def _parse(text: str, path: StrPath | None) -> tuple[Element, dict[Element, int]]:
    """The root, and each element's line. A DOCTYPE is refused, and with it all entities."""
    body = text.lstrip()
    skipped = text.count("\n", 0, len(text) - len(body))
    builder, parser, lines = TreeBuilder(), expat.ParserCreate(), {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        lines[builder.start(tag.lower(), attributes)] = parser.CurrentLineNumber + skipped

    def doctype(*_: object) -> None:
        raise InputError("a JFLAP file has no DOCTYPE", path, parser.CurrentLineNumber + skipped)

    parser.StartElementHandler, parser.StartDoctypeDeclHandler = start, doctype
    parser.EndElementHandler = lambda tag: builder.end(tag.lower())
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        cause = f"is not well-formed XML: {expat.ErrorString(error.code)}"
        raise InputError(cause, path, error.lineno + skipped) from None
    return builder.close(), lines


class _Reader:
    def __init__(self, text: str, path: StrPath | None, hints: Hints) -> None:
        self.root, self.lines = _parse(text, path)
        self.path, self.hints = path, hints
        self.names: dict[Hashable, str] = {}
        self.notes: list[str] = []

    def error(self, cause: str, element: Element) -> InputError:
        return InputError(cause, self.path, self.lines[element])

    def read(self) -> Automaton | Nondeterministic:
        what = (self.root.findtext("type") or self.root.get("type", "")).strip().lower()
        if what == "re":
            return self._expression()
        if what in _OTHERS:
            raise unsupported(_OTHERS[what], self.path)
        if what not in _KINDS:
            raise self.error("expected a <type> of fa, mealy, moore or re", self.root)
        kind, states = _KINDS[what], self._states()
        starts = [q for q, state in states.items() if state.find("initial") is not None]
        if not starts:
            raise InputError('no start state is marked; in JFLAP, make one "Initial"', self.path)
        outputs = {q: state.findtext("output") or _EMPTY for q, state in states.items()}
        moves: list[Move] = []
        for transition in self.root.iter("transition"):
            source, target = (self._end(transition, tag, states) for tag in ("from", "to"))
            output = transition.findtext("transout")
            if kind == "moore" and output and output != outputs[target]:
                raise self.error(
                    f"<transout> differs from the output of state {target}", transition
                )
            for word in self._words(transition, kind):
                moves += self._path(source, word, target, output or _EMPTY, self.lines[transition])
        accepting = [q for q, state in states.items() if state.find("final") is not None]
        machine = WordMachine(kind, self.names, starts, moves, accepting, outputs, notes=self.notes)
        return machine.build(self.path)

    def _states(self) -> dict[str, Element]:
        states = {}
        for state in self.root.iter("state"):
            if (q := state.get("id", "").strip()) in states or not q:
                raise self.error("each state needs an id of its own", state)
            states[q], self.names[q] = state, state.get("name") or f"q{q}"
        return states

    def _end(self, transition: Element, tag: str, states: dict[str, Element]) -> str:
        if (q := transition.findtext(tag, "").strip()) not in states:
            raise self.error(f'<{tag}> is "{q}", which is the id of no state', transition)
        return q

    def _words(self, transition: Element, kind: Kind) -> list[list[str]]:
        """The words on which a transition is taken."""
        if len(transition.findall("read")) > 1:
            raise self.error("a transition has more than one <read>", transition)
        label = transition.findtext("read", "")
        if span := _RANGE.fullmatch(label):
            if span[1] > span[2]:
                raise self.error(f"the range {label} is empty", transition)
            return [[chr(code)] for code in range(ord(span[1]), ord(span[2]) + 1)]
        parts = [part.strip() for part in label.split(",")]
        if len(parts) == 1 or not all(parts) or self.hints.lists is False:
            parts = [label]
        elif self.hints.lists is None:
            raise self.error(
                f'"{label}" can be read two ways: give --lists if its commas separate letters, '
                "or --no-lists to read the commas as input, as JFLAP does",
                transition,
            )
        return [self._word(part, kind, transition) for part in parts]

    def _word(self, label: str, kind: Kind, transition: Element) -> list[str]:
        if label in ("λ", "ε") and self.hints.epsilon is None:
            raise self.error(
                f'"{label}" can be read two ways: give --epsilon {label} if it reads nothing, '
                "or --epsilon none if it is a letter, as it is to JFLAP",
                transition,
            )
        if not label or label == self.hints.epsilon != "none":
            return []
        if len(label) > 1 and not self.notes:
            reads = "a character at a time, as in JFLAP" if kind == "acceptor" else "as one letter"
            self.notes.append(f'line {self.lines[transition]}: "{label}" is read {reads}')
        return list(label) if kind == "acceptor" else [label]

    def _path(
        self, source: str, word: list[str], target: str, output: str, line: int
    ) -> list[Move]:
        """The moves along a word, through new states where it has several letters."""
        stops: list[Hashable] = [source]
        for k in range(1, len(word)):
            stops.append(len(self.names))
            self.names[stops[-1]] = f"{self.names[source]}.{k}"
        letters: list[str | None] = [*word] or [None]
        steps = zip(stops, letters, [*stops[1:], target], strict=True)
        return [(p, letter, q, output, line) for p, letter, q in steps]

    def _expression(self) -> Automaton | Nondeterministic:
        """In JFLAP's expressions + is union, ! is the empty word, and only ( ) * are special."""
        from symta.formats.regex import pattern_acceptor

        special = {"+": "|", "!": "()", "λ": "()", "ε": "()", "(": "(", ")": ")", "*": "*"}
        expression = self.root.findtext("expression", "").strip()
        nfa = pattern_acceptor("".join(special.get(c) or re.escape(c) for c in expression))
        return replace(nfa, name="")
