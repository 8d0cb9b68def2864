"""Users' weights, in any of their forms, as a network."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from symta.automata.machine import Automaton
from symta.errors import InputError, located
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

Alphabet = tuple[Symbol, ...]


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
    stated = symbols, outputs, activation, readout, nonlinearity
    return _read(weights, machine, machine.symbols, *stated)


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
    stated = None if ranked else symbols, outputs, activation, None, nonlinearity
    network = _read(weights, None, ranked, *stated)
    return with_empty_word(network) if empty_word else network


def _read(source: Any, automaton: Automaton | None, alphabet: Alphabet, *stated: Any) -> Network:
    """What the user states of the weights may not contradict what they record."""
    if isinstance(source, str | os.PathLike):
        with located(source):
            return _read(read_weights(source), automaton, alphabet, *stated)
    if isinstance(source, Network):
        if any(value is not None for value in stated):
            raise InputError("a network already names its symbols, outputs and activation")
        return aligned(source, automaton) if automaton else source
    source = source.judged_arrays() if hasattr(source, "judged_arrays") else source
    arrays = NamedArrays(flattened(source) if isinstance(source, Mapping) else {})
    symbols, outputs, activation, readout, nonlinearity = stated
    symbols = arrays.state("symbols", by_number("symbols", symbols))
    outputs = arrays.state("outputs", by_number("outputs", outputs))
    units = ",".join(arrays.state("nonlinearity", nonlinearity and [nonlinearity]) or ())
    if isinstance(source, Mapping) and ("graph" in arrays or not is_recurrent(arrays)):
        arrays.state("activation", activation and [activation])
        arrays.state("readout", readout and [readout])
        return _read(_own(arrays, alphabet, automaton), automaton, alphabet)
    over = alphabet or word_alphabet(symbols or [])
    if hasattr(source, "as_model"):  # A network of `unfold`.
        models, symbols = [source.as_model(over, symbols)], None
    else:
        models = _models(source, arrays, over, symbols or [], units or (activation and "tanh"))
    own = "argmax" if models[0].logits > 1 else "logistic"
    if activation not in (None, "tanh", "signed-tanh") or readout not in (None, own):
        raise InputError("activation and readout are for eqs. 4-8, not for a PyTorch model")
    if automaton:
        return named_for(automaton, models, symbols, outputs)
    return named_alone(models, over, symbols or [], outputs)


def _own(arrays: NamedArrays, alphabet: Alphabet, automaton: Automaton | None) -> Network:
    """One of symta's own forms."""
    if "nonlinearity" in arrays:
        raise InputError("nonlinearity is for the state dict of a plain RNN")
    is_packed = "entry_values" in arrays or "graph" in arrays
    network = unpack(arrays) if is_packed else from_dense(arrays, alphabet, automaton)
    if not network.states:
        raise InputError("array 'states' is empty: a network needs a state unit")
    provenance = Provenance((*arrays.assumed,), arrays.dtype, network.provenance.empty_word)
    return replace(network, provenance=provenance)


def _models(
    source: Any, arrays: NamedArrays, alphabet: Alphabet, letters: list[str], units: str | None
) -> list[Model]:
    """The readings of a PyTorch model."""
    if units not in (None, *UNITS):
        raise InputError(f"unknown nonlinearity {units!r}; choose from {', '.join(UNITS)}")
    if isinstance(source, Mapping):
        return read_state_dict(arrays, units)
    if "torch" not in sys.modules or not (callable(source) or isinstance(source, tuple | list)):
        raise InputError(
            "weights must be a path, a mapping of arrays, a network or a PyTorch model, "
            f"not a {type(source).__name__}"
        )
    from symta.interop.tracing.modules import read_module  # PyTorch is optional.

    model = read_module(source, alphabet, len(letters or alphabet[1:]))
    if units and UNITS[units] not in model.numbered(1).activation.split(" and "):
        raise InputError(f"nonlinearity is {units}, but the model has no such units")
    return [model]
