"""What the labels of a drawing's edges mean.

A comma, a bar or a slash may separate two things or belong to a name. Each such choice is made
once for the whole file: by the user's hint, else by the file's evidence with a note, else not at
all. The chief evidence is that one reading gives every state exactly one move on every letter.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from symta.automata.draft import Rule
from symta.errors import InputError, LimitError
from symta.formats.dot.nodes import Drawing, label_of
from symta.formats.dot.syntax import Graph, Html
from symta.formats.dot.text import lines, pieces, plain
from symta.formats.hints import EPSILON, Hints, Slash, characters, is_complete, ranges, two_ways
from symta.limits import MAX_RULES
from symta.text import shortened

Reading = dict[str, list[tuple[str, str | None]]]  # For each label: its inputs and outputs.
Sets = dict[str, Sequence[str | None]]  # The letters for which an input stands.

_EPSILON = re.compile(rf"[ϵɛλΛ]|\$?\\(epsilon|varepsilon|lambda)\$?|lambda|{EPSILON}", re.I)
_WILDCARD = re.compile(r"Σ.*|else|other|otherwise|\w\.\.\.?\w|\[\^.+\]")
_LOOSE_SEPARATOR = re.compile(r" or | ?[;+/] ?| ")
_CHARACTERS = re.compile(r".(,.)+")
_SLASH = re.compile(r"(?<=.)/")
_HAS_OUTPUT = re.compile(r"\t|./")
_SPACED_SLASH = re.compile(r"(?<=\s)/(?=\s|$)")
_CELLS = re.compile(r"\s*\t\s*(?:/\s*\t)?")
_STEP_NUMBER = re.compile(r" \[#\d+\]$")


class Labelled(Drawing):
    """A drawing, with the `rows` of each distinct label on its edges."""

    def __init__(self, graph: Graph, hints: Hints) -> None:
        super().__init__(graph)
        self.hints, self.first_line = hints, dict[str, int]()
        self.arrows = [(e.tail, label_of(e.attributes), e.head, e.line) for e in self.edges]
        for _, label, _, line in self.arrows:
            self.first_line.setdefault(label, line)
        self.rows = rows = {label: self._rows(label) for label in self.first_line}
        # Two rows of HTML may be the inputs above their output.
        pairs = {label for label in rows if isinstance(label, Html) and len(rows[label]) == 2}
        self.stacked = set() if all(_HAS_OUTPUT.search(rows[k][0]) for k in pairs) else pairs
        bare = (label for label in rows if not all(map(_HAS_OUTPUT.search, rows[label])))
        self.without_output = [label for label in bare if label not in self.stacked]

    def _rows(self, label: str) -> list[str]:
        if self.dialect == "automata-lib" and label:
            # Its letters may be spaces, and it numbers the edges along a traced word.
            traced = isinstance(label, Html) and _STEP_NUMBER.search("".join(lines(label)))
            return [traced.string[: traced.start()] if traced else label]
        if self.dialect == "learner" and label[:2] in (" ", " /"):
            return ["&#32;" + label[1:]]
        if found := lines(label):
            return found
        cause = "an edge has no label; give it a letter, or ε if it reads nothing"
        raise InputError(cause, line=self.first_line[label])

    def shown(self, label: str) -> str:
        return '"' + shortened(" ".join(map(plain, self.rows[label])), 80) + '"'

    def error(self, label: str, fault: str) -> InputError:
        return InputError(f"{self.shown(label)} {fault}", line=self.first_line[label])

    def _two_ways(self, label: str, choices: str) -> InputError:
        return two_ways(self.shown(label), choices, self.first_line[label])

    def _note(self, label: str, text: str) -> None:
        self.notes.append(f"line {self.first_line[label]}: {text}")

    def moves(self, mealy: bool) -> Iterator[Rule]:
        if mealy and self.without_output:
            raise self.error(self.without_output[0], "has no output; write input/output")
        slash = self.hints.slash or "first"
        lists = self._choose_lists(mealy, slash) if self.hints.lists is None else self.hints.lists
        reading = self.reading(mealy, lists, slash)
        if mealy and not self.hints.slash:
            reading = self._choose_slash(reading, self.reading(mealy, lists, "last"))
        letters = {letter: label for label, items in reading.items() for letter, _ in items}
        sets = self._expand_sets(reading, letters)
        sets |= {letter: [None] for letter in self._choose_epsilon(reading, letters, mealy)}
        steps = {
            label: [(a, output) for letter, output in items for a in sets.get(letter, [letter])]
            for label, items in reading.items()
        }
        if sum(len(steps[label]) for _, label, _, _ in self.arrows) > MAX_RULES:
            raise LimitError(f"the labels stand for more than {MAX_RULES:,} transitions")
        return ((a, (p,), q, y, line) for p, k, q, line in self.arrows for a, y in steps[k])

    def reading(self, mealy: bool, lists: bool, slash: Slash = "first") -> Reading:
        rows = (row for label in self.rows.keys() - self.stacked for row in self.rows[label])
        mark = _SPACED_SLASH if all(map(_SPACED_SLASH.search, rows)) else _SLASH

        def cuts(label: str, rows: list[str]) -> Sequence[tuple[str, str | None]]:
            if mealy and label in self.stacked:
                inputs = rows[:1] if self.hints.lists is False else rows[0].split(" | ")
                return [(letter, plain(rows[1])) for letter in inputs]
            if mealy:
                return [cut for row in rows for cut in _cut(row, lists, mark, slash)]
            return [(row, None) for row in rows]

        return {
            label: [
                (plain(letter) or letter, output)
                for inputs, output in cuts(label, rows)
                for letter in (self._listed(inputs) if lists else [inputs])
            ]
            for label, rows in self.rows.items()
        }

    def _listed(self, text: str) -> list[str]:
        if self.dialect == "automata-lib":
            parts = list(text[::2]) if _CHARACTERS.fullmatch(text) else text.split(",")
            return parts if all(parts) else [text]
        parts = pieces(text, ",|")
        is_list = all(parts) and (self.hints.lists or len(set(parts)) == len(parts))
        return parts if is_list else [text]

    def is_complete(self, reading: Reading) -> bool:
        steps = ((p, a, (q, y)) for p, label, q, _ in self.arrows for a, y in reading[label])
        return is_complete(steps, len(self.states))

    def _choose_lists(self, mealy: bool, slash: Slash) -> bool:
        whole, split = self.reading(mealy, False, slash), self.reading(mealy, True, slash)
        doubtful = [label for label in whole if whole[label] != split[label]]
        if not doubtful or self.dialect == "automata-lib":
            return bool(doubtful)
        uses = Counter(letter for items in split.values() for letter in dict(items))
        letters = [letter for label in doubtful for letter, _ in split[label]]
        shared = any(uses[letter] > 1 for letter in letters)
        whole_fits, split_fits = self.is_complete(whole), self.is_complete(split)
        # A label such as "0,0" is no list, so its like are names too.
        names = any(len(parts := pieces(letter, ",|")) > 1 and all(parts) for letter in uses)
        label, learner = doubtful[0], self.dialect == "learner"
        listed = shared and split_fits if learner else shared or set(map(len, letters)) <= {1}
        if whole_fits and (learner or names or (shared and not split_fits)):
            self._note(label, f"{self.shown(label)} is read as one letter; --lists splits it")
            return False
        if listed and not names:
            self._note(label, f"{self.shown(label)} is read as a list; --no-lists keeps it whole")
            return True
        choices = "--lists if its commas or bars separate letters, or --no-lists"
        raise self._two_ways(label, f"{choices} if they are part of a name")

    def _choose_slash(self, first: Reading, last: Reading) -> Reading:
        label = next((label for label in first if first[label] != last[label]), None)
        if label is None:
            return first
        if (first_fits := self.is_complete(first)) == self.is_complete(last):
            choices = "--slash first if the input ends at the first slash, or --slash last"
            raise self._two_ways(label, f"{choices} if it ends at the last")
        chosen, other = ("first", "last") if first_fits else ("last", "first")
        read = f"the input of {self.shown(label)} is read up to the {chosen} slash"
        self._note(label, f"{read}; --slash {other} reads it the other way")
        return first if first_fits else last

    def _expand_sets(self, reading: Reading, letters: dict[str, str]) -> Sets:
        """The characters of each range. People also write `else` or `0 or 1` for several."""
        dialect, lists = self.dialect, self.hints.lists
        if dialect not in ("hand", "brics") or lists is False:
            return {}
        sets: Sets = {}
        loose = dialect == "hand" and not self.hints.slash and not self.is_complete(reading)
        for letter, label in letters.items():
            parts = _LOOSE_SEPARATOR.split(letter)
            joined = len(parts) > 1 and all(part in letters or len(part) == 1 for part in parts)
            if spans := ranges(letter):
                if dialect == "hand" and not lists:
                    choices = "--lists if it is a range of characters, or --no-lists"
                    raise self._two_ways(label, f"{choices} if it is one letter")
                sets[letter] = characters(spans, self.first_line[label])
            elif loose and (joined or _WILDCARD.fullmatch(letter)):
                fault = 'may stand for several letters: list them, as in "a,b"'
                raise self.error(label, f"{fault}, or give --no-lists to take it as one")
        return sets

    def _choose_epsilon(self, reading: Reading, letters: dict[str, str], mealy: bool) -> list[str]:
        if self.hints.epsilon is not None:
            return [self.hints.epsilon] * (self.hints.epsilon != "none")
        if self.dialect == "automata-lib":
            return ["ε"]
        if not (empty := list(filter(_EPSILON.fullmatch, letters))):
            return []
        sign, label = empty[0], letters[empty[0]]
        if self.is_complete(reading):
            self._note(label, f'"{sign}" is read as a letter; --epsilon {sign} makes it empty')
            return []
        if mealy or (self.dialect == "learner" and sign.isalpha() and sign.isascii()):
            choices = f"--epsilon none if it is a letter, or --epsilon {sign}"
            raise self._two_ways(label, f"{choices} if it is a move that reads nothing")
        self._note(label, f'"{sign}" reads nothing; --epsilon none makes it a letter')
        return empty


def _cut(row: str, lists: bool, mark: re.Pattern[str], slash: Slash) -> list[tuple[str, str]]:
    """The inputs and outputs on one line of a label, such as `a/0` or `a/0, b/1`."""
    if "\t" in row:
        inputs, output = _CELLS.split(row, maxsplit=1)
        return [(inputs, plain(output))]
    parts = pieces(row, ",") if lists else [row]
    cuts = []
    for part in parts if all(map(mark.search, parts)) else [row]:
        at = [found.start() for found in mark.finditer(part)][0 if slash == "first" else -1]
        cuts.append((part[:at].strip(), plain(part[at + 1 :])))
    return cuts
