"""How each character is printed, in ASCII source and with fonts that every TeX engine has.

The macros `\\symtaCode` and `\\symtaCyrillic` are defined in templates/macros.tex.
"""

import re
import unicodedata
from functools import lru_cache

_TEXT_COMMANDS = """
    \\ textbackslash  ^ textasciicircum  ~ textasciitilde  < textless  > textgreater  | textbar
    ' textquotesingle  ` textasciigrave  ß ss  æ ae  Æ AE  œ oe  Œ OE  ø o  Ø O  ł l  Ł L  ı i
    ¡ textexclamdown  ¿ textquestiondown  § S  ¶ P  £ pounds  € texteuro  © textcopyright
    ° textdegree  µ textmu  – textendash  — textemdash  ‘ textquoteleft  ’ textquoteright
    “ textquotedblleft  ” textquotedblright  † dag  • textbullet  … textellipsis
"""
_MATH_COMMANDS = """
    α alpha  β beta  γ gamma  δ delta  ε varepsilon  ϵ epsilon  ζ zeta  η eta  θ theta  ι iota
    κ kappa  λ lambda  μ mu  ν nu  ξ xi  π pi  ρ rho  σ sigma  ς varsigma  τ tau  υ upsilon
    φ varphi  ϕ phi  χ chi  ψ psi  ω omega  Γ Gamma  Δ Delta  Θ Theta  Λ Lambda  Ξ Xi  Π Pi
    Σ Sigma  Υ Upsilon  Φ Phi  Ψ Psi  Ω Omega  ← leftarrow  → rightarrow  ↑ uparrow  ↓ downarrow
    ↔ leftrightarrow  ⇐ Leftarrow  ⇒ Rightarrow  ⇔ Leftrightarrow  ↦ mapsto  ¬ neg  ∧ wedge  ∨ vee
    ⊤ top  ⊥ bot  ∀ forall  ∃ exists  ∅ emptyset  ∈ in  ∪ cup  ∩ cap  ⊂ subset  ⊆ subseteq  ≤ leq
    ≥ geq  ≠ neq  ≈ approx  ≡ equiv  ± pm  × times  ÷ div  · cdot  ∘ circ  ⊕ oplus  ⊗ otimes
    ∞ infty  ⊢ vdash  ⊣ dashv  ⟨ langle  ⟩ rangle
"""
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENTS = dict(zip(_MARKS, "`'^~=u.\"rHvc", strict=True))
# TeX's fonts have no separate glyph for a Greek letter that is drawn like a Latin one.
_GREEK_AS_LATIN = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
# The slots of the AMS font wncyr10, in runs that start at the given number.
_CYRILLIC_RUNS = {
    0: "ЊЉЏЭІЄЂЋњљџэієђћЮЖЙЁѴѲЅЯюжйёѵѳѕя",
    65: "АБЦДЕФГХИЈКЛМНОПЧРСТУВЩШЫЗ",
    94: "ЬЪ",
    97: "абцдефгхијклмнопчрстувщшыз",
    126: "ьъ",
}


_PAIRS = re.compile(r"(\S) (\w+)")
MATHEMATICS = dict(_PAIRS.findall(_MATH_COMMANDS))
_KNOWN = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # A preceding \\ would take them.
    '"': r"\texttt{\char34}",  # The OT1 encoding has a straight quote in this font alone.
    **{character: rf"\{name}{{}}" for character, name in _PAIRS.findall(_TEXT_COMMANDS)},
    **{character: rf"\ensuremath{{{{\{name}}}}}" for character, name in MATHEMATICS.items()},
    **{digit: rf"\textsubscript{{{k}}}" for k, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{digit: rf"\textsuperscript{{{k}}}" for k, digit in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{greek: rf"\ensuremath{{\mathrm{{{latin}}}}}" for greek, latin in _GREEK_AS_LATIN.items()},
    **{
        character: rf"\symtaCyrillic{{{ord(character):04X}}}{{{slot}}}"
        for start, run in _CYRILLIC_RUNS.items()
        for slot, character in enumerate(run, start)
    },
}


@lru_cache(maxsize=4096)
def glyph(character: str) -> str:
    """LaTeX that prints the character or, where no font has it, its code point."""
    if character in _KNOWN:
        return _KNOWN[character]
    if " " <= character <= "~":
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        letter = "\\" + base if base in "ij" else base  # Without its dot.
        return rf"\{_ACCENTS[marks[0]]}{{{letter}}}"
    return rf"\symtaCode{{{ord(character):04X}}}"


def width(text: str) -> int:
    """An upper estimate of the printed width, in characters of the typewriter font."""
    if text.isascii() and text.isprintable():
        return len(text)
    return sum(map(_width, text))


def _width(character: str) -> int:
    printed = glyph(character)
    if printed.startswith(r"\symtaCode"):
        return 6
    return 2 if printed.startswith((r"\symtaCyrillic", r"\ensuremath")) else 1
