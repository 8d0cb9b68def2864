import re
import unicodedata
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from symta.report import numbers
from symta.report.glyphs import glyph, width
from symta.report.latex import TEMPLATES, Tex, abridged, escape, name, render
from symta.report.pdf import typeset
from tests.report.tex import engines, needs, squeezed, text_of

READABLE = [
    r"\input{x} \end{document} ^^5cinput ^^M",
    "50% of #1 & co_op $x$ ~ {a} }{ [1] * |",
    "a--b---c ,, << >> `` '' !` ?` \"q\"",
    "état Šíma naïve Привет тс зх шч → αβγ",
]


def document(paragraphs):
    return "\n\n".join(
        [render("preamble.tex"), r"\begin{document}", *paragraphs, r"\end{document}"]
    )


@engines
def test_text_reads_back_from_the_pdf(engine):
    needs(engine)
    lines = [rf"x\\{show(text)}" for text in READABLE for show in (escape, lambda t: name(t, 99))]
    result = typeset(document([*lines, escape("中😀\0\x1b\u202e\udc80")]), engine)
    printed = squeezed(unicodedata.normalize("NFC", text_of(result.pdf)))
    assert [printed.count(squeezed(text)) for text in READABLE] == [2] * len(READABLE)
    assert "[U+4E2D][U+1F600][U+0000][U+001B][U+202E][U+DC80]" in printed
    assert not result.blemishes


@engines
def test_no_glyph_is_lost_and_no_line_overflows(engine):
    needs(engine)
    characters = [c for c in map(chr, range(0x2800)) if "symtaCode" not in glyph(c)]
    runs = ["".join(characters[k : k + 200]) for k in range(0, len(characters), 200)]
    texts = [*runs, "W" * 100_000, "Щ" * 3000, "😀" * 3000, " " * 500 + "x"]
    styles = (r"%s", r"\texttt{%s}")
    result = typeset(document(style % escape(t) for t in texts for style in styles), engine)
    assert not result.blemishes


@given(st.text(st.characters() | st.sampled_from("\\{}%#$&^_~[]\n"), max_size=60))
def test_escaped_text_holds_no_command_of_the_users(text):
    source = escape(text + r"\directlua")
    assert source.isascii() and source.isprintable()
    assert r"\directlua" not in source and "^^" not in source
    bare = re.sub(r"\\[^a-zA-Z]", "", source)
    assert not set(bare) & set("%#$&^_~")
    assert bare.count("{") == bare.count("}")


@given(st.text(max_size=80), st.integers(8, 40))
def test_abridged_text_fits_and_short_text_is_kept(text, room):
    whole = unicodedata.normalize("NFC", text)
    assert width(abridged(text, room)) <= room
    assert (abridged(text, room) == whole) == (width(whole) <= room)


def test_abridging_keeps_both_ends():
    assert abridged("start" + "x" * 99 + "end", 12) == "startxx…xend"


def test_templates_escape_all_but_tex():
    template = TEMPLATES.from_string("<< a >> << b >> << a | tex >>")
    assert template.render(a="50%", b=Tex("$x$")) == r"50\% $x$ 50%"


def value_of(tex):
    body = tex.removeprefix(r"\ensuremath{")[:-1].replace(r"{\times}10^", "e").replace("10^", "1e")
    return Decimal(body.replace("{", "").replace("}", ""))


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_bounds_are_rounded_outwards(value):
    low, high = value_of(numbers.lower(value)), value_of(numbers.upper(value))
    assert low <= Decimal(value) <= high
    assert high - low <= abs(Decimal(value)) / 500
    assert float(value_of(numbers.exact(value))) == value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("within 1.5e-25.", r"within \ensuremath{1.5{\times}10^{-25}}."),
        ("float32 errs by 2^-21", "float32 errs by $2^{-21}$"),
        ("by 1/2 or more", "by $1/2$ or more"),
    ],
)
def test_numbers_in_sentences_become_mathematics(text, expected):
    assert numbers.sentence(text) == expected
