"""Downward and upward simulation (Abdulla, Bouajjani, Holík, Kaati and Vojnar, 2008).

A table holds one symbol's rules, a row each: the children, then the target. A relation is a matrix
of flags, true at [p, q] where q simulates p. The searches are generators that yield the steps they
spend, so that the caller can budget them or abandon them.
"""

from collections.abc import Generator
from typing import TypeVar

import numpy as np

from symta.arrays import Flags, Indices, row_keys
from symta.automata.graphs import dense

T = TypeVar("T")
Search = Generator[int, None, T]

_BYTES_AT_ONCE = 2**22
_BYTES_PER_STEP = 150  # What NumPy gets through while Python takes one step.
_STEPS_PER_BATCH = 1_000


def downward(size: int, tables: list[Indices]) -> Search[Flags]:
    """q simulates p if it matches each rule into p, from children that simulate that rule's.

    Then every tree that reaches p reaches q.
    """
    relation = np.ones((size, size), dtype=bool)
    duties = [(table, table.shape[1] - 1, [relation] * table.shape[1]) for table in tables]
    return (yield from _refine(relation, duties))


def upward(accepting: Flags, tables: list[Indices], siblings: Flags) -> Search[Flags]:
    """q simulates p if it accepts when p does and matches each rule with p as a child.

    The matching rule's target simulates that rule's, and its other children do so in `siblings`,
    a downward simulation. Then every context that takes p to acceptance takes q there.
    """
    relation = accepting[:, None] <= accepting
    duties = [
        (table, position, [*[siblings] * (table.shape[1] - 1), relation])
        for table in tables
        for position in range(table.shape[1] - 1)
    ]
    return (yield from _refine(relation, duties))


def row_classes(relation: Flags) -> Indices:
    """Number the distinct rows. In a preorder, these are the classes of mutual simulation."""
    packed = np.ascontiguousarray(np.packbits(relation, axis=1))
    return dense(packed.view(f"V{packed.shape[1]}").ravel())


def _refine(relation: Flags, duties: list[tuple[Indices, int, list[Flags]]]) -> Search[Flags]:
    """Shrink `relation`, in place, to the largest one that meets every duty.

    A duty (table, own, orders) asks that, where q simulates a row's entry in column `own`, some
    row has q there and is at least as high, by `orders[j]`, in each other column j.
    """
    classes = {id(order): row_classes(order) for _, _, orders in duties for order in orders[:1]}
    changed = None
    while changed is None or changed.any():
        before = relation.copy()
        classes[id(relation)] = row_classes(relation)
        yield relation.size // _BYTES_PER_STEP
        for table, own, orders in duties:
            others = [j for j in range(table.shape[1]) if j != own]
            asking = table
            if changed is not None:
                moving = [j for j in others if orders[j] is relation]
                asking = table[changed[table[:, moving]].any(axis=1)]
            if len(asking):
                # Rows whose other entries have the same simulators ask the same question.
                keys = asking.copy()
                for j in others:
                    keys[:, j] = classes[id(orders[j])][asking[:, j]]
                current = [before if order is relation else order for order in orders]
                questions = dense(row_keys(keys[:, others]))
                yield from _enforce(relation, table, own, current, asking, questions)
        changed = (before != relation).any(axis=1)
    return relation


def _enforce(
    relation: Flags,
    table: Indices,
    own: int,
    orders: list[Flags],
    asking: Indices,
    questions: Indices,
) -> Search[None]:
    """Apply one duty to the rows in `asking`, with one bit for each of their questions."""
    size = len(relation)
    table = table[np.argsort(table[:, own])]
    owners, starts = np.unique(table[:, own], return_index=True)
    samples = asking[np.unique(questions, return_index=True)[1]]
    pairs = np.unique(asking[:, own] * len(samples) + questions)
    askers, asked = np.divmod(pairs, len(samples))
    width = 64 * max(1, _BYTES_AT_ONCE // (64 * size + 8 * len(table)))
    for low in range(0, len(samples), width):
        batch = samples[low : low + width]
        matches = np.full((len(table), -(-len(batch) // 64)), ~np.uint64(0))
        for j, order in enumerate(orders):
            if j != own:
                matches &= _packed(order[batch[:, j]].T)[table[:, j]]
        answers = np.zeros((size, matches.shape[1]), dtype=np.uint64)
        answers[owners] = np.bitwise_or.reduceat(matches, starts)
        allowed = _packed(_unpacked(answers, len(batch)).T)
        here = (low <= asked) & (asked < low + width)
        states, first = np.unique(askers[here], return_index=True)
        relation[states] &= _unpacked(
            np.bitwise_and.reduceat(allowed[asked[here] - low], first), size
        )
        work = len(orders) * (size * len(batch) + matches.nbytes + 64 * len(table))
        yield _STEPS_PER_BATCH + (work + size * len(states)) // _BYTES_PER_STEP


def _packed(flags: Flags) -> np.ndarray:
    padded = np.zeros((len(flags), -(-flags.shape[1] // 64) * 64), dtype=bool)
    padded[:, : flags.shape[1]] = flags
    return np.packbits(padded, axis=1).view(np.uint64)


def _unpacked(words: np.ndarray, count: int) -> Flags:
    return np.unpackbits(words.view(np.uint8), axis=1, count=count).view(bool)
