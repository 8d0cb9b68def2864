"""Drawings of machines that are not finite acceptors or transducers, known by their labels."""

import re
from collections import defaultdict

from symta.formats.dot.edges import EdgeLabels
from symta.formats.dot.nodes import is_record
from symta.formats.dot.text import plain
from symta.formats.words import unsupported

_NUMBER = r"(\d++(?:\.\d*+)?|\.\d++)([eE]-?\d+)?"
_CHANCE = re.compile(rf"(?:(.*?)(:|,|/|\())?\s*({_NUMBER})\)?")
_STACK_ACTION = re.compile(r"\S+ / ((push|pop)\(.*\)|\('.*', .*\))")
_STACK_RULE = re.compile(r"[^\s,]++\s*+,\s*+[^\s,|→;/-]++\s*+(\||→|->|;|/)\s*+[^\s,]++")
_TAPE_RULE = re.compile(r"\S(,\s*\S)*\s*((→|->)\s*(\S\s*,\s*)?|[/;,]\s*\S\s*,\s*)[LRSN]")
_PROCEDURE_STATE = re.compile(r"\S+ \d+")
_LONGEST = 200  # No tool writes a longer label in these forms, and the patterns backtrack.


def refuse_other_machines(labels: EdgeLabels) -> None:
    if what := _other_machine(labels):
        hint = "If its labels are only names, say what it is with --kind"
        raise unsupported(what, labels.path, labels.edges[0][3], hint)


def _other_machine(labels: EdgeLabels) -> str | None:
    drawing = labels.drawing
    rows = [plain(row)[-_LONGEST:] for label_rows in labels.lines.values() for row in label_rows]
    if not rows:
        return None
    if any("timers" in node.attributes for node in drawing.states.values()):
        return "a timed Mealy machine"
    if any("modality" in edge.attributes for edge in drawing.edges):
        return "a modal transition system"
    if _is_probabilistic(labels):
        return "a probabilistic machine (a Markov chain, an MDP or a stochastic Mealy machine)"
    if all(map(_TAPE_RULE.fullmatch, rows)):
        return "a Turing machine"
    if _is_pushdown(labels, rows):
        return "a pushdown automaton"
    if drawing.dialect == "automata-lib" and any(re.search(r"[^,][*|?)]", row) for row in rows):
        return "a generalised NFA, whose edges hold regular expressions"
    if drawing.accepting and all(re.fullmatch(r".+/\s*-?\d*\.\d+", row) for row in rows):
        return "a weighted automaton"
    return None


def _is_probabilistic(labels: EdgeLabels) -> bool:
    """Whether every label ends in a number, and those of one state and input add up to 1."""
    if any(map(is_record, labels.drawing.states.values())):  # As in AALpy's Moore machines alone.
        return False
    chances = {}
    for label, rows in labels.lines.items():
        if not (match := _CHANCE.fullmatch(rows[0][-_LONGEST:])):
            return False
        chances[label] = match
    fractional = any("." in match[3] for match in chances.values())
    if not fractional and (labels.drawing.accepting or any(m[2] != ":" for m in chances.values())):
        return False
    by_input: dict[object, float] = defaultdict(float)
    by_state: dict[object, float] = defaultdict(float)
    for tail, label, _, _ in labels.edges:
        match = chances[label]
        by_input[tail, (match[1] or "").split("/")[0]] += float(match[3])
        by_state[tail] += float(match[3])
    # AALpy rounds each probability to two places in its pictures.
    return any(all(abs(x - 1) < 0.06 for x in sums.values()) for sums in (by_input, by_state))


def _is_pushdown(labels: EdgeLabels, rows: list[str]) -> bool:
    drawing = labels.drawing
    actions = sum(bool(_STACK_ACTION.fullmatch(row)) for row in rows)
    if actions and (drawing.accepting or labels.without_output or actions == len(rows)):
        return True
    if drawing.dialect == "automata-lib":
        return all(re.match(r"\S+, \S+ \| \S", row) for row in rows)
    if drawing.dialect == "learner":  # LearnLib draws the calls of procedures in bold.
        return any(edge.attributes.get("style") == "bold" for edge in drawing.edges) and all(
            _PROCEDURE_STATE.fullmatch(node.attributes.get("label", ""))
            for node in drawing.states.values()
        )
    # Without accepting states, `a,b/x` is a Mealy machine's list of inputs.
    could_be_mealy = not drawing.accepting and not labels.without_output
    return not could_be_mealy and all(map(_STACK_RULE.fullmatch, rows))
