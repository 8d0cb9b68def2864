"""Searches and joins on tables of rules, each near linear in what it reads and makes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from symta.arrays import Flags, Floats, Indices, row_keys

Clauses = Sequence[tuple[Indices, Indices]]  # Pairs (bodies, heads), a row for each clause.


def joined(parts: Iterable[Indices]) -> Indices:
    """The concatenation, which may be of nothing."""
    return np.concatenate([np.empty(0, dtype=np.int64), *parts])


def dense(keys: Indices) -> Indices:
    """Number the distinct keys from 0, in order of first appearance."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def _grouped(keys: Indices, size: int) -> tuple[Indices, list[int]]:
    """An order that sorts the keys, and where each key below `size` starts in it."""
    ends = np.bincount(keys, minlength=size).cumsum().tolist()
    return np.argsort(keys, kind="stable"), [0, *ends]


def derivation(size: int, clauses: Clauses) -> dict[int, int]:
    """The least set that holds `heads[r]` whenever it holds all of `bodies[r]`.

    Each member, in order of discovery, maps to the clause that gave it; clauses are numbered
    straight through the list.
    """
    heads = joined(heads for _, heads in clauses)
    lengths = joined(np.full(len(bodies), bodies.shape[1]) for bodies, _ in clauses)
    head_of = heads.tolist()
    found = {head_of[clause]: clause for clause in np.flatnonzero(lengths == 0).tolist()}
    if len(found) == size:
        return found
    order, starts = _grouped(joined(bodies.ravel() for bodies, _ in clauses), size)
    users = np.repeat(np.arange(len(heads)), lengths)[order]
    missing, queue = lengths.tolist(), list(found)
    for member in queue:
        for clause in users[starts[member] : starts[member + 1]].tolist():
            missing[clause] -= 1
            if not missing[clause] and head_of[clause] not in found:
                found[head_of[clause]] = clause
                queue.append(head_of[clause])
    return found


def derivable(size: int, clauses: Clauses) -> Flags:
    return np.isin(np.arange(size), list(derivation(size, clauses)))


def descendants(size: int, roots: Indices, clauses: Clauses) -> Flags:
    """The least set that holds `roots`, and all of `bodies[r]` whenever it holds `heads[r]`."""
    edges = joined((heads[:, None] * size + bodies).ravel() for bodies, heads in clauses)
    above, below = np.divmod(in_order(edges[:, None]), max(size, 1))
    facts = in_order(roots[:, None])
    return derivable(size, [(facts[:, :0], facts[:, 0]), (above, below[:, 0])])


def contexts(children: Indices, position: int, *more: Indices) -> Indices:
    """Number the rows by what they hold away from `position`, and by the columns in `more`."""
    return dense(row_keys(np.column_stack([np.delete(children, position, axis=1), *more])))


def coarsest_partition(
    colours: Indices, moves: Sequence[tuple[Indices, Indices, Indices]]
) -> Indices:
    """The block of each node of a partial deterministic graph, by Hopcroft's method.

    Two nodes share a block when they have one colour, and every letter takes both to one block
    or neither anywhere. Each of `moves` is (sources, letters, targets), with letters of its own.
    Blocks are numbered by their first nodes.
    """
    size = len(colours)
    block_of: list[int] = dense(colours).tolist()
    blocks: list[set[int]] = [set() for _ in range(max(block_of, default=-1) + 1)]
    for node, block in enumerate(block_of):
        blocks[block].add(node)
    order, starts = _grouped(joined(targets for _, _, targets in moves), size)
    sources = joined(sources for sources, _, _ in moves)[order]
    letters = joined(own * len(moves) + k for k, (_, own, _) in enumerate(moves))[order]

    # Moves are partial, so every first block splits others, the largest too.
    waiting = list(range(len(blocks)))
    while waiting and len(blocks) < size:
        entering = defaultdict(list)
        for node in blocks[waiting.pop()]:
            span = slice(starts[node], starts[node + 1])
            for letter, source in zip(letters[span].tolist(), sources[span].tolist(), strict=True):
                if len(blocks[block_of[source]]) > 1:
                    entering[letter].append(source)
        for marked in entering.values():
            parts = defaultdict(set)
            for node in marked:
                parts[block_of[node]].add(node)
            for block, part in parts.items():
                if len(part) < len(blocks[block]):
                    blocks[block] -= part
                    if len(part) > len(blocks[block]):
                        part, blocks[block] = blocks[block], part
                    for node in part:  # The smaller half, which is enough to split by.
                        block_of[node] = len(blocks)
                    waiting.append(len(blocks))
                    blocks.append(part)
    return dense(np.array(block_of, dtype=np.int64))


def expand(table: Indices, groups: Sequence[Indices]) -> tuple[Indices, Indices]:
    """Replace each entry of column i, in every way, by a k for which `groups[i][k]` is that entry.

    Returns the new rows and, for each, the row of `table` that it came from.
    """
    origin = np.flatnonzero(copies_of(table, groups))  # So that no row grows, only to be dropped.
    rows = table[origin, :0]
    for column, group in zip(table.T, groups, strict=True):
        members = np.argsort(group, kind="stable")
        first, end = np.searchsorted(group[members], [column, column + 1])[:, origin]
        copies = np.repeat(np.arange(len(origin)), end - first)
        places = np.arange(len(copies)) + (end - (end - first).cumsum())[copies]
        rows, origin = np.column_stack([rows[copies], members[places]]), origin[copies]
    return rows, origin


def copies_of(table: Indices, groups: Sequence[Indices]) -> Floats:
    """How many rows `expand` makes of each. That may be astronomical, so counts stop at 1e250."""
    sizes = np.ones(len(table))
    for column, group in zip(table.T, groups, strict=True):
        counts = np.bincount(group[group >= 0], minlength=column.max(initial=0) + 1)
        sizes = np.minimum(sizes * counts[column], 1e250)
    return sizes


def in_order(table: Indices) -> Indices:
    """The distinct rows, in lexicographic order."""
    return table[np.unique(row_keys(table), return_index=True)[1]]
