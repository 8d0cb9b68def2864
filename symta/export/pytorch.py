"""Ways to get a PyTorch module: from a certificate, from a .pt file, or with random weights."""

import math
import warnings
from typing import Any

from symta.arithmetic.activations import ACTIVATIONS
from symta.arithmetic.tensors import Tensor, torch
from symta.certificates.model import Certificate
from symta.errors import InputError, LimitError, located
from symta.export.certified import Certified, certified
from symta.export.module import NetworkModule
from symta.export.stored import Stored
from symta.files import StrPath
from symta.formats.load import load
from symta.interop.dense import unnamed_units
from symta.interop.named_arrays import HASH, SIGMOIDS
from symta.interop.packed import describe
from symta.interop.weight_files import DESCRIPTION, read_weights
from symta.limits import MAX_DENSE_WEIGHTS
from symta.networks.dense import dense_size, layout
from symta.networks.weights import Network
from symta.prover.precision import PRECISIONS

SMALL_DENSE = 2**22  # Weights.


def to_torch(
    certificate: Certificate | StrPath, dtype: object = None, *, dense: bool | None = None
) -> NetworkModule:
    """Check the certificate, and return its network as a trainable module in a covered type.

    A dense module trains every weight, and is the default where it is small and the proof covers
    its formula. A sparse one trains each unit's default weight and the listed exceptions.
    """
    source = certified(certificate, dtype, runs=True)
    if dense and not source.certificate.network.admits_dense_sums():
        warnings.warn(f"the {source.dtype} proof covers only the sparse module", stacklevel=2)
    return NetworkModule(certified_state(source, dense))


def certified_state(source: Certified, dense: bool | None = None) -> dict[str, Any]:
    network, about = source.certificate.network, {HASH: source.certificate.sha256}
    if dense is None:
        dense = network.admits_dense_sums() and dense_size(network) <= SMALL_DENSE
    return state_dict(network, source.dtype, dense=dense, about=about)


def state_dict(network: Network, dtype: str, *, dense: bool, about: dict) -> dict[str, Any]:
    _refuse_too_many(dense_size(network) if dense else 0)
    stored = Stored.of(network, dense=dense)
    places = {k: torch.tensor(x) for k, x in stored.description.items() if hasattr(x, "dtype")}
    return {DESCRIPTION: describe(network) | about | places} | tensors_of(stored, dtype)


def tensors_of(stored: Stored, dtype: str) -> dict[str, Tensor]:
    nearest, kind = PRECISIONS[dtype].nearest, getattr(torch, dtype)
    return {name: torch.tensor(nearest(w), dtype=kind) for name, w in stored.weights.items()}


def load_module(path: StrPath) -> NetworkModule:
    """Rebuild a module from its saved state dict. Loading runs no code, and proves nothing."""
    with located(path):
        return NetworkModule(read_weights(path))


def random_module(
    automaton: Any,
    units: int,
    architecture: str = "high-order",
    *,
    activation: str = "logistic",
    seed: int | None = None,
) -> NetworkModule:
    """A dense float32 module over the automaton's symbols and outputs, to train from scratch.

    On words, the high-order architecture is the classical second-order network. Biases are zero,
    and weights are normal with deviation min(1, 4 / sqrt(fan-in)), since a sigmoid's slope is 1/4.
    """
    automaton, first_order = load(automaton), architecture == "first-order"
    if not first_order and architecture not in ("high-order", "second-order"):
        raise InputError(f"unknown architecture {architecture!r}; use high-order or first-order")
    if activation not in (choices := [*(ACTIVATIONS if first_order else SIGMOIDS)]):
        raise InputError(f"unknown activation {activation!r}; choose from {', '.join(choices)}")
    if not isinstance(units, int) or units < 1:
        raise InputError(f"units must be a positive integer, not {units!r}")
    shapes = layout(automaton.symbols, units, len(automaton.outputs), first_order=first_order)
    _refuse_too_many(sum(map(math.prod, shapes.values())))
    generator = None if seed is None else torch.Generator().manual_seed(seed)
    slope = 1.0 if activation == "signed-tanh" else 0.25
    state: dict[str, Any] = {}
    for name, shape in shapes.items():
        read = {"X": shape[:2], "V": shape[1:] if first_order else shape[1:-1]}
        fan_in = max(1, math.prod(read.get(name[0], shape[1:-1])))
        deviation = 0.0 if name[0] in "bc" else min(1.0, 1 / (slope * math.sqrt(fan_in)))
        state[name] = deviation * torch.randn(shape, generator=generator, dtype=torch.float32)
    state[DESCRIPTION] = {
        "symbols": [symbol.name for symbol in automaton.symbols],
        "ranks": [symbol.rank for symbol in automaton.symbols],
        "states": list(unnamed_units(units, automaton)),
        "outputs": list(automaton.outputs),
        "activation": activation,
    } | ({"readout": activation if activation in SIGMOIDS else "logistic"} if first_order else {})
    return NetworkModule(state)


def _refuse_too_many(size: int) -> None:
    if size > MAX_DENSE_WEIGHTS:
        raise LimitError(
            f"a dense module would hold {size:,} weights, past the limit of {MAX_DENSE_WEIGHTS:,}"
        )
