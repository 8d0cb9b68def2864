"""Section 4, Boxes: what each region says of a child's activations and their total."""

from fractions import Fraction

import numpy as np

from symta.checker import schema
from symta.checker.exact import LONG, ONE, Array, activations, enclose
from symta.checker.one_hot.bands import Children
from symta.checker.one_hot.slack import Slack
from symta.checker.setting import Rejected, Setting, require


class Regions:
    """A box invariant. Arrays have the regions on their last axis."""

    def __init__(self, setting: Setting, proof: schema.Proof, boxes: schema.Boxes) -> None:
        self.setting, self.boxes, self.margin = setting, boxes, proof.margin
        n, count, name = setting.n, len(boxes.regions), setting.network.activation
        self.labels = np.array([region.label for region in boxes.regions], int)
        self._with_label = groups(self.labels)
        low = np.array([region.low for region in boxes.regions]).reshape(count, n).T
        high = np.array([region.high for region in boxes.regions]).reshape(count, n).T
        require((low <= high).all(), "a region has a low end above its high end")
        self.is_high = np.arange(n)[:, None] == self.labels
        near = np.where(self.is_high, low, -high) < proof.margin
        for unit, region in np.argwhere(near & setting.all_units)[:1].tolist():
            raise Rejected(f"{setting.unit(unit)} is within the margin of 0 in region {region}")
        lows, highs = activations(name, np.stack([low, high]))
        self.low, self.high = lows[0], highs[1]
        self.totals = np.stack([self.low.sum(0), self.high.sum(0)])
        # The signed edges of each unit, then of the pair.
        self.edges = np.vstack([np.stack([low, -high], axis=1), np.zeros((1, 2, count))])
        self.paired = np.array([region.pair is not None for region in boxes.regions], bool)
        for number, region in enumerate(boxes.regions):
            if region.pair is not None:
                self._pair(number, region.label, min(region.pair[0], 0), max(region.pair[1], 0))
        sums = np.maximum(-self.low, self.high).sum(0) if name == "signed-tanh" else self.totals[1]
        self.slack = Slack(proof.claims, n, Fraction(sums.max(initial=ONE), ONE))

    def _pair(self, region: int, label: int, below: float, over: float) -> None:
        """Lemma 2: the label's and the partner's share of the total."""
        setting, two = self.setting, [label, self.boxes.partner]
        usable = two[0] != two[1]
        require(usable and min(two) >= 0 and label < setting.n, f"region {region} can have no pair")
        self.edges[-1, :, region] = below, -over
        least = Fraction(self.edges[label, 0, region])

        def share(sigma: float, end: int) -> int:
            points = (z.as_integer_ratio() for z in (least, Fraction(sigma) - least))
            return sum(enclose(setting.network.activation, *z, LONG)[end] for z in points)

        if least >= 0:
            self.totals[0, region] += max(0, share(below, 0) - self.low[two, region].sum())
        if least >= Fraction(over):
            self.totals[1, region] += min(0, share(over, 1) - self.high[two, region].sum())

    def of(self, label: int) -> Array:
        return self._with_label.get(label, np.zeros(0, int))

    def worst_child(self) -> Children:
        defined, others = self.labels >= 0, np.where(self.is_high, 0, self.high)
        a = Fraction(self.low[self.is_high].min(initial=ONE), ONE)
        s = Fraction(others.sum(0)[defined].max(initial=0), ONE)
        s0 = Fraction(self.totals[1, ~defined].max(initial=0), ONE)
        low = Fraction(min(self.totals[0, defined], default=0), ONE)
        high = Fraction(self.totals[1, defined].max(initial=0), ONE)
        return Children(a, s, s0, (low, high), others.max(axis=1, initial=0))


def groups(keys: Array) -> dict[int, Array]:
    """Each key, with the places where it occurs."""
    order = np.argsort(keys, kind="stable")
    places = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    return {int(keys[group[0]]): group for group in places if group.size}
