"""The tables of least gains as LaTeX, and their plots."""

import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from typing import TypeVar

from symta.report.latex import Tex, render
from symta.report.theory_text import prose
from symta.theory.curve import Curve
from symta.theory.enclosure import Infimum, infimum
from symta.theory.gains import least_gain
from symta.theory.printed import Agreement
from symta.theory.reach import SIGMOIDS
from symta.theory.strategies import ENCODINGS
from symta.theory.tables import STRATEGIES, Cell, Tables, decimal_text

T = TypeVar("T")
Points = Sequence[tuple[float, float]]

LINE = 82  # The digits that fit across 160 mm beside a table's labels.
PADDING = 9  # In digits: a point, a power of ten less its exponent, and the gap between columns.
BLOCK_ROWS = 40  # Of one tabular, which cannot break across pages.
MARKS = {Agreement.ROUNDED_DOWN: r"\dagger", Agreement.MISPRINT: r"\ddagger", Agreement.LIMIT: "*"}
SIZES = ((5, 2), (5, 5), (10, 5), (40, 2), (13, 11), (109, 11), (10**6, 50))
PLOTTED_STATES, PLOTTED_RANK = 5, 2
PLOTTED = {
    **{f"Table {number}": (s.encoding, s.scaling) for number, s in STRATEGIES.items()},
    **{f"sharper, {encoding}": (encoding, "sharp") for encoding in ENCODINGS},
}


def table(found: Tables, number: int) -> Tex:
    """A grid like the paper's, cut to fit the page; or paragraphs, if a figure fills a line."""
    cells = found.by_table()[number]
    rows: dict[str, Callable[[Cell], str]] = {
        "$H$": lambda cell: _gain(cell.least),
        r"$\epsilon$": lambda cell: _figure(cell.least.eps),
    }
    if any(cell.printed for cell in cells):
        rows["printed"] = _printed
    if cells[0].sharp:
        rows["sharper $H$"] = lambda cell: _gain(cell.sharp) if cell.sharp else ""
        rows[r"its $\epsilon$"] = lambda cell: _figure(cell.sharp.eps) if cell.sharp else ""
    at = {(cell.states, cell.rank): cell for cell in cells}
    states, ranks = (sorted(set(axis)) for axis in zip(*at, strict=True))
    exponent = max(abs(x.adjusted()) for cell in cells for x in (cell.least.gain, cell.least.eps))
    columns = (LINE - len(str(states[-1]))) // (found.digits + PADDING + len(str(exponent)))
    blocks = [
        (some_states, some_ranks)
        for some_ranks in _runs(ranks, max(columns, 1))
        for some_states in _runs(states, BLOCK_ROWS // (len(rows) + 1))
    ]
    return render(
        "theory/grid.tex" if columns else "theory/figures.tex",
        heading=prose(found.heading(number)),
        blocks=blocks,
        at=at,
        rows=rows,
    )


def notes(found: Tables) -> Tex:
    kinds = {cell.agreement for cell in found.cells}
    return render(
        "theory/notes.tex",
        limits=found.has_limits(),
        printed=kinds != {None},
        low=Agreement.ROUNDED_DOWN in kinds,
        misprints=Agreement.MISPRINT in kinds,
    )


def sharper() -> Tex:
    """Each encoding's best bound in the paper, above the sharper one."""
    numbers = {"biased": 42, "biasless": 43, "first-order": 45}
    groups = {
        encoding: {
            label: [_least(encoding, scaling, *size, "logistic") for size in SIZES]
            for label, scaling in ((f"eq. {number}", "exclusive"), ("sharper", "sharp"))
        }
        for encoding, number in numbers.items()
    }
    return _comparison("The sharper bounds beside the paper's best", groups)


def activations() -> Tex:
    groups = {
        name: {
            label: [_least("biasless", scaling, *size, name) for size in SIZES]
            for label, scaling in (("eq. 43", "exclusive"), ("sharper", "sharp"))
        }
        for name in SIGMOIDS
    }
    return _comparison("The biasless encoding under each activation, rescaled to $(0, 1)$", groups)


def against_eps() -> Tex:
    series = {}
    for label, (encoding, scaling) in PLOTTED.items():
        curve = Curve.of(encoding, scaling, PLOTTED_STATES, PLOTTED_RANK, "logistic")
        widest = Fraction(float(curve.widest()))
        tolerances = [widest * odds / (1 + odds) for odds in map(_ladder, range(-60, 18))]
        points = [(float(eps), float(curve.gain_at(eps))) for eps in tolerances]
        best = least_gain(encoding, scaling, PLOTTED_STATES, PLOTTED_RANK)
        series[label] = (points, [(best.eps, best.gain)])
    return _plot(
        f"The bound on $H$ against $ε$, for $n_X = {PLOTTED_STATES}$ and $M = {PLOTTED_RANK}$; "
        "a dot marks each minimum",
        r"xlabel={$\epsilon$}, xmin=1e-6, xmax=0.2, ymax=60",
        series,
    )


def against_states() -> Tex:
    sizes = sorted({round(_ladder(step)) for step in range(3, 61, 3)} | {3})
    series: dict[str, tuple[Points, Points]] = {
        label: ([(size, least_gain(*strategy, size, PLOTTED_RANK).gain) for size in sizes], [])
        for label, strategy in PLOTTED.items()
    }
    return _plot(
        f"The least $H$ against $n_X$, for $M = {PLOTTED_RANK}$",
        "xlabel={$n_X$}, xmin=2, xmax=1e6",
        series,
    )


def _ladder(step: int) -> Fraction:
    """10**(step / 10), the same on every machine."""
    return Fraction(Context(prec=6).power(10, Decimal(step).scaleb(-1)))


def _plot(heading: str, axes: str, series: Mapping[str, tuple[Points, Points]]) -> Tex:
    def coordinates(points: Points) -> Tex:
        pairs = [f"({x:.5g},{y:.5g})" for x, y in points if y < 200]
        return Tex("\n".join(" ".join(run) for run in _runs(pairs, 5)))

    drawn = {label: tuple(map(coordinates, lists)) for label, lists in series.items()}
    return render("theory/plot.tex", heading=prose(heading), axes=Tex(axes), series=drawn)


def _comparison(heading: str, groups: dict[str, dict[str, list[str]]]) -> Tex:
    sizes = [f"${n if n < 10**6 else '10^6'}, {rank}$" for n, rank in SIZES]
    return render("theory/comparison.tex", heading=prose(heading), sizes=sizes, groups=groups)


def _least(encoding: str, scaling: str, states: int, rank: int, activation: str) -> str:
    return _gain(infimum(Curve.of(encoding, scaling, states, rank, activation), 4))


def _runs(items: Sequence[T], length: int) -> Iterator[Sequence[T]]:
    return (items[start : start + length] for start in range(0, len(items), length))


def _gain(value: Infimum) -> str:
    return _figure(value.gain) + ("" if value.attained else r"\rlap{$^*$}")


def _printed(cell: Cell) -> str:
    mark = MARKS.get(cell.agreement) if cell.agreement else None
    return (cell.printed or "") + (rf"\rlap{{$^{mark}$}}" if mark else "")


def _figure(value: Decimal) -> str:
    """A long figure may break after every tenth character."""
    text = format(value, "e") if value and value.adjusted() < -3 else decimal_text(value)
    digits, _, exponent = text.partition("e")
    if len(digits) > LINE // 2:
        digits = "\\hspace{0pt}%\n".join(textwrap.wrap(digits, 10))
    return digits + (rf"${{\times}}10^{{{int(exponent)}}}$" if exponent else "")
