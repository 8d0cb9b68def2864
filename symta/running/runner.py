"""Run a certificate's network, or a bare network, on inputs of any form."""

import os
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from io import BufferedIOBase, BytesIO
from typing import TYPE_CHECKING, Any

from symta.arithmetic.floats import FLOAT32, FLOAT64
from symta.arithmetic.intervals import INTERVALS
from symta.arithmetic.protocol import Arithmetic
from symta.automata.machine import ACCEPTOR_OUTPUTS
from symta.certificates.model import Certificate, Problem
from symta.certificates.storage import read_certificate
from symta.errors import InputError
from symta.files import StrPath
from symta.networks.evaluate import Evaluator
from symta.networks.weights import Network
from symta.running.results import Result, Unsettled, bounds, results
from symta.structures.dag import Dag
from symta.structures.reader import BATCH_BYTES, Reader
from symta.structures.symbol import is_word_alphabet

if TYPE_CHECKING:
    from symta.running.theorem import Theorem
    from symta.running.traces import Trace

_ARITHMETICS: dict[str, Arithmetic] = {
    "float": FLOAT64,
    "float64": FLOAT64,
    "float32": FLOAT32,
    "interval": INTERVALS,
}
_ROOT_NUMBERS = 2**26  # Bounds a batch's bytes times the network's width.

_RETRY_BITS = (256, 2048)
_RETRY_NUMBERS = 2**17  # Bounds the nodes times the width of a batch's retried inputs.

Model = Certificate | Problem | Network | StrPath


class Runner:
    """A network prepared once, for any number of inputs."""

    def __init__(
        self, model: Model, arithmetic: str | None = None, bits: int | None = None
    ) -> None:
        if isinstance(model, str | os.PathLike):
            model = read_certificate(model)
        if not isinstance(model, Certificate | Problem | Network):
            raise InputError(f"run takes a certificate or a network, not a {type(model).__name__}")
        self.arithmetic = arithmetic or ("float" if bits is None else "interval")
        self.certificate = model if isinstance(model, Certificate) else None
        self.network = network = model if isinstance(model, Network) else model.network
        self._evaluator = Evaluator(network, _arithmetic(self.arithmetic, bits))
        if isinstance(model, Certificate | Problem):
            self._acceptor, words = model.automaton.kind == "acceptor", model.automaton.words
        else:
            self._acceptor = sorted(network.outputs) == sorted(ACCEPTOR_OUTPUTS)
            words = is_word_alphabet(network.symbols)
        batch = min(BATCH_BYTES, 1 + _ROOT_NUMBERS // max(1, self._evaluator.width))
        self._reader = Reader(network.symbols, words, batch)
        self.by_theorem = 0  # How many results so far rest on the checked certificate.

    @property
    def caveat(self) -> str | None:
        """Why the certificate does not vouch for this run's results, if it does not."""
        if self.certificate is None:
            return None
        if (verdict := self.certificate.verdict) != "proved":
            return f"the certificate is {verdict}, so results may differ from the automaton's"
        needed = {"float": "float64", "interval": "real"}.get(self.arithmetic, self.arithmetic)
        if self.certificate.eps_in(needed) is None:
            return f"the proof does not cover {needed}; interval arithmetic is covered"
        return None

    def read(self, inputs: Any, name: StrPath | None = None) -> Iterator[Dag]:
        """From a path, an open binary file, lines of text, a DAG, or any iterable of inputs."""
        if isinstance(inputs, os.PathLike):
            try:
                with open(inputs, "rb") as file:
                    yield from self._reader.stream(file, inputs)
            except OSError as error:
                raise InputError(f"cannot be read: {error.strerror}", inputs) from None
        elif isinstance(inputs, BufferedIOBase):
            yield from self._reader.stream(inputs, name)
        elif isinstance(inputs, str):
            yield from self._reader.stream(BytesIO(inputs.encode(errors="surrogatepass") or b"\n"))
        elif isinstance(inputs, Dag) or hasattr(inputs, "label"):
            yield from self._reader.values([inputs])
        elif isinstance(inputs, Iterable):
            yield from self._reader.values(inputs)
        else:
            raise InputError(f"the inputs must be a list, not a {type(inputs).__name__}")

    def results(self, dag: Dag) -> list[Result]:
        """Where binary64 intervals grow too wide, a checked proof settles them, or Arb may."""
        found = self._results(self._evaluator, dag)
        if theorem := self._theorem_for(found):
            self.by_theorem += found.count(Unsettled.IMPRECISE)
            found = _completed(found, theorem.results(dag))
            self.by_theorem -= found.count(Unsettled.IMPRECISE)
        for bits in _RETRY_BITS if self._evaluator.arithmetic is INTERVALS else ():
            retried, room = {}, _RETRY_NUMBERS // max(1, self._evaluator.width)
            for k in (k for k, result in enumerate(found) if result is Unsettled.IMPRECISE):
                single = dag.rooted_at(int(dag.roots[k]))
                if (room := room - len(single)) < 0:
                    break
                retried[k] = single
            if retried:
                finer = Evaluator(self.network, _arithmetic("interval", bits))
                again = self._results(finer, Dag.union(list(retried.values())))
                for k, result in zip(retried, again, strict=True):
                    found[k] = result
        return found

    def _theorem_for(self, found: list[Result]) -> "Theorem | None":
        needed = self._evaluator.arithmetic is INTERVALS and Unsettled.IMPRECISE in found
        return self._theorem if needed else None

    @cached_property
    def _theorem(self) -> "Theorem | None":
        from symta.running.theorem import Theorem

        return Theorem.of(self.certificate) if self.certificate else None

    def _results(self, evaluator: Evaluator, dag: Dag) -> list[Result]:
        return results(self.network, evaluator(dag).outputs, acceptor=self._acceptor)

    def traces(self, dag: Dag) -> Iterator["Trace"]:
        from symta.running.traces import Trace

        for root in dag.roots.tolist():
            single = dag.rooted_at(root)
            states, outputs = self._evaluator(single, every_node=True)
            answers = results(self.network, outputs, acceptor=self._acceptor)
            if theorem := self._theorem_for(answers):
                states, outputs = theorem.cut(single, states, outputs)
                last, answers = (
                    answers[-1],
                    _completed(answers, theorem.results(single, every_node=True)),
                )
                self.by_theorem += last != answers[-1]
            enclosed = self.arithmetic == "interval"
            yield Trace(self.network, single, bounds(states), bounds(outputs), answers, enclosed)


def run(
    model: Model, inputs: Any, *, arithmetic: str | None = None, bits: int | None = None
) -> list[Result]:
    """One result for each input: "accept", "reject", an output label, None or an `Unsettled`.

    `model` is a certificate, its path, or a network. `inputs` is an iterable of inputs, a string
    with one on each line, or a `Path`. `arithmetic` is "float" (the default), "float32" or
    "interval"; `bits` asks for intervals of that precision. A certificate that does not vouch for
    the run gives a warning.
    """
    runner = _prepared(model, arithmetic, bits)
    return [result for dag in runner.read(inputs) for result in runner.results(dag)]


def trace(
    model: Model, one_input: Any, *, arithmetic: str | None = None, bits: int | None = None
) -> "Trace":
    """Every node's activations on one input."""
    runner = _prepared(model, arithmetic, bits)
    (dag,) = runner.read([one_input])
    if len(dag.roots) != 1:
        raise InputError(f"trace takes one input, not {len(dag.roots)}")
    return next(runner.traces(dag))


def _completed(found: list[Result], proved: list[Result]) -> list[Result]:
    return [b if a is Unsettled.IMPRECISE else a for a, b in zip(found, proved, strict=True)]


def _prepared(model: Model, arithmetic: str | None, bits: int | None) -> Runner:
    runner = Runner(model, arithmetic, bits)
    if runner.caveat:
        warnings.warn(runner.caveat, stacklevel=3)
    return runner


def _arithmetic(name: str, bits: int | None) -> Arithmetic:
    if name not in _ARITHMETICS:
        raise InputError(f"unknown arithmetic {name!r}; choose from {', '.join(_ARITHMETICS)}")
    if bits is None:
        return _ARITHMETICS[name]
    if name != "interval":
        raise InputError(f"a number of bits goes with interval arithmetic, not with {name}")
    from symta.arithmetic.balls import BallArithmetic

    return BallArithmetic(bits)
