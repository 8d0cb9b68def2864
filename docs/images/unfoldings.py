"""Draw the pictures of docs/unfoldings.md: `python docs/images/unfoldings.py`.

Nodes, links and names come from the real unfoldings. Only the places are given here, as complex
numbers, in the order in which the nodes are built.
"""

from html import escape
from pathlib import Path

import numpy as np

from symta.unfold import Builder, Graph, inner, outer, readouts, sets
from symta.unfold.unfolding import BOUNDARY, DIVIDE, SUM

UNIT, RADIUS = 44, 7
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
RING = Graph.from_edges(5, [(0, 1), (1, 2), (2, 3), (3, 0), (2, 4)])
RING_PLACES = np.array([0, 0.8 + 0.5j, 2.4 + 0.3j, 1.5 - 0.2j, 3.6 + 0.3j])
PARENTS = [None, 0, 0, 1, 1]


def row(count, height, start=0.0, step=1.0):
    return start + step * np.arange(count) + 1j * height


def plane(height, start=0.0):
    """A 3 x 3 grid seen at a slant."""
    return np.concatenate([row(3, height + 0.45 * k, start + 0.3 * k, 0.9) for k in range(3)])


def data(builder, *shape):
    return builder.inputs(np.zeros((*shape, 1)))


def chain(b):
    b.apply("output", inner.chain(b, data(b, 5)))
    return [row(5, 0), row(5, 1), row(5, 2)]


def bidirectional(b):
    inner.bidirectional(b, data(b, 4))
    places = [row(4, 0, 0, 1.3), row(4, 0.9, -0.4, 1.3), row(4, 1.7, 0.4, 1.3)[::-1]]
    return [*places, row(4, 2.6, 0, 1.3)]


def tree(b):
    return crawled(b, inner.tree(b, data(b, 5), PARENTS), [2.4 + 2j, 1.2 + 1j, 3.6 + 1j, 0, 2.4])


def dag(b):
    graph = Graph.from_edges(5, [(0, 1), (0, 2), (1, 3), (2, 3), (4, 2)], directed=True)
    return crawled(b, inner.dag(b, data(b, 5), graph), [1.4, 1j, 2.8 + 1j, 1.4 + 2j, 4.2])


def rooted(b):
    inner.rooted(b, data(b, 5), RING, [4])
    places = np.array([1j, 1.4 + 2j, 2.8 + 1j, 1.4, 4.2 + 1j])
    return [places - 0.75j, places[[below[0] for _, below in b.finish([]).dag.nodes()[5:]]]]


def crawled(b, states, places):
    return [np.array(places) - 0.75j, np.array(places)[np.argsort(states)]]


def grid(b):
    inner.grid(b, data(b, 3, 3))
    turns = [np.s_[::i, ::j] for i in (1, -1) for j in (1, -1)]
    sweeps = [plane(1.8, 2.9 * k).reshape(3, 3)[turn].ravel() for k, turn in enumerate(turns)]
    return [plane(0, 4.35), *sweeps, plane(3.6, 4.35)]


def outer_sequence(b):
    readouts.taper(b, outer.lattice(b, data(b, 4), 2, shared=False)[-1])
    return [*(row(4, k, 0, 1.2) for k in range(3)), row(2, 2.8, 0.6, 2.4), row(1, 3.6, 1.8)]


def outer_grid(b):
    outer.lattice(b, data(b, 3, 3), 2)
    return [plane(1.6 * k, 0.35 * k) for k in range(3)]


def outer_graph(b):
    readouts.total(b, outer.layers(b, data(b, 5), RING, 2)[-1])
    return [*(RING_PLACES + 1.5j * k for k in range(3)), row(1, 4.3, 1.7)]


def outer_edges(b):
    outer.layers(b, outer.onto_edges(b, data(b, 5), RING, ordered=False), RING.line_graph(), 1)
    middles = RING_PLACES[RING.edges].mean(axis=1)
    return [RING_PLACES, middles + 1.4j, middles + 3j]


def set_nodes(b):
    readouts.total(b, sets.layers(b, data(b, 3)))
    pairs = [row(6, 1, 0, 0.8), row(3, 1.8, 0.4, 1.6)]
    return [row(3, 0, 0.4, 1.6), *pairs, row(3, 2.8, 0.4, 1.6), row(1, 3.6, 2)]


def set_edges(b):
    readouts.total(b, sets.layers(b, data(b, 4), "edge", ordered=False))
    return [row(4, 0, 0.2, 1.2), row(6, 1.2, 0, 0.8), row(6, 2.6, 0, 0.8), row(1, 3.6, 2)]


PICTURES = (
    *(chain, bidirectional, tree, dag, rooted, grid),
    *(outer_sequence, outer_grid, outer_graph, outer_edges, set_nodes, set_edges),
)


def clutters(picture, nodes, parent, child):
    """Over a grid, links between planes are drawn for the middle position alone."""
    crossing = picture is outer_grid or nodes[parent][0] != nodes[child][0]
    position = (parent - 10) % 9  # After nine inputs and the boundary.
    return picture in (grid, outer_grid) and crossing and position != 4


def draw(picture):
    builder = Builder()
    places = UNIT * np.concatenate(picture(builder)).conj()
    places += complex(16 - places.real.min(), 16 - places.imag.min())
    nodes = builder.finish([]).dag.nodes()
    at = dict(
        zip((v for v, (name, _) in enumerate(nodes) if name != BOUNDARY), places, strict=True)
    )
    labels = {v: "sum" if nodes[v][0].startswith((SUM, DIVIDE)) else nodes[v][0] for v in at}
    fills, unused = {"input": "#fff", "sum": "#444"}, iter(COLOURS)
    fills = {name: fills.get(name) or next(unused) for name in dict.fromkeys(labels.values())}

    def circle(z, name):
        return f'<circle cx="{z.real:.0f}" cy="{z.imag:.0f}" r="{RADIUS}" fill="{fills[name]}"/>'

    def arrow(start, end):
        gap = (end - start) / abs(end - start) * (RADIUS + 1)
        ends = " ".join(f"{z.real:.0f} {z.imag:.0f}" for z in (start + gap, end - gap))
        return f'<path d="M{ends}"/>'

    arrows = [
        arrow(at[child], at[v])
        for v in at
        for child in nodes[v][1]
        if child in at and not clutters(picture, nodes, v, child)
    ]
    left = places.real.max() + 34
    keys = {name: complex(left, 16 + 20 * k) for k, name in enumerate(reversed(fills))}
    width, height = left + 88, places.imag.max() + 16
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        'font-family="sans-serif" font-size="12">',
        '<marker id="tip" markerWidth="6" markerHeight="5" refX="6" refY="2.5" orient="auto">'
        '<path d="M0 0 6 2.5 0 5z" fill="#777"/></marker>',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<g stroke="#777" marker-end="url(#tip)">{"".join(arrows)}</g>',
        f'<g stroke="#222">{"".join(circle(at[v], labels[v]) for v in at)}',
        f"{''.join(circle(z, name) for name, z in keys.items())}</g>",
        *(
            f'<text x="{z.real + 12:.0f}" y="{z.imag + 4:.0f}">{escape(name)}</text>'
            for name, z in keys.items()
        ),
        "</svg>\n",
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    for picture in PICTURES:
        name = f"unfold-{picture.__name__.replace('_', '-')}.svg"
        Path(__file__).with_name(name).write_text(draw(picture), encoding="utf-8")
