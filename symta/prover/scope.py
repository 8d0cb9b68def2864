"""Which claim fits a user's own network: all of its units, or its outputs alone."""

from math import inf

from symta.automata.machine import UNDEFINED, Automaton
from symta.automata.operations import complete
from symta.automata.splitting import split_state_names
from symta.certificates.model import Problem
from symta.checker.operations import ARGMAX
from symta.checker.schema import Scope
from symta.encodings.threshold import with_explicit_sink
from symta.errors import InputError
from symta.limits import MAX_FIRST_ORDER_UNITS
from symta.networks.weights import FirstOrderNetwork, GraphNetwork, HighOrderNetwork, Network
from symta.prover.one_hot.bounds.tuples import states_of
from symta.prover.refute.beam import Beam
from symta.prover.refute.vectors import Stepper

ONE_HOT_SHARE, SAMPLED_SYMBOLS = 0.75, 512


def problem_for(automaton: Automaton, network: Network, claim: Scope | None) -> Problem:
    """By default, all units are claimed if they bear the states' names and act as those states."""
    one_hot = None if claim == "outputs" else _one_hot(automaton, network)
    if claim == "all-units" and one_hot is None:
        raise InputError(
            "a claim about all units needs sigmoid units named after the automaton's states "
            "(or, in a first-order network, after its rules)"
        )
    if one_hot is not None and (claim == "all-units" or _acts_one_hot(one_hot)):
        return one_hot
    empty_word = network.provenance.empty_word
    if automaton.kind == "mealy" and not isinstance(network, HighOrderNetwork):
        automaton = with_explicit_sink(automaton, MAX_FIRST_ORDER_UNITS)
        return Problem(automaton, network, "outputs", "rules", empty_word)
    automaton = complete(automaton) if automaton.kind == "acceptor" else automaton
    return Problem(automaton, network, "outputs", "states", empty_word)


def _one_hot(automaton: Automaton, network: Network) -> Problem | None:
    if isinstance(network, GraphNetwork):
        return None
    if isinstance(network, FirstOrderNetwork):
        if network.activation == "signed-tanh" or network.readout == ARGMAX:
            return None
        n = len(network.states)
        if automaton.sink != UNDEFINED and n > automaton.rule_count:
            automaton = with_explicit_sink(automaton, MAX_FIRST_ORDER_UNITS)
        by_rule = automaton.sink == UNDEFINED and n == automaton.rule_count
        if by_rule and network.states == split_state_names(automaton):
            return Problem(automaton, network, labelling="rules")
        if automaton.kind == "mealy":
            return None
    for candidate in (automaton, complete(automaton)):
        if network.states == candidate.states:
            return Problem(candidate, network)
    return None


def _acts_one_hot(problem: Problem) -> bool:
    """A network trained from scratch may borrow the names without using one unit a state."""
    stepper, symbols = Stepper(problem), problem.automaton.symbols
    stepper.symbols = sorted(stepper.symbols, key=lambda k: symbols[k].rank > 0)[:SAMPLED_SYMBOLS]
    beam = Beam(stepper)
    next(beam.failures(-inf, budget=0, height=2), None)
    members = beam.first_members()
    if not members.x.size:
        return True
    return (states_of(problem, members.x.argmax(axis=1)) == members.states).mean() >= ONE_HOT_SHARE
