from xml.etree import ElementTree

import pytest

import symta
from tests.random_automata import random_automaton


def pictures(automaton):
    return list(ElementTree.fromstring(f"<div>{automaton.as_svg()}</div>"))


@pytest.mark.parametrize("states", [1, 2, 5, 13])
def test_a_diagram_has_every_state_and_edge(states):
    automaton = random_automaton(states, "moore", states=states, ranks=(1, 1, 1), words=True)
    (picture,) = pictures(automaton)
    edges = {(*below, target) for _, below, target, _ in automaton.named_rules()}
    assert len(picture.findall("polyline")) == len(edges)  # The start's arrow among them.
    texts = {text.text.partition("/")[0] for text in picture.findall("text")}
    assert texts >= set(automaton.states)
    assert automaton.as_svg() in automaton._repr_html_()


def test_each_rule_of_a_tree_automaton_has_a_picture_in_its_certificate():
    certificate = symta.certify("example:boolean")
    rules = [[text.text for text in p.findall("text")] for p in pictures(certificate.automaton)]
    assert len(rules) == 12 and ["and", "F", "T", "F"] in rules
    assert certificate.automaton.as_svg() in certificate._repr_html_()


def test_names_stay_text_and_large_automata_are_not_drawn():
    (picture,) = pictures(symta.from_word_table("<b>", {("<b>", "&"): "<b>"}, accepting=[]))
    assert [text.text for text in picture.findall("text")] == ["<b>", "&"]
    assert not pictures(random_automaton(0, states=40, ranks=(1, 1), words=True))
