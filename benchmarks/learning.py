"""Refute the published networks beside random testing, and extract their automata beside AALpy.

Times are of the processor, on one thread. `verdicts` judges every extracted automaton, which takes
as long as networks.py does, so it runs only when named.
"""

import random
import sys
import time
from itertools import product
from pathlib import Path
from statistics import median

import harness
import numpy as np
from harness import Row
from networks import arguments, corpus, pytorch_layers, pytorch_model
from threadpoolctl import threadpool_limits

import symta
from symta.automata.operations import equivalent
from symta.interop.adopt import adopt
from symta.prover.extraction.driver import BUDGET, USUAL_STATES
from symta.prover.extraction.table import Table
from symta.prover.extraction.walks import likeness, settle

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

PATIENCE = 5  # Seconds that a baseline has for one network.
WORDS, LETTERS = 128, 100  # In a batch of random tests. Every prefix is tested too.


def published(*known):
    harness.corpus("networks")
    rows = [row for row in corpus() if not known or row["known"] in known]
    return rows[:: 10 if harness.quick else 1]


def timed(function, *given, **keywords):
    with threadpool_limits(1):
        start = time.process_time()
        return function(*given, **keywords), time.process_time() - start


def tables(automaton, letters):
    """The start state, the moves by state and letter, and each state's output."""
    automaton = symta.complete(automaton)
    states = np.arange(len(automaton.states))[:, None]
    moves = [automaton.step(automaton.symbols.index((a, 1)), states)[0] for a in letters]
    outputs = np.array(automaton.outputs)[automaton.state_outputs]
    return automaton.states.index(automaton.start), np.transpose(moves), outputs


def same_answers(first, second):
    """On every word but the empty one, on which the networks were not trained."""
    (p, moves, outputs), (q, other_moves, other_outputs) = first, second
    pairs = set(zip(moves[p], other_moves[q], strict=True))
    for p, q in (pending := list(pairs)):
        pending += (new := set(zip(moves[p], other_moves[q], strict=True)) - pairs)
        pairs |= new
    return all(outputs[p] == other_outputs[q] for p, q in pairs)


def fails_random_tests(model, truth, classes):
    (start, moves, outputs), rng = truth, np.random.default_rng(0)
    deadline = time.process_time() + PATIENCE
    while time.process_time() < deadline:
        words = rng.integers(moves.shape[1], size=(WORDS, LETTERS))
        states = np.full((LETTERS + 1, WORDS), start)
        for k, letters in enumerate(words.T):
            states[k + 1] = moves[states[k], letters]
        if (np.array(classes)[model(words).argmax(-1)] != outputs[states[1:].T]).any():
            return True
    return False


def refuting():
    """symta's time includes reading the file, shortening the counterexample, and the checker."""
    results = []
    for row in published("wrong"):
        (automaton, keywords), model = arguments(row), pytorch_model(row)
        certificate, ours = timed(symta.certify, automaton, **keywords)
        truth = tables(automaton, keywords["symbols"])
        found, theirs = timed(fails_random_tests, model, truth, keywords["outputs"])
        results.append((certificate.verdict == "refuted", ours, found, theirs))
    refuted, ours, found, theirs = map(np.array, zip(*results, strict=True))
    detail = f"median {median(ours):.2f} s, at most {max(ours):.1f} s"
    yield Row("Refuted by symta", sum(refuted), "networks", len(results), detail=detail)
    yield Row(f"Refuted by random tests in {PATIENCE} s", sum(found), "networks")
    yield Row("By random tests alone", sum(found & ~refuted), "networks", at_most=0)
    ratios, slow = theirs / ours, theirs > 1
    detail = f"{sum(slow)} networks; a lower bound for the {sum(~found)} that they never refute"
    yield Row("Where those need over 1 s", median(ratios[slow]), "times sooner", 10, detail=detail)
    if (late := slow & found).any():
        detail = f"{sum(late)} networks"
        yield Row(
            "Where they succeed after 1 s", median(ratios[late]), "times sooner", detail=detail
        )


def by_aalpy(row, letters, classes, empty):
    """L* with the random-walk oracle, both as they come. It is told the empty word's output."""
    import torch
    from aalpy.base import SUL
    from aalpy.learning_algs import run_Lstar
    from aalpy.oracles import RandomWalkEqOracle

    model, deadline = pytorch_layers(row), time.process_time() + PATIENCE
    one_hot = dict(zip(letters, torch.eye(len(letters))[:, None, None], strict=True))

    class Network(SUL):
        def pre(self):
            self.state = None

        def post(self):
            if time.process_time() > deadline:
                raise TimeoutError

        def step(self, letter):
            if letter is None:
                return empty
            output, self.state = model.rnn(one_hot[letter], self.state)
            return classes[model.fc(output).argmax()]

    random.seed(0)
    network = Network()
    try:
        with torch.inference_mode():
            oracle = RandomWalkEqOracle(letters, network)
            machine = run_Lstar(letters, network, oracle, "moore", print_level=0)
    except TimeoutError:
        return None
    number = {state: k for k, state in enumerate(machine.states)}
    moves = [[number[state.transitions[a]] for a in letters] for state in machine.states]
    return number[machine.initial_state], moves, [state.output for state in machine.states]


def by_symta(keywords):
    """The first automaton that `extract` judges."""
    table = Table(adopt(automaton=None, **keywords), USUAL_STATES, BUDGET)
    stages, settled = settle(table)
    return likeness(stages, USUAL_STATES, finest=settled)[0]


def words():
    """Both times include reading the file."""
    results = []
    for row in published():
        automaton, keywords = arguments(row)
        letters = keywords["symbols"]
        start, _, outputs = truth = tables(automaton, letters)
        theirs, slow = timed(by_aalpy, row, letters, keywords["outputs"], str(outputs[start]))
        ours, fast = timed(by_symta, keywords)
        true = [found and same_answers(found, truth) for found in (tables(ours, letters), theirs)]
        results.append((*map(bool, true), fast, slow))
    ours, theirs, fast, slow = map(np.array, zip(*results, strict=True))
    least = max(sum(theirs), 0.95 * len(results))
    detail = f"of {len(results)}; median {median(fast):.3f} s, at most {max(fast):.2f} s"
    yield Row("True automata, by symta", sum(ours), "networks", least, detail=detail)
    detail = f"median {median(slow):.2f} s; {sum(slow > PATIENCE)} stopped at {PATIENCE} s"
    yield Row("True automata, by AALpy", sum(theirs), "networks", detail=detail)
    ratios = (slow / fast)[ours & theirs]
    detail = f"the median; at least {min(ratios):.1f}"
    yield Row("Where both find it", median(ratios), "times sooner", 5, detail=detail)


def trees():
    from tests.prover.trained_trees import BOOLEAN, MODULO_3, trained

    for automaton in BOOLEAN, MODULO_3:
        names, results = {"symbols": automaton.symbols, "outputs": automaton.outputs}, []
        for seed, (kind, units) in enumerate(product(("tanh", "lstm"), (8, 16, 32))):
            model = trained(automaton, kind, units, seed)
            results.append(timed(symta.extract, (model.cell, model.head), **names))
        true = sum(equivalent(found.automaton, automaton) for found, _ in results)
        yield Row(f"Recovered: {automaton.name}", true, "networks", 6, detail=tally(results))


def verdicts():
    results, true = [], 0
    for row in published():
        automaton, keywords = arguments(row)
        results.append(timed(symta.extract, **keywords))
        pair = automaton, results[-1][0].automaton
        true += same_answers(*(tables(each, keywords["symbols"]) for each in pair))
    yield Row("True automata", true, "networks", 0.95 * len(results), detail=tally(results))
    yield Row("The longest", max(seconds for _, seconds in results), "s", at_most=90)


def tally(results):
    found = [certificate.verdict for certificate, _ in results]
    counts = ", ".join(f"{found.count(verdict)} {verdict}" for verdict in sorted(set(found)))
    return f"{counts}; at most {max(seconds for _, seconds in results):.1f} s"


if __name__ == "__main__":
    harness.main(__doc__, refuting, words, trees, *[verdicts] * ("verdicts" in sys.argv))
