"""What a model's Python code can see and change, so that a hidden counter does not go unnoticed."""

import gc
import pickle
import random
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from io import IOBase
from numbers import Number
from queue import Queue, SimpleQueue
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from symta.arithmetic.tensors import Tensor, torch
from symta.interop.tracing.symbolic import Symbolic

_LIBRARIES = {"torch", "numpy", "symta", *sys.stdlib_module_names} - {"__main__"}
_PICKLED = _LIBRARIES - {"torch", "symta"}
_PLAIN = (Number, str, bytes, bytearray, set, type(None), torch.dtype)
_DEEPEST, _LONGEST = 24, 4096

Path = tuple[object, ...]


def reachable(roots: Mapping[str, Any]) -> dict[Path, Any]:
    """Every value within reach, by its path. A value on several paths is entered once."""
    found: dict[Path, Any] = {}
    entered, pending = set(), deque[tuple[Path, Any]](((k,), x) for k, x in roots.items())
    while pending:
        path, value = pending.popleft()
        found[path] = value
        if (id(value) not in entered or isinstance(value, tuple)) and len(path) < _DEEPEST:
            entered.add(id(value))
            pending += (((*path, name), part) for name, part in _parts(value).items())
    return found


def _parts(value: Any) -> Mapping[Any, Any]:
    if _is_container(value):
        if len(value) > _LONGEST:
            return {}
        return value if isinstance(value, dict) else dict(enumerate(value))
    if isinstance(value, MethodType):
        return {"self": value.__self__, "method": value.__func__}
    if isinstance(value, staticmethod | classmethod | property):
        return {"function": value.fget if isinstance(value, property) else value.__func__}
    if isinstance(value, partial):
        return {"function": value.func, "arguments": value.args, **value.keywords}
    if isinstance(value, Queue | SimpleQueue) or hasattr(type(value), "cache_info"):
        return dict(enumerate(gc.get_referents(value)))  # Their contents have no attribute.
    if isinstance(value, FunctionType) and not is_users(value):
        return vars(value)  # A decorator's __wrapped__.
    if isinstance(value, FunctionType):
        code, parts = value.__code__, {"defaults": (value.__defaults__, value.__kwdefaults__)}
        for name, cell in zip(code.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):  # Not assigned yet.
                parts[name] = cell.cell_contents
        return parts | vars(value) | named_by(code, value.__globals__)
    if isinstance(value, type):
        return {k: v for c in value.__mro__[::-1] if is_users(c) for k, v in vars(c).items()}
    if isinstance(value, Tensor):
        return {k: x for k, x in vars(value).items() if k not in Symbolic.__annotations__}
    if isinstance(value, torch.nn.Module) or is_users(type(value)):
        slots = (k for c in type(value).__mro__ for k in vars(c).get("__slots__", ()))
        held = {k: getattr(value, k, None) for k in slots} | getattr(value, "__dict__", {})
        return held | {"class": type(value)}
    return vars(value) if type(value).__name__.endswith("Namespace") else {}


def named_by(code: CodeType, space: Mapping[str, Any]) -> dict[str, Any]:
    """The globals that some code names, also as attributes of the user's own Python modules."""
    found = {name: space[name] for name in code.co_names if name in space}
    for name, module in [*found.items()]:
        if isinstance(module, ModuleType) and is_users(module):
            found |= {f"{name}.{k}": x for k, x in vars(module).items() if k in code.co_names}
    for inner in code.co_consts:
        found |= named_by(inner, space) if isinstance(inner, CodeType) else {}
    return found


def _is_container(value: Any) -> bool:
    """A list of a loop's steps is not opened, since the loop itself answers for it."""
    is_list = isinstance(value, list) and not getattr(value, "added", None)
    return is_list or isinstance(value, tuple | dict | deque)


def is_users(definition: Any) -> bool:
    """Of installed packages, only what defines a forward() counts."""
    space = getattr(definition, "__globals__", vars(definition))
    module = definition.__module__ if isinstance(definition, type) else space.get("__name__")
    is_installed = "site-packages" in str(getattr(sys.modules.get(str(module)), "__file__", ""))
    is_own = not is_installed or "forward" in (definition.__name__, *vars(definition))
    return is_own and str(module).partition(".")[0] not in _LIBRARIES


def summaries(values: Mapping[Path, Any]) -> dict[Path, object]:
    """Equal where code cannot tell two states apart, but for symbolic tensors' entries."""
    states = random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()
    generators: dict[Path, object] = {("the random generator",): pickle.dumps(states)}
    return generators | {path: _summary(value) for path, value in values.items()}


def _summary(value: Any) -> object:
    if isinstance(value, Symbolic):
        return value.kind, value.entries.shape, value.time, value.dtype
    if isinstance(value, Tensor) and value.layout == torch.strided and not value.is_meta:
        data = value.detach().cpu().flatten().contiguous().view(torch.uint8)
        return value.shape, value.dtype, hash(data.numpy().tobytes())
    if isinstance(value, Iterator | random.SystemRandom) and not isinstance(value, IOBase):
        return object()  # It may have advanced.
    if _is_container(value):
        keys, items = ([*value], value.values()) if isinstance(value, dict) else (len(value), value)
        return type(value), keys, len(value) > _LONGEST and hash((*map(id, items),))
    if isinstance(value, FunctionType | BuiltinFunctionType | ModuleType | type):
        return value.__code__ if isinstance(value, FunctionType) else value.__name__
    if isinstance(value, _PLAIN):
        return repr(value)
    is_sealed = type(value).__module__.partition(".")[0] in _PICKLED and not _parts(value)
    if is_sealed or isinstance(value, random.Random | np.ndarray):
        with suppress(Exception):  # A lock or a file cannot be pickled, in any of several ways.
            return hash(pickle.dumps(value))
    return type(value)


def first_change(before: Mapping[Path, object], after: Mapping[Path, object]) -> str | None:
    changed = (path for path in [*after, *before] if before.get(path) != after.get(path))
    return next(map(spelled, changed), None)


def spelled(path: Path) -> str:
    """As in a state dict."""
    return ".".join(str(k) for k in path if k not in ("", "_modules", "_parameters", "_buffers"))
