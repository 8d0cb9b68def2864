"""The tables and figures of a report, as values that one template prints."""

from collections.abc import Sequence
from dataclasses import dataclass

from symta.report.latex import Tex, render

Row = Sequence[str]  # A cell is escaped unless it is Tex.


@dataclass(frozen=True)
class Table:
    caption: Tex
    columns: str  # As for tabular.
    head: Row
    blocks: Sequence[Sequence[Row]]  # A rule is drawn between two blocks.
    wide: bool = True  # In a paper of two columns, it spans both.

    kind = "Table"


@dataclass(frozen=True)
class Figure:
    caption: Tex
    picture: Tex
    wide: bool = True

    kind = "Figure"


Exhibit = Table | Figure


def floated(exhibit: Exhibit, label: str, version: str) -> Tex:
    """As a float with the label `label:version`. The first version in a paper has `label` too."""
    return render("exhibit.tex", exhibit=exhibit, label=Tex(label), version=Tex(version))


def heads(*cells: str) -> list[str]:
    return list(map(Tex, cells))
