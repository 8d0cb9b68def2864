"""The report and the notebook of a trained network."""

import re

import numpy as np
import pytest

from symta.certificates.display.equations import Equations
from symta.certificates.display.portrait import portrait
from symta.examples import example
from symta.networks.evaluate import evaluate
from symta.networks.graph import Array, activate, concatenate, network_of
from symta.report.pdf import typeset
from symta.structures.dag import Dag
from tests.networks.graphs import KINDS, by_pytorch, random_network
from tests.random_automata import word_nodes
from tests.report.samples import checked_sources, scaled, trained
from tests.report.tex import CLASSES, needs, paper
from tests.values import replace

AS_PYTHON = {
    r"_\{(\d+)\}(\^f)?": r"\1",
    r"\{:\}": ":",
    r"\\,": "@",
    r"\\odot": "*",
    r"\(([^()]*;[^()]*)\)": r"np.hstack([\1])",
    r";\\allowbreak": ",",
    r"\\(?:operatorname\{(\w+)\}|(\w+))": r"\1\2",
    "x'": "result",
}


def read(lines, equations, symbol="", **values):
    """Run the printed equations, as a reader would."""
    values |= {"np": np, "tanh": np.tanh, "relu": lambda z: np.maximum(z, 0)}
    values["sigma"] = lambda z: 1 / (1 + np.exp(-z))
    for sign, arrays in equations.arrays.items():
        values[re.sub(r"[_{}^f]", "", sign)] = arrays.get(symbol, next(iter(arrays.values())))
    source = "\n".join(lines)
    for pattern, python in AS_PYTHON.items():
        source = re.sub(pattern, python, source)
    exec(source, values)
    return values


@pytest.mark.parametrize("kind", KINDS)
def test_the_printed_equations_are_pytorch_s(kind):
    pytest.importorskip("torch")
    network = random_network(example("tomita4"), kind)
    equations = Equations(network, network.symbols)
    start, letters = equations.cells
    assert start.lines == ["x' = 0"] and letters.symbols == [("0", [0]), ("1", [1])]
    word, x = [1, 0, 0, 1, 1], np.zeros(len(network.states))
    for i in word:
        x = read(letters.lines, equations, x=x, i=i)["result"]
    logits = read(equations.head, equations, x=x)["z"]
    assert logits == pytest.approx(by_pytorch(network, kind, word), abs=1e-12)


def tree_network():
    """A matrix for each operator."""
    automaton, rng = example("boolean"), np.random.default_rng(0)

    def cell(symbol, children):
        own = Array(symbol.name, rng.normal(size=(3, 3 * symbol.rank) if children else 3))
        return activate("signed-tanh", own @ concatenate(children) if children else own.vector())

    head = Array("head", rng.normal(size=(2, 3)))
    return automaton, network_of(automaton.symbols, automaton.outputs, 3, cell, head.__matmul__)


def test_operators_with_their_own_matrices_share_one_equation():
    automaton, network = tree_network()
    equations = Equations(network, network.symbols)
    (binary,) = (block for block in equations.cells if block.rank == 2)
    assert {name for name, _ in binary.symbols} == {"and", "or"} and "^f" in binary.lines[-1]
    leaves = [(symbol.name, []) for symbol in automaton.symbols if not symbol.rank]
    dag = Dag.from_nodes([*leaves, ("or", [0, 1])], automaton.symbols)
    x1, x2, root = evaluate(network, dag, every_node=True).states
    assert read(binary.lines, equations, "or", x1=x1, x2=x2)["result"] == pytest.approx(root)


@pytest.mark.parametrize("name", ["tomita1", "boolean", "red_black"])
def test_the_picture_of_a_right_network_has_a_tight_cloud_for_each_state(name):
    problem = scaled(example(name), 40.0)
    clouds = portrait(problem.automaton, problem.network, None).clouds
    assert {state for state, _, _ in clouds} == set(problem.automaton.states)
    assert max(np.ptp(points, axis=0).max() for _, _, points in clouds) < 1e-6


def test_the_path_is_a_projection_of_the_input_s_own_states():
    automaton = example("tomita4")
    network, nodes = random_network(automaton, "tanh", units=2), word_nodes("0110001")
    drawn = portrait(automaton, network, nodes)
    states = evaluate(network, Dag.from_nodes(nodes, automaton.symbols), every_node=True).states
    steps = (np.linalg.norm(np.diff(points, axis=0), axis=1) for points in (drawn.path, states))
    assert next(steps) == pytest.approx(next(steps)) and drawn.explained == pytest.approx(1)


@pytest.mark.parametrize("scale", [0, 1e10])
def test_dead_and_exploding_networks_still_get_reports(scale):
    certificate = trained("relu", "undecided")
    network = certificate.network.mapped(lambda w: scale * abs(w))
    certificate = replace(certificate, problem=replace(certificate.problem, network=network))
    tex, _ = checked_sources(certificate)
    assert not re.search(r"\b(nan|inf)\b", tex + certificate._repr_html_())


def test_a_refutation_shows_what_was_expected_and_what_was_assumed():
    certificate = trained("gru")
    (tex, fragments), html = checked_sources(certificate), certificate._repr_html_()
    for page in (tex.partition(r"\begin{document}")[2], html):
        assert all(f"{z:.4g}" in page for z in certificate.logits)
        assert "It starts from zeros" in page and r"\sigma" in page and "the ring" in page
        assert not re.search(r"eq\.|\b[Gg]ain|g\(-|Tolerance", page)
    assert "The empty word is left out" in tex and r"100\% of \$h" in fragments["theorem"]
    assert set(fragments) == {"theorem", "equations", "automaton", "weights", "states"}
    assert not paper(CLASSES[1], "amsmath,booktabs,tikz", fragments.values()).blemishes


def test_an_undecided_network_gets_the_closest_input_and_what_to_try():
    certificate = trained("lstm", "undecided")
    tex, _ = checked_sources(certificate)
    assert "closest to failing is a word of 160 letters" in tex and "effort" in tex
    assert "(0 0 1 0)^40" in certificate._repr_html_()


@pytest.mark.parametrize("kind", ["gru", "tree-lstm"])
@pytest.mark.parametrize("bounded", [False, True])
def test_covers_and_levels_are_described(kind, bounded):
    pytest.importorskip("torch")
    from tests.prover.test_learned import checked, narrow

    search = narrow(kind, 0.5)
    certificate = checked(search, search.prove_to_a_height(1e7) if bounded else search.prove(3e9))
    tex, fragments = checked_sources(certificate)
    assert ("invariant" in fragments) != bounded and ("What is left open" in tex) == bounded
    assert ("at most" in fragments["theorem"]) == bounded and "For float32" in fragments["theorem"]
    assert ("The theorem covers" in tex) != bounded
    needs("pdflatex")
    assert not typeset(tex, "pdflatex").blemishes
