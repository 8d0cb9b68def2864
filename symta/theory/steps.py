"""Lemmas as data, and the six rules by which a machine checks their steps."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import ClassVar

from flint import ctx
from sympy import Basic, Expr, Symbol, Tuple

from symta.theory.algebra import (
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Facts,
    ProofError,
    bare,
    enclosed,
    require,
)
from symta.theory.claims import Claim, Recurrence, differentiated_by, require_legible, substituted
from symta.theory.notation import text

INTERVAL_BITS = 128


@dataclass(frozen=True)
class Context:
    """What a step may use: the suppositions so far, and what has been shown from them."""

    recurrence: Recurrence | None
    suppositions: tuple[Claim, ...] = ()
    facts: Facts = field(default_factory=Facts)

    def knowing(self, claim: Claim) -> "Context":
        return replace(self, facts=self.facts.knowing(claim.gap, claim.signs))

    def supposing(self, claim: Claim) -> "Context":
        _require_defined(claim, self.facts)
        return replace(self.knowing(claim), suppositions=(*self.suppositions, claim))

    def after(self, line: "Suppose | Step") -> "Context":
        """Check one line, and go on."""
        if isinstance(line, Suppose):
            return self.supposing(line.claim)
        local = reduce(Context.supposing, line.case, self)
        _require_defined(line.claim, local.facts)
        line.reason.check(line.claim, local)
        return self if line.case else self.knowing(line.claim)


def _require_defined(claim: Claim, facts: Facts) -> None:
    for side in (claim.left, claim.right):
        facts.require_defined(side)
        facts.require_defined(bare(side))


def _require_signs(gap: Expr, signs: frozenset[int], form: Expr | None, facts: Facts) -> None:
    """The gap equals `form`, whose sign can be read from its parts."""
    if signs == ZERO:
        require(facts.is_zero(gap), f"{text(gap)} is not identically zero")
        return
    if form is not None:
        facts.require_defined(form)
        require(facts.is_zero(gap - form), f"{text(gap)} is not identically {text(form)}")
    shown = gap if form is None else form
    require(facts.sign(shown) <= signs, f"the sign of {text(shown)} does not follow")


@dataclass(frozen=True)
class Identity:
    """Both sides are the same rational function of their symbols, powers and logarithms."""

    name: ClassVar = "identity"

    def check(self, claim: Claim, context: Context) -> None:
        _require_signs(claim.gap, ZERO, None, context.facts)
        require(claim.signs >= ZERO, "an identity proves no strict inequality")


@dataclass(frozen=True)
class BySigns:
    """The gap is identically `form`: a sum of products of quantities whose signs are known."""

    name: ClassVar = "sign argument"
    form: Expr | None = None  # By default the gap as it stands.

    def check(self, claim: Claim, context: Context) -> None:
        _require_signs(claim.gap, claim.signs, self.form, context.facts)


@dataclass(frozen=True)
class BySlope:
    """The claim holds at `anchor`, and the gap grows from there: the mean value theorem."""

    name: ClassVar = "sign of a derivative"
    variable: Symbol
    anchor: Expr
    form: Expr | None = None  # Of (variable - anchor) times the gap's derivative.

    def check(self, claim: Claim, context: Context) -> None:
        x, there, gap = self.variable, {self.variable: self.anchor}, bare(claim.gap)
        plain = isinstance(x, Symbol) and not (x.is_integer or self.anchor.free_symbols)
        plain = plain and not differentiated_by([gap])
        require(plain and context.recurrence is None, "the gap is not a function of the variable")
        outside = context.facts.without([x])
        outside.require_defined(self.anchor)
        declared = [x] if x.is_nonnegative else []
        for limit in [*declared, *(bare(given.gap) for given in context.suppositions)]:
            if limit.has(x):  # The range must be an interval that reaches the anchor.
                linear = limit.is_polynomial(x) and limit.diff(x).is_Rational
                require(linear is True, f"{text(limit)} is not linear")
                _require_signs(substituted(limit, there), NONNEGATIVE, None, outside)
        equalities = (given for given in context.suppositions if given.relation == "=")
        require(not any(x in given.symbols for given in equalities), "the variable is fixed")
        outside.require_defined(gap, at=there)
        at_anchor = ZERO if claim.signs == ZERO else NONNEGATIVE
        _require_signs(substituted(gap, there), at_anchor, None, outside)
        context.facts.require_defined(gap.diff(x))
        _require_signs((x - self.anchor) * gap.diff(x), claim.signs, self.form, context.facts)


@dataclass(frozen=True)
class ByInduction:
    """The claim holds at the recurrence's start, and at the next index if it holds at this."""

    name: ClassVar = "induction"
    form: Expr | None = None  # Of the gap at the next index.

    def check(self, claim: Claim, context: Context) -> None:
        rule = context.recurrence
        if rule is None:
            raise ProofError("the lemma has no counter to induct on")
        moving = {rule.index, *rule.first}
        supposed = any(given.symbols & moving for given in context.suppositions)
        require(not supposed, "a supposition restricts what the induction varies")
        require(not claim.symbols & set(rule.fresh), "the claim names a value that varies")
        base = claim.at({rule.index: rule.start, **rule.first})
        following = claim.at({rule.index: rule.index + 1, **rule.following})
        for case in (base, following):
            _require_defined(case, context.facts)
        _require_signs(base.gap, claim.signs, None, context.facts)
        _require_signs(following.gap, claim.signs, self.form, context.knowing(claim).facts)


@dataclass(frozen=True)
class ByIntervals:
    """The claim has no variable, and Arb's enclosure of its gap has the sign claimed."""

    name: ClassVar = "interval proof"

    def check(self, claim: Claim, context: Context) -> None:
        require(not claim.symbols and claim.signs != ZERO, "intervals prove closed inequalities")
        with ctx.workprec(INTERVAL_BITS):
            gap = enclosed(bare(claim.gap))
            require(gap > 0, f"the gap is {gap}")


@dataclass(frozen=True)
class ByLemma:
    """The claim is a conclusion of another lemma, whose suppositions hold at these values."""

    name: ClassVar = "earlier lemma"
    lemma: "Lemma"
    values: Mapping[Symbol, Expr] = field(default_factory=dict)

    def check(self, claim: Claim, context: Context) -> None:
        self.lemma.check()
        facts, rule = context.facts, self.lemma.recurrence
        require(rule is None or not rule.first, "a lemma about its own sequences cannot be cited")
        for symbol, value in self.values.items():
            require(symbol in self.lemma.symbols, f"{symbol} is no symbol of {self.lemma.name}")
            facts.require_defined(value)
            require(not symbol.is_integer or value.is_integer is True, f"{value} is not whole")
            if symbol.is_nonnegative:
                _require_signs(value, POSITIVE if symbol.is_positive else NONNEGATIVE, None, facts)
        for line in self.lemma.lines:
            if isinstance(line, Suppose):
                given = line.claim.at(self.values)
                _require_signs(given.gap, given.signs, None, facts)
            elif isinstance(line, Step) and not (line.case or differentiated_by(_parts(line))):
                shown = line.claim.at(self.values)
                if shown.signs <= claim.signs and facts.is_zero(shown.gap - claim.gap):
                    return
        raise ProofError(f"lemma {self.lemma.name} has no such conclusion")


Reason = Identity | BySigns | BySlope | ByInduction | ByIntervals | ByLemma


@dataclass(frozen=True)
class Suppose:
    """A hypothesis, in force for the rest of its lemma."""

    claim: Claim


@dataclass(frozen=True)
class Step:
    claim: Claim
    reason: Reason
    case: tuple[Claim, ...] = ()  # Hypotheses of this step alone. Later steps cannot use it.


@dataclass(frozen=True)
class Prose:
    """Words that tie the checked steps to networks, or to each other. No machine checks them."""

    words: str


@dataclass(frozen=True, eq=False)
class Lemma:
    name: str
    title: str
    statement: str  # Prose.
    lines: tuple[Suppose | Step | Prose, ...]
    recurrence: Recurrence | None = None
    equations: tuple[int, ...] = ()  # Those of the paper that it derives.

    def check(self) -> None:
        """Raise ProofError at the first step that does not follow."""
        if self._fault:
            raise ProofError(self._fault)

    @cached_property
    def parts(self) -> list[Basic]:
        """Every expression that its check can use."""
        parts = self.recurrence.parts if self.recurrence else []
        return [*parts, *(part for line in self.lines for part in _parts(line))]

    @cached_property
    def symbols(self) -> set[Symbol]:
        return Tuple(*self.parts).atoms(Symbol)

    @cached_property
    def _fault(self) -> str | None:
        context, rule, place = Context(self.recurrence), self.recurrence, "its setting"
        try:
            require_legible(self.parts)
            if rule:
                rule.check()
                require(not differentiated_by(self.parts), "a sequence has no derivative")
            for number, line in enumerate((x for x in self.lines if not isinstance(x, Prose)), 1):
                place = f"step {number}"
                context = context.after(line)
        except ProofError as error:
            return f"lemma {self.name}, {place}: {error}"
        return None


def _parts(line: Suppose | Step | Prose) -> Iterator[Basic]:
    if not isinstance(line, Prose):
        yield line.claim.formula
    if isinstance(line, Step):
        yield from (given.formula for given in line.case)
        yield from (part for part in vars(line.reason).values() if isinstance(part, Basic))
        yield from line.reason.values.values() if isinstance(line.reason, ByLemma) else ()
