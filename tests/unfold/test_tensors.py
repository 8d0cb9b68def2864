import numpy as np
import pytest

from symta.arithmetic.activations import ACTIVATIONS
from symta.structures.dag import Dag
from symta.structures.fold import fold
from symta.structures.schedule import schedule
from symta.structures.symbol import Symbol

torch = pytest.importorskip("torch")
DOUBLE = pytest.importorskip("symta.arithmetic.tensors").TensorArithmetic(torch.float64)


def random_tensor(*shape):
    return torch.tensor(np.random.default_rng(0).normal(size=shape), requires_grad=True)


@pytest.mark.parametrize("planned_width", [None, 2**22], ids=["one window", "many windows"])
def test_gradients_pass_through_the_table(planned_width):
    nodes = [("a", []), ("a", []), ("f", [0, 1]), ("f", [2, 2]), ("f", [0, 3]), ("f", [4, 2])]
    dag = Dag.from_nodes(nodes, (Symbol("a", 0), Symbol("f", 2)))
    plan = schedule(dag, np.array([5, 3, 3]), width=planned_width)

    def run(leaves, matrix):
        def cell(label, nodes, children):
            return torch.tanh(children[0] @ matrix * children[1]) if label else leaves[nodes]

        return fold(plan, cell, DOUBLE, 2)

    arguments = random_tensor(2, 2), random_tensor(2, 2)
    assert torch.autograd.gradcheck(run, arguments)
    assert torch.autograd.gradgradcheck(run, arguments)


@pytest.mark.parametrize("side", [4, 300], ids=["dense", "sparse"])
def test_a_matrix_multiplies_and_trains(side):
    rows, columns = np.array([0, 0, 3]), np.array([1, 2, 0])
    entries, x = random_tensor(3), random_tensor(side, 2)
    dense = np.zeros((side, side))
    dense[rows, columns] = entries.detach()

    def product(entries):
        return DOUBLE.matrix(rows, columns, entries, (side, side)) @ x

    np.testing.assert_allclose(product(entries).detach(), dense @ x.detach().numpy())
    assert torch.autograd.gradcheck(product, (entries,), fast_mode=True)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_agree_with_floats_and_keep_finite_gradients(name):
    z = torch.tensor([-1e4, -2, 0, 0.5, 1e4], dtype=torch.float64, requires_grad=True)
    x = DOUBLE.activate(name, z)
    np.testing.assert_allclose(x.detach(), ACTIVATIONS[name].value(z.detach().numpy()), atol=1e-15)
    assert torch.autograd.grad(x.sum(), z)[0].isfinite().all()
