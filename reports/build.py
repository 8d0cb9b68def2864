"""Rebuild reports/: write the LaTeX, then typeset each document with pdflatex and lualatex."""

import shutil
from hashlib import sha256
from pathlib import Path

import click

from symta.certificates.checking import confirmed
from symta.errors import SymtaError
from symta.ownership import write_atomically
from symta.report import theory, tikz
from symta.report.comparison import against_eps
from symta.report.document import report_sources
from symta.report.latex import TEMPLATES, Figure, Table, Tex, render
from symta.report.pdf import ENGINES, HOW_TO_GET_TEX, TexError, typeset
from symta.report.theory_tables import figure, tables_latex
from symta.theory.curve import Curve
from symta.theory.derivation import SECTIONS, derive
from symta.theory.equations import equations
from symta.theory.gains import least_gain
from symta.theory.strategies import ENCODINGS, REACHES
from symta.theory.tables import STRATEGIES, tables

REPORTS = Path(__file__).resolve().parent
EXAMPLE = REPORTS.parent / "proofs" / "examples" / "red_black.json"
PACKAGES = "amsmath,amsthm,booktabs,graphicx,tikz"

SIZES = ((5, 2), (5, 5), (10, 5), (40, 2), (13, 11), (109, 11), (10**6, 50))  # n_X and M.
PLOTTED = {
    **{f"eq.~{each.equation}": (each.encoding, each.scaling) for each in STRATEGIES.values()},
    **{f"sharper, {encoding}": (encoding, "sharp") for encoding in ENCODINGS},
}
COLOURS = ("black!55", tikz.THEIRS, "violet", tikz.OURS, "green!50!black")
STYLES = (*COLOURS, *(f"densely dashed,{COLOURS[k]}" for k in (3, 1, 4)))


def sources() -> dict[str, str]:
    """Every generated file, by its name relative to reports/."""
    report, fragments = report_sources(confirmed(EXAMPLE))
    example = {f"fragments/example-{part}.tex": text for part, text in fragments.items()}
    return {**theory_sources(), "example.tex": report, **example}


def theory_sources() -> dict[str, str]:
    exhibits = {
        "sharper": _by_size(
            "under the best bound of Carrasco and Forcada for each encoding, and the sharper one",
            {encoding: (encoding, "logistic") for encoding in ENCODINGS},
        ),
        "activations": _by_size(
            "for the biasless encoding under each activation, rescaled to $(0, 1)$",
            {activation: ("biasless", activation) for activation in REACHES},
        ),
        **_plots(states=5, rank=2),
    }
    parts = {name: _fragment(exhibit, name) for name, exhibit in exhibits.items()}
    for number in STRATEGIES:
        parts[f"table-{number}"] = tables_latex(tables(numbers=[number], sharp=True), fragment=True)
    fragments = {
        **parts,
        "equations": theory.equations_latex(equations(), fragment=True),
        "errata": theory.errata_latex(fragment=True),
    }
    for name, (_, lemmas) in SECTIONS.items():
        fragments[f"lemmas-{name}"] = theory.derivation_latex(lemmas, fragment=True)
    template = TEMPLATES.from_string((REPORTS / "tables.jinja").read_text("utf-8"))
    return {
        "derivation.tex": theory.derivation_latex(derive(), equations()),
        "tables.tex": template.render(fragment=False, parts=parts),
        "errata.tex": theory.errata_latex(),
        **{f"fragments/{name}.tex": text for name, text in fragments.items()},
    }


def _fragment(exhibit: Table | Figure, name: str) -> Tex:
    needs = f"% Needs {'booktabs' if exhibit.kind == 'Table' else 'tikz'}.\n"
    version = sha256(repr(exhibit).encode()).hexdigest()[:8]
    floated = render("exhibit.tex", exhibit=exhibit, label=f"symta:{name}:{version}")
    return Tex(needs + render("floats.tex") + floated)


def _by_size(subject: str, groups: dict[str, tuple[str, str]]) -> Table:
    def gains(encoding: str, activation: str, scaling: str) -> list[str]:
        curves = (Curve.of(encoding, scaling, *size, activation) for size in SIZES)
        return [figure(curve.infimum(4).starred) for curve in curves]

    blocks = [
        [
            [name, f"eq. {ENCODINGS[kind[0]].equations['exclusive']}", *gains(*kind, "exclusive")],
            ["", "sharper", *gains(*kind, "sharp")],
        ]
        for name, kind in groups.items()
    ]
    head = ["", "$n_X, M$", *(f"${n if n < 10**6 else '10^6'}, {m}$" for n, m in SIZES)]
    caption = f"The infimum of the gain $H$ {subject}."
    caption += " A star marks a limit that is not attained." * ("$^*$" in str(blocks))
    return Table(caption, "ll" + "r" * len(SIZES), head, blocks)


def _plots(states: int, rank: int) -> dict[str, Figure]:
    tolerance = tikz.Axis(r"tolerance $\epsilon$", -6, -0.7, 11, powers=True)
    units = tikz.Axis("state units $n_X$", 0.3, 6, 11, powers=True)
    sizes = sorted({round(10 ** (k / 10)) for k in range(3, 61, 3)} | {3})
    by_eps, by_states = [], []
    for (title, strategy), style in zip(PLOTTED.items(), STYLES, strict=True):
        best = least_gain(*strategy, states, rank)
        points = against_eps(Curve(*strategy, states, rank, "logistic"), tolerance)
        by_eps.append(tikz.Series(f"thick,{style}", points, [(best.eps, best.gain)], title))
        points = [(size, least_gain(*strategy, size, rank).gain) for size in sizes]
        by_states.append(tikz.Series(f"thick,{style}", points, title=title))
    setting = f"Equations are those of Carrasco and Forcada, at rank $M = {rank}$."
    return {
        "gain-against-eps": Figure(
            f"The bounds on $H$ for $n_X = {states}$, with their minima. {setting}",
            tikz.picture(tikz.plot(tolerance, tikz.Axis("gain $H$", 0, 60, 6), by_eps)),
        ),
        "gain-against-states": Figure(
            f"The least $H$ against $n_X$. {setting}",
            tikz.picture(tikz.plot(units, tikz.Axis("gain $H$", 0, 140, 6), by_states)),
        ),
    }


def written(folder: Path) -> dict[str, str]:
    paths = folder.rglob("*.tex")
    return {p.relative_to(folder).as_posix(): p.read_text(encoding="utf-8") for p in paths}


def stale(files: dict[str, str], folder: Path) -> list[str]:
    """The files that are missing, out of date or left over."""
    present = written(folder)
    return sorted(name for name in files | present if files.get(name) != present.get(name))


def update(files: dict[str, str], folder: Path) -> None:
    for name in stale(files, folder):
        (folder / name).with_suffix(".pdf").unlink(missing_ok=True)
        if name in files:
            write_atomically(folder / name, files[name])
        else:
            (folder / name).unlink()


def faults(files: dict[str, str], folder: Path) -> list[str]:
    """Typeset each document, and all the fragments in a plain article. Keep pdflatex's PDFs."""
    fragments = {name: text for name, text in files.items() if name.startswith("fragments/")}
    documents = {name: text for name, text in files.items() if name not in fragments}
    if fragments:
        documents["fragments.tex"] = _article(sorted(fragments))
    found = []
    for name, text in documents.items():
        for engine in ENGINES:
            try:
                result = typeset(text, engine, fragments)
            except TexError as error:
                found.append(f"{name}: {error}")
                continue
            found += [f"{name}: {engine}: {blemish}" for blemish in result.blemishes]
            if engine == ENGINES[0]:
                write_atomically((folder / name).with_suffix(".pdf"), result.pdf)
    return found


def _article(fragments: list[str]) -> str:
    """A paper that knows nothing of symta's preamble."""
    return "\n".join(
        [
            rf"\documentclass{{article}}\usepackage[margin=25mm]{{geometry}}\usepackage{{{PACKAGES}}}",
            r"\begin{document}",
            *(rf"\input{{{name}}}\clearpage" for name in fragments),
            r"\end{document}",
        ]
    )


@click.command(help=__doc__)
@click.option("--check", is_flag=True, help="Change no LaTeX, and fail if any is out of date.")
@click.option("--no-pdf", is_flag=True, help="Do not run TeX.")
def main(check: bool, no_pdf: bool) -> None:
    try:
        files = sources()
    except SymtaError as error:
        raise click.ClickException(str(error)) from None
    if not check:
        update(files, REPORTS)
    problems = [
        f"{name}: out of date; run python reports/build.py" for name in stale(files, REPORTS)
    ]
    if not no_pdf:
        missing = [engine for engine in ENGINES if not shutil.which(engine)]
        problems += [f"{engine} is missing: {HOW_TO_GET_TEX}" for engine in missing]
        problems += [] if missing else faults(files, REPORTS)
    if problems:
        raise click.ClickException("\n".join(problems))
    click.echo(
        f"{len(files)} LaTeX files are up to date" + ("" if no_pdf else " and build cleanly")
    )


if __name__ == "__main__":
    main()
