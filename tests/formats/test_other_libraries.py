"""Objects and files of AALpy and automata-lib, against those libraries' own runs."""

import random

import pytest

from symta.errors import InputError
from symta.formats.load import load, loads, save
from tests.formats.word_runs import all_words, language, letters, output
from tests.random_automata import KINDS, random_automaton

utils = pytest.importorskip("aalpy.utils")
pytest.importorskip("automata")

ALPHABETS = [
    [0, 1],
    ["ACK(V,V,0)", "a b", "é"],
    ["a,b", "a", "b"],
    ["x|y", "x", "|"],
    [(0, 1), (1, 0)],
    ["GET /a", "GET /b"],
    ["a/b", "a/c", "/"],
    ["a->b", "[x]", "{y}", "<z>", "t:1"],
    ["eps", "lambda", "else"],
]
OUTPUTS = [[0, 1], ["x,y", "x|y", "x"], ["a/b", "c / d", "e"], [None, (1, 2), "<none>", "{p}"]]


def learned(kind, inputs, outputs, seed):
    random.seed(seed)
    kind = "dfa" if kind == "acceptor" else kind
    options = {} if kind == "dfa" else {"output_alphabet": outputs}
    generate = {
        "dfa": utils.generate_random_dfa,
        "mealy": utils.generate_random_mealy_machine,
        "moore": utils.generate_random_moore_machine,
    }[kind]
    return generate(6, inputs, **options, ensure_minimality=False)


def drawn(machine):
    return utils.save_automaton_to_file(machine, file_type="string")


def assert_agree(automaton, machine):
    alphabet = {str(letter): letter for letter in machine.get_input_alphabet()}
    assert letters(automaton) == set(alphabet)
    for word in all_words(alphabet, 3)[1:]:
        result = machine.execute_sequence(machine.initial_state, [alphabet[a] for a in word])[-1]
        if automaton.kind == "acceptor":
            result = "accept" if result else "reject"
        assert output(automaton, word) == str(result), word


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("inputs", ALPHABETS, ids=str)
def test_aalpy_objects_and_files(kind, inputs):
    for seed, outputs in enumerate(OUTPUTS):
        machine = learned(kind, inputs, outputs, seed)
        assert load(machine).kind == kind
        assert_agree(load(machine), machine)
        if kind == "mealy" and "/" in str(inputs) and "/" in str(outputs):
            with pytest.raises(InputError, match="two ways"):
                loads(drawn(machine))
        else:
            assert_agree(loads(drawn(machine)), machine)


@pytest.mark.parametrize("kind", KINDS)
def test_aalpy_reads_what_symta_writes(kind, tmp_path):
    automaton = random_automaton(1, kind, words=True)
    save(automaton, tmp_path / "a.dot")
    name = "dfa" if kind == "acceptor" else kind
    assert_agree(automaton, utils.load_automaton_from_file(tmp_path / "a.dot", name))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: utils.generate_random_mdp(5, 2, 3), "probabilistic"),
        (lambda: utils.generate_random_smm(5, 2, 3), "probabilistic"),
        (lambda: utils.generate_random_markov_chain(5), "probabilistic"),
        (lambda: utils.generate_random_ONFSM(5, 2, 3, 0.9), "nondeterministic Mealy"),
        (lambda: utils.generate_random_sevpa(3, 2, 2, 2, 0.5, 0.5), "pushdown"),
    ],
)
def test_other_aalpy_machines_are_refused_by_name(make, message):
    for seed in range(5):
        random.seed(seed)
        machine = make()
        with pytest.raises(InputError, match=message):
            load(machine)
        with pytest.raises(InputError, match=message):
            loads(drawn(machine))


def test_letters_that_print_alike_are_not_merged():
    with pytest.raises(InputError, match="same name"):
        load(learned("acceptor", [1, "1"], None, 0))


@pytest.mark.parametrize("pattern", ["(a|b)*ab", "a?(bc)*", "()", "a*&(aa)*"])
def test_automata_lib_objects(pattern):
    from automata.fa.dfa import DFA
    from automata.fa.nfa import NFA

    nfa = NFA.from_regex(pattern, input_symbols=set("abcd"))
    expected = {"".join(word) for word in all_words("abcd", 3) if nfa.accepts_input("".join(word))}
    for machine in nfa, DFA.from_nfa(nfa), DFA.from_nfa(nfa, retain_names=True):
        assert (letters(load(machine)), language(load(machine))) == (set("abcd"), expected)


def test_other_objects_are_refused():
    from automata.fa.gnfa import GNFA
    from automata.fa.nfa import NFA

    with pytest.raises(InputError, match="generalised NFA"):
        load(GNFA.from_nfa(NFA.from_regex("ab")))
    with pytest.raises(InputError, match="not a dict"):
        load({})


def test_a_diagram_in_the_manner_of_automata_lib():
    automaton = loads("""digraph "" {
        node [label="\\N"];
        "9f-3a" [label="", shape=point, tooltip="."];
        "9f-3a" -> 0 [tooltip="->0"];
        "{1, 2}" [shape=doublecircle]; 0 [shape=circle];
        0 -> "{2, 1}" [label=<a <b>[<i>#1</i>]</b>>];
        0 -> "{1, 2}" [label="(,),,,ε"];
    }""")
    assert language(automaton) == {"", "a", "(", ")", ","}
