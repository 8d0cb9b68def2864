"""Activation functions as data: limits, formula, inverse and rigorous enclosure."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from symta.arithmetic import kernels
from symta.arrays import Floats
from symta.errors import InputError

Formula = Callable[[Any, Any], Any]
Enclosure = Callable[[Floats, Floats], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Activation:
    """A nondecreasing function g, rescaled to (0, 1) where `range` says so.

    `formula(z, library)` and `inverse_formula(x, library)` take exp, log, tanh, atanh, tan, atan
    and pi from `library`: numpy, mpmath, sympy, torch or `balls.ARB`.

    `enclose(lo, hi)` gives float64 bounds on g over each [lo, hi], with infinite and subnormal
    ends, and under flush-to-zero. A NaN end counts as infinite. Where the range is (0, 1), each
    bound is within a relative 2^-46, plus 2^-999, of the exact one.
    """

    name: str
    formula: Formula
    inverse_formula: Formula
    enclose: Enclosure
    limits: tuple[float, float] = (0.0, 1.0)  # The paper's a and b: the limits before rescaling.
    range: tuple[float, float] = (0.0, 1.0)

    @property
    def middle(self) -> float:
        """A unit above this is high."""
        return sum(self.range) / 2

    def value(self, z: Floats) -> Floats:
        """Fast and approximate, in the type of `z`."""
        with np.errstate(over="ignore"):
            return self.formula(z, np)

    def inverse(self, x: Floats) -> Floats:
        with np.errstate(over="ignore", divide="ignore"):
            return self.inverse_formula(np.asarray(x), np)


def _logistic(z: Any, library: Any) -> Any:
    if hasattr(library, "sigmoid"):  # Its gradient survives where exp overflows.
        return library.sigmoid(z)
    return 1 / (1 + library.exp(-z))


def _logit(x: Any, library: Any) -> Any:
    return library.log(x / (1 - x))


def _softsign(z: Any, library: Any) -> Any:
    if hasattr(library, "clip"):  # Floats: keep inf / inf out.
        z = library.clip(z, -(largest := library.finfo(library.result_type(z, 1.0)).max), largest)
    return (1 + z / (1 + abs(z))) / 2


def _hard_sigmoid(z: Any, library: Any) -> Any:
    if hasattr(library, "clip"):  # Floats: the general form would cancel.
        return library.clip((z + 3) / 6, 0, 1)
    return (abs(z + 3) - abs(z - 3) + 6) / 12


def _relu(z: Any, library: Any) -> Any:
    return library.clip(z, 0, None) if hasattr(library, "clip") else (z + abs(z)) / 2


def _enclose_relu(lo: Floats, hi: Floats) -> tuple[Floats, Floats]:
    """A subnormal may compare as zero, so neither end is one."""
    least = 2.0**-1022
    return np.where(lo >= least, lo, 0.0), np.fmin(np.maximum(hi, least), np.inf)


def _enclose_tanh(lo: Floats, hi: Floats) -> tuple[Floats, Floats]:
    """(1 + tanh z) / 2 is the logistic of 2 z, and doubling is exact."""
    cut = kernels.EXPONENTIAL_CUT / 2
    return kernels.enclosure(lambda z: kernels.logistic(2 * z), cut, lo, hi)


def _enclose_signed_tanh(lo: Floats, hi: Floats) -> tuple[Floats, Floats]:
    """Each of the two subtractions rounds by at most 2^-53."""
    lower, upper = _enclose_tanh(lo, hi)
    return np.maximum(2 * lower - 1 - 2.0**-51, -1.0), np.minimum(2 * upper - 1 + 2.0**-51, 1.0)


def _enclose_step(lo: Floats, hi: Floats) -> tuple[Floats, Floats]:
    """A subnormal may compare as zero, so its sign is read from its bit."""
    return np.where((lo >= 0) & ~np.signbit(lo), 1.0, 0.0), np.where(hi < 0, 0.0, 1.0)


_enclose_logistic = partial(kernels.enclosure, kernels.logistic, kernels.EXPONENTIAL_CUT)
_SIGNED, _POSITIVE = (-1.0, 1.0), (0.0, np.inf)
_SIGMOIDS = (
    Activation("logistic", _logistic, _logit, _enclose_logistic),
    Activation(
        "tanh",
        lambda z, library: _logistic(2 * z, library),
        lambda x, library: _logit(x, library) / 2,
        _enclose_tanh,
        _SIGNED,
    ),
    Activation(
        "arctan",
        lambda z, library: (1 + 2 * library.atan(z) / library.pi) / 2,
        lambda x, library: -1 / library.tan(library.pi * x),
        partial(kernels.enclosure, kernels.arctan, kernels.ALGEBRAIC_CUT),
        (-np.pi / 2, np.pi / 2),
    ),
    Activation(
        "softsign",
        _softsign,
        # The denominator is 2 min(x, 1 - x), written so that a tiny x survives.
        lambda x, _: (2 * x - 1) * (1 + abs(2 * x - 1)) / (4 * x * (1 - x)),
        partial(kernels.enclosure, kernels.softsign, kernels.ALGEBRAIC_CUT),
        _SIGNED,
    ),
    Activation(
        "hard-sigmoid",
        _hard_sigmoid,
        lambda x, _: 6 * x - 3,
        partial(kernels.enclosure, kernels.hard_sigmoid, kernels.ALGEBRAIC_CUT),
    ),
    Activation(
        "signed-tanh",
        lambda z, library: library.tanh(z),
        lambda x, library: library.atanh(x),
        _enclose_signed_tanh,
        _SIGNED,
        _SIGNED,
    ),
)
ACTIVATIONS = {activation.name: activation for activation in _SIGMOIDS}

# Eq. 1. It is no sigmoid, so it can be run but not certified; its "inverse" is its jump.
STEP = Activation("step", lambda z, _: 0 * z + (z >= 0), lambda x, _: 0 * x, _enclose_step)
RELU = Activation("relu", _relu, lambda x, _: x, _enclose_relu, _POSITIVE, _POSITIVE)
_NAMED = ACTIVATIONS | {STEP.name: STEP, RELU.name: RELU}


def activation_named(name: str) -> Activation:
    """One of ACTIVATIONS, STEP or RELU."""
    if name not in _NAMED:
        raise InputError(f"unknown activation {name!r}; choose from {', '.join(ACTIVATIONS)}")
    return _NAMED[name]
