"""The verdict on a network whose weights are fixed: proofs and refutations take turns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from symta.certificates.model import Certificate, Origin, Problem
from symta.checker.schema import NO_PARTNER, Boxes, Conditions, Proof, Refutation
from symta.prover.learned.search import LearnedSearch
from symta.prover.one_hot.bounds.architectures import has_bounds
from symta.prover.one_hot.claims import goal_for, prove
from symta.prover.one_hot.search.bands import BandSearch
from symta.prover.one_hot.search.boxes import BoxSearch
from symta.prover.one_hot.search.closure import Goal, Search
from symta.prover.one_hot.search.cover import CoverSearch
from symta.prover.one_hot.search.gain import Effort, Progress
from symta.prover.one_hot.search.layouts import plain_layout, sliced_layout
from symta.prover.options import Options
from symta.prover.refute.refutation import FIRST_LEG, QUICK, STEADY, THOROUGH, Refuter

NEARLY_HALF = 0.499
HEIGHT_BUDGET = 7 * 10**9

Finding = tuple[Proof, ...] | Refutation | None


@dataclass
class Trial:
    """What the attempts on one network share."""

    problem: Problem
    options: Options
    searches: list[Search] = field(default_factory=list)  # The last explains an undecided verdict.

    def prove(self, *searches: Search) -> Finding:
        self.searches += searches
        return prove(self.problem, searches, self.options)

    @cached_property
    def nearby_boxes(self) -> Boxes | None:
        """One box a label, at the nearest larger gain at which they close."""
        plain = [search for search in self.searches if isinstance(search, BoxSearch)][-1:]
        goal = Goal([Conditions()], 0.0)
        closures = (search.close(gain, goal) for search in plain for gain in (1.02, 1.06, 1.2, 2))
        return next((c.invariant for c in closures if c and isinstance(c.invariant, Boxes)), None)

    @cached_property
    def refuter(self) -> Refuter:
        return Refuter(self.problem, self.options.eps or 0.5)

    @cached_property
    def cover(self) -> CoverSearch:
        return CoverSearch(self.problem)

    @cached_property
    def learned(self) -> LearnedSearch:
        return LearnedSearch(self.problem, self.options)


def _by_bands_or_boxes(trial: Trial, budget: int) -> Finding:
    problem, searches = trial.problem, list[Search]()
    if (bands := BandSearch(problem)).bounds.takes_bands:
        searches.append(bands)
    if layout := plain_layout(problem, budget):
        # Pairs double the work, so they are kept only where they widen the margin.
        layouts = dict.fromkeys([replace(layout, partner=NO_PARTNER), layout])
        searches += [BoxSearch(problem, each) for each in layouts]
    return trial.prove(*searches)


def _by_slices(trial: Trial, budget: int) -> Finding:
    layout = trial.nearby_boxes and sliced_layout(trial.problem, trial.nearby_boxes, budget)
    tried = [search.layout for search in trial.searches if isinstance(search, BoxSearch)]
    return trial.prove(BoxSearch(trial.problem, layout)) if layout and layout not in tried else None


def _by_counterexample(trial: Trial, budget: int) -> Finding:
    return trial.refuter.search(budget)


def _by_cover(trial: Trial, budget: int) -> Finding:
    cover, refuter = trial.cover, trial.refuter
    if not cover.is_affordable or cover.exhausted:
        return None
    cover.allowance = budget
    proofs = trial.prove(cover)
    if not proofs and cover.least_real_margin <= refuter.clear:
        return refuter.robust(cover.worst_input(), refuter.clear)
    return proofs


def _by_cells(trial: Trial, budget: int) -> Finding:
    proofs, refuter = trial.learned.prove(budget), trial.refuter
    if not proofs and (met := trial.learned.closest) and met[0] <= refuter.clear:
        return refuter.robust(met[1], refuter.clear)
    return proofs


def _is_one_hot(problem: Problem) -> bool:
    return problem.scope == "all-units" and has_bounds(problem)


def _is_trained(problem: Problem) -> bool:
    return problem.scope == "outputs"


class Attempt(NamedTuple):
    doing: str
    search: Callable[[Trial, int], Finding]
    budget: int  # In the search's own steps; `Options.effort` multiplies it.
    applies: Callable[[Problem], bool] = lambda problem: True


# The cheapest first. The budgets of boxes are for one pass, and the others for the whole search.
ATTEMPTS = (
    Attempt("seeking an invariant", _by_bands_or_boxes, Effort().plain_pass, _is_one_hot),
    Attempt("seeking a counterexample", _by_counterexample, QUICK, _is_one_hot),
    Attempt("seeking a counterexample", _by_counterexample, FIRST_LEG, _is_trained),
    Attempt("splitting the boxes", _by_slices, 1_000_000, _is_one_hot),
    Attempt("seeking a counterexample", _by_counterexample, STEADY, _is_one_hot),
    Attempt("splitting the boxes", _by_slices, 6_000_000, _is_one_hot),
    Attempt("splitting the boxes", _by_slices, 40_000_000, _is_one_hot),
    Attempt("seeking regions from the network", _by_cover, 100_000_000, has_bounds),
    Attempt("seeking ellipsoids from the network", _by_cells, 2 * 10**9, _is_trained),
    Attempt("seeking a counterexample", _by_counterexample, THOROUGH),
    Attempt("refining the ellipsoids", _by_cells, 22 * 10**9, _is_trained),
    Attempt("seeking regions from the network", _by_cover, 800_000_000, has_bounds),
    Attempt("seeking a counterexample", _by_counterexample, 2 * THOROUGH, _is_trained),
)


def judge(problem: Problem, options: Options, progress: Progress) -> Certificate:
    trial = Trial(problem, options)
    for attempt in (attempt for attempt in ATTEMPTS if attempt.applies(problem)):
        progress(attempt.doing)
        found = attempt.search(trial, round(attempt.budget * options.effort))
        if isinstance(found, Refutation):
            return Certificate("refuted", problem, None, refutation=found)
        if found:
            return Certificate("proved", problem, None, found)
    bounded: tuple[Proof, ...] = ()
    if _is_trained(problem):
        progress("proving it up to a height")
        bounded = trial.learned.prove_to_a_height(HEIGHT_BUDGET * options.effort)
    origin = Origin(reason=_reason(trial), closest=trial.refuter.closest())
    return Certificate("undecided", problem, None, bounded, origin=origin)


def _reason(trial: Trial) -> str:
    problem, options = trial.problem, trial.options
    if _is_trained(problem):
        return f"no counterexample was found, and no invariant closed: {trial.learned.obstacle()}"
    if not trial.searches:
        return "no counterexample was found, and the network is too large for any invariant here"
    last, exact = trial.searches[-1], [Conditions()]
    if options.conditions != exact and last.close(1.0, goal_for(problem, exact, options.eps)):
        wanted = "these radii" if Conditions() not in options.conditions else options.dtype
        return f"an invariant closed over the reals but not with {wanted}; try dtype real, no radii"
    if options.eps is None and Refuter(problem, NEARLY_HALF).search(QUICK):
        return (
            "a unit comes very near 1/2, but none was found to cross it; "
            f"ask for an eps up to {NEARLY_HALF} to get a counterexample"
        )
    return f"no counterexample was found, and no invariant closed: {last.obstacle()}"
