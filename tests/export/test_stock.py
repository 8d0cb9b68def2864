"""Stock layers, built for automata and run by plain PyTorch and onnxruntime."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import symta
from symta.cli import main
from symta.errors import InputError, LimitError
from tests.export.runtimes import session
from tests.random_automata import random_automaton
from tests.values import replace

torch = pytest.importorskip("torch")
onnx = pytest.importorskip("onnx")

CELLS = ("rnn", "gru", "lstm")
CORPUS = Path(__file__).resolve().parents[3] / "shared" / "corpus"


def machine(seed):
    """An acceptor, a Moore or a Mealy machine; from seed 3 on, with some rules missing."""
    rng, n = np.random.default_rng(seed), 2 + seed % 7
    pairs = [(q, a) for q in range(n) for a in "cab" if seed < 3 or not q or rng.random() < 0.85]
    moves = {pair: int(rng.integers(n)) for pair in pairs}
    kinds = [
        {"accepting": range(seed % 2, n, 2)},
        {"state_outputs": {q: "xyz"[q % 3] for q in range(n)}},
        {},
    ]
    if seed % 3 == 2:
        moves = {pair: (moves[pair], "xyz"[k % 3]) for k, pair in enumerate(pairs)}
    return symta.from_word_table(0, moves, **kinds[seed % 3])


def loaded(written):
    layer = getattr(torch.nn, written.cell.upper())(len(written.symbols), written.units)
    readout = torch.nn.Linear(written.units, len(written.outputs))
    model = torch.nn.ModuleDict({"rnn": layer, "readout": readout})
    model.load_state_dict(torch.load(written.path, weights_only=True), strict=True)
    return model


def logits(model, numbers):
    hot = torch.eye(model.rnn.input_size)[numbers]
    return model.readout(model.rnn(hot)[0])


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("seed", range(9))
def test_pytorch_and_onnxruntime_compute_the_automaton(seed, cell, tmp_path):
    automaton = machine(seed)
    certificate = symta.certify(automaton, cell=cell, spare=seed % 4)
    assert certificate.verdict == "proved" and certificate.max_weight <= 14
    written = symta.export_network(certificate, tmp_path / "n.pt")
    numbers = np.random.default_rng(0).integers(3, size=(60, 8))
    found = logits(loaded(written), numbers).detach().numpy()
    words = [[written.symbols[k] for k in word] for word in numbers.T]
    wanted = symta.run(automaton, [word[:k] for k in range(1, 61) for word in words])
    pairs = zip(found.argmax(axis=2).ravel(), wanted, strict=True)
    known = [(written.outputs[k], answer) for k, answer in pairs if answer in written.outputs]
    assert len(known) >= 8 and all(ours == answer for ours, answer in known)

    path = symta.export_network(certificate, tmp_path / "n.onnx").path
    onnx.checker.check_model(path, full_check=True)
    assert cell.upper() in {node.op_type for node in onnx.load(path).graph.node}
    (by_onnx,) = session(path).run(["logits"], symta.onnx_feed(certificate, words))
    np.testing.assert_allclose(by_onnx, found, atol=1e-3)


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("dtype", ["real", "float64", "float16", "bfloat16"])
def test_the_weights_are_exact_in_each_type(cell, dtype):
    certificate = symta.certify("example:tomita4", cell=cell, dtype=dtype, spare=2)
    assert (certificate.verdict, certificate.dtype) == ("proved", dtype)
    kind = getattr(torch, dtype.replace("real", "float64"))
    for array in certificate.network.arrays():
        assert torch.tensor(array.copy()).to(kind).double().tolist() == array.tolist()


@pytest.mark.parametrize("cell", CELLS)
def test_a_tolerance_and_radii_can_be_asked_for(cell):
    certificate = symta.certify("example:tomita3", cell=cell, eps=1e-9, weight_radius=1e-3)
    assert certificate.eps <= 1e-9 and certificate.robustness.weight_radius >= 1e-3
    assert certificate.problem.empty_word and not certificate.assumed


@pytest.mark.parametrize("cell", CELLS)
def test_every_weight_of_a_spare_unit_has_a_gradient(cell, tmp_path):
    plain, roomy = (symta.certify("example:tomita4", cell=cell, spare=k) for k in (0, 3))
    units = symta.export_network(plain, tmp_path / "plain.pt").units
    model = loaded(symta.export_network(roomy, tmp_path / "roomy.pt"))
    assert model.rnn.hidden_size == units + 3
    logits(model, np.random.default_rng(0).integers(2, size=(9, 4))).square().sum().backward()
    for name in "weight_ih_l0", "bias_hh_l0", "weight_hh_l0":
        gradient = getattr(model.rnn, name).grad.unflatten(0, (-1, units + 3))[:, units:]
        assert (gradient[..., units:] if "weight_hh" in name else gradient).ne(0).all()


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("kind", ["npz", "onnx"])
def test_an_export_reads_back(cell, kind, tmp_path):
    certificate = symta.certify(machine(2), cell=cell)
    path = symta.export_network(certificate, tmp_path / f"n.{kind}").path
    again = symta.adopt(path, machine(2))
    assert repr(again.cells) == repr(certificate.network.cells)
    assert all(map(np.array_equal, again.arrays(), certificate.network.arrays()))


def test_a_false_note_of_origin_does_not_change_the_exported_network(tmp_path):
    certificate = symta.certify("example:tomita4", cell="gru")
    network = certificate.network
    swapped = replace(network, provenance=replace(network.provenance, symbols=("1", "0")))
    edited = replace(certificate, problem=replace(certificate.problem, network=swapped))
    assert symta.export_network(edited, tmp_path / "n.pt").cell is None


def test_a_gru_node_needs_room_for_its_coarser_tanh(tmp_path):
    pytest.importorskip("onnx")
    default = symta.certify("example:tomita4", cell="gru")
    assert symta.export_network(default, tmp_path / "default.onnx").notes == ()
    without = symta.certify("example:tomita4", cell="gru", weight_radius=1e-3)
    with pytest.raises(symta.InputError, match="--activation-radius"):
        symta.export_network(without, tmp_path / "without.onnx")


def test_the_commands(tmp_path):
    words = ["certify", "example:tomita4", "--cell", "lstm", "--spare", "2", "--no-pdf"]
    result = CliRunner().invoke(main, [*words, "-o", str(tmp_path)])
    assert result.exit_code == 0 and "a stock LSTM of 6 units" in result.stdout
    assert "stock LSTM layer" in (tmp_path / "report.tex").read_text()
    words = ["export", str(tmp_path / "certificate.json"), "-o", str(tmp_path / "n.pt")]
    assert "LSTM(2, 6)" in CliRunner().invoke(main, words).stdout
    about = json.loads(CliRunner().invoke(main, [*words, "--json"]).stdout)
    assert (about["symbols"], about["outputs"]) == (["0", "1"], ["reject", "accept"])


def test_an_rnn_that_cannot_bear_a_half_type_says_why_and_what_can():
    automaton = random_automaton(1, states=30, words=True, ranks=(1, 1, 1))
    with pytest.raises(InputError, match=r"bear bfloat16: .* reads \d+ units. Use the cell gru"):
        symta.certify(automaton, cell="rnn", dtype="bfloat16")
    assert symta.certify(automaton, cell="gru", dtype="bfloat16").verdict == "proved"


def test_automata_with_nothing_to_remember_or_too_much():
    for accepting in [], [0]:
        trivial = symta.from_word_table(0, {(0, "a"): 0}, accepting=accepting)
        assert {symta.certify(trivial, cell=cell).verdict for cell in CELLS} == {"proved"}
    with pytest.raises(InputError, match="reads trees"):
        symta.certify("example:boolean", cell="gru")
    counter = symta.from_word_function("a", 0, lambda q, _: (q + 1) % 3000, accepting=[0])
    with pytest.raises(LimitError, match="2,000 units"):
        symta.certify(counter, cell="gru")


@pytest.mark.skipif(not CORPUS.exists(), reason="needs ../shared/corpus")
@pytest.mark.parametrize("cell", CELLS)
def test_the_corpus(cell):
    automata = map(symta.load, [*CORPUS.glob("dot/*.dot"), *CORPUS.glob("att/*.att")])
    verdicts = [symta.certify(a, cell=cell).verdict for a in automata if len(a.states) <= 60]
    assert verdicts == ["proved"] * 20
