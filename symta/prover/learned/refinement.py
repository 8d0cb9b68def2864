"""The search for a cover: regions grow until they hold their edges' images, and split if too wide.

A wide region's image gains a remainder that grows as the square of its width, and on a cycle that
runs away. So an edge whose remainder or margin is too poor *fails*: its image is drawn in towards
its real point, and the merges upstream that are most to blame for its width are undone.

On a cycle that barely contracts, wide regions can keep each other wide although narrow ones would
close. While many edges keep failing, all images are therefore drawn in from time to time.
"""

import numpy as np

from symta.arrays import Flags, Floats, Indices, nearest_rows
from symta.checker.cells.forms import diagonal, lengths
from symta.checker.cells.hulls import balls, hulls
from symta.checker.cells.images import Cells, Images, Regions, rows
from symta.checker.cells.obligations import hull_work
from symta.checker.schema import Cover
from symta.prover.learned.landmarks import NONE, Landmarks
from symta.prover.learned.splitting import ball, centres_of, places, splits

CURVATURE = 0.15  # At first, an edge fails if its remainder passes this share of its children.
NEGLIGIBLE = 0.05  # A size that is added to the children's in that test.
DRAWN_IN, DRAWN_FAR = 0.3, 0.03  # What a failing image is scaled by, if many fail and if few do.
ROOM, FLOOR = 0.012, 1e-3  # What a region has to spare, so that growth comes to an end.
PATIENCE = 25  # Rounds without a failure, after which the room has doubled.
OVERSIZE = 1.15  # A region this much larger than its images need is made anew.
NEARER = 0.5  # An edge moves to a region that is this much nearer than its target.
RESTART_ROUNDS, RESTART_GROWTH = 35, 1.4  # Both must pass between restarts.
STRICTER = 0.85  # What a restart multiplies the curvature allowed by.
ROUND_WORK = 600_000
FARTHEST = 2.0**24  # A real vector beyond this is taken to grow for ever.

NO_MARGIN = "a real input leaves too little margin"
UNBOUNDED = "the network's vectors seem to grow without bound, which would overflow any float"
ALONG_ONE_INPUT = "rounding or disturbance alone grows too fast along one input"
FULL = "the certificate has no room for more regions"


class Refinement:
    """Each call of `close` goes on from the regions of the calls before."""

    def __init__(self, cells: Cells, landmarks: Landmarks, most_regions: int) -> None:
        self.cells, self.landmarks, self.most_regions = cells, landmarks, most_regions
        n, m, most_edges = cells.width, len(cells.scales), landmarks.edges_above(most_regions)
        self.regions = Regions(*_table(most_regions, n, m))
        self.images = Images._make([*_table(most_edges, n, m), *np.zeros((3, most_edges))])
        # One more entry, for NONE: the factors' sizes, and the radii of the balls they stand for.
        self.sizes, self.radii = np.zeros((2, most_regions + 1))
        self.loads = np.zeros(most_edges)  # An edge fails if its load passes 1.
        self.changed, self.known = np.zeros(most_regions + 1, bool), 0
        self.work = self.calm = self.rounds = self.restarted = 0
        self.curvature = CURVATURE
        self.obstacle: str | None = None  # Why more work would be wasted.

    def close(self, margin: float, most_work: float) -> bool:
        """Whether every edge has the margin, and lies in its target."""
        while self.work < most_work and self.obstacle is None:
            self.landmarks.expand()
            if not abs(self.landmarks.points).max(initial=0) < FARTHEST:
                self.obstacle = UNBOUNDED
            elif not (self.landmarks.margins > margin).all():
                self.obstacle = NO_MARGIN
            elif self._round(margin):
                return True
        return False

    def reopen(self, cells: Cells) -> None:
        """Go on under other conditions."""
        self.cells, self.known, self.calm = cells, 0, 0

    @property
    def margin(self) -> float:
        needed = ~self.cells.is_silent(self.landmarks.states)
        return float(self.images.margins[: self.known][needed].min(initial=np.inf))

    def cover(self) -> Cover:
        marks, m = self.landmarks, len(self.cells.scales)
        states, low, high, centres, factors = rows(self.regions, np.arange(len(marks)))
        sizes = self.sizes[: len(marks)].copy()
        triangles = (factors[:, *np.tril_indices(m)] / sizes[:, None]).astype(np.float16)
        order = np.lexsort([*marks.children.T[::-1], marks.symbols])
        parts = states, low, high, centres, sizes, triangles.astype(float), marks.targets[order]
        return Cover(self.cells.scales, *parts)

    @np.errstate(all="ignore")
    def _round(self, margin: float) -> bool:
        marks = self.landmarks
        many = (self.loads[: self.known] > 1).sum() > 2 + self.known / 500
        restart = self._restart_is_due(many)
        stale = self.changed[marks.children].sum(axis=1) + restart > 0
        stale[self.known :], self.known, self.changed[:] = True, len(stale), False
        self.work += ROUND_WORK + 100 * self.known
        drawn = DRAWN_IN if many else DRAWN_FAR
        outside = self._evaluate(np.flatnonzero(stale), margin, drawn, restart)
        failing = int((self.loads[: self.known] > 1).sum())
        if not (failing or len(outside) or restart):
            return True
        self.changed[: len(marks)] = restart
        self.calm = 0 if failing else self.calm + 1
        self._route(outside)
        if self.calm < PATIENCE:
            edges = self._into(np.unique(marks.targets[stale]))
            own, groups = np.unique(marks.targets[edges], return_inverse=True)
            radii = balls(*ball(self.images, edges), groups)[1]
            self.changed[own[OVERSIZE * radii < self.radii[own]]] = True
        if failing:
            self._split(failing)
        self.changed[NONE] = False
        if self.obstacle is None and not self.changed.any():
            # Nothing is left to split. The failing edges may yet close if they are let be.
            self.curvature, self.known = 1.5 * self.curvature, 0
            self.obstacle = ALONG_ONE_INPUT if self.curvature > 2 else None
        elif self.obstacle is None:
            self._rebuild(np.flatnonzero(self.changed))
        return False

    def _restart_is_due(self, many: bool) -> bool:
        self.rounds += not self.calm
        grown = len(self.landmarks) > RESTART_GROWTH * self.restarted
        if due := bool(self.rounds > RESTART_ROUNDS and grown and many):
            self.rounds, self.restarted = 0, len(self.landmarks)
            self.curvature = max(STRICTER * self.curvature, CURVATURE / 3)
        return due

    def _evaluate(self, stale: Indices, margin: float, drawn: float, restart: bool) -> Indices:
        """Find the images anew, and return the edges whose targets do not hold them."""
        cells, marks, outside = self.cells, self.landmarks, [stale[:0]]
        for symbol, rank in enumerate(cells.setting.ranks):
            own = stale[marks.symbols[stale] == symbol]
            for edges in (own[k : k + cells.batch] for k in range(0, len(own), cells.batch)):
                self.work += cells.overhead + len(edges) * cells.work
                children = marks.children[edges, :rank]
                images = cells.above(symbol, self.regions, children)
                needed = ~cells.is_silent(images.states)
                load = images.curvature / (self.sizes[children].sum(axis=1) + NEGLIGIBLE)
                load = np.where(images.margins > margin, load / self.curvature * bool(rank), 1.5)
                self.loads[edges] = load = np.where(needed, np.nan_to_num(load, nan=1.5), 0)
                if ((load := np.maximum(load, 2 * restart)) > 1).any():
                    shares = np.where(load > 1, drawn / load, 1)
                    images = _drawn_in(images, marks.points[edges], cells.scales, shares)
                for column, values in zip(self.images, images, strict=True):
                    column[edges] = values
                outside.append(edges[needed & ~self._held(images, marks.targets[edges])])
        return np.concatenate(outside)

    def _held(self, images: Images, targets: Indices) -> Flags:
        """With enough to spare for the checker, which computes in float64."""
        from scipy.linalg.lapack import spotrf  # It takes a tenth of a second to load.

        spare = 2e-5 * (images.high - images.low + 1e-2)
        low, high = self.regions.low[targets] + spare, self.regions.high[targets] - spare
        held = (targets != NONE) & ((low <= images.low) & (images.high <= high)).all(axis=1)
        if len(self.cells.scales) and held.any():
            factors = self.regions.factors[targets := targets[held]]
            gaps = factors @ factors.mT - rows(images, held).about(self.regions.centres[targets])
            diagonal(gaps)[:] -= 3e-6 * self.sizes[targets, None] ** 2
            held[held] = [not spotrf(gap.T, overwrite_a=1, clean=0)[1] for gap in gaps]
        return held

    def _route(self, outside: Indices) -> None:
        """Lead each edge to a much nearer region, unless it founded its own."""
        marks, targets = self.landmarks, self.landmarks.targets
        self.changed[targets[outside]] = True
        outside = outside[~np.isin(outside, marks.founders)]
        kinds = marks.kinds()
        founded = kinds[marks.founders]
        for kind in np.unique(kinds[outside]):
            edges, own = outside[kinds[outside] == kind], np.flatnonzero(founded == kind)
            if not len(own):
                self._found(edges, edges[0])
                continue
            points, centres = places(*ball(self.images, edges)), self._places(own)
            nearest = own[nearest_rows(points, centres)]
            new, old = (lengths(points - self._places(k)) for k in (nearest, targets[edges]))
            moves = (targets[edges] == NONE) | (new < NEARER * old)
            targets[edges[moves]], self.changed[nearest[moves]] = nearest[moves], True
            self.work += 100_000 + (points.size // 10 + 2 * len(edges)) * len(own)

    def _split(self, failing: int) -> None:
        marks = self.landmarks
        edges = np.flatnonzero(marks.targets != NONE)
        most = int(min(len(marks) / 5 + 2, 0.6 * failing + 3 + len(marks) / 100))
        self.work += len(edges) * (12 * self.cells.width + 300) + 60_000 * most
        images, loads = ball(self.images, edges), self.loads[edges]
        for region, members, founder in splits(marks, edges, images, self.radii, loads, most):
            self._found(members, founder)
            self.changed[region] = True

    def _found(self, members: Indices, founder: int) -> None:
        """A new region, to which these edges lead."""
        if (region := len(marks := self.landmarks)) < self.most_regions:
            marks.targets[members], self.changed[region] = region, True
            marks.founders = np.append(marks.founders, founder)
        else:
            self.obstacle = FULL

    def _rebuild(self, chosen: Indices) -> None:
        """Rounded as the certificate will store them."""
        edges = self._into(chosen)
        groups = chosen.searchsorted(self.landmarks.targets[edges])
        self.work += len(edges) * hull_work(self.cells) // 2
        room = ROOM * (1 + self.calm / PATIENCE)
        try:
            regions = hulls(rows(self.images, edges), groups, room, FLOOR)
        except np.linalg.LinAlgError:
            self.obstacle = UNBOUNDED
            return
        self.radii[chosen] = balls(*ball(self.images, edges), groups)[1]
        self.sizes[chosen] = sizes = lengths(lengths(regions.factors)) + np.float32(1e-30)
        unit = regions.factors / sizes[:, None, None]
        split = unit * (2**13 + 1)  # Veltkamp's rounding to float16's bits, which is much faster.
        factors = (split - (split - unit)) * sizes[:, None, None]
        low, high, centres = (part.astype(np.float32) for part in regions[1:4])
        low, high = np.nextafter(low, -np.inf), np.nextafter(high, np.inf)
        rounded: tuple[np.ndarray, ...] = regions.states, low, high, centres, factors
        for column, values in zip(self.regions, rounded, strict=True):
            column[chosen] = values

    def _into(self, regions: Indices) -> Indices:
        return np.flatnonzero(np.isin(self.landmarks.targets, regions[regions != NONE]))

    def _places(self, regions: Indices) -> Floats:
        return places(centres_of(self.regions, regions), self.radii[regions])


def _drawn_in(images: Images, points: Floats, scales: Floats, share: Floats) -> Images:
    def drawn(values: Floats, towards: Floats) -> Floats:
        return towards + (values - towards) * share[:, None]

    return images._replace(
        low=drawn(images.low, points),
        high=drawn(images.high, points),
        centres=drawn(images.centres, points[:, : len(scales)] * scales),
        shapes=images.shapes * share.astype(np.float32)[:, None, None],
        totals=images.totals * share,
    )


def _table(count: int, n: int, m: int) -> tuple[Indices, Floats, Floats, Floats, Floats]:
    """Pages that are never written take no memory."""
    low, high, centres = (np.zeros((count, width)) for width in (n, n, m))
    return np.zeros(count, np.int64), low, high, centres, np.zeros((count, m, m), np.float32)
