"""How a certificate shows itself in a notebook."""

from collections.abc import Iterator
from html import escape
from typing import Any

import numpy as np

from symta.automata.machine import Automaton
from symta.certificates.display.equations import Equations
from symta.certificates.display.inputs import PLAIN, show
from symta.certificates.display.portrait import Portrait, portrait
from symta.checker.statement import claimed, rounded_up, runtime_assumptions, tolerance
from symta.checker.verify import Result
from symta.networks.weights import Network, by_argmax
from symta.text import counted, listed, shortened

COLOURS = {"proved": "#1a7f37", "refuted": "#cf222e", "undecided": "#9a6700"}
LONGEST_TEXT = 1200
SIDES = np.array([400, 260])  # Of the picture, in pixels.
# It keeps MathJax from typesetting names that hold dollar signs.
_AS_TEXT = '<div class="tex2jax_ignore mathjax_ignore">{}</div>'.format


def html(checked: Result, automaton: Automaton, network: Network, summary: dict[str, Any]) -> str:
    """The verdict and the claims are those that the checker has confirmed."""
    if not (checked.valid and checked.verdict and checked.certificate):
        return _AS_TEXT(f"<b>does not check</b>: {_text(str(checked.reason))}")
    sentences = claimed(checked.certificate, checked.wrong_unit)
    sentences += runtime_assumptions(checked.certificate)
    cell = 'style="text-align:left"'
    rows = (
        f"<tr><th {cell}>{heading}</th><td {cell}>{_text(text)}</td></tr>"
        for heading, text in _facts(automaton, network, summary)
        if text
    )
    page = _AS_TEXT(
        f'<b style="color:{COLOURS[checked.verdict]}">{checked.verdict}</b>: '
        f"<b>{_text(automaton.name)}</b><ul>{''.join(f'<li>{_text(s)}</li>' for s in sentences)}"
        f"</ul><table>{''.join(rows)}</table><div>{automaton.as_svg()}</div>"
    )
    if summary["claim"] != "outputs":
        return page
    drawn = portrait(automaton, network, summary["counterexample"] or summary["closest"])
    equations = "".join(_equations(network))
    page += _AS_TEXT(_svg(drawn)) if drawn else ""
    return f"{page}<details><summary>The network's equations</summary>{equations}</details>"


def _facts(
    automaton: Automaton, network: Network, summary: dict[str, Any]
) -> Iterator[tuple[str, str | None]]:
    method = filter(None, (summary["encoding"], summary["scaling"], network.activation))
    yield "Automaton", automaton.description
    yield "Network", ", ".join([*method, counted(len(network.states), "state unit")])
    yield "Largest weight", rounded_up(summary["max_weight"])
    if summary["gain"] is not None and summary["claim"] == "all-units":
        yield "Gain", repr(summary["gain"])
        yield "The paper's gain", summary["paper_gain"] and f"{summary['paper_gain']:.2f}"
    if not by_argmax(network):
        for heading, key in ("Tolerance", "eps"), (f"Tolerance in {summary['dtype']}", "float_eps"):
            yield heading, summary[key] and tolerance(summary[key])
    yield from (("Assumed", sentence) for sentence in summary["assumed"])
    for heading, key in ("Counterexample", "counterexample"), ("Closest input", "closest"):
        yield heading, summary[key] and show(summary[key], automaton.words, PLAIN).text
    yield "Expected output", summary["expected"]
    logits = zip(summary["outputs"], summary["logits"] or (), strict=False)
    sizes = [f"{y}: {'overflow' if z is None else f'{z:.4g}'}" for y, z in logits]
    yield "Logits", listed(sizes, 12)
    yield "Reason", summary["reason"]
    yield "Notes", "; ".join(summary["notes"])


def _equations(network: Network) -> Iterator[str]:
    equations, outputs = Equations(network.graph, network.symbols), network.outputs

    def displayed(lines: list[str]) -> str:
        return "".join(rf"<div>\({escape(line)}\)</div>" for line in lines)

    for block in equations.cells:
        numbered = [f"{f} {numbers or ''}".strip() for f, numbers in block.symbols]
        yield _AS_TEXT(f"<b>The next state, under {escape(listed(numbered))}</b>")
        yield displayed(block.lines)
    yield _AS_TEXT(f"<b>The logits of {escape(listed(outputs))}</b>")
    yield f"{displayed(equations.head)}<b>The arrays</b>"
    for sign, arrays in equations.arrays.items():
        names = _AS_TEXT(escape(listed(arrays)))
        yield rf'<div style="display:flex;gap:1em">\({sign}\){names}</div>'


def _svg(drawn: Portrait) -> str:
    low, high = drawn.points.min(axis=0), drawn.points.max(axis=0)

    def places(points: Any) -> list[tuple[int, int]]:
        shares = (points - low) / np.maximum(high - low, 1e-9 * (high - low).max())
        return list(map(tuple, (10 + abs([0, 1] - shares) * SIDES).astype(int).tolist()))

    marks = []
    for row, (state, colour, points) in enumerate(drawn.clouds, 1):
        dots = "".join(f'<circle cx="{x}" cy="{y}" r="3"/>' for x, y in set(places(points)))
        key = f'<text x="435" y="{18 * row}">● {escape(shortened(state or "others", 20))}</text>'
        marks.append(f'<g fill="#{colour}">{dots}{key}</g>')
    if path := places(drawn.path):
        line, (x, y) = " ".join(f"{x},{y}" for x, y in path), path[-1]
        ring = f'<circle cx="{x}" cy="{y}" r="8" stroke-width="2"/>'
        marks.append(f'<g fill="none" stroke="currentColor"><polyline points="{line}"/>{ring}</g>')
    return (
        f'<svg width="620" height="280" font-size="13">{"".join(marks)}</svg><p>A sample of the '
        f"reachable states by the automaton's state, on two axes that carry {drawn.explained:.0%} "
        f"of their variance.{' The path of the input above ends in the ring.' * bool(path)}</p>"
    )


def _text(text: str) -> str:
    return escape(shortened(text, LONGEST_TEXT))
