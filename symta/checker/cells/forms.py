"""Forms: sets of vectors that remember how they depend on the children's. One set a row."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from symta.checker.records import Floats

SLOP = 2.0**-29  # Times the absolute values in a formula, it bounds the checker's own rounding.

Blocks = dict[int, Floats]


class Form(NamedTuple):
    """The vectors centre + sum of blocks[k] u_k + e, from `low` to `high`, where |e| <= radius.

    Each u_k has length at most 1, and is the same vector in every form of one node.
    """

    centre: Floats  # Shape (rows, entries); a constant has one row.
    blocks: Blocks  # Each of shape (rows, entries, length of u_k).
    radius: Floats
    low: Floats
    high: Floats
    norms: Blocks  # The lengths of each block's rows.
    reach: Floats  # The farthest that an entry lies from the centre.
    size: Floats  # 1 + |centre| + reach.
    curved: bool  # Whether the radius holds more than rounding. Only tightness depends on it.

    @classmethod
    def of(
        cls, centre: Floats, blocks: Blocks, radius: Floats, low: Floats, high: Floats, curved: bool
    ) -> "Form":
        """Either description narrows the other. `radius` must have room for rounding that."""
        norms = {k: lengths(block) for k, block in blocks.items()}
        reach = sum(norms.values(), radius)
        low, high = np.maximum(low, centre - reach), np.minimum(high, centre + reach)
        if not blocks:
            centre, radius = middle(low, high)
            reach = radius
        return cls(centre, blocks, radius, low, high, norms, reach, 1 + abs(centre) + reach, curved)

    @property
    def magnitude(self) -> Floats:
        return np.maximum(-self.low, self.high)

    def entries(self, chosen: Any) -> "Form":
        def of(part: Any) -> Any:
            return {k: of(part[k]) for k in part} if isinstance(part, dict) else part[:, chosen]

        return Form._make([*map(of, self[:-1]), self.curved])

    def absorbed(self, key: int) -> "Form":
        """The radius as a new block, which a matrix turns where it would widen a box."""
        if not (self.blocks and self.curved):
            return self
        axes = np.sqrt(self.radius * self.radius.sum(axis=1, keepdims=True)) * (1 + SLOP)
        like = next(iter(self.blocks.values()))
        block = np.zeros((*axes.shape, axes.shape[1]), like.dtype)
        diagonal(block)[:] = axes
        spare = SLOP * self.size
        return Form.of(self.centre, self.blocks | {key: block}, spare, self.low, self.high, False)


def joined(parts: Sequence[Form]) -> Form:
    """End to end."""
    rows = max(len(part.centre) for part in parts)

    def of(field: Sequence[Any]) -> Any:
        if not isinstance(field[0], dict):
            return np.hstack([np.broadcast_to(a, (rows, *a.shape[1:])) for a in field])
        some = {k: a for each in field for k, a in each.items()}
        return {
            k: of(
                [each.get(k, _zeros(like, part)) for each, part in zip(field, parts, strict=True)]
            )
            for k, like in some.items()
        }

    *fields, curved = zip(*parts, strict=True)
    return Form._make([*map(of, fields), any(curved)])


def _zeros(like: Floats, part: Form) -> Floats:
    return np.zeros((1, part.centre.shape[1], *like.shape[2:]), like.dtype)


def combined(*terms: tuple[Floats | None, Blocks]) -> Blocks:
    """The sum of each term's blocks, entry by entry times its factor if it has one."""
    total: Blocks = {}
    for factor, blocks in terms:
        for k, block in blocks.items():
            term = block if factor is None else block * factor.astype(block.dtype)[..., None]
            total[k] = total[k] + term if k in total else term
    return total


def crossed(a: Form, b: Form) -> tuple[Floats | float, Floats]:
    """The middle and the radius of the product of two forms' distances from their centres.

    For one u, (p . u)(q . u) lies within |p| |q| / 2 of p . q / 2.
    """
    shared = a.blocks.keys() & b.blocks.keys()
    dots = sum(np.vecdot(a.blocks[k], b.blocks[k]) for k in shared)
    return dots / 2, a.reach * b.reach - sum(a.norms[k] * b.norms[k] for k in shared) / 2


def middle(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """A centre and a radius that cover the range."""
    return (low + high) / 2, abs(high - low) / 2 + 2.0**-50 * (1 + abs(low) + abs(high))


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def diagonal(matrices: Floats) -> Floats:
    """A view, which may be written to."""
    return np.einsum("kii->ki", matrices)
