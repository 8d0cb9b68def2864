"""Regular expressions, against Python's own matcher."""

import re
import warnings

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from symta.errors import InputError, LimitError
from symta.formats.load import from_regex, load
from tests.formats.word_runs import all_words, language, letters

ALPHABET = "ab1-]^"
ATOMS = [*"ab1.-]", r"\-", r"\^", r"\d", r"\W", r"\x61", "[ab]", "[^a]", "[a-]", "[]a]", r"[^\Wa]"]
ATOMS += [r"\141", r"[\61-\142]"]
PIECES = [
    *ATOMS,
    *"()|*+?^$[{}",
    "(?:",
    "{2}",
    "{,2}",
    "{1,}",
    "{0}",
    "{,}",
    "\\",
    "[^",
    "(?!)",
    "(?P<n>",
    "(?#",
    r"\1",
    r"\0",
    r"\b",
]

patterns = st.recursive(
    st.sampled_from([*ATOMS, ""]),
    lambda inner: (
        st.tuples(inner, st.sampled_from(["", "|"]), inner).map("".join)
        | st.tuples(inner, st.sampled_from(["", "*", "+", "?", "*?", "{2}", "{,2}", "{2,}"])).map(
            "({0[0]}){0[1]}".format
        )
    ),
    max_leaves=6,
)


def matches(pattern):
    with warnings.catch_warnings(action="ignore"):
        compiled = re.compile(pattern)
    return set(filter(compiled.fullmatch, map("".join, all_words(ALPHABET, 3))))


@given(patterns)
@example("^a|b$")
def test_patterns_mean_what_they_do_in_python(pattern):
    assert language(from_regex(pattern, ALPHABET)) == matches(pattern)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_any_text_is_refused_or_means_what_it_does_in_python(pattern):
    try:
        automaton = from_regex(pattern, ALPHABET)
    except InputError:
        return
    assert language(automaton) == matches(pattern)


anchored = st.recursive(
    st.sampled_from(["a", "\n", ".", "^", "$", r"\A", r"\Z", ""]),
    lambda inner: st.tuples(
        inner, st.sampled_from(["", "", "|"]), inner, st.sampled_from(["", "", "*", "?", "{2}"])
    ).map(lambda parts: "({}{}{}){}".format(*parts)),
    max_leaves=6,
)


@settings(max_examples=300)
@given(anchored)
@example("(^a+$)|(^b$)")
@example("a$\n")
def test_anchors_anywhere_mean_what_they_do_in_python(pattern):
    pattern += "|b"  # A pattern that nothing matches is refused.
    words = map("".join, all_words("ab\n", 3))
    assert language(from_regex(pattern, "ab\n")) == {
        w for w in words if re.fullmatch(pattern, w, re.S)
    }


def test_a_textbook_sign_can_be_a_letter():
    assert language(from_regex(r"\Σ")) == language(from_regex("Σ", "Σλ")) == {"Σ"}


def test_the_default_alphabet_is_what_the_pattern_names():
    automaton = from_regex("([a-c]|é)*cab")
    assert (letters(automaton), len(automaton.states)) == (set("abcé"), 4)
    assert letters(from_regex(r"[\u4e00-丂]\N{DIGIT ONE}\U0001f600\351")) == set("一丁丂1😀é")


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (r"(a)\1", "back-references"),
        ("a(?=b)", "lookaround"),
        ("(?i)a", "flags"),
        (r"\ba", "not supported"),
        ("a^b", "not at an end"),
        ("a*+", "possessive"),
        ("a{2}+", "possessive"),
        ("(?>a)", "not supported"),
        ("[a&&b]", "not supported"),
        ("(a", "not a regular expression"),
        ("a{3,2}", "not a regular expression"),
        ("[a", "unterminated"),
        ("[[:alpha:]]", "not supported"),
        (".*a", "--alphabet"),
        ("a|ε", "empty word"),
        *((f"a{sign}b", "textbook sign") for sign in "Σλ∅\u222a\u22c3\u2211\U0001d700φø"),
    ],
)
def test_refusals(pattern, message):
    with pytest.raises(InputError, match=message):
        from_regex(pattern)


def test_a_letter_outside_the_alphabet_is_refused():
    with pytest.raises(InputError, match="'c', which is not in the alphabet"):
        from_regex("abc", "ab")
    with pytest.raises(InputError, match="'0123456789', which"):
        from_regex(r"a\d", "ab")


def test_a_textbook_union_is_pointed_out():
    assert "for a union" in from_regex("(0+1)*").source.notes[0]


@pytest.mark.parametrize("pattern", ["a{99999999999}", "(" * 999 + ")" * 999, "(a|b)*a(a|b){30}"])
def test_limits(pattern):
    with pytest.raises(LimitError):
        from_regex(pattern, budget=20_000)


def test_a_file(tmp_path):
    (file := tmp_path / "ends.regex").write_bytes(b"\xef\xbb\xbf# One b.\r\n.b \r\n")
    automaton = load(file, alphabet="ab")
    assert (automaton.name, language(automaton)) == ("ends", {"ab", "bb"})
