"""Running words through an automaton, with the reference evaluator."""

from itertools import product

from tests.random_automata import reference_output, word_nodes


def output(automaton, word):
    """The result of a list of letters, or of a string of them separated by spaces."""
    return reference_output(automaton, word_nodes(word.split() if isinstance(word, str) else word))


def letters(automaton):
    return {symbol.name for symbol in automaton.symbols if symbol.rank}


def all_words(alphabet, longest):
    return [word for n in range(longest + 1) for word in product(sorted(alphabet), repeat=n)]


def language(automaton, longest=3):
    """The accepted words up to a length, each with its letters run together."""
    words = all_words(letters(automaton), longest)
    return {"".join(word) for word in words if output(automaton, word) == "accept"}
