"""What floating-point claims assume of each runtime (proofs/soundness.md, section 3), measured."""

from functools import cache

import numpy as np
import pytest
from flint import arb, ctx

import symta
from symta.arithmetic.activations import ACTIVATIONS
from symta.arithmetic.floats import FloatArithmetic
from symta.automata.runs import Moves
from symta.checker.arithmetics import ROUNDING
from symta.export.files import export_network
from symta.export.inputs import onnx_feed
from symta.networks.evaluate import evaluate
from symta.prover.precision import PRECISIONS
from symta.structures.dag import Dag
from tests.arithmetic.oracle import activate
from tests.export.runtimes import session
from tests.values import replace

torch = pytest.importorskip("torch")
onnx = pytest.importorskip("onnx")

from symta.export.module import ParameterArithmetic  # noqa: E402
from symta.export.onnx_graph import IR_VERSION, OPSET, TYPES, Graph  # noqa: E402
from symta.export.pytorch import to_torch  # noqa: E402

# The table of section 3: delta and u_s.
ASSUMED = {
    "float64": (2.0**-50, 0.0),
    "float32": (2.0**-21, 0.0),
    "float16": (2.0**-20, 2.0**-11),
    "bfloat16": (2.0**-20, 2.0**-8),
}


def wide(dtype):
    return "float64" if dtype == "float64" else "float32"


class Emulated(FloatArithmetic):
    """A half type that sums in float32, and rounds both the sum and the activation."""

    def __init__(self, half):
        super().__init__("float32")
        object.__setattr__(self, "nearest", PRECISIONS[half].nearest)

    def activate(self, name, z):
        rounded = self.nearest(z).astype("float32")
        return self.nearest(super().activate(name, rounded)).astype("float32")


def in_numpy(name, z, dtype):
    return PRECISIONS[dtype].nearest(FloatArithmetic(wide(dtype)).activate(name, z))


def in_pytorch(name, z, dtype):
    arithmetic = ParameterArithmetic(getattr(torch, wide(dtype)), "cpu", getattr(torch, dtype))
    return arithmetic.activate(name, torch.tensor(z)).numpy()


def in_onnxruntime(name, z, dtype):
    g, helper = Graph(dtype), onnx.helper
    ends = ([helper.make_tensor_value_info(end, TYPES[g.wide], [None])] for end in "zx")
    g.Identity(g.activate(name, "z"), output="x")
    graph, opsets = helper.make_graph(g.nodes, name, *ends), [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, ir_version=IR_VERSION, opset_imports=opsets)
    return session(model).run(None, {"z": z})[0]


@cache
def truth(name, dtype):
    """Arguments of every size, and the activation as a sum of two floats, good to 2^-100."""
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 1, 3, 17, 37, 88.7, 104, 709.8, 746, info.max]
    sizes = [*sizes, *rng.uniform(0, 4, 1500), *rng.uniform(4, 40, 500)]
    sizes += [*np.exp2(rng.uniform(-70, 70, 500))]
    z = np.outer([1, -1], sizes).ravel().astype(dtype)
    with ctx.workprec(200):
        # Past 2^200, each activation is within 2^-200 of its limit.
        exact = [activate(name, arb(min(max(t, -(2.0**200)), 2.0**200))) for t in z.tolist()]
        assert all(x.rad() < 2.0**-110 for x in exact)
        return z, np.array([(float(x), float(x - float(x))) for x in exact]).T


@pytest.mark.parametrize("runtime", [in_numpy, in_pytorch, in_onnxruntime])
@pytest.mark.parametrize("dtype", ASSUMED)
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_the_activation_is_as_accurate_as_assumed(name, dtype, runtime):
    z, (head, tail) = truth(name, wide(dtype))
    delta, storage = ASSUMED[dtype]
    error = np.abs(runtime(name, z, dtype).astype(float) - head - tail)
    assert (error <= delta + storage * np.abs(head)).all()
    assert (ROUNDING[dtype].delta, ROUNDING[dtype].u_s) == (delta, storage)


def deep_dag(automaton, depth):
    """Chains, every node a root, in which a child is usually the node just made."""
    rng, nodes = np.random.default_rng(0), []
    leaves = [symbol for symbol in automaton.symbols if not symbol.rank]
    inner = [symbol for symbol in automaton.symbols if symbol.rank]
    for chain in range(4):
        nodes += [(leaf.name, []) for leaf in leaves]
        for k in rng.integers(len(inner), size=depth) * (chain > 0):
            name, rank = inner[k]
            others = rng.integers(max(0, len(nodes) - 5), len(nodes), rank - 1).tolist()
            nodes.append((name, [len(nodes) - 1, *others]))
    return replace(Dag.from_nodes(nodes, automaton.symbols), roots=np.arange(len(nodes)))


@pytest.mark.parametrize("dtype", ASSUMED)
@pytest.mark.parametrize(
    ("name", "encoding", "activation"),
    [
        ("tomita5", "biasless", "logistic"),
        ("arithmetic", "biased", "arctan"),
        ("tomita6", "first-order", "tanh"),
    ],
)
def test_deep_inputs_stay_within_the_proved_tolerance(name, encoding, activation, dtype, tmp_path):
    options = {"encoding": encoding, "activation": activation, "dtype": dtype}
    certificate = symta.certify(symta.example(name), **options)
    dag = deep_dag(certificate.automaton, 150)
    states, _, outputs = Moves(certificate.automaton).run(dag)
    arithmetic = FloatArithmetic(dtype) if dtype == wide(dtype) else Emulated(dtype)
    runtime = session(export_network(certificate, tmp_path / "n.onnx").path)
    runs = [evaluate(certificate.network, dag, arithmetic)]
    runs += [runtime.run(["states", "outputs"], onnx_feed(certificate, dag))]
    with torch.no_grad():
        for dense in True, False:
            module = to_torch(certificate, dense=dense)
            runs += [[x.double().numpy() for x in module.activations(dag)]]
    for x, y in runs:
        assert np.abs(y - np.eye(y.shape[1])[outputs]).max() <= certificate.float_eps
        if encoding != "first-order":
            assert np.abs(x - np.eye(x.shape[1])[states]).max() <= certificate.float_eps
        assert np.minimum(x, 1 - x).max() <= certificate.float_eps
