"""A user's model, whose inputs and classes have numbers, and the network that names them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from symta.checker.arithmetics import Arithmetic
from symta.checker.operations import ARGMAX
from symta.errors import InputError
from symta.networks.graph import Array, Vector, concatenate, network_of
from symta.networks.weights import GraphNetwork, Network, Provenance
from symta.structures.symbol import START, Symbol
from symta.text import listed

NONEMPTY = "The empty word is left out of the claim; --empty-word puts it in."
NO_START = "The empty word is left out of the claim, since the model has no output before a letter."
NO_LEAVES = "A leaf is an input, so nothing is claimed of its own output."
EMPTY = "The output on the empty word is the head's on the initial state."
_SIGNS = Array("both signs", np.array([[-1.0], [1.0]]))


@dataclass(frozen=True)
class Model:
    """`cell` takes an input's number (None at the start of a word) and the children's states.

    Where `inputs` is None, it takes the symbol itself in the number's place.
    """

    inputs: int | None
    width: int
    cell: Callable[..., Vector]
    head: Callable[[Vector], Vector]
    logits: int
    dtype: Arithmetic | None
    assumed: tuple[str, ...]
    padding: int | None = None  # An input that stands for no letter.
    nonlinearity: str | None = None  # Where the weights do not record it.
    symbols: tuple[Symbol, ...] = ()  # Where `inputs` is None.

    @property
    def classes(self) -> int:
        """A single logit z stands for the two classes (-z, z)."""
        return max(2, self.logits)

    def network(
        self,
        symbols: tuple[Symbol, ...],
        outputs: tuple[str, ...],
        letters: Sequence[str],
        classes: Sequence[str],
    ) -> GraphNetwork:
        """Over `symbols` and `outputs`, of which `letters` and `classes` give the numbers."""
        number = {name: k for k, name in enumerate(letters)}

        def cell(symbol: Symbol, children: list[Vector]) -> Vector:
            if self.inputs is None:
                return self.cell(symbol, children)
            return self.cell(number[symbol.name] if children else None, children)

        def head(state: Vector) -> Vector:
            z = self.head(state) if self.logits > 1 else _SIGNS @ self.head(state)
            if tuple(classes) == outputs:
                return z
            return concatenate([z[k : k + 1] for k in map(classes.index, outputs)])

        assumed = (*self.assumed, *self._naming(symbols, letters, classes))
        empty_word = not {NONEMPTY, NO_START, NO_LEAVES} & {*assumed}
        provenance = Provenance(assumed, self.dtype, empty_word, (*letters,), (*classes,))
        readout = ARGMAX if self.logits > 1 else "logistic"
        return network_of(symbols, outputs, self.width, cell, head, readout, provenance)

    def numbered(self, most: int) -> GraphNetwork:
        """With numerals for the names of its classes and of its first `most` letters."""
        letters, classes = ([*map(str, range(n))] for n in (self.inputs or 0, self.classes))
        used = [Symbol(name, 1) for k, name in enumerate(letters) if k != self.padding][:most]
        return self.network(self.symbols or (*used, START), (*classes,), letters, classes)

    def _naming(
        self, symbols: tuple[Symbol, ...], letters: Sequence[str], classes: Sequence[str]
    ) -> list[str]:
        names, sentences = {name for name, rank in symbols if rank}, []
        if letters:
            used = [f"{k} is {name!r}" for k, name in enumerate(letters) if name in names]
            rest = "; the others never occur" * (len(used) < len(letters))
            sentences.append(f"Of the model's inputs, {listed(used, 64)}{rest}.")
        if self.logits == 1:
            no, yes = classes
            return [*sentences, f"A positive logit means {yes!r}, and a negative one {no!r}."]
        numbered = [f"{k} is {name!r}" for k, name in enumerate(classes)]
        return [*sentences, f"The largest logit wins. Of the classes, {listed(numbered, 64)}."]


def with_empty_word(network: Network) -> Network:
    """The same network, of which the empty word is claimed too."""
    if NO_START in (provenance := network.provenance).assumed:
        raise InputError("the model's head reads the last letter, so it cannot run the empty word")
    if NO_LEAVES in provenance.assumed:
        raise InputError("the network runs on unfoldings, so it has no empty word")
    assumed = tuple(EMPTY if text == NONEMPTY else text for text in provenance.assumed)
    provenance = replace(provenance, assumed=assumed, empty_word=True)
    return structs.replace(network, provenance=provenance)
