"""Drawings of machines that are not finite acceptors or transducers, known by their marks."""

import re
from collections import defaultdict

from symta.automata.draft import unsupported
from symta.formats.dot.edges import Labelled
from symta.formats.dot.text import plain
from symta.formats.hints import wildcard

_NUMBER = r"(\d++(?:\.\d*+)?|\.\d++)([eE]-?\d+)?"
_CHANCE = re.compile(rf"(?:(.*?)(:|,|/|\())?\s*({_NUMBER})\)?")
_STACK_ACTION = re.compile(r"\S+?(,? | ?/ ?)(push|pop)(\(.*\)| \S+)|\S+ / \('.*', .*\)")
_RETURN = re.compile(r"\S+ ?/ ?\([^\s,]+, ?\S+\)")  # LearnLib's, with a call's state and letter.
_STACK_RULE = re.compile(r"[^\s,]++\s*+,\s*+[^\s,|→;/-]++\s*+(\||→|->|;|/)[^,]++")
_TAPE_RULE = re.compile(r"\S(,\s*\S)*\s*((→|->)\s*(\S\s*,\s*)?|[/;,]\s*\S\s*,\s*)[LRSN]")
_DOT = re.compile(r"(^|, |:)\.($|, |[:/])")  # Among the letters of an edge by pyfoma.
_OMEGA = re.compile(
    r"b(ü|ue?)chi|\b(Inf|Fin)\(|\[(gen\. )?(Rabin|Streett|parity)|ω-|^(never|[ND]G?B[AW])$", re.I
)
_MARKS = re.compile(r"\{\d+(,\d+)*\}|[⓿❶-❿]+")  # An ω-automaton's, under an edge's letter.
_CONNECTIVE = re.compile(r"(?<![\w)])[!~¬] ?[\w(]|\S & \S|\S ?(&&|\|\||[∧∨]) ?\S")
_SPELLED = re.compile(r"^\(*not[ (]|\S and \S|\w[\w)] or \(*\w\w", re.I)
_ANYTHING = re.compile(r"(?i:\(?true\)?)|⊤|[01]+X[01X]*|X+[01][01X]*")  # X is either bit.
_LONGEST = 200  # No tool writes a longer label in these forms, and the patterns backtrack.


def refuse_flexfringe(text: str) -> None:
    """Its pictures give counts of traces in place of acceptance, and omit rare states."""
    rooted = "I -> " in text and re.search(r'label="?root"?,?\s+shape=box', text)
    if rooted or re.match(r"\s*// produced with flexfringe", text):
        raise unsupported("a FlexFringe model, whose states hold counts and not a verdict")


def refuse_other_machines(drawn: Labelled) -> None:
    rows = [plain(row)[-_LONGEST:] for label_rows in drawn.rows.values() for row in label_rows]
    graph, hints, line = drawn.graph, drawn.hints, drawn.edges[0].line if rows else None
    titles = graph.name, plain(graph.attributes.get("label", ""))
    marks = (rows[-1] for rows in drawn.rows.values() if len(rows) > 1 and not hints.kind)
    if any(map(_OMEGA.search, titles)) or any(map(_MARKS.fullmatch, marks)):
        hint = "If it reads finite words, take that out of the graph's name and labels"
        raise unsupported("a Büchi or other ω-automaton, which reads infinite words", None, hint)
    if rows and not hints.kind and (what := _other_machine(drawn, rows)):
        raise unsupported(what, line, "If its labels are only names, say what it is with --kind")
    if hints.lists is False:  # Each label is one letter, whatever it looks like.
        return
    what = "an automaton whose labels are Boolean guards"
    hint = "Draw an edge for each letter, or give --no-lists if each label is one letter"
    if drawn.dialect == "guards":  # All but MONA's are Spot's.
        raise unsupported(what + " over infinite words" * (graph.name != "MONA_DFA"), line, hint)
    if drawn.dialect in ("hand", "learner") and (label := _first_guard(drawn)):
        raise unsupported(f"{what}, such as {drawn.shown(label)}", drawn.first_line[label], hint)
    for label, label_rows in drawn.rows.items():
        if graph.name == "FST" and any(_DOT.search(plain(row)) for row in label_rows):
            raise wildcard(drawn.first_line[label])


def _first_guard(drawn: Labelled) -> str | None:
    """Guards overlap, so they are letters only where every state has the same ones."""
    mealy = not drawn.without_output
    whole = drawn.reading(mealy, lists=False)
    inputs = {letter for items in whole.values() for letter, _ in items}
    signs = [_SPELLED.search]
    if not any(letter.startswith("?") for letter in inputs):  # Else !m is sent, not negated.
        signs.append(_CONNECTIVE.search)
    if "false" not in map(str.lower, inputs):
        signs.append(_ANYTHING.fullmatch)
    # A bare & occurs in names too, such as R&D.
    atoms = {atom for letter in inputs if "&" in letter for atom in letter.split("&") if atom}
    if atoms & inputs or (atoms and all(re.fullmatch(r"[a-z]\w*", atom) for atom in atoms)):
        signs.append(re.compile("&").search)
    guards = (label for label in whole for a, _ in whole[label] for sign in signs if sign(a))
    if (label := next(guards, None)) is None or drawn.is_complete(whole):
        return None
    return None if drawn.is_complete(drawn.reading(mealy, lists=True)) else label


def _other_machine(drawn: Labelled, rows: list[str]) -> str | None:
    if any("timers" in node.attributes for node in drawn.states.values()):
        return "a timed Mealy machine"
    if any("modality" in edge.attributes for edge in drawn.edges):
        return "a modal transition system"
    if not drawn.records and _is_probabilistic(drawn):  # AALpy has records in Moore machines alone.
        return "a probabilistic machine (a Markov chain, an MDP or a stochastic Mealy machine)"
    if all(map(_TAPE_RULE.fullmatch, rows)):
        return "a Turing machine"
    if _is_pushdown(drawn, rows):
        return "a pushdown automaton"
    if drawn.dialect == "automata-lib" and any(re.search(r"[^,][*|?)]", row) for row in rows):
        return "a generalised NFA, whose edges hold regular expressions"
    if drawn.accepting and all(re.fullmatch(r".+/\s*-?\d*\.\d+", row) for row in rows):
        return "a weighted automaton"
    return None


def _is_probabilistic(drawn: Labelled) -> bool:
    """Whether every label ends in a number, and those of one state and input add up to 1."""
    chances = {}
    for label, rows in drawn.rows.items():
        if not (match := _CHANCE.fullmatch(rows[0][-_LONGEST:])):
            return False
        chances[label] = match
    fractional = any("." in match[3] for match in chances.values())
    if not fractional and (drawn.accepting or any(m[2] != ":" for m in chances.values())):
        return False
    if fractional and all(m[2] in (":", None) and float(m[3]) <= 1 for m in chances.values()):
        return not drawn.accepting  # AALpy's forms, which may leave out loops.
    by_input, by_state = defaultdict[object, float](float), defaultdict[object, float](float)
    for tail, label, _, _ in drawn.arrows:
        by_input[tail, (chances[label][1] or "").split("/")[0]] += float(chances[label][3])
        by_state[tail] += float(chances[label][3])
    # AALpy rounds each probability to two places in its pictures.
    return any(all(abs(x - 1) < 0.06 for x in sums.values()) for sums in (by_input, by_state))


def _is_pushdown(drawn: Labelled, rows: list[str]) -> bool:
    no_mealy = bool(drawn.accepting or drawn.without_output)  # Else `a,b/x` may list its inputs.
    actions = list(map(_STACK_ACTION.fullmatch, rows))
    if all(actions) or (no_mealy and (any(actions) or any(map(_RETURN.fullmatch, rows)))):
        return True
    if drawn.dialect == "automata-lib":
        return all(re.match(r"\S+, \S+ \| \S", row) for row in rows)
    if drawn.dialect == "learner":  # LearnLib draws the calls of procedures in bold.
        bold = any(edge.attributes.get("style") == "bold" for edge in drawn.edges)
        captions = (node.attributes.get("label", "") for node in drawn.states.values())
        return bold and all(re.fullmatch(r"\S+ \d+", caption) for caption in captions)
    return no_mealy and all(map(_STACK_RULE.fullmatch, rows))
