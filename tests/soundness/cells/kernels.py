"""PyTorch's activations as its recurrent layers compute them: oneDNN has its own."""

import numpy as np
import torch
from torch import nn

UNITS = 16
OPEN = 200  # A gate with this input is exactly 1 in every type, and with minus this all but 0.
PATHS = [
    ("RNN", "tanh"),
    ("GRU", "tanh"),
    ("GRU", "sigmoid"),
    ("LSTM", "tanh"),
    ("LSTM", "sigmoid"),
]


@torch.no_grad()
def through(layer, function, z):
    """One gate reads the input as it is, and the others pass its activation to the state."""
    module, z = getattr(nn, layer)(UNITS, UNITS).to(z.dtype), z.view(1, -1, UNITS)
    for array in module.parameters():
        array.zero_()
    W, b = module.weight_ih_l0.view(-1, UNITS, UNITS), module.bias_ih_l0.view(-1, UNITS)
    gate, other, bias = {
        ("RNN", "tanh"): (0, 0, 0),
        ("GRU", "tanh"): (2, 1, -OPEN),
        ("GRU", "sigmoid"): (1, 2, 0),
        ("LSTM", "tanh"): (2, 0, OPEN),
        ("LSTM", "sigmoid"): (0, 2, OPEN),
    }[layer, function]
    W[gate], b[other] = torch.eye(UNITS), bias
    if layer == "LSTM":
        return module(z)[1][1].ravel()
    return module(z, torch.full_like(z, function == "sigmoid"))[0].ravel()


def worst_error(layer, function, z, u_s=0.0):
    """The least delta that the points allow. The truth is NumPy's tanh in a wider type."""
    x = z.double().numpy().astype(np.longdouble if z.dtype == torch.float64 else float)
    true = np.tanh(x) if function == "tanh" else (1 + np.tanh(x / 2)) / 2
    return float((abs(through(layer, function, z).double().numpy() - true) - u_s * abs(true)).max())


def points(dtype, count):
    """Every number of a half type, or else `count` of all sizes, most where the curve bends."""
    if dtype.itemsize == 2:
        return torch.arange(-(2**15), 2**15, dtype=torch.int16).view(dtype).nan_to_num()
    rng = np.random.default_rng(0)
    sizes = np.where(rng.random(count) < 0.9, 3, 2.0 ** rng.uniform(-60, 60, count))
    return torch.tensor(sizes * rng.normal(size=count)).to(dtype)
