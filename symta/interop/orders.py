"""Match the inputs, classes and units of a network with an automaton's names for them.

The user says which letter each input of a model stands for, and which output each class, unless
numerals stand for themselves. symta's own forms name their axes, in any order.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from symta.arrays import Indices
from symta.automata.machine import ACCEPTOR_OUTPUTS, UNDEFINED, Automaton
from symta.automata.operations import complete
from symta.automata.splitting import split_state_names
from symta.errors import InputError
from symta.interop.model import NO_EMPTY_WORD, NONEMPTY, Model
from symta.interop.suggestions import UNUSED, fitting_options
from symta.networks.weights import Network, Provenance
from symta.structures.symbol import START, Symbol, is_word_alphabet
from symta.text import counted, listed

Names = list[str]
Alphabet = tuple[Symbol, ...]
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


def word_alphabet(names: Names) -> Alphabet:
    """Names such as <pad> stand for no letter."""
    return START, *(Symbol(name, 1) for name in names if name and name[0] + name[-1] != "<>")


def numerals(names: Sequence[str]) -> Names | None:
    wanted = [str(k) for k in range(len(names))]
    return wanted if set(names) == set(wanted) else None


def named(
    models: Sequence[Model],
    alphabet: Alphabet,
    automaton: Automaton | None,
    letters: Names | None,
    classes: Names | None,
) -> Network:
    """`models` has a reading for each nonlinearity that the weights allow."""
    model, numbers = models[0], models[0].graph.outputs
    if automaton:
        letters, classes = _matched(automaton, models, letters, classes)
    else:
        if models[1:]:
            raise InputError(f"say {_UNRECORDED[-1]}")
        letters = [] if model.inputs is None else _for_each_input(model, letters or [], alphabet)
        if classes is None:
            classes = [*(ACCEPTOR_OUTPUTS[::-1] if len(numbers) == 2 else numbers)]
        if not len({*classes}) == len(classes) == len(numbers):
            raise InputError(f"--output-order (outputs=) must have {len(numbers)} different names")
        if len({*alphabet}) < len(alphabet):
            raise InputError("--symbol-order (symbols=) repeats a name")
    known = {name for name, rank in alphabet if rank}
    used = {k: name for k, name in enumerate(letters) if name in known}
    if masked := used.keys() & model.masked:
        raise InputError(f"the model takes input {min(masked)} for padding, so it is no letter")
    inputs = f"Of the model's inputs, {_told(used)}"
    inputs += "; the others never occur." if len(used) < len(letters) else "."
    answer = f"The largest logit wins. Of the classes, {_told(dict(enumerate(classes)))}."
    if len(model.logits) == 1:
        answer = f"A positive logit means {classes[1]!r}, and a negative one {classes[0]!r}."
    assumed = *model.assumed, *[inputs] * bool(letters), answer
    empty_word = {NONEMPTY, *NO_EMPTY_WORD}.isdisjoint(assumed)
    provenance = Provenance(assumed, model.dtype, empty_word, (*letters,), (*classes,))
    usual = ACCEPTOR_OUTPUTS if {*classes} == {*ACCEPTOR_OUTPUTS} else (*classes,)
    network, outputs = model.over(alphabet, letters), automaton.outputs if automaton else usual
    same = np.arange(len(alphabet)), np.arange(len(network.states))
    network = network.reordered(same[0], places("outputs", classes, outputs), same[1])
    return replace(network, outputs=outputs, provenance=provenance)


def _told(names: Mapping[int, str]) -> str:
    return listed([f"{k} is {name!r}" for k, name in names.items()], 64)


def _matched(
    automaton: Automaton, models: Sequence[Model], letters: Names | None, classes: Names | None
) -> tuple[Names, Names]:
    """The letters and the classes, once each is known and is the automaton's."""
    model, wanted = models[0], [name for name, rank in automaton.symbols if rank]
    if model.inputs is not None and not automaton.words:
        raise InputError("this model reads words, and the automaton reads trees")
    if (model.inputs or len(wanted)) < len(wanted):
        raise InputError(f"the model has {model.inputs} inputs for {len(wanted)} letters")
    if len(model.graph.outputs) != len(automaton.outputs):
        given = counted(len(model.logits), "logit")
        raise InputError(f"the model gives {given} for the outputs {listed(automaton.outputs, 12)}")
    if letters is None and len(wanted) + (model.padding == len(wanted)) == model.inputs:
        letters = numerals(wanted)
    if letters is not None or model.inputs is None:
        letters = _for_each_input(model, letters or [], automaton.symbols)
    if letters:
        is_short = not {*wanted} <= {*letters}  # Then the message shows the other names too.
        places("symbols", [name for name in letters if is_short or name in wanted], wanted)
    if is_usual := classes is None:
        is_acceptor = automaton.kind == "acceptor"
        classes = [*ACCEPTOR_OUTPUTS[::-1]] if is_acceptor else numerals(automaton.outputs)
    else:
        places("outputs", classes, automaton.outputs)
    if letters is not None and classes is not None and len(models) == 1:
        return letters, classes
    known = letters is not None, classes is not None, len(models) == 1
    lacking = [what for what, is_known in zip(_UNRECORDED, known, strict=True) if not is_known]
    fits = [fit for model in models for fit in fitting_options(automaton, model, letters, classes)]
    if not fits and is_usual and classes:
        fits = [fit for model in models for fit in fitting_options(automaton, model, letters, None)]
    advice = f"On short inputs, the model fits with {', or with '.join(fits[:3])}"
    raise InputError(
        f"say {', and '.join(lacking)}, which the weights do not record. "
        f"{advice if fits else 'No choice was found that fits short inputs'}"
    )


def _for_each_input(model: Model, letters: Names, alphabet: Alphabet) -> Names:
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


def aligned(network: Network, automaton: Automaton | None) -> Network:
    """The same network, with its symbols, outputs and units in the automaton's order."""
    if automaton is None:
        return network
    units, states = unit_order(network.states, automaton)
    symbols = symbol_order(network.symbols, automaton.symbols)
    orders = symbols, places("outputs", network.outputs, automaton.outputs), units
    if any((np.diff(order) < 0).any() for order in orders):
        network = network.reordered(*orders)
    return replace(network, symbols=automaton.symbols, states=states, outputs=automaton.outputs)


def places(array: str, given: Sequence[object], wanted: Sequence[object]) -> Indices:
    """Where `given` has each of `wanted`. They must hold the same names."""
    index, known = {name: k for k, name in enumerate(given)}, set(wanted)
    faults = []
    if unknown := [name for name in given if name not in known]:
        faults.append(f"has {listed(unknown, 12, repr)}, unknown to the automaton")
    if missing := [name for name in dict.fromkeys(wanted) if name not in index]:
        faults.append(f"lacks {listed(missing, 12, repr)}")
    if faults or len(index) < len(given):
        raise InputError(f"{array!r} {', and '.join(faults) or 'repeats a name'}")
    return np.array([index[name] for name in wanted], dtype=np.int64)


def symbol_order(symbols: Sequence[Symbol], wanted: Sequence[Symbol]) -> Indices:
    """Where `symbols` has each of `wanted`, at the same rank."""
    is_words = is_word_alphabet(wanted)
    given = [START if is_words and not symbol.rank else symbol for symbol in symbols]
    sides = ([f"{name}:{rank}" for name, rank in side] for side in (given, wanted))
    return places("symbols", *sides)


def unit_order(names: Sequence[str], automaton: Automaton) -> tuple[Indices, tuple[str, ...]]:
    """The units in the order of the automaton's states or rules, if named after them."""
    completed = complete(automaton)
    candidates = [(names, automaton.states)]
    if completed.sink != UNDEFINED:
        sink = completed.states[completed.sink]
        candidates.append((with_stranger_as(sink, names, completed.states), completed.states))
    if len(names) == automaton.rule_count:
        candidates.insert(0, (names, split_state_names(automaton)))
    for given, wanted in candidates:
        if len(given) == len(wanted) and set(given) == set(wanted):
            return places("states", given, wanted), wanted
    return np.arange(len(names)), tuple(names)


def with_stranger_as(name: str, given: Sequence[str], wanted: Sequence[str]) -> Sequence[str]:
    """`given`, where the one name that `wanted` lacks, if there is just one, becomes `name`."""
    strangers = set(given) - set(wanted)
    return [name if text in strangers else text for text in given] if len(strangers) == 1 else given
