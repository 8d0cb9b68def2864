"""Read a stock torch.nn.RNN and its linear read-out as a first-order network on words."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from symta.arrays import Floats, Indices
from symta.automata.machine import ACCEPTOR_OUTPUTS, Automaton
from symta.checker.architectures import SumWeights
from symta.checker.operations import ARGMAX
from symta.errors import InputError
from symta.interop.axes import places, unnamed_units
from symta.interop.named_arrays import NamedArrays, as_array
from symta.networks.weights import FirstOrderNetwork

_READ = "only one tanh torch.nn.RNN layer and one torch.nn.Linear read-out can be read"
_INITIAL_STATE = re.compile(r"(.*\.)?(h_?0|hx|hidden_?0?|init(ial)?_?(h|hidden|state))")
_PROBES = 12


def is_rnn(arrays: Mapping[str, Any]) -> bool:
    return any("weight_hh" in str(name) for name in arrays)


def rnn_arrays(layers: Any) -> dict[str, Any]:
    """The state dict of a pair of layers, or of a module that holds them and no others."""
    from torch import nn

    if isinstance(layers, Sequence):
        named = [(f"layer{k}", layer) for k, layer in enumerate(layers)]
        arrays = nn.ModuleDict(dict(named)).state_dict()
    else:
        named = [(name, layer) for name, layer in layers.named_modules() if not [*layer.children()]]
        arrays = layers.state_dict() | dict(layers.named_buffers())
    for name, layer in named:
        called = f"{name!r} is a {type(layer).__name__}".removeprefix("'' is ")
        if type(layer) not in (nn.RNN, nn.Linear):
            raise InputError(f"{called}: {_READ}")
        if getattr(layer, "nonlinearity", "tanh") != "tanh":
            raise InputError(f"{called} with {layer.nonlinearity}: {_READ}")
        if layer._forward_hooks or layer._forward_pre_hooks or "forward" in vars(layer):
            raise InputError(f"{called} with a hook, which may change what it computes")
    if not is_rnn(arrays):
        raise InputError(f"there is no recurrent layer: {_READ}")
    if isinstance(layers, Sequence | nn.Sequential) and type(named[0][1]) is nn.Linear:
        raise InputError(f"a Linear comes before the RNN: {_READ}")
    return dict(arrays)


def from_rnn(
    given: Mapping[str, Any],
    automaton: Automaton,
    activation: str | None,
    readout: str | None,
    module: Any = None,
) -> FirstOrderNetwork:
    """`given` is a state dict, where `symbols` and `outputs` may name the inputs and classes."""
    if not automaton.words:
        raise InputError("a torch.nn.RNN reads words, and this automaton reads trees")
    if activation not in (None, "tanh", "signed-tanh"):
        raise InputError(f"a torch.nn.RNN with {activation} is refused: {_READ}")
    arrays = NamedArrays(given)
    rnn, head = _prefixes(given)
    recurrent = arrays.weights(f"{rnn}weight_hh_l0", None, None)
    n = recurrent.shape[1]
    if len(recurrent) != n:
        gated = {3 * n: "a GRU's", 4 * n: "an LSTM's"}.get(len(recurrent), "the wrong")
        raise InputError(f"array '{rnn}weight_hh_l0' has {gated} shape, {recurrent.shape}: {_READ}")
    letters = [symbol.name for symbol in automaton.symbols if symbol.rank]
    order = places("symbols", arrays.names("symbols") if "symbols" in arrays else letters, letters)
    inputs = arrays.weights(f"{rnn}weight_ih_l0", n, len(letters))
    both = [f"{rnn}bias_ih_l0", f"{rnn}bias_hh_l0"]
    biased = any(name in arrays for name in both)
    biases = np.stack([arrays.weights(name, n) for name in both]) if biased else np.zeros((1, n))
    logits = arrays.weights(f"{head}weight", None, n)
    offsets = np.zeros(len(logits))
    if f"{head}bias" in arrays:
        offsets = arrays.weights(f"{head}bias", len(logits))
    rows, signs = _classes(arrays, automaton, f"{head}weight", len(logits))
    for name in filter(_INITIAL_STATE.fullmatch, map(str, given)):
        if arrays.weights(name, *arrays.shape(name)).any():
            raise InputError(
                f"array {name!r} is a nonzero initial state, which the tanh of no float equals "
                "exactly; only a zero initial state can be proved"
            )
    readout = arrays.choice("readout", ["logistic" if len(logits) == 1 else ARGMAX], readout)
    arrays.finish("a one-layer, one-way torch.nn.RNN with a linear read-out")
    if module is not None:
        _confirm_forward(module)

    labels = np.zeros((len(automaton.symbols), n))  # The start leaf gives tanh(0) = 0.
    labels[[symbol.rank == 1 for symbol in automaton.symbols]] = inputs.T[order]
    units, pools = np.indices((n, n)).reshape(2, -1)
    leaf = SumWeights(0, np.zeros((1, n)), units[:0], units[:0], units[:0], np.zeros(0))
    step = SumWeights(1, biases, 0 * units, units, pools, recurrent.ravel())
    return FirstOrderNetwork(
        "signed-tanh",
        readout,
        unnamed_units(n, automaton),
        np.arange(n),
        labels,
        (leaf, step),
        signs[:, None] * logits[rows],
        signs * offsets[rows],
        automaton.symbols,
        automaton.outputs,
    )


def _prefixes(given: Mapping[str, Any]) -> tuple[str, str]:
    """What precedes the names of the recurrent layer's arrays, and of the read-out's."""
    names = list(map(str, given))
    for mark, what in (("_reverse", "a second direction"), ("_l1", "a second layer")):
        if found := next((name for name in names if name.endswith(mark)), None):
            raise InputError(f"array {found!r} belongs to {what}: {_READ}")
    prefixes = []
    for ending, what in (("weight_hh_l0", "recurrent layer"), ("weight", "read-out")):
        found_names = [name for name in names if name.rpartition(".")[2] == ending]
        if len(found_names) != 1:
            cause = f"{' and '.join(map(repr, found_names))} are more than one {what}"
            raise InputError(f"{cause if found_names else f'no {what} has {ending!r}'}: {_READ}")
        prefixes.append(found_names[0].removesuffix(ending))
    return prefixes[0], prefixes[1]


def _classes(
    arrays: NamedArrays, automaton: Automaton, head: str, logits: int
) -> tuple[Indices, Floats]:
    """Each output's logit, and its sign. A single logit z stands for the classes (-z, z)."""
    classes = ACCEPTOR_OUTPUTS[::-1] if automaton.kind == "acceptor" else automaton.outputs
    if "outputs" in arrays:
        classes = arrays.names("outputs")
    order = places("outputs", classes, automaton.outputs)
    if logits == 1 and len(order) == 2:
        return 0 * order, 2.0 * order - 1
    if logits != len(order):
        raise InputError(f"array {head!r} gives {logits} logits for {len(order)} outputs")
    return order, np.ones(logits)


def _confirm_forward(module: Any) -> None:
    """Refuse a forward() that is seen to be more than the read-out of the last state."""
    import torch

    if type(module).forward is torch.nn.Module.forward or type(module) is torch.nn.Sequential:
        return
    rnn = next(layer for layer in module.modules() if isinstance(layer, torch.nn.RNN))
    head = next(layer for layer in module.modules() if isinstance(layer, torch.nn.Linear))
    rng, called = np.random.default_rng(0), False
    words = [torch.tensor(rng.integers(rnn.input_size, size=2 + k)) for k in range(_PROBES)]
    words = [word.to(head.weight.device) for word in words]
    one_hot = torch.eye(rnn.input_size).to(head.weight)
    tolerance = max(1e-5, 8 * torch.finfo(head.weight.dtype).eps)
    with torch.no_grad():
        expected = [head(rnn(one_hot[word])[0]).double() for word in words]
        for call in _calls(module, one_hot):
            try:
                results = [as_array("forward", _first(call(word))).astype(float) for word in words]
            except Exception:  # The user's forward() takes its input in some other way.
                continue
            called = True
            for view in _views(head.out_features):
                wanted = [view(logits).cpu().numpy() for logits in expected]
                if all(_ends_with(*pair, tolerance) for pair in zip(results, wanted, strict=True)):
                    return
    name = f"{type(module).__name__}.forward()"
    if called:
        raise InputError(
            f"{name} differs from the read-out of the RNN's last state, with one-hot letters and "
            "a zero initial state; to judge that network instead, pass the pair (rnn, linear)"
        )
    warnings.warn(f"{name} could not be called; only its two layers are judged", stacklevel=2)


def _calls(module: Any, one_hot: Any) -> Iterator[Callable[[Any], Any]]:
    """The usual ways to pass one word: one-hot or numbered, on either axis, with its length."""
    for encode in (lambda word: one_hot[word], lambda word: word):
        for batch in (lambda x: x[None], lambda x: x[:, None], lambda x: x):
            for lengths in (lambda _: (), lambda word: (word.new_tensor([len(word)]).cpu(),)):
                yield lambda word, e=encode, b=batch, n=lengths: module(b(e(word)), *n(word))  # type: ignore[misc]


def _views(logits: int) -> list[Callable[[Any], Any]]:
    """What a forward() may apply to the logits without changing the answer."""
    if logits == 1:
        return [lambda z: z, lambda z: z.sigmoid()]
    return [lambda z: z, lambda z: z.sigmoid(), lambda z: z.softmax(1), lambda z: z.log_softmax(1)]


def _first(result: Any) -> Any:
    return result[0] if isinstance(result, tuple) else result


def _ends_with(result: Floats, steps: Floats, tolerance: float) -> bool:
    """Whether `result` is the last of `steps`, or all of them."""
    return any(
        result.size == part.size and np.allclose(result.ravel(), part.ravel(), tolerance, tolerance)
        for part in (steps[-1], steps)
    )
