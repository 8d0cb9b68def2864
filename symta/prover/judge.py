"""The verdict on a network whose weights are fixed."""

from collections.abc import Iterator

from symta.certificates.model import Boxes, Certificate, Conditions, Origin, Problem, Proof
from symta.prover.bounds.bands import band_bounds
from symta.prover.claims import goal_for, most_robust, proved
from symta.prover.options import Options
from symta.prover.refutation import QUICK, THOROUGH, refute
from symta.prover.search.bands import BandSearch
from symta.prover.search.boxes import BoxSearch
from symta.prover.search.closure import Goal, Search
from symta.prover.search.gain import Effort, Progress
from symta.prover.search.layouts import plain_layout, sliced_layout

SHARPEN_CELLS = 1_000_000  # Up to here, boxes are tried even if bands closed: their eps is smaller.
SPLIT_CELLS = (1_000_000, 6_000_000, 40_000_000)


def judge(problem: Problem, options: Options, progress: Progress) -> Certificate:
    """Cheap proofs and refutations come first, then split boxes, then a long search."""
    eps = options.eps or 0.5
    searches = list(_plain_searches(problem))
    progress("seeking an invariant")
    if proofs := prove(problem, searches, options):
        return Certificate("proved", problem, None, proofs)
    progress("seeking a counterexample")
    if refutation := refute(problem, eps, QUICK):
        return Certificate("refuted", problem, None, refutation=refutation)
    for search in _split_searches(problem, searches):
        progress("splitting the boxes")
        searches.append(search)
        if proofs := prove(problem, [search], options):
            return Certificate("proved", problem, None, proofs)
    progress("seeking a deep counterexample")
    if refutation := refute(problem, eps, THOROUGH):
        return Certificate("refuted", problem, None, refutation=refutation)
    reason = _reason(problem, searches, options)
    return Certificate("undecided", problem, None, origin=Origin(reason=reason))


def prove(problem: Problem, searches: list[Search], options: Options) -> tuple[Proof, ...]:
    """Proofs of all that `options` asks, and of the largest radii; none if any part fails."""
    found = _best(problem, searches, options.conditions, options.eps)
    if found is not None:
        proofs = [found[1]]
    elif options.eps is not None and len(options.conditions) > 1:
        # Rounding may need a wider tolerance than the one asked of the reals.
        found = _best(problem, searches, options.conditions[:1], options.eps)
        rounded = found and _best(problem, searches, options.conditions[1:], None)
        if found is None or rounded is None:
            return ()
        proofs = [found[1], rounded[1]]
    else:
        return ()
    if Conditions() in options.conditions and (robust := most_robust(problem, *found)):
        proofs.append(robust)
    return tuple(proofs)


def _best(
    problem: Problem, searches: list[Search], conditions: list[Conditions], eps: float | None
) -> tuple[Search, Proof] | None:
    goal, closed = goal_for(problem, conditions, eps), []
    for search in searches:
        if (not closed or search.cells <= SHARPEN_CELLS) and (closure := search.close(1.0, goal)):
            closed.append((search, closure))
    for search, closure in sorted(closed, key=lambda pair: -pair[1].margin):
        if proof := proved(problem, closure, goal, eps):
            return search, proof
    return None


def _plain_searches(problem: Problem) -> Iterator[Search]:
    if problem.scope == "outputs":
        return
    if bounds := band_bounds(problem):
        yield BandSearch(problem, bounds)
    if layout := plain_layout(problem, Effort().plain_pass):
        yield BoxSearch(problem, layout)


def _split_searches(problem: Problem, plain: list[Search]) -> Iterator[Search]:
    """The cuts are placed by the boxes at the nearest larger gain that closes."""
    for search in [search for search in plain if isinstance(search, BoxSearch)]:
        attempts = (search.close(gain, Goal([Conditions()], 0.0)) for gain in (1.02, 1.06, 1.2, 2))
        if (closure := next(filter(None, attempts), None)) is not None:
            assert isinstance(closure.invariant, Boxes)
            layouts = (sliced_layout(problem, closure.invariant, cells) for cells in SPLIT_CELLS)
            for layout in dict.fromkeys(filter(None, layouts)):
                yield BoxSearch(problem, layout)


def _reason(problem: Problem, searches: list[Search], options: Options) -> str:
    if not searches:
        return "no counterexample was found, and the network is too large for any invariant here"
    last = searches[-1:]
    if options.conditions != [Conditions()] and _best(problem, last, [Conditions()], options.eps):
        wanted = "with these radii" if Conditions() not in options.conditions else options.dtype
        return (
            f"the network is right over the reals, but that was not proved for {wanted}; "
            "dtype real, with no radii, certifies it"
        )
    return f"no counterexample was found, and no invariant closed: {last[0].obstacle()}"
