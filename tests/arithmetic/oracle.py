"""The activations in Arb, written from their definitions."""

from flint import arb

FUNCTIONS = {
    "logistic": lambda z: 1 / (1 + (-z).exp()),
    "tanh": lambda z: 1 / (1 + (-2 * z).exp()),
    "arctan": lambda z: arb.atan2(arb(1), -z) / arb.pi(),
    "softsign": lambda z: (1 + z / (1 + abs(z))) / 2,
    "hard-sigmoid": lambda z: ((z + 3) / 6).max(arb(0)).min(arb(1)),
    "signed-tanh": lambda z: z.tanh(),
}


def activate(name, z):
    return FUNCTIONS[name](z)
