import json
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner

import symta
from symta.arithmetic.intervals import INTERVALS, Interval
from symta.automata.runs import Moves
from symta.cli import main
from symta.errors import DoesNotCheck
from symta.networks.evaluate import evaluate
from symta.running import Unsettled, run, trace
from symta.running.runner import Runner
from symta.running.theorem import Theorem
from symta.structures.dag import Dag
from tests.networks.samples import random_dag, random_first_order
from tests.values import replace


@pytest.fixture(scope="module")
def boolean():
    return symta.certify(symta.example("boolean"))


@pytest.fixture
def command(boolean, tmp_path):
    def invoke(text, *options, certificate=boolean):
        symta.write_certificate(certificate, path := tmp_path / "certificate.json")
        return CliRunner().invoke(main, ["run", str(path), "-", *map(str, options)], input=text)

    return invoke


@pytest.mark.parametrize("encoding", ["biased", "biasless", "first-order"])
@pytest.mark.parametrize("name", ["red_black", "arithmetic", "signs", "turnstile"])
def test_networks_agree_with_their_automata(name, encoding):
    automaton, rng = symta.example(name), np.random.default_rng(0)
    symbols = tuple(sorted(automaton.symbols, key=lambda symbol: symbol.rank))
    dag = Dag.union([random_dag(rng, 8, symbols) for _ in range(100)])
    nothing = "reject" if automaton.kind == "acceptor" else None
    expected = [[*automaton.outputs, nothing][k] for k in Moves(automaton).run(dag).outputs]
    certificate = symta.certify(automaton, encoding=encoding, scaling="exclusive")
    for options in {}, {"arithmetic": "float32"}, {"arithmetic": "interval"}, {"bits": 80}:
        assert run(certificate, dag, **options) == expected
    assert run(symta.threshold_network(automaton, encoding), dag) == expected


def test_listops_labels(shared):
    path = shared / "corpus/listops/test_d20s_first1000.tsv"
    labels = [line.split("\t")[0] for line in path.read_text().splitlines()]
    network = symta.threshold_network(symta.example("listops"), "biasless").network
    assert run(replace(network.mapped(lambda w: 8 * w), activation="logistic"), path) == labels


@pytest.mark.parametrize("arithmetic", ["float", "interval"])
def test_a_tree_200_000_deep(boolean, arithmetic):
    tree = "not(and(true," * 100_001 + "true" + "))" * 100_001
    assert run(boolean, [tree], arithmetic=arithmetic) == ["reject"]


def test_an_automaton_runs_alike_on_deep_and_on_wide_inputs():
    automaton = symta.example("arithmetic")
    symbols = tuple(sorted(automaton.symbols, key=lambda symbol: symbol.rank))
    deep = random_dag(np.random.default_rng(0), 200, symbols)
    wide = Moves(automaton, "rules").run(Dag.union([deep] * 40), every_node=True)
    assert np.array_equal(np.tile(Moves(automaton, "rules").run(deep, every_node=True), 40), wide)


def test_a_dag_runs_in_time_linear_in_its_nodes(boolean):
    nodes = [["true", []], *(["and", [v, v]] for v in range(500))]
    assert run(boolean, json.dumps(nodes)) == ["accept"]


@pytest.fixture(scope="module")
def widening():
    """A proved network, words on two of which its binary64 intervals fail, and the results."""
    half = "".join(np.random.default_rng(0).choice(["0", "1"], 2500))
    words = [["1"], [*half * 2], [], [*half * 2, "1"]]
    certificate = symta.certify(symta.example("tomita5"), scaling="tuned", eps=0.45)
    return certificate, words, ["reject", "accept", "accept", "reject"]


def test_a_checked_proof_settles_what_intervals_cannot(widening, command):
    certificate, words, expected = widening
    text = "".join(" ".join(word) + "\n" for word in words)
    done = command(text, "--json", "--arithmetic", "interval", certificate=certificate)
    fields = json.loads(done.stdout)
    assert (done.exit_code, fields["results"], fields["by_theorem"]) == (0, expected, 2)
    assert "the certificate was checked" in done.stderr


def test_a_proof_that_does_not_check_settles_nothing(widening):
    certificate, words, _ = widening
    flat = replace(certificate.problem, network=certificate.network.mapped(lambda w: 0 * w))
    forged = replace(certificate, problem=flat)
    assert run(forged, words[:1], arithmetic="interval", check=False) == [Unsettled.IMPRECISE]


def test_the_theorem_says_nothing_of_an_empty_word_that_it_leaves_out(widening):
    certificate = widening[0]
    theorem = Theorem(replace(certificate, problem=replace(certificate.problem, empty_word=False)))
    (dag,) = Runner(certificate).read(["", "0 0"])
    assert theorem.results(dag) == [Unsettled.IMPRECISE, "accept"]


def test_a_certificate_is_checked_before_it_is_run(tmp_path):
    refuted = symta.certify("example:boolean", gain=0.5)
    (path := tmp_path / "edited.json").write_bytes(refuted.data.replace(b'"refuted"', b'"proved"'))
    for function in run, trace:
        with pytest.raises(DoesNotCheck):
            function(path, "true")
    done = CliRunner().invoke(main, ["run", str(path), "-"], input="true")
    assert (done.exit_code, done.stdout) == (1, "") and "does not check" in done.stderr
    done = CliRunner().invoke(main, ["run", str(path), "-", "--no-check"], input="true")
    assert (done.exit_code, done.stdout) == (0, "accept\n")


def test_without_a_proof_wide_intervals_are_retried_at_higher_precision(widening):
    certificate, words, _ = widening
    word = words[1][:600] * 2
    (dag,) = Runner(certificate).read([word])
    assert evaluate(certificate.network, dag, INTERVALS).outputs.lo.max() < 0.5
    assert run(certificate.network, [word], arithmetic="interval") == ["accept"]


def test_a_trace_is_cut_down_to_the_invariant(widening):
    certificate, words, _ = widening
    box, floats = (trace(certificate, words[1], arithmetic=name) for name in ("interval", "float"))
    assert box.results == floats.results
    for cut, point in (box.states, floats.states), (box.outputs, floats.outputs):
        assert np.all((cut.lo <= point.lo) & (point.lo <= cut.hi) & (cut.hi - cut.lo < 0.5))


@pytest.mark.parametrize("scaling", ["exclusive", "tight"])
@pytest.mark.parametrize("encoding", ["biasless", "first-order"])
@pytest.mark.parametrize("name", ["red_black", "arithmetic", "signs"])
def test_the_theorem_contains_every_activation(name, encoding, scaling):
    certificate = symta.certify(symta.example(name), encoding=encoding, scaling=scaling)
    rng, symbols = np.random.default_rng(0), sorted(certificate.network.symbols, key=lambda s: s[1])
    dag = Dag.union([random_dag(rng, 8, tuple(symbols)) for _ in range(50)])
    dag, theorem = dag.over(certificate.network.symbols), Theorem.of(certificate)
    exact = evaluate(certificate.network, dag, INTERVALS, every_node=True)
    anything = (Interval(0 * x.lo, 0 * x.lo + 1) for x in exact)
    for cut, x in zip(theorem.cut(dag, *anything), exact, strict=True):
        assert np.all((cut.lo <= x.hi) & (x.lo <= cut.hi) & (cut.hi - cut.lo < 0.5))
    assert theorem.results(dag) == run(certificate, dag)


def test_no_answer_is_guessed(boolean):
    flat = boolean.network.mapped(lambda w: 0 * w)  # Every unit is exactly 1/2.
    assert run(flat, ["true"]) == ["reject"]
    assert run(flat, ["true"], arithmetic="interval") == [Unsettled.IMPRECISE]
    network = random_first_order(np.random.default_rng(0), 3).mapped(lambda w: 0 * w)
    for readout, biases, expected in [
        ("logistic", [1, 2], Unsettled.SEVERAL),
        ("logistic", [-1, -2], None),
        ("argmax", [-2, -1], "n"),
        ("argmax", [1, 1], Unsettled.SEVERAL),
    ]:
        changed = replace(network, readout=readout, output_biases=np.array(biases, float))
        assert run(changed, ["g(a)"]) == [expected]


def test_command_prints_one_result_a_line(command):
    assert command("true\n(not true)\n").stdout == "accept\nreject\n"
    fields = json.loads(command("true\nfalse", "--json", "--trace", "--bits", 99).stdout)
    assert fields["results"] == ["accept", "reject"]
    lo, hi = fields["traces"][0][0]["outputs"][0]
    assert 0.5 < lo < hi < lo + 1e-14


def test_command_names_a_bad_line(command):
    result = command("true\nnot(ture)\n", "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "standard input, line 2: unknown symbol 'ture'" in result.stderr


def test_command_reports_what_intervals_cannot_settle(command):
    result = command("and(true,not(false))", "--bits", 2)
    assert (result.exit_code, result.stdout) == (3, "(unsettled)\n")


def test_an_unproved_certificate_is_flagged(command):
    refuted = symta.certify(symta.example("boolean"), gain=0.5)
    assert "is refuted" in command("true", certificate=refuted).stderr
    with pytest.warns(UserWarning, match="is refuted"):
        run(refuted, ["true"])


def test_drawings_keep_names_as_text(boolean, command, tmp_path):
    assert command("or(true,false)", "--draw", tmp_path / "tree.svg").exit_code == 0
    assert "or" in ElementTree.parse(tmp_path / "tree.svg").getroot().itertext()
    drawn = trace(replace(boolean.network, states=('<b>&"\\N', "\x1b")), "not(true)")
    assert any('<b>&"\\N' in text for text in ElementTree.fromstring(drawn.svg()).itertext())
    if shutil.which("dot"):
        done = subprocess.run(["dot", "-Tsvg"], input=drawn.dot().encode(), capture_output=True)
        assert any('<b>&"\\N' in text for text in ElementTree.fromstring(done.stdout).itertext())
