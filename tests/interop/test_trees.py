"""A cell and a head on trees are read as the recursion that PyTorch runs."""

import numpy as np
import pytest

import symta
from symta.errors import InputError
from symta.interop.adopt import adopt
from symta.networks.evaluate import Evaluator
from symta.structures.dag import Dag

torch = pytest.importorskip("torch")
nn = torch.nn

H = 3
RULES = {("t",): "1", ("f",): "0", ("not", "0"): "1", ("not", "1"): "0"}
RULES |= {("and", a, b): min(a, b) for a in "01" for b in "01"}
BOOLEAN = symta.from_table(RULES, accepting=["1"])
NUMBER = {"t": 0, "f": 1, "not": 2, "and": 3}


class Trees(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.emb, self.W, self.head = nn.Embedding(4, H), nn.Linear(2 * H, H), nn.Linear(H, 2)
        self.ops = nn.ModuleDict({"not": nn.Linear(H, H), "and": nn.Linear(2 * H, H)})
        self.leaves = nn.ParameterDict({name: torch.randn(1, H) for name in "tf"})
        self.iou, self.forget = nn.Linear(2 * H, 3 * H), nn.Linear(2 * H, H)
        self.double()

    def shared(self, symbol, left=None, right=None):
        label = self.emb.weight[NUMBER[symbol]]
        if left is None:
            return torch.tanh(label)
        return torch.tanh(self.W(torch.cat([left, label if right is None else right])))

    def by_operator(self, symbol, *children):
        if not children:
            return self.leaves[symbol]
        return self.ops[symbol](torch.cat(children, dim=1)).relu()

    def child_sum(self, symbol, *children):
        x = self.emb(torch.tensor(NUMBER[symbol]))
        below = torch.stack([h for h, _ in children]).sum(0) if children else torch.zeros_like(x)
        i, o, u = self.iou(torch.cat([x, below])).chunk(3)
        c = i.sigmoid() * u.tanh()
        c = c + sum(self.forget(torch.cat([x, h])).sigmoid() * kept for h, kept in children)
        return o.sigmoid() * c.tanh(), c


def random_tree(rng, nodes, height):
    name, rank = BOOLEAN.symbols[
        rng.choice(np.flatnonzero([(m > 0) == (height > 0) for _, m in BOOLEAN.symbols]))
    ]
    nodes.append((name, [random_tree(rng, nodes, rng.integers(height)) for _ in range(rank)]))
    return len(nodes) - 1


@pytest.mark.parametrize("name", ["shared", "by_operator", "child_sum"])
def test_tree_cells_compute_what_pytorch_does(name):
    model, rng = Trees(), np.random.default_rng(0)
    cell = getattr(model, name)
    head = (lambda state: model.head(state[0])) if name == "child_sum" else model.head
    for network in (
        adopt((cell, head), BOOLEAN),
        adopt((cell, head), None, symbols=BOOLEAN.symbols),
    ):
        for height in range(12):
            random_tree(rng, nodes := [], height)
            states = []
            for symbol, below in nodes:
                states.append(cell(symbol, *(states[k] for k in below)))
            found = Evaluator(network).logits(Dag.from_nodes(nodes, BOOLEAN.symbols))[0]
            assert np.allclose(found[::-1], head(states[-1]).detach().flatten(), 0, 1e-13)


def test_a_leaf_is_not_rounded_into_a_constant():
    model = Trees().float()
    network = adopt((model.shared, model.head), BOOLEAN)
    leaf = Evaluator(network)(Dag.from_nodes([("t", [])], BOOLEAN.symbols)).states[0]
    assert np.allclose(leaf, np.tanh(model.emb.weight[0].detach().double().numpy()), 0, 1e-15)


@pytest.mark.parametrize(
    ("message", "cell"),
    [
        ("calls exp", lambda m, name, *below: m.shared(name, *below).exp()),
        ("another shape", lambda m, name, *below: torch.cat(below) if below else m.shared(name)),
        ("branches on the data", lambda m, name, *x: x[0] if x and x[0][0] > 0 else m.shared(name)),
        ("child's state in place", lambda m, name, *x: x[0].add_(x[-1]) if x else m.shared(name)),
        ("one node to the next", lambda m, name, *x: setattr(m, "seen", name) or m.shared(name)),
        ("one node to the next", lambda m, name, *x: vars(m).setdefault("h", m.shared(name))),
        ("fails with .*not", lambda m, name, *below: m.leaves[name]),
    ],
)
def test_other_cells_are_refused_by_name(message, cell):
    model = Trees()
    with pytest.raises(InputError, match=message):
        adopt((lambda *node: cell(model, *node), model.head), BOOLEAN)


def test_a_module_or_a_state_dict_is_told_how_to_hand_over_a_cell():
    with pytest.raises(InputError, match=r"weights=\(cell, head\)"):
        adopt(Trees(), BOOLEAN)
    with pytest.raises(InputError, match="its cell and head"):
        adopt(Trees().state_dict(), BOOLEAN)


def test_a_one_layer_tree_network_is_proved_or_refuted():
    operators = nn.ModuleDict({"not": nn.Linear(1, 1), "and": nn.Linear(2, 1)})
    operators["not"].load_state_dict({"weight": torch.tensor([[-4.0]]), "bias": torch.zeros(1)})

    def cell(symbol, *children):
        if children:
            return operators[symbol](torch.cat(children)).tanh()
        return torch.tensor([1.0 if symbol == "t" else -1.0])

    for weight, verdict in (4.0, "proved"), (0.7, "refuted"):
        state = {"weight": torch.full((1, 2), weight), "bias": torch.tensor([-weight])}
        operators["and"].load_state_dict(state)
        assert symta.certify(BOOLEAN, weights=(cell, lambda h: 4 * h)).verdict == verdict
