"""Lemmas, and the six rules by which a machine checks each step of a proof as it is written."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import chain
from typing import NamedTuple

from flint import ctx
from sympy import Basic, Expr, Rel, S, Symbol, Tuple
from sympy.core.symbol import Str

from symta.theory import algebra
from symta.theory.algebra import NONNEGATIVE, ZERO, Facts, ProofError, bare, gap, require
from symta.theory.claims import at, declaration, differentiated_by, require_legible
from symta.theory.notation import text
from symta.theory.symbols import Group, equal

INTERVAL_BITS = 128
IH = Symbol("induction hypothesis")  # In the form of an induction, it stands for the claim's gap.


class Line(NamedTuple):
    kind: str  # "prose", "supposition", or the rule that checked it.
    claim: Rel | None
    how: str = ""  # The prose; or what the rule checked, with {} for each of `formulas`.
    formulas: tuple[Basic, ...] = ()
    case: tuple[Rel, ...] = ()

    @property
    def parts(self) -> Tuple:
        return Tuple(self.claim, *self.formulas, *self.case)


class Proof:
    """The lines so far. A step that does not follow from them raises ProofError.

    Each supposition and step returns its gap in brackets, for use in a later `form`: a sum of
    products of quantities whose signs are known.
    """

    def __init__(self) -> None:
        self.lines: tuple[Line, ...] = ()
        self.index: Symbol | None = None
        self.sequences: Mapping[Symbol, tuple[Expr, Expr]] = {}
        self._fresh: set[Symbol] = set()
        self._case: tuple[Rel, ...] = ()
        self._facts = Facts()

    @property
    def numbered(self) -> list[Line]:
        return [line for line in self.lines if line.claim is not None]

    @property
    def parts(self) -> Tuple:
        """Every expression that the checks have used."""
        counted = [self.index, *self.sequences.items()] if self.index else []
        return Tuple(*counted, *(line.parts for line in self.numbered))

    def remark(self, words: str) -> None:
        """Words that tie the steps to networks, or to each other. No machine checks them."""
        self.lines += (Line("prose", None, words),)

    def counting(
        self, index: Symbol, sequences: Mapping[Symbol, tuple] = {}, fresh: Iterable[Symbol] = ()
    ) -> None:
        """Name the index of the inductions, and give each sequence its first and its next value.

        The `fresh` symbols may differ each time that the index goes up.
        """
        require(not self.numbered and not self._case, "the index must be named first")
        self.index, self._fresh = index, set(fresh)
        self.sequences = {x: Tuple(*rule) for x, rule in sequences.items()}
        moving = {index, *sequences, *self._fresh}
        require(all(isinstance(x, Symbol) for x in moving), "only a symbol can vary")
        require(index.is_integer and index.is_nonnegative, "the index is not a count")
        for x, (first, _) in self.sequences.items():
            require(not declaration(x) and x not in self._fresh, f"more is said of {x}")
            require(not first.free_symbols & moving, f"the first value of {x} varies")

    def suppose(self, claim: Rel) -> Expr:
        """A hypothesis, in force for the rest of the lemma."""
        return self._add("supposition", claim)

    @contextmanager
    def case(self, claim: Rel) -> Iterator[Expr]:
        """A hypothesis of the steps in this block alone. Later steps cannot use them."""
        outside = self._case, self._facts
        self._case, self._facts = (*self._case, claim), self._facts.knowing(claim)
        yield Group(gap(claim))
        self._case, self._facts = outside

    def identity(self, left: Expr, right: Expr) -> Expr:
        """Both sides are the same rational function of their symbols, powers and logarithms."""
        self._facts.require(claim := equal(left, right))
        return self._add("identity", claim, "the gap expands to zero")

    def signs(self, claim: Rel, form: Expr | None = None) -> Expr:
        """The gap is identically `form`, or else has its sign as it stands."""
        self._facts.require(claim, form)
        return self._add("sign argument", claim, f"the gap {_is(form)}", form)

    def slope(self, claim: Rel, x: Symbol, anchor: Expr, form: Expr | None = None) -> Expr:
        """The claim holds at `anchor`, and the gap grows from there: the mean value theorem.

        `form` is that of (x - anchor) times the gap's derivative.
        """
        f, there, outside = bare(gap(claim)), {x: anchor}, self._facts.without(x)
        plain = isinstance(x, Symbol) and not (x.is_integer or anchor.free_symbols or self.index)
        require(plain and not differentiated_by(f), "the gap is not a function of the variable")
        outside.require_defined(anchor)
        given = [each for each in self._hypotheses if each.has(x)]
        require(not any(each.is_Equality for each in given), "the variable is fixed")
        for limit in [x] * bool(x.is_nonnegative) + [bare(gap(each)) for each in given]:
            # The range must be an interval that reaches the anchor.
            linear = limit.is_polynomial(x) and limit.diff(x).is_Rational
            require(linear is True, f"{text(limit)} is not linear")
            outside.require_signs(at(limit, there), NONNEGATIVE)
        outside.require_defined(f, at=there)
        outside.require_signs(at(f, there), ZERO if claim.is_Equality else NONNEGATIVE)
        self._facts.require_defined(f.diff(x))
        self._facts.require_signs((x - anchor) * f.diff(x), algebra.SIGNS[claim.rel_op], form)
        end = "is zero" if claim.is_Equality else f"times {{}} {_is(form)}"
        how, start = f"true at {{}}, and the gap's derivative {end}", equal(x, anchor)
        return self._add("sign of a derivative", claim, how, start, Group(x - anchor), form)

    def induction(self, claim: Rel, form: Expr | None = None) -> Expr:
        """The claim holds at the first index, and at the next index if it holds at this one.

        `form` is that of the gap at the next index.
        """
        if (index := self.index) is None:
            raise ProofError("the lemma has no counter to induct on")
        rules = {index: (S.One if index.is_positive else S.Zero, index + 1), **self.sequences}
        supposed = any(given.has(*rules) for given in self._hypotheses)
        require(not supposed, "a supposition restricts what the induction varies")
        require(not claim.has(*self._fresh), "the claim names a value that varies")
        form = form and form.xreplace({IH: Group(gap(claim))})
        base, following = (at(claim, {x: rule[k] for x, rule in rules.items()}) for k in (0, 1))
        self._facts.require(base)
        self._facts.knowing(claim).require(following, form)
        how = f"true at {{}}; if it is true at {{}}, the next gap {_is(form)}"
        return self._add("induction", claim, how, equal(index, rules[index][0]), index, form)

    def intervals(self, left: Expr, relation: str, right: Expr) -> Expr:
        """The claim has no variable, and Arb's enclosure of its gap is positive."""
        claim = Rel(left, right, relation, evaluate=False)
        closed = not (claim.free_symbols or claim.is_Equality)
        require(closed, "intervals prove closed inequalities")
        self._facts.require_defined(gap(claim))
        with ctx.workprec(INTERVAL_BITS):
            ball = algebra.enclosed(bare(gap(claim)))
            require(ball > 0, f"the gap is {ball}")
        how = f"the gap is enclosed in Arb at {INTERVAL_BITS} bits"
        return self._add("interval proof", claim, how)

    def cite(self, lemma: "Lemma", step: int, **named: Expr) -> Expr:
        """That step of another lemma, at values for which the suppositions before it hold."""
        cited = lemma.check()
        require(not cited.sequences, "a lemma about its own sequences cannot be cited")
        symbols = {symbol.name: symbol for symbol in cited.parts.atoms(Symbol)}
        require(named.keys() <= symbols.keys(), f"{lemma.name} has no such symbol")
        values = {symbols[name]: value for name, value in named.items()}
        for symbol, value in values.items():
            self._facts.require_defined(value)
            require(not symbol.is_integer or value.is_integer is True, f"{value} is not whole")
            self._facts.require_signs(value, Facts().sign(symbol))
        require(0 < step <= len(cited.numbered), f"lemma {lemma.name} has no step {step}")
        *earlier, line = cited.numbered[:step]
        plain = line.kind != "supposition" and not differentiated_by(line.parts)
        require(plain and not line.case, f"lemma {lemma.name} has no such conclusion")
        for given in (each.claim for each in earlier if each.kind == "supposition"):
            self._facts.require(at(given, values))
        changed = [(value, Str(x.name)) for x, value in values.items() if value != x]
        put = " and ".join(["{} for {}"] * len(changed))
        how = f"{lemma.name}{put and ' with '}{put}, whose suppositions hold here"
        return self._add("earlier lemma", at(line.claim, values), how, *chain(*changed))

    @property
    def _hypotheses(self) -> list[Rel]:
        return [*(line.claim for line in self.lines if line.kind == "supposition"), *self._case]

    def _add(self, kind: str, claim: Rel, how: str = "", *formulas: Basic | None) -> Expr:
        """Every claim passes here, where it must be defined."""
        self._facts = self._facts.knowing(claim)
        shown = tuple(formula for formula in formulas if formula is not None)
        self.lines += (Line(kind, claim, how, shown, self._case),)
        return Group(gap(claim))


def _is(form: Expr | None) -> str:
    return "has its sign as it stands" if form is None else "is {}"


class Lemma(NamedTuple):
    name: str
    title: str
    statement: str  # Prose.
    write: Callable[[Proof], object]
    derives: tuple[int | str, ...] = ()  # Equations: by number or, if they have none, by name.

    @cache  # noqa: B019 (lemmas live as long as their modules)
    def check(self) -> Proof:
        """Its proof. Raises ProofError at the first step that does not follow."""
        proof, place = Proof(), None
        try:
            self.write(proof)
            place = "its setting"
            require_legible(proof.parts)
            require(not (proof.index and differentiated_by(proof.parts)), "a sequence has no slope")
        except ProofError as error:
            place = place or f"step {len(proof.numbered) + 1}"
            raise ProofError(f"lemma {self.name}, {place}: {error}") from None
        return proof


def lemma(title: str, *derives: int | str) -> Callable[[Callable[[Proof], None]], Lemma]:
    """The function writes the proof. Its name is the lemma's, and its docstring the statement."""

    def made(write: Callable[[Proof], None]) -> Lemma:
        name = write.__name__.strip("_").replace("_", "-")
        return Lemma(name, title, " ".join(str(write.__doc__).split()), write, derives)

    return made
