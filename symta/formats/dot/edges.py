"""What the labels of a drawing's edges mean.

A comma, a bar or a slash may separate two things or belong to a name. Each such choice is made
once for the whole file: by the user's hint, else by the file's evidence with a note, else not at
all. The chief evidence is that one reading gives every state exactly one move on every letter.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from symta.automata.draft import Rule
from symta.errors import InputError, LimitError
from symta.formats.dot.nodes import Drawing, label_of
from symta.formats.dot.syntax import Html
from symta.formats.dot.text import lines, pieces, plain
from symta.formats.hints import Hints, Slash, is_complete, two_ways
from symta.formats.labels import EPSILON, characters, ranges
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


class EdgeLabels:
    def __init__(self, drawing: Drawing, hints: Hints) -> None:
        self.drawing, self.hints = drawing, hints
        self.edges = [(e.tail, label_of(e.attributes), e.head, e.line) for e in drawing.edges]
        self.first_line: dict[str, int] = {}
        for _, label, _, line in self.edges:
            self.first_line.setdefault(label, line)
        self.lines = {label: self._lines(label) for label in self.first_line}
        self.notes: list[str] = []

    def _lines(self, label: str) -> list[str]:
        if self.drawing.dialect == "automata-lib" and label:
            # Its letters may be spaces, and it numbers the edges along a traced word.
            traced = isinstance(label, Html) and _STEP_NUMBER.search("".join(lines(label)))
            return [traced.string[: traced.start()] if traced else label]
        if self.drawing.dialect == "learner" and label[:2] in (" ", " /"):
            return ["&#32;" + label[1:]]
        if found := lines(label):
            return found
        raise self.error(label, "an edge has no label; give it a letter, or ε if it reads nothing")

    def error(self, label: str, cause: str) -> InputError:
        return InputError(cause, line=self.first_line[label])

    def two_ways(self, label: str, choices: str) -> InputError:
        return two_ways(self.shown(label), choices, self.first_line[label])

    def shown(self, label: str) -> str:
        text = " ".join(map(plain, self.lines[label]))
        return f'"{shortened(text, 80)}"'

    @cached_property
    def stacked(self) -> set[str]:
        """The HTML labels that have their inputs above their output."""
        pairs = [k for k, rows in self.lines.items() if isinstance(k, Html) and len(rows) == 2]
        return set() if all(_HAS_OUTPUT.search(self.lines[k][0]) for k in pairs) else set(pairs)

    @cached_property
    def without_output(self) -> list[str]:
        bare = (k for k, rows in self.lines.items() if not all(map(_HAS_OUTPUT.search, rows)))
        return [label for label in bare if label not in self.stacked]

    def moves(self, mealy: bool) -> Iterator[Rule]:
        if mealy and self.without_output:
            label = self.without_output[0]
            raise self.error(label, f"{self.shown(label)} has no output; write input/output")
        lists, slash = self.hints.lists, self.hints.slash or "first"
        if lists is None:
            lists = self._choose_lists(mealy, slash)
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
        if sum(len(steps[label]) for _, label, _, _ in self.edges) > MAX_RULES:
            raise LimitError(f"the labels stand for more than {MAX_RULES:,} transitions")
        return (
            (letter, (tail,), head, output, line)
            for tail, label, head, line in self.edges
            for letter, output in steps[label]
        )

    def reading(self, mealy: bool, lists: bool, slash: Slash = "first") -> Reading:
        rows = (row for k, rows in self.lines.items() if k not in self.stacked for row in rows)
        mark = _SPACED_SLASH if all(map(_SPACED_SLASH.search, rows)) else _SLASH
        reading: Reading = {}
        for label, label_rows in self.lines.items():
            cuts: list[tuple[str, str | None]]
            if not mealy:
                cuts = [(row, None) for row in label_rows]
            elif label in self.stacked:
                above, below = label_rows
                inputs = [above] if self.hints.lists is False else above.split(" | ")
                cuts = [(letter, below) for letter in inputs]
            else:
                cuts = [cut for row in label_rows for cut in _cut(row, lists, mark, slash)]
            reading[label] = [
                (plain(letter) or letter, output and plain(output))
                for inputs, output in cuts
                for letter in (self._listed(inputs) if lists else [inputs])
            ]
        return reading

    def _listed(self, text: str) -> list[str]:
        if self.drawing.dialect == "automata-lib":
            parts = list(text[::2]) if _CHARACTERS.fullmatch(text) else text.split(",")
            return parts if all(parts) else [text]
        parts = pieces(text, ",|")
        is_list = all(parts) and (self.hints.lists or len(set(parts)) == len(parts))
        return parts if is_list else [text]

    def is_complete(self, reading: Reading) -> bool:
        steps = ((p, a, (q, y)) for p, label, q, _ in self.edges for a, y in reading[label])
        return is_complete(steps, len(self.drawing.states))

    def _choose_lists(self, mealy: bool, slash: Slash) -> bool:
        dialect = self.drawing.dialect
        whole, split = self.reading(mealy, False, slash), self.reading(mealy, True, slash)
        doubtful = [label for label in whole if whole[label] != split[label]]
        if not doubtful or dialect == "automata-lib":
            return bool(doubtful)
        uses = Counter(letter for items in split.values() for letter in dict(items))
        letters = [letter for label in doubtful for letter, _ in split[label]]
        shared = any(uses[letter] > 1 for letter in letters)
        whole_fits, split_fits = self.is_complete(whole), self.is_complete(split)
        # A label such as "0,0" is no list, so its like are names too.
        names = any(len(parts := pieces(letter, ",|")) > 1 and all(parts) for letter in uses)
        label, choice = doubtful[0], None
        if whole_fits and (dialect == "learner" or names or (shared and not split_fits)):
            choice = False
        elif names:
            choice = None
        elif dialect == "learner":
            choice = True if shared and split_fits else None
        elif shared or all(len(letter) == 1 for letter in letters):
            choice = True
        if choice is None:
            choices = "--lists if its commas or bars separate letters, or --no-lists"
            raise self.two_ways(label, f"{choices} if they are part of a name")
        reads = "a list; --no-lists keeps it whole" if choice else "one letter; --lists splits it"
        self.notes.append(f"line {self.first_line[label]}: {self.shown(label)} is read as {reads}")
        return choice

    def _choose_slash(self, first: Reading, last: Reading) -> Reading:
        label = next((label for label in first if first[label] != last[label]), None)
        if label is None:
            return first
        first_fits, last_fits = self.is_complete(first), self.is_complete(last)
        if first_fits == last_fits:
            choices = "--slash first if the input ends at the first slash, or --slash last"
            raise self.two_ways(label, f"{choices} if it ends at the last")
        chosen, other = ("first", "last") if first_fits else ("last", "first")
        self.notes.append(
            f"line {self.first_line[label]}: the input of {self.shown(label)} is read up to the "
            f"{chosen} slash; --slash {other} reads it the other way"
        )
        return first if first_fits else last

    def _expand_sets(self, reading: Reading, letters: dict[str, str]) -> Sets:
        """The characters of each range. People also write `else` or `0 or 1` for several."""
        dialect, lists = self.drawing.dialect, self.hints.lists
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
                    raise self.two_ways(label, f"{choices} if it is one letter")
                sets[letter] = characters(spans, self.first_line[label])
            elif loose and (joined or _WILDCARD.fullmatch(letter)):
                cause = f'{self.shown(label)} may stand for several letters: list them, as in "a,b"'
                raise self.error(label, f"{cause}, or give --no-lists to take it as one")
        return sets

    def _choose_epsilon(self, reading: Reading, letters: dict[str, str], mealy: bool) -> list[str]:
        if self.hints.epsilon is not None:
            return [self.hints.epsilon] * (self.hints.epsilon != "none")
        if self.drawing.dialect == "automata-lib":
            return ["ε"]
        if not (empty := list(filter(_EPSILON.fullmatch, letters))):
            return []
        sign, label = empty[0], letters[empty[0]]
        start = f'line {self.first_line[label]}: "{sign}"'
        if self.is_complete(reading):
            self.notes.append(f"{start} is read as a letter; --epsilon {sign} makes it empty")
            return []
        if mealy or (self.drawing.dialect == "learner" and sign.isalpha() and sign.isascii()):
            choices = f"--epsilon none if it is a letter, or --epsilon {sign}"
            raise self.two_ways(label, f"{choices} if it is a move that reads nothing")
        self.notes.append(f"{start} reads nothing; --epsilon none makes it a letter")
        return empty


def _cut(row: str, lists: bool, mark: re.Pattern[str], slash: Slash) -> list[tuple[str, str]]:
    """The inputs and outputs on one line of a label, such as `a/0` or `a/0, b/1`."""
    if "\t" in row:
        inputs, output = _CELLS.split(row, maxsplit=1)
        return [(inputs, output)]
    parts = pieces(row, ",") if lists else [row]
    cuts = []
    for part in parts if all(map(mark.search, parts)) else [row]:
        at = [found.start() for found in mark.finditer(part)][0 if slash == "first" else -1]
        cuts.append((part[:at].strip(), part[at + 1 :]))
    return cuts
