"""The two graph searches behind trimming and minimisation, both near linear in the rules."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from symta.arrays import Flags, Indices, row_keys


def joined(parts: Iterable[Indices]) -> Indices:
    """The concatenation, which may be of nothing."""
    return np.concatenate([np.empty(0, dtype=np.int64), *parts])


def dense(keys: Indices) -> Indices:
    """Number the distinct keys from 0, in order of first appearance."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def _grouped(keys: Indices, size: int) -> tuple[Indices, list[int]]:
    """An order that sorts the keys, and where each key below `size` starts in it."""
    return np.argsort(keys, kind="stable"), [
        0,
        *np.bincount(keys, minlength=size).cumsum().tolist(),
    ]


def derivable(size: int, clauses: Sequence[tuple[Indices, Indices]]) -> Flags:
    """The least set that holds `heads[r]` whenever it holds all of `bodies[r]`.

    `clauses` is a list of pairs (bodies, heads).
    """
    heads = joined(heads for _, heads in clauses)
    lengths = joined(np.full(len(bodies), bodies.shape[1]) for bodies, _ in clauses)
    order, starts = _grouped(joined(bodies.ravel() for bodies, _ in clauses), size)
    users = np.repeat(np.arange(len(heads)), lengths)[order]
    missing, head_of = lengths.tolist(), heads.tolist()
    queue = np.unique(heads[lengths == 0]).tolist()
    found = set(queue)
    for member in queue:
        if len(found) == size:
            break
        for clause in users[starts[member] : starts[member + 1]].tolist():
            missing[clause] -= 1
            if not missing[clause] and head_of[clause] not in found:
                found.add(head_of[clause])
                queue.append(head_of[clause])
    return np.isin(np.arange(size), queue)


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
