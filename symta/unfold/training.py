"""A recursive network as a PyTorch module."""

from collections.abc import Mapping
from dataclasses import replace

from symta.arithmetic.tensors import Tensor, TensorArithmetic, torch
from symta.errors import InputError
from symta.interop.adopt import refuse_altered
from symta.unfold.network import RecursiveNetwork
from symta.unfold.unfolding import Unfolding


class Trainable(torch.nn.Module):
    """Starts from the weights of `network`, in PyTorch's default type."""

    def __init__(self, network: RecursiveNetwork) -> None:
        super().__init__()
        if not network.weights:
            raise InputError("the network has no weights to train")
        if dotted := [name for name in network.cells if "." in name]:
            raise InputError(f"PyTorch allows no dot in a name: rename the cell {dotted[0]!r}")
        self._network = network
        constant = TensorArithmetic(torch.get_default_dtype()).constant
        self.weights = torch.nn.ParameterDict({k: constant(w) for k, w in network.weights.items()})

    def forward(self, unfolding: Unfolding, inputs: Mapping[str, Tensor] | None = None) -> Tensor:
        """The outputs. `inputs` replaces the rows of some inputs, say with learnt embeddings."""
        inputs = inputs or {}
        for name, rows in inputs.items():
            if name not in unfolding.inputs or rows.shape != unfolding.inputs[name].shape:
                shapes = {name: rows.shape for name, rows in unfolding.inputs.items()}
                raise InputError(f"{name!r} of shape {tuple(rows.shape)} is not among {shapes}")
        weights = dict(self.weights.items())
        like = next(iter(weights.values()))
        arithmetic = TensorArithmetic(like.dtype, like.device)
        return self._network.run(unfolding, arithmetic, weights, {**unfolding.inputs, **inputs})

    def judged_arrays(self) -> RecursiveNetwork:
        """What `adopt` reads."""
        refuse_altered(self, Trainable, "network()", "forward")
        return self.network()

    def network(self) -> RecursiveNetwork:
        """An exact copy of the present weights, which runs and gives ranges without PyTorch."""
        weights = {key: w.detach().cpu().double().numpy().copy() for key, w in self.weights.items()}
        return replace(self._network, weights=weights)
