"""The tables and figures of a report, as values that one template prints."""

from collections.abc import Sequence
from dataclasses import dataclass

from symta.report.latex import Tex

Row = Sequence[str]  # A cell is escaped unless it is Tex.


@dataclass(frozen=True)
class Table:
    caption: Tex
    columns: str  # As for tabular.
    head: Row
    blocks: Sequence[Sequence[Row]]  # A rule is drawn between two blocks.

    kind = "Table"


@dataclass(frozen=True)
class Figure:
    caption: Tex
    picture: Tex

    kind = "Figure"


Exhibit = Table | Figure


def heads(*cells: str) -> list[str]:
    return list(map(Tex, cells))
