"""At a high rank the checker leaves out the tiny products."""

from fractions import Fraction
from math import prod

import numpy as np
import pytest

from symta.checker.one_hot import blocks, layers
from symta.checker.one_hot.contraction import SHORT, sizeable
from tests.checker import samples
from tests.checker.samples import automaton
from tests.checker.test_last_bits import boxed
from tests.checker.test_rounding import grid_of

RANK = 4


@pytest.mark.parametrize("seed", range(5))
def test_every_product_left_out_is_as_small_as_promised(seed):
    rng = np.random.default_rng(seed)
    high = (1 << rng.integers(0, SHORT + 1, (4, 3))) + rng.integers(-1, 2, (4, 3))
    units, regions = rng.integers(0, 4, (30, 3)), rng.integers(0, 3, (20, 3))
    for bits in range(0, 91, 3):
        for (row, at), kept in np.ndenumerate(sizeable(units, high, regions, bits)):
            product = prod(Fraction(int(x), 2**SHORT) for x in high[units[row], regions[at]])
            assert kept or product <= Fraction(1, 2**bits)
            assert not kept or product * 2**3 > Fraction(1, 2**bits) or not product


def test_only_several_rows_of_one_tuple_each_are_a_list():
    shapes = [(2, 1, 1), (1, 1, 1), (2, 2, 1), (2, 1, 2)]
    found = [blocks.is_list([np.zeros((rows, k)) for k in choices]) for rows, *choices in shapes]
    assert found == [True, False, False, False]


@pytest.mark.parametrize("sparse", [0, 10**6])
@pytest.mark.parametrize("weights", ["small", "large", "crumbs"])
def test_the_sums_are_lower_bounds_and_lose_only_a_few_last_bits(weights, sparse, monkeypatch):
    """Regions are sharp, or wide, or have every unit active. With `sparse` 0, all is sifted."""
    monkeypatch.setattr(layers, "SPARSE", sparse)
    monkeypatch.setattr(blocks, "BLOCK", 300)
    rng, gain = np.random.default_rng(0), 2.0**30 if weights == "large" else 2.0
    certificate = samples.high_order(automaton(0, 3, (0, RANK)), gain, noise=gain, dense=True)
    if weights == "crumbs":
        certificate["network"]["weights"][1] |= {"default": [0] * 5, "values": [-1e-60] * 405}
    high = np.vstack([np.where(np.eye(3), 9, rng.uniform(-16, -6, (3, 3))), np.full((2, 3), 3)])
    low = high - np.array([0, 1, 1, 40, 0])[:, None]
    grid = grid_of(boxed(certificate, zip(low, high, strict=True), [-99, 99], partner=1))
    w, children = grid.regions.setting.network.weights[1], rng.integers(0, 5, (12, RANK))
    children[0] = 4
    layer = layers.ProductLayer(w, layers.columns(w), grid)
    found = layer._listed([*children.T[..., None]])
    assert ("_contract" in vars(layer)) == bool(sparse)
    exact = np.zeros(found.shape, object)
    for at, regions in enumerate(children):
        for c, x in (layer.rising, grid.low), (layer.falling, grid.high):
            products = x.astype(object)[w.tuples, regions].prod(axis=1)[w.rows]
            np.add.at(exact[:, :, at], layer.column, c.astype(object) * products[:, None])
    lost = exact - (found.astype(object) << RANK * SHORT)
    assert lost.min() >= 0 and lost.max() >> RANK * SHORT <= 3**RANK


def test_a_list_cut_down_to_single_rows_pays_for_them_in_full(monkeypatch):
    certificate = samples.high_order(automaton(0, 3, (0, RANK)), 2.0, dense=True)
    grid, spent = grid_of(boxed(certificate, [([0] * 3, [1] * 3)])), []
    grid.spend, w = spent.append, grid.regions.setting.network.weights[1]

    def price(*rows):
        spent.clear()
        lists = [[np.zeros((count, 1), int)] * RANK for count in rows]
        assert sum(len(block[0]) for block in layers.planned(grid, lists, w, 5)) == sum(rows)
        return sum(spent)

    assert price(6) < price(*[1] * 6) / 2
    monkeypatch.setattr(blocks, "BLOCK", 1)
    assert price(6) == price(*[1] * 6)
