"""Users' weights, in any of their forms, as a network."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace

from symta.automata.machine import ACCEPTOR_OUTPUTS
from symta.errors import InputError
from symta.formats.load import AutomatonLike, load
from symta.interop.axes import aligned
from symta.interop.dense import dense_symbols, from_dense
from symta.interop.model import Model, with_empty_word
from symta.interop.named_arrays import NamedArrays
from symta.interop.orders import Names, by_number, named_for, one_for_each_input
from symta.interop.packed import unpack
from symta.interop.state_dicts import UNITS, is_recurrent, read_state_dict
from symta.interop.weight_files import flattened, read_weights
from symta.networks.weights import GraphNetwork, Network, Provenance
from symta.structures.symbol import START, Symbol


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
    with _opened(weights) as source:
        stated = _Stated(source, symbols, outputs, activation, readout, nonlinearity)
        if models := stated.models(machine.symbols):
            return named_for(machine, models, stated.symbols, stated.outputs)
        return aligned(stated.network(lambda a: from_dense(a, machine.symbols, machine)), machine)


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
    with _opened(weights) as source:
        stated = _Stated(
            source, None if ranked else symbols, outputs, activation, None, nonlinearity
        )
        letters = stated.symbols or []
        used = [name for name in letters if name and name[0] + name[-1] != "<>"]
        alphabet = ranked or (START, *(Symbol(name, 1) for name in used))
        if models := stated.models(alphabet):
            network: Network = _named(models, alphabet, letters, stated.outputs)
        else:
            network = stated.network(lambda a: from_dense(a, ranked or dense_symbols(a), None))
        return with_empty_word(network) if empty_word else network


def _named(
    models: list[Model], alphabet: tuple[Symbol, ...], letters: Names, classes: Names | None
) -> GraphNetwork:
    model = models[0]
    if len(models) > 1:
        raise InputError("say whether the units are tanh or relu (--nonlinearity)")
    if model.inputs is not None:
        letters = one_for_each_input(model, letters)
    usual = ACCEPTOR_OUTPUTS[::-1] if model.classes == 2 else map(str, range(model.classes))
    classes = [*usual] if classes is None else classes
    if not len(set(classes)) == len(classes) == model.classes:
        raise InputError(f"--output-order (outputs=) must have {model.classes} different names")
    if len(set(alphabet)) < len(alphabet):
        raise InputError("--symbol-order (symbols=) repeats a name")
    outputs = ACCEPTOR_OUTPUTS if {*classes} == {*ACCEPTOR_OUTPUTS} else (*classes,)
    return model.network(alphabet, outputs, [] if model.inputs is None else letters, classes)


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


class _Stated:
    """Weights, with what the user says of them. That may not contradict what they record."""

    def __init__(
        self,
        source: Any,
        symbols: Any,
        outputs: Any,
        activation: str | None,
        readout: str | None,
        nonlinearity: str | None,
    ) -> None:
        if hasattr(source, "judged_arrays"):
            source = source.judged_arrays()
        self.arrays = NamedArrays(flattened(source) if isinstance(source, Mapping) else {})
        said = self.arrays.state("nonlinearity", [nonlinearity] if nonlinearity else None)
        self.source, self.nonlinearity = source, ",".join(said or ()) or None
        if self.nonlinearity not in (None, *UNITS):
            raise InputError(f"unknown nonlinearity {self.nonlinearity!r}; choose from tanh, relu")
        self.symbols = self.arrays.state("symbols", by_number("symbols", symbols))
        self.outputs = self.arrays.state("outputs", by_number("outputs", outputs))
        self.activation, self.readout = activation, readout

    def models(self, alphabet: tuple[Symbol, ...]) -> list[Model]:
        """The readings of a PyTorch model. There are none of symta's own forms."""
        units = self.nonlinearity or (self.activation and "tanh")
        if is_recurrent(self.arrays) and "graph" not in self.arrays:
            models = read_state_dict(self.arrays, units)
        elif isinstance(self.source, Mapping | Network):
            return []
        elif hasattr(self.source, "as_model"):  # A network of `unfold`.
            models, self.symbols = [self.source.as_model(alphabet, self.symbols)], None
        else:
            models = [_read_module(self.source, alphabet, len(self.symbols or alphabet[1:]))]
            used = models[0].numbered(1).activation.split(" and ")
            if units and UNITS[units] not in used:
                raise InputError(f"nonlinearity is {units}, but the model has no such units")
        own = "argmax" if models[0].logits > 1 else "logistic"
        if self.activation not in (None, "tanh", "signed-tanh") or self.readout not in (None, own):
            raise InputError("activation and readout are for eqs. 4-8, not for a PyTorch model")
        return models

    def network(self, dense: Callable[[NamedArrays], Network]) -> Network:
        arrays = self.arrays
        if isinstance(self.source, Network):
            if self.symbols or self.outputs or self.nonlinearity or self.activation or self.readout:
                raise InputError("a network already names its symbols, outputs and activation")
            return self.source
        if self.nonlinearity is not None:
            raise InputError("nonlinearity is for the state dict of a plain RNN")
        for name, said in ("activation", self.activation), ("readout", self.readout):
            arrays.state(name, [said] if said else None)
        network = unpack(arrays) if {"entry_values", "graph"} & {*arrays} else dense(arrays)
        if not network.states:
            raise InputError("array 'states' is empty: a network needs a state unit")
        provenance = Provenance((*arrays.assumed,), arrays.dtype, network.provenance.empty_word)
        return replace(network, provenance=provenance)


def _read_module(source: Any, alphabet: tuple[Symbol, ...], inputs: int) -> Model:
    if "torch" not in sys.modules or not (callable(source) or isinstance(source, tuple | list)):
        raise InputError(
            "weights must be a path, a mapping of arrays, a network or a PyTorch model, "
            f"not a {type(source).__name__}"
        )
    from symta.interop.tracing.modules import read_module  # PyTorch is optional.

    return read_module(source, alphabet, inputs)
