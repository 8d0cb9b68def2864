"""Nothing that the weights leave open is guessed, and each verdict says what was assumed."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

import symta
from symta.cli import main
from symta.errors import InputError
from tests.interop.oracle import LAST_B

torch = pytest.importorskip("torch")
nn = torch.nn

STATED = {"symbols": ["a", "b"], "nonlinearity": "tanh"}
LAST_B_TEXT = "symta acceptor words\nletters: a b\nstart: n\naccepting: y\n" + "".join(
    f"{state} a -> n\n{state} b -> y\n" for state in "ny"
)


def one_unit(letters=(-2.5, 2.5), memory=0.25, bias=0.0, head=(5.0, -0.5), suffix="_l0"):
    """By default, a tanh RNN that accepts the words that end in b."""
    state = {"weight_ih": [letters], "weight_hh": [[memory]], "bias_ih": [bias], "bias_hh": [0.0]}
    state = {f"rnn.{name}{suffix}": values for name, values in state.items()}
    state |= {"fc.weight": [head[:1]], "fc.bias": head[1:]}
    return {name: torch.tensor(values) for name, values in state.items()}


ONLY_RELU = one_unit(head=(1.0, -1.5))  # A tanh never reaches 1.5.
NONEMPTY_ONLY = one_unit(head=(5.0, 0.5))


@pytest.mark.parametrize(
    ("weights", "stated", "verdict"),
    [
        (one_unit(), {}, "proved"),
        (one_unit(), {"empty_word": True}, "proved"),
        (one_unit(), {"symbols": ["b", "a"]}, "refuted"),
        (one_unit(), {"outputs": ["accept", "reject"]}, "refuted"),
        (one_unit(suffix=""), {}, "proved"),
        (one_unit((2.5, -2.5)), {"symbols": ["b", "a"]}, "proved"),
        (one_unit() | {"emb.weight": torch.tensor([[1.0, 0.25], [0.0, 1.0]])}, {}, "proved"),
        ({"epoch": 3, "model_state_dict": one_unit()}, {}, "proved"),
        (ONLY_RELU, {}, "refuted"),
        (ONLY_RELU, {"nonlinearity": "relu"}, "proved"),
        (NONEMPTY_ONLY, {}, "proved"),
        (NONEMPTY_ONLY, {"empty_word": True}, "refuted"),
    ],
)
def test_the_verdict_is_about_the_model_that_the_user_states(weights, stated, verdict):
    certificate = symta.certify(LAST_B, weights=weights, **STATED | stated)
    assert certificate.verdict == verdict
    left_out = any("empty word is left out" in text for text in certificate.assumed)
    assert left_out == ("empty_word" not in stated) == (not certificate.problem.empty_word)


@pytest.mark.parametrize(
    ("weights", "advice"),
    [
        (ONLY_RELU, "fits with --nonlinearity relu --symbol-order a,b$"),
        (one_unit((2.5, -2.5)), "fits with --nonlinearity tanh --symbol-order b,a"),
        (one_unit(head=(0.0, 1.0)), "No choice was found"),
    ],
)
def test_an_order_that_fits_is_named_and_never_adopted(weights, advice):
    with pytest.raises(InputError, match=f"--symbol-order.*--nonlinearity.*{advice}"):
        symta.certify(LAST_B, weights=weights)


def test_a_transducers_classes_must_be_named_unless_they_are_numerals(tmp_path):
    def moore(low, high):
        edges = "".join(f'{q} -> n [label="a"]; {q} -> y [label="b"];' for q in "ny")
        nodes = f'y [label="y|{high}" shape=record]; n [label="n|{low}" shape=record];'
        (path := tmp_path / "m.dot").write_text(f"digraph {{ {nodes} __start0 -> n; {edges} }}")
        return path

    assert symta.certify(moore(0, 1), weights=one_unit(), **STATED).verdict == "proved"
    with pytest.raises(InputError, match="--output-order 'off,on air'"):
        symta.certify(moore("off", "on air"), weights=one_unit(), **STATED)
    named = symta.certify(moore("off", "on"), weights=one_unit(), outputs=["off", "on"], **STATED)
    assert named.verdict == "proved"


class Classifier(nn.Module):
    def __init__(self, read=lambda m, x: m.fc(m.rnn(x)[1][0]), state=None, **options):
        super().__init__()
        self.rnn, self.fc, self.read = nn.RNN(2, 1, **options), nn.Linear(1, 1), read
        self.load_state_dict(state or one_unit())

    def forward(self, x):
        return self.read(self, x)


def test_a_module_is_judged_by_what_it_computes():
    def verdict(model):
        return symta.certify(LAST_B, weights=model, symbols=["a", "b"]).verdict

    assert verdict(Classifier()) == "proved"
    assert verdict(Classifier(lambda m, x: -m.fc(m.rnn(x)[1][0]))) == "refuted"
    assert (
        verdict(Classifier(lambda m, x: m.fc(m.rnn(x, torch.full((1, 1, 1), 20.0))[1])))
        == "refuted"
    )
    relu = Classifier(state=one_unit(head=(5.0, 1.0)), nonlinearity="relu")
    relu.rnn.fc = relu.fc
    assert verdict(relu.rnn) == "refuted"
    with pytest.raises(InputError, match="no such units"):
        symta.certify(LAST_B, weights=relu, **STATED)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
def test_the_arithmetic_is_that_of_the_weights(dtype, tmp_path):
    model = Classifier().to(getattr(torch, dtype))
    assert symta.certify(LAST_B, weights=model, **STATED).dtype == dtype
    assert symta.certify(LAST_B, weights=model, dtype="real", **STATED).dtype == "real"
    built = symta.certify(LAST_B, dtype=dtype)
    assert symta.certify(LAST_B, weights=symta.to_torch(built)).dtype == dtype
    for name in "w.pt", "w.onnx":
        symta.export_network(built, tmp_path / name)
        assert symta.certify(LAST_B, weights=tmp_path / name).dtype == dtype


def test_arrays_without_names_need_the_options(tmp_path):
    symta.export_network(symta.certify(LAST_B), tmp_path / "w.npz")
    arrays = dict(np.load(tmp_path / "w.npz"))
    names = {axis: arrays.pop(axis).tolist() for axis in ("symbols", "outputs")}
    del arrays["activation"]
    with pytest.raises(InputError, match="--symbol-order"):
        symta.certify(LAST_B, weights=arrays)
    with pytest.raises(InputError, match="--output-order"):
        symta.certify(LAST_B, weights=arrays, symbols=names["symbols"])
    certificate = symta.certify(LAST_B, weights=arrays, **names)
    assert certificate.verdict == "proved"
    assert certificate.assumed == ["The activation is logistic, as the arrays name no other."]


def test_the_command_asks_and_then_says_what_it_assumed(tmp_path):
    (tmp_path / "b.symta").write_text(LAST_B_TEXT)
    torch.save(ONLY_RELU, tmp_path / "model.ckpt")
    command = ["certify", tmp_path / "b.symta", "--weights", tmp_path / "model.ckpt", "--no-pdf"]

    def run(*options):
        return CliRunner().invoke(main, [*map(str, command), "-o", str(tmp_path / "out"), *options])

    asked = run()
    assert asked.exit_code == 2
    options = re.search("fits with (.*)", asked.stderr)[1].split()
    assert "with relu units" in run(*options).stdout
    summary = json.loads(run(*options, "--json").stdout)
    assert summary["verdict"] == "proved"
    assert summary["assumed"] == symta.read_certificate(tmp_path / "out/certificate.json").assumed
    assert "with relu units" in (tmp_path / "out/report.tex").read_text()
