"""What a user may ask of `certify`."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, get_args

from symta.checker.arithmetics import Arithmetic
from symta.checker.schema import Conditions, Scope
from symta.errors import InputError
from symta.limits import LEAST_EPS, MAX_WEIGHT
from symta.prover.choices import DTYPES, ENCODINGS, SCALINGS, SIGMOIDS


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

    def __post_init__(self) -> None:
        _one_of("encoding", self.encoding, ENCODINGS)
        _one_of("scaling", self.scaling, SCALINGS)
        _one_of("dtype", self.dtype, DTYPES)
        if self.activation is not None:
            _one_of("activation", self.activation, SIGMOIDS)
        if self.claim is not None:
            _one_of("claim", self.claim, get_args(Scope))
        for name, least, most, allowed in (
            ("gain", 2.0**-40, MAX_WEIGHT, "positive, from 2^-40 to 2^40"),
            ("eps", LEAST_EPS, 0.5 - 2.0**-54, f"below 1/2, and at least {LEAST_EPS}"),
            ("weight_radius", 0.0, MAX_WEIGHT, "from 0 to 2^40"),
            ("activation_radius", 0.0, 1.0, "from 0 to 1"),
        ):
            if (value := getattr(self, name)) is not None:
                if not isinstance(value, Real) or not least <= float(value) <= most:
                    raise InputError(f"{name} must be {allowed}, not {value}")
                object.__setattr__(self, name, float(value))
        if self.weights is None and self.claim == "outputs":
            raise InputError("a built network is proved for all its units; claim needs weights")
        for name in ("encoding", "scaling", "gain", "bracket") if self.weights is not None else ():
            if getattr(self, name) != getattr(Options, name):
                raise InputError(
                    f"{name} is for a network that symta builds, not for given weights"
                )

    @property
    def conditions(self) -> list[Conditions]:
        """Every setting in which the claim is to hold."""
        real = Conditions("real", self.weight_radius, self.activation_radius)
        return [real] if self.dtype == "real" else [real, Conditions(self.dtype)]


def _one_of(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")
