"""Damaged copies of a sample file, for checking that a reader answers or refuses."""

from contextlib import suppress

from hypothesis import strategies as st

from symta.automata.nondeterministic import resolve
from symta.errors import InputError
from symta.formats.hints import Hints
from symta.formats.load import loads

PIECES = [*'()",:;/#%@&|!\\ \n\t0aq²', "->", "(*", "()", "\\true", '""', "9" * 30, '"\\ud800"']


@st.composite
def damaged(draw, *samples):
    text = draw(st.sampled_from(samples))
    pieces = st.sampled_from(["", *PIECES, *text.split(), *text.splitlines(keepends=True)])
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.sampled_from([0, 0, 1, 2, 8, 1000]))
        text = text[:start] + draw(pieces) + text[end:]
    return text


def answers_or_names_the_line(reader, text):
    with suppress(InputError):
        loads(text)  # Whatever format it is taken for.
    try:
        resolve(reader.read(text, Hints()))
    except InputError as error:
        assert 1 <= error.line <= text.count("\n") + 1
