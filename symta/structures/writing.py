"""An input as text that the reader takes back."""

import json

from symta.structures.dag import Dag
from symta.structures.vocabulary import quoted

_MOST_REPEATED = 1000  # Nodes that unfolding a DAG's shared subtrees may add to its term.


def as_text(dag: Dag, *, words: bool = False, root: int = 0) -> str:
    """Input number `root` as a word or a term, or as a JSON node list if it shares too much."""
    nodes = dag.rooted_at(int(dag.roots[root])).nodes()
    if words:
        return " ".join(quoted(name, letter=True) for name, below in nodes if below)
    limit, sizes = len(nodes) + _MOST_REPEATED, list[int]()
    for _, below in nodes:
        sizes.append(min(1 + sum(sizes[child] for child in below), limit))
    if sizes[-1] == limit:
        return json.dumps(nodes, separators=(",", ":"))
    pieces, stack = [], list[int | str]([len(nodes) - 1])
    while stack:
        if isinstance(item := stack.pop(), str):
            pieces.append(item)
            continue
        name, below = nodes[item]
        pieces.append(quoted(name))
        stack += [")"] * bool(below)
        for k in reversed(range(len(below))):
            stack += [below[k], "," if k else "("]
    return "".join(pieces)
