"""One reading of a model: run it twice under the rules, try the result, and leave it as it was."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from operator import is_
from types import FunctionType
from typing import Any

import numpy as np

from symta.arithmetic.tensors import Tensor, torch
from symta.checker.arithmetics import ROUNDING
from symta.errors import InputError
from symta.interop.model import NONEMPTY, OTHER_START, Model
from symta.interop.tracing.loops import BUILTINS
from symta.interop.tracing.python_state import first_change, is_users, reachable, spelled, summaries
from symta.interop.tracing.recurrence import logits_in
from symta.interop.tracing.refusals import DependsOnLength, Misfit, Unreadable
from symta.interop.tracing.symbolic import Trace, place_of
from symta.networks.evaluate import Evaluator
from symta.structures.dag import Dag, Node
from symta.structures.symbol import word_symbols

_TRIED_SYMBOLS, _TRIED_HEIGHT = 8, 3  # On higher inputs, rounding might grow to look like a fault.

Run = Callable[[Trace, list[Node]], Any]  # The model on one real input. A letter is its number.


def reading(source: Any, name: str, read: Callable[[Trace], Model], run: Run) -> Model:
    values = reachable({"": source})
    stored = {p: x for p, x in values.items() if type(x) in (Tensor, torch.nn.Parameter)}
    paths = sorted(stored, key=lambda path: "_parameters" not in path)
    names = {place_of(stored[p]): spelled(p) for p in paths[::-1] if not stored[p].is_sparse}
    sample = next((stored[p] for p in paths if stored[p].is_floating_point()), torch.zeros(()))
    models, states = [], []
    try:
        with _prepared([*values.values()]):
            for _ in range(2):  # The second run shows a model that remembers its calls.
                models.append(read(trace := Trace(names, sample.dtype, sample.device)))
                states.append(summaries(reachable({"": source})))
                if change := first_change(states[0], states[-1]):
                    raise Unreadable(f"changes {change!r} at each call")
                if not all(torch.equal(*pair) for pair in trace.viewed):
                    raise Unreadable("changes a constant in place after using it")
                if outline(models[0]) != outline(models[-1]):
                    raise Unreadable("computes something else at each call")
                if fault := trace.refusal or trace.doubt:
                    raise fault
        with _prepared([*values.values()]):
            return _tried_out(models[0], trace, run)
    except Unreadable as error:
        fault = trace.refusal or error
    except InputError:
        raise
    except Exception as error:  # The user's code, on a tensor that it may not expect.
        fault = trace.refusal or Misfit(f"fails with {type(error).__name__}: {error}")
    # A batch that has got as far as a recurrence is one that the model is meant for. A word
    # without a batch gets through any stock layer, so that shows nothing.
    named, fits = Unreadable(f"{name} {fault.cause}"), not isinstance(fault, Misfit)
    is_meant = fits and bool(trace.step or (trace.variables and trace.batched))
    named.gravity = is_meant or isinstance(fault, DependsOnLength), fits, len(trace.vectors)
    raise named


def outline(model: Model) -> object:
    """Equal for two readings of the same computation."""
    graph = model.graph
    return repr((graph.cells, graph.head)), {k: w.tobytes() for k, w in graph.weights.items()}


@np.errstate(all="ignore")
def _tried_out(model: Model, trace: Trace, run: Run) -> Model:
    """Disagreement shows code that told its tensors from real ones, or that starts elsewhere.

    Only the latter check is relied on: a claim about the empty word rests on its tolerance.
    """
    numbers = [*map(str, range(model.inputs or 0))]
    letters = [name for k, name in enumerate(numbers) if k not in (model.padding, *model.masked)]
    network = model.over(word_symbols(letters[:_TRIED_SYMBOLS]), numbers)
    evaluator, rng = Evaluator(network), np.random.default_rng(0)
    leaves: list[Node] = [(name, []) for name, rank in network.symbols if not rank]
    inner = [symbol for symbol in network.symbols if symbol.rank]
    tolerance = 8 * ROUNDING[model.dtype or "float32"].u ** 0.5

    def differs(nodes: list[Node]) -> bool:
        z = torch.tensor(evaluator.logits(Dag.from_nodes(nodes, network.symbols))[0])
        z, real = z[-len(model.logits) :], logits_in(run(trace, nodes))
        if trace.result_time is not None and real.numel() > len(z):
            real = real.select(trace.result_time, -1)
        real, most = real.flatten().cpu(), tolerance * (1 + z.abs().max())
        views = z, z.sigmoid(), z.softmax(0), z.log_softmax(0)
        return bool(real.isfinite().all()) and all((real - y).abs().max() > most for y in views)

    for first in range(min(len(inner), _TRIED_SYMBOLS)):
        nodes = leaves.copy()
        for k in first, *rng.integers(len(inner), size=_TRIED_HEIGHT - 1):
            others = rng.integers(len(nodes), size=inner[k].rank - 1).tolist()
            nodes.append((inner[k].name, [len(nodes) - 1, *others]))
            if differs(nodes):
                raise DependsOnLength("computes something else on real tensors than was read")
    # A loop that makes no pass leaves its names as they were, whichever of them are the state.
    with suppress(Exception):  # Most models cannot run the empty word, and fail in their own ways.
        if NONEMPTY in model.assumed and differs(leaves):
            assumed = (OTHER_START if text == NONEMPTY else text for text in model.assumed)
            return replace(model, assumed=(*assumed,))
    return model


@contextmanager
def _prepared(values: list[Any]) -> Iterator[None]:
    """Lends the user's functions our builtins, as torch.fx does, and restores their containers."""
    spaces = [f.__globals__ for f in values if isinstance(f, FunctionType) and is_users(f)]
    lent = [(space, name) for space in spaces for name in BUILTINS if name not in space]
    lent.append((torch.is_tensor.__globals__, "isinstance"))
    owners = (x for x in values if isinstance(x, torch.nn.Module) or is_users(type(x)))
    held = [*values, *(getattr(x, "__dict__", None) for x in owners)]
    dicts = [(x, x.copy()) for x in held if type(x) is dict]
    lists = [(x, x.copy()) for x in held if type(x) is list]
    is_compiled = "torch._dynamo" in sys.modules  # It is slow to import.
    try:
        for space, name in lent:
            space[name] = BUILTINS[name]
        eager = torch.compiler.set_stance("force_eager") if is_compiled else nullcontext()
        with eager, torch.no_grad():
            yield
    finally:
        for space, name in lent:
            space.pop(name, None)
        for entries, saved in dicts:
            if len(entries) != len(saved) or not all(map(is_, entries.values(), saved.values())):
                entries.clear()
                entries.update(saved)
        for items, earlier in lists:
            items[:] = earlier
