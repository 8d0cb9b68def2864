"""Drawings of machines that are not finite acceptors or transducers, known by their marks."""

import re
from collections import defaultdict

from symta.automata.draft import unsupported
from symta.formats.dot.edges import EdgeLabels
from symta.formats.dot.nodes import is_record
from symta.formats.dot.syntax import Graph
from symta.formats.dot.text import plain

_NUMBER = r"(\d++(?:\.\d*+)?|\.\d++)([eE]-?\d+)?"
_CHANCE = re.compile(rf"(?:(.*?)(:|,|/|\())?\s*({_NUMBER})\)?")
_STACK_ACTION = re.compile(r"\S+?(,? | ?/ ?)(push|pop)(\(.*\)| \S+)|\S+ / \('.*', .*\)")
_RETURN = re.compile(r"\S+ ?/ ?\([^\s,]+, ?\S+\)")  # LearnLib's, with a call's state and letter.
_STACK_RULE = re.compile(r"[^\s,]++\s*+,\s*+[^\s,|→;/-]++\s*+(\||→|->|;|/)[^,]++")
_TAPE_RULE = re.compile(r"\S(,\s*\S)*\s*((→|->)\s*(\S\s*,\s*)?|[/;,]\s*\S\s*,\s*)[LRSN]")
_PROCEDURE_STATE = re.compile(r"\S+ \d+")
_OMEGA = re.compile(
    r"b(ü|ue?)chi|\b(Inf|Fin)\(|\[(gen\. )?(Rabin|Streett|parity)|ω-|^(never|[ND]G?B[AW])$", re.I
)
_MARKS = re.compile(r"\{\d+(,\d+)*\}|[⓿❶-❿]+")  # An ω-automaton's, under an edge's letter.
_CONNECTIVE = re.compile(r"(?<![\w)])[!~¬] ?[\w(]|\S & \S|\S ?(&&|\|\||[∧∨]) ?\S")
_LOOSE_CONNECTIVE = re.compile(r"^not | and |&")  # These occur in names too.
_ANYTHING = re.compile(r"(?i:\(?true\)?)|⊤|[01]+X[01X]*|X+[01][01X]*")  # X is either bit.
_LONGEST = 200  # No tool writes a longer label in these forms, and the patterns backtrack.


def refuse_by_origin(text: str) -> None:
    """FlexFringe's pictures give counts of traces in place of acceptance, and omit rare states."""
    if re.match(r"\s*// produced with flexfringe", text) or (
        "I -> " in text and re.search(r'label="?root"?,?\s+shape=box', text)
    ):
        raise unsupported("a FlexFringe model, whose states hold counts and not a verdict")


def refuse_other_machines(graph: Graph, labels: EdgeLabels) -> None:
    rows = [plain(row)[-_LONGEST:] for label_rows in labels.lines.values() for row in label_rows]
    line = labels.edges[0][3] if rows else None
    titles = graph.name, plain(graph.attributes.get("label", ""))
    marks = (rows[-1] for rows in labels.lines.values() if len(rows) > 1 and not labels.hints.kind)
    if any(map(_OMEGA.search, titles)) or any(map(_MARKS.fullmatch, marks)):
        hint = "If it reads finite words, take that out of the graph's name and labels"
        raise unsupported("a Büchi or other ω-automaton, which reads infinite words", None, hint)
    if not labels.hints.kind and (what := _other_machine(labels, rows)):
        raise unsupported(what, line, "If its labels are only names, say what it is with --kind")
    if labels.hints.lists is not False and _has_guards(labels):
        hint = "Draw an edge for each letter, or give --no-lists if each label is one letter"
        spot = labels.drawing.dialect == "guards" and graph.name != "MONA_DFA"
        what = "an automaton whose labels are Boolean guards" + " over infinite words" * spot
        raise unsupported(what, line, hint)


def _has_guards(labels: EdgeLabels) -> bool:
    """Guards overlap, so they are letters only where every state has the same ones."""
    if labels.drawing.dialect not in ("hand", "learner"):
        return labels.drawing.dialect == "guards"
    reading = labels.reading(mealy=not labels.without_output, lists=False)
    inputs = {letter for items in reading.values() for letter, _ in items}
    messages = any(letter.startswith("?") for letter in inputs)  # Then !m is sent, not negated.
    atoms = {x for letter in inputs for x in _LOOSE_CONNECTIVE.split(letter) if x and x != letter}
    variables = bool(atoms) and all(re.fullmatch(r"[a-z]\d*", atom) for atom in atoms)
    formulas = (
        variables or atoms & inputs or (not messages and any(map(_CONNECTIVE.search, inputs)))
    )
    anything = "false" not in map(str.lower, inputs) and any(map(_ANYTHING.fullmatch, inputs))
    return bool(formulas or anything) and not labels.is_complete(reading)


def _other_machine(labels: EdgeLabels, rows: list[str]) -> str | None:
    drawing = labels.drawing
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
    if fractional and all(m[2] in (":", None) and float(m[3]) <= 1 for m in chances.values()):
        return not labels.drawing.accepting  # AALpy's forms, which may leave out loops.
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
    if any(map(_RETURN.fullmatch, rows)) and (drawing.accepting or labels.without_output):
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
