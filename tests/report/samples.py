"""Certificates of every shape, built without the search. The checker accepts each one."""

import numpy as np

from symta.automata.build import from_table, from_word_table
from symta.automata.machine import Source
from symta.certificates.checking import confirmed
from symta.certificates.model import Certificate, Origin, Problem
from symta.checker.operations import ARGMAX
from symta.checker.schema import Bands, Boxes, Conditions, Proof, Refutation
from symta.encodings.threshold import encoded
from symta.examples import example
from symta.networks.weights import Provenance
from symta.prover.one_hot.bounds.tolerance import eps_for
from symta.report.document import report_sources
from tests.networks.graphs import random_network
from tests.random_automata import word_nodes
from tests.values import replace

AWKWARD = [
    r"\input{x}",
    "^^5cend",
    "50% #1 & a_b $",
    "[x]*",
    "--``''!`<<",
    "état→Жα",
    "中😀\0\n",
    "}{\\",
    "",
    "W" * 5000,
]


def checked_sources(certificate):
    return report_sources(confirmed(certificate))


def scaled(automaton, gain, encoding="biasless", activation="logistic"):
    problem = encoded(automaton, encoding, activation)
    return replace(problem, network=problem.network.mapped(lambda w: gain * w))


def proof(problem, margin, invariant, arithmetics=("real", "float32")):
    claims = (Conditions(a).claim(eps_for(problem.network, margin, a)) for a in arithmetics)
    return Proof(tuple(claims), margin, invariant)


def banded(automaton, gain=24.0, margin=8.0, encoding="biasless", activation="logistic"):
    problem = scaled(automaton, gain, encoding, activation)
    bands = Bands(margin, np.full(len(problem.network.states), -margin))
    origin = Origin(encoding, "exclusive")
    return Certificate("proved", problem, gain, (proof(problem, margin, bands),), origin=origin)


def boxes_around(n, near, far):
    own = np.eye(n, dtype=bool)
    pairs = np.tile([-np.inf, np.inf], (n, 1))
    return Boxes.of(np.arange(n), np.where(own, near, -far), np.where(own, far, -near), pairs)


def bracketed():
    problem = scaled(example("tomita4"), 5.0)
    curve = tuple((gain, float(1 / (1 + np.exp(gain - 0.5)))) for gain in (4.0, 5.0, 7.0, 10.0))
    return Certificate(
        "proved",
        problem,
        5.0,
        (proof(problem, 4.0, boxes_around(4, 4.25, 5.5)),),
        Refutation(0.5, 0.75, word_nodes("10" * 150)),
        Origin("biasless", "tight", curve=curve),
    )


def refuted(automaton, nodes):
    origin = Origin("biasless", "tight", reason="a unit leaves the tolerance")
    return Certificate(
        "refuted", scaled(automaton, 0.5), 0.5, (), Refutation(0.5, None, nodes), origin
    )


def doubling(depth):
    """A formula with 2**depth leaves, in depth + 1 nodes."""
    leaf = next(symbol.name for symbol in example("boolean").symbols if symbol.rank == 0)
    return [(leaf, []), *(("and", [k, k]) for k in range(depth))]


def undecided():
    origin = Origin("biasless", "tight", reason="no invariant was found, and no counterexample")
    return Certificate("undecided", scaled(example("arithmetic"), 3.0), 3.0, origin=origin)


def supplied(readout=ARGMAX):
    """A user's own first-order network, of which only the outputs are claimed."""
    problem = scaled(example("tomita1"), 20.0, "first-order")
    problem = replace(problem, network=replace(problem.network, readout=readout), scope="outputs")
    boxes = boxes_around(len(problem.network.states), 9.0, 31.0)
    return Certificate("proved", problem, None, (proof(problem, 2.0, boxes),))


def awkward(names, words):
    """A Mealy machine that has those names wherever a name can go."""
    moves = {(q, a): (a, q) for q in names for a in names}
    if words:
        automaton = from_word_table(names[0], moves)
    else:
        leaves = {(name,): (name, name) for name in names}
        automaton = from_table(leaves | {(a, q, q): to for (q, a), to in moves.items()})
    text = "".join(names)
    certificate = banded(
        replace(automaton, name=text, source=Source(text, text, text, (text,) * 9))
    )
    return replace(certificate, origin=Origin(text, "tight", notes=tuple(names), reason=text))


def no_states():
    return banded(from_table({}, accepting=[], symbols=[("a", 0), ("f", 2)]), encoding="biased")


def trained(kind, verdict="refuted"):
    """A random recurrent layer, with the first word on which it is wrong."""
    automaton = example("tomita4")
    provenance = Provenance(("It starts from zeros: 100% of $h_0$.",), empty_word=False)
    network = replace(random_network(automaton, kind), provenance=provenance)
    problem = Problem(automaton, network, "outputs", empty_word=False)
    if verdict == "undecided":
        origin = Origin(reason="the regions kept growing", closest=word_nodes("0010" * 40))
        return Certificate(verdict, problem, None, origin=origin)
    guesses = (Refutation(0.5, None, word_nodes(f"{k:b}")) for k in range(8, 99))
    found = (Certificate(verdict, problem, None, (), guess) for guess in guesses)
    return next(certificate for certificate in found if certificate.checked.valid)


SAMPLES = {
    "bands": lambda: banded(example("red_black")),
    "first-order": lambda: banded(example("type_checker"), 30.0, 10.0, "first-order"),
    "tiny-eps": lambda: banded(example("turnstile"), 60.0, 58.0),
    "hard-sigmoid": lambda: banded(example("boolean"), 4.0, 3.5, activation="hard-sigmoid"),
    "softsign": lambda: banded(example("tomita3"), 400.0, 100.0, "biased", "softsign"),
    "bracket": bracketed,
    "refuted-word": lambda: refuted(example("tomita5"), word_nodes(f"{3**400:b}")),
    "refuted-tree": lambda: refuted(example("boolean"), doubling(3)),
    "refuted-shared": lambda: refuted(example("boolean"), doubling(12)),
    "refuted-deep": lambda: refuted(example("boolean"), doubling(500)),
    "undecided": undecided,
    "argmax": supplied,
    "outputs": lambda: supplied("logistic"),
    "gru": lambda: trained("gru"),
    "lstm-undecided": lambda: trained("lstm", "undecided"),
    "no-states": no_states,
    "awkward-table": lambda: awkward(AWKWARD, words=False),
    "awkward-diagram": lambda: awkward(["\\x{", "é→Ж", "%#$"], words=True),
    "awkward-tiles": lambda: awkward(["\\x{", "]$&"], words=False),
}
