"""Whatever the text, a word format's reader ends in an automaton or an InputError."""

import re
from contextlib import suppress
from operator import eq as identical

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symta.automata.operations import complete
from symta.errors import InputError
from symta.formats.load import dumps, loads
from tests.formats.test_jflap import document
from tests.random_automata import KINDS, random_automaton

SAMPLES = {
    "dot": [
        'digraph g { __start0 -> p; p -> q [label="a/x"]; q -> p [label=<a | b<br/>y>] }',
        'digraph { i [shape=point] i -> p {p -> q [label="a,b"]} q [shape=doublecircle] }',
        'digraph { node [shape=record] p [label="{p|1}", start=1] p -> p [label="a:0.5"] }',
        *(
            dumps(complete(random_automaton(2, kind, 2, (0, 2), 0.5, words)), "dot")
            for kind in KINDS
            for words in (False, True)
        ),
    ],
    "att": ["0 1 a a\n1 0 <eps> <eps> 0\n1 0\n", "0 0 1 0\n0 0 0 1\n0\n", "0 1 a\n0 0 a\n1"],
    "jflap": [
        *(document((0, 1, "ab"), (1, 0, "[a-c]"), kind=kind) for kind in ("fa", "mealy", "moore")),
        "<structure><type>re</type><expression>(a+b)*</expression></structure>",
    ],
    "regex": [r"^(a|[b-d\d]){2,3}\.?$"],
}
ODD = [
    *'{}[]<>"\\/|,;:=#&.()+*0 \t\n\0²ε',
    "",
    "->",
    "<br/>",
    "</td>",
    "\\n",
    "&#0;",
    "1e999",
    "inf",
]
edits = st.tuples(st.integers(0, 9999), st.booleans(), st.sampled_from(ODD) | st.integers(0, 999))
hints = st.sampled_from(
    [{}, {}, {"lists": True}, {"slash": "last"}, {"epsilon": "a"}, *({"kind": k} for k in KINDS)]
)


@pytest.mark.parametrize("format", SAMPLES)
@settings(max_examples=200)
@given(st.integers(0, 99), st.lists(edits, max_size=4), hints)
def test_damaged_files(format, choice, changes, options):
    tokens = re.findall(r"\w+|.", SAMPLES[format][choice % len(SAMPLES[format])], re.S)
    for place, insert, new in changes:
        at = place % len(tokens)
        token = new if isinstance(new, str) else tokens[new % len(tokens)]
        tokens[at] = token + tokens[at] * insert
    automaton = None
    with suppress(InputError):
        automaton = loads("".join(tokens), format=format, **options)
    if automaton:
        assert identical(loads(dumps(automaton, "dot")), automaton)
