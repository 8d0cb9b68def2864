from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symta.automata.build import from_table, from_word_table
from symta.automata.nondeterministic import resolve
from symta.automata.operations import complete, minimise
from symta.errors import InputError
from symta.formats import native
from symta.formats.hints import Hints
from symta.formats.load import loads
from tests.formats.mutations import answers_or_names_the_line, damaged
from tests.random_automata import reference_output, varied_automaton, word_nodes

MOORE = """symta moore trees
symbols: a:0 f:2
sink: bad
p / "all well"
bad / error
a -> p
f(p, p) -> p
"""
MEALY = """symta mealy words
start: p
p a -> q / x
q a -> p / ()
"""
ACCEPTOR = """symta acceptor words
states: p q
start: p
accepting: q
p a -> q
"""


def read(text):
    return loads(text, "sample", format="symta")


def test_each_kind_as_written_by_hand():
    moore = from_table(
        {"a": "p", ("f", "p", "p"): "p"},
        states=["p", "bad"],
        state_outputs={"p": "all well", "bad": "error"},
    )
    assert read(MOORE) == replace(moore, sink=1)
    assert read(MEALY) == from_word_table("p", {("p", "a"): ("q", "x"), ("q", "a"): ("p", None)})
    assert read(ACCEPTOR) == from_word_table("p", {("p", "a"): "q"}, accepting=["q"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\t# a comment\r\n\n"),
        ("symta moore", "# A title\nSYMTA Moore"),
        ("symbols: a:0 f:2", "Symbols : a:0,\nsymbols: f:2"),
        ("symbols: a:0 f:2", ""),
        ("a -> p", '"a"()->"\\u0070"\na -> p'),
    ],
)
def test_spelling_makes_no_difference(old, new):
    text = MOORE.replace(old, new)
    assert text != MOORE and loads(text) == read(MOORE)


def test_an_acceptor_may_be_nondeterministic():
    automaton = read(ACCEPTOR + "p a -> p\nstart: q")
    assert {reference_output(automaton, word_nodes("a" * n)) for n in range(4)} == {"accept"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("symta moore\n", "line 1: expected symta"),
        (MOORE + "f(p,", "line 8: expected a rule"),
        (MOORE + "f(p) -> p", "line 8: f:1 is not listed under symbols"),
        (MOORE + "f(p, bad) -> p", "line 8: the sink"),
        (MOORE + "f(p, q) -> p", "line 8: q has no output"),
        (MOORE + "p / other", "line 8: p has another output on line 4"),
        (MOORE + "typo / x", "line 8: typo is in no rule"),
        (MOORE + "a -> p / x", "line 8: only a Mealy"),
        (MOORE + "accepting: p", "line 8: accepting: is not one of the keys"),
        (MOORE + "symbols: g", "line 8: expected symbols with their ranks"),
        (MOORE + "symbols: g:65", "line 8: g has rank 65"),
        (MOORE + "outputs: error", "line 4: all well is not listed"),
        (MOORE + 'name: "open', "line 8: a quotation"),
        (MEALY + "p a -> q / y", "line 5: .*the first on line 3"),
        (MEALY + "p b -> q", "line 5: a Mealy machine's rule ends in"),
        (MEALY + "start: q", "line 5: .*several start states"),
        (MEALY.replace("start: p", ""), "needs a line such as start"),
        (ACCEPTOR + "q a -> r", "line 6: r is not listed under states"),
        (ACCEPTOR.replace("accepting: q", ""), "needs a line such as accepting"),
    ],
)
def test_faults_name_their_line(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("prepare", [lambda automaton: automaton, complete, minimise])
def test_written_automata_read_back_equal(prepare):
    for seed in range(50):
        automaton = prepare(varied_automaton(seed))
        back = read(native.write(automaton))
        assert back == automaton and (back.name, back.states) == (automaton.name, automaton.states)


@settings(max_examples=150)
@given(st.lists(st.text(max_size=3) | st.text('-> "\\#/:(),', max_size=3), min_size=4, max_size=4))
def test_any_name_reads_back(names):
    symbol, state, output, title = names
    for automaton in [
        from_table({symbol: state, (symbol, state): state}, state_outputs={state: output}),
        from_word_table(state, {(state, symbol): (state, output)}),
    ]:
        back = resolve(native.read(native.write(replace(automaton, name=title)), Hints()))
        assert back == automaton and back.name == title


@settings(max_examples=400)
@given(damaged(MOORE, MEALY, ACCEPTOR))
def test_damaged_files(text):
    answers_or_names_the_line(native, text)
