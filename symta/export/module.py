"""A network as a trainable PyTorch module."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from symta.arithmetic.activations import ACTIVATIONS
from symta.arithmetic.tensors import Tensor, torch
from symta.checker.operations import ARGMAX
from symta.errors import InputError
from symta.export.inputs import one_dag
from symta.export.live import (
    LiveArithmetic,
    dense_skeleton,
    skeleton,
    with_dense,
    with_packed,
)
from symta.export.words import MOST_LETTERS, Words, last_inputs
from symta.interop.dense import read_layout
from symta.interop.named_arrays import HASH, READOUTS, SIGMOIDS, NamedArrays, as_array
from symta.interop.packed import described_symbols, unpack
from symta.interop.weight_files import DESCRIPTION, flattened
from symta.networks.dense import layout
from symta.networks.evaluate import Activations, Evaluator
from symta.networks.weights import HighOrderNetwork
from symta.running.runner import Runner
from symta.structures.dag import Dag
from symta.structures.fold import fold
from symta.structures.schedule import Schedule, levels, schedule
from symta.structures.sharing import shared
from symta.structures.symbol import is_word_alphabet

_TYPES = (torch.float64, torch.float32, torch.float16, torch.bfloat16)


@dataclass(frozen=True, eq=False)
class Batch:
    """Inputs that have been read and put in order, for use in any number of epochs."""

    dag: Dag
    plan: Words | Schedule


class RecursiveNetwork(torch.nn.Module):
    """Eqs. 4-8 on batches of trees, DAGs or words, in the forms that `symta.run` takes.

    A dense module's parameters are the arrays of the .npz layout. A sparse one's are the default
    weights and the listed exceptions. Half types compute in float32 and round each activation.
    """

    def __init__(self, state: Mapping[str, Any]) -> None:
        """Rebuild a module from its state dict."""
        super().__init__()
        if DESCRIPTION not in state:
            raise InputError(f"this is not the state dict of a symta module: no {DESCRIPTION!r}")
        arrays = NamedArrays(flattened(state))
        self._description, self.dense = dict(state[DESCRIPTION]), "entry_values" not in arrays
        first_order = "readout" in arrays
        activation = arrays.choice("activation", ACTIVATIONS if first_order else SIGMOIDS)
        self.readout = arrays.choice("readout", READOUTS) if first_order else activation
        if self.dense:
            sizes = (len(arrays.names(axis)) for axis in ("states", "outputs"))
            read_layout(arrays, layout(described_symbols(arrays), *sizes, first_order=first_order))
            arrays.finish("a dense module")
        self._skeleton = (
            dense_skeleton(arrays, activation) if self.dense else skeleton(unpack(arrays))
        )
        self.symbols, self.outputs = self._skeleton.symbols, self._skeleton.outputs
        self.states = self._skeleton.states
        for name, tensor in state.items():
            if name != DESCRIPTION:
                if not isinstance(tensor, Tensor) or tensor.dtype not in _TYPES:
                    raise InputError(f"array {name!r} is not a tensor of floats")
                own = tensor.detach().clone(memory_format=torch.contiguous_format)
                self.register_parameter(name, torch.nn.Parameter(own))

    @property
    def certificate_sha256(self) -> str | None:
        """The certificate from which the module was exported. It says nothing of later changes."""
        return self._description.get(HASH)

    def forward(self, inputs: Any) -> Tensor:
        """The output units at each root, (inputs, outputs); logits under an argmax read-out."""
        return self.activations(inputs).outputs

    def logits(self, inputs: Any) -> Tensor:
        """The output units' inputs at each root, which is what a loss should be given."""
        (_, logits), arithmetic = self._run(inputs)
        return logits.to(arithmetic.stored)

    def activations(self, inputs: Any) -> Activations:
        """The state units and the output units at each root."""
        (states, z), arithmetic = self._run(inputs)
        outputs = z if self.readout == ARGMAX else arithmetic.activate(self.readout, z)
        return Activations(states.to(arithmetic.stored), outputs.to(arithmetic.stored))

    def prepare(self, inputs: Any) -> Batch:
        """Read inputs once. The result can stand for them in any later call."""
        if isinstance(inputs, Batch):
            fits = self._takes_words or isinstance(inputs.plan, Schedule)
            if fits and inputs.dag.symbols == self.symbols:
                return inputs
            inputs = inputs.dag
        dag = one_dag(Runner(self._skeleton), inputs)
        if self._takes_words and (words := Words.of(dag)):
            return Batch(dag, words)
        dag, level = shared(dag, levels(dag))
        width = len(self.states) + len(self.outputs)
        return Batch(dag, schedule(dag, width=width, level=level))

    def judged_arrays(self) -> Mapping[str, Any]:
        """What `adopt` reads, once it is sure that nothing else shapes the module's results."""
        methods = ("forward", "activations", "_run")
        if (
            self._forward_hooks
            or self._forward_pre_hooks
            or any(
                getattr(getattr(self, name), "__func__", None)
                is not getattr(RecursiveNetwork, name)
                for name in methods
            )
        ):
            raise InputError(
                "the module has a hook or a forward() of its own; "
                "to judge its weights alone, pass its state_dict()"
            )
        return self.state_dict()

    def get_extra_state(self) -> dict[str, Any]:
        return dict(self._description)

    def set_extra_state(self, state: dict[str, Any]) -> None:
        for name in (state.keys() | self._description.keys()) - {HASH}:
            given, own = (as_array(name, side.get(name)) for side in (state, self._description))
            if not np.array_equal(given, own):
                raise InputError(
                    f"the state dict is of another network: its {name!r} differs; "
                    "RecursiveNetwork(state) builds that one"
                )
        self._description = dict(state)

    def extra_repr(self) -> str:
        order = "high" if isinstance(self._skeleton, HighOrderNetwork) else "first"
        sizes = f"states={len(self.states)}, symbols={len(self.symbols)}"
        return f"{order}-order, {'dense' if self.dense else 'sparse'}, {sizes}"

    @property
    def _takes_words(self) -> bool:
        few = len(self.symbols) <= MOST_LETTERS or not isinstance(self._skeleton, HighOrderNetwork)
        return self.dense and few and len(self.symbols) > 1 and is_word_alphabet(self.symbols)

    def _run(self, inputs: Any) -> tuple[Activations, LiveArithmetic]:
        """The states, and the outputs' logits."""
        network, n, plan = self._skeleton, len(self.states), self.prepare(inputs).plan
        parameters = dict(self.named_parameters(remove_duplicate=False))
        first = next(iter(parameters.values()))
        wide = torch.promote_types(first.dtype, torch.float32)
        tensors = {name: parameter.to(wide) for name, parameter in parameters.items()}
        arithmetic = LiveArithmetic(wide, first.device, first.dtype)
        live = (with_dense if self.dense else with_packed)(network, tensors)
        evaluator = Evaluator(live, arithmetic, merge=False)
        activate = partial(arithmetic.activate, network.activation)

        def row(z: Tensor) -> Tensor:
            return activate(z) if z.shape[1] == n else torch.cat([activate(z[:, :n]), z[:, n:]], 1)

        with torch.autocast(first.device.type, enabled=False):  # It would leave the proved type.
            if isinstance(plan, Words):
                rows = row(last_inputs(plan, self.symbols, tensors, activate))
            else:
                rows = fold(plan, evaluator.cell, arithmetic, evaluator.width)
            return Activations(rows[:, :n], evaluator.head(rows)), arithmetic
