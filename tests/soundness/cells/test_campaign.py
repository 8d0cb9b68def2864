"""A short campaign on cells, and evidence that it would expose a checker that is slightly wrong."""

from itertools import product

import numpy as np
import pytest

from symta.checker.arithmetics import ROUNDING
from symta.checker.cells import rules
from symta.checker.cells.forms import Form
from symta.checker.cells.functions import strip
from tests.soundness.adversary import Broken
from tests.soundness.campaign import faults
from tests.soundness.cells.attack import attack
from tests.soundness.cells.campaign import checked_draw, family
from tests.soundness.cells.draws import ARCHITECTURES, ARITHMETICS
from tests.soundness.cells.proofs import INVARIANTS


@pytest.mark.parametrize("seed", range(12))
def test_no_verdict_is_false(seed):
    counts = family(seed)
    assert not faults(counts)
    assert counts["cases"] == 50
    assert counts["proofs accepted"] and counts["proofs rejected"]


@pytest.mark.parametrize(("invariant", "arithmetic"), list(product(INVARIANTS, ARITHMETICS)))
def test_each_invariant_holds_in_each_arithmetic(invariant, arithmetic):
    rng = np.random.default_rng([INVARIANTS.index(invariant), ARITHMETICS.index(arithmetic)])
    for architecture in rng.choice(ARCHITECTURES, 2):
        assert attack(checked_draw(rng, invariant, architecture, arithmetic), rng)


def without(arithmetic, **errors):
    return lambda patch: patch.setitem(
        ROUNDING, arithmetic, ROUNDING[arithmetic]._replace(**errors)
    )


def setting(target, name, value):
    return lambda patch: patch.setattr(target, name, value)


def no_weight_radius(patch):
    patch.setattr(rules.Run, "weight_radius", property(lambda _: 0, lambda *_: None), raising=False)


def half_absorbed(x, key):
    return x._replace(radius=x.radius / 2)


def thin_strip(name, low, high):
    found = strip(name, low, high)
    return found._replace(above=(found.below + 9 * found.above) / 10)


# Each with the seed from which to look, since few draws are tight enough to show the last two.
PLANTED = {
    "no error in storing": ("bfloat16", 0, without("bfloat16", u=0)),
    "activations stored exactly": ("float16", 0, without("float16", u_s=0)),
    "exact float32": ("float32", 0, without("float32", u=0, u_a=0, delta=0)),
    "no weight radius": ("radii", 0, no_weight_radius),
    "no activation radius": ("radii", 0, setting(rules.Run, "disturbed", lambda _, x, radius: x)),
    "linear products": ("real", 0, setting(rules, "crossed", lambda a, b: (0, 0))),
    "a strip a tenth too thin": ("real", 200, setting(rules, "strip", thin_strip)),
    "half a radius absorbed": ("real", 115, setting(Form, "absorbed", half_absorbed)),
}


@pytest.mark.parametrize("fault", PLANTED)
def test_the_oracle_exposes_a_planted_fault(fault, monkeypatch):
    arithmetic, start, plant = PLANTED[fault]
    plant(monkeypatch)
    with pytest.raises(Broken):
        for rng in map(np.random.default_rng, range(start, start + 1000)):
            attack(checked_draw(rng, "cover", "graph", arithmetic), rng)
