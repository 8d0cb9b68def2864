"""Dense networks on batches of words: one matrix product a step, whatever the letters are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from symta.arithmetic.tensors import Tensor, torch
from symta.arrays import Indices
from symta.structures.dag import Dag
from symta.structures.schedule import levels
from symta.structures.symbol import START

# A second-order step multiplies by every letter's matrix. Past this, batching by letter is faster.
MOST_LETTERS = 32


@dataclass(frozen=True, eq=False)
class Words:
    """Letters by position, the longest word first, so that a step reads a prefix of the batch."""

    letters: Indices  # As indices of the symbols.
    sizes: list[int]  # How many words have a letter at each position.
    places: Indices  # Where each input stands among the sorted words.

    @classmethod
    def of(cls, dag: Dag) -> "Words | None":
        """None unless the DAG is words."""
        if not dag.is_words:
            return None
        lengths = levels(dag)[dag.roots]
        order = np.argsort(-lengths, kind="stable")
        sizes = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
        position = np.repeat(np.arange(len(sizes)), sizes)
        word = np.arange(len(position)) - (np.cumsum(sizes) - sizes)[position]
        letters = dag.labels[(dag.roots - lengths + 1)[order][word] + position]
        return cls(letters, sizes.tolist(), np.argsort(order))


def last_inputs(
    words: Words,
    symbols: tuple[object, ...],
    tensors: Mapping[str, Tensor],
    activate: Callable[[Tensor], Tensor],
) -> Tensor:
    """The units' inputs at each word's last node. A step gives output units weight zero."""
    start, n = symbols.index(START), tensors["b0"].shape[-1]
    letters = torch.from_numpy(words.letters).to(tensors["b0"].device)
    if "V" in tensors:
        z = tensors["U0"][:, start] + torch.atleast_2d(tensors["b0"]).sum(0)
        offsets = tensors["U1"].T + torch.atleast_2d(tensors["b1"]).sum(0)
        codes, matrix = offsets.index_select(0, letters), tensors["X1"][0].T

        def step(x: Tensor, code: Tensor) -> Tensor:
            return torch.addmm(code, x, matrix)
    else:
        leaf, matrix, leaf_bias, bias = (
            torch.cat([tensors[state + rank], tensors[output + rank]])
            for state, output in ("WV", "bc")
            for rank in "01"
        )
        z, width = leaf[:, start] + leaf_bias, len(bias)
        matrix = torch.nn.functional.pad(matrix.permute(1, 2, 0).flatten(1), (0, 0, 0, width - n))
        bias = bias.repeat(len(symbols))
        codes = letters[:, None] * width + torch.arange(width, device=z.device)

        def step(x: Tensor, code: Tensor) -> Tensor:
            return torch.addmm(bias, x, matrix).gather(1, code)

    z, ended = z.expand(len(words.places), -1), []
    for size, code in zip(words.sizes, codes.split(words.sizes), strict=True):
        if size < len(z):
            z, done = z.split([size, len(z) - size])
            ended.append(done.clone())  # A view would keep the whole step in memory.
        z = step(activate(z), code)
    return torch.cat([z, *reversed(ended)])[words.places]
