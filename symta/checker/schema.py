"""The certificate file, version 1. docs/certificates.md explains each field."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Arithmetic = Literal["real", "float64", "float32", "float16", "bfloat16"]
Weight = Annotated[float, Meta(ge=-(2.0**40), le=2.0**40)]
Node = tuple[str, list[int]]


class Record(Struct, forbid_unknown_fields=True):
    pass


class Rules(Record):
    children: list[int]  # Row after row, each as long as the symbol's rank.
    targets: list[int]
    outputs: list[int]


class Automaton(Record):
    name: str
    kind: Literal["acceptor", "mealy", "moore"]
    words: bool
    states: list[str]
    symbols: list[tuple[str, int]]
    outputs: list[str]
    state_outputs: list[int]
    sink: int
    rules: list[Rules]


class ProductWeights(Record):
    default: list[Weight]
    count: int
    tuples: list[int]  # `count` rows.
    rows: list[int] | None  # With `units`, null means every (row, unit), row after row.
    units: list[int] | None
    values: list[Weight]


class HighOrder(Record, tag_field="architecture", tag="high-order"):
    activation: str
    states: list[str]
    biases: list[tuple[int, list[Weight]]]  # (rank, biases).
    weights: list[ProductWeights]


class SumWeights(Record):
    rank: int
    biases: list[list[Weight]]
    positions: list[int]
    units: list[int]
    pools: list[int]
    values: list[Weight]


class FirstOrder(Record, tag_field="architecture", tag="first-order"):
    activation: str
    readout: str
    states: list[str]
    pool_of: list[int]
    label_weights: list[list[Weight]]
    weights: list[SumWeights]
    output_weights: list[list[Weight]]
    output_biases: list[Weight]


class Bands(Record, tag_field="kind", tag="bands"):
    floor: float
    caps: list[float]


class Region(Record):
    label: int
    low: list[float]
    high: list[float]
    pair: tuple[float, float] | None


class Boxes(Record, tag_field="kind", tag="boxes"):
    partner: int
    cuts: list[float]
    closed_form: bool
    regions: list[Region]


class Ellipsoid(Record):
    label: int
    centre: list[float]
    shape: list[float]  # The lower triangle of a symmetric matrix, row after row.


class Ellipsoids(Record, tag_field="kind", tag="ellipsoids"):
    regions: list[Ellipsoid]
    targets: list[list[int]]  # For each symbol: where each region goes, or where the leaf lies.


class Claim(Record):
    arithmetic: Arithmetic
    eps: float
    weight_radius: float
    activation_radius: float


class Proof(Record):
    claims: list[Claim]
    margin: float
    invariant: Bands | Boxes | Ellipsoids


class Refutation(Record):
    eps: float
    gain: float | None  # The network refuted is the stored one, rescaled to this gain.
    nodes: list[Node]


class Certificate(Record):
    format: Literal["symta-certificate"]
    version: Literal[1]
    verdict: Literal["proved", "refuted", "undecided"]
    about: dict[str, Any]  # For people. The checker relies on none of it.
    scope: Literal["all-units", "outputs"]
    labelling: Literal["states", "rules"]
    gain: float | None
    automaton: Automaton
    network: HighOrder | FirstOrder
    proofs: list[Proof]
    refutation: Refutation | None
