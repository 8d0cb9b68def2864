"""What other tools write is read as they mean it, or refused by name."""

import pytest

from symta.errors import InputError, LimitError
from symta.formats.load import loads
from tests.formats.word_runs import language, letters, output


def drawn(*edges, name="", start="start [shape=point]; start -> 0", more="1 [shape=doublecircle]"):
    lines = [f'{p} -> {q} [label="{label}"]' for p, q, label in edges]
    return "\n".join([f"digraph {name} {{", start, more, *lines, "}"])


SPOT = 'I [label="", style=invis, width=0]; I -> 0'
AALPY = '__start0 [shape=none, label=""]; __start0 -> 0'
BRICS = {"name": "Automaton", "start": 'initial [shape=plaintext, label=""]; initial -> 0'}


@pytest.mark.parametrize(
    "text",
    [
        drawn((0, 0, "~p"), (0, 1, "p"), (1, 1, "true")),
        drawn((0, 0, "!p | !q"), (0, 1, "p & q"), (1, 1, "1")),
        drawn((0, 1, "(p && q)"), (1, 1, "(1)")),
        drawn((0, 1, "p"), (1, 1, "True")),
        drawn((0, 1, "p &amp; q / on"), (1, 1, "!p / off"), more=""),
        drawn((0, 1, "true"), (1, 1, "true"), name="MONA_DFA"),
        drawn((0, 1, r"0 1\nX,1"), (1, 1, r"X\nX"), name="MONA_DFA"),
        drawn((0, 1, "p"), (1, 1, "1"), start=SPOT),
        drawn((0, 1, "p"), (1, 1, "1"), start=SPOT.replace("width", "height")),
        drawn((0, 1, "p&q"), (1, 1, "1")),
        drawn((0, 1, "p∧q"), (1, 1, "p")),
        drawn((0, 0, "not done"), (0, 1, "done"), (1, 1, "1")),
        drawn((0, 1, "request and grant"), (1, 1, "1")),
        drawn((0, 0, "not busy"), (0, 1, "busy AND ready")),
        drawn((0, 0, "not(busy)"), (0, 1, "idle"), start=AALPY),
        drawn((0, 1, "request or grant"), (1, 1, "request&grant")),
        drawn((0, 1, "request&grant"), (1, 1, "?ack")),
        drawn((0, 0, "0X"), (0, 1, "1X"), (1, 1, "XX")),
    ],
)
def test_guards_are_refused_unless_they_are_said_to_be_letters(text):
    for hints in {}, {"kind": "acceptor"}, {"lists": True}:
        with pytest.raises(InputError, match=r"line [45]: .*Boolean guards"):
            loads(text, **hints)
    assert loads(text, lists=False).rule_count >= 3


@pytest.mark.parametrize(
    "labels", [("!ping", "?pong"), ("true", "false"), ("c!x", "R&D"), ("!", "&")]
)
def test_letters_that_only_resemble_guards(labels):
    assert letters(loads(drawn((0, 1, labels[0]), (1, 0, labels[1])))) == set(labels)


def test_a_phrase_is_a_letter_of_a_complete_machine():
    assert letters(loads(drawn((0, 1, "drag and drop"), (1, 0, "drag and drop")))) == {
        "drag and drop"
    }


def test_a_phrase_is_a_letter_where_lists_complete_the_machine():
    edges = (0, 1, "drag and drop"), (0, 0, "up,down"), (1, 1, "up"), (1, 0, "down,drag and drop")
    assert letters(loads(drawn(*edges))) == {"drag and drop", "up", "down"}


def test_the_refusal_of_guards_names_the_label_that_looks_like_one():
    with pytest.raises(InputError, match=r'line 6: .*guards, such as "save and exit".*--no-lists'):
        loads(drawn((0, 0, "type"), (0, 0, "undo"), (0, 1, "save and exit")))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("0\t1\ta\ta\n1\t1\t.\t.\n1\t1\ta\ta\n1\n", 2),
        ("0\t0\t.\t.\n0\n", 1),
        (drawn((0, 1, "., a"), name="FST", start=""), 4),
        (drawn((0, 1, "a"), (1, 1, "."), name="FST", start=""), 5),
    ],
)
def test_the_wildcard_of_pyfoma_is_refused_unless_it_is_said_to_be_a_letter(text, line):
    with pytest.raises(InputError, match=f"line {line}: .*pyfoma's wildcard.*--no-lists"):
        loads(text, start="0")
    assert any("." in letter for letter in letters(loads(text, start="0", lists=False)))


def test_a_point_is_a_letter_in_a_file_that_pyfoma_cannot_have_written():
    assert language(loads("0 1 .\n1")) == language(loads(drawn((0, 1, ".")))) == {"."}


def test_a_point_that_a_table_numbers_is_a_letter(tmp_path):
    """As fstprint writes an acceptor of decimals when it is given no table."""
    (table := tmp_path / "syms").write_text("<eps>\t0\n.\t1\nd\t2\n")
    assert language(loads("0\t1\t1\t1\n1\t2\t2\t2\n2\n", symbols=table)) == {".d"}


def test_a_picture_by_pyfoma_asks_for_its_start():
    with pytest.raises(InputError, match="pyfoma's, --start"):
        loads(drawn((0, 1, "a"), name="FST", start=""))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (drawn((0, 1, "a"), more='label="[Büchi]"; 1 [peripheries=2]'), "Büchi"),
        (drawn((0, 1, r"a\n{0}"), more="label=<Fin(<b>0</b>)>"), "infinite words"),
        (drawn((0, 1, "a"), (1, 1, r"b\n{0}")), "infinite words"),
        (drawn((0, 1, "a"), name="NBA"), "infinite words"),
        ("HOA: v1\nStates: 1\n", "infinite words"),
        ("DFA for formula with free variables: A\n", "MONA"),
        (drawn((0, 0, "a/push(A)"), (0, 1, "b/pop(A)"), (1, 1, "x")), "pushdown"),
        (drawn((0, 0, "a push(A)"), (0, 1, "b pop(A)")), "pushdown"),
        (drawn((0, 0, "a, Z / A Z"), (0, 1, "b, A / ε")), "pushdown"),
        (drawn((0, 1, "a"), start=AALPY, more='0 [label="0"]; 1 [label="1"]'), "--kind moore"),
        (drawn((0, 1, "call"), (1, 0, "ret/(L0,call)")), "pushdown"),
        ("// produced with flexfringe //\n" + drawn((0, 1, "a ")), "FlexFringe"),
        ('digraph DFA { -1 [label="root" shape=box]; I -> -1; }', "FlexFringe"),
        (drawn((0, 1, "a:0.3"), (1, 0, "a:1.0"), start=AALPY, more=""), "probabilistic"),
        (drawn((0, 1, "a/x:0.3"), (1, 0, "a/y:1"), start="", more=""), "probabilistic"),
        (drawn((0, 1, "0.3"), (1, 0, "1.0"), start=AALPY, more='0 [label="x"]'), "probabilistic"),
        (drawn((0, 1, "a"), start=AALPY, more='0 [label="off"]; 1 [label="on"]'), "--kind moore"),
        (drawn((0, 1, "x-z"), (1, 0, "x-z")), "line 4: .*--lists .* --no-lists"),
        (drawn((0, 1, r"\u0020")), "two ways"),
        (drawn((0, 1, "a\0")), "line 4: .*U\\+0000"),
        ("0 1 a\n1\n".encode("utf-16-le"), "UTF-16"),
        ("0 1 a\n1\n".encode("utf-16-be"), "UTF-16"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        loads(text)


@pytest.mark.parametrize(
    ("label", "meant"),
    [("x-z", "xyz"), ("+-/", "+,-./"), (r"\u0020-#", ' !"#'), (r"\u03bb", "λ"), (",", ",")],
)
def test_brics_ranges_and_escapes(label, meant):
    assert language(loads(drawn((0, 1, label), (0, 0, "q"), **BRICS)), 1) == set(meant)


def test_brics_draws_only_acceptors():
    assert language(loads(drawn((0, 1, "+-/"), **BRICS))) == set("+,-./")
    assert not language(loads(drawn(**BRICS, more='0 [shape=circle,label=""]')))


def test_the_empty_move_in_a_drawing_by_mata():
    assert language(loads(drawn((0, 1, "4294967295"), (1, 2, "a")))) == {""}


def test_ranges_by_hand():
    text = drawn((0, 1, "[a-c_]"), (0, 1, "0-1, x"))
    assert language(loads(text, lists=True)) == set("abc_01x")
    assert language(loads(text, lists=False)) == {"[a-c_]", "0-1, x"}
    with pytest.raises(LimitError, match="10,000 letters"):
        loads(drawn((0, 1, r"\u0000-\uffff"), **BRICS))


def test_the_dfa_package():
    def text(even, odd):
        states = rf'0 [label="(0, a/b)\n---\n{even}"]; 1 [label="1\n---\n{odd}"]'
        return drawn((0, 1, "t"), (1, 0, "t"), more=states)

    assert language(loads(text(True, False))) == {"", "tt"}
    assert output(loads(text(True, False), kind="moore"), "t") == "False"
    assert language(loads(text(True, False).replace("(0, a/b)", ""))) == {"", "tt"}
    assert output(loads(text("red", "green")), "t") == "green"


def test_a_drawing_takes_its_start_from_the_option_and_says_what_is_doubtful():
    text = drawn((0, 1, "a"), (1, 2, "b"), start="")
    assert language(loads(text, start="0")) == {"a"}
    assert "every word is rejected" in loads(text, start="2").source.notes[0]
    with pytest.raises(InputError, match="none of the states"):
        loads(text, start="7")


@pytest.mark.parametrize(
    "rows", ["1 1 y;0 1 x;1", "1;0 1 x;1 1 y", "1 0 y y 0.0;0 1 x x 0.0;1 0.0", "1 0 y;0 1 x;1"]
)
def test_a_doubtful_start_in_att_text(rows):
    text = rows.replace(";", "\n")
    with pytest.raises(InputError, match=r"--start 1 .* --start 0"):
        loads(text)
    assert output(loads(text, start="0"), "x") == output(loads(text, start="1"), "") == "accept"


def test_a_doubtful_start_where_states_count_from_1():
    with pytest.raises(InputError, match=r"--start 2 .* --start 1"):
        loads("2 2 y\n1 2 x\n2")


def test_the_empty_set_of_jflap():
    text = "<structure><type>re</type><expression>aø+bø*</expression></structure>"
    assert language(loads(text)) == {"b"}


def jflap8(kind, moves, more="", alphabet=("a", "b", "if")):
    def state(q, tag="state"):
        return f"<{tag}><name>s{q}</name><id>{q}</id></{tag}>"

    sets = {
        "transition_set": "".join(
            f"<fsa_trans><input>{label}</input>{state(p, 'from')}{state(q, 'to')}</fsa_trans>"
            for p, q, label in moves
        ),
        "input_alph": "".join(f"<symbol>{letter}</symbol>" for letter in alphabet),
        "state_set": state(0) + state(1),
        "start_state": state(0),
        "final_states": state(1),
        "output_set": more.format(state(0), state(1)),
    }
    body = "".join(f'<structure type="{name}">{items}</structure>' for name, items in sets.items())
    layout = "<state_point_map><state_point><state>0</state></state_point></state_point_map>"
    inner = f'<structure type="transition_graph"><structure type="{kind}">{body}</structure>'
    return f'<structure type="editor_panel">{inner}{layout}</structure></structure>'


def test_jflap_8():
    automaton = loads(jflap8("fsa", [(0, 1, ""), (0, 1, "if"), (0, 1, "aif")]))
    assert (letters(automaton), language(automaton)) == ({"a", "b", "if"}, {"", "if", "aif"})
    entry = "<output_func>{0}<input>a</input><output>x</output></output_func>"
    assert output(loads(jflap8("mealy_machine", [(0, 1, "a")], entry)), "a") == "x"
    entry = "<output_func>{1}<output>y</output></output_func>"
    assert output(loads(jflap8("moore_machine", [(0, 1, "a")], entry)), "a") == "y"
    with pytest.raises(InputError, match="pushdown"):
        loads(jflap8("pda", []))
    with pytest.raises(InputError, match="not one range"):
        loads(jflap8("fsa", [(0, 1, "[a-cx-z]")]))
