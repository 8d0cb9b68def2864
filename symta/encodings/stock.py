"""A word automaton as one stock PyTorch layer and a linear read-out (the paper's section 3.3).

A unit is high after one of its letters is read in one of its source states. The paper has a unit
for each rule; here rules with one target and output share a unit where they fill such a rectangle.
The start state has no unit: it is the one in which all are low, as they are in the zero state.
A tanh unit is low at -1 instead, so further units, which are 1 after any letter, make up for that.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Floats, Indices
from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.runs import Moves
from symta.errors import LimitError
from symta.interop.adopt import adopt
from symta.limits import MAX_STOCK_UNITS
from symta.networks.weights import Network, Provenance

NAMES = (
    *(f"rnn.{name}_l0" for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")),
    *("readout.weight", "readout.bias"),
)
Names = tuple[str, ...]
_Label = tuple[int, int]  # A state and an output.
_Pairs = list[tuple[int, int]]
_logistic = ACTIVATIONS["logistic"].value
_SHARE = 4  # How many low tanh units one constant unit makes up for.
_SQUASH = 4.0  # A GRU's unit is tanh(_SQUASH r).


class _Kind(NamedTuple):
    low: float
    high: float
    response: Callable[[Floats], list[Floats]]  # h, and any c, for the input z of eq. 7.
    # Each gate takes z, is open or shut by its biases, or multiplies r by _SQUASH.
    gates: tuple[str, ...]


KINDS = {
    "rnn": _Kind(-1, 1, lambda z: [np.tanh(z)], ("z",)),
    "gru": _Kind(0, 1, lambda z: [np.tanh(_SQUASH * _logistic(z))], ("z", "shut", "squash")),
    "lstm": _Kind(
        0, 0.75, lambda z: [(c := _logistic(z)) * np.tanh(c), c], ("z", "shut", "open", "z")
    ),
}


class Scale(NamedTuple):
    """z is `top` at the high unit and at least `step` less at the others, give or take `noise`."""

    weight: float
    step: float
    top: float
    noise: float


@dataclass(frozen=True, eq=False)
class StockEncoding:
    """Each unit tests the earlier state, and then each class tests the output.

    A test's result, 0 or 1, is `usual` plus its row of `reads` at the high unit, if there is one.
    """

    kind: _Kind
    states: Indices  # The start state, then each unit's target.
    letters: Floats  # (units, letters).
    reads: Floats
    usual: Floats

    @classmethod
    def of(cls, automaton: Automaton, cell: str, classes: list[int]) -> "StockEncoding":
        start, edges = _edges(automaton)
        # A Mealy machine's start has no output, so it may stand for any one.
        again = (label for label in edges if label[0] == start[0])
        first = start if start[1] != UNDEFINED else next(again, start)
        units = [
            (label, *r) for label in edges if label != first for r in _rectangles(edges[label])
        ]
        _limit(len(units))
        units = units or [(first, frozenset(), frozenset())]  # A layer cannot be empty.
        states, outputs = np.array([first, *(label for label, _, _ in units)]).T
        tests = [np.isin(states, [*sources]) for _, sources, _ in units]
        passes = np.array([*tests, *(outputs == y for y in classes)], float)
        numbers = np.arange(len(automaton.symbols) - 1)
        letters = np.array([np.isin(numbers, [*own]) for _, _, own in units], float)
        return cls(KINDS[cell], states, letters, passes[:, 1:] - passes[:, :1], passes[:, 0])

    @property
    def _constants(self) -> int:
        return int(np.ceil(abs(self.kind.low * self.reads.sum(axis=1)).max() / _SHARE))

    def scale(self, lead: float, room: float, pad: Callable[[Floats], Floats]) -> Scale | None:
        """The least at which errors leave `room` of the noise, and the right logit has `lead`."""
        kind, fan_in = self.kind, abs(self.reads).sum(axis=1).max()
        for weight in np.arange(1, 24 + 2 * lead, 0.5).tolist():
            step = weight * (kind.high - kind.low)
            for top, noise in product(np.arange(0, step, 0.5).tolist(), room + np.arange(1, 5) / 4):
                scale = Scale(weight, step, top, noise)
                nominal = np.array([kind.low, kind.high, 1])
                off, on, one = abs(self._ranges(scale, pad)[0] - nominal[:, None]).max(axis=1)
                error = weight * (on + fan_in * (off - kind.low * one))
                if error + room <= noise and step - 2 * noise >= lead + 0.5:
                    return scale
        return None

    def _ranges(self, scale: Scale, pad: Callable[[Floats], Floats]) -> Floats:
        """For h and any c, the ends of a low, a high and a constant unit."""
        _, step, top, noise = scale
        z = [[-np.inf, top - step + noise], [top - noise, top + noise], [step - noise, np.inf]]
        ends = np.array(self.kind.response(np.array(z)))
        return ends + pad(ends) * [-1, 1]

    def weights(self, scale: Scale, spare: int) -> dict[str, Floats]:
        """The state dict. Spare units get small seeded weights, and only the logits read them."""
        (n, inputs), (weight, step, top, _) = self.letters.shape, scale
        fixed, rng = n + self._constants, np.random.default_rng(0)
        units, owed = _limit(fixed + spare), -self.kind.low * self.reads.sum(axis=1, keepdims=True)
        shares = np.sign(owed) * np.clip(abs(owed) - _SHARE * np.arange(fixed - n), 0, _SHARE)
        tests = weight * np.hstack([self.reads, shares, np.zeros((len(owed), spare))])
        tests[n:, fixed:] = rng.uniform(-1, 1, (len(tests) - n, spare)) / (8 * max(spare, 1))
        blocks = []
        for gate in self.kind.gates:
            W, U, b, c = (np.zeros((units, width)) for width in (inputs, units, 1, 1))
            if gate == "z":
                W[:n], U[:n] = step * (self.letters - 1), tests[:n]
                b[:n], b[n:], c[:n, 0] = top, step, step * (self.usual[:n] - 1)
            else:
                b[:], c[:] = {"shut": (-step, -step), "open": (step, 0), "squash": (0, _SQUASH)}[
                    gate
                ]
            for array, most in (W, 1 / 2), (U, 1 / units), (b, 1 / 8), (c, 1 / 8):
                array[fixed:] = rng.uniform(-most, most, array[fixed:].shape)
            blocks.append((W, U, b[:, 0], c[:, 0]))
        arrays = [*map(np.concatenate, zip(*blocks, strict=True)), tests[n:], step * self.usual[n:]]
        return {name: array + 0.0 for name, array in zip(NAMES, arrays, strict=True)}

    def boxes(
        self, scale: Scale, spare: int, pad: Callable[[Floats], Floats]
    ) -> tuple[Indices, Floats, Floats]:
        """The invariant: states and ends for the zero vector, for no high unit, and for each."""
        n, ranges = len(self.letters), self._ranges(scale, pad)
        level = np.hstack([np.eye(n + 1, n, -1, int), np.full((n + 1, self._constants), 2)])
        # A spare unit's gates stay below 0.9, which bounds its c.
        free = [np.tile([-most, most], (n + 1, spare, 1)) for most in (1.25, 16)]
        ends = np.hstack([np.hstack([own[level], free[k]]) for k, own in enumerate(ranges)])
        zero = pad(np.zeros((1, *ends.shape[1:]))) * [-1, 1]
        low, high = np.moveaxis(np.vstack([zero, ends]), 2, 0)
        return np.append(self.states[0], self.states), low, high


def stock_network(
    automaton: Automaton, cell: str, weights: dict[str, Floats], symbols: Names, outputs: Names
) -> Network:
    """The state dict, read as a user's would be, but with nothing assumed."""
    units = "tanh" if cell == "rnn" else None
    network = adopt(weights, automaton, symbols=symbols, outputs=outputs, nonlinearity=units)
    return replace(network, provenance=Provenance(symbols=symbols, outputs=outputs))


def _edges(automaton: Automaton) -> tuple[_Label, dict[_Label, _Pairs]]:
    """The start, and for each label the reachable pairs of a state and a letter that lead to it."""
    moves, ranks = Moves(automaton), [symbol.rank for symbol in automaton.symbols]
    state, _, output = moves(ranks.index(0), np.empty((1, 0), np.int64))[:, 0].tolist()
    everywhere = np.arange(len(automaton.states))[:, None]
    tables = np.array([moves(k, everywhere)[::2] for k in np.flatnonzero(ranks).tolist()])
    edges, met = defaultdict[_Label, _Pairs](list), {state, UNDEFINED}
    for source in (pending := [state] * (state != UNDEFINED)):
        for letter, (target, answer) in enumerate(tables[..., source].tolist()):
            if target != UNDEFINED:
                edges[target, answer].append((source, letter))
            if target not in met:
                met.add(target)
                pending.append(target)
        _limit(len(edges) - 1)
    return (state, output), edges


def _rectangles(pairs: _Pairs) -> list[tuple[frozenset[int], frozenset[int]]]:
    """Disjoint products of sources and letters that make up the pairs: by rows, or by columns."""

    def by_first(pairs: _Pairs) -> Iterator[tuple[frozenset[int], frozenset[int]]]:
        seconds, firsts = defaultdict(set), defaultdict(set)
        for first, second in pairs:
            seconds[first].add(second)
        for first, own in seconds.items():
            firsts[frozenset(own)].add(first)
        return ((frozenset(own), shared) for shared, own in firsts.items())

    by_letter = [(b, a) for a, b in by_first([(b, a) for a, b in pairs])]
    return min(by_letter, list(by_first(pairs)), key=len)


def _limit(units: int) -> int:
    if units > MAX_STOCK_UNITS:
        raise LimitError(
            f"a stock layer would need more than the limit of {MAX_STOCK_UNITS:,} units; "
            "minimise the automaton, or build the paper's network"
        )
    return units
