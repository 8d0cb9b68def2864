"""A stock torch.nn.RNN is read as the network that PyTorch runs, or refused by name."""

import numpy as np
import pytest

import symta
from symta.errors import InputError
from symta.export.inputs import one_dag
from symta.interop.adopt import adopt
from symta.networks.evaluate import evaluate
from symta.running.runner import Runner

torch = pytest.importorskip("torch")
nn = torch.nn

AUTOMATON = symta.example("tomita4")
WORD = [1, 0, 0, 1, 1, 1, 0]


class Model(nn.Module):
    def __init__(self, read=lambda m, x: m.out(m.rnn(x)[0][:, -1]), logits=1, **options):
        super().__init__()
        torch.manual_seed(0)
        self.rnn, self.out = nn.RNN(2, 3, batch_first=True, **options), nn.Linear(3, logits)
        self.read = read

    def forward(self, x):
        return self.read(self, x)


def outputs(network, letters="01"):
    return evaluate(network, one_dag(Runner(network), [[letters[k] for k in WORD]])).outputs[0]


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("logits", [1, 2])
def test_every_form_computes_what_pytorch_does(logits, bias, tmp_path):
    model = Model(logits=logits, bias=bias).double()
    z = model(torch.eye(2).double()[WORD][None])[0].detach()
    wanted = torch.cat([z, -z]).sigmoid() if logits == 1 else z.flip(0)
    torch.save(model.state_dict(), tmp_path / "rnn.pt")
    for form in model, (model.rnn, model.out), model.state_dict(), tmp_path / "rnn.pt":
        network = adopt(form, AUTOMATON)
        assert np.allclose(outputs(network), wanted, rtol=0, atol=1e-14)
        assert len(network.weights[1].biases) == 1 + bias
    named = adopt(model, AUTOMATON, symbols=["1", "0"], outputs=["accept", "reject"])
    assert np.allclose(outputs(named, "10"), wanted.flip(0), rtol=0, atol=1e-14)


def holding(**parts):
    model = Model()
    for name, part in parts.items():
        setattr(model, name, part)
    return model


def hooked():
    model = Model()
    model.out.register_forward_hook(lambda *call: -call[2])
    return model


REFUSED = {
    "LSTM": lambda: (nn.LSTM(2, 3), nn.Linear(3, 1)),
    "a GRU's shape": lambda: holding(rnn=nn.GRU(2, 3)).state_dict(),
    "relu": lambda: Model(nonlinearity="relu"),
    "Embedding": lambda: holding(embed=nn.Embedding(2, 2)),
    "'embed.weight'": lambda: holding(embed=nn.Embedding(2, 2)).state_dict(),
    "second layer": lambda: Model(num_layers=2),
    "second direction": lambda: Model(bidirectional=True),
    "more than one read-out": lambda: holding(more=nn.Linear(1, 1)),
    "no read-out": lambda: nn.RNN(2, 3),
    "'h0' is a nonzero initial state": lambda: holding(h0=nn.Parameter(torch.ones(1, 1, 3))),
    "unknown array 'scale'": lambda: holding(scale=nn.Parameter(torch.ones(1))),
    "weight_ih_l0' has shape": lambda: (nn.RNN(3, 3), nn.Linear(3, 1)),
    "3 logits": lambda: Model(logits=3),
    "Linear comes before": lambda: nn.Sequential(nn.Linear(2, 2), nn.RNN(2, 2)),
    "hook": hooked,
}


@pytest.mark.parametrize("message", REFUSED)
def test_other_networks_are_refused_by_name(message):
    with pytest.raises(InputError, match=message):
        adopt(REFUSED[message](), AUTOMATON)


@pytest.mark.parametrize(
    "read",
    [
        lambda m, x: m.out(m.rnn(x)[0].mean(1)),
        lambda m, x: m.out(m.rnn(x)[0][:, -1].relu()),
        lambda m, x: m.out(m.rnn(x.flip(1))[0][:, -1]),
        lambda m, x: m.out(m.rnn(x, torch.ones(1, len(x), 3))[0][:, -1]),
        lambda m, x: -m.out(m.rnn(x)[1][0]),
    ],
)
def test_a_forward_that_does_more_is_refused(read):
    with pytest.raises(InputError, match=r"Model\.forward\(\) differs"):
        adopt(Model(read), AUTOMATON)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "read",
    [
        lambda m, x: m.out(m.rnn(x)[0]),
        lambda m, x: m.out(m.rnn(x)[1][0]).sigmoid().squeeze(-1),
        lambda m, x: m.out(m.rnn(nn.functional.one_hot(x, 2).float())[0][:, -1]),
    ],
)
def test_usual_forwards_are_confirmed(read):
    assert np.array_equal(
        outputs(adopt(Model(read), AUTOMATON)), outputs(adopt(Model(), AUTOMATON))
    )


def test_a_forward_that_cannot_be_called_gives_a_warning():
    with pytest.warns(UserWarning, match="could not be called"):
        adopt(Model(lambda m, x: x.tokens), AUTOMATON)


def test_a_pickled_module_is_not_loaded(tmp_path):
    torch.save(nn.Linear(3, 1), tmp_path / "whole.pt")
    with pytest.raises(InputError, match=r"pickled objects .*Linear"):
        adopt(tmp_path / "whole.pt", AUTOMATON)


def test_an_rnn_is_proved_and_survives_export(tmp_path):
    from symta.export.files import export_network

    automaton, model = symta.example("tomita1"), Model().double()
    with torch.no_grad():  # Unit 0 latches high at the first 0.
        for parameter in model.parameters():
            parameter *= 1e-3
        model.rnn.weight_ih_l0[0, 0], model.rnn.weight_hh_l0[0, 0] = 12, 4
        model.rnn.bias_hh_l0[0], model.out.weight[0, 0], model.out.bias[0] = -1, -4, 2
    certificate = symta.certify(automaton, weights=model)
    assert certificate.verdict == "proved"
    for name in "w.npz", "w.pt", "w.onnx":
        export_network(certificate, tmp_path / name)
        assert symta.certify(automaton, weights=tmp_path / name).verdict == "proved"
    kept = adopt(tmp_path / "w.npz", automaton).weights[1]
    assert np.array_equal(kept.biases, certificate.network.weights[1].biases)
