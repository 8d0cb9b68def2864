"""A module is read as the function that PyTorch runs at every length, or refused by name."""

import functools
import itertools
import os
import queue
import random
from fractions import Fraction
from functools import partial
from types import ModuleType

import numpy as np
import pytest
from scipy.special import expit, log_softmax, softmax

from symta.errors import InputError
from symta.interop.adopt import adopt
from tests.interop.oracle import LAST_B, assert_computes

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
pack, unpack = nn.utils.rnn.pack_padded_sequence, nn.utils.rnn.pad_packed_sequence

H = 3
OWN = ModuleType("own")  # A Python module of the user's.
read = partial(adopt, automaton=LAST_B, symbols=["a", "b"])


class Parts(nn.Module):
    """Layers for any forward() below. Each takes one-hot letters or their embedding."""

    def __init__(self, body):
        super().__init__()
        torch.manual_seed(0)
        self.body = body
        self.emb, self.drop = nn.Embedding(2, 2), nn.Dropout(0.5)
        self.rnn, self.relu = nn.RNN(2, H), nn.RNN(2, H, nonlinearity="relu", bias=False)
        self.gru = nn.GRU(2, H, batch_first=True)
        self.lstm = nn.LSTM(2, H, 2, batch_first=True, dropout=0.3)
        self.upper, self.both = nn.GRU(H, H, batch_first=True), nn.GRU(2, 1, bidirectional=True)
        self.cell, self.lstm_cell = nn.GRUCell(2, H), nn.LSTMCell(2, H)
        self.cells = nn.ModuleList([nn.RNNCell(2, H), nn.RNNCell(H, H, nonlinearity="relu")])
        self.ih, self.hh, self.joint = nn.Linear(2, H), nn.Linear(H, H), nn.Linear(2 + H, H)
        self.fc, self.one = nn.Linear(H, 2), nn.Linear(H, 1)
        self.mlp = nn.Sequential(
            nn.Linear(H, 5), nn.ReLU(inplace=True), nn.Dropout(), nn.Linear(5, 2)
        )
        self.h0, self.W = nn.Parameter(torch.randn(2, 1, H)), nn.Parameter(torch.randn(H, H))
        self.double().eval()

    def forward(self, x):
        return self.body(self, x)

    def zeros(self, *shape):
        return torch.zeros(*shape, dtype=torch.float64)


class WithLengths(Parts):
    def forward(self, x, lengths):
        return self.body(self, x, lengths)


def cell_loop(m, x):
    h = m.zeros(x.size(0), H)
    for t in range(x.size(1)):
        h = m.cell(m.emb(x[:, t]), h)
    return m.fc(h)


def lstm_loop_from_none(m, x):
    state, outputs = None, []
    for letter in m.emb(x):
        state = m.lstm_cell(letter, state)
        outputs.append(m.fc(state[0]))
    return torch.stack(outputs)


def stacked_cells(m, x):
    states = [m.h0[k].expand(len(x), -1) for k in range(2)]
    for _, step in enumerate(m.emb(x).unbind(1)):
        for k, cell in enumerate(m.cells):
            step = states[k] = cell(step, states[k])
    return m.one(states[-1]).squeeze(-1)


def loop_after_loop(m, x):
    x = m.emb(x)
    for cell in m.cells:
        h, outputs = None, []
        for t in range(len(x)):
            h = cell(x[t], h)
            outputs.append(h.unsqueeze(0))
        x = torch.cat(outputs, dim=0)
    return m.fc(outputs[-1])


def preallocated(m, x):
    outputs, h = m.zeros(x.size(0), x.size(1), H), m.W.data.new(x.size(0), H).fill_(0.5)
    for t in range(x.size(1)):
        outputs[:, t] = h = m.cell(x[:, t], h)
    return m.fc(outputs)


def leaky(m, x):
    h = x.new_zeros(x.shape[0], H)
    for step in x.transpose(0, 1):
        h = 0.9 * h + 0.1 * torch.tanh(m.ih(step) + m.hh(h) + h @ m.W)
    return m.fc(h)


def stacked_by_hand(m, x):
    h, outputs = m.zeros(x.size(0), H), []
    for t in range(x.size(1)):
        outputs.append(h := torch.tanh(x[:, t] @ m.ih.weight.T + h @ m.W))
    return m.fc(torch.stack(outputs, dim=1)[:, -1])


def gated_by_hand(m, x):
    h = torch.tanh(m.h0[0])
    for step in x.split(1, dim=1):
        z = torch.sigmoid(m.joint(torch.cat([step[:, 0], h], dim=1)))
        h = (1 - z) * h + z * m.ih(step.squeeze(1)).tanh()
    return m.fc(h)


def output_from_the_letter(m, x):
    h = m.zeros(1, H)
    for t in range(x.size(0)):
        mixed = m.joint(torch.cat((x[t], h), 1))
        h, output = mixed.tanh(), m.fc(mixed)
    return output


def layer_by_steps(m, x):
    state = None
    for t in range(x.size(1)):
        out, state = m.lstm(x[:, t : t + 1], state)
    return m.fc(out[:, -1])


def column_vectors(m, x):
    h = m.zeros(H)
    for letter in x:
        h = torch.tanh(m.W @ h + m.ih.weight @ m.emb(letter))
    return m.fc.weight[0] @ h


def flattened_steps(m, x):
    out = m.lstm(m.emb(x))[0].contiguous().view(-1, H)
    return torch.sigmoid(m.one(m.drop(out))).view(x.size(0), -1)[:, -1], None


def scattered(m, x):
    hot = m.zeros(x.size(0), x.size(1), 2)
    hot.scatter_(2, x.unsqueeze(-1), 1)
    return m.fc(m.gru(hot)[1][0])


def remembered(m, x):
    assert x.dim() == 3 and x.size(1) > 0
    m.hidden = (m.zeros(2, len(x), H), m.zeros(2, len(x), H))
    out, m.hidden = m.lstm(x, m.hidden)
    return {"logits": m.fc(out[:, x.size(1) - 1, :])}


def residual(m, x):
    low = m.gru(x)[0]
    high = m.upper(m.drop(low))[0]
    high += low
    return m.fc(high).permute(0, 2, 1)


def chunked(m, x):
    h = None
    for step in x.chunk(x.size(1), dim=1):
        print(step.shape)
        h = m.cell(step.squeeze(1), h)
    return F.linear(input=h, weight=m.fc.weight).view_as(m.zeros(2))


# Each forward(), with the shape in which it takes a word: ids or one-hot, and T among the axes.
READ = {
    "last output": ("hot 1T", lambda m, x: m.fc(m.gru(x)[0][:, -1, :])),
    "time first": ("hot T1", lambda m, x: m.fc(m.rnn(x)[0][-1])),
    "relu": ("hot T1", lambda m, x: m.one(m.relu(x.double())[1].squeeze(0))),
    "last layer": ("ids 1T", lambda m, x: m.mlp(m.lstm(m.drop(m.emb(x)))[1][0][-1])),
    "memory": ("ids 1T", lambda m, x: m.fc(m.lstm(m.emb(x))[1][1][0])),
    "one_hot": ("ids 1T", lambda m, x: m.fc(m.gru(F.one_hot(x, 2).double())[1]).squeeze()),
    "eye": ("ids 1T", lambda m, x: m.fc(m.rnn(torch.eye(2)[x.t()].to(m.W))[0])),
    "permuted": ("ids 1T", lambda m, x: m.fc(m.rnn(m.emb(x).permute(1, 0, 2))[1][-1])),
    "one word": ("ids T", lambda m, x: m.fc(m.rnn(m.emb(x).view(len(x), 1, -1))[0][-1])),
    "unbatched": ("hot T", lambda m, x: m.fc(m.gru(x.unsqueeze(0))[0][0, -1])),
    "learned start": ("hot 1T", lambda m, x: m.fc(m.gru(x, m.h0[:1].repeat(1, len(x), 1))[1])),
    "from ones": ("hot 1T", lambda m, x: m.one(m.gru(x, m.zeros(1, len(x), H) + 1)[1])),
    "unsigned": ("hot 1T", lambda m, x: m.fc(m.gru(x)[1]) - torch.tensor([1, 0]).byte()),
    "negated": ("hot 1T", lambda m, x: -m.one(m.gru(x)[1][0])),
    "shifted": ("hot 1T", lambda m, x: (m.one(m.gru(x)[1][0]) - 0.3) / 2),
    "swapped": ("hot 1T", lambda m, x: m.fc(m.gru(x)[1][0])[:, [1, 0]]),
    "difference": ("hot 1T", lambda m, x: torch.sub(*m.fc(m.gru(x)[1][0]).unbind(1))),
    "summed layers": ("hot 1T", lambda m, x: m.fc(m.lstm(x)[1][0].sum(0))),
    "skip": ("hot 1T", lambda m, x: m.fc(m.joint(torch.cat([x, m.gru(x)[0]], -1)))),
    "softmax": ("hot 1T", lambda m, x: m.fc(m.gru(x)[0][:, -1].relu()).softmax(1), softmax),
    "log_softmax": ("hot 1T", lambda m, x: F.log_softmax(m.fc(m.gru(x)[0]), -1), log_softmax),
    "sigmoid": ("hot 1T", lambda m, x: m.one(m.gru(x)[0]).squeeze().sigmoid(), expit),
    "flattened steps": ("ids 1T", flattened_steps, expit),
    "scattered": ("ids 1T", scattered),
    "remembered": ("hot 1T", remembered),
    "residual": ("hot 1T", residual),
    "cell loop": ("ids 1T", cell_loop),
    "loop from None": ("ids T1", lstm_loop_from_none),
    "stacked cells": ("ids 1T", stacked_cells),
    "loop after loop": ("ids T1", loop_after_loop),
    "preallocated": ("hot 1T", preallocated),
    "leaky": ("hot 1T", leaky),
    "stacked by hand": ("hot 1T", stacked_by_hand),
    "gated by hand": ("hot 1T", gated_by_hand),
    "output from the letter": ("hot T1", output_from_the_letter),
    "layer by steps": ("hot 1T", layer_by_steps),
    "chunked": ("hot 1T", chunked),
    "first of the batch": ("hot 1T", lambda m, x: m.fc(m.gru(x)[0][0][-1])),
    "column vectors": ("ids T", column_vectors),
}


def at_the_end(result, classes):
    result = result["logits"] if isinstance(result, dict) else result
    return (result[0] if isinstance(result, tuple) else result).flatten()[-classes:]


def given(form, word):
    x = torch.tensor(word).view({"1T": (1, -1), "T1": (-1, 1), "T": (-1,)}[form[4:]])
    return F.one_hot(x, 2).double() if "hot" in form else x


@pytest.mark.parametrize("name", READ)
def test_a_forward_is_read_as_pytorch_runs_it(name):
    form, body, *view = READ[name]
    model = Parts(body)
    network, before = read(model), set(vars(model))
    classes = 1 if network.readout == "logistic" else 2

    def logits(word):
        result = model(given(form, word))
        return result[0, :, -1] if name == "residual" else at_the_end(result, classes)

    assert "hidden" not in before and not {"range", "len"} & set(globals())
    assert network.provenance.dtype == "float64"
    assert not any("derives" in text for text in network.provenance.assumed)
    assert_computes(network, logits, *view)


def packed(m, x, lengths):
    steps = pack(m.emb(x), lengths.cpu(), batch_first=True, enforce_sorted=False)
    return m.fc(m.lstm(steps)[1][0][-1])


def gathered(m, x, lengths):
    out, _ = unpack(m.gru(pack(m.emb(x), lengths.tolist(), batch_first=True))[0], batch_first=True)
    return m.fc(out.gather(1, (lengths - 1).view(-1, 1, 1).expand(-1, 1, H)).squeeze(1))


def sorted_by_length(m, x, lengths):
    lengths, order = lengths.sort(0, descending=True)
    out, counts = unpack(m.rnn(pack(m.emb(x[order]).transpose(0, 1), lengths))[0])
    return m.fc(out[counts - 1, torch.arange(len(order))])[order.argsort()]


def indexed(m, x, lengths):
    return m.fc(m.gru(m.emb(x))[0][torch.arange(x.size(0)), (lengths - 1).clamp(min=0)])


def listed(m, x, lengths):
    out = m.gru(m.emb(x))[0]
    return m.fc(torch.stack([out[k, n - 1] for k, n in enumerate(lengths)]))


def by_rows(m, x, lengths):
    out = m.gru(m.emb(x))[0]
    return m.fc(torch.stack([out[k, lengths[k] - 1] for k in range(len(x))]))


def masked(m, x, lengths):
    h = g = m.zeros(len(x), H)
    for t in range(lengths.max().item()):
        live = (t < lengths).unsqueeze(1)
        h = torch.where(live, m.cell(m.emb(x[:, t]), h), h)
        h = torch.where(live, other=-h, input=h)
        g = live.double() * m.cells[1](h, g) + (1 - live.double()) * g
    return m.fc(g)


@pytest.mark.parametrize(
    "body", [packed, gathered, sorted_by_length, indexed, listed, by_rows, masked]
)
def test_the_last_step_may_be_found_by_lengths(body):
    model = WithLengths(body)
    assert_computes(read(model), lambda w: model(given("ids 1T", w), torch.tensor([len(w)])))


def test_a_padding_index_is_no_letter():
    model = Parts(lambda m, x: packed(m, x, (x != 0).sum(dim=1)))
    model.emb = nn.Embedding(3, 2, padding_idx=0).double()
    for symbols in ["a", "b"], ["<pad>", "a", "b"], {"b": 2, "a": 1}:
        network = read(model, symbols=symbols)
        assert network.provenance.symbols[1:] == ("a", "b")
        assert_computes(network, lambda word: model(given("ids 1T", word)))
    with pytest.raises(InputError, match="input 0 for padding"):
        read(model, symbols=["a", "b", "<pad>"])


def test_a_padding_index_shifts_no_number_that_was_given():
    model = Parts(lambda m, x: last(m, m.emb(x)))
    model.emb = nn.Embedding(4, 2, padding_idx=0).double()
    network = read(model, symbols={"<pad>": 0, "a": 1, "b": 2})
    assert network.provenance.symbols[1:3] == ("a", "b")
    with pytest.raises(InputError, match="3 names for the model's 4 inputs"):
        read(model, symbols=["PAD", "a", "b"])


def looping(before="", inside="", after="h", steps="x.unbind(1)"):
    """A forward() with a cell in a loop, compiled from text, so it has no source file."""
    space = {"torch": torch, "itertools": itertools, "H": H, "count": 0, "own": OWN}
    space |= {"Fraction": Fraction, "queue": queue, "box": functools.lru_cache(lambda: [0])}
    exec(
        f"def body(m, x):\n h = m.zeros(len(x), H); {before or 'pass'}\n for s in {steps}:\n"
        f"  h = m.cell(x[:, s] if s.dim() == 0 else s, h)\n  {inside or 'pass'}\n"
        f" return m.fc({after})",
        space,
    )
    return space["body"]


def stateful(m, x):
    out, m.state = m.gru(x, getattr(m, "state", None))
    return m.fc(out[:, -1])


def counting_calls(m, x):
    m.calls = getattr(m, "calls", 0) + 1
    return m.fc(m.gru(x)[1][0]) * (1 if m.calls < 100 else -1)


def swallowing(m, x):
    h = m.gru(x)[1][0]
    try:
        return m.fc(h.cos())
    except Exception:
        return m.fc(h)


def aliased(m, x):
    out = m.gru(x)[0]
    last = out[:, -1]
    out.relu_()
    return m.fc(last)


def autocast(m, x):
    with torch.autocast("cpu"):
        return m.fc(m.gru(x)[1])


def last(m, x):
    return m.fc(m.gru(x)[1][-1])


def falling_back(m, x):
    out = m.gru(x)[0]
    try:
        return m.fc(out.select(1, 20))
    except IndexError:
        return m.fc(out[:, -1])


def backwards_if_possible(m, x):
    try:
        return reversed(range(x.size(1))) and -last(m, x)
    except TypeError:
        return last(m, x)


def repeating(m, x):
    h, copies = m.gru(x)[1][0], []
    for _ in range(x.size(1)):
        copies.append(h)
    return m.fc(m.upper(torch.stack(copies, 1))[1])


def comparing_calls(m, x):
    is_same, m.length = x.size(1) == getattr(m, "length", x.size(1)), x.size(1)
    return last(m, x) * (1 if is_same else -1)


def for_the_caller(m, x):
    def fill(states, h=None):
        for step in x.unbind(1):
            states.append(h := m.cell(step, h))
        return h

    h = fill(states := [])
    return m.fc(states[0] if states else h)


def by_rank(m, x):
    z = m.one(m.gru(x)[0])
    return z[:, -1] * (1 if z.squeeze().dim() else -1)


def stale_view(m, x):
    view = (bias := m.zeros(1, H)).expand(x.size(1), H)
    bias += 1
    return m.fc(m.gru(x)[0][0] + view)


def gambling(m, x, dice=random.Random(0)):  # noqa: B008
    return last(m, x) * (1 if dice.random() < 0.999 else -1)


REFUSED = [
    ("fails with IndexError", falling_back),
    ("`for` statement", backwards_if_possible),
    ("through arange", lambda m, x: last(m, x[:, torch.arange(x.size(1) - 1, -1, -1)])),
    ("after using it", stale_view),
    ("repeats at each step", repeating),
    ("from one call to the next", comparing_calls),
    ("changes 'states'", for_the_caller),
    ("after a squeeze", by_rank),
    ("changes 'body.defaults", gambling),
    ("random generator", lambda m, x: last(m, x) * (1 if torch.ones(1).cauchy_() < 1e9 else -1)),
    ("into text", lambda m, x: last(m, x) * {"17": -1}.get(str(x.size(1)), 1)),
    ("type of the length", lambda m, x: last(m, x[:, :9] if isinstance(x.size(1), int) else x)),
    ("type of the length", lambda m, x: last(m, x[:, :9] if type(x.size(1)) is int else x)),
    ("type of the length", lambda m, x: last(m, x if torch.is_tensor(x.size(1)) else x[:, :9])),
    ("type of the length", lambda m, x: last(m, x if hasattr(x.size(1), "item") else x[:, :9])),
    ("calls torch.ops", lambda m, x: torch.ops.aten.tanh(last(m, x))),
    ("to uint8", lambda m, x: last(m, (x.to(torch.uint8) - 1).double())),
    ("in place", looping("hs = []", "hs.append(h)", "(h.relu_(), hs[-1])[1]")),
    ("in place", looping("hs = []; c = h + 1", "hs.append(c)", "(c.neg_(), h + hs[-1])[1]")),
    ("changes 'own.n'", looping("own.n = 0", "own.n += 1; h = h if own.n < 16 else -h")),
    ("changes 'n'", looping("n = Fraction()", "n += 1; h = h if n < 16 else -h")),
    ("cuts or reorders", lambda m, x: last(m, x[:, :16])),
    ("cuts or reorders", lambda m, x: last(m, x[:, -1000:])),
    ("cuts or reorders", lambda m, x: last(m, m.emb(x[:16]).view(1, -1, 2))),
    ("cuts or reorders", lambda m, x: m.fc(m.rnn(x[:16])[1])),
    ("cuts or reorders", lambda m, x: last(m, x[:, ::2])),
    ("cuts or reorders", lambda m, x: last(m, x[:, : np.int64(16)])),
    ("cuts or reorders", lambda m, x: last(m, x[:, : torch.tensor(16)])),
    ("in a set", lambda m, x: last(m, x) * (-1 if x.size(1) in {77} else 1)),
    ("to float16", lambda m, x: m.fc(m.gru(x)[1].half().double())),
    ("cuts a tensor at", lambda m, x: last(m, x[:, :1_000_000])),
    ("another step than the last", lambda m, x: m.fc(m.gru(x)[0][:, 0])),
    ("more than one letter", lambda m, x: m.fc(m.gru(x)[0][:, -2])),
    ("cuts or reorders", lambda m, x: last(m, torch.cat([x, x], 1))),
    ("cuts the word into pieces", lambda m, x: last(m, x.split(16, 1)[0])),
    ("branches on the length", lambda m, x: last(m, x) * (1 if x.size(1) <= 16 else -1)),
    ("branches on the length", lambda m, x: last(m, x) * (-1 if x.shape[1] == 77 else 1)),
    ("branches on the length", lambda m, x: last(m, x) * (1 if len(x) <= 16 else -1)),
    ("depends on the length", lambda m, x: last(m, x) * (1 if x.size(1) % 50 else -1)),
    ("the length as with numbers", lambda m, x: last(m, x) * x.size(1)),
    ("branches on the data", lambda m, x: z if (z := last(m, x))[0, 0] > 9 else -z),
    ("pools over time", lambda m, x: m.fc(m.gru(x)[0].mean(1))),
    ("pools over time", lambda m, x: m.fc(m.gru(x)[0].sum(1))),
    ("pools over time", lambda m, x: m.fc(m.gru(x)[0].max(1)[0])),
    ("bidirectional", lambda m, x: m.both(x)[0][-1]),
    (r"calls flip\(\) \(test_modules.py, line \d+\)", lambda m, x: last(m, x.flip(1))),
    ("calls layer_norm", lambda m, x: m.fc(F.layer_norm(m.gru(x)[1][0], [H]))),
    ("last word of the batch", lambda m, x: m.fc(m.rnn(x)[0][:, -1])),
    ("last word of the batch", lambda m, x: m.fc(m.gru(x)[0][-1])),
    ("softmax along another axis", lambda m, x: last(m, x).softmax(0).view(1, 2)),
    ("softmax along another axis", lambda m, x: m.one(m.gru(x)[1][0]).softmax(-1)),
    ("part of it", lambda m, x: last(m, x).softmax(-1)[..., 1]),
    ("neither a logit nor", lambda m, x: 1 - m.one(m.gru(x)[1]).sigmoid()),
    ("several rows of logits", lambda m, x: m.fc(m.lstm(x)[1][0])),
    ("word of one letter", lambda m, x: m.fc(m.gru(x)[0]).squeeze()[-1]),
    ("random numbers", lambda m, x: m.fc(m.gru(x, torch.randn(1, 1, H).double())[1])),
    ("random generator", lambda m, x: last(m, x) * (1 if random.random() < 0.999 else -1)),
    ("something else at each call", lambda m, x: last(m, x) * np.random.default_rng().random()),
    ("training mode", lambda m, x: m.fc(F.dropout(m.gru(x)[1]))),
    ("max_norm", lambda m, x: last(m, F.embedding(x, m.emb.weight, max_norm=1.0))),
    ("alpha", lambda m, x: torch.add(last(m, x), last(m, x), alpha=-2)),
    ("random generator", lambda m, x: last(m, x) * (1 if np.random.rand() < 0.999 else -1)),
    ("without num_classes", lambda m, x: last(m, F.one_hot(x).double())),
    ("depends on the word", lambda m, x: m.fc(m.gru(x, m.gru(x)[1])[1])),
    ("different steps", lambda m, x: m.fc(m.gru(x)[0] + m.gru(x)[1])),
    ("no recurrent state", lambda m, x: m.fc(m.ih(x))),
    ("from one call to the next", stateful),
    ("changes 'calls'", counting_calls),
    ("calls cos", swallowing),
    ("in place", aliased),
    ("autocast", autocast),
    ("branches on the length", looping(steps="range(min(x.size(1), 16))")),
    ("number of the step", looping(steps="range(x.size(1))", inside="if s == 16: break")),
    ("changes 'n'", looping("n = 0", "n += 1; h = h if n < 16 else -h")),
    ("changes 'm.n'", looping("m.n = 0", "m.n += 1; h = h if m.n < 16 else -h")),
    ("changes 'count'", looping("global count", "count += 1; h = h if count < 99 else -h")),
    ("changes 'n'", looping("n = torch.tensor(0)", "n += 1; h = h if n < 16 else -h")),
    ("changes 'n'", looping("n = itertools.count()", "h = h if next(n) < 16 else -h")),
    ("changes 'q", looping("q = queue.Queue()", "q.put(0); h = h if q.qsize() < 16 else -h")),
    ("changes 'q", looping("q = queue.SimpleQueue()", "q.put(0); h = -h if q.qsize() > 16 else h")),
    ("changes 'box", looping("box()[0] = 0", "box()[0] += 1; h = h if box()[0] < 16 else -h")),
    ("`for` statement", looping(steps="itertools.islice(x.unbind(1), 16)")),
    ("`for` statement", looping(steps="[s for s in x.unbind(1)][:16]")),
    ("`for` statement", looping(steps="[s for y in [x] for s in y.unbind(1)][:16]")),
    ("another step", looping("y = m.zeros(x.size(1), H)", "y[0] = h", "y")),
    ("not the current step", looping(inside="h[0, 0] = 1")),
    ("early", looping(inside="break")),
    ("list of the steps", looping("hs = []", "hs.append(h)", "torch.stack(hs[:16])[-1]")),
    ("list of the steps", looping("hs = []", "hs.append(h)", "hs[0]")),
    ("list of the steps", looping("hs = []", "hs.append(h); h = -h if len(hs) > 16 else h")),
    ("changes 'hs'", looping("hs = [h]", "hs.append(h)", "hs[:16][-1]")),
    ("list of the steps", looping("hs = []", "hs.append(h)", "([h] + hs)[:16][-1]")),
    ("list of the steps", looping("hs = []", "hs += [h]", "hs[:16][-1]")),
    ("first pass", looping("c = h + 1", "c = c * 0.5; h = h * c")),
    ("first pass", looping("c = h + 1", "c *= 0.5; h = h * c")),
    ("changes 'c'", looping("c = d = h + 1", "h = h * c; c = d; d = h")),
    ("first pass", looping("first = True", "h = -h if first else h; first = False")),
    ("first pass", looping("g = None", "g = h if g is None else g", "g")),
    ("real tensors", lambda m, x: last(m, x) * (1 if np.isscalar(x.size(1)) else -1)),
    ("real tensors", lambda m, x: last(m, x) * (1 if isinstance(x.shape, torch.Size) else -1)),
    ("cuts or reorders", lambda m, x: last(m, x[:, :9] if type(x) is torch.Tensor else x)),
    ("through tensor", lambda m, x: m.gru(x)[0][0, torch.tensor(x.size(1), dtype=torch.int8) - 1]),
    ("a constant", lambda m, x: (z := last(m, x), c := m.zeros(2), c.view_as(z).add_(z)) and z + c),
    ("changes 'n'", looping("n = [0] * 5000", "n[0] += 1; h = h if n[0] < 16 else -h")),
    ("changes 'n'", looping("n = range(0)", "n = range(n.stop + 1); h = -h if 16 in n else h")),
    ("changes 'n'", looping("n = h.new(0)", "n = n[None]; h = h if n.dim() < 16 else -h")),
    ("changes 'm.W.n'", looping("m.W.n = 0", "m.W.n += 1; h = h if m.W.n < 16 else -h")),
    ("to write into", lambda m, x: (z := last(m, x)) + torch.cat([z], out=m.zeros(1, 2))),
    ("as another type", lambda m, x: last(m, x).view(torch.int64).double()),
]


@pytest.mark.parametrize(("message", "body"), REFUSED)
def test_any_other_forward_is_refused_by_name(message, body):
    with pytest.raises(InputError, match=rf"Parts\.forward\(\) .*{message}.*weights=\(embedding"):
        read(Parts(body))


def test_a_length_is_not_changed_under_another_name():
    def body(m, x, lengths):
        lengths[0].sub_(1)
        return m.fc(m.gru(x)[0][0, lengths - 1])

    with pytest.raises(InputError, match="in place"):
        read(WithLengths(body))


@pytest.mark.parametrize(
    "blank", [lambda h: h.new(1, 1, H), lambda h: h.new_empty([1, 1, H]), torch.empty_like]
)
def test_memory_that_was_never_filled_is_no_weight(blank):
    with pytest.raises(InputError, match="never filled"):
        read(Parts(lambda m, x: m.fc(m.gru(x, blank(m.h0[:1]))[1])))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_torchscript_cannot_hide_a_branch_on_the_length():
    cut = torch.jit.CompilationUnit("def f(x):\n return x[:, :16] if x.size(1) > 16 else x\n").f
    with pytest.raises(InputError, match="TorchScript"):
        read(Parts(lambda m, x: last(m, cut(x))))


def test_a_wrappers_hooks_are_part_of_the_model():
    model = nn.DataParallel(Parts(last))
    model.register_forward_hook(lambda layer, x, z: -z)
    assert_computes(read(model), lambda word: model(given("hot 1T", word)))


def test_what_is_computed_in_a_coarser_type_sets_the_arithmetic():
    model = Parts(lambda m, x: last(m, x.half().tanh().double()))
    assert read(model).provenance.dtype == "float16"


def test_a_loop_needs_no_source_file():
    model = Parts(looping("hs = []", "hs.append(h)", "torch.stack(hs, 1)[:, -1]"))
    assert_computes(read(model), lambda word: model(given("hot 1T", word)))


def test_dropout_between_layers_needs_eval_mode():
    with pytest.raises(InputError, match=r"training mode.*eval\(\)"):
        read(Parts(READ["memory"][1]).train())


def test_hooks_and_parametrisations_are_part_of_the_model():
    model = Parts(last)
    model.fc.register_forward_hook(lambda layer, x, z: -z)
    model.gru.register_forward_pre_hook(lambda layer, x: (2 * x[0],))
    nn.utils.parametrizations.weight_norm(model.fc)
    assert_computes(read(model), lambda word: model(given("hot 1T", word)))
    assert "weights by weight_norm()" in read(model).provenance.assumed[1]
    model.fc.register_forward_hook(lambda layer, x, z: z.exp())
    with pytest.raises(InputError, match="calls exp"):
        read(model)


def test_weights_are_judged_as_stored_under_their_names():
    model = Parts(READ["last layer"][1]).bfloat16()
    network, state = read(model), model.state_dict()
    assert network.provenance.dtype == "bfloat16"
    for name in "emb.weight", "lstm.weight_ih_l0", "lstm.bias_hh_l1", "mlp.3.weight":
        assert np.array_equal(network.weights[name], state[name].double())


def test_layers_can_be_handed_over():
    m = Parts(None)
    m.relu.fc = m.fc
    hot = partial(given, "hot T")

    def by_cell(word):
        return m.fc(
            torch.stack([h := None or m.zeros(H)] + [h := m.cell(x, h) for x in hot(word)])[-1]
        )

    for form, logits in [
        ((m.emb, m.drop, m.lstm, m.mlp), lambda w: m.mlp(m.lstm(m.emb(torch.tensor(w)))[0][-1])),
        ([m.gru, m.upper, torch.relu, m.one], lambda w: m.one(m.upper(m.gru(hot(w))[0])[1].relu())),
        ((m.cell, m.fc), by_cell),
        (nn.Sequential(m.rnn, m.fc), lambda w: m.fc(m.rnn(hot(w))[1])),
        (nn.ModuleDict({"fc": m.fc, "rnn": m.gru}), lambda w: m.fc(m.gru(hot(w))[1])),
        (m.relu, lambda w: m.fc(m.relu(hot(w))[1])),
    ]:
        network = read(form)
        assert_computes(network, logits)
        assert "these layers in this order" in network.provenance.assumed[0]
    m.relu.h0 = m.h0
    with pytest.raises(InputError, match=r"no forward\(\) that orders"):
        read(m.relu)
    m.lstm.register_forward_hook(lambda layer, x, result: result[1][0])
    with pytest.raises(InputError, match="several rows of logits"):
        read((m.lstm, m.fc))
    with pytest.raises(InputError, match="end in a head"):
        read(nn.RNN(2, 2))
    with pytest.raises(InputError, match=r"no forward\(\) that orders"):
        read(nn.ModuleDict({"rnn": m.gru, "a": m.hh, "b": m.fc}))


def test_a_state_that_the_caller_passes_is_not_guessed():
    class Model(Parts):
        def forward(self, x, hidden):
            out, hidden = self.gru(x, hidden)
            return self.fc(out), hidden

    model = Model(None)
    with pytest.raises(InputError, match=r"needs the argument 'hidden'.*lambda x"):
        read(model)
    network = read(lambda x: model(x, model.h0[:1]))
    assert_computes(network, lambda w: model(given("hot 1T", w), model.h0[:1])[0][0, -1])


MOVES = [
    *(f"y[{index}]" for index in ("-1", "0", ":, -1", ":, 0", ":, :9", "-9:", ":, 1:", "None")),
    *(f"y[{index}]" for index in (":, -1:", "..., :3", ":, T - 1", ":, :T", ":, T - 3 :", "T - 1")),
    *("y.squeeze()", "y.squeeze(0)", "y.squeeze(1)", "y.unsqueeze(1)", "y.transpose(0, 1)"),
    *("y.reshape(-1, 3)", "y.reshape(1, -1, 3)", "y.reshape(T, -1)", "y.flatten(0, 1)", "y.t()"),
    *("y.chunk(2, 1)[0]", "y.split(9)[0]", "y.repeat(1, 2, 1)", "torch.cat([y, y])", "y.sum(0)"),
    *("y.narrow(1, T - 1, 1)", "y + y[-1]", "y * y", "m.upper(y)[0]", "m.upper(y)[1]", "y.relu_()"),
]


def test_whatever_is_read_of_a_random_forward_is_right_at_every_length():
    rng, model, count = random.Random(0), Parts(None), 0
    for _ in range(int(os.environ.get("SYMTA_FORWARDS", 50))):
        steps = "".join(f"; y = {move}" for move in rng.choices(MOVES, k=rng.randint(1, 4)))
        space = {"torch": torch}
        exec(f"def body(m, x): T = x.size(1); y = m.gru(x)[0]{steps}; return m.fc(y)", space)
        model.body = space["body"]
        try:
            network = read(model)
        except InputError:
            continue
        form = "hot 1T" if "(1, length, 2)" in network.provenance.assumed[0] else "hot T"
        assert_computes(network, lambda word, f=form: at_the_end(model(given(f, word)), 2))
        count += 1
    assert count >= 8


def test_a_cached_constant_is_no_hidden_state():
    sign = functools.cache(lambda: -1)
    assert read(Parts(lambda m, x: last(m, x) * sign())).states
