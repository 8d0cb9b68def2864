"""Graphviz DOT, as AALpy, LearnLib, automata-lib and people write it: which machine it shows."""

from symta.automata.draft import Draft
from symta.automata.machine import Kind
from symta.errors import InputError
from symta.formats.dot import exact
from symta.formats.dot.edges import Labelled
from symta.formats.dot.nodes import RULED
from symta.formats.dot.refusals import refuse_flexfringe, refuse_other_machines
from symta.formats.dot.syntax import Graph
from symta.formats.dot.text import plain
from symta.formats.hints import Hints, two_ways

_STOCK_NAMES = {"g", "G", "LearnedModel", "finite_state_machine"}

write = exact.write


def read(text: str, hints: Hints) -> Draft:
    refuse_flexfringe(text)
    if exact.KIND in (graph := Graph(text)).attributes:
        return exact.read(graph, hints)
    refuse_other_machines(drawn := Labelled(graph, hints))
    starts, accepting, moore = drawn.starts(hints.start), drawn.accepting, drawn.moore_labels()
    titles = {q: plain(text) for q, text in drawn.captions.items()}
    outputs = {q: output for q, (_, output) in moore.items()}
    truths = len(moore) == len(titles) and set(outputs.values()) <= {"True", "False"}
    ruled = truths and all(map(RULED.search, drawn.captions.values()))
    kind = hints.kind or ("acceptor" if ruled else _kind(drawn, len(moore)))
    if kind == "acceptor" and truths and not accepting:
        accepting = [q for q, output in outputs.items() if output == "True"]
    if kind == "moore" and not moore:  # Each label is an output alone.
        titles, outputs = {q: q for q in titles}, titles
    elif kind == "moore" or ruled:
        if bare := [q for q in titles if q not in moore]:
            cause = "has no output, though others do; label it as they are labelled"
            raise InputError(f"state {bare[0]} {cause}", line=drawn.states[bare[0]].line)
        titles = {q: title for q, (title, _) in moore.items()}
    names = {q: title.replace("\n", " ").replace("\t", " ") for q, title in titles.items()}
    draft = Draft(kind, drawn.moves(mealy=kind == "mealy"), starts, titles, accepting, outputs)
    draft.names = names if len(set(names.values()) - {""}) == len(names) else {}
    draft.name = "" if graph.name in _STOCK_NAMES else plain(graph.name)
    draft.notes = drawn.notes + draft.doubts()
    return draft


def _kind(drawn: Labelled, with_outputs: int) -> Kind:
    """`with_outputs` counts the states whose labels have a second part."""
    captions = drawn.captions.values()
    by_brics = drawn.dialect == "brics" and (drawn.accepting or not any(captions))
    if drawn.dialect == "automata-lib" or by_brics:
        return "acceptor"
    signs: dict[Kind, str] = {"acceptor": "it has accepting states"} if drawn.accepting else {}
    is_mealy = drawn.arrows and not drawn.without_output
    # An output under the name is the weakest sign: captions have second lines too.
    inline = any("\n" not in text for text in captions)
    if with_outputs == len(captions) and (inline or not (signs or is_mealy)):
        signs["moore"] = "its states have outputs"
    if is_mealy:
        signs["mealy"] = f"its edges have outputs, as in {drawn.shown(drawn.arrows[0][1])}"
    kind, *others = signs or [_unmarked_kind(drawn, with_outputs)]
    # A learned acceptor or Moore machine may have slashes in all its letters.
    sure = kind == "acceptor" or len(drawn.records) == len(captions)
    learned = others == ["mealy"] and drawn.dialect == "learner" and sure
    if learned and drawn.is_complete(drawn.reading(mealy=False, lists=False)):
        drawn.notes.append("slashes are read as parts of letters; --kind mealy reads outputs")
    elif others:
        choices = " or ".join(f"--kind {kind} ({sign})" for kind, sign in signs.items())
        line = (drawn.edges[0] if is_mealy else drawn.states[drawn.accepting[0]]).line
        raise two_ways("the labels", choices, line)
    return kind


def _unmarked_kind(drawn: Labelled, with_outputs: int) -> Kind:
    """With no sure sign: a transducer that lacks an output, or an acceptor of nothing."""
    if len(drawn.without_output) < len(drawn.rows):
        fault = "has no output, though other edges do: write input/output, or give --kind acceptor"
        raise drawn.error(drawn.without_output[0], f"{fault} if slashes are in letters")
    # Any label but a learner's own name for the state, such as s0, may be an output.
    named = any(q != text or q.isdecimal() for q, text in drawn.captions.items())
    if not with_outputs and (drawn.dialect == "hand" or named):
        raise InputError(
            "no state accepts and nothing has an output: mark accepting states with "
            'shape=doublecircle, label edges "input/output" or label states "name/output". '
            "Give --kind acceptor if it accepts nothing, or --kind moore if each state's label "
            "is its output",
        )
    return "moore" if with_outputs else "acceptor"
