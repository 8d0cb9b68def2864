"""A user's model, whose inputs and classes have numbers: the one form that every reader gives."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs

from symta.checker.arithmetics import Arithmetic
from symta.checker.operations import ARGMAX, Child, Constant
from symta.errors import InputError
from symta.networks.graph import Array, Vector, network_of
from symta.networks.weights import GraphNetwork, Network
from symta.structures.symbol import Symbol

NONEMPTY = "The empty word is left out of the claim; --empty-word puts it in."
NO_START = "The empty word is left out of the claim, since the model has no output before a letter."
OTHER_START = "The empty word is left out of the claim, since the model treats it apart."
NO_LEAVES = "A leaf is an input, so nothing is claimed of its own output."
EMPTY = "The output on the empty word is the head's on the initial state."
NO_EMPTY_WORD = {  # Why --empty-word is refused after each sentence.
    NO_START: "the model's head reads the last letter, so it cannot run the empty word",
    OTHER_START: "on the empty word, the model does not give its head's output on the initial "
    "state, so that word cannot be claimed; let the head read the state that the loop updates",
    NO_LEAVES: "the network runs on unfoldings, so it has no empty word",
}

ANY_LETTER, LETTER = Symbol("<letter>", 1), -1  # Its row or column of a matrix is number LETTER.
_SIGNS = Array("both signs", np.array([[-1.0], [1.0]]))


def child(width: int, position: int = 0) -> Vector:
    """A child's state or, in the logits, the node's own."""
    return Vector(Child((), position), (), width)


def letter_axis(operation: object) -> str | None:
    """Whether it takes the current letter's row or column, if either."""
    axes = ("row", "column") if isinstance(operation, Constant) else ()
    return next((axis for axis in axes if getattr(operation, axis) == LETTER), None)


@dataclass(frozen=True)
class Model:
    """Each symbol's state, and the logits, as expressions in `child`.

    A model of words that numbers its `inputs` has just the symbols START and ANY_LETTER.
    """

    states: Mapping[Symbol, Vector]
    logits: Vector
    dtype: Arithmetic | None
    assumed: tuple[str, ...]
    inputs: int | None = None
    padding: int | None = None  # An input that stands for no letter.
    masked: Collection[int] = ()  # Inputs that may stand for none.
    nonlinearity: str | None = None  # Where the weights do not record it.

    @cached_property
    def graph(self) -> GraphNetwork:
        """The classes are numerals. A single logit z stands for the two classes (-z, z)."""
        states, is_single = self.states, len(self.logits) == 1
        z, readout = (_SIGNS @ self.logits, "logistic") if is_single else (self.logits, ARGMAX)
        classes, width = (*map(str, range(len(z))),), max(map(len, states.values()))
        return network_of((*states,), classes, width, lambda f, _: states[f], lambda _: z, readout)

    def over(self, symbols: Sequence[Symbol], letters: Sequence[str]) -> GraphNetwork:
        """With a cell for each of `symbols`, where `letters` names the inputs by number."""
        if self.inputs is None:
            return self.graph
        (start, step), number = self.graph.cells, {name: k for k, name in enumerate(letters)}
        axes = [*map(letter_axis, step)]

        def cell(name: str) -> Any:
            pairs = zip(step, axes, strict=True)
            return (*(structs.replace(op, **{a: number[name]}) if a else op for op, a in pairs),)

        cells = tuple(cell(name) if rank else start for name, rank in symbols)
        return structs.replace(self.graph, symbols=(*symbols,), cells=cells)


def with_empty_word(network: Network) -> Network:
    """The same network, of which the empty word is claimed too."""
    provenance = network.provenance
    if sentences := NO_EMPTY_WORD.keys() & provenance.assumed:
        raise InputError(NO_EMPTY_WORD[sentences.pop()])
    assumed = tuple(EMPTY if text == NONEMPTY else text for text in provenance.assumed)
    provenance = replace(provenance, assumed=assumed, empty_word=True)
    return structs.replace(network, provenance=provenance)
