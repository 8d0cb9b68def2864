"""Find slow drift: go round the automaton's cycles many thousands of times.

A *context* is a node with a hole for one child; in a word it is a letter.
"""

from collections import Counter
from collections.abc import Iterator
from functools import reduce

import numpy as np

from symta.arrays import Floats, Indices
from symta.prover.refute.beam import HOLE, Beam, Pool, Pumped
from symta.prover.refute.vectors import Context, Node, Numbered

LENGTHS = tuple(2**k for k in range(5, 19, 2))  # After each, the beam tries endings.
CHECKPOINTS = 12  # For each length.
MOST_CONTEXTS, MOST_STARTS, MOST_CYCLES = 256, 64, 512
CONTEXT_CELLS = 2_000_000  # In all the contexts' matrices.
PATHS_A_STATE = 8  # Of one length, in the search for cycles.
AT_REST = 2.0**-40  # The change over two rounds of a cycle.


def pumped_failures(beam: Beam, below: float, budget: int) -> Iterator[Numbered]:
    """Pump from the beam's members, and hand the vectors met on the way back to it."""
    contexts, filled, table = _contexts(beam)
    starts = beam.pool.rows(beam.random.permutation(len(beam.pool.nodes))[:MOST_STARTS])
    distinct = dict.fromkeys(starts.states.tolist())
    around = {state: _cycles(table, state, MOST_CYCLES // len(distinct)) for state in distinct}
    trips = [(k, cycle) for k, state in enumerate(starts.states) for cycle in around[state]]
    if not trips:
        return
    trips.sort(key=lambda trip: len(trip[1]))
    starts = starts.rows(np.array([k for k, _ in trips]))
    cycles = [[contexts[c] for c in cycle] for _, cycle in trips]
    periods = np.array([len(cycle) for cycle in cycles])
    letters = np.array([np.resize(cycle, periods.max()) for _, cycle in trips])
    phases = np.tile(starts.states, (periods.max(), 1))  # The state after so many steps.
    for step in range(1, len(phases)):
        phases[step] = table[phases[step - 1], letters[:, step - 1]]

    step_through, step_cells, row_cells = beam.stepper.through(filled)

    def advanced(x: Floats, rows: Indices, steps: Indices) -> Floats:
        return reduce(step_through, letters[rows, steps[:, None] % periods[rows]], x)

    rows, x, done, share = np.arange(len(trips)), starts.x, 0, budget // len(LENGTHS)
    for length in LENGTHS:
        affordable = min((2 * share // (length - done) - step_cells) // row_cells, 1024)
        if affordable < 1 or not len(rows):
            return
        rows, x, met = rows[:affordable], x[:affordable], list[Pool]()
        for stop in np.linspace(done, length, CHECKPOINTS + 1).astype(np.int64)[1:]:
            x, done = advanced(x, rows, np.arange(done, stop)), stop
            met.append(Pool(rows, phases[stop % periods[rows], rows], np.full(len(x), stop), x))
        trip, states, steps, vectors = map(np.concatenate, zip(*met, strict=True))
        nodes = map(Pumped, starts.nodes[trip].tolist(), (cycles[k] for k in trip), steps.tolist())
        beam.admit(list(nodes), states, starts.depths[trip] + steps, vectors)
        yield from beam.failures(below, share // 2)
        later, moving = x, np.ones(len(rows), dtype=bool)
        for step in range(1, 2 * periods[rows].max() + 1):
            later = advanced(later, rows, np.array([done + step - 1]))
            moving &= (step != 2 * periods[rows]) | (abs(later - x).max(axis=1) > AT_REST)
        rows, x = rows[moving], x[moving]


def _contexts(beam: Beam) -> tuple[list[Node], list[Context], Indices]:
    """Some contexts, as nodes and with vectors, and where each takes every state."""
    stepper, automaton, n = beam.stepper, beam.problem.automaton, beam.stepper.units
    members = beam.first_members()
    member_of = dict(zip(members.states.tolist(), range(len(members.states)), strict=True))
    found: dict[tuple[int, ...], None] = {}
    for symbol in beam.symbols:
        rules = automaton.rules[symbol].children
        if rules.shape[1] == 1:
            found[symbol, HOLE] = None
        for children in beam.random.permutation(rules)[:MOST_CONTEXTS].tolist():
            if all(state in member_of for state in children):
                row = [member_of[state] for state in children]
                found |= {(symbol, *row[:p], HOLE, *row[p + 1 :]): None for p in range(len(row))}
    listed, most = list(found), min(MOST_CONTEXTS, CONTEXT_CELLS // (n * n + 1))
    chosen = [listed[k] for k in np.sort(beam.random.permutation(len(listed))[:most])]
    every_state = np.append(np.arange(len(automaton.states)), -1)
    contexts, filled = list[Node](), list[Context]()
    table = np.zeros((len(every_state), len(chosen)), dtype=np.int64)
    for k, (symbol, *row) in enumerate(chosen):
        states = [every_state if m == HOLE else members.states[[m] * len(table)] for m in row]
        table[:, k] = stepper.moves(symbol, np.column_stack(states))[0]
        contexts.append((symbol, [HOLE if m == HOLE else int(members.nodes[m]) for m in row]))
        filled.append((symbol, [None if m == HOLE else members.x[m] for m in row]))
    return contexts, filled, table


def _cycles(table: Indices, start: int, count: int) -> list[list[int]]:
    """Short sequences of contexts that lead from `start` back to it, none a power of another."""
    cycles, paths, visits = list[list[int]](), [(start, list[int]())], 0
    while paths and len(cycles) < count and visits < 64 * count:
        longer, arrivals = [], Counter[int]()
        for state, path in paths:
            visits += 1 + table.shape[1] // 4
            for context, target in enumerate(table[state].tolist()):
                arrivals[target] += 1
                if arrivals[target] <= PATHS_A_STATE:
                    longer.append((target, [*path, context]))
        paths = longer
        cycles += [path for state, path in paths if state == start and _is_primitive(path)]
        if paths and len(paths[0][1]) > max(len(table), 6):
            break
    return cycles[:count]


def _is_primitive(path: list[int]) -> bool:
    return all(path != path[k:] + path[:k] for k in range(1, len(path)))
