"""What a user may ask of `certify`."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, get_args

from symta.checker.arithmetics import Arithmetic
from symta.checker.schema import Conditions, Scope
from symta.errors import InputError
from symta.limits import LEAST_EPS, MAX_SPARE_UNITS, MAX_WEIGHT
from symta.prover.choices import CELLS, DTYPES, ENCODINGS, NONLINEARITIES, SCALINGS, SIGMOIDS

_CHOICES = {
    "encoding": ENCODINGS,
    "scaling": SCALINGS,
    "dtype": DTYPES,
    "activation": SIGMOIDS,
    "claim": get_args(Scope),
    "nonlinearity": NONLINEARITIES,
    "cell": CELLS,
}
_BUILT = ("encoding", "scaling", "gain", "bracket")

DEFAULT_EPS = 0.1  # The widest tolerance of a built network, unless a wider one is asked for.


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of `certify`; docs/certify.md describes them."""

    encoding: str = "biasless"
    scaling: str = "tight"
    activation: str | None = None  # The logistic, unless the weights name another.
    gain: float | None = None
    eps: float | None = None
    weights: Any = None
    claim: Scope | None = None
    dtype: Arithmetic = "float32"
    weight_radius: float = 0.0
    activation_radius: float = 0.0
    bracket: bool = False
    symbols: Sequence[str] | None = None
    outputs: Sequence[str] | None = None
    nonlinearity: str | None = None
    empty_word: bool = False
    effort: float = 1.0
    cell: str | None = None
    spare: int = 0
    dtype_given: bool = False  # If not, a model's own type takes the place of the default.

    @classmethod
    def of(cls, *, dtype: Arithmetic | None = None, **keywords: Any) -> "Options":
        return cls(dtype=dtype or cls.dtype, dtype_given=dtype is not None, **keywords)

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (*choices, getattr(Options, name)):
                raise InputError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")
        for name, least, most, allowed in (
            ("gain", 2.0**-40, MAX_WEIGHT, "positive, from 2^-40 to 2^40"),
            ("eps", LEAST_EPS, 0.5 - 2.0**-54, f"below 1/2, and at least {LEAST_EPS}"),
            ("weight_radius", 0.0, MAX_WEIGHT, "from 0 to 2^40"),
            ("activation_radius", 0.0, 1.0, "from 0 to 1"),
            ("effort", 0.01, 10_000, "from 0.01 to 10,000"),
        ):
            if (value := getattr(self, name)) is not None:
                if not isinstance(value, Real) or not least <= float(value) <= most:
                    raise InputError(f"{name} must be {allowed}, not {value}")
                object.__setattr__(self, name, float(value))
        if not isinstance(self.spare, Integral) or not 0 <= self.spare <= MAX_SPARE_UNITS:
            raise InputError(f"spare must be from 0 to {MAX_SPARE_UNITS:,}, not {self.spare}")
        if self.weights is None and self.cell is None and self.claim == "outputs":
            raise InputError("a built network is proved for all its units; claim needs weights")
        if self.weights is not None:
            self._refuse(
                *_BUILT, "cell", why="is for a network that symta builds, not for given weights"
            )
        else:
            self._refuse("symbols", "outputs", "nonlinearity", why="describes given weights")
        if self.cell is not None:
            self._refuse(*_BUILT, "activation", why="is for the paper's networks, not for a cell")
        else:
            self._refuse("spare", why="goes with cell")

    def _refuse(self, *names: str, why: str) -> None:
        for name in names:
            value, default = getattr(self, name), getattr(Options, name)
            if value is not None and (default is None or value != default):
                raise InputError(f"{name} {why}")

    @property
    def conditions(self) -> list[Conditions]:
        """Every setting in which the claim is to hold."""
        real = Conditions("real", self.weight_radius, self.activation_radius)
        return [real] if self.dtype == "real" else [real, Conditions(self.dtype)]

    @property
    def chooses_gain(self) -> bool:
        return self.weights is None and self.gain is None

    @property
    def seeks_least_gain(self) -> bool:
        return self.scaling in ("tight", "tuned")
