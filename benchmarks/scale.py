"""The largest stated sizes, growth from a tenth of each, large alphabets and high ranks."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

from harness import Row, Timing, figure, guarded, main, sized, slowdown, time_call, took
from samples import (
    certified,
    comb,
    protocol,
    random_terms,
    scratch,
    time_certify,
    time_check,
    time_run,
    titled,
    tree_automaton,
    wide_automaton,
    word_automaton,
)

import symta
from symta.automata.machine import Automaton

SECONDS, MEGABYTES = 60, 2000
LONGER_NUMBERS = 1.25  # At ten times the size, every index in a certificate has one more digit.


def grown(what: str, small: float, large: float, unit: str, at_most: float = 10) -> Row:
    detail = f"from {figure(small)} to {figure(large)} {unit}"
    return Row(f"… its {what}, over that at a tenth", large / small, "times", None, at_most, detail)


def growth(small: Timing, large: Timing) -> Iterator[Row]:
    yield grown("time", small.seconds, large.seconds, "s")
    yield grown("memory", small.megabytes, large.megabytes, "MB")


def proved(build: Callable[[int], Automaton], size: int, options: list[str]) -> Iterator[Row]:
    timings, kilobytes = [], []
    for automaton in build(size // 10), build(size):
        with scratch() as folder:
            symta.save(automaton, folder / "automaton.symta")
            both = time_certify(folder / "automaton.symta", folder, *options), time_check(folder)
            seconds, cpu_seconds, megabytes = zip(*(vars(t).values() for t in both), strict=True)
            timings.append(Timing(sum(seconds), sum(cpu_seconds), max(megabytes)))
            kilobytes.append((folder / "certificate.json").stat().st_size / 1000)
            units = len(symta.read_certificate(folder / "certificate.json").network.states)
    kind = "words" if automaton.words else f"rank {automaton.max_rank}"
    about = f"{kind}, {automaton.rule_count:,} rules, {units:,} units"
    command = " ".join(["certify", *options])
    yield took(f"`{command}` and then `check` ({about})", timings[1], SECONDS, MEGABYTES)
    yield from growth(*timings)
    yield grown("certificate", *kilobytes, "kB", 10 * LONGER_NUMBERS)


def automata() -> Iterator[Row]:
    cases = {
        "A word automaton": (word_automaton, sized(10_000), []),
        "A rank-2 automaton": (
            lambda rules: tree_automaton(max(rules // 100, int(rules**0.5)), rules),
            sized(100_000),
            [],
        ),
        "A first-order network": (
            lambda rules: tree_automaton(max(4, rules // 10), rules),
            sized(2_000),
            ["--encoding", "first-order"],
        ),
    }
    for work, case in cases.items():
        yield from guarded(work, proved, *case)


def alphabets() -> Iterator[Row]:
    with scratch() as folder:
        symta.save(protocol(243, 48, 24), source := folder / "protocol.symta")
        used = time_certify(source, folder)
    yield took(
        "`symta certify --no-pdf` (a Mealy machine, 243 states, 48 letters)", used, None, 200
    )
    automaton, found = word_automaton(20, letters := sized(10_000)), []
    used = time_call(lambda: found.append(symta.certify(automaton)), 1)
    yield took(f"`symta.certify` (20 states, {letters:,} letters)", used)
    yield Row(
        "… the paper's gain over its", found[0].origin.paper_gain / found[0].gain, "times", 1.25
    )


def high_rank() -> Iterator[Row]:
    """The time of certifying, as random rules of rank 11 are added over 30 states."""

    def by_call(automaton: Automaton) -> Timing:
        return time_call(partial(symta.certify, automaton), 2)

    def by_command(automaton: Automaton) -> Timing:
        with scratch() as folder:
            symta.save(automaton, source := folder / "wide.symta")
            return time_certify(source, folder)

    for symbols, sizes in (4, (500, 2000, 4000, 5000, 10_000)), (1, (500, 2000, 4000)):
        automata = {rules: wide_automaton(sized(rules), symbols) for rules in sizes}
        for name, timed in ("`symta.certify`", by_call), ("`symta certify`", by_command):
            used = {rules: timed(automaton) for rules, automaton in automata.items()}
            work = f"{name}, rank 11, {symbols} symbol{'s' * (symbols > 1)}"
            yield slowdown(f"{work}: 4,000 rules against 500", used[4000], used[500], 4)
            few, many = max(
                combinations(sizes, 2), key=lambda p: used[p[0]].seconds / used[p[1]].seconds
            )
            worst = f"{work}, the worst pair: {few:,} rules against {many:,}"
            yield slowdown(worst, used[few], used[many], 2)


def ran(work: str, name: str, lines: Callable[..., list[str]], size: int) -> Iterator[Row]:
    certificate = certified(name)
    small, large = (
        time_run(certificate, lines(certificate.network, k)) for k in (size // 10, size)
    )
    yield took(f"`symta run` on {work.format(size)} ({titled(name)})", large, None, MEGABYTES)
    yield from growth(small, large)


def inputs() -> Iterator[Row]:
    def bushy(network, nodes: int) -> list[str]:
        return random_terms(network, 1, nodes)

    def deep(network, nodes: int) -> list[str]:
        return [comb(network, nodes // 2)]

    def many(network, count: int) -> list[str]:
        return random_terms(network, count // 20, 51) * 20

    for case in (
        ("a random tree of {:,} nodes", "A0053", bushy, sized(10**7)),
        ("a comb of {:,} nodes", "boolean", deep, sized(10**7)),
        ("a file of {:,} trees", "boolean", many, sized(200_000)),
    ):
        yield from guarded(case[0].format(case[3]), partial(ran, *case))


if __name__ == "__main__":
    main(__doc__, automata, alphabets, high_rank, inputs)
