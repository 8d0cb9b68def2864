import sys

import numpy as np
import pytest

from symta.errors import InputError, MissingExtraError
from symta.unfold import GRU, Graph, Molecule, inner, readouts
from tests.unfold.families import features, network_of, unfold


def test_an_edge_listed_both_ways_counts_once():
    graph = Graph.from_edges("abc", ["ab", "ba", "cb", "cc"])
    assert [sorted(near) for near in graph.neighbours] == [[1], [0, 2], [1, 2]]


def test_edges_may_be_an_array():
    assert Graph.from_edges(np.int64(3), np.array([[2, 0]])).neighbours == [[2], [], [0]]


@pytest.mark.parametrize(
    ("vertices", "edges", "cause"),
    [
        (2, [(0, 2)], "not a pair"),
        (2, [(0, 1, 1)], "not a pair"),
        ("aba", [], "'a' is listed twice"),
    ],
)
def test_bad_edge_lists_are_refused(vertices, edges, cause):
    with pytest.raises(InputError, match=cause):
        Graph.from_edges(vertices, edges)


def test_networkx_vertices_in_an_ambiguous_order_are_refused():
    networkx = pytest.importorskip("networkx")
    source = networkx.DiGraph([(2, 0), (0, 1)])
    with pytest.raises(InputError, match="vertices=sorted"):
        Graph.from_networkx(source)
    assert Graph.from_networkx(source, sorted(source)).neighbours == [[2], [0], []]
    with pytest.raises(InputError, match="parallel"):
        Graph.from_networkx(networkx.MultiGraph(source))


def test_two_spellings_of_a_molecule_give_one_result():
    pytest.importorskip("rdkit")
    molecules = [
        Molecule.from_smiles(text) for text in ("Oc1ccncc1C1CC1", " C1CC1C1=CN=CC=C1O\r\n")
    ]

    def unfolded(m):
        def family(b, x):
            return readouts.total(b, inner.rooted(b, x, m.graph, edges=b.inputs(m.bonds, "bond")))

        return unfold(family, m.atoms)

    first, second = map(unfolded, molecules)
    network = network_of(GRU(4), first)
    assert molecules[0].smiles == molecules[1].smiles
    assert (len(molecules[0].graph), len(molecules[0].bonds)) == (10, 11)
    np.testing.assert_allclose(network(first), network(second))


@pytest.mark.parametrize("text", ["", "C1CC", "CC O", "C(C)(C)(C)(C)C", "CCOé", "CC\nO", None])
def test_bad_smiles_are_refused(text):
    pytest.importorskip("rdkit")
    with pytest.raises(InputError, match="SMILES"):
        Molecule.from_smiles(text)


def test_without_rdkit_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit", None)
    with pytest.raises(MissingExtraError, match="chem"):
        Molecule.from_smiles("C")


def test_an_edge_list_is_directed_only_as_a_dag():
    edges, x = [(2, 0), (0, 1)], features(3)

    def nodes(family, graph):
        return unfold(lambda b, x: family(b, x, graph), x).dag.nodes()

    assert nodes(inner.dag, edges) == nodes(inner.dag, Graph.from_edges(3, edges, directed=True))
    assert nodes(inner.rooted, edges) == nodes(inner.rooted, Graph.from_edges(3, edges))
