"""Many tuples of regions at once. Nothing here rounds.

A *block* has one array of regions for each child, of shape (batch, choices). Each row of the batch
stands for every way to choose one region for each child, the first varying fastest.
"""

from collections.abc import Iterator
from itertools import accumulate
from operator import mul

import numpy as np

from symta.checker.exact import Array
from symta.checker.one_hot.regions import Regions

BLOCK = 2**17  # About how many partial sums are held at once.

Block = list[Array]


def blocks_of(regions: Regions, symbol: int) -> list[Block]:
    """Every tuple of regions, or in closed form those to which a rule applies."""
    blocks = [[np.arange(len(regions.labels))[None]] * regions.setting.ranks[symbol]]
    if regions.boxes.closed_form:
        alike: dict[tuple[int, ...], list[Block]] = {}
        for children in regions.setting.automaton.rules[symbol].children.tolist():
            choices = [regions.of(state) for state in children]
            alike.setdefault(tuple(map(len, choices)), []).append(choices)
        blocks = [list(map(np.stack, zip(*rules, strict=True))) for rules in alike.values()]
    return [block for block in blocks if all(choices.size for choices in block)]


def is_list(block: Block) -> bool:
    """Whether it has several rows of one tuple each."""
    return 1 < sizes(block)[0] == sizes(block)[-1]


def sizes(block: Block) -> list[int]:
    """How many tuples the block has of its first 0, 1, 2, ... children."""
    batch = len(block[0]) if block else 1
    return list(accumulate((choices.shape[1] for choices in block), mul, initial=batch))


def tuples(block: Block) -> Array:
    size = sizes(block)
    result = np.zeros((len(block), size[-1]), int)
    for row, choices, before in zip(result, block, size, strict=False):
        row.reshape(size[0], -1, choices.shape[1], before // size[0])[:] = choices[:, None, :, None]
    return result.T


def cut(blocks: list[Block], widths: list[int]) -> Iterator[Block]:
    """The same tuples in small blocks, where each tuple of p children holds `widths[p]` sums."""
    pending = blocks[::-1]
    while pending:
        size = sizes(block := pending.pop())
        if size[-1] == 1 or max(map(mul, size, widths)) <= max(BLOCK, widths[0]):
            yield block
        elif half := size[0] // 2:
            pending += [[r[half:] for r in block], [r[:half] for r in block]]
        else:
            p = next(p for p, choices in enumerate(block) if choices.size > 1)
            halves = np.array_split(block[p], 2, axis=1)
            pending += [[*block[:p], half, *block[p + 1 :]] for half in reversed(halves)]
