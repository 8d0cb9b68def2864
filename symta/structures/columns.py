"""Data sets: an input and its label on each line, with a tab between them."""

import re
from collections.abc import Collection

from symta.errors import InputError
from symta.structures.vocabulary import revealed
from symta.text import listed, shortened

SIDES = {"first": 0, "last": -1, "none": None}

_HEADING = re.compile(
    r"labels?|targets?|class|outputs?|answer|result|value|verdict|expected|(gold|member|is_)\w*|y",
    re.I,
)
_BRACKET = re.compile(r"[][(),]")
_TRUTHS = {
    "accept": ("accept", "accepted", "true", "yes", "1", "1.0", "+1", "+"),
    "reject": ("reject", "rejected", "false", "no", "0", "0.0", "-1", "-"),
}


def _spellings(outputs: Collection[str]) -> dict[str, str]:
    """The output for which each label stands."""
    if set(outputs) != set(_TRUTHS):
        return {f"{y}.0": y for y in outputs if y.isdecimal()} | {y: y for y in outputs}
    cases = str.lower, str.upper, str.title
    return {case(x): output for output, forms in _TRUTHS.items() for x in forms for case in cases}


class Columns:
    """Where one file keeps its labels. Its first lines with tabs settle that for all."""

    def __init__(
        self, outputs: Collection[str], names: Collection[str], words: bool, side: str | None
    ) -> None:
        if side is not None and side not in SIDES:
            raise InputError(f"labels is {side!r}; it must be one of {', '.join(SIDES)}")
        self._labels, self._names = _spellings(outputs), names
        self._words, self._side = words, side

    def cut(self, lines: list[str]) -> dict[int, str | None]:
        """Take the labels out of masked lines, and return them by line. A header has None."""
        rows = {
            k: [cell.strip() for cell in line.split("\t")]
            for k, line in enumerate(lines)
            if "\t" in line and line.strip() and (self._words or not line[0].isspace())
        }
        self._side = self._side or self._chosen(rows)
        if not self._side or (at := SIDES[self._side]) is None:
            return {}
        found: dict[int, str | None] = {}
        for k, row in rows.items():
            cells = [cell for cell in row if cell]
            cells = [row[0], row[-1]] if len(cells) == 1 and self._words else cells  # Empty word.
            if len(cells) == 2 and (label := self._labels.get(revealed(cells[at]))) is not None:
                text = revealed(cells[~at])  # A spreadsheet may quote the whole input.
                lines[k] = cells[~at] if text in self._names else text.replace("\n", " ")
                found[k] = label
            elif self._is_heading(cells[at]):
                found[k], lines[k] = None, ""
            elif cells[at] if self._words else len(cells) > 1 and not _BRACKET.search(cells[at]):
                outputs = listed(sorted(set(self._labels.values())))
                label = " ".join(map(revealed, cells[at].split()))
                cause = f"the label {shortened(label)!r} is none of {outputs}"
                cause = cause if len(cells) == 2 else "there are more than two columns"
                mend = "if tabs separate symbols, give --labels none"
                raise InputError(f"{cause}; {mend}", line=k + 1)
        return found

    def _is_heading(self, cell: str) -> bool:
        known = cell in self._labels or cell in self._names
        return not known and bool(_HEADING.fullmatch(cell))

    def _chosen(self, rows: dict[int, list[str]]) -> str | None:
        votes = {k: [revealed(cell) for cell in row if cell] for k, row in rows.items()}
        for k, cells in list(votes.items()):
            if len(cells) == 1 and cells[0] in self._labels and cells[0] not in self._names:
                votes[k] = [revealed(rows[k][0]), revealed(rows[k][-1])]
            elif len(cells) == 1:  # The tab is only an indent, or trails.
                del votes[k]
        if not votes:
            return None
        line, top = next(iter(votes.items()))
        first, last = (sum(row[at] in self._labels for row in votes.values()) for at in (0, -1))
        if self._is_heading(top[0]) != self._is_heading(top[-1]):
            return "first" if self._is_heading(top[0]) else "last"
        letters = self._words and all(cell in self._names for row in votes.values() for cell in row)
        pairs = all(len(row) == 2 for row in votes.values())
        labelled = 2 * max(first, last) > len(votes)
        if letters and not (pairs and labelled):
            return "none"
        if letters or (self._words and labelled and first == last):
            choices = "--labels first or --labels last, or --labels none if tabs separate letters"
            raise InputError(f"the columns can be read two ways: give {choices}", line=line + 1)
        if labelled:
            return "first" if first >= last else "last"
        return "last" if self._words and pairs and " " not in top[-1] else "none"
