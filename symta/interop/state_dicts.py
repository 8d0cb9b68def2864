"""Find the arrays in a checkpoint, and read those of stock recurrent layers.

A state dict records no forward(), so that is assumed.
"""

import re
from argparse import Namespace
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from symta.errors import InputError
from symta.interop.model import ANY_LETTER, LETTER, NONEMPTY, Model, child
from symta.interop.named_arrays import NamedArrays, type_of
from symta.interop.weight_files import DESCRIPTION
from symta.networks import cells
from symta.networks.graph import Array, OneHot, Vector, concatenate, zeros
from symta.structures.symbol import START
from symta.text import counted, listed

UNITS = {"tanh": cells.TANH, "relu": "relu"}
RECURRENT = re.compile(r"(.*)weight_hh(_l\d+)?")
_MODEL = re.compile(rf"weight_hh|^{DESCRIPTION}$")
_WEIGHT = re.compile(r"weight|bias|emb|init|hidden|shadow|start|^[hc]_?[0x]$", re.IGNORECASE)
_STEPS = {"GRU": cells.gru, "LSTM": cells.lstm}
_GATES = {1: "RNN", 3: "GRU", 4: "LSTM"}
_UNSUPPORTED = {
    "_reverse": "a second direction",
    "weight_hr_l0": "a projection",
    "zero_point": "a quantised layer",
}
_INITIAL = {
    "h": re.compile(r"(.*\.)?(h_?0|hx|(h|hidden)_?init|hidden_?0?|init(ial)?_?(h|hidden|state))"),
    "c": re.compile(r"(.*\.)?(c_?0|cx|(c|cell)_?init|cell_?0|init(ial)?_?(c|cell))"),
}
_EMBEDDING = re.compile(r"(?<![a-z])emb|embed", re.IGNORECASE)
_ENCODER = re.compile(r"(^|\.)(emb|embed|embeddings?|enc|encoder|inp|input)\.weight$")
_WAY_OUT = "a state dict does not record forward(); in Python, pass the module or its layers"


def flattened(entries: Mapping[str, Any]) -> NamedArrays:
    """The model's arrays by name, out of a state dict or a checkpoint that holds one.

    A symta module's description is put beside its tensors. Outside the entry that has the
    recurrent layers, a checkpoint may hold anything but further weights.
    """
    tables = dict(_tables(entries, ""))
    models = [key for key, table in tables.items() if any(map(_MODEL.search, table))]
    if len(models) > 1 and any(DESCRIPTION in tables[key] for key in models):
        raise InputError(f"holds several models: {listed(models, 4, repr)}; save one alone")
    if not models or DESCRIPTION in tables[models[0]]:
        found = tables[models[0] if models else ""]
        description = found.pop(DESCRIPTION, {})
        if not isinstance(description, dict) or description.keys() & found.keys():
            raise InputError(f"{DESCRIPTION!r} is not the description of a symta network")
        return NamedArrays(found | description)
    held = [(key, *entry) for key, table in tables.items() for entry in table.items()]
    found = {
        key + name: x
        for key, name, x in held
        if not isinstance(x, Mapping) and (key in models or (_is_array(x) and _WEIGHT.search(name)))
    }
    if all(name.startswith(models[0]) for name in found):
        found = {name.removeprefix(models[0]): x for name, x in found.items()}
    else:  # Of a model that is saved in parts, any array of floats could be one.
        found |= {key + name: x for key, name, x in held if _is_array(x) and "float" in type_of(x)}
    arrays = NamedArrays(found)
    arrays.settings = {
        k + name: x for k, name, x in held if name == "nonlinearity" and type(x) is str
    }
    return arrays


def _is_array(value: Any) -> bool:
    """Or a list of them, as an average of the weights may be kept."""
    return bool(getattr(value[0] if isinstance(value, list) and value else value, "ndim", 0))


def _tables(entries: Mapping[Any, Any], key: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each nested mapping or command line with its path, but for an optimiser's state."""
    try:
        table = {str(name): entries[name] for name in entries}
    except ValueError as error:  # What numpy.load returns reads, and refuses pickles, only now.
        raise InputError(f"an array cannot be read: {error}") from None
    yield key, table
    for name, value in [*table.items()]:
        if isinstance(value, Namespace):  # It holds settings, and no weights.
            value = {option: x for option, x in vars(value).items() if isinstance(x, str)}
        if isinstance(value, Mapping) and "param_groups" not in value and key.count(".") < 3:
            yield from _tables(value, f"{key}{name}.")


class _Layer(NamedTuple):
    kind: str
    ih: cells.Linear
    hh: cells.Linear
    units: int
    parts: str  # Of its state: h, and perhaps c.


def read_state_dict(arrays: NamedArrays, nonlinearity: str | None) -> list[Model]:
    """The one reading, or one for each nonlinearity if that is needed and not given."""
    layers = _layers(arrays)
    embedding, head = _ends(arrays, layers)
    start, initial = _start(arrays, layers)
    arrays.finish(f"the stock layers, and {_WAY_OUT}", "symbols", "outputs", "nonlinearity")
    kinds = " and ".join(dict.fromkeys(layer.kind for layer in layers))
    if nonlinearity is not None and "RNN" not in kinds:
        raise InputError(f"nonlinearity is for a plain RNN, and these weights are of a {kinds}")
    assumed = nonlinearity if "RNN" in kinds else "tanh"
    for key, recorded in arrays.settings.items():
        if assumed and recorded.lower() != assumed:
            raise InputError(
                f"{key!r} says {recorded!r}, but the {kinds} would be judged with {assumed} units; "
                "if that entry is not about them, save the state dict alone"
            )

    def model(units: str | None) -> Model:
        x: Any = embedding.vector(LETTER) if embedding else OneHot(LETTER)
        rest, states, top = child(len(start)), [], layers[-1]
        for layer in layers:
            step = _STEPS.get(layer.kind) or partial(cells.rnn, function=UNITS[units or "tanh"])
            size = layer.units * len(layer.parts)
            states.append(step(layer.ih, layer.hh, x, rest[:size]))
            x, rest = states[-1][: layer.units], rest[size:]
        first = len(start) - len(states[-1])
        logits = head(child(len(start))[first : first + top.units])
        letters = f"is its row of {embedding.name!r}" if embedding else "is one-hot"
        stack = listed([layer.hh.weight.name for layer in layers], 8, repr)
        forward = (
            f"The state dict does not record forward(). It is taken to be this: each letter "
            f"{letters}, and passes through {counted(len(layers), f'{kinds} layer')} of "
            f"PyTorch's ({stack}){f' with {units} units' if units else ''}, from {initial}; "
            f"{head.weight.name!r} makes the logits from the last layer's last output."
        )
        inputs = len(embedding.values) if embedding else layers[0].ih.weight.values.shape[1]
        cell = {START: start, ANY_LETTER: concatenate(states)}
        return Model(cell, logits, arrays.dtype, (forward, NONEMPTY), inputs, nonlinearity=units)

    return [model(nonlinearity)] if assumed else [*map(model, UNITS)]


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
    names = [name for name in arrays if RECURRENT.fullmatch(name)]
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
        layers.append(_Layer(kind := _GATES[rows // n], ih, hh, n, "hc" if kind == "LSTM" else "h"))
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
            values = arrays.weights(name)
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
