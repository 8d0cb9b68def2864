"""Labelled inputs: reading them, labelling with an automaton, and sampling them."""

import json
from collections import Counter

import pytest
from click.testing import CliRunner

import symta
from symta.cli import main
from symta.errors import InputError, LimitError
from symta.structures.reader import Reader
from tests.random_automata import reference_output, varied_automaton

TOMITA = "example:tomita4"


@pytest.mark.parametrize(
    "text",
    [
        "1 0 0\t1\n0 0 0\t1\n\t1\n0\t1\n",
        "100\tTRUE\r\n000\tTRUE\r\n\tTRUE\r\n0\tTRUE",
        "\ufeffword\tlabel\n100\taccept\t\n000\taccept\n# a\tnote\n\taccept\n0\taccept # too\n",
        '"1 0 0"\t"1.0"\n"000"\t"1"\n""\t"1"\n"0"\t"1"\n',
        "1\t1 0 0\n1\t0 0 0\n1\t\n1\t0\n",
        "sequence\tis_member\n100\tTrue\n000\tTrue\n\tTrue\n0\tTrue\n",
        "Target\tSource\nyes\t100\nyes\t000\nyes\t\nyes\t0\n",
    ],
)
def test_a_label_is_never_a_letter(text):
    for inputs in text, [line for line in text.splitlines(True) if line[0] != "#"]:
        found = symta.run(TOMITA, inputs)
        assert found == ["accept", "reject", "accept", "accept"]
        assert (found.labelled, found.agree) == (4, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\t0\n1\t0", "line 1: .*--labels"),
        ("1 0\t1\n0 0\t0\n1 1\tmaybe", "line 3: the label 'maybe'"),
        ("1 0\t1\t1", "more than two columns"),
        ("100 1", "unknown symbol '100'"),
    ],
)
def test_doubtful_columns_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        symta.run(TOMITA, text)


def test_a_labelled_input_may_start_with_a_quoted_letter():
    ends = symta.from_word_function(["a", "62", "ab"], 0, lambda _, x: x == "62", accepting=[True])
    found = symta.run(ends, '"a" 62\tyes\n"62" "a"\tno\n"ab"\tno\n')
    assert (found, found.agree) == (["accept", "reject", "reject"], 3)
    with pytest.raises(InputError, match="line 3: the label 'a 62'"):
        symta.run(ends, 'a\tyes\na\tno\na\t"a" 62\n')


def test_tabs_may_still_separate_letters():
    found = symta.run(TOMITA, "0\t0\t0\n\t0\t0\n1\t\n")
    assert (found, found.labelled) == (["reject", "accept", "accept"], 0)
    assert symta.run(TOMITA, "0 0\t0", labels="none") == ["reject"]
    assert symta.run(TOMITA, "0\t0", labels="last").labelled == 1
    with pytest.raises(InputError, match="the label '0' is none of e, o"):
        parity = symta.from_word_function(
            "01", 0, lambda q, _: 1 - q, state_outputs=["e", "o"].__getitem__
        )
        symta.run(parity, "1 0\t0")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("header", [[], [("Source", "Target")]])
def test_trees_with_the_label_on_either_side(header, order):
    rows = [*header, ("( ( [+ 1 ) 1 ] )", "2"), ("1", "1"), ("[* 2 [- 1 ] ]", "0"), ("-(0)", "0")]
    text = "\n".join("\t".join(row[::order]) for row in rows) + '\n\n[["2",[]]]\n(-\n\t2)'
    found = symta.run("example:arithmetic", text)
    assert (found, found.labelled, found.agree) == (["2", "1", "1", "0", "2", "1"], 4, 3)
    with pytest.raises(InputError, match="the label 'n/a'"):
        symta.run("example:arithmetic", text + "\n" + "\t".join(("-(1)", "n/a")[::order]))


@pytest.mark.parametrize("tree", ["(+\n  1\n  (- 2)\n)\n", "(+\n1\n(- 2))\n", "+(1,\n\t-(2))\r\n"])
def test_trees_that_span_lines_and_batches(tree):
    reader = Reader(symta.example("arithmetic").symbols, False, batch=5000)
    dags = list(reader.read(tree * 3000))
    assert len(dags) > 3 and symta.run("example:arithmetic", dags) == ["2"] * 3000
    with pytest.raises(InputError, match=f"line {3000 * tree.count(chr(10)) + 1}: unknown"):
        list(reader.read(tree * 3000 + "(+ 1 x)\n" + tree * 3000))


@pytest.mark.parametrize("seed", range(60))
def test_samples_are_balanced_and_labelled_rightly(seed):
    automaton = varied_automaton(seed)
    try:
        inputs = symta.sample(automaton, 60, seed=seed)
    except InputError:
        assert all((rules.outputs < 0).all() for rules in symta.trim(automaton).rules)
        return
    reader = Reader(automaton.symbols, automaton.words)
    trees = [next(reader.values([text])) for text in inputs]
    expected = [reference_output(automaton, t.rooted_at(t.roots[0]).nodes()) for t in trees]
    assert symta.run(automaton, inputs) == expected and None not in expected
    counts = Counter(expected).values()
    assert max(counts) - min(counts) <= 1


def test_a_seed_fixes_the_sample():
    assert symta.sample(TOMITA, seed=1) == symta.sample(TOMITA, seed=1) != symta.sample(TOMITA)


def test_words_are_uniform_given_their_length_and_output():
    counts = Counter(symta.sample(TOMITA, 7800, min_size=4, max_size=4))
    assert len(counts) == 16
    for word, count in counts.items():
        assert count == pytest.approx(1300 if "0 0 0" in word else 300, rel=0.2)


def test_rare_states_are_reached():
    lock = symta.from_regex("(ab){25}", "abc")
    assert symta.run(lock, symta.sample(lock, 10)).count("accept") == 5
    prefixes = {" ".join(("ab" * 25)[:n]) for n in range(51)}
    assert prefixes < set(symta.sample(lock, 52, balance="states"))
    trees = symta.sample("example:red_black", 40, max_size=30)
    assert symta.run("example:red_black", trees).count("accept") == 20
    assert 20 < max(tree.count(",") + tree.count("(") + 1 for tree in trees) <= 30


def test_an_impossible_sample_is_refused():
    with pytest.raises(InputError, match="gives reject"):
        symta.sample(TOMITA, max_size=2)
    assert set(symta.sample(TOMITA, max_size=0, balance="none")) == {""}
    with pytest.raises(InputError, match="whole numbers"):
        symta.sample(TOMITA, -1)
    with pytest.raises(LimitError):
        symta.sample(TOMITA, max_size=10**9)


@pytest.mark.parametrize("source", [TOMITA, "example:arithmetic", "regex:a|b*"])
def test_a_sampled_data_set_runs_on_the_automaton_and_on_its_network(source, tmp_path):
    data = CliRunner().invoke(main, ["sample", source, "-n", "30"]).stdout
    symta.write_certificate(symta.certify(source), certificate := tmp_path / "proof")
    symta.save(source, saved := tmp_path / "automaton.dot")
    for model in source, certificate, saved:
        done = CliRunner().invoke(main, ["run", str(model), "-", "--json"], input=data)
        assert (json.loads(done.stdout)["labelled"], json.loads(done.stdout)["agree"]) == (30, 30)
        assert "30 of 30" in done.stderr


def test_every_function_takes_every_form(tmp_path):
    symta.save("regex:a+", path := tmp_path / "plus.symta")
    for source in path, str(path), "regex:a+", symta.load(path):
        assert symta.minimise(source) == symta.trim(source) == symta.complete(source)
        assert symta.info(source).states == 2
        assert symta.run(symta.threshold_network(source), ["a", ""]) == ["accept", "reject"]
    assert symta.example("life") == symta.load("example:life")
    (row,) = symta.certify_many(["example:boolean"], tmp_path / "out", pdf=False)
    assert row["verdict"] == "proved"
