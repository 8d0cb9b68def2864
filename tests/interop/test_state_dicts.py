"""A state dict is read as the network that PyTorch runs, or refused by name."""

from argparse import Namespace
from functools import partial

import numpy as np
import pytest

import symta
from symta.errors import InputError
from symta.interop.adopt import adopt
from tests.interop.oracle import LAST_B, assert_computes

torch = pytest.importorskip("torch")
nn = torch.nn

LAYERS = {
    "tanh": nn.RNN,
    "relu": partial(nn.RNN, nonlinearity="relu"),
    "gru": nn.GRU,
    "lstm": nn.LSTM,
}
read = partial(adopt, automaton=LAST_B, symbols=["a", "b"])


def stock(**parts):
    torch.manual_seed(0)
    parts = {"rnn": nn.GRU(2, 3), "fc": nn.Linear(3, 2)} | parts
    return nn.ModuleDict({name: part for name, part in parts.items() if part}).double()


def last_logits(model, word, start=None):
    inputs = model["emb"].weight if "emb" in model else torch.eye(2).double()
    return model.fc(model.rnn(inputs[word], start)[0][-1])


@pytest.mark.parametrize("kind", LAYERS)
@pytest.mark.parametrize(
    ("layers", "embedded", "bias", "logits"), [(1, 0, True, 1), (3, 0, False, 2), (2, 3, True, 2)]
)
def test_stock_layers_compute_what_pytorch_does(kind, layers, embedded, bias, logits):
    model = stock(
        emb=embedded and nn.Embedding(2, embedded),
        rnn=LAYERS[kind](embedded or 2, 3, layers, bias=bias),
        fc=nn.Linear(3, logits, bias=bias),
    )
    units = kind if kind in ("tanh", "relu") else None
    for symbols, outputs in (["a", "b"], None), (["b", "a"], ["accept", "reject"]):
        stated = {"symbols": symbols, "outputs": outputs, "nonlinearity": units}
        for reader in read, partial(adopt, automaton=None):
            network = reader(model.state_dict(), **stated)
            assert_computes(network, partial(last_logits, model))
            assert network.provenance.symbols == tuple(symbols)
    for name, tensor in model.state_dict().items():
        assert np.array_equal(network.weights[name], tensor)


def test_cells_are_stacked_by_their_numbers_from_a_learned_state():
    cells, head = nn.ModuleList(nn.LSTMCell(n, 3) for n in (2, 3)), nn.Linear(3, 2)
    state = stock(rnn=None, cells=cells, fc=head).state_dict()
    state |= {name: torch.randn(2, 1, 3).double() for name in ("h0", "c0")}

    def logits(word):
        states = list(zip(state["h0"], state["c0"], strict=True))
        for x in torch.eye(2).double()[word][:, None]:
            for k, cell in enumerate(cells):
                x = (states.__setitem__(k, cell(x, states[k])) or states[k])[0]
        return head(x)

    network = read(dict(reversed(state.items())))
    assert_computes(network, logits)
    assert "h = 'h0' and c = 'c0'" in network.provenance.assumed[0]


def on_a_gpu(state, path, monkeypatch):
    monkeypatch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:0")
    torch.save(state, path)
    assert b"cuda:0" in path.read_bytes()


def checkpoint(state):
    optimiser = torch.optim.Adam([weight := nn.Parameter(torch.ones(2))])
    weight.sum().backward()
    optimiser.step()
    extras = {"loss": torch.tensor(0.1), "args": Namespace(class_weight=torch.ones(2))}
    extras["config"] = {"hidden": 3}
    return {"epoch": 7, "run": {"model": state}, "optimizer": optimiser.state_dict(), **extras}


def apart(state):
    parts = {"rnn": {}, "fc": {}}
    for name, tensor in state.items():
        parts[name.split(".")[0]][name.split(".")[1]] = tensor
    return parts


SAVERS = {
    "gpu": on_a_gpu,
    "checkpoint": lambda state, path, _: torch.save(checkpoint(state), path),
    "apart": lambda state, path, _: torch.save(apart(state), path),
    "parallel": lambda state, path, _: torch.save({f"module.{k}": state[k] for k in state}, path),
    "pre-zip": lambda state, path, _: torch.save(state, path, _use_new_zipfile_serialization=False),
    "safetensors": lambda state, path, _: pytest.importorskip("safetensors.torch").save_file(
        state, path
    ),
}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("saver", SAVERS)
def test_files_as_people_save_them(saver, dtype, tmp_path, monkeypatch):
    model = stock().to(getattr(torch, dtype))
    SAVERS[saver](model.state_dict(), tmp_path / "model_best.tar", monkeypatch)
    network = read(tmp_path / "model_best.tar")
    assert network.provenance.dtype == dtype
    assert_computes(network, partial(last_logits, model.double()))


REFUSED = {
    "second direction": lambda: stock(rnn=nn.GRU(2, 3, bidirectional=True)).state_dict(),
    "a projection": lambda: stock(rnn=nn.LSTM(2, 4, proj_size=3)).state_dict(),
    "any activation between": lambda: stock(more=nn.Linear(2, 2)).state_dict(),
    "not plainly one embedding": lambda: stock(first=nn.Linear(2, 2, bias=False)).state_dict(),
    "no head": lambda: stock(fc=None).state_dict(),
    "unknown array 'scale'": lambda: stock().state_dict() | {"scale": torch.ones(1)},
    "'h0' is not one initial state": lambda: stock().state_dict() | {"h0": torch.ones(5, 3)},
    "two models": lambda: {"model": stock().state_dict(), "ema": stock().state_dict()},
    "'ema.shadow'": lambda: {"model": stock().state_dict(), "ema": {"shadow": [torch.ones(2)]}},
    "unknown array 'start'": lambda: apart(stock().state_dict()) | {"start": torch.ones(3)},
    "comes first": lambda: stock(rnn=nn.GRU(2, 2), fc=None, enc=nn.Linear(2, 2)).state_dict(),
    "'start_state'": lambda: {"model": stock().state_dict(), "start_state": torch.ones(3)},
    "the layer below": lambda: {k.replace("l0", "l1"): x for k, x in stock().state_dict().items()},
    "its two biases": lambda: {k: x for k, x in stock().state_dict().items() if "s_hh" not in k},
    "quantised": lambda: stock().state_dict() | {"fc.zero_point": torch.tensor(0)},
    "'norm.weight'": lambda: {"model": stock().state_dict(), "norm": nn.LayerNorm(3).state_dict()},
    "2 names for the model's 3 inputs": lambda: stock(rnn=nn.GRU(3, 3)).state_dict(),
    "1 inputs for 2 letters": lambda: stock(rnn=nn.GRU(1, 3)).state_dict(),
    "3 logits": lambda: stock(fc=nn.Linear(3, 3)).state_dict(),
    "tanh or relu": lambda: stock(rnn=nn.RNN(2, 3)).state_dict(),
    "neither those of eqs": lambda: nn.Linear(3, 3).state_dict(),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_ambiguous_is_refused_by_name(message):
    with pytest.raises(InputError, match=message):
        read(REFUSED[message]())


@pytest.mark.parametrize("settings", [dict, Namespace])
def test_a_checkpoint_may_not_record_another_nonlinearity(settings):
    def saved(layer, nonlinearity):
        state = stock(rnn=layer(2, 3)).state_dict()
        return {"model": state, "config": settings(nonlinearity=nonlinearity, lr=1)}

    assert read(saved(nn.RNN, "ReLU"), nonlinearity="relu").activation == "relu"
    assert "logistic" in read(saved(nn.GRU, "tanh")).activation
    for layer, stated in (nn.RNN, "tanh"), (nn.GRU, None):
        with pytest.raises(InputError, match=r"'config.nonlinearity' says 'relu', .* with tanh"):
            read(saved(layer, "relu"), nonlinearity=stated)
    with pytest.raises(InputError, match="tanh or relu"):
        read(saved(nn.RNN, "relu"))


def test_a_pickled_module_is_not_loaded(tmp_path):
    torch.save(nn.Linear(3, 1), tmp_path / "whole.pt")
    with pytest.raises(InputError, match=r"pickled objects .*Linear"):
        read(tmp_path / "whole.pt")


def test_a_pytorch_with_a_known_hole_loads_nothing(tmp_path, monkeypatch):
    torch.save(stock().state_dict(), tmp_path / "model.pt")
    monkeypatch.setattr(torch, "__version__", torch.torch_version.TorchVersion("2.9.1+cpu"))
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("loaded"))
    with pytest.raises(InputError, match="CVE-2026-24747"):
        read(tmp_path / "model.pt")


def test_inputs_that_are_no_letters_are_named_or_left_out_of_a_vocabulary():
    model = stock(emb=nn.Embedding(4, 2))
    for symbols in ["<pad>", "b", "<unk>", "a"], {"a": 3, "b": 1}:
        network = read(model.state_dict(), symbols=symbols)
        assert_computes(network, partial(last_logits, model))
        assert "1 is 'b', 3 is 'a'; the others never occur" in " ".join(network.provenance.assumed)
    alone = adopt(model.state_dict(), None, symbols=["<pad>", "b", "<unk>", "a"])
    assert [name for name, rank in alone.symbols if rank] == ["b", "a"]


@pytest.mark.parametrize(
    ("message", "stated"),
    [
        ("tanh or relu", {"nonlinearity": None}),
        ("unknown nonlinearity 'elu'", {"nonlinearity": "elu"}),
        ("0 names for the model's 2 inputs", {"symbols": None}),
        ("repeats a name", {"symbols": ["a", "a"]}),
        ("a number of its own", {"symbols": {"a": 0, "b": 0}}),
        ("2 different names", {"outputs": ["x", "x"]}),
        ("for eqs. 4-8", {"readout": "logistic"}),
    ],
)
def test_what_is_stated_is_checked_without_an_automaton_too(message, stated):
    state, usual = stock(rnn=nn.RNN(2, 3)).state_dict(), {"symbols": "ab", "nonlinearity": "tanh"}
    assert adopt(state, None, **usual).outputs == ("accept", "reject")
    with pytest.raises(InputError, match=message):
        adopt(state, None, **usual | stated)


def test_numerals_stand_for_themselves_in_any_order_of_the_rules():
    model = stock()
    for pattern in "regex:0*1", "regex:1*0":
        network = adopt(model.state_dict(), symta.load(pattern))
        assert network.provenance.symbols == ("0", "1")
        assert_computes(network, partial(last_logits, model))


def test_an_array_may_name_the_letters_where_there_is_no_automaton():
    network = adopt(stock().state_dict(), None, symbols=np.array(["b", "a"]))
    assert network.provenance.symbols == ("b", "a")
