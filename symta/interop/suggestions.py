"""The options under which a model agrees with an automaton on a sample of short inputs.

They are only ever suggested: a model for the opposite language fits too, under another order.
"""

import csv
import io
import shlex
from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from symta.automata.machine import Automaton
from symta.automata.operations import complete
from symta.automata.runs import Moves
from symta.interop.model import Model
from symta.networks.evaluate import Evaluator
from symta.structures.symbol import START, word_symbols

UNUSED = "<unused>"
_TRIALS, _ROUNDS, _BATCH = 20_000, 7, 24  # Batches in all, heights, and nodes in a batch.
_MOST_INPUTS = 256

Cells = dict[int, int]  # For some of the automaton's symbols, the network's.


def fitting_options(
    automaton: Automaton, model: Model, letters: list[str] | None, classes: list[str] | None
) -> Iterator[str]:
    """Up to three choices of what is None."""
    symbols, batches = automaton.symbols, count()
    moves = Moves(complete(automaton) if automaton.kind == "acceptor" else automaton)
    inputs = [*map(str, range(min(model.inputs or 0, _MOST_INPUTS)))]
    network = model.over(symbols, letters) if letters else model.over(word_symbols(inputs), inputs)
    evaluator = Evaluator(network)

    @np.errstate(all="ignore")
    def meaning_of(cells: Cells) -> dict[int, str] | None:
        """The output for which each class stands, or None if the two disagree on these symbols."""
        vectors, states = np.zeros((0, evaluator.width)), np.zeros(0, dtype=np.int64)
        pairs, rng = set(enumerate(classes or ())), np.random.default_rng(0)
        for height in range(_ROUNDS):
            grown = [(vectors, states)]
            for f in (f for f in cells if height or not symbols[f].rank):
                rank = symbols[f].rank
                below = rng.integers(len(states) or 1, size=(_BATCH if rank else 1, rank))
                rows = evaluator.cell(cells[f], np.arange(len(below)), [*vectors[below.T]])
                targets, _, outputs = moves(f, states[below])
                grown.append((rows, targets))
                seen = (outputs >= 0) & (symbols[f] != START)
                answers = evaluator.head(rows).argmax(axis=1)[seen].tolist()
                wanted = (automaton.outputs[y] for y in outputs[seen])
                pairs.update(zip(answers, wanted, strict=True))
                is_clash = any(len({*side}) < len(pairs) for side in zip(*pairs, strict=True))
                if is_clash or next(batches) > _TRIALS:
                    return None
            vectors, states = map(np.concatenate, zip(*grown, strict=True))
        return dict(pairs)

    def completions(cells: Cells) -> Iterator[tuple[Cells, dict[int, str]]]:
        """Depth first. Input k has the cell k + 1."""
        if next(batches) > _TRIALS or (meaning := meaning_of(cells)) is None:
            return
        if not (rest := [f for f in range(len(symbols)) if f not in cells]):
            yield cells, meaning
        for k in range(len(inputs)) if rest else ():
            if k != model.padding and k + 1 not in cells.values():
                yield from completions(cells | {rest[0]: k + 1})

    known = {symbols.index(START): 0} if letters is None else {f: f for f in range(len(symbols))}
    for cells, meaning in islice(completions(known), 3):
        options = [f"--nonlinearity {model.nonlinearity}"] if model.nonlinearity else []
        if letters is None:
            name_of = {k - 1: symbols[f].name for f, k in cells.items()}
            found = [name_of.get(k, UNUSED) for k in range(model.inputs or 0)]
            options.append(f"--symbol-order {_typed(found)}")
        if classes is None:
            unseen = (name for name in automaton.outputs if name not in meaning.values())
            found = [
                meaning[k] if k in meaning else next(unseen) for k in range(len(network.outputs))
            ]
            options.append(f"--output-order {_typed(found)}")
        yield " ".join(options)


def _typed(names: list[str]) -> str:
    csv.writer(row := io.StringIO(), lineterminator="").writerow(names)
    return shlex.quote(row.getvalue())
