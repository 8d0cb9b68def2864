"""AT&T text, as OpenFst, Pynini, foma and HFST print it and MLRegTest ships it.

A line is an arc, `source target input [output] [weight]`, or a final state, `state [weight]`.
The start is the first line's state to OpenFst, and state 0 to foma, HFST and pyfoma.
"""

import re
from collections.abc import Iterator

from symta.automata.draft import Draft, unsupported
from symta.automata.machine import Kind
from symta.errors import InputError
from symta.files import StrPath, read_bytes, text_of
from symta.formats.hints import Hints, is_complete, two_ways, wildcard
from symta.limits import MAX_AUTOMATON_BYTES
from symta.structures.symbol import word_symbols

_FIELD = re.compile(r"[^ \t]+")
_NUMBER = re.compile(r"[-+]?((\d++\.?\d*+|\.\d++)(e[-+]?\d+)?|inf|infinity)", re.I)
_EPSILON = re.compile(r"<eps>|<epsilon>|@0@|@_EPSILON_SYMBOL_@|ε", re.I)
_COMMENT = ("#", "//")
_SPECIAL = re.compile(r"@(_(IDENTITY|UNKNOWN)_SYMBOL_|[PNRDCU]\..+)@|<(sigma|rho|phi)>")
_SPELLED = {"@_SPACE_@": " ", "@_TAB_@": "\t"}

Table = dict[str, str]  # The name of each number.
Row = tuple[list[str], int]  # The fields of a line, and its number.
Labels = list[str | None]  # One for each arc; None is epsilon.


def read(text: str, hints: Hints) -> Draft:
    return _Reader(text, hints).read()


def _rows(text: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        fields = _FIELD.findall(line)
        if "\t \t" in line and (cells := line.split("\t"))[2:3] == [" "]:
            fields = cells  # foma writes the letter "space" as it is.
        if fields:
            yield fields, number


def _number(field: str) -> str:
    """A numeral without its leading zeros; any other name as it is."""
    return (field.lstrip("0") or "0") if field.isdecimal() else field


def _read_table(path: StrPath | None) -> Table | None:
    names: Table = {}
    for fields, line in _rows(text_of(read_bytes(path, MAX_AUTOMATON_BYTES), path) if path else ""):
        if len(fields) == 2 and fields[1].isdecimal():
            if (other := names.setdefault(_number(fields[1]), fields[0])) != fields[0]:
                raise InputError(f"the number {fields[1]} is already that of {other}", path, line)
        elif not fields[0].startswith(_COMMENT):
            raise InputError("expected a symbol and its number", path, line)
    return names if path else None


class _Reader:
    def __init__(self, text: str, hints: Hints) -> None:
        self.hints, self.notes = hints, list[str]()
        self.states: dict[str, int] = {}  # With the line that first names each.
        self.arcs, self.finals = list[Row](), dict[str, bool]()
        self.owners: list[str] = []  # The state that opens each line.
        self.zero_is_letter = self.has_weights = False
        for fields, line in _rows(text):
            if not fields[0].startswith(_COMMENT):
                self._add(fields, line)
        if not self.states:
            raise InputError("has no arcs and no states")

    def _add(self, fields: list[str], line: int) -> None:
        if fields == ["--"]:
            raise InputError("a second automaton starts here; give one a file", line=line)
        for k in 1, 4, 5:  # Elsewhere, # is a letter.
            if len(fields) > k and fields[k].startswith(_COMMENT):
                del fields[k:]
        if len(fields) > 5:
            raise InputError("expected source, target, input, output and weight at most", line=line)
        for k in range(1 + (len(fields) > 2)):
            state = fields[k] = _number(fields[k])
            if state not in self.states:
                if next(iter(self.states), state).isdecimal() != state.isdecimal():
                    raise InputError(f'expected a state, but found "{state}"', line=line)
                self.states[state] = line
        self.owners.append(fields[0])
        if len(fields) > 2:
            self.arcs.append((fields, line))
            return
        # fstprint lists a state that is neither final nor left by an arc with the weight Infinity.
        final = len(fields) == 1 or fields[1].lower() not in ("inf", "infinity")
        if final and len(fields) == 2:
            self._check_weight(fields[1], line)
        if self.finals.setdefault(fields[0], final) != final:
            raise InputError(f"state {fields[0]} is both final and not", line=line)

    def _check_weight(self, weight: str, line: int) -> None:
        if not _NUMBER.fullmatch(weight):
            cause = f'expected a weight, but found "{weight}"; is a column missing from some line?'
            raise InputError(cause, line=line)
        if float(weight) != 0:
            hint = "fstmap --map_type=rmweight removes weights"
            raise unsupported(f"a weighted automaton (weight {weight})", line, hint)
        self.has_weights = True

    def read(self) -> Draft:
        hints, table, paired = self.hints, _read_table(self.hints.symbols), self._has_outputs()
        for fields, line in self.arcs:
            if len(fields) < 3 + paired:
                raise InputError("this arc has no output, though others do", line=line)
            if len(fields) > 3 + paired:
                self._check_weight(fields[-1], line)
        inputs, letters = self._letters(2, table, paired)
        outputs = inputs
        if paired and (hints.output_symbols or any(f[2] != f[3] for f, _ in self.arcs)):
            # The input table serves, if it covers the outputs too.
            covers = table and {f[3] for f, _ in self.arcs} <= {*table, *table.values()}
            if hints.output_symbols or not covers:
                table = _read_table(hints.output_symbols)
            outputs, _ = self._letters(3, table, paired)
        kind: Kind = "acceptor" if inputs == outputs else "mealy"
        kind = hints.kind if paired and hints.kind in ("acceptor", "mealy") else kind
        labelled = zip(self.arcs, inputs, outputs, strict=True)
        moves = ((a, fields[:1], fields[1], y, line) for (fields, line), a, y in labelled)
        accepting = [state for state, final in self.finals.items() if final]
        if kind == "mealy":
            self._check_mealy(inputs, outputs, len(accepting))
        start = self.owners[0] if hints.start is None else _number(str(hints.start))
        if start not in self.states:
            raise InputError(f"--start {start} is none of the states")
        draft = Draft(kind, moves, [start], self.states, accepting, symbols=word_symbols(letters))
        if hints.start is None and start != "0":
            self._check_start(draft, start)
        draft.notes = [*self.notes, *draft.doubts()]
        return draft

    def _check_start(self, draft: Draft, first: str) -> None:
        """OpenFst's reading stands, unless something speaks against it."""
        doubts, least = draft.doubts(), min(self.states, key=lambda q: (len(q), q))
        if not draft.reached[draft.state[least]]:
            doubts = [f"state {least} cannot be reached"]
        elif least == "0" and self.has_weights:
            doubts = ["OpenFst prints no weight of 0"]
        elif least == "0" and first in self.owners[self.owners.count(first) :]:
            doubts = ["OpenFst prints all of the start's lines first"]
        for doubt in doubts:
            choices = f"--start {first} for the first line's state, as in OpenFst (but {doubt})"
            other = "STATE" if least == first else least
            raise two_ways("the start", f"{choices}, or --start {other}", self.states[first])
        if least == "0":
            self.notes.append(f"the start is {first}, as in OpenFst; --start 0 is foma's reading")

    def _has_outputs(self) -> bool:
        """Whether the fourth column holds outputs and not weights."""
        widths = {len(fields) for fields, _ in self.arcs}
        pairs = {(fields[2], fields[3]) for fields, _ in self.arcs if len(fields) > 3}
        if 5 in widths or not all(_NUMBER.fullmatch(y) for _, y in pairs):
            return True
        if widths != {4}:
            return False
        if self.hints.kind == "mealy" or self.hints.output_symbols or all(a == y for a, y in pairs):
            return True
        if not all(y.isdecimal() for _, y in pairs):
            return False
        if all(_number(y) == "0" for _, y in pairs):
            self.notes.append("the fourth column is read as weights; --kind mealy reads outputs")
            return False
        if all(a.isdecimal() for a, _ in pairs):
            self.notes.append("the fourth column is read as outputs, as fstcompile would read it")
            return True
        choices = "--kind mealy if it holds outputs; weights make it a weighted automaton"
        raise two_ways("the fourth column", choices, self.arcs[0][1])

    def _letters(self, column: int, table: Table | None, paired: bool) -> tuple[Labels, list[str]]:
        """Each arc's label in one column, with None for epsilon, and the table's alphabet."""
        lines = {fields[column]: line for fields, line in reversed(self.arcs)}
        names = {label: _SPELLED.get(label, label) for label in lines}
        if table is not None and not lines.keys() <= (listed := set(table.values())):
            by_number = all(label.isdecimal() for label in lines)
            for label, line in reversed(lines.items()):
                if (_number(label) not in table) if by_number else (label not in listed):
                    raise InputError(f'"{label}" is not in the symbol table', line=line)
            names = {label: table[_number(label)] for label in lines}
        line_of = {name: lines[label] for label, name in reversed(names.items())}
        for name in filter(_SPECIAL.fullmatch, names.values()):
            cause = f"{name} stands for other symbols or a condition, which is not supported"
            raise InputError(cause, line=line_of[name])
        # pyfoma prints both sides of an arc, and never the numbers of a table.
        if "." in lines and paired and self.hints.lists is not False:
            raise wildcard(lines["."])
        alphabet = list(table.values()) if table else []
        if self.hints.epsilon is not None:
            empty = {self.hints.epsilon} - {"none"}
        elif not (empty := set(filter(_EPSILON.fullmatch, [*line_of, *alphabet]))):
            empty = self._zero(table, line_of, column)
        letter = {label: None if name in empty else name for label, name in names.items()}
        alphabet = [name for name in alphabet if name not in empty]
        return [letter[fields[column]] for fields, _ in self.arcs], alphabet

    def _zero(self, table: Table | None, line_of: dict[str, int], column: int) -> set[str]:
        """Symbol number 0 is epsilon to OpenFst, but people number their letters from 0."""
        zero = table.get("0", "") if table else "0" * all(map(str.isdecimal, line_of))
        if not (table or zero):
            zero = next((a for a in reversed(line_of) if a.lower() in ("eps", "epsilon")), "")
        if (line := line_of.get(zero)) is None:
            return {zero}
        steps = ((fields[0], fields[2], fields[1]) for fields, _ in self.arcs)
        if (column == 2 or self.zero_is_letter) and is_complete(steps, len(self.states)):
            if column == 2:
                self.notes.append(f'"{zero}" is read as a letter; --epsilon {zero} makes it empty')
            self.zero_is_letter = True
            return set()
        if set(line_of) == {"0", "1"} or (len(zero) == 1 and zero != "0"):
            choices = f"--epsilon {zero} if it is empty, as it is to OpenFst, or --epsilon none"
            raise two_ways(f'"{zero}"', f"{choices} if it is a letter", line)
        self.notes.append(f'line {line}: "{zero}" reads nothing; --epsilon none makes it a letter')
        return {zero}

    def _check_mealy(self, inputs: Labels, outputs: Labels, finals: int) -> None:
        for (_, line), letter, output in zip(self.arcs, inputs, outputs, strict=True):
            if letter is None or output is None:
                hint = "Give --kind acceptor to keep its inputs alone, or --epsilon none"
                what = "a transducer that is not letter-to-letter (an arc has an empty side)"
                raise unsupported(what, line, f"{hint} if that label is a letter")
        if 0 < finals < len(self.states) and not self.hints.kind:
            raise InputError(
                "this transducer has outputs and also rejects some words: give --kind mealy to "
                "keep the outputs, or --kind acceptor to keep the final states",
            )
