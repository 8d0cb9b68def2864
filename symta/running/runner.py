"""Run a certificate's network, a bare network or an automaton on inputs of any form."""

import os
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from symta.arithmetic.balls import BallArithmetic
from symta.arithmetic.floats import FLOAT32, FLOAT64
from symta.arithmetic.intervals import INTERVALS
from symta.automata.machine import ACCEPTOR_OUTPUTS, Automaton
from symta.automata.runs import Moves
from symta.certificates.checking import confirmed
from symta.certificates.model import Certificate, Problem
from symta.certificates.storage import read_certificate
from symta.errors import InputError
from symta.files import StrPath
from symta.formats.load import AutomatonLike, load
from symta.networks.evaluate import Evaluator
from symta.networks.weights import Network
from symta.running.results import Result, Results, Unsettled, bounds, results
from symta.running.theorem import Theorem
from symta.running.traces import Trace
from symta.structures.dag import Dag
from symta.structures.reader import BATCH_BYTES, Reader
from symta.structures.symbol import is_word_alphabet

# Each name's arithmetic, and the claim that covers it.
_ARITHMETICS: dict[str, tuple[Any, Any]] = {
    "float": (FLOAT64, "float64"),
    "float64": (FLOAT64, "float64"),
    "float32": (FLOAT32, "float32"),
    "interval": (INTERVALS, "real"),
}
_ROOT_NUMBERS = 2**26  # Bounds a batch's bytes times the network's width.
_RETRY_BITS = (256, 2048)
_RETRY_NUMBERS = 2**17  # Bounds the nodes times the width of a batch's retried inputs.

Model = Certificate | Problem | Network | StrPath


class Runner:
    """A network prepared once, for any number of inputs."""

    def __init__(
        self,
        model: Model,
        arithmetic: str | None = None,
        bits: int | None = None,
        labels: str | None = None,
        check: bool = True,
    ) -> None:
        if isinstance(model, str | os.PathLike | Certificate):
            model = confirmed(model) if check else read_certificate(model)
        if not isinstance(model, Certificate | Problem | Network):
            raise InputError(f"expected a certificate or a network, not a {type(model).__name__}")
        self.arithmetic = name = arithmetic or ("float" if bits is None else "interval")
        if name not in _ARITHMETICS:
            raise InputError(f"unknown arithmetic {name!r}; choose from {', '.join(_ARITHMETICS)}")
        if bits is not None and name != "interval":
            raise InputError(f"a number of bits goes with interval arithmetic, not with {name}")
        self.certificate = model if isinstance(model, Certificate) else None
        self.network = network = model if isinstance(model, Network) else model.network
        numbers = _ARITHMETICS[name][0] if bits is None else BallArithmetic(bits)
        self._evaluator, self._may_retry = Evaluator(network, numbers), numbers is INTERVALS
        if isinstance(model, Certificate | Problem):
            self._acceptor, words = model.automaton.kind == "acceptor", model.automaton.words
        else:
            self._acceptor = sorted(network.outputs) == sorted(ACCEPTOR_OUTPUTS)
            words = is_word_alphabet(network.symbols)
        batch = min(BATCH_BYTES, 1 + _ROOT_NUMBERS // max(1, self._evaluator.width))
        self.read = Reader(network.symbols, words, batch, network.outputs, labels).read
        self.by_theorem = 0  # How many results so far rest on the checked certificate.

    @property
    def caveat(self) -> str | None:
        """Why the certificate does not vouch for this run's results, if it does not."""
        if self.certificate is None:
            return None
        if (verdict := self.certificate.verdict) != "proved":
            return f"the certificate is {verdict}, so results may differ from the automaton's"
        if self.certificate.eps_in(needed := _ARITHMETICS[self.arithmetic][1]) is None:
            return f"the proof does not cover {needed}; interval arithmetic is covered"
        return None

    def results(self, dag: Dag) -> list[Result]:
        """Where binary64 intervals grow too wide, a checked proof settles them, or Arb may."""
        found = results(self.network, self._evaluator(dag).outputs, self._acceptor)
        if theorem := self._theorem_for(found):
            wide, found = found.count(Unsettled.IMPRECISE), _completed(found, theorem.results(dag))
            self.by_theorem += wide - found.count(Unsettled.IMPRECISE)
        for bits in _RETRY_BITS if self._may_retry else ():
            retried, room = {}, _RETRY_NUMBERS // max(1, self._evaluator.width)
            for k in (k for k, result in enumerate(found) if result is Unsettled.IMPRECISE):
                if (room := room - len(single := dag.rooted_at(int(dag.roots[k])))) < 0:
                    break
                retried[k] = single
            if retried:
                finer = Evaluator(self.network, BallArithmetic(bits))
                outputs = finer(Dag.union([*retried.values()])).outputs
                again = iter(results(self.network, outputs, self._acceptor))
                found = [next(again) if k in retried else old for k, old in enumerate(found)]
        return found

    def traces(self, dag: Dag) -> Iterator[Trace]:
        for single in map(dag.rooted_at, dag.roots.tolist()):
            states, outputs = self._evaluator(single, every_node=True)
            answers = found = results(self.network, outputs, self._acceptor)
            if theorem := self._theorem_for(found):
                states, outputs = theorem.cut(single, states, outputs)
                answers = _completed(found, theorem.results(single, every_node=True))
                self.by_theorem += found[-1] != answers[-1]
            enclosed = self.arithmetic == "interval"
            yield Trace(self.network, single, bounds(states), bounds(outputs), answers, enclosed)

    def _theorem_for(self, found: list[Result]) -> Theorem | None:
        needed = self._may_retry and Unsettled.IMPRECISE in found
        return Theorem.of(self.certificate) if needed and self.certificate else None


class AutomatonRunner:
    """An automaton in a network's place, to label inputs."""

    arithmetic, caveat, by_theorem = "exact", None, 0

    def __init__(self, automaton: Automaton, labels: str | None = None) -> None:
        self.results = Moves(automaton).answers
        reader = Reader(automaton.symbols, automaton.words, BATCH_BYTES, automaton.outputs, labels)
        self.read = reader.read


def runner_for(
    model: Any, read: Callable[[Any], Automaton] = load, **options: Any
) -> Runner | AutomatonRunner:
    """A certificate's file is JSON, as no automaton's is. `read` takes whatever else is given."""
    network = isinstance(model, Certificate | Problem | Network)
    if isinstance(model, str | os.PathLike) and not os.fspath(model).startswith("regex:"):
        network = os.fspath(model).endswith(".json") or os.path.exists(model)
        if os.path.isfile(model) and os.access(model, os.R_OK):  # A pipe cannot be read twice.
            with open(model, "rb") as file:
                network = file.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"")
    if network:
        return Runner(model, **options)
    if options["arithmetic"] or options["bits"]:
        raise InputError("an automaton runs exactly; an arithmetic is for a network")
    return AutomatonRunner(read(model), options["labels"])


def run(
    model: Model | AutomatonLike,
    inputs: Any,
    *,
    arithmetic: str | None = None,
    bits: int | None = None,
    labels: str | None = None,
    check: bool = True,
) -> Results:
    """One result for each input: "accept", "reject", an output label, None or an `Unsettled`.

    `model` is a certificate, its path, a network, or an automaton in any form. `inputs` is an
    iterable of inputs, a string with one on each line, or a `Path`. `arithmetic` is "float" (the
    default), "float32" or "interval"; `bits` asks for intervals of that precision. Where lines
    carry labels, the list counts those that `agree`; `labels` says that their column is "first",
    "last" or "none".

    Unless `check` is false, a certificate that the checker does not confirm raises DoesNotCheck.
    One that is confirmed but does not vouch for the run gives a warning.
    """
    runner = runner_for(model, arithmetic=arithmetic, bits=bits, labels=labels, check=check)
    if runner.caveat:
        warnings.warn(runner.caveat, stacklevel=2)
    found = Results()
    for dag in runner.read(inputs):
        found += (batch := runner.results(dag))
        found.score(batch, dag)
    return found


def trace(
    model: Model,
    one_input: Any,
    *,
    arithmetic: str | None = None,
    bits: int | None = None,
    check: bool = True,
) -> Trace:
    """Every node's activations on one input."""
    runner = Runner(model, arithmetic, bits, check=check)
    if runner.caveat:
        warnings.warn(runner.caveat, stacklevel=2)
    (dag,) = runner.read([one_input])
    if len(dag.roots) != 1:
        raise InputError(f"trace takes one input, not {len(dag.roots)}")
    return next(runner.traces(dag))


def _completed(found: list[Result], proved: list[Result]) -> list[Result]:
    return [b if a is Unsettled.IMPRECISE else a for a, b in zip(found, proved, strict=True)]
