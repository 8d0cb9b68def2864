"""At a high rank the checker leaves out the tiny products."""

import random
from fractions import Fraction
from math import prod

import numpy as np
import pytest

import symta
from symta.checker.one_hot import layers
from symta.checker.one_hot.blocks import blocks_of, tuples
from symta.checker.one_hot.contraction import SHORT, sizeable
from symta.checker.one_hot.regions import Regions
from symta.checker.one_hot.settings import HighOrderSetting


@pytest.fixture(scope="module")
def certificate():
    """Each rule has a twin that differs in one child, so some foreign products are not tiny."""
    rng, table = random.Random(0), {f"a{q}": q for q in range(12)}
    for _ in range(20):
        children = rng.choices(range(12), k=10)
        table |= {("f", *children, last): rng.randrange(12) for last in rng.sample(range(12), 2)}
    return symta.certify(symta.from_table(table, accepting=[0, 1]))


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


def test_the_sums_are_lower_bounds_and_lose_only_a_few_last_bits(certificate):
    setting, proof = HighOrderSetting(certificate.checked.certificate), certificate.proofs[0]
    regions, f = Regions(setting, proof, proof.invariant), setting.ranks.index(11)
    grid, w = (
        layers.Grid(regions, [regions.slack.high_order(setting, f)], pow),
        setting.network.weights[f],
    )
    layer, (block,) = layers.ProductLayer(w, layers.columns(w), grid), blocks_of(regions, f)
    found = layer._listed(block)
    assert "_contract" not in vars(layer)  # It was sifted.
    exact = np.zeros(found.shape, object)
    for at, children in enumerate(tuples(block)):
        for c, x in (layer.rising, grid.low), (layer.falling, grid.high):
            products = x.astype(object)[w.tuples, children].prod(axis=1)[w.rows]
            np.add.at(exact[:, :, at], layer.column, c.astype(object) * products[:, None])
    lost = exact - (found.astype(object) << 11 * SHORT)
    assert lost.min() >= 0 and lost.max() >> 11 * SHORT <= 3 * 11 * 2
