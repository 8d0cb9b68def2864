"""DOT as people write it, and the corpus."""

import re

import pytest

from symta.errors import InputError, LimitError
from symta.formats.load import load, loads
from tests.formats.word_runs import language, letters, output

START = "start [shape=point]; start -> p"
LEARNED = '__start0 [label="" shape=none]; __start0 -> p'
FINAL = "q [shape=doublecircle]"


def graph(*statements, **hints):
    """Statement k is on line k + 1."""
    return loads("\n".join(["digraph {", *statements, "}"]), **hints)


def edges(*labelled):
    return [f'{ends[0]} -> {ends[1]} [label="{label}"]' for ends, label in labelled]


@pytest.mark.parametrize(
    "marker",
    [
        LEARNED,
        '__start0 [label=s shape="none"]; __start0 -> p [label=a]',
        "__start0 -> p",
        '"" [shape=none]; "" -> p',
        "i [style=invis]; i -> p",
        "node [shape=point] i; node [shape=circle] i -> p",
        'i [shape=plaintext, label="begin here"]; i -> p',
        'i [shape=none, label=""]; i -> p [label="start"]',
        "Start -> p",
        "p [initial=true]",
        'p [style="state, initial"]',
        "i [shape=point]; p -> i [dir=back]",
    ],
)
def test_start_markers(marker):
    automaton = graph(FINAL, marker, "p -> q [label=a]")
    assert set(automaton.states) == {"p", "q"}
    assert language(automaton) == {"a"}


@pytest.mark.parametrize(
    "final",
    [
        'q [shape="DoubleCircle"]',
        "q [peripheries=2]",
        "q [shape=doubleoctagon]",
        "q [style=accepting]",
        "{ node [shape=doublecircle] q }",
        "subgraph s { node [shape=doublecircle] } subgraph s { q }",
        "NODE [SHAPE=doublecircle] q; node [shape=circle]",
        "q, r [shape=doublecircle]",
        "out [shape=point]; q -> out",
        'q [label="q0", shape=doublecircle]; p [label="q0"]',
    ],
)
def test_accepting_marks(final):
    assert language(graph(final, START, "p -> q [label=a]")) == {"a"}


def test_a_start_state_without_incoming_edges_may_have_an_exit_arrow():
    automaton = graph(START, "out [shape=point]; p -> out", "p -> q [label=a]")
    assert language(automaton) == {""}


def test_an_unreachable_state_drawn_as_a_point_starts_nothing():
    assert language(graph(FINAL, START, "r [shape=point]; r -> q [label=a]")) == set()


def test_a_state_may_be_called_start_or_be_drawn_without_an_outline():
    automaton = graph(
        "node [shape=plaintext]; i -> start", "start -> q [label=a]", "q [peripheries=2]"
    )
    assert (automaton.states, language(automaton)) == (("start", "q"), {"a"})


@pytest.mark.parametrize(
    ("statements", "words"),
    [
        ("p -> r -> q [label=a]", {"aa"}),
        ("p -> {r; s} [label=a]; {r s} -> q [label=b]", {"ab"}),
        ("p -> subgraph x {r -> q [label=b]} [label=a]", {"a", "ab"}),
        ("edge [label=a] p -> r; {edge [label=b] r -> s} s -> q", {"aba"}),
        ("edge [label=a] p -> q [color=red]; edge [label=b] p -> q [color=red]", {"a", "b"}),
        ("p:n -> q:f0:sw [color=red][label=a]; p -> q [color=red] [label=b]", {"a", "b"}),
        ('"p" /* -> r */ -> "q" [label="a" + "b\\\nc"] // p -> q [label=z]', {"abc"}),
        ('p -> q [label="\\"]#"]', {'"]#'}),
        ("p -> -1.5 [label=0]; -1.5 -> q [label=é]", {"0é"}),
        ("p -> q [xlabel=a]; q -> p [style=invis]; rankdir=LR", {"a"}),
        ("p -> q [label=a, dir=both]", {"a", "aaa"}),
        ('p -> q [label="a\\nb\\l"]', {"a", "b"}),
        ("p -> q [label=<<b>&lt;</b>>]", {"<"}),
        ("p -> r [label=a]; p -> q [label=a]; r -> q [label=b]", {"a", "ab"}),
        ("start -> r; p -> q [label=a]; r -> q [label=b]", {"a", "b"}),
    ],
)
def test_the_language_of_statements(statements, words):
    assert language(graph(FINAL, START, statements)) == words


def test_a_strict_graph_overwrites_no_transition():
    text = f"strict digraph {{ {START}; {FINAL}; p -> q [label=a]; p -> q [label=b] }}"
    assert language(loads(text)) == {"a", "b"}


@pytest.mark.parametrize("name", ["ε", "&epsilon;", "&#949;", "λ", "eps", "<eps>", "\\lambda"])
def test_empty_moves(name):
    statements = FINAL, START, *edges(("pr", name), ("rq", "a"))
    assert language(graph(*statements)) == {"a"}
    assert len(letters(graph(*statements, epsilon="none"))) == 2


def test_a_greek_letter_of_a_complete_machine_is_not_empty():
    automaton = graph(FINAL, START, *edges(("pq", "λ"), ("qp", "λ"), ("pp", "μ"), ("qq", "μ")))
    assert language(automaton, 1) == {"λ"}
    assert "--epsilon λ" in automaton.source.notes[0]


@pytest.mark.parametrize(
    "spelling",
    [
        'label="{0}|{1}", shape=record',
        'label="{{ {0} | {1} }}", shape=Mrecord',
        'label="<f0> {0}|<f1> {1}", shape=record',
        'label="{0} / {1}"',
        'label="{0}/{1}"',
        'label="{0}\\n{1}"',
        "label=<{0}<br/>{1}>",
        "label=<<table><tr><td>{0}</td><td><b>{1}</b></td></tr></table>>",
        "label=<<table><tr><td>{0}</td></tr>\n<tr><td>{1}</td></tr></table>>",
        'output="{1}"',
    ],
)
def test_moore_spellings(spelling):
    states = f"p [{spelling.format('p', 'off')}]", f"q [{spelling.format('q', 'on')}]"
    automaton = graph(*states, START, "p -> q [label=a]")
    assert (automaton.kind, automaton.states) == ("moore", ("p", "q"))
    assert [output(automaton, word) for word in ("", "a", "a a")] == ["off", "on", None]


def test_labels_that_are_only_outputs():
    statements = "p [label=off] q [label=on]", START, "p -> q [label=a]"
    with pytest.raises(InputError, match="--kind moore"):
        graph(*statements)
    assert output(graph(*statements, kind="moore"), "a") == "on"


@pytest.mark.parametrize(
    "label",
    [
        '"a/x, b/x"',
        '"a / x\\nb / x"',
        '"a,b/x"',
        '"a | b / x"',
        "<a | b<br/>x>",
        "<a/x<br/>b/x>",
        "<<table><tr><td>a</td><td>/</td><td>x</td></tr><tr><td>b</td><td>x</td></tr></table>>",
    ],
)
def test_mealy_spellings(label):
    automaton = graph(START, f"p -> q [label={label}]")
    assert (letters(automaton), automaton.outputs) == ({"a", "b"}, ("x",))


@pytest.mark.parametrize(
    ("marker", "labelled", "expected"),
    [
        (START, [("pq", "0,1"), ("qp", "0, 1")], {"0", "1"}),
        (START, [("pq", "up, down"), ("qp", "up")], {"up", "down"}),
        (START, [("pq", "f(x,y)")], {"f(x,y)"}),
        (START, [("pq", ","), ("qp", "||")], {",", "||"}),
        (START, [("pq", "0,0"), ("pp", "0,1"), ("qq", "0,0"), ("qp", "0,1")], {"0,0", "0,1"}),
        (START, [("pq", "in/out"), ("qp", "c")], {"in/out", "c"}),
        (LEARNED, [("pq", "a,b"), ("qp", "a,b")], {"a,b"}),
        (LEARNED, [("pq", "a"), ("pp", "b"), ("qq", "a,b")], {"a", "b"}),
        (LEARNED, [("pq", "GET /a"), ("qp", "GET /a")], {"GET /a"}),
    ],
)
def test_separators_inside_labels(marker, labelled, expected):
    assert letters(graph(FINAL, marker, *edges(*labelled))) == expected


@pytest.mark.parametrize(
    ("head", "label", "option", "hints", "expected"),
    [
        (FINAL, "up,down", "--lists", {"lists": True}, {"up", "down"}),
        (FINAL, "up|down", "--no-lists", {"lists": False}, {"up|down"}),
        (FINAL, "a-z", "--no-lists", {"lists": False}, {"a-z"}),
        (FINAL, "0 or 1", "--no-lists", {"lists": False}, {"0 or 1"}),
        (FINAL, "in/out", "--kind acceptor", {"kind": "acceptor"}, {"in/out"}),
        (FINAL, "a/b", "--kind mealy", {"kind": "mealy"}, {"a"}),
        ("", "a/b/c", "--slash first", {"slash": "first"}, {"a"}),
        ("", "a/b/c", "--slash last", {"slash": "last"}, {"a/b"}),
    ],
)
def test_an_ambiguous_label_names_the_option_that_settles_it(head, label, option, hints, expected):
    statements = head, START, *edges(("pq", label))
    with pytest.raises(InputError, match=f"line 4: .*{option}"):
        graph(*statements)
    assert letters(graph(*statements, **hints)) == expected


def test_learnlib_slashes_have_spaces():
    automaton = graph(LEARNED, *edges(("pq", "GET /a/b / text/html")))
    assert output(automaton, ["GET /a/b"]) == "text/html"


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        (edges(("pq", "a/x"), ("pq", "a/y")), "line 4: .*nondeterministic Mealy.*on line 3"),
        (edges(("pq", "a/x"), ("pp", "b")), 'line 4: "b" has no output'),
        (['p [label="p/1"]', "p -> q [label=a]"], "line 4: state q has no output"),
        ([FINAL, "p -> q"], "line 4: an edge has no label"),
        (edges(("pq", "0.5"), ("pp", "0.5"), ("qq", "1")), "probabilistic"),
        ([FINAL, *edges(("pq", "a, 0.3"), ("pp", "a, 0.7"))], "probabilistic"),
        ([FINAL, *edges(("pq", "a/2.5"))], "weighted"),
        ([FINAL, *edges(("pq", "a, Z → AZ"), ("qq", "ε,A/ε"))], "pushdown"),
        ([FINAL, *edges(("pq", "0 → 1, R"), ("qq", "1→L"))], "Turing"),
        (['p [timers="x=2"]', *edges(("pq", "to[x] / A"))], "timed"),
        (["p -- q"], "line 3: expected a statement"),
        (["p -> q [label=a,b]"], "line 3: .*quote"),
        (['p -> q [label="a]'], "line 3: a quotation mark"),
        (["p -> q [label=<a]"], "line 3: an HTML label"),
        (["{"], "line 4: .*the file ends"),
        (["} digraph {"], "line 3: .*one graph a file"),
    ],
)
def test_refusals(statements, message):
    with pytest.raises(InputError, match=message):
        graph(START, *statements)


def test_the_advice_for_a_missing_start_works():
    statements = FINAL, 'p -> q [label="a,b"]'
    with pytest.raises(InputError, match="no start state") as refusal:
        graph(*statements)
    advice = str(refusal.value).partition("such as: ")[2]
    assert language(graph(*statements, advice)) == {""}


def test_deep_nesting_is_refused():
    with pytest.raises(LimitError):
        graph("{" * 10_000)


def test_every_edge_of_the_corpus_is_a_rule(shared):
    files = sorted((shared / "corpus/dot").glob("*.dot"))
    assert files
    for file in files:
        automaton = load(file)
        assert automaton.rule_count == len(re.findall("->", file.read_text())), file.name
        assert not automaton.source.notes
        if kind := re.search("moore|mealy", file.name.lower()):
            assert automaton.kind == kind[0]


def test_typed_files(shared):
    door = load(shared / "typed/html_labels.dot")
    assert letters(door) == {"push", "kick", "pull"}
    assert (output(door, "kick"), output(door, "kick pull")) == ("creak / light on", "click")
    assert language(load(shared / "typed/default_shapes.dot")) == {"ab", "aab"}
    names = load(shared / "typed/tex_names.dot")
    assert (names.states, letters(names)) == (("q_{0}^$", "état→Ж"), {"\\input{x}", "<C-v>"})
    with pytest.raises(InputError, match="no start state"):
        load(shared / "typed/no_start.dot")
