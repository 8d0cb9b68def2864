"""Loading, saving and `symta convert`."""

import hashlib
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from operator import eq as identical

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from symta.automata.operations import complete, equivalent
from symta.cli import main
from symta.cli.arguments import read_automaton
from symta.errors import InputError
from symta.examples import example
from symta.formats.load import dumps, load, loads, save
from symta.structures.symbol import START, Symbol
from tests.formats.word_runs import language
from tests.random_automata import KINDS, random_automaton, varied_automaton

DOT = 'digraph { i [shape=point]; i -> p; p -> q [label="a,b"]; q [shape=doublecircle] }'
AWKWARD = [
    *'\\"/|,{}<>&#:; \n\t\r\0\x85ε',
    "\\n",
    "\\N",
    "&amp;",
    "->",
    "label",
    "a",
    "é",
    "\u2028",
]
names = st.lists(st.sampled_from(AWKWARD), max_size=3).map("".join)


def renamed(automaton, fresh):
    symbols = (
        s if s == START else Symbol(fresh[k], s.rank) for k, s in enumerate(automaton.symbols)
    )
    outputs = automaton.outputs if automaton.kind == "acceptor" else tuple(fresh[:3])
    states = tuple(fresh[: len(automaton.states)])
    return replace(
        automaton, name=fresh[0] + "!", states=states, symbols=tuple(symbols), outputs=outputs
    )


def convert(*arguments, **options):
    return CliRunner().invoke(main, ["convert", *map(str, arguments)], **options)


@settings(max_examples=150)
@given(
    st.integers(0, 9999),
    st.booleans(),
    st.booleans(),
    st.lists(names, min_size=6, max_size=6, unique=True),
)
def test_dot_reads_back_identical(seed, words, sink, fresh):
    automaton = varied_automaton(seed, max_rank=3)
    if words:
        automaton = random_automaton(seed, automaton.kind, density=0.7, words=True)
    automaton = renamed(complete(automaton) if sink else automaton, fresh)
    back = loads(dumps(automaton, "dot"))
    assert identical(back, automaton)
    assert back.name == automaton.name


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize("words", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_graphviz_lays_out_what_is_written_and_that_reads_back(kind, words):
    fresh = ['a"\\', "{x|y}", " <z>/", "é,\n", "&amp;"]
    automaton = renamed(complete(random_automaton(3, kind, density=0.6, words=words)), fresh)
    text = dumps(automaton, "dot").encode()
    laid_out = subprocess.run(["dot", "-Tdot"], input=text, capture_output=True, check=True)
    assert not laid_out.stderr
    back = loads(laid_out.stdout)
    assert identical(back, automaton)


def test_an_edited_tree_drawing_loses_no_rule():
    text = dumps(random_automaton(0, "mealy"), "dot")
    with pytest.raises(InputError, match="nondeterministic Mealy"):
        loads(text.replace("}", 'x [label="f0", shape=box]; x -> s0 }'))
    with pytest.raises(InputError, match="one arrow out"):
        loads(text.replace("}", "r0 -> s1 }"))


def test_the_source_is_recorded_and_the_suffix_does_not_matter(tmp_path):
    data = b"\xef\xbb\xbf" + DOT.replace(";", "\r\n").encode()
    (file := tmp_path / "two.att").write_bytes(data)
    automaton = load(file)
    source = automaton.source
    assert (automaton.name, source.file, source.format) == ("two", "two.att", "dot")
    assert source.sha256 == hashlib.sha256(data).hexdigest()
    assert load(automaton) is automaton


@pytest.mark.parametrize(
    ("content", "message"),
    [(b" \n", "is empty"), (b"hello", "not an automaton"), (b"\xd6\xfd\xb2\x7e\x06", "fstprint")],
)
def test_what_is_no_automaton(content, message):
    with pytest.raises(InputError, match=message):
        loads(content)


def test_reading_dot_imports_no_other_reader():
    code = f"import sys, symta.formats.load as m; m.loads({DOT!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "symta.formats.dot" in modules.split()
    assert not {"symta.formats.timbuk", "pyexpat", "aalpy"} & set(modules.split())


def test_arguments(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reading = {"alphabet": ("a", "b")}
    assert language(read_automaton("regex:a.", reading)) == {"aa", "ab"}
    assert identical(read_automaton("tomita4", reading), example("tomita4"))
    (tmp_path / "tomita4").write_text(DOT)
    assert language(read_automaton("tomita4", reading)) == {"a", "b"}
    assert identical(read_automaton("example:tomita4", reading), example("tomita4"))
    with pytest.raises(InputError, match="put regex: before it"):
        read_automaton("(a|b)*", reading)


@pytest.mark.parametrize("suffix", ["dot", "timbuk", "symta"])
@pytest.mark.parametrize("name", ["boolean", "tomita3"])
def test_convert(name, suffix, tmp_path):
    result = convert(f"example:{name}", "-o", target := tmp_path / f"out.{suffix}", "--json")
    assert json.loads(result.stdout)["format"] == suffix
    assert identical(load(target), example(name))


def test_states_that_timbuk_cannot_name_are_numbered(tmp_path):
    result = convert("red_black", "-o", target := tmp_path / "out.timbuk")
    assert "q0, q1" in result.stderr
    assert equivalent(load(target), example("red_black"))


def test_convert_between_pipes_keeps_notes_off_standard_output():
    result = convert("-", "-o", "-", "--to", "dot", input=DOT)
    assert language(loads(result.stdout)) == {"a", "b"}
    assert "--no-lists" in result.stderr
    whole = convert("-", "-o", "-", "--to", "dot", "--no-lists", input=DOT)
    assert language(loads(whole.stdout)) == {"a,b"}


def test_a_refused_conversion_loses_nothing(tmp_path):
    save(example("arithmetic"), source := tmp_path / "a.dot")
    (target := tmp_path / "a.timbuk").write_text("kept")
    before = source.read_bytes()
    for out in target, source, tmp_path / "a.unknown":
        assert convert(source, "-o", out).exit_code == 2
    assert (target.read_text(), source.read_bytes()) == ("kept", before)
