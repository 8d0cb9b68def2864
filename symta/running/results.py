"""From output activations to answers, with no guessing."""

from collections.abc import Sequence
from enum import Enum

import numpy as np

from symta.arithmetic.activations import activation_named
from symta.arithmetic.balls import Balls
from symta.arithmetic.intervals import Interval
from symta.arithmetic.protocol import Value
from symta.automata.machine import ACCEPTOR_OUTPUTS
from symta.checker.operations import ARGMAX
from symta.networks.weights import Network
from symta.structures.dag import Dag


class Unsettled(Enum):
    """Stands for an answer that the run does not give."""

    IMPRECISE = "(unsettled)"  # An interval straddles the threshold, or a float overflowed.
    SEVERAL = "(several outputs)"  # More than one output is high, or the largest is tied.


Result = str | Unsettled | None  # None: a transducer has no high output.


class Results(list[Result]):
    """A result for each input. `labelled` of them came with a label, and `agree` match it."""

    labelled = agree = 0

    def score(self, results: Sequence[Result], dag: Dag) -> None:
        self.labelled += len(dag.expected) - dag.expected.count(None)
        pairs = zip(dag.expected, results, strict=False)
        self.agree += sum(label is not None and label == result for label, result in pairs)


def shown(result: Result) -> str:
    if result is None:
        return "(no output)"
    return result.value if isinstance(result, Unsettled) else result


def json_result(result: Result) -> str | dict[str, str] | None:
    """An object stands for an unsettled result, so that no label can be taken for one."""
    return {"unsettled": result.name.lower()} if isinstance(result, Unsettled) else result


def bounds(value: Value) -> Interval:
    """Any arithmetic's value in binary64; a float is its own two ends."""
    if isinstance(value, Balls):
        return value.interval()
    return value if isinstance(value, Interval) else Interval(value, value)


def results(network: Network, outputs: Value, acceptor: bool) -> list[Result]:
    """An acceptor accepts only if `accept` is high: on undefined inputs both outputs are low."""
    if not network.outputs:
        return [None] * len(outputs)
    readout = network.readout
    names: list[Result] = [*network.outputs]
    nothing: Result = None
    if readout == ARGMAX:
        logits = bounds(outputs)
        best = logits.lo.max(axis=1, keepdims=True)
        high = logits.hi >= best  # Every output that may be the largest.
        tied = high.any(axis=1) & (~high | (logits.lo == logits.hi)).all(axis=1)
        settled = tied | (high.sum(axis=1) == 1)
    else:
        if acceptor:
            accept, nothing = ACCEPTOR_OUTPUTS
            outputs, names = outputs[:, [network.outputs.index(accept)]], [accept]
        excess = bounds(outputs - activation_named(readout).middle)
        high = excess.lo > 0
        settled = (high | (excess.hi <= 0)).all(axis=1)
    count, last = high.sum(axis=1), len(names)
    choice = np.select(
        [~settled, count > 1, count == 0], [last, last + 1, last + 2], high.argmax(1)
    )
    answers = [*names, Unsettled.IMPRECISE, Unsettled.SEVERAL, nothing]
    return [answers[k] for k in choice.tolist()]
