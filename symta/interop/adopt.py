"""Users' weights, in any of their forms, as a network."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from symta.automata.machine import Automaton
from symta.errors import InputError, located
from symta.formats.load import AutomatonLike, load
from symta.interop.dense import from_dense
from symta.interop.model import Model
from symta.interop.named_arrays import NamedArrays
from symta.interop.orders import aligned, by_number, named, word_alphabet
from symta.interop.packed import unpack
from symta.interop.state_dicts import RECURRENT, UNITS, flattened, read_state_dict
from symta.interop.weight_files import read_weights
from symta.networks.weights import Network, Provenance
from symta.structures.symbol import Symbol


def adopt(
    weights: Any,
    automaton: AutomatonLike | None,
    *,
    activation: str | None = None,
    readout: str | None = None,
    symbols: Sequence[Any] | None = None,
    outputs: Sequence[str] | None = None,
    nonlinearity: str | None = None,
) -> Network:
    """The network with exactly these weights, with symbols and outputs in the automaton's order.

    docs/models.md lists the forms of `weights`. The keywords say what the weights do not record,
    and may not contradict what they do: `symbols` lists the letters by input number, `outputs` the
    outputs by class number, and `nonlinearity` is a plain RNN's. Each also stands in for a missing
    array of its name. With no automaton, a tree network's `symbols` are Symbols, which have ranks.
    """
    machine = None if automaton is None else load(automaton)
    ranked = [s for s in symbols if type(s) is Symbol] if isinstance(symbols, Sequence) else []
    alphabet = machine.symbols if machine else (*ranked,)
    symbols = None if alphabet and not machine else symbols
    if isinstance(weights, Network):
        if any(said is not None for said in (activation, readout, symbols, outputs, nonlinearity)):
            raise InputError("a network already names its symbols, outputs and activation")
        return aligned(weights, machine)
    is_file = isinstance(weights, str | os.PathLike)
    with located(weights if is_file else None):
        source = read_weights(weights) if is_file else weights
        source = source.judged_arrays() if hasattr(source, "judged_arrays") else source
        arrays = flattened(source if isinstance(source, Mapping) else {})
        letters = arrays.state("symbols", by_number("symbols", symbols))
        classes = arrays.state("outputs", by_number("outputs", outputs))
        recorded = arrays.state("nonlinearity", nonlinearity)
        units = ",".join(recorded) if recorded else activation and "tanh"
        is_stock = "graph" not in arrays and any(map(RECURRENT.fullmatch, arrays))
        if isinstance(source, Mapping) and not is_stock:
            arrays.state("activation", activation)
            arrays.state("readout", readout)
            return aligned(_own(arrays, alphabet, machine), machine)
        alphabet = alphabet or word_alphabet(letters or [])
        if hasattr(source, "as_model"):  # A network of `unfold`.
            models, letters = [source.as_model(alphabet, letters)], None
        elif units not in (None, *UNITS):
            raise InputError(f"unknown nonlinearity {units!r}; choose from {', '.join(UNITS)}")
        elif is_stock:
            models = read_state_dict(arrays, units)
        else:
            models = [_module(source, alphabet, len(letters or alphabet[1:]), units)]
        own = models[0].graph.readout
        if activation not in (None, "tanh", "signed-tanh") or readout not in (None, own):
            raise InputError("activation and readout are for eqs. 4-8, not for a PyTorch model")
        return named(models, alphabet, machine, letters, classes)


def refuse_altered(module: Any, kind: type, weights: str, *methods: str) -> None:
    """One of symta's modules is judged by its weights, so nothing else may shape its results."""
    own = (getattr(getattr(module, f), "__func__", None) is getattr(kind, f) for f in methods)
    if module._forward_hooks or module._forward_pre_hooks or not all(own):
        raise InputError(
            "the module has a hook or a forward() of its own; "
            f"to judge its weights alone, pass its {weights}"
        )


def _own(arrays: NamedArrays, alphabet: tuple[Symbol, ...], automaton: Automaton | None) -> Network:
    """One of symta's own forms."""
    if "nonlinearity" in arrays:
        raise InputError("nonlinearity is for the state dict of a plain RNN")
    is_packed = "entry_values" in arrays or "graph" in arrays
    network = unpack(arrays) if is_packed else from_dense(arrays, alphabet, automaton)
    if not network.states:
        raise InputError("array 'states' is empty: a network needs a state unit")
    provenance = Provenance((*arrays.assumed,), arrays.dtype, network.provenance.empty_word)
    return replace(network, provenance=provenance)


def _module(source: Any, alphabet: tuple[Symbol, ...], inputs: int, units: str | None) -> Model:
    if "torch" not in sys.modules or not (callable(source) or isinstance(source, tuple | list)):
        raise InputError(
            "weights must be a path, a mapping of arrays, a network or a PyTorch model, "
            f"not a {type(source).__name__}"
        )
    from symta.interop.tracing.modules import read_module  # PyTorch is optional.

    model = read_module(source, alphabet, inputs)
    if units and UNITS[units] not in model.graph.activation.split(" and "):
        raise InputError(f"nonlinearity is {units}, but the model has no such units")
    return model
