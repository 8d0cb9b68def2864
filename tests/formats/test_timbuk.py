from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symta.automata.build import from_table
from symta.automata.operations import complete
from symta.errors import InputError
from symta.examples import example
from symta.formats import timbuk
from symta.formats.load import loads
from tests.formats.mutations import answers_or_names_the_line, damaged
from tests.random_automata import reference_output, varied_automaton

CLEAN = """Ops a:0 f:2 g:1
Automaton sample
States p q
Final States q
Transitions
a -> p
f(p,p) -> q
g(q) -> p
"""
EXPECTED = from_table({"a": "p", ("f", "p", "p"): "q", ("g", "q"): "p"}, accepting=["q"])


def read(text):
    return loads(text, "sample", format="timbuk")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", " \r\n\n"),
        (" ", "\t "),
        (" -> ", "->"),
        (" -> ", " → "),
        ("a ->", "a( ) ->"),
        ("f(p,p)", "f ( p , p )"),
        ("Final States", "FINAL  states:"),
        ("Ops a:0 f:2 g:1", "ops"),
        ("Ops a:0 f:2 g:1", "Ops a f g"),
        ("Ops a:0 f:2 g:1", "Ops a:0 a:0 f:0 g:0"),
        ("Ops a:0 f:2 g:1", "Ops\n a : 0,\n f:2 g:1"),
        ("Automaton sample", "Automaton\nsample"),
        ("States p q", "States"),
        ("States p q", "States p:0, q:0"),
        ("Final States q", "Final States\nq:0"),
        ("\n", " # see p (or q)\n"),
        ("\n", "\n% f(q,q) -> q\n"),
        ("\n", "\n//f(q,q) -> q\n"),
        ("\n", " (* over\n two lines *)\n"),
        ("Ops", "/* title */\n# States of the art\nOps"),
        ("p\nf(p,p) -> q\n", "p; f(p,p) -> q;\na -> p\n"),
    ],
)
def test_spelling_makes_no_difference(old, new):
    text = CLEAN.replace(old, new)
    assert text != CLEAN and loads(text).source.format == "timbuk"
    assert read(text) == EXPECTED and read(text).name == "sample"


def test_an_unused_symbol_is_in_the_alphabet_and_is_rejected():
    automaton = read(CLEAN.replace("g:1", "g:1 b:0 g:3"))
    assert {("b", 0), ("g", 3)} < set(automaton.symbols)
    assert reference_output(automaton, [("b", [])]) == "reject"


def test_what_was_assumed_is_noted():
    text = CLEAN.replace("f:2", "f:5 h").replace("q) -> p", "q) -> pp") + "#b -> p\nc -> p"
    notes = " ".join(read(text).source.notes)
    for fragment in ["set aside: f:5", "left out: h", "added: pp", "added: c", "lines: 9"]:
        assert fragment in notes
    assert not read(CLEAN).source.notes
    assert "accepting states: qq" in read(CLEAN.replace("States q", "States qq")).source.notes[0]


def test_comment_marks_and_keywords_can_be_names():
    text = "Ops\nStates # é\nFinal States #\nTransitions\n# -> é\n%(é,é) -> #\nstates -> é"
    rules = {"#": "é", ("%", "é", "é"): "#", "states": "é"}
    assert read(text) == from_table(rules, accepting=["#"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("g(q) -> p\n", "g(q,", "line 8: .* cut short"),
        ("g(q) -> p\n", "g(q) ->", "line 8: .* no target"),
        ("f(p,p)", "f(p p)", "line 7: expected a rule"),
        ("f(p,p)", "f(p,,p)", "line 7: expected a rule"),
        ("f(p,p)", "f(g(q),p)", "line 7: expected a rule"),
        ("f(p,p) -> q", "f(p,p) -> q p", "line 7: expected a rule"),
        ("f(p,p)", f"f({'p,' * 64}p)", "line 7: f has rank 65"),
        ("g(q) -> p", "q -> p", "line 8: q is a state"),
        ("g(q) -> p", "Automaton second", "line 8: a second Automaton"),
        ("g(q) -> p", "(* open", "line 8: a comment opens"),
        ("Final States", "Final", "no Final States heading"),
        ("Transitions\n", "", "no Transitions heading"),
        ("Transitions\na -> p", "a -> p\nTransitions", "line 5: '->' is not a name"),
        ("Final States q", "Final States q\0", r"line 4: .* U\+0000"),
        ("Ops", "junk\nOps", "line 1: expected a heading"),
    ],
)
def test_faults_name_their_line(old, new, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN.replace(old, new))


def test_the_awkward_samples(shared):
    def outputs(name, *chains):
        automaton = read((shared / "typed" / f"{name}.timbuk").read_text())
        trees = [[(s, [k - 1] if k else []) for k, s in enumerate(chain)] for chain in chains]
        return [reference_output(automaton, tree) == "accept" for tree in trees]

    assert outputs("undefined_leaf", "af", "b", "bf", "bff") == [True, False, False, False]
    assert outputs("leaves_only", *"abcd") == [False, True, True, True]
    assert outputs("two_targets", "af", "a") == [True, False]
    assert outputs("parity", "t", ["t", "not"]) == [True, False]
    with pytest.raises(InputError, match="line 7"):
        outputs("cut_short")


def test_written_acceptors_read_back_equal():
    for seed in range(40):
        automaton = varied_automaton(seed, "acceptor")
        assert read(timbuk.write(automaton)) == automaton


awkward = st.sampled_from(["Ops", "States", "final", "Transitions"]) | st.text(
    "a-> #%/*(:0é;\0", max_size=3
)


@settings(max_examples=300)
@given(st.lists(awkward, min_size=5, max_size=5, unique=True), st.integers(0, 4))
def test_any_name_reads_back_or_is_refused(names, which):
    a, f, p, q, title = [name if k == which else f"n{k}" for k, name in enumerate(names)]
    automaton = from_table({a: p, (f, p, q): q}, accepting=[q], name=title)
    try:
        text = timbuk.write(automaton)
    except InputError as error:
        assert repr(names[which]) in str(error) and ".symta" in str(error)
    else:
        assert read(text) == automaton


def test_what_timbuk_cannot_hold_is_refused():
    trees = replace(example("tomita1"), words=False)
    for automaton in example("arithmetic"), complete(EXPECTED), trees:
        with pytest.raises(InputError, match=r"write a \.symta file"):
            timbuk.write(automaton)


@settings(max_examples=300)
@given(damaged(CLEAN))
def test_damaged_files(text):
    answers_or_names_the_line(timbuk, text)
