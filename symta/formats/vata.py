"""VTF (@NTA and @NFA) and Mata's explicit word automata (@NFA-explicit), which share a layout.

A file is an `@TYPE` line, `%Key values` lines and a body.
"""

import re
from collections.abc import Callable, Container, Iterator

from symta.automata.draft import Draft, Rule
from symta.errors import InputError
from symta.formats.hints import EPSILON, Hints
from symta.formats.timbuk import plain_states, tree_acceptor, undeclared
from symta.structures.symbol import word_symbols
from symta.text import listed

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_MACHINES = {
    "nft": "a nondeterministic transducer",
    "sft": "a symbolic transducer",
    "sfa": "a symbolic automaton",
    "afa": "an alternating automaton",
}
_TREE_KEYS = ("name", "alphabet", "states", "root")
_WORD_KEYS = {"name", "initial", "final", "epsilon", "states", "alphabet"} | {
    f"{thing}-{scheme}"
    for thing in ("states", "alphabet", "nodes")
    for scheme in ("auto", "enum", "marked", "numbers", "chars", "utf")
}

Line = tuple[int, list[str]]  # Tokens keep their quotes, which tell a name from punctuation.


def read(text: str, hints: Hints) -> Draft:
    section = _Section(text)
    machine, _, alphabet = section.type.partition("-")
    if alphabet and any(key.startswith(("tracks", "alias")) for key in section.keys):
        raise InputError("automata with tracks or aliases cannot be read", line=section.line)
    if section.type in ("nta", "dta"):
        return section.tree_acceptor()
    if section.type.removesuffix("-explicit") in ("nfa", "dfa"):
        return section.word_acceptor(hints)
    what = _MACHINES.get(machine, f"an automaton of type {machine.upper()}")
    what = f"an automaton whose alphabet is {alphabet}" if machine in ("nfa", "dfa") else what
    cause = f"this is {what}; only @NTA, @NFA and @NFA-explicit can be read"
    raise InputError(cause, line=section.line)


def _lines(text: str, signs: str) -> Iterator[Line]:
    """The tokens of each line that has any. A backslash at the end joins the next line on."""
    token, tokens = re.compile(rf'{_QUOTED}|["#].*|[{signs}]|[^\s"#{signs}]+'), list[str]()
    for number, line in enumerate(text.split("\n"), 1):
        if (found := token.findall(line)) and found[-1][0] == "#":
            found.pop()
        if found and found[-1][0] == '"' and not re.fullmatch(_QUOTED, found[-1]):
            raise InputError("a quotation is never closed", line=number)
        if found and found[-1].endswith("\\"):
            tokens += filter(None, [*found[:-1], found[-1][:-1]])
        elif tokens or found:
            yield number, tokens + found
            tokens = []
    if tokens:
        raise InputError("the file is cut short after a backslash", line=number)


class _Section:
    def __init__(self, text: str) -> None:
        self.line, (opening, *rest) = next(_lines(text, "()"), (1, [""]))
        if not opening.startswith("@"):
            raise InputError("expected a section's type, such as @NFA", line=self.line)
        if rest or opening == "@":
            raise InputError("a section opens with its type alone, such as @NFA", line=self.line)
        self.type, self.is_mata = opening[1:].lower(), "-" in opening
        self.signs = {*"()&|!"} if self.is_mata else {*"()"}  # Mata's lists are formulas.
        self.keys: dict[str, list[Line]] = {}
        self.body = into = list[Line]()
        lines = list(_lines(text, "".join(self.signs)))[1:]
        # In the first VTF, values ran on over lines and %Transitions opened the body.
        runs_on = any(tokens[0].lower() == "%transitions" for _, tokens in lines)
        for number, tokens in lines:
            if tokens[0][0] == "@":
                raise InputError("a second section; a file holds one automaton", line=number)
            if tokens[0][0] == "%":
                key = tokens.pop(0)[1:].lower()
                values = self.body if key == "transitions" else self.keys.setdefault(key, [])
                values += [(number, tokens)] if tokens or key != "transitions" else []
                into = values if runs_on and not self.body else self.body
            else:
                into.append((number, tokens))

    def name(self, token: str, line: int) -> str:
        if token in self.signs:
            raise InputError(f"expected a name and found {token}", line=line)
        return re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token[0] == '"' else token

    def names(self, *keys: str) -> list[str]:
        """The values of the keys, all lines together. A formula's | only separates them."""
        values = [(t, line) for key in keys for line, row in self.keys.get(key, []) for t in row]
        return [self.name(t, line) for t, line in values if not (self.is_mata and t == "|")]

    def require(self, **meanings: str) -> None:
        for key, meaning in meanings.items():
            if key not in self.keys:
                cause = f"the automaton has no %{key.title()} line to list its {meaning} states"
                raise InputError(cause, line=self.line)

    def unread(self, known: Container[str]) -> list[str]:
        """A note of the keys that are not among those known."""
        others = [f"%{key}" for key in self.keys if key not in known]
        return [f"these keys were ignored: {listed(others)}"] if others else []

    def tree_acceptor(self) -> Draft:
        self.require(root="accepting")
        name, ops, states, roots = map(self.names, _TREE_KEYS)
        rules = [self._tree_rule(*line) for line in self.body]
        return tree_acceptor(" ".join(name), ops, states, roots, rules, self.unread(_TREE_KEYS))

    def _tree_rule(self, line: int, tokens: list[str]) -> Rule:
        """`parent symbol (children)`; with one child or none, the brackets may be left out."""
        bracketed = tokens[2:3] == ["("] and tokens[-1] == ")"
        if not bracketed and (len(tokens) not in (2, 3) or tokens[-1] == "("):
            raise InputError("expected a rule such as: parent f (left right)", line=line)
        below = tokens[3:-1] if bracketed else tokens[2:]
        if any("," in token and token[0] != '"' for token in below):
            cause = "children are separated by spaces; quote a name that holds a comma"
            raise InputError(cause, line=line)
        target, symbol, *children = (self.name(token, line) for token in (*tokens[:2], *below))
        return symbol, children, target, None, line

    def word_acceptor(self, hints: Hints) -> Draft:
        # Mata omits an empty list, but among unknown keys one may be misspelt.
        if (notes := self.unread(_WORD_KEYS)) or not self.is_mata:
            self.require(initial="start", final="accepting")
        moves = [self._move(*line) for line in self.body]
        used = dict.fromkeys(q for source, _, target in moves for q in (source, target))
        declared = plain_states(self.names("states-enum", "states"), used)
        letters, empty = self.names("alphabet-enum", "alphabet"), set(self.names("epsilon"))
        if hints.epsilon is not None:
            empty |= {hints.epsilon} - {"none"}
        elif not empty:
            others = {a for _, a, _ in moves if a} - set(letters)
            empty = {a for a in others if re.fullmatch(EPSILON, a, re.I)}
            notes += [f"{a} reads nothing; --epsilon none makes it a letter" for a in sorted(empty)]
        (first, is_start), (last, is_final) = (
            self._formula(key, {*declared, *used}) for key in ("initial", "final")
        )
        states = list(dict.fromkeys([*declared, *first, *used, *last]))
        starts, final = list(filter(is_start, states)), list(filter(is_final, states))
        rules = ((None if a in empty else a, (p,), q, None, None) for p, a, q in moves)
        alphabet, name = word_symbols(a for a in letters if a not in empty), self.names("name")
        draft = Draft("acceptor", rules, starts, states, final, {}, alphabet, name=" ".join(name))
        notes += draft.doubts() if starts else ["no state is initial, so every word is rejected"]
        notes += undeclared("states", states, declared)
        draft.notes = notes + undeclared("letters", [a for a, _ in draft.alphabet[1:]], letters)
        return draft

    def _move(self, line: int, tokens: list[str]) -> tuple[str, str | None, str]:
        """`source letter target`, `source letter & target`, or `source () target` for no letter."""
        match tokens:
            case [source, "(", ")", target]:
                return self.name(source, line), None, self.name(target, line)
            case [p, a, q] | [p, a, "&", q] if a not in ("\\true", "\\false"):
                return self.name(p, line), self.name(a, line), self.name(q, line)
        cause = "expected a move such as: source a target; quote a name that holds & | ! ( ) or #"
        raise InputError(cause, line=line)

    def _formula(self, key: str, known: set[str]) -> tuple[list[str], Callable[[str], bool]]:
        """The states that a key names, and the test of whether any of its lines means a state."""
        named, members, exclusions = [], set(), list[set[str]]()
        for line, tokens in self.keys.get(key, []):
            shape = "".join(token if token in self.signs else "q" for token in tokens)
            shape = shape if "!(" in shape else shape.replace("(", "").replace(")", "")
            names = plain_states([self.name(t, line) for t in tokens if t not in self.signs], known)
            # Mata lists isolated states too, by number. Another stray word may mean a set of them.
            stray = [q for q in names if q not in known and not re.search(r"\d", q)]
            if shape == "q" and stray and re.fullmatch(r"\\?(true|false)", stray[0], re.I):
                shape, names = "!" * stray[0].lower().endswith("true"), []  # All but none, or none.
            elif not re.fullmatch(r"(q(\|?q)*+)?|!q(&!q)*+", shape):
                cause = f"%{key.title()} must list states (p q, or p | q) or exclude them (!p & !q)"
                raise InputError(cause, line=line)
            elif stray and self.body:
                cause = f"no move mentions {stray[0]}; if it is a state, list it under %States"
                raise InputError(f"{cause}, and for all states write \\true", line=line)
            named += names
            if "!" in shape:
                exclusions.append(set(names))
            else:
                members.update(names)
        barred = set.intersection(*exclusions) if exclusions else None
        return named, lambda q: q in members or (barred is not None and q not in barred)
