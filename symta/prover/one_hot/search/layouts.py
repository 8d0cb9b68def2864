"""The shapes that a box invariant can take, and which of them a problem can afford.

Work is counted in array elements, not seconds, so that every machine makes the same choice.
"""

from dataclasses import dataclass, replace

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.automata.machine import UNDEFINED
from symta.certificates.model import Problem
from symta.checker.schema import NO_PARTNER, Boxes
from symta.prover.one_hot.bounds.architectures import alike_symbols, product_weights
from symta.prover.one_hot.bounds.pooling import divided, pool_of
from symta.prover.one_hot.bounds.regions import ranges_of, signed_bounds_of

MOST_PARTNERED_UNITS = 200  # Pairs double the columns, and make a sparse layer dense.
MOST_SLICES = 6
BLOCK_CELLS = 3000  # The fixed cost of one symbol's array operations.


@dataclass(frozen=True)
class Layout:
    """A region for each label and each slice of the total. The fields are those of `Boxes`."""

    partner: int = NO_PARTNER
    cuts: tuple[float, ...] = ()
    closed_form: bool = False


def cells_in_a_pass(problem: Problem, layout: Layout) -> int:
    automaton, network, products = problem.automaton, problem.network, product_weights(problem)
    n, slices = len(network.states), len(layout.cuts) + 1
    units = n + len(network.outputs)
    ruled_only = layout.closed_form or automaton.has_every_rule
    by_state = problem.labelling == "states"
    if not by_state:
        regions_of = np.bincount(automaton.rule_targets, minlength=len(automaton.states))
    cells = slices * n * n
    pool, apart = divided(problem, layout.partner, layout.closed_form)
    if pool:  # About one pass in eight takes every row.
        rows = len(pool.extremes) + len(pool.table) // 8
        cells += rows * slices * n * (1 + slices) // 2
    for k in apart:
        rules, rank = automaton.rules[k], automaton.symbols[k].rank
        if by_state:
            tuples = len(rules) * slices**rank
        else:
            tuples = int(regions_of[rules.children].prod(axis=1, dtype=np.float64).sum())
        if not ruled_only:
            tuples = (slices * (n + int(automaton.sink == UNDEFINED))) ** rank
        columns, targets = n, len(np.unique(rules.targets)) + 1
        if products:
            w = products[k]
            columns = int(np.count_nonzero(np.bincount(w.units))) + 1
            columns += targets * int(layout.partner != NO_PARTNER)
            # The contraction multiplies out the listed tuples, unless a dense tensor is cheaper.
            listed, dense = tuples * len(w.tuples) * (rank > 1), columns * (slices * n) ** rank * n
            cells += min(listed // 2, dense // 200)
            cells += len(w.values) * layout.closed_form
        cells += BLOCK_CELLS + (tuples * columns + targets * units) * (1 + slices) // 2
    return cells


def plain_layout(problem: Problem, most_cells: float) -> Layout | None:
    """The sharpest layout with one region a label whose passes stay within `most_cells`."""
    if pool_of(problem) and cells_in_a_pass(problem, Layout()) <= most_cells:
        return Layout()
    if BLOCK_CELLS * len(alike_symbols(problem)) > most_cells:
        return None
    layouts = [Layout(_partner(problem)), Layout()]
    # Every pair of one symbol's rules is compared, child by child. By this many rules, their leak
    # in the closed form has taken most of what boxes gain over bands.
    most_pairs = 45 * most_cells
    pairs = sum(rules.children.size**2 for rules in problem.automaton.rules)
    if product_weights(problem) and not problem.automaton.has_every_rule and pairs <= most_pairs:
        layouts.append(replace(layouts[0], closed_form=True))
    return next((x for x in layouts if cells_in_a_pass(problem, x) <= most_cells), None)


def sliced_layout(problem: Problem, plain: Boxes, most_cells: float) -> Layout | None:
    """Cut the range that the total has in `plain` into as many slices as `most_cells` allows.

    The cuts crowd towards the small totals, where the low units are least held down.
    """
    if not _uses_total(problem):
        return None
    activation = ACTIVATIONS[problem.network.activation]
    ranges = ranges_of(signed_bounds_of(plain), plain.labels, plain.partner, activation)
    totals = ranges.totals[:, plain.labels != problem.automaton.sink]
    if not totals.size:
        return None
    least, most = np.array([totals[0].min(), totals[1].max()]) ** problem.automaton.max_rank
    for slices in range(MOST_SLICES, 1, -1):
        cuts = least + (most - least) * (np.arange(1, slices) / slices) ** 1.5
        cuts = np.unique(np.rint(cuts * 256) / 256 + 2.0**-9)  # Never 1, which is a leaf's total.
        layout = Layout(plain.partner, tuple(cuts.tolist()), plain.closed_form)
        if cells_in_a_pass(problem, layout) <= most_cells:
            return layout
    return None


def _uses_total(problem: Problem) -> bool:
    return problem.automaton.max_rank > 0 and any(w.default.any() for w in product_weights(problem))


def _partner(problem: Problem) -> int:
    """The unit that most stray products feed: the sink, or else the commonest target."""
    automaton = problem.automaton
    if not _uses_total(problem) or not 1 < len(automaton.states) <= MOST_PARTNERED_UNITS:
        return NO_PARTNER
    if automaton.sink != UNDEFINED:
        return automaton.sink
    if not automaton.is_complete or (automaton.max_rank == 1 and len(automaton.states) > 3):
        return NO_PARTNER
    return int(np.bincount(automaton.rule_targets).argmax())
