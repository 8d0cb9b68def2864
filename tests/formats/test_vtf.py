import pytest
from hypothesis import given, settings

from symta.automata.build import from_table
from symta.automata.operations import equivalent
from symta.errors import InputError
from symta.formats import vata
from symta.formats.load import loads
from tests.formats.mutations import answers_or_names_the_line, damaged
from tests.random_automata import reference_output, word_nodes

TREES = """# The parent comes first.
@NTA
%Root q
%States p:0 q:0
%Alphabet a:0 f:2 g:1
p a ( )
q f ( p p )
p g ( q )
"""
WORDS = """@NFA
%Name two
%Initial p "a \\"b\\""
%Final q
p x q
q () p
"a \\"b\\"" "#" q
"""


def read(text):
    return loads(text, "sample", format="vtf")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\t# a comment\r\n"),
        ("@NTA\n%Root", " @nta\n %ROOT"),
        ("p a ( )", "p a"),
        ("p g ( q )", '"p" g "q"'),
        ("( p p )", "(p \\\n p)"),
        ("%Alphabet a:0 f:2 g:1", "%Alphabet\n a:0\n f:0 g:1\n%Transitions"),
        ("%Root q", "%Root\n%Root q:0"),
    ],
)
def test_spelling_makes_no_difference(old, new):
    text, rules = TREES.replace(old, new), {"a": "p", ("f", "p", "p"): "q", ("g", "q"): "p"}
    assert text != TREES and loads(text).source.format == "vtf"
    assert read(text) == from_table(rules, accepting=["q"])


def test_words_with_several_starts_and_empty_moves():
    automaton = read(WORDS)
    outputs = [reference_output(automaton, word_nodes(word)) for word in ["", "xx", "#x", "x#"]]
    assert (automaton.name, outputs) == ("two", ["reject", "accept", "accept", "reject"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TREES + "q f ( p", "line 9: expected a rule"),
        (TREES + "q f (", "line 9: expected a rule"),
        (TREES + "q f p p", "line 9: expected a rule"),
        (TREES + "q f (p,p)", "line 9: children are separated by spaces"),
        (TREES + "q f ((p) p)", "line 9: expected a name"),
        (TREES + 'q "f (p p)', "line 9: a quotation"),
        (TREES + "q f \\", "line 9: .* cut short"),
        (TREES + WORDS, "line 9: a second section"),
        (TREES.replace("%Root", "%Roots"), "line 2: .* no %Root"),
        (WORDS + "p x", "line 8: expected a move"),
        (WORDS.replace("@NFA", "@NFT"), "transducer"),
    ],
)
def test_faults_name_their_line(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_corpus_file_matches_its_timbuk_twin(shared):
    ours = read((shared / "corpus" / "vtf" / "A0053.vtf").read_text())
    twin = loads((shared / "corpus" / "timbuk" / "artmc" / "A0053").read_text())
    assert len(ours.states) == 29 and equivalent(ours, twin)


@settings(max_examples=300)
@given(damaged(TREES, WORDS))
def test_damaged_files(text):
    answers_or_names_the_line(vata, text)
