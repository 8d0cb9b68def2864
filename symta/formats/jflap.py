"""JFLAP's files: finite automata, Mealy and Moore machines, and regular expressions."""

import re
from collections.abc import Hashable
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from symta.automata.draft import Draft, unsupported
from symta.automata.machine import Kind
from symta.errors import InputError
from symta.formats.hints import Hints, characters, ranges, two_ways
from symta.formats.regex import pattern_acceptor
from symta.structures.symbol import word_symbols

_KINDS: dict[str, Kind] = {"fa": "acceptor", "fsa": "acceptor", "mealy": "mealy", "moore": "moore"}
_OTHERS = {
    "pda": "a pushdown automaton",
    **dict.fromkeys(("turing", "turingbb", "block_tm"), "a Turing machine"),
    "grammar": "a grammar",
    "lsystem": "an L-system",
    "regex": "a regular expression of JFLAP 8, which you can give as regex:PATTERN",
}
_EMPTY = "λ"  # How JFLAP shows the empty string.
# In its expressions + is union, ! is the empty word, ø the empty set, and only ( ) * are special.
_SIGNS = {"+": "|", "!": "()", "λ": "()", "ε": "()", "ø": "(?!)", "(": "(", ")": ")", "*": "*"}


def read(text: str, hints: Hints) -> Draft:
    return _Reader(text, hints).read()


def _parse(text: str) -> tuple[Element, dict[Element, int]]:
    """The root, and each element's line. A DOCTYPE is refused, and with it all entities."""
    body = text.lstrip()
    skipped = text.count("\n", 0, len(text) - len(body))
    builder, parser, lines = TreeBuilder(), expat.ParserCreate(), {}

    def start(tag: str, attributes: dict[str, str]) -> None:
        lines[builder.start(tag.lower(), attributes)] = parser.CurrentLineNumber + skipped

    def doctype(*_: object) -> None:
        raise InputError("a JFLAP file has no DOCTYPE", line=parser.CurrentLineNumber + skipped)

    parser.StartElementHandler, parser.StartDoctypeDeclHandler = start, doctype
    parser.EndElementHandler = lambda tag: builder.end(tag.lower())
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        cause = f"is not well-formed XML: {expat.ErrorString(error.code)}"
        raise InputError(cause, line=error.lineno + skipped) from None
    return builder.close(), lines


class _Reader:
    """Version 8 keeps each set in a <structure> of its own; earlier ones mark each state."""

    def __init__(self, text: str, hints: Hints) -> None:
        self.root, self.lines = _parse(text)
        self.hints = hints
        self.names: dict[Hashable, str] = {}
        self.notes: list[str] = []
        self.letters = [symbol.text or "" for symbol in self._set("input_alph", "symbol")]

    def _set(self, name: str, tag: str) -> list[Element]:
        return self.root.findall(f".//structure[@type='{name}']//{tag}")

    def read(self) -> Draft:
        types = [self.root.findtext("type", ""), *(e.get("type", "") for e in self.root.iter())]
        types = [what.strip().lower().removesuffix("_machine") for what in types]
        if not (what := next((what for what in types if what in ("re", *_KINDS, *_OTHERS)), "")):
            cause = "expected a <type> of fa, mealy, moore or re"
            raise InputError(cause, line=self.lines[self.root])
        if what == "re":
            expression = self.root.findtext("expression", "").strip()
            return pattern_acceptor("".join(_SIGNS.get(c) or re.escape(c) for c in expression))
        if what in _OTHERS:
            raise unsupported(_OTHERS[what])
        states = self._set("state_set", "state") or list(self.root.iter("state"))
        for state in states:
            if (q := _id(state)) in self.names or not q:
                raise InputError("each state needs an id of its own", line=self.lines[state])
            self.names[q] = state.get("name") or state.findtext("name") or f"q{q}"
        starts, accepting = (
            [self._known(e, e) for e in self._set(name, "state")]
            + [_id(state) for state in states if state.find(tag) is not None]
            for name, tag in [("start_state", "initial"), ("final_states", "final")]
        )
        if not starts:
            raise InputError('no start state is marked; in JFLAP, make one "Initial"')
        listed = {
            (_id(entry.find("state")), entry.findtext("input")): entry.findtext("output")
            for entry in self.root.iter("output_func")
        }
        emitted = (e.findtext("output") or listed.get((_id(e), None)) or _EMPTY for e in states)
        outputs = dict(zip(self.names, emitted, strict=True))
        kind, alphabet = _KINDS[what], word_symbols(self.letters)
        draft = Draft(kind, (), starts, self.names, accepting, outputs, alphabet, names=self.names)
        for transition in [*self.root.iter("transition"), *self.root.iter("fsa_trans")]:
            source, target = (self._known(transition.find(e), transition) for e in ("from", "to"))
            labels = [e.text or "" for e in transition if e.tag in ("read", "input")] or [""]
            output = transition.findtext("transout") or listed.get((source, labels[0]))
            line = self.lines[transition]
            if len(labels) > 1:
                raise InputError("a transition has more than one <read>", line=line)
            if kind == "moore" and output and output != outputs[target]:
                raise InputError(f"<transout> differs from the output of state {target}", line=line)
            for word in self._words(labels[0], kind, line):
                stops: list[Hashable] = [source]
                for k in range(1, len(word)):  # A word of several letters goes through new states.
                    stops.append(len(self.names))
                    self.names[stops[-1]] = f"{self.names[source]}.{k}"
                letters: list[str | None] = [*word] or [None]
                for p, letter, after in zip(stops, letters, [*stops[1:], target], strict=True):
                    draft.add(letter, (p,), after, output or _EMPTY, line)
        draft.notes = [*self.notes, *draft.doubts()]
        return draft

    def _known(self, state: Element | None, within: Element) -> str:
        if (q := _id(state)) not in self.names:
            raise InputError(f'"{q}" is the id of no state', line=self.lines[within])
        return q

    def _words(self, label: str, kind: Kind, line: int) -> list[list[str]]:
        """The words on which a transition is taken."""
        parts = [part.strip() for part in label.split(",")]
        if len(parts) > 1 and all(parts) and self.hints.lists is not False:
            if self.hints.lists is None:
                choices = "--lists if its commas separate letters, or --no-lists to read the commas"
                raise two_ways(f'"{label}"', f"{choices} as input, as JFLAP does", line)
            return [word for part in parts for word in self._words(part, kind, line)]
        if label in ("λ", "ε") and self.hints.epsilon is None:
            choices = f"--epsilon {label} if it reads nothing, or --epsilon none if it is a letter"
            raise two_ways(f'"{label}"', f"{choices}, as it is to JFLAP", line)
        if not label or label == self.hints.epsilon != "none":
            return [[]]
        if len(label) == 1 or label in self.letters:
            return [[label]]
        if "[" in label:  # JFLAP takes the three characters after it for a range, and no others.
            if not re.fullmatch(r"\[.-.\]", label) or not ranges(label):
                cause = f'"{label}" is not one range such as [a-z], which is all that JFLAP reads'
                raise InputError(f"{cause} in brackets; give each its own transition", line=line)
            return [[letter] for letter in characters(ranges(label), line)]
        if not self.notes:
            reads = "a letter at a time, as in JFLAP" if kind == "acceptor" else "as one letter"
            self.notes.append(f'line {line}: "{label}" is read {reads}')
        longest_first = [*map(re.escape, sorted(filter(None, self.letters), key=len)[::-1]), "."]
        return [re.findall("|".join(longest_first), label, re.S) if kind == "acceptor" else [label]]


def _id(state: Element | None) -> str:
    found = state is not None and (state.get("id") or state.findtext("id") or state.text)
    return (found or "").strip()
