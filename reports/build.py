"""Rebuild reports/: write the LaTeX, then typeset each document with pdflatex and lualatex."""

import shutil
from pathlib import Path

import click

from symta.errors import SymtaError
from symta.files import write_atomically
from symta.report import theory
from symta.report.pdf import ENGINES, HOW_TO_GET_TEX, TexError, typeset
from symta.report.writing import checked_sources

REPORTS = Path(__file__).resolve().parent
EXAMPLE = REPORTS.parent / "proofs" / "examples" / "red_black.json"
PACKAGES = "amsmath,amsthm,booktabs,graphicx,pgfplots"


def sources() -> dict[str, str]:
    """Every generated file, by its name relative to reports/."""
    report, fragments = checked_sources(EXAMPLE)
    example = {f"fragments/example-{part}.tex": text for part, text in fragments.items()}
    return {**theory.documents(), "example.tex": report, **example}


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
