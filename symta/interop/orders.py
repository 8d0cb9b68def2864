"""Which letter each input of a model stands for, and which output each class.

The user says so, unless numerals stand for themselves. An order that fits short inputs is only
ever suggested: a model for the opposite language fits too, under another order.
"""

import csv
import io
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from symta.automata.machine import ACCEPTOR_OUTPUTS, Automaton
from symta.automata.operations import complete
from symta.automata.runs import Moves
from symta.errors import InputError
from symta.interop.axes import places
from symta.interop.model import Model
from symta.networks.evaluate import Evaluator
from symta.networks.weights import GraphNetwork
from symta.structures.symbol import START, Symbol
from symta.text import counted, listed

Names = list[str]
UNUSED = "<unused>"
_TRIALS, _ROUNDS, _BATCH = 20_000, 6, 24  # Of the search: batches in all, heights, and nodes.
_UNRECORDED = (
    "which letter each input stands for (--symbol-order; in Python, symbols=)",
    "which output each class stands for (--output-order; in Python, outputs=)",
    "whether the units are tanh or relu (--nonlinearity)",
)


class Vocabulary(list[str]):
    """Names at numbers that the user gave. Nothing may shift them, and later inputs are unused."""


def by_number(keyword: str, names: Sequence[str] | Mapping[str, int] | None) -> Names | None:
    """A list of names, or a vocabulary that gives each name its number."""
    if isinstance(names, Mapping):
        name_of = {k: name for name, k in names.items()}
        if len(name_of) < len(names) or not all(k in range(2**20) for k in name_of):
            raise InputError(f"as a mapping, {keyword} must give each name a number of its own")
        return Vocabulary(str(name_of.get(k, UNUSED)) for k in range(max(name_of, default=-1) + 1))
    if names is not None and not isinstance(names, Sequence | np.ndarray):
        raise InputError(f"{keyword} must be a list, not a {type(names).__name__}")
    return None if names is None else [str(name) for name in names]


def named_for(
    automaton: Automaton, models: Sequence[Model], letters: Names | None, classes: Names | None
) -> GraphNetwork:
    """`models` has a reading for each nonlinearity that the weights allow."""
    model, wanted = models[0], [name for name, rank in automaton.symbols if rank]
    if model.inputs is not None and not automaton.words:
        raise InputError("this model reads words, and the automaton reads trees")
    if (model.inputs or len(wanted)) < len(wanted):
        raise InputError(f"the model has {model.inputs} inputs for {len(wanted)} letters")
    if model.classes != len(automaton.outputs):
        given = counted(model.logits, "logit")
        raise InputError(f"the model gives {given} for the outputs {listed(automaton.outputs, 12)}")
    if letters is None and len(wanted) + (model.padding == len(wanted)) == model.inputs:
        letters = numerals(wanted)
    if letters is not None or model.inputs is None:
        letters = _one_for_each_input(model, letters or [], automaton.symbols)
        if model.inputs is not None:
            is_short = not {*wanted} <= {*letters}  # Then the message shows the other names too.
            places("symbols", [name for name in letters if is_short or name in wanted], wanted)
    if is_usual := classes is None:
        is_acceptor = automaton.kind == "acceptor"
        classes = [*ACCEPTOR_OUTPUTS[::-1]] if is_acceptor else numerals(automaton.outputs)
    else:
        places("outputs", classes, automaton.outputs)
    if letters is not None and classes is not None and len(models) == 1:
        return model.network(automaton.symbols, automaton.outputs, letters, classes)
    known = letters is not None, classes is not None, len(models) == 1
    lacking = [what for what, is_known in zip(_UNRECORDED, known, strict=True) if not is_known]
    fits = [fit for model in models for fit in _fits(automaton, model, letters, classes)]
    if not fits and is_usual and classes:
        fits = [fit for model in models for fit in _fits(automaton, model, letters, None)]
    advice = f"On short inputs, the model fits with {', or with '.join(fits[:3])}"
    raise InputError(
        f"say {', and '.join(lacking)}, which the weights do not record. "
        f"{advice if fits else 'No choice was found that fits short inputs'}"
    )


def named_alone(
    models: Sequence[Model], alphabet: tuple[Symbol, ...], letters: Names, classes: Names | None
) -> GraphNetwork:
    """With no automaton."""
    model, *others = models
    if others:
        raise InputError(f"say {_UNRECORDED[-1]}")
    letters = [] if model.inputs is None else _one_for_each_input(model, letters, alphabet)
    usual = ACCEPTOR_OUTPUTS[::-1] if model.classes == 2 else map(str, range(model.classes))
    classes = [*usual] if classes is None else classes
    if not len(set(classes)) == len(classes) == model.classes:
        raise InputError(f"--output-order (outputs=) must have {model.classes} different names")
    if len(set(alphabet)) < len(alphabet):
        raise InputError("--symbol-order (symbols=) repeats a name")
    outputs = ACCEPTOR_OUTPUTS if {*classes} == {*ACCEPTOR_OUTPUTS} else (*classes,)
    return model.network(alphabet, outputs, letters, classes)


def word_alphabet(names: Names) -> tuple[Symbol, ...]:
    """Names such as <pad> stand for no letter."""
    return START, *(Symbol(name, 1) for name in names if name and name[0] + name[-1] != "<>")


def _one_for_each_input(model: Model, letters: Names, alphabet: Sequence[Symbol]) -> Names:
    """A list of nothing but letters may leave out a padding index that the model records."""
    are_letters = all((name, 1) in alphabet for name in letters)
    if isinstance(letters, Vocabulary):
        letters = letters + [UNUSED] * ((model.inputs or 0) - len(letters))
    elif are_letters and model.padding is not None and len(letters) + 1 == model.inputs:
        return [*letters[: model.padding], UNUSED, *letters[model.padding :]]
    if model.inputs is None and letters:
        raise InputError("a cell is given each symbol by name, so it takes no order of symbols")
    if len(letters) != (model.inputs or 0):
        raise InputError(
            f"--symbol-order (symbols=) has {counted(len(letters), 'name')} for the model's "
            f"{model.inputs} inputs; name each, with <pad> or the like for those that are no letter"
        )
    return letters


def numerals(names: Sequence[str]) -> Names | None:
    wanted = [str(k) for k in range(len(names))]
    return wanted if set(names) == set(wanted) else None


def _fits(
    automaton: Automaton, model: Model, letters: Names | None, classes: Names | None
) -> Iterator[str]:
    """The options under which the model agrees with the automaton on a sample of short inputs."""
    sample = _Sample(automaton, model)
    for numbers, meaning in islice(sample.orders({}, letters, classes), 3):
        options = [f"--nonlinearity {model.nonlinearity}"] if model.nonlinearity else []
        if letters is None:
            name_of = {k: automaton.symbols[f].name for f, k in numbers.items()}
            found = [name_of.get(k, UNUSED) for k in range(model.inputs or 0)]
            options.append(f"--symbol-order {_typed(found)}")
        if classes is None:
            unseen = (name for name in automaton.outputs if name not in meaning.values())
            found = [meaning[k] if k in meaning else next(unseen) for k in range(model.classes)]
            options.append(f"--output-order {_typed(found)}")
        yield " ".join(options)


def _typed(names: Names) -> str:
    csv.writer(row := io.StringIO(), lineterminator="").writerow(names)
    return shlex.quote(row.getvalue())


class _Sample:
    """Runs the model and the automaton side by side, on the symbols that have a number so far."""

    def __init__(self, automaton: Automaton, model: Model) -> None:
        self.automaton, self.model, self.trials = automaton, model, _TRIALS
        self.moves = Moves(complete(automaton) if automaton.kind == "acceptor" else automaton)
        self.network = Evaluator(network := model.numbered(256))
        self.inputs = [int(name) for name, _ in network.symbols[:-1] if model.inputs]

    def orders(
        self, numbers: dict[int, int], letters: Names | None, classes: Names | None
    ) -> Iterator[tuple[dict[int, int], dict[int, str]]]:
        """Depth first: each way to number the remaining letters, with what the classes mean."""
        symbols = self.automaton.symbols
        rest = [f for f, (_, rank) in enumerate(symbols) if rank and f not in numbers]
        if letters is not None:
            numbers, rest = {f: letters.index(symbols[f].name) for f in rest if letters}, []
        if self.trials > 0 and (meaning := self._meaning(numbers, classes)) is not None:
            if not rest:
                yield numbers, meaning
            for k in self.inputs if rest else ():
                if k not in numbers.values():
                    yield from self.orders(numbers | {rest[0]: k}, letters, classes)

    @np.errstate(all="ignore")
    def _meaning(self, numbers: dict[int, int], classes: Names | None) -> dict[int, str] | None:
        """The output for which each class stands, or None if the two disagree."""
        symbols, rng = self.automaton.symbols, np.random.default_rng(0)
        cells = {f: f for f in range(len(symbols))}
        if self.model.inputs is not None:
            if not {*numbers.values()} <= {*self.inputs}:
                return None
            cells = {f: self.inputs.index(k) for f, k in numbers.items()}
            cells[symbols.index(START)] = len(self.inputs)
        vectors, states = np.zeros((0, self.model.width)), np.zeros(0, dtype=np.int64)
        pairs = set(enumerate(classes or ()))
        for _ in range(_ROUNDS + 1):
            grown = [(vectors, states)]
            for f, cell in cells.items():
                if (rank := symbols[f].rank) and not len(states):
                    continue
                self.trials -= 1
                below = rng.integers(len(states) or 1, size=(_BATCH if rank else 1, rank))
                rows = self.network.cell(cell, np.arange(len(below)), [*vectors[below.T]])
                targets, _, outputs = self.moves(f, states[below])
                grown.append((rows, targets))
                seen = (outputs >= 0) & (symbols[f] != START)
                answers = self.network.head(rows).argmax(axis=1)[seen].tolist()
                wanted = (self.automaton.outputs[y] for y in outputs[seen])
                pairs.update(zip(answers, wanted, strict=True))
                if any(len({*side}) < len(pairs) for side in zip(*pairs, strict=True)):
                    return None
            vectors, states = map(np.concatenate, zip(*grown, strict=True))
        return dict(pairs)
