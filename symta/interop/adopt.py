"""Users' weights, in any of their forms, as a network for an automaton."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from symta.automata.machine import Automaton
from symta.errors import InputError
from symta.interop.adopt_rnn import from_rnn, is_rnn, rnn_arrays
from symta.interop.axes import aligned, symbol_order
from symta.interop.dense import from_arrays
from symta.interop.named_arrays import NamedArrays
from symta.interop.packed import describe, described_symbols, pack, unpack
from symta.interop.weight_files import DESCRIPTION, read_weights
from symta.networks.dense import columns_of
from symta.networks.weights import Network


def adopt(
    weights: Any,
    automaton: Automaton,
    *,
    activation: str | None = None,
    readout: str | None = None,
    symbols: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
) -> Network:
    """The network with exactly these weights, with symbols and outputs in the automaton's order.

    `weights` is a path (.npz, .pt, .onnx), a mapping of arrays, a Network, a symta module, or a
    tanh torch.nn.RNN with a linear read-out: a pair, a module of those two, or a state dict.
    Units that bear the names of the automaton's states or rules are put in their order too.

    Each keyword stands in for a missing array of its name. For a torch.nn.RNN, `symbols` lists
    the letters by input number (default: the automaton's order) and `outputs` the classes by
    label (default: reject, accept; for a transducer, the automaton's order).
    """
    if isinstance(weights, str | os.PathLike):
        try:
            return adopt(
                read_weights(weights),
                automaton,
                activation=activation,
                readout=readout,
                symbols=symbols,
                outputs=outputs,
            )
        except InputError as error:
            raise type(error)(error.cause, weights) from None
    given = flattened(_arrays(weights))
    for name, names in (("symbols", symbols), ("outputs", outputs)):
        if names is not None:
            if name in given:
                raise InputError(f"the weights already name their {name}")
            given[name] = list(names)
    if is_rnn(given):
        return from_rnn(
            given, automaton, activation, readout, weights if _is_module(weights) else None
        )
    if "entry_values" in given:
        network = aligned(unpack(NamedArrays(given), activation, readout), automaton)
    else:
        if "ranks" in given:  # A dense module lists a name once for each of its ranks.
            ranked = described_symbols(NamedArrays(given))
            symbol_order(ranked, automaton)
            given["symbols"] = list(columns_of(ranked))
            del given["ranks"]
        network = from_arrays(NamedArrays(given), automaton, activation, readout)
    if not network.states:
        raise InputError("array 'states' is empty: a network needs a state unit")
    return network


def flattened(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """A state dict, with the entries of its description beside its tensors."""
    arrays = dict(arrays)
    description = arrays.pop(DESCRIPTION, {})
    if not isinstance(description, dict) or description.keys() & arrays.keys():
        raise InputError(f"{DESCRIPTION!r} is not the description of a symta network")
    return arrays | description


def _arrays(weights: Any) -> Mapping[str, Any]:
    if isinstance(weights, Network):
        return describe(weights) | pack(weights)
    if _is_module(weights):
        return weights.judged_arrays() if hasattr(weights, "judged_arrays") else rnn_arrays(weights)
    if isinstance(weights, Mapping):
        return {name: _entry(weights, name) for name in weights}
    if isinstance(weights, tuple | list) and weights and all(map(_is_module, weights)):
        return rnn_arrays(weights)
    raise InputError(
        "weights must be a path, a mapping of arrays, a network, a PyTorch module or a pair "
        f"(rnn, linear), not a {type(weights).__name__}"
    )


def _entry(arrays: Mapping[str, Any], name: str) -> Any:
    try:
        return arrays[name]
    except ValueError as error:  # What numpy.load returns reads, and refuses pickles, only now.
        raise InputError(f"array {name!r} cannot be read: {error}") from None


def _is_module(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.nn.Module)
