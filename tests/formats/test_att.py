import pytest

from symta.errors import InputError
from symta.formats.load import load, loads
from tests.formats.word_runs import language, letters, output


def att(text, **hints):
    return loads(text.replace(";", "\n"), **hints)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("3 1 a;1 2 b;2", {"ab"}),
        ("0\t1\ta\ta;1\t2\tb\tb;2;0", {"", "ab"}),
        ("1;1 0 a;1 1 b", {"", "b", "bb", "bbb"}),
        ("0 1 a a 0.000000;1 2 b b;2 0.000000", {"ab"}),
        ("0 1 a 0;1 2 b 0;2 0", {"ab"}),
        ("0 1 a;0 2 b;1;2\tInfinity", {"a"}),
        ("0 1 <eps>;0 2 a;1 2 b;2", {"a", "b"}),
        ("0 1 eps;1 2 a;2", {"a"}),
        ("0 1 @0@ @0@;1 2 @_SPACE_@ @_SPACE_@;2", {" "}),
        ("0\t1\t \t ;1", {" "}),
        ("0 1 0 0;1 2 7 7;2", {"7"}),
        ("0 0 0;0 1 1;1 1 0;1 0 1;1", {"1", "01", "10", "001", "010", "100", "111"}),
        ("0 1 a;0 2 a;2 1 b;1", {"a", "ab"}),
        ("# a comment;;0 01 # #;1 # final", {"#"}),
        ("0", {""}),
    ],
)
def test_acceptors(text, words):
    assert language(att(text)) == words


def test_named_states():
    assert language(att("p q a;q", format="att")) == {"a"}


@pytest.mark.parametrize("finals", ["", ";0;1"])
def test_a_letter_to_letter_transducer_is_a_mealy_machine(finals):
    automaton = att("0 1 a x;1 0 a a" + finals)
    assert (output(automaton, "a"), output(automaton, "a a")) == ("x", "a")


@pytest.mark.parametrize("text", ["0 1 97 97;1 2 0 0;2", "0 1 a a;1 2 <e> <e>;2"])
def test_a_symbol_table_names_the_letters_and_gives_the_alphabet(text, tmp_path):
    (table := tmp_path / "t.syms").write_text("<e> 0\na 97\nb 98\nb 98\n")
    automaton = att(text, symbols=table)
    assert (letters(automaton), language(automaton)) == ({"a", "b"}, {"a"})
    with pytest.raises(InputError, match=r'line 2: "5" is not in the symbol table'):
        att("0 1 97;1 2 5", symbols=table)


def test_two_symbol_tables(tmp_path):
    (inputs := tmp_path / "in").write_text("<eps> 0\na 1\n")
    (outputs := tmp_path / "out").write_text("<eps> 0\nx 1\n")
    assert output(att("0 0 1 1;0", symbols=inputs, output_symbols=outputs), "a") == "x"


@pytest.mark.parametrize(
    ("text", "option", "hints", "word", "result"),
    [
        ("0 1 0;1 2 1;2", "--epsilon none", {"epsilon": "none"}, "0 1", "accept"),
        ("0 1 0;1 2 1;2", "--epsilon 0", {"epsilon": "0"}, "1", "accept"),
        ("0 0 a 1;0 0 b 2", "--kind mealy", {"kind": "mealy"}, "b", "2"),
        ("0 1 a x;1", "--kind mealy", {"kind": "mealy"}, "a", "x"),
        ("0 1 a x;1", "--kind acceptor", {"kind": "acceptor"}, "a", "accept"),
    ],
)
def test_ambiguities(text, option, hints, word, result):
    with pytest.raises(InputError, match=option):
        att(text)
    assert output(att(text, **hints), word) == result


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1 a a;1 2 b b 0.5;2", "line 2: this is a weighted"),
        ("0 1 a 0.5;1", "line 1: this is a weighted"),
        ("0 1 a;1 2 b 3;2", "line 2: this is a weighted"),
        ("0 1 a;1 1.5", "line 2: this is a weighted"),
        ("0 1 a x;0 1 a y", "line 2: this is a nondeterministic Mealy"),
        ("0 1 a <eps>", "not letter-to-letter"),
        ("0 1 a a;1 2 b", "line 2: this arc has no output"),
        ("0 1 a;final", "line 2: expected a state"),
        ("0 1 a;1;--;0", "line 3: a second automaton"),
        ("0 1 @_IDENTITY_SYMBOL_@ @_IDENTITY_SYMBOL_@;1", "not supported"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        att(text)


def test_the_corpus(shared):
    files = sorted((shared / "corpus/att").glob("*.att"))
    assert files
    for file in files:
        rows = [line.split() for line in file.read_text("utf-8").splitlines()]
        automaton = load(file)
        assert automaton.rule_count == 1 + sum(len(row) == 4 for row in rows)
        assert (output(automaton, "") == "accept") == (rows[0][:1] in rows)
    automaton = load(files[0], symbols=shared / "corpus/att/alph4.txt")
    assert letters(automaton) == set("abcd")
    assert language(automaton) == language(load(files[0]))
