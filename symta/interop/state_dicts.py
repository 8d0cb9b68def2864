"""Read the state dict of stock recurrent layers. It records no forward(), so that is assumed."""

import re
from dataclasses import dataclass
from functools import partial

from symta.errors import InputError
from symta.interop.model import NONEMPTY, Model
from symta.interop.named_arrays import NamedArrays
from symta.networks import cells
from symta.networks.graph import Array, OneHot, Vector, concatenate, zeros
from symta.text import counted, listed

UNITS = {"tanh": cells.TANH, "relu": "relu"}
_STEPS = {"GRU": cells.gru, "LSTM": cells.lstm}
_GATES = {1: "RNN", 3: "GRU", 4: "LSTM"}
_UNSUPPORTED = {
    "_reverse": "a second direction",
    "weight_hr_l0": "a projection",
    "zero_point": "a quantised layer",
}
_RECURRENT = re.compile(r"(.*)weight_hh(_l\d+)?")
_INITIAL = {
    "h": re.compile(r"(.*\.)?(h_?0|hx|(h|hidden)_?init|hidden_?0?|init(ial)?_?(h|hidden|state))"),
    "c": re.compile(r"(.*\.)?(c_?0|cx|(c|cell)_?init|cell_?0|init(ial)?_?(c|cell))"),
}
_EMBEDDING = re.compile(r"(?<![a-z])emb|embed", re.IGNORECASE)
_ENCODER = re.compile(r"(^|\.)(emb|embed|embeddings?|enc|encoder|inp|input)\.weight$")
_WAY_OUT = "a state dict does not record forward(); in Python, pass the module or its layers"


@dataclass(frozen=True)
class _Layer:
    kind: str
    ih: cells.Linear
    hh: cells.Linear
    units: int

    @property
    def parts(self) -> str:
        return "hc" if self.kind == "LSTM" else "h"


def is_recurrent(arrays: NamedArrays) -> bool:
    return any(_RECURRENT.fullmatch(name) for name in arrays)


def read_state_dict(arrays: NamedArrays, nonlinearity: str | None) -> list[Model]:
    """The one reading, or one for each nonlinearity if that is needed and not given."""
    layers = _layers(arrays)
    embedding, head = _ends(arrays, layers)
    start, initial = _start(arrays, layers)
    arrays.finish(f"the stock layers, and {_WAY_OUT}", "symbols", "outputs", "nonlinearity")
    kinds = " and ".join(dict.fromkeys(layer.kind for layer in layers))
    if nonlinearity is not None and "RNN" not in kinds:
        raise InputError(f"nonlinearity is for a plain RNN, and these weights are of a {kinds}")

    def cell(function: str, number: int | None, children: list[Vector]) -> Vector:
        if number is None:
            return start
        x, rest, states = embedding.vector(number) if embedding else OneHot(number), *children, []
        for layer in layers:
            step = _STEPS.get(layer.kind) or partial(cells.rnn, function=function)
            size = layer.units * len(layer.parts)
            states.append(step(layer.ih, layer.hh, x, rest[:size]))
            x, rest = states[-1][: layer.units], rest[size:]
        return concatenate(states)

    def logits(state: Vector) -> Vector:
        top = len(state) - layers[-1].units * len(layers[-1].parts)
        return head(state[top : top + layers[-1].units])

    def model(units: str | None) -> Model:
        letters = f"is its row of {embedding.name!r}" if embedding else "is one-hot"
        stack = listed([layer.hh.weight.name for layer in layers], 8, repr)
        forward = (
            f"The state dict does not record forward(). It is taken to be this: each letter "
            f"{letters}, and passes through {counted(len(layers), f'{kinds} layer')} of "
            f"PyTorch's ({stack}){f' with {units} units' if units else ''}, from {initial}; "
            f"{head.weight.name!r} makes the logits from the last layer's last output."
        )
        inputs = len(embedding.values) if embedding else layers[0].ih.weight.values.shape[1]
        step, assumed = partial(cell, UNITS[units or "tanh"]), (forward, NONEMPTY)
        count = len(head.weight.values)
        return Model(inputs, len(start), step, logits, count, arrays.dtype, assumed, None, units)

    return [model(nonlinearity)] if nonlinearity or "RNN" not in kinds else [*map(model, UNITS)]


def _linear(arrays: NamedArrays, weight: str, bias: str, *shape: int | None) -> cells.Linear:
    matrix = Array(weight, arrays.weights(weight, *shape))
    if not matrix.values.size:
        raise InputError(f"array {weight!r} is empty")
    offsets = Array(bias, arrays.weights(bias, len(matrix.values))) if bias in arrays else None
    return cells.Linear(matrix, offsets)


def _layers(arrays: NamedArrays) -> list[_Layer]:
    """Several layers must be numbered, as in `rnn.weight_hh_l1` or `cells.1.weight_hh`."""
    for mark, what in _UNSUPPORTED.items():
        if found := [name for name in arrays if name.endswith(mark)]:
            raise InputError(f"array {found[0]!r} belongs to {what}, which cannot be judged")
    names = [name for name in arrays if _RECURRENT.fullmatch(name)]
    if len({re.sub(r"\d+", "", name) for name in names}) > 1:
        raise InputError(f"{listed(names, 4, repr)} may be two models, or one: {_WAY_OUT}")
    layers: list[_Layer] = []
    for name in sorted(names, key=lambda name: [*map(int, re.findall(r"\d+", name))]):
        prefix, _, suffix = name.rpartition("weight_hh")
        hh = _linear(arrays, name, f"{prefix}bias_hh{suffix}", None, None)
        rows, n = hh.weight.values.shape
        if rows % n or rows // n not in _GATES:
            raise InputError(f"array {name!r} has the shape {rows, n} of no RNN, GRU or LSTM")
        below = layers[-1].units if layers else None
        ih = _linear(arrays, f"{prefix}weight_ih{suffix}", f"{prefix}bias_ih{suffix}", rows, below)
        depth = int(suffix[2:] or 0)
        is_gap = depth and f"{prefix}weight_hh_l{depth - 1}" not in names
        if is_gap or (ih.bias is None) != (hh.bias is None):
            raise InputError(f"array {name!r} lacks the layer below it, or one of its two biases")
        layers.append(_Layer(_GATES[rows // n], ih, hh, n))
    return layers


def _ends(arrays: NamedArrays, layers: list[_Layer]) -> tuple[Array | None, cells.Linear]:
    """The embedding, if there is one, and the head."""
    width, units = layers[0].ih.weight.values.shape[1], layers[-1].units
    shapes = {name: arrays.shape(name) for name in arrays if name.rpartition(".")[2] == "weight"}
    if not shapes:
        raise InputError("there is no head: no array is a Linear layer's 'weight'")

    def bias(name: str) -> str:
        return name.removesuffix("weight") + "bias"

    def is_embedding(name: str, head: str) -> bool:
        """By its name, or by a shape that no Linear layer could have here."""
        if bias(name) in arrays or shapes[name][1:] != (width,) or shapes[head][1:] != (units,):
            return False
        return bool(_EMBEDDING.search(name)) or width not in (shapes[name][0], shapes[head][0])

    head, *others = shapes
    embedding = None
    if others:
        roles = [pair for pair in [(head, others[0]), (others[0], head)] if is_embedding(*pair)]
        roles = [pair for pair in roles if _EMBEDDING.search(pair[0])] or roles
        if len(others) > 1 or len(roles) != 1:
            raise InputError(
                f"{listed(shapes, 6, repr)} are not plainly one embedding and one Linear head. "
                f"Their order, and any activation between them, are unknown: {_WAY_OUT}"
            )
        table, head = roles[0]
        embedding = Array(table, arrays.weights(table, None, width))
    if _ENCODER.search(head):
        raise InputError(f"by its name, {head!r} comes first, so there is no head: {_WAY_OUT}")
    return embedding, _linear(arrays, head, bias(head), None, units)


def _start(arrays: NamedArrays, layers: list[_Layer]) -> tuple[Vector, str]:
    """The initial state, and the words for it."""
    stored = {}
    for part, pattern in _INITIAL.items():
        name = next(filter(pattern.fullmatch, arrays), None)
        if name is not None and all(part in layer.parts for layer in layers):
            values = arrays.weights(name, *arrays.shape(name))
            if {layer.units * len(layers) for layer in layers} != {values.size}:
                raise InputError(f"array {name!r} is not one initial state for each layer")
            stored[part] = Array(name, values.reshape(len(layers), -1))
    parts = [
        stored[part].vector(k) if part in stored else zeros(layer.units)
        for k, layer in enumerate(layers)
        for part in layer.parts
    ]
    named = " and ".join(f"{part} = {array.name!r}" for part, array in stored.items())
    return concatenate(parts), f"the state with {named}" if stored else "the zero state"
