"""A network as a trainable PyTorch module."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from symta.arithmetic.tensors import Table, Tensor, TensorArithmetic, torch
from symta.errors import InputError
from symta.export.inputs import one_dag
from symta.export.stored import CONSTANTS, Stored
from symta.interop.adopt import refuse_altered
from symta.interop.named_arrays import HASH, NamedArrays, as_array
from symta.interop.packed import parameter_name
from symta.interop.weight_files import DESCRIPTION
from symta.networks.evaluate import Activations, Evaluator
from symta.networks.words import Letters
from symta.running.runner import Runner
from symta.structures.dag import Dag
from symta.structures.fold import fold
from symta.structures.schedule import Schedule, levels, schedule
from symta.structures.sharing import shared
from symta.structures.words import Words

_MOST_LETTERS = 32  # Past this, products are faster batched by letter than by position.
_TYPES = (torch.float64, torch.float32, torch.float16, torch.bfloat16)


@dataclass(frozen=True, eq=False)
class Batch:
    """Inputs that have been read and put in order, for use in any number of epochs."""

    dag: Dag
    plan: Words | Schedule


@dataclass(frozen=True)
class ParameterArithmetic(TensorArithmetic):
    """Constants are addresses in `table`. Activations are rounded to `stored`."""

    stored: torch.dtype = torch.float32
    table: Any = None

    def constant(self, numbers: Any) -> Tensor:
        if numbers.max(initial=0) < len(CONSTANTS):  # They are themselves, and need no gradient.
            return super().constant(numbers)
        return self.table[numbers.ravel()].view(numbers.shape)

    def activate(self, name: str, z: Tensor) -> Tensor:
        x = super().activate(name, z)
        return x if self.stored == self.dtype else x.to(self.stored).to(self.dtype)


class NetworkModule(torch.nn.Module):
    """A network on batches of trees, DAGs or words, in the forms that `symta.run` takes.

    A dense module's parameters are the arrays of the .npz layout. A sparse one's are the default
    weights and the listed exceptions. Half types compute in float32 and round each activation.
    """

    def __init__(self, state: Mapping[str, Any]) -> None:
        """Rebuild a module from its state dict."""
        super().__init__()
        if not isinstance(state.get(DESCRIPTION), dict):
            raise InputError(f"this is not the state dict of a symta module: no {DESCRIPTION!r}")
        tensors = {name: tensor for name, tensor in state.items() if name != DESCRIPTION}
        arrays = NamedArrays(tensors)
        for name, tensor in tensors.items():
            if not isinstance(tensor, Tensor) or tensor.dtype not in _TYPES:
                raise InputError(f"array {name!r} is not a tensor of floats")
            arrays.weights(name)
        self._description, self.dense = dict(state[DESCRIPTION]), "entry_values" not in state
        self._network = network = Stored(self._description, tensors).addressed()
        self.symbols, self.states, self.outputs = network.symbols, network.states, network.outputs
        self._letters = Letters.of(network, _MOST_LETTERS if self.dense else 0)
        for name, tensor in tensors.items():
            own = tensor.detach().clone(memory_format=torch.contiguous_format)
            self.register_parameter(parameter_name(name), torch.nn.Parameter(own))
        self._names = [*map(parameter_name, tensors)]

    @property
    def certificate_sha256(self) -> str | None:
        """The certificate from which the module was exported. It says nothing of later changes."""
        return self._description.get(HASH)

    def forward(self, inputs: Any) -> Tensor:
        """The output units at each root, (inputs, outputs); logits under an argmax read-out."""
        return self.activations(inputs).outputs

    def logits(self, inputs: Any) -> Tensor:
        """The output units' inputs at each root, which is what a loss should be given."""
        return self._run(inputs, lambda evaluator, rows: [evaluator.head(rows)])[0]

    def activations(self, inputs: Any) -> Activations:
        """The state units and the output units at each root."""
        return Activations(*self._run(inputs, Evaluator.activations))

    def prepare(self, inputs: Any) -> Batch:
        """Read inputs once. The result can stand for them in any later call."""
        if isinstance(inputs, Batch):
            fits = self._letters or isinstance(inputs.plan, Schedule)
            if fits and inputs.dag.symbols == self.symbols:
                return inputs
            inputs = inputs.dag
        dag = one_dag(Runner(self._network), inputs)
        if self._letters and (words := Words.of(dag)):
            return Batch(dag, words)
        dag, level = shared(dag, levels(dag))
        return Batch(dag, schedule(dag, width=len(self._network.graph.states), level=level))

    def judged_arrays(self) -> Mapping[str, Any]:
        """What `adopt` reads."""
        refuse_altered(self, NetworkModule, "state_dict()", "forward", "activations", "_run")
        return self.state_dict()

    def get_extra_state(self) -> dict[str, Any]:
        return dict(self._description)

    def set_extra_state(self, state: dict[str, Any]) -> None:
        for name in (state.keys() | self._description.keys()) - {HASH}:
            given, own = (as_array(name, side.get(name)) for side in (state, self._description))
            if not np.array_equal(given, own):
                raise InputError(
                    f"the state dict is of another network: its {name!r} differs; "
                    "NetworkModule(state) builds that one"
                )
        self._description = dict(state)

    def extra_repr(self) -> str:
        sizes = f"states={len(self.states)}, symbols={len(self.symbols)}"
        form = "dense" if self.dense else "sparse"
        return f"{self._network.__struct_config__.tag}, {form}, {sizes}"

    def _run(self, inputs: Any, read: Callable[[Evaluator, Tensor], Any]) -> list[Tensor]:
        """What `read` makes of the roots' rows, in the parameters' type."""
        plan, parts = self.prepare(inputs).plan, [getattr(self, n).ravel() for n in self._names]
        stored, device = parts[0].dtype, parts[0].device
        wide = torch.promote_types(stored, torch.float32)
        with torch.autocast(device.type, enabled=False):  # It would leave the proved type.
            table = Table(torch.cat([parts[0].new_tensor(CONSTANTS), *parts]).to(wide))
            arithmetic = ParameterArithmetic(wide, device, stored, table)
            evaluator = Evaluator(self._network, arithmetic, merge=False)
            if isinstance(plan, Schedule):
                rows = fold(plan, evaluator.cell, arithmetic, evaluator.width)
            else:
                assert self._letters
                rows = evaluator.words(plan, self._letters)
            return [x.to(stored) for x in read(evaluator, rows)]
