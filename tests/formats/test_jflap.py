import pytest

from symta.errors import InputError
from symta.formats.load import loads
from tests.formats.word_runs import language, output

STATES = """<state id="0" name="p"><x>1.0</x><initial/><output>off</output></state>&#13;
<state id="1" name="q"><final/><output>on</output></state>"""


def document(*moves, kind="fa", states=STATES):
    """Move k, from 0, is on line k + 4."""
    rows = [
        f"<transition><from>{p}</from><to>{q}</to><read>{read}</read>{''.join(more)}</transition>"
        for p, q, read, *more in moves
    ]
    head = '<?xml version="1.0" encoding="UTF-8"?><!--Created with JFLAP 7.1.--><structure>'
    body = "\n".join([f"<type>{kind}</type><automaton>", states, *rows])
    return f"{head}{body}</automaton></structure>"


@pytest.mark.parametrize(
    ("moves", "words"),
    [
        ([(0, 1, "a")], {"a"}),
        ([(0, 1, ""), (0, 1, "&lt;")], {"", "<"}),
        ([(0, 1, "ab"), (0, 1, "acc")], {"ab", "acc"}),
        ([(0, 1, "[1-3]"), (0, 1, ",")], {"1", "2", "3", ","}),
        ([(0, 1, "a"), (0, 0, "a")], {"a", "aa", "aaa"}),
    ],
)
def test_finite_automata(moves, words):
    assert language(loads(document(*moves))) == words


def test_commas_are_settled_by_an_option():
    text = document((0, 1, "a,b"))
    with pytest.raises(InputError, match=r"line 4: .*--lists"):
        loads(text)
    assert language(loads(text, lists=True)) == {"a", "b"}
    assert language(loads(text, lists=False)) == {"a,b"}


def test_transducers():
    mealy = loads(document((0, 1, "a", "<transout>x</transout>"), (1, 0, "a"), kind="mealy"))
    assert (output(mealy, "a"), output(mealy, "a a")) == ("x", "λ")
    moore = loads(document((0, 1, "a", "<transout>on</transout>"), kind="moore"))
    assert (output(moore, ""), output(moore, "a")) == ("off", "on")


def test_an_expression_in_jflaps_notation():
    text = "<structure><type>re</type><expression>(a+!)b.</expression></structure>"
    assert language(loads(text)) == {"ab.", "b."}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (document(kind="pda"), "pushdown"),
        (document(kind="turing"), "Turing"),
        (document((0, 1, "a"), (0, 0, "a"), kind="mealy"), "line 5: .*nondeterministic Mealy"),
        (document((0, 7, "a")), "line 4: .*no state"),
        (document((0, 1, "λ")), "line 4: .*--epsilon"),
        (document(states='<state id="0"/>'), "no start state"),
        (document(states=STATES * 2), "id of its own"),
        (document((0, 1, "<")), "line 4: is not well-formed"),
        ('<!DOCTYPE s [<!ENTITY e "a">]><structure>&e;</structure>', "DOCTYPE"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        loads(text)
