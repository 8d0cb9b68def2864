"""Which kind of machine a drawing shows, and that machine."""

from symta.automata.machine import Automaton, Kind
from symta.automata.nondeterministic import Nondeterministic
from symta.errors import InputError
from symta.files import StrPath
from symta.formats.dot import exact
from symta.formats.dot.edges import EdgeLabels
from symta.formats.dot.nodes import captions, drawing, is_record, moore_labels, state_names
from symta.formats.dot.refusals import refuse_other_machines
from symta.formats.dot.syntax import HEADER, parse
from symta.formats.dot.text import plain
from symta.formats.hints import NO_HINTS, Hints
from symta.formats.words import WordMachine

_STOCK_NAMES = {"g", "G", "LearnedModel", "finite_state_machine"}


def recognises(text: str) -> bool:
    return bool(HEADER.match(text))


def read(
    text: str, path: StrPath | None = None, hints: Hints = NO_HINTS
) -> Automaton | Nondeterministic:
    graph = parse(text, path)
    if exact.KIND in graph.attributes:
        return exact.read(graph, path)
    drawn = drawing(graph, path)
    labels, moore = EdgeLabels(drawn, hints, path), moore_labels(drawn.states)
    if not hints.kind:
        refuse_other_machines(labels)
    kind = hints.kind or _kind(labels, moore)
    titles = {name: plain(text) for name, text in captions(drawn.states).items()}
    if kind == "moore":
        moore = _whole_moore(labels, moore, titles)
        titles = {name: title for name, (title, _) in moore.items()}
    moves = labels.moves(mealy=kind == "mealy")
    machine = WordMachine(
        kind,
        state_names(titles),
        drawn.starts,
        moves,
        accepting=drawn.accepting,
        state_outputs={name: output for name, (_, output) in moore.items()},
        name="" if graph.name in _STOCK_NAMES else plain(graph.name),
        notes=drawn.notes + labels.notes,
    )
    return machine.build(path)


def _kind(labels: EdgeLabels, moore: dict[str, tuple[str, str]]) -> Kind:
    drawn = labels.drawing
    if drawn.dialect == "automata-lib":
        return "acceptor"
    # An output under the name is the weakest sign: captions have second lines too.
    inline = [text for text in captions(drawn.states).values() if "\n" not in text]
    has_outputs = bool(labels.edges) and not labels.without_output
    signs: dict[Kind, str] = {}
    if drawn.accepting:
        signs["acceptor"] = "it has accepting states"
    if len(moore) == len(drawn.states) and (inline or not (signs or has_outputs)):
        signs["moore"] = "its states have outputs"
    if has_outputs:
        signs["mealy"] = f"its edges have outputs, as in {labels.shown(labels.edges[0][1])}"
    if not signs:
        return _unmarked_kind(labels, moore)
    kind, *others = signs
    if others == ["mealy"] and _learned_with_slashes(labels, kind):
        labels.notes.append("slashes are read as parts of letters; --kind mealy reads outputs")
    elif others:
        choices = " or ".join(f"--kind {kind} ({sign})" for kind, sign in signs.items())
        line = labels.edges[0][3] if has_outputs else drawn.states[drawn.accepting[0]].line
        raise InputError(f"the labels can be read two ways: give {choices}", labels.path, line)
    return kind


def _learned_with_slashes(labels: EdgeLabels, kind: Kind) -> bool:
    """Whether this is a learned acceptor or Moore machine whose letters all hold slashes."""
    drawn = labels.drawing
    return (
        drawn.dialect == "learner"
        and (kind == "acceptor" or all(map(is_record, drawn.states.values())))
        and labels.is_complete(labels.reading(mealy=False, lists=False))
    )


def _unmarked_kind(labels: EdgeLabels, moore: dict[str, tuple[str, str]]) -> Kind:
    """With no sure sign: a transducer that lacks an output, or an acceptor of nothing."""
    if len(labels.without_output) < len(labels.lines):
        label = labels.without_output[0]
        cause = f"{labels.shown(label)} has no output, though other edges do: write input/output"
        raise labels.error(label, f"{cause}, or give --kind acceptor if slashes are in letters")
    if moore:
        return "moore"
    if labels.drawing.dialect == "hand":
        raise InputError(
            "no state accepts and nothing has an output: mark accepting states with "
            'shape=doublecircle, label edges "input/output" or label states "name/output". '
            "Give --kind acceptor if it accepts nothing, or --kind moore if each state's label "
            "is its output",
            labels.path,
        )
    labels.notes.append(
        "no state accepts, so every word is rejected; --kind moore reads states' labels as outputs"
    )
    return "acceptor"


def _whole_moore(
    labels: EdgeLabels, moore: dict[str, tuple[str, str]], titles: dict[str, str]
) -> dict[str, tuple[str, str]]:
    """An output for every state."""
    if not moore:
        return {name: (name, title) for name, title in titles.items()}
    for name, node in labels.drawing.states.items():
        if name not in moore:
            cause = f"state {name} has no output, though others do; label it as they are labelled"
            raise InputError(cause, labels.path, node.line)
    return moore
