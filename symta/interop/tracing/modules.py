"""Find how a module, a function or a list of layers takes a word, and read what it computes."""

import inspect
import re
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from symta.arithmetic.tensors import Tensor, torch
from symta.errors import InputError
from symta.interop.model import Model
from symta.interop.tracing.dispatch import Reading
from symta.interop.tracing.layers import one_hot
from symta.interop.tracing.python_state import is_users, reachable
from symta.interop.tracing.readings import outline, reading
from symta.interop.tracing.recurrence import tree_model, word_model
from symta.interop.tracing.refusals import Unreadable
from symta.interop.tracing.symbolic import EACH, Trace
from symta.structures.dag import Node
from symta.structures.symbol import Symbol, is_word_alphabet

nn = torch.nn
_RECURRENT = (nn.RNN, nn.GRU, nn.LSTM, nn.RNNCell, nn.GRUCell, nn.LSTMCell)
_WRAPPERS = ("DataParallel", "DistributedDataParallel", "OptimizedModule")
_STOCK = re.compile("(weight|bias)_[ih]h")
_SHAPES = ((1, "length"), ("length", 1), ("length",))
_WAY_OUT = "To judge its layers alone, pass them in order: weights=(embedding, rnn, head)"


def read_module(source: Any, symbols: tuple[Symbol, ...], inputs: int) -> Model:
    """`inputs` is the expected width of a one-hot letter."""
    while type(source).__name__ in _WRAPPERS and not _is_altered(source):
        source = next(source.children())
    scripted = torch.jit.ScriptModule, torch.ScriptFunction
    if any(isinstance(x, scripted) for x in reachable({"": source}).values()):
        raise InputError("the model uses TorchScript, which cannot be read; pass its Python form")
    is_listed = isinstance(source, tuple | list)
    if is_listed and not all(map(callable, source)):
        raise InputError("a model in parts is a list of layers, or a pair (cell, head)")
    if is_listed and len(source) == 2 and not any(isinstance(x, _RECURRENT) for x in source):
        pair = {"cell": source[0], "head": source[1]}
        read, run = partial(tree_model, symbols=symbols, **pair), partial(_fold, *source)
        return reading(pair, "cell(symbol, *children) or head(state)", read, run)
    if not is_word_alphabet(symbols):
        raise InputError("give a model of trees as weights=(cell, head); see docs/models.md")
    if (layers := source if is_listed else _layers_of(source)) is None:
        return _word_model(source, source, _SHAPES, inputs, None)
    if not any(isinstance(x, _RECURRENT) for x in layers) or isinstance(layers[-1], _RECURRENT):
        raise InputError("the layers must include a recurrent one, and end in a head")
    names = ", ".join(getattr(layer, "__name__", type(layer).__name__) for layer in layers)
    said = f"The model is these layers in this order, from the zero state: {names}."
    return _word_model(source, partial(_in_order, layers), _SHAPES[2:], inputs, said)


def _fold(cell: Any, head: Any, _: Trace, nodes: list[Node]) -> Any:
    states: list[Any] = []
    for name, children in nodes:
        states.append(cell(name, *(states[k] for k in children)))
    return head(states[-1])


def _is_altered(module: Any) -> bool:
    """Whether a call does more than run forward()."""
    own_call = any("__call__" in vars(kind) for kind in type(module).__mro__ if is_users(kind))
    return bool(own_call or module._forward_hooks or module._forward_pre_hooks)


def _layers_of(module: Any) -> list[Any] | None:
    """Of a module that only holds layers, or that is a stock one with a head attached."""
    holders = [kind.forward for kind in (nn.Module, nn.Sequential, *_RECURRENT)]
    if getattr(getattr(module, "forward", None), "__func__", None) not in holders:
        return None
    parts, is_layer = [*module.children()], isinstance(module, _RECURRENT)
    if _is_altered(module) and not is_layer:
        return None
    if isinstance(module, nn.Sequential | nn.ModuleList):
        return [*module] if any(type(part) in _RECURRENT for part in parts) else None
    parts += [module] * is_layer
    roles = [
        [x for x in parts if isinstance(x, role)] for role in (nn.Embedding, _RECURRENT, nn.Linear)
    ]
    layers = [role[0] for role in roles if role]
    if len(layers) < len(parts) or not all(map(_STOCK.match, module._parameters | module._buffers)):
        raise InputError(f"the module has no forward() that orders its parts. {_WAY_OUT}")
    return layers


def _in_order(layers: Sequence[Any], x: Tensor) -> Tensor:
    for layer in layers:
        x = _over_time(layer, x) if isinstance(layer, nn.RNNCellBase) else layer(x)
        x = x[0] if isinstance(layer, nn.RNNBase) and isinstance(x, tuple) else x
    return x


def _over_time(cell: nn.RNNCellBase, x: Tensor) -> Tensor:
    state, outputs = None, []
    for letter in x:
        state = cell(letter, state)
        outputs.append(state[0] if isinstance(state, tuple) else state)
    return torch.stack(outputs)


def _word_model(
    source: Any, call: Any, shapes: Sequence[Any], inputs: int, said: str | None
) -> Model:
    """Every usual way of passing a word is tried. Those that the model takes must agree."""
    name = f"{type(call).__name__}.forward()" if isinstance(call, nn.Module) else "the model"

    def read(width: int, shape: Any, lengths: str | None, trace: Trace) -> Model:
        x = trace.new(np.zeros([1] * len(shape)), "letters", time=shape.index("length"), when=EACH)
        x = one_hot(trace, x, width).like(dtype=trace.dtype) if width else x
        trace.batched = len(shape) > 1
        with Reading(trace):
            result = call(x, **({lengths: trace.new([0], "length")} if lengths else {}))
        letters = "one-hot letters" if width else "input numbers"
        sizes = str((*shape, width) if width else shape).replace("'", "")
        called = (
            f"{name} is run without gradients on one unpadded word, as {letters} in the shape "
            f"{sizes}, {f'its length as {lengths!r}, ' if lengths else ''}and nothing else."
        )
        return word_model(trace, result, said or called)

    def run(width: int, shape: Any, lengths: str | None, trace: Trace, nodes: Any) -> Any:
        x = torch.tensor([int(number) for number, _ in nodes[1:]], device=trace.device).long()
        given = {lengths: torch.tensor([len(x)])} if lengths else {}
        x = x.view([-1 if size == "length" else 1 for size in shape])
        return call(nn.functional.one_hot(x, width).to(trace.dtype) if width else x, **given)

    recurrent = (x for x in reachable({"": source}).values() if isinstance(x, _RECURRENT))
    widths = dict.fromkeys([0, inputs, *[x.input_size for x in recurrent][:1]])
    models, faults = {}, {}
    for way in product(widths, shapes, _lengths(name, getattr(call, "forward", call))):
        try:
            models[way] = reading(source, name, partial(read, *way), partial(run, *way))
        except Unreadable as fault:
            faults[way] = fault
    width, shape, _ = first = next(iter(models), (None, (), None))
    gravest = max(faults.values(), key=lambda fault: fault.gravity, default=None)
    # Without a batch, what the model meant for the axis of time would act on another one.
    is_evaded = len(shape) == 1 and any(
        fault.gravity[1] and way[0] == width and len(way[1]) > 1 for way, fault in faults.items()
    )
    if gravest and (not models or gravest.gravity[0] or is_evaded):
        raise InputError(gravest.cause + ("" if said else f". {_WAY_OUT}"))
    if any(outline(models[way]) != outline(models[first]) for way in models if way[0] == width):
        raise InputError(f"{name} computes different things for different shapes. {_WAY_OUT}")
    return models[first]


def _lengths(name: str, forward: Any) -> list[str | None]:
    """The parameter that takes the word's length, and None if the call can do without one."""
    try:
        _, *others = inspect.signature(forward).parameters.values()
    except ValueError:
        raise InputError(f"{name} takes no word, or is not Python. {_WAY_OUT}") from None
    named = [p for p in others if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    lengths = [p.name for p in named if "len" in p.name][:1]
    needed = [p.name for p in named if p.default is p.empty]
    if unknown := [argument for argument in needed if argument not in lengths]:
        raise InputError(
            f"{name} needs the argument {unknown[0]!r}. Pass a function of the word alone, "
            "such as weights=lambda x: model(x, model.init_hidden(1))"
        )
    return [*lengths] if needed else [*lengths, None]
