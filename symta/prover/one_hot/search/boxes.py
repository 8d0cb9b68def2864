"""The search for boxes around one-hot vectors: a few regions for each label."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arrays import Floats, Indices
from symta.automata.operations import reachable
from symta.certificates.model import Problem
from symta.checker.schema import Boxes
from symta.prover.one_hot.bounds.architectures import bounds_for
from symta.prover.one_hot.bounds.images import Images, Unruled, enumerated
from symta.prover.one_hot.bounds.pooling import Pooled, divided
from symta.prover.one_hot.bounds.regions import (
    Ranges,
    output_margins,
    ranges_of,
    side_margins,
    signed_bounds_of,
)
from symta.prover.one_hot.bounds.tuples import Tuples, ruled, states_of, unruled
from symta.prover.one_hot.search.closure import (
    SATURATED,
    Closure,
    Goal,
    closure_within,
    is_hopeless,
    padded,
    padding_for,
    shortfall,
)
from symta.prover.one_hot.search.layouts import Layout, cells_in_a_pass

SETTLING_PASSES = 4  # For these the boxes may also shrink, and so forget where they started.
MANY_RULES, FEW_TUPLES = 400, 3  # Under one symbol; and for each label, of those that go first.


@dataclass(frozen=True, eq=False)
class _Source:
    """Images, and how their groups are gathered by label."""

    images: Images
    order: Indices
    starts: Indices
    slots: Indices


class BoxSearch:
    """Each label has a slot, and each slot a region for each slice, empty until it is reached."""

    def __init__(self, problem: Problem, layout: Layout) -> None:
        self.problem, self.layout, self._bounds = problem, layout, bounds_for(problem)
        self.passes, self.cells = 0, cells_in_a_pass(problem, layout)
        automaton, self._slices = problem.automaton, len(layout.cuts) + 1
        reached = reachable(automaton)
        if problem.labelling == "rules":
            usable = [reached[rules.children].all(axis=1) for rules in automaton.rules]
            reached = np.concatenate([np.zeros(0, dtype=bool), *usable])
        self._reachable = np.flatnonzero(reached)
        self._slots = self._reachable
        if not automaton.has_every_rule:
            self._slots = np.union1d(self._reachable, [automaton.sink])
        self._pool, self._apart = divided(problem, layout.partner, layout.closed_form)
        crowded = (k for k in self._apart if len(automaton.rules[k]) > MANY_RULES)
        self._crowded = list(crowded) if layout.closed_form else []
        self._labels = np.repeat(self._slots, self._slices)
        self._last_pass: tuple[list[_Source], Ranges, float, Floats]

    def close(self, gain: float, goal: Goal, near: Closure | None = None) -> Closure | None:
        for start in self._starts(gain, near):
            closed = self._iterate(start, self._first, gain, goal)
            if closed is not None and self._rest:
                closed = self._iterate(closed[0], self._first + self._rest, gain, goal)
            if closed is not None:
                signed, outputs = closed
                margin, boxes = self._margin(signed), self._boxes(signed)
                if closure := closure_within(gain, goal, margin, outputs, boxes):
                    return closure
        return None

    def obstacle(self) -> str:
        (sources, ranges, gain, slack), network = self._last_pass, self.problem.network
        n, names = len(network.states), [*map(repr, network.states), "no state"]

        def worst(images: Images) -> tuple[float, str]:
            signed = np.delete(images.signed_bounds(ranges, gain, slack), n, axis=-1).min(axis=0)
            units, labels, symbols = np.arange(signed.shape[-1]), images.labels, images.symbols
            own = np.where(units < n, labels[:, None], n + images.outputs[:, None]) == units

            def place(k: int) -> str:
                name = repr(network.symbols[symbols[k]].name)
                via = "some letter" if isinstance(images, Pooled) else name
                return f"where {via} leads to {names[labels[k]]}"

            return shortfall(network, np.where(own, signed[:, 0], signed[:, 1]), place)

        otherwise = np.inf, "an output unit could not be kept on its side of 1/2"
        return min([otherwise, *(worst(source.images) for source in sources)])[1]

    @cached_property
    def _first(self) -> list[_Source]:
        """These show most failures, and at less cost: no rule reads the sink."""
        form = self._bounds.closed_form if self.layout.closed_form else None
        closed = [self._source(Unruled(self._bounds, form))] if form else []
        few = (_few(t) if t.symbol in self._crowded else t for t in self._each(ruled, self._apart))
        return self._enumerated(few) + closed + self._pooled(roughly=True)

    @cached_property
    def _rest(self) -> list[_Source]:
        if self.layout.closed_form or self.problem.automaton.has_every_rule:
            blocks = self._each(ruled, self._crowded)
        else:
            blocks = self._each(unruled, self._apart)
        return self._enumerated(blocks) + self._pooled(roughly=False)

    def _each(self, tuples: Callable[..., Tuples], symbols: list[int]) -> Iterator[Tuples]:
        states = states_of(self.problem, self._labels)
        return (tuples(self.problem, symbol, states) for symbol in symbols)

    def _enumerated(self, blocks: Iterator[Tuples]) -> list[_Source]:
        images = enumerated(self._bounds, blocks, self.layout.partner, self.layout.cuts)
        return list(map(self._source, images))

    def _pooled(self, *, roughly: bool) -> list[_Source]:
        if self._pool is None or not len(self._labels):
            return []
        images = Pooled(self._bounds, self._pool, self._labels, self.layout.cuts, roughly=roughly)
        return [self._source(images)]

    def _source(self, images: Images) -> _Source:
        order = np.argsort(images.labels, kind="stable")
        labels, starts = np.unique(images.labels[order], return_index=True)
        return _Source(images, order, starts, np.searchsorted(self._slots, labels))

    def _iterate(
        self, signed: Floats, sources: list[_Source], gain: float, goal: Goal
    ) -> tuple[Floats, float] | None:
        """Boxes that the sources map into themselves, and the margin of the outputs."""
        problem, n = self.problem, len(self.problem.network.states)
        activation = ACTIVATIONS[problem.network.activation]
        sources = [source for source in sources if len(source.order)]
        norm, shortfalls = 0.0, list[float]()
        for step in range(goal.patience):
            self.passes += 1
            ranges = ranges_of(signed, self._labels, self.layout.partner, activation, rough=True)
            if not norm / 1.04 <= max(ranges.norm, 1) <= norm:  # The slack is slow to change.
                norm = 1.02 * max(ranges.norm, 1)
                slack = self._bounds.load.slack(norm, gain, goal.conditions, on_grid=True)
            reached = np.full_like(signed, np.inf)
            by_slot = reached.reshape(len(self._slots), self._slices, 2, n + 1)
            margins = [np.zeros(0), *self._bounds.readout_margins(ranges, gain, goal.conditions)]
            self._last_pass = sources, ranges, gain, slack
            for source in sources:
                images = source.images.signed_bounds(ranges, gain, slack)
                hulls = np.minimum.reduceat(images[:, source.order, :, : n + 1], source.starts, 1)
                places = source.slots, slice(len(images))
                by_slot[places] = np.minimum(by_slot[places], hulls.swapaxes(0, 1))
                margins += output_margins(problem, images[..., n + 1 :], source.images.outputs)
            output_margin = float(np.concatenate(margins, axis=None).min(initial=np.inf))
            margin = float(np.minimum(self._margin(reached), output_margin))
            if not margin > (goal.least_margin if step >= 2 else 0):
                return None
            padding, settling = padding_for(margin), step < SETTLING_PASSES
            wider = padded(reached, padding)
            closed = (reached >= signed + padding / 4).all()
            if closed and not (settling and (signed < wider - 2 * padding).any()):
                return signed, output_margin
            escaping = (reached < signed) & (signed < np.inf)
            shortfalls.append(
                float((signed[escaping] - reached[escaping]).max(initial=0) + padding)
            )
            if is_hopeless(shortfalls, padding, goal):
                return None
            signed = wider if settling else np.minimum(signed, wider)
        return None

    def _margin(self, signed: Floats) -> float:
        return float(np.minimum(*side_margins(signed[..., :-1], self._labels)).min(initial=np.inf))

    def _starts(self, gain: float, near: Closure | None) -> Iterator[Floats]:
        """The regions of a nearby invariant, or one-hot vectors, for the labels that rules give.

        With no invariant nearby, the weights may be wrong on perfect one-hot vectors, which never
        occur. So the boxes are then also grown from nothing.
        """
        n = len(self.problem.network.states)
        signed = np.full((len(self._slots), self._slices, 2, n + 1), np.inf)
        if near is not None and isinstance(near.invariant, Boxes):
            kept = np.isin(near.invariant.labels, self._reachable)
            slots = np.searchsorted(self._slots, near.invariant.labels[kept])
            place = np.minimum(
                np.arange(len(slots)) - np.searchsorted(slots, slots), self._slices - 1
            )
            np.minimum.at(
                signed, (slots, place), signed_bounds_of(near.invariant)[kept] * gain / near.gain
            )
        else:
            z = np.where(np.arange(n + 1) == self._reachable[:, None], SATURATED, -SATURATED)
            start = np.stack([z, -z], axis=1)
            start[..., -1] = -np.inf
            signed[np.searchsorted(self._slots, self._reachable), 0] = start
        yield signed.reshape(len(self._labels), 2, n + 1)
        if near is None:
            yield np.full((len(self._labels), 2, n + 1), np.inf)

    def _boxes(self, signed: Floats) -> Boxes:
        present = ~(signed == np.inf).all(axis=(1, 2))
        low, high, layout = signed[present, 0], -signed[present, 1], self.layout
        return Boxes.of(
            self._labels[present],
            low[:, :-1],
            high[:, :-1],
            np.column_stack([low[:, -1], high[:, -1]]),
            layout.partner,
            layout.cuts,
            layout.closed_form,
        )


def _few(tuples: Tuples) -> Tuples:
    order = np.argsort(tuples.labels, kind="stable")
    labels = tuples.labels[order]
    kept = order[np.arange(len(order)) - np.searchsorted(labels, labels) < FEW_TUPLES]
    return Tuples(tuples.symbol, tuples.children[kept], tuples.labels[kept], tuples.outputs[kept])
