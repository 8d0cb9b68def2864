"""How far below the paper's best the largest weight lies: eq. 43's infimum over ours.

Each automaton is certified at the default tolerance by a whole process of its own, which is also
timed. Files come from the corpus beside the repository, and the generated automata from `SEED`.
"""

import csv
import random
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from harness import SHARED, SYMTA, Row, main, time_process

import symta
from symta.automata.machine import Automaton

CORPUS = SHARED / "corpus"
SEED = 2001
MOST_SECONDS, WIDEST_EPS = 30, 0.1
WORD_FILES = ("dot/tcp_server_ubuntu_trans.dot", "att/04.04.SP.6.1.8.att")


def summarised(
    title: str, files: Iterable[Path], scaling: str, floor: float, *, mean: bool = False
) -> Iterator[Row]:
    """A row for each file, then the least ratio or the geometric mean."""
    ratios, tolerances, seconds = [], [], []
    for file in files:
        with tempfile.TemporaryDirectory() as out:
            timing = time_process(
                [*SYMTA, "certify", file, "--scaling", scaling, "--no-pdf", "--output", out]
            )
            certificate = symta.read_certificate(Path(out, "certificate.json"))
        paper, ours = certificate.origin.paper_gain, certificate.max_weight
        ratios.append(paper / ours)
        tolerances.append(certificate.float_eps)
        seconds.append(timing.seconds)
        detail = (
            f"{paper:.4g} / {ours:.4g}, eps {tolerances[-1]:.3f}, "
            f"{timing.seconds:.1f} s ({timing.cpu_seconds:.1f} s of CPU)"
        )
        work = f"  {file.name}, {len(certificate.network.states)} units"
        yield Row(work, ratios[-1], "times smaller", detail=detail)
    name, figure = ("geometric mean", geometric_mean(ratios)) if mean else ("least", min(ratios))
    detail = f"eps {min(tolerances):.3f} to {max(tolerances):.3f}"
    yield Row(f"{title}, {scaling}: {name}", figure, "times smaller", floor, detail=detail)
    yield Row(f"{title}, {scaling}: widest eps", max(tolerances), "", at_most=WIDEST_EPS)
    yield Row(f"{title}, {scaling}: slowest", max(seconds), "s", at_most=MOST_SECONDS)


def artmc() -> Iterator[Row]:
    files = sorted((CORPUS / "timbuk/artmc").iterdir())
    return summarised("ARTMC", files, "tuned", 2.1, mean=True)


def forester() -> Iterator[Row]:
    with (CORPUS / "timbuk/expected.csv").open() as table:
        files = [
            CORPUS / "timbuk" / row["file"]
            for row in csv.DictReader(table)
            if row["file"].startswith("forester/") and int(row["minimal_live_states"]) >= 30
        ]
    return summarised("Forester with 30 states or more", files, "tight", 7)


def generated_words(rng: random.Random) -> Iterator[Automaton]:
    """Few states, many letters, permutations and hubs are the hard cases."""

    def machine(name: str, states: int, letters: int, density: float, hubs: float) -> Automaton:
        def target() -> int:
            return rng.randrange(3 if rng.random() < hubs else states)

        moves = {(q, "a0"): (q + 1) % states for q in range(states)}  # Reaches every state.
        for q in range(states):
            moves |= {(q, f"a{k}"): target() for k in range(1, letters) if rng.random() < density}
        accepting = rng.sample(range(states), states // 2)
        return symta.from_word_table(0, moves, accepting=accepting, name=name)

    yield machine("counter", 50, 1, 1.0, 0.0)
    yield machine("random", 50, 8, 1.0, 0.0)
    yield machine("hubs", 50, 6, 1.0, 0.7)
    yield machine("sparse", 50, 10, 0.15, 0.0)
    yield machine("half-defined", 120, 5, 0.5, 0.2)
    yield machine("many-letters", 150, 100, 1.0, 0.0)
    yield machine("large", 10_000, 4, 1.0, 0.0)
    keywords = ("".join(rng.choices("abcdefghijkl", k=rng.randint(4, 8))) for _ in range(20))
    yield replace(symta.from_regex("|".join(keywords)), name="keywords")


def words() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        files = [CORPUS / name for name in WORD_FILES]
        for automaton in generated_words(random.Random(SEED)):
            files.append(Path(folder, f"{automaton.name}.symta"))
            symta.save(automaton, files[-1])
        yield from summarised("Word automata with 50 states or more", files, "tuned", 1.5)


if __name__ == "__main__":
    main(__doc__, artmc, forester, words)
