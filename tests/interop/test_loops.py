"""Whatever is read of a random loop, with its aliases and lists, is what PyTorch computes."""

import os
import random

import pytest

from symta.errors import InputError
from symta.interop.model import with_empty_word
from tests.interop.oracle import assert_computes, logits_of
from tests.interop.test_modules import H, Parts, at_the_end, given, read

torch = pytest.importorskip("torch")

ANYWHERE = [
    *("@ = @", "@ = @.tanh()", "@ = @ * 0.5 + @ * 0.25", "@ = @.view(1, H)", "@ = @[:, [1, 2, 0]]"),
    *("@ = m.upper(@[None], @[None])[1][0]", "@ = o[:, -1]", "@.relu_()", "@[:, :1].neg_()"),
]
INSIDE = [*ANYWHERE, "@ = m.cell(x[:, t], @)", "@ = o[:, t] * @", "b[:, t] = @", "hs.append(@)"]
AFTER = [*ANYWHERE, "@ = hs[-1]", "@ = m.upper(torch.stack(hs, 1))[1][0]", "o = b", "o.relu_()"]


def random_forward(rng):
    lines = ["hs, b, o = [], m.zeros(1, x.size(1), H), m.gru(x)[0]"]
    lines += ["h, g = m.zeros(1, H), m.h0[0].tanh()"]
    for _ in range(rng.randint(1, 2)):
        inside = [*rng.choices(INSIDE, k=rng.randint(0, 2)), "h = m.cell(x[:, t], @)"]
        lines += ["for t in range(x.size(1)): " + "; ".join(rng.sample(inside, len(inside)))]
        lines += rng.choices(AFTER, k=rng.randint(0, 2))
    text = "\n ".join(["def body(m, x):", *lines, "return m.fc(h + @)"])
    return "".join(rng.choice("hg") if letter == "@" else letter for letter in text)


def test_whatever_is_read_of_a_random_loop_is_right_at_every_length():
    rng, model, count = random.Random(0), Parts(None), 0
    for _ in range(int(os.environ.get("SYMTA_FORWARDS", 20))):
        exec(random_forward(rng), space := {"torch": torch, "H": H})
        model.body = space["body"]
        try:
            network = read(model)
        except InputError:
            continue
        with torch.no_grad():
            assert_computes(network, lambda word: at_the_end(model(given("hot 1T", word)), 2))
        count += 1
    assert count >= 3


@pytest.mark.parametrize("head_reads", ["h", "last"])
def test_the_empty_word_is_claimed_only_where_a_loop_gives_the_head_on_its_start(head_reads):
    def body(m, x):
        h, last = m.h0[0].tanh(), m.zeros(1, H)
        for t in range(x.size(1)):
            h = last = m.cell(x[:, t], h)
        return m.fc(h if head_reads == "h" else last)

    network = read(model := Parts(body))
    assert not network.provenance.empty_word
    if head_reads == "last":
        with pytest.raises(InputError, match="on the empty word, the model does not give"):
            with_empty_word(network)
        return
    wanted = model(given("hot 1T", [0])[:, :0])[0].tolist()
    assert logits_of(with_empty_word(network), []) == pytest.approx(wanted)
