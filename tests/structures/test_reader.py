import json
import random
from io import BytesIO

import pytest

from symta.errors import InputError, LimitError
from symta.structures import reader as reading
from symta.structures.reader import Reader
from symta.structures.symbol import START, Symbol
from symta.structures.writing import as_text

ODD = ["q'", "é", "a b", 'x"(,\\', "eightsix_1", "eightsix_2", "long" * 5, "long" * 2 + "x" * 12]
TREES = tuple(
    Symbol(*pair)
    for pair in [("a", 0), ("b", 0), ("g", 1), ("f", 2), ("f", 3), (",", 1), (",", 0), ("7", 0)]
    + [(name, 0) for name in ODD]
)
WORDS = (START, *(Symbol(name, 1) for name in ("a", "b", "ACK+PSH(V,V,1)", "two words", "1")))


def texts(dags, words=False):
    return [as_text(dag, words=words, root=k) for dag in dags for k in range(len(dag.roots))]


def read(text, symbols=TREES, batch=2**20):
    data = text.encode() if isinstance(text, str) else text
    return texts(Reader(symbols, symbols is WORDS, batch).stream(BytesIO(data)), symbols is WORDS)


@pytest.mark.parametrize("batch", [1, 7, 2**20])
@pytest.mark.parametrize(
    "text",
    [
        "f(a,g(b))",
        "\ufeff f ( a() ,\tg(b) ) \r\n\r\n",
        "# it's (a\nf(a,g(b)) # \"comment\n",
        "\"f\"('a',g(b))",
        "(f a (g b))",
        "(f(a)(g(b)))",
        "( (f\n    a\n    (g b)) )\n",
        "(f\na\n(g b))\n",
        "f(\n  a,\n  g(b)\n)\n",
        "[f a [g b ] ]",
        "3\t( ( ( [f a ) ( ( [g b ) ] ) ) ] )",
        '[["a",[]],["b",[]],["g",[1]],["f",[0,2]]]',
        json.dumps([["a", []], ["b", []], ["g", [1]], ["f", [0, 2]]], indent=2),
    ],
)
def test_every_spelling_gives_the_same_tree(text, batch):
    assert read(text, batch=batch) == ["f(a,g(b))"]


def test_forms_mix_in_one_file():
    text = 'a\n[["b",[]]]\n(, ,)\n[["a",[]],["f",[0,0]]]\n7\t7\ng(b)'
    assert read(text) == ["a", "b", '","(",")', "f(a,a)", "7", "g(b)"]


@pytest.mark.parametrize("batch", [1, 2**20])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("f(a,gg(b))", "unknown symbol 'gg'; the nearest valid symbol is 'g'"),
        ("eightsix_3", "unknown symbol"),
        ("f(a)", "'f' takes 2 or 3 children, not 1"),
        ("f(a,b", "never closed"),
        ("g(a))", "closes nothing"),
        ("f(a b)", "a symbol cannot follow a symbol"),
        ("f(a,,b)", "cannot follow"),
        ("a,b", "a second tree"),
        ("(g a) (g b)", "a second tree"),
        ("((g a) b)", 'the symbol "" of rank 2'),
        ("((g a)) b", "a second tree"),
        ("()", "cannot follow"),
        ('"\\q"', "invalid escape"),
        ('[["g",[1]],["g",[0]]]', "cycle: 0 -> 1 -> 0"),
        ('[["g",[1]],["a",[]]]', "node 0 comes before its child 1"),
        ('[["a",[]],["g",[-1]]]', "no such node"),
        ('[["a",[]],["g",[false]]]', "node 1 is not of the form"),
        ('[["a",[]]] a', "text follows"),
        ('[["a",[]]', "not valid JSON"),
        ("[]", "at least one node"),
    ],
)
def test_a_fault_is_named_with_its_line(line, cause, batch):
    with pytest.raises(InputError) as caught:
        read(f"a\n\n{line}\nb\n", batch=batch)
    assert cause in caught.value.cause
    assert caught.value.line == 3


@pytest.mark.parametrize("batch", [1, 2**20])
def test_words(batch):
    text = (
        '\ufeffa\tb \r\n\r\n# note\nACK+PSH(V,V,1) "two words" # note\n[["<start>",[]],["a",[0]]]\n'
    )
    assert read(text, WORDS, batch) == ["a b", "", 'ACK+PSH(V,V,1) "two words"', "a"]
    assert read("", WORDS) == []
    with pytest.raises(InputError, match=r"line 2: unknown symbol 'ab'.*with spaces"):
        read("a\nab\n", WORDS, batch)


def test_plain_words_read_alike_all_at_once_and_one_by_one():
    rng, letters = random.Random(0), ["a", "1", "eightsix_1", "eightsix_2", "long" * 5]
    reader = Reader((*(Symbol(name, 1) for name in letters), START), True)
    words = [rng.choices(letters, k=rng.randrange(4)) for _ in range(200)]
    text = "".join(rng.choice(["", " "]) + rng.choice([" ", "  "]).join(w) + "\n" for w in words)
    assert texts(reader.read(text), True) == texts(reader.read(words), True)
    with pytest.raises(InputError, match="line 201: unknown symbol 'eightsix_3'"):
        list(reader.read(text + "a eightsix_3\n"))


def test_a_hash_that_is_a_symbol_starts_no_comment():
    assert read("g(#)\n#", (Symbol("#", 0), Symbol("g", 1))) == ['g("#")', '"#"']


@pytest.mark.parametrize("batch", [1, 2**20])
def test_tree_banks(batch):
    leaves = ["x", '"', "''", ":\\)", "(", " "]
    symbols = (*(Symbol(name, 0) for name in leaves), Symbol("A", 1), Symbol("", 2))
    trees = {
        '( (A ") (A ") )': r'""(A("\""),A("\""))',
        "(\n(A '')\n(A x)\n)": '""(A("\'\'"),A(x))',
        "( (A :\\)) )": r'A(":\\)")',
        "(A \\()": 'A("(")',
        '(A " ")': 'A(" ")',
    }
    assert read("\n".join(trees), symbols, batch) == list(trees.values())
    assert read("\n".join(trees.values()), symbols, batch) == list(trees.values())


def test_python_values():
    nltk = pytest.importorskip("nltk")
    tree = "f(a,g(b))"
    nodes = [("a", []), ("b", []), ("g", [1]), ("f", [0, 2])]
    inputs = [
        tree,
        "(f a\n(g b))",
        ("f", "a", ["g", "b"]),
        nltk.Tree.fromstring("(f a (g b))"),
        nodes,
    ]
    assert texts(Reader(TREES, False).values(inputs)) == [tree] * 5
    words = Reader(WORDS, True).values(["a b", "", ["two words", 1], ()])
    assert texts(words, words=True) == ["a b", "", '"two words" 1', ""]


@pytest.mark.parametrize(
    "bad", ["", "# a", "a\nb", "g(a", None, 1.5, (), ("f", "a"), b"a", "\udcff"]
)
def test_a_bad_value_is_named_by_its_number(bad):
    with pytest.raises(InputError, match="input 2: "):
        list(Reader(TREES, False).values(["a", bad, "b"]))


def test_shared_objects_stay_shared_and_cycles_are_refused():
    tree = "a"
    for _ in range(5000):
        tree = ("f", tree, tree)
    (dag,) = Reader(TREES, False).values([tree])
    assert len(dag) == 5001
    assert read(as_text(dag)) == [as_text(dag)]
    loop = ["g"]
    loop.append(loop)
    with pytest.raises(InputError, match="contains itself"):
        list(Reader(TREES, False).values([loop]))


def test_an_overlong_input_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "MAX_INPUT_BYTES", 100)
    assert len(read("a\n" * 200, batch=16)) == 200
    with pytest.raises(LimitError):
        read("g(" * 200, batch=16)


def random_tree(rng, depth=3):
    inner = depth > 0 and rng.random() < 0.7
    name, rank = rng.choice([symbol for symbol in TREES if (symbol.rank > 0) == inner])
    return (name, *(random_tree(rng, depth - 1) for _ in range(rank)))


def test_written_trees_read_back():
    rng = random.Random(0)
    terms = texts(Reader(TREES, False).values(random_tree(rng) for _ in range(300)))
    assert read("\n".join(terms)) == read("\n".join(terms), batch=50) == terms


def test_damaged_terms_are_refused_or_read_as_python_reads_them():
    rng, accepted = random.Random(0), 0
    calls = {"a": "a", "b": "b", "g": "g({})".format, "f": lambda *x: f"f({','.join(x)})"}
    for _ in range(1500):
        text = list("f(a,g(f(a,b,g(b))))")
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(2, len(text))
            text[at : at + rng.randint(0, 2)] = rng.choice(
                ["", "a", "(", ")", ",", " ", "g(", ",b"]
            )
        try:
            found = read(text := "".join(text), TREES[:5])
        except InputError:
            continue
        accepted += 1
        assert found == [eval(text.replace(" ", "").replace("()", ""), calls)]
    assert accepted > 20


@pytest.mark.parametrize("symbols", [TREES, WORDS])
def test_noise_ends_in_a_result_or_a_located_error(symbols):
    rng = random.Random(0)
    pieces = [*"abgf7()[],\"'#\\ \t\r\n\n\0é", "(g ", "g(", '[["a",[]]', "\ufeff"]
    for _ in range(600):
        data = "".join(rng.choices(pieces, k=rng.randint(1, 7))).encode() + b"\xff" * (
            rng.random() < 0.02
        )
        outcomes = []
        for batch in 1, 100:
            try:
                outcomes.append(read(data, symbols, batch))
            except InputError as error:
                assert error.line, data
                outcomes.append(None)
        assert outcomes[0] == outcomes[1], data
