"""Users' weights, in any of their forms, as a network."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from symta.automata.machine import Automaton
from symta.errors import InputError
from symta.formats.load import AutomatonLike, load
from symta.interop.axes import aligned
from symta.interop.dense import from_dense
from symta.interop.model import Model, with_empty_word
from symta.interop.named_arrays import NamedArrays
from symta.interop.orders import by_number, named_alone, named_for, word_alphabet
from symta.interop.packed import unpack
from symta.interop.state_dicts import UNITS, is_recurrent, read_state_dict
from symta.interop.weight_files import flattened, read_weights
from symta.networks.weights import Network, Provenance
from symta.structures.symbol import Symbol


def adopt(
    weights: Any,
    automaton: AutomatonLike,
    *,
    activation: str | None = None,
    readout: str | None = None,
    symbols: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    nonlinearity: str | None = None,
) -> Network:
    """The network with exactly these weights, with symbols and outputs in the automaton's order.

    docs/models.md lists the forms of `weights`. The keywords say what the weights do not record:
    `symbols` lists the letters by input number, `outputs` the outputs by class number, and
    `nonlinearity` is a plain RNN's. Each also stands in for a missing array of its name.
    """
    machine = load(automaton)
    stated = _Stated(symbols, outputs, activation, readout, nonlinearity)
    with _opened(weights) as source:
        found = stated.read(source, machine.symbols, machine)
        if isinstance(found, list):
            return named_for(machine, found, stated.symbols, stated.outputs)
        return aligned(found, machine)


def read_network(
    weights: Any,
    *,
    symbols: Sequence[str] | Sequence[Symbol] | None = None,
    outputs: Sequence[str] | None = None,
    activation: str | None = None,
    nonlinearity: str | None = None,
    empty_word: bool = False,
) -> Network:
    """As `adopt`, with no automaton. For trees, `symbols` lists Symbols, which have ranks.

    Names such as <pad> are inputs that are no letters. Two classes are reject and accept unless
    `outputs` names them; more are numerals.
    """
    ranked = tuple(s for s in symbols or () if isinstance(s, Symbol))
    stated = _Stated(None if ranked else symbols, outputs, activation, None, nonlinearity)
    if isinstance(weights, tuple) and symbols is None:
        raise InputError("symbols= must list the letters, or for trees each (name, rank)")
    with _opened(weights) as source:
        found = stated.read(source, ranked, None)
        if isinstance(found, list):
            found = named_alone(found, ranked, stated.symbols or [], stated.outputs)
        return with_empty_word(found) if empty_word else found


@contextmanager
def _opened(weights: Any) -> Iterator[Any]:
    """A file's contents, whose faults then name the file."""
    if not isinstance(weights, str | os.PathLike):
        yield weights
        return
    try:
        yield read_weights(weights)
    except InputError as error:
        raise type(error)(error.cause, weights) from None


@dataclass
class _Stated:
    """What the user says of the weights. That may not contradict what they record."""

    symbols: Any
    outputs: Any
    activation: str | None
    readout: str | None
    nonlinearity: str | None

    def read(
        self, source: Any, alphabet: tuple[Symbol, ...], automaton: Automaton | None
    ) -> Network | list[Model]:
        """One of symta's own forms, or the readings of a PyTorch model."""
        if isinstance(source, Network):
            if any(value is not None for value in vars(self).values()):
                raise InputError("a network already names its symbols, outputs and activation")
            return source
        source = source.judged_arrays() if hasattr(source, "judged_arrays") else source
        arrays = NamedArrays(flattened(source) if isinstance(source, Mapping) else {})
        self.symbols = arrays.state("symbols", by_number("symbols", self.symbols))
        self.outputs = arrays.state("outputs", by_number("outputs", self.outputs))
        said = arrays.state("nonlinearity", [self.nonlinearity] if self.nonlinearity else None)
        self.nonlinearity = ",".join(said or ()) or None
        if not isinstance(source, Mapping) or (is_recurrent(arrays) and "graph" not in arrays):
            return self._models(source, arrays, alphabet or word_alphabet(self.symbols or []))
        if self.nonlinearity is not None:
            raise InputError("nonlinearity is for the state dict of a plain RNN")
        for name, choice in ("activation", self.activation), ("readout", self.readout):
            arrays.state(name, [choice] if choice else None)
        is_packed = "entry_values" in arrays or "graph" in arrays
        network = unpack(arrays) if is_packed else from_dense(arrays, alphabet, automaton)
        if not network.states:
            raise InputError("array 'states' is empty: a network needs a state unit")
        provenance = Provenance((*arrays.assumed,), arrays.dtype, network.provenance.empty_word)
        return replace(network, provenance=provenance)

    def _models(
        self, source: Any, arrays: NamedArrays, alphabet: tuple[Symbol, ...]
    ) -> list[Model]:
        if (units := self.nonlinearity or (self.activation and "tanh")) not in (None, *UNITS):
            raise InputError(f"unknown nonlinearity {units!r}; choose from {', '.join(UNITS)}")
        if isinstance(source, Mapping):
            models = read_state_dict(arrays, units)
        elif hasattr(source, "as_model"):  # A network of `unfold`.
            models, self.symbols = [source.as_model(alphabet, self.symbols)], None
        elif "torch" in sys.modules and (callable(source) or isinstance(source, tuple | list)):
            from symta.interop.tracing.modules import read_module  # PyTorch is optional.

            models = [read_module(source, alphabet, len(self.symbols or alphabet[1:]))]
            if units and UNITS[units] not in models[0].numbered(1).activation.split(" and "):
                raise InputError(f"nonlinearity is {units}, but the model has no such units")
        else:
            raise InputError(
                "weights must be a path, a mapping of arrays, a network or a PyTorch model, "
                f"not a {type(source).__name__}"
            )
        own = "argmax" if models[0].logits > 1 else "logistic"
        if self.activation not in (None, "tanh", "signed-tanh") or self.readout not in (None, own):
            raise InputError("activation and readout are for eqs. 4-8, not for a PyTorch model")
        return models
