"""The module and the ONNX model compute what the evaluator does, for arbitrary weights."""

import copy

import numpy as np
import pytest

import symta
from symta.arithmetic.activations import ACTIVATIONS
from symta.errors import InputError
from symta.export.inputs import onnx_feed
from symta.networks.evaluate import evaluate
from tests.export.runtimes import session
from tests.networks.graphs import KINDS, random_network
from tests.networks.samples import random_dag, random_first_order, random_high_order

torch = pytest.importorskip("torch")
onnx = pytest.importorskip("onnx")

from symta.export import onnx_model as fold_in_onnx  # noqa: E402
from symta.export import onnx_rules  # noqa: E402
from symta.export.module import NetworkModule  # noqa: E402
from symta.export.onnx_model import onnx_model  # noqa: E402
from symta.export.pytorch import random_module, state_dict  # noqa: E402


def module_of(*arguments, **keywords):
    return NetworkModule(state_dict(*arguments, **keywords))


def sample(seed):
    rng = np.random.default_rng(seed)
    names = list(ACTIVATIONS)
    if seed % 2:
        readout = ["logistic", "argmax", "arctan"][seed % 3]
        network = random_first_order(rng, 4, names[seed // 2 % 6], readout)
    else:
        network = random_high_order(rng, 3, names[seed // 2 % 5])
    dag = random_dag(rng, 40)
    return network, type(dag)(dag.symbols, dag.labels, dag.offsets, dag.children, np.arange(40))


@pytest.mark.parametrize("dense", [True, False])
@pytest.mark.parametrize("seed", range(12))
def test_module_agrees_with_the_evaluator(seed, dense):
    network, dag = sample(seed)
    module = module_of(network, "float64", dense=dense, about={})
    for found, wanted in zip(module.activations(dag), evaluate(network, dag), strict=True):
        assert np.allclose(found.detach(), wanted, rtol=0, atol=1e-9)


@pytest.mark.parametrize("scattered", [True, False])
@pytest.mark.parametrize("seed", range(12))
def test_onnx_agrees_with_the_evaluator(seed, scattered, monkeypatch):
    if scattered:
        monkeypatch.setattr(onnx_rules, "_ALWAYS_DENSE", -1)
        monkeypatch.setattr(onnx_rules, "_DENSE_SPEEDUP", 0)
        monkeypatch.setattr(fold_in_onnx, "_STEP_NUMBERS", 100)
    network, dag = sample(seed)
    model = onnx_model(network, "float64", {})
    onnx.checker.check_model(model, full_check=True)
    found = session(model).run(["states", "outputs"], onnx_feed(network, dag))
    for values, wanted in zip(found, evaluate(network, dag), strict=True):
        assert np.allclose(values, wanted, rtol=0, atol=1e-9)


@pytest.mark.parametrize("dense", [True, False])
@pytest.mark.parametrize("seed", [0, 1, 4])
def test_gradients_match_finite_differences(seed, dense):
    network, dag = sample(seed)
    module = module_of(network, "float64", dense=dense, about={})
    names, batch = [name for name, _ in module.named_parameters()], module.prepare(dag)

    def run(*values):
        return torch.func.functional_call(module, dict(zip(names, values, strict=True)), (batch,))

    assert torch.autograd.gradcheck(run, tuple(module.parameters()), fast_mode=True)


@pytest.mark.parametrize("architecture", ["high-order", "first-order"])
def test_words_of_mixed_lengths_agree_with_the_evaluator(architecture):
    automaton = symta.example("tomita3")
    module = random_module(automaton, 5, architecture, seed=1).double()
    with torch.no_grad():
        for parameter in module.parameters():
            parameter += torch.randn(parameter.shape, generator=torch.Generator().manual_seed(0))
    rng = np.random.default_rng(0)
    words = [list(rng.choice(["0", "1"], size)) for size in rng.integers(0, 9, 30)]
    network = symta.adopt(module, automaton)
    wanted = evaluate(network, module.prepare(words).dag)
    for found, values in zip(copy.deepcopy(module).activations(words), wanted, strict=True):
        assert np.allclose(found.detach(), values, rtol=0, atol=1e-12)
    assert torch.allclose(module.logits(words).sigmoid(), module(words))
    assert torch.allclose(module([[]]), module([[], ["0"]])[:1])


def test_no_inputs_give_no_rows():
    network, _ = sample(0)
    assert module_of(network, "float32", dense=False, about={})([]).shape == (0, 2)
    assert random_module(symta.example("tomita1"), 3)([]).shape == (0, 2)
    found = session(onnx_model(network, "float32", {})).run(["outputs"], onnx_feed(network, []))
    assert found[0].shape == (0, 2)


@pytest.mark.parametrize(
    "change",
    [
        {"children": [[-1, -1, -1], [-1, -1, -1]]},
        {"children": [[-1, -1, -1], [0, 0, -1]]},
        {"children": [[-1, -1, -1], [1, -1, -1]]},
        {"children": [[-1, -1, -1], [2, -1, -1]]},
        {"symbols": [0, -3]},
        {"symbols": [0, 5]},
        {"levels": [1, 0]},
    ],
)
def test_onnx_stops_on_a_malformed_feed(change):
    runtime = session(onnx_model(sample(0)[0], "float32", {}))
    feed = {"symbols": [0, 2], "children": [[-1] * 3, [0, -1, -1]], "levels": [0, 1], "roots": [1]}
    runtime.run(None, {name: np.array(value) for name, value in feed.items()})
    with pytest.raises(Exception, match="out of data bounds"):
        runtime.run(None, {name: np.array(value) for name, value in (feed | change).items()})


def test_a_state_dict_of_another_network_is_refused():
    module = random_module(symta.example("tomita1"), 3)
    other = random_module(symta.example("tomita1"), 3, activation="tanh")
    with pytest.raises(InputError, match="'activation' differs"):
        module.load_state_dict(other.state_dict())


def test_training_from_scratch_ends_in_a_proof():
    automaton = symta.example("tomita1")
    words = [list(f"{k:b}"[1:]) for k in range(1, 32)]
    words += [["1"] * 12, ["0"] + ["1"] * 12, ["0"] * 12]
    accepted = torch.tensor([float("0" not in word) for word in words])
    module = random_module(automaton, 3, seed=0)
    batch, optimiser = module.prepare(words), torch.optim.Adam(module.parameters(), 0.2)
    targets = torch.stack([accepted, 1 - accepted], 1)
    for _ in range(150):
        optimiser.zero_grad()
        loss = torch.nn.functional.binary_cross_entropy_with_logits(module.logits(batch), targets)
        loss.backward()
        optimiser.step()
    certificate = symta.certify(automaton, weights=module)
    assert (certificate.verdict, certificate.problem.scope) == ("proved", "outputs")


def test_a_module_whose_symbols_have_other_ranks_is_refused():
    one, other = (
        symta.from_table({(leaf,): "p", (inner, "p"): "p"}, accepting=["p"])
        for leaf, inner in ("ab", "ba")
    )
    with pytest.raises(InputError, match="lacks 'b:0'"):
        symta.adopt(random_module(one, 2), other)


@pytest.mark.parametrize("kind", KINDS)
def test_a_graph_runs_in_pytorch_and_onnx_and_reads_back(kind, tmp_path):
    automaton = symta.example("tomita4")
    network, words = random_network(automaton, kind), ["0 1 1 0", [], "1", "1 0 0 0 1"]
    module = module_of(network, "float64", dense=True, about={})
    wanted, model = evaluate(network, module.prepare(words).dag), onnx_model(network, "float64", {})
    onnx.checker.check_model(model, full_check=True)
    by_onnx = session(model).run(["states", "outputs"], onnx_feed(network, words))
    for truth, ours, theirs in zip(wanted, module.activations(words), by_onnx, strict=True):
        np.testing.assert_allclose([ours.detach(), theirs], [truth, truth], atol=1e-12)
    module.logits(words).sum().backward()
    assert module.get_parameter("head/weight").grad.any()
    onnx.save(model, tmp_path / "n.onnx")
    for source in module, tmp_path / "n.onnx":
        again = symta.adopt(source, automaton)
        assert repr((again.cells, again.head)) == repr((network.cells, network.head))
        assert all(map(np.array_equal, again.arrays(), network.arrays()))


def test_a_graph_that_does_not_fit_its_arrays_is_refused():
    automaton = symta.example("tomita4")
    state = state_dict(random_network(automaton, "gru"), "float32", dense=True, about={})
    with pytest.raises(InputError, match="does not describe these arrays"):
        symta.adopt(state | {"hh.bias": torch.zeros(2)}, automaton)
