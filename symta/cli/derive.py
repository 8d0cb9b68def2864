"""`symta derive`: the conditions and their checked derivations."""

import click

from symta.cli.console import REFUTED, note
from symta.cli.styles import deliver, format_options, settle_format


@click.command("derive")
@click.argument("topics", nargs=-1, metavar="[NAME | EQUATION]...")
@click.option("--list", "listing", is_flag=True, help="List the lemmas, without checking them.")
@click.option("--equations", is_flag=True, help="Show only the equations and side conditions.")
@click.option("--errata", is_flag=True, help="Run and show the counterexamples to the paper.")
@format_options("text", "json", "latex")
def command(
    topics: tuple[str, ...],
    listing: bool,
    equations: bool,
    errata: bool,
    style: str | None,
    fragment: bool,
    output: str | None,
    as_json: bool,
) -> None:
    """The conditions and their checked derivations.

    Shows the lemmas with the given names, or those that derive the given equations (19 to 45), or
    else all. Each step is checked as the command runs, and says how.
    """
    from symta.theory.algebra import ProofError

    style = settle_format(style, fragment, output, as_json, ("json", "latex"))
    if listing + equations + errata > 1:
        raise click.UsageError("give only one of --list, --equations and --errata")
    if topics and (listing or errata):
        raise click.UsageError("--list and --errata take no names")
    if listing and style == "latex":
        raise click.UsageError("--list prints text or JSON")
    subject = _list if listing else _equations if equations else _errata if errata else _lemmas
    try:
        deliver(subject(topics, style, fragment), style, output, as_json)
    except ProofError as error:
        note(f"not checked: {error}")
        raise SystemExit(REFUTED) from None


def _list(topics: tuple[str, ...], style: str, fragment: bool) -> object:
    from symta.theory.derivation import LEMMAS

    if style == "json":
        return {"lemmas": [{"name": name, "title": lemma.title} for name, lemma in LEMMAS.items()]}
    return "\n".join(f"{name:23}{lemma.title}" for name, lemma in LEMMAS.items())


def _equations(topics: tuple[str, ...], style: str, fragment: bool) -> object:
    from symta.theory.equations import equation, equations

    chosen = [equation(topic) for topic in topics] or list(equations())
    if style == "latex":
        from symta.report.theory import equations_latex

        return equations_latex(chosen, fragment=fragment)
    if style == "json":
        return {"equations": [found.as_json() for found in chosen]}
    return "\n".join(map(str, chosen))


def _errata(topics: tuple[str, ...], style: str, fragment: bool) -> object:
    from symta.theory import errata

    if style == "latex":
        from symta.report.theory import errata_latex

        return errata_latex(fragment=fragment)
    return errata.as_json() if style == "json" else errata.as_text()


def _lemmas(topics: tuple[str, ...], style: str, fragment: bool) -> object:
    from symta.theory import derivation

    lemmas, equations = derivation.derive(*topics), derivation.stated(*topics)
    if style == "latex":
        from symta.report.theory import derivation_latex

        return derivation_latex(lemmas, equations, fragment=fragment)
    return (derivation.as_json if style == "json" else derivation.as_text)(lemmas, equations)
