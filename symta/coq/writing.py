"""A certificate as Coq data. theories/Stored.v says what the data mean.

Only numbers and fixed words are written: none of the certificate's names or other text.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from symta.checker import schema
from symta.checker.architectures import FirstOrder, HighOrder
from symta.checker.operations import ProductWeights

ACTIVATIONS = {
    "logistic": "Logistic",
    "tanh": "Tanh",
    "arctan": "Arctan",
    "softsign": "Softsign",
    "hard-sigmoid": "HardSigmoid",
}
CHUNK = 200  # Coq's parser recurses once for each item of a list.
NETWORK, AUTOMATON = "(network_of certificate)", "(automaton_of certificate)"
PREAMBLE = """From Coq Require Import Floats List NArith Reals.
From Symta Require Import Checker.
Import ListNotations.
Open Scope N_scope.
"""


def obstacle(record: schema.Certificate) -> str | None:
    """What keeps Statement.v from expressing this certificate's claims, if anything does."""
    network = record.network
    if not isinstance(network, HighOrder | FirstOrder):
        return "the network is not of the paper's two architectures"
    if record.scope != "all-units":
        return "the claim is about the outputs alone"
    if network.readout != network.activation or network.activation not in ACTIVATIONS:
        return "the state and output units do not have one sigmoid"
    if isinstance(network, FirstOrder) and any(len(w.biases) != 1 for w in network.ranked_weights):
        return "the units do not have one bias each"
    return None


def covers(record: schema.Certificate, proof: schema.Proof, claim: schema.Claim) -> bool:
    known = isinstance(proof.invariant, schema.Bands | schema.Boxes) and proof.height is None
    return known and claim.arithmetic == "real" and obstacle(record) is None


def theorems(record: schema.Certificate) -> str:
    """A file with one theorem for each claim that Coq covers, and one for the counterexample."""
    file, numbers = File(record), count(1)
    for proof in record.proofs:
        for claim in (claim for claim in proof.claims if covers(record, proof, claim)):
            invariant = file.define("invariant", file.invariant(proof.invariant))
            sizes = eps, r_w, r_a = claim.eps, claim.weight_radius, claim.activation_radius
            file.theorem(
                f"claim_{next(numbers)}",
                f"eps = {eps}; radii {r_w} for the weights and {r_a} for the noise",
                f"simulates {NETWORK} {AUTOMATON}\n    {' '.join(map(real, sizes))}",
                f"(check_sound certificate {invariant} {exact(proof.margin)})",
            )
    if (refutation := record.refutation) is not None:
        network, lemma = NETWORK, "refutation_sound"
        if refutation.gain and record.gain:
            network = f"(scaled ({real(refutation.gain)} / {real(record.gain)}) {NETWORK})"
            lemma = "bracket_sound"
        tree = f"(root (trees_of {file.nodes(refutation.nodes)}))"
        statement = f"fails_on {network} {AUTOMATON}\n    {real(refutation.eps)} {tree}"
        file.theorem("counterexample", f"eps = {refutation.eps}", statement, lemma)
    return file.text


def real(number: float) -> str:
    return f"(real {exact(number)})"


def exact(number: float) -> str:
    digits, exponent = float(number).hex().split("p")
    return f"({digits.rstrip('0').rstrip('.')}p{exponent})%float"


class File:
    """Defines `certificate`. Whatever occurs twice is defined once, since Coq reads slowly."""

    def __init__(self, record: schema.Certificate) -> None:
        self.lines, self.names = [PREAMBLE], dict[tuple[str, str], str]()
        self.record, automaton, network = record, record.automaton, record.network
        assert isinstance(network, HighOrder | FirstOrder)
        self.high_order, self.n = isinstance(network, HighOrder), len(network.states)
        self.moves = [self._move(q, q, y) for q, y in enumerate(automaton.state_outputs.tolist())]
        sink = f"(Some {self.moves[automaton.sink]})" if automaton.sink >= 0 else "None"
        rules = self._rules()
        if isinstance(network, HighOrder):
            order, (own, shared) = "HighOrder", self._high_order(network)
        else:
            order, (own, shared) = "FirstOrder", self._first_order(network)
        symbols = [
            self.define("symbol", f"Symbol {rank} {table} {weights}")
            for (_, rank), table, weights in zip(automaton.symbols, rules, own, strict=True)
        ]
        fields = [order, ACTIVATIONS[network.activation], str(self.n), str(len(automaton.outputs))]
        fields += [self.listed("symbol", symbols), sink, *shared]
        self.lines.append(f"Definition certificate := Stored {' '.join(fields)}.")

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n"

    def theorem(self, name: str, remark: str, statement: str, lemma: str) -> None:
        self.lines.append(
            f"\n(* {remark}. *)\nTheorem {name} :\n  {statement}.\n"
            f"Proof.\n  apply {lemma}.\n  vm_cast_no_check (eq_refl true).\nQed."
        )

    def define(self, kind: str, term: str) -> str:
        if (kind, term) not in self.names:
            name = self.names[kind, term] = f"{kind[0]}{len(self.names)}"
            self.lines.append(f"Definition {name} : {kind} := {term}.")
        return self.names[kind, term]

    def listed(self, kind: str, items: Sequence[str]) -> str:
        if len(items) > CHUNK:
            parts = [self.listed(kind, items[i : i + CHUNK]) for i in range(0, len(items), CHUNK)]
            return self.define(f"list ({kind})", f"concat {self.listed(f'list ({kind})', parts)}")
        return self.define(f"list ({kind})", f"[{'; '.join(items)}]")

    def floats(self, numbers: Iterable[float]) -> str:
        return self.listed("float", [exact(number) for number in numbers])

    def table(self, kind: str, entries: Iterable[tuple[Iterable[int], str]]) -> str:
        items = [f"([{'; '.join(map(str, key))}], {value})" for key, value in entries]
        return self.listed(f"list N * {kind}", items)

    def sparse(self, entries: Iterable[tuple[Iterable[int], float]]) -> str:
        return self.table("float", ((key, exact(value)) for key, value in entries if value))

    def nodes(self, nodes: schema.Nodes) -> str:
        number = {symbol: f for f, symbol in enumerate(self.record.automaton.symbols)}
        items = [
            f"({number[name, len(children)]}, [{'; '.join(str(k - 1 - c) for c in children)}])"
            for k, (name, children) in enumerate(nodes)
        ]
        return self.listed("N * list N", items[::-1])

    def invariant(self, found: Any) -> str:
        """Only a hint: whatever is written here, the theorem is about `certificate` alone."""
        automaton = self.record.automaton
        labels = [self._move(q, q, -1) for q in range(self.n)] if self.high_order else self.moves
        labels = [*(f"(Some {move})" for move in labels), "None"]
        if isinstance(found, schema.Bands):
            pairs = zip(automaton.symbols, automaton.rules, strict=True)
            partial = any(len(r.targets) < len(automaton.states) ** m for (_, m), r in pairs)
            reached = self.listed(
                "option move", labels[: self.n + (partial and automaton.sink < 0)]
            )
            return f"Bands {exact(found.floor)} {self.floats(found.caps)} {reached}"
        boxes = []
        for region in found.regions:
            pair = "None"
            if region.pair is not None:
                pair = f"(Some ({exact(min(region.pair[0], 0))}, {exact(max(region.pair[1], 0))}))"
            ends = f"{self.floats(region.low)} {self.floats(region.high)}"
            boxes.append(f"Box {labels[region.label]} {ends} {pair}")
        partner = found.partner if any(region.pair for region in found.regions) else self.n
        closed = "true" if found.closed_form else "false"
        return f"Boxes {partner} {self.floats(found.cuts)} {closed} {self.listed('box', boxes)}"

    @staticmethod
    def _move(state: int, unit: int, output: int) -> str:
        return f"(Move {state} {unit} {f'(Some {output})' if output >= 0 else 'None'})"

    def _rules(self) -> list[str]:
        """Each symbol's table. With a unit for each rule, `moves` becomes one for each rule too."""
        by_rule, numbers, every, tables = self.record.labelling == "rules", count(), [], []
        for rules in self.record.automaton.rules:
            results = zip(rules.targets.tolist(), rules.outputs.tolist(), strict=True)
            moves = [self._move(q, next(numbers) if by_rule else q, y) for q, y in results]
            tables.append(self.table("move", zip(rules.children.tolist(), moves, strict=True)))
            every += moves
        if by_rule:
            self.moves = every
        return tables

    def _high_order(self, network: HighOrder) -> tuple[list[str], list[str]]:
        n, ranked = self.n, network.biases.items()
        biases = [
            self.sparse(((m, i), b) for m, row in ranked for i, b in enumerate(row[layer]))
            for layer in (slice(n), slice(n, None))
        ]
        return [self._rows(w) for w in network.weights], [*biases, "[] [] []"]

    def _rows(self, w: ProductWeights) -> str:
        listed, tuples = defaultdict(list), w.tuples.tolist()
        for row, unit, value in zip(w.rows, w.units.tolist(), w.values, strict=True):
            listed[unit].append((tuples[row], exact(value)))
        rows = [
            self.define("row", f"Row {exact(usual)} {self.table('float', listed[unit])}")
            for unit, usual in enumerate(w.default)
        ]
        return f"{self.listed('row', rows[: self.n])} {self.listed('row', rows[self.n :])} []"

    def _first_order(self, network: FirstOrder) -> tuple[list[str], list[str]]:
        def vector(row: Any) -> str:
            return self.sparse(((j,), row[j]) for j in row.nonzero()[0])

        children = defaultdict(list)
        for w in network.ranked_weights:
            for p, i, pool, value in zip(w.positions, w.units, w.pools, w.values, strict=True):
                children[w.rank, p, i].append(((pool,), value))
        ranked, read = network.weights.items(), enumerate(network.output_weights)
        return [f"[] [] {vector(row)}" for row in network.label_weights], [
            self.sparse(((m, i), b) for m, w in ranked for i, b in enumerate(w.biases[0])),
            self.sparse(((0, i), b) for i, b in enumerate(network.output_biases)),
            self.listed("N", [str(pool) for pool in network.pool_of]),
            self.table("table float", ((key, self.sparse(row)) for key, row in children.items())),
            self.table("table float", (((i,), vector(row)) for i, row in read)),
        ]
