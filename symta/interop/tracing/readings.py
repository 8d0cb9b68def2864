"""One reading of a model: run it twice under the rules, and leave it as it was."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from operator import is_
from types import FunctionType
from typing import Any

from symta.arithmetic.tensors import Tensor, torch
from symta.errors import InputError
from symta.interop.model import Model
from symta.interop.tracing.loops import BUILTINS
from symta.interop.tracing.python_state import first_change, is_users, reachable, spelled, summaries
from symta.interop.tracing.refusals import DependsOnLength, Misfit, Unreadable
from symta.interop.tracing.symbolic import Trace, place_of


def reading(source: Any, name: str, read: Callable[[Trace], Model]) -> Model:
    """The second run shows a model that remembers its calls."""
    values = reachable({"": source})
    stored = {p: x for p, x in values.items() if type(x) in (Tensor, torch.nn.Parameter)}
    paths = sorted(stored, key=lambda path: "_parameters" not in path)
    names = {place_of(stored[p]): spelled(p) for p in paths[::-1] if not stored[p].is_sparse}
    sample = next((stored[p] for p in paths if stored[p].is_floating_point()), torch.zeros(()))
    models, states = [], []
    is_compiled = "torch._dynamo" in sys.modules  # It is slow to import.
    eager = torch.compiler.set_stance("force_eager") if is_compiled else nullcontext()
    with eager, torch.no_grad(), _prepared([*values.values()]):
        for _ in range(2):
            trace = Trace(names, sample.dtype, sample.device)
            try:
                models.append(read(trace))
                states.append(summaries(reachable({"": source})))
                if change := first_change(states[0], states[-1]):
                    raise Unreadable(f"changes {change!r} at each call")
                if not all(torch.equal(*pair) for pair in trace.viewed):
                    raise Unreadable("changes a constant in place after using it")
                if outline(models[0]) != outline(models[-1]):
                    raise Unreadable("computes something else at each call")
                fault = trace.refusal or trace.doubt
            except Unreadable as error:
                fault = trace.refusal or error
            except InputError:
                raise
            except Exception as error:  # The user's code, on a tensor that it may not expect.
                fault = trace.refusal or Misfit(f"fails with {type(error).__name__}: {error}")
            if fault is not None:
                raise _weighed(name, fault, trace)
    return models[0]


def _weighed(name: str, fault: Unreadable, trace: Trace) -> Unreadable:
    """A batch that has got as far as a recurrence is one that the model is meant for.

    A word without a batch gets through any stock layer, so that shows nothing.
    """
    named, fits = Unreadable(f"{name} {fault.cause}"), not isinstance(fault, Misfit)
    is_meant = fits and bool(trace.step or (trace.variables and trace.batched))
    named.gravity = is_meant or isinstance(fault, DependsOnLength), fits, len(trace.vectors)
    return named


def outline(model: Model) -> object:
    """Equal for two readings of the same computation."""
    graph = model.graph
    return repr((graph.cells, graph.head)), {k: w.tobytes() for k, w in graph.weights.items()}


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
    try:
        for space, name in lent:
            space[name] = BUILTINS[name]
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
