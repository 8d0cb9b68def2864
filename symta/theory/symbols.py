"""The paper's variables as sympy symbols, and the strategies' formulas in them."""

from functools import partial
from types import SimpleNamespace

from sympy import Eq, Expr, Function, Symbol, cot, log, pi

from symta.theory.strategies import ENCODINGS, REACHES, SCHEMES, Slack, choose, slack

H = Symbol("H", positive=True)  # The gain.
eps = Symbol("epsilon", positive=True)  # The tolerance of outputs.
delta = Symbol("delta", positive=True)  # The tolerance of inputs.

n_X = Symbol("n_X", integer=True, positive=True)  # State units.
m = Symbol("m", integer=True, nonnegative=True)  # The rank of one node.
M = Symbol("M", integer=True, nonnegative=True)  # The largest rank.

n = Symbol("n", integer=True, nonnegative=True)  # The inputs of one unit.
W = Symbol("W", positive=True)  # The largest absolute weight of a threshold unit.
W_0 = Symbol("W_0", real=True)  # Its bias.
W_i = Symbol("W_i", real=True)  # The weight of the input that is high.
xi = Symbol("xi", positive=True)  # The least nonzero distance of its argument from zero.

a = Symbol("a", real=True)  # The activation's limits.
b = Symbol("b", real=True)
alpha = Symbol("alpha", real=True)  # Outputs lie within eps of a below alpha, of b above beta.
beta = Symbol("beta", real=True)
g = Function("g")
g_inverse = Function("g^{-1}")

# Tables 1-5 all minimise c reach / (1 - K (1 - (1 - eps)**p)).
K = Symbol("K", positive=True)
p = Symbol("p", integer=True, positive=True)


class Group(Function):
    """Brackets that sympy keeps: it would otherwise merge a sum into the sum around it."""

    nargs = 1


equal = partial(Eq, evaluate=False)

UNITS = {name: encoding.unit(n_X, m, eps) for name, encoding in ENCODINGS.items()}
GENERAL_SLACKS = {name: scheme(xi, n * delta * W) for name, scheme in SCHEMES.items()}


def node_slack(encoding: str, scaling: str) -> Slack:
    return slack(choose("encoding", encoding, UNITS), scaling)


def reach(activation: str) -> Expr:
    functions = SimpleNamespace(log=log, cot_pi=lambda x: cot(pi * x))
    return choose("activation", activation, REACHES)(eps, functions)
