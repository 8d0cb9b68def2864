"""Brute-force answers about small automata, found from every tuple of states."""

from itertools import product

from tests.random_automata import reference_run


def stepper(automaton):
    """A function from a symbol's name and child states to the state and the output label."""
    labels = [*automaton.outputs, "reject" if automaton.kind == "acceptor" else None]
    table = {
        (symbol.name, *children): (target, labels[output])
        for symbol, rules in zip(automaton.symbols, automaton.rules, strict=True)
        for children, target, output in zip(
            rules.children.tolist(), rules.targets.tolist(), rules.outputs.tolist(), strict=True
        )
    }
    no_rule = automaton.sink, labels[automaton.sink_output]
    return lambda name, children: table.get((name, *children), no_rule)


def subset_stepper(nfa):
    """The same for a nondeterministic acceptor, whose states are then sets."""

    tables = {symbol: table[:, :-2].tolist() for symbol, table in nfa.tables.items()}

    def step(name, children):
        reached = {
            target
            for *below, target in tables[name, len(children)]
            if all(q in subset for q, subset in zip(below, children, strict=True))
        }
        while more := {q for p, q in tables[None, 1] if p in reached} - reached:
            reached |= more
        return frozenset(reached), "accept" if nfa.final[list(reached)].any() else "reject"

    return step


def agree(symbols, first, second):
    """Do two steppers give the same output on every tree?"""
    pairs, size = set(), -1
    while size < len(pairs):
        size = len(pairs)
        for name, rank in symbols:
            for below in product(list(pairs), repeat=rank):
                p, x = first(name, [pair[0] for pair in below])
                q, y = second(name, [pair[1] for pair in below])
                if x != y:
                    return False
                pairs.add((p, q))
    return True


def same_outputs(a, b):
    return agree({*a.symbols, *b.symbols}, stepper(a), stepper(b))


def reached_states(automaton):
    step, found, size = stepper(automaton), set(), -1
    while size < len(found):
        size = len(found)
        for name, rank in automaton.symbols:
            found |= {step(name, below)[0] for below in product(list(found), repeat=rank)}
    return found


def is_minimal(automaton):
    """Is every state reached, and told apart from every other by some context?

    A missing rule counts as a state, except against the one state that may have no use but to be
    the start or the target of a Mealy machine's rules.
    """
    step, states = stepper(automaton), sorted({*range(len(automaton.states)), automaton.sink})
    if not reached_states(automaton) >= set(states) - {automaton.sink}:
        return False
    own = [*automaton.state_outputs.tolist(), 1 if automaton.kind == "acceptor" else -1]
    apart, size = {(p, q) for p in states for q in states if own[p] != own[q]}, -1
    while size < len(apart):
        size = len(apart)
        for (name, rank), p, q in product(automaton.symbols, states, states):
            for i, rest in product(range(rank), product(states, repeat=max(rank - 1, 0))):
                (r, x), (s, y) = (step(name, [*rest[:i], z, *rest[i:]]) for z in (p, q))
                if x != y or (r, s) in apart:
                    apart.add((p, q))
    alike = {(p, q) for p in states for q in states if p < q} - apart
    if automaton.kind == "mealy" or (automaton.words and automaton.rule_count == 1):
        alike = {pair for pair in alike if automaton.sink not in pair}
    return not alike


def labels_along(automaton, nodes):
    labels = [*automaton.outputs, "reject" if automaton.kind == "acceptor" else None]
    return [labels[output] for _, output in reference_run(automaton, nodes)]
