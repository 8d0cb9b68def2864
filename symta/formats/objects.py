"""Machines of AALpy and automata-lib, known by their classes' names so that neither is imported."""

from typing import Any

from symta.automata.draft import Draft, unsupported
from symta.automata.machine import Kind
from symta.automata.nondeterministic import word_nfa
from symta.errors import InputError
from symta.text import distinct_names

_AALPY: dict[str, Kind] = {"Dfa": "acceptor", "MealyMachine": "mealy", "MooreMachine": "moore"}
_OTHERS = {
    "Mdp": "a probabilistic machine (an MDP)",
    "MarkovChain": "a probabilistic machine (a Markov chain)",
    "StochasticMealyMachine": "a probabilistic machine (a stochastic Mealy machine)",
    "Onfsm": "a nondeterministic Mealy machine",
    "NDMooreMachine": "a nondeterministic Moore machine",
    **dict.fromkeys(("Vpa", "Sevpa", "PDA"), "a pushdown automaton"),
    "TM": "a Turing machine",
    "GNFA": "a generalised NFA, whose edges hold regular expressions",
}


def from_object(machine: Any) -> tuple[str, Draft]:
    """The library's name, and the machine."""
    for cls in type(machine).__mro__:
        package, name = cls.__module__.partition(".")[0], cls.__name__
        if package in ("aalpy", "automata") and name in _OTHERS:
            raise unsupported(_OTHERS[name])
        if package == "aalpy" and name in _AALPY:
            return "aalpy", _from_aalpy(machine, _AALPY[name])
        if package == "automata" and name in ("DFA", "NFA"):
            return "automata-lib", _from_automata_lib(machine)
    forms = "a path, an Automaton, or a machine of AALpy or automata-lib"
    raise InputError(f"expected {forms}, not a {type(machine).__name__}")


def _as_text(values: list[Any], what: str) -> dict[Any, str]:
    """Each value's name. Two that print alike, such as 1 and "1", would merge unseen."""
    names = {value: str(value) for value in values}
    owners: dict[str, Any] = {}
    for value, name in names.items():
        if (other := owners.setdefault(name, value)) is not value:
            raise InputError(f"the {what} {other!r} and {value!r} have the same name")
    return names


def _from_aalpy(machine: Any, kind: Kind) -> Draft:
    states = list({id(q): q for q in [*machine.states, machine.initial_state]}.values())
    names, steps = {id(q): q.state_id for q in states}, []
    for state in states:  # It grows where a transition leaves `machine.states`.
        for letter, target in state.transitions.items():
            if id(target) not in names:
                names[id(target)] = target.state_id
                states.append(target)
            if kind == "mealy" and letter not in state.output_fun:
                raise InputError(f"state {state.state_id} has no output for {letter!r}")
            output = state.output_fun[letter] if kind == "mealy" else None
            steps.append((id(state), letter, id(target), output))
    letters = _as_text([step[1] for step in steps], "letters")
    moves = [(letters[a], (p,), q, str(output), None) for p, a, q, output in steps]
    accepting = [id(q) for q in states if kind == "acceptor" and q.is_accepting]
    outputs = {id(q): str(q.output) for q in states if kind == "moore"}
    return Draft(kind, moves, [id(machine.initial_state)], names, accepting, outputs, names=names)


def _from_automata_lib(machine: Any) -> Draft:
    # Its sets have no order, and a result should not change from one process to the next.
    states = sorted(machine.states, key=lambda state: distinct_names([state]))
    letters = _as_text(sorted(machine.input_symbols, key=str), "letters")
    moves = [(p, None if a == "" else letters[a], q) for p, q, a in machine.iter_transitions()]
    start, final = [machine.initial_state], machine.final_states
    return word_nfa(start, moves, accepting=final, name="", states=states, letters=letters.values())
