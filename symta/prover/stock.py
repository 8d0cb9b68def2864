"""Build a stock PyTorch layer for a word automaton, and prove it as a trained one is proved."""

from math import log

from symta.arrays import Floats
from symta.automata.machine import Automaton
from symta.automata.operations import complete
from symta.certificates.model import Certificate, Origin
from symta.checker.arithmetics import ROUNDING
from symta.encodings.stock import StockEncoding, stock_network
from symta.errors import InputError
from symta.prover.learned.search import LearnedSearch
from symta.prover.one_hot.search.gain import Progress
from symta.prover.options import DEFAULT_EPS, Options
from symta.prover.precision import PRECISIONS
from symta.prover.scope import problem_for

_ROOMS = (0.125, 0.5, 1.0, 2.0, 4.0)  # In a unit's input, for rounding and disturbed weights.
_ADVICE = (
    "no weights of this layer were found that bear so much rounding or disturbance; "
    "try dtype float32, smaller radii, or the cell gru"
)
_TANH_ADVICE = (
    "no weights of an rnn were found that bear {}: a tanh unit is low at -1, where it is rounded "
    "most, and one sum here reads {:.0f} units. Use the cell gru or lstm, whose units are low at "
    "0, or dtype float32"
)


def build_stock(
    automaton: Automaton, cell: str, options: Options, progress: Progress
) -> Certificate:
    letters = tuple(name for name, rank in automaton.symbols if rank)
    if not automaton.words:
        raise InputError(f"a stock {cell.upper()} reads words, and the automaton reads trees")
    if not letters or len(automaton.outputs) < 2:
        raise InputError("a stock layer needs an automaton with a letter and at least two outputs")
    is_acceptor = automaton.kind == "acceptor"
    classes = automaton.outputs[::-1] if is_acceptor else automaton.outputs
    machine = complete(automaton) if is_acceptor else automaton
    encoding = StockEncoding.of(machine, cell, [*map(automaton.outputs.index, classes)])
    rounding, nearest = ROUNDING[options.dtype], PRECISIONS[options.dtype].nearest

    def pad(x: Floats) -> Floats:
        """What a finished unit may be off by."""
        disturbed = options.activation_radius + 3 * options.weight_radius
        roundings = 1.5 if cell == "rnn" else 8
        return 2.0**-15 + 2**12 * rounding.eta + disturbed + roundings * rounding.u * abs(x)

    advice = _ADVICE
    if cell == "rnn" and rounding.u_s:
        advice = _TANH_ADVICE.format(options.dtype, abs(encoding.reads).sum(axis=1).max())
    lead, certificate = -log(options.eps or DEFAULT_EPS), None
    for scale in filter(None, (encoding.scale(lead, room, pad) for room in _ROOMS)):
        progress(f"proving a stock layer with weight {scale.weight}")
        weights = {name: nearest(w) for name, w in encoding.weights(scale, options.spare).items()}
        network = stock_network(automaton, cell, weights, letters, classes)
        problem = problem_for(automaton, network, options.claim)
        boxes = encoding.boxes(scale, options.spare, pad)
        if proofs := LearnedSearch(problem, options).prove_from(*boxes):
            return Certificate("proved", problem, None, proofs, origin=Origin(encoding=cell))
        certificate = Certificate("undecided", problem, None, origin=Origin(cell, reason=advice))
    if certificate is None:
        raise InputError(advice)
    return certificate
