"""Seeded random automata and trees, and a reference run that shares no code with symta's.

A tree is a node list `[(symbol name, [child indices]), ...]`, children first and root last, which
is what `Dag.from_nodes` takes.
"""

import itertools
import random

from symta.automata.build import from_table, from_word_table
from symta.structures.symbol import START

KINDS = ("acceptor", "mealy", "moore")


def random_automaton(
    seed, kind="acceptor", states=3, ranks=(0, 0, 1, 2), density=1.0, words=False, outputs=3
):
    """One symbol for each of `ranks` (one letter each, for words); `density` of tuples get a rule.

    The first leaf always has a rule. Unreachable and equivalent states are left in.
    """
    rng = random.Random(seed)
    names = [f"q{k}" for k in range(states)]
    labels = [f"y{k}" for k in range(outputs)]
    options = {"name": f"random{seed}", "states": names}
    if kind == "acceptor":
        options["accepting"] = [q for q in names if rng.random() < 0.5]
    else:
        options["outputs"] = labels
    if kind == "moore":
        options["state_outputs"] = {q: rng.choice(labels) for q in names}

    def result():
        return (rng.choice(names), rng.choice(labels)) if kind == "mealy" else rng.choice(names)

    if words:
        letters = [f"a{k}" for k in range(len(ranks))]
        moves = {(q, a): result() for q in names for a in letters if rng.random() < density}
        return from_word_table(names[0], moves, letters=letters, **options)
    symbols = [(f"f{k}", rank) for k, rank in enumerate(ranks)]
    rules = {(name,): result() for name, rank in symbols if rank == 0}
    rules = dict(itertools.islice(rules.items(), 1))
    for name, rank in symbols:
        for children in itertools.product(names, repeat=rank):
            if rng.random() < density:
                rules[name, *children] = result()
    return from_table(rules, symbols=symbols, **options)


def varied_automaton(seed, kind=None, max_rank=5):
    """A small automaton whose kind, size, ranks, density and shape all depend on the seed."""
    rng = random.Random(f"varied {seed}")
    rank = rng.randint(0, max_rank)
    return random_automaton(
        seed,
        kind=kind or rng.choice(KINDS),
        states=rng.randint(1, 5 if rank <= 2 else 3),
        ranks=(0, 0, rank, rng.randint(0, rank)),
        density=rng.choice([1.0, 0.9, 0.5]),
        words=rank == 1 and rng.random() < 0.6,
    )


def random_tree(automaton, seed, size=12):
    """A tree of roughly `size` nodes over the alphabet; for a word automaton, a word."""
    rng = random.Random(seed)
    leaves = [symbol for symbol in automaton.symbols if symbol.rank == 0]
    inner = [symbol for symbol in automaton.symbols if symbol.rank > 0]
    prefix, holes = [], 1
    while holes:
        grow = inner and len(prefix) + holes < size and (holes == 1 or rng.random() < 0.6)
        prefix.append(rng.choice(inner if grow else leaves))
        holes += prefix[-1].rank - 1
    nodes, stack = [], []
    for name, rank in reversed(prefix):
        nodes.append((name, [stack.pop() for _ in range(rank)]))
        stack.append(len(nodes) - 1)
    return nodes


def random_trees(automaton, seed, count=20, size=12):
    """Trees of all sizes up to about `size`."""
    rng = random.Random(seed)
    return [random_tree(automaton, rng.random(), rng.randint(1, size)) for _ in range(count)]


def word_nodes(letters):
    return [(START.name, []), *((letter, [k]) for k, letter in enumerate(letters))]


def reference_run(automaton, nodes):
    """The pair (state, output) at each node, by number; -1 where there is none."""
    table = {
        (symbol.name, *children): (target, output)
        for symbol, rules in zip(automaton.symbols, automaton.rules, strict=True)
        for children, target, output in zip(
            rules.children.tolist(), rules.targets.tolist(), rules.outputs.tolist(), strict=True
        )
    }
    sink = automaton.sink
    no_rule = (sink, int(automaton.state_outputs[sink]) if sink >= 0 else -1)
    run = []
    for name, children in nodes:
        run.append(table.get((name, *(run[child][0] for child in children)), no_rule))
    return run


def reference_output(automaton, nodes):
    """The label at the root: `accept`, `reject`, an output, or None where there is none."""
    output = reference_run(automaton, nodes)[-1][1]
    if output >= 0:
        return automaton.outputs[output]
    return "reject" if automaton.kind == "acceptor" else None
