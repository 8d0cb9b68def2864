"""Which kind of machine a drawing shows, and that machine."""

from symta.automata.draft import Draft
from symta.automata.machine import Kind
from symta.errors import InputError
from symta.formats.dot import exact, nodes
from symta.formats.dot.edges import EdgeLabels
from symta.formats.dot.refusals import refuse_by_origin, refuse_other_machines
from symta.formats.dot.syntax import HEADER, parse
from symta.formats.dot.text import plain
from symta.formats.hints import Hints, two_ways

_STOCK_NAMES = {"g", "G", "LearnedModel", "finite_state_machine"}


def recognises(text: str) -> bool:
    return bool(HEADER.match(text))


def read(text: str, hints: Hints) -> Draft:
    refuse_by_origin(text)
    graph = parse(text)
    if exact.KIND in graph.attributes:
        return exact.read(graph, hints)
    drawn = nodes.drawing(graph)
    labels, moore = EdgeLabels(drawn, hints), nodes.moore_labels(drawn)
    refuse_other_machines(graph, labels)
    starts, accepting = nodes.start_states(drawn, graph.name, hints.start), drawn.accepting
    texts = drawn.captions
    truths = len(moore) == len(texts) and all(y in ("True", "False") for _, y in moore.values())
    ruled = truths and all(map(nodes.RULED.search, texts.values()))
    kind = hints.kind or ("acceptor" if ruled else _kind(labels, moore))
    titles = {name: plain(text) for name, text in texts.items()}
    if kind == "acceptor" and truths and not accepting:
        accepting = [name for name, (_, output) in moore.items() if output == "True"]
    if kind == "moore" or ruled:
        moore = _whole_moore(labels, moore, titles)
        titles = {name: title for name, (title, _) in moore.items()}
    moves = labels.moves(mealy=kind == "mealy")
    outputs = {name: output for name, (_, output) in moore.items()}
    draft = Draft(kind, moves, starts, titles, accepting, outputs, names=nodes.state_names(titles))
    draft.name = "" if graph.name in _STOCK_NAMES else plain(graph.name)
    draft.notes = [*drawn.notes, *labels.notes, *draft.doubts()]
    return draft


def _kind(labels: EdgeLabels, moore: dict[str, tuple[str, str]]) -> Kind:
    drawn = labels.drawing
    blank = not any(drawn.captions.values())
    if drawn.dialect == "automata-lib" or (drawn.dialect == "brics" and (drawn.accepting or blank)):
        return "acceptor"
    # An output under the name is the weakest sign: captions have second lines too.
    inline = [text for text in drawn.captions.values() if "\n" not in text]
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
        raise two_ways("the labels", choices, line)
    return kind


def _learned_with_slashes(labels: EdgeLabels, kind: Kind) -> bool:
    """Whether this is a learned acceptor or Moore machine whose letters all hold slashes."""
    drawn = labels.drawing
    return (
        drawn.dialect == "learner"
        and (kind == "acceptor" or all(map(nodes.is_record, drawn.states.values())))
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
    # Any label but a learner's own name for the state, such as s0, may be an output.
    captions = labels.drawing.captions.items()
    if labels.drawing.dialect == "hand" or any(q != text or q.isdecimal() for q, text in captions):
        raise InputError(
            "no state accepts and nothing has an output: mark accepting states with "
            'shape=doublecircle, label edges "input/output" or label states "name/output". '
            "Give --kind acceptor if it accepts nothing, or --kind moore if each state's label "
            "is its output",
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
            raise InputError(cause, line=node.line)
    return moore
