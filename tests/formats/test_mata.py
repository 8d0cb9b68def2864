import pytest
from hypothesis import given, settings

from symta.automata.build import from_word_table
from symta.errors import InputError
from symta.formats import vata
from symta.formats.load import loads
from tests.formats.mutations import answers_or_names_the_line, damaged
from tests.random_automata import reference_output, word_nodes

CLEAN = """@NFA-explicit
%Alphabet-auto
%Initial q0
%Final q1 q2
q0 97 q1
q1 98 q2
"""
MOVES = {("q0", "97"): "q1", ("q1", "98"): "q2"}


def read(text):
    return loads(text, "sample", format="mata")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", " \r\n# a comment\r\n"),
        ("q1 q2\n", "(q1|q2)\n"),
        ("q1 q2\n", "q1\n%final q2\n"),
        ("q1 q2\n", "!q0\n"),
        ("%Initial q0", "%Initial !q1 & !q2"),
        ("q0 97 q1", 'q0 "97" & q1'),
        ("%Alphabet-auto", "%Alphabet-enum 97 98\n%States-enum q0 q1 q2"),
    ],
)
def test_spelling_makes_no_difference(old, new):
    text = CLEAN.replace(old, new)
    assert text != CLEAN and loads(text).source.format == "mata"
    assert read(text) == from_word_table("q0", MOVES, accepting=["q1", "q2"])


@pytest.mark.parametrize(
    ("line", "accepting"),
    [
        *((f"%Final {x}", ["q0", "q1", "q2"]) for x in ("\\true", "true", "(true)", "(\\true)")),
        *((line, []) for line in ("%Final \\false", "%Final false", "%Final", "")),
    ],
)
def test_all_or_no_states_accept(line, accepting):
    automaton = read(CLEAN.replace("%Final q1 q2", line))
    assert automaton == from_word_table("q0", MOVES, accepting=accepting)


@pytest.mark.parametrize(
    "lines", ["%Epsilon e\nq0 e q1", *(f"q0 {e} q1" for e in ("<eps>", 2**32 - 1, 2**64 - 1))]
)
def test_empty_moves(lines):
    automaton = read(CLEAN + lines)
    assert reference_output(automaton, word_nodes(["98"])) == "accept"
    assert [symbol.name for symbol in automaton.symbols[1:]] == ["97", "98"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("NFA-explicit", "AFA-explicit", "alternating"),
        ("NFA-explicit", "NFA-bits", "alphabet is bits"),
        ("NFA-explicit", "NFT-explicit", "transducer"),
        ("%Initial q0", "%Initial q0 & q1", "line 3: %Initial must list"),
        ("%Final q1 q2", "%Final !q1 | q2", "line 4: %Final must list"),
        ("%Final q1 q2", "%Final !(q1 & !q2)", "line 4: %Final must list"),
        ("%Final", "%Finals", "no %Final line"),
        ("%Initial q0", "%Initials q0", "no %Initial line"),
        ("%Final q1 q2", "%Final all", "line 4: no move mentions all"),
        ("q1 98 q2", "q1 98|99 q2", "line 6: expected a move"),
        ("q1 98 q2", "q1 98", "line 6: expected a move"),
    ],
)
def test_faults_are_named(old, new, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN.replace(old, new))


def test_mata_omits_an_empty_list_of_starts():
    automaton = read(CLEAN.replace("%Initial q0\n", ""))
    assert not automaton.accepting and "no state is initial" in automaton.source.notes[0]


def test_a_state_may_be_called_true():
    assert read(CLEAN.replace("q2", "true").replace("%Final q1", "%Final")).accepting == ["true"]


@settings(max_examples=300)
@given(damaged(CLEAN))
def test_damaged_files(text):
    answers_or_names_the_line(vata, text)
