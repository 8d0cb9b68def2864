"""Array types, and row matching, which automata and networks both need."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

# glibc hands freed memory back to the system unless it has seen a block this large freed (see
# mallopt(3)). Without that, a search spends most of each pass on faulting its arrays in again.
np.empty(2**24, np.uint8)


def row_keys(rows: Indices) -> Indices:
    """One integer for each row of nonnegative integers, ordered as the rows are."""
    keys = np.zeros(len(rows), dtype=np.int64)
    bound = 1
    for column in rows.T:
        base = int(column.max(initial=0)) + 1
        if bound * base >= 2**62:  # Renumber densely, so that high ranks cannot overflow.
            keys, bound = np.unique(keys, return_inverse=True)[1], len(rows)
        keys, bound = keys * base + column, bound * base
    return keys


def find_rows(table: Indices, wanted: Indices) -> Indices:
    """The index in `table` of each row of `wanted`, or -1 where it is absent."""
    if not len(table):
        return np.full(len(wanted), -1, dtype=np.int64)
    keys = row_keys(np.concatenate([table, wanted]))
    known, sought = keys[: len(table)], keys[len(table) :]
    order = np.argsort(known, kind="stable")
    found = order[np.minimum(np.searchsorted(known[order], sought), len(table) - 1)]
    return np.where(known[found] == sought, found, -1)


def distinct_rows(rows: Floats) -> tuple[Indices, Indices]:
    """Where each distinct row first occurs, and which of them each row is."""
    seen: dict[bytes, int] = {}
    index = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in rows], dtype=np.int64)
    return np.unique(index, return_index=True)[1], index


def nearest_rows(points: Floats, centres: Floats) -> Indices:
    """The nearest centre to each point. A block at a time, since there may be 20,000 of each."""
    halves, blocks = (centres**2).sum(axis=1) / 2, 1 + len(points) * len(centres) // 2**18
    parts = np.array_split(points, blocks)
    return np.concatenate([(halves - part @ centres.T).argmin(axis=1) for part in parts])


def all_tuples(size: int, rank: int) -> Indices:
    """Every tuple of `rank` numbers below `size`, in lexicographic order."""
    places = size ** np.arange(rank - 1, -1, -1, dtype=np.int64)
    return np.arange(size**rank, dtype=np.int64)[:, None] // places % max(size, 1)
